//! The records of the `.nv.info` sections: a format byte, an id byte, a `u16`, and maybe a payload.

use crate::ReadError;

pub const PARAM_BANK: u8 = 0x0a;
pub const REQUIRED_WORKGROUP: u8 = 0x10;
pub const FRAME_SIZE: u8 = 0x11;
pub const MIN_STACK_SIZE: u8 = 0x12;
pub const PARAM: u8 = 0x17;
pub const PARAM_BYTES: u8 = 0x19;
pub const MAX_REGISTERS: u8 = 0x1b;
pub const EXIT_OFFSETS: u8 = 0x1c;
pub const SHUFFLE_OFFSETS: u8 = 0x28;
pub const SHUFFLE_MASKS: u8 = 0x29;
pub const REGISTERS: u8 = 0x2f;
pub const AMPERE_WORKAROUND: u8 = 0x35;
pub const WORKAROUNDS: u8 = 0x36;
pub const API_VERSION: u8 = 0x37;
pub const VIRTUAL_RESOURCES: u8 = 0x4a;
pub const BARRIERS: u8 = 0x4c;
pub const SPARSE_MMA_MASK: u8 = 0x50;

/// Where a parameter's size sits in the last word of its record.
pub const PARAM_SIZE_SHIFT: u32 = 18;

const FLAG: u8 = 1;
const BYTE: u8 = 2;
const HALF: u8 = 3;
const WORDS: u8 = 4;
/// The payload's length in bytes is a `u16`.
const MOST_WORDS: usize = u16::MAX as usize / 4;

/// One record.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Attribute {
    pub id: u8,
    pub format: u8,
    /// The payload, or the one value of a record that has none.
    pub words: Vec<u32>,
}

/// The records in a section's bytes.
pub fn attributes(mut bytes: &[u8]) -> Result<Vec<Attribute>, ReadError> {
    let cut_short = || ReadError::Damaged("an attribute is cut short");
    let mut all = Vec::new();
    while !bytes.is_empty() {
        let (&[format, id, low, high], rest) = bytes.split_first_chunk().ok_or_else(cut_short)?;
        let value = u16::from_le_bytes([low, high]);
        let length = if format == WORDS { value.into() } else { 0 };
        let (payload, rest) = rest.split_at_checked(length).ok_or_else(cut_short)?;
        let words = match format {
            WORDS => payload.as_chunks().0.iter().copied().map(u32::from_le_bytes).collect(),
            FLAG | BYTE | HALF => vec![value.into()],
            _ => return Err(ReadError::Damaged("an attribute has an unknown format")),
        };
        all.push(Attribute { id, format, words });
        bytes = rest;
    }
    Ok(all)
}

/// A section's bytes, as they are built.
#[derive(Default)]
pub struct Records(pub Vec<u8>);

impl Records {
    pub fn flag(&mut self, id: u8) {
        self.0.extend([FLAG, id, 0, 0]);
    }

    pub fn byte(&mut self, id: u8, value: u8) {
        self.0.extend([BYTE, id, value, 0]);
    }

    pub fn half(&mut self, id: u8, value: u16) {
        self.0.extend([HALF, id]);
        self.0.extend(value.to_le_bytes());
    }

    /// Adds no record for no words, and several for more than one can hold.
    pub fn words(&mut self, id: u8, words: &[u32]) {
        for part in words.chunks(MOST_WORDS) {
            self.0.extend([WORDS, id]);
            self.0.extend((size_of_val(part) as u16).to_le_bytes());
            self.0.extend(part.iter().flat_map(|word| word.to_le_bytes()));
        }
    }
}
