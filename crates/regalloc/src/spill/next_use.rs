//! How far it is to each value's next use, in instructions.
//!
//! Leaving a loop counts as [`LOOP_EXIT`] instructions, so any use inside a loop is nearer than any
//! use after it. Distances only guide choices: liveness alone says what must be kept.

use sassafras_ir::{Block, Function, IdVec, Op, Value};
use sassafras_sm::RegFile;

use crate::Analyses;
use crate::placement::{Arrival, Placement};

pub(super) const LOOP_EXIT: u64 = 1 << 24;
const UNKNOWN: u64 = 1 << 48;
/// Leaving more loops at once is no further.
const MOST_LOOP_EXITS: usize = 4;

pub(super) struct NextUses {
    file: RegFile,
    /// From the start of a block, for each of its live-in values.
    at_entry: Vec<u64>,
    /// For each operand of the current block: the step of its value's next use.
    after_operand: Vec<u64>,
    /// The step, in the current block, of each live value's next use. Steps go on past its end.
    next: IdVec<Value, u64>,
    now: u64,
}

impl NextUses {
    pub fn new(function: &Function, analyses: &Analyses, file: RegFile) -> Self {
        let mut uses = Self {
            file,
            at_entry: vec![UNKNOWN; analyses.liveness.lists().total()],
            after_operand: vec![UNKNOWN; function.operands.len()],
            next: IdVec::filled(function.values.len(), UNKNOWN),
            now: 0,
        };
        let loops = &analyses.flow.loops;
        // A second round carries uses across back edges. What needs a third is beyond a loop's exit, and
        // so far anyway.
        let in_loops = loops.order().iter().rev().filter(|&&block| loops.depth(block) > 0);
        for &block in loops.order().iter().rev().chain(in_loops) {
            uses.enter(function, analyses, block, None);
            let live_in =
                analyses.liveness.lists().range(block).zip(analyses.liveness.live_in(block));
            live_in.for_each(|(at, &value)| uses.at_entry[at] = uses.next[value]);
        }
        uses
    }

    /// Moves to the start of a block that has not been rewritten yet.
    ///
    /// With a placement, a value that is to leave the block in a register counts as used at its end,
    /// and any other as further away than all those.
    pub fn enter(
        &mut self,
        function: &Function,
        analyses: &Analyses,
        block: Block,
        placement: Option<&Placement>,
    ) {
        let insts = &function.blocks[block].insts;
        analyses.liveness.live_out(function, block).for_each(|value| self.next[value] = UNKNOWN);
        for next in function.successors(block) {
            let loops = &analyses.flow.loops;
            let loops_left = loops.left_by(block, next).take(MOST_LOOP_EXITS).count() as u64;
            let edge = insts.len() as u64 + loops_left * LOOP_EXIT;
            for (at, &value) in
                analyses.liveness.lists().range(next).zip(analyses.liveness.live_in(next))
            {
                let distance = self.at_entry[at] + edge;
                self.next[value] = self.next[value].min(match placement {
                    Some(placement) if placement.in_register(Arrival::LiveIn(at as u32)) => {
                        insts.len() as u64 + u64::from(distance.ilog2())
                    }
                    Some(_) => distance + LOOP_EXIT,
                    None => distance,
                });
            }
        }
        for (step, inst) in insts.iter().enumerate().rev() {
            let ours = |at: usize| {
                Some((
                    at,
                    function.operands[at]
                        .value()
                        .filter(|&value| function.file(value) == self.file)?,
                ))
            };
            for (at, value) in inst.result_range().chain(inst.source_range()).filter_map(ours) {
                self.after_operand[at] = self.next[value];
            }
            for (at, value) in function
                .sources(inst)
                .iter()
                .enumerate()
                .filter_map(|(at, source)| Some((at, source.value()?)))
            {
                let goes_home = matches!((inst.op, placement), (Op::Jump(target), Some(placement))
                    if !placement.in_register(Arrival::Param(function.blocks[target].params[at])));
                self.next[value] = step as u64 + if goes_home { LOOP_EXIT } else { 0 };
            }
        }
        self.now = 0;
    }

    /// Moves past an operand that holds `value`, in the block's instruction at `step`.
    pub fn pass(&mut self, step: usize, operand: usize, value: Value) {
        self.next[value] = self.after_operand[operand];
        self.now = step as u64;
    }

    /// For a live value.
    pub fn distance(&self, value: Value) -> u64 {
        self.next[value].saturating_sub(self.now)
    }
}
