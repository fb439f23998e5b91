//! The latencies that differ between SM versions. `latency` says where they come from.

use crate::{Pipe, Reader, RegFile};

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
pub(crate) enum Doubles {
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
    pub doubles: Doubles,
    /// From any use of a general register to f16 or f64 arithmetic that overwrites it.
    pub before_slow_write: u8,
    /// From a predicate's write to its use as a guard, or by a vote or a branch.
    guard: u8,
    /// From a predicate's write to its use as an operand of f16 arithmetic.
    before_half_select: u8,
    /// From an unguarded fixed-latency write of a general register to a scoreboarded one.
    pub before_late_write: u8,
    /// From any use of a general register to a `BMOV` that overwrites it.
    pub before_barrier_move: u8,
    /// Whether `BAR` holds the warp at once, until its earlier accesses have read their sources.
    pub barrier_blocks: bool,
    /// The latency of `R2UR`, where it is fixed.
    pub to_uniform: Option<u8>,
    pub margin: u8,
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
    pub fn slow_overwrite(&self, file: RegFile, first: Pipe, second: Pipe) -> u8 {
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

    pub fn general_read(&self, writer: Pipe, reader: Pipe) -> u8 {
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

    pub fn predicate_read(&self, writer: Pipe, reader: Reader) -> u8 {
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

    pub fn uniform_read(&self, writer: Pipe, reader: Pipe) -> u8 {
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
