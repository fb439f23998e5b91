//! Images, samplers and texel buffers.

use ash::Device;
use ash::vk::{self, DescriptorType as Type, Format, ImageViewType as Shape};

use crate::gpu::Gpu;
use crate::objects::{Buffer, STORAGE, binding, write};

const GENERAL: vk::ImageLayout = vk::ImageLayout::GENERAL;
const COLOUR: vk::ImageAspectFlags = vk::ImageAspectFlags::COLOR;

fn range(base_mip_level: u32, base_array_layer: u32) -> vk::ImageSubresourceRange {
    let (level_count, layer_count) = (vk::REMAINING_MIP_LEVELS, vk::REMAINING_ARRAY_LAYERS);
    vk::ImageSubresourceRange {
        aspect_mask: COLOUR,
        base_mip_level,
        level_count,
        base_array_layer,
        layer_count,
    }
}

fn layers(mip_level: u32, base_array_layer: u32, layer_count: u32) -> vk::ImageSubresourceLayers {
    vk::ImageSubresourceLayers { aspect_mask: COLOUR, mip_level, base_array_layer, layer_count }
}

fn region(
    part: vk::ImageSubresourceLayers,
    [width, height, depth]: [u32; 3],
) -> vk::BufferImageCopy {
    vk::BufferImageCopy::default().image_subresource(part).image_extent(vk::Extent3D {
        width,
        height,
        depth,
    })
}

fn describe(format: Format, [width, height, depth]: [u32; 3]) -> vk::ImageCreateInfo<'static> {
    use vk::ImageUsageFlags as Usage;
    let storage = if format == Format::B8G8R8A8_UNORM { Usage::empty() } else { Usage::STORAGE };
    vk::ImageCreateInfo::default()
        .image_type(if depth > 1 { vk::ImageType::TYPE_3D } else { vk::ImageType::TYPE_2D })
        .format(format)
        .extent(vk::Extent3D { width, height, depth })
        .mip_levels(1)
        .array_layers(1)
        .samples(vk::SampleCountFlags::TYPE_1)
        .usage(Usage::SAMPLED | Usage::TRANSFER_SRC | Usage::TRANSFER_DST | storage)
}

fn bound(view: vk::ImageView, sampler: vk::Sampler) -> [vk::DescriptorImageInfo; 1] {
    [vk::DescriptorImageInfo { sampler, image_view: view, image_layout: GENERAL }]
}

impl Gpu {
    fn image(&self, info: vk::ImageCreateInfo) -> vk::Image {
        unsafe {
            let image = self.own(self.create_image(&info, None), Device::destroy_image);
            let needs = self.get_image_memory_requirements(image);
            self.bind_image_memory(
                image,
                self.memory(needs.alignment + needs.size),
                needs.alignment,
            )
            .unwrap();
            let barrier = vk::ImageMemoryBarrier::default()
                .image(image)
                .new_layout(GENERAL)
                .subresource_range(range(0, 0));
            let all = vk::PipelineStageFlags::ALL_COMMANDS;
            self.execute(|it| {
                self.cmd_pipeline_barrier(it, all, all, Default::default(), &[], &[], &[barrier])
            });
            image
        }
    }

    fn view(
        &self,
        image: vk::Image,
        format: Format,
        shape: Shape,
        range: vk::ImageSubresourceRange,
    ) -> vk::ImageView {
        self.view_of(
            vk::ImageViewCreateInfo::default()
                .image(image)
                .format(format)
                .view_type(shape)
                .subresource_range(range),
        )
    }

    fn view_of(&self, info: vk::ImageViewCreateInfo) -> vk::ImageView {
        self.own(unsafe { self.create_image_view(&info, None) }, Device::destroy_image_view)
    }

    fn sampler(&self, info: vk::SamplerCreateInfo) -> vk::Sampler {
        self.own(unsafe { self.create_sampler(&info, None) }, Device::destroy_sampler)
    }

    fn upload(&self, image: vk::Image, region: vk::BufferImageCopy, words: &[u32]) {
        let from = self.buffer(words);
        self.execute(|it| unsafe {
            self.cmd_copy_buffer_to_image(it, from.raw, image, GENERAL, &[region])
        });
    }

    fn download(&self, image: vk::Image, region: vk::BufferImageCopy, words: usize) -> Buffer {
        let to = self.buffer(&vec![0; words]);
        self.execute(|it| unsafe {
            self.cmd_copy_image_to_buffer(it, image, GENERAL, to.raw, &[region])
        });
        to
    }

