//! The control flow of flat code.
//!
//! A call leads to its callee, and a return to the instruction after every call of its function. A
//! function reaches from a call's target to the next.

use std::ops::Range;

use sassafras_isa::{Guard, Instruction, Opcode, Operand};

/// Where the instruction leads, if it has this opcode.
fn target(instruction: &Instruction, opcode: Opcode) -> Option<usize> {
    match instruction.sources.first()?.operand {
        Operand::Target(target) if instruction.opcode == opcode => Some(target as usize),
        _ => None,
    }
}

/// Every branch, call and return as (source, target), sorted. They are all among `ends`.
fn transfers(code: &[Instruction], ends: &[usize]) -> Vec<(usize, usize)> {
    let call = |&at: &usize| Some((target(&code[at], Opcode::Call)?, at));
    let mut calls: Vec<(usize, usize)> = ends.iter().filter_map(call).collect();
    calls.sort_unstable();
    let mut callees = calls.chunk_by(|a, b| a.0 == b.0).peekable();
    let mut callers: &[(usize, usize)] = &[];
    let mut transfers = Vec::new();
    for &at in ends {
        while let Some(calls) = callees.next_if(|calls| calls[0].0 <= at) {
            callers = calls;
        }
        let instruction = &code[at];
        match instruction.opcode {
            Opcode::Ret => transfers.extend(callers.iter().map(|&(_, call)| (at, call + 1))),
            opcode @ (Opcode::Bra | Opcode::Call) => {
                transfers.extend(target(instruction, opcode).map(|target| (at, target)))
            }
            _ => {}
        }
    }
    transfers
}

/// The second half of each of the sorted pairs that start with `key`.
pub(crate) fn paired_with(pairs: &[(usize, usize)], key: usize) -> impl Iterator<Item = usize> {
    let rest = &pairs[pairs.partition_point(|&(first, _)| first < key)..];
    rest.iter().take_while(move |&&(first, _)| first == key).map(|&(_, second)| second)
}

fn transfers_control(instruction: &Instruction) -> bool {
    matches!(instruction.opcode, Opcode::Bra | Opcode::Call | Opcode::Ret)
}

/// Whether a lane can go on to the instruction after this one.
pub(crate) fn falls_through(instruction: &Instruction) -> bool {
    let is_conditional = || instruction.reads().any(|read| read.reg.file.is_predicate());
    !(transfers_control(instruction) || instruction.opcode == Opcode::Exit)
        || instruction.guard != Guard::ALWAYS
        || is_conditional()
}

/// Runs of instructions that are entered only at the top and branch only at the bottom.
pub(crate) struct Graph {
    /// Each block's first instruction, then the end of the code.
    starts: Vec<usize>,
    /// Every transfer as (source, target), and as (target, source). Both are sorted.
    forward: Vec<(usize, usize)>,
    backward: Vec<(usize, usize)>,
    is_target: Vec<bool>,
}

impl Graph {
    pub fn new(code: &[Instruction]) -> Self {
        let is_end = |it: &Instruction| transfers_control(it) || !falls_through(it);
        let ends: Vec<usize> = (0..code.len()).filter(|&at| is_end(&code[at])).collect();
        let forward = transfers(code, &ends);
        let mut backward: Vec<_> =
            forward.iter().map(|&(source, target)| (target, source)).collect();
        backward.sort_unstable();
        let mut is_target = vec![false; code.len() + 1];
        forward.iter().for_each(|&(_, target)| is_target[target.min(code.len())] = true);
        let targets = backward.iter().map(|&(target, _)| target.min(code.len()));
        let mut starts: Vec<usize> =
            ends.iter().map(|end| end + 1).chain(targets).chain([0, code.len()]).collect();
        starts.sort();
        starts.dedup();
        Self { starts, forward, backward, is_target }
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
    ) -> impl Iterator<Item = usize> + use<'_> {
        let last = self.instructions(block).end - 1;
        let taken = paired_with(&self.forward, last)
            .filter_map(|target| self.starts.binary_search(&target).ok());
        let count = self.block_count();
        falls_through(&code[last])
            .then_some(block + 1)
            .into_iter()
            .chain(taken)
            .filter(move |&next| next < count)
    }

    pub fn is_target(&self, at: usize) -> bool {
        self.is_target[at]
    }

    /// The branches, calls and returns that lead to an instruction.
    pub fn branches_to(&self, at: usize) -> impl Iterator<Item = usize> {
        paired_with(if self.is_target[at] { &self.backward } else { &[] }, at)
    }
}
