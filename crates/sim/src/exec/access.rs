//! Loads and stores. Of lanes that store to one place, the highest wins.

use std::array;
use std::sync::atomic::{self, Ordering};

use sassafras_isa::{Mod, Operand};

use super::address::{Address, Reach, Space};
use super::vector::Outputs;
use super::{Planner, Step, Suffixes};
use crate::fault::Checked;
use crate::memory::{Partial, Size, constant_address, fits};
use crate::registers::{Doubt, Value};
use crate::row::{Lanes, Row, each};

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
                let mut rows = step.gather::<N>(&address, &first);
                if first.lanes != step.lanes {
                    step.gather_rest(&address, step.lanes & !first.lanes, &mut rows)?;
                }
                step.store(outputs, &rows);
                if tracks {
                    step.gather_poison::<N>(&address, &first, outputs);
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
                    |step, reach| step.scatter(&address, reach, words),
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
                let Reach { offsets, lanes, .. } = step.reach(&address, lanes)?;
                end = each(lanes).map(|lane| offsets.values[lane] + size.bytes).fold(0, u32::max);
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
            let words = self.vector(1, 1)?;
            let address = self.address_from(Space::Constant(bank), words, offset);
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
                    return step.refuse_constant(bank, at, size, step.lanes);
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

    #[inline(always)]
    fn gather<const N: usize>(&self, address: &Address, reach: &Reach) -> [Row; N] {
        let (size, offsets) = (address.size, &reach.offsets);
        match reach.buffer {
            Some(buffer) => size.gather(buffer.words(), offsets, |it| it.load(Ordering::Relaxed)),
            None => size.gather(&self.words_of(address.space).values, offsets, |&word| word),
        }
    }

    /// Loads for the `lanes` that go to other buffers than the first lane does.
    #[cold]
    fn gather_rest<const N: usize>(
        &mut self,
        address: &Address,
        lanes: Lanes,
        rows: &mut [Row; N],
    ) -> Checked {
        self.for_each_reach(address, lanes, |step, reach| {
            for (row, more) in rows.iter_mut().zip(step.gather::<N>(address, reach)) {
                row.merge(&more, reach.lanes);
            }
        })
    }

    /// Gives the temporaries that a load has filled the poison of their bits in memory.
    fn gather_poison<const N: usize>(
        &mut self,
        address: &Address,
        reach: &Reach,
        outputs: &Outputs,
    ) {
        let memory = &self.words_of(address.space).undefined;
        let undefined: [Row; N] = address.size.gather(memory, &reach.offsets, |&word| word);
        for (&output, undefined) in outputs.iter().zip(&undefined) {
            if undefined.nonzero() & self.lanes != 0 {
                let doubts = array::from_fn(|lane| Doubt { bits: undefined.values[lane], name: 0 });
                self.threads.registers.describe(output, &doubts);
            }
        }
    }

    #[inline(always)]
    fn scatter<const N: usize>(&mut self, address: &Address, reach: &Reach, words: [Value; N]) {
        let size = if N > 1 { Size::WORD } else { address.size };
        let at = |lane: usize, word: usize| reach.offsets.values[lane] + 4 * word as u32;
        for (word, &value) in words.iter().enumerate() {
            let row = self[value];
            if let Some(buffer) = reach.buffer {
                each(reach.lanes).for_each(|it| buffer.store(at(it, word), size, row.values[it]));
                continue;
            }
            let mut undefined = Row::ZERO;
            for lane in each(row.poison & reach.lanes) {
                undefined.values[lane] = self.threads.registers.doubt(value, lane).bits;
            }
            let memory = self.words_of_mut(address.space);
            for lane in each(reach.lanes) {
                let stored = Partial { bits: row.values[lane], undefined: undefined.values[lane] };
                memory.store(at(lane, word), size, stored);
            }
        }
    }
}