    fn clear(
        &self,
        image: vk::Image,
        colour: vk::ClearColorValue,
        range: vk::ImageSubresourceRange,
    ) {
        self.execute(|it| unsafe {
            self.cmd_clear_color_image(it, image, GENERAL, &colour, &[range])
        });
    }
}

#[test]
fn a_store_converts_to_the_format_and_a_load_converts_back() {
    let gpu = Gpu::new();
    let layout = gpu.layout(&[&[binding(0, Type::STORAGE_IMAGE, 1), binding(1, STORAGE, 1)]]);
    let source = "#extension GL_EXT_shader_image_load_formatted : require
        layout(binding = 0) coherent uniform image2D image;
        layout(binding = 1) buffer B { vec4 loaded; };
        void main() {
            imageStore(image, ivec2(1, 0), vec4(1, -1, 0, 2));
            memoryBarrierImage();
            loaded = imageLoad(image, ivec2(1, 0));
        }";
    let (pipeline, out) = (gpu.pipeline(&layout, source), gpu.buffer(&[0; 4]));
    let cases: [(_, &[u32], _); 7] = [
        (Format::R8G8B8A8_UNORM, &[0xff00_00ff], [1.0, 0.0, 0.0, 1.0]),
        (Format::R8G8B8A8_SNORM, &[0x7f00_817f], [1.0, -1.0, 0.0, 1.0]),
        (Format::A2B10G10R10_UNORM_PACK32, &[0xc000_03ff], [1.0, 0.0, 0.0, 1.0]),
        (Format::R16G16_SFLOAT, &[0xbc00_3c00], [1.0, -1.0, 0.0, 1.0]),
        (Format::R16G16B16A16_SFLOAT, &[0xbc00_3c00, 0x4000_0000], [1.0, -1.0, 0.0, 2.0]),
        (Format::R32_SFLOAT, &[0x3f80_0000], [1.0, 0.0, 0.0, 1.0]),
        (
            Format::R32G32B32A32_SFLOAT,
            &[0x3f80_0000, 0xbf80_0000, 0, 0x4000_0000],
            [1.0, -1.0, 0.0, 2.0],
        ),
    ];
    for (format, stored, loaded) in cases {
        let image = gpu.image(describe(format, [2, 1, 1]));
        gpu.clear(image, Default::default(), range(0, 0));
        let view = gpu.view(image, format, Shape::TYPE_2D, range(0, 0));
        gpu.update(&[
            write(layout.sets[0], 0, Type::STORAGE_IMAGE)
                .image_info(&bound(view, vk::Sampler::null())),
            write(layout.sets[0], 1, STORAGE).buffer_info(&[out.whole()]),
        ]);
        gpu.run(pipeline, &layout, &[]).unwrap();
        let texels = gpu.download(image, region(layers(0, 0, 1), [2, 1, 1]), 2 * stored.len());
        assert_eq!(texels.read(), [&vec![0; stored.len()], stored].concat(), "{format:?}");
        assert_eq!(out.floats(), loaded, "{format:?}");
    }
}

#[test]
fn samplers_are_combined_separate_or_immutable() {
    let gpu = Gpu::new();
    let (format, out) = (Format::R32_SFLOAT, gpu.buffer(&[0; 4]));
    let image = gpu.image(describe(format, [2, 1, 1]));
    gpu.upload(image, region(layers(0, 0, 1), [2, 1, 1]), &[10_f32, 30.0].map(f32::to_bits));
    let view = gpu.view(image, format, Shape::TYPE_2D, range(0, 0));
    let plain = vk::SamplerCreateInfo::default();
    let [repeat, linear] =
        [plain, plain.mag_filter(vk::Filter::LINEAR)].map(|info| gpu.sampler(info));
    let border = plain.address_mode_u(vk::SamplerAddressMode::CLAMP_TO_BORDER);
    let white = [gpu.sampler(border.border_color(vk::BorderColor::FLOAT_OPAQUE_WHITE))];
    let combined = Type::COMBINED_IMAGE_SAMPLER;
    let layout = gpu.layout(&[&[
        binding(0, STORAGE, 1),
        binding(1, combined, 1),
        binding(2, combined, 1).immutable_samplers(&white),
        binding(3, Type::SAMPLED_IMAGE, 1),
        binding(4, Type::SAMPLER, 1),
        binding(5, Type::SAMPLER, 1).immutable_samplers(&white),
    ]]);
    let set = layout.sets[0];
    gpu.update(&[
        write(set, 0, STORAGE).buffer_info(&[out.whole()]),
        write(set, 1, combined).image_info(&bound(view, linear)),
        write(set, 2, combined).image_info(&bound(view, repeat)),
        write(set, 3, Type::SAMPLED_IMAGE).image_info(&bound(view, linear)),
        write(set, 4, Type::SAMPLER).image_info(&bound(vk::ImageView::null(), repeat)),
    ]);
    let source = "layout(binding = 0) buffer B { vec4 results; };
        layout(binding = 1) uniform sampler2D blended;
        layout(binding = 2) uniform sampler2D framed;
        layout(binding = 3) uniform texture2D alone;
        layout(binding = 4) uniform sampler repeating;
        layout(binding = 5) uniform sampler framing;
        #define AT(image, u) textureLod(image, vec2(u, 0.5), 0).r
        void main() {
            results = vec4(AT(blended, 0.5), AT(framed, 1.6), AT(sampler2D(alone, repeating), 1.6), AT(sampler2D(alone, framing), -1));
        }";
    gpu.run(gpu.pipeline(&layout, source), &layout, &[]).unwrap();
    assert_eq!(out.floats(), [20.0, 1.0, 30.0, 1.0]);
}

