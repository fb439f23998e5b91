//! One value for each lane of a warp.
//!
//! The loops here have no branches, and are always inlined, so that they become vector instructions
//! of whatever width their caller is compiled for.

use crate::FaultKind;
use crate::fault::{Checked, fail};

pub const LANES: usize = sassafras_sm::WARP_LANES as usize;

/// A set of lanes, a bit for each.
pub type Lanes = u32;

/// The set that holds only that lane.
const ONLY: [Lanes; LANES] = {
    let (mut sets, mut lane) = ([0; LANES], 0);
    while lane < LANES {
        sets[lane] = 1 << lane;
        lane += 1;
    }
    sets
};

/// The lanes of a set, lowest first.
#[inline(always)]
pub fn each(mut lanes: Lanes) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lane = (lanes != 0).then_some(lanes.trailing_zeros() as usize)?;
        lanes &= lanes - 1;
        Some(lane)
    })
}

/// All ones if `condition` holds, and else zero.
#[inline(always)]
pub fn mask(condition: bool) -> u32 {
    u32::from(condition).wrapping_neg()
}

/// The bits of `then` where `condition` has ones, and those of `otherwise` elsewhere.
#[inline(always)]
pub fn pick(condition: u32, then: u32, otherwise: u32) -> u32 {
    condition & then | !condition & otherwise
}

/// The lanes for which `holds` is true.
#[inline(always)]
pub fn lanes_where(holds: impl Fn(usize) -> bool) -> Lanes {
    let mut lanes = 0;
    for (lane, only) in ONLY.iter().enumerate() {
        lanes |= mask(holds(lane)) & only;
    }
    lanes
}

/// The contents of a register of any file. A predicate is 0 or 1.
#[derive(Clone, Copy, Debug)]
#[repr(C, align(32))]
pub struct Row {
    pub values: [u32; LANES],
    /// The lanes whose value is undefined. In fast mode no register has any.
    pub poison: Lanes,
}

impl Row {
    pub const ZERO: Self = Self::splat(0);
    pub const POISON: Self = Self { values: [0; LANES], poison: Lanes::MAX };

    #[inline(always)]
    pub const fn splat(value: u32) -> Self {
        Self { values: [value; LANES], poison: 0 }
    }

    #[inline(always)]
    pub fn from_fn(mut value: impl FnMut(usize) -> u32) -> Self {
        let mut row = Self::ZERO;
        for lane in 0..LANES {
            row.values[lane] = value(lane);
        }
        row
    }

    /// Applies `operation` in each lane. The results are poison where any input is.
    #[inline(always)]
    pub fn map<const N: usize, const M: usize>(
        inputs: [&Self; N],
        operation: &impl Fn([u32; N]) -> [u32; M],
    ) -> [Self; M] {
        let poison = inputs.iter().fold(0, |poison, input| poison | input.poison);
        let mut results = [Self { values: [0; LANES], poison }; M];
        for lane in 0..LANES {
            let mut given = [0; N];
            for (value, input) in given.iter_mut().zip(inputs) {
                *value = input.values[lane];
            }
            for (result, value) in results.iter_mut().zip((*operation)(given)) {
                result.values[lane] = value;
            }
        }
        results
    }

    /// `self` with `poison` in place of its own.
    #[inline(always)]
    pub fn poisoned_in(self, poison: Lanes) -> Self {
        Self { poison, ..self }
    }

    /// The lane's value, unless it is poison.
    pub fn get(&self, lane: usize) -> Option<u32> {
        (self.poison >> lane & 1 == 0).then(|| self.values[lane])
    }

    pub fn set(&mut self, lane: usize, value: Option<u32>) {
        self.values[lane] = value.unwrap_or(0);
        self.poison = self.poison & !(1 << lane) | Lanes::from(value.is_none()) << lane;
    }

    /// Takes `other`'s values in `lanes`.
    #[inline(always)]
    pub fn merge(&mut self, other: &Self, lanes: Lanes) {
        if lanes == Lanes::MAX {
            (self.values, self.poison) = (other.values, other.poison);
            return;
        }
        for (lane, only) in ONLY.iter().enumerate() {
            let is_kept = mask(lanes & only == 0);
            self.values[lane] = pick(is_kept, self.values[lane], other.values[lane]);
        }
        self.poison = pick(lanes, other.poison, self.poison);
    }

    /// The lanes that hold anything but zero.
    #[inline(always)]
    pub fn nonzero(&self) -> Lanes {
        lanes_where(|lane| self.values[lane] != 0)
    }

    /// Faults if `what`, which this row holds, is poison in any of `lanes`.
    #[inline(always)]
    pub fn require_defined(&self, lanes: Lanes, what: &str) -> Checked {
        match self.poison & lanes {
            0 => Ok(()),
            bad => undefined(bad, what),
        }
    }
}

#[cold]
fn undefined(lanes: Lanes, what: &str) -> Checked {
    fail(FaultKind::Poison, lanes, format!("{what} is undefined"))
}

/// The 64-bit value whose words these are.
#[inline(always)]
pub fn join(low: u32, high: u32) -> u64 {
    u64::from(high) << 32 | u64::from(low)
}

/// The low and high words of `value`.
#[inline(always)]
pub fn split(value: u64) -> [u32; 2] {
    [value as u32, (value >> 32) as u32]
}
