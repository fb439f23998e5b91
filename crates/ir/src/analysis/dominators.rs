//! The dominator tree, by the simple form of Lengauer and Tarjan's "A Fast Algorithm for Finding
//! Dominators in a Flowgraph". No shape of graph makes that quadratic.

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
    pub(super) fn new(cfg: &Cfg) -> Self {
        let mut parent: IdVec<Block, Option<Block>> = IdVec::filled(cfg.block_count(), None);
        for (&block, node) in cfg.preorder().iter().zip(Forest::solve(cfg)).skip(1) {
            parent[block] = Some(cfg.preorder()[node.dominator]);
        }
        Self { subtree: number_subtrees(cfg.reverse_postorder(), &parent), parent }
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

/// A block. All are named by their preorder numbers.
#[derive(Clone, Copy)]
struct Node {
    /// The earliest block with a path to this one through later blocks alone.
    semidominator: usize,
    dominator: usize,
    /// Towards the root of its tree in the forest. A root has itself.
    ancestor: usize,
    /// The block with the earliest semidominator from here up to, but not with, `ancestor`.
    least: usize,
    /// The blocks that wait with this as their semidominator form a list, which 0 ends.
    first_waiting: usize,
    next_waiting: usize,
}

/// The part of the depth-first tree that has been gone through, from its last block back.
struct Forest {
    nodes: Vec<Node>,
    path: Vec<usize>,
}

impl Forest {
    fn solve(cfg: &Cfg) -> Vec<Node> {
        let alone = |at| Node {
            semidominator: at,
            dominator: 0,
            ancestor: at,
            least: at,
            first_waiting: 0,
            next_waiting: 0,
        };
        let nodes = (0..cfg.preorder().len()).map(alone).collect();
        let mut forest = Self { nodes, path: Vec::new() };
        for (at, &block) in cfg.preorder().iter().enumerate().skip(1).rev() {
            forest.add(at, cfg.predecessors(block).iter().map(|&from| cfg.preorder_number(from)));
        }
        let mut nodes = forest.nodes;
        for at in 1..nodes.len() {
            if nodes[at].dominator != nodes[at].semidominator {
                nodes[at].dominator = nodes[nodes[at].dominator].dominator;
            }
        }
        nodes
    }

    fn add(&mut self, at: usize, predecessors: impl Iterator<Item = usize>) {
        let (mut parent, mut semidominator) = (0, at);
        for from in predecessors {
            // Of the predecessors that come earlier, the walk came from the last.
            parent = if from < at { parent.max(from) } else { parent };
            let least = self.least(from);
            semidominator = semidominator.min(self.nodes[least].semidominator);
        }
        let next_waiting = std::mem::replace(&mut self.nodes[semidominator].first_waiting, at);
        self.nodes[at] = Node { semidominator, ancestor: parent, next_waiting, ..self.nodes[at] };

        let mut waiting = std::mem::take(&mut self.nodes[parent].first_waiting);
        while waiting != 0 {
            // With an earlier semidominator on the way, it has the dominator of that block.
            let least = self.least(waiting);
            let is_bypassed = self.nodes[least].semidominator < parent;
            self.nodes[waiting].dominator = if is_bypassed { least } else { parent };
            waiting = self.nodes[waiting].next_waiting;
        }
    }

    /// The block with the earliest semidominator from `at` up to its root, or else that root itself.
    fn least(&mut self, at: usize) -> usize {
        let Self { nodes, path } = self;
        let mut upper = at;
        while nodes[nodes[upper].ancestor].ancestor != nodes[upper].ancestor {
            path.push(upper);
            upper = nodes[upper].ancestor;
        }
        while let Some(lower) = path.pop() {
            if nodes[nodes[upper].least].semidominator < nodes[nodes[lower].least].semidominator {
                nodes[lower].least = nodes[upper].least;
            }
            nodes[lower].ancestor = nodes[upper].ancestor;
            upper = lower;
        }
        nodes[at].least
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