#[test]
fn a_view_picks_levels_layers_and_channels() {
    let gpu = Gpu::new();
    let (format, out) = (Format::B8G8R8A8_UNORM, gpu.buffer(&[0; 16]));
    let image = gpu.image(describe(format, [8, 4, 1]).mip_levels(3).array_layers(4));
    gpu.clear(image, vk::ClearColorValue { float32: [1.0, 0.0, 0.0, 0.0] }, range(0, 0));
    gpu.upload(image, region(layers(2, 3, 1), [2, 1, 1]), &[0, 0x0000_00ff]);
    assert_eq!(
        gpu.download(image, region(layers(2, 2, 2), [2, 1, 1]), 4).read(),
        [0xff_0000, 0xff_0000, 0, 0xff]
    );
    let info = vk::ImageViewCreateInfo::default()
        .image(image)
        .format(format)
        .view_type(Shape::TYPE_2D_ARRAY);
    let components =
        vk::ComponentMapping::default().g(vk::ComponentSwizzle::B).b(vk::ComponentSwizzle::ONE);
    let view = gpu.view_of(info.subresource_range(range(1, 2)).components(components));
    let layout = gpu.layout(&[&[binding(0, STORAGE, 1), binding(1, Type::SAMPLED_IMAGE, 1)]]);
    gpu.update(&[
        write(layout.sets[0], 0, STORAGE).buffer_info(&[out.whole()]),
        write(layout.sets[0], 1, Type::SAMPLED_IMAGE).image_info(&bound(view, vk::Sampler::null())),
    ]);
    let source = "#extension GL_EXT_samplerless_texture_functions : require
        layout(binding = 0) buffer B { vec4 size, cleared, copied; };
        layout(binding = 1) uniform texture2DArray image;
        void main() {
            size = vec4(textureSize(image, 0), textureQueryLevels(image));
            cleared = texelFetch(image, ivec3(3, 1, 1), 0);
            copied = texelFetch(image, ivec3(1, 0, 1), 1);
        }";
    gpu.run(gpu.pipeline(&layout, source), &layout, &[]).unwrap();
    assert_eq!(out.floats()[..12], [4.0, 2.0, 2.0, 2.0, 1.0, 0.0, 1.0, 0.0, 0.0, 1.0, 1.0, 0.0]);
}

