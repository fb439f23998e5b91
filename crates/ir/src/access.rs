//! Where a memory operation goes, and what is known about it.

use strum::{EnumString, IntoStaticStr, VariantArray};

use crate::{Arith, Type};

/// Where a memory operation goes: to its address operand plus `offset` bytes, in `space`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Access {
    pub space: Space,
    pub offset: i32,
    /// The access is of one `U32`, of which memory holds only the low bytes.
    pub narrow: Option<Narrow>,
    /// Global memory can have any, shared memory any but `ReadOnly`, and the rest `Private`.
    pub sharing: Sharing,
    /// A promise: the address operand, without `offset`, is a multiple of 2 to this power.
    pub align_log2: u8,
    /// A promise: accesses in two different sets touch no common byte. 0 is in no set. In
    /// shared, local and constant memory, set n is the variable at position n - 1, and holds the access.
    pub alias_set: u16,
}

impl From<Space> for Access {
    fn from(space: Space) -> Self {
        Self::new(space, 0)
    }
}

impl Access {
    /// A plain access, with no promises.
    pub const fn new(space: Space, offset: i32) -> Self {
        Self { space, offset, narrow: None, sharing: Sharing::Private, align_log2: 0, alias_set: 0 }
    }

    pub const fn with_offset(self, offset: i32) -> Self {
        Self { offset, ..self }
    }

    pub const fn with_narrow(self, narrow: Option<Narrow>) -> Self {
        Self { narrow, ..self }
    }

    pub const fn with_sharing(self, sharing: Sharing) -> Self {
        Self { sharing, ..self }
    }

    pub const fn with_align_log2(self, align_log2: u8) -> Self {
        Self { align_log2, ..self }
    }

    pub const fn with_alias_set(self, alias_set: u16) -> Self {
        Self { alias_set, ..self }
    }

    /// How many bytes it touches, for `components` values of `ty`.
    pub const fn bytes(self, ty: Type, components: usize) -> u32 {
        match self.narrow {
            Some(narrow) => narrow.bytes(),
            None => ty.bits() / 8 * components as u32,
        }
    }

    /// Whether nothing changes these bytes during the launch.
    pub const fn is_invariant(self) -> bool {
        self.space.is_read_only() || matches!(self.sharing, Sharing::ReadOnly)
    }

    /// Whether the two may touch a common byte, whatever their addresses are.
    pub fn may_alias(self, other: Self) -> bool {
        self.space == other.space
            && (self.alias_set == other.alias_set || self.alias_set == 0 || other.alias_set == 0)
    }
}

/// One or two bytes. A load extends them with zeros or with the sign; to a store that is the same.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, EnumString, IntoStaticStr, VariantArray)]
pub enum Narrow {
    U8,
    S8,
    U16,
    S16,
}

impl Narrow {
    pub const fn bytes(self) -> u32 {
        if matches!(self, Self::U8 | Self::S8) { 1 } else { 2 }
    }

    pub const fn is_signed(self) -> bool {
        matches!(self, Self::S8 | Self::S16)
    }

    /// What a load gives after a store of `word`.
    pub const fn extend(self, word: u32) -> u32 {
        let unused = 32 - 8 * self.bytes();
        if self.is_signed() {
            ((word << unused) as i32 >> unused) as u32
        } else {
            word << unused >> unused
        }
    }
}

/// Who else may use the memory during the launch.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, Hash, EnumString, IntoStaticStr, VariantArray,
)]
#[non_exhaustive]
pub enum Sharing {
    /// Other threads only across a barrier or a fence.
    #[default]
    Private,
    /// Nothing writes it. Loads only.
    ReadOnly,
    /// Any thread of the device, at any time: a relaxed atomic load or store. It is neither removed,
    /// merged nor moved past another such access.
    Coherent,
    /// As `Coherent`, and the host too.
    Volatile,
}

impl Sharing {
    /// Whether the access must happen as it is written.
    pub const fn is_ordered(self) -> bool {
        matches!(self, Self::Coherent | Self::Volatile)
    }
}

/// A kind of memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Space {
    /// Buffers, by 64-bit address.
    Global,
    /// The workgroup's shared variables.
    Shared,
    /// The thread's own arrays.
    Local,
    /// The shader's constant tables. Read only.
    Constant,
    /// The uniform block at this position. Read only.
    Uniform(u8),
    /// The shader's parameters, at the offsets of [`crate::Shader::param_layout`]. Read only.
    Params,
}

impl Space {
    /// The type of an address in the space.
    pub const fn address_type(self) -> Type {
        if matches!(self, Self::Global) { Type::U64 } else { Type::U32 }
    }

    /// Whether a shader can only read it.
    pub const fn is_read_only(self) -> bool {
        matches!(self, Self::Constant | Self::Uniform(_) | Self::Params)
    }
}

/// How an atomic changes memory. All take integers, but for `FAdd`. An atomic is relaxed, and one
/// step for all threads of the device.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, EnumString, IntoStaticStr, VariantArray)]
#[non_exhaustive]
#[warn(missing_docs)]
pub enum AtomicOp {
    /// Adds the operand.
    Add,
    /// Keeps the lesser, without sign.
    UMin,
    /// Keeps the greater, without sign.
    UMax,
    /// Keeps the lesser, with sign.
    SMin,
    /// Keeps the greater, with sign.
    SMax,
    /// Clears the bits that the operand lacks.
    And,
    /// Sets the operand's bits.
    Or,
    /// Flips the operand's bits.
    Xor,
    /// Stores the operand.
    Exchange,
    /// Stores the second operand where memory holds the first.
    CompareExchange,
    /// Adds an `F32` or an `F64`. Denormals may be flushed to zero.
    FAdd,
}

#[doc(hidden)]
impl AtomicOp {
    /// The operation that makes the new value from the old one and the operand, if any does.
    pub const fn arith(self) -> Option<Arith> {
        Some(match self {
            Self::Add => Arith::IAdd,
            Self::UMin => Arith::UMin,
            Self::UMax => Arith::UMax,
            Self::SMin => Arith::SMin,
            Self::SMax => Arith::SMax,
            Self::And => Arith::And,
            Self::Or => Arith::Or,
            Self::Xor => Arith::Xor,
            Self::FAdd => Arith::FAdd,
            Self::Exchange | Self::CompareExchange => return None,
        })
    }
}

/// The threads for which a fence orders memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, EnumString, IntoStaticStr, VariantArray)]
#[non_exhaustive]
#[warn(missing_docs)]
pub enum Scope {
    /// The lanes that run together. They are in step already, so this is also their barrier.
    Subgroup,
    /// The threads of the workgroup.
    Workgroup,
    /// All threads.
    Device,
}
