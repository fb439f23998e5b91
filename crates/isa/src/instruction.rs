//! A machine instruction, as the encoder takes it and the decoder gives it.

use std::fmt;

use arrayvec::ArrayVec;
use sassafras_sm::RegFile;
use serde::{Deserialize, Serialize};

use crate::{Mods, Opcode};

/// The size of an encoded instruction.
pub const INSTRUCTION_BYTES: usize = 16;

/// A register, or the first of several that an operand covers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Reg {
    pub file: RegFile,
    pub index: u8,
}

impl Reg {
    /// The index of `RZ`, `URZ`, `PT` and `UPT` on every SM. The encoder finds the real number.
    const ZERO_INDEX: u8 = u8::MAX;

    pub const fn new(file: RegFile, index: u8) -> Self {
        Self { file, index }
    }

    /// The register that drops writes and reads as zero, or as true in a predicate file.
    pub const fn zero(file: RegFile) -> Self {
        Self { file, index: Self::ZERO_INDEX }
    }

    pub const fn is_zero(self) -> bool {
        self.index == Self::ZERO_INDEX
    }
}

impl fmt::Display for Reg {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let prefix = self.file.prefix();
        match (self.is_zero(), self.file.is_predicate()) {
            (true, true) => write!(f, "{prefix}T"),
            (true, false) => write!(f, "{prefix}Z"),
            (false, _) => write!(f, "{prefix}{}", self.index),
        }
    }
}

/// What a source slot holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Operand {
    Reg(Reg),
    /// The bits of an immediate. A signed field is sign-extended to 32 bits.
    Imm(u32),
    /// `c[bank][offset]`, with the offset in bytes.
    Bank {
        bank: u8,
        offset: i32,
    },
    /// A branch target, as an instruction's index from the start of the code.
    Target(u32),
}

bitflags::bitflags! {
    /// What happens to a source on its way in. `ABS` applies before `NEG`.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct Sign: u8 {
        /// `-x`; on a predicate `!x`; under `.X` the complement `~x`.
        const NEG = 1;
        /// `|x|`.
        const ABS = 2;
        /// The lower f16 value, in both halves.
        const LOW = 4;
        /// The upper f16 value, in both halves.
        const HIGH = 8;
        /// The word is an f32, which is rounded toward zero into both halves. Not from SM90.
        const SINGLE = 16;
    }
}

impl Sign {
    /// The ways to give both halves one value. A source has at most one.
    pub const SWIZZLES: Self = Self::LOW.union(Self::HIGH).union(Self::SINGLE);
}

/// A source with its modifiers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Arg {
    pub operand: Operand,
    pub sign: Sign,
    /// Keep the register in this slot's reuse cache for the next instruction.
    pub reuse: bool,
}

impl From<Operand> for Arg {
    fn from(operand: Operand) -> Self {
        Self { operand, sign: Sign::empty(), reuse: false }
    }
}

impl From<Reg> for Arg {
    fn from(reg: Reg) -> Self {
        Operand::Reg(reg).into()
    }
}

/// The predicate under which an instruction runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Guard {
    pub reg: Reg,
    pub negated: bool,
}

impl Guard {
    /// No guard, for a uniform instruction too.
    pub const ALWAYS: Self = Self { reg: Reg::zero(RegFile::P), negated: false };
}

/// The scheduling fields.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Control {
    /// Cycles until the warp's next instruction issues.
    pub stall: u8,
    /// Bit 109, as stored. Set, it keeps the scheduler on this warp; reuse flags need it.
    pub keep_warp: bool,
    /// The scoreboard that is released when the results are written.
    pub write_scoreboard: Option<u8>,
    /// The scoreboard that is released when the sources have been read.
    pub read_scoreboard: Option<u8>,
    /// A bit for each scoreboard to wait on before issue.
    pub wait_mask: u8,
}

/// One instruction. [`Opcode`] lists the slots of each; all are present, on every SM.
///
/// An instruction whose first result is in a uniform file runs on the uniform datapath, and is
/// printed under that name (`UIADD3`, `S2UR`, `VOTEU`).
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Instruction {
    pub opcode: Opcode,
    pub mods: Mods,
    pub guard: Guard,
    pub results: ArrayVec<Reg, 3>,
    pub sources: ArrayVec<Arg, 6>,
    pub control: Control,
}

impl Instruction {
    /// An unguarded instruction with no suffixes, operands or stall.
    pub fn new(opcode: Opcode) -> Self {
        Self {
            opcode,
            mods: Mods::NONE,
            guard: Guard::ALWAYS,
            results: ArrayVec::new(),
            sources: ArrayVec::new(),
            control: Control::default(),
        }
    }

    /// Whether the first result is in a uniform file.
    pub fn is_uniform(&self) -> bool {
        self.results.first().is_some_and(|result| result.file.is_uniform())
    }
}
