//! The cycles that software must leave between dependent instructions.
//!
//! A distance is the sum of the stalls from the first instruction up to, not including, the second.
//! Hardware does not check it: a distance that is too short reads or keeps the wrong value.
//!
//! The figures are those that NVIDIA gave Mesa's NAK for SM75, SM80 to SM89 and SM100. Where ptxas is
//! seen to leave more, and on the SMs that have no such table, they are ptxas's.

use crate::figures::Doubles;
use crate::{Pipe, Reader, RegFile, Sm};

/// The longest stall that one instruction can carry.
pub const MAX_STALL: u8 = 15;
/// Scoreboards of a warp.
pub const SCOREBOARDS: usize = 6;
/// The least distance from setting a scoreboard to waiting on it.
pub const SCOREBOARD_DELAY: u8 = 2;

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

    /// An estimate of the cycles for which f64 arithmetic holds its pipe.
    pub fn double_cycles(self) -> u8 {
        self.row().double_cycles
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
    use strum::VariantArray;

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

    /// So no gap needs padding, and the timing pass adds no instruction.
    #[test]
    fn every_distance_fits_one_stall() {
        let pairs =
            || Pipe::VARIANTS.iter().flat_map(|&a| Pipe::VARIANTS.iter().map(move |&b| (a, b)));
        for &sm in Sm::ALL {
            for &file in RegFile::ALL {
                for (first, pipe) in pairs() {
                    let read = |is_guard| {
                        sm.read_after_write(file, first, Reader { pipe, is_guard })
                            + sm.latency_margin()
                    };
                    let overwrites = [Sm::write_after_write, Sm::write_after_read]
                        .map(|distance| distance(sm, file, first, pipe));
                    let longest = overwrites.into_iter().fold(read(false).max(read(true)), u8::max);
                    assert!(longest <= MAX_STALL, "{first:?} to {pipe:?} through {file:?} on {sm}");
                }
            }
        }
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
