//! Why an instruction has no encoding, or a word no meaning.

use sassafras_sm::Sm;

use crate::{Mods, Opcode, Reg, Slot};

/// What is wrong with an instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Cause {
    #[error("{0} has no such instruction")]
    Missing(Sm),
    #[error("it takes {results} results and {sources} sources")]
    SlotCount { results: u8, sources: u8 },
    #[error("the suffixes {0:?} are incomplete or illegal")]
    Suffixes(Mods),
    #[error("{0} cannot hold that kind of operand")]
    Kind(Slot),
    #[error("{0} is unused here, and must hold its idle value")]
    NotIdle(Slot),
    #[error("{0} cannot be the zero register")]
    Zero(Slot),
    #[error("{0} cannot be negated or made absolute in that way")]
    Sign(Slot),
    #[error("the value of {0} does not fit its field")]
    Range(Slot),
    #[error("{slot} covers {count} registers from {reg}, which is misaligned")]
    Misaligned { slot: Slot, reg: Reg, count: u8 },
    #[error("{slot} covers {count} registers from {reg}, past the end of the file")]
    PastFile { slot: Slot, reg: Reg, count: u8 },
    #[error("{0} cannot carry a reuse flag")]
    Reuse(Slot),
    #[error("{0}")]
    Rule(&'static str),
    #[error("no instruction has the opcode {0:#05x}")]
    UnknownOpcode(u16),
    #[error("bits {0:#x} name no known suffix")]
    UnknownSuffix(u128),
    #[error("bits {0:#x} differ from what its fields explain")]
    StrayBits(u128),
    #[error("the code ends inside it")]
    Truncated,
}

/// An instruction that has no encoding.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("instruction {index} ({}) cannot be encoded: {cause}", <&str>::from(opcode))]
pub struct EncodeError {
    pub index: u32,
    pub opcode: Opcode,
    pub cause: Cause,
}

/// A word that is no known instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("instruction {index} at {:#06x} ({word:#034x}) cannot be decoded: {cause}", u64::from(*index) * 16)]
pub struct DecodeError {
    pub index: u32,
    pub word: u128,
    pub cause: Cause,
}
