//! The exact answer to a network, which is a minimum cut.
//!
//! A node that is biased toward a register has that much flow to give, one that is biased toward a spill
//! can take that much, and a link carries up to its weight. Once no more can flow, the nodes that the
//! flow which is left over still reaches are in a register. Paths are found breadth first.

use super::{Arc, Network};

/// Flow below this is rounding.
const NOTHING: f64 = 1e-9;

impl Network {
    /// Uses up the biases and the weights.
    pub(super) fn cut(&mut self) {
        self.nodes.iter_mut().filter(|node| node.must_spill).for_each(|node| node.bias = f64::MIN);
        self.nodes.iter_mut().for_each(|node| node.side = -1);
        for giver in 0..self.nodes.len() {
            while self.nodes[giver].side < 0 && self.nodes[giver].bias > NOTHING {
                let taker = self.search(giver);
                taker.into_iter().for_each(|taker| self.push_flow(giver, taker));
                for node in self.queue.drain(..) {
                    self.nodes[node].reached_by = None;
                    // With no taker in reach, no later path can lead through these nodes either.
                    self.nodes[node].side = if taker.is_some() { -1 } else { 1 };
                }
            }
        }
    }

    /// The nearest node that can take flow. Leaves all that it reached in the queue.
    fn search(&mut self, giver: usize) -> Option<usize> {
        self.queue.push_back(giver);
        let mut next = 0;
        while let Some(&node) = self.queue.get(next) {
            next += 1;
            if self.nodes[node].bias < -NOTHING {
                return Some(node);
            }
            let mut link = self.nodes[node].arcs;
            while let Some(at) = link {
                let Arc { to, weight, next } = self.arcs[at as usize];
                let there = &mut self.nodes[to as usize];
                if weight > NOTHING
                    && there.side < 0
                    && there.reached_by.is_none()
                    && to as usize != giver
                {
                    there.reached_by = Some(at);
                    self.queue.push_back(to as usize);
                }
                link = next;
            }
        }
        None
    }

    /// The two directions of a link are neighbours among the arcs.
    fn push_flow(&mut self, giver: usize, taker: usize) {
        let mut flow = self.nodes[giver].bias.min(-self.nodes[taker].bias);
        for is_pushing in [false, true] {
            let mut node = taker;
            while let Some(at) = self.nodes[node].reached_by.map(|at| at as usize) {
                if is_pushing {
                    self.arcs[at].weight -= flow;
                    self.arcs[at ^ 1].weight += flow;
                } else {
                    flow = flow.min(self.arcs[at].weight);
                }
                node = self.arcs[at ^ 1].to as usize;
            }
        }
        self.nodes[giver].bias -= flow;
        self.nodes[taker].bias += flow;
    }
}
