//! Where the lanes of an access go, and whether they may.

use sassafras_isa::Mod;
use sassafras_workload::buffer_address;

use super::{Planner, Step, Suffixes};
use crate::fault::{Checked, fail};
use crate::memory::{DESCRIPTOR, STACK_TOP, Size, Words, constant_address, fits, flaw};
use crate::registers::Value;
use crate::row::{Lanes, Row, each, join, lanes_where, mask, split};
use crate::{Buffer, FaultKind};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Space {
    Global,
    Shared,
    Local,
    Constant(u8),
}

/// What an instruction accesses in each lane.
#[derive(Clone, Copy)]
pub struct Address {
    pub space: Space,
    pub size: Size,
    /// The high word is zero outside global memory.
    words: [Value; 2],
    offset: i32,
    /// The address of the first byte of shared or local memory.
    start: u32,
}

/// Lanes whose accesses are in one memory.
pub struct Reach<'a> {
    /// Absent unless the memory is global.
    pub buffer: Option<&'a Buffer>,
    pub lanes: Lanes,
    /// The byte offset of each of those lanes. Every other lane has one that is valid too.
    pub offsets: Row,
}

impl Planner<'_> {
    /// The address in the first two slots. `has_third` says that slot 2 is a uniform part of it.
    pub(super) fn address(&mut self, space: Space, has_third: bool) -> Checked<Address> {
        let offset = self.immediate(1)? as i32;
        let has_third = has_third && !self.is_zero_register(2);
        let words = match space {
            Space::Global => self.global_address(has_third)?,
            _ => [self.window_address(has_third)?, self.constant(0)],
        };
        Ok(self.address_from(space, words, offset))
    }

    pub(super) fn address_from(&mut self, space: Space, words: [Value; 2], offset: i32) -> Address {
        self.check(move |step| {
            words.iter().try_for_each(|&word| step[word].require_defined(step.lanes, "the address"))
        });
        let start = match space {
            Space::Shared => self.program.sm.cuda().shared_base,
            Space::Local if self.program.has_stack_pointer() => {
                STACK_TOP - self.program.local_bytes
            }
            _ => 0,
        };
        Address { space, size: self.size(), words, offset, start }
    }

    fn window_address(&mut self, has_uniform: bool) -> Checked<Value> {
        let shift = self.choice(&[(Mod::X4, 2), (Mod::X8, 3), (Mod::X16, 4)]).unwrap_or(0);
        let index = self.source(0)?;
        let uniform = match has_uniform {
            true => self.source(2)?,
            false if shift == 0 => return Ok(index),
            false => self.constant(0),
        };
        Ok(self
            .map([index, uniform], move |[index, uniform]| (index << shift).wrapping_add(uniform)))
    }

    fn global_address(&mut self, has_uniform: bool) -> Checked<[Value; 2]> {
        let [low, high] = self.vector(0, if self.has(Mod::Narrow) { 1 } else { 2 })?;
        if !has_uniform {
            return Ok([low, high]);
        }
        let uniform = self.pair(2)?;
        if self.has(Mod::Base) {
            return Ok(self.map_many([low, high, uniform[0], uniform[1]], |words| {
                let low = words[0].wrapping_add(words[2]);
                [low, words[1].wrapping_add(words[3]).wrapping_add((low < words[0]).into())]
            }));
        }
        self.check(move |step| {
            let lane = step.lanes.trailing_zeros() as usize;
            match uniform.map(|word| step[word].get(lane)) == split(DESCRIPTOR).map(Some) {
                true => Ok(()),
                false => fail(FaultKind::Memory, step.lanes, "the descriptor is not the driver's"),
            }
        });
        Ok([low, high])
    }
}

