//! Hazards that only stalls prevent: the distance between two accesses, against the latency table.

use std::collections::BTreeSet;

use sassafras_isa::{Opcode, Reg};
use sassafras_sm::{Pipe, Reader, RegFile, Sm};

use super::{Issue, Sieve, overlap, sieve};
use crate::FaultKind;
use crate::fault::{Checked, blame, fail};
use crate::row::Lanes;

/// No figure in the latency table is longer.
const HORIZON: u64 = 16;

/// The order of two accesses to a register.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum DependenceKind {
    ReadAfterWrite,
    GuardAfterWrite,
    /// Neither write has a guard.
    WriteAfterWrite,
    GuardedWriteAfterWrite,
    WriteAfterRead,
}

/// An entry of the latency table.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Dependence {
    pub kind: DependenceKind,
    pub file: RegFile,
    pub first: Pipe,
    pub second: Pipe,
}

impl Dependence {
    /// The distance that the table demands.
    pub fn least_distance(self, sm: Sm) -> u8 {
        let Self { kind, file, first, second } = self;
        match kind {
            DependenceKind::ReadAfterWrite | DependenceKind::GuardAfterWrite => {
                let is_guard = kind == DependenceKind::GuardAfterWrite;
                sm.read_after_write(file, first, Reader { pipe: second, is_guard })
            }
            DependenceKind::WriteAfterWrite => sm.unguarded_write_after_write(file, first, second),
            DependenceKind::GuardedWriteAfterWrite => sm.write_after_write(file, first, second),
            DependenceKind::WriteAfterRead => sm.write_after_read(file, first, second),
        }
    }
}

/// Two dependent instructions, by their indices, that came within the longest latency.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Sighting {
    pub second: usize,
    pub first: usize,
    pub dependence: Dependence,
    pub distance: u8,
}

/// Sightings in the order of their second instructions.
pub type Sightings = BTreeSet<Sighting>;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Event {
    cycle: u64,
    index: usize,
    lanes: Lanes,
    reg: Reg,
    pipe: Pipe,
}

/// Accesses, oldest first. Those beyond the horizon are dropped a few at a time.
#[derive(Clone, Debug, Default)]
struct Events {
    list: Vec<Event>,
    registers: Sieve,
}

impl Events {
    fn may_have(&self, reg: Reg) -> bool {
        self.registers & sieve(reg) != 0
    }

    fn push(&mut self, event: Event) {
        self.registers |= sieve(event.reg);
        self.list.push(event);
    }

    fn forget_before(&mut self, now: u64) {
        if self.list.first().is_some_and(|oldest| oldest.cycle + 2 * HORIZON < now) {
            self.list.drain(..self.list.partition_point(|event| event.cycle + HORIZON < now));
            self.registers = self.list.iter().fold(0, |all, event| all | sieve(event.reg));
        }
    }
}

/// The accesses by fixed-latency instructions within the horizon.
#[derive(Clone, Debug, Default)]
pub struct Recent {
    reads: Events,
    writes: Events,
    /// The cycle before which only arithmetic may follow the last `BAR` or `CCTL`, and its index.
    after_barrier: (u64, usize),
}

struct Check<'a> {
    sm: Sm,
    sightings: Option<&'a mut Sightings>,
}

impl Check<'_> {
    #[inline]
    fn against(&mut self, earlier: &Events, kind: DependenceKind, new: Event) -> Checked {
        if !earlier.may_have(new.reg) {
            return Ok(());
        }
        let near = earlier.list.iter().rev().take_while(|old| old.cycle + HORIZON >= new.cycle);
        near.filter(|old| old.reg == new.reg).try_for_each(|old| self.pair(old, kind, new))
    }

    fn pair(&mut self, old: &Event, kind: DependenceKind, new: Event) -> Checked {
        let lanes = overlap(new.reg, old.lanes, new.lanes);
        if lanes == 0 {
            return Ok(());
        }
        let dependence = Dependence { kind, file: new.reg.file, first: old.pipe, second: new.pipe };
        let distance = (new.cycle - old.cycle) as u8;
        if let Some(sightings) = &mut self.sightings {
            sightings.insert(Sighting {
                first: old.index,
                second: new.index,
                dependence,
                distance,
            });
        }
        let needed = dependence.least_distance(self.sm);
        if distance >= needed {
            return Ok(());
        }
        let (access, earlier) = match kind {
            DependenceKind::ReadAfterWrite | DependenceKind::GuardAfterWrite => ("read", "write"),
            DependenceKind::WriteAfterRead => ("written", "read"),
            _ => ("written", "write"),
        };
        let name = new.reg;
        let message = format!(
            "{name} is {access} {distance} cycles, not the {needed} needed, after its {earlier} at"
        );
        blame(FaultKind::Stall, lanes, message, old.index)
    }
}

