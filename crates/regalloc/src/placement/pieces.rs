//! The parts of a live range that touch the boundaries of blocks.

use std::ops::Range;

use sassafras_ir::{Block, Function, IdVec, Op, Value};
use sassafras_sm::RegFile;

use super::Arrival;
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
    /// If it starts at the block's entry.
    pub arrival: Option<Arrival>,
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

/// The pieces of all general values, each with its web. A jump's arguments count as leaving the block,
/// not as used in it.
pub(super) fn pieces(
    function: &Function,
    analyses: &Analyses,
    webs: &IdVec<Value, Value>,
) -> Vec<(Value, Piece)> {
    let mut pieces = Vec::with_capacity(2 * analyses.liveness.lists().total());
    // The first and the last point at which each value was touched. They are stale if before the block.
    let mut touches: IdVec<Value, (u32, u32)> = IdVec::filled(function.values.len(), (0, 0));
    let mut entering: IdVec<Value, Option<Arrival>> = IdVec::filled(function.values.len(), None);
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
        let entered =
            || Arrival::all(function, analyses, block).filter(|(value, _)| is_general(value));
        for (value, arrival) in entered() {
            entering[value] = Some(arrival);
            let head =
                |(end, _)| Piece { arrival: Some(arrival), block, kind: Kind::Head, start, end };
            pieces.extend(touched(value).map(|touches| (webs[value], head(touches))));
        }
        for value in analyses
            .liveness
            .live_out(function, block)
            .chain(arguments.into_iter().flatten())
            .filter(is_general)
        {
            let (kind, start) = match touched(value) {
                _ if leaves[value].replace(block) == Some(block) => continue,
                Some((_, last)) if entering[value].is_some() => (Kind::Tail, last + 1),
                Some((_, last)) => (Kind::FreshTail, last + 1),
                None => (Kind::Through, start),
            };
            let arrival = entering[value].filter(|_| kind == Kind::Through);
            pieces.push((webs[value], Piece { arrival, block, kind, start, end }));
        }
        entered().for_each(|(value, _)| entering[value] = None);
    }
    pieces
}
