//! What the simulator reports.

use std::fmt;

use crate::row::Lanes;

/// Why a run was stopped.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FaultKind {
    /// The code does not decode, or the workload does not fit the program.
    Launch,
    /// An instruction or operand that hardware would refuse.
    Illegal,
    /// An undefined value reached an address, a branch, global memory or an output.
    Poison,
    /// An access is misaligned or out of bounds.
    Memory,
    /// Two instructions are too few cycles apart.
    Stall,
    /// A register was used while a scoreboarded instruction may still write or read it.
    Scoreboard,
    /// The reuse cache would have given a register's old value.
    StaleReuse,
    /// Lanes that run apart disturbed each other, or ran apart where they must be together.
    Divergence,
    /// Every lane that is left waits for another.
    Deadlock,
    /// The step limit was reached.
    Hang,
}

/// Where a fault happened.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Site {
    /// The instruction's byte offset in the code.
    pub address: usize,
    /// The instruction as a listing shows it.
    pub text: String,
    /// In a graphics stage each warp is a workgroup.
    pub workgroup: [u32; 3],
    pub warp: u32,
    /// The first lane that is at fault.
    pub lane: u32,
}

/// The reason why a run did not finish.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub struct Fault {
    pub kind: FaultKind,
    pub message: String,
    /// Absent for [`FaultKind::Launch`], and where the run as a whole is too long.
    pub site: Option<Site>,
}

impl Fault {
    pub(crate) fn launch(message: impl Into<String>) -> Self {
        Self { kind: FaultKind::Launch, message: message.into(), site: None }
    }
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)?;
        let Some(Site { address, text, workgroup: [x, y, z], warp, lane }) = &self.site else {
            return Ok(());
        };
        write!(f, "\n  at {address:#06x} `{text}`")?;
        write!(f, "\n  in workgroup ({x}, {y}, {z}), warp {warp}, lane {lane}")
    }
}

/// A fault before its instruction and warp are filled in.
#[derive(Debug)]
pub(crate) struct Problem {
    pub kind: FaultKind,
    pub lanes: Lanes,
    pub message: String,
    /// The index of an earlier instruction, whose address and text end the message.
    pub culprit: Option<usize>,
}

pub(crate) type Checked<T = ()> = Result<T, Box<Problem>>;

#[cold]
pub(crate) fn problem(kind: FaultKind, lanes: Lanes, message: impl Into<String>) -> Box<Problem> {
    Box::new(Problem { kind, lanes, message: message.into(), culprit: None })
}

#[inline(always)]
pub(crate) fn fail<T>(kind: FaultKind, lanes: Lanes, message: impl Into<String>) -> Checked<T> {
    Err(problem(kind, lanes, message))
}

#[cold]
pub(crate) fn blame(kind: FaultKind, lanes: Lanes, message: String, culprit: usize) -> Checked {
    Err(Box::new(Problem { kind, lanes, message, culprit: Some(culprit) }))
}
