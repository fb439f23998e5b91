//! Weighs the next occupancy step against the spill code that it would cost.
//!
//! More resident warps hide more latency, with diminishing returns. The cost is not guessed: a copy of
//! the function is spilled to the smaller budget, and its instructions are weighed by frequency.

use sassafras_ir::{Function, Inst, Shader};
use sassafras_sm::{RESERVED_GPRS, RegFile};

use crate::budget::{Registers, needs_stack};
use crate::constrain::constrain;
use crate::{Allocator, Analyses, Budget, spill};

/// The resident warps at which an SM is taken to do half of the work that it could.
const HALF_THROUGHPUT_WARPS: f64 = 8.0;
/// A store or a load of a slot, in instructions.
const ACCESS_COST: f64 = 4.0;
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

    let unspilled = work(&function, &analyses);
    let mut trial = Allocator { techniques: allocator.techniques, ..Allocator::new(smaller) };
    let mut registers = Registers::for_spilling(&smaller, &function, &analyses, &[], has_stack);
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
    (work(&function, &spilled) / throughput(smaller.gprs) < unspilled / throughput(needed))
        .then_some(smaller)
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
