//! Sets each instruction's stall so that fixed latencies are met on every path.
//!
//! For each instruction, every path is walked backward until the stalls on it add up to more than any
//! latency. What is missing goes to the instruction just before, which can always carry it, since no
//! latency exceeds [`MAX_STALL`]. Stalls only grow, so a distance that is met stays met. Paths over
//! back edges are left until the stalls at the bottom of their loops are known.

use sassafras_isa::{Instruction, Opcode};
use sassafras_sm::{MAX_STALL, Reader, SCOREBOARD_DELAY, Sm};

use crate::access::{Access, Accesses, write_after_write};
use crate::graph::{Graph, falls_through};

/// ptxas lets the scheduler leave the warp at any longer stall.
const LONGEST_KEPT_STALL: u8 = 10;

pub(crate) fn assign(code: &mut [Instruction], graph: &Graph, accesses: &Accesses, sm: Sm) {
    code.iter_mut()
        .for_each(|instruction| instruction.control.stall = instruction.least_stall(sm).max(1));
    let mut walker =
        Walker { code, graph, accesses, sm, follows_back_edges: false, met_back_edge: false };
    let mut near_loop_tops = Vec::new();
    for at in 0..walker.code.len() {
        walker.satisfy(at);
        near_loop_tops.extend(std::mem::take(&mut walker.met_back_edge).then_some(at));
    }
    walker.follows_back_edges = true;
    near_loop_tops.into_iter().for_each(|at| walker.satisfy(at));
    code.iter_mut().for_each(|instruction| {
        instruction.control.keep_warp = instruction.control.stall <= LONGEST_KEPT_STALL
    });
}

struct Walker<'a> {
    code: &'a mut [Instruction],
    graph: &'a Graph,
    accesses: &'a Accesses,
    sm: Sm,
    follows_back_edges: bool,
    met_back_edge: bool,
}

impl Walker<'_> {
    fn satisfy(&mut self, at: usize) {
        self.for_predecessors(at, |walker, before| {
            let missing = walker.shortfall(at, before, 0);
            walker.code[before].control.stall += missing;
        });
    }

    fn for_predecessors(&mut self, at: usize, mut visit: impl FnMut(&mut Self, usize)) {
        if at > 0 && falls_through(&self.code[at - 1]) {
            visit(self, at - 1);
        }
        for source in self.graph.branches_to(at) {
            if source < at || self.follows_back_edges {
                visit(self, source);
            } else {
                self.met_back_edge = true;
            }
        }
    }

    /// The most cycles that `later` lacks on a path back through `earlier`, which the instructions
    /// between the two already put `between` cycles away.
    fn shortfall(&mut self, later: usize, mut earlier: usize, between: u8) -> u8 {
        let (mut distance, mut missing) = (between, 0);
        loop {
            distance += self.code[earlier].control.stall;
            if distance >= MAX_STALL {
                return missing;
            }
            missing = missing.max(self.least_distance(earlier, later).saturating_sub(distance));
            if distance + self.quiet_before(earlier) >= MAX_STALL {
                return missing;
            }
            if earlier == 0 || self.graph.is_target(earlier) {
                self.for_predecessors(earlier, |walker, before| {
                    missing = missing.max(walker.shortfall(later, before, distance))
                });
                return missing;
            }
            earlier -= 1;
        }
    }

    /// Cycles before an instruction in which no register was touched, on any path. A call and its stall
    /// lie before a callee, which spares each return a walk back to every call.
    fn quiet_before(&self, at: usize) -> u8 {
        let call = self.graph.branches_to(at).next().map(|source| &self.code[source]);
        call.filter(|call| call.opcode == Opcode::Call)
            .map_or(0, |call| call.least_stall(self.sm) + 1)
    }

    fn least_distance(&self, earlier: usize, later: usize) -> u8 {
        let (accesses, sm) = (self.accesses, self.sm);
        let (first, second) = (accesses.footprint(earlier), accesses.footprint(later));
        let control = &self.code[earlier].control;
        let mut scoreboards = control.write_scoreboard.iter().chain(&control.read_scoreboard);
        let is_awaited =
            scoreboards.any(|scoreboard| self.code[later].control.wait_mask >> scoreboard & 1 == 1);
        let mut least = if is_awaited { SCOREBOARD_DELAY } else { 0 };
        if first.write_bits & (second.read_bits | second.write_bits)
            | first.read_bits & second.write_bits
            == 0
        {
            return least;
        }

        let among = |list: &[Access], access: &Access| {
            list.iter().any(|other| other.number() == access.number())
        };
        for read in
            accesses.reads(later).iter().filter(|read| among(accesses.writes(earlier), read))
        {
            let reader = Reader { pipe: second.pipe, is_guard: read.is_guard };
            least =
                least.max(sm.read_after_write(read.file, first.pipe, reader) + sm.latency_margin());
        }
        for write in accesses.writes(later) {
            if among(accesses.writes(earlier), write) {
                least = least.max(write_after_write(
                    sm,
                    write.file,
                    [&self.code[earlier], &self.code[later]],
                ));
            }
            if among(accesses.reads(earlier), write) {
                least = least.max(sm.write_after_read(write.file, first.pipe, second.pipe));
            }
        }
        least
    }
}
