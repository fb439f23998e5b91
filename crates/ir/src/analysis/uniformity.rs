//! Which values all lanes agree on, where lanes part, and where they must be made to meet.
//!
//! A branch on a varying condition *splits* the warp. The split is open from the branch up to its
//! post-dominator, as positions in [`Loops::order`]. A block is divergent while a split is open, or if
//! a loop around it has a split that outlasts the loop. A join or a loop's exit is a *meeting* if a
//! split is open there that began at or after the block which dominates it. A branch to a block that
//! only exits splits nothing: the lanes that are left are still all of the warp.
//!
//! One forward sweep settles all that does not go round a loop. Sweeps repeat until loops settle too.

use super::{Flow, Loops};
use crate::{Block, Builtin, Function, IdSet, IdVec, Inst, Loop, Op, Source, Space, Value};

/// After this many sweeps all loops are taken to diverge, so that time stays linear.
const PATIENT_SWEEPS: u32 = 8;

/// The uniformity of a portable function. In a callee, the warp is the lanes that called together.
#[derive(Clone, Debug)]
pub struct Uniformity {
    /// A value is uniform at positions below this: a loop that lanes leave one by one gives each
    /// its own last value.
    uniform_below: IdVec<Value, u32>,
    divergent_blocks: IdSet<Block>,
    divergent_loops: IdSet<Loop>,
    splits: IdSet<Block>,
    meetings: IdVec<Block, Option<Block>>,
}

#[derive(Clone, Copy)]
struct Split {
    start: u32,
    end: u32,
}

impl Uniformity {
    pub fn new(function: &Function, flow: &Flow) -> Self {
        let mut uniformity = Self {
            uniform_below: IdVec::filled(function.values.len(), u32::MAX),
            divergent_blocks: IdSet::default(),
            divergent_loops: IdSet::default(),
            splits: IdSet::default(),
            meetings: IdVec::filled(function.blocks.len(), None),
        };
        uniformity.make_params_vary(function, Block::ENTRY);
        let split_ends = split_ends(function, &flow.loops);
        let mut sweeps = 1;
        while uniformity.sweep(function, flow, &split_ends) {
            sweeps += 1;
            if sweeps == PATIENT_SWEEPS {
                for (id, data) in flow.loops.all().iter() {
                    uniformity.divergent_loops.insert(id);
                    uniformity.make_params_vary(function, data.header);
                }
            }
        }
        uniformity
    }

    /// Whether the lanes that define the value together all give it the same bits.
    pub fn is_uniform(&self, value: Value) -> bool {
        self.uniform_below[value] > 0
    }

    /// Whether other lanes of the warp may be elsewhere while some run the block, past its meeting.
    pub fn is_divergent(&self, block: Block) -> bool {
        self.divergent_blocks.contains(block)
    }

    /// Whether the block's branch may send living lanes both ways.
    pub fn splits(&self, block: Block) -> bool {
        self.splits.contains(block)
    }

    /// If lanes must wait for each other at the start of `block`: the block at whose end they were
    /// last known to be together.
    pub fn meeting(&self, block: Block) -> Option<Block> {
        self.meetings[block]
    }

    /// Returns whether a loop learned something that its earlier blocks have not seen.
    fn sweep(&mut self, function: &Function, flow: &Flow, split_ends: &[u32]) -> bool {
        let loops = &flow.loops;
        let mut open: Vec<Split> = Vec::new();
        let mut open_until = 0;
        // For each loop: the end of the innermost divergent loop at or around it.
        let mut loop_limit = IdVec::filled(loops.all().len(), u32::MAX);
        let mut again = false;
        for (position, &block) in (0..).zip(loops.order()) {
            while open.pop_if(|split| split.end < position).is_some() {}
            if let Some(id) = loops.headed_by(block) {
                let data = &loops.all()[id];
                let outer_limit = data.parent.map_or(u32::MAX, |parent| loop_limit[parent]);
                let diverges = data.irreducible || self.divergent_loops.contains(id);
                loop_limit[id] = if diverges { data.span.end } else { outer_limit };
                if diverges && flow.cfg.latches(block).count() > 1 {
                    self.make_params_vary(function, block);
                }
            }
            let irreducible = loops.in_irreducible(block);
            let limit = if irreducible {
                0
            } else {
                loops.innermost(block).map_or(u32::MAX, |id| loop_limit[id])
            };

            self.meetings[block] = last_together(flow, block).filter(|&head| {
                open.last().is_some_and(|split| split.start >= loops.position(head))
            });
            if self.meetings[block].is_some() {
                self.make_params_vary(function, block);
            }
            if open_until > position || limit != u32::MAX {
                self.divergent_blocks.insert(block);
            }
            self.sweep_values(function, block, position, limit);

            let end = function.terminator(block);
            let args = function.args(end).iter().map(|arg| arg.source);
            if let Op::Jump(target) = end.op {
                for (&param, arg) in function.blocks[target].params.iter().zip(args) {
                    if self.is_uniform(param) && self.varies(arg, position) {
                        self.uniform_below[param] = 0;
                        again |= loops.position(target) <= position;
                    }
                }
            } else if parts_ways(function, block)
                && (irreducible
                    || args.into_iter().any(|condition| self.varies(condition, position)))
            {
                self.splits.insert(block);
                let end = split_ends[position as usize];
                open.push(Split { start: position, end });
                open_until = open_until.max(end);
                for id in loops.around(block).take_while(|&id| loops.all()[id].span.end <= end) {
                    again |= self.divergent_loops.insert(id);
                }
            }
        }
        again
    }

