//! The root table: the bytes from which a shader reaches everything else.
//!
//! [`PipelineLayout`] tells the compiler where things are, and [`Root`] puts them there.
//!
//! | offset | contents |
//! | --- | --- |
//! | 0 | push constants |
//! | 256 | the size of the grid |
//! | 272 | the id of its first workgroup |
//! | 288 | the address of each descriptor set |
//! | 352 | the descriptor of each dynamic buffer, with its offset added |

use std::sync::Arc;

use sassafras::spirv::{Descriptor, DriverValue, Layout, Location};

use crate::descriptor::{BoundSet, Kind, SLOT_BYTES, SetLayout};
use crate::error::{Result, misuse};

pub const PUSH_CONSTANT_BYTES: u32 = 256;
pub const MAX_SETS: u32 = 8;
pub const MAX_DYNAMIC_BUFFERS: u32 = 32;

const GRID: u32 = PUSH_CONSTANT_BYTES;
const BASE_WORKGROUP: u32 = GRID + 16;
const SETS: u32 = BASE_WORKGROUP + 16;
const DYNAMIC_BUFFERS: u32 = SETS + 8 * MAX_SETS;
const BYTES: u32 = DYNAMIC_BUFFERS + SLOT_BYTES * MAX_DYNAMIC_BUFFERS;

pub struct PipelineLayout {
    layout: Layout,
    /// For each set, the offset of its first dynamic buffer.
    dynamic_buffers: Vec<u32>,
}

impl PipelineLayout {
    pub fn new(sets: &[Arc<SetLayout>]) -> Result<Self> {
        let mut layout = Layout::new()
            .with_push_constants(Location::Root { offset: 0 })
            .with_driver_value(DriverValue::WorkgroupCount, Location::Root { offset: GRID });
        let (mut dynamic_buffers, mut end) = (Vec::new(), DYNAMIC_BUFFERS);
        for (index, set) in (0..).zip(sets) {
            dynamic_buffers.push(end);
            for (&number, binding) in set.bindings.iter().filter(|(_, it)| !it.slots.is_empty()) {
                let (offset, stride) = (binding.slots.start * SLOT_BYTES, SLOT_BYTES);
                let at = Location::Memory { pointer: SETS + 8 * index, offset };
                let descriptor = match binding.kind {
                    Kind::Handle => Descriptor::Handle { at, stride },
                    Kind::Buffer => Descriptor::Buffer { at, stride, dynamic_offset: None },
                    Kind::DynamicBuffer => {
                        let at = Location::Root { offset: end };
                        end += binding.slots.len() as u32 * SLOT_BYTES;
                        Descriptor::Buffer { at, stride, dynamic_offset: None }
                    }
                };
                layout = layout.with_binding(index, number, descriptor);
            }
        }
        if sets.len() > MAX_SETS as usize || end > BYTES {
            return Err(misuse(format_args!(
                "a layout has at most {MAX_SETS} sets and {MAX_DYNAMIC_BUFFERS} dynamic buffers"
            )));
        }
        Ok(Self { layout, dynamic_buffers })
    }

    /// Only a pipeline for `vkCmdDispatchBase` pays for adding the base.
    pub fn for_compiler(&self, has_base: bool) -> Layout {
        let (layout, at) = (self.layout.clone(), Location::Root { offset: BASE_WORKGROUP });
        if has_base { layout.with_driver_value(DriverValue::BaseWorkgroup, at) } else { layout }
    }
}

/// The table of one dispatch. It is a copy, so that no later command can change it.
#[derive(Clone)]
pub struct Root(Box<[u8; BYTES as usize]>);

impl Root {
    pub fn new(layout: &PipelineLayout, push_constants: &[u8], sets: &[BoundSet]) -> Self {
        let mut root = Self(Box::new([0; BYTES as usize]));
        root.put(0, push_constants.iter().copied());
        root.put(SETS, sets.iter().flat_map(|set| set.address.to_le_bytes()));
        // A set left over from another layout may have too many. The next set overwrites those.
        for (set, &offset) in sets.iter().zip(&layout.dynamic_buffers) {
            root.put(offset, set.dynamic_buffers.iter().flat_map(|descriptor| descriptor.0));
        }
        root
    }

    pub fn with_base(mut self, base: [u32; 3]) -> Self {
        self.put(BASE_WORKGROUP, base.into_iter().flat_map(u32::to_le_bytes));
        self
    }

    pub fn with_grid(mut self, grid: [u32; 3]) -> Self {
        self.put(GRID, grid.into_iter().flat_map(u32::to_le_bytes));
        self
    }

    pub fn bytes(&self) -> &[u8] {
        &*self.0
    }

    fn put(&mut self, offset: u32, bytes: impl Iterator<Item = u8>) {
        self.0[offset as usize..].iter_mut().zip(bytes).for_each(|(to, byte)| *to = byte);
    }
}
