//! Atomic operations. Lanes take their turns lowest first.

use half::f16;
use sassafras_isa::Mod;

use super::Step;
use super::access::{DATA, Space};
use crate::fault::Checked;
use crate::rounding::{Rounding, canonical, flush};
use crate::row::{LANES, Row, each, join, split};

/// The value of the first two words in a lane.
fn wide(words: &[Row], lane: usize) -> Option<u64> {
    Some(join(words[0].get(lane)?, words[1].get(lane)?))
}

/// An atomic addition flushes denormals.
fn add_floats(old: u64, operand: u64) -> u64 {
    let [old, operand] = [old, operand].map(|bits| f32::from_bits(flush(bits as u32)));
    flush(canonical(old + operand)).into()
}

fn add_halves(old: u64, operand: u64) -> u64 {
    let sum = |shift: u32| {
        let [old, operand] =
            [old, operand].map(|bits| f16::from_bits((bits >> shift) as u16).to_f64());
        u64::from(Rounding::Nearest.to_half(old + operand)) << shift
    };
    sum(0) | sum(16)
}

impl Step<'_> {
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
        let (addresses, width) = (self.addresses(space, true)?, self.size().words());
        let (operand, operation) = (self.data(space, DATA, width)?, self.combiner()?);
        let ignores_old = self.has(Mod::Exch);
        let old = self.update(space, &addresses, |lane, old| {
            Some(operation(if ignores_old { 0 } else { old? }, wide(&operand, lane)?))
        })?;
        self.write_old(&old[..width])
    }

    pub(super) fn compare_and_swap(&mut self, space: Space) -> Checked {
        let (addresses, width) = (self.addresses(space, false)?, self.size().words());
        let (expected, new) = (self.data(space, 2, width)?, self.data(space, DATA, width)?);
        let old = self.update(space, &addresses, |lane, old| {
            if old? == wide(&expected, lane)? { wide(&new, lane) } else { old }
        })?;
        if !self.has(Mod::Spin) {
            return self.write_old(&old[..width]);
        }
        let inputs = [&old[0], &old[1], &expected[0], &expected[1]];
        let has_stored = Row::map(inputs, |words| (words[..2] == words[2..]).into());
        let width = if self.instruction.results[0].file.is_predicate() { 1 } else { width };
        self.write_words(0, &[has_stored, Row::splat(0)][..width])
    }

    /// Replaces each lane's value in memory by `new` of it, and returns the old values.
    fn update(
        &mut self,
        space: Space,
        addresses: &[u64; LANES],
        new: impl Fn(usize, Option<u64>) -> Option<u64>,
    ) -> Checked<[Row; 2]> {
        let (size, mut old) = (self.size(), [Row::splat(0); 2]);
        old[0].poison = !self.writers(space);
        for lane in each(self.writers(space)) {
            let place = self.find(space, lane, addresses[lane], size.bytes)?;
            for (word, row) in old.iter_mut().enumerate().take(size.words()) {
                row.set(lane, self.get(place, word, 4).whole());
            }
            let value = new(lane, wide(&old, lane));
            for word in 0..size.words() {
                self.put(place, word, 4, value.map(|value| split(value)[word]).into());
            }
        }
        Ok(old)
    }

    pub(super) fn write_old(&mut self, old: &[Row]) -> Checked {
        match self.instruction.results.len() {
            0 => Ok(()),
            1 => self.write_words(0, old),
            // Only an access to sparse memory gives the predicate a meaning.
            _ => self.write_words(0, old).and_then(|()| self.write(1, Row::POISON)),
        }
    }
}
