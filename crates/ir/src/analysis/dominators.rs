//! The dominator tree, by Cooper, Harvey and Kennedy's "A Simple, Fast Dominance Algorithm".
//!
//! Each block also has a pointer to a farther ancestor, as in Myers's random-access stack, so that a
//! walk up a long chain takes logarithmic time.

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

#[derive(Clone, Copy)]
struct Links {
    /// The position in reverse postorder.
    rank: u32,
    depth: u32,
    far: Block,
}

impl Links {
    const ROOT: Self = Self { rank: 0, depth: 0, far: Block::ENTRY };

    /// Two equal hops from the parent become one.
    fn below(parent: Block, all: &IdVec<Block, Self>) -> Self {
        let (near, middle) = (all[parent], all[all[parent].far]);
        let are_equal = near.depth - middle.depth == middle.depth - all[middle.far].depth;
        Self { depth: near.depth + 1, far: if are_equal { middle.far } else { parent }, ..near }
    }
}

impl Dominators {
    pub(super) fn new(cfg: &Cfg, reducible: bool) -> Self {
        let order = cfg.reverse_postorder();
        let mut links = IdVec::filled(cfg.block_count(), Links::ROOT);
        (0..).zip(order).for_each(|(rank, &block)| links[block].rank = rank);
        let mut parent: IdVec<Block, Option<Block>> = IdVec::filled(cfg.block_count(), None);
        loop {
            let mut changed = false;
            for &block in &order[1..] {
                let meet = |mut a: Block, mut b: Block| {
                    while a != b {
                        if links[a].rank < links[b].rank {
                            (a, b) = (b, a);
                        }
                        let far =
                            Some(links[a].far).filter(|&far| links[far].rank >= links[b].rank);
                        a = far.or(parent[a]).expect("only the entry has no dominator");
                    }
                    a
                };
                let predecessors = cfg.predecessors(block).iter().rev().copied();
                let known =
                    predecessors.filter(|&from| from == Block::ENTRY || parent[from].is_some());
                let common = known.reduce(meet);
                changed |= std::mem::replace(&mut parent[block], common) != common;
                let above = common.expect("a predecessor comes earlier in the order");
                links[block] = Links { rank: links[block].rank, ..Links::below(above, &links) };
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
