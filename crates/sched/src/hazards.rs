//! Checks finished code for hazards on every path. It shares the latency table with the passes that
//! set the timing, but none of their logic.
//!
//! The code is run forward on a set of *events*: reads and writes that may still be under way. An event
//! of a late instruction lasts until one of its scoreboards is waited on, and any other for as long as
//! a latency can be. Where paths join their events add up.

use std::collections::BTreeSet;
use std::fmt;

use sassafras_isa::{Guard, Instruction, Opcode, Operand, Reg};
use sassafras_sm::{MAX_STALL, Pipe, Reader, RegFile, SCOREBOARD_DELAY, Sm};

use crate::Context;
use crate::graph::Graph;
use crate::set::RegisterSet;

/// A place where the hardware could read or keep a wrong value.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Hazard {
    /// The index of the instruction that comes too soon.
    pub at: usize,
    pub description: String,
}

impl fmt::Display for Hazard {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "instruction {}: {}", self.at, self.description)
    }
}

/// The registers that one instruction touches.
struct Uses {
    pipe: Pipe,
    /// The guard and the sources.
    reads: RegisterSet,
    writes: RegisterSet,
}

impl Uses {
    fn of(instruction: &Instruction, context: Context) -> Self {
        let (mut reads, mut writes) = (RegisterSet::EMPTY, RegisterSet::EMPTY);
        instruction.reads().for_each(|read| reads.insert(read.reg, read.count));
        instruction.writes().for_each(|write| writes.insert(write.reg, write.count));
        if instruction.opcode == Opcode::Exit {
            (0..context.output_registers)
                .for_each(|index| reads.insert(Reg::new(RegFile::R, index), 1));
        }
        Self { pipe: instruction.pipe(), reads, writes }
    }
}

/// The reads and writes of late instructions, whose end any of some scoreboards tells.
#[derive(Clone)]
struct Late {
    scoreboards: u8,
    reads: RegisterSet,
    writes: RegisterSet,
}

/// A register in a slot of the reuse cache.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Cached {
    slot: u8,
    reg: Reg,
    /// It has been written since.
    is_stale: bool,
}

#[derive(Clone, Default)]
struct Events {
    /// Recent instructions in the order of the code, each with the fewest cycles since it issued.
    recent: Vec<(usize, u8)>,
    /// At most one for each set of scoreboards.
    late: Vec<Late>,
    cached: Vec<Cached>,
}

struct Checker<'a> {
    sm: Sm,
    code: &'a [Instruction],
    uses: Vec<Uses>,
}

/// Finds the first hazard, if there is one.
pub fn check_hazards(code: &[Instruction], context: Context) -> Result<(), Hazard> {
    let graph = Graph::new(code);
    let uses = code.iter().map(|instruction| Uses::of(instruction, context)).collect();
    let checker = Checker { sm: context.sm, code, uses };
    let mut entries: Vec<Option<Events>> = vec![None; graph.block_count()];
    let mut stale = BTreeSet::new();
    if let Some(first) = entries.first_mut() {
        *first = Some(Events::default());
        stale.insert(0);
    }
    while let Some(block) = stale.pop_first() {
        let mut events = entries[block].clone().expect("a stale block has been reached");
        for at in graph.instructions(block) {
            events.pass(&checker, at).map_err(|cause| Hazard {
                at,
                description: format!("`{}` {cause}", code[at].display(context.sm)),
            })?;
        }
        for next in graph.successors(code, block) {
            let is_new = entries[next].is_none();
            if entries[next].get_or_insert_default().absorb(&events) || is_new {
                stale.insert(next);
            }
        }
    }
    Ok(())
}

fn mask(scoreboard: Option<u8>) -> u8 {
    scoreboard.map_or(0, |scoreboard| 1 << scoreboard)
}

impl Events {
    /// Returns whether anything was added, as do the next two.
    fn absorb(&mut self, other: &Self) -> bool {
        let mut grew = false;
        other.recent.iter().for_each(|&(at, age)| grew |= self.add_recent(at, age));
        other.late.iter().for_each(|late| grew |= self.add_late(late));
        for entry in &other.cached {
            if !self.cached.contains(entry) {
                self.cached.push(*entry);
                grew = true;
            }
        }
        grew
    }

    fn add_recent(&mut self, at: usize, age: u8) -> bool {
        match self.recent.binary_search_by_key(&at, |&(known, _)| known) {
            Ok(found) if self.recent[found].1 <= age => return false,
            Ok(found) => self.recent[found].1 = age,
            Err(place) => self.recent.insert(place, (at, age)),
        }
        true
    }

    fn add_late(&mut self, added: &Late) -> bool {
        match self.late.iter_mut().find(|known| known.scoreboards == added.scoreboards) {
            Some(known) => known.reads.absorb(&added.reads) | known.writes.absorb(&added.writes),
            None => {
                self.late.push(added.clone());
                true
            }
        }
    }

