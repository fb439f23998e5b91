//! Hazards that only a scoreboard prevents.
//!
//! A scoreboarded instruction may read its sources and write its results at any time until a wait
//! shows that it has. Some units work in order, and ptxas relies on that: a wait for one instruction
//! then also covers the earlier ones of its unit.

use arrayvec::ArrayVec;
use sassafras_isa::{Opcode, Reg};
use sassafras_sm::{Pipe, RegFile, SCOREBOARD_DELAY, SCOREBOARDS};

use super::{Access, Issue, Sieve, overlap, sieve};
use crate::FaultKind;
use crate::fault::{Checked, blame, fail};
use crate::row::Lanes;

/// Up to this many instructions in flight are each kept apart, for `DEPBAR` to count.
const LONG_LIST: usize = 128;

/// Whether an instruction of pipe `first` writes its results before a later one of `second` does.
fn writes_in_order(first: Pipe, second: Pipe) -> bool {
    first == second && matches!(first, Pipe::Shared | Pipe::Special | Pipe::System | Pipe::Double)
}

/// Whether an instruction of pipe `first` reads its sources before a later one of `second` does.
fn reads_in_order(first: Pipe, second: Pipe) -> bool {
    let is_memory = |pipe| matches!(pipe, Pipe::Shared | Pipe::Memory);
    first == second || is_memory(first) && is_memory(second)
}

/// The pipe whose order an instruction keeps. `S2UR` is timed like a constant load, but is not one.
fn unit(issue: &Issue) -> Pipe {
    if issue.instruction.opcode == Opcode::S2r { Pipe::System } else { issue.pipe }
}

/// A scoreboarded instruction that no wait has yet shown to be done.
#[derive(Clone, Debug, PartialEq, Eq)]
struct Flight {
    cycle: u64,
    index: usize,
    pipe: Pipe,
    lanes: Lanes,
    write_scoreboard: Option<u8>,
    read_scoreboard: Option<u8>,
    unread: ArrayVec<Reg, 16>,
    unwritten: ArrayVec<Reg, 8>,
    /// All that were ever in those two.
    registers: Sieve,
}

impl Flight {
    /// Faults if `lanes` use `reg` while it is among `busy`, which `scoreboard` protects.
    #[inline(always)]
    fn check(
        &self,
        busy: &[Reg],
        scoreboard: Option<u8>,
        used: (Reg, Lanes),
        verb: &str,
    ) -> Checked {
        let (reg, lanes) = used;
        if self.registers & sieve(reg) == 0 || !busy.contains(&reg) {
            return Ok(());
        }
        match overlap(reg, self.lanes, lanes) {
            0 => Ok(()),
            lanes => self.report(scoreboard, reg, lanes, verb),
        }
    }

    #[cold]
    fn report(&self, scoreboard: Option<u8>, reg: Reg, lanes: Lanes, verb: &str) -> Checked {
        let cause = match scoreboard {
            Some(number) => format!(
                "no wait on scoreboard {number}, {SCOREBOARD_DELAY} or more cycles on, follows"
            ),
            None => "no scoreboard is set by".to_owned(),
        };
        let message = format!("{reg} may not yet be {verb}: {cause}");
        blame(FaultKind::Scoreboard, lanes, message, self.index)
    }

    fn check_written(&self, reg: Reg, lanes: Lanes) -> Checked {
        self.check(&self.unwritten, self.write_scoreboard, (reg, lanes), "written")
    }

    fn check_consumed(&self, reg: Reg, lanes: Lanes) -> Checked {
        self.check(
            &self.unread,
            self.read_scoreboard.or(self.write_scoreboard),
            (reg, lanes),
            "read",
        )
    }
}

/// The instructions in flight, oldest first.
#[derive(Clone, Debug, Default)]
pub struct Pending {
    flights: Vec<Flight>,
    registers: Sieve,
}

impl Pending {
    pub fn issue(&mut self, issue: &Issue, now: u64) -> Checked {
        let control = issue.instruction.control;
        if control.wait_mask != 0 {
            self.wait(control.wait_mask, 0, now);
        }
        for &(mask, left) in &issue.footprint.waits {
            self.wait(mask, left, now);
        }
        if let Some(guard) = issue.guard() {
            self.check_read(guard, issue.path)?;
        }
        for read in &issue.footprint.reads {
            self.check_read(read.reg, issue.lanes)?;
        }
        for write in &issue.footprint.writes {
            self.check_write(write.reg, issue)?;
        }
        let named = [control.write_scoreboard, control.read_scoreboard];
        if named.iter().flatten().any(|&number| usize::from(number) >= SCOREBOARDS) {
            return fail(FaultKind::Illegal, issue.path, "there is no such scoreboard");
        }
        if issue.sm.needs_scoreboard(issue.pipe) {
            self.launch(issue, now);
        } else if issue.instruction.opcode == Opcode::Bar && issue.sm.barrier_blocks_at_once() {
            let accesses =
                self.flights.iter_mut().filter(|it| reads_in_order(it.pipe, Pipe::Memory));
            accesses.for_each(|flight| flight.unread.clear());
        }
        Ok(())
    }

