//! How many general registers are still free at each point of a function.
//!
//! Each block has a segment tree over its points, so a whole block is tested or taken at once, and a
//! part of it in logarithmic time.

use std::ops::Range;

use sassafras_ir::{Block, IdVec};

/// A node of so few points has no children: they are scanned.
const LEAF_POINTS: usize = 32;

pub(crate) struct Room {
    /// For each point, leaving out what the nodes above it have taken.
    free: Vec<i32>,
    nodes: Vec<Node>,
    roots: IdVec<Block, usize>,
}

#[derive(Clone, Default)]
struct Node {
    span: Range<u32>,
    /// The fewest free registers in the span, leaving out what its ancestors have taken.
    least: i32,
    /// What was taken from all of the span at once.
    taken: i32,
    halves: Option<[u32; 2]>,
}

impl Room {
    /// `blocks` gives the points of each block.
    pub fn new(free: Vec<i32>, blocks: impl Iterator<Item = Range<u32>>) -> Self {
        let mut room = Self { free, nodes: Vec::new(), roots: IdVec::default() };
        room.roots = blocks.map(|points| room.add_node(points)).collect();
        room
    }

    fn add_node(&mut self, span: Range<u32>) -> usize {
        let middle = span.start.midpoint(span.end);
        let halves = (span.len() > LEAF_POINTS)
            .then(|| [span.start..middle, middle..span.end].map(|half| self.add_node(half) as u32));
        self.nodes.push(Node { span, halves, ..Node::default() });
        self.update(self.nodes.len() - 1);
        self.nodes.len() - 1
    }

    /// Whether `count` registers are free at all of `points`, which are in `block`.
    pub fn has(&self, block: Block, points: Range<u32>, count: i32) -> bool {
        self.has_below(self.roots[block], &points, count)
    }

    pub fn take(&mut self, block: Block, points: Range<u32>, count: i32) {
        self.take_below(self.roots[block], &points, count);
    }

    fn has_below(&self, node: usize, points: &Range<u32>, count: i32) -> bool {
        let Node { span, least, taken, halves } = &self.nodes[node];
        let part = overlap(span, points);
        match halves {
            _ if *least >= count || part.is_empty() => true,
            _ if part.len() == span.len() => false,
            None => self.free[part].iter().all(|&free| free >= count + taken),
            Some(halves) => {
                halves.iter().all(|&half| self.has_below(half as usize, points, count + taken))
            }
        }
    }

    fn take_below(&mut self, node: usize, points: &Range<u32>, count: i32) {
        let own = &mut self.nodes[node];
        let part = overlap(&own.span, points);
        match own.halves {
            _ if part.is_empty() => return,
            _ if part.len() == own.span.len() => {
                own.taken += count;
                own.least -= count;
                return;
            }
            None => self.free[part].iter_mut().for_each(|free| *free -= count),
            Some(halves) => {
                halves.into_iter().for_each(|half| self.take_below(half as usize, points, count))
            }
        }
        self.update(node);
    }

    fn update(&mut self, node: usize) {
        let Node { span, taken, halves, .. } = &self.nodes[node];
        let least = match *halves {
            None => self.free[overlap(span, span)].iter().copied().fold(i32::MAX, i32::min),
            Some([low, high]) => {
                self.nodes[low as usize].least.min(self.nodes[high as usize].least)
            }
        };
        self.nodes[node].least = least - taken;
    }
}

fn overlap(a: &Range<u32>, b: &Range<u32>) -> Range<usize> {
    a.start.max(b.start) as usize..a.end.min(b.end) as usize
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn agrees_with_a_plain_array() {
        let mut random = fastrand::Rng::with_seed(1);
        for length in (1..300).step_by(7) {
            let mut free: Vec<i32> = (0..length).map(|_| random.i32(10..40)).collect();
            let mut room = Room::new(free.clone(), std::iter::once(0..length));
            for _ in 0..200 {
                let start = random.u32(..length);
                let (points, count) = (start..random.u32(start..=length), random.i32(1..4));
                let plain = &mut free[points.start as usize..points.end as usize];
                let fits = plain.iter().all(|&free| free >= count);
                assert_eq!(room.has(Block::ENTRY, points.clone(), count), fits);
                if fits {
                    plain.iter_mut().for_each(|free| *free -= count);
                    room.take(Block::ENTRY, points, count);
                }
            }
        }
    }
}
