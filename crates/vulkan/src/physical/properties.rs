//! The properties. Those that a version took in are stated once, for both of their structures.

use std::ffi::CString;

use ash::vk::{self, TRUE, TaggedStructure};
use sassafras_device::Allocation;

use super::limits::{MAX_WORKGROUP_THREADS, limits};
use super::{API_VERSION, PhysicalDevice, uuid};
use crate::descriptor::MAX_DESCRIPTORS;
use crate::root::MAX_DYNAMIC_BUFFERS;
use crate::settings::Target;

pub const SUBGROUP_LANES: u32 = 32;
const NVIDIA: u32 = 0x10de;

/// A query's chain of structures.
pub trait Answer {
    /// Fills in the structure of this type, if the chain has one.
    fn answer<T: TaggedStructure>(&mut self, value: T);
}

/// Answers for a version's structure, and for each that it took in.
macro_rules! promoted {
    ($chain:ident, $whole:expr; $($part:ident { $($field:ident: $value:expr),* $(,)? })*) => {
        let mut whole = $whole;
        $(
            $(whole.$field = $value;)*
            $chain.answer(vk::$part { $($field: whole.$field,)* ..Default::default() });
        )*
        $chain.answer(whole);
    };
}

impl PhysicalDevice {
    pub fn properties(&self) -> vk::PhysicalDeviceProperties {
        let is_gpu = self.settings.target == Target::Gpu;
        let number = |text: &str| text.parse().expect("Cargo's versions are numbers");
        let [major, minor, patch] = [
            env!("CARGO_PKG_VERSION_MAJOR"),
            env!("CARGO_PKG_VERSION_MINOR"),
            env!("CARGO_PKG_VERSION_PATCH"),
        ]
        .map(number);
        let properties = vk::PhysicalDeviceProperties {
            api_version: API_VERSION,
            driver_version: vk::make_api_version(0, major, minor, patch),
            vendor_id: NVIDIA,
            device_id: self.sm.number(),
            device_type: if is_gpu {
                vk::PhysicalDeviceType::DISCRETE_GPU
            } else {
                vk::PhysicalDeviceType::CPU
            },
            pipeline_cache_uuid: self.build,
            limits: limits(),
            ..Default::default()
        };
        properties.device_name(&self.name()).expect("the name is short")
    }

    pub fn more_properties(&self, chain: &mut impl Answer) {
        self.version_1_1(chain);
        version_1_2(chain, self.conformance);
        extensions(chain);
    }

    fn name(&self) -> CString {
        let kind = if self.settings.target == Target::Gpu { "GPU" } else { "simulator" };
        CString::new(format!("sassafras {} {kind}", self.sm)).expect("the name has no NUL")
    }

    fn version_1_1(&self, chain: &mut impl Answer) {
        use vk::SubgroupFeatureFlags as Ops;
        let operations = (Ops::BASIC | Ops::VOTE | Ops::ARITHMETIC | Ops::BALLOT | Ops::QUAD)
            | (Ops::SHUFFLE | Ops::SHUFFLE_RELATIVE | Ops::CLUSTERED)
            | (Ops::ROTATE_KHR | Ops::ROTATE_CLUSTERED_KHR);
        let subgroup = vk::PhysicalDeviceSubgroupProperties::default()
            .subgroup_size(SUBGROUP_LANES)
            .supported_stages(vk::ShaderStageFlags::COMPUTE)
            .supported_operations(operations);
        chain.answer(subgroup);
        let renamed = vk::PhysicalDeviceVulkan11Properties::default()
            .subgroup_size(subgroup.subgroup_size)
            .subgroup_supported_stages(subgroup.supported_stages)
            .subgroup_supported_operations(operations);
        promoted! { chain, renamed;
            PhysicalDeviceIDProperties { device_uuid: uuid(self.name().as_bytes()), driver_uuid: self.build }
            PhysicalDeviceMaintenance3Properties {
                max_per_set_descriptors: MAX_DESCRIPTORS,
                max_memory_allocation_size: Allocation::MAX_BYTES as u64,
            }
            PhysicalDeviceMultiviewProperties {}
            PhysicalDevicePointClippingProperties {}
            PhysicalDeviceProtectedMemoryProperties {}
        }
    }
}

