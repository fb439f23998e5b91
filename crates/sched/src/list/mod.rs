//! The list scheduler that both scheduling passes use.
//!
//! It plays one warp's issue from the top, and each time takes the instruction that can start first.
//! Among equals it takes the most urgent. Urgency is the longest path to the end, where each node also
//! counts the issue slots that follow it in the given order. So that order changes only as far as
//! latency asks, and keeps its low register pressure.
//!
//! The first node that has not been taken is the *frontier*. It can always go next, so whatever a
//! [`Room`] refuses, the scheduler cannot get stuck.

mod dag;

use sassafras_sm::{Pipe, Sm};

pub(crate) use self::dag::Dag;

/// Longer runs are scheduled in parts, so that the tables stay in the cache. No instruction moves far, so
/// only the waits next to a cut can suffer.
pub(crate) const LONGEST_RUN: usize = 8192;

/// Gives each place the item that `order` names for it, with no second copy of the items.
pub(crate) fn reorder<T>(items: &mut [T], order: &[u32], is_placed: &mut Vec<bool>) {
    is_placed.clear();
    is_placed.resize(items.len(), false);
    for start in 0..items.len() {
        let mut at = start;
        while !std::mem::replace(&mut is_placed[at], true) && order[at] as usize != start {
            items.swap(at, order[at] as usize);
            at = order[at] as usize;
        }
    }
}

/// Says which nodes may go ahead of the frontier.
pub(crate) trait Room {
    /// `Err` holds the frontier at which to ask again.
    fn admits(&self, node: usize, frontier: usize) -> Result<(), usize>;
    fn take(&mut self, node: usize, frontier: usize);
}

/// For code that has its registers.
pub(crate) struct Unlimited;

impl Room for Unlimited {
    fn admits(&self, _: usize, _: usize) -> Result<(), usize> {
        Ok(())
    }

    fn take(&mut self, _: usize, _: usize) {}
}

#[derive(Clone, Copy, Default)]
struct Node {
    urgency: u32,
    /// The cycle at which the operands so far are there.
    earliest: u32,
    /// Incoming edges from nodes that have not been taken.
    waits_for: u32,
    is_taken: bool,
}

/// A node that only waits for time to pass, or for room.
#[derive(Clone, Copy)]
struct Candidate {
    node: u32,
    urgency: u32,
    earliest: u32,
    /// The least frontier at which it is considered.
    from_frontier: u32,
    unit: u8,
}

#[derive(Default)]
pub(crate) struct Scheduler {
    nodes: Vec<Node>,
    candidates: Vec<Candidate>,
    order: Vec<u32>,
}

/// The units that take more than a cycle over a warp, each with those cycles.
fn unit(pipe: Pipe) -> (u8, u32) {
    match pipe {
        Pipe::Alu | Pipe::Select | Pipe::Add64 | Pipe::Compare64 => (1, 2),
        Pipe::Special => (2, 4),
        Pipe::Shared | Pipe::Memory => (3, 2),
        _ => (0, 1),
    }
}
const UNITS: usize = 4;

impl Scheduler {
    /// An order of the nodes, in which the last stays last. None goes more than `window` places
    /// ahead of the frontier.
    pub fn order(&mut self, dag: &Dag, sm: Sm, window: usize, room: &mut impl Room) -> &[u32] {
        self.weigh(dag, sm);
        self.order.clear();
        self.candidates.clear();
        let last = dag.len() - 1;
        let (mut frontier, mut seen, mut now) = (0, 0, 0);
        let mut free_at = [0; UNITS];
        while frontier < last {
            while seen < last.min(frontier + window) {
                self.offer(dag, seen);
                seen += 1;
            }
            let Candidate { node, earliest, .. } = self.choose(frontier, now, &free_at, room);
            let (node, (unit, interval)) = (node as usize, unit(dag.pipes[node as usize]));
            let start = earliest.max(now).max(free_at[usize::from(unit)]);
            (now, free_at[usize::from(unit)]) = (start + 1, start + interval);
            room.take(node, frontier);
            self.order.push(node as u32);
            self.nodes[node].is_taken = true;
            for edge in dag.outgoing(node) {
                let next = &mut self.nodes[edge.node as usize];
                next.earliest = next.earliest.max(start + u32::from(edge.latency));
                next.waits_for -= 1;
                if (edge.node as usize) < seen {
                    self.offer(dag, edge.node as usize);
                }
            }
            while self.nodes[frontier].is_taken {
                frontier += 1;
            }
        }
        self.order.push(last as u32);
        &self.order
    }

    fn weigh(&mut self, dag: &Dag, sm: Sm) {
        self.nodes.clear();
        self.nodes.resize(dag.len(), Node::default());
        for node in (0..dag.len()).rev() {
            let paths = dag.outgoing(node).iter();
            let paths =
                paths.map(|edge| self.nodes[edge.node as usize].urgency + u32::from(edge.latency));
            // A result that is read after the end is needed soon after it.
            let own = (dag.len() - node) as u32;
            let urgency = paths.fold(own.max(sm.typical_latency(dag.pipes[node]).into()), u32::max);
            self.nodes[node] =
                Node { urgency, waits_for: dag.incoming(node).len() as u32, ..Node::default() };
        }
    }

    fn offer(&mut self, dag: &Dag, node: usize) {
        if let Node { urgency, earliest, waits_for: 0, .. } = self.nodes[node] {
            let (unit, _) = unit(dag.pipes[node]);
            self.candidates.push(Candidate {
                node: node as u32,
                urgency,
                earliest,
                from_frontier: 0,
                unit,
            });
        }
    }

    fn choose(
        &mut self,
        frontier: usize,
        now: u32,
        free_at: &[u32; UNITS],
        room: &impl Room,
    ) -> Candidate {
        loop {
            let (mut best, mut least) = (0, (u64::MAX, 0));
            for (at, it) in self.candidates.iter().enumerate() {
                let start = it.earliest.max(now).max(free_at[usize::from(it.unit) % UNITS]);
                let rank = (u64::from(start) << 32 | u64::from(!it.urgency), it.node);
                if it.from_frontier as usize <= frontier && rank < least {
                    (best, least) = (at, rank);
                }
            }
            let node = self.candidates[best].node as usize;
            match if node == frontier { Ok(()) } else { room.admits(node, frontier) } {
                Ok(()) => return self.candidates.swap_remove(best),
                Err(later) => {
                    self.candidates[best].from_frontier = later.clamp(frontier + 1, node) as u32
                }
            }
        }
    }
}
