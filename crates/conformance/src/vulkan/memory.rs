//! Buffers, images and samplers on a device whose first type of memory the host can map.

use std::{ptr, slice};

use anyhow::Result;
use ash::{Device, vk};
use spirv::Dim;

use super::device::Scope;
use crate::inputs::{Image, Sampler};

/// A buffer that stays mapped for as long as its scope lives.
#[derive(Clone, Copy)]
pub struct Mapped {
    pub raw: vk::Buffer,
    pub address: u64,
    host: *mut u8,
    length: usize,
}

impl Mapped {
    pub fn write(&self, bytes: &[u8]) {
        assert_eq!(bytes.len(), self.length);
        // SAFETY: the mapping has that length, and no command is running.
        unsafe { ptr::copy_nonoverlapping(bytes.as_ptr(), self.host, self.length) }
    }

    pub fn read(&self) -> Vec<u8> {
        // SAFETY: as in `write`.
        unsafe { slice::from_raw_parts(self.host, self.length) }.to_vec()
    }
}

/// An image on the device, with a buffer that holds its texels before and after the run.
#[derive(Clone, Copy)]
pub struct Placed {
    pub texels: Mapped,
    /// Null for a texel buffer, as `view` is.
    raw: vk::Image,
    pub view: vk::ImageView,
    pub buffer_view: vk::BufferView,
}

fn aspect(image: &Image) -> vk::ImageAspectFlags {
    if image.format.is_depth() { vk::ImageAspectFlags::DEPTH } else { vk::ImageAspectFlags::COLOR }
}

fn whole(image: &Image) -> vk::ImageSubresourceRange {
    let range = vk::ImageSubresourceRange::default().aspect_mask(aspect(image));
    range.level_count(image.levels).layer_count(image.layers)
}

fn extent([width, height, depth]: [u32; 3]) -> vk::Extent3D {
    vk::Extent3D { width, height, depth }
}

/// Where each level is in the image's bytes.
fn regions(image: &Image) -> Vec<vk::BufferImageCopy> {
    let region = |level| {
        let layers = vk::ImageSubresourceLayers::default().aspect_mask(aspect(image));
        vk::BufferImageCopy::default()
            .buffer_offset((0..level).map(|earlier| image.level_bytes(earlier) as u64).sum())
            .image_subresource(layers.mip_level(level).layer_count(image.layers))
            .image_extent(extent(image.level_size(level)))
    };
    (0..image.levels).map(region).collect()
}

fn types(image: &Image) -> (vk::ImageType, vk::ImageViewType) {
    use vk::{ImageType as Type, ImageViewType as View};
    match (image.dim, image.arrayed) {
        (Dim::Dim1D, false) => (Type::TYPE_1D, View::TYPE_1D),
        (Dim::Dim1D, true) => (Type::TYPE_1D, View::TYPE_1D_ARRAY),
        (Dim::Dim3D, _) => (Type::TYPE_3D, View::TYPE_3D),
        (Dim::DimCube, false) => (Type::TYPE_2D, View::CUBE),
        (Dim::DimCube, true) => (Type::TYPE_2D, View::CUBE_ARRAY),
        (_, false) => (Type::TYPE_2D, View::TYPE_2D),
        (_, true) => (Type::TYPE_2D, View::TYPE_2D_ARRAY),
    }
}

fn usage(image: &Image) -> vk::ImageUsageFlags {
    use vk::ImageUsageFlags as Usage;
    let special = match image.format.is_depth() {
        true => Usage::DEPTH_STENCIL_ATTACHMENT,
        false => Usage::COLOR_ATTACHMENT | Usage::STORAGE,
    };
    special | Usage::SAMPLED | Usage::INPUT_ATTACHMENT | Usage::TRANSFER_SRC | Usage::TRANSFER_DST
}

