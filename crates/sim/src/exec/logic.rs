//! Moves, selects, shifts and bit counts.
//!
//! A select or a shift can ignore a source, so poison spreads only from what it uses.

use sassafras_isa::Mod;

use super::{Planner, Shared, Suffixes};
use crate::fault::Checked;
use crate::registers::Value;
use crate::row::{each, mask, pick};

/// The 32 bits from `position` up, of two words that have zeros below them and `fill` above.
#[inline(always)]
fn window([low, high]: [u32; 2], fill: u32, position: i32) -> u32 {
    let word = |at: i32| mask(at == 0) & low | mask(at == 1) & high | mask(at > 1) & fill;
    let (first, shift) = (position >> 5, position & 31);
    word(first) >> shift | word(first + 1) << 1 << (31 - shift)
}

/// The byte that each of four nibbles names, or under the nibble's top bit that byte's sign.
#[inline(always)]
fn permute([low, high]: [u32; 2], selector: u32) -> u32 {
    let mut result = 0;
    for at in 0..4 {
        let nibble = selector >> (4 * at);
        let at_top = pick(mask(nibble & 4 == 0), low, high) << ((!nibble & 3) * 8);
        let byte = at_top as i32 >> (24 + (mask(nibble & 8 != 0) & 7));
        result |= (byte as u32 & 0xff) << (8 * at);
    }
    result
}

impl Planner<'_> {
    pub(super) fn mov(&mut self) -> Checked {
        let words = self.sized(0)?;
        self.write_words(0, &words[..self.size().words()])
    }

    pub(super) fn mov64(&mut self) -> Checked {
        let words = [self.source(0)?, self.source(1)?];
        self.write_words(0, &words)
    }

    pub(super) fn unary(&mut self, operation: impl Fn(u32) -> u32 + Shared) -> Checked {
        let value = self.bits(0)?;
        self.write_map([value], move |[bits]| operation(bits))
    }

    /// `then` where `condition` holds, and `otherwise` elsewhere.
    fn select(&mut self, inputs @ [condition, then, otherwise]: [Value; 3]) -> Value {
        let result = self.map(
            inputs,
            |[condition, then, otherwise]| {
                if condition != 0 { then } else { otherwise }
            },
        );
        self.refine(result, move |step| {
            let chosen = pick(step[condition].nonzero(), step[then].poison, step[otherwise].poison);
            step[result].poison = chosen | step[condition].poison;
        });
        result
    }

    pub(super) fn sel(&mut self) -> Checked {
        let (a, b, condition) = (self.sized(0)?, self.sized(1)?, self.predicate(2)?);
        let words = (0..self.size().words()).map(|word| self.select([condition, a[word], b[word]]));
        let words: Vec<_> = words.collect();
        self.write_words(0, &words)
    }

    pub(super) fn fsel(&mut self) -> Checked {
        let (a, b, condition) = (self.float(0)?, self.float(1)?, self.predicate(2)?);
        let value = self.select([condition, a, b]);
        self.write(0, value)
    }

    pub(super) fn shf(&mut self) -> Checked {
        let bits = if self.has(Mod::U64) || self.has(Mod::S64) { 64 } else { 32 };
        let signed = mask(self.has(Mod::S32) || self.has(Mod::S64));
        let kept = if self.has(Mod::W) { bits - 1 } else { u32::MAX };
        let (is_left, start) = (self.has(Mod::L), if self.has(Mod::Hi) { 32 } else { 0 });
        self.move_bits(
            #[inline(always)]
            move |words, count| {
                let count = (count & kept).min(bits) as i32;
                let fill = (words[1] as i32 >> 31) as u32 & signed;
                window(words, fill, if is_left { start - count } else { start + count })
            },
        )
    }

    pub(super) fn prmt(&mut self) -> Checked {
        self.move_bits(permute)
    }

    /// An `operation` that moves the bits of the first and third sources as the second says. It is
    /// defined wherever none of the result's bits comes from poison.
    fn move_bits(&mut self, operation: impl Fn([u32; 2], u32) -> u32 + Copy + Shared) -> Checked {
        let [low, control, high] = [self.source(0)?, self.source(1)?, self.source(2)?];
        let result = match self.layout.bits_of(control) {
            Some(how) => self.map(
                [low, high],
                #[inline(always)]
                move |words| operation(words, how),
            ),
            None => self.map(
                [low, high, control],
                #[inline(always)]
                move |[low, high, how]| operation([low, high], how),
            ),
        };
        self.refine(result, move |step| {
            for lane in each(step[result].poison & !step[control].poison) {
                let [zeros, ones] = [0, u32::MAX].map(|fill| {
                    let words = [low, high].map(|word| step[word].get(lane).unwrap_or(fill));
                    operation(words, step[control].values[lane])
                });
                step[result].set(lane, (zeros == ones).then_some(zeros));
            }
        });
        self.write(0, result)
    }

    pub(super) fn flo(&mut self) -> Checked {
        let (value, is_signed) = (self.bits(0)?, !self.has(Mod::U32));
        let from_top = if self.has(Mod::Sh) { 31 } else { 0 };
        self.write_map([value], move |[bits]| {
            let bits = if is_signed && (bits as i32) < 0 { !bits } else { bits };
            bits.checked_ilog2().map_or(u32::MAX, |position| position ^ from_top)
        })?;
        // Nothing says what this predicate holds.
        self.write_undefined(1)
    }

    /// A count of bits, which `.W` wraps.
    fn bit_count(&mut self, slot: usize) -> Checked<Value> {
        let (count, kept) = (self.source(slot)?, if self.has(Mod::W) { 31 } else { u32::MAX });
        Ok(self.map([count], move |[count]| (count & kept).min(32)))
    }

    pub(super) fn bmsk(&mut self) -> Checked {
        let inputs = [self.bit_count(0)?, self.bit_count(1)?];
        self.write_map(inputs, |[position, width]| {
            (!u32::MAX.unbounded_shl(width)).unbounded_shl(position)
        })
    }

    pub(super) fn sgxt(&mut self) -> Checked {
        let (inputs, is_signed) = ([self.source(0)?, self.bit_count(1)?], !self.has(Mod::U32));
        self.write_map(inputs, move |[bits, width]| {
            let unused = 32_u32.wrapping_sub(width);
            match is_signed {
                true => (bits.unbounded_shl(unused) as i32).unbounded_shr(unused) as u32,
                false => bits.unbounded_shl(unused).unbounded_shr(unused),
            }
        })
    }
}
