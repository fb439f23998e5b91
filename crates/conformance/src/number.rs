//! Typed scalars as bits: how inputs are drawn, and when two results count as the same.

use anyhow::{Context, Result, bail};
use fastrand::Rng;
use half::f16;

/// A type, with its bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scalar {
    Unsigned(u32),
    Signed(u32),
    Float(u32),
}

impl Scalar {
    pub const U32: Self = Self::Unsigned(32);

    pub fn bits(self) -> u32 {
        let (Self::Unsigned(bits) | Self::Signed(bits) | Self::Float(bits)) = self;
        bits
    }

    pub fn bytes(self) -> usize {
        self.bits() as usize / 8
    }

    pub fn is_float(self) -> bool {
        matches!(self, Self::Float(_))
    }

    pub fn read(self, bytes: &[u8]) -> u64 {
        bytes[..self.bytes()].iter().rev().fold(0, |bits, &byte| bits << 8 | u64::from(byte))
    }

    pub fn write(self, bytes: &mut [u8], bits: u64) {
        bytes[..self.bytes()].copy_from_slice(&bits.to_le_bytes()[..self.bytes()]);
    }

    fn cut(self, bits: u64) -> u64 {
        bits & (u64::MAX >> (64 - self.bits()))
    }

    fn signed(self, bits: u64) -> i64 {
        (bits << (64 - self.bits())) as i64 >> (64 - self.bits())
    }

    /// The bits of the nearest value.
    pub fn encode(self, value: f64) -> u64 {
        match self {
            Self::Float(16) => f16::from_f64(value).to_bits().into(),
            Self::Float(32) => (value as f32).to_bits().into(),
            Self::Float(_) => value.to_bits(),
            _ => self.cut(value.floor() as i64 as u64),
        }
    }

    pub fn value(self, bits: u64) -> f64 {
        match self {
            Self::Float(16) => f16::from_bits(bits as u16).into(),
            Self::Float(32) => f32::from_bits(bits as u32).into(),
            Self::Float(_) => f64::from_bits(bits),
            Self::Signed(_) => self.signed(bits) as f64,
            Self::Unsigned(_) => bits as f64,
        }
    }

    /// Reads a decimal number, or bits in hexadecimal.
    pub fn parse(self, text: &str) -> Result<u64> {
        let bits = match text.strip_prefix("0x") {
            Some(digits) => u64::from_str_radix(digits, 16).ok(),
            None if self.is_float() => text.parse().ok().map(|value| self.encode(value)),
            None => text.parse::<i128>().ok().map(|value| value as u64),
        };
        Ok(self.cut(bits.with_context(|| format!("`{text}` is no {self:?}"))?))
    }

    pub fn show(self, bits: u64) -> String {
        match self {
            Self::Float(64) => format!("{:?} ({bits:#x})", self.value(bits)),
            Self::Float(_) => format!("{:?} ({bits:#x})", self.value(bits) as f32),
            Self::Signed(_) => format!("{} ({bits:#x})", self.signed(bits)),
            Self::Unsigned(_) => format!("{bits} ({bits:#x})"),
        }
    }

    /// The gap between 1 and the next float, and the least normal float.
    fn float_limits(self) -> (f64, f64) {
        match self.bits() {
            16 => (f16::EPSILON.into(), f16::MIN_POSITIVE.into()),
            32 => (f32::EPSILON.into(), f32::MIN_POSITIVE.into()),
            _ => (f64::EPSILON, f64::MIN_POSITIVE),
        }
    }

    /// The `index`-th of the values that `pattern` describes:
    ///
    /// - `A,B,C`: each in turn, over and over. Each may be one of the other patterns.
    /// - `A..B`: random, from A to below B. `A..B/S` takes only multiples of S.
    /// - `A+S`: A, A + S, A + 2S...
    /// - `any`: random bits, and often the values at which arithmetic carries or overflows.
    pub fn draw(self, pattern: &str, index: usize, rng: &mut Rng) -> Result<u64> {
        let count = pattern.split(',').count();
        let (item, round) =
            (pattern.split(',').nth(index % count).unwrap_or_default(), index / count);
        let number =
            |text: &str| text.parse::<f64>().with_context(|| format!("bad values `{item}`"));
        if item == "any" {
            Ok(self.any(rng))
        } else if let Some((low, rest)) = item.split_once("..") {
            let (high, step) = rest.split_once('/').map_or((rest, None), |it| (it.0, Some(it.1)));
            let (low, high) = (number(low)?, number(high)?);
            let (offset, step) = (rng.f64() * (high - low), step.map(number).transpose()?);
            Ok(self.encode(low + step.map_or(offset, |step| (offset / step).floor() * step)))
        } else if let Some((start, step)) = item.split_once('+') {
            Ok(self.encode(number(start)? + number(step)? * round as f64))
        } else {
            self.parse(item)
        }
    }

