//! An operand's place in the instruction word, and how it is printed.

use std::fmt;

use sassafras_sm::{Features, RegFile, Sm};

use crate::row::Versions;
use crate::{Arg, Instruction, Mod, Operand, Reg, Sign};

/// One of an instruction's operands.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Slot {
    Guard,
    Result(u8),
    Source(u8),
}

impl fmt::Display for Slot {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Guard => write!(f, "the guard"),
            Self::Result(index) => write!(f, "result {index}"),
            Self::Source(index) => write!(f, "source {index}"),
        }
    }
}

impl Instruction {
    pub(crate) fn slot(&self, slot: Slot) -> Arg {
        match slot {
            Slot::Guard => {
                let sign = if self.guard.negated { Sign::NEG } else { Sign::empty() };
                Arg { sign, ..self.guard.reg.into() }
            }
            Slot::Result(index) => self.results[usize::from(index)].into(),
            Slot::Source(index) => self.sources[usize::from(index)],
        }
    }

    pub(crate) fn set_slot(&mut self, slot: Slot, arg: Arg) {
        match (slot, arg.operand) {
            (Slot::Source(index), _) => self.sources[usize::from(index)] = arg,
            (Slot::Result(index), Operand::Reg(reg)) => self.results[usize::from(index)] = reg,
            (Slot::Guard, Operand::Reg(reg)) => {
                self.guard.reg = reg;
                self.guard.negated = arg.sign == Sign::NEG;
            }
            _ => unreachable!("the table gives {slot} a register field"),
        }
    }
}

/// A run of bits. A split field goes on in a second run, which holds its upper bits.
#[derive(Clone, Copy)]
pub struct Bits {
    at: u8,
    len: u8,
    rest_at: u8,
    rest_len: u8,
}

pub const fn bits(at: u8, len: u8) -> Bits {
    Bits { at, len, rest_at: 0, rest_len: 0 }
}

impl Bits {
    pub const fn then(self, rest_at: u8, rest_len: u8) -> Self {
        Self { rest_at, rest_len, ..self }
    }

    pub const fn width(self) -> u32 {
        (self.len + self.rest_len) as u32
    }

    /// The low bits of `value`, moved to their place.
    pub const fn place(self, value: u64) -> u128 {
        let low = ((value & ones(self.len)) as u128) << self.at;
        if self.rest_len == 0 {
            return low;
        }
        low | ((value >> self.len & ones(self.rest_len)) as u128) << self.rest_at
    }

    pub const fn read(self, word: u128) -> u64 {
        let rest = (word >> self.rest_at) as u64 & ones(self.rest_len);
        (word >> self.at) as u64 & ones(self.len) | rest << self.len
    }

    pub const fn read_signed(self, word: u128) -> i64 {
        let unused = 64 - self.width();
        (self.read(word) << unused) as i64 >> unused
    }
}

const fn ones(count: u8) -> u64 {
    (1 << count) - 1
}

/// The file that a register field names.
#[derive(Clone, Copy)]
pub enum File {
    /// R, or UR on the uniform datapath.
    Data,
    /// P, or UP on the uniform datapath.
    Predicate,
    Only(RegFile),
}

impl File {
    pub const fn on(self, uniform: bool) -> RegFile {
        match (self, uniform) {
            (Self::Data, false) => RegFile::R,
            (Self::Data, true) => RegFile::UR,
            (Self::Predicate, false) => RegFile::P,
            (Self::Predicate, true) => RegFile::UP,
            (Self::Only(file), _) => file,
        }
    }
}

/// The bits that hold the number of a register of `file`.
pub const fn register_bits(sm: Sm, file: RegFile, at: u8) -> Bits {
    let len = match file {
        RegFile::P | RegFile::UP => 3,
        RegFile::B => 4,
        RegFile::UR if !sm.has(Features::WIDE_UNIFORM_FIELDS) => 6,
        RegFile::UR | RegFile::R | RegFile::Mem => 8,
    };
    bits(at, len)
}

/// Which arithmetic source a field is. The roles and the operands' kinds set the form.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    A,
    B,
    C,
    /// Placed as B if it is a general register, and as C otherwise. It uses C's reuse cache.
    Addend,
}

impl Role {
    pub const fn reuse_slot(self) -> u8 {
        match self {
            Self::A => 0,
            Self::B => 1,
            Self::C | Self::Addend => 2,
        }
    }
}

