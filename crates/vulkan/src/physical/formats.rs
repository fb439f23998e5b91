//! The formats of images and texel buffers, and what can be done with each.

use ash::vk::{self, FormatFeatureFlags as Can, ImageUsageFlags as Usage};
use sassafras_device::{self as backend, Allocation, Channel};

use super::PhysicalDevice;
use super::limits::{MAX_IMAGE_LAYERS, MAX_IMAGE_SIDE, MAX_VOLUME_SIDE};
use crate::error::{Result, explain};

#[derive(Clone, Copy)]
pub struct Format {
    pub stored: backend::Format,
    /// Red and blue have changed places, which a view's swizzle undoes. Stores have no swizzle.
    is_swapped: bool,
}

impl Format {
    pub fn new(format: vk::Format) -> Result<Self> {
        Self::find(format).ok_or_else(|| {
            explain(
                vk::Result::ERROR_FORMAT_NOT_SUPPORTED,
                format_args!("no image can be {format:?}"),
            )
        })
    }

    fn find(format: vk::Format) -> Option<Self> {
        let (stored, is_swapped) = match format {
            vk::Format::B8G8R8A8_UNORM => (vk::Format::R8G8B8A8_UNORM, true),
            vk::Format::B8G8R8A8_SRGB => (vk::Format::R8G8B8A8_SRGB, true),
            _ => (format, false),
        };
        Some(Self { stored: backend::Format::from_vulkan(stored.as_raw())?, is_swapped })
    }

    pub fn bytes(self) -> u64 {
        self.stored.bytes() as u64
    }

    /// The stored channels that hold red, green, blue and alpha.
    pub fn channels(self) -> [Channel; 4] {
        self.in_stored_order([Channel::R, Channel::G, Channel::B, Channel::A])
    }

    pub fn encode(self, colour: [u32; 4]) -> Vec<u8> {
        let mut texel = vec![0; self.stored.bytes()];
        self.stored.encode(self.in_stored_order(colour), &mut texel);
        texel
    }

    fn in_stored_order<T>(self, [red, green, blue, alpha]: [T; 4]) -> [T; 4] {
        if self.is_swapped { [blue, green, red, alpha] } else { [red, green, blue, alpha] }
    }

    fn properties(self) -> vk::FormatProperties {
        use vk::Format as Name;
        let name = Name::from_raw(self.stored.vulkan());
        let is_depth = matches!(name, Name::D16_UNORM | Name::D32_SFLOAT);
        let is_plain = !is_depth && name != Name::R8G8B8A8_SRGB;
        let when = |condition, flags| if condition { flags } else { Can::empty() };
        let (stores, atomics) =
            (is_plain && !self.is_swapped, matches!(name, Name::R32_UINT | Name::R32_SINT));
        let image = Can::SAMPLED_IMAGE
            | Can::TRANSFER_SRC
            | Can::TRANSFER_DST
            | when(!self.stored.is_integer(), Can::SAMPLED_IMAGE_FILTER_LINEAR)
            | when(stores, Can::STORAGE_IMAGE)
            | when(atomics, Can::STORAGE_IMAGE_ATOMIC);
        let buffer_features = when(is_plain, Can::UNIFORM_TEXEL_BUFFER)
            | when(stores, Can::STORAGE_TEXEL_BUFFER)
            | when(atomics, Can::STORAGE_TEXEL_BUFFER_ATOMIC);
        vk::FormatProperties {
            linear_tiling_features: image,
            optimal_tiling_features: image,
            buffer_features,
        }
    }
}

impl PhysicalDevice {
    pub fn format_properties(&self, format: vk::Format) -> vk::FormatProperties {
        let format = Format::find(format).filter(|_| !self.settings.target.takes_cubins());
        format.map(Format::properties).unwrap_or_default()
    }

    pub fn image_format_properties(
        &self,
        info: &vk::PhysicalDeviceImageFormatInfo2,
    ) -> Result<vk::ImageFormatProperties> {
        use vk::ImageCreateFlags as Flags;
        let features = self.format_properties(info.format).optimal_tiling_features;
        let mut usage = Usage::SAMPLED | Usage::TRANSFER_SRC | Usage::TRANSFER_DST;
        if features.contains(Can::STORAGE_IMAGE) || info.flags.contains(Flags::EXTENDED_USAGE) {
            usage |= Usage::STORAGE;
        }
        let flags =
            Flags::MUTABLE_FORMAT | Flags::CUBE_COMPATIBLE | Flags::ALIAS | Flags::EXTENDED_USAGE;
        if features.is_empty() || !usage.contains(info.usage) || !flags.contains(info.flags) {
            return Err(vk::Result::ERROR_FORMAT_NOT_SUPPORTED);
        }
        let ([width, height, depth], max_array_layers) = match info.ty {
            vk::ImageType::TYPE_1D => ([MAX_IMAGE_SIDE, 1, 1], MAX_IMAGE_LAYERS),
            vk::ImageType::TYPE_2D => ([MAX_IMAGE_SIDE, MAX_IMAGE_SIDE, 1], MAX_IMAGE_LAYERS),
            _ => ([MAX_VOLUME_SIDE; 3], 1),
        };
        Ok(vk::ImageFormatProperties {
            max_extent: vk::Extent3D { width, height, depth },
            max_mip_levels: width.ilog2() + 1,
            max_array_layers,
            sample_counts: vk::SampleCountFlags::TYPE_1,
            max_resource_size: Allocation::MAX_BYTES as u64,
        })
    }
}
