//! Compiles the samples, random kernels and SPIR-V tests, runs them on a GPU, and compares with the
//! interpreter.
//!
//! A kernel that faults or hangs leaves its process unable to use the GPU. So the kernels run in a
//! worker, which is this program started again, and the supervisor replaces a worker that ends.

mod cases;
mod data;
mod race;
mod supervisor;
mod verdict;
mod worker;

use std::path::PathBuf;
use std::process::ExitCode;

use clap::{Parser, ValueEnum};
use sassafras::Sm;

/// Runs sassafras's samples and random kernels on a GPU, and saves each one that goes wrong.
#[derive(Parser)]
#[command(name = "sassafras-hw-test", version)]
struct Args {
    #[arg(long, default_value = "gpu")]
    device: DeviceKind,
    /// The SM version to simulate. A GPU has its own.
    #[arg(long, default_value = "90")]
    sm: Sm,
    /// How many random kernels to run.
    #[arg(long, default_value_t = 3000)]
    count: u32,
    /// The seed of the first. A long run can be split, or resumed, by ranges of seeds.
    #[arg(long, default_value_t = 0)]
    first: u32,
    /// The folder that `cargo xtask hw-test` fills. With it, SPIR-V tests run too, and each sample is
    /// timed beside ptxas's code.
    #[arg(long, value_name = "FOLDER")]
    data: Option<PathBuf>,
    /// The folder in which to save the kernels that go wrong.
    #[arg(long, default_value = "hw-test-failures")]
    out: PathBuf,
    /// Starts with kernels that are made to go wrong, one in each way, to show that each is caught.
    #[arg(long)]
    plant_faults: bool,
    /// Be a worker, from the case at this position on.
    #[arg(long, hide = true)]
    work_from: Option<usize>,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
enum DeviceKind {
    /// The first GPU that the NVIDIA driver shows.
    Gpu,
    /// The simulator.
    Sim,
}

fn main() -> ExitCode {
    let args = Args::parse();
    let result = match args.work_from {
        Some(position) => worker::run(&args, position),
        None => supervisor::run(&args),
    };
    match result {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error:#}");
            ExitCode::FAILURE
        }
    }
}
