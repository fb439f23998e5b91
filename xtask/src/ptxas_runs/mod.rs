//! `cargo xtask judge-sim`: ptxas's code judges the simulator and the latency table.
//!
//! A shader's unoptimised IR is printed as PTX and compiled by ptxas. That code must give the
//! interpreter's results on the simulator with nothing reported, so no rule is stricter than NVIDIA's.
//! The distances that it keeps then show whether a rule is looser.

mod chains;
mod distances;

use std::fs;

use anyhow::{Context, Error, Result, ensure};
use rayon::prelude::*;
use sassafras_ir::Shader;
use sassafras_ir::analysis::Flow;
use sassafras_isa::decode_all;
use sassafras_sim::{Fault, FaultKind, Options, Order, Sightings};
use sassafras_sm::Sm;
use sassafras_testkit::{Sample, exact_outcome, generate, generate_kernel, ptx, samples};
use sassafras_workload::{Outcome, Workload};

use crate::tools;
use distances::{Distances, Entry};

/// The fewest registers that ptxas accepts, at which it spills.
const TIGHT_BUDGET: u32 = 24;

#[derive(clap::Args)]
pub struct Args {
    /// The SM versions to check; all of them if left out.
    #[arg(long)]
    sm: Vec<Sm>,
    /// How many random programs to run. Those that PTX cannot express are passed over.
    #[arg(long, default_value_t = 20)]
    programs: usize,
    /// How many chains of dependent operations to run.
    #[arg(long, default_value_t = 30)]
    chains: usize,
    /// The first seed of the programs and of the chains.
    #[arg(long, default_value_t = 0)]
    seed: u64,
    /// Prints every figure of the latency table that was met, beside ptxas's least distance.
    #[arg(long)]
    distances: bool,
}

struct Case {
    name: String,
    shader: Shader,
    workload: Workload,
    expected: Expected,
    budget: Option<u32>,
}

enum Expected {
    Exactly(Outcome),
    /// The interpreter's outcome, to within the sample's tolerance.
    Near(Outcome, Box<Sample>),
}

pub fn run(args: &Args) -> Result<()> {
    tools::PTXAS.path()?;
    let cases = cases(args)?;
    let versions = if args.sm.is_empty() { Sm::ALL } else { &args.sm };
    let failures: usize = versions.iter().map(|&sm| judge_version(sm, &cases, args)).sum();
    ensure!(
        failures == 0,
        "the simulator or its latency table disagrees with ptxas {failures} times"
    );
    Ok(())
}

/// Prints the verdict on one SM, and returns the number of failures.
fn judge_version(sm: Sm, cases: &[Case], args: &Args) -> usize {
    let verdicts: Vec<_> = cases.par_iter().map(|case| case.judge(sm)).collect();
    let (mut distances, mut failures) = (Distances::default(), 0);
    for (case, verdict) in cases.iter().zip(verdicts) {
        match verdict {
            Ok(seen) => distances.add(seen),
            Err(error) => {
                eprintln!("{sm} {}: {error:#}", case.name);
                failures += 1;
            }
        }
    }
    let reached = distances.figures(sm).filter(Entry::is_reached).count();
    println!(
        "{sm:<6} {} of {} kernels ran right; ptxas comes down to {reached} of the {} figures met",
        cases.len() - failures,
        cases.len(),
        distances.figures(sm).count(),
    );
    if args.distances {
        distances.figures(sm).for_each(|entry| println!("  {entry}"));
    }
    failures + distances.too_small(sm).inspect(|entry| eprintln!("{sm} too small: {entry}")).count()
}