impl Scope<'_> {
    fn allocate(&self, needs: vk::MemoryRequirements) -> Result<vk::DeviceMemory> {
        let mut flags =
            vk::MemoryAllocateFlagsInfo::default().flags(vk::MemoryAllocateFlags::DEVICE_ADDRESS);
        let info =
            vk::MemoryAllocateInfo::default().allocation_size(needs.size).push_next(&mut flags);
        // SAFETY: `info` is complete.
        self.own(unsafe { self.raw.allocate_memory(&info, None) }, Device::free_memory)
    }

    /// A buffer for any use.
    pub fn buffer(&self, bytes: &[u8]) -> Result<Mapped> {
        use vk::BufferUsageFlags as Usage;
        let usage = (Usage::UNIFORM_BUFFER | Usage::STORAGE_BUFFER | Usage::VERTEX_BUFFER)
            | (Usage::UNIFORM_TEXEL_BUFFER | Usage::STORAGE_TEXEL_BUFFER)
            | (Usage::TRANSFER_SRC | Usage::TRANSFER_DST | Usage::SHADER_DEVICE_ADDRESS);
        let info = vk::BufferCreateInfo::default().size(bytes.len().max(16) as u64).usage(usage);
        // SAFETY: the buffer gets memory of its own, of the size that it asks for.
        let mapped = unsafe {
            let raw = self.own(self.raw.create_buffer(&info, None), Device::destroy_buffer)?;
            let memory = self.allocate(self.raw.get_buffer_memory_requirements(raw))?;
            self.raw.bind_buffer_memory(raw, memory, 0)?;
            let host = self.raw.map_memory(memory, 0, vk::WHOLE_SIZE, Default::default())?.cast();
            let address = self
                .raw
                .get_buffer_device_address(&vk::BufferDeviceAddressInfo::default().buffer(raw));
            Mapped { raw, address, host, length: bytes.len() }
        };
        mapped.write(bytes);
        Ok(mapped)
    }

    /// Makes an image, and records the commands that fill it, unless it is multisampled.
    pub fn image(&self, commands: vk::CommandBuffer, image: &Image) -> Result<Placed> {
        let (texels, format) = (self.buffer(&image.bytes)?, image.format.raw);
        let (raw, view, buffer_view) = Default::default();
        let mut placed = Placed { texels, raw, view, buffer_view };
        if image.dim == Dim::DimBuffer {
            let info = vk::BufferViewCreateInfo::default().buffer(texels.raw).format(format);
            // SAFETY: the view covers just the texels.
            let made =
                unsafe { self.raw.create_buffer_view(&info.range(image.bytes.len() as u64), None) };
            placed.buffer_view = self.own(made, Device::destroy_buffer_view)?;
            return Ok(placed);
        }
        let ((image_type, view_type), is_cube) = (types(image), image.dim == Dim::DimCube);
        let info = vk::ImageCreateInfo::default()
            .flags(if is_cube { vk::ImageCreateFlags::CUBE_COMPATIBLE } else { Default::default() })
            .image_type(image_type)
            .format(format)
            .extent(extent(image.size))
            .mip_levels(image.levels)
            .array_layers(image.layers)
            .samples(vk::SampleCountFlags::from_raw(image.samples))
            .usage(usage(image));
        // SAFETY: the image gets memory of its own, and the view is of all of it.
        unsafe {
            placed.raw = self.own(self.raw.create_image(&info, None), Device::destroy_image)?;
            let memory = self.allocate(self.raw.get_image_memory_requirements(placed.raw))?;
            self.raw.bind_image_memory(placed.raw, memory, 0)?;
            let info = vk::ImageViewCreateInfo::default().image(placed.raw).view_type(view_type);
            let info = info.format(format).subresource_range(whole(image));
            placed.view =
                self.own(self.raw.create_image_view(&info, None), Device::destroy_image_view)?;
        }
        self.upload(commands, image, &placed);
        Ok(placed)
    }

    fn upload(&self, commands: vk::CommandBuffer, image: &Image, placed: &Placed) {
        let (all, general) = (vk::PipelineStageFlags::ALL_COMMANDS, vk::ImageLayout::GENERAL);
        let ready = vk::ImageMemoryBarrier::default().image(placed.raw).new_layout(general);
        let ready =
            ready.subresource_range(whole(image)).dst_access_mask(vk::AccessFlags::MEMORY_WRITE);
        // SAFETY: the regions are the image's levels, and the buffer holds them all.
        unsafe {
            self.raw.cmd_pipeline_barrier(
                commands,
                all,
                all,
                Default::default(),
                &[],
                &[],
                &[ready],
            );
            if image.samples == 1 {
                self.raw.cmd_copy_buffer_to_image(
                    commands,
                    placed.texels.raw,
                    placed.raw,
                    general,
                    &regions(image),
                );
            }
        }
    }

    /// Records the commands that bring an image's texels back to its buffer.
    pub fn download(&self, commands: vk::CommandBuffer, image: &Image, placed: &Placed) {
        if image.dim != Dim::DimBuffer {
            let (general, regions) = (vk::ImageLayout::GENERAL, regions(image));
            // SAFETY: as in `upload`.
            unsafe {
                self.raw.cmd_copy_image_to_buffer(
                    commands,
                    placed.raw,
                    general,
                    placed.texels.raw,
                    &regions,
                )
            }
        }
    }

    pub fn sampler(&self, sampler: Sampler) -> Result<vk::Sampler> {
        let filter = if sampler.linear { vk::Filter::LINEAR } else { vk::Filter::NEAREST };
        let info = vk::SamplerCreateInfo::default()
            .mag_filter(filter)
            .min_filter(filter)
            .mipmap_mode(vk::SamplerMipmapMode::from_raw(sampler.linear_between_levels.into()))
            .address_mode_u(sampler.wrap)
            .address_mode_v(sampler.wrap)
            .address_mode_w(sampler.wrap)
            .compare_enable(sampler.compare.is_some())
            .compare_op(sampler.compare.unwrap_or_default())
            .max_lod(vk::LOD_CLAMP_NONE);
        // SAFETY: `info` is complete.
        self.own(unsafe { self.raw.create_sampler(&info, None) }, Device::destroy_sampler)
    }
}