    pub fn check_read(&self, reg: Reg, lanes: Lanes) -> Checked {
        if self.registers & sieve(reg) == 0 {
            return Ok(());
        }
        self.flights.iter().try_for_each(|flight| flight.check_written(reg, lanes))
    }

    fn check_write(&self, reg: Reg, issue: &Issue) -> Checked {
        if self.registers & sieve(reg) == 0 {
            return Ok(());
        }
        for flight in &self.flights {
            if !writes_in_order(flight.pipe, unit(issue)) {
                flight.check_written(reg, issue.lanes)?;
            }
            if !reads_in_order(flight.pipe, unit(issue)) {
                flight.check_consumed(reg, issue.lanes)?;
            }
        }
        Ok(())
    }

    fn launch(&mut self, issue: &Issue, now: u64) {
        let control = issue.instruction.control;
        let reg = |access: &Access| access.reg;
        let is_read_late = |reg: &Reg| match reg.file {
            RegFile::R => true,
            RegFile::UR => issue.pipe == Pipe::UniformLoad,
            _ => false,
        };
        let (reads, writes) = (issue.footprint.reads.iter(), issue.footprint.writes.iter());
        self.add(Flight {
            cycle: now,
            index: issue.index,
            pipe: unit(issue),
            lanes: issue.lanes,
            write_scoreboard: control.write_scoreboard,
            read_scoreboard: control.read_scoreboard,
            registers: reads.clone().chain(writes.clone()).fold(0, |all, it| all | sieve(it.reg)),
            unread: reads.map(reg).filter(is_read_late).collect(),
            unwritten: writes.map(reg).filter(|reg| reg.file != RegFile::B).collect(),
        });
    }

    /// Adds `flight` as the newest. An older run of its instruction is folded in, so that a loop
    /// that never waits does not grow the list. Once the list is long, so is any older instruction
    /// that this one outlasts in every way, so that unrolled code does not grow it either.
    fn add(&mut self, mut flight: Flight) {
        let is_long = self.flights.len() > LONG_LIST;
        let is_outlasted = |old: &Flight| {
            (old.pipe, old.read_scoreboard, old.write_scoreboard)
                == (flight.pipe, flight.read_scoreboard, flight.write_scoreboard)
                && old.lanes & !flight.lanes == 0
        };
        let is_same = |old: &Flight| {
            (old.index == flight.index || is_long && is_outlasted(old))
                && old.unread == flight.unread
                && old.unwritten == flight.unwritten
        };
        if let Some(at) = self.flights.iter().position(is_same) {
            let old = self.flights.remove(at);
            flight.lanes |= old.lanes;
            flight.cycle = flight.cycle.max(old.cycle);
        }
        self.registers |= flight.registers;
        self.flights.push(flight);
    }

    /// Drops what a wait on the scoreboards in `mask` shows to be done, if it ends with `left` of
    /// their operations still pending.
    fn wait(&mut self, mask: u8, mut left: u32, now: u64) {
        // The pipes of the later instructions that are known to have written, and to have read.
        let (mut written, mut read) = (PipeList::new(), PipeList::new());
        for flight in self.flights.iter_mut().rev() {
            let is_visible = flight.cycle + u64::from(SCOREBOARD_DELAY) <= now;
            let mut waits_on = |scoreboard: Option<u8>| {
                let is_counted = scoreboard.is_some_and(|number| mask >> number & 1 != 0);
                let is_left = is_counted && left > 0;
                left -= u32::from(is_left);
                is_visible && is_counted && !is_left
            };
            let has_written = waits_on(flight.write_scoreboard)
                || written.iter().any(|&later| writes_in_order(flight.pipe, later));
            let has_read = has_written
                || waits_on(flight.read_scoreboard)
                || read.iter().any(|&later| reads_in_order(flight.pipe, later));
            if has_written {
                flight.unwritten.clear();
                flight.write_scoreboard = None;
                note(&mut written, flight.pipe);
            }
            if has_read {
                flight.unread.clear();
                flight.read_scoreboard = None;
                note(&mut read, flight.pipe);
            }
        }
        // One that touches no register may still vouch for an earlier one.
        self.flights.retain(|flight| {
            flight.write_scoreboard.or(flight.read_scoreboard).is_some()
                || flight.unread.len() + flight.unwritten.len() > 0
        });
        self.registers = self.flights.iter().fold(0, |all, flight| all | flight.registers);
    }

    pub fn shift(&mut self, cycles: u64) {
        for flight in &mut self.flights {
            flight.cycle += cycles;
        }
    }

    pub fn merge(&mut self, other: Self) {
        for flight in other.flights {
            self.add(flight);
        }
    }
}

type PipeList = ArrayVec<Pipe, { <Pipe as strum::EnumCount>::COUNT }>;

fn note(pipes: &mut PipeList, pipe: Pipe) {
    if !pipes.contains(&pipe) {
        pipes.push(pipe);
    }
}
