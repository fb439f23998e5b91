//! Arithmetic on pairs of f16 values.

use std::array;

use half::f16;
use sassafras_isa::{Mod, Sign};

use super::Step;
use super::float::extreme;
use crate::fault::Checked;
use crate::rounding::{Rounding, canonical, sum_to_odd};
use crate::row::Row;

const ONE: u32 = 0x3c00;

fn flush(bits: u16) -> u16 {
    if bits & 0x7c00 == 0 { bits & 0x8000 } else { bits }
}

fn to_f32(bits: u32) -> f32 {
    f16::from_bits(bits as u16).to_f32()
}

fn pack([lower, upper]: &[Row; 2]) -> Row {
    Row::map([lower, upper], |[lower, upper]| upper << 16 | lower)
}

impl Step<'_> {
    /// The lower and the upper value of a source, after its swizzle and sign, and flushed under `.FTZ`.
    fn halves(&mut self, slot: usize) -> Checked<[Row; 2]> {
        let swizzle = self.instruction.sources[slot].sign & Sign::SWIZZLES;
        let sign_bits = if swizzle == Sign::SINGLE { 0x8000_0000 } else { 0x8000_8000 };
        let (word, flushes) = (self.signed_by(slot, sign_bits)?, self.has(Mod::Ftz));
        Ok(Row::map_many([&word], |[bits]| {
            let halves = match swizzle {
                Sign::LOW => [bits as u16; 2],
                Sign::HIGH => [(bits >> 16) as u16; 2],
                Sign::SINGLE => [Rounding::TowardZero.to_half(f32::from_bits(bits).into()); 2],
                _ => [bits as u16, (bits >> 16) as u16],
            };
            halves.map(|half| if flushes { flush(half) } else { half }.into())
        }))
    }

    /// `operation` of the lower values of the first `N` sources, and of the upper ones.
    fn map_halves<const N: usize>(
        &mut self,
        operation: impl Fn([f32; N]) -> u32,
    ) -> Checked<[Row; 2]> {
        let mut inputs = [[Row::POISON; 2]; N];
        for (slot, input) in inputs.iter_mut().enumerate() {
            *input = self.halves(slot)?;
        }
        Ok(array::from_fn(|half| {
            Row::map(inputs.each_ref().map(|input| &input[half]), |bits| {
                operation(bits.map(to_f32))
            })
        }))
    }

    /// `terms` gives a product, which is exact in an f64, and what is added to it.
    pub(super) fn half_arithmetic<const N: usize>(
        &mut self,
        terms: impl Fn([f64; N]) -> (f64, f64),
    ) -> Checked {
        let (flushes, saturates) = (self.has(Mod::Ftz), self.has(Mod::Sat));
        let halves = self.map_halves(|inputs| {
            let (product, addend) = terms(inputs.map(f64::from));
            let value = sum_to_odd(product, addend);
            let bits = Rounding::Nearest.to_half(match saturates {
                true if value > 0.0 => value.min(1.0),
                true => 0.0,
                false => value,
            });
            if flushes { flush(bits) } else { bits }.into()
        })?;
        match self.has(Mod::F32) {
            true => self.write(0, Row::map([&halves[0]], |[bits]| canonical(to_f32(bits)))),
            false => self.write(0, pack(&halves)),
        }
    }

    pub(super) fn hmnmx2(&mut self) -> Checked {
        let (a, b, wants_least) = (self.halves(0)?, self.halves(1)?, self.predicate(2)?);
        let keeps_nan = self.has(Mod::Nan);
        let halves = array::from_fn(|half| {
            Row::map([&a[half], &b[half], &wants_least], |[a, b, wants_least]| {
                let best = extreme(to_f32(a), to_f32(b), wants_least != 0, keeps_nan);
                Rounding::Nearest.to_half(best.into()).into()
            })
        });
        self.write(0, pack(&halves))
    }

    fn compare_halves(&mut self) -> Checked<[Row; 2]> {
        let (comparison, other) = (self.comparison()?, self.predicate(2)?);
        let [lower, upper] =
            self.map_halves(|[a, b]| comparison.holds(a.partial_cmp(&b)).into())?;
        Ok([self.combine(&lower, &other)?, self.combine(&upper, &other)?])
    }

    pub(super) fn hset2(&mut self) -> Checked {
        let truth = if self.has(Mod::Bf) { ONE } else { 0xffff };
        let holds = pack(&self.compare_halves()?);
        self.write(0, Row::map([&holds], |[holds]| holds * truth))
    }

    pub(super) fn hsetp2(&mut self) -> Checked {
        let [lower, upper] = self.compare_halves()?;
        self.write(0, lower)?;
        self.write(1, upper)
    }
}
