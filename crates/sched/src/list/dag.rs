//! The dependences among a run of instructions, each with the cycles that it should be given.

use sassafras_sm::{Pipe, Reader, RegFile, Sm};

#[derive(Clone, Copy)]
pub(crate) struct Edge {
    pub node: u32,
    pub latency: u16,
}

/// Nodes are numbered in an order that is legal, so every edge leads to a higher number.
#[derive(Default)]
pub(crate) struct Dag {
    pub pipes: Vec<Pipe>,
    /// Where each node's incoming edges start, and likewise its outgoing ones.
    incoming_starts: Vec<u32>,
    incoming: Vec<Edge>,
    outgoing_starts: Vec<u32>,
    outgoing: Vec<Edge>,
}

impl Dag {
    pub fn clear(&mut self) {
        self.pipes.clear();
        self.incoming_starts.clear();
        self.incoming.clear();
    }

    pub fn len(&self) -> usize {
        self.pipes.len()
    }

    pub fn add_node(&mut self, pipe: Pipe) -> u32 {
        self.incoming_starts.push(self.incoming.len() as u32);
        self.pipes.push(pipe);
        self.pipes.len() as u32 - 1
    }

    /// Makes the newest node follow `node`.
    pub fn depend_on(&mut self, node: u32, latency: u16) {
        debug_assert!((node as usize) < self.len() - 1);
        self.incoming.push(Edge { node, latency });
    }

    /// Makes the newest node read a register of `file` that `writer` writes.
    pub fn read_from(&mut self, writer: u32, file: RegFile, is_guard: bool, sm: Sm) {
        let (from, pipe) = (self.pipes[writer as usize], self.pipes[self.len() - 1]);
        let latency = match sm.needs_scoreboard(from) {
            true => sm.typical_latency(from),
            false => (sm.read_after_write(file, from, Reader { pipe, is_guard })
                + sm.latency_margin())
            .into(),
        };
        self.depend_on(writer, latency);
    }

    /// Ends the building. Only then can edges be asked for.
    pub fn finish(&mut self) {
        self.incoming_starts.push(self.incoming.len() as u32);
        self.outgoing_starts.clear();
        self.outgoing_starts.resize(self.len() + 1, 0);
        self.incoming.iter().for_each(|edge| self.outgoing_starts[edge.node as usize] += 1);
        for node in 0..self.len() {
            self.outgoing_starts[node + 1] += self.outgoing_starts[node];
        }
        self.outgoing.clear();
        self.outgoing.extend_from_slice(&self.incoming);
        for node in (0..self.len()).rev() {
            for at in self.incoming_starts[node]..self.incoming_starts[node + 1] {
                let Edge { node: from, latency } = self.incoming[at as usize];
                let start = &mut self.outgoing_starts[from as usize];
                *start -= 1;
                self.outgoing[*start as usize] = Edge { node: node as u32, latency };
            }
        }
    }

    pub fn incoming(&self, node: usize) -> &[Edge] {
        &self.incoming[self.incoming_starts[node] as usize..self.incoming_starts[node + 1] as usize]
    }

    pub fn outgoing(&self, node: usize) -> &[Edge] {
        &self.outgoing[self.outgoing_starts[node] as usize..self.outgoing_starts[node + 1] as usize]
    }
}
