//! Types and operands.

use std::fmt;

use sassafras_isa::Sign;
use sassafras_sm::RegFile;

use crate::{Block, Value};

/// The type of a value. Integers have no sign: operations do.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Type {
    /// True or false.
    Bool,
    /// A 32-bit integer.
    U32,
    /// A 64-bit integer or a global address.
    U64,
    /// An IEEE 754 single.
    F32,
    /// An IEEE 754 half.
    F16,
    /// An IEEE 754 double.
    F64,
    /// A machine value: one register of a file.
    #[doc(hidden)]
    Reg(RegFile),
}

#[doc(hidden)]
impl Type {
    /// How many bits a value of the type has.
    pub const fn bits(self) -> u32 {
        match self {
            Self::Bool | Self::Reg(RegFile::P | RegFile::UP) => 1,
            Self::U32 | Self::F32 | Self::Reg(_) => 32,
            Self::F16 => 16,
            Self::U64 | Self::F64 => 64,
        }
    }

    pub const fn is_float(self) -> bool {
        matches!(self, Self::F16 | Self::F32 | Self::F64)
    }

    /// How many 32-bit words hold a value of the type.
    pub const fn words(self) -> usize {
        self.bits().div_ceil(32) as usize
    }

    /// The bits that a value of the type can have set.
    pub const fn mask(self) -> u64 {
        u64::MAX >> (64 - self.bits())
    }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Reg(file) => f.write_str(file.prefix()),
            portable => write!(f, "{portable:?}"),
        }
    }
}

/// A register or a spill slot.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Place {
    pub file: RegFile,
    pub index: u32,
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}", self.file.prefix(), self.index)
    }
}

/// A constant's bits. Aligned like a `u64`, they would make every [`Operand`] half as large again.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[repr(C, packed(4))]
pub struct Bits(pub u64);

/// What an operand reads or writes. Portable IR has only the first three.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Source {
    Value(Value),
    /// The bits of a constant. In machine IR, an immediate.
    Const(Type, Bits),
    /// Any value at all. It needs no copy and no spill.
    Undef(Type),
    /// `RZ`, `URZ`, `PT` or `UPT`.
    Zero(RegFile),
    /// A word of a constant bank.
    Bank {
        bank: u8,
        offset: i32,
    },
    /// The place that allocation chose, or before that a reserved register.
    Place(Place),
    /// The point in a block where diverged lanes have met again.
    Meeting(Block),
}

impl Source {
    /// The constant of the float type `ty` that is nearest to `number`.
    pub fn float(ty: Type, number: f64) -> Self {
        Self::Const(ty, Bits(crate::float::encode(ty, number)))
    }

    /// The value of a float constant.
    pub fn float_constant(self) -> Option<f64> {
        match self {
            Self::Const(ty, bits) if ty.is_float() => Some(crate::float::decode(ty, bits.0)),
            _ => None,
        }
    }

    pub const fn value(self) -> Option<Value> {
        match self {
            Self::Value(value) => Some(value),
            _ => None,
        }
    }

    pub const fn constant(self) -> Option<u64> {
        match self {
            Self::Const(_, Bits(bits)) => Some(bits),
            _ => None,
        }
    }

    pub const fn place(self) -> Option<Place> {
        match self {
            Self::Place(place) => Some(place),
            _ => None,
        }
    }
}

impl From<Value> for Source {
    fn from(value: Value) -> Self {
        Self::Value(value)
    }
}

impl From<Place> for Source {
    fn from(place: Place) -> Self {
        Self::Place(place)
    }
}

impl From<bool> for Source {
    fn from(truth: bool) -> Self {
        Self::Const(Type::Bool, Bits(truth.into()))
    }
}

impl From<u32> for Source {
    fn from(bits: u32) -> Self {
        Self::Const(Type::U32, Bits(bits.into()))
    }
}

impl From<u64> for Source {
    fn from(bits: u64) -> Self {
        Self::Const(Type::U64, Bits(bits))
    }
}

impl From<f32> for Source {
    fn from(number: f32) -> Self {
        Self::Const(Type::F32, Bits(number.to_bits().into()))
    }
}

impl From<f64> for Source {
    fn from(number: f64) -> Self {
        Self::Const(Type::F64, Bits(number.to_bits()))
    }
}

/// What an instruction demands of an operand's register, beyond a vector's alignment.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Constraint {
    /// Any register of the value's file.
    #[default]
    Any,
    /// A uniform value that may also be read from a general register.
    AnyOrGeneral,
    /// This register.
    Fixed(u8),
    /// A source in the same register as the result at this position.
    Tied(u8),
    /// A source in a register that no result uses.
    Apart,
    /// A result that stays in one register for all its life: other lanes reach it there.
    Resident,
}

/// One component of a result or a source.
///
/// A vector is a run of operands. Its components are separate values, which need neighbouring
/// registers, aligned to the next power of two, only at this instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Operand {
    pub source: Source,
    pub sign: Sign,
    /// The length of the vector that starts here: 1 for a scalar, 0 for a later component.
    pub width: u8,
    pub constraint: Constraint,
}

// Operands are most of a function's memory, and a large shader's time follows that.
const _: () = assert!(size_of::<Operand>() == 16);

impl Operand {
    pub const fn value(&self) -> Option<Value> {
        self.source.value()
    }

    /// The operand with its sign, or its truth, turned over.
    pub fn negated(self) -> Self {
        Self { sign: self.sign ^ Sign::NEG, ..self }
    }

    pub fn constrained(self, constraint: Constraint) -> Self {
        Self { constraint, ..self }
    }
}

impl<T: Into<Source>> From<T> for Operand {
    fn from(source: T) -> Self {
        Self { source: source.into(), sign: Sign::empty(), width: 1, constraint: Constraint::Any }
    }
}

/// Splits operands into scalars and vectors, each with the position of its first component.
pub fn vectors(operands: &[Operand]) -> impl Iterator<Item = (usize, &[Operand])> {
    let starts = operands.iter().enumerate().filter(|(_, operand)| operand.width > 0);
    starts.map(|(at, first)| (at, &operands[at..at + usize::from(first.width)]))
}
