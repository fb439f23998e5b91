//! Images, views and samplers.
//!
//! Both tilings have the simulator's one layout: no gaps, in the order of level, layer, z, y and x.

use std::ops::Range;

use ash::vk;
use sassafras_device::{self as backend, Channel, Compare, Filter, Handle, Shape, Wrap};

use crate::error::{Result, from_backend, misuse};
use crate::memory::{Rows, Span, Storage};
use crate::physical::Format;

pub struct Image {
    layout: backend::Image,
    format: Format,
    levels: u32,
    layers: u32,
    pub storage: Storage,
}

/// An image's or a texel buffer's entries in the device's table of textures.
pub struct View {
    texture: Handle,
    /// A cube is stored to as an array of its faces.
    faces: Option<Handle>,
}

impl View {
    pub fn of_buffer(backend: &backend::Device, span: &Span, format: Format) -> Result<Self> {
        let texels = (span.bytes() / format.bytes()) as u32;
        let layout = backend::Image::new(Shape::Buffer, format.stored, [texels, 1, 1]);
        let view = layout.view(span.address()).swizzle(format.channels());
        Ok(Self { texture: backend.texture(&view).map_err(from_backend)?, faces: None })
    }

    pub fn handle(&self, kind: vk::DescriptorType) -> u32 {
        let faces = self.faces.as_ref().filter(|_| kind == vk::DescriptorType::STORAGE_IMAGE);
        faces.unwrap_or(&self.texture).bits()
    }
}

impl Image {
    pub fn new(info: &vk::ImageCreateInfo) -> Result<Self> {
        let shape = match info.image_type {
            vk::ImageType::TYPE_1D => Shape::D1,
            vk::ImageType::TYPE_2D => Shape::D2,
            _ => Shape::D3,
        };
        let (format, vk::Extent3D { width, height, depth }) =
            (Format::new(info.format)?, info.extent);
        let (levels, layers) = (info.mip_levels, info.array_layers);
        let layout = backend::Image::new(shape, format.stored, [width, height, depth]);
        let layout = layout.levels(levels).layers(layers);
        Ok(Self { storage: Storage::new(layout.bytes() as u64), layout, format, levels, layers })
    }

    pub fn view(&self, backend: &backend::Device, info: &vk::ImageViewCreateInfo) -> Result<View> {
        use vk::ImageViewType as Type;
        let (format, (levels, layers)) =
            (Format::new(info.format)?, self.ranges(&info.subresource_range));
        let view = self.layout.view(self.storage.span()?.address());
        let view = view.format(format.stored).levels(levels).layers(layers);
        let view = view.swizzle(swizzle(info.components, format.channels()));
        let texture = |shape| backend.texture(&view.clone().shape(shape)).map_err(from_backend);
        let shape = match info.view_type {
            Type::TYPE_1D | Type::TYPE_1D_ARRAY => Shape::D1,
            Type::TYPE_2D | Type::TYPE_2D_ARRAY => Shape::D2,
            Type::TYPE_3D => Shape::D3,
            _ => Shape::Cube,
        };
        let faces = (shape == Shape::Cube).then(|| texture(Shape::D2)).transpose()?;
        Ok(View { texture: texture(shape)?, faces })
    }

    pub fn subresource(&self, level: u32, layer: u32) -> vk::SubresourceLayout {
        let [width, height, depth] = self.layout.extent(level).map(u64::from);
        let row_pitch = width * self.format.bytes();
        let (offset, size) = (self.layout.offset(level, layer) as u64, row_pitch * height * depth);
        vk::SubresourceLayout {
            offset,
            size,
            row_pitch,
            array_pitch: size,
            depth_pitch: row_pitch * height,
        }
    }

    /// The texels from a corner on. A slice is a layer or a depth, since no image has both.
    pub fn rows(&self, part: &vk::ImageSubresourceLayers, corner: vk::Offset3D) -> Result<Rows> {
        let layout = self.subresource(part.mip_level, part.base_array_layer);
        let [x, y, z] = [corner.x, corner.y, corner.z].map(|at| u64::from(at.cast_unsigned()));
        let offset = z * layout.depth_pitch + y * layout.row_pitch + x * self.format.bytes();
        let span = self.storage.part(layout.offset + offset, vk::WHOLE_SIZE)?;
        Ok(Rows { span, row_pitch: layout.row_pitch, slice_pitch: layout.depth_pitch })
    }

