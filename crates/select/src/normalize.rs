//! Gives each place where lanes meet a block of its own.
//!
//! Ensures: no branch has one target twice. A reducible loop is entered by one jump, from a block
//! that is just outside it, and has one back edge, from a block that is in no inner loop. Lanes then
//! meet before a header, never in it. A callee returns from one block, which does nothing else.

use sassafras_ir::analysis::Flow;
use sassafras_ir::{Block, Function, IdVec, Op, Operand, Shader, Type};

/// Runs on portable IR.
pub fn normalize(shader: &mut Shader) {
    for callee in &mut shader.callees {
        gather_returns(&mut callee.function, &callee.results);
    }
    shader.functions_mut().for_each(|function| {
        drop_idle_branches(function);
        shape_loops(function);
    });
}

/// Gives the one block that returns now, if any did.
pub(crate) fn gather_returns(function: &mut Function, results: &[Type]) -> Option<Block> {
    let returns: Vec<Block> = function
        .blocks
        .ids()
        .filter(|&block| function.terminator(block).op == Op::Return)
        .collect();
    let exit = pass_on(function, results, Op::Return, *returns.last()?);
    returns.into_iter().for_each(|block| function.terminator_mut(block).op = Op::Jump(exit));
    Some(exit)
}

fn drop_idle_branches(function: &mut Function) {
    for block in function.blocks.ids() {
        let end = *function.terminator(block);
        if let Op::Branch { then, otherwise } = end.op
            && then == otherwise
        {
            *function.terminator_mut(block) = function.inst(Op::Jump(then), &[], &[], end.pos);
            function.blocks[block].weights = None;
        }
    }
}

fn shape_loops(function: &mut Function) {
    let Flow { cfg, loops, .. } = &Flow::new(function);
    let mut preheaders: IdVec<Block, Option<Block>> = IdVec::filled(function.blocks.len(), None);
    for (id, data) in loops.all().iter().filter(|(_, data)| !data.irreducible) {
        let header = data.header;
        let entries: Vec<Block> = cfg.forward_predecessors(header).collect();
        let is_preheader = |from: Block| {
            loops.innermost(from) == data.parent && function.successors(from).len() == 1
        };
        if !matches!(entries[..], [only] if is_preheader(only)) {
            preheaders[header] = Some(gather(function, &entries, header));
        }
        let latches: Vec<Block> = cfg.latches(header).collect();
        if !matches!(latches[..], [only] if loops.innermost(only) == Some(id)) {
            gather(function, &latches, header);
        }
    }
    // Lanes that were to meet at a header from outside now do so in its preheader.
    for block in preheaders.ids() {
        let data = &mut function.blocks[block];
        for point in [&mut data.merge, &mut data.continue_at]
            .into_iter()
            .flatten()
            .filter(|point| **point != block)
        {
            *point = preheaders[*point].unwrap_or(*point);
        }
    }
}

/// Leads the edges from `sources` to `target` through one new block.
fn gather(function: &mut Function, sources: &[Block], target: Block) -> Block {
    let types: Vec<Type> =
        function.blocks[target].params.iter().map(|&param| function.values[param]).collect();
    let block = pass_on(function, &types, Op::Jump(target), sources[0]);
    sources.iter().for_each(|&from| function.terminator_mut(from).op.redirect(target, block));
    block
}

/// A new block that only hands its parameters to `end`, at the source position where `near` ends.
fn pass_on(function: &mut Function, types: &[Type], end: Op, near: Block) -> Block {
    let block = function.new_block();
    let params: Vec<_> = types.iter().map(|&ty| function.values.push(ty)).collect();
    let args: Vec<Operand> = params.iter().map(|&param| param.into()).collect();
    let end = function.inst(end, &[], &args, function.terminator(near).pos);
    function.blocks[block].params = params;
    function.blocks[block].insts.push(end);
    block
}
