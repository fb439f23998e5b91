//! Integer arithmetic and comparison.
//!
//! A negated addend is its complement plus one, and that one counts towards the carry. Under `.X` the
//! one is left out: the carry of the lower word stands in for it.

use std::cmp::Ordering;
use std::ops::Range;

use sassafras_isa::Mod;

use super::Step;
use crate::fault::Checked;
use crate::row::{Row, join, split};

/// The outcomes of a comparison that make it true.
#[derive(Clone, Copy)]
pub struct Comparison(u8);

impl Comparison {
    const LESS: u8 = 1;
    const EQUAL: u8 = 2;
    const GREATER: u8 = 4;
    const UNORDERED: u8 = 8;

    /// In the order of their truth tables.
    #[rustfmt::skip]
    const SUFFIXES: [Mod; 16] = [
        Mod::F, Mod::Lt, Mod::Eq, Mod::Le, Mod::Gt, Mod::Ne, Mod::Ge, Mod::Num,
        Mod::Nan, Mod::Ltu, Mod::Equ, Mod::Leu, Mod::Gtu, Mod::Neu, Mod::Geu, Mod::T,
    ];

    pub fn holds(self, order: Option<Ordering>) -> bool {
        let outcome = match order {
            Some(Ordering::Less) => Self::LESS,
            Some(Ordering::Equal) => Self::EQUAL,
            Some(Ordering::Greater) => Self::GREATER,
            None => Self::UNORDERED,
        };
        self.0 & outcome != 0
    }
}

fn widen(bits: u32, is_signed: bool) -> i64 {
    if is_signed { (bits as i32).into() } else { bits.into() }
}

