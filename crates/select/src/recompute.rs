//! Marks the instructions that the allocator may run again in place of a reload.
//!
//! They are thread ids, and short chains of integer arithmetic that start from one of them or from
//! constants: what addresses are made of.

use sassafras_ir::{Bits, Function, IdVec, Inst, Op, Source, Value};
use sassafras_isa::{Mod, Opcode, special};
use sassafras_sm::RegFile;

/// A longer chain would cost more than the reload.
const LONGEST_CHAIN: u8 = 3;

/// Requires that each block comes after its dominators.
pub(crate) fn mark_recomputable(function: &mut Function) {
    let mut lengths = IdVec::filled(function.values.len(), None);
    for block in function.blocks.ids() {
        for at in 0..function.blocks[block].insts.len() {
            if let Some((value, length)) =
                chain(function, &function.blocks[block].insts[at], &lengths)
            {
                lengths[value] = Some(length);
                function.blocks[block].insts[at].recomputable = true;
            }
        }
    }
}

/// If the instruction is recomputable: its result, and how many instructions make that afresh.
fn chain(
    function: &Function,
    inst: &Inst,
    lengths: &IdVec<Value, Option<u8>>,
) -> Option<(Value, u8)> {
    use Opcode::*;
    let Op::Machine(opcode @ (S2r | Iadd3 | Lea | Shf | Lop3 | Imad), mods) = inst.op else {
        return None;
    };
    let mut results = function.defs(inst);
    let result = results.next().filter(|&value| function.file(value) == RegFile::R)?;
    if results.next().is_some() || inst.is_guarded() || mods.has(Mod::X) {
        return None;
    }
    let mut input = None;
    for operand in function.sources(inst) {
        match operand.source {
            _ if operand.width != 1 => return None,
            // A lane can become a helper at any time.
            Source::Const(_, selector)
                if opcode == S2r && selector == Bits(special::THREAD_KILL.into()) =>
            {
                return None;
            }
            Source::Const(..) | Source::Bank { .. } | Source::Zero(_) => {}
            Source::Value(value) if *input.get_or_insert(value) == value => {}
            _ => return None,
        }
    }
    let length = 1 + input.map_or(Some(0), |input| lengths[input])?;
    (length <= LONGEST_CHAIN).then_some((result, length))
}
