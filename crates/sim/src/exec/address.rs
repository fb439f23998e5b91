//! Where the lanes of an access go, and whether they may.

use std::ops::Range;

use sassafras_isa::Mod;
use sassafras_workload::buffer_address;
use wide::{CmpEq, CmpLt, i32x8};

use super::reach::Reach;
use super::{Planner, Step, Suffixes};
use crate::FaultKind;
use crate::fault::{Checked, Problem, fail, problem};
use crate::memory::{DESCRIPTOR, STACK_TOP, Size, fits, flaw};
use crate::registers::Value;
use crate::row::{LANES, Lanes, Row, Vectors, each, join, mask, negative_lanes, split};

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

/// Whether `lanes`, which is not empty, all hold one value.
#[inline(always)]
fn is_alike(row: &Row, lanes: Lanes) -> bool {
    let first = row.values[lanes.trailing_zeros() as usize % LANES];
    first == row.values[lanes.ilog2() as usize] && lanes & !row.equal_to(first) == 0
}

/// Finds each lane's offset from `origin`, and gives the lanes in which it is aligned and `valid`. The
/// others get zero.
/// Unless the addresses are `wide`, they have only their low words.
#[inline(always)]
fn spread(
    [low, high]: [&Row; 2],
    origin: u64,
    wide: bool,
    valid: Range<u32>,
    size: Size,
    offsets: &mut Row,
) -> Lanes {
    let splat = |bits: u32| i32x8::splat(bits as i32);
    let is_below = |a: i32x8, b: u32| (a ^ splat(1 << 31)).cmp_lt(splat(b ^ 1 << 31));
    let [origin_low, origin_high] = split(origin);
    let offsets: &mut Vectors = bytemuck::cast_mut(&mut offsets.values);
    negative_lanes(
        #[inline(always)]
        |part| {
            let (low, high) = (low.vectors()[part], high.vectors()[part]);
            let (at, borrow) = (low - splat(origin_low), is_below(low, origin_low));
            let far = (high - splat(origin_high) + borrow) & splat(mask(wide));
            let is_sound = (far | at & splat(size.bytes - 1)).cmp_eq(i32x8::ZERO);
            let inside = is_sound & is_below(at - splat(valid.start), valid.end - valid.start);
            offsets[part] = at & inside;
            inside
        },
    )
}

impl<'a> Step<'a> {
    /// The first of `lanes`, which is not empty, with the others that go to the same memory. Faults if
    /// that first one's access is misaligned or out of bounds. Their offsets are left in `common.offsets`.
    #[inline(always)]
    pub(super) fn reach(&mut self, address: &Address, mut lanes: Lanes) -> Checked<Reach<'a>> {
        let (first, Address { space, size, .. }) =
            (lanes.trailing_zeros() as usize % LANES, *address);
        let at = self.address_of(address, first);
        // Offsets count from `start`. A stack frame may leave a gap before its first 16-byte unit.
        let (buffer, start, gap, bytes) = if space == Space::Global {
            let Some((index, buffer)) = self.launch.memory.nearest(at) else {
                return Err(self.refusal(address, first));
            };
            (Some(&**buffer), buffer_address(index), 0, buffer.bytes())
        } else {
            (None, (address.start / 16 * 16).into(), address.start % 16, self.bytes_of(space))
        };
        let Some(offset) = u32::try_from(at.wrapping_sub(start))
            .ok()
            .filter(|&it| it >= gap && fits(it, size, gap + bytes))
        else {
            return Err(self.refusal(address, first));
        };
        let (registers, offsets) = (&self.threads.registers, &mut self.common.offsets);
        let (low, high) = (&registers[address.words[0]], &registers[address.words[1]]);
        let is_uniform = is_alike(low, lanes) && is_alike(high, lanes);
        if is_uniform {
            offsets.values = [offset; LANES];
        } else {
            let valid = gap..gap + bytes + 1 - size.bytes;
            let origin = start.wrapping_sub(address.offset as u64);
            lanes &= spread([low, high], origin, buffer.is_some(), valid, size, offsets);
        }
        Ok(Reach { buffer, lanes, size, is_local: space == Space::Local, is_uniform })
    }

    /// Calls `visit` with all of `lanes`, a memory at a time.
    #[inline(always)]
    pub(super) fn for_each_reach(
        &mut self,
        address: &Address,
        mut lanes: Lanes,
        mut visit: impl FnMut(&mut Self, Reach<'a>),
    ) -> Checked {
        while lanes != 0 {
            let reach = self.reach(address, lanes)?;
            visit(self, reach);
            lanes &= !reach.lanes;
        }
        Ok(())
    }

    #[inline(always)]
    fn bytes_of(&self, space: Space) -> u32 {
        match space {
            Space::Shared => self.launch.kernel.shared_bytes,
            Space::Local => self.launch.kernel.local_bytes,
            Space::Constant(bank) => self.launch.banks.get(bank).bytes(),
            Space::Global => 0,
        }
    }

    #[inline(always)]
    pub(super) fn address_of(&self, address: &Address, lane: usize) -> u64 {
        let (low, high) =
            (self[address.words[0]].values[lane], self[address.words[1]].values[lane]);
        match address.space {
            Space::Global => join(low, high).wrapping_add_signed(address.offset.into()),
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
    fn refusal(&self, address: &Address, lane: usize) -> Box<Problem> {
        let (at, Address { space, size, .. }) = (self.address_of(address, lane), *address);
        let span = |start: u64, bytes: u32| flaw(at, size, start..start + u64::from(bytes));
        let flaw = match (space, self.launch.memory.nearest(at)) {
            (Space::Constant(bank), _) => {
                return self.constant_refusal(bank, at as u32, size, 1 << lane);
            }
            (Space::Global, None) => "is outside every buffer".to_owned(),
            (Space::Global, Some((index, buffer))) => {
                format!("{} (buffer {index})", span(buffer_address(index), buffer.bytes()))
            }
            _ => span(address.start.into(), self.bytes_of(space)),
        };
        let space = format!("{space:?}").to_lowercase();
        let message = format!("the {}-byte {space} access at {at:#x} {flaw}", size.bytes);
        problem(FaultKind::Memory, 1 << lane, message)
    }

    #[cold]
    pub(super) fn constant_refusal(
        &self,
        bank: u8,
        at: u32,
        size: Size,
        lanes: Lanes,
    ) -> Box<Problem> {
        let flaw = flaw(at.into(), size, 0..self.launch.banks.get(bank).bytes().into());
        let message = format!("the {}-byte read of c[{bank:#x}][{at:#x}] {flaw}", size.bytes);
        problem(FaultKind::Memory, lanes, message)
    }
}