    /// This image's side of a copy to or from a buffer, the buffer's side, and the size.
    pub fn with_buffer(
        &self,
        buffer: &Storage,
        region: &vk::BufferImageCopy,
    ) -> Result<(Rows, Rows, [u64; 3])> {
        let (part, extent) = (&region.image_subresource, region.image_extent);
        let row_pitch = u64::from(region.buffer_row_length.max(extent.width)) * self.format.bytes();
        let slice_pitch = row_pitch * u64::from(region.buffer_image_height.max(extent.height));
        let span = buffer.part(region.buffer_offset, vk::WHOLE_SIZE)?;
        let in_buffer = Rows { span, row_pitch, slice_pitch };
        Ok((self.rows(part, region.image_offset)?, in_buffer, self.copy_size(part, extent)))
    }

    /// The size of a copy, as [`Rows::copy_to`] takes it.
    pub fn copy_size(&self, part: &vk::ImageSubresourceLayers, extent: vk::Extent3D) -> [u64; 3] {
        let slices = extent.depth.max(part.layer_count);
        [u64::from(extent.width) * self.format.bytes(), extent.height.into(), slices.into()]
    }

    /// The bytes of each level of a range.
    pub fn spans(&self, range: &vk::ImageSubresourceRange) -> Result<Vec<Span>> {
        let (levels, layers) = self.ranges(range);
        let layouts = levels.map(|level| self.subresource(level, layers.start));
        layouts.map(|it| self.storage.part(it.offset, it.size * layers.len() as u64)).collect()
    }

    pub fn format(&self) -> Format {
        self.format
    }

    /// Levels and layers. `VK_REMAINING_...` is the largest count.
    fn ranges(&self, range: &vk::ImageSubresourceRange) -> (Range<u32>, Range<u32>) {
        let clamp = |first: u32, count, all| first..first.saturating_add(count).min(all);
        (
            clamp(range.base_mip_level, range.level_count, self.levels),
            clamp(range.base_array_layer, range.layer_count, self.layers),
        )
    }
}

/// `channels` are those of the stored format that hold red, green, blue and alpha.
fn swizzle(mapping: vk::ComponentMapping, channels: [Channel; 4]) -> [Channel; 4] {
    let picks = [mapping.r, mapping.g, mapping.b, mapping.a];
    std::array::from_fn(|own| match picks[own] {
        vk::ComponentSwizzle::ZERO => Channel::Zero,
        vk::ComponentSwizzle::ONE => Channel::One,
        vk::ComponentSwizzle::R => channels[0],
        vk::ComponentSwizzle::G => channels[1],
        vk::ComponentSwizzle::B => channels[2],
        vk::ComponentSwizzle::A => channels[3],
        _ => channels[own],
    })
}

pub fn sampler(backend: &backend::Device, info: &vk::SamplerCreateInfo) -> Result<Handle> {
    use Compare::{Always, Equal, Greater, GreaterOrEqual, Less, LessOrEqual, Never, NotEqual};
    const ONE: u32 = 1_f32.to_bits();
    let filter = |raw| pick("filter", raw, &[Filter::Nearest, Filter::Linear]);
    let wraps = [Wrap::Repeat, Wrap::Mirror, Wrap::Clamp, Wrap::Border, Wrap::MirrorOnce];
    let wrap = |mode: vk::SamplerAddressMode| pick("address mode", mode.as_raw(), &wraps);
    let wrap = [wrap(info.address_mode_u)?, wrap(info.address_mode_v)?, wrap(info.address_mode_w)?];
    let mut sampler = backend::Sampler::new()
        .filters(
            filter(info.mag_filter.as_raw())?,
            filter(info.min_filter.as_raw())?,
            filter(info.mipmap_mode.as_raw())?,
        )
        .wrap(wrap)
        .lod(info.mip_lod_bias, info.min_lod, info.max_lod)
        .unnormalized(info.unnormalized_coordinates != 0);
    // What the sampler does not use may be garbage.
    if wrap.contains(&Wrap::Border) {
        let colours = [[0; 4], [0; 4], [0, 0, 0, ONE], [0, 0, 0, 1], [ONE; 4], [1; 4]];
        sampler = sampler.border(pick("border colour", info.border_color.as_raw(), &colours)?);
    }
    if info.compare_enable != 0 {
        let all = [Never, Less, Equal, LessOrEqual, Greater, NotEqual, GreaterOrEqual, Always];
        sampler = sampler.compare(pick("comparison", info.compare_op.as_raw(), &all)?);
    }
    backend.sampler(&sampler).map_err(from_backend)
}

/// `choices` are in the order of a Vulkan enumeration.
fn pick<T: Copy>(what: &str, raw: i32, choices: &[T]) -> Result<T> {
    let choice = choices.get(raw as usize).copied();
    choice.ok_or_else(|| misuse(format_args!("a sampler cannot have the {what} {raw}")))
}
