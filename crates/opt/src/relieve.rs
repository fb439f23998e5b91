//! Takes back the sharing of cheap values where registers are short.
//!
//! Value numbering makes one long live range of many short ones. If such a value is one instruction
//! away from another that is live at all its uses anyway, computing it again frees a register, and
//! costs less than a reload.

use rustc_hash::FxHashMap;
use sassafras_ir::Arith::*;
use sassafras_ir::analysis::Flow;
use sassafras_ir::{Block, Function, IdSet, IdVec, Inst, Op, Operand, Type, Value};

use crate::graph::use_counts;
use crate::pressure::Pressure;

/// Uses that are at most this many instructions apart still share one value.
const GAP: usize = 8;

/// The one value that a cheap instruction reads.
fn origin(function: &Function, inst: &Inst) -> Option<Value> {
    let Op::Arith(IAdd | IMul | And | Or | Xor | Shl | UShr | SShr | UExtract) = inst.op else {
        return None;
    };
    let is_word = |value: Value| function.values[value] == Type::U32;
    let mut uses = function.uses(inst);
    uses.next()
        .filter(|&only| uses.next().is_none() && is_word(only) && function.defs(inst).all(is_word))
}

/// Gives whether anything changed. A block is short of registers if it needs more than `limit`.
pub(crate) fn relieve(function: &mut Function, flow: &Flow, limit: u32) -> bool {
    let Some(pressure) = Pressure::new(function, flow) else { return false };
    if pressure.peaks.values().all(|&peak| peak <= limit) {
        return false;
    }
    let recipes = recipes(function, flow, &pressure, limit);
    if recipes.is_empty() {
        return false;
    }
    let mut copies: FxHashMap<Value, (Block, usize, Value)> = FxHashMap::default();
    let values = function.values.len();
    for &block in flow.loops.order() {
        for (index, inst) in
            std::mem::take(&mut function.blocks[block].insts).into_iter().enumerate()
        {
            for at in inst.source_range() {
                let Some(value) = function.operands[at].value() else { continue };
                let Some(recipe) = recipes.get(&value) else { continue };
                let copy = match copies.get(&value) {
                    Some(&(home, last, copy)) if home == block && index - last <= GAP => copy,
                    _ => repeat(function, block, recipe),
                };
                copies.insert(value, (block, index, copy));
                function.operands[at] = copy.into();
            }
            function.blocks[block].insts.push(inst);
        }
    }
    function.values.len() > values
}

fn repeat(function: &mut Function, block: Block, recipe: &Inst) -> Value {
    let copy = function.values.push(Type::U32);
    let args: Vec<Operand> = function.args(recipe).to_vec();
    let inst = function.inst(recipe.op, &[copy.into()], &args, recipe.pos);
    function.blocks[block].insts.push(inst);
    copy
}

/// The definition of each value that is to be computed again at its uses. None of them reads another.
fn recipes(
    function: &Function,
    flow: &Flow,
    pressure: &Pressure,
    limit: u32,
) -> FxHashMap<Value, Inst> {
    let uses = use_counts(function, flow);
    let mut recipes: IdVec<Value, Option<&Inst>> = IdVec::filled(function.values.len(), None);
    // The allocator itself computes again what follows from the system's values alone.
    let mut is_given = IdSet::default();
    for inst in flow.loops.order().iter().flat_map(|&block| &function.blocks[block].insts) {
        let Some(result) = function.defs(inst).next() else { continue };
        let origin = origin(function, inst);
        if matches!(inst.op, Op::Builtin(_) | Op::Param(_))
            || origin.is_some_and(|it| is_given.contains(it))
        {
            is_given.insert(result);
        } else if origin.is_some_and(|it| recipes[it].is_none()) && uses[result] > 1 {
            recipes[result] = Some(inst);
        }
    }
    let mut is_in_the_way = IdSet::default();
    let mut live_in: IdVec<Value, Option<Block>> = IdVec::filled(function.values.len(), None);
    for &block in flow.loops.order() {
        pressure.liveness.live_out(function, block).for_each(|it| live_in[it] = Some(block));
        for inst in function.blocks[block].insts.iter().rev() {
            function.uses(inst).for_each(|value| live_in[value] = Some(block));
            for value in function.uses(inst) {
                let Some(origin) = recipes[value].and_then(|it| origin(function, it)) else {
                    continue;
                };
                if live_in[origin] != Some(block) && pressure.weights[origin] > 0 {
                    recipes[value] = None;
                } else if pressure.peaks[block] > limit {
                    is_in_the_way.insert(value);
                }
            }
        }
    }
    let wanted = recipes.ids().filter(|&value| is_in_the_way.contains(value));
    wanted.filter_map(|value| Some((value, *recipes[value]?))).collect()
}
