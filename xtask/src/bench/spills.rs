//! `bench spills`: each compute sample under tight budgets, compiled by sassafras and by ptxas.
//!
//! ptxas gets the sample's unoptimised IR as PTX, with `.maxnreg`. Both cubins run on the simulator.

use anyhow::{Context, Result};
use rayon::prelude::*;
use sassafras::{Options, Shader, compile};
use sassafras_sm::Sm;
use sassafras_testkit::{Sample, ptx};

use super::work::Work;
use super::{BUDGETS, both, change, spill_samples};
use crate::tools::{self, PTXAS};

pub fn run(sm: Sm) -> Result<()> {
    PTXAS.path()?;
    let samples = spill_samples();
    println!("{sm}, as executed on the simulator; each pair is sassafras, then ptxas\n");
    print_row(["", "spill bytes", "", "spill accesses", "instructions", "", "registers"]);
    let mut totals = Vec::new();
    for budget in BUDGETS {
        let measured = samples.par_iter().map(|sample| {
            let place = || format!("{} with {budget} registers", sample.name);
            measure(sample, sm, budget).with_context(place)
        });
        let pairs: Vec<_> = measured.collect::<Result<_>>()?;
        samples.iter().zip(&pairs).for_each(|(sample, &pair)| print_pair(sample.name, pair));
        let total = sum(&pairs);
        print_pair(&format!("all, at {budget}"), total);
        println!();
        totals.push(total);
    }
    print_pair("all budgets", sum(&totals));
    println!("\nSpills are in local and shared memory. Bytes count by lane, and the rest by warp.");
    Ok(())
}

fn measure(sample: &Sample, sm: Sm, budget: u32) -> Result<[Work; 2]> {
    let options = Options::new(sm).max_regs(budget);
    let ours = compile(&Shader::from_ron(sample.text)?, &options)?.cubin()?;
    let theirs = tools::ptxas(sm, &ptx(&sample.shader, sm, "k", Some(budget))?, &[])?;
    Ok([
        Work::of(&ours, sample, budget).context("sassafras")?,
        Work::of(&theirs, sample, budget).context("ptxas")?,
    ])
}

fn sum(pairs: &[[Work; 2]]) -> [Work; 2] {
    [0, 1].map(|side| pairs.iter().map(|pair| pair[side]).sum())
}

fn print_pair(name: &str, pair: [Work; 2]) {
    let (bytes, instructions) = (pair.map(|it| it.spill_bytes), pair.map(|it| it.instructions));
    let against_ptxas = |[ours, theirs]: [u64; 2]| change(theirs as f64, ours as f64);
    print_row([
        name,
        &both(bytes),
        &against_ptxas(bytes),
        &both(pair.map(|work| work.spill_accesses)),
        &both(instructions),
        &against_ptxas(instructions),
        &format!("{:>3} {:>3}", pair[0].registers, pair[1].registers),
    ]);
}

fn print_row([name, bytes, more_bytes, accesses, issued, more_issued, registers]: [&str; 7]) {
    println!(
        "{name:<12} {bytes:>19} {more_bytes:>8} {accesses:>19} {issued:>19} {more_issued:>8} {registers:>10}"
    );
}
