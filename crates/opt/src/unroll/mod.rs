//! Decides which loops are unrolled, and which are dropped because they do nothing.
//!
//! The plan fixes how many rounds each loop may have. The walk counts them when it comes to the loop,
//! so an inner loop's bounds may depend on the counter of an outer one that is being unrolled.

mod exits;
mod sizes;
mod trips;

use sassafras_ir::analysis::Flow;
use sassafras_ir::{
    Arith, Bits, Block, Function, Hint, IdSet, IdVec, Loop, Op, Shader, Source, Value,
};

use self::exits::Exits;
use self::sizes::Sizes;
use self::trips::{Counter, Trips};
use crate::emitter::ABSENT;
use crate::facts::Facts;
use crate::graph::{Cycle, Definitions, blocks_of, heights, inner_first};

/// A loop with more levels of loops inside it is kept, so that planning takes linear time.
const MAX_HEIGHT: u32 = 7;
/// The exits of one loop that are counted.
const MAX_COUNTERS: usize = 3;
/// How far a bound's definition is followed while planning.
const ESTIMATE_DEPTH: u32 = 4;

/// The most rounds, and the most instructions that they may come to, for a reason to unroll.
struct Limit {
    rounds: u32,
    size: usize,
}

/// The loop's own instructions are a large part of it, and its loads can then overlap.
const SMALL: Limit = Limit { rounds: 32, size: 384 };
/// The author asks for it. Larger code would not stay in the instruction cache.
const HINTED: Limit = Limit { rounds: 256, size: 8192 };
/// A local array can then go into registers.
const INDEXING: Limit = Limit { rounds: 512, size: 16_384 };

/// What the walk does with a loop.
pub(crate) enum Fate {
    Keep,
    /// Goes straight to this block.
    Skip(Block),
    /// After `rounds` back edges, the branch of `exit` goes the way `leaves_when`.
    Unroll {
        rounds: u32,
        exit: Block,
        leaves_when: bool,
    },
}

#[derive(Default)]
struct Candidate {
    /// Each with the most rounds that are unrolled if it is the one that ends the loop.
    counters: Vec<(Counter, u32)>,
    /// Whether it pays even if the loop may end sooner.
    is_wanted: bool,
    /// The instructions that the walk reads in one round.
    work: usize,
    skip_to: Option<Block>,
}

pub(crate) struct Plan {
    candidates: IdVec<Loop, Candidate>,
    exits: Exits,
}

impl Plan {
    /// `None` if no loop could change. The function must be canonical.
    pub fn new(shader: &Shader, function: &Function, flow: &Flow) -> Option<Self> {
        if flow.loops.all().is_empty() {
            return None;
        }
        let (loops, heights) = (flow.loops.all(), heights(flow));
        let mut low = IdSet::default();
        loops.ids().filter(|&id| heights[id] <= MAX_HEIGHT).for_each(|id| _ = low.insert(id));
        let exits = Exits::new(function, flow, &low);
        let definitions = Definitions::new(function, flow);
        let mut candidates: IdVec<Loop, Candidate> =
            loops.ids().map(|_| Candidate::default()).collect();
        for id in loops.ids().filter(|&id| low.contains(id) && !loops[id].irreducible) {
            if !exits.have_results.contains(id) {
                candidates[id].skip_to = idle_exit(function, flow, id);
            }
            if !exits.too_intricate.contains(id) {
                let counter =
                    |exit| Some((Counter::new(function, flow, &definitions, id, exit)?, 0));
                let exits = steady_exits(function, flow, id).take(MAX_COUNTERS);
                candidates[id].counters = exits.filter_map(counter).collect();
            }
        }
        if candidates.values().all(|it| it.counters.is_empty() && it.skip_to.is_none()) {
            return None;
        }
        let is_counted = |id: Loop| !candidates[id].counters.is_empty();
        let mut sizes = Sizes::new(shader, function, flow, &definitions, is_counted);
        let mut is_promising = false;
        for id in inner_first(flow).filter(|&id| low.contains(id)) {
            let candidate = &mut candidates[id];
            candidate.set_limits(function, flow, &sizes, id);
            let on_entry = |source| {
                let source = first_value(function, flow, &definitions, id, source);
                estimate(shader, function, &definitions, source, ESTIMATE_DEPTH)
            };
            let unrolled = candidate.trips(on_entry).map(|(counter, trips)| {
                trips.rounds as usize * sizes.of_round(flow, id)
                    + sizes.up_to(flow, id, counter.exit)
            });
            sizes.close_loop(flow, id, unrolled);
            is_promising |= unrolled.is_some() || candidate.skip_to.is_some();
        }
        is_promising.then_some(Self { candidates, exits })
    }

    /// The values that an old block takes in after its parameters.
    pub fn carried(&self, block: Block) -> &[Value] {
        &self.exits.carried[block]
    }

