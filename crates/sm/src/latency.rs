//! The cycles that software must leave between dependent instructions.
//!
//! A distance is the sum of the stalls from the first instruction up to, not including, the second.
//! Hardware does not check it: a distance that is too short reads or keeps the wrong value.
//!
//! The figures are those that NVIDIA gave Mesa's NAK for SM75, SM80 to SM89 and SM100. Where ptxas is
//! seen to leave more, and on the SMs that have no such table, they are ptxas's.

use strum::{EnumCount, VariantArray};

use crate::{RegFile, Sm};

/// The longest stall that one instruction can carry.
pub const MAX_STALL: u8 = 15;
/// Scoreboards of a warp.
pub const SCOREBOARDS: usize = 6;
/// The least distance from setting a scoreboard to waiting on it.
pub const SCOREBOARD_DELAY: u8 = 2;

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
    fn is_half(self) -> bool {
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

/// Distances to one kind of reader of a general register, after a write by each of:
/// `Alu`, `Select`, `Fma`, `WideLow`, `WideMultiply`, `Half`, `HalfMma` or `Double`, and `Pair`.
type ByWriter = [u8; 8];

/// The timing of f16 comparisons, or of f64 arithmetic.
#[derive(Clone, Copy)]
struct SlowUnit {
    /// From its write of a predicate to the use by a guard, by `Alu`, by other arithmetic, and by itself.
    predicate: [u8; 4],
    /// From its unguarded write of a general register, and of a predicate, to another unit's.
    overwrite: [u8; 2],
}

/// How software learns that f64 arithmetic is done.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Doubles {
    Distance,
    Scoreboard,
    /// The same code runs on chips with each kind of unit.
    Both,
}

/// The figures that differ between SM versions.
pub(crate) struct Latencies {
    alu: ByWriter,
    select: ByWriter,
    fma: ByWriter,
    wide_factor: ByWriter,
    wide_addend_high: ByWriter,
    half: ByWriter,
    double: ByWriter,
    special: ByWriter,
    memory: ByWriter,
    /// Between different kinds of f16 arithmetic.
    across_halves: u8,
    half_unit: SlowUnit,
    double_unit: SlowUnit,
    doubles: Doubles,
    /// From any use of a general register to f16 or f64 arithmetic that overwrites it.
    before_slow_write: u8,
    /// From a predicate's write to its use as a guard, or by a vote or a branch.
    guard: u8,
    /// From a predicate's write to its use as an operand of f16 arithmetic.
    before_half_select: u8,
    /// From an unguarded fixed-latency write of a general register to a scoreboarded one.
    before_late_write: u8,
    /// From any use of a general register to a `BMOV` that overwrites it.
    before_barrier_move: u8,
    /// Whether `BAR` holds the warp at once, until its earlier accesses have read their sources.
    barrier_blocks: bool,
    /// The latency of `R2UR`, where it is fixed.
    to_uniform: Option<u8>,
    margin: u8,
}

impl Latencies {
    #[rustfmt::skip]
    pub const VOLTA: Self = Self {
        alu:              [4, 4, 5, 3, 5, 8, 9, 6],
        select:           [4, 4, 5, 3, 5, 8, 9, 6],
        fma:              [5, 5, 4, 2, 4, 8, 9, 6],
        wide_factor:      [5, 5, 4, 4, 6, 8, 9, 6],
        wide_addend_high: [3, 3, 2, 2, 2, 6, 7, 4],
        half:             [6, 6, 6, 6, 6, 6, 9, 6],
        double:           [6, 6, 6, 6, 6, 8, 8, 6],
        special:          [6, 6, 6, 6, 6, 8, 9, 6],
        memory:           [8, 8, 8, 8, 8, 8, 9, 8],
        across_halves: 6,
        half_unit: SlowUnit { predicate: [14, 8, 8, 6], overwrite: [3, 3] },
        double_unit: SlowUnit { predicate: [15, 9, 9, 8], overwrite: [4, 4] },
        doubles: Doubles::Both,
        before_slow_write: 2,
        guard: 12,
        before_half_select: 12,
        before_late_write: 6,
        before_barrier_move: 9,
        barrier_blocks: true,
        to_uniform: None,
        margin: 0,
    };
    #[rustfmt::skip]
    pub const AMPERE: Self = Self {
        alu:              [4, 4, 5, 3, 5, 5, 10, 6],
        select:           [4, 4, 5, 3, 5, 5, 10, 6],
        fma:              [5, 5, 4, 2, 4, 5, 10, 6],
        wide_factor:      [5, 5, 4, 4, 6, 5, 10, 6],
        wide_addend_high: [3, 3, 2, 2, 2, 3,  8, 4],
        half:             [5, 5, 5, 3, 5, 4, 10, 6],
        double:           [6, 6, 6, 6, 6, 6,  6, 6],
        special:          [4, 4, 4, 4, 4, 4,  6, 4],
        memory:           [5, 5, 5, 5, 5, 5,  7, 5],
        across_halves: 5,
        half_unit: SlowUnit { predicate: [13, 5, 5, 5], overwrite: [1, 1] },
        double_unit: SlowUnit { predicate: [14, 6, 6, 6], overwrite: [3, 2] },
        doubles: Doubles::Both,
        before_slow_write: 1,
        guard: 13,
        before_half_select: 13,
        before_late_write: 1,
        before_barrier_move: 2,
        barrier_blocks: false,
        to_uniform: None,
        margin: 0,
    };
    pub const HOPPER: Self = Self {
        double: [6, 6, 6, 6, 6, 6, 8, 6],
        doubles: Doubles::Distance,
        to_uniform: Some(13),
        ..Self::AMPERE
    };
    #[rustfmt::skip]
    pub const CONSUMER_BLACKWELL: Self = Self {
        alu:              [4, 5, 5, 3, 5, 5, 10, 6],
        select:           [5, 5, 5, 3, 5, 5, 10, 6],
        half_unit: SlowUnit { predicate: [13, 4, 5, 5], overwrite: [1, 1] },
        doubles: Doubles::Scoreboard,
        before_half_select: 5,
        margin: 1,
        ..Self::HOPPER
    };

