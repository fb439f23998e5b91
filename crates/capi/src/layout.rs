//! Where a driver keeps what a SPIR-V shader reads, in both directions.

use sassafras::spirv::{Binding, Descriptor, DriverValue, Layout, Location};

use crate::Failure;
use crate::foreign::{self, Growable, struct_size};

/// Nowhere: the thing is absent.
pub const SASSAFRAS_LOCATION_NONE: u32 = 0;
/// In the root table, which is the shader's parameters in constant bank 0.
pub const SASSAFRAS_LOCATION_ROOT: u32 = 1;
/// In global memory that no shader writes. Its 64-bit address is at byte `base` of the root table.
pub const SASSAFRAS_LOCATION_MEMORY: u32 = 2;
/// In the uniform block whose index is `base`. Each block is a constant bank.
pub const SASSAFRAS_LOCATION_BLOCK: u32 = 3;

/// A buffer's 64-bit address, which is aligned to 16 bytes, and then its 32-bit size.
pub const SASSAFRAS_DESCRIPTOR_BUFFER: u32 = 1;
/// The bytes of one uniform buffer themselves.
pub const SASSAFRAS_DESCRIPTOR_INLINE: u32 = 2;
/// The 32-bit handle of an image, a sampler or both.
pub const SASSAFRAS_DESCRIPTOR_HANDLE: u32 = 3;

/// The draw's first vertex, or its vertex offset.
pub const SASSAFRAS_VALUE_BASE_VERTEX: u32 = 1;
/// The draw's first instance.
pub const SASSAFRAS_VALUE_BASE_INSTANCE: u32 = 2;
/// The draw's number in a multi-draw.
pub const SASSAFRAS_VALUE_DRAW_INDEX: u32 = 3;
/// The view being rendered; 0 if the layout has none.
pub const SASSAFRAS_VALUE_VIEW_INDEX: u32 = 4;
/// The device's number in its group; 0 if the layout has none.
pub const SASSAFRAS_VALUE_DEVICE_INDEX: u32 = 5;
/// Three words that are added to the workgroup's id; 0 if the layout has none.
pub const SASSAFRAS_VALUE_BASE_WORKGROUP: u32 = 6;
/// Three words: the size of the grid.
pub const SASSAFRAS_VALUE_WORKGROUP_COUNT: u32 = 7;
/// For each of 16 samples, two floats from 0 to 1: its x and y in the pixel.
pub const SASSAFRAS_VALUE_SAMPLE_POSITIONS: u32 = 8;
const VALUES: [(u32, DriverValue); 8] = [
    (SASSAFRAS_VALUE_BASE_VERTEX, DriverValue::BaseVertex),
    (SASSAFRAS_VALUE_BASE_INSTANCE, DriverValue::BaseInstance),
    (SASSAFRAS_VALUE_DRAW_INDEX, DriverValue::DrawIndex),
    (SASSAFRAS_VALUE_VIEW_INDEX, DriverValue::ViewIndex),
    (SASSAFRAS_VALUE_DEVICE_INDEX, DriverValue::DeviceIndex),
    (SASSAFRAS_VALUE_BASE_WORKGROUP, DriverValue::BaseWorkgroup),
    (SASSAFRAS_VALUE_WORKGROUP_COUNT, DriverValue::WorkgroupCount),
    (SASSAFRAS_VALUE_SAMPLE_POSITIONS, DriverValue::SamplePositions),
];

/// The place of some bytes. This struct will not grow.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct SassafrasLocation {
    /// One of `SASSAFRAS_LOCATION_*`.
    pub kind: u32,
    /// What `kind` says, or 0.
    pub base: u32,
    /// In bytes: a multiple of 4, and of 8 for an address.
    pub offset: u32,
}

/// How a shader reaches the resources of one binding. A field that its kind lacks is zero.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct SassafrasBinding {
    /// The size of this struct.
    pub struct_size: u32,
    /// Its `DescriptorSet` decoration.
    pub set: u32,
    /// Its `Binding` decoration.
    pub binding: u32,
    /// One of `SASSAFRAS_DESCRIPTOR_*`.
    pub kind: u32,
    /// Where the first element is.
    pub at: SassafrasLocation,
    /// For buffers and handles: the bytes from one element to the next.
    pub stride: u32,
    /// For inline bytes: how many there are.
    pub bytes: u32,
    /// For buffers, optional: a 32-bit offset for each element, which the shader adds to its address.
    pub dynamic_offset: SassafrasLocation,
}

/// A built-in that the driver supplies.
#[repr(C)]
pub struct SassafrasDriverValue {
    /// The size of this struct.
    pub struct_size: u32,
    /// One of `SASSAFRAS_VALUE_*`.
    pub value: u32,
    /// Where it is.
    pub at: SassafrasLocation,
}

/// Where a shader finds its descriptors, its push constants and the driver's values.
#[repr(C)]
pub struct SassafrasLayout {
    /// The size of this struct.
    pub struct_size: u32,
    /// Where byte 0 of the push constants is.
    pub push_constants: SassafrasLocation,
    /// An array, with each set and binding at most once.
    pub bindings: *const SassafrasBinding,
    /// Its length.
    pub binding_count: usize,
    /// An array, with each value at most once.
    pub driver_values: *const SassafrasDriverValue,
    /// Its length.
    pub driver_value_count: usize,
}

// SAFETY: it holds only integers, with no gaps.
unsafe impl Growable for SassafrasBinding {
    const NAME: &str = "SassafrasBinding";
    const FIRST_SIZE: usize = 48;
}

