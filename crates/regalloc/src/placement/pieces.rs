//! The parts of a live range that touch the boundaries of blocks.

use std::ops::Range;

use sassafras_ir::{Block, Function, IdSet, IdVec, Op, Value};
use sassafras_sm::RegFile;

use crate::Analyses;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Kind {
    /// From the block's entry to its exit, with no use.
    Through,
    /// From the entry to the first use.
    Head,
    /// From the last use to the exit.
    Tail,
    /// As `Tail`, in the block that defines the value.
    FreshTail,
}

/// A stretch over which a value is live but not needed.
#[derive(Clone, Copy)]
pub(super) struct Piece {
    pub value: Value,
    pub block: Block,
    pub kind: Kind,
    start: u32,
    end: u32,
}

impl Piece {
    pub fn points(&self) -> Range<u32> {
        self.start..self.end
    }
}

/// The pieces of all general values. A jump's arguments count as leaving the block, not as used in it.
pub(super) fn pieces(function: &Function, analyses: &Analyses) -> Vec<Piece> {
    let mut pieces = Vec::new();
    // The first and the last point at which each value was touched. They are stale if before the block.
    let mut touches: IdVec<Value, (u32, u32)> = IdVec::filled(function.values.len(), (0, 0));
    let mut entering = IdSet::default();
    let mut leaves: IdVec<Value, Option<Block>> = IdVec::filled(function.values.len(), None);
    let is_general = |value: &Value| function.file(*value) == RegFile::R;
    for &block in analyses.flow.loops.order() {
        let Range { start, end } = analyses.points(block);
        let mut arguments = None;
        for (point, inst) in analyses.block_insts(function, block) {
            if matches!(inst.op, Op::Jump(_)) {
                arguments = Some(function.uses(inst));
                continue;
            }
            for value in function.uses(inst).chain(function.defs(inst)) {
                touches[value] =
                    (if touches[value].0 > start { touches[value].0 } else { point }, point);
            }
        }
        let touched = |value: Value| Some(touches[value]).filter(|&(first, _)| first > start);
        let entered = || {
            analyses
                .liveness
                .live_in(block)
                .iter()
                .chain(&function.blocks[block].params)
                .copied()
                .filter(is_general)
        };
        for value in entered() {
            entering.insert(value);
            pieces.extend(touched(value).map(|(first, _)| Piece {
                value,
                block,
                kind: Kind::Head,
                start,
                end: first,
            }));
        }
        for value in analyses
            .liveness
            .live_out(function, block)
            .chain(arguments.into_iter().flatten())
            .filter(is_general)
        {
            let (kind, start) = match touched(value) {
                _ if leaves[value].replace(block) == Some(block) => continue,
                Some((_, last)) if entering.contains(value) => (Kind::Tail, last + 1),
                Some((_, last)) => (Kind::FreshTail, last + 1),
                None => (Kind::Through, start),
            };
            pieces.push(Piece { value, block, kind, start, end });
        }
        entered().for_each(|value| _ = entering.remove(value));
    }
    pieces
}
