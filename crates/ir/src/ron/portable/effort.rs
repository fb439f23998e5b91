//! Bounds the work of reading, which vectors and `Repeat` could multiply without end.

use crate::Problem;
use crate::limits::{MAX_INSTRUCTIONS, instructions_for};
use crate::ron::node::Node;
use crate::ron::{MAX_EXPANSION, Parsed};

/// More text than this earns no more steps. It holds the most instructions that a shader may have.
const MAX_EARNING_BYTES: usize = 64 << 20;
/// The operands of instructions so far, and the components that wait to become some.
const MAX_HELD: usize = 12_000_000;

/// What reading has cost, over all functions.
pub(super) struct Effort {
    steps_left: usize,
    instructions: usize,
    max_instructions: usize,
    operands: usize,
}

impl Effort {
    pub fn new(text_bytes: usize) -> Self {
        let steps_left = MAX_EXPANSION + 2 * text_bytes.min(MAX_EARNING_BYTES);
        let max_instructions = instructions_for(text_bytes);
        Self { steps_left, instructions: 0, max_instructions, operands: 0 }
    }

    /// The reader holds so many `components` besides its instructions.
    pub fn spend(&mut self, node: Node, steps: usize, components: usize) -> Parsed<()> {
        let left = self.steps_left.checked_sub(steps);
        self.steps_left =
            left.filter(|_| self.operands + components <= MAX_HELD).ok_or_else(|| {
                let message = format!("vectors and `Repeat` expand past {MAX_EXPANSION} operands");
                Problem::limit(node.pos(), message)
            })?;
        Ok(())
    }

    pub fn add_instruction(&mut self, node: Node, operands: usize) -> Parsed<()> {
        self.instructions += 1;
        self.operands += operands;
        let limit = self.max_instructions;
        if self.instructions <= limit {
            return Ok(());
        }
        let reason =
            if limit < MAX_INSTRUCTIONS { ", the limit for a text this short" } else { "" };
        let message = format!("the shader has more than {limit} instructions{reason}");
        Err(Problem::limit(node.pos(), message))
    }
}
