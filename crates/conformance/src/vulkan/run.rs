//! Runs one shader on a driver: puts its inputs on the device, dispatches or draws, and reads back.

use std::path::Path;
use std::slice;

use anyhow::{Context, Result};
use ash::vk;

use super::device::{Device, Purpose, Scope};
use super::memory::{Mapped, Placed};
use super::pipeline::{Layout, PUSH_BYTES};
use super::stages;
use crate::inputs::{Binding, Image, Inputs, Item, Results, Work};
use crate::module::Module;
use crate::toolchain::Toolchain;

/// How long one run may take.
const TIME_LIMIT_NS: u64 = 300_000_000_000;

pub struct Driver(Device);

/// One run, while its commands are being recorded.
pub struct Run<'a> {
    pub scope: Scope<'a>,
    pub commands: vk::CommandBuffer,
    pub toolchain: &'a Toolchain,
    pub inputs: &'a Inputs<'a>,
    buffers: Vec<Mapped>,
    pub images: Vec<Placed>,
}

/// Gives the outputs of a draw, once it has run.
pub type Outputs = Box<dyn FnOnce() -> Vec<Option<Vec<u32>>>>;

impl Driver {
    pub fn open(loader: &Path) -> Result<Self> {
        Device::open(loader, Purpose::Run).map(Self)
    }

    pub fn run(
        &self,
        name: &str,
        toolchain: &Toolchain,
        module: &Module,
        inputs: &Inputs,
    ) -> Result<Results> {
        Ok(self.run_with(name, toolchain, module, inputs, |submit| submit())?.0)
    }

    /// `drive` submits the recorded commands as often as it likes.
    pub fn run_with<T>(
        &self,
        name: &str,
        toolchain: &Toolchain,
        module: &Module,
        inputs: &Inputs,
        drive: impl FnOnce(&dyn Fn() -> Result<()>) -> Result<T>,
    ) -> Result<(Results, T)> {
        let run = Run::new(&self.0, toolchain, inputs)?;
        let linked = inputs.linked(|index| run.buffers[index].address);
        run.buffers.iter().zip(&linked).for_each(|(buffer, bytes)| buffer.write(bytes));
        run.barrier();
        let layout = run.bind(&inputs.bindings)?;
        run.push(&layout, 0, &linked[0]);
        let outputs: Outputs = match &inputs.work {
            Work::Grid(grid) => {
                run.dispatch(module, &layout, *grid).map(|()| Box::new(Vec::new))?
            }
            Work::Vertices(vertices) => run.draw_points(module, &layout, vertices)?,
            Work::Triangle(triangle) => run.draw_triangle(module, &layout, triangle)?,
        };
        run.barrier();
        for (image, placed) in inputs.images.iter().zip(&run.images).filter(|it| it.0.is_output()) {
            run.scope.download(run.commands, image, placed);
        }
        // SAFETY: the commands are being recorded.
        unsafe { run.scope.raw.end_command_buffer(run.commands)? };
        let driven = drive(&|| run.submit(self.0.queue, name))?;
        let mut buffers: Vec<_> = run.buffers.iter().map(Mapped::read).collect();
        inputs.unlink(&mut buffers);
        let images = run.images.iter().map(|placed| placed.texels.read()).collect();
        Ok((Results { buffers, images, outputs: outputs() }, driven))
    }
}

impl<'a> Run<'a> {
    fn new(device: &'a Device, toolchain: &'a Toolchain, inputs: &'a Inputs) -> Result<Self> {
        let (scope, raw) = (Scope::new(device), &device.raw);
        // SAFETY: the pool is for the first family of queues, as the device's queue is.
        let commands = unsafe {
            let pool = raw.create_command_pool(&Default::default(), None);
            let pool = scope.own(pool, ash::Device::destroy_command_pool)?;
            let info =
                vk::CommandBufferAllocateInfo::default().command_pool(pool).command_buffer_count(1);
            let commands = raw.allocate_command_buffers(&info)?[0];
            raw.begin_command_buffer(commands, &Default::default())?;
            commands
        };
        let buffers =
            inputs.buffers.iter().map(|it| scope.buffer(&it.bytes)).collect::<Result<_>>()?;
        let images =
            inputs.images.iter().map(|it| scope.image(commands, it)).collect::<Result<_>>()?;
        let run = Self { scope, commands, toolchain, inputs, buffers, images };
        for (index, image) in inputs.images.iter().enumerate().filter(|(_, it)| it.samples > 1) {
            run.fill_samples(index, image)?;
        }
        Ok(run)
    }

    /// No copy reaches a multisampled image, so a shader fills it.
    fn fill_samples(&self, index: usize, image: &Image) -> Result<()> {
        let module =
            Module::new(self.toolchain.glsl("comp", &stages::fill_samples(image), 5)?, None)?;
        let resource = module.resources()?.pop().context("the shader has no image")?;
        let items = vec![Item { image: Some(index), ..Item::default() }];
        let layout = self.bind(&[Binding { resource, items }])?;
        self.push(&layout, 0, &self.images[index].texels.address.to_le_bytes());
        self.dispatch(&module, &layout, [image.size[0], image.size[1], image.layers])
    }

