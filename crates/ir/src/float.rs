//! IEEE 754 arithmetic of all three widths, in both rounding modes.
//!
//! Every operand fits an `f64`. A sum or a product is worked out exactly, as an integer times a power
//! of two, and rounded once. Far smaller addends only leave a sticky bit, which rounds the same way.

use crate::Type;

/// The bits of the fraction, and the exponent's bias.
const fn format(ty: Type) -> (i32, i32) {
    match ty {
        Type::F16 => (10, 15),
        Type::F64 => (52, 1023),
        _ => (23, 127),
    }
}

/// The NaN that arithmetic of this type makes.
pub const fn nan(ty: Type) -> u64 {
    if matches!(ty, Type::F64) { 0xfff8 << 48 } else { ty.mask() >> 1 }
}

pub const fn sign_bit(ty: Type) -> u64 {
    1 << (ty.bits() - 1)
}

const fn infinity(ty: Type) -> u64 {
    let (fraction, bias) = format(ty);
    (2 * bias as u64 + 1) << fraction
}

/// The value of a float's bits.
pub fn decode(ty: Type, bits: u64) -> f64 {
    match ty {
        Type::F64 => f64::from_bits(bits),
        Type::F16 => half::f16::from_bits(bits as u16).to_f64_const(),
        _ => f32::from_bits(bits as u32).into(),
    }
}

/// The bits of the float that is nearest to `number`.
pub fn encode(ty: Type, number: f64) -> u64 {
    convert(ty, number, false)
}

pub(crate) fn convert(ty: Type, number: f64, toward_zero: bool) -> u64 {
    if number.is_nan() {
        nan(ty)
    } else if number.is_infinite() {
        infinity(ty) | if number < 0.0 { sign_bit(ty) } else { 0 }
    } else {
        Exact::from(number).round(ty, toward_zero)
    }
}

pub(crate) fn from_integer(ty: Type, number: i128, toward_zero: bool) -> u64 {
    Exact { negative: number < 0, digits: number.unsigned_abs(), exponent: 0 }
        .round(ty, toward_zero)
}

/// `x * y + z`, rounded once.
pub(crate) fn multiply_add(ty: Type, [x, y, z]: [f64; 3], toward_zero: bool) -> u64 {
    if !(x.is_finite() && y.is_finite()) {
        return encode(ty, x * y + z);
    } else if !z.is_finite() {
        return encode(ty, z);
    }
    let [x, y, z] = [x, y, z].map(Exact::from);
    let product = Exact {
        negative: x.negative != y.negative,
        digits: x.digits * y.digits,
        exponent: x.exponent + y.exponent,
    };
    product.plus(z).round(ty, toward_zero)
}

/// A denormal `F32` as the zero of its sign.
pub(crate) fn flush(bits: u64) -> u64 {
    if bits & infinity(Type::F32) == 0 { bits & sign_bit(Type::F32) } else { bits }
}

/// `digits` times 2 to the power `exponent`.
#[derive(Clone, Copy)]
struct Exact {
    negative: bool,
    digits: u128,
    exponent: i32,
}

impl From<f64> for Exact {
    fn from(finite: f64) -> Self {
        let (biased, fraction) = (finite.abs().to_bits() >> 52, finite.to_bits() & ((1 << 52) - 1));
        Self {
            negative: finite.is_sign_negative(),
            digits: (fraction | u64::from(biased > 0) << 52).into(),
            exponent: biased.max(1) as i32 - 1075,
        }
    }
}

impl Exact {
    /// The power of two just above the number.
    fn top(self) -> i32 {
        self.exponent + (128 - self.digits.leading_zeros()) as i32
    }

    /// The digits for another exponent. Bit 0 is set if any were lost.
    fn digits_at(self, exponent: i32) -> u128 {
        let Ok(lost) = u32::try_from(exponent - self.exponent) else {
            return self.digits << (self.exponent - exponent);
        };
        let kept = self.digits.unbounded_shr(lost);
        kept | u128::from(kept.unbounded_shl(lost) != self.digits)
    }

    fn plus(self, other: Self) -> Self {
        match (self.digits, other.digits) {
            (0, 0) => return Self { negative: self.negative && other.negative, ..self },
            (0, _) => return other,
            (_, 0) => return self,
            _ => {}
        }
        let exponent = self.top().max(other.top()) - 126;
        let [a, b] = [self, other]
            .map(|term| term.digits_at(exponent) as i128 * if term.negative { -1 } else { 1 });
        Self { negative: a + b < 0, digits: (a + b).unsigned_abs(), exponent }
    }

    fn round(self, ty: Type, toward_zero: bool) -> u64 {
        let (fraction, bias) = format(ty);
        let sign = if self.negative { sign_bit(ty) } else { 0 };
        if self.digits == 0 {
            return sign;
        }
        let biased = (self.top() - 1 + bias).clamp(1, 2 * bias + 1);
        let largest = infinity(ty) - u64::from(toward_zero);
        if biased > 2 * bias {
            return sign | largest;
        }
        // Two bits below the last place: a half, and whether there is anything less.
        let digits = self.digits_at(biased - bias - fraction - 2) as u64;
        let rounds_up = !toward_zero && digits & 2 != 0 && digits & 5 != 0;
        // The leading one, and any carry, add to the exponent.
        sign | ((((biased - 1) as u64) << fraction) + (digits >> 2) + u64::from(rounds_up))
    }
}
