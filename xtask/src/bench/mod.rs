//! `cargo xtask bench`: tables that measure the compiler, beside others and against itself.
//!
//! A table that only counts runs in any build. For one that takes times, the command starts itself
//! again in a release build.

mod speed;
mod spills;
mod techniques;
mod work;

use std::env;
use std::fmt::Display;
use std::time::Duration;

use anyhow::Result;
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
    #[arg(long, global = true, default_value_t)]
    sm: Sm,
    /// Makes no release build. Counts stay right, but times mean little.
    #[arg(long, global = true)]
    this_build: bool,
}

#[derive(clap::Subcommand)]
enum Table {
    /// Compile time and code size, beside ptxas.
    Speed(speed::Args),
    /// Executed spill traffic and instructions under tight budgets, beside ptxas.
    Spills,
    /// What each of the allocator's optional techniques buys.
    Techniques,
}

pub fn run(args: &Args) -> Result<()> {
    let is_timed = !matches!(args.table, Some(Table::Spills));
    if is_timed && !args.this_build {
        return run_in_release_build();
    }
    let all = [Table::Speed(speed::Args::default()), Table::Spills, Table::Techniques];
    let tables = if args.table.is_some() { args.table.as_slice() } else { &all };
    for table in tables {
        match table {
            Table::Speed(own) => speed::run(args.sm, own)?,
            Table::Spills => spills::run(args.sm)?,
            Table::Techniques => techniques::run(args.sm)?,
        }
        println!();
    }
    Ok(())
}

fn run_in_release_build() -> Result<()> {
    let (shell, arguments) = (Shell::new()?, env::args_os().skip(1));
    shell.change_dir(crate::root());
    let command =
        cmd!(shell, "cargo run --quiet --release --package xtask -- {arguments...} --this-build");
    Ok(command.env("CARGO_PROFILE_RELEASE_DEBUG_ASSERTIONS", "false").quiet().run()?)
}

fn compute_samples() -> Vec<Sample> {
    samples().into_iter().filter(|sample| sample.shader.stage.threads().is_some()).collect()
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
