//! Checks finished code for hazards on every path. It shares the latency table with the passes that
//! set the timing, but none of their logic.
//!
//! The code is run forward on a set of *events*: reads and writes that may still be under way. An event
//! of a late instruction lasts until one of its scoreboards is waited on, and any other for as long as
//! a latency can be. Where paths join their events add up.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use sassafras_isa::{Instruction, Opcode, Operand, Reg, Slot};
use sassafras_sm::{MAX_STALL, Reader, RegFile, SCOREBOARD_DELAY, Sm};

use crate::Context;
use crate::access::write_after_write;
use crate::graph::Graph;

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

type Register = (RegFile, u8);

#[derive(Clone, Default)]
struct Events {
    /// Recent instructions, each with the fewest cycles since it issued.
    recent: BTreeMap<usize, u8>,
    /// A register, whether it is being written, and the scoreboards any of which tells of the end.
    late: BTreeSet<(Register, bool, u8)>,
    /// The reuse cache: a slot, its register, and whether that has been written since.
    cached: BTreeSet<(u8, Register, bool)>,
}

/// Finds the first hazard, if there is one.
pub fn check_hazards(code: &[Instruction], context: Context) -> Result<(), Hazard> {
    let graph = Graph::new(code);
    let mut entries: Vec<Option<Events>> = vec![None; graph.block_count()];
    let mut stale = BTreeSet::new();
    if let Some(first) = entries.first_mut() {
        *first = Some(Events::default());
        stale.insert(0);
    }
    while let Some(block) = stale.pop_first() {
        let mut events = entries[block].clone().expect("a stale block has been reached");
        for at in graph.instructions(block) {
            events.pass(code, at, context).map_err(|cause| Hazard {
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

fn registers(first: Reg, count: u8) -> impl Iterator<Item = Register> {
    (0..count)
        .map(move |next| (first.file, first.index + next))
        .filter(|&(file, _)| file != RegFile::B)
}

/// Each register that is read, and whether as the guard.
fn reads(instruction: &Instruction, context: Context) -> impl Iterator<Item = (Register, bool)> {
    let outputs = if instruction.opcode == Opcode::Exit { context.output_registers } else { 0 };
    let operands = instruction.reads().flat_map(|read| {
        registers(read.reg, read.count).map(move |register| (register, read.slot == Slot::Guard))
    });
    operands.chain((0..outputs).map(|index| ((RegFile::R, index), false)))
}

fn writes(instruction: &Instruction) -> impl Iterator<Item = Register> {
    instruction.writes().flat_map(|write| registers(write.reg, write.count))
}

fn name((file, index): Register) -> String {
    format!("{}{index}", file.prefix())
}

fn mask(scoreboard: Option<u8>) -> u8 {
    scoreboard.map_or(0, |scoreboard| 1 << scoreboard)
}

impl Events {
    /// Returns whether anything was added.
    fn absorb(&mut self, other: &Self) -> bool {
        let mut grew = false;
        for (&at, &age) in &other.recent {
            let known = self.recent.entry(at).or_insert(u8::MAX);
            grew |= age < *known;
            *known = age.min(*known);
        }
        other.late.iter().for_each(|&event| grew |= self.late.insert(event));
        other.cached.iter().for_each(|&entry| grew |= self.cached.insert(entry));
        grew
    }

    fn pass(&mut self, code: &[Instruction], at: usize, context: Context) -> Result<(), String> {
        let (instruction, sm) = (&code[at], context.sm);
        let control = instruction.control;
        if control.stall < instruction.least_stall(sm).max(1) {
            return Err(format!(
                "has a stall of {}, which is less than it needs itself",
                control.stall
            ));
        }
        for (&earlier, &age) in &self.recent {
            let least = least_distance(&code[earlier], instruction, context);
            if age < least {
                return Err(format!(
                    "comes {age} cycles after instruction {earlier}, but needs {least}"
                ));
            }
        }
        self.pass_late(instruction, context)?;
        self.pass_cache(instruction)?;
        self.recent.insert(at, 0);
        self.recent.retain(|_, age| {
            *age += control.stall;
            *age < MAX_STALL
        });
        Ok(())
    }

    fn pass_late(&mut self, instruction: &Instruction, context: Context) -> Result<(), String> {
        let control = instruction.control;
        if control.wait_mask != 0 {
            self.late.retain(|&(.., scoreboards)| scoreboards & control.wait_mask == 0);
        }
        if instruction.opcode == Opcode::Cctl && self.late.iter().any(|&(_, is_write, _)| is_write)
        {
            return Err("empties the cache while a result is on its way".into());
        }
        let is_pending = |register, is_write| {
            self.late
                .range((register, is_write, 0)..=(register, is_write, u8::MAX))
                .next()
                .is_some()
        };
        if let Some((register, _)) =
            reads(instruction, context).find(|&(register, _)| is_pending(register, true))
        {
            return Err(format!("reads {} with no wait for its scoreboard", name(register)));
        }
        if let Some(register) = writes(instruction)
            .find(|&register| is_pending(register, true) || is_pending(register, false))
        {
            return Err(format!("overwrites {} with no wait for its scoreboard", name(register)));
        }
        if context.sm.needs_scoreboard(instruction.pipe(context.sm)) {
            let written = mask(control.write_scoreboard);
            self.late.extend(writes(instruction).map(|register| (register, true, written)));
            let late_reads =
                reads(instruction, context).filter(|((file, _), _)| !file.is_predicate());
            self.late.extend(
                late_reads.map(|(register, _)| {
                    (register, false, written | mask(control.read_scoreboard))
                }),
            );
        }
        Ok(())
    }

    /// A slot keeps its register until the next instruction that reads through it.
    fn pass_cache(&mut self, instruction: &Instruction) -> Result<(), String> {
        for (source, arg) in instruction.sources.iter().enumerate() {
            let Operand::Reg(reg) = arg.operand else { continue };
            if !arg.reuse && self.cached.is_empty() {
                continue;
            }
            let Some(slot) = instruction.reuse_slot(source) else { continue };
            let register = (reg.file, reg.index);
            if self.cached.contains(&(slot, register, true)) {
                return Err(format!(
                    "reads {} from the reuse cache, which has its old value",
                    name(register)
                ));
            }
            self.cached.retain(|&(other, ..)| other != slot);
            self.cached.extend(arg.reuse.then_some((slot, register, false)));
        }
        if !self.cached.is_empty() {
            let is_written = |register| writes(instruction).any(|written| written == register);
            self.cached = self
                .cached
                .iter()
                .map(|&(slot, register, stale)| (slot, register, stale || is_written(register)))
                .collect();
        }
        Ok(())
    }
}

fn least_distance(first: &Instruction, second: &Instruction, context: Context) -> u8 {
    let sm: Sm = context.sm;
    let (earlier, later) = (first.pipe(sm), second.pipe(sm));
    let scoreboards = mask(first.control.write_scoreboard) | mask(first.control.read_scoreboard);
    let mut least = if scoreboards & second.control.wait_mask != 0 { SCOREBOARD_DELAY } else { 0 };
    for written in writes(first) {
        for (_, is_guard) in reads(second, context).filter(|&(read, _)| read == written) {
            least = least.max(sm.read_after_write(
                written.0,
                earlier,
                Reader { pipe: later, is_guard },
            ));
        }
    }
    for written in writes(second) {
        if writes(first).any(|other| other == written) {
            least = least.max(write_after_write(sm, written.0, [first, second]));
        }
        if reads(first, context).any(|(read, _)| read == written) {
            least = least.max(sm.write_after_read(written.0, earlier, later));
        }
    }
    least
}
