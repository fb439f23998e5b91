//! Atomic operations. Lanes take their turns lowest first.

use sassafras_isa::Mod;

use super::access::DATA;
use super::address::{Address, Space};
use super::reach::Reach;
use super::{Planner, Shared, Step, Suffixes};
use crate::fault::Checked;
use crate::memory::Size;
use crate::registers::Value;
use crate::rounding::{Rounding, canonical, flush, from_half};
use crate::row::{Row, each, join, split};

/// An atomic addition flushes denormals.
fn add_floats(old: u64, operand: u64) -> u64 {
    let [old, operand] = [old, operand].map(|bits| f32::from_bits(flush(bits as u32)));
    flush(canonical(old + operand)).into()
}

fn add_halves(old: u64, operand: u64) -> u64 {
    let sum = |shift: u32| {
        let [old, operand] =
            [old, operand].map(|bits| f64::from(from_half((bits >> shift) as u32)));
        u64::from(Rounding::Nearest.to_half(old + operand)) << shift
    };
    sum(0) | sum(16)
}

impl Planner<'_> {
    /// The operation of an atomic or a reduction, on values that are zero-extended.
    pub(super) fn combiner(&self) -> Checked<impl Fn(u64, u64) -> u64 + use<>> {
        let operation = self.required::<fn(u64, u64) -> u64>(&[
            (Mod::F16, add_halves),
            (Mod::F32, add_floats),
            (Mod::F64, |old, operand| (f64::from_bits(old) + f64::from_bits(operand)).to_bits()),
            (Mod::Add, u64::wrapping_add),
            (Mod::Min, u64::min),
            (Mod::Max, u64::max),
            (Mod::And, |old, operand| old & operand),
            (Mod::Or, |old, operand| old | operand),
            (Mod::Xor, |old, operand| old ^ operand),
            (Mod::Exch, |_, operand| operand),
            (Mod::Inc, |old, limit| if old >= limit { 0 } else { old + 1 }),
            (Mod::Dec, |old, limit| if old == 0 || old > limit { limit } else { old - 1 }),
            (Mod::Popc, |old, _| old + 1),
        ])?;
        // Flipping the sign bit makes signed numbers compare as unsigned ones.
        let compares = self.has(Mod::Min) || self.has(Mod::Max);
        let sign_bit = self.choice(&[(Mod::S32, 1 << 31), (Mod::S64, 1 << 63)]);
        let flipped: u64 = sign_bit.filter(|_| compares).unwrap_or(0);
        Ok(move |old, operand| operation(old ^ flipped, operand ^ flipped) ^ flipped)
    }

    pub(super) fn atomic(&mut self, space: Space) -> Checked {
        let address = self.address(space, true)?;
        let (operand, operation) = (self.data(space, DATA)?, self.combiner()?);
        let ignores_old = self.has(Mod::Exch);
        let old = self.update(address, move |step, lane, old| {
            Some(operation(if ignores_old { 0 } else { old? }, step.wide(operand, lane)?))
        });
        self.write_old(&old[..address.size.words()])
    }

    pub(super) fn compare_and_swap(&mut self, space: Space) -> Checked {
        let (address, width) = (self.address(space, false)?, self.size().words());
        let (expected, new) = (self.data(space, 2)?, self.data(space, DATA)?);
        let old = self.update(address, move |step, lane, old| {
            if old? == step.wide(expected, lane)? { step.wide(new, lane) } else { old }
        });
        if !self.has(Mod::Spin) {
            return self.write_old(&old[..width]);
        }
        let inputs = [old[0], old[1], expected[0], expected[1]];
        let words = [self.map(inputs, |it| (it[..2] == it[2..]).into()), self.constant(0)];
        let width = if self.instruction.results[0].file.is_predicate() { 1 } else { width };
        self.write_words(0, &words[..width])
    }

    /// Replaces each lane's value in memory by `new` of it, and gives the old values.
    fn update(
        &mut self,
        address: Address,
        new: impl Fn(&Step, usize, Option<u64>) -> Option<u64> + Shared,
    ) -> [Value; 2] {
        // Counting lanes is one operation for all of them.
        let takes_turns = !self.has(Mod::Popc);
        self.compute(move |step| {
            step.trace(&address, takes_turns);
            let _turn = (address.space == Space::Global).then(|| step.launch.memory.exclusive());
            let lanes = step.writers(address.space);
            let mut old = [Row::ZERO.poisoned_in(!lanes), Row::ZERO];
            step.for_each_reach(&address, lanes, |step, reach| {
                for lane in each(reach.lanes) {
                    let words = step.read_wide(&address, reach, lane);
                    old.iter_mut().zip(words).for_each(|(row, word)| row.set(lane, word));
                    let whole = words[0].zip(words[1]).map(|(low, high)| join(low, high));
                    step.write_wide(&address, reach, lane, new(step, lane, whole));
                }
            })?;
            Ok(old)
        })
    }

    pub(super) fn write_old(&mut self, old: &[Value]) -> Checked {
        match self.instruction.results.len() {
            0 => Ok(()),
            1 => self.write_words(0, old),
            // Only an access to sparse memory gives the predicate a meaning.
            _ => self.write_words(0, old).and_then(|()| self.write_undefined(1)),
        }
    }
}

impl Step<'_> {
    /// The value of two words in a lane.
    fn wide(&self, [low, high]: [Value; 2], lane: usize) -> Option<u64> {
        Some(join(self[low].get(lane)?, self[high].get(lane)?))
    }

    /// What a lane finds in memory. The second word is zero unless the access has two.
    fn read_wide(&self, address: &Address, reach: Reach, lane: usize) -> [Option<u32>; 2] {
        [0, 1].map(|word| {
            match (self.common.offsets.values[lane] + 4 * word as u32, reach.buffer) {
                _ if word >= address.size.words() => Some(0),
                (at, Some(buffer)) => Some(buffer.load(at, Size::WORD)),
                (at, None) => self.common.shared.load(at, Size::WORD).whole(),
            }
        })
    }

    fn write_wide(&mut self, address: &Address, reach: Reach, lane: usize, value: Option<u64>) {
        for word in 0..address.size.words() {
            let at = self.common.offsets.values[lane] + 4 * word as u32;
            let bits = value.map(|value| split(value)[word]);
            match reach.buffer {
                Some(buffer) => buffer.store(at, Size::WORD, bits.expect("its data is defined")),
                None => self.common.shared.store(at, Size::WORD, bits.into()),
            }
        }
    }
}
