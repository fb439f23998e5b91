//! Joins two spills, or two reloads, of neighbouring registers into one access of twice the width.
//!
//! One of the two moves to the other, if nothing between them reads what it writes or writes what it
//! touches. Slots have no addresses yet, so any two can become neighbours, but each only once: the hottest
//! blocks choose first. One round makes 64-bit accesses, and a second makes 128-bit ones of those.

use sassafras_ir::analysis::{Flow, Frequencies};
use sassafras_ir::{Block, Function, Id, IdVec, Inst, Op, Operand, Place, Source, Value};
use sassafras_sm::RegFile;

use super::{has_slots, slot};
use crate::{Event, Tally};

/// How far an access moves at most, so that a reload is not made late or a store early for little.
const WINDOW: usize = 64;

pub(crate) fn widen(function: &mut Function, tally: &mut Tally) {
    if !has_slots(function) {
        return;
    }
    let flow = Flow::new(function);
    let frequencies = Frequencies::new(function, &flow);
    let mut blocks = flow.loops.order().to_vec();
    blocks.sort_by(|&a, &b| frequencies.of(b).total_cmp(&frequencies.of(a)));
    for width in [1, 2] {
        let mut widener = Widener {
            neighbours: IdVec::filled(function.values.len(), None),
            history: History(vec![(0, 0); REGISTERS + function.values.len()]),
            open: vec![[None; 2]; REGISTERS],
            start: 0,
            is_dropped: Vec::new(),
            function,
            width,
        };
        let joined = blocks.iter().map(|&block| widener.widen_block(block)).sum();
        tally.add(Event::WideAccess, joined);
    }
}

#[derive(Clone, Copy)]
struct Access {
    index: usize,
    is_store: bool,
    /// The first register and the first slot.
    register: u32,
    slot: Value,
}

/// The last instruction so far that wrote, and that touched, each general register and each slot.
/// Instructions are numbered on from block to block.
struct History(Vec<(u32, u32)>);

const REGISTERS: usize = 256;

impl History {
    fn key(operand: &Operand) -> Option<usize> {
        match operand.source {
            Source::Place(Place { file: RegFile::R, index }) => Some(index as usize),
            Source::Value(slot) => Some(REGISTERS + slot.index()),
            _ => None,
        }
    }

    fn note(&mut self, function: &Function, inst: &Inst, index: usize) {
        let index = index as u32;
        function.sources(inst).iter().filter_map(Self::key).for_each(|key| self.0[key].1 = index);
        function
            .results(inst)
            .iter()
            .filter_map(Self::key)
            .for_each(|key| self.0[key] = (index, index));
    }

    /// Whether the access `inst` could change places with everything that has come after `index`.
    fn is_clear_after(&self, function: &Function, inst: &Inst, index: usize) -> bool {
        let index = index as u32;
        function.sources(inst).iter().filter_map(Self::key).all(|key| self.0[key].0 <= index)
            && function.results(inst).iter().filter_map(Self::key).all(|key| self.0[key].1 <= index)
    }
}

struct Widener<'a> {
    function: &'a mut Function,
    /// The width of the accesses that this round joins.
    width: usize,
    /// For the first slot of each half that has been joined: the first slots of both halves.
    neighbours: IdVec<Value, Option<[Value; 2]>>,
    history: History,
    /// For each register: its latest reload and store that have no partner yet.
    open: Vec<[Option<Access>; 2]>,
    /// The number of the current block's first instruction.
    start: usize,
    /// For each instruction of the current block: whether it has become part of another.
    is_dropped: Vec<bool>,
}

impl Widener<'_> {
    fn access(&self, inst: &Inst, index: usize) -> Option<Access> {
        let (results, sources) = (self.function.results(inst), self.function.sources(inst));
        if inst.op != Op::Copy || results.len() != self.width {
            return None;
        }
        [(true, sources[0], results[0]), (false, results[0], sources[0])].into_iter().find_map(
            |(is_store, register, memory)| {
                let Source::Place(Place { file: RegFile::R, index: register }) = register.source
                else {
                    return None;
                };
                Some(Access {
                    index,
                    is_store,
                    register,
                    slot: slot(self.function, memory.source)?,
                })
            },
        )
    }

    /// Gives how many pairs were joined.
    fn widen_block(&mut self, block: Block) -> usize {
        let mut insts = std::mem::take(&mut self.function.blocks[block].insts);
        self.is_dropped.clear();
        self.is_dropped.resize(insts.len(), false);
        for at in 0..insts.len() {
            let inst = insts[at];
            if let Some(access) = self.access(&inst, self.start + at) {
                let (kind, own) = (usize::from(access.is_store), access.register as usize);
                let partner = self.open[own ^ self.width][kind].filter(|it| it.index >= self.start);
                if partner.is_some_and(|earlier| self.join(&mut insts, earlier, access)) {
                    (self.open[own][kind], self.open[own ^ self.width][kind]) = (None, None);
                } else {
                    self.open[own][kind] = Some(access);
                }
            }
            // An access that has moved up is still noted here, which can only forbid more.
            self.history.note(self.function, &insts[at], self.start + at);
        }
        self.start += insts.len();
        let before = insts.len();
        let mut is_dropped = self.is_dropped.iter();
        insts.retain(|_| is_dropped.next() == Some(&false));
        self.function.blocks[block].insts = insts;
        before - self.function.blocks[block].insts.len()
    }

    fn join(&mut self, insts: &mut [Inst], earlier: Access, later: Access) -> bool {
        let [low, high] =
            if earlier.register < later.register { [earlier, later] } else { [later, earlier] };
        let slots = [low.slot, high.slot];
        let may_pair = low.slot != high.slot
            && slots.iter().all(|&slot| self.neighbours[slot].is_none_or(|known| known == slots));
        let inst = |access: Access| insts[access.index - self.start];
        let can_move =
            |access| self.history.is_clear_after(self.function, &inst(access), earlier.index);
        let (kept, dropped) = match () {
            () if !may_pair || later.index - earlier.index > WINDOW => return false,
            () if can_move(later) => (earlier, later),
            () if can_move(earlier) => (later, earlier),
            () => return false,
        };
        let joined = |part: for<'f> fn(&'f Function, &Inst) -> &'f [Operand]| {
            let halves = [low, high].into_iter().flat_map(|half| part(self.function, &inst(half)));
            let mut vector: Vec<Operand> =
                halves.map(|&component| Operand { width: 0, ..component }).collect();
            vector[0].width = vector.len() as u8;
            vector
        };
        let (results, sources, pos) =
            (joined(Function::results), joined(Function::sources), inst(kept).pos);
        insts[kept.index - self.start] = self.function.inst(Op::Copy, &results, &sources, pos);
        self.is_dropped[dropped.index - self.start] = true;
        slots.into_iter().for_each(|slot| self.neighbours[slot] = Some(slots));
        true
    }
}
