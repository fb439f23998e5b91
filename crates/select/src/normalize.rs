//! Gives each place where lanes meet a block of its own.
//!
//! Ensures: no branch has one target twice. A reducible loop is entered by one jump, from a block
//! that is just outside it, and has one back edge, from a block that is in no inner loop. Lanes then
//! meet before a header, never in it.

use sassafras_ir::analysis::Flow;
use sassafras_ir::{Block, Function, IdVec, Op, Operand};

/// Runs on portable IR.
pub fn normalize(function: &mut Function) {
    for block in function.blocks.ids() {
        let end = *function.terminator(block);
        if let Op::Branch { then, otherwise } = end.op
            && then == otherwise
        {
            *function.terminator_mut(block) = function.inst(Op::Jump(then), &[], &[], end.pos);
        }
    }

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
    let block = function.new_block();
    let mut args: Vec<Operand> = Vec::new();
    for at in 0..function.blocks[target].params.len() {
        let param = function.values.push(function.values[function.blocks[target].params[at]]);
        function.blocks[block].params.push(param);
        args.push(param.into());
    }
    let jump = function.inst(Op::Jump(target), &[], &args, function.terminator(sources[0]).pos);
    function.blocks[block].insts.push(jump);
    sources.iter().for_each(|&from| function.terminator_mut(from).op.redirect(target, block));
    block
}
