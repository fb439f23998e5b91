//! The features, as one table that both answers queries and checks what an application enables.
//!
//! A feature structure is a run of `VkBool32` after its header.

use std::mem::offset_of;
use std::ops::Range;

use ash::vk::{self, TaggedStructure};

pub struct Features {
    pub structure: vk::StructureType,
    pub name: &'static str,
    /// The offsets of all of the structure's features.
    bytes: Range<usize>,
    /// The offsets of those that the device has.
    offered: &'static [usize],
}

impl Features {
    /// The offset of each feature, and whether the device has it.
    pub fn fields(&self) -> impl Iterator<Item = (usize, bool)> {
        let offsets = self.bytes.clone().step_by(size_of::<vk::Bool32>());
        offsets.map(|offset| (offset, self.offered.contains(&offset)))
    }
}

/// A structure, its last field, and the features that are offered.
macro_rules! features {
    ($structure:ident ..= $last:ident: $($offered:ident)*) => {
        Features {
            structure: vk::$structure::STRUCTURE_TYPE,
            name: stringify!($structure),
            bytes: size_of::<vk::BaseOutStructure>()..offset_of!(vk::$structure, $last) + 1,
            offered: &[$(offset_of!(vk::$structure, $offered)),*],
        }
    };
}

/// A version's structure has the features of the structures that it took in, and some of its own.
macro_rules! table {
    (
        $($version:ident ..= $end:ident: $($own:ident)* { $($part:ident ..= $last:ident: $($shared:ident)*;)* })*
        ; $($other:ident ..= $other_last:ident: $($offered:ident)*;)*
    ) => {
        &[
            $(features!($version ..= $end: $($own)* $($($shared)*)*), $(features!($part ..= $last: $($shared)*),)*)*
            $(features!($other ..= $other_last: $($offered)*),)*
        ]
    };
}

macro_rules! core_features {
    ($($offered:ident)*) => {
        Features {
            structure: vk::StructureType::PHYSICAL_DEVICE_FEATURES_2,
            name: "PhysicalDeviceFeatures",
            bytes: 0..size_of::<vk::PhysicalDeviceFeatures>(),
            offered: &[$(offset_of!(vk::PhysicalDeviceFeatures, $offered)),*],
        }
    };
}

/// Those of Vulkan 1.0, whose structure has no header.
pub const CORE_FEATURES: Features = core_features! {
    robust_buffer_access image_cube_array shader_image_gather_extended
    shader_storage_image_read_without_format shader_storage_image_write_without_format
    shader_uniform_buffer_array_dynamic_indexing shader_sampled_image_array_dynamic_indexing
    shader_storage_buffer_array_dynamic_indexing shader_storage_image_array_dynamic_indexing
    shader_float64 shader_int64 shader_int16
};