    /// Makes a layout for the bindings, and binds sets that hold their items.
    fn bind(&self, bindings: &[Binding]) -> Result<Layout> {
        let counted: Vec<_> =
            bindings.iter().map(|it| (&it.resource, it.items.len() as u32)).collect();
        let (layout, raw) = (self.scope.layout(&counted)?, self.scope.raw);
        if bindings.is_empty() {
            return Ok(layout);
        }
        let sizes = counted.iter().map(|&(it, descriptor_count)| vk::DescriptorPoolSize {
            ty: it.kind,
            descriptor_count,
        });
        let sizes: Vec<_> = sizes.collect();
        let info = vk::DescriptorPoolCreateInfo::default()
            .max_sets(layout.sets.len() as u32)
            .pool_sizes(&sizes);
        // SAFETY: the pool has room for just these sets, and they are filled before they are bound.
        unsafe {
            let pool = self.scope.own(
                raw.create_descriptor_pool(&info, None),
                ash::Device::destroy_descriptor_pool,
            )?;
            let info = vk::DescriptorSetAllocateInfo::default()
                .descriptor_pool(pool)
                .set_layouts(&layout.sets);
            let sets = raw.allocate_descriptor_sets(&info)?;
            for Binding { resource, items } in bindings {
                let write = vk::WriteDescriptorSet::default().dst_set(sets[resource.set as usize]);
                let write = write.dst_binding(resource.binding).descriptor_type(resource.kind);
                (0..)
                    .zip(items)
                    .try_for_each(|(at, item)| self.describe(write.dst_array_element(at), item))?;
            }
            for point in [vk::PipelineBindPoint::COMPUTE, vk::PipelineBindPoint::GRAPHICS] {
                raw.cmd_bind_descriptor_sets(self.commands, point, layout.raw, 0, &sets, &[]);
            }
        }
        Ok(layout)
    }

    fn describe(&self, write: vk::WriteDescriptorSet, item: &Item) -> Result<()> {
        let (mut buffer, mut texels) =
            (vk::DescriptorBufferInfo::default(), vk::BufferView::null());
        let mut image = vk::DescriptorImageInfo::default().image_layout(vk::ImageLayout::GENERAL);
        if let Some(index) = item.buffer {
            buffer = buffer
                .buffer(self.buffers[index].raw)
                .range(self.inputs.buffers[index].range as u64);
        }
        if let Some(index) = item.image {
            (image.image_view, texels) = (self.images[index].view, self.images[index].buffer_view);
        }
        if let Some(sampler) = item.sampler {
            image.sampler = self.scope.sampler(sampler)?;
        }
        let write = write.buffer_info(slice::from_ref(&buffer)).image_info(slice::from_ref(&image));
        // SAFETY: the descriptor's type picks one of the three, and `item` gave that one.
        unsafe {
            self.scope.raw.update_descriptor_sets(&[write.texel_buffer_view(&[texels])], &[])
        };
        Ok(())
    }

    pub fn push(&self, layout: &Layout, offset: u32, bytes: &[u8]) {
        assert!(offset as usize + bytes.len() <= PUSH_BYTES as usize, "too many push constants");
        if !bytes.is_empty() {
            let stages = vk::ShaderStageFlags::ALL;
            // SAFETY: every layout has that range for all stages.
            unsafe {
                self.scope.raw.cmd_push_constants(self.commands, layout.raw, stages, offset, bytes)
            }
        }
    }

    /// Orders all that was recorded before all that follows.
    pub fn barrier(&self) {
        let all = vk::PipelineStageFlags::ALL_COMMANDS;
        let memory = vk::MemoryBarrier::default().src_access_mask(vk::AccessFlags::MEMORY_WRITE);
        let memory =
            memory.dst_access_mask(vk::AccessFlags::MEMORY_READ | vk::AccessFlags::MEMORY_WRITE);
        // SAFETY: no render pass is open.
        unsafe {
            self.scope.raw.cmd_pipeline_barrier(
                self.commands,
                all,
                all,
                Default::default(),
                &[memory],
                &[],
                &[],
            )
        }
    }

    fn dispatch(&self, module: &Module, layout: &Layout, [x, y, z]: [u32; 3]) -> Result<()> {
        let pipeline =
            self.scope.compute_pipeline(&self.scope.shader(module)?, layout, Default::default())?;
        // SAFETY: the sets of `layout` are bound.
        unsafe {
            self.scope.raw.cmd_bind_pipeline(
                self.commands,
                vk::PipelineBindPoint::COMPUTE,
                pipeline,
            );
            self.scope.raw.cmd_dispatch(self.commands, x, y, z);
        }
        Ok(())
    }

    fn submit(&self, queue: vk::Queue, name: &str) -> Result<()> {
        let raw = self.scope.raw;
        // SAFETY: all that the commands use lives as long as the scope.
        let waited = unsafe {
            let done = self
                .scope
                .own(raw.create_fence(&Default::default(), None), ash::Device::destroy_fence)?;
            raw.queue_submit(
                queue,
                &[vk::SubmitInfo::default().command_buffers(&[self.commands])],
                done,
            )?;
            raw.wait_for_fences(&[done], true, TIME_LIMIT_NS)
        };
        if waited == Err(vk::Result::TIMEOUT) {
            // Nothing stops a running shader, and every way out would wait for it.
            eprintln!("error: {name} does not end on the driver");
            std::process::abort();
        }
        Ok(waited?)
    }
}
