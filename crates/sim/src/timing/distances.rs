//! Hazards that only stalls prevent: the distance between two accesses, against the latency table.

use std::collections::{BTreeMap, VecDeque};

use sassafras_isa::Reg;
use sassafras_sm::{Pipe, Reader, RegFile, Sm};

use super::{Issue, overlap};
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

/// The times that a dependence came within the longest latency.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Sightings {
    pub count: u64,
    pub least_distance: u8,
}

impl Sightings {
    pub const NONE: Self = Self { count: 0, least_distance: u8::MAX };

    pub fn add(&mut self, other: Self) {
        self.count += other.count;
        self.least_distance = self.least_distance.min(other.least_distance);
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Event {
    cycle: u64,
    index: usize,
    lanes: Lanes,
    reg: Reg,
    pipe: Pipe,
}

/// The accesses by fixed-latency instructions within the horizon, oldest first.
#[derive(Clone, Debug, Default)]
pub struct Recent {
    reads: VecDeque<Event>,
    writes: VecDeque<Event>,
}

struct Check<'a> {
    sm: Sm,
    sightings: Option<&'a mut BTreeMap<Dependence, Sightings>>,
}

impl Check<'_> {
    #[inline]
    fn against(&mut self, earlier: &VecDeque<Event>, kind: DependenceKind, new: Event) -> Checked {
        earlier
            .iter()
            .filter(|old| old.reg == new.reg)
            .try_for_each(|old| self.pair(old, kind, new))
    }

    fn pair(&mut self, old: &Event, kind: DependenceKind, new: Event) -> Checked {
        let lanes = overlap(new.reg, old.lanes, new.lanes);
        if lanes == 0 {
            return Ok(());
        }
        let dependence = Dependence { kind, file: new.reg.file, first: old.pipe, second: new.pipe };
        let distance = (new.cycle - old.cycle) as u8;
        if let Some(sightings) = &mut self.sightings {
            let seen = Sightings { count: 1, least_distance: distance };
            sightings.entry(dependence).or_insert(Sightings::NONE).add(seen);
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
    pub fn issue(
        &mut self,
        issue: &Issue,
        now: u64,
        sightings: Option<&mut BTreeMap<Dependence, Sightings>>,
    ) -> Checked {
        check_own_stall(issue)?;
        for events in [&mut self.reads, &mut self.writes] {
            while events.front().is_some_and(|event| event.cycle + HORIZON < now) {
                events.pop_front();
            }
        }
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
            for old in self.writes.iter_mut().filter(|old| old.reg == write.reg) {
                old.lanes &= !write.lanes;
            }
        }
        if !issue.sm.needs_scoreboard(issue.pipe) {
            self.reads.extend(reads);
            self.writes.extend(writes);
        }
        Ok(())
    }

    pub fn shift(&mut self, cycles: u64) {
        for event in self.reads.iter_mut().chain(&mut self.writes) {
            event.cycle += cycles;
        }
    }

    pub fn merge(&mut self, other: Self) {
        for (events, added) in [(&mut self.reads, other.reads), (&mut self.writes, other.writes)] {
            for event in added {
                if !events.contains(&event) {
                    events.insert(events.partition_point(|old| old.cycle <= event.cycle), event);
                }
            }
        }
    }
}

fn check_own_stall(issue: &Issue) -> Checked {
    let (stall, needed) =
        (issue.instruction.control.stall, issue.instruction.least_stall(issue.sm));
    if stall.max(1) >= needed {
        return Ok(());
    }
    let message =
        format!("the stall is {stall} cycles, not the {needed} that this instruction needs");
    fail(FaultKind::Stall, issue.path, message)
}
