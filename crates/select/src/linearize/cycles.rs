//! The stretches of the block order that a lane may go through more than once.

use std::cmp::Reverse;
use std::ops::Range;

use sassafras_ir::analysis::Loops;
use sassafras_ir::{Block, Function, Loop};

pub(super) struct Cycle {
    /// Positions in [`Loops::order`].
    pub span: Range<u32>,
    /// Lanes may come back to any of its blocks, and not just to the first.
    pub is_tangle: bool,
}

/// Each reducible loop, and a tangle around all other edges that lead backward. Two cycles are apart,
/// or one holds the other and comes before it.
pub(super) fn cycles(function: &Function, loops: &Loops) -> Vec<Cycle> {
    let is_reducible = |id: Loop| !loops.all()[id].irreducible;
    let mut tangles = Vec::new();
    for &from in loops.order() {
        let is_tangled = |&to: &Block| {
            loops.position(to) <= loops.position(from)
                && !loops.headed_by(to).is_some_and(is_reducible)
        };
        let targets = function.successors(from).into_iter().filter(is_tangled);
        tangles.extend(targets.map(|to| tangle(loops, from, to)));
    }
    tangles.sort_unstable_by_key(|(home, span)| (*home, span.start));
    tangles.dedup_by(|(home, span), (earlier_home, earlier)| {
        let overlaps = home == earlier_home && span.start < earlier.end;
        if overlaps {
            earlier.end = earlier.end.max(span.end);
        }
        overlaps
    });

    let reducible = loops.all().values().filter(|data| !data.irreducible);
    let mut cycles: Vec<Cycle> = reducible
        .map(|data| Cycle { span: data.span.clone(), is_tangle: false })
        .chain(tangles.into_iter().map(|(_, span)| Cycle { span, is_tangle: true }))
        .collect();
    cycles.sort_by_key(|cycle| (cycle.span.start, Reverse(cycle.span.end)));
    cycles
}

/// For an edge that leads backward: the innermost reducible loop around it, and the least span that
/// has both its ends and cuts no loop in two.
fn tangle(loops: &Loops, from: Block, to: Block) -> (Option<Loop>, Range<u32>) {
    let home =
        loops.around(to).find(|&id| !loops.all()[id].irreducible && loops.contains(id, from));
    let span = |block: Block| {
        let outermost = loops.around(block).take_while(|&id| Some(id) != home).last();
        let own = loops.position(block)..loops.position(block) + 1;
        outermost.map_or(own, |id| loops.all()[id].span.clone())
    };
    (home, span(to).start..span(from).end)
}
