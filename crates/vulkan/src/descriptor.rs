//! Descriptor sets, which are device memory that shaders read.
//!
//! A set is a row of equal slots, in the order of bindings and then elements. So an update that runs
//! past the end of a binding goes on into the next, as Vulkan asks.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;

use ash::vk;
use parking_lot::Mutex;
use range_alloc::RangeAllocator;
use sassafras_device::{self as backend, Handle};

use crate::error::{Result, misuse};
use crate::memory::Span;

pub const SLOT_BYTES: u32 = 16;
/// The most descriptors in a set.
pub const MAX_DESCRIPTORS: u32 = 1 << 20;
/// The part of a handle that names the image. The rest names the sampler.
const IMAGE_BITS: u32 = (1 << 20) - 1;

/// The contents of a slot.
#[derive(Clone, Copy, Default)]
pub struct Descriptor(pub [u8; SLOT_BYTES as usize]);

impl Descriptor {
    /// The address, and then the size, which gives `OpArrayLength` and bounds robust accesses.
    pub fn buffer(span: &Span) -> Self {
        Self((u128::from(span.address()) | u128::from(span.bytes()) << 64).to_le_bytes())
    }

    pub fn handle(bits: u32) -> Self {
        Self(u128::from(bits).to_le_bytes())
    }

    /// A buffer's, further on by a dynamic offset.
    fn moved(self, offset: u32) -> Self {
        Self((u128::from_le_bytes(self.0) + u128::from(offset)).to_le_bytes())
    }

    fn with_sampler(self, sampler: &Handle) -> Self {
        Self::handle(u128::from_le_bytes(self.0) as u32 & IMAGE_BITS | sampler.bits())
    }
}

/// How a type of descriptor is stored and reached.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Buffer,
    /// Binding the set copies it to the root table.
    DynamicBuffer,
    Handle,
}

impl From<vk::DescriptorType> for Kind {
    fn from(kind: vk::DescriptorType) -> Self {
        use vk::DescriptorType as Type;
        match kind {
            Type::UNIFORM_BUFFER | Type::STORAGE_BUFFER => Self::Buffer,
            Type::UNIFORM_BUFFER_DYNAMIC | Type::STORAGE_BUFFER_DYNAMIC => Self::DynamicBuffer,
            _ => Self::Handle,
        }
    }
}

/// One binding, as the application declares it.
pub struct Declaration {
    pub kind: Kind,
    pub count: u32,
    /// Each set chooses its own count. Only the last binding can be so.
    pub is_variable: bool,
    /// One for each element, or none.
    pub samplers: Vec<Arc<Handle>>,
}

pub struct Binding {
    pub kind: Kind,
    pub slots: Range<u32>,
}

#[derive(Default)]
pub struct SetLayout {
    pub bindings: BTreeMap<u32, Binding>,
    slots: u32,
    /// The first slot of a binding of variable count.
    variable_from: Option<u32>,
    /// Immutable samplers, by slot.
    samplers: BTreeMap<u32, Arc<Handle>>,
}

impl SetLayout {
    pub fn new(declarations: BTreeMap<u32, Declaration>) -> Result<Self> {
        if !Self::fits(declarations.values().map(|it| it.count)) {
            return Err(misuse(format_args!("a set has at most {MAX_DESCRIPTORS} descriptors")));
        }
        let mut layout = Self::default();
        for (number, Declaration { kind, count, is_variable, samplers }) in declarations {
            let slots = layout.slots..layout.slots + count;
            layout.slots = slots.end;
            layout.variable_from = is_variable.then_some(slots.start);
            layout.samplers.extend(slots.clone().zip(samplers));
            layout.bindings.insert(number, Binding { kind, slots });
        }
        Ok(layout)
    }

    /// Whether a set can have bindings of these sizes.
    pub fn fits(counts: impl Iterator<Item = u32>) -> bool {
        counts.map(u64::from).sum::<u64>() <= MAX_DESCRIPTORS.into()
    }
}

pub struct Pool {
    memory: Span,
    /// In slots.
    free: Mutex<RangeAllocator<u64>>,
}

impl Pool {
    pub fn new(backend: &backend::Device, sets: u32, descriptors: u64) -> Result<Self> {
        // An empty set takes a slot too.
        let slots = descriptors + u64::from(sets);
        let memory = Span::allocate(backend, slots * u64::from(SLOT_BYTES))?;
        Ok(Self { memory, free: RangeAllocator::new(0..slots).into() })
    }

    pub fn allocate(self: &Arc<Self>, layout: &Arc<SetLayout>, variable_count: u32) -> Result<Set> {
        let count = layout.variable_from.map_or(layout.slots, |first| first + variable_count);
        let wanted = u64::from(count.max(1));
        let slots = self.free.lock().allocate_range(wanted).map_err(|error| {
            if error.fragmented_free_length < wanted {
                vk::Result::ERROR_OUT_OF_POOL_MEMORY
            } else {
                vk::Result::ERROR_FRAGMENTED_POOL
            }
        })?;
        let slot_bytes = u64::from(SLOT_BYTES);
        let memory = self.memory.part(slots.start * slot_bytes, wanted * slot_bytes)?;
        memory.fill(&[0])?;
        let set = Set { pool: self.clone(), slots, layout: layout.clone(), memory };
        for (&slot, _) in layout.samplers.range(..count) {
            set.write(slot, Descriptor::default())?;
        }
        Ok(set)
    }
}

pub struct Set {
    pool: Arc<Pool>,
    /// Of the pool.
    slots: Range<u64>,
    layout: Arc<SetLayout>,
    memory: Span,
}

/// What a command buffer keeps of a set that is bound.
#[derive(Clone, Default)]
pub struct BoundSet {
    pub address: u64,
    /// With their offsets added, in the order of the slots.
    pub dynamic_buffers: Vec<Descriptor>,
}

impl Set {
    pub fn slot(&self, binding: u32, element: u32) -> Result<u32> {
        let found = self.layout.bindings.get(&binding).map(|it| it.slots.start + element);
        found.ok_or_else(|| misuse(format_args!("the descriptor set has no binding {binding}")))
    }

    pub fn has_immutable_sampler(&self, slot: u32) -> bool {
        self.layout.samplers.contains_key(&slot)
    }

    pub fn read(&self, slot: u32) -> Result<Descriptor> {
        let mut descriptor = Descriptor::default();
        self.memory.read(u64::from(slot) * u64::from(SLOT_BYTES), &mut descriptor.0)?;
        Ok(descriptor)
    }

    pub fn write(&self, slot: u32, descriptor: Descriptor) -> Result {
        let sampler = self.layout.samplers.get(&slot);
        let descriptor = sampler.map_or(descriptor, |sampler| descriptor.with_sampler(sampler));
        self.memory.write(u64::from(slot) * u64::from(SLOT_BYTES), &descriptor.0)
    }

    /// Takes one of `offsets` for each dynamic buffer.
    pub fn bind(&self, offsets: &mut impl Iterator<Item = u32>) -> Result<BoundSet> {
        let dynamic = self.layout.bindings.values().filter(|it| it.kind == Kind::DynamicBuffer);
        let moved = dynamic.flat_map(|binding| binding.slots.clone()).map(|slot| {
            let offset = offsets.next().ok_or_else(|| misuse("a dynamic offset is missing"))?;
            Ok(self.read(slot)?.moved(offset))
        });
        Ok(BoundSet {
            address: self.memory.address(),
            dynamic_buffers: moved.collect::<Result<_>>()?,
        })
    }
}

impl Drop for Set {
    fn drop(&mut self) {
        self.pool.free.lock().free_range(self.slots.clone());
    }
}