fn version_1_2(chain: &mut impl Answer, conformance: vk::ConformanceVersion) {
    let version = CString::new(env!("CARGO_PKG_VERSION")).expect("the version has no NUL");
    let driver = vk::PhysicalDeviceDriverProperties::default().driver_name(c"sassafras");
    let driver = driver.and_then(|driver| driver.driver_info(&version)).expect("both are short");
    let own = vk::PhysicalDeviceVulkan12Properties::default()
        .framebuffer_integer_color_sample_counts(vk::SampleCountFlags::TYPE_1);
    promoted! { chain, own;
        PhysicalDeviceDriverProperties {
            driver_name: driver.driver_name,
            driver_info: driver.driver_info,
            conformance_version: conformance,
        }
        PhysicalDeviceFloatControlsProperties {
            denorm_behavior_independence: vk::ShaderFloatControlsIndependence::ALL,
            rounding_mode_independence: vk::ShaderFloatControlsIndependence::ALL,
            shader_signed_zero_inf_nan_preserve_float16: TRUE,
            shader_signed_zero_inf_nan_preserve_float32: TRUE,
            shader_signed_zero_inf_nan_preserve_float64: TRUE,
            shader_denorm_preserve_float16: TRUE,
            shader_denorm_preserve_float32: TRUE,
            shader_denorm_preserve_float64: TRUE,
            shader_denorm_flush_to_zero_float32: TRUE,
            shader_rounding_mode_rte_float16: TRUE,
            shader_rounding_mode_rte_float32: TRUE,
            shader_rounding_mode_rte_float64: TRUE,
            shader_rounding_mode_rtz_float32: TRUE,
            shader_rounding_mode_rtz_float64: TRUE,
        }
        PhysicalDeviceDescriptorIndexingProperties {
            max_update_after_bind_descriptors_in_all_pools: u32::MAX,
            shader_uniform_buffer_array_non_uniform_indexing_native: TRUE,
            shader_storage_buffer_array_non_uniform_indexing_native: TRUE,
            robust_buffer_access_update_after_bind: TRUE,
            max_per_stage_descriptor_update_after_bind_samplers: MAX_DESCRIPTORS,
            max_per_stage_descriptor_update_after_bind_uniform_buffers: MAX_DESCRIPTORS,
            max_per_stage_descriptor_update_after_bind_storage_buffers: MAX_DESCRIPTORS,
            max_per_stage_descriptor_update_after_bind_sampled_images: MAX_DESCRIPTORS,
            max_per_stage_descriptor_update_after_bind_storage_images: MAX_DESCRIPTORS,
            max_per_stage_update_after_bind_resources: MAX_DESCRIPTORS,
            max_descriptor_set_update_after_bind_samplers: MAX_DESCRIPTORS,
            max_descriptor_set_update_after_bind_uniform_buffers: MAX_DESCRIPTORS,
            max_descriptor_set_update_after_bind_uniform_buffers_dynamic: MAX_DYNAMIC_BUFFERS / 2,
            max_descriptor_set_update_after_bind_storage_buffers: MAX_DESCRIPTORS,
            max_descriptor_set_update_after_bind_storage_buffers_dynamic: MAX_DYNAMIC_BUFFERS / 2,
            max_descriptor_set_update_after_bind_sampled_images: MAX_DESCRIPTORS,
            max_descriptor_set_update_after_bind_storage_images: MAX_DESCRIPTORS,
        }
        PhysicalDeviceDepthStencilResolveProperties {}
        PhysicalDeviceSamplerFilterMinmaxProperties {}
        PhysicalDeviceTimelineSemaphoreProperties { max_timeline_semaphore_value_difference: u64::MAX }
    }
}

fn extensions(chain: &mut impl Answer) {
    chain.answer(vk::PhysicalDeviceGraphicsPipelineLibraryPropertiesEXT::default());
    chain.answer(
        vk::PhysicalDeviceMaintenance4Properties::default()
            .max_buffer_size(Allocation::MAX_BYTES as u64),
    );
    let unchecked = vk::PipelineRobustnessBufferBehaviorEXT::DISABLED;
    chain.answer(
        vk::PhysicalDevicePipelineRobustnessPropertiesEXT::default()
            .default_robustness_storage_buffers(unchecked)
            .default_robustness_uniform_buffers(unchecked)
            .default_robustness_vertex_inputs(unchecked)
            .default_robustness_images(vk::PipelineRobustnessImageBehaviorEXT::DISABLED),
    );
    chain.answer(
        vk::PhysicalDeviceShaderIntegerDotProductProperties::default()
            .integer_dot_product4x8_bit_packed_unsigned_accelerated(true)
            .integer_dot_product4x8_bit_packed_signed_accelerated(true)
            .integer_dot_product4x8_bit_packed_mixed_signedness_accelerated(true),
    );
    chain.answer(
        vk::PhysicalDeviceSubgroupSizeControlProperties::default()
            .min_subgroup_size(SUBGROUP_LANES)
            .max_subgroup_size(SUBGROUP_LANES)
            .max_compute_workgroup_subgroups(MAX_WORKGROUP_THREADS / SUBGROUP_LANES)
            .required_subgroup_size_stages(vk::ShaderStageFlags::COMPUTE),
    );
}