/// Where an arithmetic source and its modifiers are stored.
#[derive(Clone, Copy)]
pub struct Place {
    pub at: u8,
    pub negate: u8,
    pub absolute: u8,
    pub swizzle: u8,
}

impl Place {
    pub const FIRST: Self = Self { at: 24, negate: 72, absolute: 73, swizzle: 74 };
    /// The only place that can hold more than a general register.
    pub const WIDE: Self = Self { at: 32, negate: 63, absolute: 62, swizzle: 60 };
    pub const NARROW: Self = Self { at: 64, negate: 75, absolute: 74, swizzle: 81 };
    /// In f16 arithmetic the first place's swizzle takes the narrow place's usual bits.
    const NARROW_HALVES: Self = Self { negate: 84, absolute: 83, ..Self::NARROW };
}

/// What the wide place holds.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Holds {
    Register,
    Immediate,
    Bank,
    Uniform,
}

/// The kinds of B and C, numbered as bits 9 to 11 store them.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Form {
    Registers = 1,
    ImmediateC,
    BankC,
    ImmediateB,
    BankB,
    UniformB,
    UniformC,
}

impl Form {
    pub const BITS: Bits = bits(9, 3);
    pub const ALL: [Self; 7] = {
        use Form::*;
        [Registers, ImmediateC, BankC, ImmediateB, BankB, UniformB, UniformC]
    };

    /// The form in which the source with `role` is of the kind `holds`.
    pub const fn new(role: Role, holds: Holds) -> Self {
        match (holds, role) {
            (Holds::Register, _) => Self::Registers,
            (Holds::Immediate, Role::B) => Self::ImmediateB,
            (Holds::Bank, Role::B) => Self::BankB,
            (Holds::Uniform, Role::B) => Self::UniformB,
            (Holds::Immediate, _) => Self::ImmediateC,
            (Holds::Bank, _) => Self::BankC,
            (Holds::Uniform, _) => Self::UniformC,
        }
    }

    pub const fn holds(self) -> Holds {
        match self {
            Self::Registers => Holds::Register,
            Self::ImmediateB | Self::ImmediateC => Holds::Immediate,
            Self::BankB | Self::BankC => Holds::Bank,
            Self::UniformB | Self::UniformC => Holds::Uniform,
        }
    }

    /// Where the source with `role` goes, and what it is.
    pub const fn place(self, role: Role) -> (Place, Holds) {
        let c_is_wide = matches!(self, Self::ImmediateC | Self::BankC | Self::UniformC);
        match (role, c_is_wide) {
            (Role::A, _) => (Place::FIRST, Holds::Register),
            (Role::B, true) | (Role::C, false) => (Place::NARROW, Holds::Register),
            (Role::B, false) | (Role::C, true) | (Role::Addend, _) => (Place::WIDE, self.holds()),
        }
    }
}

/// The bank of a constant operand.
pub const BANK: Bits = bits(54, 5);
/// The word offset of a constant operand of arithmetic.
pub const BANK_WORD: Bits = bits(40, 14);
/// Set where the word names a uniform register.
pub const NAMES_UNIFORM: u8 = 91;

/// How an operand is stored.
#[derive(Clone, Copy)]
pub enum Kind {
    /// A register, and the bit that negates it.
    Reg { file: File, at: u8, negate: Option<u8> },
    /// An arithmetic source, and the modifiers that it may have.
    Alu { role: Role, signs: Sign },
    /// An immediate, stored divided by `unit`.
    Imm { bits: Bits, signed: bool, unit: u8 },
    /// A constant operand with a signed byte offset.
    Bank(Bits),
    /// A whole word of a constant bank.
    BankWord,
    /// The distance from the next instruction, in 4-byte words.
    Target(Bits),
    /// Nothing: the operand is idle, or the field only prints.
    Absent(File),
}

/// The value of an operand that is not in use.
#[derive(Clone, Copy)]
pub enum Idle {
    /// `RZ` or `PT`.
    Zero,
    /// `!PT`.
    False,
    Value(u32),
}

/// When an operand is printed, and when it must be idle.
#[derive(Clone, Copy)]
pub enum Usage {
    Always,
    /// Never printed, or printed as part of another.
    Hidden,
    /// Left out of the text when idle.
    Optional(Idle),
    /// Idle and left out unless the instruction has this suffix.
    With(Mod, Idle),
    /// Always idle and left out.
    Unused(Idle),
    /// Always idle, but printed.
    Fixed(Idle),
}

