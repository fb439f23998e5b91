//! The SM versions, one row each.

use std::fmt;
use std::str::FromStr;

use crate::figures::Latencies;
use crate::{CudaLayout, Features, Fixes, MAX_GPRS, RegFile};

macro_rules! versions {
    ($($(#[$attribute:meta])* $name:ident = $number:literal, $row:ident;)*) => {
        /// A version of NVIDIA's streaming multiprocessor.
        ///
        /// Versions compare by their numbers. A later release may add one between two others.
        // A cast shows the discriminant, so it is the number, which no new version can shift.
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[non_exhaustive]
        pub enum Sm {
            $($(#[$attribute])* $name = $number,)*
        }

        impl Sm {
            /// Every supported version, by rising number.
            pub const ALL: &'static [Self] = &[$(Self::$name,)*];
        }

        static ROWS: [Row; Sm::ALL.len()] = [$($row,)*];
    };
}

versions! {
    /// Volta (V100).
    Sm70 = 70, SM70;
    /// Turing (RTX 20, T4).
    Sm75 = 75, SM75;
    /// Ampere (A100).
    Sm80 = 80, SM80;
    /// Ampere (RTX 30).
    #[default]
    Sm86 = 86, SM86;
    /// Ampere (Jetson Orin).
    Sm87 = 87, SM87;
    /// Ada (RTX 40, L4).
    Sm89 = 89, SM89;
    /// Hopper (H100, H200).
    Sm90 = 90, SM90;
    /// Blackwell (B200).
    Sm100 = 100, SM100;
    /// Blackwell (RTX 50).
    Sm120 = 120, SM120;
}

/// Each version's place in [`Sm::ALL`], by its number. A cubin has one byte for the number.
static POSITIONS: [u8; 256] = {
    let (mut positions, mut at) = ([0; 256], 0);
    while at < Sm::ALL.len() {
        assert!(
            at == 0 || Sm::ALL[at - 1].number() < Sm::ALL[at].number(),
            "the numbers must rise"
        );
        positions[Sm::ALL[at] as usize] = at as u8;
        at += 1;
    }
    positions
};

pub(crate) struct Row {
    features: Features,
    uniform_registers: u32,
    pub warps: u32,
    pub workgroups: u32,
    pub shared_kib: u32,
    /// Shared bytes that the system takes from each workgroup.
    pub shared_reserve: u32,
    pub shared_granule: u32,
    cuda: CudaLayout,
    fixes: Fixes,
    /// The cycles for which f64 arithmetic holds a scheduler's pipe. It is an estimate.
    pub double_cycles: u8,
    pub latencies: &'static Latencies,
}

const SM70: Row = Row {
    features: Features::BANK_OPERANDS.union(Features::CLEAR_BARRIER_FIRST),
    uniform_registers: 0,
    warps: 64,
    workgroups: 32,
    shared_kib: 96,
    shared_reserve: 0,
    shared_granule: 256,
    cuda: CudaLayout::VOLTA,
    fixes: Fixes { mask: Some(1), ampere_flag: false },
    double_cycles: 4,
    latencies: &Latencies::VOLTA,
};
const SM75: Row = Row {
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
    double_cycles: 64,
    ..SM70
};
const SM80: Row = Row {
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
    fixes: Fixes { mask: None, ampere_flag: true },
    double_cycles: 4,
    latencies: &Latencies::AMPERE,
    ..SM75
};
const SM86: Row = Row {
    features: SM80.features.union(Features::FAST_INT_TO_FLOAT).union(Features::SECOND_FLOAT_PIPE),
    warps: 48,
    workgroups: 16,
    shared_kib: 100,
    double_cycles: 64,
    ..SM80
};
const SM87: Row = Row {
    features: SM86.features.union(Features::CLEAR_BARRIERS_AT_START),
    shared_kib: 164,
    fixes: Fixes { mask: Some(2), ampere_flag: true },
    ..SM86
};
const SM89: Row = Row {
    features: SM86.features.union(Features::EIGHT_BIT_FLOATS),
    workgroups: 24,
    fixes: Fixes { mask: None, ampere_flag: false },
    ..SM86
};
const SM90: Row = Row {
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
    fixes: Fixes { mask: Some(8), ampere_flag: false },
    double_cycles: 2,
    latencies: &Latencies::HOPPER,
    ..SM89
};
const SM100: Row = Row {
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
    features: SM100
        .features
        .union(Features::WIDE_INTEGERS)
        .union(Features::UNIFORM_FLOATS)
        .union(Features::SELECTS_ON_FLOAT_PIPE),
    warps: 48,
    workgroups: 24,
    shared_kib: 100,
    fixes: Fixes { mask: Some(0), ampere_flag: false },
    double_cycles: 64,
    latencies: &Latencies::CONSUMER_BLACKWELL,
    ..SM100
};

impl Sm {
    /// The version's place in [`Self::ALL`].
    #[doc(hidden)]
    #[inline]
    pub const fn position(self) -> usize {
        POSITIONS[self as usize] as usize
    }

    #[inline]
    pub(crate) const fn row(self) -> &'static Row {
        &ROWS[self.position()]
    }

    /// The number in the version's name: 86 for SM86.
    pub const fn number(self) -> u32 {
        self as u32
    }

    /// The version with this number, if it is supported.
    pub fn from_number(number: u32) -> Option<Self> {
        Self::ALL.iter().copied().find(|sm| sm.number() == number)
    }

    /// Whether the version has all of `features`.
    #[doc(hidden)]
    #[inline]
    pub const fn has(self, features: Features) -> bool {
        self.row().features.contains(features)
    }

    /// How many registers `file` has, its zero register left out.
    #[doc(hidden)]
    #[inline]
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
    #[inline]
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

    /// The hardware faults that a cubin says its code works around.
    #[doc(hidden)]
    pub const fn fixes(self) -> Fixes {
        self.row().fixes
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
        assert!(refusal.contains("use one of 70, 75, 80, "), "{refusal}");
    }

    #[test]
    fn a_cast_gives_the_number_in_the_name() {
        for &sm in Sm::ALL {
            assert_eq!(format!("{sm:?}"), format!("Sm{}", sm as u32));
            assert_eq!(Sm::ALL[sm.position()], sm);
        }
    }

    #[test]
    fn the_uniform_zero_register_moves_at_sm100() {
        assert_eq!(Sm::Sm70.zero_register(RegFile::UR), None);
        assert_eq!(Sm::Sm90.zero_register(RegFile::UR), Some(63));
        assert_eq!(Sm::Sm100.zero_register(RegFile::UR), Some(255));
    }
}