impl Recent {
    pub fn issue(&mut self, issue: &Issue, now: u64, sightings: Option<&mut Sightings>) -> Checked {
        self.check_least_stall(issue, now)?;
        self.reads.forget_before(now);
        self.writes.forget_before(now);
        let event = |reg, pipe, lanes| Event { cycle: now, index: issue.index, lanes, reg, pipe };
        let reads = issue.footprint.reads.iter().map(|it| event(it.reg, it.pipe, issue.lanes));
        let writes = issue.footprint.writes.iter().map(|it| event(it.reg, it.pipe, issue.lanes));

        let mut check = Check { sm: issue.sm, sightings };
        let mut overwrite = DependenceKind::WriteAfterWrite;
        if let Some(guard) = issue.guard() {
            let read = event(guard, issue.pipe, issue.path);
            check.against(&self.writes, DependenceKind::GuardAfterWrite, read)?;
            overwrite = DependenceKind::GuardedWriteAfterWrite;
        }
        for read in reads.clone() {
            check.against(&self.writes, DependenceKind::ReadAfterWrite, read)?;
        }
        for write in writes.clone() {
            check.against(&self.writes, overwrite, write)?;
            check.against(&self.reads, DependenceKind::WriteAfterRead, write)?;
        }

        for write in writes.clone() {
            // A value that has been replaced holds nobody up.
            if self.writes.may_have(write.reg) {
                let old = self.writes.list.iter_mut().filter(|old| old.reg == write.reg);
                old.for_each(|old| old.lanes &= !write.lanes);
            }
        }
        if issue.sm.needs_distance(issue.pipe) {
            reads.for_each(|read| self.reads.push(read));
            writes.for_each(|write| self.writes.push(write));
        }
        Ok(())
    }

    fn check_least_stall(&mut self, issue: &Issue, now: u64) -> Checked {
        let (until, barrier) = self.after_barrier;
        if now < until && (issue.pipe == Pipe::Control || !issue.sm.needs_distance(issue.pipe)) {
            let message =
                format!("this comes {} cycles too soon after the barrier at", until - now);
            return blame(FaultKind::Stall, issue.path, message, barrier);
        }
        let (stall, needed) = (issue.instruction.control.stall, issue.least_stall);
        let is_barrier = matches!(issue.instruction.opcode, Opcode::Bar | Opcode::Cctl);
        // A stall of 0 drains the pipes, so it is not a short one.
        if is_barrier && !issue.sm.barrier_blocks_at_once() {
            self.after_barrier = (now + u64::from(needed), issue.index);
        } else if (1..needed).contains(&stall) {
            let message = format!(
                "the stall is {stall} cycles, not the {needed} that this instruction needs"
            );
            return fail(FaultKind::Stall, issue.path, message);
        }
        Ok(())
    }

    pub fn shift(&mut self, cycles: u64) {
        self.after_barrier.0 += cycles;
        for event in self.reads.list.iter_mut().chain(&mut self.writes.list) {
            event.cycle += cycles;
        }
    }

    pub fn merge(&mut self, other: Self) {
        self.after_barrier = self.after_barrier.max(other.after_barrier);
        for (events, added) in [(&mut self.reads, other.reads), (&mut self.writes, other.writes)] {
            events.registers |= added.registers;
            let list = &mut events.list;
            for event in added.list {
                if !list.contains(&event) {
                    list.insert(list.partition_point(|old| old.cycle <= event.cycle), event);
                }
            }
        }
    }
}
