//! Moves, selects, shifts and bit counts.
//!
//! A select or a shift can ignore a source, so poison spreads only from what it uses.

use std::array;

use sassafras_isa::Mod;

use super::Step;
use crate::fault::Checked;
use crate::row::{Row, each, join, split};

/// `then` where `condition` holds, and `otherwise` elsewhere.
pub fn select(condition: &Row, then: &Row, otherwise: &Row) -> Row {
    let mut result = *otherwise;
    result.merge(then, condition.nonzero());
    result.poisoned_in(result.poison | condition.poison)
}

impl Step<'_> {
    pub(super) fn mov64(&mut self) -> Checked {
        let words = [self.source(0)?, self.source(1)?];
        self.write_words(0, &words)
    }

    pub(super) fn unary(&mut self, operation: impl Fn(u32) -> u32) -> Checked {
        let value = self.bits(0)?;
        self.write(0, Row::map([&value], |[bits]| operation(bits)))
    }

    pub(super) fn sel(&mut self) -> Checked {
        let ((a, width), (b, _), condition) = (self.sized(0)?, self.sized(1)?, self.predicate(2)?);
        self.write_words(0, &[0, 1].map(|word| select(&condition, &a[word], &b[word]))[..width])
    }

    pub(super) fn fsel(&mut self) -> Checked {
        let (a, b, condition) = (self.float(0)?, self.float(1)?, self.predicate(2)?);
        self.write(0, select(&condition, &a, &b))
    }

    pub(super) fn shf(&mut self) -> Checked {
        let [low, count, high] = [self.source(0)?, self.source(1)?, self.source(2)?];
        let bits = if self.has(Mod::U64) || self.has(Mod::S64) { 64 } else { 32 };
        let is_signed = self.has(Mod::S32) || self.has(Mod::S64);
        let (is_left, wraps, half) = (self.has(Mod::L), self.has(Mod::W), self.has(Mod::Hi));
        let value = bitwise_in_data([&low, &high], &count, |[low, high], count| {
            let count = if wraps { count & (bits - 1) } else { count.min(bits) };
            let funnel = join(low, high);
            let shifted = match (is_left, is_signed) {
                (true, _) => funnel.unbounded_shl(count),
                (false, true) => (funnel as i64).unbounded_shr(count) as u64,
                (false, false) => funnel.unbounded_shr(count),
            };
            split(shifted)[usize::from(half)]
        });
        self.write(0, value)
    }

    pub(super) fn prmt(&mut self) -> Checked {
        let [low, selector, high] = [self.source(0)?, self.source(1)?, self.source(2)?];
        let value = bitwise_in_data([&low, &high], &selector, |[low, high], selector| {
            let bytes = join(low, high).to_le_bytes();
            u32::from_le_bytes(array::from_fn(|at| {
                let nibble = selector >> (4 * at);
                let byte = bytes[nibble as usize & 7];
                if nibble & 8 == 0 { byte } else { ((byte as i8) >> 7) as u8 }
            }))
        });
        self.write(0, value)
    }

    pub(super) fn flo(&mut self) -> Checked {
        let (value, is_signed) = (self.bits(0)?, !self.has(Mod::U32));
        let from_top = if self.has(Mod::Sh) { 31 } else { 0 };
        let position = Row::map([&value], |[bits]| {
            let bits = if is_signed && (bits as i32) < 0 { !bits } else { bits };
            bits.checked_ilog2().map_or(u32::MAX, |position| position ^ from_top)
        });
        self.write(0, position)?;
        // Nothing says what this predicate holds.
        self.write(1, Row::POISON)
    }

    /// A count of bits, which `.W` wraps.
    fn bit_count(&mut self, slot: usize) -> Checked<Row> {
        let wraps = self.has(Mod::W);
        Ok(Row::map(
            [&self.source(slot)?],
            |[count]| if wraps { count & 31 } else { count.min(32) },
        ))
    }

    pub(super) fn bmsk(&mut self) -> Checked {
        let (position, width) = (self.bit_count(0)?, self.bit_count(1)?);
        let mask = |[position, width]: [u32; 2]| (((1_u64 << width) - 1) << position) as u32;
        self.write(0, Row::map([&position, &width], mask))
    }

    pub(super) fn sgxt(&mut self) -> Checked {
        let (value, width, is_signed) = (self.source(0)?, self.bit_count(1)?, !self.has(Mod::U32));
        let extended = Row::map([&value, &width], |[bits, width]| {
            let (at_top, unused) = (bits.unbounded_shl(32 - width), 32 - width);
            match is_signed {
                true => (at_top as i32).unbounded_shr(unused) as u32,
                false => at_top.unbounded_shr(unused),
            }
        });
        self.write(0, extended)
    }
}

/// An `operation` that moves the bits of two words as `control` says. It is defined wherever none of
/// the result's bits comes from poison.
fn bitwise_in_data(
    data: [&Row; 2],
    control: &Row,
    operation: impl Fn([u32; 2], u32) -> u32,
) -> Row {
    let mut result = Row::map([data[0], data[1], control], |[a, b, how]| operation([a, b], how));
    for lane in each(result.poison & !control.poison) {
        let outcome =
            |fill| operation(data.map(|it| it.get(lane).unwrap_or(fill)), control.values[lane]);
        result.set(lane, Some(outcome(0)).filter(|&value| value == outcome(u32::MAX)));
    }
    result
}
