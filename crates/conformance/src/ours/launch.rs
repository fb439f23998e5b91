//! Does a driver's job: puts descriptors, push constants and its own values where a layout says.

use anyhow::{Context, Result};
use ash::vk;
use sassafras::spirv::{Descriptor, DriverValue, Location};
use sassafras_ir::{ParamType, Shader};
use sassafras_workload as run;
use sassafras_workload::{Arg, Workload, sampler_handle, texture_handle};
use spirv::Dim;

use super::graphics::{self, SAMPLE_POSITIONS};
use crate::inputs::{Image, Inputs, Item, Sampler, Work};
use crate::module::to_bytes;

/// What every dynamic offset is.
const DYNAMIC_OFFSET: u32 = 0x140;
/// What a table holds where nothing was put.
const UNSET: u8 = 0xcd;

struct Tables<'a> {
    root: Vec<u8>,
    /// For each pointer in the root table, the buffer that it points to.
    pointers: Vec<(u32, usize)>,
    workload: Workload,
    inputs: &'a Inputs<'a>,
    address: &'a dyn Fn(usize) -> u64,
}

/// `address` says where each of the workload's buffers is.
pub fn workload(
    shader: &sassafras::Shader,
    inputs: &Inputs,
    address: &dyn Fn(usize) -> u64,
) -> Result<Workload> {
    let (layout, shader) =
        (&shader.reflection().context("there is no reflection")?.layout, shader.ir());
    let workload = Workload {
        buffers: inputs.linked(address),
        textures: inputs.images.iter().map(texture).collect(),
        ..Workload::new(graphics::work(shader, &inputs.work))
    };
    let mut tables = Tables { root: Vec::new(), pointers: Vec::new(), workload, inputs, address };
    if let Some(at) = layout.push_constants() {
        let push = tables.workload.buffers[0][..inputs.buffers[0].range].to_vec();
        tables.put(at, 0, &push);
    }
    for &(value, at) in layout.driver_values() {
        tables.put(at, 0, &to_bytes(&driver_value(value, inputs)));
    }
    for binding in &inputs.bindings {
        if let Some(descriptor) = layout.descriptor(binding.resource.set, binding.resource.binding)
        {
            (0..)
                .zip(&binding.items)
                .for_each(|(index, item)| tables.describe(descriptor, index, item));
        }
    }
    Ok(tables.finish(shader))
}

fn driver_value(value: DriverValue, inputs: &Inputs) -> Vec<u32> {
    match (value, &inputs.work) {
        (DriverValue::BaseVertex, Work::Vertices(vertices)) => vec![vertices.first],
        (DriverValue::BaseInstance, Work::Vertices(vertices)) => vec![vertices.instance],
        (DriverValue::ViewIndex, _) => vec![inputs.view.unwrap_or(0)],
        (DriverValue::WorkgroupCount, Work::Grid(grid)) => grid.to_vec(),
        (DriverValue::BaseWorkgroup, _) => vec![0; 3],
        (DriverValue::SamplePositions, Work::Triangle(triangle)) => {
            let positions = if triangle.samples == 1 { &[[0.5; 2]][..] } else { &SAMPLE_POSITIONS };
            positions.as_flattened().iter().cycle().take(32).map(|it| it.to_bits()).collect()
        }
        _ => vec![0],
    }
}

