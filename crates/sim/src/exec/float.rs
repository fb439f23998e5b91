//! Floating-point arithmetic and comparison.

use std::f64::consts::TAU;

use sassafras_isa::{Mod, Operand};

use super::convert::Float;
use super::vector::specialized;
use super::{Planner, Shared, Suffixes};
use crate::fault::Checked;
use crate::registers::Value;
use crate::rounding::{Rounding, canonical, flush, saturate};
use crate::row::{Row, join, split};

/// The least or the greatest of two numbers. NaN loses unless it is kept, and -0 is less than +0.
#[inline(always)]
pub fn extreme(a: f32, b: f32, wants_least: bool, keeps_nan: bool) -> f32 {
    let is_first = b.is_nan() | !a.is_nan() & (a.total_cmp(&b).is_lt() == wants_least);
    let best = if is_first { a } else { b };
    if keeps_nan & (a.is_nan() | b.is_nan()) { f32::NAN } else { best }
}

/// The exact value of what `MUFU` approximates.
#[inline(always)]
fn transcendental(function: Mod, x: f64) -> f64 {
    match function {
        Mod::Rcp => x.recip(),
        Mod::Rsq => x.sqrt().recip(),
        Mod::Sqrt => x.sqrt(),
        Mod::Tanh => x.tanh(),
        Mod::Ex2 => x.exp2(),
        Mod::Lg2 => x.log2(),
        Mod::Sin => (x % 1.0 * TAU).sin(),
        _ => (x % 1.0 * TAU).cos(),
    }
}