    fn slow_unit(&self, pipe: Pipe) -> Option<SlowUnit> {
        match pipe {
            Pipe::Double | Pipe::HalfMma => Some(self.double_unit),
            _ => pipe.is_half().then_some(self.half_unit),
        }
    }

    /// Between unguarded writes by different pipes, where one is a slow unit and the other is not late.
    fn slow_overwrite(&self, file: RegFile, first: Pipe, second: Pipe) -> u8 {
        let is_predicate = file.is_predicate();
        let after =
            self.slow_unit(first).map_or(1, |unit| unit.overwrite[usize::from(is_predicate)]);
        match self.slow_unit(second) {
            _ if first == second || first.is_half() && second.is_half() => 1,
            Some(_) if is_predicate => 2,
            Some(_) if self.before_slow_write == 1 => after,
            Some(_) => self.before_slow_write,
            None => after,
        }
    }

    fn general_read(&self, writer: Pipe, reader: Pipe) -> u8 {
        use Pipe::*;
        if matches!(writer, Add64 | Compare64) {
            return match reader {
                _ if reader == writer => 4,
                Alu | Special => 5,
                _ => 6,
            };
        }
        if writer.is_half() && reader.is_half() && (writer != reader || writer == HalfToSingle) {
            return self.across_halves;
        }
        let row = match reader {
            Alu | Vote | Pair => &self.alu,
            Select | Add64 | Compare64 => &self.select,
            ToUniform if self.to_uniform.is_some() => &self.select,
            Fma | WideLow => &self.fma,
            WideMultiply => &self.wide_factor,
            WideAddendHigh => &self.wide_addend_high,
            Half | HalfSelect | HalfToSingle => &self.half,
            HalfMma | Double => &self.double,
            Special | Constant | Texture | Surface | ToUniform | UniformLoad => &self.special,
            Control | BarrierMove => &self.special,
            _ => &self.memory,
        };
        row[match writer {
            Alu => 0,
            Select | Vote => 1,
            Fma => 2,
            WideLow => 3,
            WideMultiply | WideAddendHigh => 4,
            Half | HalfSelect | HalfToSingle => 5,
            HalfMma | Double => 6,
            _ => 7,
        }]
    }

    fn predicate_read(&self, writer: Pipe, reader: Reader) -> u8 {
        use Pipe::*;
        // A carry takes the same path as a 32-bit result.
        let narrow = |pipe| match pipe {
            Alu => Some(Alu),
            Select | Add64 | Compare64 => Some(Select),
            Fma | WideMultiply | WideLow | WideAddendHigh => Some(Fma),
            _ => None,
        };
        if let Some(SlowUnit { predicate: [early, alu, arithmetic, own], .. }) =
            self.slow_unit(writer)
        {
            return match reader.pipe {
                _ if reader.is_guard => early,
                Alu => alu,
                pipe if pipe == writer => own,
                pipe => narrow(pipe).map_or(early, |_| arithmetic),
            };
        }
        match narrow(reader.pipe).filter(|_| !reader.is_guard) {
            None if reader.pipe == HalfSelect && !reader.is_guard => {
                self.before_half_select + u8::from(writer == Compare64)
            }
            Some(_) if writer == Compare64 => self.general_read(writer, reader.pipe),
            Some(pipe) => self.general_read(narrow(writer).unwrap_or(Select), pipe),
            None => self.guard + u8::from(writer == Compare64),
        }
    }

