//! What goes wrong gets a status and a message, and the process lives on.

use std::sync::atomic::{AtomicU32, Ordering};

use ash::vk::{self, Result as Status};
use ash::{Device, vk::Handle};

use crate::gpu::{Gpu, new_instance};
use crate::objects::{glsl, stage_glsl};
use crate::{assert_says, in_process};

const POKE: &str = "#extension GL_EXT_buffer_reference : require
    layout(buffer_reference, buffer_reference_align = 4) buffer Word { uint value; };
    layout(binding = 0) buffer B { Word target; };
    void main() { target.value = 1; }";

impl Gpu {
    /// Runs a shader that must lose the device.
    fn lose(&self, source: &str, input: u64) {
        let layout = self.storage_layout(&[&self.buffer(&[input as u32, (input >> 32) as u32])]);
        let (lost, later) = (Err(Status::ERROR_DEVICE_LOST), self.fence());
        assert_eq!(self.run(self.pipeline(&layout, source), &layout, &[]), lost);
        unsafe {
            assert_eq!(self.queue_submit(self.queue, &[], vk::Fence::null()), lost);
            assert_eq!([self.wait(later), self.device_wait_idle()], [lost; 2]);
        }
    }
}

#[test]
fn a_shader_cannot_reach_the_process_through_a_host_address() {
    static WORD: AtomicU32 = AtomicU32::new(0);
    let said = in_process(&[], || {
        Gpu::new().lose(POKE, WORD.as_ptr() as u64);
        assert_eq!(WORD.load(Ordering::SeqCst), 0);
    });
    assert_says(&said, &["pipeline main-", "STG", "VK_ERROR_DEVICE_LOST"]);
}

#[test]
fn a_store_past_an_allocation_loses_only_its_device() {
    let said = in_process(&[], || {
        let (gpu, other) = (Gpu::new(), Gpu::new());
        gpu.lose(POKE, gpu.address(&gpu.buffer(&[0; 4])) + 16);
        let word = other.buffer(&[0]);
        let address = other.address(&word);
        other.compute(POKE, &[&other.buffer(&[address as u32, (address >> 32) as u32])]);
        assert_eq!(word.read(), [1]);
    });
    assert_says(&said, &["STG", "VK_ERROR_DEVICE_LOST"]);
}

#[test]
fn an_endless_loop_loses_the_device() {
    let source = "layout(binding = 0) volatile buffer B { uint done; }; void main() { while (done == 0) {} }";
    let said = in_process(&[("SASSAFRAS_STEP_LIMIT", "100000")], || Gpu::new().lose(source, 0));
    assert_says(&said, &["hung", "VK_ERROR_DEVICE_LOST"]);
    assert!(["LDG", "ISETP", "BRA", "YIELD"].iter().any(|name| said.contains(name)), "{said}");
}

#[test]
fn a_graphics_pipeline_is_refused() {
    let said = in_process(&[], || unsafe {
        let gpu = Gpu::new();
        let code = stage_glsl("vert", "void main() { gl_Position = vec4(0); }");
        let compute = gpu.pipeline_info(&gpu.layout(&[&[]]), &code);
        let subpasses = [vk::SubpassDescription::default()];
        let pass = gpu
            .create_render_pass(&vk::RenderPassCreateInfo::default().subpasses(&subpasses), None);
        let (stages, inputs) =
            ([compute.stage.stage(vk::ShaderStageFlags::VERTEX)], Default::default());
        let assembly = vk::PipelineInputAssemblyStateCreateInfo::default()
            .topology(vk::PrimitiveTopology::TRIANGLE_LIST);
        let raster = vk::PipelineRasterizationStateCreateInfo::default()
            .rasterizer_discard_enable(true)
            .line_width(1.0);
        let info = vk::GraphicsPipelineCreateInfo::default()
            .stages(&stages)
            .vertex_input_state(&inputs)
            .input_assembly_state(&assembly)
            .rasterization_state(&raster)
            .layout(compute.layout)
            .render_pass(gpu.own(pass, Device::destroy_render_pass));
        let (made, status) =
            gpu.create_graphics_pipelines(vk::PipelineCache::null(), &[info], None).unwrap_err();
        assert!(made[0].is_null() && status == Status::ERROR_FEATURE_NOT_PRESENT);
    });
    assert_says(&said, &["cannot create a graphics pipeline", "does not draw"]);
}

