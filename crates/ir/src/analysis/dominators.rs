//! The dominator tree, by Cooper, Harvey and Kennedy's "A Simple, Fast Dominance Algorithm".

use std::ops::Range;

use super::Cfg;
use crate::{Block, IdVec};

/// Which reachable blocks lie on every path to which others.
#[derive(Clone, Debug)]
pub struct Dominators {
    parent: IdVec<Block, Option<Block>>,
    /// A block dominates those whose range starts within its own.
    subtree: IdVec<Block, Range<u32>>,
}

impl Dominators {
    pub(super) fn new(cfg: &Cfg, reducible: bool) -> Self {
        let order = cfg.reverse_postorder();
        let mut rank = IdVec::filled(cfg.block_count(), 0);
        for (position, &block) in order.iter().enumerate() {
            rank[block] = position;
        }
        let mut parent: IdVec<Block, Option<Block>> = IdVec::filled(cfg.block_count(), None);
        loop {
            let mut changed = false;
            for &block in &order[1..] {
                let meet = |mut a: Block, mut b: Block| {
                    while a != b {
                        let later = if rank[a] > rank[b] { &mut a } else { &mut b };
                        *later = parent[*later].expect("only the entry has no dominator");
                    }
                    a
                };
                // Latest first: a block with many predecessors along a chain then costs one walk up it.
                let predecessors = cfg.predecessors(block).iter().rev().copied();
                let known =
                    predecessors.filter(|&from| from == Block::ENTRY || parent[from].is_some());
                let common = known.reduce(meet);
                changed |= std::mem::replace(&mut parent[block], common) != common;
            }
            // In a reducible graph, back edges change nothing.
            if reducible || !changed {
                break;
            }
        }
        Self { subtree: number_subtrees(order, &parent), parent }
    }

    /// The immediate dominator; `None` for the entry.
    pub fn parent(&self, block: Block) -> Option<Block> {
        self.parent[block]
    }

    /// Whether every path to `block` goes through `dominator`. A block dominates itself.
    pub fn dominates(&self, dominator: Block, block: Block) -> bool {
        !self.subtree[block].is_empty()
            && self.subtree[dominator].contains(&self.subtree[block].start)
    }
}

fn number_subtrees(
    order: &[Block],
    parent: &IdVec<Block, Option<Block>>,
) -> IdVec<Block, Range<u32>> {
    let mut size = IdVec::filled(parent.len(), 1);
    for &block in order.iter().rev() {
        if let Some(parent) = parent[block] {
            size[parent] += size[block];
        }
    }
    // While children are numbered, a range's end is its next free number.
    let mut subtree: IdVec<Block, Range<u32>> = IdVec::filled(parent.len(), 0..0);
    for &block in order {
        let start = parent[block].map_or(0, |parent| {
            subtree[parent].end += size[block];
            subtree[parent].end - size[block]
        });
        subtree[block] = start..start + 1;
    }
    subtree
}
