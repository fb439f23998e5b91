//! Division by a constant, as a multiplication by its scaled reciprocal (Granlund and Montgomery,
//! "Division by Invariant Integers using Multiplication").

use sassafras_ir::Arith::*;
use sassafras_ir::{Arith, Source, Type};

use super::{Emitter, constant};
use crate::facts::signed;

/// The least `m` above `2^shift / divisor`, if `x * m >> shift` is the quotient of each `x` up to `max`.
fn multiplier(divisor: u64, shift: u32, max: u64) -> Option<u128> {
    let (scale, divisor) = (1_u128 << shift, u128::from(divisor));
    let rounded_up = scale / divisor + 1;
    ((rounded_up * divisor - scale) * u128::from(max) < scale).then_some(rounded_up)
}

impl Emitter<'_> {
    pub(super) fn divide(&mut self, op: Arith, ty: Type, a: Source, b: Source) -> Option<Source> {
        let is_signed = matches!(op, SDiv | SRem);
        let is_remainder = matches!(op, URem | SRem);
        if is_signed && self.are_non_negative(ty, a, b) {
            return Some(self.binary(if is_remainder { URem } else { UDiv }, a, b));
        }
        let divisor = b.constant().filter(|&divisor| divisor != 0)?;
        if op == URem && divisor.is_power_of_two() {
            return Some(self.binary(And, a, constant(ty, divisor - 1)));
        }
        let quotient = if is_signed {
            self.signed_quotient(ty, a, signed(ty, divisor))
        } else {
            self.quotient(ty, a, divisor)
        };
        if !is_remainder {
            return Some(quotient);
        }
        let excess = self.binary(IMul, quotient, constant(ty, divisor.wrapping_neg()));
        let remainder = self.binary(IAdd, a, excess);
        if !is_signed {
            self.bound(remainder, divisor - 1);
        }
        Some(remainder)
    }

    fn quotient(&mut self, ty: Type, x: Source, divisor: u64) -> Source {
        let (facts, bits, log) = (self.facts(x), ty.bits(), divisor.ilog2());
        if divisor.is_power_of_two() {
            return self.binary(UShr, x, log.into());
        } else if facts.min / divisor == facts.max / divisor {
            return constant(ty, facts.min / divisor);
        }
        let fitting = |shift: u32| {
            let factor = multiplier(divisor, shift, facts.max)?;
            (factor <= ty.mask().into()).then(|| (constant(ty, factor as u64), shift))
        };
        if let Some((factor, shift)) = (bits..=bits + log).find_map(fitting) {
            let high = self.binary(UMulHigh, x, factor);
            return self.binary(UShr, high, (shift - bits).into());
        } else if divisor.is_multiple_of(2) {
            let halved = self.binary(UShr, x, divisor.trailing_zeros().into());
            return self.quotient(ty, halved, divisor >> divisor.trailing_zeros());
        }
        // The multiplier has one bit too many. Adding `x` makes up for it, and halving avoids the carry.
        let excess = (2_u128 << log) - u128::from(divisor);
        let factor = (excess << bits) / u128::from(divisor) + 1;
        let high = self.binary(UMulHigh, x, constant(ty, factor as u64));
        let rest = self.binary(ISub, x, high);
        let half = self.binary(UShr, rest, 1_u32.into());
        let sum = self.binary(IAdd, half, high);
        self.binary(UShr, sum, log.into())
    }

    fn signed_quotient(&mut self, ty: Type, x: Source, divisor: i64) -> Source {
        let (magnitude, bits) = (divisor.unsigned_abs(), ty.bits());
        let log = magnitude.ilog2();
        let quotient = if magnitude == 1 {
            x
        } else if magnitude.is_power_of_two() {
            // A shift rounds down, so a negative dividend is first raised by all but one of the divisor.
            let sign = self.binary(SShr, x, (log - 1).into());
            let bias = self.binary(UShr, sign, (bits - log).into());
            let raised = self.binary(IAdd, x, bias);
            self.binary(SShr, raised, log.into())
        } else {
            let (factor, shift) = (bits..=bits + log)
                .find_map(|shift| Some((multiplier(magnitude, shift, 1 << (bits - 1))?, shift)))
                .expect("the last shift leaves an error below the bound");
            let mut high = self.binary(SMulHigh, x, constant(ty, factor as u64));
            if factor >> (bits - 1) != 0 {
                high = self.binary(IAdd, high, x);
            }
            let floor = self.binary(SShr, high, (shift - bits).into());
            let is_negative = self.binary(UShr, x, (bits - 1).into());
            self.binary(IAdd, floor, is_negative)
        };
        if divisor < 0 { self.unary(INeg, quotient) } else { quotient }
    }
}
