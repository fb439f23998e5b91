//! What a module asks of whoever launches it.

use crate::Layout;

/// What a SPIR-V module declares, after specialization, and where the shader looks for it.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Reflection {
    /// The caller's layout, or else the default one.
    pub layout: Layout,
    /// One for each binding that the entry point or a function that it calls names, even in code that
    /// specialization makes dead. They are ordered by set and then by binding.
    pub resources: Vec<Resource>,
    /// Where the last push constant ends; 0 if there are none.
    pub push_constant_bytes: u32,
    /// The id of each specialization constant, with the bits that it got, ordered by id.
    pub specialization: Vec<(u32, u64)>,
}

/// One binding of a module.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Resource {
    /// The variable's name, or its block's, or else one made from the set and the binding.
    pub name: String,
    /// Its `DescriptorSet` decoration.
    pub set: u32,
    /// Its `Binding` decoration.
    pub binding: u32,
    /// Its descriptor type.
    pub kind: ResourceKind,
    /// How many descriptors it has; `None` for an array of no fixed size.
    pub count: Option<u32>,
    /// The size of a buffer's block, without any runtime array at its end.
    pub bytes: u32,
    /// The stride of that runtime array; 0 if there is none.
    pub element_bytes: u32,
    /// What an image's type says; `None` for a buffer or a sampler.
    pub image: Option<ImageInfo>,
}

/// A descriptor type of Vulkan.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ResourceKind {
    /// A block that shaders only read. It may be dynamic or inline.
    UniformBuffer,
    /// A block that shaders may write. It may be dynamic.
    StorageBuffer,
    /// A sampler without an image.
    Sampler,
    /// An image to sample or fetch from, without a sampler.
    SampledImage,
    /// An image with its sampler, or the two as separate variables on one binding.
    CombinedImageSampler,
    /// An image that shaders may write.
    StorageImage,
    /// A buffer of formatted texels to fetch from.
    UniformTexelBuffer,
    /// A buffer of formatted texels that shaders may write.
    StorageTexelBuffer,
    /// An image that a fragment reads at its own position.
    InputAttachment,
}

/// The operands of an `OpTypeImage`. Enumerants are SPIR-V's numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct ImageInfo {
    /// Its `Dim`: 0 for 1D, 1 for 2D, 2 for 3D, 3 for a cube, 5 for a buffer, 6 for subpass data.
    pub dim: u32,
    /// It has layers.
    pub arrayed: bool,
    /// It has several samples for each texel.
    pub multisampled: bool,
    /// It is declared as a depth image.
    pub depth: bool,
    /// Its `Image Format`: 0 if unknown.
    pub format: u32,
    /// Its texels are integers, not floats.
    pub integer: bool,
    /// Those integers are signed.
    pub signed: bool,
}
