//! Finds the least budget that holds the operands of every instruction, for one that does not.
//!
//! That depends on alignment, on fixed registers and on whether a stack pointer is needed. So it is
//! not worked out but tried, on a copy of the shader.

use sassafras_ir::{Problem, Shader};
use sassafras_sm::MAX_GPRS;

use crate::{Allocator, Budget};

/// From this budget up, only an operand that is fixed to a higher register can fail to fit.
pub(crate) const ALWAYS_ENOUGH: u32 = 20;

/// Refuses a budget that is too small, at the instruction that needs most.
pub(crate) fn require(shader: &Shader, allocator: &Allocator) -> Result<(), Problem> {
    let attempt = |gprs| {
        let mut trial = Allocator::new(Budget { gprs, ..allocator.budget });
        trial.techniques = allocator.techniques;
        let mut shader = shader.clone();
        trial.spill_functions(&mut shader).and_then(|()| trial.assign(&mut shader))
    };
    let given = allocator.budget.gprs;
    let Err(first) = attempt(given) else { return Ok(()) };
    let mut pos = first.pos;
    for gprs in given + 1..=MAX_GPRS {
        match attempt(gprs) {
            Ok(()) => return Err(allocator.budget.too_small(gprs, pos)),
            Err(problem) => pos = problem.pos,
        }
    }
    Err(first)
}
