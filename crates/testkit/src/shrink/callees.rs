//! Edits that change a callee and its callers together.

use sassafras_ir::{Bits, Block, Function, Op, Operand, Shader, Source};

use super::replace;

pub(super) fn is_unused_callee(shader: &Shader, position: usize) -> bool {
    let calls_it = |function: &Function| {
        function.blocks.ids().any(|block| function.calls(block).any(|callee| callee == position))
    };
    position < shader.callees.len() && !shader.functions().any(calls_it)
}

pub(super) fn remove_callee(shader: &mut Shader, position: usize) {
    shader.callees.remove(position);
    let blocks = shader.functions_mut().flat_map(|function| function.blocks.values_mut());
    for inst in blocks.flat_map(|block| &mut block.insts) {
        if let Op::Call(callee) = &mut inst.op {
            *callee -= u16::from(usize::from(*callee) > position);
        }
    }
}

pub(super) fn remove_argument(shader: &mut Shader, position: usize, at: usize) {
    let callee = &mut shader.callees[position].function;
    let param = callee.blocks[Block::ENTRY].params.remove(at);
    replace(callee, param, Source::Const(callee.values[param], Bits(0)));
    for caller in shader.functions_mut() {
        rebuild(caller, Op::Call(position as u16), |_, args| _ = args.remove(at));
    }
}

pub(super) fn remove_result(shader: &mut Shader, position: usize, at: usize) {
    let callee = &mut shader.callees[position];
    let zero = Source::Const(callee.results.remove(at), Bits(0));
    rebuild(&mut callee.function, Op::Return, |_, args| _ = args.remove(at));
    for caller in shader.functions_mut() {
        let mut removed = Vec::new();
        rebuild(caller, Op::Call(position as u16), |results, _| {
            removed.extend(results.remove(at).value())
        });
        removed.into_iter().for_each(|value| replace(caller, value, zero));
    }
}

/// Lets `edit` change the results and the arguments of each instruction that does `op`.
fn rebuild(
    function: &mut Function,
    op: Op,
    mut edit: impl FnMut(&mut Vec<Operand>, &mut Vec<Operand>),
) {
    for block in function.blocks.ids() {
        let mut insts = std::mem::take(&mut function.blocks[block].insts);
        for inst in insts.iter_mut().filter(|inst| inst.op == op) {
            let (mut results, mut args) =
                (function.results(inst).to_vec(), function.args(inst).to_vec());
            edit(&mut results, &mut args);
            *inst = function.inst(op, &results, &args, inst.pos);
        }
        function.blocks[block].insts = insts;
    }
}
