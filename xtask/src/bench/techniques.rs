//! `bench techniques`: what each optional part of the allocator buys.
//!
//! Every compute sample is compiled under every budget and run on the simulator, once with the part
//! and once without it. All other parts stay on, unless they would hide it.

use std::hint::black_box;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use rayon::prelude::*;
use sassafras::{Options, Shader, compile};
use sassafras_sm::Sm;
use sassafras_testkit::Sample;

use super::work::Work;
use super::{BUDGETS, both, change, least_time, spill_samples};

const TIMED_RUNS: usize = 9;

struct Technique {
    passes: &'static [&'static str],
    /// Passes that are off on both sides.
    apart_from: &'static [&'static str],
}

const TECHNIQUES: &[Technique] = &[
    Technique { passes: &["placement"], apart_from: &[] },
    Technique { passes: &["second-chance", "slot-sharing"], apart_from: &[] },
    Technique { passes: &["move-sets"], apart_from: &[] },
    Technique { passes: &["coalescing"], apart_from: &[] },
    // Only slots in local memory can be reached by one wide access.
    Technique { passes: &["wide-spills"], apart_from: &["shared-spills"] },
    Technique { passes: &["shared-spills"], apart_from: &[] },
];

/// A sample under a budget.
struct Case<'a> {
    sample: &'a Sample,
    shader: Shader,
    sm: Sm,
    budget: u32,
}

pub fn run(sm: Sm) -> Result<()> {
    let (samples, mut cases) = (spill_samples(), Vec::new());
    for sample in &samples {
        let shader = Shader::from_ron(sample.text)?;
        cases.extend(BUDGETS.map(|budget| Case { sample, shader: shader.clone(), sm, budget }));
    }
    println!("{sm}, summed over the compute samples at {BUDGETS:?} registers\n");
    println!("{:<30} {}", "", both(["without", "with"]));
    let with_all = work(&cases, &[])?;
    for Technique { passes, apart_from } in TECHNIQUES {
        let (name, without) = (passes.join(" and "), [*passes, *apart_from].concat());
        let with = if apart_from.is_empty() { with_all } else { work(&cases, apart_from)? };
        let pair = [work(&cases, &without)?, with];
        match apart_from {
            [] => println!("{name}"),
            others => println!("{name}, with no {}", others.join(" or ")),
        }
        print_row("executed spill accesses", pair.map(|work| work.spill_accesses));
        print_row("executed spill bytes", pair.map(|work| work.spill_bytes));
        print_row("executed copies", pair.map(|work| work.copies));
        print_row("executed instructions", pair.map(|work| work.instructions));
        print_row("local bytes of a thread", pair.map(|work| work.local_bytes));
        print_row("shared bytes of a thread", pair.map(|work| work.shared_bytes));
        print_row("compile time, µs", micros(&cases, [&without, apart_from])?);
    }
    println!(
        "\nCopies are moves and swaps of registers. Compile time leaves out reading the text."
    );
    Ok(())
}

fn work(cases: &[Case], skipped: &[&str]) -> Result<Work> {
    let measured = cases.par_iter().map(|case| {
        let (name, budget) = (case.sample.name, case.budget);
        case.work(skipped)
            .with_context(|| format!("{name} with {budget} registers, without {skipped:?}"))
    });
    Ok(measured.collect::<Result<Vec<_>>>()?.into_iter().sum())
}

/// The two sides take turns, so that a change in the machine's speed falls on both.
fn micros(cases: &[Case], sides: [&[&str]; 2]) -> Result<[u64; 2]> {
    let mut totals = [Duration::ZERO; 2];
    for case in cases {
        for (total, skipped) in totals.iter_mut().zip(sides) {
            *total += case.compile_time(skipped)?;
        }
    }
    Ok(totals.map(|total| total.as_micros() as u64))
}

impl Case<'_> {
    fn options(&self, skipped: &[&str]) -> Options {
        let options = Options::new(self.sm).max_regs(self.budget);
        skipped.iter().copied().fold(options, Options::skip_pass)
    }

    fn work(&self, skipped: &[&str]) -> Result<Work> {
        let cubin = compile(&self.shader, &self.options(skipped))?.cubin()?;
        Work::of(&cubin, self.sample, self.budget)
    }

    fn compile_time(&self, skipped: &[&str]) -> Result<Duration> {
        let options = self.options(skipped);
        least_time(TIMED_RUNS, || {
            let start = Instant::now();
            black_box(compile(&self.shader, &options)?);
            Ok(start.elapsed())
        })
    }
}

fn print_row(name: &str, pair: [u64; 2]) {
    println!("  {name:<28} {} {:>9}", both(pair), change(pair[0] as f64, pair[1] as f64));
}
