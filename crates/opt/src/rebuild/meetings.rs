//! Declares the merge points of a rebuilt function, so that the same lanes run together as before.
//!
//! Lanes run a block together when they are in the same round of every loop that holds it. So all
//! that must be kept is each block's innermost loop, its *home*, which the walk takes over from the
//! old function. The old merge points alone would not do: one can vanish with a dead branch, and a
//! block can lose its way back to the header.
//!
//! Every loop gets a merge point, and so holds each block that only it leads to, up to a declared
//! point. Each block where a loop is left is then declared: the first by the header, any other by an
//! empty block before the header.

use sassafras_ir::{Block, Function, IdSet, IdVec, Op};

/// A loop that the walk kept.
#[derive(Clone, Copy)]
pub(super) struct Kept {
    pub header: Block,
    pub preheader: Block,
    /// The header of the loop around it.
    pub outer: Option<Block>,
    /// Whether a back edge is left.
    pub repeats: bool,
    /// Where the old merge and continue points went.
    pub merge: Option<Block>,
    pub continue_at: Option<Block>,
}

/// The loops of the new function.
#[derive(Default)]
pub(super) struct Homes {
    /// For each block, the header of its innermost loop. A header is its own.
    pub of: IdVec<Block, Option<Block>>,
    /// Outer loops come first.
    pub loops: Vec<Kept>,
    /// The blocks of irreducible loops.
    pub tangled: IdSet<Block>,
    /// Blocks that branch, each with the declared join of its arms.
    pub selections: Vec<(Block, Block)>,
}

impl Homes {
    pub fn declare(mut self, function: &mut Function) {
        let headed = self.forget_loops_that_run_once();
        let (exits, is_held) = self.exits(function, &headed);
        for &(block, join) in &self.selections {
            if headed[block].is_none() && self.of[block] == self.of[join] {
                function.blocks[block].merge = Some(join);
            }
        }
        for (index, kept) in self.loops.iter().enumerate().filter(|(_, kept)| kept.repeats) {
            let exits = &exits[index];
            let mut loose: Vec<Block> = exits.clone();
            loose.retain(|&exit| !is_held.contains(exit) && !function.is_bare_exit(exit));
            let merge = kept.merge.filter(|merge| exits.contains(merge));
            let merge = merge.or(loose.first().or(exits.first()).copied());
            function.blocks[kept.header].merge = Some(merge.unwrap_or_else(|| nowhere(function)));
            let mut last = kept.preheader;
            for exit in loose.into_iter().filter(|&exit| Some(exit) != merge) {
                last = split_off_end(function, last);
                function.blocks[last].merge = Some(exit);
            }
        }
        for kept in self.loops.iter().filter(|kept| kept.repeats) {
            let stays_inside = |&point: &Block| match function.terminator(point).op {
                Op::Jump(to) => to == kept.header || headed.get(to).is_none_or(Option::is_none),
                op => matches!(op, Op::Branch { .. }),
            };
            let is_at_home = |&point: &Block| self.of[point] == Some(kept.header);
            function.blocks[kept.header].continue_at =
                kept.continue_at.filter(is_at_home).filter(stays_inside);
        }
    }

    /// Gives, for the header of each loop that is left, its position in `loops`.
    fn forget_loops_that_run_once(&mut self) -> IdVec<Block, Option<usize>> {
        let mut headed = IdVec::filled(self.of.len(), None);
        let mut real: IdVec<Block, Option<Block>> = IdVec::filled(self.of.len(), None);
        for (index, kept) in self.loops.iter_mut().enumerate() {
            kept.outer = kept.outer.and_then(|outer| real[outer]);
            real[kept.header] = if kept.repeats { Some(kept.header) } else { kept.outer };
            headed[kept.header] = kept.repeats.then_some(index);
        }
        self.of.values_mut().for_each(|home| *home = home.and_then(|header| real[header]));
        headed
    }

    /// For each loop, the blocks just outside it that it leads to. Also the blocks that no loop can
    /// take in, as they have a predecessor in their own home.
    fn exits(
        &self,
        function: &Function,
        headed: &IdVec<Block, Option<usize>>,
    ) -> (Vec<Vec<Block>>, IdSet<Block>) {
        let mut exits = vec![Vec::new(); self.loops.len()];
        let mut is_held = IdSet::default();
        for from in function.blocks.ids() {
            for to in function.successors(from).into_iter().filter(|&to| headed[to].is_none()) {
                let (mut home, mut outermost) = (self.of[from], None);
                while home != self.of[to] {
                    let index = home.and_then(|header| headed[header]);
                    outermost = index;
                    home = self.loops[index.expect("a loop is entered at its header")].outer;
                }
                match outermost {
                    Some(index) => exits[index].push(to),
                    None if self.tangled.contains(to) => {}
                    None => _ = is_held.insert(to),
                }
            }
        }
        for exits in &mut exits {
            exits.sort_unstable();
            exits.dedup();
        }
        (exits, is_held)
    }
}

/// A block that nothing reaches: the merge point of a loop that holds all that follows it.
fn nowhere(function: &mut Function) -> Block {
    let block = function.new_block();
    let end = function.inst(Op::Jump(block), &[], &[], None);
    function.blocks[block].insts.push(end);
    block
}

/// Moves the block's terminator to a new block, which it then jumps to.
fn split_off_end(function: &mut Function, block: Block) -> Block {
    let next = function.new_block();
    let jump = function.inst(Op::Jump(next), &[], &[], function.terminator(block).pos);
    let end = std::mem::replace(function.terminator_mut(block), jump);
    function.blocks[next].insts.push(end);
    next
}
