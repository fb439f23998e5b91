//! The extensions, and the commands that each brings.

use std::ffi::CStr;

use ash::{ext, khr, vk};

pub struct Extension {
    pub name: &'static CStr,
    version: u32,
    /// Without `vk` and the vendor's suffix, so that a promoted one has the name of its core command.
    commands: &'static [&'static str],
}

impl Extension {
    pub fn properties(&self) -> vk::ExtensionProperties {
        let named = vk::ExtensionProperties::default().extension_name(self.name);
        named.expect("Vulkan's own names fit").spec_version(self.version)
    }

    /// Whether it has the command with this full name.
    pub fn has(&self, command: &str) -> bool {
        let vendor = &self.name.to_string_lossy()["VK_".len().."VK_KHR".len()];
        let bare = command.strip_prefix("vk").and_then(|rest| rest.strip_suffix(vendor));
        bare.is_some_and(|bare| self.commands.contains(&bare))
    }
}

macro_rules! extensions {
    ($($vendor:ident::$name:ident $(: $($command:ident)+)?;)*) => {
        &[$(Extension {
            name: $vendor::$name::NAME,
            version: $vendor::$name::SPEC_VERSION,
            commands: &[$($(stringify!($command)),+)?],
        }),*]
    };
}

pub const INSTANCE_EXTENSIONS: &[Extension] = extensions! {
    khr::get_physical_device_properties2: GetPhysicalDeviceFeatures2 GetPhysicalDeviceProperties2
        GetPhysicalDeviceFormatProperties2 GetPhysicalDeviceImageFormatProperties2
        GetPhysicalDeviceQueueFamilyProperties2 GetPhysicalDeviceMemoryProperties2
        GetPhysicalDeviceSparseImageFormatProperties2;
};

pub const DEVICE_EXTENSIONS: &[Extension] = extensions! {
    ext::descriptor_indexing;
    ext::host_query_reset: ResetQueryPool;
    ext::pipeline_creation_feedback;
    ext::pipeline_robustness;
    ext::scalar_block_layout;
    ext::shader_atomic_float;
    ext::subgroup_size_control;
    khr::_16bit_storage;
    khr::_8bit_storage;
    khr::bind_memory2: BindBufferMemory2 BindImageMemory2;
    khr::buffer_device_address: GetBufferDeviceAddress GetBufferOpaqueCaptureAddress
        GetDeviceMemoryOpaqueCaptureAddress;
    khr::dedicated_allocation;
    khr::descriptor_update_template: CreateDescriptorUpdateTemplate DestroyDescriptorUpdateTemplate
        UpdateDescriptorSetWithTemplate;
    khr::driver_properties;
    khr::get_memory_requirements2: GetBufferMemoryRequirements2 GetImageMemoryRequirements2
        GetImageSparseMemoryRequirements2;
    khr::maintenance1: TrimCommandPool;
    khr::maintenance3: GetDescriptorSetLayoutSupport;
    khr::maintenance4: GetDeviceBufferMemoryRequirements GetDeviceImageMemoryRequirements
        GetDeviceImageSparseMemoryRequirements;
    khr::pipeline_executable_properties: GetPipelineExecutableProperties
        GetPipelineExecutableStatistics GetPipelineExecutableInternalRepresentations;
    khr::shader_atomic_int64;
    khr::shader_float16_int8;
    khr::shader_float_controls;
    khr::shader_integer_dot_product;
    khr::shader_maximal_reconvergence;
    khr::shader_non_semantic_info;
    khr::shader_subgroup_extended_types;
    khr::shader_subgroup_rotate;
    khr::spirv_1_4;
    khr::storage_buffer_storage_class;
    khr::timeline_semaphore: GetSemaphoreCounterValue WaitSemaphores SignalSemaphore;
    khr::variable_pointers;
    khr::vulkan_memory_model;
    khr::workgroup_memory_explicit_layout;
    khr::zero_initialize_workgroup_memory;
    // Tools that read statistics ask for these two, to compile a stage alone. For a compute stage they
    // only allow a module in the stage's chain, and the feature `graphicsPipelineLibrary` is off.
    ext::graphics_pipeline_library;
    khr::pipeline_library;
};
