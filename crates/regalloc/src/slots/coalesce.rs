//! Gives a spilled parameter and its arguments one slot, so that the jump copies nothing.
//!
//! Two sets of slots merge if their lives do not overlap anywhere. The hottest edges go first.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;
use sassafras_ir::{Function, IdVec, Op, Value, root};

use super::{for_each_life, slot};
use crate::{Analyses, Event, Tally};

/// The stretches of a life, as the end of each by its start.
type Life = BTreeMap<u32, u32>;

/// For each value: the one whose slot it has.
pub(crate) fn coalesce(
    function: &Function,
    analyses: &Analyses,
    tally: &mut Tally,
) -> IdVec<Value, Value> {
    let mut wishes = Vec::new();
    for &block in analyses.flow.loops.order() {
        let jump = function.terminator(block);
        let Op::Jump(target) = jump.op else { continue };
        let pairs = function.blocks[target].params.iter().zip(function.args(jump));
        wishes.extend(pairs.filter_map(|(&param, arg)| {
            Some((analyses.frequencies.of(block), param, slot(function, arg.source)?))
        }));
    }
    wishes.sort_by(|a, b| b.0.total_cmp(&a.0));

    let mut links: IdVec<Value, Value> = function.values.ids().collect();
    if wishes.is_empty() {
        return links;
    }
    let wished = wishes.iter().flat_map(|&(_, param, arg)| [param, arg]);
    let mut lives: FxHashMap<Value, Life> = wished.map(|value| (value, Life::new())).collect();
    for_each_life(function, &analyses.flow, &analyses.liveness, |value, stretch| {
        lives.entry(value).and_modify(|life| _ = life.insert(stretch.start, stretch.end));
    });
    for (_, param, arg) in wishes {
        let mut sets = [param, arg].map(|value| root(&mut links, value));
        sets.sort_by_key(|set| lives[set].len());
        let [small, large] = sets;
        let (one, other) = (&lives[&small], &lives[&large]);
        let overlaps = |(&start, &end): (&u32, &u32)| {
            other.range(..end).next_back().is_some_and(|(_, &last_end)| last_end > start)
        };
        if small != large && !one.iter().any(overlaps) {
            let moved = lives.remove(&small).unwrap_or_default();
            lives.entry(large).or_default().extend(moved);
            links[small] = large;
            tally.add(Event::SlotCoalesced, 1);
        }
    }
    function.values.ids().map(|value| root(&mut links, value)).collect()
}
