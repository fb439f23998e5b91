//! The register files.

use std::ops::{Index, IndexMut};

use serde::{Deserialize, Serialize};
use strum::{EnumCount, VariantArray};

/// A set of places that hold one kind of machine value.
///
/// The order is the spill order: a file spills only into files that follow it.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    EnumCount,
    VariantArray,
    Serialize,
    Deserialize,
)]
pub enum RegFile {
    /// Uniform predicates: one bit for the warp.
    UP,
    /// Predicates: one bit for each lane.
    P,
    /// Uniform registers: 32 bits for the warp.
    UR,
    /// Convergence barriers.
    B,
    /// General registers: 32 bits for each lane.
    R,
    /// Spill slots in local memory: 32 bits for each lane. No instruction names one as an operand.
    Mem,
}

impl RegFile {
    /// Every file, in spill order.
    pub const ALL: &'static [Self] = Self::VARIANTS;

    /// Whether the warp has one copy that all lanes share.
    pub const fn is_uniform(self) -> bool {
        matches!(self, Self::UP | Self::UR)
    }

    /// Whether a register holds one bit.
    pub const fn is_predicate(self) -> bool {
        matches!(self, Self::UP | Self::P)
    }

    /// The letters before a register's number in a listing.
    pub const fn prefix(self) -> &'static str {
        match self {
            Self::UP => "UP",
            Self::P => "P",
            Self::UR => "UR",
            Self::B => "B",
            Self::R => "R",
            Self::Mem => "M",
        }
    }
}

/// One `T` for each register file.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct PerFile<T>([T; RegFile::COUNT]);

impl<T> PerFile<T> {
    /// Makes each file's entry with `make`.
    pub fn from_fn(mut make: impl FnMut(RegFile) -> T) -> Self {
        Self(std::array::from_fn(|index| make(RegFile::ALL[index])))
    }
}

impl<T> Index<RegFile> for PerFile<T> {
    type Output = T;

    fn index(&self, file: RegFile) -> &T {
        &self.0[file as usize]
    }
}

impl<T> IndexMut<RegFile> for PerFile<T> {
    fn index_mut(&mut self, file: RegFile) -> &mut T {
        &mut self.0[file as usize]
    }
}
