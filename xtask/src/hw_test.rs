//! `cargo xtask hw-test`: builds the program that tests a GPU and the data for it, and runs it if asked.

use std::env::consts::EXE_SUFFIX;
use std::path::Path;
use std::{env, fs};

use anyhow::{Context, Result, ensure};
use rayon::prelude::*;
use sassafras_conformance::portable_cases;
use sassafras_sm::Sm;
use sassafras_testkit::{ptx, samples};
use xshell::{Shell, cmd};

use crate::{lavapipe, tools};

const PROGRAM: &str = "sassafras-hw-test";
/// The program has to be small enough to send to a machine with a GPU.
const MAX_BYTES: u64 = 30_000_000;

#[derive(clap::Args)]
pub struct Args {
    /// The SM versions for which ptxas compiles the samples, to be timed; all if left out.
    #[arg(long, value_name = "N", value_delimiter = ',')]
    ptxas_for: Vec<Sm>,
    /// Runs the program here with these arguments, such as `--device gpu` or `--device sim --count 100`.
    #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
    arguments: Vec<String>,
}

pub fn run(Args { ptxas_for, arguments }: &Args) -> Result<()> {
    let (shell, manifest) = (Shell::new()?, crate::root().join("Cargo.toml"));
    // The dev profile keeps the compiler's assertions, and with both packages named the libraries get
    // the features that they have for xtask, so none is built again.
    cmd!(
        shell,
        "cargo build --quiet --manifest-path {manifest} -p xtask -p {PROGRAM} --bin {PROGRAM}"
    )
    .quiet()
    .run()?;
    let program = env::current_exe()?.with_file_name(format!("{PROGRAM}{EXE_SUFFIX}"));
    let bytes = fs::metadata(&program).with_context(|| format!("no {}", program.display()))?.len();
    ensure!(
        bytes < MAX_BYTES,
        "{} has {bytes} bytes, which is over {MAX_BYTES}",
        program.display()
    );
    println!("built {} ({:.1} MB)", program.display(), bytes as f64 / 1e6);
    let data = crate::root().join("target/hw-test-data");
    write_data(&data, if ptxas_for.is_empty() { Sm::ALL } else { ptxas_for })?;
    if arguments.is_empty() {
        println!("run it on a machine with an NVIDIA driver; it needs no other file");
        println!(
            "for SPIR-V tests and times too, take {} along and pass it as --data",
            data.display()
        );
        return Ok(());
    }
    Ok(cmd!(shell, "{program} --data {data} {arguments...}").quiet().run()?)
}

/// The cases that need tools which a machine with a GPU may lack.
fn write_data(folder: &Path, versions: &[Sm]) -> Result<()> {
    fs::create_dir_all(folder)?;
    let cases = portable_cases(&lavapipe::shader_tools()?)?;
    fs::write(folder.join("spirv.json"), serde_json::to_vec(&cases)?)?;
    tools::PTXAS.path()?;
    samples().par_iter().filter(|it| it.shader.stage.threads().is_some()).try_for_each(|sample| {
        versions.iter().try_for_each(|&sm| {
            let cubin = tools::ptxas(sm, &ptx(&sample.shader, sm, "k", None)?, &[])?;
            Ok(fs::write(folder.join(format!("{}.sm{}.cubin", sample.name, sm.number())), cubin)?)
        })
    })
}
