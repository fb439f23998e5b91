//! An estimate of the general registers that portable code will need.

use sassafras_ir::analysis::{Flow, Liveness};
use sassafras_ir::{Arith, Block, Function, IdVec, Inst, Op, Type, Value};

/// Whether the results are words of a constant bank, which instructions read from there.
pub(crate) fn is_bank_operand(function: &Function, inst: &Inst) -> bool {
    match inst.op {
        Op::Param(_) => true,
        Op::Load(access) => access.space.is_read_only() && function.uses(inst).next().is_none(),
        _ => false,
    }
}

/// Whether the operation takes no instruction: it renames bits, or is a modifier of its users.
pub(crate) fn is_free(op: Arith) -> bool {
    use Arith::*;
    matches!(op, FloatBits | BitsToFloat | DoubleBits | BitsToDouble | Low | High | Pack | LowHalf)
        || matches!(op, FNeg | FAbs | Not)
}

pub(crate) struct Pressure {
    /// The registers that each value takes.
    pub weights: IdVec<Value, u32>,
    /// The most that are in use in each block.
    pub peaks: IdVec<Block, u32>,
    pub liveness: Liveness,
}

impl Pressure {
    /// `None` if too much is live to go through it all.
    pub fn new(function: &Function, flow: &Flow) -> Option<Self> {
        let weight = |&ty: &Type| if ty == Type::Bool { 0 } else { ty.words() as u32 };
        let mut weights: IdVec<Value, u32> = function.values.values().map(weight).collect();
        let insts = flow.loops.order().iter().flat_map(|&block| &function.blocks[block].insts);
        for inst in insts.filter(|inst| is_bank_operand(function, inst)) {
            function.defs(inst).for_each(|value| weights[value] = 0);
        }

        let liveness = Liveness::bounded(function, &flow.cfg)?;
        let mut peaks = IdVec::filled(function.blocks.len(), 0);
        let mut live_in: IdVec<Value, Option<Block>> = IdVec::filled(function.values.len(), None);
        for &block in flow.loops.order() {
            let mut set_live = |value: Value, is_live: bool| {
                let was_live = std::mem::replace(&mut live_in[value], is_live.then_some(block));
                if (was_live == Some(block)) == is_live { 0 } else { weights[value] }
            };
            let mut now: u32 =
                liveness.live_out(function, block).map(|it| set_live(it, true)).sum();
            for inst in function.blocks[block].insts.iter().rev() {
                now -= function.defs(inst).map(|value| set_live(value, false)).sum::<u32>();
                now += function.uses(inst).map(|value| set_live(value, true)).sum::<u32>();
                peaks[block] = peaks[block].max(now);
            }
        }
        Some(Self { weights, peaks, liveness })
    }
}