// SAFETY: it holds only integers, with no gaps.
unsafe impl Growable for SassafrasDriverValue {
    const NAME: &str = "SassafrasDriverValue";
    const FIRST_SIZE: usize = 20;
}

// SAFETY: it holds only integers and raw pointers, with no gaps.
unsafe impl Growable for SassafrasLayout {
    const NAME: &str = "SassafrasLayout";
    const FIRST_SIZE: usize = 16 + 4 * size_of::<usize>();
}

impl SassafrasLayout {
    /// # Safety
    /// `layout` is null, or valid with all that it points to.
    pub(crate) unsafe fn read(layout: *const Self) -> Result<Option<Layout>, Failure> {
        // SAFETY: the caller's promise.
        let Some(given) = unsafe { foreign::optional(layout) }? else { return Ok(None) };
        // SAFETY: the caller's promise.
        let (mut bindings, values) = unsafe {
            let bindings = foreign::array(given.bindings, given.binding_count)?;
            (bindings, foreign::array(given.driver_values, given.driver_value_count)?)
        };
        let push_constants = given.push_constants.optional()?;
        let mut layout =
            push_constants.into_iter().fold(Layout::new(), Layout::with_push_constants);
        // In order, each is added at the end.
        bindings.sort_unstable_by_key(|it| (it.set, it.binding));
        for given @ SassafrasBinding { set, binding, .. } in bindings {
            let name = format!("binding {binding} of set {set}");
            if layout.descriptor(set, binding).is_some() {
                return Err(Failure::options(format!("{name} is given twice")));
            }
            layout = layout.with_binding(set, binding, given.descriptor(&name)?);
        }
        for given in values {
            let value = foreign::meaning(&VALUES, given.value, "driver value")?;
            let name = format!("the driver value {value:?}");
            if layout.driver_value(value).is_some() {
                return Err(Failure::options(format!("{name} is given twice")));
            }
            layout = layout.with_driver_value(value, given.at.required(&name)?);
        }
        Ok(Some(layout))
    }
}

impl SassafrasLocation {
    fn optional(self) -> Result<Option<Location>, Failure> {
        let Self { kind, base, offset } = self;
        Ok(Some(match (kind, u8::try_from(base)) {
            _ if self == Self::default() => return Ok(None),
            (SASSAFRAS_LOCATION_ROOT, Ok(0)) => Location::Root { offset },
            (SASSAFRAS_LOCATION_MEMORY, _) => Location::Memory { pointer: base, offset },
            (SASSAFRAS_LOCATION_BLOCK, Ok(index)) => Location::Block { index, offset },
            _ => {
                let message =
                    format!("no location has kind {kind}, base {base} and offset {offset}");
                return Err(Failure::options(message));
            }
        }))
    }

    fn required(self, name: &str) -> Result<Location, Failure> {
        self.optional()?.ok_or_else(|| Failure::options(format!("{name} has no location")))
    }

    pub(crate) fn new(location: Option<Location>) -> Self {
        let (kind, base, offset) = match location {
            Some(Location::Root { offset }) => (SASSAFRAS_LOCATION_ROOT, 0, offset),
            Some(Location::Memory { pointer, offset }) => {
                (SASSAFRAS_LOCATION_MEMORY, pointer, offset)
            }
            Some(Location::Block { index, offset }) => {
                (SASSAFRAS_LOCATION_BLOCK, index.into(), offset)
            }
            _ => (SASSAFRAS_LOCATION_NONE, 0, 0),
        };
        Self { kind, base, offset }
    }
}

impl SassafrasBinding {
    fn descriptor(&self, name: &str) -> Result<Descriptor, Failure> {
        let (at, stride) = (self.at.required(name)?, self.stride);
        match (self.kind, stride, self.bytes, self.dynamic_offset.optional()?) {
            (SASSAFRAS_DESCRIPTOR_BUFFER, _, 0, dynamic_offset) => {
                Ok(Descriptor::Buffer { at, stride, dynamic_offset })
            }
            (SASSAFRAS_DESCRIPTOR_INLINE, 0, bytes, None) => Ok(Descriptor::Inline { at, bytes }),
            (SASSAFRAS_DESCRIPTOR_HANDLE, _, 0, None) => Ok(Descriptor::Handle { at, stride }),
            (kind, ..) => Err(Failure::options(format!(
                "{name} is of kind {kind}, which is unknown or lacks a field that is set"
            ))),
        }
    }

    pub(crate) fn new(binding: &Binding) -> Self {
        let (kind, at, stride, bytes, dynamic_offset) = match binding.descriptor {
            Descriptor::Buffer { at, stride, dynamic_offset } => {
                (SASSAFRAS_DESCRIPTOR_BUFFER, Some(at), stride, 0, dynamic_offset)
            }
            Descriptor::Inline { at, bytes } => {
                (SASSAFRAS_DESCRIPTOR_INLINE, Some(at), 0, bytes, None)
            }
            Descriptor::Handle { at, stride } => {
                (SASSAFRAS_DESCRIPTOR_HANDLE, Some(at), stride, 0, None)
            }
            _ => Default::default(),
        };
        let [at, dynamic_offset] = [at, dynamic_offset].map(SassafrasLocation::new);
        let (struct_size, Binding { set, binding, .. }) = (struct_size::<Self>(), *binding);
        Self { struct_size, set, binding, kind, at, stride, bytes, dynamic_offset }
    }
}

impl SassafrasDriverValue {
    pub(crate) fn new(&(value, at): &(DriverValue, Location)) -> Self {
        let (value, at) = (foreign::number(&VALUES, value), SassafrasLocation::new(Some(at)));
        Self { struct_size: struct_size::<Self>(), value, at }
    }
}
