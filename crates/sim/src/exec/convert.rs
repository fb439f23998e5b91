//! Conversions, and rounding to whole numbers. Every float passes through an f64.

use half::f16;
use sassafras_isa::Mod;

use super::Step;
use crate::fault::Checked;
use crate::rounding::{Rounding, canonical, flush, integer_to_odd};
use crate::row::{Row, join, split};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Float {
    Half,
    Single,
    Double,
}

impl Float {
    /// The bits for `value`, which is exact or, unless it stays an f64, rounded to odd.
    fn bits(self, mode: Rounding, flushes: bool, value: f64) -> u64 {
        match self {
            Self::Half => mode.to_half(value).into(),
            Self::Single if flushes => flush(canonical(mode.narrow(value))).into(),
            Self::Single => canonical(mode.narrow(value)).into(),
            Self::Double => value.to_bits(),
        }
    }

    fn words(self) -> usize {
        1 + usize::from(self == Self::Double)
    }
}

impl Step<'_> {
    /// The width in bits of the instruction's integer type, and whether it is signed.
    fn integer_type(&self) -> (u32, bool) {
        let types = [
            (Mod::U8, (8, false)),
            (Mod::S8, (8, true)),
            (Mod::U16, (16, false)),
            (Mod::S16, (16, true)),
            (Mod::U32, (32, false)),
            (Mod::U64, (64, false)),
            (Mod::S64, (64, true)),
        ];
        self.choice(&types).unwrap_or((32, true))
    }

    pub(super) fn float_type(&self) -> Float {
        self.choice(&[(Mod::F16, Float::Half), (Mod::F64, Float::Double)]).unwrap_or(Float::Single)
    }

    /// The only source, which has the type `from`, as an f64.
    pub(super) fn widened(&mut self, from: Float) -> Checked<[Row; 2]> {
        let (narrow, part) = match from {
            Float::Double => return self.double(0),
            Float::Single => (self.float(0)?, 0),
            Float::Half => (self.signed_by(0, 0x8000_8000)?, self.part()),
        };
        Ok(Row::map_many([&narrow], |[bits]| {
            let value = match from {
                Float::Half => f16::from_bits((bits >> part) as u16).to_f64(),
                _ => f32::from_bits(bits).into(),
            };
            split(value.to_bits())
        }))
    }

    /// Writes `operation` of the only source, in the instruction's float type.
    pub(super) fn map_float(&mut self, from: Float, operation: impl Fn(f64) -> f64) -> Checked {
        let (to, mode, flushes) = (self.float_type(), self.rounding(), self.has(Mod::Ftz));
        let words = Row::map_many(self.widened(from)?.each_ref(), |[low, high]| {
            split(to.bits(mode, flushes, operation(f64::from_bits(join(low, high)))))
        });
        self.write_words(0, &words[..to.words()])
    }

    pub(super) fn frnd(&mut self) -> Checked {
        let mode = self.rounding();
        self.map_float(self.float_type(), |value| mode.to_whole(value))
    }

    pub(super) fn f2f(&mut self) -> Checked {
        let from = self.choice(&[(Mod::FromF16, Float::Half), (Mod::FromF64, Float::Double)]);
        self.map_float(from.unwrap_or(Float::Single), |value| value)
    }

    pub(super) fn f2fp(&mut self) -> Checked {
        let (mode, upper, lower) = (self.rounding(), self.source(0)?, self.source(1)?);
        let half = |bits| u32::from(mode.to_half(f32::from_bits(bits).into()));
        self.write(0, Row::map([&upper, &lower], |[upper, lower]| half(upper) << 16 | half(lower)))
    }

    /// Values out of range saturate. NaN gives the top bit, or zero under `.NTZ`.
    pub(super) fn f2i(&mut self) -> Checked {
        let [low, high] = self.widened(self.float_type())?;
        let (mode, (bits, is_signed)) = (self.rounding(), self.integer_type());
        let top_bit = 1_i128 << (bits - 1);
        let (least, most) = if is_signed { (-top_bit, top_bit - 1) } else { (0, 2 * top_bit - 1) };
        let for_nan = if self.has(Mod::Ntz) { 0 } else { top_bit };
        let words = Row::map_many([&low, &high], |[low, high]| {
            let value = mode.to_whole(f64::from_bits(join(low, high)));
            split(if value.is_nan() { for_nan } else { (value as i128).clamp(least, most) } as u64)
        });
        self.write_words(0, &words[..bits.div_ceil(32) as usize])
    }

    pub(super) fn i2f(&mut self) -> Checked {
        let (mode, (bits, is_signed), part) = (self.rounding(), self.integer_type(), self.part());
        let [low, high] = if bits == 64 { self.pair(0)? } else { [self.source(0)?, Row::splat(0)] };
        let to = self.float_type();
        let words = Row::map_many([&low, &high], |[low, high]| {
            let (at_top, unused) = (join(low, high) >> part << (64 - bits), 64 - bits);
            let value = match is_signed {
                true => i128::from(at_top as i64 >> unused),
                false => i128::from(at_top >> unused),
            };
            let nearest = value as f64;
            let rounded = match to {
                Float::Double => mode.direct(nearest, value.cmp(&(nearest as i128))),
                _ => integer_to_odd(value),
            };
            split(to.bits(mode, false, rounded))
        });
        self.write_words(0, &words[..to.words()])
    }
}
