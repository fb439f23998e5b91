//! Operations on images, and the order of their operands.
//!
//! An image is named by a `U32` handle: its index in the low 20 bits, and a sampler's above them.
//! The formats and the sampler's state are not known to the shader.

use strum::{EnumString, IntoStaticStr, VariantArray};

use crate::{AtomicOp, Sharing, Type};

/// An operation on an image. Its operands are the fields of [`ImageArgs`], in that order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Image {
    pub op: ImageOp,
    pub dim: Dim,
    /// The image has layers.
    pub array: bool,
    pub lod: Lod,
    /// With `Implicit`, `Bias` and `Gradients`: an operand bounds the level from below.
    pub min_lod: bool,
    pub offsets: Offsets,
    /// With `Sample` and `Gather`: each texel is compared with a reference, and counts as 0 or 1.
    pub compare: bool,
    /// With `Load` and `Store`.
    pub sharing: Sharing,
}

/// What is done to an image. A texel is four `F32` or four `U32`, as the format has it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, IntoStaticStr)]
#[non_exhaustive]
pub enum ImageOp {
    /// Gives a filtered texel, or with a comparison one `F32`.
    Sample,
    /// Gives this channel of the four texels that a linear filter would blend in level 0.
    Gather(u8),
    /// Gives the texel at integer coordinates, with no sampler. Outside the image its channels are zero.
    Fetch,
    /// Gives the level's extent along each axis, which for a cube are two, and then the layers.
    Size,
    /// Gives the number of levels.
    Levels,
    /// Gives the number of samples of each texel.
    Samples,
    /// Gives two `F32`: the level that `Sample` would read, and that level before it is clamped. It
    /// takes no layer.
    QueryLod,
    /// As `Fetch`, of a storage image.
    Load,
    /// Writes a texel of a storage image. Outside the image it does nothing.
    Store,
    /// Changes a storage image's one-channel texel, and gives the old value.
    Atomic(AtomicOp),
}

/// The shape of an image. As a storage image, a cube is an array of `D2` with six layers each.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, EnumString, IntoStaticStr, VariantArray)]
#[non_exhaustive]
pub enum Dim {
    D1,
    D2,
    D3,
    /// Sampled by a direction of any length.
    Cube,
    /// A texel buffer.
    Buffer,
    /// 2D, with several samples for each texel and one level.
    Multisampled,
}

impl Dim {
    /// How many coordinates name a point.
    pub const fn axes(self) -> usize {
        match self {
            Self::D1 | Self::Buffer => 1,
            Self::D2 | Self::Multisampled => 2,
            Self::D3 | Self::Cube => 3,
        }
    }
}

/// Where the mip level comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Lod {
    /// Level 0, or the operation has no level.
    Zero,
    /// From an operand: an `F32` for `Sample`, and a `U32` for `Fetch` and `Size`.
    Explicit,
    /// From how the coordinates change across the quad. Fragment shaders only.
    Implicit,
    /// As `Implicit`, plus an `F32` operand.
    Bias,
    /// From each coordinate's change along x, then each one's along y. The hardware has this only for
    /// `D1` and `D2` with no comparison and no `min_lod`; [`crate::Builder::image`] lowers the rest.
    Gradients,
}

/// Signed whole texels that are added to the coordinates: -8 to 7, and for `Gather` -32 to 31.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Offsets {
    None,
    /// One for each axis.
    One,
    /// `Gather` only: x and y for each result, which is the last texel of a gather at that offset.
    Four,
}

/// The operands of an [`Image`], by role. Those that it lacks are empty.
#[derive(Clone, Copy, Debug)]
pub struct ImageArgs<'a, T> {
    /// One `U32`.
    pub handle: &'a [T],
    /// `F32` where a sampler is used, else `U32`.
    pub coordinates: &'a [T],
    /// One `U32`, which a sampler clamps to the last layer.
    pub layer: &'a [T],
    /// One `U32`.
    pub sample: &'a [T],
    /// The level, the bias or the gradients.
    pub lod: &'a [T],
    /// One `F32`.
    pub min_lod: &'a [T],
    /// `U32` each.
    pub offsets: &'a [T],
    /// One `F32`.
    pub reference: &'a [T],
    /// The texel to store, or the operands of an atomic.
    pub data: &'a [T],
}

/// The number of fields of [`ImageArgs`].
const ROLES: usize = 9;

impl<T> Default for ImageArgs<'_, T> {
    fn default() -> Self {
        Self::from_roles([&[]; ROLES])
    }
}

