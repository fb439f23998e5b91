//! Loads and stores. Of lanes that store to one place, the highest wins.

use std::array;
use std::sync::atomic::{self, Ordering};

use sassafras_isa::{Mod, Operand};

use super::address::{Address, Space};
use super::reach::Reach;
use super::vector::Outputs;
use super::{Planner, Step, Suffixes};
use crate::fault::Checked;
use crate::memory::{Partial, Size, Words, constant_address, fits};
use crate::registers::{Doubt, Value};
use crate::row::{Lanes, Row, each};
use crate::warp::{Common, Threads};

/// The slot of a store's or an atomic's data.
pub const DATA: usize = 3;

impl Planner<'_> {
    /// Data for memory. Global memory cannot hold poison.
    pub(super) fn data<const N: usize>(
        &mut self,
        space: Space,
        slot: usize,
    ) -> Checked<[Value; N]> {
        let words = self.vector(slot, self.size().words())?;
        if space == Space::Global {
            self.check(move |step| {
                let (lanes, what) = (step.writers(space), "the value to store");
                words.iter().try_for_each(|&word| step[word].require_defined(lanes, what))
            });
        }
        Ok(words)
    }

    /// Whether the access must not come in the middle of another thread's atomic.
    fn is_strong(&self, space: Space) -> bool {
        space == Space::Global && self.has(Mod::Strong)
    }

    pub(super) fn load(&mut self, space: Space) -> Checked {
        let address = self.address(space, true)?;
        self.load_from(address)
    }

    fn load_from(&mut self, address: Address) -> Checked {
        self.count_traffic(address, false);
        match address.size.words() {
            1 => self.load_words::<1>(address),
            2 => self.load_words::<2>(address),
            4 => self.load_words::<4>(address),
            _ => self.illegal("a load has 1, 2 or 4 words"),
        }
    }

    fn load_words<const N: usize>(&mut self, address: Address) -> Checked {
        let can_tear = N == 2 && self.is_strong(address.space);
        let tracks = self.is_strict && address.space != Space::Global;
        let words: [Value; N] = self.operation(
            #[inline(always)]
            move |step: &mut Step, outputs: &Outputs| {
                let _turn = can_tear.then(|| step.launch.memory.exclusive());
                let first = step.reach(&address, step.lanes)?;
                if first.lanes != step.lanes {
                    return step.gather_apart::<N>(&address, outputs);
                }
                step.gather::<N>(address.space, first, |memory| &memory.values);
                step.threads.registers.store(&outputs[..N], &step.common.loaded, step.lanes);
                if tracks {
                    step.gather_poison::<N>(address.space, first, outputs);
                }
                Ok(())
            },
        );
        self.write_words(0, &words)
    }

    pub(super) fn store(&mut self, space: Space) -> Checked {
        let address = self.address(space, true)?;
        self.count_traffic(address, true);
        match address.size.words() {
            1 => self.store_words::<1>(address),
            2 => self.store_words::<2>(address),
            4 => self.store_words::<4>(address),
            _ => self.illegal("a store has 1, 2 or 4 words"),
        }
    }

    fn store_words<const N: usize>(&mut self, address: Address) -> Checked {
        let (words, is_strong) =
            (self.data::<N>(address.space, DATA)?, self.is_strong(address.space));
        self.act(
            #[inline(always)]
            move |step| {
                let _turn = is_strong.then(|| step.launch.memory.exclusive());
                step.for_each_reach(
                    &address,
                    step.writers(address.space),
                    #[inline(always)]
                    |step, reach| {
                        for (word, &value) in words.iter().enumerate() {
                            step.scatter(address.space, reach, word, value);
                        }
                    },
                )
            },
        );
        Ok(())
    }

    fn count_traffic(&mut self, address: Address, is_store: bool) {
        let Address { space, size, .. } = address;
        if matches!(space, Space::Constant(_)) {
            return;
        }
        self.check(move |step| {
            let lanes = if is_store { step.writers(space) } else { step.lanes };
            let bytes = u64::from(lanes.count_ones() * size.bytes);
            let mut end = 0;
            if space == Space::Shared {
                let reach = step.reach(&address, lanes)?;
                end = each(reach.lanes)
                    .map(|lane| step.common.offsets.values[lane] + size.bytes)
                    .fold(0, u32::max);
            }
            step.trace(&address, false);
            let tally = &mut step.common.tally;
            let usage = &mut tally.profile[step.index];
            usage.bytes += bytes;
            usage.shared_reach = usage.shared_reach.max(end as usize);
            match (space, is_store) {
                (Space::Local, true) => tally.counts.local_bytes_stored += bytes,
                (Space::Local, false) => tally.counts.local_bytes_loaded += bytes,
                _ => {}
            }
            Ok(())
        });
    }

    pub(super) fn load_constant(&mut self) -> Checked {
        let Operand::Bank { bank, offset } = self.operand(0) else {
            return self.illegal("the source is not in a constant bank");
        };
        if self.instruction.sources.len() > 1 && !self.is_zero_register(1) {
            let [index, high] = self.vector(1, 1)?;
            let low = self.map([index], move |[index]| constant_address(index, offset));
            let address = self.address_from(Space::Constant(bank), [low, high], 0);
            return self.load_from(address);
        }
        let (at, size) = (constant_address(0, offset), self.size());
        let words = (0..size.words()).map(|word| self.bank_word(bank, at, size, word));
        let words: Vec<_> = words.collect();
        self.write_words(0, &words)
    }

    /// Word `word` of what every lane reads at `at` in a constant bank.
    pub(super) fn bank_word(&mut self, bank: u8, at: u32, size: Size, word: usize) -> Value {
        let [value] = self.compute(
            #[inline(always)]
            move |step| {
                let words = step.launch.banks.get(bank);
                if !fits(at, size, words.bytes()) {
                    return Err(step.constant_refusal(bank, at, size, step.lanes));
                }
                let Partial { bits, undefined } = words.load(at + 4 * word as u32, size);
                Ok([Row::splat(bits).poisoned_in(if undefined == 0 { 0 } else { Lanes::MAX })])
            },
        );
        value
    }

    /// Workgroups on other threads then see the accesses in order.
    pub(super) fn fence(&mut self) -> Checked {
        self.act(|_| {
            atomic::fence(Ordering::SeqCst);
            Ok(())
        });
        Ok(())
    }
}

