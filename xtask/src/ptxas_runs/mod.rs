//! `cargo xtask judge-sim`: ptxas's code judges the simulator and the latency table.
//!
//! A shader's unoptimised IR is printed as PTX and compiled by ptxas. That code must give the
//! interpreter's results on the simulator with nothing reported, so no rule is stricter than NVIDIA's.
//! The distances that it keeps then show whether a rule is looser.

mod chains;
mod distances;

use std::fs;

use anyhow::{Context, Result, ensure};
use rayon::prelude::*;
use sassafras_ir::Shader;
use sassafras_sim::{Options, Order};
use sassafras_sm::Sm;
use sassafras_testkit::{exact_outcome, generate_kernel, ptx};
use sassafras_workload::{Outcome, Workload};

use crate::tools;
use distances::Distances;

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
    expected: Outcome,
    budget: Option<u32>,
}

pub fn run(args: &Args) -> Result<()> {
    tools::PTXAS.path()?;
    let cases = cases(args)?;
    let mut failures = 0;
    for &sm in if args.sm.is_empty() { Sm::ALL } else { &args.sm } {
        let mut distances = Distances::default();
        let verdicts: Vec<_> = cases.par_iter().map(|case| case.judge(sm)).collect();
        let mut passed = 0;
        for (case, verdict) in cases.iter().zip(verdicts) {
            match verdict {
                Ok(seen) => {
                    distances.add(seen);
                    passed += 1;
                }
                Err(error) => eprintln!("{sm} {}: {error:#}", case.name),
            }
        }
        failures += cases.len() - passed;
        println!(
            "{sm:<6} {passed} of {} kernels ran right; {}",
            cases.len(),
            distances.summary(sm)
        );
        if args.distances {
            distances.print(sm);
        }
    }
    ensure!(failures == 0, "{failures} of ptxas's kernels did not run right on the simulator");
    Ok(())
}

fn cases(args: &Args) -> Result<Vec<Case>> {
    let generated = |kind: &str, seed: u64, (shader, workload): (Shader, Workload)| {
        let name = format!("{kind}-{seed}");
        let expected = exact_outcome(&shader, &workload).with_context(|| name.clone())?;
        Ok(Case {
            name,
            shader,
            workload,
            expected,
            budget: (seed % 2 == 1).then_some(TIGHT_BUDGET),
        })
    };
    let programs = (args.seed..)
        .map(|seed| (seed, generate_kernel(seed)))
        .filter(|(_, (shader, _))| ptx(shader, Sm::default(), "k", None).is_ok())
        .map(|(seed, program)| generated("program", seed, program));
    let chains = (args.seed..).map(|seed| generated("chain", seed, chains::chain(seed)));
    programs.take(args.programs).chain(chains.take(args.chains)).collect()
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

    fn simulate(&self, cubin: &[u8]) -> Result<Distances> {
        let kernel = sassafras_cubin::read(cubin)?.pop().context("the cubin has no kernel")?;
        let workgroup = kernel.workgroup.context("the kernel states no workgroup size")?;
        let program = sassafras_device::program(&kernel, workgroup);
        let mut distances = Distances::default();
        // ptxas relies on paths changing places only where one waits or yields, so no order is seeded.
        for order in [Order::TakenFirst, Order::FallthroughFirst] {
            let options = Options { order, record_distances: true, ..Options::default() };
            let run = sassafras_sim::run(&program, &self.workload, &options)?;
            ensure!(run.outcome == self.expected, "the results differ from the interpreter's");
            distances.add(run.distances.into());
        }
        Ok(distances)
    }
}