impl Tables<'_> {
    fn put(&mut self, at: Location, further: u32, bytes: &[u8]) {
        let (table, offset) = match at {
            Location::Root { offset } => (&mut self.root, offset),
            Location::Memory { pointer, offset } => (self.memory(pointer), offset),
            Location::Block { index, offset } => {
                let uniforms = &mut self.workload.uniforms;
                uniforms.resize(uniforms.len().max(usize::from(index) + 1), Vec::new());
                (&mut uniforms[usize::from(index)], offset)
            }
            _ => unimplemented!("the harness does not know {at:?}"),
        };
        let start = (offset + further) as usize;
        table.resize(table.len().max(start + bytes.len()), UNSET);
        table[start..][..bytes.len()].copy_from_slice(bytes);
    }

    /// The buffer that a pointer in the root table leads to.
    fn memory(&mut self, pointer: u32) -> &mut Vec<u8> {
        let known = self.pointers.iter().find(|it| it.0 == pointer).map(|it| it.1);
        let index = known.unwrap_or(self.workload.buffers.len());
        if known.is_none() {
            self.workload.buffers.push(Vec::new());
            self.pointers.push((pointer, index));
            self.put(Location::Root { offset: pointer }, 0, &(self.address)(index).to_le_bytes());
        }
        &mut self.workload.buffers[index]
    }

    fn describe(&mut self, descriptor: Descriptor, index: u32, item: &Item) {
        match (descriptor, item.buffer) {
            (Descriptor::Buffer { at, stride, dynamic_offset }, Some(buffer)) => {
                let lowered = dynamic_offset.map_or(0, |_| DYNAMIC_OFFSET.into());
                self.put(at, index * stride, &((self.address)(buffer) - lowered).to_le_bytes());
                self.put(
                    at,
                    index * stride + 8,
                    &(self.inputs.buffers[buffer].range as u32).to_le_bytes(),
                );
                dynamic_offset
                    .into_iter()
                    .for_each(|at| self.put(at, 4 * index, &DYNAMIC_OFFSET.to_le_bytes()));
            }
            (Descriptor::Inline { at, .. }, Some(buffer)) => {
                self.put(at, 0, &self.workload.buffers[buffer].clone())
            }
            (Descriptor::Handle { at, stride }, None) => {
                let samplers = &mut self.workload.samplers;
                let sampler_part = item.sampler.map_or(0, |_| sampler_handle(samplers.len()));
                samplers.extend(item.sampler.map(sampler));
                self.put(
                    at,
                    index * stride,
                    &(item.image.map_or(0, texture_handle) | sampler_part).to_le_bytes(),
                );
            }
            _ => panic!("{descriptor:?} is for another kind of resource"),
        }
    }

    /// Cuts the root table into the shader's arguments.
    fn finish(self, shader: &Shader) -> Workload {
        let Self { mut root, mut workload, .. } = self;
        for (param, (offset, size)) in shader.params.iter().zip(shader.param_layout()) {
            root.resize(root.len().max((offset + size) as usize), UNSET);
            let bytes = &root[offset as usize..][..size as usize];
            workload.args.push(match (bytes.try_into(), bytes.try_into()) {
                (Ok(word), _) if param.ty != ParamType::Block => {
                    Arg::Bits32(u32::from_le_bytes(word))
                }
                (_, Ok(pair)) if param.ty != ParamType::Block => {
                    Arg::Bits64(u64::from_le_bytes(pair))
                }
                _ => {
                    workload.blocks.push(bytes.to_vec());
                    Arg::Block(workload.blocks.len() - 1)
                }
            });
        }
        workload.uniforms.resize(shader.uniforms.len(), Vec::new());
        for (bytes, block) in workload.uniforms.iter_mut().zip(&shader.uniforms) {
            bytes.resize(block.bytes as usize, UNSET);
        }
        workload
    }
}

fn texture(image: &Image) -> run::Texture {
    let format = run::Format::ALL.iter().find(|it| it.vulkan() == image.format.raw.as_raw());
    run::Texture {
        shape: match image.dim {
            Dim::Dim1D => run::Shape::D1,
            Dim::Dim3D => run::Shape::D3,
            // A storage cube is an array of 2D images.
            Dim::DimCube if image.kind != vk::DescriptorType::STORAGE_IMAGE => run::Shape::Cube,
            Dim::DimBuffer => run::Shape::Buffer,
            _ => run::Shape::D2,
        },
        format: *format.expect("the simulator has every format of the harness"),
        size: image.size,
        layers: image.layers,
        levels: image.levels,
        samples: image.samples,
        bytes: image.bytes.clone(),
        sampler: run::Sampler::default(),
    }
}

fn sampler(sampler: Sampler) -> run::Sampler {
    let filter = |linear| if linear { run::Filter::Linear } else { run::Filter::Nearest };
    let wrap = match sampler.wrap {
        vk::SamplerAddressMode::REPEAT => run::Wrap::Repeat,
        vk::SamplerAddressMode::MIRRORED_REPEAT => run::Wrap::Mirror,
        vk::SamplerAddressMode::CLAMP_TO_EDGE => run::Wrap::Clamp,
        _ => run::Wrap::Border,
    };
    let is_less = sampler.compare == Some(vk::CompareOp::LESS);
    run::Sampler {
        mipmap: filter(sampler.linear_between_levels),
        compare: if is_less { run::Compare::Less } else { run::Compare::GreaterOrEqual },
        ..run::Sampler::new(filter(sampler.linear), wrap)
    }
}
