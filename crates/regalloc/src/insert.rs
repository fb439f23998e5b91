//! Puts new instructions among those of a block, with no second copy of the block.

use sassafras_ir::Inst;

/// Empties `added`, which has each instruction with the index of the one that it goes before, in order.
pub(crate) fn insert_all(insts: &mut Vec<Inst>, added: &mut Vec<(u32, Inst)>) {
    let mut end = insts.len();
    insts.extend(added.iter().map(|&(_, inst)| inst));
    for (earlier, (index, inst)) in added.drain(..).enumerate().rev() {
        let index = index as usize;
        insts.copy_within(index..end, index + earlier + 1);
        insts[index + earlier] = inst;
        end = index;
    }
}