impl Planner<'_> {
    pub(super) fn float_arithmetic<const N: usize>(
        &mut self,
        operation: impl Fn(Rounding, [f32; N]) -> f32 + Shared,
    ) -> Checked {
        let mut inputs = [Value::default(); N];
        for (slot, input) in inputs.iter_mut().enumerate() {
            *input = self.signed_by(slot, 0x8000_0000)?;
        }
        let how = (self.rounding(), self.has(Mod::Ftz), self.has(Mod::Sat));
        specialized!(how in [(Rounding::Nearest, false, false), (Rounding::Nearest, true, false)] => {
            self.write_map(inputs, #[inline(always)] move |words| {
                let (mode, flushes, saturates) = how();
                let flushed = |bits| if flushes { flush(bits) } else { bits };
                let mut numbers = [0.0; N];
                for (number, bits) in numbers.iter_mut().zip(words) {
                    *number = f32::from_bits(flushed(bits));
                }
                let value = operation(mode, numbers);
                flushed(canonical(if saturates { saturate(value) } else { value }))
            })
        })
    }

    pub(super) fn fmul(&mut self) -> Checked {
        let halvings = self.choice(&[(Mod::D2, 0.5), (Mod::D4, 0.25), (Mod::D8, 0.125)]);
        match self.choice(&[(Mod::M2, 2.0), (Mod::M4, 4.0), (Mod::M8, 8.0)]).or(halvings) {
            None => self.float_arithmetic(|mode, [a, b]| mode.multiply(a, b)),
            Some(scale) => self.float_arithmetic(move |mode, [a, b]| {
                mode.narrow(f64::from(a) * f64::from(b) * scale)
            }),
        }
    }

    /// The least or greatest of the first `terms` sources, as the predicate after them says.
    pub(super) fn float_extreme(&mut self, terms: usize) -> Checked {
        let (mut best, wants_least) = (self.float(0)?, self.predicate(terms)?);
        let keeps_nan = self.has(Mod::Nan);
        for slot in 1..terms {
            let inputs = [best, self.float(slot)?, wants_least];
            best = self.map(inputs, move |[a, b, wants_least]| {
                let (a, b) = (f32::from_bits(a), f32::from_bits(b));
                canonical(extreme(a, b, wants_least != 0, keeps_nan))
            });
        }
        self.write(0, best)
    }

    fn compare_floats(&mut self) -> Checked<Value> {
        let (inputs, comparison) = ([self.float(0)?, self.float(1)?], self.comparison()?);
        Ok(self.map(inputs, move |[a, b]| comparison.holds(f32::from_bits(a), f32::from_bits(b))))
    }

    pub(super) fn fsetp(&mut self) -> Checked {
        let holds = self.compare_floats()?;
        self.set_predicates(holds)
    }

    pub(super) fn fset(&mut self) -> Checked {
        let (holds, other) = (self.compare_floats()?, self.predicate(2)?);
        let holds = self.combine(holds, other)?;
        self.write_map([holds], |[holds]| (holds as f32).to_bits())
    }

    /// Hardware's test is not published. This one asks for the slow way, which is always right,
    /// wherever a step of the quick one could leave the normal range.
    pub(super) fn fchk(&mut self) -> Checked {
        let inputs = [self.float(0)?, self.float(1)?];
        let is_extreme = |bits| !(1e-12..1e12).contains(&f32::from_bits(bits).abs());
        self.write_map(inputs, move |[a, b]| (is_extreme(a) || is_extreme(b)).into())
    }

    pub(super) fn fswzadd(&mut self) -> Checked {
        let (a, b, operations) = (self.float(0)?, self.float(1)?, self.immediate(2)?);
        let (mode, flushes) = (self.rounding(), self.has(Mod::Ftz));
        let [operation] = self.compute(move |step| {
            let operation = Row::from_fn(|lane| operations >> (6 - lane % 4 * 2) & 3);
            Ok([operation.poisoned_in(step.broken_quads())])
        });
        self.write_map([a, b, operation], move |[a, b, operation]| {
            let (a, b) = (f32::from_bits(a), f32::from_bits(b));
            let (a, b) = [(a, b), (a, -b), (-a, b), (0.0, b)][operation as usize];
            let bits = canonical(mode.add(a, b));
            if flushes { flush(bits) } else { bits }
        })
    }

    /// An f64 source, with its sign applied.
    pub(super) fn double(&mut self, slot: usize) -> Checked<[Value; 2]> {
        let [low, high] = match self.operand(slot) {
            Operand::Imm(high) => [self.constant(0), self.constant(high)],
            _ => self.pair(slot)?,
        };
        Ok([low, self.apply_sign(slot, high, 0x8000_0000)])
    }

    /// `operation` of the first `count` sources, which are f64, as two words.
    fn map_doubles(
        &mut self,
        count: usize,
        operation: impl Fn([f64; 3]) -> u64 + Shared,
    ) -> Checked<[Value; 2]> {
        let mut words = [self.constant(0); 6];
        for slot in 0..count {
            [words[2 * slot], words[2 * slot + 1]] = self.double(slot)?;
        }
        Ok(self.map_many(
            words,
            #[inline(always)]
            move |words| {
                let number = |at: usize| f64::from_bits(join(words[at], words[at + 1]));
                split(operation([number(0), number(2), number(4)]))
            },
        ))
    }

    /// `terms` gives two factors and an addend from the first `count` sources.
    pub(super) fn double_arithmetic(
        &mut self,
        count: usize,
        terms: impl Fn([f64; 3]) -> [f64; 3] + Shared,
    ) -> Checked {
        let mode = self.rounding();
        let words = self.map_doubles(
            count,
            #[inline(always)]
            move |inputs| match terms(inputs) {
                [a, b, c] if mode == Rounding::Nearest => a.mul_add(b, c).to_bits(),
                [a, b, c] => mode.multiply_add_doubles(a, b, c).to_bits(),
            },
        )?;
        self.write_words(0, &words)
    }

    pub(super) fn dsetp(&mut self) -> Checked {
        if let Some(wants_least) = self.choice(&[(Mod::Min, true), (Mod::Max, false)]) {
            let other = self.predicate(2)?;
            let verdicts = self.map_doubles(2, move |[a, b, _]| {
                let is_first = b.is_nan() || !a.is_nan() && a.total_cmp(&b).is_lt() == wants_least;
                join(is_first.into(), (a.is_nan() && b.is_nan()).into())
            })?;
            return (0..2).try_for_each(|slot| {
                let verdict = self.combine(verdicts[slot], other)?;
                self.write(slot, verdict)
            });
        }
        let comparison = self.comparison()?;
        let [holds, _] = self.map_doubles(2, move |[a, b, _]| comparison.holds(a, b).into())?;
        self.set_predicates(holds)
    }

    /// Hardware's results are within a few units of the last place of these.
    pub(super) fn mufu(&mut self) -> Checked {
        if let Some(function) = self.choice(&[(Mod::Rcp64h, Mod::Rcp), (Mod::Rsq64h, Mod::Rsq)]) {
            let top = self.float(0)?;
            let flush = |bits: u32| if bits & 0x7ff0_0000 == 0 { bits & 0x8000_0000 } else { bits };
            return self.write_map([top], move |[top]| {
                let value = transcendental(function, f64::from_bits(join(0, flush(top))));
                flush(split(value.to_bits())[1])
            });
        }
        let functions =
            [Mod::Rcp, Mod::Rsq, Mod::Sqrt, Mod::Tanh, Mod::Ex2, Mod::Lg2, Mod::Sin, Mod::Cos];
        let function = self.required(&functions.map(|function| (function, function)))?;
        if self.has(Mod::F16) {
            return self.map_float(Float::Half, move |x| transcendental(function, x));
        }
        let value = self.float(0)?;
        specialized!(function in [Mod::Rcp, Mod::Rsq, Mod::Sqrt] => {
            self.write_map([value], #[inline(always)] move |[bits]| {
                let flushed = |bits| if function() == Mod::Tanh { bits } else { flush(bits) };
                let x = f32::from_bits(flushed(bits));
                flushed(canonical(transcendental(function(), x.into()) as f32))
            })
        })
    }
}
