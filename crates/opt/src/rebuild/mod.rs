//! The one walk that folds, simplifies, numbers values, forwards loads, follows constant branches,
//! merges blocks and unrolls loops, by copying a function into a new one.
//!
//! It takes the old blocks in [`Loops::order`](sassafras_ir::analysis::Loops::order), and skips each
//! that no new edge leads to. Every instruction goes through the [`Emitter`], whose rules see the
//! simplified operands. A loop is unrolled by walking its blocks again while back edges wait, with no
//! header in between. Those blocks include the ones on the way from a `break` to the merge point, so
//! each round keeps its own lanes. An irreducible loop is copied with all its edges and parameters.
//!
//! Ensures: the function [is canonical](crate::graph::is_canonical), and the same lanes run together.

mod edges;
mod instructions;
mod meetings;
mod memory;
mod tree;

use arrayvec::ArrayVec;
use rustc_hash::FxHashMap;
use sassafras_ir::analysis::Flow;
use sassafras_ir::{Block, Function, Hint, IdVec, Loop, Op, Shader, Source, Value};

use self::edges::Arrival;
use self::meetings::{Homes, Kept};
use self::memory::{ALL_SPACES, Memory, Spaces, disturbed_by};
pub(crate) use self::tree::Tree;
use crate::emitter::{ABSENT, Emitter};
use crate::facts::Facts;
use crate::graph::{Definitions, kept_low_bits};
use crate::unroll::{Fate, Plan};

/// `allowance` is how many old instructions unrolling may still copy.
pub(crate) fn rebuild(
    shader: &Shader,
    old: &Function,
    flow: &Flow,
    plan: Option<&Plan>,
    allowance: &mut usize,
) -> Function {
    let has_loops = !flow.loops.all().is_empty();
    let mut walk = Walk {
        old,
        flow,
        plan,
        allowance,
        definitions: has_loops.then(|| Definitions::new(old, flow)),
        disturbed: disturbed_in_loops(old, flow),
        emit: Emitter::new(shader, old),
        memory: Memory::new(plan.is_some()),
        values: IdVec::filled(old.values.len(), ABSENT),
        arrivals: IdVec::filled(old.blocks.len(), Vec::new()),
        arguments: Vec::new(),
        placed: IdVec::filled(old.blocks.len(), None),
        declared_by: IdVec::filled(old.blocks.len(), None),
        merges: IdVec::filled(old.blocks.len(), None),
        homes: Homes::default(),
        frames: Vec::new(),
        numbered: FxHashMap::default(),
        lanes: 1,
        results: Vec::new(),
        scratch: Vec::new(),
    };
    walk.run();
    let mut function = walk.emit.out;
    walk.homes.declare(&mut function);
    function
}

fn disturbed_in_loops(function: &Function, flow: &Flow) -> IdVec<Loop, Spaces> {
    let loops = &flow.loops;
    let mut disturbed = IdVec::filled(loops.all().len(), 0);
    for &block in loops.order().iter().rev() {
        let Some(id) = loops.innermost(block) else { continue };
        function.blocks[block].insts.iter().for_each(|inst| disturbed[id] |= disturbed_by(inst.op));
        if let Some(parent) = loops.all()[id].parent {
            disturbed[parent] |= disturbed[id];
        }
    }
    disturbed
}

/// An old loop that the walk is in.
#[derive(Clone, Copy)]
struct Frame {
    id: Loop,
    /// The header of the new loop that its blocks go into.
    home: Option<Block>,
    /// In an unrolled loop: how many rounds follow this one, and the branch that leaves in the last.
    countdown: Option<(u32, Block, bool)>,
    /// In a kept loop: its position in [`Homes::loops`].
    kept: Option<usize>,
}

