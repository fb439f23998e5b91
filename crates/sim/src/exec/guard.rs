//! Finds the lanes in which an instruction runs.

use sassafras_isa::Reg;
use sassafras_sm::Pipe;

use super::{Planner, Step};
use crate::fault::Checked;
use crate::registers::Value;
use crate::row::{Lanes, mask};

/// It is no operation, since a call would take longer than its work.
#[derive(Clone, Copy)]
pub struct Guard {
    reg: Reg,
    value: Value,
    flipped: Lanes,
    /// The warp has one copy of it, and strict mode sees that this is the lanes' own.
    is_shared: bool,
    /// The instruction has an effect that poison cannot stand for.
    must_be_defined: bool,
}

impl Planner<'_> {
    /// `None` if the instruction always runs.
    pub(super) fn guard(&mut self) -> Checked<Option<Guard>> {
        use Pipe::{Control, Memory, Shared, Surface, Vote};
        let (reg, flipped) = (self.instruction.guard.reg, mask(self.instruction.guard.negated));
        if reg.is_zero() && flipped == 0 {
            return Ok(None);
        }
        Ok(Some(Guard {
            reg,
            value: self.register(reg, 0, 1)?,
            flipped,
            is_shared: self.is_strict && reg.file.is_uniform() && !reg.is_zero(),
            must_be_defined: matches!(self.pipe, Control | Shared | Memory | Surface | Vote),
        }))
    }
}

impl Guard {
    #[inline(always)]
    pub(super) fn apply(&self, step: &mut Step) -> Checked {
        let (registers, path) = (&step.threads.registers, step.path);
        if self.is_shared {
            registers.require_current(self.reg, self.value, path)?;
        }
        let row = &registers[self.value];
        row.require_defined(path & mask(self.must_be_defined), "the guard")?;
        step.undecided = row.poison & path;
        step.lanes &= (row.nonzero() ^ self.flipped) | step.undecided;
        Ok(())
    }
}
