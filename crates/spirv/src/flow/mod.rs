//! Control flow. Each function is translated anew at each call, one block after another.
//!
//! A block that no translated edge leads to is skipped, so a branch on a constant drops its dead arm
//! unread. Every edge leaves from the end of an open portable block: a conditional branch first forks
//! into two new ones. A block with one edge goes on in that block, and any other starts a join.
//!
//! Portable IR lets lanes meet at every join. So all that maximal reconvergence needs is the point where
//! each loop's lanes meet again, and that a return from inside loops waits for the others after the call.

mod branches;
mod calls;
mod joins;
mod loops;

use std::ops::Range;

use sassafras_ir::{Block, Pos};

use crate::error::Result;
use crate::module::{Module, Table};
use crate::slots::State;
use crate::translator::Translator;
use crate::values::{Def, Val};

#[derive(Clone, Copy)]
struct Edge {
    from: Block,
    state: State,
    /// The SPIR-V block that it leaves.
    label: u32,
    /// What a return gives.
    result: Def,
    /// The edge to the same place that was made before it.
    earlier: Option<u32>,
}

/// What is known of a SPIR-V block in the current call of its function.
#[derive(Clone, Copy, Default)]
struct Visit {
    /// The newest edge to it.
    edges: Option<u32>,
    /// The block whose branch it is the merge of.
    header: Option<Block>,
    /// The join that it starts.
    join: Option<Block>,
}

/// A call in progress.
struct Frame {
    function: usize,
    /// The part of the function's order that is still to come.
    order: Range<usize>,
    /// The block being translated, by its position in the outline.
    block: usize,
    /// Where the `OpFunctionCall` is, and its source line. The entry point has neither.
    call: Option<(u32, Option<Pos>)>,
    /// The newest edge that returns.
    returns: Option<u32>,
    /// The header of the outermost loop that each of them leaves, if they agree.
    returns_leave: Option<Block>,
    /// Whether any of them leaves a loop.
    returns_from_loop: bool,
    /// The callers' open loops, and their live slots.
    outer_loops: usize,
    outer_slots: usize,
}

/// A loop whose merge block is yet to come.
struct OpenLoop {
    /// Its header, its continue target and its merge block, by their positions in the outline.
    blocks: [usize; 3],
    header: Block,
    control: u32,
    join: usize,
    /// The slots that have phis in the header, from here to the end of [`Flow::loop_slots`].
    first_slot: usize,
    has_back_edge: bool,
}

pub struct Flow {
    /// The block after the entry block.
    pub start: Block,
    /// The word of the next instruction, unless a block has just ended.
    cursor: Option<u32>,
    frames: Vec<Frame>,
    loops: Vec<OpenLoop>,
    loop_slots: Vec<u32>,
    visits: Vec<Visit>,
    edges: Vec<Edge>,
    /// The edges of the join being made, oldest first, and a value for each.
    incoming: Vec<Edge>,
    operands: Vec<Val>,
    /// For one `OpPhi` at a time: the operand for each parent's label.
    phi_operands: Table<u32>,
}

impl Flow {
    pub fn new(module: &Module, start: Block) -> Self {
        Self {
            start,
            cursor: None,
            frames: Vec::new(),
            loops: Vec::new(),
            loop_slots: Vec::new(),
            visits: vec![Visit::default(); module.outline.blocks.len()],
            edges: Vec::new(),
            incoming: Vec::new(),
            operands: Vec::new(),
            phi_operands: module.binary.table(),
        }
    }

    fn frame(&mut self) -> &mut Frame {
        self.frames.last_mut().expect("a function is being translated")
    }

    /// The loops of the current call that are open, outermost first.
    fn own_loops(&self) -> &[OpenLoop] {
        &self.loops[self.frames.last().map_or(0, |frame| frame.outer_loops)..]
    }

    /// Fills [`Self::incoming`] with an edge and those before it.
    fn gather(&mut self, newest: Option<u32>) {
        let edge = |index: Option<u32>| index.map(|index| self.edges[index as usize]);
        self.incoming.clear();
        self.incoming.extend(std::iter::successors(edge(newest), |last| edge(last.earlier)));
        self.incoming.reverse();
    }
}

impl Translator<'_> {
    pub fn run_entry_point(&mut self) -> Result<()> {
        let module = self.module;
        let main = module.outline.function(module.entry.function)?;
        self.enter_function(main, None).map_err(|problem| module.entry.inst.blame(problem))?;
        while let Some(frame) = self.flow.frames.last_mut() {
            if let Some(at) = self.flow.cursor {
                let inst = module.binary.inst(at)?;
                self.flow.cursor = Some(inst.next());
                self.instruction(&inst).map_err(|problem| self.blame(&inst, problem))?;
            } else if let Some(position) = frame.order.next() {
                frame.block = module.outline.order[position] as usize;
                let block = frame.block;
                self.enter_block(block)?;
            } else {
                self.finish_function()?;
            }
        }
        Ok(())
    }

    /// Ends the current block with an edge that is made after `earlier`, and gives it.
    fn add_edge(&mut self, earlier: Option<u32>, result: Def) -> Option<u32> {
        let label = self.module.outline.blocks[self.flow.frame().block].label;
        let (from, state) = (self.emit.builder.current_block(), self.slots.state());
        self.flow.edges.push(Edge { from, state, label, result, earlier });
        self.flow.cursor = None;
        Some(self.flow.edges.len() as u32 - 1)
    }
}
