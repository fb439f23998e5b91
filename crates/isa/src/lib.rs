//! One instruction table that yields the encoder, the decoder and the printer.
//!
//! Internal to sassafras.
//!
//! `table` gives each [`Opcode`] its rows, and a row lists its suffixes and operand fields in the order
//! they are printed. Encoding takes the first row that fits. Decoding reads a row's fields and then
//! encodes them again, so it accepts exactly the words that the encoder can make.

pub mod attribute;
mod decode;
mod effect;
mod encode;
mod error;
mod examples;
mod facts;
mod field;
pub mod image;
mod instruction;
mod modifier;
mod number;
mod opcode;
mod print;
mod row;
pub mod special;
mod table;

pub use decode::{decode, decode_all, decode_loosely};
pub use effect::{Effect, Memory};
pub use encode::{encode, encode_all};
pub use error::{Cause, DecodeError, EncodeError};
pub use examples::examples;
pub use facts::{Read, Write};
pub use field::Slot;
pub use instruction::{Arg, Control, Guard, INSTRUCTION_BYTES, Instruction, Operand, Reg, Sign};
pub use modifier::{Mod, Mods};
pub use opcode::Opcode;
pub use print::listing;
