//! Short ways to make buffers, pipelines and command buffers.

use std::slice;

use ash::prelude::VkResult;
use ash::{Device, vk};
use xshell::{Shell, cmd};

use crate::gpu::Gpu;

pub const STORAGE: vk::DescriptorType = vk::DescriptorType::STORAGE_BUFFER;
pub const COMPUTE: vk::ShaderStageFlags = vk::ShaderStageFlags::COMPUTE;
/// Longer than any wait that ends, in nanoseconds.
pub const PATIENCE: u64 = 120_000_000_000;

/// SPIR-V, from a compute shader without its `#version`.
pub fn glsl(source: &str) -> Vec<u32> {
    stage_glsl("comp", source)
}

pub fn stage_glsl(stage: &str, source: &str) -> Vec<u32> {
    let shell = Shell::new().unwrap();
    let folder = shell.create_temp_dir().unwrap();
    shell.change_dir(folder.path());
    let glslang =
        cmd!(shell, "glslang --quiet -V --target-env vulkan1.2 --stdin -S {stage} -o out");
    glslang.stdin(format!("#version 460\n{source}")).quiet().run().unwrap();
    ash::util::read_spv(&mut std::io::Cursor::new(shell.read_binary_file("out").unwrap())).unwrap()
}

pub fn bytes_of(words: &[u32]) -> Vec<u8> {
    words.iter().flat_map(|word| word.to_le_bytes()).collect()
}

/// It lies at an offset in its memory.
pub struct Buffer {
    pub raw: vk::Buffer,
    mapping: *mut u32,
    words: usize,
}

impl Buffer {
    pub fn read(&self) -> Vec<u32> {
        unsafe { slice::from_raw_parts(self.mapping, self.words) }.to_vec()
    }

    pub fn floats(&self) -> Vec<f32> {
        self.read().into_iter().map(f32::from_bits).collect()
    }

    pub fn part(&self, offset: u64, range: u64) -> vk::DescriptorBufferInfo {
        vk::DescriptorBufferInfo { buffer: self.raw, offset, range }
    }

    pub fn whole(&self) -> vk::DescriptorBufferInfo {
        self.part(0, vk::WHOLE_SIZE)
    }
}

/// A pipeline layout with all push constants, and one descriptor set of each of its set layouts.
pub struct Layout {
    pub raw: vk::PipelineLayout,
    pub set_layouts: Vec<vk::DescriptorSetLayout>,
    pub sets: Vec<vk::DescriptorSet>,
}

pub fn binding(
    number: u32,
    kind: vk::DescriptorType,
    count: u32,
) -> vk::DescriptorSetLayoutBinding<'static> {
    vk::DescriptorSetLayoutBinding::default()
        .binding(number)
        .descriptor_type(kind)
        .descriptor_count(count)
        .stage_flags(COMPUTE)
}

pub fn write(
    set: vk::DescriptorSet,
    binding: u32,
    kind: vk::DescriptorType,
) -> vk::WriteDescriptorSet<'static> {
    vk::WriteDescriptorSet::default().dst_set(set).dst_binding(binding).descriptor_type(kind)
}

impl Gpu {
    pub fn memory(&self, bytes: u64) -> vk::DeviceMemory {
        let mut flags =
            vk::MemoryAllocateFlagsInfo::default().flags(vk::MemoryAllocateFlags::DEVICE_ADDRESS);
        let info = vk::MemoryAllocateInfo::default().allocation_size(bytes).push_next(&mut flags);
        self.own(unsafe { self.allocate_memory(&info, None) }, Device::free_memory)
    }

    pub fn buffer(&self, words: &[u32]) -> Buffer {
        self.buffer_of(4 * words.len() as u64, words)
    }

    /// Its memory holds `words`, which may go on after its end.
    pub fn buffer_of(&self, bytes: u64, words: &[u32]) -> Buffer {
        use vk::BufferUsageFlags as Usage;
        const OFFSET: u64 = 48;
        let usage = (Usage::TRANSFER_SRC | Usage::TRANSFER_DST | Usage::INDIRECT_BUFFER)
            | (Usage::UNIFORM_BUFFER | Usage::STORAGE_BUFFER | Usage::SHADER_DEVICE_ADDRESS)
            | (Usage::UNIFORM_TEXEL_BUFFER | Usage::STORAGE_TEXEL_BUFFER);
        let memory = self.memory(OFFSET + 4 * words.len() as u64);
        unsafe {
            let info = vk::BufferCreateInfo::default().size(bytes).usage(usage);
            let raw = self.own(self.create_buffer(&info, None), Device::destroy_buffer);
            self.bind_buffer_memory(raw, memory, OFFSET).unwrap();
            let mapping = self
                .map_memory(memory, OFFSET, vk::WHOLE_SIZE, Default::default())
                .unwrap()
                .cast::<u32>();
            mapping.copy_from(words.as_ptr(), words.len());
            Buffer { raw, mapping, words: words.len() }
        }
    }

