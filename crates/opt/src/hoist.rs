//! Moves what a loop computes in every round alike to before it, as far as registers allow.
//!
//! A hoisted value stays live through the loop, and frees each operand that nothing else reads. A
//! loop may grow in that way up to the register count at which the function's occupancy would drop.
//! Inner loops come first, so a value can move out by several levels.
//!
//! Requires: the function is canonical.

use sassafras_ir::analysis::Flow;
use sassafras_ir::{Block, Function, IdVec, Inst, Loop, Op, Type, Value};

use crate::graph::{Cycle, Definitions, blocks_of, heights, inner_first, use_counts};
use crate::pressure::{Pressure, is_bank_operand};

/// A loop with more levels of loops inside it keeps all that it has, so that the time is linear.
const MAX_HEIGHT: u32 = 3;
/// There are only seven predicates.
const MAX_PREDICATES: u32 = 2;

/// `ceiling` gives, for a function that needs so many registers, how many it may have.
pub(crate) fn hoist(function: &mut Function, flow: &Flow, ceiling: impl Fn(u32) -> u32) {
    let loops = &flow.loops;
    let Some(Pressure { weights, peaks, .. }) = Pressure::new(function, flow) else { return };
    let ceiling = ceiling(peaks.values().copied().max().unwrap_or(0));
    let mut needs = IdVec::filled(loops.all().len(), 0);
    for &block in loops.order() {
        loops.innermost(block).into_iter().for_each(|id| needs[id] = peaks[block].max(needs[id]));
    }
    let mut hoister = Hoister {
        homes: Definitions::new(function, flow).0.values().map(|site| site.block).collect(),
        readers: use_counts(function, flow),
        function,
        flow,
        weights,
        room: 0,
        predicates: 0,
    };
    let heights = heights(flow);
    for id in inner_first(flow) {
        let room = ceiling.saturating_sub(needs[id]);
        if heights[id] <= MAX_HEIGHT && !loops.all()[id].irreducible {
            (hoister.room, hoister.predicates) = (room, MAX_PREDICATES);
            hoister.hoist_from(id);
            needs[id] += room.saturating_sub(hoister.room);
        }
        if let Some(parent) = loops.all()[id].parent {
            needs[parent] = needs[parent].max(needs[id]);
        }
    }
}

struct Hoister<'a> {
    function: &'a mut Function,
    flow: &'a Flow,
    homes: IdVec<Value, Block>,
    /// The uses of each value, less those that have been hoisted from the current loop.
    readers: IdVec<Value, u32>,
    weights: IdVec<Value, u32>,
    /// The registers and predicates that the current loop can still take on.
    room: u32,
    predicates: u32,
}

impl Hoister<'_> {
    fn hoist_from(&mut self, id: Loop) {
        let (flow, header) = (self.flow, self.flow.loops.all()[id].header);
        let preheader = flow.cfg.forward_predecessors(header).next().expect("a loop is entered");
        let cycle = Cycle::new(flow, id);
        let mut hoisted = Vec::new();
        for &block in blocks_of(flow, id) {
            if flow.loops.innermost(block) != Some(id) || !cycle.contains(block) {
                continue;
            }
            let mut insts = std::mem::take(&mut self.function.blocks[block].insts);
            insts.retain(|inst| {
                let moves = self.is_invariant(id, inst, block == header) && self.afford(inst);
                if moves {
                    self.function.defs(inst).for_each(|value| self.homes[value] = preheader);
                    hoisted.push(*inst);
                }
                !moves
            });
            self.function.blocks[block].insts = insts;
        }
        let function = &mut *self.function;
        hoisted.iter().flat_map(|inst| function.uses(inst)).for_each(|it| self.readers[it] += 1);
        let insts = &mut function.blocks[preheader].insts;
        insts.splice(insts.len() - 1..insts.len() - 1, hoisted);
    }

    /// A load moves only if it was going to run anyway: it must not pass its bounds check.
    fn is_invariant(&self, id: Loop, inst: &Inst, always_runs: bool) -> bool {
        let can_move = inst.op.may_speculate()
            || is_bank_operand(self.function, inst)
            || always_runs && matches!(inst.op, Op::Load(_)) && inst.op.is_repeatable();
        can_move && self.function.uses(inst).all(|it| !self.flow.loops.contains(id, self.homes[it]))
    }

    /// Takes what hoisting the instruction costs out of the room, if that much is left.
    fn afford(&mut self, inst: &Inst) -> bool {
        let function = &*self.function;
        let size =
            |value: Value| (self.weights[value], u32::from(function.values[value] == Type::Bool));
        let (mut room, mut predicates) = (self.room, self.predicates);
        for value in function.uses(inst) {
            self.readers[value] -= 1;
            if self.readers[value] == 0 {
                (room, predicates) = (room + size(value).0, predicates + size(value).1);
            }
        }
        let left = function.defs(inst).map(size).try_fold((room, predicates), |left, size| {
            left.0.checked_sub(size.0).zip(left.1.checked_sub(size.1))
        });
        match left {
            Some(left) => (self.room, self.predicates) = left,
            None => function.uses(inst).for_each(|value| self.readers[value] += 1),
        }
        left.is_some()
    }
}
