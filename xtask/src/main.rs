//! The developers' driver: `cargo xtask`.

#[cfg(unix)]
mod bench;
#[cfg(unix)]
mod c_api;
mod checks;
mod corpus;
mod fuzz;
mod fuzz_readers;
mod hw_test;
mod install;
mod judges;
mod lavapipe;
mod lint;
mod matrix;
mod nvdisasm;
mod page;
mod plant;
mod ptxas_runs;
mod tools;
#[cfg(unix)]
mod vulkan;

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Result, ensure};
use clap::Parser;

/// Builds, checks and measures sassafras.
#[derive(Parser)]
#[command(name = "cargo xtask", bin_name = "cargo xtask")]
enum Task {
    #[command(flatten)]
    Sassafras(Box<sassafras_cli::Command>),
    /// Runs every check: format, clippy, tests, the outside judges and the SM matrix.
    Test(checks::Args),
    /// Fetches NVIDIA's tools, glslang and lavapipe into `target/`, and prints their paths.
    Tools,
    /// Fetches 634 real shaders into `target/`, and with `--check` compiles them all.
    Corpus(corpus::Args),
    /// Runs SPIR-V shaders on lavapipe and on the simulator, and compares the results.
    Lavapipe(sassafras_conformance::Args),
    /// Compares our encodings and files with what NVIDIA's tools read and write.
    Judge(judges::Args),
    /// Compiles and runs every sample for each SM version and register budget in `ci/matrix.ron`.
    Matrix(matrix::Args),
    /// Runs ptxas's code on the simulator, and holds its stalls against the latency table.
    JudgeSim(ptxas_runs::Args),
    /// Runs random programs on the simulator and the interpreter, and shrinks those that differ.
    Fuzz(fuzz::Args),
    /// Runs cargo-fuzz on the readers of RON, SPIR-V, cubins, raw code and pipeline caches.
    FuzzReaders(fuzz_readers::Args),
    /// Uses the pages of `--emit html` in headless Chromium, and leaves screenshots in `target/page`.
    Page,
    /// Plants faults in allocated code, and fails if the checker misses one that changes a result.
    Plant(plant::Args),
    /// Builds one self-contained program that runs the samples and random kernels on a GPU.
    HwTest(hw_test::Args),
    /// Builds the Vulkan driver, and runs a command against it and no other driver.
    #[cfg(unix)]
    Vulkan(vulkan::Args),
    /// Runs the driver's own tests, vulkaninfo, wgpu, ncnn and llama.cpp's tests against the driver.
    #[cfg(unix)]
    Clients(vulkan::clients::Args),
    /// Fetches a real program and its data, and runs it on the Vulkan driver.
    #[cfg(unix)]
    #[command(subcommand)]
    Demo(vulkan::demo::Demo),
    /// Installs the C library into `target/c-api`, and uses it from C and from Python.
    #[cfg(unix)]
    CApi(c_api::Args),
    /// Installs the command from git and from its packages, and uses those outside the checkout.
    Install(install::Args),
    /// Runs ruff and mypy on the Python source, and clang-tidy on the C source.
    Lint,
    /// Measures compile time and code, beside other compilers and with techniques switched off.
    #[cfg(unix)]
    Bench(bench::Args),
}

impl Task {
    /// `words` is the command line that gave the task.
    fn run(self, words: &[OsString]) -> Result<()> {
        match self {
            Self::Sassafras(command) => std::process::exit(command.run().into()),
            Self::Test(args) => checks::run(&args),
            Self::Tools => tools::run(),
            Self::Corpus(args) => corpus::run(&args),
            Self::Lavapipe(args) => lavapipe::run(&args, words),
            Self::Judge(args) => judges::run(&args),
            Self::Matrix(args) => matrix::run(&args),
            Self::JudgeSim(args) => ptxas_runs::run(&args),
            Self::Fuzz(args) => fuzz::run(&args),
            Self::FuzzReaders(args) => fuzz_readers::run(&args),
            Self::Page => page::run(),
            Self::Plant(args) => plant::run(&args),
            Self::HwTest(args) => hw_test::run(&args),
            #[cfg(unix)]
            Self::Vulkan(args) => vulkan::run(&args),
            #[cfg(unix)]
            Self::Clients(args) => vulkan::clients::run(&args),
            #[cfg(unix)]
            Self::Demo(demo) => demo.run(),
            #[cfg(unix)]
            Self::CApi(args) => c_api::run(&args),
            Self::Install(args) => install::run(&args),
            Self::Lint => lint::run(),
            #[cfg(unix)]
            Self::Bench(args) => bench::run(&args),
        }
    }
}

/// The top folder of the repository.
fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().expect("xtask is a folder of the repository")
}

/// The repository's files with an extension, outside hidden folders and those that cargo builds in.
fn sources(extension: &str) -> Result<Vec<PathBuf>> {
    let is_ours = |name: &OsStr| name != "target" && !name.as_encoded_bytes().starts_with(b".");
    let walk = walkdir::WalkDir::new(root()).min_depth(1).sort_by_file_name().into_iter();
    let paths = walk.filter_entry(|it| is_ours(it.file_name())).map(|it| Ok(it?.into_path()));
    let mut paths = paths.collect::<Result<Vec<_>>>()?;
    paths.retain(|path| path.extension().is_some_and(|it| it == extension));
    ensure!(!paths.is_empty(), "there is no .{extension} file");
    Ok(paths)
}

fn main() -> ExitCode {
    match Task::parse().run(&std::env::args_os().skip(1).collect::<Vec<_>>()) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error:#}");
            ExitCode::FAILURE
        }
    }
}
