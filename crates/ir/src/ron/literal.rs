//! Numbers, truth values and the names of types.

use std::borrow::Cow;

use super::Parsed;
use super::node::{Node, quote};
use super::syntax::Kind;
use crate::{Problem, Type, float};

/// A scalar type and a number of components.
pub(super) type Shape = (Type, u8);

/// Every shape that has a name.
pub(super) const SHAPES: &[(&str, Shape)] = &[
    ("Bool", (Type::Bool, 1)),
    ("U32", (Type::U32, 1)),
    ("U32x2", (Type::U32, 2)),
    ("U32x3", (Type::U32, 3)),
    ("U32x4", (Type::U32, 4)),
    ("U64", (Type::U64, 1)),
    ("U64x2", (Type::U64, 2)),
    ("F32", (Type::F32, 1)),
    ("F32x2", (Type::F32, 2)),
    ("F32x3", (Type::F32, 3)),
    ("F32x4", (Type::F32, 4)),
    ("F16", (Type::F16, 1)),
    ("F16x2", (Type::F16, 2)),
    ("F16x3", (Type::F16, 3)),
    ("F16x4", (Type::F16, 4)),
    ("F64", (Type::F64, 1)),
    ("F64x2", (Type::F64, 2)),
];

/// The bytes from one element of an array to the next. Three components take the room of four.
pub(super) fn stride(ty: Type, components: usize) -> u32 {
    ty.bits().div_ceil(8) * components.next_power_of_two() as u32
}

impl Node<'_> {
    pub fn shape(self) -> Parsed<Shape> {
        self.choice("type", SHAPES)
    }

    pub fn truth(self) -> Parsed<bool> {
        match (self.kind(), self.text()) {
            (Kind::Word, "true") => Ok(true),
            (Kind::Word, "false") => Ok(false),
            _ => Err(self.expected("`true` or `false`")),
        }
    }

    /// A whole number that fits `T`.
    pub fn integer<T: TryFrom<i128>>(self) -> Parsed<T> {
        let number = Some(self).filter(|node| node.kind() == Kind::Number);
        match number.and_then(|node| parse_integer(node.text())) {
            Some(number) => T::try_from(number).map_err(|_| self.out_of_range("here")),
            None => Err(self.expected("a whole number")),
        }
    }

    /// The type of a literal that nothing around it gives one.
    pub fn default_type(self) -> Type {
        match self.kind() {
            Kind::Number if parse_integer(self.text()).is_none() => Type::F32,
            _ => Type::U32,
        }
    }

    /// The bits of this literal as a `ty`. A negative integer wraps.
    pub fn bits(self, ty: Type) -> Parsed<u64> {
        match ty {
            Type::Bool => self.truth().map(u64::from),
            Type::F16 | Type::F32 | Type::F64 => self.float(ty),
            _ => {
                let number: i128 = self.integer()?;
                if number < -(1 << (ty.bits() - 1)) || number > ty.mask().into() {
                    return Err(self.out_of_range(&format!("for {ty}")));
                }
                Ok(number as u64 & ty.mask())
            }
        }
    }

    fn float(self, ty: Type) -> Parsed<u64> {
        let digits = self.text().trim_start_matches(['-', '+']);
        let is_special = matches!(digits, "inf" | "NaN");
        let is_decimal = digits.starts_with(|first: char| first.is_ascii_digit() || first == '.')
            && !digits.contains("._");
        let is_number = self.kind() == Kind::Number && (is_special || is_decimal);
        let text = without_underscores(self.text());
        let bits = match ty {
            Type::F32 => text.parse::<f32>().map(|number| number.to_bits().into()),
            Type::F64 => text.parse().map(f64::to_bits),
            _ => text.parse().map(|number| float::encode(ty, number)),
        };
        match bits {
            Ok(bits) if is_number && (is_special || float::decode(ty, bits).is_finite()) => {
                Ok(bits)
            }
            Ok(_) if is_number => Err(self.out_of_range(&format!("for {ty}"))),
            _ if digits.starts_with("0x") => Err(self
                .expected("a decimal number")
                .with_help("`BitsToFloat(0x...)` gives the F32 that has these bits")),
            _ => Err(self.expected("a number")),
        }
    }

    fn out_of_range(self, place: &str) -> Problem {
        self.refuse(format!("{} is out of range {place}", quote(self.text())))
    }
}

fn without_underscores(text: &str) -> Cow<'_, str> {
    if text.contains('_') { text.replace('_', "").into() } else { text.into() }
}

/// A signed number in base 10, or after a prefix in base 2, 8 or 16. One past 127 bits saturates.
pub(super) fn parse_integer(text: &str) -> Option<i128> {
    let unsigned = text.strip_prefix(['-', '+']).unwrap_or(text);
    let (radix, digits) = match unsigned.split_at_checked(2) {
        Some(("0x", digits)) => (16, digits),
        Some(("0o", digits)) => (8, digits),
        Some(("0b", digits)) => (2, digits),
        _ => (10, unsigned),
    };
    digits.chars().next()?.to_digit(radix)?;
    let size = digits.chars().filter(|&digit| digit != '_').try_fold(0i128, |size, digit| {
        Some(size.saturating_mul(radix.into()).saturating_add(digit.to_digit(radix)?.into()))
    })?;
    Some(if text.starts_with('-') { -size } else { size })
}
