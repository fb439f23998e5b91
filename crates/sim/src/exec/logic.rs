//! Moves, selects, shifts and bitwise logic.
//!
//! These are the instructions that can ignore a source, so poison spreads only from what they use.

use std::array;

use sassafras_isa::{Mod, Operand, Reg};
use sassafras_sm::RegFile;

use super::Step;
use crate::fault::Checked;
use crate::registers::Name;
use crate::row::{LANES, Row, each, join, lanes_where, split};

/// Applies a truth table to each bit of three words.
fn look_up(table: u32, [a, b, c]: [u32; 3]) -> u32 {
    let entry = |index: u32| (table >> index & 1).wrapping_neg();
    let pick =
        |condition: u32, then: u32, otherwise: u32| condition & then | !condition & otherwise;
    let quarter = |first| pick(c, entry(first + 1), entry(first));
    pick(a, pick(b, quarter(6), quarter(4)), pick(b, quarter(2), quarter(0)))
}

/// A bitwise `operation`, which is defined wherever no choice of the poison inputs changes it.
pub fn bitwise<const N: usize>(inputs: [&Row; N], operation: impl Fn([u32; N]) -> u32) -> Row {
    let mut result = Row::map(inputs, &operation);
    for lane in each(result.poison) {
        let outcome = |choice: u32| {
            let guess = |input: usize| (choice >> input & 1).wrapping_neg();
            operation(array::from_fn(|input| inputs[input].get(lane).unwrap_or(guess(input))))
        };
        let first = outcome(0);
        result.set(lane, (1..1 << N).all(|choice| outcome(choice) == first).then_some(first));
    }
    result
}

/// The inputs, a bit for each, whose exclusive or a truth table is, or the complement of it.
fn parity_inputs(table: u32) -> Option<u32> {
    let parity = |inputs| each(inputs).fold(0, |table, input| table ^ [0xf0, 0xcc, 0xaa][input]);
    (1..8).find(|&inputs| matches!(parity(inputs) ^ table, 0 | 0xff))
}

/// `then` where `condition` holds, and `otherwise` elsewhere.
pub fn select(condition: &Row, then: &Row, otherwise: &Row) -> Row {
    let mut result = *otherwise;
    result.merge(then, condition.nonzero());
    result.poisoned_in(result.poison | condition.poison)
}

impl Step<'_> {
    pub(super) fn mov(&mut self) -> Checked {
        let (value, width) = self.sized(0)?;
        self.write_words(0, &value[..width])
    }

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

    /// Applies `table` to the first three sources, keeps the bits in `mask`, and writes `result`.
    fn apply_table(
        &mut self,
        result: usize,
        inputs: &[Row; 3],
        table: u32,
        mask: u32,
    ) -> Checked<Row> {
        let operation = |words| look_up(table, words) & mask;
        let value = Row::map(inputs.each_ref(), operation);
        let (value, names) = match value.poison & self.lanes {
            0 => (value, None),
            _ => match parity_inputs(table).and_then(|slots| self.parity_names(slots, mask)) {
                Some(names) => {
                    (value.poisoned_in(lanes_where(|lane| names[lane] != 0)), Some(names))
                }
                None => (bitwise(inputs.each_ref(), operation), None),
            },
        };
        self.write(result, value)?;
        if let Some(names) = names.filter(|_| self.is_kept(result)) {
            let lanes = self.lanes & !self.undecided;
            self.threads.registers.set_names(self.instruction.results[result], &names, lanes);
        }
        Ok(value)
    }

    /// The names of the exclusive or of the sources in `slots`, if they are whole registers.
    fn parity_names(&mut self, slots: u32, mask: u32) -> Option<[Name; LANES]> {
        each(slots).try_fold([0; LANES], |total, slot| match self.operand(slot) {
            Operand::Reg(reg) if reg.is_zero() => Some(total),
            Operand::Reg(reg) if reg.file.is_predicate() == (mask == 1) => {
                let names = self.threads.registers.names(reg);
                Some(array::from_fn(|lane| total[lane] ^ names[lane]))
            }
            _ => None,
        })
    }

    pub(super) fn lop3(&mut self) -> Checked {
        let inputs = [self.source(0)?, self.source(1)?, self.source(2)?];
        let (table, also) = (self.immediate(3)?, self.predicate(4)?);
        let value = self.apply_table(0, &inputs, table, u32::MAX)?;
        if self.is_kept(1) {
            self.write(1, Row::map([&value, &also], |[bits, also]| u32::from(bits != 0) | also))?;
        }
        Ok(())
    }

    /// A predicate, or the sign bit of a general register.
    fn truth(&mut self, slot: usize) -> Checked<Row> {
        match self.operand(slot) {
            Operand::Reg(reg) if reg.file.is_predicate() => self.predicate(slot),
            _ => Ok(Row::map([&self.source(slot)?], |[bits]| bits >> 31)),
        }
    }

    pub(super) fn plop3(&mut self) -> Checked {
        let inputs = [self.truth(0)?, self.truth(1)?, self.truth(2)?];
        self.apply_table(0, &inputs, self.immediate(3)?, 1)?;
        if self.is_kept(1) {
            let table = self.immediate(4)?;
            self.write(1, bitwise(inputs.each_ref(), |bits| look_up(table, bits) & 1))?;
        }
        Ok(())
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

    /// The first bit of the byte that a suffix picks.
    pub(super) fn part(&self) -> u32 {
        self.choice(&[(Mod::B1, 8), (Mod::B2, 16), (Mod::B3, 24)]).unwrap_or(0)
    }

    /// The predicates in the mask, each with its bit in the register.
    fn packed_predicates(&self) -> Checked<impl Iterator<Item = (Reg, u32)> + use<>> {
        let file = if self.instruction.is_uniform() { RegFile::UP } else { RegFile::P };
        let (mask, first) = (self.immediate(1)? & 0x7f, self.part());
        Ok(each(mask).map(move |index| (Reg::new(file, index as u8), first + index as u32)))
    }

    /// Poison has no finer grain than a word, so an undefined predicate is packed as false.
    pub(super) fn p2r(&mut self) -> Checked {
        let mut packed = self.source(0)?.poisoned_in(0);
        for (predicate, bit) in self.packed_predicates()? {
            let holds = self.read_register(predicate, self.pipe, 1)?.poisoned_in(0);
            packed = Row::map([&packed, &holds], |[bits, holds]| bits & !(1 << bit) | holds << bit);
        }
        self.write(0, packed)
    }

    pub(super) fn r2p(&mut self) -> Checked {
        let packed = self.source(0)?;
        for (predicate, bit) in self.packed_predicates()? {
            self.write_register(
                predicate,
                &Row::map([&packed], |[bits]| bits >> bit & 1),
                self.pipe,
            );
        }
        Ok(())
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
