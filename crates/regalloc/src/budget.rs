//! The registers that the allocator may give out.

use sassafras_ir::{Place, Pos, Problem, Shader};
use sassafras_sm::{RESERVED_GPRS, RegFile, Sm};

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

    pub(crate) fn is_reserved(&self, place: Place, has_stack: bool) -> bool {
        match place.file {
            RegFile::R => has_stack && self.stack_pointer.map(u32::from) == Some(place.index),
            RegFile::UR => place.index < self.reserved_uniforms.into(),
            _ => false,
        }
    }

    pub(crate) fn reserved(&self, file: RegFile, has_stack: bool) -> u32 {
        match file {
            RegFile::R => (has_stack && self.stack_pointer.is_some()).into(),
            RegFile::UR => self.reserved_uniforms.into(),
            _ => 0,
        }
    }

    /// How many values of `file` can be in registers at once.
    pub(crate) fn limit(&self, file: RegFile, has_stack: bool) -> u32 {
        self.end(file).saturating_sub(self.reserved(file, has_stack))
    }

    /// The error for an instruction whose own operands need `missing` more registers than there are.
    pub(crate) fn too_small(&self, file: RegFile, missing: u32, pos: Option<Pos>) -> Problem {
        match file {
            RegFile::R => Problem::limit(
                pos,
                format!("this instruction's operands do not fit in {} registers", self.gprs),
            )
            .with_help(format!("it needs a budget of at least {}", self.gprs + missing)),
            RegFile::B => Problem::limit(
                pos,
                format!(
                    "more than {} nested divergent constructs are each left by a break or a continue",
                    self.end(file)
                ),
            ),
            _ => Problem::limit(
                pos,
                format!(
                    "this instruction's operands do not fit in the {} registers",
                    file.prefix()
                ),
            ),
        }
    }
}

/// Whether the shader needs local memory before any general register is spilled.
///
/// Spilled barriers may need it: a move between two of them goes through a general register, which
/// is saved in a slot if none is free.
pub(crate) fn needs_stack(shader: &Shader) -> bool {
    shader.local.bytes() > 0 || shader.resources.barriers_spilled
}
