//! The SM versions, one row each.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};
use strum::VariantArray;

use crate::figures::Latencies;
use crate::{CudaLayout, Features, MAX_GPRS, RegFile};

/// A version of NVIDIA's streaming multiprocessor.
#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    VariantArray,
    Serialize,
    Deserialize,
)]
#[non_exhaustive]
pub enum Sm {
    /// Volta (V100).
    Sm70,
    /// Turing (RTX 20, T4).
    Sm75,
    /// Ampere (A100).
    Sm80,
    /// Ampere (RTX 30).
    #[default]
    Sm86,
    /// Ada (RTX 40, L4).
    Sm89,
    /// Hopper (H100, H200).
    Sm90,
    /// Blackwell (B200).
    Sm100,
    /// Blackwell (RTX 50).
    Sm120,
}

pub(crate) struct Row {
    number: u32,
    features: Features,
    uniform_registers: u32,
    pub warps: u32,
    pub workgroups: u32,
    pub shared_kib: u32,
    /// Shared bytes that the system takes from each workgroup.
    pub shared_reserve: u32,
    pub shared_granule: u32,
    cuda: CudaLayout,
    pub latencies: &'static Latencies,
}

const SM70: Row = Row {
    number: 70,
    features: Features::BANK_OPERANDS.union(Features::CLEAR_BARRIER_FIRST),
    uniform_registers: 0,
    warps: 64,
    workgroups: 32,
    shared_kib: 96,
    shared_reserve: 0,
    shared_granule: 256,
    cuda: CudaLayout::VOLTA,
    latencies: &Latencies::VOLTA,
};
const SM75: Row = Row {
    number: 75,
    features: SM70
        .features
        .union(Features::UNIFORM_DATAPATH)
        .union(Features::HALF_FUNCTIONS)
        .union(Features::INTEGER_MIN_MAX)
        .union(Features::HIGH_MULTIPLY),
    uniform_registers: 63,
    warps: 32,
    workgroups: 16,
    shared_kib: 64,
    ..SM70
};
const SM80: Row = Row {
    number: 80,
    features: SM75
        .features
        .difference(Features::CLEAR_BARRIER_FIRST)
        .union(Features::MEMORY_DESCRIPTORS)
        .union(Features::AMPERE_ENCODING),
    warps: 64,
    workgroups: 32,
    shared_kib: 164,
    shared_reserve: 1024,
    shared_granule: 128,
    cuda: CudaLayout::AMPERE,
    latencies: &Latencies::AMPERE,
    ..SM75
};
const SM86: Row = Row {
    number: 86,
    features: SM80.features.union(Features::FAST_INT_TO_FLOAT).union(Features::SECOND_FLOAT_PIPE),
    warps: 48,
    workgroups: 16,
    shared_kib: 100,
    ..SM80
};
const SM89: Row = Row {
    number: 89,
    features: SM86.features.union(Features::EIGHT_BIT_FLOATS),
    workgroups: 24,
    ..SM86
};
const SM90: Row = Row {
    number: 90,
    features: SM89
        .features
        .union(Features::VIMNMX)
        .union(Features::LOADS_CONSTANTS)
        .union(Features::SPLIT_BRANCH_OFFSET)
        .union(Features::CLUSTERS)
        .union(Features::HOPPER_ENCODING),
    warps: 64,
    workgroups: 32,
    shared_kib: 228,
    cuda: CudaLayout::HOPPER,
    latencies: &Latencies::HOPPER,
    ..SM89
};
const SM100: Row = Row {
    number: 100,
    features: SM90
        .features
        .difference(Features::BANK_OPERANDS)
        .union(Features::WIDE_UNIFORM_FIELDS)
        .union(Features::BLACKWELL_ENCODING),
    uniform_registers: 80,
    cuda: CudaLayout::BLACKWELL,
    ..SM90
};
const SM120: Row = Row {
    number: 120,
    features: SM100.features.union(Features::WIDE_INTEGERS).union(Features::UNIFORM_FLOATS),
    warps: 48,
    workgroups: 24,
    shared_kib: 100,
    latencies: &Latencies::CONSUMER_BLACKWELL,
    ..SM100
};

