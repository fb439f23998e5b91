//! Loads and stores. Lanes access memory one at a time, lowest first.

use sassafras_isa::{Mod, Operand};

use super::Step;
use super::operands::nth;
use crate::FaultKind;
use crate::fault::{Checked, fail};
use crate::memory::{self, DESCRIPTOR, Partial, STACK_TOP, find_global, offset_in};
use crate::registers::Doubt;
use crate::row::{LANES, Lanes, Row, each, join, split};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Space {
    Global,
    Shared,
    Local,
}

/// The slot of a store's or an atomic's data.
pub const DATA: usize = 3;

/// How much a lane accesses.
#[derive(Clone, Copy)]
pub struct Size {
    pub bytes: usize,
    is_signed: bool,
}

impl Size {
    pub fn words(self) -> usize {
        self.bytes.div_ceil(4)
    }

    fn bytes_per_word(self) -> usize {
        self.bytes.min(4)
    }

    pub fn extend(self, bits: u32) -> u32 {
        let unused = 32 - 8 * self.bytes_per_word();
        if self.is_signed { ((bits << unused) as i32 >> unused) as u32 } else { bits }
    }
}

/// Where a lane's bytes are.
#[derive(Clone, Copy)]
pub enum Place {
    Global { buffer: usize, at: usize },
    Shared(usize),
    Local(usize),
}

