//! Floating-point arithmetic and comparison.

use std::f64::consts::TAU;

use sassafras_isa::{Mod, Operand};

use super::Step;
use super::convert::Float;
use crate::fault::Checked;
use crate::rounding::{Rounding, canonical, flush};
use crate::row::{Row, join, split};

/// The least or the greatest of two numbers. NaN loses unless it is kept, and -0 is less than +0.
pub fn extreme(a: f32, b: f32, wants_least: bool, keeps_nan: bool) -> f32 {
    if keeps_nan && (a.is_nan() || b.is_nan()) {
        return f32::NAN;
    }
    if b.is_nan() || !a.is_nan() && a.total_cmp(&b).is_lt() == wants_least { a } else { b }
}

impl Step<'_> {
    pub(super) fn rounding(&self) -> Rounding {
        let modes = self.instruction.mods.iter().find_map(|suffix| match suffix {
            Mod::Rm | Mod::Floor => Some(Rounding::Down),
            Mod::Rp | Mod::Ceil => Some(Rounding::Up),
            Mod::Rz | Mod::Trunc => Some(Rounding::TowardZero),
            _ => None,
        });
        modes.unwrap_or(Rounding::Nearest)
    }

    pub(super) fn float_arithmetic<const N: usize>(
        &mut self,
        operation: impl Fn(Rounding, [f32; N]) -> f32,
    ) -> Checked {
        let mut inputs = [Row::POISON; N];
        for (slot, input) in inputs.iter_mut().enumerate() {
            *input = self.float(slot)?;
        }
        let (mode, flushes, saturates) = (self.rounding(), self.has(Mod::Ftz), self.has(Mod::Sat));
        let value = Row::map(inputs.each_ref(), |inputs| {
            let value = operation(mode, inputs.map(f32::from_bits));
            let bits = match saturates {
                true if value > 0.0 => value.min(1.0).to_bits(),
                true => 0,
                false => canonical(value),
            };
            if flushes { flush(bits) } else { bits }
        });
        self.write(0, value)
    }

    pub(super) fn fmul(&mut self) -> Checked {
        let halvings = self.choice(&[(Mod::D2, 0.5), (Mod::D4, 0.25), (Mod::D8, 0.125)]);
        let scale = self.choice(&[(Mod::M2, 2.0), (Mod::M4, 4.0), (Mod::M8, 8.0)]).or(halvings);
        let scale = scale.unwrap_or(1.0);
        self.float_arithmetic(|mode, [a, b]| mode.narrow(f64::from(a) * f64::from(b) * scale))
    }

    /// The least or greatest of the first `terms` sources, as the predicate after them says.
    pub(super) fn float_extreme(&mut self, terms: usize) -> Checked {
        let (mut best, wants_least) = (self.float(0)?, self.predicate(terms)?);
        let keeps_nan = self.has(Mod::Nan);
        for slot in 1..terms {
            best = Row::map([&best, &self.float(slot)?, &wants_least], |[a, b, wants_least]| {
                canonical(extreme(
                    f32::from_bits(a),
                    f32::from_bits(b),
                    wants_least != 0,
                    keeps_nan,
                ))
            });
        }
        self.write(0, best)
    }

    fn compare_floats(&mut self) -> Checked<Row> {
        let (a, b, comparison) = (self.float(0)?, self.float(1)?, self.comparison()?);
        Ok(Row::map([&a, &b], |[a, b]| {
            comparison.holds(f32::from_bits(a).partial_cmp(&f32::from_bits(b))).into()
        }))
    }

    pub(super) fn fsetp(&mut self) -> Checked {
        let holds = self.compare_floats()?;
        self.set_predicates(&holds)
    }

    pub(super) fn fset(&mut self) -> Checked {
        let (holds, other) = (self.compare_floats()?, self.predicate(2)?);
        self.write(
            0,
            Row::map([&self.combine(&holds, &other)?], |[holds]| (holds as f32).to_bits()),
        )
    }

    /// Hardware's test is not published. This one asks for the slow way, which is always right,
    /// wherever a step of the quick one could leave the normal range.
    pub(super) fn fchk(&mut self) -> Checked {
        let (a, b) = (self.float(0)?, self.float(1)?);
        let is_extreme = |bits| !(1e-12..1e12).contains(&f32::from_bits(bits).abs());
        self.write(0, Row::map([&a, &b], |[a, b]| (is_extreme(a) || is_extreme(b)).into()))
    }

    pub(super) fn fswzadd(&mut self) -> Checked {
        let (a, b, operations) = (self.float(0)?, self.float(1)?, self.immediate(2)?);
        let (mode, flushes) = (self.rounding(), self.has(Mod::Ftz));
        let operation = Row::from_fn(|lane| operations >> (6 - lane % 4 * 2) & 3);
        let value = Row::map([&a, &b, &operation], |[a, b, operation]| {
            let (a, b) = (f32::from_bits(a), f32::from_bits(b));
            let (a, b) = [(a, b), (a, -b), (-a, b), (0.0, b)][operation as usize];
            let bits = canonical(mode.add(a, b));
            if flushes { flush(bits) } else { bits }
        });
        self.write(0, value.poisoned_in(value.poison | self.broken_quads()))
    }

    /// An f64 source, with its sign applied.
    pub(super) fn double(&mut self, slot: usize) -> Checked<[Row; 2]> {
        let [low, high] = match self.operand(slot) {
            Operand::Imm(high) => [Row::splat(0), Row::splat(high)],
            _ => self.pair(slot)?,
        };
        Ok([low.poisoned_in(low.poison | high.poison), self.apply_sign(slot, high, 0x8000_0000)])
    }

    /// `operation` of the first `N` sources, which are f64, as two words.
    fn map_doubles<const N: usize>(
        &mut self,
        operation: impl Fn([f64; N]) -> u64,
    ) -> Checked<[Row; 2]> {
        let mut inputs = [[Row::POISON; 2]; N];
        for (slot, input) in inputs.iter_mut().enumerate() {
            *input = self.double(slot)?;
        }
        let poison = inputs.iter().fold(0, |poison, [low, _]| poison | low.poison);
        let lane_numbers = Row::from_fn(|lane| lane as u32).poisoned_in(poison);
        Ok(Row::map_many([&lane_numbers], |[lane]| {
            let bits = |[low, high]: &[Row; 2]| {
                join(low.values[lane as usize], high.values[lane as usize])
            };
            split(operation(inputs.each_ref().map(|input| f64::from_bits(bits(input)))))
        }))
    }

    /// `terms` gives two factors and an addend.
    pub(super) fn double_arithmetic<const N: usize>(
        &mut self,
        terms: impl Fn([f64; N]) -> [f64; 3],
    ) -> Checked {
        let mode = self.rounding();
        let words = self.map_doubles(|inputs| {
            let [a, b, c] = terms(inputs);
            mode.multiply_add_doubles(a, b, c).to_bits()
        })?;
        self.write_words(0, &words)
    }

    pub(super) fn dsetp(&mut self) -> Checked {
        if let Some(wants_least) = self.choice(&[(Mod::Min, true), (Mod::Max, false)]) {
            let other = self.predicate(2)?;
            let verdicts = self.map_doubles(|[a, b]| {
                let is_first = b.is_nan() || !a.is_nan() && a.total_cmp(&b).is_lt() == wants_least;
                join(is_first.into(), (a.is_nan() && b.is_nan()).into())
            })?;
            return (0..2)
                .try_for_each(|slot| self.write(slot, self.combine(&verdicts[slot], &other)?));
        }
        let comparison = self.comparison()?;
        let [holds, _] = self.map_doubles(|[a, b]| comparison.holds(a.partial_cmp(&b)).into())?;
        self.set_predicates(&holds)
    }

    /// Hardware's results are within a few units of the last place of these.
    pub(super) fn mufu(&mut self) -> Checked {
        let function = self.required::<fn(f64) -> f64>(&[
            (Mod::Rcp, f64::recip),
            (Mod::Rsq, |x| x.sqrt().recip()),
            (Mod::Rcp64h, f64::recip),
            (Mod::Rsq64h, |x| x.sqrt().recip()),
            (Mod::Sqrt, f64::sqrt),
            (Mod::Tanh, f64::tanh),
            (Mod::Ex2, f64::exp2),
            (Mod::Lg2, f64::log2),
            (Mod::Sin, |turns| (turns % 1.0 * TAU).sin()),
            (Mod::Cos, |turns| (turns % 1.0 * TAU).cos()),
        ])?;
        if self.has(Mod::F16) {
            return self.map_float(Float::Half, function);
        }
        let is_top_word = self.has(Mod::Rcp64h) || self.has(Mod::Rsq64h);
        let keeps_denormals = self.has(Mod::Tanh);
        let flush_top = |bits: u32| if bits & 0x7ff0_0000 == 0 { bits & 0x8000_0000 } else { bits };
        let value = Row::map([&self.float(0)?], |[bits]| match (is_top_word, keeps_denormals) {
            (true, _) => {
                flush_top(split(function(f64::from_bits(join(0, flush_top(bits)))).to_bits())[1])
            }
            (_, true) => canonical(function(f32::from_bits(bits).into()) as f32),
            _ => flush(canonical(function(f32::from_bits(flush(bits)).into()) as f32)),
        });
        self.write(0, value)
    }
}