/// How an operand is written.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Style {
    Hex,
    SignedHex,
    /// Signed, unless the instruction has `U32`.
    Typed,
    F32,
    /// The top half of an f64.
    F64,
    F16Pair,
    /// With `~` for negation.
    Bitwise,
    /// A register's sign bit.
    SignBit,
    /// A register with the byte, or the half, that a suffix picks.
    Part,
    System,
    Scoreboard,
    ScoreboardSet,
    /// The upper half of an immediate whose lower half is the source before.
    UpperHalf,
    /// Joined to the operand before by a space, not a comma.
    Joined,
    /// A constant operand, indexed by the next source.
    Indexed,
    Attribute,
    /// A shared or local address made of the first three sources.
    Address,
    /// A global address made of the first three sources.
    GlobalAddress,
    /// What each lane of a quad adds.
    QuadOperations,
    /// The image's shape, or what is asked of it, as the suffixes give it.
    Shape,
    /// A constant-bank word that holds an image's handle.
    Handle,
    /// A register in brackets.
    Coordinates,
    Text(&'static str),
}

#[derive(Clone, Copy)]
pub struct Field {
    pub slot: Slot,
    pub kind: Kind,
    pub usage: Usage,
    pub style: Style,
    pub versions: Versions,
    /// The versions on which the zero register is illegal here.
    pub nonzero: Option<Versions>,
}

pub const fn field(slot: Slot, kind: Kind) -> Field {
    Field {
        slot,
        kind,
        usage: Usage::Always,
        style: Style::Hex,
        versions: Versions::ALL,
        nonzero: None,
    }
}

impl Field {
    pub const fn usage(self, usage: Usage) -> Self {
        Self { usage, ..self }
    }

    pub const fn style(self, style: Style) -> Self {
        Self { style, ..self }
    }

    pub const fn on(self, versions: Versions) -> Self {
        Self { versions, ..self }
    }

    pub const fn nonzero(self, versions: Versions) -> Self {
        Self { nonzero: Some(versions), ..self }
    }

    pub const fn hidden(self) -> Self {
        self.usage(Usage::Hidden)
    }

    pub const fn optional(self) -> Self {
        self.usage(Usage::Optional(Idle::Zero))
    }

    pub const fn unused(self) -> Self {
        self.usage(Usage::Unused(Idle::Zero))
    }

    /// The same register field in a fixed file.
    pub const fn file(mut self, only: RegFile) -> Self {
        if let Kind::Reg { file, .. } | Kind::Absent(file) = &mut self.kind {
            *file = File::Only(only);
        }
        self
    }

    /// The same arithmetic source with these modifiers allowed.
    pub const fn signs(mut self, allowed: Sign) -> Self {
        if let Kind::Alu { signs, .. } = &mut self.kind {
            *signs = allowed;
        }
        self
    }

    /// Where this arithmetic source goes, and what it is.
    #[inline]
    pub fn place(&self, form: Form, role: Role) -> (Place, Holds) {
        let (place, holds) = form.place(role);
        let is_moved = self.style == Style::F16Pair && place.at == Place::NARROW.at;
        (if is_moved { Place::NARROW_HALVES } else { place }, holds)
    }

    pub fn idle(&self, idle: Idle, uniform: bool) -> Arg {
        let file = match self.kind {
            Kind::Reg { file, .. } | Kind::Absent(file) => file,
            _ => File::Data,
        };
        let zero = Arg::from(Reg::zero(file.on(uniform)));
        match idle {
            Idle::Zero => zero,
            Idle::False => Arg { sign: Sign::NEG, ..zero },
            Idle::Value(value) => Operand::Imm(value).into(),
        }
    }

    /// The value that the operand must have in `instruction`, if it is not in use there.
    #[inline]
    pub fn forced(&self, instruction: &Instruction, uniform: bool) -> Option<Arg> {
        match self.usage {
            Usage::With(suffix, _) if instruction.mods.has(suffix) => None,
            Usage::With(_, idle) | Usage::Unused(idle) | Usage::Fixed(idle) => {
                Some(self.idle(idle, uniform))
            }
            Usage::Always | Usage::Hidden | Usage::Optional(_) => None,
        }
    }
}
