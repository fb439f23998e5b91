//! Why a run ends early.

use std::fmt;

use sassafras_ir::ron::quote;
use sassafras_ir::{Op, Pos, Problem, Space};

use crate::Run;
use crate::warp::Warp;

/// Why a shader has no outcome.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Fault {
    #[error(transparent)]
    Invalid(#[from] Problem),
    #[error("the workload does not fit the shader: {0}")]
    Mismatch(String),
    /// The run would take too much time or memory.
    #[error("{0}")]
    Limit(String),
    #[error("{site}: {cause}")]
    Run { site: Box<Site>, cause: Cause },
}

/// The instruction and the invocation at which a run ended.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Site {
    pub pos: Option<Pos>,
    pub op: Op,
    /// The block's name, quoted, or its number.
    pub block: String,
    /// `None` in the shader's own blocks.
    pub function: Option<String>,
    /// `None` for a vertex or a fragment.
    pub workgroup: Option<[u32; 3]>,
    /// The thread's number in its workgroup, or the vertex's or fragment's in the workload.
    pub invocation: usize,
    pub lane: usize,
}

impl fmt::Display for Site {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(pos) = self.pos {
            write!(f, "{pos}: ")?;
        }
        let name: &str = if let Op::Arith(op) = self.op { op.into() } else { self.op.into() };
        write!(f, "{name} in block {}", self.block)?;
        self.function.iter().try_for_each(|name| write!(f, " of {}", quote(name)))?;
        f.write_str(", ")?;
        match self.workgroup {
            Some([x, y, z]) => write!(f, "workgroup ({x}, {y}, {z}), thread {}", self.invocation)?,
            None => write!(f, "invocation {}", self.invocation)?,
        }
        write!(f, ", lane {}", self.lane)
    }
}

/// What an invocation did wrong.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Cause {
    /// With the role of the value.
    #[error("the {0} is undefined")]
    Undefined(&'static str),
    #[error("the {bytes} bytes at {address:#x} are outside {}", describe(*.space))]
    OutOfBounds { space: Space, address: u64, bytes: u32 },
    #[error("the address {address:#x} is not a multiple of {alignment}")]
    Misaligned { address: u64, alignment: u32 },
    #[error("{0} is not the handle of a texture")]
    NoTexture(u32),
    #[error("texture {0} does not have the shape or the format that this needs")]
    OtherTexture(usize),
    #[error("this thread is still running, but does not reach the barrier")]
    MissedBarrier,
    #[error("other threads of the workgroup wait at a different barrier")]
    OtherBarrier,
    #[error("the shader has not ended after {0} instructions")]
    Hang(u64),
    /// Only under [`crate::Options::exact`], as is the next.
    #[error("another thread accesses {0:#x} with no barrier between")]
    Race(u64),
    #[error("a float atomic is exact only on small integers")]
    InexactAtomic,
}

fn describe(space: Space) -> &'static str {
    match space {
        Space::Global => "every buffer",
        Space::Shared => "every shared variable",
        Space::Local => "every local variable",
        Space::Constant => "every constant table",
        Space::Params => "the parameters",
        _ => "the uniform block",
    }
}

/// A [`Cause`] with the lane that it arose in.
pub(crate) type Stop = (usize, Cause);

impl Run<'_> {
    /// A fault at the instruction that `warp` ran last.
    pub(crate) fn fault(&self, warp: &Warp, lane: usize, cause: Cause) -> Fault {
        let (function, block) = (self.function(warp), warp.block);
        let inst = &function.blocks[block].insts[warp.next - 1];
        let callee = self.shader.callees.get(warp.function);
        let site = Site {
            pos: inst.pos,
            op: inst.op,
            block: function.block_names.quote(block),
            function: callee.map(|callee| callee.name.clone()),
            workgroup: self.group.id,
            invocation: warp.first_invocation + lane,
            lane,
        };
        Fault::Run { site: Box::new(site), cause }
    }
}
