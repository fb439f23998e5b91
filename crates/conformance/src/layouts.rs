//! Layouts such as drivers give, beside the front end's default.

use anyhow::Result;
use ash::vk::DescriptorType;
use sassafras::spirv::{Descriptor, DriverValue, Layout, Location};

use crate::module::{Module, Resource, Stage, to_words};

/// Where in the root table the addresses of the sets, the dynamic offsets and the push constants are.
const SET_ADDRESSES: u32 = 192;
const DYNAMIC_OFFSETS: u32 = 256;
const PUSH_CONSTANTS: u32 = 512;
/// The room for one descriptor.
const STRIDE: u32 = 16;
/// The constant banks that sets and uniform buffers may take.
const BANKS: u8 = 12;
/// The descriptors of an array of no fixed size.
const UNSIZED_ARRAY: u32 = 64;

const DRIVER_VALUES: [(DriverValue, u32); 7] = [
    (DriverValue::BaseWorkgroup, 0),
    (DriverValue::WorkgroupCount, 12),
    (DriverValue::BaseVertex, 24),
    (DriverValue::BaseInstance, 28),
    (DriverValue::DrawIndex, 32),
    (DriverValue::ViewIndex, 36),
    (DriverValue::SamplePositions, 64),
];

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Style {
    /// The front end's own.
    Default,
    /// Each set is in global memory, and each buffer has a dynamic offset.
    Memory,
    /// As NVK has it: each set is a constant bank, and so is each uniform buffer of a graphics stage.
    Banks,
    /// As `memory`, with the root table among CUDA's parameters, so that the code can be a cubin.
    Parameters,
}

/// The layout with the indirection that NVK gives a module.
pub fn layout_like_nvk(spirv: &[u8]) -> Result<Layout> {
    let module = Module::new(to_words(spirv), None)?;
    Ok(driver_layout(&module, &module.resources()?, Style::Banks))
}

pub fn driver_layout(module: &Module, resources: &[Resource], style: Style) -> Layout {
    let root = |offset| Location::Root { offset };
    let mut layout = Layout::new().with_push_constants(root(PUSH_CONSTANTS));
    if style == Style::Parameters {
        layout = layout.with_root_in_parameters();
    }
    for (value, offset) in DRIVER_VALUES {
        layout = layout.with_driver_value(value, root(offset));
    }
    let (mut banks, mut dynamic_offsets) = (0..BANKS, DYNAMIC_OFFSETS);
    for set in resources.chunk_by(|one, other| one.set == other.set) {
        let (bank, mut offset) = (banks.next().filter(|_| style == Style::Banks), 0);
        for resource in set {
            let count = resource.count.unwrap_or(UNSIZED_ARRAY);
            let pointer = SET_ADDRESSES + 8 * resource.set;
            let at = bank.map_or(Location::Memory { pointer, offset }, |index| Location::Block {
                index,
                offset,
            });
            offset += count * STRIDE;
            let is_uniform = resource.kind == DescriptorType::UNIFORM_BUFFER;
            let is_bound =
                is_uniform && count == 1 && bank.is_some() && module.stage != Stage::Compute;
            let descriptor = if is_bound && let Some(index) = banks.next() {
                let bytes = module.leaves(resource.ty, 0).1.next_multiple_of(16) as u32;
                Descriptor::Inline { at: Location::Block { index, offset: 0 }, bytes }
            } else if is_uniform || resource.kind == DescriptorType::STORAGE_BUFFER {
                // The offsets of an array of no fixed size would take the whole bank.
                let fits = style != Style::Parameters || resource.count.is_some();
                let is_dynamic =
                    fits && bank.is_none() && dynamic_offsets + 4 * count <= PUSH_CONSTANTS;
                let dynamic_offset = is_dynamic.then_some(root(dynamic_offsets));
                dynamic_offsets += 4 * count;
                Descriptor::Buffer { at, stride: STRIDE, dynamic_offset }
            } else {
                Descriptor::Handle { at, stride: STRIDE }
            };
            layout = layout.with_binding(resource.set, resource.binding, descriptor);
        }
    }
    layout
}
