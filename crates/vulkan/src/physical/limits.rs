//! The limits of Vulkan 1.0.

use ash::vk;
use sassafras_device::Allocation;

use crate::descriptor::MAX_DESCRIPTORS;
use crate::memory::ALIGNMENT;
use crate::root::{MAX_DYNAMIC_BUFFERS, MAX_SETS, PUSH_CONSTANT_BYTES};

pub const MAX_IMAGE_SIDE: u32 = 16384;
pub const MAX_VOLUME_SIDE: u32 = 2048;
pub const MAX_IMAGE_LAYERS: u32 = 2048;
pub const MAX_WORKGROUP_THREADS: u32 = 1024;

pub fn limits() -> vk::PhysicalDeviceLimits {
    let one_sample = vk::SampleCountFlags::TYPE_1;
    vk::PhysicalDeviceLimits {
        max_image_dimension1_d: MAX_IMAGE_SIDE,
        max_image_dimension2_d: MAX_IMAGE_SIDE,
        max_image_dimension3_d: MAX_VOLUME_SIDE,
        max_image_dimension_cube: MAX_IMAGE_SIDE,
        max_image_array_layers: MAX_IMAGE_LAYERS,
        max_texel_buffer_elements: 1 << 27,
        max_uniform_buffer_range: 64 << 10,
        max_storage_buffer_range: Allocation::MAX_BYTES as u32,
        max_push_constants_size: PUSH_CONSTANT_BYTES,
        max_memory_allocation_count: 4096,
        // A handle has 12 bits for the sampler.
        max_sampler_allocation_count: 4000,
        buffer_image_granularity: 1,
        max_bound_descriptor_sets: MAX_SETS,
        max_per_stage_descriptor_samplers: MAX_DESCRIPTORS,
        max_per_stage_descriptor_uniform_buffers: MAX_DESCRIPTORS,
        max_per_stage_descriptor_storage_buffers: MAX_DESCRIPTORS,
        max_per_stage_descriptor_sampled_images: MAX_DESCRIPTORS,
        max_per_stage_descriptor_storage_images: MAX_DESCRIPTORS,
        max_per_stage_resources: MAX_DESCRIPTORS,
        max_descriptor_set_samplers: MAX_DESCRIPTORS,
        max_descriptor_set_uniform_buffers: MAX_DESCRIPTORS,
        max_descriptor_set_uniform_buffers_dynamic: MAX_DYNAMIC_BUFFERS / 2,
        max_descriptor_set_storage_buffers: MAX_DESCRIPTORS,
        max_descriptor_set_storage_buffers_dynamic: MAX_DYNAMIC_BUFFERS / 2,
        max_descriptor_set_sampled_images: MAX_DESCRIPTORS,
        max_descriptor_set_storage_images: MAX_DESCRIPTORS,
        // What every SM version has, and the most that a cubin can declare.
        max_compute_shared_memory_size: 48 << 10,
        max_compute_work_group_count: [i32::MAX as u32, 65535, 65535],
        max_compute_work_group_invocations: MAX_WORKGROUP_THREADS,
        max_compute_work_group_size: [MAX_WORKGROUP_THREADS, MAX_WORKGROUP_THREADS, 64],
        sub_texel_precision_bits: 8,
        mipmap_precision_bits: 8,
        max_sampler_lod_bias: 15.0,
        max_sampler_anisotropy: 1.0,
        min_memory_map_alignment: 256,
        min_texel_buffer_offset_alignment: ALIGNMENT,
        min_uniform_buffer_offset_alignment: ALIGNMENT,
        min_storage_buffer_offset_alignment: ALIGNMENT,
        min_texel_offset: -8,
        max_texel_offset: 7,
        min_texel_gather_offset: -32,
        max_texel_gather_offset: 31,
        sampled_image_color_sample_counts: one_sample,
        sampled_image_integer_sample_counts: one_sample,
        sampled_image_depth_sample_counts: one_sample,
        sampled_image_stencil_sample_counts: one_sample,
        storage_image_sample_counts: one_sample,
        timestamp_compute_and_graphics: vk::TRUE,
        timestamp_period: 1.0,
        discrete_queue_priorities: 2,
        optimal_buffer_copy_offset_alignment: 1,
        optimal_buffer_copy_row_pitch_alignment: 1,
        non_coherent_atom_size: 64,
        ..drawing()
    }
}

/// Nothing draws, but libraries such as wgpu refuse a device below these, the least that Vulkan allows.
fn drawing() -> vk::PhysicalDeviceLimits {
    let one_sample = vk::SampleCountFlags::TYPE_1;
    vk::PhysicalDeviceLimits {
        max_per_stage_descriptor_input_attachments: 4,
        max_descriptor_set_input_attachments: 4,
        max_vertex_input_attributes: 16,
        max_vertex_input_bindings: 16,
        max_vertex_input_attribute_offset: 2047,
        max_vertex_input_binding_stride: 2048,
        max_vertex_output_components: 64,
        max_fragment_input_components: 64,
        max_fragment_output_attachments: 4,
        max_fragment_combined_output_resources: MAX_DESCRIPTORS,
        sub_pixel_precision_bits: 4,
        max_draw_indexed_index_value: (1 << 24) - 1,
        max_draw_indirect_count: 1,
        max_viewports: 1,
        max_viewport_dimensions: [4096; 2],
        viewport_bounds_range: [-8192.0, 8191.0],
        max_framebuffer_width: 4096,
        max_framebuffer_height: 4096,
        max_framebuffer_layers: 256,
        framebuffer_color_sample_counts: one_sample,
        framebuffer_depth_sample_counts: one_sample,
        framebuffer_stencil_sample_counts: one_sample,
        framebuffer_no_attachments_sample_counts: one_sample,
        max_color_attachments: 4,
        max_sample_mask_words: 1,
        point_size_range: [1.0; 2],
        line_width_range: [1.0; 2],
        ..Default::default()
    }
}
