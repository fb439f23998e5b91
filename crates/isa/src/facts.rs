//! What schedulers and the simulator ask about an instruction.

use sassafras_sm::{Pipe, RegFile, Sm};

use crate::field::{File, Kind};
use crate::{Instruction, Mod, Mods, Opcode, Operand, Reg, Slot};

/// A run of registers that an instruction reads.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Read {
    pub reg: Reg,
    pub count: u8,
    pub slot: Slot,
}

/// A run of registers that an instruction writes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Write {
    pub reg: Reg,
    pub count: u8,
}

impl Opcode {
    /// Whether `sm` has the instruction in any form.
    pub fn exists(self, sm: Sm) -> bool {
        self.entry().layouts(sm).next().is_some()
    }

    /// The group whose timing the instruction has, unless its integers have 64 bits.
    pub fn pipe(self, mods: Mods, is_uniform: bool) -> Pipe {
        let entry = self.entry();
        match entry.pipe {
            _ if is_uniform => entry.uniform_pipe,
            Pipe::Fma if mods.has(Mod::Wide) || mods.has(Mod::Hi) => Pipe::WideMultiply,
            Pipe::Half if mods.has(Mod::Mma) => Pipe::HalfMma,
            Pipe::Half if mods.has(Mod::F32) => Pipe::HalfToSingle,
            pipe => pipe,
        }
    }

    /// Whether `sm` has the instruction with a uniform first result, for some suffixes at least.
    pub fn has_uniform_form(self, sm: Sm) -> bool {
        self.entry().layouts(sm).any(|layout| {
            layout.fields().any(|field| match (field.slot, field.kind) {
                (Slot::Result(0), Kind::Reg { file, .. }) => file.on(layout.uniform).is_uniform(),
                _ => false,
            })
        })
    }
}

impl Instruction {
    /// How many registers the operand in `slot` covers, if it is a register.
    pub fn width(&self, slot: Slot) -> u8 {
        let wide = self.opcode.entry().widths.iter().find(|(wide, _)| *wide == slot);
        wide.map_or(1, |(_, width)| width(self))
    }

    /// Every run of registers that is read, the guard first. Zero registers are left out.
    pub fn reads(&self) -> impl Iterator<Item = Read> + '_ {
        let guard = Read { reg: self.guard.reg, count: 1, slot: Slot::Guard };
        let sources = (0..).map(Slot::Source).zip(&self.sources).filter_map(|(slot, arg)| {
            let Operand::Reg(reg) = arg.operand else { return None };
            Some(Read { reg, count: self.width(slot), slot })
        });
        let masked = self.masked_predicates(Opcode::P2r);
        let masked = masked.map(|reg| Read { reg, count: 1, slot: Slot::Source(1) });
        [guard].into_iter().chain(sources).filter(|read| !read.reg.is_zero()).chain(masked)
    }

    /// Every run of registers that is written. Zero registers are left out.
    pub fn writes(&self) -> impl Iterator<Item = Write> + '_ {
        let results = (0..).map(Slot::Result).zip(&self.results).filter(|(_, reg)| !reg.is_zero());
        let masked = self.masked_predicates(Opcode::R2p).map(|reg| Write { reg, count: 1 });
        results.map(|(slot, &reg)| Write { reg, count: self.width(slot) }).chain(masked)
    }

    /// The predicates that the mask names, if the instruction is `opcode`.
    fn masked_predicates(&self, opcode: Opcode) -> impl Iterator<Item = Reg> + use<> {
        let mask = match self.sources.get(1).map(|arg| arg.operand) {
            Some(Operand::Imm(mask)) if self.opcode == opcode => mask & 0x7f,
            _ => 0,
        };
        let file = File::Predicate.on(self.is_uniform());
        let named = (0..u32::BITS - mask.leading_zeros()).filter(move |bit| mask >> bit & 1 == 1);
        named.map(move |bit| Reg::new(file, bit as u8))
    }

    /// The group whose timing the instruction has.
    pub fn pipe(&self) -> Pipe {
        let is_64_bit = || self.width(Slot::Result(0)).max(self.width(Slot::Source(0))) == 2;
        match self.opcode.pipe(self.mods, self.is_uniform()) {
            Pipe::Alu | Pipe::Select if is_64_bit() => match self.opcode {
                Opcode::Cs2r => Pipe::Pair,
                Opcode::Isetp | Opcode::Imnmx => Pipe::Compare64,
                _ => Pipe::Add64,
            },
            pipe => pipe,
        }
    }

    /// The least stall that the instruction itself needs, whatever follows it.
    pub fn least_stall(&self, sm: Sm) -> u8 {
        let mut stalls = self.opcode.entry().least_stall.iter();
        stalls.find(|(versions, _)| versions.include(sm)).map_or(1, |&(_, stall)| stall)
    }

    /// The reuse cache that a source goes through, if it can carry a reuse flag: 0 to 2.
    pub fn reuse_slot(&self, source: usize) -> Option<u8> {
        let entry = self.opcode.entry();
        let Operand::Reg(reg) = self.sources.get(source)?.operand else { return None };
        if entry.reuses.is_none() || reg.file != RegFile::R {
            return None;
        }
        entry.rows.iter().flat_map(|row| row.fields).find_map(|field| match field.kind {
            Kind::Alu { role, .. } if field.slot == Slot::Source(source as u8) => {
                Some(role.reuse_slot())
            }
            _ => None,
        })
    }
}
