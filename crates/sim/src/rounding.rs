//! Exact arithmetic in every rounding mode.
//!
//! A result is first found as an f64 that is rounded to odd: if it is inexact, its last bit is set.
//! Rounding that to a narrower type gives what rounding the exact value would (Boldo and Melquiond).

use std::cmp::Ordering;

/// The one NaN that arithmetic gives.
pub const CANONICAL_NAN: u32 = 0x7fff_ffff;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Rounding {
    Nearest,
    Down,
    Up,
    TowardZero,
}

impl Rounding {
    /// Rounds `value`, which is exact or rounded to odd.
    #[inline(always)]
    pub fn narrow(self, value: f64) -> f32 {
        let nearest = value as f32;
        let (is_above, is_below) = (f64::from(nearest) > value, f64::from(nearest) < value);
        match self {
            Self::Down if is_above => nearest.next_down(),
            Self::Up if is_below => nearest.next_up(),
            Self::TowardZero if is_above && value > 0.0 => nearest.next_down(),
            Self::TowardZero if is_below && value < 0.0 => nearest.next_up(),
            _ => nearest,
        }
    }

    #[inline(always)]
    pub fn add(self, a: f32, b: f32) -> f32 {
        match self {
            Self::Nearest => a + b,
            _ => self.multiply_add(a, 1.0, b),
        }
    }

    #[inline(always)]
    pub fn multiply_add(self, a: f32, b: f32, c: f32) -> f32 {
        match self {
            Self::Nearest => a.mul_add(b, c),
            // By symmetry, which also gives terms that cancel their sum of -0.
            Self::Down => -Self::Up.narrow(sum_to_odd(f64::from(-a) * f64::from(b), f64::from(-c))),
            _ => self.narrow(sum_to_odd(f64::from(a) * f64::from(b), f64::from(c))),
        }
    }

    #[inline(always)]
    pub fn multiply(self, a: f32, b: f32) -> f32 {
        match self {
            Self::Nearest => a * b,
            _ => self.narrow(f64::from(a) * f64::from(b)),
        }
    }

    /// The f64 for an exact result, which is `nearest` plus an error of the sign given.
    pub fn direct(self, nearest: f64, error: Ordering) -> f64 {
        match (self, error) {
            (Self::Down, Ordering::Less) => nearest.next_down(),
            (Self::Up, Ordering::Greater) => nearest.next_up(),
            (Self::TowardZero, Ordering::Less) if nearest > 0.0 => nearest.next_down(),
            (Self::TowardZero, Ordering::Greater) if nearest < 0.0 => nearest.next_up(),
            _ => nearest,
        }
    }

    pub fn multiply_add_doubles(self, a: f64, b: f64, c: f64) -> f64 {
        let nearest = a.mul_add(b, c);
        match self {
            _ if self == Self::Nearest || ![a, b, c].iter().all(|it| it.is_finite()) => nearest,
            Self::Down => -Self::Up.multiply_add_doubles(-a, b, -c),
            _ if nearest.is_infinite() => self.direct(nearest, 0f64.total_cmp(&nearest)),
            _ => self.direct(nearest, sign_of_sum([(a, b), (c, 1.0), (nearest, -1.0)])),
        }
    }

    /// The bits of the f16 for `value`, which is exact or rounded to odd.
    #[inline(always)]
    pub fn to_half(self, value: f64) -> u16 {
        let inner = Self::TowardZero.narrow(value);
        self.single_to_half(f32::from_bits(inner.to_bits() | u32::from(f64::from(inner) != value)))
            as u16
    }

    /// As [`Self::to_half`].
    #[inline(always)]
    pub fn single_to_half(self, value: f32) -> u32 {
        let nearest = nearest_half(value);
        let rounds_out = match self {
            Self::Nearest => return nearest,
            Self::Down => value < 0.0,
            Self::Up => value > 0.0,
            Self::TowardZero => false,
        };
        match from_half(nearest).abs().partial_cmp(&value.abs()) {
            Some(Ordering::Less) if rounds_out => nearest + 1,
            Some(Ordering::Greater) if !rounds_out => nearest - 1,
            _ => nearest,
        }
    }

    /// The whole number that `value` rounds to.
    #[inline(always)]
    pub fn to_whole(self, value: f64) -> f64 {
        match self {
            Self::Nearest => value.round_ties_even(),
            Self::Down => value.floor(),
            Self::Up => value.ceil(),
            Self::TowardZero => value.trunc(),
        }
    }
}

/// From the exponent of an f16 to that of an f32, in the latter's place.
const REBIAS: u32 = (127 - 15) << 23;
/// The least normal f16.
const LEAST_NORMAL_HALF: f32 = 1.0 / 16384.0;