impl<'a> Step<'a> {
    /// The first of `lanes`, which is not empty, with the others that go to the same memory. Faults if
    /// that first one's access is misaligned or out of bounds.
    #[inline(always)]
    pub(super) fn reach(&self, address: &Address, lanes: Lanes) -> Checked<Reach<'a>> {
        let first = lanes.trailing_zeros() as usize;
        let ([low, high], size) = (address.words.map(|word| &self[word]), address.size);
        let (buffer, mut offsets, inside);
        if address.space == Space::Global {
            let Some((index, found)) = self.launch.memory.nearest(self.address_of(address, first))
            else {
                return self.refuse(address, first);
            };
            let [start_low, start_high] =
                split(buffer_address(index).wrapping_sub(address.offset as u64));
            [offsets, inside] = Row::map([low, high], &|[low, high]| {
                let at = low.wrapping_sub(start_low);
                let is_near = high == start_high.wrapping_add((low < start_low).into());
                let inside = mask(is_near & fits(at, size, found.bytes()));
                [at & inside, inside]
            });
            buffer = Some(&**found);
        } else {
            // A stack frame may start between the 16-byte units that offsets count from.
            let (start, gap) = (address.start / 16 * 16, address.start % 16);
            let bytes = gap + self.bytes_of(address.space);
            let is_constant = matches!(address.space, Space::Constant(_));
            [offsets, inside] = Row::map([low], &|[index]| {
                let at = match is_constant {
                    true => constant_address(index, address.offset),
                    false => index.wrapping_add_signed(address.offset).wrapping_sub(start),
                };
                let inside = mask(fits(at, size, bytes) & (at >= gap));
                [at & inside, inside]
            });
            buffer = None;
        }
        if address.space == Space::Local {
            let stride = self.launch.kernel.local_stride();
            offsets = Row::from_fn(|lane| offsets.values[lane] + lane as u32 * stride);
        }
        match lanes_where(|lane| inside.values[lane] != 0) & lanes {
            reached if reached >> first & 1 == 0 => self.refuse(address, first),
            lanes => Ok(Reach { buffer, lanes, offsets }),
        }
    }

    /// Calls `visit` with all of `lanes`, a memory at a time.
    #[inline(always)]
    pub(super) fn for_each_reach(
        &mut self,
        address: &Address,
        mut lanes: Lanes,
        mut visit: impl FnMut(&mut Self, &Reach<'a>),
    ) -> Checked {
        while lanes != 0 {
            let reach = self.reach(address, lanes)?;
            visit(self, &reach);
            lanes &= !reach.lanes;
        }
        Ok(())
    }

    #[inline(always)]
    fn bytes_of(&self, space: Space) -> u32 {
        match space {
            Space::Shared => self.launch.kernel.shared_bytes,
            Space::Local => self.launch.kernel.local_bytes,
            _ => self.words_of(space).bytes(),
        }
    }

    /// Any memory but global.
    #[inline(always)]
    pub(super) fn words_of(&self, space: Space) -> &Words {
        match space {
            Space::Constant(bank) => self.launch.banks.get(bank),
            Space::Local => &self.threads.local,
            _ => &self.common.shared,
        }
    }

    /// Shared or local memory.
    #[inline(always)]
    pub(super) fn words_of_mut(&mut self, space: Space) -> &mut Words {
        if space == Space::Local { &mut self.threads.local } else { &mut self.common.shared }
    }

    #[inline(always)]
    pub(super) fn address_of(&self, address: &Address, lane: usize) -> u64 {
        let [low, high] = address.words.map(|word| self[word].values[lane]);
        match address.space {
            Space::Global => join(low, high).wrapping_add_signed(address.offset.into()),
            Space::Constant(_) => constant_address(low, address.offset).into(),
            _ => low.wrapping_add_signed(address.offset).into(),
        }
    }

    /// Adds an access to the run's trace, if it has one.
    pub(super) fn trace(&mut self, address: &Address, lanes_take_turns: bool) {
        let traced = if self.common.trace.is_some() { self.lanes } else { 0 };
        let addresses: Vec<_> = each(traced).map(|it| self.address_of(address, it)).collect();
        let Some(trace) = &mut self.common.trace else { return };
        let (all, bytes) = (addresses.into_iter(), address.size.bytes);
        match address.space {
            Space::Global => trace.global(all),
            Space::Local => trace.local(each(self.lanes).zip(all), bytes),
            _ => trace.shared(all, bytes, lanes_take_turns),
        }
    }

    #[cold]
    fn refuse<T>(&self, address: &Address, lane: usize) -> Checked<T> {
        let (at, Address { space, size, .. }) = (self.address_of(address, lane), *address);
        let span = |start: u64, bytes: u32| flaw(at, size, start..start + u64::from(bytes));
        let flaw = match (space, self.launch.memory.nearest(at)) {
            (Space::Constant(bank), _) => {
                return self.refuse_constant(bank, at as u32, size, 1 << lane);
            }
            (Space::Global, None) => "is outside every buffer".to_owned(),
            (Space::Global, Some((index, buffer))) => {
                format!("{} (buffer {index})", span(buffer_address(index), buffer.bytes()))
            }
            _ => span(address.start.into(), self.bytes_of(space)),
        };
        let space = format!("{space:?}").to_lowercase();
        let message = format!("the {}-byte {space} access at {at:#x} {flaw}", size.bytes);
        fail(FaultKind::Memory, 1 << lane, message)
    }

    #[cold]
    pub(super) fn refuse_constant<T>(
        &self,
        bank: u8,
        at: u32,
        size: Size,
        lanes: Lanes,
    ) -> Checked<T> {
        let flaw = flaw(at.into(), size, 0..self.launch.banks.get(bank).bytes().into());
        let message = format!("the {}-byte read of c[{bank:#x}][{at:#x}] {flaw}", size.bytes);
        fail(FaultKind::Memory, lanes, message)
    }
}
