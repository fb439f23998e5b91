//! Pipeline layouts and shader stages.

use std::ffi::CString;

use anyhow::Result;
use ash::{Device, vk};

use super::device::Scope;
use crate::module::{Module, Resource, Stage};

/// The size of the push constants.
pub const PUSH_BYTES: u32 = 256;

pub struct Layout {
    pub sets: Vec<vk::DescriptorSetLayout>,
    pub raw: vk::PipelineLayout,
}

/// A shader, with what its stage's description points to.
pub struct Shader {
    module: vk::ShaderModule,
    stage: vk::ShaderStageFlags,
    entry: CString,
    map: Vec<vk::SpecializationMapEntry>,
    data: Vec<u8>,
}

impl Shader {
    pub fn specialization(&self) -> vk::SpecializationInfo<'_> {
        vk::SpecializationInfo::default().map_entries(&self.map).data(&self.data)
    }

    pub fn stage(&self) -> vk::PipelineShaderStageCreateInfo<'_> {
        vk::PipelineShaderStageCreateInfo::default()
            .module(self.module)
            .stage(self.stage)
            .name(&self.entry)
    }
}

impl Scope<'_> {
    /// A layout with each resource, and as many descriptors as it is paired with.
    pub fn layout(&self, resources: &[(&Resource, u32)]) -> Result<Layout> {
        let mut sets = Vec::new();
        for set in 0..resources.last().map_or(0, |(last, _)| last.set + 1) {
            let bindings = resources.iter().filter(|(it, _)| it.set == set).map(|(it, count)| {
                vk::DescriptorSetLayoutBinding::default()
                    .binding(it.binding)
                    .descriptor_type(it.kind)
                    .descriptor_count(*count)
                    .stage_flags(vk::ShaderStageFlags::ALL)
            });
            let bindings: Vec<_> = bindings.collect();
            let info = vk::DescriptorSetLayoutCreateInfo::default().bindings(&bindings);
            // SAFETY: `info` is complete.
            let made = unsafe { self.raw.create_descriptor_set_layout(&info, None) };
            sets.push(self.own(made, Device::destroy_descriptor_set_layout)?);
        }
        let push = [vk::PushConstantRange::default()
            .stage_flags(vk::ShaderStageFlags::ALL)
            .size(PUSH_BYTES)];
        let info =
            vk::PipelineLayoutCreateInfo::default().set_layouts(&sets).push_constant_ranges(&push);
        // SAFETY: `info` is complete.
        let made = unsafe { self.raw.create_pipeline_layout(&info, None) };
        Ok(Layout { raw: self.own(made, Device::destroy_pipeline_layout)?, sets })
    }

    pub fn shader(&self, module: &Module) -> Result<Shader> {
        let stage = match module.stage {
            Stage::Compute => vk::ShaderStageFlags::COMPUTE,
            Stage::Vertex => vk::ShaderStageFlags::VERTEX,
            Stage::Fragment => vk::ShaderStageFlags::FRAGMENT,
        };
        let mut shader = self.plain_shader(&module.words, stage)?;
        shader.entry = CString::new(module.entry.as_str())?;
        for &(constant_id, bits) in &module.specialization {
            let (offset, size) =
                (shader.data.len() as u32, module.specialization_type(constant_id).bytes());
            shader.map.push(vk::SpecializationMapEntry { constant_id, offset, size });
            shader.data.extend(bits.to_le_bytes());
        }
        Ok(shader)
    }

    /// A shader that starts at `main` and has no specialization constants.
    pub fn plain_shader(&self, words: &[u32], stage: vk::ShaderStageFlags) -> Result<Shader> {
        let info = vk::ShaderModuleCreateInfo::default().code(words);
        // SAFETY: the words are valid SPIR-V.
        let made = unsafe { self.raw.create_shader_module(&info, None) };
        let module = self.own(made, Device::destroy_shader_module)?;
        Ok(Shader { module, stage, entry: c"main".into(), map: Vec::new(), data: Vec::new() })
    }

    pub fn compute_pipeline(
        &self,
        shader: &Shader,
        layout: &Layout,
        flags: vk::PipelineCreateFlags,
    ) -> Result<vk::Pipeline> {
        let specialization = shader.specialization();
        let stage = shader.stage().specialization_info(&specialization);
        let info =
            vk::ComputePipelineCreateInfo::default().stage(stage).layout(layout.raw).flags(flags);
        // SAFETY: the layout was made from the shader's own resources.
        let made = unsafe { self.raw.create_compute_pipelines(self.cache, &[info], None) };
        self.own(made.map(|all| all[0]).map_err(|(_, error)| error), Device::destroy_pipeline)
    }

    /// # Safety
    ///
    /// `info` describes a valid pipeline.
    pub unsafe fn graphics_pipeline(
        &self,
        info: vk::GraphicsPipelineCreateInfo,
    ) -> Result<vk::Pipeline> {
        // SAFETY: the caller's promise.
        let made = unsafe { self.raw.create_graphics_pipelines(self.cache, &[info], None) };
        self.own(made.map(|all| all[0]).map_err(|(_, error)| error), Device::destroy_pipeline)
    }
}
