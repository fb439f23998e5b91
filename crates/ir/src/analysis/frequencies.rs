//! How often a warp runs each block, for each time that it runs the function.
//!
//! A branch goes by its weights, or else stays in its loop or splits evenly. A warp pays for an arm
//! if any of its lanes takes it, so the arms of a divergent branch add up to more than the branch. A
//! join therefore counts no more than its dominator, and a loop's exits no more than its entry.

use super::Flow;
use crate::{Block, Function, IdVec, Loop, Op};

/// The iterations of a loop whose branches have no weights.
const USUAL_TRIPS: f64 = 8.0;
/// Neighbouring lanes tend to agree, so a warp acts as this many independent choices, not 32.
const INDEPENDENT_LANES: i32 = 4;
/// Deep nests saturate here, which keeps sums of frequencies exact enough to compare.
const RANGE: (f64, f64) = (1e-6, 1e9);

/// An estimate for each reachable block.
#[derive(Clone, Debug)]
pub struct Frequencies(IdVec<Block, f64>);

impl Frequencies {
    pub fn new(function: &Function, flow: &Flow) -> Self {
        let loops = &flow.loops;
        let (trips, exits) = loop_shapes(function, flow);
        let mut entries: IdVec<Loop, f64> = IdVec::filled(loops.all().len(), 0.0);
        let mut frequencies = IdVec::filled(function.blocks.len(), 0.0);
        for &block in loops.order() {
            let edge = |from: Block| match loops.left_by(from, block).last() {
                Some(id) if function.blocks[from].splits => entries[id] * any_lane(1.0 / exits[id]),
                Some(id) => entries[id] / exits[id],
                None => frequencies[from] * chance(function, flow, from, block),
            };
            let arrivals = flow.cfg.forward_predecessors(block).map(edge).sum();
            let mut frequency = flow.dominators.parent(block).map_or(1.0, |dominator| {
                let ceiling = loops
                    .left_by(dominator, block)
                    .last()
                    .map_or(frequencies[dominator], |id| entries[id]);
                if loops.in_irreducible(block) { arrivals } else { ceiling.min(arrivals) }
            });
            if let Some(id) = loops.headed_by(block) {
                entries[id] = frequency;
                frequency *= trips[id];
            }
            frequencies[block] = frequency.clamp(RANGE.0, RANGE.1);
        }
        Self(frequencies)
    }

    pub fn of(&self, block: Block) -> f64 {
        self.0[block]
    }
}

/// For each loop: its iterations, and how many edges leave it.
fn loop_shapes(function: &Function, flow: &Flow) -> (IdVec<Loop, f64>, IdVec<Loop, f64>) {
    let loops = &flow.loops;
    let mut weighed_trips: IdVec<Loop, Option<f64>> = IdVec::filled(loops.all().len(), None);
    let mut exits = IdVec::filled(loops.all().len(), 0.0);
    for &from in loops.order() {
        for to in function.successors(from) {
            loops.left_by(from, to).for_each(|id| exits[id] += 1.0);
            if let Some(id) =
                loops.left_by(from, to).next().filter(|_| function.blocks[from].weights.is_some())
            {
                let trips = lane_chance(function, flow, from, to).max(RANGE.0).recip();
                weighed_trips[id] = Some(weighed_trips[id].map_or(trips, |known| known.min(trips)));
            }
        }
    }
    (weighed_trips.values().map(|trips| trips.unwrap_or(USUAL_TRIPS)).collect(), exits)
}

/// The chance that a warp which runs `from` has lanes that go on to `to`.
fn chance(function: &Function, flow: &Flow, from: Block, to: Block) -> f64 {
    let chance = lane_chance(function, flow, from, to);
    if function.blocks[from].splits { any_lane(chance) } else { chance }
}

fn any_lane(chance: f64) -> f64 {
    1.0 - (1.0 - chance).powi(INDEPENDENT_LANES)
}

fn lane_chance(function: &Function, flow: &Flow, from: Block, to: Block) -> f64 {
    let Op::Branch { then, otherwise } = function.terminator(from).op else { return 1.0 };
    let usual = |next: Block| {
        let is_way_out =
            flow.loops.left_by(from, next).next().is_some() || function.is_bare_exit(next);
        if is_way_out { 1.0 } else { USUAL_TRIPS - 1.0 }
    };
    let given = function.blocks[from].weights.filter(|&weights| weights != [0, 0]);
    let [first, second] =
        given.map_or_else(|| [then, otherwise].map(usual), |weights| weights.map(f64::from));
    (if to == then { first } else { second }) / (first + second)
}
