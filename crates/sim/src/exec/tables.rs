//! Logic by truth table, and the packing of predicates.
//!
//! These follow poison bit by bit, as do moves, loads and stores, because compilers pack predicates
//! into registers, undefined ones among them. They also follow it by name, so that three exclusive ors
//! can swap it.

use std::array;

use sassafras_isa::{Operand, Reg};
use sassafras_sm::RegFile;

use super::vector::specialized;
use super::{Planner, Suffixes};
use crate::fault::Checked;
use crate::registers::{Doubt, Value};
use crate::row::{each, lanes_where, pick};

/// Applies a truth table to each bit of three words.
#[inline(always)]
fn look_up(table: u32, [a, b, c]: [u32; 3]) -> u32 {
    let entry = |index: u32| (table >> index & 1).wrapping_neg();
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

impl Planner<'_> {
    /// The bits in `mask` of `table` of `inputs`. The doubts about each input are those of its origin.
    fn evaluate(
        &mut self,
        inputs: [Value; 3],
        origins: [Value; 3],
        table: u32,
        mask: u32,
    ) -> Value {
        // The tables of `a & b`, `a | b` and `a ^ b`.
        let value = specialized!(table in [0xc0, 0xfc, 0x3c] => {
            self.map(inputs, move |words| look_up(table(), words) & mask)
        });
        self.refine(value, move |step| {
            let registers = &mut step.threads.registers;
            let given = origins.map(|origin| registers.doubts(origin));
            let doubts = array::from_fn(|lane| {
                let input = |at: usize| (registers[inputs[at]].values[lane], given[at][lane]);
                let doubt = doubt_after(table, array::from_fn(input));
                registers.narrowed(Doubt { bits: doubt.bits & mask, ..doubt })
            });
            registers.describe(value, &doubts);
        });
        value
    }

    pub(super) fn lop3(&mut self) -> Checked {
        let inputs = [self.source(0)?, self.source(1)?, self.source(2)?];
        let (table, also) = (self.immediate(3)?, self.predicate(4)?);
        let result = self.evaluate(inputs, inputs, table, u32::MAX);
        if self.is_kept(1) {
            let any = self.map([result, also], |[bits, also]| u32::from(bits != 0) | also);
            self.write(1, any)?;
        }
        self.write(0, result)
    }

    /// A predicate, or the sign bit of a general register; and the value whose doubts it has.
    fn truth(&mut self, slot: usize) -> Checked<(Value, Value)> {
        let source = self.source(slot)?;
        if matches!(self.operand(slot), Operand::Reg(reg) if reg.file.is_predicate()) {
            return Ok((self.apply_sign(slot, source, 1), source));
        }
        let sign = self.map([source], |[bits]| bits >> 31);
        Ok((sign, sign))
    }

    pub(super) fn plop3(&mut self) -> Checked {
        let truths = [self.truth(0)?, self.truth(1)?, self.truth(2)?];
        for slot in 0..2 {
            let table = self.immediate(3 + slot)?;
            if self.is_kept(slot) {
                let result = self.evaluate(truths.map(|it| it.0), truths.map(|it| it.1), table, 1);
                self.write(slot, result)?;
            }
        }
        Ok(())
    }

    /// The predicates in the mask, each with its bit in the register.
    fn packed_predicates(&self) -> Checked<impl Iterator<Item = (Reg, u32)> + use<>> {
        let file = if self.instruction.is_uniform() { RegFile::UP } else { RegFile::P };
        let (mask, first) = (self.immediate(1)? & 0x7f, self.part());
        Ok(each(mask).map(move |index| (Reg::new(file, index as u8), first + index as u32)))
    }

    pub(super) fn p2r(&mut self) -> Checked {
        let mut packed = self.source(0)?;
        for (predicate, bit) in self.packed_predicates()? {
            let (before, holds) = (packed, self.read_register(predicate, self.pipe, 1));
            let insert = move |bits: u32, holds: u32| bits & !(1 << bit) | holds << bit;
            let after = self.map([before, holds], move |[bits, holds]| insert(bits, holds));
            self.refine(after, move |step| {
                let registers = &mut step.threads.registers;
                let doubts = array::from_fn(|lane| {
                    let is_doubted = registers[holds].poison >> lane & 1;
                    Doubt { bits: insert(registers.doubt(before, lane).bits, is_doubted), name: 0 }
                });
                registers.describe(after, &doubts);
            });
            packed = after;
        }
        self.write(0, packed)
    }

    pub(super) fn r2p(&mut self) -> Checked {
        let packed = self.source(0)?;
        for (predicate, bit) in self.packed_predicates()? {
            let holds = self.map([packed], move |[bits]| bits >> bit & 1);
            self.refine(holds, move |step| {
                let doubted = |lane| step.threads.registers.doubt(packed, lane).bits;
                step[holds].poison = lanes_where(|lane| doubted(lane) >> bit & 1 != 0);
            });
            self.write_register(predicate, holds, self.pipe);
        }
        Ok(())
    }
}