/// The f16 in the low bits. Unlike the `half` crate's, this and its inverse become vector code.
#[inline(always)]
pub fn from_half(bits: u32) -> f32 {
    let (exponent, moved) = (bits & 0x7c00, (bits & 0x7fff) << 13);
    // A denormal is read as if it had the least normal's hidden bit, which is then taken off.
    let denormal = f32::from_bits(moved | LEAST_NORMAL_HALF.to_bits()) - LEAST_NORMAL_HALF;
    let normal = moved + if exponent == 0x7c00 { 2 * REBIAS } else { REBIAS };
    f32::from_bits(if exponent == 0 { denormal.to_bits() } else { normal } | (bits & 0x8000) << 16)
}

#[inline(always)]
fn nearest_half(value: f32) -> u32 {
    let size = value.abs().to_bits();
    // The last place of a sum with one half is that of a denormal f16.
    let denormal = (value.abs() + 0.5).to_bits().wrapping_sub(0.5_f32.to_bits());
    let normal =
        (size.wrapping_sub(REBIAS).wrapping_add(0xfff + (size >> 13 & 1)) >> 13).min(0x7c00);
    let rounded = if value.abs() < LEAST_NORMAL_HALF { denormal } else { normal };
    if value.is_nan() { 0x7fff } else { rounded | value.to_bits() >> 16 & 0x8000 }
}

/// As [`sum_to_odd`], for a sum that cannot overflow.
#[inline(always)]
pub fn single_sum_to_odd(a: f32, b: f32) -> f32 {
    let sum = a + b;
    let b_part = sum - a;
    let error = (a - (sum - b_part)) + (b - b_part);
    let is_inexact = error.abs() > 0.0;
    let is_beyond = is_inexact & (error.is_sign_negative() != sum.is_sign_negative());
    f32::from_bits(sum.to_bits().wrapping_sub(is_beyond.into()) | u32::from(is_inexact))
}

/// `value` between 0 and 1, where NaN is 0.
#[inline(always)]
pub fn saturate(value: f32) -> f32 {
    if value > 0.0 { value.min(1.0) } else { 0.0 }
}

/// `a + b`, rounded to odd.
pub fn sum_to_odd(a: f64, b: f64) -> f64 {
    // Knuth's two-sum recovers the rounding error exactly.
    let sum = a + b;
    let b_part = sum - a;
    to_odd(sum, (a - (sum - b_part)) + (b - b_part))
}

fn to_odd(nearest: f64, error: f64) -> f64 {
    match nearest.to_bits() & 1 {
        0 if error > 0.0 => nearest.next_up(),
        0 if error < 0.0 => nearest.next_down(),
        _ => nearest,
    }
}

/// `value`, rounded to odd.
pub fn integer_to_odd(value: i128) -> f64 {
    let nearest = value as f64;
    to_odd(nearest, (value - nearest as i128) as f64)
}

/// The sign of a sum of products of finite numbers, found in fixed point with room for them all.
fn sign_of_sum(products: [(f64, f64); 3]) -> Ordering {
    // A number as a multiple of the least denormal: a mantissa and a shift.
    let parts = |value: f64| {
        let exponent = (value.to_bits() >> 52 & 0x7ff) as usize;
        let mantissa = value.to_bits() & ((1 << 52) - 1) | u64::from(exponent > 0) << 52;
        (u128::from(mantissa), exponent.max(1) - 1)
    };
    let mut digits = [0_i128; 2 * 2048 / 32 + 4];
    for (a, b) in products {
        let ((a_mantissa, a_shift), (b_mantissa, b_shift)) = (parts(a), parts(b));
        let (product, shift) = (a_mantissa * b_mantissa, a_shift + b_shift);
        let sign = if a.is_sign_negative() == b.is_sign_negative() { 1 } else { -1 };
        for digit in 0..4 {
            let value = i128::from((product >> (32 * digit)) as u32) << (shift % 32);
            digits[shift / 32 + digit] += sign * value;
        }
    }
    let (carry, is_inexact) = digits.iter().fold((0, false), |(carry, is_inexact), digit| {
        ((carry + digit) >> 32, is_inexact || (carry + digit) as u32 != 0)
    });
    carry.cmp(&0).then(is_inexact.cmp(&false))
}

/// The bits of a result.
#[inline(always)]
pub fn canonical(value: f32) -> u32 {
    if value.is_nan() { CANONICAL_NAN } else { value.to_bits() }
}

/// `bits`, or zero with their sign if they are a denormal.
#[inline(always)]
pub fn flush(bits: u32) -> u32 {
    if bits & 0x7f80_0000 == 0 { bits & 0x8000_0000 } else { bits }
}

