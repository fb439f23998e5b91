//! Gives each late instruction scoreboards, and makes whatever depends on it wait for them.
//!
//! A scoreboard counts, so several instructions can share one; a wait then lasts until all of them
//! are done. The choice of scoreboards only affects speed. The waits come from a forward dataflow
//! over the registers that may be pending, so nothing is waited for at a branch just to be safe.

use std::collections::BTreeSet;

use sassafras_isa::{Instruction, Opcode};
use sassafras_sm::{SCOREBOARDS, Sm};

use crate::access::{Accesses, REGISTERS};
use crate::graph::Graph;

const NEVER: u32 = u32::MAX;

pub(crate) fn assign(code: &mut [Instruction], graph: &Graph, accesses: &Accesses, sm: Sm) {
    choose(code, accesses, sm);
    let mut entries: Vec<Option<Pending>> = vec![None; graph.block_count()];
    let mut stale = BTreeSet::from([0]);
    entries[0] = Some(Pending::NONE);
    // A block runs again whenever its entry grows, so its last run sees all that can be pending.
    while let Some(block) = stale.pop_first() {
        let mut pending = entries[block].clone().expect("a stale block has been reached");
        for at in graph.instructions(block) {
            code[at].control.wait_mask = pending.pass(&code[at], accesses, at);
        }
        for next in graph.successors(code, block) {
            let is_new = entries[next].is_none();
            if entries[next].get_or_insert(Pending::NONE).absorb(&pending) || is_new {
                stale.insert(next);
            }
        }
    }
}

/// Goes by the order of the code alone: when each late instruction is first needed.
fn choose(code: &mut [Instruction], accesses: &Accesses, sm: Sm) {
    let (mut next_touch, mut next_write) = ([NEVER; REGISTERS], [NEVER; REGISTERS]);
    let mut late = Vec::new();
    for at in (0..code.len()).rev() {
        let now = at as u32;
        if sm.needs_scoreboard(accesses.pipe(at)) {
            let results_needed =
                accesses.writes(at).iter().map(|write| next_touch[write.number()]).min();
            let sources_needed =
                accesses.late_reads(at).map(|read| next_write[read.number()]).min();
            late.push((now, results_needed, sources_needed));
        }
        accesses.reads(at).iter().for_each(|read| next_touch[read.number()] = now);
        for write in accesses.writes(at) {
            (next_touch[write.number()], next_write[write.number()]) = (now, now);
        }
    }

    // When each scoreboard will next be waited on.
    let mut due = [0; SCOREBOARDS];
    let mut take = |now: u32, needed: u32| {
        // Sharing with work that is needed later delays nobody much: it was started earlier.
        let rank = |&scoreboard: &usize| match due[scoreboard] {
            due if due == needed => (0, 0),
            due if due <= now => (1, 0),
            due if due > needed => (2, due),
            due => (3, NEVER - due),
        };
        let scoreboard = (0..SCOREBOARDS).min_by_key(rank).expect("there are scoreboards");
        due[scoreboard] = if due[scoreboard] <= now { needed } else { due[scoreboard].min(needed) };
        scoreboard as u8
    };
    for (at, results_needed, sources_needed) in late.into_iter().rev() {
        let control = &mut code[at as usize].control;
        control.write_scoreboard = results_needed.map(|needed| take(at, needed));
        // Once the results are there, the sources have been read.
        let sources_needed =
            sources_needed.filter(|&needed| results_needed.is_none_or(|results| needed < results));
        control.read_scoreboard = sources_needed.map(|needed| take(at, needed));
    }
}

/// For each register, a mask of the scoreboards behind which it may still be written or read.
#[derive(Clone)]
struct Pending {
    writes: [u8; REGISTERS],
    reads: [u8; REGISTERS],
}

impl Pending {
    const NONE: Self = Self { writes: [0; REGISTERS], reads: [0; REGISTERS] };

    fn masks(&mut self) -> impl Iterator<Item = &mut u8> {
        self.writes.iter_mut().chain(&mut self.reads)
    }

    /// Returns whether anything was added.
    fn absorb(&mut self, other: &Self) -> bool {
        let mut added = 0;
        for (own, other) in [(&mut self.writes, &other.writes), (&mut self.reads, &other.reads)] {
            for (own, other) in own.iter_mut().zip(other) {
                added |= other & !*own;
                *own |= other;
            }
        }
        added != 0
    }

    /// Moves past an instruction, and gives the scoreboards that it must wait on.
    fn pass(&mut self, instruction: &Instruction, accesses: &Accesses, at: usize) -> u8 {
        let control = instruction.control;
        let before_reads = accesses.reads(at).iter().map(|read| self.writes[read.number()]);
        let before_writes = accesses
            .writes(at)
            .iter()
            .map(|write| self.writes[write.number()] | self.reads[write.number()]);
        let mut wait = before_reads.chain(before_writes).fold(0, |all, mask| all | mask);
        // As in ptxas's code, no load may be in flight to refill the cache that this empties.
        if instruction.opcode == Opcode::Cctl {
            wait = self.masks().fold(0, |all, mask| all | *mask);
        }
        if wait != 0 {
            self.masks().for_each(|mask| *mask &= !wait);
        }
        if let Some(scoreboard) = control.write_scoreboard {
            accesses
                .writes(at)
                .iter()
                .for_each(|write| self.writes[write.number()] |= 1 << scoreboard);
        }
        if let Some(scoreboard) = control.read_scoreboard.or(control.write_scoreboard) {
            accesses.late_reads(at).for_each(|read| self.reads[read.number()] |= 1 << scoreboard);
        }
        wait
    }
}
