//! The types that data is made of, and the numbers that fill them.

use std::fmt;
use std::ops::RangeInclusive;

use sassafras_ir::{Type, float};
use serde::de::Visitor;
use serde::{Deserialize, Deserializer};

/// The type of a buffer's elements, which are little-endian.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
pub enum Element {
    U8,
    I8,
    U16,
    I16,
    U32,
    I32,
    U64,
    I64,
    F16,
    F32,
    F64,
}

/// A number as it was written.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Number {
    Integer(i128),
    Float(f64),
}

impl Element {
    pub const fn bytes(self) -> usize {
        match self {
            Self::U8 | Self::I8 => 1,
            Self::U16 | Self::I16 | Self::F16 => 2,
            Self::U32 | Self::I32 | Self::F32 => 4,
            Self::U64 | Self::I64 | Self::F64 => 8,
        }
    }

    /// Its type in a shader, if it is a float.
    pub(super) const fn float(self) -> Option<Type> {
        match self {
            Self::F16 => Some(Type::F16),
            Self::F32 => Some(Type::F32),
            Self::F64 => Some(Type::F64),
            _ => None,
        }
    }

    /// The integers that the type holds.
    pub(super) fn range(self) -> RangeInclusive<i128> {
        let count = 1 << (8 * self.bytes());
        if matches!(self, Self::I8 | Self::I16 | Self::I32 | Self::I64) {
            -count / 2..=count / 2 - 1
        } else {
            0..=count - 1
        }
    }

    pub(super) fn integer(self, number: Number) -> Result<i128, String> {
        match number {
            Number::Integer(whole) if self.range().contains(&whole) => Ok(whole),
            Number::Integer(whole) => Err(format!("{whole} is out of range for {self:?}")),
            Number::Float(float) => Err(format!("{self:?} takes whole numbers, not {float:?}")),
        }
    }

    pub(super) fn bits(self, number: Number) -> Result<u64, String> {
        let Some(ty) = self.float() else { return self.integer(number).map(|whole| whole as u64) };
        match (number.float(), float::encode(ty, number.float())) {
            (wide, _) if wide.is_nan() && ty == Type::F32 => Ok((wide as f32).to_bits().into()),
            (wide, bits) if wide.is_finite() == float::decode(ty, bits).is_finite() => Ok(bits),
            (wide, _) => Err(format!("{wide:?} is out of range for {ty}")),
        }
    }

    /// The text of the element that these bytes hold. A float's text reads back as the same float.
    pub fn show(self, bytes: &[u8]) -> String {
        let bits = bytes.iter().rev().fold(0, |bits, &byte| bits << 8 | u64::from(byte));
        match self {
            Self::U8 => format!("{bits:02x}"),
            Self::U16 | Self::U32 | Self::U64 => bits.to_string(),
            Self::I8 => (bits as i8).to_string(),
            Self::I16 => (bits as i16).to_string(),
            Self::F16 => format!("{:?}", float::decode(Type::F16, bits) as f32),
            Self::F64 => format!("{:?}", f64::from_bits(bits)),
            Self::I32 => (bits as i32).to_string(),
            Self::I64 => (bits as i64).to_string(),
            Self::F32 => format!("{:?}", f32::from_bits(bits as u32)),
        }
    }
}

impl Number {
    pub fn float(self) -> f64 {
        match self {
            Self::Integer(whole) => whole as f64,
            Self::Float(float) => float,
        }
    }
}

impl<'de> Deserialize<'de> for Number {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct AnyNumber;

        impl Visitor<'_> for AnyNumber {
            type Value = Number;

            fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
                f.write_str("a number")
            }

            fn visit_i64<E>(self, whole: i64) -> Result<Number, E> {
                Ok(Number::Integer(whole.into()))
            }

            fn visit_u64<E>(self, whole: u64) -> Result<Number, E> {
                Ok(Number::Integer(whole.into()))
            }

            fn visit_f64<E>(self, float: f64) -> Result<Number, E> {
                Ok(Number::Float(float))
            }
        }

        deserializer.deserialize_any(AnyNumber)
    }
}
