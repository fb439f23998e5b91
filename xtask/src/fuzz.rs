//! `cargo xtask fuzz`: random programs, compiled and simulated, against the interpreter.

use std::{fs, panic};

use anyhow::{Context, Result, ensure};
use rayon::ThreadPoolBuilder;
use rayon::prelude::*;
use sassafras_regalloc::{Event, Tally};
use sassafras_sm::{PerFile, RegFile, Sm};
use sassafras_testkit::fuzz::{Case, Failure, Report};

#[derive(clap::Args)]
pub struct Args {
    /// The first seed. A long run can be split, or resumed, by ranges of seeds.
    #[arg(long, default_value_t = 0)]
    first: u64,
    /// How many programs to run.
    #[arg(long, default_value_t = 10_000, value_parser = clap::value_parser!(u64).range(1..))]
    count: u64,
    /// Simulates one program in this many. The others only go through the static checks.
    #[arg(long, default_value_t = 1, value_parser = clap::value_parser!(u64).range(1..))]
    simulate_every: u64,
    /// Worker threads; one for each core if left out.
    #[arg(long)]
    threads: Option<u8>,
    /// Compiles for this SM version, and not the one that each seed draws.
    #[arg(long)]
    sm: Option<Sm>,
    /// Compiles with this budget, and not the one that each seed draws.
    #[arg(long)]
    max_regs: Option<u32>,
    /// How many failures to shrink and save in `target/fuzz/`.
    #[arg(long, default_value_t = 3)]
    shrink: usize,
}

/// Programs between two lines of progress.
const BATCH: u64 = 10_000;

pub fn run(args: &Args) -> Result<()> {
    let end = args.first.checked_add(args.count).context("the seeds go past 2^64")?;
    let pool = ThreadPoolBuilder::new().num_threads(args.threads.unwrap_or(0).into()).build()?;
    let (mut summary, mut failures) = (Summary::default(), Vec::new());
    for first in (args.first..end).step_by(BATCH as usize) {
        let seeds = first..end.min(first.saturating_add(BATCH));
        let cases = seeds.clone().into_par_iter().map(|seed| args.case(seed));
        let verdicts: Vec<_> = pool.install(|| cases.map(|case| (case, case.run())).collect());
        for (case, verdict) in verdicts {
            match verdict {
                Ok(report) => summary.add(&report),
                Err(failure) => {
                    println!("{case}: {failure}");
                    failures.push((case, failure));
                }
            }
        }
        println!("seeds {} to {}: {} failed", args.first, seeds.end - 1, failures.len());
    }
    summary.print();

    // Shrinking meets the same panic again and again.
    let hook = panic::take_hook();
    panic::set_hook(Box::new(|_| {}));
    let saved = pool.install(|| failures.par_iter().take(args.shrink).try_for_each(save));
    panic::set_hook(hook);
    saved?;
    ensure!(failures.is_empty(), "{} of {} programs failed", failures.len(), args.count);
    Ok(())
}

impl Args {
    fn case(&self, seed: u64) -> Case {
        let drawn = Case::new(seed);
        Case {
            sm: self.sm.unwrap_or(drawn.sm),
            max_regs: self.max_regs.or(drawn.max_regs),
            is_simulated: seed.is_multiple_of(self.simulate_every),
            ..drawn
        }
    }
}

/// What the programs that passed have made the allocator do.
#[derive(Default)]
struct Summary {
    spilled: PerFile<u64>,
    tally: Tally,
}

impl Summary {
    fn add(&mut self, report: &Report) {
        self.spilled =
            PerFile::from_fn(|file| self.spilled[file] + u64::from(report.spilled[file]));
        self.tally += report.tally;
    }

    fn print(&self) {
        let files = RegFile::ALL.iter().filter(|&&file| file != RegFile::Mem);
        let counts: Vec<_> =
            files.map(|&file| format!("{} {}", file.prefix(), self.spilled[file])).collect();
        println!(
            "programs that spill, by file: {}\nhow often each technique fired:",
            counts.join(", ")
        );
        Event::ALL
            .iter()
            .for_each(|&event| println!("{:>12} {}", self.tally[event], <&str>::from(event)));
    }
}

fn save((case, failure): &(Case, Failure)) -> Result<()> {
    let (shader, workload, failure) = case.reduce(failure);
    let folder = crate::root().join("target/fuzz");
    fs::create_dir_all(&folder)?;
    let path = folder.join(format!("{}.ron", case.seed));
    let note = format!("{case}\n{failure}\nThe arguments are {:x?}.", workload.args);
    let comment: String = note.lines().map(|line| format!("// {line}\n")).collect();
    fs::write(&path, comment + &sassafras_ir::ron::write(&shader))
        .with_context(|| format!("cannot write {}", path.display()))?;
    println!("{}: {failure}", path.display());
    Ok(())
}