    pub fn address(&self, buffer: &Buffer) -> u64 {
        unsafe {
            self.get_buffer_device_address(
                &vk::BufferDeviceAddressInfo::default().buffer(buffer.raw),
            )
        }
    }

    pub fn set_layout(&self, info: &vk::DescriptorSetLayoutCreateInfo) -> vk::DescriptorSetLayout {
        self.own(
            unsafe { self.create_descriptor_set_layout(info, None) },
            Device::destroy_descriptor_set_layout,
        )
    }

    pub fn pool(&self, sets: u32, sizes: &[(vk::DescriptorType, u32)]) -> vk::DescriptorPool {
        use vk::DescriptorPoolCreateFlags as Flags;
        let sizes: Vec<_> = sizes
            .iter()
            .map(|&(ty, descriptor_count)| vk::DescriptorPoolSize { ty, descriptor_count })
            .collect();
        let info = vk::DescriptorPoolCreateInfo::default().max_sets(sets).pool_sizes(&sizes);
        let info = info.flags(Flags::FREE_DESCRIPTOR_SET | Flags::UPDATE_AFTER_BIND);
        self.own(
            unsafe { self.create_descriptor_pool(&info, None) },
            Device::destroy_descriptor_pool,
        )
    }

    pub fn sets(
        &self,
        pool: vk::DescriptorPool,
        layouts: &[vk::DescriptorSetLayout],
    ) -> VkResult<Vec<vk::DescriptorSet>> {
        let info =
            vk::DescriptorSetAllocateInfo::default().descriptor_pool(pool).set_layouts(layouts);
        unsafe { self.allocate_descriptor_sets(&info) }
    }

    pub fn layout(&self, sets: &[&[vk::DescriptorSetLayoutBinding]]) -> Layout {
        let infos =
            sets.iter().map(|set| vk::DescriptorSetLayoutCreateInfo::default().bindings(set));
        let set_layouts: Vec<_> = infos.map(|info| self.set_layout(&info)).collect();
        let sizes: Vec<_> = sets
            .concat()
            .iter()
            .map(|it| (it.descriptor_type, it.descriptor_count.max(1)))
            .collect();
        let sets = self.sets(self.pool(sets.len() as u32, &sizes), &set_layouts).unwrap();
        self.layout_of(set_layouts, sets)
    }

    pub fn layout_of(
        &self,
        set_layouts: Vec<vk::DescriptorSetLayout>,
        sets: Vec<vk::DescriptorSet>,
    ) -> Layout {
        let push = [vk::PushConstantRange { stage_flags: COMPUTE, offset: 0, size: 256 }];
        let info = vk::PipelineLayoutCreateInfo::default()
            .set_layouts(&set_layouts)
            .push_constant_ranges(&push);
        let raw = self.own(
            unsafe { self.create_pipeline_layout(&info, None) },
            Device::destroy_pipeline_layout,
        );
        Layout { raw, set_layouts, sets }
    }

    /// One set, whose bindings from 0 on are these storage buffers.
    pub fn storage_layout(&self, buffers: &[&Buffer]) -> Layout {
        let bindings: Vec<_> =
            (0..buffers.len() as u32).map(|number| binding(number, STORAGE, 1)).collect();
        let layout = self.layout(&[&bindings]);
        let infos: Vec<_> = buffers.iter().map(|buffer| buffer.whole()).collect();
        // One write, which runs on through the bindings.
        self.update(&[write(layout.sets[0], 0, STORAGE).buffer_info(&infos)]);
        layout
    }

    pub fn update(&self, writes: &[vk::WriteDescriptorSet]) {
        unsafe { self.update_descriptor_sets(writes, &[]) }
    }

