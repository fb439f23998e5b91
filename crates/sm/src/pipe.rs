//! The groups of instructions that the latency table tells apart.

use strum::{EnumCount, VariantArray};

/// A group of instructions with the same timing.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, EnumCount, VariantArray)]
pub enum Pipe {
    /// Integer additions, shifts and logic.
    Alu,
    /// Comparisons, selects, minima and moves.
    Select,
    /// `VOTE`, which reads its predicate as early as a guard.
    Vote,
    /// f32 arithmetic and 32-bit `IMAD`.
    Fma,
    /// `IMAD.WIDE` and `IMAD.HI`. Their factors are read first and their high word is written last,
    /// so this timing is safe for all their operands.
    WideMultiply,
    /// The low word of a wide multiply's addend or result. No instruction as a whole has this timing.
    WideLow,
    /// The high word of a wide multiply's addend. No instruction as a whole has this timing.
    WideAddendHigh,
    /// f16 arithmetic.
    Half,
    /// f16 comparisons and minima.
    HalfSelect,
    /// f16 arithmetic with an f32 result.
    HalfToSingle,
    /// f16 arithmetic on the tensor cores.
    HalfMma,
    /// f64 arithmetic.
    Double,
    /// `CS2R` of 64 bits.
    Pair,
    /// 64-bit additions, selects and moves.
    Add64,
    /// 64-bit comparisons and minima.
    Compare64,
    /// Arithmetic on the uniform datapath.
    Uniform,
    /// `UMOV`.
    UniformMove,
    /// `ULDC`.
    UniformConstant,
    /// `VOTEU`.
    UniformVote,
    /// `R2UR`.
    ToUniform,
    /// `S2UR` and `LDCU`.
    UniformLoad,
    /// Branches, exits and barriers.
    Control,
    /// `BMOV`.
    BarrierMove,
    /// Transcendentals, conversions and bit counts.
    Special,
    /// `S2R`.
    System,
    /// `LDC`.
    Constant,
    /// Shared memory, shuffles and attributes.
    Shared,
    /// Global and local memory.
    Memory,
    Texture,
    /// Storage images.
    Surface,
}

impl Pipe {
    /// Whether it is f16 arithmetic outside the tensor cores.
    pub(crate) fn is_half(self) -> bool {
        matches!(self, Self::Half | Self::HalfSelect | Self::HalfToSingle)
    }
}

/// How an instruction reads a register.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Reader {
    /// The reading instruction's group.
    pub pipe: Pipe,
    /// The register is the instruction's guard, which is read before its operands.
    pub is_guard: bool,
}