    /// `facts` is as for [`Counter::count`]. Unrolling takes its work from `allowance`.
    pub fn fate(&self, id: Loop, facts: impl Fn(Source) -> Facts, allowance: &mut usize) -> Fate {
        let candidate = &self.candidates[id];
        if let Some(exit) = candidate.skip_to {
            return Fate::Skip(exit);
        }
        let Some((counter, Trips { rounds, .. })) = candidate.trips(facts) else {
            return Fate::Keep;
        };
        let Some(left) = allowance.checked_sub(rounds as usize * candidate.work) else {
            return Fate::Keep;
        };
        *allowance = left;
        Fate::Unroll { rounds, exit: counter.exit, leaves_when: counter.leaves_when }
    }
}

impl Candidate {
    fn set_limits(&mut self, function: &Function, flow: &Flow, sizes: &Sizes, id: Loop) {
        let hint = function.blocks[flow.loops.all()[id].header].hint;
        let indexes = sizes.indexing.contains(id);
        let limit = match hint {
            Some(Hint::DontUnroll) => Limit { rounds: 1, size: 0 },
            _ if indexes => INDEXING,
            Some(Hint::Unroll) => HINTED,
            _ => SMALL,
        };
        let round = sizes.of_round(flow, id).max(1);
        for (counter, max_rounds) in &mut self.counters {
            // The last round ends at the exit. Code that gets no larger is always welcome.
            let room = limit.size.max(round).saturating_sub(sizes.up_to(flow, id, counter.exit));
            *max_rounds = limit.rounds.min((room / round) as u32);
        }
        self.is_wanted = indexes || hint == Some(Hint::Unroll);
        self.work = sizes.read[id];
    }

    fn trips(&self, facts: impl Fn(Source) -> Facts) -> Option<(&Counter, Trips)> {
        (self.counters.iter())
            .filter_map(|(counter, max_rounds)| {
                Some((counter, counter.count(&facts, *max_rounds)?))
            })
            .filter(|(_, trips)| trips.is_exact || self.is_wanted || trips.rounds <= 2)
            .min_by_key(|(_, trips)| trips.rounds)
    }
}

/// What `source` is as the loop is entered.
fn first_value(
    function: &Function,
    flow: &Flow,
    definitions: &Definitions,
    id: Loop,
    source: Source,
) -> Source {
    let header = flow.loops.all()[id].header;
    let site = source.value().map(|value| definitions.0[value]).filter(|site| site.block == header);
    site.zip(flow.cfg.forward_predecessors(header).next()).map_or(source, |(site, preheader)| {
        function.args(function.terminator(preheader))[site.index as usize].source
    })
}

/// What is known of `source` before the walk has begun, from `depth` levels of its definition.
fn estimate(
    shader: &Shader,
    function: &Function,
    definitions: &Definitions,
    source: Source,
    depth: u32,
) -> Facts {
    let ty = function.type_of(source);
    let of_definition = |value| {
        let inst = definitions.inst(function, value).filter(|_| depth > 0 && !ty.is_float())?;
        let Op::Arith(op) = inst.op else { return Facts::of_input(inst.op, shader) };
        let args = [0, 1, 2].map(|at| function.args(inst).get(at).map_or(ABSENT, |it| it.source));
        let generic = function.type_of(args[usize::from(op == Arith::Select)]);
        let facts = args.map(|arg| estimate(shader, function, definitions, arg, depth - 1));
        Some(Facts::of(op, generic, ty, facts))
    };
    match source {
        Source::Const(_, Bits(bits)) => Facts::exactly(ty, bits),
        _ => source.value().and_then(of_definition).unwrap_or(Facts::unknown(ty)),
    }
}

/// The branches that lie on every way round the loop, each with the truth on which it gives that up.
fn steady_exits(function: &Function, flow: &Flow, id: Loop) -> impl Iterator<Item = (Block, bool)> {
    let header = flow.loops.all()[id].header;
    let latches: Vec<Block> = flow.cfg.latches(header).collect();
    let cycle = Cycle::new(flow, id);
    let is_steady = move |block| latches.iter().all(|&l| flow.dominators.dominates(block, l));
    blocks_of(flow, id).iter().filter_map(move |&block| {
        let Op::Branch { then, otherwise } = function.terminator(block).op else { return None };
        let leaves_when = cycle.contains(otherwise);
        let is_exit = cycle.contains(then) != leaves_when;
        (is_exit && flow.loops.innermost(block) == Some(id) && is_steady(block))
            .then_some((block, leaves_when))
    })
}

/// The one block that a loop with no effect leads to, if that takes no arguments. A loop that reads
/// writable memory may be waiting for another thread.
fn idle_exit(function: &Function, flow: &Flow, id: Loop) -> Option<Block> {
    let mut exit = None;
    for &block in blocks_of(flow, id) {
        let (end, body) = function.blocks[block].insts.split_last()?;
        let successors = end.op.successors();
        if successors.is_empty() || !body.iter().all(|inst| inst.op.is_repeatable()) {
            return None;
        }
        for to in successors.into_iter().filter(|&to| !flow.loops.contains(id, to)) {
            if *exit.get_or_insert(to) != to {
                return None;
            }
        }
    }
    exit.filter(|&exit| function.blocks[exit].params.is_empty())
}
