//! The `F64` operations that are no single instruction.
//!
//! A quotient or a root starts from `MUFU`'s estimate of its top word, which has about 20 good bits.
//! Newton's method refines that, and a last step corrects the result by its remainder. The estimate
//! flushes denormals, so an operand near an end of the range is first scaled by a power of two.
//! Zeros, infinities and NaNs make the refinement NaN, and then the estimate is the answer.

use sassafras_ir::{Arith, Operand, Source, Type};
use sassafras_isa::{Mod, Mods, Opcode};

use super::float::Float;
use super::logic::INPUT_TABLES;
use crate::legalize::{In, Out};
use crate::selector::{Selector, Words, ZERO};

const SIGN_BIT: u32 = 1 << 31;
/// An operand beyond 2 to this power, or below its inverse, is scaled.
const EXTREME: i32 = 900;
/// By 2 to this power, which is even and moves every denormal well into the range.
const SCALE: i32 = 256;

fn power_of_two(exponent: i32) -> Float {
    Float::constant(Type::F64, ((1023 + exponent) as u64) << 52)
}

impl Selector<'_> {
    pub(super) fn change_sign(&mut self, op: Arith, [low, high]: Words) -> Words {
        let [word, sign, _] = INPUT_TABLES;
        let table = if op == Arith::FNeg { word ^ sign } else { word & !sign };
        [low, self.lookup([high, SIGN_BIT.into(), ZERO], table)]
    }

    pub(super) fn extreme_double(&mut self, op: Arith, a: Source, b: Source) -> Words {
        let [a, b] = [a, b].map(|source| Float::new(Type::F64, self.words(source)));
        self.pick(if op == Arith::FMin { Mod::Min } else { Mod::Max }, [a, b], [a, b]).words
    }

    /// The first of `choices` if `comparison` holds of `compared`. They have no signs.
    fn pick(&mut self, comparison: Mod, compared: [Float; 2], choices: [Float; 2]) -> Float {
        let ins = [compared[0].reg(), compared[1].wide(), In::TRUE];
        let holds =
            self.emit(Opcode::Dsetp, comparison | Mod::And, &[Out::Pred, Out::NoPred], &ins);
        let [then, otherwise] = choices.map(|choice| choice.words);
        let words =
            [0, 1].map(|at| self.choose_word(Operand::from(holds[0]), then[at], otherwise[at]));
        Float::new(Type::F64, words)
    }

    fn times(&mut self, a: Float, b: Float) -> Float {
        self.product(Mods::NONE, a, b)
    }

    fn fma(&mut self, a: Float, b: Float, c: Float) -> Float {
        self.fused(Mods::NONE, [a, b, c])
    }

    fn estimate(&mut self, function: Mod, of: Float) -> Float {
        Float::new(Type::F64, [ZERO, self.unary(Opcode::Mufu, function, of.words[1])])
    }

    /// `refined`, unless it is NaN.
    fn unless_nan(&mut self, refined: Float, instead: Float) -> Float {
        self.pick(Mod::Num, [refined, refined], [refined, instead])
    }

    pub(super) fn divide_doubles(&mut self, dividend: Float, divisor: Float) -> Float {
        let (one, size) = (power_of_two(0), divisor.absolute());
        let scale = self.pick(Mod::Lt, [size, power_of_two(-EXTREME)], [power_of_two(SCALE), one]);
        let scale =
            self.pick(Mod::Gt, [size, power_of_two(EXTREME)], [power_of_two(-SCALE), scale]);
        let divisor = self.times(divisor, scale);

        let estimate = self.estimate(Mod::Rcp64h, divisor);
        let mut inverse = estimate;
        for _ in 0..2 {
            let error = self.fma(divisor.negated(), inverse, one);
            inverse = self.fma(inverse, error, inverse);
        }
        let inverse = self.unless_nan(inverse, estimate);
        let rough = self.times(dividend, inverse);
        let remainder = self.fma(divisor.negated(), rough, dividend);
        let exact = self.fma(remainder, inverse, rough);
        // The correction would also lose the sign of a zero.
        let quotient = self.pick(Mod::Ne, [exact, Float::constant(Type::F64, 0)], [exact, rough]);
        self.times(quotient, scale)
    }

    /// Goldschmidt's iteration, which refines the root and half its inverse together.
    pub(super) fn double_root(&mut self, op: Arith, x: Float) -> Float {
        let (one, half) = (power_of_two(0), power_of_two(-1));
        let is_tiny = [x, power_of_two(-EXTREME)];
        let scale = self.pick(Mod::Lt, is_tiny, [power_of_two(SCALE), one]);
        let scaled = self.times(x, scale);

        let estimate = self.estimate(Mod::Rsq64h, scaled);
        let (mut root, mut half_inverse) =
            (self.times(scaled, estimate), self.times(estimate, half));
        for _ in 0..2 {
            let error = self.fma(root.negated(), half_inverse, half);
            root = self.fma(root, error, root);
            half_inverse = self.fma(half_inverse, error, half_inverse);
        }
        let (result, unscale) = if op == Arith::Sqrt {
            let remainder = self.fma(root.negated(), root, scaled);
            let root = self.fma(remainder, half_inverse, root);
            let own =
                self.pick(Mod::Lt, [scaled, Float::constant(Type::F64, 0)], [estimate, scaled]);
            (self.unless_nan(root, own), -SCALE / 2)
        } else {
            let inverse = self.sum(Mods::NONE, half_inverse, half_inverse);
            let near_root = self.times(scaled, inverse);
            let error = self.fma(near_root.negated(), inverse, one);
            let inverse = self.fma(half_inverse, error, inverse);
            (self.unless_nan(inverse, estimate), SCALE / 2)
        };
        let unscale = self.pick(Mod::Lt, is_tiny, [power_of_two(unscale), one]);
        self.times(result, unscale)
    }
}
