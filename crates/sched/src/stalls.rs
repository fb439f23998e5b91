//! Sets each instruction's stall so that fixed latencies are met on every path.
//!
//! For each instruction, every path is walked backward until the stalls on it add up to more than any
//! latency. What is missing goes to the instruction just before, which can always carry it, since no
//! latency exceeds [`MAX_STALL`]. Stalls only grow, so a distance that is met stays met. Paths over
//! back edges are left until the stalls at the bottom of their loops are known.

use sassafras_isa::{Guard, Instruction, Opcode};
use sassafras_sm::{MAX_STALL, Reader, SCOREBOARD_DELAY, Sm};

use crate::access::{Access, Accesses};
use crate::graph::{Graph, falls_through};

/// ptxas lets the scheduler leave the warp at any longer stall.
const LONGEST_KEPT_STALL: u8 = 10;
/// A callee with more calls waits out any latency, or each return would be held against each call.
const MOST_CALLS_WALKED: usize = 32;

/// What a walk needs of each instruction that it passes, packed for speed.
#[derive(Clone, Copy)]
struct Step {
    /// A bit for each register's number modulo 64, to rule most pairs of instructions out at once.
    read_bits: u64,
    write_bits: u64,
    needs_distance: bool,
    /// The scoreboards that it sets.
    signals: u8,
    stall: u8,
    /// Something other than the instruction before leads here, or that does not.
    starts_run: bool,
}

pub(crate) fn assign(code: &mut [Instruction], graph: &Graph, accesses: &Accesses, sm: Sm) {
    let step = |(at, instruction): (usize, &Instruction)| {
        let control = instruction.control;
        let bits = |list: &[Access]| list.iter().fold(0, |bits, it| bits | 1 << (it.number() % 64));
        let bit = |scoreboard: Option<u8>| scoreboard.map_or(0, |scoreboard| 1 << scoreboard);
        Step {
            read_bits: bits(accesses.reads(at)),
            write_bits: bits(accesses.writes(at)),
            needs_distance: sm.needs_distance(accesses.pipe(at)),
            signals: bit(control.write_scoreboard) | bit(control.read_scoreboard),
            stall: instruction.least_stall(sm).max(1),
            starts_run: at == 0 || graph.is_target(at) || !falls_through(&code[at - 1]),
        }
    };
    let steps = code.iter().enumerate().map(step).collect();
    let mut walker = Walker {
        code,
        steps,
        graph,
        accesses,
        sm,
        follows_back_edges: false,
        met_back_edge: false,
    };
    let mut near_loop_tops = Vec::new();
    for at in 0..code.len() {
        walker.satisfy(at);
        near_loop_tops.extend(std::mem::take(&mut walker.met_back_edge).then_some(at));
    }
    walker.follows_back_edges = true;
    near_loop_tops.into_iter().for_each(|at| walker.satisfy(at));
    let steps = walker.steps;
    for (instruction, Step { stall, .. }) in code.iter_mut().zip(steps) {
        instruction.control.stall = stall;
        instruction.control.keep_warp = stall <= LONGEST_KEPT_STALL;
    }
}

struct Walker<'a> {
    code: &'a [Instruction],
    steps: Vec<Step>,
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
            walker.steps[before].stall += missing;
        });
    }

    fn for_predecessors(&mut self, at: usize, mut visit: impl FnMut(&mut Self, usize)) {
        if !self.steps[at].starts_run {
            return visit(self, at - 1);
        }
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
        let (own, awaited) = (self.steps[later], self.code[later].control.wait_mask);
        let (touched, written) = (own.read_bits | own.write_bits, own.write_bits);
        let (mut distance, mut missing) = (between, 0);
        loop {
            let step = self.steps[earlier];
            distance += step.stall;
            if distance >= MAX_STALL {
                return missing;
            }
            if step.signals & awaited != 0 {
                missing = missing.max(SCOREBOARD_DELAY.saturating_sub(distance));
            }
            if step.write_bits & touched | step.read_bits & written != 0 && step.needs_distance {
                missing = missing.max(self.least_distance(earlier, later).saturating_sub(distance));
            }
            if step.starts_run {
                break;
            }
            earlier -= 1;
        }
        let quiet = self.quiet_before(earlier);
        let uncovered = MAX_STALL.saturating_sub(distance + quiet);
        if quiet > 0 && self.graph.branches_to(earlier).nth(MOST_CALLS_WALKED).is_some() {
            return missing.max(uncovered);
        } else if uncovered > 0 {
            self.for_predecessors(earlier, |walker, before| {
                missing = missing.max(walker.shortfall(later, before, distance))
            });
        }
        missing
    }

    /// Cycles before an instruction in which no register was touched, on any path. A call and its stall
    /// lie before a callee, which spares each return a walk back to every call.
    fn quiet_before(&self, at: usize) -> u8 {
        let call = self.graph.branches_to(at).next().map(|source| &self.code[source]);
        call.filter(|call| call.opcode == Opcode::Call)
            .map_or(0, |call| call.least_stall(self.sm) + 1)
    }

    /// What the registers that two instructions share demand.
    fn least_distance(&self, earlier: usize, later: usize) -> u8 {
        let (accesses, sm) = (self.accesses, self.sm);
        let (first, second) = (accesses.pipe(earlier), accesses.pipe(later));
        let among = |list: &[Access], access: &Access| {
            list.iter().any(|other| other.number() == access.number())
        };
        let (read_before, written_before) = (accesses.reads(earlier), accesses.writes(earlier));
        let mut least = 0;
        for read in accesses.reads(later).iter().filter(|read| among(written_before, read)) {
            let reader = Reader { pipe: second, is_guard: read.is_guard };
            least = least.max(sm.read_after_write(read.file, first, reader) + sm.latency_margin());
        }
        for write in accesses.writes(later) {
            if among(written_before, write) {
                least = least.max(match (self.code[earlier].guard, self.code[later].guard) {
                    (Guard::ALWAYS, Guard::ALWAYS) => {
                        sm.unguarded_write_after_write(write.file, first, second)
                    }
                    _ => sm.write_after_write(write.file, first, second),
                });
            }
            if among(read_before, write) {
                least = least.max(sm.write_after_read(write.file, first, second));
            }
        }
        least
    }
}