    fn any(self, rng: &mut Rng) -> u64 {
        if self.is_float() {
            let special =
                [0.0, -0.0, 1.0, -1.0, 0.5, -2.5, f64::INFINITY, f64::NEG_INFINITY, f64::NAN];
            let ordinary = (rng.f64() - 0.5) * 2f64.powi(rng.i32(-4..12));
            return self.encode(special.get(rng.usize(..20)).copied().unwrap_or(ordinary));
        }
        let power = 1u64 << [0, 7, 8, 15, 16, 31, 32, 63, self.bits() - 1][rng.usize(..9)];
        self.cut(match rng.u8(..10) {
            0 | 1 => power.wrapping_sub(rng.u64(..2)),
            2 | 3 => rng.i64(-4..40) as u64,
            4 => rng.u64(..) >> rng.u32(..64),
            5 => rng.u64(..) << rng.u32(..self.bits()),
            _ => rng.u64(..),
        })
    }
}

/// How far a result may be from the judge's. By default not at all, but that Vulkan lets the sign of
/// a zero and a NaN's bits differ, and lets a denormal become zero.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Tolerance {
    ulp: f64,
    absolute: f64,
    relative: f64,
    /// Signed zeros and denormals count.
    strict: bool,
    /// The result is not defined.
    pub ignored: bool,
}

impl Tolerance {
    /// Reads terms joined by `+`: `ulp:N`, `abs:X`, `rel:X`, `strict` and `ignore`.
    pub fn parse(text: &str) -> Result<Self> {
        let mut it = Self::default();
        for term in text.split('+') {
            match term.split_once(':').unwrap_or((term, "")) {
                ("ulp", size) => it.ulp = size.parse()?,
                ("abs", size) => it.absolute = size.parse()?,
                ("rel", size) => it.relative = size.parse()?,
                ("strict", "") => it.strict = true,
                ("ignore", "") => it.ignored = true,
                _ => bail!("`{term}` is no tolerance"),
            }
        }
        Ok(it)
    }

    pub fn accepts(&self, scalar: Scalar, ours: u64, theirs: u64) -> bool {
        if ours == theirs || self.ignored || !scalar.is_float() {
            return ours == theirs || self.ignored;
        }
        let (ours, theirs) = (scalar.value(ours), scalar.value(theirs));
        if !ours.is_finite() || !theirs.is_finite() || self.strict {
            return ours.is_nan() && theirs.is_nan();
        }
        let (epsilon, least) = scalar.float_limits();
        let size = ours.abs().max(theirs.abs());
        let ulp = size.max(least).log2().floor().exp2() * epsilon;
        let is_flushed = size < least && ours * theirs == 0.0;
        is_flushed || (ours - theirs).abs() <= self.ulp * ulp + self.absolute + self.relative * size
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn accepts(tolerance: &str, ours: f32, theirs: f32) -> bool {
        let [ours, theirs] = [ours, theirs].map(|value| value.to_bits().into());
        Tolerance::parse(tolerance).unwrap().accepts(Scalar::Float(32), ours, theirs)
    }

    #[test]
    fn a_tolerance_accepts_up_to_its_bound_and_no_further() {
        let above_one = |steps| f32::from_bits(1f32.to_bits() + steps);
        assert!(accepts("ulp:2", above_one(2), 1.0) && !accepts("ulp:2", above_one(3), 1.0));
        assert!(accepts("abs:0.5", 0.25, -0.25) && !accepts("abs:0.5", 0.5, -0.25));
        assert!(accepts("rel:0.1", 95.0, 100.0) && !accepts("rel:0.1", 85.0, 100.0));
        assert!(accepts("ulp:0", 0.0, -0.0) && !accepts("strict", 0.0, -0.0));
        assert!(accepts("ulp:0", 0.0, 1e-40) && !accepts("strict", 0.0, 1e-40));
    }

    #[test]
    fn no_tolerance_covers_integers_or_a_lone_nan_or_infinity() {
        assert!(!Tolerance::parse("abs:9").unwrap().accepts(Scalar::U32, 1, 2));
        assert!(!accepts("rel:9", f32::NAN, 1.0) && !accepts("rel:9", f32::INFINITY, 1.0));
        assert!(accepts("strict", f32::NAN, -f32::NAN));
    }

    #[test]
    fn patterns_give_lists_ramps_and_ranges() {
        let rng = &mut Rng::with_seed(1);
        let drawn = [0, 1, 2, 3].map(|at| Scalar::Signed(8).draw("-1,5+2", at, rng).unwrap());
        assert_eq!(drawn, [0xff, 5, 0xff, 7]);
        let drawn = Scalar::Float(32).value(Scalar::Float(32).draw("1..2/0.5", 0, rng).unwrap());
        assert!([1.0, 1.5].contains(&drawn));
    }
}
