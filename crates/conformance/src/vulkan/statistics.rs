//! What a driver's compiler makes of one shader, and how long it takes.

use std::collections::BTreeMap;
use std::path::Path;
use std::time::Duration;

use anyhow::Result;
use ash::vk;

use super::device::{Device, Purpose, Scope};
use super::pipeline::{Layout, Shader};
use crate::module::{Module, Stage, to_words};

/// The descriptors of an array of no fixed size.
const UNSIZED_ARRAY: u32 = 1024;

/// A driver that compiles each stage alone, with robust access off.
pub struct DriverCompiler(Device);

/// A driver's figures for one shader.
pub struct DriverFigures {
    /// The least time that making the pipeline took.
    pub time: Duration,
    /// The driver's statistics, under its own names.
    pub counts: BTreeMap<String, u64>,
    /// The data of a pipeline cache that holds only this pipeline, and so its code.
    pub cache: Vec<u8>,
}

impl DriverCompiler {
    pub fn open(loader: &Path) -> Result<Self> {
        Device::open(loader, Purpose::Compile).map(Self)
    }

    pub fn version(&self) -> &str {
        &self.0.version
    }

    /// Compiles a module `runs` times, and times each by `clock`.
    pub fn measure(
        &self,
        spirv: &[u8],
        runs: u32,
        clock: impl Fn() -> Result<Duration>,
    ) -> Result<DriverFigures> {
        let module = Module::new(to_words(spirv), None)?;
        let resources = module.resources()?;
        let counted: Vec<_> =
            resources.iter().map(|it| (it, it.count.unwrap_or(UNSIZED_ARRAY))).collect();
        let outer = Scope::new(&self.0);
        let (layout, shader) = (outer.layout(&counted)?, outer.shader(&module)?);
        let mut figures =
            DriverFigures { time: Duration::MAX, counts: BTreeMap::new(), cache: Vec::new() };
        for _ in 0..runs {
            // Each run has an empty cache, so each compiles.
            let mut scope = Scope::new(&self.0);
            // SAFETY: the default describes an empty cache.
            let cache = unsafe { scope.raw.create_pipeline_cache(&Default::default(), None) };
            scope.cache = scope.own(cache, ash::Device::destroy_pipeline_cache)?;
            let start = clock()?;
            let pipeline = compile(&scope, module.stage, &shader, &layout)?;
            figures.time = figures.time.min(clock()? - start);
            figures.counts = self.statistics(pipeline)?;
            // SAFETY: the scope keeps the cache alive.
            figures.cache = unsafe { scope.raw.get_pipeline_cache_data(scope.cache) }?;
        }
        Ok(figures)
    }

    fn statistics(&self, pipeline: vk::Pipeline) -> Result<BTreeMap<String, u64>> {
        let Device { instance, raw, .. } = &self.0;
        let functions = ash::khr::pipeline_executable_properties::Device::new(instance, raw);
        let info = vk::PipelineExecutableInfoKHR::default().pipeline(pipeline);
        // SAFETY: the pipeline has one executable and kept its statistics, each of which is a count.
        unsafe {
            let all = functions.get_pipeline_executable_statistics(&info)?;
            all.iter().map(|it| Ok((it.name_as_c_str()?.to_str()?.into(), it.value.u64))).collect()
        }
    }
}

fn compile(scope: &Scope, stage: Stage, shader: &Shader, layout: &Layout) -> Result<vk::Pipeline> {
    let flags = vk::PipelineCreateFlags::CAPTURE_STATISTICS_KHR;
    let part = match stage {
        Stage::Compute => return scope.compute_pipeline(shader, layout, flags),
        Stage::Vertex => vk::GraphicsPipelineLibraryFlagsEXT::PRE_RASTERIZATION_SHADERS,
        Stage::Fragment => vk::GraphicsPipelineLibraryFlagsEXT::FRAGMENT_SHADER,
    };
    let mut part = vk::GraphicsPipelineLibraryCreateInfoEXT::default().flags(part);
    let viewports = [vk::Viewport::default().width(1.0).height(1.0)];
    let scissors = [vk::Extent2D { width: 1, height: 1 }.into()];
    let view =
        vk::PipelineViewportStateCreateInfo::default().viewports(&viewports).scissors(&scissors);
    let raster = vk::PipelineRasterizationStateCreateInfo::default().line_width(1.0);
    let samples = vk::PipelineMultisampleStateCreateInfo::default()
        .rasterization_samples(vk::SampleCountFlags::TYPE_1);
    let (depth, stages) = (vk::PipelineDepthStencilStateCreateInfo::default(), [shader.stage()]);
    let info = vk::GraphicsPipelineCreateInfo::default()
        .flags(flags | vk::PipelineCreateFlags::LIBRARY_KHR)
        .stages(&stages)
        .viewport_state(&view)
        .rasterization_state(&raster)
        .multisample_state(&samples)
        .depth_stencil_state(&depth)
        .layout(layout.raw)
        .push_next(&mut part);
    // SAFETY: this is all the state that either part of a pipeline needs.
    unsafe { scope.graphics_pipeline(info) }
}
