//! Weighs the next occupancy step against the spill code that it would cost.
//!
//! More resident warps hide more latency, with diminishing returns. The cost is not guessed: a copy of
//! the function is spilled to the smaller budget, and its instructions are weighed by frequency. Fewer
//! registers also leave the scheduler less room to hide latency within a warp, and that counts too.

use sassafras_ir::{Function, Inst, Shader};
use sassafras_sm::{RESERVED_GPRS, RegFile, Sm};

use crate::barriers::BarrierShare;
use crate::budget::{Registers, needs_stack};
use crate::constrain::constrain;
use crate::{Allocator, Analyses, Budget, spill};

/// The resident warps at which an SM is taken to do half of the work that it could.
const HALF_THROUGHPUT_WARPS: f64 = 8.0;
/// A store or a load of a slot, in instructions.
const ACCESS_COST: f64 = 4.0;
/// The wait for a load that is issued just before its use, in instructions.
const WAIT_COST: f64 = 24.0;
/// The spare registers that let one more load share that wait.
const REGISTERS_IN_FLIGHT: u32 = 4;
/// A step that is more than this share of the registers away is not worth the time of a trial.
const MAX_SHARE_GIVEN_UP: f64 = 0.25;

pub(crate) fn better_budget(shader: &Shader, allocator: &Allocator) -> Option<Budget> {
    let (budget, has_stack) = (allocator.budget, needs_stack(shader));
    let warps =
        |gprs| budget.sm.resident_warps(gprs, shader.stage.threads(), shader.shared.bytes());
    let kept = budget.reserved(RegFile::R, has_stack).len() as u32 + RESERVED_GPRS;
    // Most shaders have too few values to cost a warp, even were all live at once.
    if warps((shader.function.values.len() as u32 + kept).min(budget.gprs)) == warps(1) {
        return None;
    }
    let mut function = shader.function.clone();
    constrain(&mut function);
    let analyses = Analyses::new(&function);
    let needed = analyses.pressure[RegFile::R] + kept;
    let needed = needed.min(budget.gprs);
    let least = (f64::from(needed) * (1.0 - MAX_SHARE_GIVEN_UP)) as u32;
    let smaller = Budget {
        gprs: (least.max(1)..needed).rfind(|&gprs| warps(gprs) > warps(needed))?,
        ..budget
    };

    let own_step = budget.sm.occupancy_step(needed, shader.stage.threads(), shader.shared.bytes());
    let [waits_before, waits_after] = [own_step.min(budget.gprs), smaller.gprs]
        .map(|gprs| waits(&function, &analyses, budget.sm, gprs.saturating_sub(kept)));
    let unspilled = work(&function, &analyses) + waits_before;
    let mut trial = Allocator { techniques: allocator.techniques, ..Allocator::new(smaller) };
    let mut registers =
        Registers::for_spilling(&smaller, &function, BarrierShare::default(), &[], has_stack);
    let fixed_fit = function
        .operands
        .iter()
        .filter_map(crate::budget::fixed_end)
        .all(|end| end <= registers.end(RegFile::R));
    let spilled = spill::spill(&mut function, analyses, &mut registers, &mut trial)
        .ok()
        .filter(|_| fixed_fit)?;

    let throughput =
        |gprs| f64::from(warps(gprs)) / (f64::from(warps(gprs)) + HALF_THROUGHPUT_WARPS);
    ((work(&function, &spilled) + waits_after) / throughput(smaller.gprs)
        < unspilled / throughput(needed))
    .then_some(smaller)
}

/// What late results cost where `limit` leaves no spare registers to issue their instructions early.
fn waits(function: &Function, analyses: &Analyses, sm: Sm, limit: u32) -> f64 {
    let block_waits = |&block| {
        let is_late = |inst: &Inst| inst.op.reads_late(sm) && function.defs(inst).next().is_some();
        let late = analyses.block_insts(function, block).filter(|(_, inst)| is_late(inst));
        let spare = |point: u32| limit.saturating_sub(analyses.profile[point as usize]);
        let exposed =
            late.map(|(point, _)| WAIT_COST / f64::from(1 + spare(point) / REGISTERS_IN_FLIGHT));
        analyses.frequencies.of(block) * exposed.sum::<f64>()
    };
    analyses.flow.loops.order().iter().map(block_waits).sum()
}

fn work(function: &Function, analyses: &Analyses) -> f64 {
    let cost = |inst: &Inst| {
        let is_access = function
            .defs(inst)
            .chain(function.uses(inst))
            .any(|value| function.file(value) == RegFile::Mem);
        if is_access && !inst.op.is_terminator() { ACCESS_COST } else { 1.0 }
    };
    let block_work = |&block| {
        analyses.frequencies.of(block) * function.blocks[block].insts.iter().map(cost).sum::<f64>()
    };
    analyses.flow.loops.order().iter().map(block_work).sum()
}
