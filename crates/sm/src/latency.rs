//! The cycles that software must leave between dependent instructions.
//!
//! A distance is the sum of the stalls from the first instruction up to, not including, the second.

use strum::{EnumCount, VariantArray};

use crate::{RegFile, Sm};

/// The longest stall that one instruction can carry.
pub const MAX_STALL: u8 = 15;
/// Scoreboards of a warp.
pub const SCOREBOARDS: usize = 6;
/// The least distance from setting a scoreboard to waiting on it.
pub const SCOREBOARD_DELAY: u8 = 2;

/// A group of instructions with the same timing.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, EnumCount, VariantArray)]
pub enum Pipe {
    /// Integer and logic operations, comparisons, selects and moves.
    Alu,
    /// f32 arithmetic and 32-bit `IMAD`.
    Fma,
    /// `IMAD.WIDE` and `IMAD.HI`.
    WideMultiply,
    /// The uniform datapath.
    Uniform,
    /// Branches, exits and barriers.
    Control,
    /// Transcendentals, conversions and bit counts.
    Special,
    /// Loads, stores, shuffles, textures and attributes.
    Memory,
}

/// How an instruction reads a register.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Reader {
    /// The reading instruction's group.
    pub pipe: Pipe,
    /// The register is the instruction's guard, which is read before its operands.
    pub is_guard: bool,
}

#[doc(hidden)]
impl Sm {
    /// Whether the pipe reads its operands and writes its results at an unknown later time, so that
    /// only a scoreboard tells when it has.
    pub fn needs_scoreboard(self, pipe: Pipe) -> bool {
        matches!(pipe, Pipe::Special | Pipe::Memory)
    }

    /// The least distance from a write to a read, apart from any scoreboard.
    pub fn read_after_write(self, file: RegFile, writer: Pipe, reader: Reader) -> u8 {
        if self.needs_scoreboard(writer) {
            1
        } else if file.is_predicate() || file.is_uniform() || reader.is_guard {
            13
        } else {
            8
        }
    }

    /// The least distance between two writes of a register, apart from any scoreboard.
    pub fn write_after_write(self, _file: RegFile, _first: Pipe, _second: Pipe) -> u8 {
        1
    }

    /// The least distance from a read to a write, apart from any scoreboard.
    pub fn write_after_read(self, _file: RegFile, _reader: Pipe, _writer: Pipe) -> u8 {
        1
    }
}
