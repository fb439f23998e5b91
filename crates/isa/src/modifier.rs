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
    U8, S8, U16, S16, U32, S32, U64, S64, F16, F32, F64, FromF16, FromF32, FromF64, SignedA, SignedB,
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
    // A comparison gives 1.0 for true.
    Bf,
    // A product is divided or multiplied by 2, 4 or 8.
    D2, D4, D8, M2, M4, M8,
    // Transcendental functions.
    Cos, Sin, Ex2, Lg2, Rcp, Rsq, Sqrt, Tanh, Rcp64h, Rsq64h,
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
    // Interpolation, and facts of a pixel.
    Pass, Centroid, Offset, Covmask, MyIndex,
    // An image's shape. The default has two dimensions.
    Dim1, Dim3, Cube, Buffer, Array,
    // The level is zero, biased, given, clamped, or biased and clamped.
    Lz, Lb, Ll, Lc, Lblc,
    // One offset, an offset for each gathered texel, depth comparison, multisampling, and clamping.
    Aoffi, Ptp, Dc, Ms, Cl,
    // Take the quad to be whole; skip helper lanes; split at most four words evenly between the vectors.
    Ndv, Nodep, Scr,
    // Queries.
    Samples, Position,
    // Storage images.
    Raw, Ba, Trap,
}

/// A set of suffixes, one bit for each. It is quicker to compare than [`Mods`], and larger.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct ModBits([u64; 3]);

const _: () = assert!(Mod::VARIANTS.len() <= 8 * size_of::<ModBits>());

impl ModBits {
    pub const NONE: Self = Self([0; 3]);

    pub const fn with(mut self, added: Mod) -> Self {
        self.0[added as usize / 64] |= 1 << (added as usize % 64);
        self
    }

    pub const fn with_all(mut self, mut added: &[Mod]) -> Self {
        while let [first, rest @ ..] = added {
            (self, added) = (self.with(*first), rest);
        }
        self
    }

    pub fn among(self, others: Self) -> Self {
        Self(std::array::from_fn(|word| self.0[word] & others.0[word]))
    }

    pub fn without(self, others: Self) -> Self {
        Self(std::array::from_fn(|word| self.0[word] & !others.0[word]))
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
    pub(crate) fn bits(self) -> ModBits {
        self.iter().fold(ModBits::NONE, ModBits::with)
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