#[cfg(test)]
mod tests {
    use super::Rounding::{Down, Nearest, TowardZero, Up};

    #[test]
    fn a_far_smaller_term_still_directs_the_rounding() {
        let tiny = f32::from_bits(1);
        assert_eq!(Up.add(1.0, tiny), 1f32.next_up());
        assert_eq!(Down.add(1.0, tiny), 1.0);
        assert_eq!(TowardZero.add(1.0, -tiny), 1f32.next_down());
        assert_eq!(TowardZero.multiply_add(tiny, tiny, -1.0), (-1f32).next_up());
    }

    #[test]
    fn overflow_and_cancellation_follow_the_mode() {
        assert_eq!(TowardZero.add(f32::MAX, f32::MAX), f32::MAX);
        assert_eq!(Up.add(f32::MAX, f32::MAX), f32::INFINITY);
        assert_eq!(Up.add(f32::MIN, f32::MIN), f32::MIN);
        assert_eq!(Down.add(1.0, -1.0).to_bits(), 0x8000_0000);
        assert_eq!(Down.add(0.0, 0.0).to_bits(), 0);
        assert_eq!(Up.add(1.0, -1.0).to_bits(), 0);
    }

    #[test]
    fn wide_integers_are_rounded_once() {
        let just_over_a_tie = (1 << 63) + (1 << 39) + 1;
        assert_eq!(Nearest.narrow(super::integer_to_odd(just_over_a_tie)), 2f32.powi(63).next_up());
        assert_eq!(Up.narrow(super::integer_to_odd((1 << 63) + 1)), 2f32.powi(63).next_up());
        assert_eq!(
            TowardZero.narrow(super::integer_to_odd(u64::MAX.into())),
            2f32.powi(64).next_down()
        );
    }

    #[test]
    fn doubles_are_rounded_once_in_each_direction() {
        let (tiny, above_one) = (f64::from_bits(1), 1f64.next_up());
        assert_eq!(Up.multiply_add_doubles(tiny, tiny, 1.0), above_one);
        assert_eq!(Down.multiply_add_doubles(tiny, -tiny, 1.0), 1f64.next_down());
        assert_eq!(Up.multiply_add_doubles(tiny, tiny, 0.0), tiny);
        assert_eq!(
            Up.multiply_add_doubles(above_one, above_one, 0.0),
            above_one.next_up().next_up()
        );
        assert_eq!(TowardZero.multiply_add_doubles(f64::MIN, f64::MAX, 0.0), f64::MIN);
        assert_eq!(Up.multiply_add_doubles(3.0, 5.0, -1.0), 14.0);
    }

    #[test]
    fn every_half_and_every_tie_converts_as_in_the_half_crate() {
        for bits in 0..=u16::MAX {
            let (theirs, ours) =
                (half::f16::from_bits(bits).to_f32(), super::from_half(bits.into()));
            assert!(ours.to_bits() == theirs.to_bits() || ours.is_nan() && theirs.is_nan());
            let tie = ours / 2.0 + super::from_half(u32::from(bits) + 1) / 2.0;
            for value in [ours, tie, tie.next_down(), tie.next_up(), ours * 4096.0, ours / 4096.0] {
                let theirs =
                    if value.is_nan() { 0x7fff } else { half::f16::from_f32(value).to_bits() };
                assert_eq!(Nearest.single_to_half(value), theirs.into(), "{value:e}");
            }
        }
    }

    #[test]
    fn a_sum_of_halves_in_singles_is_rounded_once() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..200_000 {
            let [a, b, c] = [(); 3].map(|()| super::from_half(random.u32(..)));
            let exact = Nearest.to_half(super::sum_to_odd((a * b).into(), c.into()));
            assert_eq!(Nearest.single_to_half(super::single_sum_to_odd(a * b, c)), exact.into());
        }
    }

    #[test]
    fn halves_follow_the_mode_at_both_ends_of_their_range() {
        let modes = [Nearest, Down, Up, TowardZero];
        assert_eq!(modes.map(|mode| mode.to_half(1e9)), [0x7c00, 0x7bff, 0x7c00, 0x7bff]);
        assert_eq!(modes.map(|mode| mode.to_half(-1e-99)), [0x8000, 0x8001, 0x8000, 0x8000]);
        assert_eq!(modes.map(|mode| mode.to_half(1.0007)), [0x3c01, 0x3c00, 0x3c01, 0x3c00]);
        assert_eq!(modes.map(|mode| mode.to_half(f64::INFINITY)), [0x7c00; 4]);
    }
}
