//! The table, through the crate's public functions.

mod facts;
mod known_words;
mod refusals;
mod round_trip;

use sassafras_isa::{Arg, Instruction, Mods, Opcode, Operand, Reg, Sign};
use sassafras_sm::RegFile;

const RZ: Reg = Reg::zero(RegFile::R);
const URZ: Reg = Reg::zero(RegFile::UR);
const PT: Reg = Reg::zero(RegFile::P);

fn r(index: u8) -> Reg {
    Reg::new(RegFile::R, index)
}

fn ur(index: u8) -> Reg {
    Reg::new(RegFile::UR, index)
}

fn p(index: u8) -> Reg {
    Reg::new(RegFile::P, index)
}

fn imm(value: i64) -> Arg {
    Operand::Imm(value as u32).into()
}

fn bank(bank: u8, offset: i32) -> Arg {
    Operand::Bank { bank, offset }.into()
}

fn neg(arg: impl Into<Arg>) -> Arg {
    Arg { sign: Sign::NEG, ..arg.into() }
}

/// An instruction with a stall of 1 and bit 109 set.
fn build(opcode: Opcode, mods: Mods, results: &[Reg], sources: &[Arg]) -> Instruction {
    let mut instruction = Instruction { mods, ..Instruction::new(opcode) };
    instruction.results.extend(results.iter().copied());
    instruction.sources.extend(sources.iter().copied());
    (instruction.control.stall, instruction.control.keep_warp) = (1, true);
    instruction
}

/// `op!(Ffma [Ftz] r(1); r(2), r(3), r(4))`: opcode, suffixes, results and sources.
#[macro_export]
macro_rules! op {
    ($opcode:ident [$($suffix:ident)*] $($result:expr),* ; $($source:expr),*) => {
        $crate::build(
            sassafras_isa::Opcode::$opcode,
            sassafras_isa::Mods::NONE $(| sassafras_isa::Mod::$suffix)*,
            &[$($result),*],
            &[$($source.into()),*],
        )
    };
}
