//! Conversions, and rounding to whole numbers. Every float passes through an f64.

use sassafras_isa::Mod;

use super::vector::specialized;
use super::{Planner, Shared, Suffixes};
use crate::fault::Checked;
use crate::registers::Value;
use crate::rounding::{Rounding, canonical, flush, from_half, integer_to_odd};
use crate::row::{join, split};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Float {
    Half,
    Single,
    Double,
}

impl Float {
    /// The number in `words`. A half starts at the bit `part`.
    #[inline(always)]
    fn value(self, [low, high]: [u32; 2], part: u32) -> f64 {
        match self {
            Self::Half => from_half(low >> part).into(),
            Self::Single => f32::from_bits(low).into(),
            Self::Double => f64::from_bits(join(low, high)),
        }
    }

    /// The bits for `value`, which is exact or, unless it stays an f64, rounded to odd.
    #[inline(always)]
    fn bits(self, mode: Rounding, flushes: bool, value: f64) -> [u32; 2] {
        match self {
            Self::Half => [mode.to_half(value).into(), 0],
            Self::Single if flushes => [flush(canonical(mode.narrow(value))), 0],
            Self::Single => [canonical(mode.narrow(value)), 0],
            Self::Double => split(value.to_bits()),
        }
    }

    fn words(self) -> usize {
        1 + usize::from(self == Self::Double)
    }
}

impl Planner<'_> {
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

    /// The words of the only source, which has the type `from`.
    fn float_words(&mut self, from: Float) -> Checked<[Value; 2]> {
        Ok(match from {
            Float::Double => self.double(0)?,
            Float::Single => [self.float(0)?; 2],
            Float::Half => [self.signed_by(0, 0x8000_8000)?; 2],
        })
    }

    /// Writes `value` of two words, in the instruction's float type.
    fn write_float(
        &mut self,
        words: [Value; 2],
        value: impl Fn([u32; 2]) -> f64 + Shared,
    ) -> Checked {
        let how @ (to, ..) = (self.float_type(), self.rounding(), self.has(Mod::Ftz));
        let words = specialized!(how in [(Float::Single, Rounding::Nearest, false)] => {
            self.map_many(words, #[inline(always)] move |words| {
                let (to, mode, flushes) = how();
                to.bits(mode, flushes, value(words))
            })
        });
        self.write_words(0, &words[..to.words()])
    }

    /// Writes `operation` of the only source, in the instruction's float type.
    pub(super) fn map_float(
        &mut self,
        from: Float,
        operation: impl Fn(f64) -> f64 + Shared,
    ) -> Checked {
        let (words, part) = (self.float_words(from)?, self.part());
        self.write_float(
            words,
            #[inline(always)]
            move |words| operation(from.value(words, part)),
        )
    }

    pub(super) fn frnd(&mut self) -> Checked {
        let mode = self.rounding();
        self.map_float(self.float_type(), move |value| mode.to_whole(value))
    }

    pub(super) fn f2f(&mut self) -> Checked {
        let from = self.choice(&[(Mod::FromF16, Float::Half), (Mod::FromF64, Float::Double)]);
        self.map_float(from.unwrap_or(Float::Single), |value| value)
    }

    pub(super) fn f2fp(&mut self) -> Checked {
        let (mode, inputs) = (self.rounding(), [self.source(0)?, self.source(1)?]);
        specialized!(mode in [Rounding::Nearest] => {
            self.write_map(inputs, #[inline(always)] move |[upper, lower]| {
                let (upper, lower) = (f32::from_bits(upper), f32::from_bits(lower));
                mode().single_to_half(upper) << 16 | mode().single_to_half(lower)
            })
        })
    }

    /// Values out of range saturate. NaN gives the top bit, or zero under `.NTZ`.
    pub(super) fn f2i(&mut self) -> Checked {
        let (from, mode, part) = (self.float_type(), self.rounding(), self.part());
        let (words, (bits, is_signed)) = (self.float_words(from)?, self.integer_type());
        let (for_nan, unused) = (u64::from(!self.has(Mod::Ntz)) << (bits - 1), 64 - bits);
        let words = self.map_many(
            words,
            #[inline(always)]
            move |words| {
                split(match mode.to_whole(from.value(words, part)) {
                    value if value.is_nan() => for_nan,
                    value if is_signed => {
                        (value as i64).max(i64::MIN >> unused).min(i64::MAX >> unused) as u64
                    }
                    value => (value as u64).min(u64::MAX >> unused),
                })
            },
        );
        self.write_words(0, &words[..bits.div_ceil(32) as usize])
    }

    pub(super) fn i2f(&mut self) -> Checked {
        let (mode, (bits, is_signed), part) = (self.rounding(), self.integer_type(), self.part());
        if bits < 64 {
            let (word, unused) = (self.source(0)?, 32 - bits);
            return specialized!(is_signed in [true] => {
                self.write_float([word; 2], move |[word, _]| match is_signed() {
                    true => ((word >> part << unused) as i32 >> unused).into(),
                    false => (word >> part << unused >> unused).into(),
                })
            });
        }
        let (words, to) = (self.pair(0)?, self.float_type());
        self.write_float(words, move |[low, high]| {
            let value =
                if is_signed { i128::from(join(low, high) as i64) } else { join(low, high).into() };
            let nearest = value as f64;
            match to {
                Float::Double => mode.direct(nearest, value.cmp(&(nearest as i128))),
                _ => integer_to_odd(value),
            }
        })
    }
}
