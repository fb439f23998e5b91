//! One instruction table that yields the encoder, the decoder and the printer.
//!
//! Internal to sassafras.

mod instruction;
mod modifier;
mod opcode;

pub use instruction::{Arg, Control, Guard, INSTRUCTION_BYTES, Instruction, Operand, Reg, Sign};
pub use modifier::{Mod, Mods};
pub use opcode::Opcode;