    fn sweep_values(&mut self, function: &Function, block: Block, position: u32, limit: u32) {
        for &param in &function.blocks[block].params {
            self.uniform_below[param] = self.uniform_below[param].min(limit);
        }
        for inst in &function.blocks[block].insts {
            let follows_sources =
                || function.sources(inst).iter().any(|from| self.varies(from.source, position));
            let varies = varies_by_nature(inst).unwrap_or_else(follows_sources);
            for value in function.defs(inst) {
                self.uniform_below[value] = if varies { 0 } else { limit };
            }
        }
    }

    fn varies(&self, source: Source, position: u32) -> bool {
        source.value().is_some_and(|value| self.uniform_below[value] <= position)
    }

    fn make_params_vary(&mut self, function: &Function, block: Block) {
        function.blocks[block].params.iter().for_each(|&param| self.uniform_below[param] = 0);
    }
}

/// `None` if the results vary exactly when a source does.
fn varies_by_nature(inst: &Inst) -> Option<bool> {
    match inst.op {
        Op::Param(_)
        | Op::Vote(_)
        | Op::Builtin(Builtin::WorkgroupId(_) | Builtin::WorkgroupCount(_)) => Some(false),
        Op::Arith(_) => None,
        Op::Load(access) if access.space != Space::Local && !access.sharing.is_ordered() => None,
        _ => Some(true),
    }
}

/// Whether the block branches to two different places where lanes live on.
fn parts_ways(function: &Function, block: Block) -> bool {
    matches!(function.terminator(block).op, Op::Branch { then, otherwise }
        if then != otherwise && !function.is_bare_exit(then) && !function.is_bare_exit(otherwise))
}

/// For a join or a loop's exit: its nearest dominator that is in no loop which it is not in itself.
fn last_together(flow: &Flow, block: Block) -> Option<Block> {
    let loops = &flow.loops;
    let leaves_loop = |from: Block| loops.left_by(from, block).last();
    let mut predecessors = flow.cfg.forward_predecessors(block);
    let first = predecessors.next()?;
    if loops.in_irreducible(block) || predecessors.next().is_none() && leaves_loop(first).is_none()
    {
        return None;
    }
    let mut head = flow.dominators.parent(block)?;
    while let Some(id) = leaves_loop(head) {
        let data = &loops.all()[id];
        head = flow.dominators.parent(if data.irreducible { head } else { data.header })?;
    }
    Some(head)
}

/// For each position: that of the first block where all lanes that pass it, and live, are together
/// again. That is its post-dominator when a back edge counts as leading to all of the loop's exits.
fn split_ends(function: &Function, loops: &Loops) -> Vec<u32> {
    let never = loops.order().len() as u32;
    let mut ends = vec![never; loops.order().len()];
    let mut after_loop: IdVec<Loop, u32> = IdVec::filled(loops.all().len(), never);
    let living_successors = |block: Block| {
        let mut successors = function.successors(block);
        successors.retain(|next| !function.is_bare_exit(*next));
        successors
    };
    // The edges that leave each loop.
    let mut exits: IdVec<Loop, Vec<(u32, Block)>> = IdVec::filled(loops.all().len(), Vec::new());
    for (position, &block) in (0..).zip(loops.order()) {
        for next in living_successors(block) {
            loops.left_by(block, next).for_each(|id| exits[id].push((position, next)));
        }
    }

    for (position, &block) in (0..never).zip(loops.order()).rev() {
        let meet = |mut a: u32, mut b: u32| {
            while a != b {
                let earlier = if a < b { &mut a } else { &mut b };
                *earlier = ends[*earlier as usize];
            }
            a
        };
        let arrival = |after_loop: &IdVec<Loop, u32>, from: u32, to: Block| {
            // Lanes never meet inside an irreducible loop, only after it.
            let irreducible = loops.around(to).take_while(|&id| loops.all()[id].irreducible).last();
            match irreducible.or(loops.headed_by(to).filter(|_| loops.position(to) <= from)) {
                Some(id) => after_loop[id],
                None => loops.position(to),
            }
        };
        let ending_here =
            loops.around(block).take_while(|&id| loops.all()[id].span.end == position + 1);
        for id in ending_here.collect::<Vec<_>>().into_iter().rev() {
            let arrivals = exits[id].iter().rev().map(|&(from, to)| arrival(&after_loop, from, to));
            after_loop[id] = arrivals.reduce(meet).unwrap_or(never);
        }
        let arrivals =
            living_successors(block).into_iter().map(|to| arrival(&after_loop, position, to));
        let end = arrivals.reduce(meet).unwrap_or(never);
        ends[position as usize] = end;
    }
    ends
}
