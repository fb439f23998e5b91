//! The registers that the allocator may give out.

use std::ops::Range;

use sassafras_ir::{Constraint, Function, Operand, Place, Pos, Problem, Shader};
use sassafras_sm::{PerFile, RESERVED_GPRS, RegFile, Sm};

use crate::Analyses;
use crate::barriers::BarrierShare;

/// Aligned room for the vectors of any one instruction, beside the stack pointer.
const MIN_CALLEE_GPRS: u32 = 12;

/// What an SM, an ABI and the user leave to the allocator.
#[derive(Clone, Copy, Debug)]
pub struct Budget {
    pub sm: Sm,
    /// The most general registers that the shader may declare, the hardware's reserve included.
    pub gprs: u32,
    /// The general register that the ABI keeps for the stack, in a shader that has local memory.
    pub stack_pointer: Option<u8>,
    /// How many uniform registers, from the first, the ABI keeps.
    pub reserved_uniforms: u8,
}

impl Budget {
    /// One more than the highest register of `file` that may be used.
    pub(crate) fn end(&self, file: RegFile) -> u32 {
        match file {
            RegFile::R => self.gprs.saturating_sub(RESERVED_GPRS),
            RegFile::Mem => u32::MAX,
            _ => self.sm.registers(file),
        }
    }

    /// The error for an instruction whose operands need a budget of `least`.
    pub(crate) fn too_small(&self, least: u32, pos: Option<Pos>) -> Problem {
        let message = format!("this instruction's operands do not fit in {} registers", self.gprs);
        Problem::limit(pos, message).with_help(format!("it needs a budget of at least {least}"))
    }

    /// The registers of `file` that the ABI keeps.
    pub(crate) fn reserved(&self, file: RegFile, has_stack: bool) -> Range<u32> {
        match (file, self.stack_pointer) {
            (RegFile::R, Some(pointer)) if has_stack => pointer.into()..u32::from(pointer) + 1,
            (RegFile::UR, _) => 0..self.reserved_uniforms.into(),
            _ => 0..0,
        }
    }
}

/// Whether the shader needs its stack pointer even if no general register is spilled.
///
/// A callee cannot know whether its callers will spill. A move between two barriers goes through a
/// general register, which is saved in a slot if none is free.
pub fn needs_stack(shader: &Shader) -> bool {
    let function = &shader.function;
    let mut params = function.blocks.values().flat_map(|block| &block.params);
    shader.local.bytes() > 0
        || shader.resources.barriers_spilled
        || !shader.callees.is_empty()
        || params.any(|&param| function.file(param) == RegFile::B)
}

/// The registers of one function.
pub(crate) struct Registers {
    budget: Budget,
    ends: PerFile<u32>,
    /// The barriers below this are left to callees.
    first_barrier: u32,
    pub has_stack: bool,
}

impl Registers {
    /// All that the budget allows, but for the barriers that a callee leaves to its callers.
    pub fn for_spilling(
        budget: &Budget,
        function: &Function,
        share: BarrierShare,
        footprints: &[PerFile<u32>],
        has_stack: bool,
    ) -> Self {
        let below = callee_barriers(function, footprints);
        let mut ends = PerFile::from_fn(|file| budget.end(file));
        if function.is_callee {
            ends[RegFile::B] = share.end(below, ends[RegFile::B]);
        }
        Self::new(budget, ends, below, has_stack)
    }

    /// Those of the function's footprint.
    pub fn for_assignment(
        budget: &Budget,
        function: &Function,
        footprints: &[PerFile<u32>],
        has_stack: bool,
    ) -> Self {
        Self::new(budget, function.footprint, callee_barriers(function, footprints), has_stack)
    }

    fn new(budget: &Budget, ends: PerFile<u32>, callee_barriers: u32, has_stack: bool) -> Self {
        let first_barrier = if callee_barriers < ends[RegFile::B] { callee_barriers } else { 0 };
        Self { budget: *budget, ends, first_barrier, has_stack }
    }

    pub fn sm(&self) -> Sm {
        self.budget.sm
    }

    pub fn end(&self, file: RegFile) -> u32 {
        self.ends[file]
    }

    fn reserved(&self, file: RegFile) -> Range<u32> {
        if file == RegFile::B {
            0..self.first_barrier
        } else {
            self.budget.reserved(file, self.has_stack)
        }
    }

    pub fn is_reserved(&self, place: Place) -> bool {
        self.reserved(place.file).contains(&place.index)
    }

    /// How many values of `file` can be in registers at once.
    pub fn limit(&self, file: RegFile) -> u32 {
        self.ends[file].saturating_sub(self.reserved(file).len() as u32)
    }

    /// The registers that a spilled function is to be assigned. A callee gets as few as will do,
    /// since its callers lose them. The main function gets all that cost no occupancy.
    pub fn footprint(
        &self,
        function: &Function,
        analyses: &Analyses,
        threads: Option<u32>,
        shared_bytes: u32,
    ) -> PerFile<u32> {
        let mut needed =
            PerFile::from_fn(|file| analyses.pressure[file] + self.reserved(file).len() as u32);
        for operand in &function.operands {
            if let Some((end, value)) = fixed_end(operand).zip(operand.value()) {
                needed[function.file(value)] = needed[function.file(value)].max(end);
            }
        }
        let general = needed[RegFile::R];
        PerFile::from_fn(|file| {
            self.ends[file].min(match (file, function.is_callee) {
                (RegFile::Mem, _) | (RegFile::UR | RegFile::UP, true) => 0,
                (RegFile::R, true) => general.next_multiple_of(4).max(MIN_CALLEE_GPRS),
                (RegFile::R, false) => {
                    self.budget.sm.occupancy_step(general + RESERVED_GPRS, threads, shared_bytes)
                        - RESERVED_GPRS
                }
                (_, true) => needed[file],
                (_, false) => u32::MAX,
            })
        })
    }

    /// The error for an instruction whose own operands need `missing` more registers than there are.
    pub fn too_small(&self, file: RegFile, missing: u32, pos: Option<Pos>) -> Problem {
        match file {
            RegFile::R => self.budget.too_small(self.budget.gprs + missing, pos),
            _ => {
                let file = file.prefix();
                let message =
                    format!("this instruction's operands do not fit in the {file} registers");
                Problem::limit(pos, message)
            }
        }
    }
}

/// One more than the highest barrier that the function's callees write.
fn callee_barriers(function: &Function, footprints: &[PerFile<u32>]) -> u32 {
    let blocks = function.blocks.ids().filter(|_| !footprints.is_empty());
    let callees = blocks.flat_map(|block| function.calls(block));
    callees.map(|callee| footprints[callee][RegFile::B]).max().unwrap_or(0)
}

/// One more than the last register of an operand that is fixed.
pub(crate) fn fixed_end(operand: &Operand) -> Option<u32> {
    match operand.constraint {
        Constraint::Fixed(first) => Some(u32::from(first) + u32::from(operand.width)),
        _ => None,
    }
}