    fn uniform_read(&self, writer: Pipe, reader: Pipe) -> u8 {
        use Pipe::*;
        let (after_arithmetic, after_move) = match reader {
            Uniform => (4, 2),
            UniformMove | UniformVote => (7, 2),
            UniformConstant | UniformLoad => (12, 5),
            Control | BarrierMove => (10, 3),
            Special | System | Constant | Shared | Memory => (9, 2),
            Texture | Surface | HalfMma | Double => (9, 2),
            _ => (6, 2),
        };
        match writer {
            UniformMove | UniformConstant | UniformVote => after_move,
            ToUniform => self.to_uniform.unwrap_or(1),
            _ => after_arithmetic,
        }
    }
}

fn uniform_predicate_read(writer: Pipe, reader: Reader) -> u8 {
    let (after_arithmetic, after_vote) = match reader.pipe {
        _ if reader.is_guard => (11, 5),
        Pipe::Uniform => (4, 1),
        Pipe::Alu | Pipe::Select => (6, 1),
        Pipe::Control => (9, 2),
        _ => (11, 5),
    };
    if writer == Pipe::UniformVote { after_vote } else { after_arithmetic }
}

#[doc(hidden)]
impl Sm {
    /// Whether the pipe reads its operands and writes its results at an unknown later time, so that
    /// only a scoreboard tells when it has. Predicates are always read at issue, and hardware
    /// itself orders the uses of a convergence barrier.
    pub fn needs_scoreboard(self, pipe: Pipe) -> bool {
        use Pipe::*;
        match pipe {
            Special | System | Constant | Shared | Memory | Texture | Surface => true,
            Double => self.row().latencies.doubles != Doubles::Distance,
            UniformLoad | BarrierMove => true,
            ToUniform => self.row().latencies.to_uniform.is_none(),
            _ => false,
        }
    }

    /// Whether later instructions must keep a distance from the pipe's. Only f64 arithmetic can need
    /// both that and a scoreboard.
    pub fn needs_distance(self, pipe: Pipe) -> bool {
        match pipe {
            Pipe::Double => self.row().latencies.doubles != Doubles::Scoreboard,
            _ => !self.needs_scoreboard(pipe),
        }
    }

    /// Whether `BAR` holds the warp at once, until its earlier memory accesses have read their
    /// sources. If not, arithmetic may follow it before its least stall has passed.
    pub fn barrier_blocks_at_once(self) -> bool {
        self.row().latencies.barrier_blocks
    }

    /// The least distance from a write to a read, apart from any scoreboard.
    pub fn read_after_write(self, file: RegFile, writer: Pipe, reader: Reader) -> u8 {
        let table = self.row().latencies;
        match file {
            _ if !self.needs_distance(writer) => 1,
            RegFile::R => table.general_read(writer, reader.pipe),
            RegFile::P => table.predicate_read(writer, reader),
            RegFile::UR => table.uniform_read(writer, reader.pipe),
            RegFile::UP => uniform_predicate_read(writer, reader),
            RegFile::B | RegFile::Mem => 1,
        }
    }

    /// Cycles that a scheduler adds to [`Self::read_after_write`]. NAK needed one on SM120's chips.
    pub fn latency_margin(self) -> u8 {
        self.row().latencies.margin
    }

    /// The least distance between two writes of a register, apart from any scoreboard, whether or
    /// not they are guarded.
    pub fn write_after_write(self, file: RegFile, first: Pipe, second: Pipe) -> u8 {
        use Pipe::*;
        let unguarded = self.unguarded_write_after_write(file, first, second);
        let is_late = !self.needs_distance(second);
        // Where the second write is skipped, a reader that waits for it sees the first one's value.
        let guarded = match (file, first, second) {
            _ if !self.needs_distance(first) => 1,
            (RegFile::R, HalfMma | Double, _) if is_late => 10,
            (RegFile::R, HalfMma | Double, WideMultiply | WideLow) => 8,
            (RegFile::R, HalfMma | Double, _) => 6,
            (RegFile::R, ..) if is_late => 6,
            (RegFile::R, _, WideMultiply | WideLow) if first.is_half() => unguarded + 3,
            (RegFile::R, ..) if first.is_half() && unguarded > 1 => unguarded + 1,
            (RegFile::P, ..) if is_late => 12 + u8::from(first == Double),
            (RegFile::P, Double | HalfSelect, _) | (RegFile::P, _, Double | HalfSelect)
                if first != second =>
            {
                10
            }
            (RegFile::R, Pair, WideMultiply | WideLow) => 4,
            (RegFile::R | RegFile::P, Alu | Select | Vote, WideMultiply | WideLow) => 3,
            (RegFile::R | RegFile::P, _, WideMultiply | WideLow) => 2,
            (RegFile::R, Pair, _) | (RegFile::R, WideMultiply, Fma) => 2,

            (RegFile::UR, ToUniform, _) => 14,
            (RegFile::UR, Uniform, _) if is_late => 11,
            _ => 1,
        };
        unguarded.max(guarded)
    }