#[test]
fn one_cube_view_is_stored_to_and_sampled() {
    let gpu = Gpu::new();
    let (format, out) = (Format::R32_UINT, gpu.buffer(&[0; 3]));
    let image = gpu.image(
        describe(format, [1; 3]).array_layers(12).flags(vk::ImageCreateFlags::CUBE_COMPATIBLE),
    );
    gpu.clear(image, vk::ClearColorValue { uint32: [100; 4] }, range(0, 0));
    let both = bound(
        gpu.view(image, format, Shape::CUBE_ARRAY, range(0, 0)),
        gpu.sampler(Default::default()),
    );
    let kinds = [STORAGE, Type::STORAGE_IMAGE, Type::COMBINED_IMAGE_SAMPLER];
    let layout = gpu.layout(&[&[0, 1, 2].map(|number| binding(number, kinds[number as usize], 1))]);
    gpu.update(&[
        write(layout.sets[0], 0, STORAGE).buffer_info(&[out.whole()]),
        write(layout.sets[0], 1, kinds[1]).image_info(&both),
        write(layout.sets[0], 2, kinds[2]).image_info(&both),
    ]);
    let store = "layout(local_size_x = 12) in;
        layout(binding = 1, r32ui) uniform uimageCubeArray cubes;
        void main() { uint i = gl_LocalInvocationIndex; imageAtomicAdd(cubes, ivec3(0, 0, i), i); }";
    let sample = "layout(binding = 0) buffer B { uvec3 faces; };
        layout(binding = 2) uniform usamplerCubeArray cubes;
        #define AT(x, y, z, cube) textureLod(cubes, vec4(x, y, z, cube), 0).r
        void main() { faces = uvec3(AT(-1, 0, 0, 0), AT(0, 1, 0, 1), AT(0, 0, -1, 1)); }";
    for source in [store, sample] {
        gpu.run(gpu.pipeline(&layout, source), &layout, &[]).unwrap();
    }
    assert_eq!(out.read(), [101, 108, 111]);
}

#[test]
fn copies_follow_corners_and_pitches_between_a_volume_and_layers() {
    let gpu = Gpu::new();
    let volume = gpu.image(describe(Format::R32_UINT, [4, 3, 3]));
    let array = gpu.image(describe(Format::R8G8B8A8_UNORM, [3, 2, 1]).array_layers(3));
    let padded = region(layers(0, 0, 1), [4, 3, 3])
        .buffer_row_length(10)
        .buffer_image_height(10)
        .buffer_offset(4);
    // So the texel at x, y, z is the decimal number zyx.
    gpu.upload(volume, padded, &(0..300_u32).map(|it| it.wrapping_sub(1)).collect::<Vec<_>>());
    gpu.clear(array, Default::default(), range(0, 0));
    let copy = vk::ImageCopy {
        src_subresource: layers(0, 0, 1),
        src_offset: vk::Offset3D { x: 2, y: 1, z: 1 },
        dst_subresource: layers(0, 1, 2),
        dst_offset: vk::Offset3D { x: 1, y: 0, z: 0 },
        extent: vk::Extent3D { width: 2, height: 2, depth: 2 },
    };
    gpu.execute(|it| unsafe { gpu.cmd_copy_image(it, volume, GENERAL, array, GENERAL, &[copy]) });
    let texels = gpu.download(array, region(layers(0, 0, 3), [3, 2, 1]), 18).read();
    assert_eq!(texels, [0, 0, 0, 0, 0, 0, 0, 112, 113, 0, 122, 123, 0, 212, 213, 0, 222, 223]);
}

#[test]
fn texel_buffers_are_read_and_written_within_their_views() {
    let gpu = Gpu::new();
    let (from, to) = (gpu.buffer(&[0, 0, 0, 0, 0x0403_0201, 0x0807_0605]), gpu.buffer(&[0; 3]));
    let view = |buffer: &Buffer, format, offset, range| {
        let info = vk::BufferViewCreateInfo::default()
            .buffer(buffer.raw)
            .format(format)
            .offset(offset)
            .range(range);
        [gpu.own(unsafe { gpu.create_buffer_view(&info, None) }, Device::destroy_buffer_view)]
    };
    let (uniform, storage) = (Type::UNIFORM_TEXEL_BUFFER, Type::STORAGE_TEXEL_BUFFER);
    let layout = gpu.layout(&[&[binding(0, uniform, 1), binding(1, storage, 1)]]);
    gpu.update(&[
        write(layout.sets[0], 0, uniform).texel_buffer_view(&view(
            &from,
            Format::R8G8_UINT,
            16,
            vk::WHOLE_SIZE,
        )),
        write(layout.sets[0], 1, storage).texel_buffer_view(&view(&to, Format::R16G16_UINT, 0, 8)),
    ]);
    let source = "layout(local_size_x = 3) in;
        layout(binding = 0) uniform usamplerBuffer from;
        layout(binding = 1, rg16ui) uniform uimageBuffer to;
        void main() { int i = int(gl_LocalInvocationIndex); imageStore(to, i, texelFetch(from, textureSize(from) - 1 - i)); }";
    gpu.run(gpu.pipeline(&layout, source), &layout, &[]).unwrap();
    assert_eq!(to.read(), [0x0008_0007, 0x0006_0005, 0]);
}
