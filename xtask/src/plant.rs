//! `cargo xtask plant`: faults in allocated code, which the allocation checker must catch.

use anyhow::{Result, ensure};
use rayon::prelude::*;
use sassafras_testkit::plant::{Kind, Trial, trial};

#[derive(clap::Args)]
pub struct Args {
    /// How many faults that change a result to find.
    #[arg(long, default_value_t = 1000, value_parser = clap::value_parser!(u32).range(1..))]
    count: u32,
}

/// Seeds that are tried side by side.
const BATCH: u64 = 200;

pub fn run(args: &Args) -> Result<()> {
    let batch =
        |first| (first..first + BATCH).into_par_iter().filter_map(trial).collect::<Vec<_>>();
    let (mut trials, mut found) = (Vec::new(), 0);
    for trial in (0..).step_by(BATCH as usize).flat_map(batch) {
        if trial.is_missed() {
            println!("missed: {}: {} in {}", trial.case, trial.kind, trial.site);
        }
        found += u32::from(trial.changes_result);
        trials.push(trial);
        if found == args.count {
            break;
        }
    }
    println!(
        "{:16}{:>9}{:>9}{:>17}{:>8}",
        "fault", "planted", "caught", "change a result", "missed"
    );
    for &kind in Kind::ALL {
        print_row(&kind.to_string(), trials.iter().filter(|trial| trial.kind == kind));
    }
    print_row("all", trials.iter());
    let missed = trials.iter().filter(|trial| trial.is_missed()).count();
    ensure!(missed == 0, "the checker missed {missed} of {found} faults that change a result");
    Ok(())
}

fn print_row<'a>(name: &str, trials: impl Iterator<Item = &'a Trial> + Clone) {
    let count = |holds: fn(&Trial) -> bool| trials.clone().filter(|trial| holds(trial)).count();
    println!(
        "{name:16}{:>9}{:>9}{:>17}{:>8}",
        count(|_| true),
        count(|trial| trial.is_caught),
        count(|trial| trial.changes_result),
        count(Trial::is_missed)
    );
}