    pub fn pipeline_info(
        &self,
        layout: &Layout,
        code: &[u32],
    ) -> vk::ComputePipelineCreateInfo<'static> {
        let info = vk::ShaderModuleCreateInfo::default().code(code);
        let module = self
            .own(unsafe { self.create_shader_module(&info, None) }, Device::destroy_shader_module);
        let stage = vk::PipelineShaderStageCreateInfo::default()
            .stage(COMPUTE)
            .module(module)
            .name(c"main");
        vk::ComputePipelineCreateInfo::default().stage(stage).layout(layout.raw)
    }

    pub fn try_pipeline(
        &self,
        cache: vk::PipelineCache,
        info: vk::ComputePipelineCreateInfo,
    ) -> VkResult<vk::Pipeline> {
        let made = unsafe { self.create_compute_pipelines(cache, &[info], None) }
            .map_err(|(_, status)| status)?;
        Ok(self.own(Ok(made[0]), Device::destroy_pipeline))
    }

    pub fn pipeline_of(&self, info: vk::ComputePipelineCreateInfo) -> vk::Pipeline {
        self.try_pipeline(vk::PipelineCache::null(), info).unwrap()
    }

    pub fn pipeline(&self, layout: &Layout, source: &str) -> vk::Pipeline {
        self.pipeline_of(self.pipeline_info(layout, &glsl(source)))
    }

    pub fn record_at(
        &self,
        level: vk::CommandBufferLevel,
        commands: impl FnOnce(vk::CommandBuffer),
    ) -> vk::CommandBuffer {
        let inheritance = vk::CommandBufferInheritanceInfo::default();
        unsafe {
            let pool = self.own(
                self.create_command_pool(&Default::default(), None),
                Device::destroy_command_pool,
            );
            let info = vk::CommandBufferAllocateInfo::default()
                .command_pool(pool)
                .level(level)
                .command_buffer_count(1);
            let buffer = self.allocate_command_buffers(&info).unwrap()[0];
            self.begin_command_buffer(
                buffer,
                &vk::CommandBufferBeginInfo::default().inheritance_info(&inheritance),
            )
            .unwrap();
            commands(buffer);
            self.barrier(buffer);
            self.end_command_buffer(buffer).unwrap();
            buffer
        }
    }

    pub fn record(&self, commands: impl FnOnce(vk::CommandBuffer)) -> vk::CommandBuffer {
        self.record_at(vk::CommandBufferLevel::PRIMARY, commands)
    }

    /// Between all that came before and all that comes after, the host included.
    pub fn barrier(&self, buffer: vk::CommandBuffer) {
        let (all, write) = (vk::PipelineStageFlags::ALL_COMMANDS, vk::AccessFlags::MEMORY_WRITE);
        let barrier = vk::MemoryBarrier::default()
            .src_access_mask(write)
            .dst_access_mask(write | vk::AccessFlags::MEMORY_READ);
        unsafe {
            self.cmd_pipeline_barrier(
                buffer,
                all,
                all | vk::PipelineStageFlags::HOST,
                Default::default(),
                &[barrier],
                &[],
                &[],
            )
        }
    }

    pub fn bind(
        &self,
        buffer: vk::CommandBuffer,
        pipeline: vk::Pipeline,
        layout: &Layout,
        offsets: &[u32],
    ) {
        let point = vk::PipelineBindPoint::COMPUTE;
        unsafe {
            self.cmd_bind_pipeline(buffer, point, pipeline);
            self.cmd_bind_descriptor_sets(buffer, point, layout.raw, 0, &layout.sets, offsets);
        }
    }

    pub fn push(&self, buffer: vk::CommandBuffer, layout: &Layout, offset: u32, words: &[u32]) {
        unsafe { self.cmd_push_constants(buffer, layout.raw, COMPUTE, offset, &bytes_of(words)) }
    }

    pub fn fence(&self) -> vk::Fence {
        self.own(unsafe { self.create_fence(&Default::default(), None) }, Device::destroy_fence)
    }

    pub fn submit(&self, buffer: vk::CommandBuffer) -> vk::Fence {
        let (buffers, fence) = ([buffer], self.fence());
        unsafe {
            self.queue_submit(
                self.queue,
                &[vk::SubmitInfo::default().command_buffers(&buffers)],
                fence,
            )
        }
        .unwrap();
        fence
    }

    pub fn wait(&self, fence: vk::Fence) -> VkResult<()> {
        unsafe { self.wait_for_fences(&[fence], true, PATIENCE) }
    }

    pub fn execute(&self, commands: impl FnOnce(vk::CommandBuffer)) {
        self.wait(self.submit(self.record(commands))).unwrap();
    }

    /// Runs one workgroup.
    pub fn run(&self, pipeline: vk::Pipeline, layout: &Layout, offsets: &[u32]) -> VkResult<()> {
        self.wait(self.submit(self.record(|commands| {
            self.bind(commands, pipeline, layout, offsets);
            unsafe { self.cmd_dispatch(commands, 1, 1, 1) };
        })))
    }

    /// Runs one workgroup on storage buffers.
    pub fn compute(&self, source: &str, buffers: &[&Buffer]) {
        let layout = self.storage_layout(buffers);
        self.run(self.pipeline(&layout, source), &layout, &[]).unwrap();
    }
}
