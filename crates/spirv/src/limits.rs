//! The limits that keep a module from taking more than a bounded time and space.
//!
//! Types and calls can double at each level, so a module's size bounds nothing. Instead, all work that
//! can repeat is paid for from one [`Budget`] of steps, and the shader that it makes has a largest size.

use sassafras_ir::limits::instructions_for;

use crate::error::{Result, too_large};
use crate::translator::Translator;

/// Ids in a module, which is SPIR-V's own limit.
pub const MAX_BOUND: u32 = 0x40_0000;
/// Bytes in a module.
pub const MAX_MODULE_BYTES: usize = 256 << 20;
/// Composite types inside each other.
pub const MAX_TYPE_DEPTH: u32 = 255;
/// Scalars in one value. A larger type can only be in memory.
pub const MAX_SCALARS: u32 = 1 << 16;
/// A step is about the work of reading a short instruction, and keeps at most some 50 bytes.
const MAX_STEPS: usize = 16_000_000;
/// The steps that a phi or a pointer costs, for the room that it takes.
pub const BULKY: usize = 4;

/// The steps taken so far.
#[derive(Clone, Copy, Default)]
pub struct Budget(usize);

impl Budget {
    /// Counts steps that the next [`Self::spend`] answers for.
    pub fn note(&mut self, steps: usize) {
        self.0 = self.0.saturating_add(steps);
    }

    pub fn spend(&mut self, steps: usize) -> Result<()> {
        self.note(steps);
        if self.0 > MAX_STEPS {
            return Err(too_large!(
                "with its calls inlined and its types spelled out, the module takes more than the limit of {MAX_STEPS} steps to read"
            ));
        }
        Ok(())
    }
}

impl Translator<'_> {
    /// Refuses a shader that has grown too large. Every block ends in an instruction, and every other
    /// instruction has a result or operands, or is counted as bare.
    #[inline]
    pub fn check_size(&self) -> Result<()> {
        let function = &self.emit.builder.shader.function;
        let size = function.values.len().max(function.operands.len() / 4)
            + function.blocks.len()
            + self.bare_instructions;
        let limit = instructions_for(4 * self.module.binary.len() as usize);
        if size > limit {
            return Err(too_large!(
                "with its calls inlined and its values split into scalars, the shader grows past the limit of {limit} instructions"
            ));
        }
        Ok(())
    }
}
