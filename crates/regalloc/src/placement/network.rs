//! A Hopfield network that decides, for one value, which bundles have it in a register.
//!
//! A node's bias is what is saved by having the value in a register there, and a link's weight is what
//! it costs if its two nodes differ. Each node in turn takes the side that its bias and its neighbours
//! pull it to. Every change lowers the total cost, so the network settles, in a local minimum.
//!
//! Small networks, which most are, get the exact answer from [`cut`] in about the same time.

mod cut;

use std::collections::VecDeque;

use sassafras_ir::root;

/// A node stays undecided unless the pull on it is this share of all that pulls, so that rounding
/// cannot make it swing.
const DEAD_ZONE: f64 = 1.0 / 8192.0;
/// The updates that a node gets, on average, before the network is taken as it is.
const MAX_ROUNDS: usize = 10;
/// The time of a cut grows faster than its network.
const MAX_CUT_NODES: usize = 64;

#[derive(Clone, Copy, Default)]
struct Node {
    bias: f64,
    must_spill: bool,
    /// 1 for a register, -1 for a spill, and 0 while undecided, which counts as a spill.
    side: i8,
    is_queued: bool,
    /// Its latest entry in [`Network::arcs`].
    arcs: Option<u32>,
    /// The arc by which the current search of a cut came here.
    reached_by: Option<u32>,
}

/// One direction of a link, in its node's list.
#[derive(Clone, Copy)]
struct Arc {
    to: u32,
    weight: f64,
    next: Option<u32>,
}

#[derive(Clone, Default)]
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

    pub fn solve(&mut self) {
        self.queue.clear();
        if self.nodes.len() <= MAX_CUT_NODES { self.cut() } else { self.settle() }
    }

    /// Nodes that a hot loop links cannot change sides one by one, so they start on the same one. From
    /// the heaviest link down, two groups become one unless each pulls its own way harder than the link.
    fn start_in_groups(&mut self) {
        let pull = |node: &Node| if node.must_spill { f64::NEG_INFINITY } else { node.bias };
        let mut pulls: Vec<f64> = self.nodes.iter().map(pull).collect();
        let mut groups = (0..self.nodes.len()).collect::<Vec<usize>>();
        let mut links: Vec<&[Arc]> = self.arcs.chunks(2).collect();
        links.sort_by(|a, b| b[0].weight.total_cmp(&a[0].weight));
        for link in links {
            let [a, b] = [0, 1].map(|end| root(&mut groups, link[end].to as usize));
            let opposed = pulls[a].max(pulls[b]).min(-pulls[a].min(pulls[b]));
            if a != b && opposed <= link[0].weight {
                groups[a] = b;
                pulls[b] += pulls[a];
            }
        }
        for (index, node) in self.nodes.iter_mut().enumerate() {
            node.side =
                pulls[root(&mut groups, index)].partial_cmp(&0.0).map_or(0, |side| side as i8);
        }
    }

    fn settle(&mut self) {
        self.start_in_groups();
        for (index, node) in self.nodes.iter_mut().enumerate() {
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
mod tests;
