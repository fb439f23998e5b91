//! The loop forest, and the block order that says which lanes run together.
//!
//! Each target of a back edge heads a cycle: the blocks below it in the depth-first walk that reach
//! it again (Havlak, "Nesting of Reducible and Irreducible Loops"). A loop with a declared merge point
//! also owns the blocks on the way from the cycle to that point, such as a vote before a `break`.
//!
//! [`Loops::order`] is topological but for back edges, and keeps each loop in one piece. A warp
//! that always runs the earliest block at which lanes wait, and holds lanes that took a back edge
//! until that loop's last block is past, has the portable IR's maximal reconvergence.

use std::ops::Range;

use super::Cfg;
use crate::{Block, Function, IdVec, Loop, root};

/// One loop.
#[derive(Clone, Debug)]
pub struct LoopData {
    pub header: Block,
    pub parent: Option<Loop>,
    /// 1 for an outermost loop.
    pub depth: u32,
    /// Where its blocks, and those of its inner loops, lie in [`Loops::order`].
    pub span: Range<u32>,
    /// It, or a loop around it, can be entered at more than one block.
    pub irreducible: bool,
}

/// The loops of a function.
#[derive(Clone, Debug)]
pub struct Loops {
    loops: IdVec<Loop, LoopData>,
    innermost: IdVec<Block, Option<Loop>>,
    order: Vec<Block>,
    position: IdVec<Block, u32>,
}

impl Loops {
    pub(super) fn new(function: &Function, cfg: &Cfg) -> Self {
        let mut loops = Self {
            loops: IdVec::default(),
            innermost: IdVec::filled(cfg.block_count(), None),
            order: cfg.reverse_postorder().to_vec(),
            position: IdVec::filled(cfg.block_count(), u32::MAX),
        };
        loops.find_cycles(cfg);
        if !loops.loops.is_empty() {
            loops.extend_to_merge_points(function, cfg);
        }
        loops.lay_out(cfg);
        loops
    }

    /// The reachable blocks. Each comes after its dominators.
    pub fn order(&self) -> &[Block] {
        &self.order
    }

    /// Where a reachable block is in [`Self::order`].
    pub fn position(&self, block: Block) -> u32 {
        self.position[block]
    }

    pub fn all(&self) -> &IdVec<Loop, LoopData> {
        &self.loops
    }

    pub fn innermost(&self, block: Block) -> Option<Loop> {
        self.innermost[block]
    }

    /// The loop of which `block` is the header.
    pub fn headed_by(&self, block: Block) -> Option<Loop> {
        self.innermost[block].filter(|&id| self.loops[id].header == block)
    }

    /// The loops around a block, innermost first.
    pub fn around(&self, block: Block) -> impl Iterator<Item = Loop> {
        std::iter::successors(self.innermost[block], |&id| self.loops[id].parent)
    }

    /// The loops that an edge leaves, innermost first.
    pub fn left_by(&self, from: Block, to: Block) -> impl Iterator<Item = Loop> {
        self.around(from).take_while(move |&id| !self.contains(id, to))
    }

    pub fn contains(&self, id: Loop, block: Block) -> bool {
        self.loops[id].span.contains(&self.position[block])
    }

    pub fn depth(&self, block: Block) -> u32 {
        self.depth_of(self.innermost[block])
    }

    pub fn in_irreducible(&self, block: Block) -> bool {
        self.innermost[block].is_some_and(|id| self.loops[id].irreducible)
    }

    pub fn is_reducible(&self) -> bool {
        !self.loops.values().any(|data| data.irreducible)
    }

    fn depth_of(&self, id: Option<Loop>) -> u32 {
        id.map_or(0, |id| self.loops[id].depth)
    }