#[test]
fn a_module_that_cannot_be_compiled_fails_only_its_own_pipeline() {
    let said = in_process(&[], || unsafe {
        let gpu = Gpu::new();
        let layout = gpu.storage_layout(&[&gpu.buffer(&[0])]);
        let source = "#extension GL_ARB_shader_clock : require
            layout(binding = 0) buffer B { uvec2 time; }; void main() { time = clock2x32ARB(); }";
        let infos = [source, "void main() {}"].map(|it| gpu.pipeline_info(&layout, &glsl(it)));
        let (made, status) =
            gpu.create_compute_pipelines(vk::PipelineCache::null(), &infos, None).unwrap_err();
        assert!(made[0].is_null() && status == Status::ERROR_UNKNOWN);
        assert_says(&gpu.take_objections().concat(), &["ShaderClockKHR"]);
        gpu.destroy_pipeline(made[1], None);
        assert!(!made[1].is_null());
    });
    assert_says(&said, &["cannot compile main-", "ShaderClockKHR"]);
}

#[test]
fn a_feature_that_is_not_offered_cannot_be_enabled() {
    let said = in_process(&[], || unsafe {
        let gpu = Gpu::new();
        let queues = [vk::DeviceQueueCreateInfo::default().queue_priorities(&[1.0])];
        let info = vk::DeviceCreateInfo::default().queue_create_infos(&queues);
        let geometry = vk::PhysicalDeviceFeatures::default().geometry_shader(true);
        let mut multiview = vk::PhysicalDeviceMultiviewFeatures::default().multiview(true);
        for info in [info.enabled_features(&geometry), info.push_next(&mut multiview)] {
            assert_eq!(
                gpu.instance.create_device(gpu.physical, &info, None).err(),
                Some(Status::ERROR_FEATURE_NOT_PRESENT)
            );
        }
        gpu.take_objections();
    });
    assert_says(
        &said,
        &[
            "feature 5 of VkPhysicalDeviceFeatures",
            "feature 1 of VkPhysicalDeviceMultiviewFeatures",
        ],
    );
}

#[test]
fn external_memory_has_no_feature() {
    let (gpu, kind) = (Gpu::new(), vk::ExternalMemoryHandleTypeFlags::OPAQUE_FD);
    let info = vk::PhysicalDeviceExternalBufferInfo::default()
        .usage(vk::BufferUsageFlags::STORAGE_BUFFER)
        .handle_type(kind);
    let mut answer = vk::ExternalBufferProperties::default();
    unsafe {
        gpu.instance.get_physical_device_external_buffer_properties(
            gpu.physical,
            &info,
            &mut answer,
        )
    };
    let memory = answer.external_memory_properties;
    assert!(memory.external_memory_features.is_empty() && memory.compatible_handle_types == kind);
}

#[test]
fn too_much_memory_is_refused() {
    let said = in_process(&[], || {
        let (gpu, info) = (Gpu::new(), vk::MemoryAllocateInfo::default().allocation_size(3 << 30));
        assert_eq!(
            unsafe { gpu.allocate_memory(&info, None) },
            Err(Status::ERROR_OUT_OF_DEVICE_MEMORY)
        );
        gpu.take_objections();
    });
    assert_says(&said, &["3221225472 bytes"]);
}

#[test]
fn a_bad_setting_is_named() {
    let settings = [
        ("SASSAFRAS_SM", "61"),
        ("SASSAFRAS_DEVICE", "tpu"),
        ("SASSAFRAS_MAX_REGS", "-1"),
        ("SASSAFRAS_TIMING", "yes"),
    ];
    for (name, value) in settings {
        let said = in_process(&[(name, value)], || assert!(new_instance().is_err()));
        assert_says(&said, &[&format!("{name}={value}: ")]);
    }
}
