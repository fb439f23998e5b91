//! One value for each lane of a warp.
//!
//! The loops here have no branches, and are always inlined, so that they become vector instructions
//! of whatever width their caller is compiled for. The compiler makes poor work of turning rows into
//! sets of lanes, so that is written with vectors.

use wide::{CmpEq, i8x16, i16x8, i16x16, i32x8};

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

/// The values of a row, some lanes at a time.
pub type Vectors = [i32x8; LANES / 8];

/// The lanes that are negative in the vectors that `part` gives for each position.
#[inline(always)]
pub fn negative_lanes(mut part: impl FnMut(usize) -> i32x8) -> Lanes {
    let mut halves = [i16x8::ZERO; LANES / 8];
    for (at, half) in halves.iter_mut().enumerate() {
        *half = i16x8::from_i32x8_saturate(part(at));
    }
    let [low, high]: [i16x16; 2] = bytemuck::cast(halves);
    let signs = |halves| i8x16::from_i16x16_saturate(halves).move_mask() as Lanes;
    signs(high) << 16 | signs(low)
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
        merge(&mut self.values, &other.values, lanes);
        self.poison = pick(lanes, other.poison, self.poison);
    }

    /// The lanes that hold anything but zero.
    #[inline(always)]
    pub fn nonzero(&self) -> Lanes {
        !self.equal_to(0)
    }

    /// The lanes that hold `value`.
    #[inline(always)]
    pub fn equal_to(&self, value: u32) -> Lanes {
        negative_lanes(
            #[inline(always)]
            |at| self.vectors()[at].cmp_eq(i32x8::splat(value as i32)),
        )
    }

    #[inline(always)]
    pub fn vectors(&self) -> &Vectors {
        bytemuck::cast_ref(&self.values)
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

/// Copies `lanes` of `new` over `old`.
#[inline(always)]
pub fn merge(old: &mut [u32; LANES], new: &[u32; LANES], lanes: Lanes) {
    if lanes == Lanes::MAX {
        return *old = *new;
    }
    for (lane, only) in ONLY.iter().enumerate() {
        old[lane] = pick(mask(lanes & only == 0), old[lane], new[lane]);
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