impl Sm {
    /// Every supported version, oldest first.
    pub const ALL: &'static [Self] = Self::VARIANTS;

    pub(crate) const fn row(self) -> &'static Row {
        match self {
            Self::Sm70 => &SM70,
            Self::Sm75 => &SM75,
            Self::Sm80 => &SM80,
            Self::Sm86 => &SM86,
            Self::Sm89 => &SM89,
            Self::Sm90 => &SM90,
            Self::Sm100 => &SM100,
            Self::Sm120 => &SM120,
        }
    }

    /// The number in the version's name: 86 for SM86.
    pub const fn number(self) -> u32 {
        self.row().number
    }

    /// The version with this number, if it is supported.
    pub fn from_number(number: u32) -> Option<Self> {
        Self::ALL.iter().copied().find(|sm| sm.number() == number)
    }

    /// Whether the version has all of `features`.
    #[doc(hidden)]
    pub const fn has(self, features: Features) -> bool {
        self.row().features.contains(features)
    }

    /// How many registers `file` has, its zero register left out.
    #[doc(hidden)]
    pub const fn registers(self, file: RegFile) -> u32 {
        match file {
            RegFile::R => MAX_GPRS,
            RegFile::UR => self.row().uniform_registers,
            RegFile::P => 7,
            RegFile::UP if self.has(Features::UNIFORM_DATAPATH) => 7,
            RegFile::UP | RegFile::Mem => 0,
            RegFile::B => 16,
        }
    }

    /// The number that encodes `RZ`, `URZ`, `PT` or `UPT`, where the file has such a register.
    #[doc(hidden)]
    pub const fn zero_register(self, file: RegFile) -> Option<u8> {
        match file {
            _ if self.registers(file) == 0 => None,
            RegFile::UR if !self.has(Features::WIDE_UNIFORM_FIELDS) => Some(63),
            RegFile::R | RegFile::UR => Some(255),
            RegFile::P | RegFile::UP => Some(7),
            RegFile::B | RegFile::Mem => None,
        }
    }

    /// Where the CUDA driver puts a kernel's parameters and launch sizes.
    #[doc(hidden)]
    pub const fn cuda(self) -> CudaLayout {
        self.row().cuda
    }
}

impl fmt::Display for Sm {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&format!("SM{}", self.number()))
    }
}

/// The text names no supported SM version.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("`{0}` is not a supported SM version; use one of {list}", list = supported())]
pub struct UnknownSm(String);

fn supported() -> String {
    Sm::ALL.iter().map(|sm| sm.number().to_string()).collect::<Vec<_>>().join(", ")
}

impl FromStr for Sm {
    type Err = UnknownSm;

    /// Takes `86`, `sm_86` or `SM86`.
    fn from_str(text: &str) -> Result<Self, UnknownSm> {
        let lower = text.to_ascii_lowercase();
        let digits = lower.strip_prefix("sm_").or(lower.strip_prefix("sm")).unwrap_or(&lower);
        digits.parse().ok().and_then(Self::from_number).ok_or_else(|| UnknownSm(text.to_owned()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_spelling_parses() {
        for text in ["86", "sm_86", "SM86", "sm86"] {
            assert_eq!(text.parse(), Ok(Sm::Sm86));
        }
        let refusal = "sm_52".parse::<Sm>().unwrap_err().to_string();
        assert!(refusal.contains("70, 75, 80, 86, 89, 90, 100, 120"), "{refusal}");
    }

    #[test]
    fn the_uniform_zero_register_moves_at_sm100() {
        assert_eq!(Sm::Sm70.zero_register(RegFile::UR), None);
        assert_eq!(Sm::Sm90.zero_register(RegFile::UR), Some(63));
        assert_eq!(Sm::Sm100.zero_register(RegFile::UR), Some(255));
    }
}
