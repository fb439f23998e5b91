//! Logic by truth table, and the packing of predicates.
//!
//! These follow poison bit by bit, as do moves, loads and stores, because compilers pack predicates
//! into registers, undefined ones among them. They also follow it by name, so that three exclusive ors
//! can swap it.

use std::array;

use sassafras_isa::{Mod, Operand, Reg};
use sassafras_sm::RegFile;

use super::Step;
use crate::fault::Checked;
use crate::registers::{Doubt, Doubts};
use crate::row::{LANES, Row, each, lanes_where};

/// Applies a truth table to each bit of three words.
fn look_up(table: u32, [a, b, c]: [u32; 3]) -> u32 {
    let entry = |index: u32| (table >> index & 1).wrapping_neg();
    let pick =
        |condition: u32, then: u32, otherwise: u32| condition & then | !condition & otherwise;
    let quarter = |first| pick(c, entry(first + 1), entry(first));
    pick(a, pick(b, quarter(6), quarter(4)), pick(b, quarter(2), quarter(0)))
}

/// The inputs, a bit for each, whose exclusive or a truth table is, or the complement of it.
fn parity_inputs(table: u32) -> Option<u32> {
    let parity = |inputs| each(inputs).fold(0, |table, input| table ^ [0xf0, 0xcc, 0xaa][input]);
    (1..8).find(|&inputs| matches!(parity(inputs) ^ table, 0 | 0xff))
}

/// What is undefined in a lane's result of `table`, given its `inputs`.
fn doubt_after(table: u32, inputs: [(u32, Doubt); 3]) -> Doubt {
    let outcome = |choice: u32| {
        let fill = |input: usize| (choice >> input & 1).wrapping_neg() & inputs[input].1.bits;
        look_up(table, array::from_fn(|input| inputs[input].0 ^ fill(input)))
    };
    let bits = (1..8).fold(0, |bits, choice| bits | outcome(choice) ^ outcome(0));
    match parity_inputs(table).map(|used| each(used).fold(0, |name, at| name ^ inputs[at].1.name)) {
        Some(0) => Doubt::NONE,
        name => Doubt { bits, name: name.unwrap_or(0) },
    }
}

/// `value`, with poison where it is in doubt.
fn doubted(value: Row, doubts: &Doubts) -> Row {
    value.poisoned_in(lanes_where(|lane| doubts[lane].bits != 0))
}

impl Step<'_> {
    /// The doubts about the source in `slot`, whose bits in `mask` are `value`.
    fn doubts(&mut self, slot: usize, value: &Row, mask: u32) -> Doubts {
        match self.operand(slot) {
            Operand::Reg(reg) if !reg.is_zero() && reg.file.is_predicate() == (mask == 1) => {
                self.threads.registers.doubts(reg)
            }
            _ => self.threads.registers.new_doubts(value.poison),
        }
    }

    /// The bits in `mask` of `table` of `inputs`, which are the first three sources.
    fn evaluate(&mut self, inputs: &[Row; 3], table: u32, mask: u32) -> (Row, Option<Doubts>) {
        let value = Row::map(inputs.each_ref(), |words| look_up(table, words) & mask);
        if value.poison & self.lanes == 0 {
            return (value, None);
        }
        let given: [_; 3] = array::from_fn(|slot| self.doubts(slot, &inputs[slot], mask));
        let doubts = array::from_fn(|lane| {
            let doubt =
                doubt_after(table, array::from_fn(|at| (inputs[at].values[lane], given[at][lane])));
            self.threads.registers.narrowed(Doubt { bits: doubt.bits & mask, ..doubt })
        });
        (doubted(value, &doubts), Some(doubts))
    }

    fn write_doubted(&mut self, slot: usize, (value, doubts): (Row, Option<Doubts>)) -> Checked {
        let reg = self.instruction.results[slot];
        if reg.is_zero() || doubts.is_none() && self.undecided == 0 {
            return self.write(slot, value);
        }
        self.threads.registers.check_operand(reg, 1, self.path)?;
        let mut doubts = doubts.unwrap_or([Doubt::NONE; LANES]);
        // Under an undefined guard, only the bits that the write would not change stay defined.
        for lane in each(self.undecided) {
            let old = self.threads.registers.read(reg, 0)?.values[lane];
            let changed =
                old ^ value.values[lane] | self.threads.registers.undefined_bits(reg, lane);
            doubts[lane] = Doubt { bits: doubts[lane].bits | changed, name: 0 };
        }
        self.write(slot, value)?;
        self.threads.registers.set_doubts(reg, &doubts, self.lanes);
        Ok(())
    }

    pub(super) fn mov(&mut self) -> Checked {
        let (words, width) = self.sized(0)?;
        if width == 2 || words[0].poison & self.lanes == 0 {
            return self.write_words(0, &words[..width]);
        }
        let doubts = self.doubts(0, &words[0], u32::MAX);
        self.write_doubted(0, (words[0], Some(doubts)))
    }

    pub(super) fn lop3(&mut self) -> Checked {
        let inputs = [self.source(0)?, self.source(1)?, self.source(2)?];
        let (table, also) = (self.immediate(3)?, self.predicate(4)?);
        let result = self.evaluate(&inputs, table, u32::MAX);
        if self.is_kept(1) {
            self.write(
                1,
                Row::map([&result.0, &also], |[bits, also]| u32::from(bits != 0) | also),
            )?;
        }
        self.write_doubted(0, result)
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
        let results =
            [self.immediate(3)?, self.immediate(4)?].map(|table| self.evaluate(&inputs, table, 1));
        results
            .into_iter()
            .enumerate()
            .try_for_each(|(slot, result)| self.write_doubted(slot, result))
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

    pub(super) fn p2r(&mut self) -> Checked {
        let mut packed = self.source(0)?;
        let mut doubts = self.doubts(0, &packed, u32::MAX);
        for (predicate, bit) in self.packed_predicates()? {
            let holds = self.read_register(predicate, self.pipe, 1)?;
            let insert = |bits: u32, holds: u32| bits & !(1 << bit) | holds << bit;
            packed = Row::map([&packed, &holds], |[bits, holds]| insert(bits, holds));
            for (lane, doubt) in doubts.iter_mut().enumerate() {
                *doubt = Doubt { bits: insert(doubt.bits, holds.poison >> lane & 1), name: 0 };
            }
        }
        self.write_doubted(0, (doubted(packed, &doubts), Some(doubts)))
    }

    pub(super) fn r2p(&mut self) -> Checked {
        let packed = self.source(0)?;
        let doubts = self.doubts(0, &packed, u32::MAX);
        for (predicate, bit) in self.packed_predicates()? {
            let poison = lanes_where(|lane| doubts[lane].bits >> bit & 1 != 0);
            let holds = Row::map([&packed], |[bits]| bits >> bit & 1).poisoned_in(poison);
            self.write_register(predicate, &holds, self.pipe);
        }
        Ok(())
    }
}
