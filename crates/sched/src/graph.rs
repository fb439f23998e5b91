//! The control flow of flat code.

use std::ops::Range;

use sassafras_isa::{Guard, Instruction, Opcode, Operand};

/// Where the instruction may branch to.
pub(crate) fn branch_target(instruction: &Instruction) -> Option<usize> {
    match instruction.sources.first()?.operand {
        Operand::Target(target) if instruction.opcode == Opcode::Bra => Some(target as usize),
        _ => None,
    }
}

/// Whether a lane can go on to the instruction after this one.
pub(crate) fn falls_through(instruction: &Instruction) -> bool {
    let is_conditional = instruction.guard != Guard::ALWAYS || instruction.reads().next().is_some();
    !matches!(instruction.opcode, Opcode::Bra | Opcode::Exit) || is_conditional
}

/// Runs of instructions that are entered only at the top and branch only at the bottom.
pub(crate) struct Graph {
    /// Each block's first instruction, then the end of the code.
    starts: Vec<usize>,
    /// Every branch as (target, source), sorted.
    branches: Vec<(usize, usize)>,
    is_target: Vec<bool>,
}

impl Graph {
    pub fn new(code: &[Instruction]) -> Self {
        let branch = |(source, instruction)| Some((branch_target(instruction)?, source));
        let mut branches: Vec<(usize, usize)> =
            code.iter().enumerate().filter_map(branch).collect();
        branches.sort_unstable();
        let mut is_target = vec![false; code.len() + 1];
        branches.iter().for_each(|&(target, _)| is_target[target.min(code.len())] = true);
        let follows_branch =
            |at: usize| branch_target(&code[at - 1]).is_some() || !falls_through(&code[at - 1]);
        let starts = (0..=code.len())
            .filter(|&at| at == 0 || at == code.len() || is_target[at] || follows_branch(at))
            .collect();
        Self { starts, branches, is_target }
    }

    pub fn block_count(&self) -> usize {
        self.starts.len() - 1
    }

    pub fn instructions(&self, block: usize) -> Range<usize> {
        self.starts[block]..self.starts[block + 1]
    }

    pub fn successors(
        &self,
        code: &[Instruction],
        block: usize,
    ) -> impl Iterator<Item = usize> + use<> {
        let last = &code[self.instructions(block).end - 1];
        let taken = branch_target(last).and_then(|target| self.starts.binary_search(&target).ok());
        let count = self.block_count();
        falls_through(last)
            .then_some(block + 1)
            .into_iter()
            .chain(taken)
            .filter(move |&next| next < count)
    }

    pub fn is_target(&self, at: usize) -> bool {
        self.is_target[at]
    }

    /// The branches that lead to an instruction.
    pub fn branches_to(&self, at: usize) -> impl Iterator<Item = usize> {
        let first = if self.is_target[at] {
            self.branches.partition_point(|&(target, _)| target < at)
        } else {
            self.branches.len()
        };
        self.branches[first..]
            .iter()
            .take_while(move |&&(target, _)| target == at)
            .map(|&(_, source)| source)
    }
}