pub(crate) struct Walk<'a> {
    old: &'a Function,
    flow: &'a Flow,
    plan: Option<&'a Plan>,
    allowance: &'a mut usize,
    /// Only where there are loops.
    definitions: Option<Definitions>,
    disturbed: IdVec<Loop, Spaces>,

    emit: Emitter<'a>,
    memory: Memory,
    /// What each old value has last become.
    values: IdVec<Value, Source>,
    arrivals: IdVec<Block, Vec<Arrival>>,
    arguments: Vec<Source>,
    /// The new block that each old one has last gone into.
    placed: IdVec<Block, Option<Block>>,
    /// For an old block that is a branch's merge point: the new block with that branch.
    declared_by: IdVec<Block, Option<Block>>,
    /// For an old block that is a kept loop's merge point: that loop's position in [`Homes::loops`].
    merges: IdVec<Block, Option<usize>>,
    homes: Homes,
    frames: Vec<Frame>,
    numbered: FxHashMap<instructions::Key, ArrayVec<Value, 4>>,
    /// Changes whenever other lanes may be running than before.
    lanes: u32,
    results: Vec<Value>,
    scratch: Vec<Source>,
}

impl Walk<'_> {
    fn run(&mut self) {
        let loops = &self.flow.loops;
        self.homes.of.push(None);
        self.take_params(Block::ENTRY);
        self.copy_block(Block::ENTRY, true);
        let mut position = 1;
        loop {
            if let Some(again) = self.leave_loops(position) {
                position = again;
            } else if let Some(&block) = loops.order().get(position as usize) {
                position = match loops.headed_by(block) {
                    Some(id) => self.enter_loop(id),
                    None => {
                        self.visit(block);
                        position + 1
                    }
                };
            } else {
                break;
            }
        }
    }

    fn home(&self) -> Option<Block> {
        self.frames.last().and_then(|frame| frame.home)
    }

    fn visit(&mut self, block: Block) {
        if !self.arrivals[block].is_empty() {
            self.gather(block, self.home());
            self.copy_block(block, true);
        }
    }

    fn copy_block(&mut self, block: Block, may_fold: bool) {
        let (data, new) = (&self.old.blocks[block], self.emit.block);
        self.placed[block] = Some(new);
        if let Some(name) = self.old.block_names.get(block)
            && self.emit.out.block_names.get(new).is_none()
        {
            self.emit.out.block_names.set(new, name);
        }
        data.insts[..data.insts.len() - 1].iter().for_each(|inst| self.copy(inst));
        let decided = match self.frames.last().and_then(|frame| frame.countdown) {
            Some((0, exit, leaves_when)) if exit == block => Some(leaves_when),
            _ => None,
        };
        self.end_block(block, decided, may_fold);
    }

    /// Gives the current block a parameter for each of the old one's.
    fn take_params(&mut self, block: Block) {
        for &param in &self.old.blocks[block].params {
            let ty = self.old.values[param];
            let new = self.emit.new_param(ty, Facts::unknown(ty));
            self.define(param, new.into());
        }
    }

    /// Deals with the loop's header, or with all of it, and gives the position to go on at.
    fn enter_loop(&mut self, id: Loop) -> u32 {
        let data = &self.flow.loops.all()[id];
        let (header, home) = (data.header, self.home());
        if data.irreducible {
            self.copy_tangle(id);
            return data.span.end;
        } else if self.arrivals[header].is_empty() {
            return data.span.end;
        }
        self.gather(header, home);

        let facts =
            |source: Source| self.emit.facts(source.value().map_or(source, |v| self.values[v]));
        match self.plan.map_or(Fate::Keep, |plan| plan.fate(id, facts, self.allowance)) {
            Fate::Skip(exit) => {
                self.send(self.emit.block, exit, &[]);
                return data.span.end;
            }
            Fate::Unroll { rounds, exit, leaves_when } => {
                let countdown = Some((rounds, exit, leaves_when));
                self.frames.push(Frame { id, home, countdown, kept: None });
            }
            Fate::Keep => self.start_kept_loop(id),
        }
        self.copy_block(header, true);
        data.span.start + 1
    }

    /// The current block becomes the preheader. The old parameters hold their first values.
    fn start_kept_loop(&mut self, id: Loop) {
        let old_header = self.flow.loops.all()[id].header;
        let (old, preheader, outer) = (&self.old.blocks[old_header], self.emit.block, self.home());
        let header = self.new_block(preheader, None);
        self.homes.of[header] = Some(header);
        let first: Vec<Source> = old.params.iter().map(|&param| self.values[param]).collect();
        self.emit.append(Op::Jump(header), &[], &first);
        self.switch_to(header);
        self.emit.out.blocks[header].hint =
            old.hint.filter(|hint| matches!(hint, Hint::Unroll | Hint::DontUnroll));
        let definitions = self.definitions.as_ref().expect("the function has loops");
        let facts: Vec<Facts> = (first.iter().enumerate())
            .map(|(index, &first)| {
                let outside = |value: Value| self.emit.facts(self.values[value]);
                let low_bits = kept_low_bits(self.old, self.flow, definitions, id, index, outside);
                self.emit.facts(first).in_low_bits(self.emit.type_of(first), low_bits)
            })
            .collect();
        for (&param, facts) in old.params.iter().zip(facts) {
            let new = self.emit.new_param(self.old.values[param], facts);
            self.define(param, new.into());
        }
        self.memory.disturb(self.disturbed[id]);
        old.continue_at.into_iter().for_each(|point| self.placed[point] = None);
        let kept = Some(self.homes.loops.len());
        let (merge, continue_at) = (None, None);
        self.homes.loops.push(Kept {
            header,
            preheader,
            outer,
            repeats: false,
            merge,
            continue_at,
        });
        self.frames.push(Frame { id, home: Some(header), countdown: None, kept });
    }

    /// Ends the loops that end at `position`. If one has a further round, starts that instead, and
    /// gives the position after its header.
    fn leave_loops(&mut self, position: u32) -> Option<u32> {
        let loops = self.flow.loops.all();
        while let Some(frame) = self.frames.pop_if(|frame| loops[frame.id].span.end == position) {
            let data = &loops[frame.id];
            if let Some(index) = frame.kept {
                let old = &self.old.blocks[data.header];
                let repeats = self.close_all(data.header, self.homes.loops[index].header);
                let kept = &mut self.homes.loops[index];
                kept.repeats = repeats;
                kept.continue_at = old.continue_at.and_then(|point| self.placed[point]);
                old.merge.into_iter().for_each(|merge| self.merges[merge] = Some(index));
            } else if !self.arrivals[data.header].is_empty() {
                let (rounds, exit, leaves_when) = frame.countdown.expect("the loop is unrolled");
                let rounds = rounds.checked_sub(1).expect("the last round takes no back edge");
                self.frames.push(Frame { countdown: Some((rounds, exit, leaves_when)), ..frame });
                self.visit(data.header);
                return Some(data.span.start + 1);
            }
        }
        None
    }

    /// Copies an irreducible loop. If any edge leads into it, all its blocks can be reached.
    fn copy_tangle(&mut self, id: Loop) {
        let (flow, home) = (self.flow, self.home());
        let span = &flow.loops.all()[id].span;
        let blocks = &flow.loops.order()[span.start as usize..span.end as usize];
        let entries = blocks.iter().flat_map(|&block| &self.arrivals[block]);
        let Some(outside) = self.dominator_of(entries.map(|arrival| arrival.from)) else { return };
        for &block in blocks {
            let inside = flow.dominators.parent(block).filter(|&d| flow.loops.contains(id, d));
            let new = self.new_block(inside.and_then(|d| self.placed[d]).unwrap_or(outside), home);
            self.homes.tangled.insert(new);
            self.switch_to(new);
            self.take_params(block);
            self.memory.disturb(ALL_SPACES);
            self.copy_block(block, false);
        }
        for &block in blocks {
            self.close_all(block, self.placed[block].expect("the block was copied"));
        }
    }
}
