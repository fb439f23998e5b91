//! Integer arithmetic and comparison.
//!
//! A negated addend is its complement plus one, and that one counts towards the carry. Under `.X` the
//! one is left out: the carry of the lower word stands in for it.

use std::ops::Range;

use sassafras_isa::Mod;

use super::vector::specialized;
use super::{Planner, Shared, Suffixes};
use crate::fault::Checked;
use crate::registers::Value;
use crate::row::{join, mask, split};

/// The outcomes of a comparison that make it true: a bit each for less, equal, greater and unordered.
#[derive(Clone, Copy)]
pub struct Comparison(u32);

impl Comparison {
    /// In the order of their truth tables.
    #[rustfmt::skip]
    const SUFFIXES: [Mod; 16] = [
        Mod::F, Mod::Lt, Mod::Eq, Mod::Le, Mod::Gt, Mod::Ne, Mod::Ge, Mod::Num,
        Mod::Nan, Mod::Ltu, Mod::Equ, Mod::Leu, Mod::Gtu, Mod::Neu, Mod::Geu, Mod::T,
    ];

    /// 1 if it is true of `a` and `b`, and else 0.
    #[inline(always)]
    pub fn holds<T: PartialOrd>(self, a: T, b: T) -> u32 {
        let (less, equal, greater) = (mask(a < b), mask(a == b), mask(a > b));
        let unordered = !(less | equal | greater);
        (less & self.0 | equal & self.0 >> 1 | greater & self.0 >> 2 | unordered & self.0 >> 3) & 1
    }
}

/// The sum of `addends`, and how often it carried.
#[inline(always)]
fn add_words<const N: usize>(addends: [u32; N]) -> [u32; 2] {
    let (mut sum, mut carries) = (0_u32, 0);
    for addend in addends {
        sum = sum.wrapping_add(addend);
        carries += u32::from(sum < addend);
    }
    [sum, carries]
}

/// Two words and a carry. `signed` and `flipped` are all ones for signed factors and a negated addend.
#[inline(always)]
fn wide_multiply_add(
    [a, b, c_low, c_high, carry]: [u32; 5],
    (signed, flipped): (u32, u32),
) -> [u32; 3] {
    let [low, high] = split(u64::from(a) * u64::from(b));
    // A negative factor is 2^32 less than it reads as unsigned.
    let excess = (mask((a as i32) < 0) & b).wrapping_add(mask((b as i32) < 0) & a);
    let [low, carry] = add_words([low, c_low ^ flipped, carry]);
    let [high, carry] = add_words([high.wrapping_sub(excess & signed), c_high ^ flipped, carry]);
    [low, high, (carry != 0).into()]
}

/// The least or greatest of two numbers that are in unsigned order once `sign_bit` is flipped.
#[inline(always)]
fn extreme<T>(a: T, b: T, sign_bit: T, wants_least: u32) -> T
where
    T: Copy + Ord + std::ops::BitXor<Output = T>,
{
    if (a ^ sign_bit < b ^ sign_bit) == (wants_least != 0) { a } else { b }
}