pub const FEATURES: &[Features] = table! {
    PhysicalDeviceVulkan11Features ..= shader_draw_parameters: {
        PhysicalDevice16BitStorageFeatures ..= storage_input_output16:
            storage_buffer16_bit_access uniform_and_storage_buffer16_bit_access storage_push_constant16;
        PhysicalDeviceMultiviewFeatures ..= multiview_tessellation_shader:;
        PhysicalDeviceProtectedMemoryFeatures ..= protected_memory:;
        PhysicalDeviceSamplerYcbcrConversionFeatures ..= sampler_ycbcr_conversion:;
        PhysicalDeviceShaderDrawParametersFeatures ..= shader_draw_parameters:;
        PhysicalDeviceVariablePointersFeatures ..= variable_pointers:
            variable_pointers_storage_buffer variable_pointers;
    }
    PhysicalDeviceVulkan12Features ..= subgroup_broadcast_dynamic_id:
        sampler_mirror_clamp_to_edge descriptor_indexing subgroup_broadcast_dynamic_id
    {
        PhysicalDevice8BitStorageFeatures ..= storage_push_constant8:
            storage_buffer8_bit_access uniform_and_storage_buffer8_bit_access storage_push_constant8;
        PhysicalDeviceBufferDeviceAddressFeatures ..= buffer_device_address_multi_device:
            buffer_device_address;
        PhysicalDeviceDescriptorIndexingFeatures ..= runtime_descriptor_array:
            shader_uniform_texel_buffer_array_dynamic_indexing
            shader_storage_texel_buffer_array_dynamic_indexing
            shader_uniform_buffer_array_non_uniform_indexing
            shader_sampled_image_array_non_uniform_indexing
            shader_storage_buffer_array_non_uniform_indexing
            shader_storage_image_array_non_uniform_indexing
            shader_uniform_texel_buffer_array_non_uniform_indexing
            shader_storage_texel_buffer_array_non_uniform_indexing
            descriptor_binding_uniform_buffer_update_after_bind
            descriptor_binding_sampled_image_update_after_bind
            descriptor_binding_storage_image_update_after_bind
            descriptor_binding_storage_buffer_update_after_bind
            descriptor_binding_uniform_texel_buffer_update_after_bind
            descriptor_binding_storage_texel_buffer_update_after_bind
            descriptor_binding_update_unused_while_pending descriptor_binding_partially_bound
            descriptor_binding_variable_descriptor_count runtime_descriptor_array;
        PhysicalDeviceHostQueryResetFeatures ..= host_query_reset: host_query_reset;
        PhysicalDeviceImagelessFramebufferFeatures ..= imageless_framebuffer:;
        PhysicalDeviceScalarBlockLayoutFeatures ..= scalar_block_layout: scalar_block_layout;
        PhysicalDeviceSeparateDepthStencilLayoutsFeatures ..= separate_depth_stencil_layouts:
            separate_depth_stencil_layouts;
        PhysicalDeviceShaderAtomicInt64Features ..= shader_shared_int64_atomics:
            shader_buffer_int64_atomics shader_shared_int64_atomics;
        PhysicalDeviceShaderFloat16Int8Features ..= shader_int8: shader_float16 shader_int8;
        PhysicalDeviceShaderSubgroupExtendedTypesFeatures ..= shader_subgroup_extended_types:
            shader_subgroup_extended_types;
        PhysicalDeviceTimelineSemaphoreFeatures ..= timeline_semaphore: timeline_semaphore;
        PhysicalDeviceUniformBufferStandardLayoutFeatures ..= uniform_buffer_standard_layout:
            uniform_buffer_standard_layout;
        PhysicalDeviceVulkanMemoryModelFeatures ..= vulkan_memory_model_availability_visibility_chains:
            vulkan_memory_model vulkan_memory_model_device_scope;
    };
    PhysicalDeviceGraphicsPipelineLibraryFeaturesEXT ..= graphics_pipeline_library:;
    PhysicalDeviceMaintenance4Features ..= maintenance4: maintenance4;
    PhysicalDevicePipelineExecutablePropertiesFeaturesKHR ..= pipeline_executable_info:
        pipeline_executable_info;
    PhysicalDevicePipelineRobustnessFeaturesEXT ..= pipeline_robustness: pipeline_robustness;
    PhysicalDeviceShaderAtomicFloatFeaturesEXT ..= sparse_image_float32_atomic_add:
        shader_buffer_float32_atomics shader_buffer_float32_atomic_add
        shader_buffer_float64_atomics shader_buffer_float64_atomic_add
        shader_shared_float32_atomics shader_shared_float32_atomic_add
        shader_shared_float64_atomics shader_shared_float64_atomic_add;
    PhysicalDeviceShaderIntegerDotProductFeatures ..= shader_integer_dot_product:
        shader_integer_dot_product;
    PhysicalDeviceShaderMaximalReconvergenceFeaturesKHR ..= shader_maximal_reconvergence:
        shader_maximal_reconvergence;
    PhysicalDeviceShaderSubgroupRotateFeaturesKHR ..= shader_subgroup_rotate_clustered:
        shader_subgroup_rotate shader_subgroup_rotate_clustered;
    PhysicalDeviceSubgroupSizeControlFeatures ..= compute_full_subgroups:
        subgroup_size_control compute_full_subgroups;
    PhysicalDeviceWorkgroupMemoryExplicitLayoutFeaturesKHR ..= workgroup_memory_explicit_layout16_bit_access:
        workgroup_memory_explicit_layout workgroup_memory_explicit_layout_scalar_block_layout
        workgroup_memory_explicit_layout8_bit_access workgroup_memory_explicit_layout16_bit_access;
    PhysicalDeviceZeroInitializeWorkgroupMemoryFeatures ..= shader_zero_initialize_workgroup_memory:
        shader_zero_initialize_workgroup_memory;
};
