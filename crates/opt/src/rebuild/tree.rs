//! The dominator tree of a function that is still being built.

use sassafras_ir::{Block, IdVec};

/// Grows by leaves. It keeps the path to the current block, which answers queries in one step.
pub(crate) struct Tree {
    parents: IdVec<Block, Block>,
    depths: IdVec<Block, u32>,
    path: Vec<Block>,
}

impl Tree {
    /// Holds the entry block, which is current.
    pub fn new() -> Self {
        Self {
            parents: IdVec::filled(1, Block::ENTRY),
            depths: IdVec::filled(1, 0),
            path: vec![Block::ENTRY],
        }
    }

    /// Adds the next block.
    pub fn add(&mut self, parent: Block) {
        self.parents.push(parent);
        self.depths.push(self.depths[parent] + 1);
    }

    pub fn enter(&mut self, mut block: Block) {
        self.path.resize(self.depths[block] as usize + 1, Block::ENTRY);
        while !self.dominates_current(block) {
            self.path[self.depths[block] as usize] = block;
            block = self.parents[block];
        }
    }

    pub fn dominates_current(&self, block: Block) -> bool {
        self.path.get(self.depths[block] as usize) == Some(&block)
    }

    /// The nearest block that dominates both.
    pub fn common(&self, mut a: Block, mut b: Block) -> Block {
        while a != b {
            let deeper = if self.depths[a] > self.depths[b] { &mut a } else { &mut b };
            *deeper = self.parents[*deeper];
        }
        a
    }
}
