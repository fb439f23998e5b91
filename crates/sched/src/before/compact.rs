//! Orders a region so that it needs few registers.
//!
//! Two sweeps do it. From the bottom, an instruction sinks to its first user if that lengthens no more
//! lives than it shortens. From the top, one rises to its last operand on the same terms.

use sassafras_sm::PerFile;

use super::region::{Local, Region};

/// Fractions of a register count in these units.
const WHOLE: i32 = 16;

/// How the sweep from the bottom chooses. Each way is the best for some code.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Tactic {
    /// What is not free keeps the given order.
    Safe,
    /// The users of a value share the cost of making it live, and when nothing is free the sweep goes on
    /// with the shallowest operand of what it took last. That finishes one expression before it starts
    /// another, but can raise the pressure.
    ByExpression,
}

#[derive(Default)]
pub(super) struct Compactor {
    /// For each node: the edges that still hold it, and what taking it would add to the pressure.
    waits_for: Vec<u32>,
    growth: Vec<i32>,
    is_taken: Vec<bool>,
    free: Vec<u32>,
    ready: Vec<u32>,
    is_live: Vec<bool>,
    remaining: Vec<u32>,
    depths: Vec<u32>,
}

impl Compactor {
    fn start(
        &mut self,
        nodes: usize,
        waits_for: impl Fn(usize) -> usize,
        growth: impl Fn(usize) -> i32,
    ) {
        self.waits_for.clear();
        self.waits_for.extend((0..nodes).map(|node| waits_for(node) as u32));
        self.growth.clear();
        self.growth.extend((0..nodes).map(growth));
        self.is_taken.clear();
        self.is_taken.resize(nodes, false);
        self.free.clear();
        self.ready.clear();
    }

    fn note(&mut self, node: usize) {
        if self.waits_for[node] == 0 && self.growth[node] <= 0 {
            self.free.push(node as u32);
        }
    }

    fn pop(list: &mut Vec<u32>, is_taken: &[bool]) -> Option<usize> {
        std::iter::from_fn(|| list.pop()).map(|node| node as usize).find(|&node| !is_taken[node])
    }

    /// The sweep from the bottom.
    pub fn sink(&mut self, region: &Region, weights: PerFile<i32>, tactic: Tactic) -> Vec<u32> {
        let (dag, nodes) = (&region.dag, region.dag.len());
        let is_by_expression = tactic == Tactic::ByExpression;
        let cost = |it: &Local| {
            weights[it.file] * if is_by_expression { WHOLE / it.users as i32 } else { WHOLE }
        };
        let growth = |node| {
            let sources = region.uses(node).iter().map(|used| &region.locals[used.local as usize]);
            sources.filter(|it| !it.is_live_out).map(cost).sum::<i32>()
                - WHOLE * region.results(node).map(|it| weights[it.file]).sum::<i32>()
        };
        self.depths.clear();
        for node in (0..nodes).filter(|_| is_by_expression) {
            let above = dag.incoming(node).iter().map(|edge| self.depths[edge.node as usize] + 1);
            self.depths.push(above.max().unwrap_or(0));
        }
        self.start(nodes, |node| dag.outgoing(node).len(), growth);
        self.is_live.clear();
        self.is_live.extend(region.locals.iter().map(|it| it.is_live_out));
        (0..nodes - 1).for_each(|node| self.note(node));
        self.free.push(nodes as u32 - 1);

        let mut order = Vec::with_capacity(nodes);
        let mut given = (0..nodes).rev();
        while let Some(node) = Self::pop(&mut self.free, &self.is_taken)
            .or_else(|| Self::pop(&mut self.ready, &self.is_taken))
            .or_else(|| given.find(|&node| !self.is_taken[node]))
        {
            self.is_taken[node] = true;
            order.push(node as u32);
            for used in region.uses(node) {
                if !std::mem::replace(&mut self.is_live[used.local as usize], true) {
                    for user in region.users(used.local) {
                        self.growth[user] -= cost(&region.locals[used.local as usize]);
                        self.note(user);
                    }
                }
            }
            let first_ready = self.ready.len();
            for edge in dag.incoming(node) {
                self.waits_for[edge.node as usize] -= 1;
                self.note(edge.node as usize);
                if is_by_expression && self.waits_for[edge.node as usize] == 0 {
                    self.ready.push(edge.node);
                }
            }
            self.ready[first_ready..].sort_unstable_by_key(|&it| (!self.depths[it as usize], it));
        }
        order.reverse();
        order
    }

    /// The sweep from the top. `given` is a legal order.
    pub fn raise(&mut self, region: &Region, weights: PerFile<i32>, given: &[u32]) -> Vec<u32> {
        let (dag, nodes) = (&region.dag, region.dag.len());
        let growth = |node| {
            let sources = region.uses(node).iter().map(|used| &region.locals[used.local as usize]);
            let dying = sources.filter(|it| it.users == 1 && !it.is_live_out);
            region.results(node).map(|it| weights[it.file]).sum::<i32>()
                - dying.map(|it| weights[it.file]).sum::<i32>()
        };
        // What has no operands is best where it has sunk to, even if its file has no weight.
        self.start(
            nodes,
            |node| dag.incoming(node).len(),
            |node| growth(node) + i32::from(region.uses(node).is_empty()),
        );
        self.waits_for[nodes - 1] += 1;
        self.remaining.clear();
        self.remaining.extend(region.locals.iter().map(|it| it.users));
        (0..nodes).rev().for_each(|node| self.note(node));

        let mut order = Vec::with_capacity(nodes);
        let mut given = given.iter().map(|&node| node as usize);
        while let Some(node) = Self::pop(&mut self.free, &self.is_taken)
            .or_else(|| given.find(|&node| !self.is_taken[node]))
        {
            self.is_taken[node] = true;
            order.push(node as u32);
            for used in region.uses(node) {
                let it = &region.locals[used.local as usize];
                self.remaining[used.local as usize] -= 1;
                if self.remaining[used.local as usize] == 1
                    && !it.is_live_out
                    && let Some(last) = region.users(used.local).find(|&user| !self.is_taken[user])
                {
                    self.growth[last] -= weights[it.file];
                    self.note(last);
                }
            }
            for edge in dag.outgoing(node) {
                self.waits_for[edge.node as usize] -= 1;
                self.note(edge.node as usize);
            }
        }
        order
    }

    /// How far an order goes past the limits: at its worst point, then summed over all.
    pub fn excess(
        &mut self,
        region: &Region,
        order: &[u32],
        mut live: PerFile<i32>,
        cost: impl Fn(&PerFile<i32>) -> i32,
    ) -> (i32, i64) {
        self.is_live.clear();
        self.is_live.extend(region.locals.iter().map(|it| it.is_live_out));
        let (mut worst, mut total) = (0, 0);
        for &node in order.iter().rev() {
            region.results(node as usize).for_each(|result| live[result.file] -= 1);
            for used in region.uses(node as usize) {
                let was_live = std::mem::replace(&mut self.is_live[used.local as usize], true);
                live[region.locals[used.local as usize].file] += i32::from(!was_live);
            }
            let excess = cost(&live);
            (worst, total) = (worst.max(excess), total + i64::from(excess));
        }
        (worst, total)
    }
}
