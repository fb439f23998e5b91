//! Arithmetic on pairs of f16 values.

use sassafras_isa::{Mod, Sign};

use super::float::extreme;
use super::vector::specialized;
use super::{Planner, Shared, Suffixes};
use crate::fault::Checked;
use crate::registers::Value;
use crate::rounding::{Rounding, canonical, from_half, saturate, single_sum_to_odd};

const ONE: u32 = 0x3c00;

/// Flushes the f16 in the low bits, and drops the others.
#[inline(always)]
fn flush(bits: u32) -> u32 {
    bits & if bits & 0x7c00 == 0 { 0x8000 } else { 0xffff }
}

/// The lower or the upper value of each word.
#[inline(always)]
fn numbers<const N: usize>(words: [u32; N], shift: u32) -> [f32; N] {
    let mut numbers = [0.0; N];
    for (number, word) in numbers.iter_mut().zip(words) {
        *number = from_half(word >> shift);
    }
    numbers
}

impl Planner<'_> {
    /// Both values of a source, after its swizzle and sign, and flushed under `.FTZ`.
    fn halves(&mut self, slot: usize) -> Checked<Value> {
        let swizzle = self.instruction.sources[slot].sign & Sign::SWIZZLES;
        let sign_bits = if swizzle == Sign::SINGLE { 0x8000_0000 } else { 0x8000_8000 };
        let word = self.signed_by(slot, sign_bits)?;
        let twice = |half: u32| half << 16 | half;
        let word = match swizzle {
            Sign::LOW => self.map([word], move |[bits]| twice(bits & 0xffff)),
            Sign::HIGH => self.map([word], move |[bits]| twice(bits >> 16)),
            Sign::SINGLE => self.map([word], move |[bits]| {
                twice(Rounding::TowardZero.single_to_half(f32::from_bits(bits)))
            }),
            _ => word,
        };
        Ok(match self.has(Mod::Ftz) {
            true => self.map([word], |[bits]| flush(bits >> 16) << 16 | flush(bits)),
            false => word,
        })
    }

    /// `terms` gives a product, which is exact in an f32, and what is added to it.
    pub(super) fn half_arithmetic<const N: usize>(
        &mut self,
        terms: impl Fn([f32; N]) -> (f32, f32) + Shared,
    ) -> Checked {
        let mut inputs = [Value::default(); N];
        for (slot, input) in inputs.iter_mut().enumerate() {
            *input = self.halves(slot)?;
        }
        let how = (self.has(Mod::F32), self.has(Mod::Ftz), self.has(Mod::Sat));
        specialized!(how in [(false, false, false), (true, false, false)] => {
            self.write_map(inputs, #[inline(always)] move |words| {
                let (widens, flushes, saturates) = how();
                let mut halves = [0; 2];
                for (half, shift) in halves.iter_mut().zip([0, 16]) {
                    let (product, addend) = terms(numbers(words, shift));
                    // With two sources, rounding to an f32 first changes no result.
                    let sum = if N == 2 { product + addend } else { single_sum_to_odd(product, addend) };
                    let bits = Rounding::Nearest.single_to_half(if saturates { saturate(sum) } else { sum });
                    *half = if flushes { flush(bits) } else { bits };
                }
                if widens { canonical(from_half(halves[0])) } else { halves[1] << 16 | halves[0] }
            })
        })
    }

    pub(super) fn hmnmx2(&mut self) -> Checked {
        let inputs = [self.halves(0)?, self.halves(1)?, self.predicate(2)?];
        let keeps_nan = self.has(Mod::Nan);
        self.write_map(inputs, move |[a, b, wants_least]| {
            let best = |shift| {
                let [a, b] = numbers([a, b], shift);
                Rounding::Nearest.single_to_half(extreme(a, b, wants_least != 0, keeps_nan))
            };
            best(16) << 16 | best(0)
        })
    }

    fn compare_halves(&mut self) -> Checked<[Value; 2]> {
        let (comparison, other) = (self.comparison()?, self.predicate(2)?);
        let inputs = [self.halves(0)?, self.halves(1)?];
        let [lower, upper] = self.map_many(inputs, move |words| {
            [0, 16].map(|shift| numbers(words, shift)).map(|[a, b]| comparison.holds(a, b))
        });
        Ok([self.combine(lower, other)?, self.combine(upper, other)?])
    }

    pub(super) fn hset2(&mut self) -> Checked {
        let (holds, truth) = (self.compare_halves()?, if self.has(Mod::Bf) { ONE } else { 0xffff });
        self.write_map(holds, move |[lower, upper]| (upper << 16 | lower).wrapping_mul(truth))
    }

    pub(super) fn hsetp2(&mut self) -> Checked {
        let [lower, upper] = self.compare_halves()?;
        self.write(0, lower)?;
        self.write(1, upper)
    }
}
