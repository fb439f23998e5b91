//! Where a driver keeps what a shader reads.

/// Where a shader finds its descriptors, its push constants and the values that a driver supplies.
///
/// Everything is reached from the *root table*, which is the bytes of the shader's parameters. With a
/// caller's layout that table starts constant bank 0, and the code cannot go in a cubin, unless the
/// layout is [`with_root_in_parameters`](Self::with_root_in_parameters).
///
/// Any layout can be built. Reading a module checks the parts that its shader uses.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[must_use]
pub struct Layout {
    push_constants: Option<Location>,
    bindings: Vec<Binding>,
    driver_values: Vec<(DriverValue, Location)>,
    root_in_parameters: bool,
}

/// The place of some bytes. Offsets are in bytes, and multiples of 4; of 8 for an address.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Location {
    /// In the root table.
    Root {
        /// From the table's start.
        offset: u32,
    },
    /// In global memory that no shader writes, such as that of a descriptor set.
    Memory {
        /// Where in the root table the memory's 64-bit address is. It is aligned to 16 bytes.
        pointer: u32,
        /// From that address.
        offset: u32,
    },
    /// In one of the shader's uniform blocks, each of which is a constant bank.
    Block {
        /// The block's position among the shader's uniform blocks.
        index: u8,
        /// From the block's start.
        offset: u32,
    },
}

/// How a shader reaches the resources of one binding.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Descriptor {
    /// A uniform or storage buffer: its 64-bit address, which is aligned to 16 bytes, and then its
    /// 32-bit size in bytes.
    Buffer {
        /// The first element of the binding.
        at: Location,
        /// Bytes from one element to the next.
        stride: u32,
        /// A 32-bit offset for each element, 4 bytes apart, that the shader adds to the address.
        dynamic_offset: Option<Location>,
    },
    /// The bytes of one uniform buffer themselves: a constant bank, or an inline uniform block.
    Inline {
        /// The first byte.
        at: Location,
        /// The size.
        bytes: u32,
    },
    /// The 32-bit handle of an image, a sampler or both. The low 20 bits name the image and the high
    /// 12 the sampler, so a separate image and sampler each give their part.
    Handle {
        /// The first element of the binding.
        at: Location,
        /// Bytes from one element to the next.
        stride: u32,
    },
}

/// One binding of a [`Layout`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Binding {
    /// Its `DescriptorSet` decoration.
    pub set: u32,
    /// Its `Binding` decoration.
    pub binding: u32,
    /// How to reach it.
    pub descriptor: Descriptor,
}

/// A built-in that the hardware does not give. Each is 32 bits unless it says otherwise.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum DriverValue {
    /// The draw's first vertex, or its vertex offset.
    BaseVertex,
    /// The draw's first instance.
    BaseInstance,
    /// The draw's number in a multi-draw.
    DrawIndex,
    /// The view being rendered. It is 0 if the layout has none.
    ViewIndex,
    /// The device's number in its group. It is 0 if the layout has none.
    DeviceIndex,
    /// Three words that are added to the workgroup's id. They are 0 if the layout has none.
    BaseWorkgroup,
    /// Three words: the size of the grid. The default layout has none, and uses CUDA's.
    WorkgroupCount,
    /// For each of 16 samples, two floats from 0 to 1: its x and y in the pixel.
    SamplePositions,
}

impl Layout {
    /// A layout with nothing in it.
    pub fn new() -> Self {
        Self::default()
    }

    /// Says where byte 0 of the push constants is.
    pub fn with_push_constants(self, at: Location) -> Self {
        Self { push_constants: Some(at), ..self }
    }

    /// Makes the root table the one parameter of a CUDA kernel, so that the code can go in a cubin.
    /// The table then has at most 4 KiB, and nothing may be in a [`Location::Block`].
    pub fn with_root_in_parameters(self) -> Self {
        Self { root_in_parameters: true, ..self }
    }

    /// Whether the root table is where CUDA puts a kernel's parameters.
    pub fn root_in_parameters(&self) -> bool {
        self.root_in_parameters
    }

    /// Adds a binding, or replaces it.
    pub fn with_binding(mut self, set: u32, binding: u32, descriptor: Descriptor) -> Self {
        let new = Binding { set, binding, descriptor };
        match self.find(set, binding) {
            Ok(index) => self.bindings[index] = new,
            Err(index) => self.bindings.insert(index, new),
        }
        self
    }

    /// Says where a built-in is, in place of what was said before.
    pub fn with_driver_value(mut self, value: DriverValue, at: Location) -> Self {
        self.driver_values.retain(|&(other, _)| other != value);
        self.driver_values.push((value, at));
        self
    }

    /// Where byte 0 of the push constants is.
    pub fn push_constants(&self) -> Option<Location> {
        self.push_constants
    }

    /// Every binding, ordered by set and then by binding.
    pub fn bindings(&self) -> &[Binding] {
        &self.bindings
    }

    /// How to reach one binding.
    pub fn descriptor(&self, set: u32, binding: u32) -> Option<Descriptor> {
        self.find(set, binding).ok().map(|index| self.bindings[index].descriptor)
    }

    /// Every built-in that the driver supplies, in no stated order.
    pub fn driver_values(&self) -> &[(DriverValue, Location)] {
        &self.driver_values
    }

    /// Where one built-in is.
    pub fn driver_value(&self, value: DriverValue) -> Option<Location> {
        self.driver_values.iter().find(|&&(other, _)| other == value).map(|&(_, at)| at)
    }

    fn find(&self, set: u32, binding: u32) -> Result<usize, usize> {
        self.bindings.binary_search_by_key(&(set, binding), |other| (other.set, other.binding))
    }
}
