//! One value for each lane of a warp.

use std::array;

use crate::FaultKind;
use crate::fault::{Checked, fail};

pub const LANES: usize = sassafras_sm::WARP_LANES as usize;

/// A set of lanes, a bit for each.
pub type Lanes = u32;

/// The lanes of a set, lowest first.
pub fn each(mut lanes: Lanes) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lane = (lanes != 0).then_some(lanes.trailing_zeros() as usize)?;
        lanes &= lanes - 1;
        Some(lane)
    })
}

/// The lanes for which `holds` is true.
pub fn lanes_where(holds: impl Fn(usize) -> bool) -> Lanes {
    (0..LANES).fold(0, |lanes, lane| lanes | Lanes::from(holds(lane)) << lane)
}

/// The contents of a register of any file. A predicate is 0 or 1.
#[derive(Clone, Copy, Debug)]
pub struct Row {
    pub values: [u32; LANES],
    /// The lanes whose value is undefined.
    pub poison: Lanes,
}

impl Row {
    pub const POISON: Self = Self { values: [0; LANES], poison: Lanes::MAX };

    pub fn splat(value: u32) -> Self {
        Self { values: [value; LANES], poison: 0 }
    }

    pub fn from_fn(value: impl FnMut(usize) -> u32) -> Self {
        Self { values: array::from_fn(value), poison: 0 }
    }

    /// Applies `operation` in each lane. A result is poison where any input is.
    #[inline]
    pub fn map<const N: usize>(inputs: [&Self; N], operation: impl Fn([u32; N]) -> u32) -> Self {
        let [result] = Self::map_many(inputs, |values| [operation(values)]);
        result
    }

    /// As [`Self::map`], for an operation with several results.
    #[inline]
    pub fn map_many<const N: usize, const M: usize>(
        inputs: [&Self; N],
        operation: impl Fn([u32; N]) -> [u32; M],
    ) -> [Self; M] {
        let poison = inputs.iter().fold(0, |poison, input| poison | input.poison);
        let mut results = [Self { values: [0; LANES], poison }; M];
        for lane in 0..LANES {
            let values = operation(array::from_fn(|input| inputs[input].values[lane]));
            for (result, value) in results.iter_mut().zip(values) {
                result.values[lane] = value;
            }
        }
        results
    }

    /// `self` with `poison` in place of its own.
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
    pub fn merge(&mut self, other: &Self, lanes: Lanes) {
        if lanes == Lanes::MAX {
            *self = *other;
            return;
        }
        for lane in each(lanes) {
            self.values[lane] = other.values[lane];
        }
        self.poison = self.poison & !lanes | other.poison & lanes;
    }

    /// The lanes that hold anything but zero.
    pub fn nonzero(&self) -> Lanes {
        lanes_where(|lane| self.values[lane] != 0)
    }

    /// Faults if `what`, which this row holds, is poison in any of `lanes`.
    pub fn require_defined(&self, lanes: Lanes, what: &str) -> Checked {
        match self.poison & lanes {
            0 => Ok(()),
            bad => fail(FaultKind::Poison, bad, format!("{what} is undefined")),
        }
    }
}

/// The 64-bit value whose words these are.
pub fn join(low: u32, high: u32) -> u64 {
    u64::from(high) << 32 | u64::from(low)
}

/// The low and high words of `value`.
pub fn split(value: u64) -> [u32; 2] {
    [value as u32, (value >> 32) as u32]
}
