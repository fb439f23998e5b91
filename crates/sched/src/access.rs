//! The single registers that each instruction reads and writes, numbered densely across files.

use sassafras_isa::{Instruction, Opcode, Reg, Slot};
use sassafras_sm::{Pipe, RegFile};

use crate::Context;

/// One more than the highest [`Access::number`].
pub(crate) const REGISTERS: usize = 384;

#[derive(Clone, Copy)]
pub(crate) struct Access {
    number: u16,
    pub file: RegFile,
    pub is_guard: bool,
}

impl Access {
    pub fn number(self) -> usize {
        self.number.into()
    }
}

/// What one instruction touches.
#[derive(Clone, Copy)]
struct Footprint {
    pipe: Pipe,
    start: u32,
    reads: u8,
    writes: u8,
}

pub(crate) struct Accesses {
    footprints: Vec<Footprint>,
    accesses: Vec<Access>,
}

/// The registers of a run. Convergence barriers are left out: the hardware orders their uses.
fn run(first: Reg, count: u8, is_guard: bool) -> impl Iterator<Item = Access> {
    let (base, count) = match first.file {
        RegFile::R => (0, count),
        RegFile::UR => (256, count),
        RegFile::P => (368, count),
        RegFile::UP => (376, count),
        RegFile::B | RegFile::Mem => (0, 0),
    };
    (0..count.into()).map(move |next: u16| Access {
        number: base + u16::from(first.index) + next,
        file: first.file,
        is_guard,
    })
}

impl Accesses {
    pub fn new(code: &[Instruction], context: Context) -> Self {
        let mut accesses = Vec::with_capacity(4 * code.len());
        let footprint = |instruction: &Instruction| {
            let start = accesses.len();
            instruction.reads().for_each(|read| {
                accesses.extend(run(read.reg, read.count, read.slot == Slot::Guard))
            });
            if instruction.opcode == Opcode::Exit {
                accesses.extend(run(Reg::new(RegFile::R, 0), context.output_registers, false));
            }
            let middle = accesses.len();
            instruction
                .writes()
                .for_each(|write| accesses.extend(run(write.reg, write.count, false)));
            Footprint {
                pipe: instruction.pipe(),
                start: start as u32,
                reads: (middle - start) as u8,
                writes: (accesses.len() - middle) as u8,
            }
        };
        Self { footprints: code.iter().map(footprint).collect(), accesses }
    }

    pub fn pipe(&self, at: usize) -> Pipe {
        self.footprints[at].pipe
    }

    pub fn reads(&self, at: usize) -> &[Access] {
        let footprint = &self.footprints[at];
        &self.accesses[footprint.start as usize..][..footprint.reads.into()]
    }

    /// The reads that an instruction with a scoreboard makes late. Predicates are read at issue.
    pub fn late_reads(&self, at: usize) -> impl Iterator<Item = &Access> {
        self.reads(at).iter().filter(|read| !read.file.is_predicate())
    }

    pub fn writes(&self, at: usize) -> &[Access] {
        let footprint = &self.footprints[at];
        &self.accesses[footprint.start as usize + usize::from(footprint.reads)..]
            [..footprint.writes.into()]
    }
}
