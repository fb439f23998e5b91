//! Checks that an instruction's registers are ready for it.
//!
//! Each path has its own [`Timeline`], which is copied when the path splits and merged when paths
//! join. Time spent in other paths or warps, or at a wait, never counts: hardware does not promise it.
//! Two accesses conflict only if they share a lane, or the register is uniform.
//!
//! The accesses are those that the instruction's definition makes, so they do not depend on the operand
//! table that the compiler's scheduler reads.

mod distances;
mod reuse;
mod scoreboards;

use sassafras_isa::{Instruction, Reg};
use sassafras_sm::{Pipe, SCOREBOARDS, Sm};

pub use distances::{Dependence, DependenceKind, Sighting, Sightings};

use crate::fault::Checked;
use crate::row::Lanes;

/// One register that an instruction read or wrote.
#[derive(Clone, Copy, Debug)]
pub struct Access {
    pub reg: Reg,
    /// The timing of this operand, which may be kinder than the instruction's.
    pub pipe: Pipe,
    /// The source slot that was read.
    pub slot: u8,
}

/// The registers that an instruction touched, its guard apart.
#[derive(Debug, Default)]
pub struct Footprint {
    pub reads: Vec<Access>,
    pub writes: Vec<Access>,
    /// The waits of a `DEPBAR`: a mask of scoreboards, and the operations that may stay pending.
    pub waits: Vec<(u8, u32)>,
}

impl Footprint {
    /// That of an instruction whose guard holds in no lane.
    pub const NONE: &Self = &Self { reads: Vec::new(), writes: Vec::new(), waits: Vec::new() };
}

/// An instruction as one path ran it.
pub struct Issue<'a> {
    pub sm: Sm,
    pub index: usize,
    pub instruction: &'a Instruction,
    pub pipe: Pipe,
    /// The lanes of the path.
    pub path: Lanes,
    /// Those whose guard held.
    pub lanes: Lanes,
    pub footprint: &'a Footprint,
    pub least_stall: u8,
}

impl Issue<'_> {
    /// The guard's register, unless there is no guard.
    fn guard(&self) -> Option<Reg> {
        Some(self.instruction.guard.reg).filter(|reg| !reg.is_zero())
    }
}

/// A set of registers in which some share a bit. It tells quickly that a register is not among them.
type Sieve = u64;

fn sieve(reg: Reg) -> Sieve {
    1 << ((u32::from(reg.index) + 11 * reg.file as u32) % Sieve::BITS)
}

/// The lanes of a later access to `reg` that an earlier one can disturb.
fn overlap(reg: Reg, earlier: Lanes, later: Lanes) -> Lanes {
    if earlier & later != later && earlier != 0 && reg.file.is_uniform() {
        later
    } else {
        earlier & later
    }
}

/// What a path has in flight.
#[derive(Clone, Debug, Default)]
pub struct Timeline {
    /// The sum of the stalls so far.
    now: u64,
    recent: distances::Recent,
    pending: scoreboards::Pending,
    cache: reuse::Cache,
}

impl Timeline {
    /// Checks an instruction against those before it, and moves on to the next one's cycle.
    pub fn issue(&mut self, issue: &Issue, sightings: Option<&mut Sightings>) -> Checked {
        self.pending.issue(issue, self.now)?;
        self.recent.issue(issue, self.now, sightings)?;
        self.cache.issue(issue)?;
        self.now += u64::from(issue.instruction.control.stall.max(1));
        Ok(())
    }

    /// Faults if a scoreboarded instruction may still write `reg`.
    pub fn require_written(&self, reg: Reg, lanes: Lanes) -> Checked {
        self.pending.check_read(reg, lanes)
    }

    /// Takes in the timeline of a path that joins this one.
    pub fn merge(&mut self, mut other: Self) {
        let now = self.now.max(other.now);
        for timeline in [&mut *self, &mut other] {
            let delay = now - timeline.now;
            timeline.recent.shift(delay);
            timeline.pending.shift(delay);
        }
        self.now = now;
        self.recent.merge(other.recent);
        self.pending.merge(other.pending);
        self.cache.merge(&other.cache);
    }
}

/// An estimate of the cycles that a warp takes by itself.
#[derive(Debug, Default)]
pub struct Clock {
    pub now: u64,
    /// When each scoreboard is released.
    released: [u64; SCOREBOARDS],
}

impl Clock {
    /// The cycles that a scoreboarded instruction usually takes to read its sources.
    const READ_LATENCY: u16 = 10;

    pub fn issue(&mut self, issue: &Issue) {
        let control = issue.instruction.control;
        for scoreboard in crate::row::each(control.wait_mask.into()) {
            self.now = self.now.max(self.released[scoreboard]);
        }
        for (scoreboard, latency) in [
            (control.read_scoreboard, Self::READ_LATENCY),
            (control.write_scoreboard, issue.sm.typical_latency(issue.pipe)),
        ] {
            if let Some(released) = scoreboard.and_then(|at| self.released.get_mut(usize::from(at)))
            {
                *released = (self.now + u64::from(latency)).max(*released);
            }
        }
        self.now += u64::from(control.stall.max(1));
    }
}
