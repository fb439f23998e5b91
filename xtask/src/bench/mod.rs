//! `cargo xtask bench`: tables that measure the compiler, beside others and against itself.
//!
//! A table that only counts runs in any build. For one that takes times, the command starts itself
//! again in a release build, with the cargo feature that the table needs.

mod nak;
mod runtime;
#[cfg(feature = "regalloc2")]
mod scalar;
#[cfg(feature = "peak-memory")]
mod scaling;
mod simulator;
mod speed;
mod spills;
mod techniques;
mod work;

use std::env;
use std::fmt::Display;
use std::time::Duration;

use anyhow::Result;
use clap::{Command, Subcommand, value_parser};
use sassafras_sm::Sm;
use sassafras_testkit::{Sample, samples};
use xshell::{Shell, cmd};

/// The register budgets under which the samples are run.
const BUDGETS: [u32; 4] = [24, 32, 40, 64];

#[derive(clap::Args)]
pub struct Args {
    /// Every table if left out.
    #[command(subcommand)]
    table: Option<Table>,
    /// The SM version [default: 86; `nak` and `runtime` take several].
    #[arg(long, global = true)]
    sm: Option<Sm>,
    /// Makes no release build. Counts stay right, but times mean little.
    #[arg(long, global = true)]
    this_build: bool,
}

#[derive(Subcommand)]
enum Table {
    /// Compile time and code size, beside ptxas.
    Speed(speed::Args),
    /// Compile time and code for the corpus of real shaders, beside NAK.
    Nak(nak::Args),
    /// Simulated run time of the compute samples, beside ptxas's code.
    Runtime(runtime::Args),
    /// The simulator's own speed on llama.cpp's matrix-vector shaders, beside lavapipe.
    Simulator(simulator::Args),
    /// Executed spill traffic and instructions under tight budgets, beside ptxas.
    Spills,
    /// What each of the allocator's optional techniques buys.
    Techniques,
    /// Inserted moves and spills, and the time to allocate, beside the regalloc2 crate.
    Regalloc2 {
        /// How many programs to allocate, with the seeds from 0 up.
        #[arg(long, default_value_t = 100)]
        programs: u64,
    },
    /// How time and memory grow with the size of a shader.
    Scaling {
        /// The instructions of the largest shaders.
        #[arg(long, default_value_t = 1_000_000, value_parser = value_parser!(u32).range(1_000..=1_000_000))]
        up_to: u32,
    },
}

pub fn run(args: &Args) -> Result<()> {
    let Some(table) = &args.table else { return run_all(args) };
    if args.this_build || matches!(table, Table::Spills | Table::Runtime(_)) {
        return table.print(args.sm);
    }
    // Timed tables share one build, but for that which counts allocations.
    let feature = if matches!(table, Table::Scaling { .. }) { "peak-memory" } else { "regalloc2" };
    let (shell, arguments) = (Shell::new()?, env::args_os().skip(1));
    shell.change_dir(crate::root());
    let command = cmd!(shell, "cargo run --quiet --release --package xtask --features {feature}");
    let command = command.arg("--").args(arguments).arg("--this-build");
    Ok(command.env("CARGO_PROFILE_RELEASE_DEBUG_ASSERTIONS", "false").quiet().run()?)
}

/// Each table gets a process, and so the build that it needs.
fn run_all(args: &Args) -> Result<()> {
    let (shell, xtask) = (Shell::new()?, env::current_exe()?);
    let sm = &args.sm.map(|sm| format!("--sm={sm}"));
    let this_build = args.this_build.then_some("--this-build");
    for table in Table::augment_subcommands(Command::default()).get_subcommands() {
        let name = table.get_name();
        println!("== {name}");
        cmd!(shell, "{xtask} bench {name} {sm...} {this_build...}").quiet().run()?;
        println!();
    }
    Ok(())
}

impl Table {
    fn print(&self, chosen: Option<Sm>) -> Result<()> {
        let sm = chosen.unwrap_or_default();
        match self {
            Self::Speed(args) => speed::run(sm, args),
            Self::Nak(args) => nak::run(chosen, args),
            Self::Runtime(args) => runtime::run(chosen, args),
            Self::Simulator(args) => simulator::run(sm, args),
            Self::Spills => spills::run(sm),
            Self::Techniques => techniques::run(sm),
            #[cfg(feature = "regalloc2")]
            Self::Regalloc2 { programs } => scalar::run(sm, *programs),
            #[cfg(not(feature = "regalloc2"))]
            Self::Regalloc2 { .. } => anyhow::bail!("this build lacks the feature `regalloc2`"),
            #[cfg(feature = "peak-memory")]
            Self::Scaling { up_to } => scaling::run(sm, *up_to as usize),
            #[cfg(not(feature = "peak-memory"))]
            Self::Scaling { .. } => anyhow::bail!("this build lacks the feature `peak-memory`"),
        }
    }
}

fn compute_samples() -> Vec<Sample> {
    samples().into_iter().filter(|sample| sample.shader.stage.threads().is_some()).collect()
}

/// The compute samples with no local array, whose accesses could not be told from spills.
fn spill_samples() -> Vec<Sample> {
    compute_samples().into_iter().filter(|sample| sample.shader.local.bytes() == 0).collect()
}

/// The least of several times for the same work, which is the one that other processes added least to.
fn least_time(runs: usize, mut time: impl FnMut() -> Result<Duration>) -> Result<Duration> {
    (0..runs).try_fold(Duration::MAX, |least, _| Ok(least.min(time()?)))
}

fn both([ours, theirs]: [impl Display; 2]) -> String {
    format!("{ours:>9} {theirs:>9}")
}

/// The change from `before` to `after`, in percent.
fn change(before: f64, after: f64) -> String {
    if before == 0.0 { "-".into() } else { format!("{:+.1}%", 100.0 * (after / before - 1.0)) }
}