    fn pass(&mut self, checker: &Checker, at: usize) -> Result<(), String> {
        let (instruction, uses, sm) = (&checker.code[at], &checker.uses[at], checker.sm);
        let stall = instruction.control.stall;
        if stall < instruction.least_stall(sm).max(1) {
            return Err(format!("has a stall of {stall}, which is less than it needs itself"));
        }
        for &(earlier, age) in &self.recent {
            let least = checker.least_distance(earlier, at);
            if age < least {
                return Err(format!(
                    "comes {age} cycles after instruction {earlier}, but needs {least}"
                ));
            }
        }
        self.pass_late(instruction, uses, sm)?;
        self.pass_cache(instruction, uses)?;
        // A call touches nothing. To keep each would make every return carry all of them.
        let signals = instruction.control.write_scoreboard.or(instruction.control.read_scoreboard);
        if signals.is_some() || [uses.reads, uses.writes] != [RegisterSet::EMPTY; 2] {
            self.add_recent(at, 0);
        }
        self.recent.retain_mut(|(_, age)| {
            *age += stall;
            *age < MAX_STALL
        });
        Ok(())
    }

    fn pass_late(&mut self, instruction: &Instruction, uses: &Uses, sm: Sm) -> Result<(), String> {
        let control = instruction.control;
        self.late.retain(|late| late.scoreboards & control.wait_mask == 0);
        for late in &self.late {
            if instruction.opcode == Opcode::Cctl && late.writes != RegisterSet::EMPTY {
                return Err("empties the cache while a result is on its way".into());
            } else if let Some(reg) = late.writes.first_shared(&uses.reads) {
                return Err(format!("reads {reg} with no wait for its scoreboard"));
            }
            let mut busy = [&late.writes, &late.reads].into_iter();
            if let Some(reg) = busy.find_map(|busy| busy.first_shared(&uses.writes)) {
                return Err(format!("overwrites {reg} with no wait for its scoreboard"));
            }
        }
        if sm.needs_scoreboard(uses.pipe) {
            let (written, none) = (mask(control.write_scoreboard), RegisterSet::EMPTY);
            let (read, reads) =
                (written | mask(control.read_scoreboard), uses.reads.without_predicates());
            self.add_late(&Late { scoreboards: written, reads: none, writes: uses.writes });
            self.add_late(&Late { scoreboards: read, reads, writes: none });
        }
        Ok(())
    }

    /// A slot keeps its register until the next instruction that reads through it.
    fn pass_cache(&mut self, instruction: &Instruction, uses: &Uses) -> Result<(), String> {
        for (source, arg) in instruction.sources.iter().enumerate() {
            let Operand::Reg(reg) = arg.operand else { continue };
            if !arg.reuse && self.cached.is_empty() {
                continue;
            }
            let Some(slot) = instruction.reuse_slot(source) else { continue };
            if self.cached.contains(&Cached { slot, reg, is_stale: true }) {
                return Err(format!("reads {reg} from the reuse cache, which has its old value"));
            }
            self.cached.retain(|entry| entry.slot != slot);
            self.cached.extend(arg.reuse.then_some(Cached { slot, reg, is_stale: false }));
        }
        self.cached.iter_mut().for_each(|entry| entry.is_stale |= uses.writes.contains(entry.reg));
        Ok(())
    }
}

impl Checker<'_> {
    fn least_distance(&self, earlier: usize, later: usize) -> u8 {
        let (sm, first, second) = (self.sm, &self.uses[earlier], &self.uses[later]);
        let (before, instruction) = (&self.code[earlier], &self.code[later]);
        let scoreboards =
            mask(before.control.write_scoreboard) | mask(before.control.read_scoreboard);
        let mut least =
            if scoreboards & instruction.control.wait_mask != 0 { SCOREBOARD_DELAY } else { 0 };
        if first.writes.first_shared(&second.reads).is_some() {
            least = least.max(self.read_after_write(first, instruction, second));
        }
        for file in first.writes.shared_files(&second.writes) {
            least = least.max(match (before.guard, instruction.guard) {
                (Guard::ALWAYS, Guard::ALWAYS) => {
                    sm.unguarded_write_after_write(file, first.pipe, second.pipe)
                }
                _ => sm.write_after_write(file, first.pipe, second.pipe),
            });
        }
        for file in first.reads.shared_files(&second.writes) {
            least = least.max(sm.write_after_read(file, first.pipe, second.pipe));
        }
        least
    }

    fn read_after_write(&self, writer: &Uses, instruction: &Instruction, reader: &Uses) -> u8 {
        let distance = |file, is_guard| {
            self.sm.read_after_write(file, writer.pipe, Reader { pipe: reader.pipe, is_guard })
        };
        let guard = instruction.guard.reg;
        // A guard is read no later than an operand, so counting it as one too changes nothing.
        let as_guard = if writer.writes.contains(guard) { distance(guard.file, true) } else { 0 };
        writer
            .writes
            .shared_files(&reader.reads)
            .map(|file| distance(file, false))
            .fold(as_guard, u8::max)
    }
}
