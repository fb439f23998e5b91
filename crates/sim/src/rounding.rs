//! Exact f32 arithmetic in every rounding mode.
//!
//! A result is first found as an f64 that is rounded to odd: if it is inexact, its last bit is set.
//! Rounding that to a narrower type gives what rounding the exact value would (Boldo and Melquiond).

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

    pub fn add(self, a: f32, b: f32) -> f32 {
        match self {
            Self::Nearest => a + b,
            _ => self.multiply_add(a, 1.0, b),
        }
    }

    pub fn multiply_add(self, a: f32, b: f32, c: f32) -> f32 {
        match self {
            Self::Nearest => a.mul_add(b, c),
            // By symmetry, which also gives terms that cancel their sum of -0.
            Self::Down => -Self::Up.multiply_add(-a, b, -c),
            _ => self.narrow(sum_to_odd(f64::from(a) * f64::from(b), f64::from(c))),
        }
    }

    pub fn integer_to_float(self, value: i128) -> f32 {
        let nearest = value as f64;
        self.narrow(to_odd(nearest, (value - nearest as i128) as f64))
    }

    /// The whole number that `value` rounds to.
    pub fn to_whole(self, value: f64) -> f64 {
        match self {
            Self::Nearest => value.round_ties_even(),
            Self::Down => value.floor(),
            Self::Up => value.ceil(),
            Self::TowardZero => value.trunc(),
        }
    }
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

/// The bits of the f16 nearest to `value`, which is exact or rounded to odd.
pub fn to_half(value: f64) -> u16 {
    let inner = Rounding::TowardZero.narrow(value);
    let odd = f32::from_bits(inner.to_bits() | u32::from(f64::from(inner) != value));
    if value.is_nan() { 0x7fff } else { half::f16::from_f32(odd).to_bits() }
}

/// The bits of a result.
pub fn canonical(value: f32) -> u32 {
    if value.is_nan() { CANONICAL_NAN } else { value.to_bits() }
}

/// `bits`, or zero with their sign if they are a denormal.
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
        assert_eq!(Nearest.integer_to_float(just_over_a_tie), 2f32.powi(63).next_up());
        assert_eq!(Up.integer_to_float((1 << 63) + 1), 2f32.powi(63).next_up());
        assert_eq!(TowardZero.integer_to_float(u64::MAX.into()), 2f32.powi(64).next_down());
    }
}
