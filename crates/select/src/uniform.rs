//! Decides which block parameters live in uniform registers.
//!
//! Instructions need no plan: one runs on the uniform datapath if its operands are there already. A
//! parameter's file must be known before its back edges are selected, so this pass predicts where the
//! arguments will be. A wrong guess costs a move between files, never a wrong value, because only
//! parameters that are uniform, and that no divergent edge writes, are candidates.

use sassafras_ir::analysis::{Flow, Uniformity};
use sassafras_ir::{Arith, Block, Builtin, Function, IdSet, Inst, Op, Type, Value};

/// Each sweep carries the prediction round one more back edge.
const SWEEPS: usize = 3;

/// The values that are expected in general registers or predicates.
pub(crate) fn general_values(
    function: &Function,
    flow: &Flow,
    uniformity: &Uniformity,
) -> IdSet<Value> {
    let mut general = IdSet::default();
    let has_params = function.blocks.values().any(|block| !block.params.is_empty());
    for _ in 0..if has_params { SWEEPS } else { 0 } {
        let mut again = false;
        for &block in flow.loops.order() {
            again |= predict(function, flow, uniformity, block, &mut general);
        }
        if !again {
            break;
        }
    }
    general
}

/// Returns whether a back edge changed what earlier blocks were predicted from.
fn predict(
    function: &Function,
    flow: &Flow,
    uniformity: &Uniformity,
    block: Block,
    general: &mut IdSet<Value>,
) -> bool {
    let divergent = uniformity.is_divergent(block);
    let written_apart =
        divergent || flow.cfg.predecessors(block).iter().any(|&from| uniformity.is_divergent(from));
    for &param in &function.blocks[block].params {
        if written_apart || !uniformity.is_uniform(param) || function.values[param].is_float() {
            general.insert(param);
        }
    }
    for inst in &function.blocks[block].insts {
        if !matches!(inst.op, Op::Param(_))
            && (divergent
                || !has_uniform_rule(function, inst)
                || function.uses(inst).any(|value| general.contains(value)))
        {
            function.defs(inst).for_each(|value| _ = general.insert(value));
        }
    }
    let end = function.terminator(block);
    let Op::Jump(target) = end.op else { return false };
    let mut is_changed = false;
    for (&param, arg) in function.blocks[target].params.iter().zip(function.args(end)) {
        is_changed |=
            arg.value().is_some_and(|value| general.contains(value)) && general.insert(param);
    }
    is_changed && flow.cfg.is_back_edge(block, target)
}

fn has_uniform_rule(function: &Function, inst: &Inst) -> bool {
    use Arith::*;
    match inst.op {
        Op::Builtin(builtin) => {
            matches!(builtin, Builtin::WorkgroupId(_) | Builtin::WorkgroupCount(_))
        }
        Op::Load(access) => access.space.is_read_only() && function.uses(inst).next().is_none(),
        Op::Arith(IMul) => function.defs(inst).all(|value| function.values[value] == Type::U32),
        Op::Arith(op) => {
            matches!(op, IAdd | ISub | INeg | And | Or | Xor | Not | Select)
                || matches!(op, Shl | UShr | SShr | RotateLeft | RotateRight)
                || matches!(op, BitMask | UExtract | SExtract | Permute)
                || matches!(op, IEq | INe | ULt | ULe | UGt | UGe | SLt | SLe | SGt | SGe)
                || matches!(
                    op,
                    ZeroExtend | SignExtend | Low | High | Pack | FloatBits | BitsToFloat
                )
        }
        _ => false,
    }
}