impl Step<'_> {
    /// The lanes whose writes to `space` take effect: not helpers.
    #[inline(always)]
    pub(super) fn writers(&self, space: Space) -> Lanes {
        if space == Space::Global { self.lanes & !self.threads.helpers } else { self.lanes }
    }

    /// What the lanes of `reach` load. `plane` picks the values or the undefined bits of a memory.
    #[inline(always)]
    fn gather<const N: usize>(
        &mut self,
        space: Space,
        reach: Reach,
        plane: impl Fn(&Words) -> &[u32],
    ) -> &[Row; N] {
        let Common { shared, offsets, loaded, .. } = &mut *self.common;
        let memory = match space {
            Space::Constant(bank) => self.launch.banks.get(bank),
            Space::Local => &self.threads.local,
            Space::Shared | Space::Global => shared,
        };
        let rows = loaded.first_chunk_mut().expect("a load has at most four words");
        reach.gather(offsets, plane(memory), rows);
        rows
    }

    /// A load whose lanes go to several buffers, or else fault.
    #[cold]
    fn gather_apart<const N: usize>(&mut self, address: &Address, outputs: &Outputs) -> Checked {
        let mut rows = [Row::ZERO; N];
        self.for_each_reach(address, self.lanes, |step, reach| {
            let more = step.gather::<N>(address.space, reach, |memory| &memory.values);
            rows.iter_mut().zip(more).for_each(|(row, more)| row.merge(more, reach.lanes));
        })?;
        self.store(outputs, &rows);
        Ok(())
    }

    /// Gives the temporaries that a load has filled the poison of their bits in memory.
    #[inline(never)]
    fn gather_poison<const N: usize>(&mut self, space: Space, reach: Reach, outputs: &Outputs) {
        self.gather::<N>(space, reach, |memory| &memory.undefined);
        for (&output, undefined) in outputs[..N].iter().zip(&self.common.loaded) {
            if undefined.nonzero() & self.lanes != 0 {
                let doubts = array::from_fn(|lane| Doubt { bits: undefined.values[lane], name: 0 });
                self.threads.registers.describe(output, &doubts);
            }
        }
    }

    #[inline(always)]
    fn scatter(&mut self, space: Space, reach: Reach, word: usize, value: Value) {
        let (Threads { registers, local, .. }, offsets) =
            (&mut *self.threads, &self.common.offsets);
        let memory = if space == Space::Local { local } else { &mut self.common.shared };
        reach.scatter(offsets, &mut memory.values, word, &registers[value]);
        if reach.buffer.is_none() && !memory.undefined.is_empty() {
            reach.scatter(offsets, &mut memory.undefined, word, &registers.undefined_bits(value));
        }
    }
}
