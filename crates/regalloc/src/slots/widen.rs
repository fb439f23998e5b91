//! Joins two spills, or two reloads, of neighbouring registers into one access of twice the width.
//!
//! One of the two moves to the other, if nothing between them reads what it writes or writes what it
//! touches. Slots have no addresses yet, so any two can become neighbours, but each only once: the hottest
//! blocks choose first. One round makes 64-bit accesses, and a second makes 128-bit ones of those.

use rustc_hash::FxHashMap;
use sassafras_ir::analysis::{Flow, Frequencies};
use sassafras_ir::{Block, Function, Inst, Op, Operand, Place, Source, Value};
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
            function,
            width,
            neighbours: FxHashMap::default(),
            history: History::default(),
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

/// The last instruction of the block so far that wrote, and that touched, each place or slot.
#[derive(Default)]
struct History(FxHashMap<Source, (Option<usize>, usize)>);

impl History {
    fn note(&mut self, function: &Function, inst: &Inst, index: usize) {
        for source in function.sources(inst) {
            self.0.entry(source.source).or_default().1 = index;
        }
        self.0.extend(
            function.results(inst).iter().map(|result| (result.source, (Some(index), index))),
        );
    }

    /// Whether `inst` could change places with everything that has come after `index`.
    fn is_clear_after(&self, function: &Function, inst: &Inst, index: usize) -> bool {
        let last = |operand: &Operand| self.0.get(&operand.source).copied().unwrap_or_default();
        function.sources(inst).iter().all(|source| last(source).0 <= Some(index))
            && function.results(inst).iter().all(|result| last(result).1 <= index)
    }
}

struct Widener<'a> {
    function: &'a mut Function,
    /// The width of the accesses that this round joins.
    width: usize,
    /// For the first slot of each half that has been joined: the first slots of both halves.
    neighbours: FxHashMap<Value, [Value; 2]>,
    history: History,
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
        let mut insts: Vec<Option<Inst>> =
            self.function.blocks[block].insts.iter().copied().map(Some).collect();
        let mut open: FxHashMap<(bool, u32), Access> = FxHashMap::default();
        self.history.0.clear();
        for index in 0..insts.len() {
            let inst = insts[index].expect("only earlier instructions have been moved");
            if let Some(access) = self.access(&inst, index) {
                let partner = (access.is_store, access.register ^ self.width as u32);
                if open.get(&partner).is_some_and(|&earlier| self.join(&mut insts, earlier, access))
                {
                    open.remove(&partner);
                    open.remove(&(access.is_store, access.register));
                } else {
                    open.insert((access.is_store, access.register), access);
                }
            }
            // An access that has moved up is still noted here, which can only forbid more.
            self.history.note(self.function, &insts[index].unwrap_or(inst), index);
        }
        let before = insts.len();
        self.function.blocks[block].insts = insts.into_iter().flatten().collect();
        before - self.function.blocks[block].insts.len()
    }

    fn join(&mut self, insts: &mut [Option<Inst>], earlier: Access, later: Access) -> bool {
        let [low, high] =
            if earlier.register < later.register { [earlier, later] } else { [later, earlier] };
        let slots = [low.slot, high.slot];
        let may_pair = low.slot != high.slot
            && slots
                .iter()
                .all(|slot| self.neighbours.get(slot).is_none_or(|known| *known == slots));
        let inst = |access: Access| insts[access.index].expect("an open access is in its place");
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
        insts[kept.index] = Some(self.function.inst(Op::Copy, &results, &sources, pos));
        insts[dropped.index] = None;
        self.neighbours.extend(slots.map(|slot| (slot, slots)));
        true
    }
}