    /// As [`Self::write_after_write`], when neither instruction has a guard.
    pub fn unguarded_write_after_write(self, file: RegFile, first: Pipe, second: Pipe) -> u8 {
        use Pipe::*;
        let table = self.row().latencies;
        let is_late = !self.needs_distance(second);
        match (file, first, second) {
            _ if !self.needs_distance(first) => 1,
            (RegFile::R, _, BarrierMove) => table.before_barrier_move,
            (RegFile::R, ..) if is_late => table.before_late_write,
            (RegFile::R, HalfMma | Double, WideMultiply | WideLow) => 5,
            (RegFile::P, ..) if is_late => 2,
            (RegFile::R | RegFile::P, ..) => table.slow_overwrite(file, first, second),
            (RegFile::UR, ToUniform, ToUniform) => 1,
            (RegFile::UR, ToUniform, UniformMove | UniformConstant | UniformVote) => 10,
            (RegFile::UR, ToUniform, _) => 4,
            (RegFile::UR, ..) if is_late => 4,
            (RegFile::UR | RegFile::UP, Uniform, second) if second != Uniform => 7,
            _ => 1,
        }
    }

    /// The least distance from a read to a write, apart from any scoreboard.
    pub fn write_after_read(self, file: RegFile, reader: Pipe, writer: Pipe) -> u8 {
        use Pipe::*;
        match (file, reader, writer) {
            _ if !self.needs_distance(reader) => 1,
            (RegFile::R, _, BarrierMove) => self.row().latencies.before_barrier_move,
            (RegFile::R, Double, _) if !self.needs_distance(writer) => {
                self.row().latencies.before_slow_write
            }
            (RegFile::R | RegFile::P, ..) if !self.needs_distance(writer) => 2,
            (RegFile::R, _, Double | Half | HalfSelect | HalfToSingle)
                if reader != writer && !(reader.is_half() && writer.is_half()) =>
            {
                self.row().latencies.before_slow_write
            }
            (RegFile::UR, Uniform, UniformMove | UniformConstant | UniformVote) => 3,
            (RegFile::UP, Uniform | Alu | Select, UniformVote) => 2,
            _ => 1,
        }
    }

    /// The usual cycles until a pipe's result can be used, with memory accesses that hit a cache.
    /// It is an estimate for ordering instructions; no result depends on it.
    pub fn typical_latency(self, pipe: Pipe) -> u16 {
        use Pipe::*;
        match pipe {
            Alu | Select | Vote | Fma | WideLow | Half | Uniform => 4,
            HalfSelect | HalfToSingle => 5,
            WideMultiply | WideAddendHigh | Pair | Add64 | Compare64 | Control => 5,
            UniformMove | UniformConstant | UniformVote => 2,
            HalfMma | Double => 10,
            ToUniform | BarrierMove => 13,
            Special => 18,
            System | Shared | Constant | UniformLoad => 25,
            Memory => 100,
            Texture | Surface => 150,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn operand(pipe: Pipe) -> Reader {
        Reader { pipe, is_guard: false }
    }

    #[test]
    fn latency_belongs_to_the_pair() {
        let guard = Reader { pipe: Pipe::Alu, is_guard: true };
        assert_eq!(Sm::Sm90.read_after_write(RegFile::P, Pipe::Select, guard), 13);
        assert_eq!(Sm::Sm75.read_after_write(RegFile::P, Pipe::Select, guard), 12);
        assert_eq!(Sm::Sm90.read_after_write(RegFile::P, Pipe::Select, operand(Pipe::Select)), 4);
        assert_eq!(Sm::Sm120.read_after_write(RegFile::P, Pipe::Select, operand(Pipe::Select)), 5);
        assert_eq!(Sm::Sm90.read_after_write(RegFile::P, Pipe::Select, operand(Pipe::Vote)), 13);
    }

    #[test]
    fn the_timing_of_a_whole_wide_multiply_covers_its_words() {
        for &sm in Sm::ALL {
            for &other in Pipe::VARIANTS {
                let distance =
                    |writer, pipe| sm.read_after_write(RegFile::R, writer, operand(pipe));
                for word in [Pipe::WideLow, Pipe::WideAddendHigh] {
                    assert!(distance(word, other) <= distance(Pipe::WideMultiply, other));
                    assert!(distance(other, word) <= distance(other, Pipe::WideMultiply));
                }
            }
        }
    }
}
