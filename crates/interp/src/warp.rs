//! The state of a warp, and the order in which its lanes run blocks.
//!
//! A call sets its caller's state aside until every lane that made it has returned.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use sassafras_ir::analysis::Flow;
use sassafras_ir::{Block, Function, IdVec, Operand, Shader, Source, Value};

use crate::memory::Bytes;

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

/// The most of the host's memory that a workgroup of so many `threads` can take.
pub(crate) fn state_bytes(shader: &Shader, threads: usize) -> u64 {
    let values: usize = shader.functions().map(|function| function.values.len()).sum();
    let memory =
        threads as u64 * u64::from(shader.local.bytes()) + u64::from(shader.shared.bytes());
    (threads.div_ceil(LANES) * size_of::<Row>()) as u64 * values as u64
        + memory * size_of::<Option<u8>>() as u64
}

/// When waiting lanes get their turn: at a position in the block order, and there the next
/// iteration of each loop that has just ended, innermost first, before the block itself.
type Turn = (u32, Reverse<u32>);

#[derive(Default)]
pub(crate) struct Warp {
    pub first_invocation: usize,
    /// The running function's position among [`Shader::functions`].
    pub function: usize,
    /// The lanes that are running `block`.
    pub active: u32,
    /// The lanes that have no outputs, and write no buffers or images.
    pub helpers: u32,
    pub block: Block,
    /// The position in `block` of the next instruction.
    pub next: usize,
    pub local: [Bytes; LANES],
    /// For each function. None is recursive, so one table each is enough.
    values: Vec<IdVec<Value, Row>>,
    waiting: Waiting,
    callers: Vec<Caller>,
}

type Waiting = BTreeMap<Turn, (Block, u32)>;

/// A function, one of its blocks, and the position there of the next instruction.
pub(crate) type Point = (usize, Block, usize);

/// A function that waits for a call to return.
struct Caller {
    point: Point,
    active: u32,
    waiting: Waiting,
}

impl Warp {
    pub fn start(&mut self, shader: &Shader, first_invocation: usize, lane_count: usize) {
        // Definitions dominate uses, so no lane reads what an earlier warp or call left in a row.
        if self.values.is_empty() {
            let rows = |function: &Function| IdVec::filled(function.values.len(), Row::default());
            self.values = shader.functions().map(rows).collect();
        }
        self.local.iter_mut().for_each(Bytes::clear);
        (self.first_invocation, self.function) = (first_invocation, shader.callees.len());
        (self.block, self.next, self.active) = (Block::ENTRY, 0, u32::MAX >> (LANES - lane_count));
    }

    fn point(&self) -> Point {
        (self.function, self.block, self.next)
    }

    /// Where the warp is in each function that it has entered, innermost first.
    pub fn points(&self) -> impl Iterator<Item = Point> {
        [self.point()].into_iter().chain(self.callers.iter().rev().map(|caller| caller.point))
    }

    /// Copies what the running lanes have in `from` to values of another function.
    pub fn hand_over(
        &mut self,
        from: &[Operand],
        function: usize,
        to: impl Iterator<Item = Value>,
    ) {
        for (operand, value) in from.iter().zip(to) {
            for lane in lanes(self.active) {
                let bits = self.read(operand.source, lane);
                self.values[function][value].set(lane, bits);
            }
        }
    }

    pub fn call(&mut self, callee: usize) {
        let waiting = std::mem::take(&mut self.waiting);
        self.callers.push(Caller { point: self.point(), active: self.active, waiting });
        (self.function, self.block, self.next) = (callee, Block::ENTRY, 0);
    }

    pub fn first_lane(&self) -> usize {
        self.active.trailing_zeros() as usize
    }

    /// `None` if it is undefined.
    pub fn read(&self, source: Source, lane: usize) -> Option<u64> {
        match source {
            Source::Value(value) => self.values[self.function][value].get(lane),
            other => other.constant(),
        }
    }

    /// What `source` is in another lane, which must be running.
    pub fn read_across(&self, source: Source, lane: usize) -> Option<u64> {
        self.read(source, lane).filter(|_| self.active >> lane & 1 == 1)
    }

    pub fn write(&mut self, value: Value, lane: usize, bits: Option<u64>) {
        self.values[self.function][value].set(lane, bits);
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

    /// Goes on with the lanes whose turn it is, or else in the caller. False if none is left.
    pub fn take_turn(&mut self) -> bool {
        if let Some((_, (block, mask))) = self.waiting.pop_first() {
            (self.block, self.next, self.active) = (block, 0, mask);
            return true;
        }
        let Some(Caller { point, active, waiting }) = self.callers.pop() else { return false };
        ((self.function, self.block, self.next), self.active, self.waiting) =
            (point, active, waiting);
        true
    }

    /// The lanes that are not running, but have more to do than end. `main` is the main function.
    pub fn stragglers(&self, main: &Function) -> u32 {
        let (waiting, called) = match self.callers.first() {
            Some(outermost) => (&outermost.waiting, outermost.active),
            None => (&self.waiting, 0),
        };
        let busy = waiting.values().filter(|&&(block, _)| !main.is_bare_exit(block));
        busy.fold(called & !self.active, |all, (_, mask)| all | mask)
    }
}