impl Step<'_> {
    pub(super) fn size(&self) -> Size {
        let bytes = self.instruction.mods.iter().find_map(|suffix| match suffix {
            Mod::U8 | Mod::S8 => Some(1),
            Mod::U16 | Mod::S16 => Some(2),
            Mod::B64 | Mod::U64 | Mod::S64 | Mod::F64 => Some(8),
            Mod::B96 => Some(12),
            Mod::B128 => Some(16),
            _ => None,
        });
        Size { bytes: bytes.unwrap_or(4), is_signed: self.has(Mod::S8) || self.has(Mod::S16) }
    }

    /// A source of up to four words.
    pub(super) fn vector(&mut self, slot: usize, width: usize) -> Checked<[Row; 4]> {
        let mut words = [Row::splat(0); 4];
        for (word, row) in words.iter_mut().enumerate().take(width) {
            *row = self.word(slot, word, width)?;
        }
        Ok(words)
    }

    /// The address of each lane. `has_third` says that slot 2 is a uniform part of it.
    pub(super) fn addresses(&mut self, space: Space, has_third: bool) -> Checked<[u64; LANES]> {
        let offset = self.immediate(1)? as i32;
        let has_third = has_third && !self.is_zero_register(2);
        let [low, high] = match space {
            Space::Global => self.global_address(has_third)?,
            Space::Shared | Space::Local => [self.window_address(has_third)?, Row::splat(0)],
        };
        low.poisoned_in(low.poison | high.poison).require_defined(self.lanes, "the address")?;
        let mask = if space == Space::Global { u64::MAX } else { u32::MAX.into() };
        let address = |lane| join(low.values[lane], high.values[lane]);
        Ok(std::array::from_fn(|lane| address(lane).wrapping_add_signed(offset.into()) & mask))
    }

    fn window_address(&mut self, has_uniform: bool) -> Checked<Row> {
        let scale = self.choice(&[(Mod::X4, 4), (Mod::X8, 8), (Mod::X16, 16)]).unwrap_or(1);
        let index = self.source(0)?;
        let uniform = if has_uniform { self.source(2)? } else { Row::splat(0) };
        Ok(Row::map([&index, &uniform], |[index, uniform]| {
            index.wrapping_mul(scale).wrapping_add(uniform)
        }))
    }

    fn global_address(&mut self, has_uniform: bool) -> Checked<[Row; 2]> {
        let is_narrow = self.has(Mod::Narrow);
        let [low, high] = if is_narrow { [self.source(0)?, Row::splat(0)] } else { self.pair(0)? };
        if !has_uniform {
            return Ok([low, high]);
        }
        let uniform = self.pair(2)?;
        if self.has(Mod::Base) {
            return Ok(Row::map_many([&low, &high, &uniform[0], &uniform[1]], |words| {
                split(join(words[0], words[1]).wrapping_add(join(words[2], words[3])))
            }));
        }
        let lane = self.lanes.trailing_zeros() as usize;
        if uniform.map(|word| word.get(lane)) != split(DESCRIPTOR).map(Some) {
            return fail(FaultKind::Memory, self.lanes, "the descriptor is not the driver's");
        }
        Ok([low, high])
    }

    pub(super) fn find(
        &self,
        space: Space,
        lane: usize,
        address: u64,
        bytes: usize,
    ) -> Checked<Place> {
        let program = self.launch.program;
        let place = match space {
            Space::Global => find_global(&self.device.buffers, address, bytes)
                .map(|(buffer, at)| Place::Global { buffer, at }),
            Space::Shared => {
                let start = u64::from(program.sm.cuda().shared_base);
                offset_in(start..start + u64::from(program.shared_bytes), address, bytes)
                    .map(Place::Shared)
            }
            Space::Local => {
                let end = if program.has_stack_pointer() { STACK_TOP } else { program.local_bytes };
                let frame = u64::from(end - program.local_bytes)..end.into();
                offset_in(frame, address, bytes)
                    .map(|at| Place::Local(lane * program.local_bytes as usize + at))
            }
        };
        place.or_else(|flaw| {
            let space = format!("{space:?}").to_lowercase();
            let message = format!("the {bytes}-byte {space} access at {address:#x} {flaw}");
            fail(FaultKind::Memory, 1 << lane, message)
        })
    }

    pub(super) fn get(&self, place: Place, word: usize, len: usize) -> Partial {
        match place {
            Place::Global { buffer, at } => {
                Some(memory::load(&self.device.buffers[buffer][at + 4 * word..][..len])).into()
            }
            Place::Shared(at) => self.device.shared.load(at + 4 * word, len),
            Place::Local(at) => self.threads.local.load(at + 4 * word, len),
        }
    }

    pub(super) fn put(&mut self, place: Place, word: usize, len: usize, value: Partial) {
        match place {
            Place::Global { buffer, at } => {
                let bytes =
                    value.whole().expect("global stores were checked for poison").to_le_bytes();
                self.device.buffers[buffer][at + 4 * word..][..len].copy_from_slice(&bytes[..len]);
            }
            Place::Shared(at) => self.device.shared.store(at + 4 * word, len, value),
            Place::Local(at) => self.threads.local.store(at + 4 * word, len, value),
        }
    }

    /// The lanes whose writes to `space` take effect: not helpers.
    pub(super) fn writers(&self, space: Space) -> Lanes {
        if space == Space::Global { self.lanes & !self.threads.helpers } else { self.lanes }
    }

    /// Data for memory. Global memory cannot hold poison.
    pub(super) fn data(&mut self, space: Space, slot: usize, width: usize) -> Checked<[Row; 4]> {
        let words = self.vector(slot, width)?;
        if space == Space::Global {
            let lanes = self.writers(space);
            words.iter().try_for_each(|word| word.require_defined(lanes, "the value to store"))?;
        }
        Ok(words)
    }

    pub(super) fn load(&mut self, space: Space) -> Checked {
        let (size, addresses) = (self.size(), self.addresses(space, true)?);
        let words = &mut [Row::POISON; 4][..size.words()];
        let mut partials = Vec::new();
        for lane in each(self.lanes) {
            let place = self.find(space, lane, addresses[lane], size.bytes)?;
            self.record(place, size);
            for (word, row) in words.iter_mut().enumerate() {
                let value = self.get(place, word, size.bytes_per_word());
                row.set(lane, value.whole().map(|bits| size.extend(bits)));
                if !matches!(value.undefined, 0 | u32::MAX) {
                    row.values[lane] = size.extend(value.bits);
                    partials.push((word, lane, size.extend(value.undefined)));
                }
            }
        }
        if space == Space::Local {
            self.device.counts.local_bytes_loaded += self.traffic(size);
        }
        self.write_words(0, words)?;
        for (word, lane, bits) in
            partials.into_iter().filter(|_| !self.instruction.results[0].is_zero())
        {
            let (reg, doubts) =
                (nth(self.instruction.results[0], word), [Doubt { bits, name: 0 }; LANES]);
            self.threads.registers.set_doubts(reg, &doubts, 1 << lane);
        }
        Ok(())
    }

    pub(super) fn store(&mut self, space: Space) -> Checked {
        let (size, addresses) = (self.size(), self.addresses(space, true)?);
        let words = &self.data(space, DATA, size.words())?[..size.words()];
        for lane in each(self.writers(space)) {
            let place = self.find(space, lane, addresses[lane], size.bytes)?;
            self.record(place, size);
            for (word, row) in words.iter().enumerate() {
                let undefined = match self.operand(DATA) {
                    Operand::Reg(first) if row.get(lane).is_none() => {
                        self.threads.registers.undefined_bits(nth(first, word), lane)
                    }
                    _ => 0,
                };
                self.put(
                    place,
                    word,
                    size.bytes_per_word(),
                    Partial { bits: row.values[lane], undefined },
                );
            }
        }
        if space == Space::Local {
            self.device.counts.local_bytes_stored += self.traffic(size);
        }
        Ok(())
    }

    fn record(&mut self, place: Place, size: Size) {
        let usage = &mut self.device.profile[self.index];
        usage.bytes += size.bytes as u64;
        if let Place::Shared(at) = place {
            usage.shared_reach = usage.shared_reach.max(at + size.bytes);
        }
    }

    fn traffic(&self, size: Size) -> u64 {
        u64::from(self.lanes.count_ones()) * size.bytes as u64
    }

    pub(super) fn load_constant(&mut self) -> Checked {
        let Operand::Bank { bank, offset } = self.operand(0) else {
            return self.illegal("the source is not in a constant bank");
        };
        let is_indexed = self.instruction.sources.len() > 1;
        let index = if is_indexed { self.source(1)? } else { Row::splat(0) };
        index.require_defined(self.lanes, "the address")?;
        let size = self.size();
        let words = &mut [Row::POISON; 4][..size.words()];
        for lane in each(self.lanes) {
            let address = memory::constant_address(index.values[lane], offset);
            let at = self.find_constant(bank, address, size.bytes, 1 << lane)?;
            for (word, row) in words.iter_mut().enumerate() {
                let bits =
                    self.launch.banks[usize::from(bank)].load(at + 4 * word, size.bytes_per_word());
                row.set(lane, bits.whole().map(|bits| size.extend(bits)));
            }
        }
        self.write_words(0, words)
    }
}
