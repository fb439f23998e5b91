//! The module's types. A value of any type is a flat run of scalars, its *leaves*.

mod declare;
mod memory;

use std::fmt;
use std::ops::{Index, Range};

pub use memory::{Leaf, Packing};
use sassafras_ir::{Sharing, Type};
use spirv::StorageClass;

use crate::ImageInfo;
use crate::error::{Result, invalid, too_large};
use crate::limits::MAX_SCALARS;

/// In place of a count of leaves: no value can have the type.
pub const NO_VALUE: u32 = u32::MAX;
/// Where a count of leaves saturates.
const COUNTLESS: u32 = NO_VALUE - 1;

/// A position in [`Types`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct TypeId(u32);

/// The type of a leaf, with its width in bits. An integer of under 32 bits is kept in a `U32`,
/// extended with zeros.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scalar {
    Bool,
    Int(u8),
    Float(u8),
}

impl Scalar {
    pub const fn ir(self) -> Type {
        match self {
            Self::Bool => Type::Bool,
            Self::Int(64) => Type::U64,
            Self::Int(_) => Type::U32,
            Self::Float(16) => Type::F16,
            Self::Float(32) => Type::F32,
            Self::Float(_) => Type::F64,
        }
    }

    /// Its size in memory, where a boolean is a word.
    pub const fn bytes(self) -> u32 {
        match self {
            Self::Bool => 4,
            Self::Int(bits) | Self::Float(bits) => bits as u32 / 8,
        }
    }

    pub const fn bits(self) -> u32 {
        self.bytes() * 8
    }

    /// The bits that a value can have set.
    pub const fn mask(self) -> u64 {
        if matches!(self, Self::Bool) { 1 } else { u64::MAX >> (64 - self.bits()) }
    }
}

impl fmt::Display for Scalar {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Bool => f.write_str("boolean"),
            Self::Int(bits) => write!(f, "{bits}-bit integer"),
            Self::Float(bits) => write!(f, "{bits}-bit float"),
        }
    }
}

#[derive(Clone, Debug)]
pub enum Kind {
    /// `void`, or the type of a function.
    Void,
    Scalar,
    Vector(TypeId, u32),
    /// The type of a column, and how many there are.
    Matrix(TypeId, u32),
    /// A runtime array has no count.
    Array(TypeId, Option<u32>),
    Struct(Range<usize>),
    /// The pointee is an id, since it may be declared later.
    Pointer(StorageClass, u32),
    Image(ImageInfo, ImageUse),
    SampledImage(ImageInfo),
    Sampler,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ImageUse {
    Sampled,
    Storage,
}

#[derive(Clone, Debug)]
pub struct TypeData {
    pub id: u32,
    pub kind: Kind,
    /// It is a signed integer, or a vector of them.
    pub signed: bool,
    /// Its leaves, up to [`COUNTLESS`]; or [`NO_VALUE`].
    pub scalars: u32,
    /// Its `ArrayStride`.
    pub stride: Option<u32>,
    /// Its size and alignment where the module declares no layout. The size saturates.
    pub bytes: u32,
    pub align: u32,
    first_leaf: usize,
    depth: u32,
}

#[derive(Clone, Copy, Debug)]
pub struct Member {
    pub ty: TypeId,
    /// The leaves before it.
    pub first_scalar: u32,
    /// `Private`, unless it is decorated as `Coherent` or `Volatile`.
    pub sharing: Sharing,
    /// Its offset where the module declares no layout.
    natural_offset: u32,
    offset: Option<u32>,
    matrix_stride: u32,
    row_major: bool,
}

#[derive(Default)]
pub struct Types {
    all: Vec<TypeData>,
    members: Vec<Member>,
    leaves: Vec<Scalar>,
}

impl Index<TypeId> for Types {
    type Output = TypeData;

    fn index(&self, ty: TypeId) -> &TypeData {
        &self.all[ty.0 as usize]
    }
}

impl Types {
    /// The scalars of a value of the type.
    #[inline]
    pub fn leaves(&self, ty: TypeId) -> Result<&[Scalar]> {
        let data = &self[ty];
        if data.scalars > MAX_SCALARS {
            return Err(no_value(data));
        }
        Ok(&self.leaves[data.first_leaf..][..data.scalars as usize])
    }

    /// The type of the first scalar of a value.
    pub fn scalar(&self, ty: TypeId) -> Result<Scalar> {
        let first = self.leaves(ty)?.first().copied();
        first.ok_or_else(|| invalid!("the type %{} holds no number", self[ty].id))
    }

    /// Empty for all but a struct.
    pub fn members(&self, ty: TypeId) -> &[Member] {
        match &self[ty].kind {
            Kind::Struct(members) => &self.members[members.clone()],
            _ => &[],
        }
    }

    /// The element type and the count of a vector, a matrix or an array.
    pub fn elements(&self, ty: TypeId) -> Option<(TypeId, Option<u32>)> {
        match self[ty].kind {
            Kind::Vector(element, count) | Kind::Matrix(element, count) => {
                Some((element, Some(count)))
            }
            Kind::Array(element, count) => Some((element, count)),
            _ => None,
        }
    }

    /// The type of one part of a composite, and how many leaves come before it.
    pub fn part(&self, ty: TypeId, index: u32) -> Result<(TypeId, u32)> {
        match (self.elements(ty), self.members(ty).get(index as usize)) {
            (Some((element, Some(count))), _) if index < count => {
                Ok((element, index.saturating_mul(self[element].scalars)))
            }
            (_, Some(member)) => Ok((member.ty, member.first_scalar)),
            _ => Err(invalid!("the type %{} has no part {index}", self[ty].id)),
        }
    }

    /// The columns and the rows of a matrix.
    pub fn shape(&self, ty: TypeId) -> Option<(usize, usize)> {
        let Kind::Matrix(column, columns) = self[ty].kind else { return None };
        Some((columns as usize, self[column].scalars as usize))
    }
}

#[cold]
fn no_value(data: &TypeData) -> Box<sassafras_ir::Problem> {
    if data.scalars == NO_VALUE {
        return invalid!("no value can have the type %{}", data.id);
    }
    let more = if data.scalars == COUNTLESS { " or more" } else { "" };
    too_large!("a value has {} scalars{more}; the limit is {MAX_SCALARS}", data.scalars)
}
