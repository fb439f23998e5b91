//! Estimates how long a kernel takes on one SM that is kept full. No result depends on it.
//!
//! A strict run records what each warp issued and accessed (`trace`). Those traces are then replayed
//! cycle by cycle (`replay`), as many workgroups at a time as the SM keeps resident, on a model of its
//! four schedulers with their pipes and register banks (`partition`, `costs`) and of its memory
//! (`cache`). The grid is repeated, on fresh data each time, for several whole waves.

mod cache;
mod costs;
mod partition;
mod replay;
mod trace;

use sassafras_workload::Workload;

pub(crate) use trace::Trace;

use crate::{Fault, Kernel, Mode, Options, Program, Run, Stage, launch};

/// The least number of times that every resident workgroup is replaced.
const WAVES: usize = 4;

/// How a kernel fared on the model.
#[derive(Clone, Debug, PartialEq)]
pub struct Estimate {
    /// The SM's cycles for each run of the grid.
    pub cycles: f64,
    pub resident_warps: u32,
    /// The name of each resource, with the share of the cycles in which it was busy.
    pub loads: Vec<(&'static str, f64)>,
    /// For each instruction, the mean cycles from a warp's previous instruction until its stall,
    /// its scoreboards and any barrier let it issue.
    pub delays: Vec<f64>,
}

/// Runs a compute shader in strict mode, and estimates its time.
pub fn estimate(program: &Program, workload: &Workload) -> Result<(Run, Estimate), Fault> {
    let kernel = Kernel::new(program, Mode::Strict)?;
    let threads = kernel.threads();
    let resident_warps =
        program.sm.resident_warps(program.gprs, Some(threads), program.shared_bytes);
    if !matches!(program.stage, Stage::Compute { .. }) || resident_warps == 0 {
        return Err(Fault::launch("only a compute shader that fits the SM can be timed"));
    }
    let mut trace = Some(Trace::default());
    let run = launch::run_kernel(&kernel, program, workload, &Options::default(), &mut trace)?;
    let trace = trace.filter(|trace| !trace.workgroups.is_empty());
    let trace = trace.ok_or_else(|| Fault::launch("an empty grid cannot be timed"))?;

    let (grid, resident) =
        (trace.workgroups.len(), resident_warps as usize / trace.workgroups[0].len());
    let is_enough = |count: &usize| count.is_multiple_of(resident) && *count >= WAVES * resident;
    let count = (grid..).step_by(grid).find(is_enough).expect("the product is a common multiple");
    let totals = replay::replay(&kernel, &trace, resident, count);
    let repeats = (count / grid) as f64;
    let delays = totals.delays.iter().zip(&run.profile);
    let estimate = Estimate {
        cycles: totals.cycles as f64 / repeats,
        resident_warps,
        loads: totals
            .busy
            .iter()
            .map(|&(name, busy)| (name, busy / totals.cycles as f64))
            .collect(),
        delays: delays.map(|(&all, it)| all as f64 / repeats / it.issued.max(1) as f64).collect(),
    };
    Ok((run, estimate))
}
