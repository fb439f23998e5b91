//! What a shader takes and gives: parameters, inputs and outputs.

use strum::{EnumString, IntoStaticStr, VariantArray};

use crate::{Pos, Type};

/// A value that the launch gives to every invocation.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Param {
    pub name: String,
    pub ty: ParamType,
    pub bytes: u32,
    /// A promise: the value of a `Ptr` is a multiple of 2 to this power.
    pub align_log2: u8,
}

impl Param {
    /// A parameter that is one value. [`crate::Shader::add_param_block`] makes a block.
    pub fn new(name: impl Into<String>, ty: ParamType) -> Self {
        Self { name: name.into(), ty, bytes: ty.value_type().bits() / 8, align_log2: 0 }
    }
}

/// What a parameter is to the caller.
#[derive(Clone, Copy, Debug, PartialEq, Eq, EnumString, IntoStaticStr, VariantArray)]
#[non_exhaustive]
pub enum ParamType {
    U32,
    I32,
    U64,
    I64,
    F32,
    /// A global address.
    Ptr,
    /// The 32-bit handle of an image, of a sampler, or of both.
    Texture,
    F64,
    /// Bytes that loads read, at offsets that may vary.
    Block,
}

impl ParamType {
    /// What the parameter is inside the shader. A block is its address.
    pub const fn value_type(self) -> Type {
        match self {
            Self::U32 | Self::I32 | Self::Texture | Self::Block => Type::U32,
            Self::F64 => Type::F64,
            Self::U64 | Self::I64 | Self::Ptr => Type::U64,
            Self::F32 => Type::F32,
        }
    }
}

/// A vertex attribute, or a value that a fragment gets from the vertices.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Input {
    pub name: String,
    pub location: u8,
    /// The first of the location's four components that it takes.
    pub component: u8,
    /// `F32` or `U32`. A fragment shader's `U32` input is flat.
    pub ty: Type,
    /// 1 to 4.
    pub components: u8,
    /// Ignored in a vertex shader.
    pub interpolation: Interpolation,
    /// Ignored in a vertex shader, and for a flat input.
    pub sampling: Sampling,
    pub pos: Option<Pos>,
}

impl Input {
    /// From component 0 on, at the pixel's centre: with perspective if it is `F32`, and else flat.
    pub fn new(name: impl Into<String>, location: u8, ty: Type, components: u8) -> Self {
        let interpolation =
            if ty == Type::F32 { Interpolation::Perspective } else { Interpolation::Flat };
        let (name, sampling) = (name.into(), Sampling::Center);
        Self { name, location, component: 0, ty, components, interpolation, sampling, pos: None }
    }
}

/// Where in its pixel a fragment's input is interpolated.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, EnumString, IntoStaticStr, VariantArray)]
#[non_exhaustive]
pub enum Sampling {
    /// At the fragment's position.
    #[default]
    Center,
    /// Somewhere that the primitive covers.
    Centroid,
    /// At the sample, which is the centroid of a shader with [`crate::Modes::PER_SAMPLE`].
    Sample,
}

/// How a fragment's input follows from the vertices' outputs.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, EnumString, IntoStaticStr, VariantArray)]
#[non_exhaustive]
pub enum Interpolation {
    /// Linear in clip space.
    #[default]
    Perspective,
    /// Linear on the screen.
    Linear,
    /// One vertex's value.
    Flat,
}

/// Something that a vertex or fragment shader returns.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Output {
    pub name: String,
    pub kind: OutputKind,
    /// The first of a location's four components that it takes. 0 for the other kinds.
    pub component: u8,
    /// `F32` or `U32`.
    pub ty: Type,
    /// 1 to 4.
    pub components: u8,
    pub pos: Option<Pos>,
}

impl Output {
    /// From component 0 on.
    pub fn new(name: impl Into<String>, kind: OutputKind, ty: Type, components: u8) -> Self {
        Self { name: name.into(), kind, component: 0, ty, components, pos: None }
    }
}

/// Where an output goes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum OutputKind {
    /// A vertex's output location, or a fragment's render target.
    Location(u8),
    /// The vertex's position in clip space: four `F32`.
    Position,
    /// The fragment's depth: one `F32`.
    Depth,
    /// The samples that the fragment may write: one `U32`.
    SampleMask,
    /// The size of the vertex's point: one `F32`.
    PointSize,
    /// The layer of the vertex's primitive: one `U32`.
    Layer,
    /// The viewport of the vertex's primitive: one `U32`.
    ViewportIndex,
    /// One `F32`, in one of the eight places that clip and cull distances share.
    ClipDistance(u8),
    /// As `ClipDistance`.
    CullDistance(u8),
}

impl OutputKind {
    /// The type and the components of every output of the kind. `None` for a location.
    pub const fn shape(self) -> Option<(Type, u8)> {
        match self {
            Self::Location(_) => None,
            Self::Position => Some((Type::F32, 4)),
            Self::Depth | Self::PointSize | Self::ClipDistance(_) | Self::CullDistance(_) => {
                Some((Type::F32, 1))
            }
            Self::SampleMask | Self::Layer | Self::ViewportIndex => Some((Type::U32, 1)),
        }
    }
}
