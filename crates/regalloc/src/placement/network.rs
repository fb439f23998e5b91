//! A Hopfield network that decides, for one value, which bundles have it in a register.
//!
//! A node's bias is what is saved by having the value in a register there, and a link's weight is what
//! it costs if its two nodes differ. Each node in turn takes the side that its bias and its neighbours
//! pull it to. Every change lowers the total cost, so the network settles, in a local minimum.

use std::collections::VecDeque;

/// A node stays undecided unless the pull on it is this share of all that pulls, so that rounding
/// cannot make it swing.
const DEAD_ZONE: f64 = 1.0 / 8192.0;
/// The updates that a node gets, on average, before the network is taken as it is.
const MAX_ROUNDS: usize = 10;

#[derive(Clone, Copy, Default)]
struct Node {
    bias: f64,
    must_spill: bool,
    /// 1 for a register, -1 for a spill, and 0 while undecided, which counts as a spill.
    side: i8,
    is_queued: bool,
    /// Its latest entry in [`Network::arcs`].
    arcs: Option<u32>,
}

/// One direction of a link, in its node's list.
#[derive(Clone, Copy)]
struct Arc {
    to: u32,
    weight: f64,
    next: Option<u32>,
}

#[derive(Default)]
pub(super) struct Network {
    nodes: Vec<Node>,
    arcs: Vec<Arc>,
    queue: VecDeque<usize>,
}

impl Network {
    pub fn clear(&mut self) {
        self.nodes.clear();
        self.arcs.clear();
    }

    pub fn add_node(&mut self) -> usize {
        self.nodes.push(Node::default());
        self.nodes.len() - 1
    }

    /// Pulls the node toward a register, or with a negative `saving` toward a spill.
    pub fn bias(&mut self, node: usize, saving: f64) {
        self.nodes[node].bias += saving;
    }

    pub fn must_spill(&mut self, node: usize) {
        self.nodes[node].must_spill = true;
    }

    pub fn link(&mut self, a: usize, b: usize, weight: f64) {
        for (from, to) in [(a, b), (b, a)].into_iter().filter(|_| a != b) {
            let next = self.nodes[from].arcs.replace(self.arcs.len() as u32);
            self.arcs.push(Arc { to: to as u32, weight, next });
        }
    }

    pub fn in_register(&self, node: usize) -> bool {
        self.nodes[node].side > 0
    }

    pub fn settle(&mut self) {
        self.queue.clear();
        for (index, node) in self.nodes.iter_mut().enumerate() {
            node.side = -i8::from(node.must_spill);
            node.is_queued = true;
            self.queue.push_back(index);
        }
        // The surest nodes speak first, so that the weak ones follow them and not each other.
        let nodes = &self.nodes;
        self.queue
            .make_contiguous()
            .sort_by(|&a, &b| nodes[b].bias.abs().total_cmp(&nodes[a].bias.abs()));
        for _ in 0..MAX_ROUNDS * self.nodes.len() {
            let Some(node) = self.queue.pop_front() else { break };
            self.nodes[node].is_queued = false;
            let side = self.preferred_side(node);
            if std::mem::replace(&mut self.nodes[node].side, side) != side {
                for arc in neighbours(&self.arcs, self.nodes[node]) {
                    if !std::mem::replace(&mut self.nodes[arc.to as usize].is_queued, true) {
                        self.queue.push_back(arc.to as usize);
                    }
                }
            }
        }
    }

    fn preferred_side(&self, node: usize) -> i8 {
        let own = self.nodes[node];
        let (mut pull, mut scale) = (own.bias, own.bias.abs());
        for arc in neighbours(&self.arcs, own) {
            pull += arc.weight * f64::from(self.nodes[arc.to as usize].side);
            scale += arc.weight;
        }
        match pull {
            _ if own.must_spill => -1,
            pull if pull.abs() > DEAD_ZONE * scale => pull.signum() as i8,
            _ => own.side,
        }
    }
}

fn neighbours(arcs: &[Arc], node: Node) -> impl Iterator<Item = Arc> {
    let arc = |at: Option<u32>| at.map(|at| arcs[at as usize]);
    std::iter::successors(arc(node.arcs), move |last| arc(last.next))
}

#[cfg(test)]
mod exact;
