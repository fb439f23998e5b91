//! The state of a warp, and the order in which its lanes run blocks.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use sassafras_ir::analysis::Flow;
use sassafras_ir::{Block, Function, IdVec, Source, Value};

use crate::memory::Words;

pub(crate) const LANES: usize = 32;

/// The lanes of a mask, in ascending order.
pub(crate) fn lanes(mask: u32) -> impl Iterator<Item = usize> {
    (0..LANES).filter(move |lane| mask >> lane & 1 == 1)
}

/// The workgroup that is running, or the warp of vertices or fragments.
#[derive(Clone, Copy, Default)]
pub(crate) struct Group {
    pub id: Option<[u32; 3]>,
    pub number: u64,
    /// How many barriers it has passed.
    pub barriers: u64,
    pub steps: u64,
}

/// A value in every lane.
#[derive(Clone, Copy, Default)]
pub(crate) struct Row {
    bits: [u64; LANES],
    defined: u32,
}

impl Row {
    fn get(&self, lane: usize) -> Option<u64> {
        (self.defined >> lane & 1 == 1).then_some(self.bits[lane])
    }

    fn set(&mut self, lane: usize, bits: Option<u64>) {
        self.bits[lane] = bits.unwrap_or_default();
        self.defined = self.defined & !(1 << lane) | u32::from(bits.is_some()) << lane;
    }
}

/// When waiting lanes get their turn: at a position in the block order, and there the next
/// iteration of each loop that has just ended, innermost first, before the block itself.
type Turn = (u32, Reverse<u32>);

#[derive(Default)]
pub(crate) struct Warp {
    pub first_invocation: usize,
    /// The lanes that are running `block`.
    pub active: u32,
    pub block: Block,
    /// The position in `block` of the next instruction.
    pub next: usize,
    pub local: [Words; LANES],
    values: IdVec<Value, Row>,
    waiting: BTreeMap<Turn, (Block, u32)>,
}

impl Warp {
    pub fn start(&mut self, function: &Function, first_invocation: usize, lane_count: usize) {
        // Definitions dominate uses, so no lane reads what an earlier warp left in a row.
        if let Some(last) = function.values.ids().next_back() {
            self.values.grow_to(last, Row::default());
        }
        self.local.iter_mut().for_each(Words::clear);
        self.first_invocation = first_invocation;
        (self.block, self.next, self.active) = (Block::ENTRY, 0, u32::MAX >> (LANES - lane_count));
    }

    pub fn point(&self) -> (Block, usize) {
        (self.block, self.next)
    }

    pub fn first_lane(&self) -> usize {
        self.active.trailing_zeros() as usize
    }

    /// `None` if it is undefined.
    pub fn read(&self, source: Source, lane: usize) -> Option<u64> {
        match source {
            Source::Value(value) => self.values[value].get(lane),
            other => other.constant(),
        }
    }

    pub fn write(&mut self, value: Value, lane: usize, bits: Option<u64>) {
        self.values[value].set(lane, bits);
    }

    /// Makes the lanes of `mask`, which leave the current block, wait at `target`.
    pub fn send(&mut self, flow: &Flow, mask: u32, target: Block) {
        let loops = &flow.loops;
        let repeated =
            loops.headed_by(target).filter(|_| flow.cfg.is_back_edge(self.block, target));
        let turn = match repeated.map(|id| &loops.all()[id]) {
            Some(data) => (data.span.end, Reverse(data.depth)),
            None => (loops.position(target), Reverse(0)),
        };
        if mask != 0 {
            self.waiting.entry(turn).or_insert((target, 0)).1 |= mask;
        }
    }

    /// Goes on with the lanes whose turn it is. False if none is left.
    pub fn take_turn(&mut self) -> bool {
        let Some((_, (block, mask))) = self.waiting.pop_first() else { return false };
        (self.block, self.next, self.active) = (block, 0, mask);
        true
    }

    /// The lanes that are not running, but have more to do than end.
    pub fn stragglers(&self, function: &Function) -> u32 {
        let busy = self.waiting.values().filter(|&&(block, _)| !function.is_bare_exit(block));
        busy.fold(0, |all, (_, mask)| all | mask)
    }
}