impl Planner<'_> {
    /// The ones that the negations in `slots` add.
    fn negation_ones(&self, slots: &[usize]) -> u32 {
        let negated = slots.iter().filter(|&&slot| self.is_negated(slot)).count();
        if self.has(Mod::X) { 0 } else { negated as u32 }
    }

    /// What is added to a sum in which `slots` may be negated: their ones, or the `carries`.
    fn carry_in(&mut self, slots: &[usize], carries: Range<usize>) -> Checked<Value> {
        let mut sum = self.constant(self.negation_ones(slots));
        for slot in carries.filter(|_| self.instruction.mods.has(Mod::X)) {
            let carry = self.predicate(slot)?;
            sum = match [sum, carry].map(|it| self.layout.bits_of(it)) {
                [Some(0), _] => carry,
                [_, Some(0)] => sum,
                _ => self.map([sum, carry], |[sum, carry]| sum + carry),
            };
        }
        Ok(sum)
    }

    /// The sum that `operation` gives. It also gives how often that carried,
    /// which the `carries` results after the first tell.
    fn with_carries<const N: usize>(
        &mut self,
        inputs: [Value; N],
        carries: usize,
        operation: impl Fn([u32; N]) -> [u32; 2] + Shared,
    ) -> Checked<Value> {
        if !(1..=carries).any(|slot| self.is_kept(slot)) {
            return Ok(self.map(inputs, move |words| operation(words)[0]));
        }
        let [sum, once, twice] = self.map_many(
            inputs,
            #[inline(always)]
            move |words| {
                let [sum, count] = operation(words);
                [sum, (count >= 1).into(), (count >= 2).into()]
            },
        );
        (1..=carries).try_for_each(|slot| self.write(slot, [once, twice][slot - 1]))?;
        Ok(sum)
    }

    /// Adds the first `terms` sources and the `carries` after them, and writes as many carries.
    pub(super) fn add(&mut self, terms: usize, carries: usize) -> Checked {
        let width = self.size().words();
        let mut carry = self.carry_in(&[0, 1, 2][..terms], terms..terms + carries)?;
        let flipped = [0, 1, 2].map(|slot| mask(slot < terms && self.is_negated(slot)));
        let add = move |[a, b, c, carry]: [u32; 4]| {
            add_words([a ^ flipped[0], b ^ flipped[1], c ^ flipped[2], carry])
        };
        let mut sum = [Value::default(); 2];
        for (word, sum) in sum.iter_mut().enumerate().take(width) {
            let mut addends = [self.constant(0); 4];
            for (slot, addend) in addends.iter_mut().enumerate().take(terms) {
                *addend = self.word(slot, word, width)?;
            }
            addends[3] = carry;
            match word + 1 < width {
                true => [*sum, carry] = self.map_many(addends, add),
                false => *sum = self.with_carries(addends, carries, add)?,
            }
        }
        self.write_words(0, &sum[..width])
    }

    pub(super) fn imad(&mut self) -> Checked {
        let (a, b, carry) = (self.source(0)?, self.source(1)?, self.carry_in(&[2], 3..4)?);
        let flipped = mask(self.is_negated(2));
        if !self.has(Mod::Wide) && !self.has(Mod::Hi) {
            let c = self.source(2)?;
            return self.write_map([a, b, c, carry], move |[a, b, c, carry]| {
                a.wrapping_mul(b).wrapping_add(c ^ flipped).wrapping_add(carry)
            });
        }
        let ([c_low, c_high], signed) = (self.pair(2)?, mask(!self.has(Mod::U32)));
        let inputs = [a, b, c_low, c_high, carry];
        let how = (signed, flipped);
        let [low, high] = if self.is_kept(1) {
            let [low, high, carry] =
                self.map_many(inputs, move |words| wide_multiply_add(words, how));
            self.write(1, carry)?;
            [low, high]
        } else {
            specialized!(how in [(0, 0)] => self.map_many(inputs, #[inline(always)] move |words| {
                let [low, high, _] = wide_multiply_add(words, how());
                [low, high]
            }))
        };
        if self.has(Mod::Hi) {
            return self.write(0, high);
        }
        self.refine(low, move |step| {
            step[low].poison =
                [a, b, c_low, carry].iter().fold(0, |all, &it| all | step[it].poison);
        });
        self.write_words(0, &[low, high])
    }

    pub(super) fn idp(&mut self) -> Checked {
        let inputs = [self.source(0)?, self.source(1)?, self.source(2)?];
        let signs = [Mod::SignedA, Mod::SignedB].map(|suffix| mask(self.has(suffix)) & 0x80);
        self.write_map(
            inputs,
            #[inline(always)]
            move |[a, b, mut sum]| {
                let factor = |byte: u32, sign: u32| (byte & 0xff ^ sign) as i32 - sign as i32;
                for shift in [0, 8, 16, 24] {
                    let product = factor(a >> shift, signs[0]) * factor(b >> shift, signs[1]);
                    sum = sum.wrapping_add_signed(product);
                }
                sum
            },
        )
    }

    pub(super) fn lea(&mut self) -> Checked {
        let (low, b, is_high) = (self.source(0)?, self.bits(1)?, self.has(Mod::Hi));
        let high = match self.has(Mod::Sx32) {
            true => self.map([low], |[low]| (low as i32 >> 31) as u32),
            false => self.source(2)?,
        };
        let (shift, carry) = (self.immediate(3)? & 31, self.carry_in(&[0, 1], 4..5)?);
        let flipped = mask(self.is_negated(0));
        let sum = self.with_carries([low, high, b, carry], 1, move |[low, high, b, carry]| {
            let shifted =
                if is_high { high << shift | low >> 1 >> (31 - shift) } else { low << shift };
            add_words([shifted ^ flipped, b, carry])
        })?;
        self.write(0, sum)
    }

    /// What must be flipped in a top word to put the instruction's type in unsigned order.
    fn sign_bit(&self) -> u32 {
        u32::from(!self.has(Mod::U32) && !self.has(Mod::U64)) << 31
    }

    pub(super) fn vabsdiff(&mut self) -> Checked {
        let (inputs, sign) = ([self.source(0)?, self.source(1)?, self.source(2)?], self.sign_bit());
        self.write_map(inputs, move |[a, b, c]| (a ^ sign).abs_diff(b ^ sign).wrapping_add(c))?;
        // Nothing says what this predicate holds.
        self.write_undefined(1)
    }

    pub(super) fn integer_extreme(&mut self, terms: usize) -> Checked {
        let first = self.sized(0)?;
        self.extreme_with(first, 1..terms)
    }

    pub(super) fn viaddmnmx(&mut self) -> Checked {
        let (a, b, ones) = (self.source(0)?, self.bits(1)?, self.negation_ones(&[1]));
        let sum = self.map([a, b], move |[a, b]| a.wrapping_add(b).wrapping_add(ones));
        self.extreme_with([sum; 2], 2..3)
    }

    /// The least or greatest of `best` and the sources in `slots`, as the predicate after them says.
    fn extreme_with(&mut self, mut best: [Value; 2], slots: Range<usize>) -> Checked {
        let (least, sign, width) =
            (self.predicate(slots.end)?, self.sign_bit(), self.size().words());
        for slot in slots {
            let [low, high] = self.sized(slot)?;
            if width == 1 {
                best[0] = self
                    .map([best[0], low, least], move |[a, b, least]| extreme(a, b, sign, least));
            } else {
                best = self.map_many([best[0], best[1], low, high, least], move |it| {
                    split(extreme(join(it[0], it[1]), join(it[2], it[3]), join(0, sign), it[4]))
                });
            }
        }
        self.write_words(0, &best[..width])
    }

    pub(super) fn comparison(&self) -> Checked<Comparison> {
        match Comparison::SUFFIXES.iter().position(|&suffix| self.has(suffix)) {
            Some(table) => Ok(Comparison(table as u32)),
            None => self.illegal("the comparison is missing"),
        }
    }

    /// Words are compared from the lowest up, and where they are equal the lower ones decide.
    pub(super) fn isetp(&mut self) -> Checked {
        let (a, b, comparison) = (self.sized(0)?, self.sized(1)?, self.comparison()?);
        let mut holds = if self.has(Mod::Ex) { Some(self.predicate(3)?) } else { None };
        let width = self.size().words();
        for word in 0..width {
            let sign = if word + 1 == width { self.sign_bit() } else { 0 };
            let compare = move |a: u32, b: u32| comparison.holds(a ^ sign, b ^ sign);
            holds =
                Some(match holds {
                    None => self.map([a[word], b[word]], move |[a, b]| compare(a, b)),
                    Some(lower) => self.map([a[word], b[word], lower], move |[a, b, lower]| {
                        if a == b { lower } else { compare(a, b) }
                    }),
                });
        }
        self.set_predicates(holds.expect("a comparison has a word"))
    }

    /// `holds`, combined with `other` as a suffix says.
    pub(super) fn combine(&mut self, holds: Value, other: Value) -> Checked<Value> {
        let how = self.required(&[Mod::And, Mod::Or, Mod::Xor].map(|how| (how, how)))?;
        if self.layout.bits_of(other) == Some((how == Mod::And).into()) {
            return Ok(holds);
        }
        let value = specialized!(how in [Mod::And, Mod::Or] => {
            self.map([holds, other], move |[a, b]| match how() {
                Mod::And => a & b,
                Mod::Or => a | b,
                _ => a ^ b,
            })
        });
        // False decides a conjunction by itself, and true a disjunction.
        self.refine(value, move |step| {
            for input in [holds, other].into_iter().filter(|_| how != Mod::Xor) {
                let decides = step[input].nonzero() ^ mask(how == Mod::And);
                step[value].poison &= !decides | step[input].poison;
            }
        });
        Ok(value)
    }

    /// Writes `holds` and its opposite, each combined with the third source.
    pub(super) fn set_predicates(&mut self, holds: Value) -> Checked {
        let other = self.predicate(2)?;
        if self.is_kept(1) {
            let fails = self.map([holds], |[holds]| holds ^ 1);
            let second = self.combine(fails, other)?;
            self.write(1, second)?;
        }
        let first = self.combine(holds, other)?;
        self.write(0, first)
    }
}
