//! The suffixes of a mnemonic.

use std::fmt;
use std::ops::BitOr;

use strum::{EnumString, IntoStaticStr, VariantArray};

/// One suffix. It states a meaning, the same on every SM; a default has no suffix.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[derive(EnumString, IntoStaticStr, VariantArray)]
#[strum(serialize_all = "UPPERCASE")]
#[rustfmt::skip]
pub enum Mod {
    // Comparisons; those that end in `u` are also true for NaN. `F` is never true and `T` always.
    Lt, Eq, Le, Gt, Ne, Ge, Num, Nan, Ltu, Equ, Leu, Gtu, Neu, Geu, F, T,
    // Ways to combine predicates, and atomic operations.
    And, Or, Xor, Add, Min, Max, Exch, Inc, Dec, Popc, Spin,
    // Types.
    U8, S8, U16, S16, U32, S32, U64, S64, F16, F32, F64,
    // Access sizes.
    B64, B96, B128,
    // The byte at which a narrow source starts.
    B1, B2, B3,
    // Integer arithmetic.
    X, Ex, Wide, Hi, L, R, W, Sh, Sx32,
    // The upper word of a 64-bit immediate is all ones, not zeros.
    Negative,
    // Rounding and clamping.
    Rm, Rp, Rz, Floor, Ceil, Trunc, Ftz, Ntz, Sat,
    // A product is divided or multiplied by 2, 4 or 8.
    D2, D4, D8, M2, M4, M8,
    // Transcendental functions.
    Cos, Sin, Ex2, Lg2, Rcp, Rsq, Sqrt,
    // Memory order and scope.
    Strong, Constant, Sc, Cta, Gpu, Sys,
    // Ways to form an address.
    X4, X8, X16, Base, Narrow,
    // Hints that change no result: last use, uniform, and run on the tensor cores.
    Lu, U, Mma,
    // Shuffles and votes.
    Idx, Up, Down, Bfly, All, Any,
    // Barriers and branches.
    Clear, Sync, Reconvergent, Reliable, Div, Conv,
    // Textures and interpolation.
    Lz, Ll, Pass,
}

// Sets of suffixes are also kept as the bits of a `u128`.
const _: () = assert!(Mod::VARIANTS.len() <= u128::BITS as usize);

impl Mod {
    /// This suffix in a set that is kept as one bit for each.
    pub(crate) const fn bit(self) -> u128 {
        1 << self as u32
    }
}

/// A set of suffixes.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct Mods([Option<Mod>; 8]);

impl Mods {
    pub const NONE: Self = Self([None; 8]);

    pub fn has(self, wanted: Mod) -> bool {
        self.0.contains(&Some(wanted))
    }

    pub fn iter(self) -> impl Iterator<Item = Mod> {
        self.0.into_iter().map_while(|entry| entry)
    }

    /// The set with `added` in it, or `None` if that is more than any instruction has.
    pub fn try_with(mut self, added: Mod) -> Option<Self> {
        // Kept sorted, so that equal sets compare equal.
        let at = self.0.iter().position(|entry| entry.is_none_or(|held| held >= added))?;
        if self.0[at] != Some(added) {
            self.0[at..].rotate_right(1);
            if self.0[at].replace(added).is_some() {
                return None;
            }
        }
        Some(self)
    }

    /// The set as one bit for each suffix.
    pub(crate) fn bits(self) -> u128 {
        self.iter().fold(0, |bits, held| bits | held.bit())
    }

    /// The set with `added` in it if `condition` holds.
    pub fn with_if(self, condition: bool, added: Mod) -> Self {
        if condition { self | added } else { self }
    }
}

impl From<Mod> for Mods {
    fn from(only: Mod) -> Self {
        Self::NONE | only
    }
}

impl BitOr<Mod> for Mods {
    type Output = Self;

    fn bitor(self, added: Mod) -> Self {
        self.try_with(added).expect("no instruction has more than eight suffixes")
    }
}

impl BitOr for Mod {
    type Output = Mods;

    fn bitor(self, other: Self) -> Mods {
        Mods::from(self) | other
    }
}

impl fmt::Debug for Mods {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_set().entries(self.iter()).finish()
    }
}
