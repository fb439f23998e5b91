//! The instruction table, and the fields and suffixes that its rows share.
//!
//! Bit positions come from ptxas's output, from nvdisasm's reading of words built by hand, and from
//! Mesa's NAK. A field that nvdisasm ignores holds what ptxas puts there.

use sassafras_sm::Features;
use strum::EnumCount;

use crate::field::{Bits, Field, File, Idle, Kind, Role, Slot, Style, Usage, field};
use crate::row::{Entry, Suffix, Versions, suffix, with, without};
use crate::{Arg, Instruction, Mod, Opcode, Operand, Sign};

/// A bit that is set with a suffix.
macro_rules! flag {
    ($at:expr, $suffix:ident, $text:expr) => {
        $crate::row::suffix($at, &[(&[], 0, ""), (&[$crate::Mod::$suffix], 1, $text)])
    };
}

/// Bits that never change, and the text that they print.
macro_rules! fixed {
    ($at:expr, $value:expr) => {
        fixed!($at, $value, "")
    };
    ($at:expr, $value:expr, $text:expr) => {
        $crate::row::suffix($at, &[(&[], $value, $text)])
    };
}

#[rustfmt::skip]
mod control;
#[rustfmt::skip]
mod convert;
#[rustfmt::skip]
mod float;
#[rustfmt::skip]
mod graphics;
#[rustfmt::skip]
mod half;
#[rustfmt::skip]
mod integer;
#[rustfmt::skip]
mod memory;
#[rustfmt::skip]
mod surface;
#[rustfmt::skip]
mod texture;
#[rustfmt::skip]
mod warp;

const FAMILIES: &[&[Entry]] = &[
    integer::ENTRIES,
    float::ENTRIES,
    half::ENTRIES,
    convert::ENTRIES,
    warp::ENTRIES,
    memory::ENTRIES,
    graphics::ENTRIES,
    texture::ENTRIES,
    surface::ENTRIES,
    control::ENTRIES,
];

/// An opcode with no entry, or with two, stops the build here.
static BY_OPCODE: [&Entry; Opcode::COUNT] = {
    let mut by_opcode = [&FAMILIES[0][0]; Opcode::COUNT];
    let mut found = [false; Opcode::COUNT];
    let (mut families, mut count) = (FAMILIES, 0);
    while let [family, later @ ..] = families {
        let mut entries = *family;
        while let [entry, rest @ ..] = entries {
            assert!(!found[entry.opcode as usize], "an opcode has two entries");
            (by_opcode[entry.opcode as usize], found[entry.opcode as usize]) = (entry, true);
            (entries, count) = (rest, count + 1);
        }
        families = later;
    }
    assert!(count == Opcode::COUNT, "an opcode has no entry");
    by_opcode
};

impl Opcode {
    pub(crate) fn entry(self) -> &'static Entry {
        BY_OPCODE[self as usize]
    }
}

const UNIFORM: Versions = with(Features::UNIFORM_DATAPATH);
const UNIFORM_FLOATS: Versions = with(Features::UNIFORM_FLOATS);
const WIDE_INTEGERS: Versions = with(Features::WIDE_INTEGERS);
const NO_WIDE_INTEGERS: Versions = without(Features::WIDE_INTEGERS);
const AMPERE: Versions = with(Features::AMPERE_ENCODING);
const BEFORE_AMPERE: Versions = without(Features::AMPERE_ENCODING);
const HOPPER: Versions = with(Features::HOPPER_ENCODING);
const BEFORE_HOPPER: Versions = without(Features::HOPPER_ENCODING);
const BLACKWELL: Versions = with(Features::BLACKWELL_ENCODING);
const BEFORE_BLACKWELL: Versions = without(Features::BLACKWELL_ENCODING);

const D: Slot = Slot::Result(0);
const S0: Slot = Slot::Source(0);
const S1: Slot = Slot::Source(1);
const S2: Slot = Slot::Source(2);
const S3: Slot = Slot::Source(3);

const fn result(index: u8, at: u8) -> Field {
    field(Slot::Result(index), Kind::Reg { file: File::Data, at, negate: None })
}

const DST: Field = result(0, 16);

const fn predicate_result(index: u8, at: u8) -> Field {
    field(Slot::Result(index), Kind::Reg { file: File::Predicate, at, negate: None })
}

const P: Field = predicate_result(0, 81);
const Q: Field = predicate_result(1, 84);

const fn register(source: u8, at: u8) -> Field {
    field(Slot::Source(source), Kind::Reg { file: File::Data, at, negate: None })
}

/// A predicate source, with the bit that negates it just above.
const fn predicate(source: u8, at: u8) -> Field {
    field(Slot::Source(source), Kind::Reg { file: File::Predicate, at, negate: Some(at + 3) })
}

const fn immediate(source: u8, bits: Bits) -> Field {
    field(Slot::Source(source), Kind::Imm { bits, signed: false, unit: 1 })
}

/// A source that this row has no bits for, and that must be idle.
const fn absent(source: u8, idle: Idle) -> Field {
    field(Slot::Source(source), Kind::Absent(File::Data)).usage(Usage::Unused(idle))
}

/// An operand that is always printed the same.
const fn text(text: &'static str) -> Field {
    field(Slot::Guard, Kind::Absent(File::Data)).style(Style::Text(text))
}

const fn alu(source: u8, role: Role) -> Field {
    field(Slot::Source(source), Kind::Alu { role, signs: Sign::empty() })
}

const A: Field = alu(0, Role::A);
const B: Field = alu(1, Role::B);
const C: Field = alu(2, Role::C);
/// The source of an instruction that has only one.
const ONLY: Field = alu(0, Role::B);

const COMBINE: Suffix =
    suffix(74, &[(&[Mod::And], 0, ".AND"), (&[Mod::Or], 1, ".OR"), (&[Mod::Xor], 2, ".XOR")]);

fn pair(_: &Instruction) -> u8 {
    2
}

/// The registers that a value takes, going by the suffixes that give its size or type.
fn sized(instruction: &Instruction) -> u8 {
    let registers = |suffix| match suffix {
        Mod::B64 | Mod::U64 | Mod::S64 => Some(2),
        Mod::B96 => Some(3),
        Mod::B128 => Some(4),
        _ => None,
    };
    instruction.mods.iter().find_map(registers).unwrap_or(1)
}

/// The registers that an atomic's value takes.
fn atomic_sized(atomic: &Instruction) -> u8 {
    if atomic.mods.has(Mod::F64) { 2 } else { sized(atomic) }
}

/// Whether the source is `RZ` or `PT` as it stands.
fn is_zero(arg: Arg) -> bool {
    arg.sign.is_empty() && matches!(arg.operand, Operand::Reg(reg) if reg.is_zero())
}

fn pair_if(condition: bool) -> u8 {
    1 + u8::from(condition)
}