impl Step<'_> {
    /// The ones that the negations in `slots` add.
    fn negation_ones(&self, slots: &[usize]) -> u64 {
        let negated = slots.iter().filter(|&&slot| self.is_negated(slot)).count();
        if self.has(Mod::X) { 0 } else { negated as u64 }
    }

    fn carry_in(&mut self, slot: usize) -> Checked<Row> {
        if self.has(Mod::X) { self.predicate(slot) } else { Ok(Row::splat(0)) }
    }

    /// Adds the first `terms` sources and the `carries` after them, and writes as many carries.
    pub(super) fn add(&mut self, terms: usize, carries: usize) -> Checked {
        let width = self.size().words();
        let ones = self.negation_ones(&[0, 1, 2][..terms]) as u32;
        let mut carry = Row::splat(ones);
        for slot in (terms..terms + carries).filter(|_| self.instruction.mods.has(Mod::X)) {
            carry = Row::map([&carry, &self.predicate(slot)?], |[sum, carry]| sum + carry);
        }
        let mut sum = [Row::POISON; 2];
        for (word, sum) in sum.iter_mut().enumerate().take(width) {
            let mut addends = [Row::splat(0); 3];
            for (slot, addend) in addends.iter_mut().enumerate().take(terms) {
                let flipped = if self.is_negated(slot) { u32::MAX } else { 0 };
                *addend = Row::map([&self.word(slot, word, width)?], |[bits]| bits ^ flipped);
            }
            let [a, b, c] = &addends;
            [*sum, carry] = Row::map_many([a, b, c, &carry], |addends| {
                split(addends.into_iter().map(u64::from).sum())
            });
        }
        for slot in 1..=carries {
            if self.is_kept(slot) {
                self.write(slot, Row::map([&carry], |[count]| (count >= slot as u32).into()))?;
            }
        }
        self.write_words(0, &sum[..width])
    }

    pub(super) fn imad(&mut self) -> Checked {
        let (a, b, carry) = (self.source(0)?, self.source(1)?, self.carry_in(3)?);
        let is_signed = !self.has(Mod::U32);
        let product = |a, b| widen(a, is_signed).wrapping_mul(widen(b, is_signed)) as u64;
        let ones = self.negation_ones(&[2]);
        if !self.has(Mod::Wide) && !self.has(Mod::Hi) {
            let c = self.bits(2)?;
            let sum = Row::map([&a, &b, &c, &carry], |[a, b, c, carry]| {
                a.wrapping_mul(b).wrapping_add(c).wrapping_add(carry + ones as u32)
            });
            return self.write(0, sum);
        }
        let [c_low, c_high] = self.pair(2)?;
        let flipped = if self.is_negated(2) { u64::MAX } else { 0 };
        let [low, high, carry_out] =
            Row::map_many([&a, &b, &c_low, &c_high, &carry], |[a, b, low, high, carry]| {
                let terms = [product(a, b), join(low, high) ^ flipped, u64::from(carry) + ones];
                let sum: u128 = terms.into_iter().map(u128::from).sum();
                [sum as u32, (sum >> 32) as u32, (sum >> 64 != 0).into()]
            });
        self.write(1, carry_out)?;
        if self.has(Mod::Hi) {
            return self.write(0, high);
        }
        let low = low.poisoned_in(a.poison | b.poison | c_low.poison | carry.poison);
        self.write_words(0, &[low, high])
    }

    pub(super) fn idp(&mut self) -> Checked {
        let inputs = [self.source(0)?, self.source(1)?, self.source(2)?];
        let is_signed = [self.has(Mod::SignedA), self.has(Mod::SignedB)];
        let value = Row::map(inputs.each_ref(), |words| {
            let factor = |source: usize, at: usize| match words[source].to_le_bytes()[at] {
                byte if is_signed[source] => i32::from(byte as i8),
                byte => i32::from(byte),
            };
            words[2].wrapping_add_signed((0..4).map(|at| factor(0, at) * factor(1, at)).sum())
        });
        self.write(0, value)
    }

    pub(super) fn lea(&mut self) -> Checked {
        let (low, b, is_high) = (self.source(0)?, self.bits(1)?, self.has(Mod::Hi));
        let high = match self.has(Mod::Sx32) {
            true => Row::map([&low], |[low]| (low as i32 >> 31) as u32),
            false => self.source(2)?,
        };
        let (shift, carry) = (self.immediate(3)? & 31, self.carry_in(4)?);
        let flipped = if self.is_negated(0) { u32::MAX } else { 0 };
        let ones = self.negation_ones(&[0, 1]);
        let [sum, carry] = Row::map_many([&low, &high, &b, &carry], |[low, high, b, carry]| {
            let shifted = split(join(low, high) << shift)[usize::from(is_high)] ^ flipped;
            let [sum, carries] = split(u64::from(shifted) + u64::from(b) + u64::from(carry) + ones);
            [sum, carries.min(1)]
        });
        self.write(1, carry)?;
        self.write(0, sum)
    }

    /// A source whose order as a `u64` is its order as the instruction's type.
    fn ordered(&mut self, slot: usize) -> Checked<[Row; 2]> {
        let (words, _) = self.sized(slot)?;
        Ok(self.flip_sign_bit(words))
    }

    fn flip_sign_bit(&self, mut words: [Row; 2]) -> [Row; 2] {
        if !self.has(Mod::U32) && !self.has(Mod::U64) {
            let top = &mut words[self.size().words() - 1];
            *top = Row::map([top], |[bits]| bits ^ 1 << 31);
        }
        words
    }

    pub(super) fn integer_extreme(&mut self, terms: usize) -> Checked {
        let first = self.ordered(0)?;
        self.extreme_with(first, 1..terms)
    }

    pub(super) fn viaddmnmx(&mut self) -> Checked {
        let (a, b, ones) = (self.source(0)?, self.bits(1)?, self.negation_ones(&[1]) as u32);
        let sum = Row::map([&a, &b], |[a, b]| a.wrapping_add(b).wrapping_add(ones));
        self.extreme_with(self.flip_sign_bit([sum, Row::splat(0)]), 2..3)
    }

    /// The least or greatest of `best` and the sources in `slots`, as the predicate after them says.
    fn extreme_with(&mut self, mut best: [Row; 2], slots: Range<usize>) -> Checked {
        let wants_least = self.predicate(slots.end)?;
        for slot in slots {
            let other = self.ordered(slot)?;
            let inputs = [&best[0], &best[1], &other[0], &other[1], &wants_least];
            best = Row::map_many(inputs, |[a_low, a_high, b_low, b_high, wants_least]| {
                let (a, b) = (join(a_low, a_high), join(b_low, b_high));
                split(if wants_least != 0 { a.min(b) } else { a.max(b) })
            });
        }
        self.write_words(0, &self.flip_sign_bit(best)[..self.size().words()])
    }

    pub(super) fn comparison(&self) -> Checked<Comparison> {
        match Comparison::SUFFIXES.iter().position(|&suffix| self.has(suffix)) {
            Some(table) => Ok(Comparison(table as u8)),
            None => self.illegal("the comparison is missing"),
        }
    }

    pub(super) fn isetp(&mut self) -> Checked {
        let (a, b, comparison) = (self.ordered(0)?, self.ordered(1)?, self.comparison()?);
        let is_extended = self.has(Mod::Ex);
        let lower = if is_extended { self.predicate(3)? } else { Row::splat(0) };
        let inputs = [&a[0], &a[1], &b[0], &b[1], &lower];
        let holds = Row::map(inputs, |[a_low, a_high, b_low, b_high, lower]| {
            let order = join(a_low, a_high).cmp(&join(b_low, b_high));
            if is_extended && order.is_eq() { lower } else { comparison.holds(Some(order)).into() }
        });
        self.set_predicates(&holds)
    }

    /// `holds`, combined with `other` as a suffix says.
    pub(super) fn combine(&self, holds: &Row, other: &Row) -> Checked<Row> {
        let table = self.required(&[(Mod::And, 0b1000), (Mod::Or, 0b1110), (Mod::Xor, 0b0110)])?;
        let value = Row::map([holds, other], |[a, b]| table >> (a << 1 | b) & 1);
        // False decides a conjunction by itself, and true a disjunction.
        let decided_by = |input: &Row| match table {
            0b1000 => !input.nonzero() & !input.poison,
            0b1110 => input.nonzero() & !input.poison,
            _ => 0,
        };
        Ok(match value.poison {
            0 => value,
            poison => value.poisoned_in(poison & !decided_by(holds) & !decided_by(other)),
        })
    }

    /// Writes `holds` and its opposite, each combined with the third source.
    pub(super) fn set_predicates(&mut self, holds: &Row) -> Checked {
        let other = self.predicate(2)?;
        if self.is_kept(1) {
            self.write(1, self.combine(&Row::map([holds], |[holds]| holds ^ 1), &other)?)?;
        }
        self.write(0, self.combine(holds, &other)?)
    }
}
