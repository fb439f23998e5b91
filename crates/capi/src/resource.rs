//! The bindings that a SPIR-V module declares.

use std::ffi::c_char;

use sassafras::spirv::{ImageInfo, Resource, ResourceKind};

use crate::foreign::{self, Strings, struct_size};

/// A block that shaders only read.
pub const SASSAFRAS_RESOURCE_UNIFORM_BUFFER: u32 = 1;
/// A block that shaders may write.
pub const SASSAFRAS_RESOURCE_STORAGE_BUFFER: u32 = 2;
/// A sampler without an image.
pub const SASSAFRAS_RESOURCE_SAMPLER: u32 = 3;
/// An image to sample or fetch from, without a sampler.
pub const SASSAFRAS_RESOURCE_SAMPLED_IMAGE: u32 = 4;
/// An image with its sampler.
pub const SASSAFRAS_RESOURCE_COMBINED_IMAGE_SAMPLER: u32 = 5;
/// An image that shaders may write.
pub const SASSAFRAS_RESOURCE_STORAGE_IMAGE: u32 = 6;
/// A buffer of formatted texels to fetch from.
pub const SASSAFRAS_RESOURCE_UNIFORM_TEXEL_BUFFER: u32 = 7;
/// A buffer of formatted texels that shaders may write.
pub const SASSAFRAS_RESOURCE_STORAGE_TEXEL_BUFFER: u32 = 8;
/// An image that a fragment reads at its own position.
pub const SASSAFRAS_RESOURCE_INPUT_ATTACHMENT: u32 = 9;

const KINDS: [(u32, ResourceKind); 9] = [
    (SASSAFRAS_RESOURCE_UNIFORM_BUFFER, ResourceKind::UniformBuffer),
    (SASSAFRAS_RESOURCE_STORAGE_BUFFER, ResourceKind::StorageBuffer),
    (SASSAFRAS_RESOURCE_SAMPLER, ResourceKind::Sampler),
    (SASSAFRAS_RESOURCE_SAMPLED_IMAGE, ResourceKind::SampledImage),
    (SASSAFRAS_RESOURCE_COMBINED_IMAGE_SAMPLER, ResourceKind::CombinedImageSampler),
    (SASSAFRAS_RESOURCE_STORAGE_IMAGE, ResourceKind::StorageImage),
    (SASSAFRAS_RESOURCE_UNIFORM_TEXEL_BUFFER, ResourceKind::UniformTexelBuffer),
    (SASSAFRAS_RESOURCE_STORAGE_TEXEL_BUFFER, ResourceKind::StorageTexelBuffer),
    (SASSAFRAS_RESOURCE_INPUT_ATTACHMENT, ResourceKind::InputAttachment),
];

/// The image has layers.
pub const SASSAFRAS_IMAGE_ARRAYED: u32 = 1;
/// It has several samples for each texel.
pub const SASSAFRAS_IMAGE_MULTISAMPLED: u32 = 2;
/// It is declared as a depth image.
pub const SASSAFRAS_IMAGE_DEPTH: u32 = 4;
/// Its texels are integers, not floats.
pub const SASSAFRAS_IMAGE_INTEGER: u32 = 8;
/// Those integers are signed.
pub const SASSAFRAS_IMAGE_SIGNED: u32 = 16;

/// What one binding of a SPIR-V module must hold, after specialization. A field that its kind lacks
/// is zero.
#[repr(C)]
pub struct SassafrasResource {
    /// The size of this struct.
    pub struct_size: u32,
    /// Its `DescriptorSet` decoration.
    pub set: u32,
    /// Its `Binding` decoration.
    pub binding: u32,
    /// One of `SASSAFRAS_RESOURCE_*`.
    pub kind: u32,
    /// How many descriptors it has; 0 for an array of no fixed size.
    pub count: u32,
    /// For buffers: the size of the block, without any runtime array at its end.
    pub bytes: u32,
    /// For buffers: the stride of that runtime array; 0 if there is none.
    pub element_bytes: u32,
    /// For images and texel buffers: SPIR-V's number for the `Dim`, such as 1 for 2D.
    pub image_dim: u32,
    /// Likewise, its number for the `Image Format`; 0 if unknown.
    pub image_format: u32,
    /// Likewise, a set of `SASSAFRAS_IMAGE_*`.
    pub image_flags: u32,
    /// The variable's name, or its block's, or else one made from the set and the binding.
    pub name: *const c_char,
}

impl SassafrasResource {
    pub(crate) fn new(resource: &Resource, strings: &mut Strings) -> Self {
        let &Resource { set, binding, kind, count, bytes, element_bytes, image, .. } = resource;
        Self {
            struct_size: struct_size::<Self>(),
            set,
            binding,
            kind: foreign::number(&KINDS, kind),
            count: count.unwrap_or(0),
            bytes,
            element_bytes,
            image_dim: image.map_or(0, |image| image.dim),
            image_format: image.map_or(0, |image| image.format),
            image_flags: image.map_or(0, image_flags),
            name: strings.keep(&resource.name),
        }
    }
}

fn image_flags(image: ImageInfo) -> u32 {
    foreign::flags([
        (image.arrayed, SASSAFRAS_IMAGE_ARRAYED),
        (image.multisampled, SASSAFRAS_IMAGE_MULTISAMPLED),
        (image.depth, SASSAFRAS_IMAGE_DEPTH),
        (image.integer, SASSAFRAS_IMAGE_INTEGER),
        (image.signed, SASSAFRAS_IMAGE_SIGNED),
    ])
}
