//! Variables, pointers, and all that goes through them.
//!
//! A pointer is no value of portable IR. It is known at translation time what it points into, and it
//! only becomes scalars where SPIR-V chooses between pointers or stores one.

mod access;
mod atomics;
mod default_layout;
mod descriptors;
mod members;
mod pointers;
mod resources;
mod root;
mod shared;
mod transfer;
mod variables;

use arrayvec::ArrayVec;
pub use root::Root;
use sassafras_ir::{Access, Image, Sharing, Source};
pub use variables::{Declaration, Variables};

use crate::types::{Packing, TypeId};

#[derive(Clone, Copy)]
pub struct Pointer {
    pub pointee: TypeId,
    pub target: Target,
}

#[derive(Clone, Copy)]
pub enum Target {
    /// In a variable that is kept as scalars.
    Scalars(Selection),
    /// A struct whose members each have their own home. Their pointers start at this position.
    Members(u32),
    Memory(Address),
    /// Descriptors of the resource at this position, from an index on; or the buffer of that one.
    Descriptor {
        resource: u32,
        index: Source,
    },
    PushConstants,
    /// By its position in [`Variables::texels`].
    Texel(u32),
}

/// Some of a variable's scalars: those from `first + index * stride` on.
#[derive(Clone, Copy)]
pub struct Selection {
    /// By its position in [`Variables::split`].
    pub variable: u32,
    pub first: u32,
    pub index: Option<(Source, u32)>,
}

/// The bytes from `base + access.offset` on, and with bounds checks `checked` bytes further.
#[derive(Clone, Copy)]
pub struct Address {
    pub access: Access,
    pub base: Source,
    pub packing: Packing,
    /// The bytes from the start of the buffer to its end.
    pub size: Source,
    /// With bounds checks `base` stays the start of the buffer, and this takes the indices.
    pub checked: Option<Source>,
}

/// A texel of a storage image, for an atomic.
#[derive(Clone)]
pub struct Texel {
    pub image: Image,
    pub handle: Source,
    pub coordinates: ArrayVec<Source, 4>,
    pub sample: Source,
}

/// The widest access is 16 bytes, so no greater alignment matters.
const MAX_ALIGN_LOG2: u8 = 4;

/// The alignment of every multiple of `bytes`, as a power of two.
fn align_log2(bytes: u32) -> u8 {
    MAX_ALIGN_LOG2.min(bytes.trailing_zeros() as u8)
}

/// `own`, unless `wanted` orders accesses more than it does.
pub fn stricter(own: Sharing, wanted: Sharing) -> Sharing {
    if wanted.is_ordered() && own != Sharing::Volatile { wanted } else { own }
}

impl Address {
    fn new(access: Access, base: Source, packing: Packing) -> Self {
        Self { access, base, packing, size: u32::MAX.into(), checked: None }
    }
}
