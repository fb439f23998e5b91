//! Division, and the 64-bit operations that are built from 32-bit ones.

use sassafras_ir::Arith::*;
use sassafras_ir::{Arith, Bits, Source, Type};

use super::Expander;

/// The largest f32 values that, times a reciprocal which is one unit too high, stay below 2^32 / y
/// and 2^64 / y.
const BELOW_2_TO_32: u32 = 0x4f7f_fffe;
const BELOW_2_TO_64: u32 = 0x5f7f_fffc;

impl Expander {
    pub(super) fn integer(&mut self, op: Arith, args: &[Source]) -> Source {
        let a = args[0];
        let b = args.get(1).copied().unwrap_or(a);
        match op {
            UDiv => self.divide(a, b).0,
            URem => self.divide(a, b).1,
            SDiv | SRem => self.divide_signed(op, a, b),
            UMin => self.pick(ULt, a, b),
            UMax => self.pick(UGt, a, b),
            SMin => self.pick(SLt, a, b),
            SMax => self.pick(SGt, a, b),
            IAbs => self.negate_if_negative(a, a),
            UMulHigh => self.multiply_high(a, b),
            SMulHigh => self.multiply_high_signed(a, b),
            RotateLeft => self.rotate([Shl, UShr], a, b),
            RotateRight => self.rotate([UShr, Shl], a, b),
            _ => self.scan_bits(op, a),
        }
    }

    fn constant(&self, like: Source, bits: u64) -> Source {
        Source::Const(self.builder.type_of(like), Bits(bits))
    }

    fn pick(&mut self, comparison: Arith, a: Source, b: Source) -> Source {
        let holds = self.op(comparison, &[a, b]);
        self.op(Select, &[holds, a, b])
    }

    fn negate_if_negative(&mut self, value: Source, sign: Source) -> Source {
        let is_negative = self.op(SLt, &[sign, self.constant(sign, 0)]);
        let negated = self.op(INeg, &[value]);
        self.op(Select, &[is_negative, negated, value])
    }

    /// Gives the quotient and the remainder, by Rodeheffer's "Software Integer Division": Newton's
    /// method refines a low estimate of 2^bits / y until the quotient is at most 2 too small.
    fn divide(&mut self, x: Source, y: Source) -> (Source, Source) {
        if let Some(divisor) = y.constant().filter(|divisor| divisor.is_power_of_two()) {
            return (
                self.op(UShr, &[x, divisor.ilog2().into()]),
                self.op(And, &[x, self.constant(y, divisor - 1)]),
            );
        }
        let is_wide = self.builder.type_of(x) == Type::U64;
        let (scale, to_integer, rounds) =
            if is_wide { (BELOW_2_TO_64, FToU64, 2) } else { (BELOW_2_TO_32, FToU, 1) };
        let float = self.op(UToF, &[y]);
        let reciprocal = self.op(Rcp, &[float]);
        let scaled = self.op(FMul, &[reciprocal, f32::from_bits(scale).into()]);
        let mut inverse = self.op(to_integer, &[scaled]);
        let minus_y = self.op(INeg, &[y]);
        for _ in 0..rounds {
            let error = self.op(IMul, &[inverse, minus_y]);
            let correction = self.op(UMulHigh, &[inverse, error]);
            inverse = self.op(IAdd, &[inverse, correction]);
        }
        let mut quotient = self.op(UMulHigh, &[x, inverse]);
        let minus_product = self.op(IMul, &[quotient, minus_y]);
        let mut remainder = self.op(IAdd, &[minus_product, x]);
        for _ in 0..2 {
            let is_short = self.op(UGe, &[remainder, y]);
            let more = self.op(IAdd, &[quotient, self.constant(x, 1)]);
            let less = self.op(ISub, &[remainder, y]);
            quotient = self.op(Select, &[is_short, more, quotient]);
            remainder = self.op(Select, &[is_short, less, remainder]);
        }
        (quotient, remainder)
    }

    fn divide_signed(&mut self, op: Arith, x: Source, y: Source) -> Source {
        let magnitudes = [x, y].map(|signed| match signed {
            Source::Const(ty, Bits(bits)) => Source::Const(ty, Bits(IAbs.eval(ty, [bits, 0, 0]))),
            _ => self.op(IAbs, &[signed]),
        });
        let (quotient, remainder) = self.divide(magnitudes[0], magnitudes[1]);
        if op == SRem {
            return self.negate_if_negative(remainder, x);
        }
        let sign = self.op(Xor, &[x, y]);
        self.negate_if_negative(quotient, sign)
    }

    fn halves(&mut self, wide: Source) -> [Source; 2] {
        [Low, High].map(|half| self.op(half, &[wide]))
    }

    /// Long multiplication on 32-bit digits. No partial sum exceeds 64 bits.
    fn multiply_high(&mut self, a: Source, b: Source) -> Source {
        let ([a_low, a_high], [b_low, b_high]) = (self.halves(a), self.halves(b));
        let mut add_product = |addend: Source, x: Source, y: Source| {
            let addend = self.op(ZeroExtend, &[addend]);
            let sum = self.op(Element, &[addend, x, y]);
            (sum, self.halves(sum))
        };
        let (_, [_, carry]) = add_product(0_u32.into(), a_low, b_low);
        let (_, [middle, first_carry]) = add_product(carry, a_high, b_low);
        let (_, [_, second_carry]) = add_product(middle, a_low, b_high);
        let (top, _) = add_product(first_carry, a_high, b_high);
        let second_carry = self.op(ZeroExtend, &[second_carry]);
        self.op(IAdd, &[top, second_carry])
    }

    /// A negative factor, read as unsigned, is 2^64 too large, which adds the other to the high half.
    fn multiply_high_signed(&mut self, a: Source, b: Source) -> Source {
        let mut high = self.multiply_high(a, b);
        for (factor, other) in [(a, b), (b, a)] {
            let sign = self.op(SShr, &[factor, 63_u32.into()]);
            let excess = self.op(And, &[sign, other]);
            high = self.op(ISub, &[high, excess]);
        }
        high
    }

    fn rotate(&mut self, [along, back]: [Arith; 2], value: Source, count: Source) -> Source {
        if let Some(count) = count.constant() {
            let count = count as u32;
            return self
                .rotate_left(value, if along == Shl { count } else { count.wrapping_neg() });
        }
        let rest = self.op(INeg, &[count]);
        let parts = [self.op(along, &[value, count]), self.op(back, &[value, rest])];
        self.op(Or, &parts)
    }

    /// Each half is the top of a shift of both, which is one funnel shift.
    fn rotate_left(&mut self, value: Source, count: u32) -> Source {
        let [low, high] = self.halves(value);
        let orders =
            if count & 32 == 0 { [[high, low], [low, high]] } else { [[low, high], [high, low]] };
        let halves = orders.map(|words| {
            let both = self.op(Pack, &words);
            let shifted = self.op(Shl, &[both, (count % 32).into()]);
            self.op(High, &[shifted])
        });
        self.op(Pack, &halves)
    }

    fn scan_bits(&mut self, op: Arith, wide: Source) -> Source {
        let halves = self.halves(wide);
        let [of_low, of_high] = halves.map(|half| self.op(op, &[half]));
        match op {
            BitCount => self.op(IAdd, &[of_low, of_high]),
            BitReverse => self.op(Pack, &[of_high, of_low]),
            _ => {
                let is_in_high = self.op(INe, &[halves[1], 0_u32.into()]);
                let position = self.op(IAdd, &[of_high, 32_u32.into()]);
                self.op(Select, &[is_in_high, position, of_low])
            }
        }
    }
}
