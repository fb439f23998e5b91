//! The values that outlive a loop, which need a block parameter once the loop has several copies.
//!
//! A *gate* of a loop is a block outside it whose immediate dominator is inside. Every use of one of
//! the loop's values after it lies below a gate, and the walk hands the value to that gate as if it
//! were an argument. The walk remembers one new value for each old one, so a loop stays as it is if
//! a value would have to pass two gates, or a gate that is also reached from outside.

use sassafras_ir::analysis::Flow;
use sassafras_ir::{Block, Function, IdSet, IdVec, Lists, Loop, Value};

/// A loop with more gates is not unrolled, which bounds the search among them.
const MAX_GATES: usize = 16;

pub(super) struct Exits {
    /// For each gate, the values that pass it.
    pub carried: Lists<Block, Value>,
    /// The loops that have a value which is used after them.
    pub have_results: IdSet<Loop>,
    pub too_intricate: IdSet<Loop>,
}

impl Exits {
    /// Looks only at the loops that are `low`. Every loop inside a low one is low.
    pub fn new(function: &Function, flow: &Flow, low: &IdSet<Loop>) -> Self {
        let loops = &flow.loops;
        let left_by = |from, to| loops.left_by(from, to).take_while(|&id| low.contains(id));
        let mut homes: IdVec<Value, Block> = IdVec::filled(function.values.len(), Block::ENTRY);
        let mut gates = Vec::new();
        for &block in loops.order() {
            let data = &function.blocks[block];
            let results = data.insts.iter().flat_map(|inst| function.defs(inst));
            data.params.iter().copied().chain(results).for_each(|value| homes[value] = block);
            if let Some(dominator) = flow.dominators.parent(block) {
                gates.extend(left_by(dominator, block).map(|id| (id, block)));
            }
        }
        let gates = Lists::group(loops.all().len(), &gates);

        let (mut have_results, mut too_intricate) = (IdSet::default(), IdSet::default());
        let mut passages: Vec<(Loop, Value, Block)> = Vec::new();
        for &block in loops.order() {
            for value in function.blocks[block].insts.iter().flat_map(|inst| function.uses(inst)) {
                for id in left_by(homes[value], block) {
                    have_results.insert(id);
                    let mut gates = gates[id].iter().take(MAX_GATES);
                    match gates.find(|&&gate| flow.dominators.dominates(gate, block)) {
                        Some(&gate) => passages.push((id, value, gate)),
                        None => _ = too_intricate.insert(id),
                    }
                }
            }
        }
        passages.sort_unstable();
        passages.dedup();
        for pair in passages.windows(2) {
            if (pair[0].0, pair[0].1) == (pair[1].0, pair[1].1) {
                too_intricate.insert(pair[0].0);
            }
        }
        let mut used_gates: Vec<_> = passages.iter().map(|&(id, _, gate)| (id, gate)).collect();
        used_gates.sort_unstable();
        used_gates.dedup();
        for (id, gate) in used_gates {
            let mut entries = flow.cfg.forward_predecessors(gate);
            if loops.in_irreducible(gate) || entries.any(|from| !loops.contains(id, from)) {
                too_intricate.insert(id);
            }
        }
        passages.retain(|&(id, ..)| !too_intricate.contains(id));
        let mut carried: Vec<_> = passages.iter().map(|&(_, value, gate)| (gate, value)).collect();
        carried.sort_unstable();
        carried.dedup();
        Self { carried: Lists::group(function.blocks.len(), &carried), have_results, too_intricate }
    }
}
