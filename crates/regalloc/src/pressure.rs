//! Where each value dies, and how many registers each point needs.
//!
//! *Points* number the function in block order: each block has one for its entry, then one for each
//! instruction.

use std::ops::Range;

use sassafras_ir::analysis::{Flow, Frequencies, LiveSet, Liveness};
use sassafras_ir::{Block, Function, IdSet, IdVec, Inst, Value};
use sassafras_sm::{PerFile, RegFile};

use crate::demand::Operands;
use crate::room::Room;

/// What the allocator's steps know about a function.
#[derive(Clone)]
pub(crate) struct Analyses {
    pub flow: Flow,
    pub frequencies: Frequencies,
    pub liveness: Liveness,
    /// For each operand: whether nothing reads its value later.
    last: Vec<bool>,
    pub dead_params: IdSet<Value>,
    points: IdVec<Block, Range<u32>>,
    /// The general registers that each point needs.
    pub profile: Vec<u32>,
    pub block_pressure: IdVec<Block, PerFile<u32>>,
    pub pressure: PerFile<u32>,
}

impl Analyses {
    pub fn new(function: &Function) -> Self {
        let flow = Flow::new(function);
        Self::with_flow(function, Frequencies::new(function, &flow), flow)
    }

    /// For the same function with other instructions.
    pub fn updated(self, function: &Function) -> Self {
        Self::with_flow(function, self.frequencies, self.flow)
    }

    fn with_flow(function: &Function, frequencies: Frequencies, flow: Flow) -> Self {
        let mut analyses = Self {
            liveness: Liveness::new(function, &flow.cfg),
            flow,
            frequencies,
            points: IdVec::filled(function.blocks.len(), 0..0),
            profile: Vec::new(),
            last: vec![false; function.operands.len()],
            dead_params: IdSet::default(),
            block_pressure: IdVec::filled(function.blocks.len(), PerFile::default()),
            pressure: PerFile::default(),
        };
        let mut live = LiveSet::default();
        for position in 0..analyses.flow.loops.order().len() {
            let block = analyses.flow.loops.order()[position];
            let peak = analyses.walk_block(function, &mut live, block);
            analyses.block_pressure[block] = peak;
            analyses.pressure = PerFile::from_fn(|file| analyses.pressure[file].max(peak[file]));
        }
        analyses
    }

    pub fn points(&self, block: Block) -> Range<u32> {
        self.points[block].clone()
    }

    /// The room that `limit` leaves, if `relief` fewer registers were needed at each point.
    pub fn room(&self, limit: u32, relief: impl Iterator<Item = i32>) -> Room {
        let free = self
            .profile
            .iter()
            .zip(relief)
            .map(|(&needed, relief)| limit as i32 - needed as i32 + relief);
        Room::new(free.collect(), self.points.values().cloned())
    }

    /// A block's instructions, each with its point.
    pub fn block_insts<'a>(
        &self,
        function: &'a Function,
        block: Block,
    ) -> impl DoubleEndedIterator<Item = (u32, &'a Inst)> + use<'a> {
        (self.points[block].start + 1..self.points[block].end).zip(&function.blocks[block].insts)
    }

    /// Every instruction with its point, in order.
    pub fn insts<'a>(&'a self, function: &'a Function) -> impl Iterator<Item = (u32, &'a Inst)> {
        self.flow.loops.order().iter().flat_map(move |&block| self.block_insts(function, block))
    }

    /// Whether the source at this position is the last use of its value.
    pub fn dies(&self, inst: &Inst, source: usize) -> bool {
        self.last[inst.source_range().start + source]
    }

    /// Whether nothing reads the result at this position.
    pub fn is_dead(&self, inst: &Inst, result: usize) -> bool {
        self.last[inst.result_range().start + result]
    }

    fn walk_block(
        &mut self,
        function: &Function,
        live: &mut LiveSet,
        block: Block,
    ) -> PerFile<u32> {
        self.liveness.live_out(function, block).for_each(|value| live.insert(function, value));
        let mut peak = live.count();
        let first_point = self.profile.len();
        for inst in function.blocks[block].insts.iter().rev() {
            for at in inst.result_range() {
                self.last[at] = function.operands[at]
                    .value()
                    .is_some_and(|value| !live.remove(function, value));
            }
            for at in inst.source_range() {
                self.last[at] =
                    function.operands[at].value().is_some_and(|value| !live.contains(value));
            }
            function.uses(inst).for_each(|value| live.insert(function, value));

            let mut needed = live.count();
            let mut counted = PerFile::<bool>::default();
            for file in function.defs(inst).map(|value| function.file(value)) {
                if !std::mem::replace(&mut counted[file], true) {
                    needed[file] += Operands::new(function, inst, file)
                        .growth(|source| self.dies(inst, source));
                }
            }
            peak = PerFile::from_fn(|file| peak[file].max(needed[file]));
            self.profile.push(needed[RegFile::R]);
        }
        self.profile.push(live.count()[RegFile::R]);
        self.profile[first_point..].reverse();
        self.points[block] = first_point as u32..self.profile.len() as u32;
        for &param in &function.blocks[block].params {
            if !live.remove(function, param) {
                self.dead_params.insert(param);
            }
        }
        self.liveness.live_in(block).iter().for_each(|&value| _ = live.remove(function, value));
        peak
    }
}
