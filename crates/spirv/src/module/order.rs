//! The order in which a function's blocks are translated.
//!
//! It is the reverse postorder of a walk that goes to a header's merge block first, then to its
//! continue target, and only then to its successors. So a block comes after all that lead to it, but
//! along back edges, and a construct is the run of blocks from its header up to its merge block.

use spirv::Op;

use super::{Binary, Inst, Merge, Outline};
use crate::error::Result;

enum Step {
    Enter(usize),
    Leave(usize),
}

impl Outline {
    pub(super) fn order_blocks(&mut self, binary: &Binary, function: usize) -> Result<()> {
        let start = self.order.len();
        let first = self.functions[function].blocks.clone().next();
        let mut stack: Vec<Step> = first.map(Step::Enter).into_iter().collect();
        while let Some(step) = stack.pop() {
            match step {
                Step::Leave(block) => self.order.push(block as u32),
                Step::Enter(block) if self.blocks[block].position == usize::MAX => {
                    self.blocks[block].position = 0;
                    stack.push(Step::Leave(block));
                    let end = binary.inst(self.blocks[block].end)?;
                    let pushed = self.push_successors(function, block, &end, &mut stack);
                    pushed.map_err(|problem| end.blame(problem))?;
                }
                Step::Enter(_) => {}
            }
        }
        self.order[start..].reverse();
        self.functions[function].order = start..self.order.len();
        for position in start..self.order.len() {
            self.blocks[self.order[position] as usize].position = position;
        }
        Ok(())
    }

    /// What is pushed last is walked first, and so comes last in the order.
    fn push_successors(
        &self,
        function: usize,
        block: usize,
        end: &Inst,
        stack: &mut Vec<Step>,
    ) -> Result<()> {
        let mut push = |label| self.block(function, label).map(|to| stack.push(Step::Enter(to)));
        match end.op {
            Op::Branch => push(end.word(0)?)?,
            Op::BranchConditional => end.first::<3>()?[1..].iter().try_for_each(|&to| push(to))?,
            Op::Switch => {
                push(end.word(1)?)?;
                let cases = end.rest(2).chunks_exact(self.case_words(end.words[0]));
                cases.into_iter().try_for_each(|case| push(case[case.len() - 1]))?;
            }
            _ => {}
        }
        match self.blocks[block].merge {
            Some(Merge::Selection { merge, .. }) => push(merge),
            Some(Merge::Loop { merge, continue_at, .. }) => push(continue_at).and(push(merge)),
            None => Ok(()),
        }
    }
}
