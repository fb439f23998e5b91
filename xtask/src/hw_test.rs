//! `cargo xtask hw-test`: builds the program that tests a GPU, and runs it if asked.

use std::env::consts::EXE_SUFFIX;
use std::{env, fs};

use anyhow::{Context, Result, ensure};
use xshell::{Shell, cmd};

const PROGRAM: &str = "sassafras-hw-test";
/// The program has to be small enough to send to a machine with a GPU.
const MAX_BYTES: u64 = 30_000_000;

#[derive(clap::Args)]
pub struct Args {
    /// Runs the program here with these arguments, such as `--device gpu` or `--device sim --count 100`.
    #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
    arguments: Vec<String>,
}

pub fn run(Args { arguments }: &Args) -> Result<()> {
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
    if arguments.is_empty() {
        println!("run it on a machine with an NVIDIA driver; it needs no other file");
        return Ok(());
    }
    Ok(cmd!(shell, "{program} {arguments...}").quiet().run()?)
}