impl<'a, T> ImageArgs<'a, T> {
    pub const fn from_roles(roles: [&'a [T]; ROLES]) -> Self {
        let [handle, coordinates, layer, sample, lod, min_lod, offsets, reference, data] = roles;
        Self { handle, coordinates, layer, sample, lod, min_lod, offsets, reference, data }
    }

    /// The fields in order.
    pub const fn roles(&self) -> [&'a [T]; ROLES] {
        let Self { handle, coordinates, layer, sample, lod, min_lod, offsets, reference, data } =
            *self;
        [handle, coordinates, layer, sample, lod, min_lod, offsets, reference, data]
    }
}

impl Image {
    /// Where the sampler's index starts in a handle.
    pub const SAMPLER_SHIFT: u32 = 20;

    /// The operation with no optional operand. `QueryLod` is `Implicit`, and all others `Zero`.
    pub const fn new(op: ImageOp, dim: Dim, array: bool) -> Self {
        let lod = if matches!(op, ImageOp::QueryLod) { Lod::Implicit } else { Lod::Zero };
        Self {
            op,
            dim,
            array,
            lod,
            min_lod: false,
            offsets: Offsets::None,
            compare: false,
            sharing: Sharing::Private,
        }
    }

    pub const fn with_lod(self, lod: Lod) -> Self {
        Self { lod, ..self }
    }

    pub const fn uses_sampler(self) -> bool {
        matches!(self.op, ImageOp::Sample | ImageOp::Gather(_) | ImageOp::QueryLod)
    }

    /// Whether it asks only about the image as a whole.
    pub const fn is_query(self) -> bool {
        matches!(self.op, ImageOp::Size | ImageOp::Levels | ImageOp::Samples)
    }

    /// Whether the hardware can take [`Lod::Gradients`] with the other operands.
    pub const fn has_native_gradients(self) -> bool {
        matches!(self.dim, Dim::D1 | Dim::D2) && !self.compare && !self.min_lod
    }

    pub const fn uses_quad(self) -> bool {
        matches!(self.lod, Lod::Implicit | Lod::Bias)
    }

    pub const fn writes(self) -> bool {
        matches!(self.op, ImageOp::Store | ImageOp::Atomic(_))
    }

    /// Whether it reads texels that can change during the launch. A texel buffer may also be a buffer
    /// in global memory.
    pub const fn reads_storage(self) -> bool {
        matches!(self.op, ImageOp::Load | ImageOp::Atomic(_))
            && !matches!(self.sharing, Sharing::ReadOnly)
    }

    pub const fn result_count(self) -> usize {
        match self.op {
            ImageOp::Store => 0,
            ImageOp::Sample if self.compare => 1,
            ImageOp::Levels | ImageOp::Samples | ImageOp::Atomic(_) => 1,
            ImageOp::QueryLod => 2,
            ImageOp::Size if matches!(self.dim, Dim::Cube) => 2 + self.array as usize,
            ImageOp::Size => self.dim.axes() + self.array as usize,
            ImageOp::Sample | ImageOp::Gather(_) | ImageOp::Fetch | ImageOp::Load => 4,
        }
    }

    /// The type and the number of the operands in each role. `data` is the type of a texel's channel.
    pub fn operand_shapes(self, data: Type) -> [(Type, usize); ROLES] {
        let point = if self.uses_sampler() { Type::F32 } else { Type::U32 };
        let axes = if self.is_query() { 0 } else { self.dim.axes() };
        let has_layer = self.array && axes > 0 && self.op != ImageOp::QueryLod;
        let lod = match self.lod {
            Lod::Zero | Lod::Implicit => 0,
            Lod::Explicit | Lod::Bias => 1,
            Lod::Gradients => 2 * axes,
        };
        let offsets = match self.offsets {
            Offsets::None => 0,
            Offsets::One => axes,
            Offsets::Four => 8,
        };
        let values = match self.op {
            ImageOp::Store => 4,
            ImageOp::Atomic(op) => 1 + usize::from(op == AtomicOp::CompareExchange),
            _ => 0,
        };
        [
            (Type::U32, 1),
            (point, axes),
            (Type::U32, has_layer.into()),
            (Type::U32, (self.dim == Dim::Multisampled && axes > 0).into()),
            (point, lod),
            (Type::F32, self.min_lod.into()),
            (Type::U32, offsets),
            (Type::F32, self.compare.into()),
            (data, values),
        ]
    }

    /// Sorts an instruction's arguments by role. If there are too few, the last roles come short.
    pub fn split<T>(self, mut args: &[T]) -> ImageArgs<'_, T> {
        ImageArgs::from_roles(self.operand_shapes(Type::U32).map(|(_, count)| {
            let own;
            (own, args) = args.split_at(count.min(args.len()));
            own
        }))
    }
}