fn cases(args: &Args) -> Result<Vec<Case>> {
    let mut cases = Vec::new();
    for sample in samples().into_iter().filter(|it| it.shader.stage.threads().is_some()) {
        let outcome = sassafras_interp::run(&sample.shader, &sample.workload)?;
        cases.extend([None, Some(TIGHT_BUDGET)].map(|budget| Case {
            name: format!("{}{}", sample.name, if budget.is_some() { "-tight" } else { "" }),
            shader: sample.shader.clone(),
            workload: sample.workload.clone(),
            expected: Expected::Near(outcome.clone(), Box::new(sample.clone())),
            budget,
        }));
    }
    let generated = |kind: &str, seed: u64, (shader, workload): (Shader, Workload)| {
        let name = format!("{kind}-{seed}");
        let expected = Expected::Exactly(exact_outcome(&shader, &workload).context(name.clone())?);
        Ok(Case {
            name,
            shader,
            workload,
            expected,
            budget: (seed % 4 >= 2).then_some(TIGHT_BUDGET),
        })
    };
    let printable = |(_, (shader, _)): &(u64, (Shader, Workload))| {
        ptx(shader, Sm::default(), "k", None).is_ok()
    };
    let plain = (args.seed..).map(|seed| (seed, generate_kernel(seed))).filter(printable);
    // Odd seeds also give halves, doubles and narrow accesses.
    let rich = (args.seed | 1..).step_by(2).map(|seed| (seed, generate(seed))).filter(printable);
    let programs = plain.zip(rich).flat_map(|((seed, plain), (rich_seed, rich))| {
        [generated("program", seed, plain), generated("rich", rich_seed, rich)]
    });
    let chains = (args.seed..).map(|seed| generated("chain", seed, chains::chain(seed)));
    let generated = programs.take(args.programs).chain(chains.take(args.chains));
    cases.into_iter().map(Ok).chain(generated).collect()
}

impl Case {
    /// Compiles and runs the case. One that fails leaves its PTX and cubin in `target/`.
    fn judge(&self, sm: Sm) -> Result<Distances> {
        let source = ptx(&self.shader, sm, "k", self.budget)?;
        let cubin = tools::ptxas(sm, &source, &[])?;
        self.simulate(&cubin).or_else(|error| {
            let folder = crate::root().join("target/judge-sim");
            let path = folder.join(format!("{}-sm{}.cubin", self.name, sm.number()));
            fs::create_dir_all(folder)?;
            fs::write(&path, cubin)?;
            fs::write(path.with_extension("ptx"), source)?;
            Err(error.context(format!("saved as {}", path.display())))
        })
    }

    /// After a loop with several entries, ptxas may leave lanes apart and still write uniform registers.
    fn explains(&self, fault: &Fault) -> bool {
        let is_irreducible = |function| !Flow::new(function).loops.is_reducible();
        fault.kind == FaultKind::Divergence && self.shader.functions().any(is_irreducible)
    }

    fn simulate(&self, cubin: &[u8]) -> Result<Distances> {
        let kernel = sassafras_cubin::read(cubin)?.pop().context("the cubin has no kernel")?;
        let workgroup = kernel.workgroup.context("the kernel states no workgroup size")?;
        let program = sassafras_sim::Program::of_cubin(&kernel, workgroup);
        let mut sightings = Sightings::new();
        // ptxas relies on paths changing places only where one waits or yields, so no order is seeded.
        for order in [Order::TakenFirst, Order::FallthroughFirst] {
            let record_distances = sightings.is_empty();
            let options = Options { order, record_distances, ..Options::default() };
            let mut run = match sassafras_sim::run(&program, &self.workload, &options) {
                Err(fault) if self.explains(&fault) => {
                    eprintln!(
                        "{} {}: ptxas's code has a race: {}",
                        kernel.sm, self.name, fault.message
                    );
                    continue;
                }
                run => run?,
            };
            match &self.expected {
                Expected::Exactly(outcome) => {
                    ensure!(run.outcome == *outcome, "the results differ")
                }
                Expected::Near(outcome, sample) => {
                    sample.compare(&run.outcome, outcome).map_err(Error::msg)?
                }
            }
            sightings.append(&mut run.distances);
        }
        Ok(Distances::new(kernel.sm, &decode_all(kernel.sm, &kernel.code)?, sightings))
    }
}
