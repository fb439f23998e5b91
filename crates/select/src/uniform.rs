//! Decides which block parameters live in uniform registers.
//!
//! Instructions need no plan: one runs on the uniform datapath if its operands are there already. A
//! parameter's file must be known before its back edges are selected, so this pass predicts where the
//! arguments will be. A wrong guess costs a move between files, never a wrong value, because only
//! parameters that are uniform, and that no divergent edge writes, are candidates.

use sassafras_ir::analysis::{Flow, Uniformity};
use sassafras_ir::{Arith, Builtin, Function, IdSet, Inst, Op, Type, Value};

/// Each sweep carries the prediction round one more back edge.
const SWEEPS: usize = 3;

/// The values that are expected in general registers or predicates.
pub(crate) fn general_values(
    function: &Function,
    flow: &Flow,
    uniformity: &Uniformity,
) -> IdSet<Value> {
    let mut general = IdSet::default();
    for _ in 0..if flow.loops.all().is_empty() { 1 } else { SWEEPS } {
        for &block in flow.loops.order() {
            let divergent = uniformity.is_divergent(block);
            let written_apart = divergent
                || flow.cfg.predecessors(block).iter().any(|&from| uniformity.is_divergent(from));
            for &param in &function.blocks[block].params {
                if written_apart
                    || !uniformity.is_uniform(param)
                    || function.values[param].is_float()
                {
                    general.insert(param);
                }
            }
            for inst in &function.blocks[block].insts {
                if let Op::Jump(target) = inst.op {
                    for (&param, arg) in
                        function.blocks[target].params.iter().zip(function.args(inst))
                    {
                        if arg.value().is_some_and(|value| general.contains(value)) {
                            general.insert(param);
                        }
                    }
                } else if !matches!(inst.op, Op::Param(_))
                    && (divergent
                        || !has_uniform_rule(function, inst)
                        || function.uses(inst).any(|value| general.contains(value)))
                {
                    function.defs(inst).for_each(|value| _ = general.insert(value));
                }
            }
        }
    }
    general
}

fn has_uniform_rule(function: &Function, inst: &Inst) -> bool {
    use Arith::*;
    match inst.op {
        Op::Builtin(builtin) => {
            matches!(builtin, Builtin::WorkgroupId(_) | Builtin::WorkgroupCount(_))
        }
        Op::Load(access) => access.space.is_read_only() && function.uses(inst).next().is_none(),
        Op::Arith(IMul) => function.defs(inst).all(|value| function.values[value] == Type::U32),
        Op::Arith(op) => matches!(
            op,
            IAdd | ISub
                | INeg
                | And
                | Or
                | Xor
                | Not
                | Shl
                | UShr
                | SShr
                | RotateLeft
                | RotateRight
                | IEq
                | INe
                | ULt
                | ULe
                | UGt
                | UGe
                | SLt
                | SLe
                | SGt
                | SGe
                | Select
                | ZeroExtend
                | SignExtend
                | Low
                | High
                | Pack
                | BitMask
                | UExtract
                | SExtract
                | Permute
                | FloatBits
                | BitsToFloat
        ),
        _ => false,
    }
}