    fn find_cycles(&mut self, cfg: &Cfg) {
        // The outermost cycle found so far around each cycle, with paths compressed.
        let mut outermost: IdVec<Loop, Loop> = IdVec::default();
        // The blocks outside each cycle that lead into it.
        let mut entered_from: IdVec<Loop, Vec<Block>> = IdVec::default();
        let mut pending = Vec::new();
        for &header in cfg.preorder().iter().rev() {
            pending.extend(cfg.latches(header));
            if pending.is_empty() {
                continue;
            }
            let id = self.loops.push(LoopData {
                header,
                parent: None,
                depth: 0,
                span: 0..0,
                irreducible: false,
            });
            outermost.push(id);
            self.innermost[header] = Some(id);
            let mut outside: Vec<Block> = cfg.forward_predecessors(header).collect();
            while let Some(block) = pending.pop() {
                if !cfg.is_back_edge(block, header) {
                    self.loops[id].irreducible = true;
                    outside.push(block);
                } else if let Some(inner) = self.innermost[block] {
                    let inner = root(&mut outermost, inner);
                    if inner != id {
                        self.loops[inner].parent = Some(id);
                        outermost[inner] = id;
                        pending.append(&mut entered_from[inner]);
                    }
                } else {
                    self.innermost[block] = Some(id);
                    pending.extend(cfg.predecessors(block));
                }
            }
            entered_from.push(outside);
        }
    }

    /// Moves each block into the loops that it has left the cycle of but not yet merged out of.
    /// Also sets depths, and passes irreducibility inward.
    fn extend_to_merge_points(&mut self, function: &Function, cfg: &Cfg) {
        // For each merge or continue point: the depth of the loop that it belongs in.
        let mut depth_limit = IdVec::filled(cfg.block_count(), u32::MAX);
        for &block in cfg.reverse_postorder() {
            let headed = self.headed_by(block);
            let cycle = headed.map_or(self.innermost[block], |id| self.loops[id].parent);
            let mut owner = cycle;
            let in_irreducible = cycle.is_some_and(|id| self.loops[id].irreducible);
            // An empty latch belongs to its cycle, and a callee's lanes return after all its loops.
            let stays_put = function.blocks[block].insts.len() == 1
                && match function.successors(block)[..] {
                    [] => function.is_callee,
                    [to] => cfg.is_back_edge(block, to),
                    _ => false,
                };
            if !in_irreducible && !stays_put {
                let owners = cfg.forward_predecessors(block).map(|from| self.innermost[from]);
                owner = owners.reduce(|a, b| self.common(a, b)).flatten();
                while let Some(id) = owner.filter(|_| owner != cycle) {
                    let data = &self.loops[id];
                    let has_merge =
                        function.blocks[data.header].merge.is_some() && !data.irreducible;
                    if has_merge && data.depth <= depth_limit[block] {
                        break;
                    }
                    owner = data.parent;
                }
            }

            let depth = self.depth_of(owner);
            if let Some(id) = headed {
                let data = &mut self.loops[id];
                (data.parent, data.depth) = (owner, depth + 1);
                data.irreducible |= in_irreducible;
            } else {
                self.innermost[block] = owner;
            }
            let data = &function.blocks[block];
            for (point, limit) in [(data.merge, depth), (data.continue_at, self.depth(block))] {
                if let Some(point) = point {
                    depth_limit[point] = depth_limit[point].min(limit);
                }
            }
        }
    }

    /// The innermost loop around both.
    fn common(&self, mut a: Option<Loop>, mut b: Option<Loop>) -> Option<Loop> {
        while a != b {
            let deeper = if self.depth_of(a) > self.depth_of(b) { &mut a } else { &mut b };
            *deeper = deeper.and_then(|id| self.loops[id].parent);
        }
        a
    }

    /// Reverse postorder, with each loop's blocks pulled up behind its header.
    fn lay_out(&mut self, cfg: &Cfg) {
        let mut size = IdVec::filled(self.loops.len(), 0);
        for &block in cfg.reverse_postorder().iter().rev() {
            let Some(id) = self.innermost[block] else { continue };
            size[id] += 1;
            if let Some(parent) = self.loops[id].parent.filter(|_| self.loops[id].header == block) {
                size[parent] += size[id];
            }
        }
        // While blocks are placed, a span's end is its next free position.
        let mut top_level = 0;
        for &block in cfg.reverse_postorder() {
            let headed = self.headed_by(block);
            let owner = headed.map_or(self.innermost[block], |id| self.loops[id].parent);
            let next = owner.map_or(&mut top_level, |id| &mut self.loops[id].span.end);
            let position = *next;
            *next += headed.map_or(1, |id| size[id]);
            if let Some(id) = headed {
                self.loops[id].span = position..position + 1;
            }
            self.position[block] = position;
            self.order[position as usize] = block;
        }
    }
}
