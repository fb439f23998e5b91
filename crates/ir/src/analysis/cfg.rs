//! Predecessors and a depth-first walk of the reachable blocks.

use std::ops::Range;

use crate::{Block, Function, IdVec, Lists};

/// The edges between reachable blocks.
#[derive(Clone, Debug)]
pub struct Cfg {
    predecessors: Lists<Block, Block>,
    reverse_postorder: Vec<Block>,
    preorder: Vec<Block>,
    /// The preorder numbers of a block and its descendants; empty if it is unreachable.
    subtree: IdVec<Block, Range<u32>>,
}

impl Cfg {
    pub fn new(function: &Function) -> Self {
        let count = function.blocks.len();
        // Read in one sweep, whose misses of the cache overlap. Those of the walk would not.
        let successors: IdVec<Block, _> =
            function.blocks.ids().map(|block| function.successors(block)).collect();
        let mut subtree = IdVec::filled(count, 0..0);
        let mut preorder = vec![Block::ENTRY];
        let mut postorder = Vec::with_capacity(count);
        subtree[Block::ENTRY] = 0..1;
        // The last successor is walked first, so that the first comes first in reverse postorder.
        let mut stack = vec![(Block::ENTRY, successors[Block::ENTRY].clone())];
        while let Some((block, ahead)) = stack.last_mut() {
            let number = preorder.len() as u32;
            match ahead.pop() {
                Some(next) if subtree[next].is_empty() => {
                    subtree[next] = number..number + 1;
                    preorder.push(next);
                    stack.push((next, successors[next].clone()));
                }
                Some(_) => {}
                None => {
                    subtree[*block].end = number;
                    postorder.push(*block);
                    stack.pop();
                }
            }
        }
        postorder.reverse();
        let edges_from = |&from: &Block| successors[from].iter().map(move |&to| (to, from));
        let edges: Vec<_> = postorder.iter().flat_map(edges_from).collect();
        Self {
            predecessors: Lists::group(count, &edges),
            reverse_postorder: postorder,
            preorder,
            subtree,
        }
    }

    /// How many blocks the function has, reachable or not.
    pub fn block_count(&self) -> usize {
        self.subtree.len()
    }

    /// In reverse postorder, once for each edge.
    pub fn predecessors(&self, block: Block) -> &[Block] {
        &self.predecessors[block]
    }

    /// The predecessors whose edge closes no cycle.
    pub fn forward_predecessors(&self, block: Block) -> impl DoubleEndedIterator<Item = Block> {
        self.predecessors(block)
            .iter()
            .copied()
            .filter(move |&from| !self.is_back_edge(from, block))
    }

    /// The predecessors whose edge closes a cycle.
    pub fn latches(&self, block: Block) -> impl Iterator<Item = Block> {
        self.predecessors(block).iter().copied().filter(move |&from| self.is_back_edge(from, block))
    }

    pub fn reverse_postorder(&self) -> &[Block] {
        &self.reverse_postorder
    }

    pub(super) fn preorder(&self) -> &[Block] {
        &self.preorder
    }

    /// Where a reachable block is in [`Self::preorder`].
    pub(super) fn preorder_number(&self, block: Block) -> usize {
        self.subtree[block].start as usize
    }

    pub fn is_reachable(&self, block: Block) -> bool {
        !self.subtree[block].is_empty()
    }

    /// Whether the walk reached `from` by way of `to`, so that an edge between them closes a cycle.
    pub fn is_back_edge(&self, from: Block, to: Block) -> bool {
        self.subtree[to].contains(&self.subtree[from].start)
    }
}
