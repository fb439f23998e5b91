//! `cargo xtask c-api`: installs the C library under `target/`, and uses it from C and from Python.

use std::path::{Path, PathBuf};
use std::{env, fs};

use anyhow::{Context, Result, ensure};
use sassafras::spirv::{self, Descriptor, Layout, Location};
use sassafras::{Options, Shader, Sm, compile};
use tempfile::TempDir;
use xshell::{Shell, cmd};

use crate::tools::{CC, GLSLANG, PKG_CONFIG, PYTHON, VALGRIND};

/// Padding in a struct would let stray bytes pass for a later version's fields.
const C_FLAGS: [&str; 6] = ["-std=c99", "-Wall", "-Wextra", "-Wpedantic", "-Wpadded", "-Werror"];
const VALGRIND_FLAGS: [&str; 4] =
    ["--quiet", "--error-exitcode=99", "--leak-check=full", "--errors-for-leak-kinds=all"];

#[derive(clap::Args)]
pub struct Args {
    /// Takes the dev profile, which builds sooner and keeps the compiler's assertions.
    #[arg(long)]
    dev: bool,
    /// Only installs. That needs no tool but cargo.
    #[arg(long)]
    install_only: bool,
}

pub fn run(args: &Args) -> Result<()> {
    let shell = Shell::new()?;
    shell.change_dir(crate::root().join("crates/capi"));
    let prefix = install(&shell, args.dev)?;
    println!("installed in {}", prefix.display());
    if args.install_only {
        return Ok(());
    }
    let scratch = TempDir::new()?;
    let (glslang, module) = (GLSLANG.path()?, scratch.path().join("scale.spv"));
    cmd!(shell, "{glslang} --quiet -V examples/scale.comp -o {module}").quiet().run()?;
    shell.set_var("PKG_CONFIG_PATH", prefix.join("lib/pkgconfig"));
    let (module, program) = (fs::read(module)?, scratch.path().join("program"));
    let clients = Clients { shell, libraries: prefix.join("lib"), module, program };
    clients.check_c()?;
    clients.check_python()
}

/// Builds the libraries, and gives the folder that has `include` and `lib`.
fn install(shell: &Shell, dev: bool) -> Result<PathBuf> {
    // With xtask named, the libraries get the features that they have for it, so none is built again.
    let (flag, profile) = if dev { ("--package=xtask", "debug") } else { ("--release", "release") };
    cmd!(shell, "cargo build --quiet --lib --package=sassafras-capi {flag}").quiet().run()?;
    let xtask = env::current_exe()?;
    let built = xtask.ancestors().nth(2).context("xtask is in no target folder")?.join(profile);
    let prefix = crate::root().join(if dev { "target/c-api-dev" } else { "target/c-api" });
    shell.remove_path(&prefix)?;
    let libraries = shell.create_dir(prefix.join("lib"))?;
    shell.copy_file("include/sassafras.h", shell.create_dir(prefix.join("include"))?)?;
    shell.copy_file(built.join("libsassafras_capi.a"), libraries.join("libsassafras.a"))?;
    shell.copy_file(built.join("libsassafras_capi.so"), libraries.join("libsassafras.so.0"))?;
    std::os::unix::fs::symlink("libsassafras.so.0", libraries.join("libsassafras.so"))?;
    let description =
        shell.read_file("sassafras.pc.in")?.replace("@VERSION@", env!("CARGO_PKG_VERSION"));
    shell.write_file(libraries.join("pkgconfig/sassafras.pc"), description)?;
    Ok(prefix)
}

struct Clients {
    shell: Shell,
    libraries: PathBuf,
    /// The SPIR-V that every client reads.
    module: Vec<u8>,
    program: PathBuf,
}

impl Clients {
    fn check_c(&self) -> Result<()> {
        for (linking, is_static) in [("static", true), ("shared", false)] {
            let code = self.run_c("examples/compile.c", is_static)?;
            ensure!(code == self.examples_code()?, "the example's code differs from the library's");
            let version = self.run_c("tests/client.c", is_static)?;
            ensure!(version.trim_ascii() == env!("CARGO_PKG_VERSION").as_bytes(), "wrong version");
            println!("C, {linking}: right, and clean under valgrind");
        }
        Ok(())
    }

    /// Builds a program with pkg-config's flags, and gives what it prints under valgrind.
    fn run_c(&self, source: &str, is_static: bool) -> Result<Vec<u8>> {
        let (Self { shell, program, .. }, cc, valgrind) = (self, CC.path()?, VALGRIND.path()?);
        let (pkg_config, kind) = (PKG_CONFIG.path()?, is_static.then_some("--static"));
        let flags = cmd!(shell, "{pkg_config} {kind...} --cflags --libs sassafras").read()?;
        let flags = shlex::split(&flags).context("pkg-config's flags are malformed")?;
        let library = if is_static { "-l:libsassafras.a" } else { "-lsassafras" };
        let flags = flags.iter().map(|flag| if flag == "-lsassafras" { library } else { flag });
        cmd!(shell, "{cc} {C_FLAGS...} -pthread {source} {flags...} -o {program}").quiet().run()?;
        // The static program must start with no library at hand.
        let path = if is_static { Path::new("") } else { &self.libraries };
        let run =
            cmd!(shell, "{valgrind} {VALGRIND_FLAGS...} {program}").env("LD_LIBRARY_PATH", path);
        let output = run.stdin(&self.module).ignore_status().output()?;
        let said = String::from_utf8_lossy(&output.stderr);
        ensure!(output.status.success(), "{source} failed ({}):\n{said}", output.status);
        Ok(output.stdout)
    }

    /// What the example asks for, by way of the Rust API.
    fn examples_code(&self) -> Result<Vec<u8>> {
        let at = Location::Memory { pointer: 0, offset: 32 };
        let layout = Layout::new().with_push_constants(Location::Root { offset: 64 }).with_binding(
            0,
            0,
            Descriptor::Buffer { at, stride: 16, dynamic_offset: None },
        );
        let reading = spirv::Options::new().layout(layout).specialize(0, 128);
        let shader = Shader::from_spirv(&self.module, &reading.robust_buffer_access(true))?;
        Ok(compile(&shader, &Options::new(Sm::Sm89))?.code().into())
    }

    fn check_python(&self) -> Result<()> {
        let (shell, python, example) = (&self.shell, PYTHON.path()?, "examples/listing.py");
        let run = cmd!(shell, "{python} {example}").env("LD_LIBRARY_PATH", &self.libraries);
        let shader = Shader::from_spirv(&self.module, &spirv::Options::new())?;
        let expected = compile(&shader, &Options::default())?.listing();
        ensure!(run.stdin(&self.module).read()? == expected.trim_end(), "Python's listing differs");
        let page = shell.read_file(crate::root().join("docs/c-api.md"))?;
        ensure!(page.contains(&shell.read_file(example)?), "docs/c-api.md lacks {example}");
        println!("Python: right");
        Ok(())
    }
}
