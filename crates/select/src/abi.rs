//! Where a shader finds what the driver gives it, and leaves its outputs.

use std::ops::Range;

use sassafras_ir::{Convention, Input, Output, OutputKind, Shader, Space};
use sassafras_isa::attribute;
use sassafras_sm::{CudaLayout, Features, Sm};

/// An SM with an ABI.
#[derive(Clone, Copy, Debug)]
pub struct Target {
    pub sm: Sm,
    pub abi: Abi,
}

impl Target {
    /// Whether arithmetic takes its constants straight from a bank.
    pub(crate) fn folds_banks(&self) -> bool {
        self.sm.has(Features::BANK_OPERANDS) && !self.sm.has(Features::LOADS_CONSTANTS)
    }

    /// Whether a texture instruction can name its handle's place in a bank.
    pub(crate) fn takes_handles_from_banks(&self) -> bool {
        !self.sm.has(Features::HOPPER_ENCODING)
    }

    /// Whether a shared access multiplies its address. Later versions decode that, but ptxas stops using it.
    pub(crate) fn scales_shared_addresses(&self) -> bool {
        self.sm.has(Features::UNIFORM_DATAPATH) && !self.sm.has(Features::HOPPER_ENCODING)
    }

    /// Whether `BRA.U` can read a uniform predicate.
    pub(crate) fn branches_on_uniforms(&self) -> bool {
        self.sm.has(Features::AMPERE_ENCODING)
    }
}

/// The agreement between a shader and its driver. Offsets are in constant bank 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Abi {
    pub params: u16,
    pub grid_size: u16,
    /// The top of the stack. Without one, local memory starts at address 0.
    pub stack_top: Option<u16>,
    /// The descriptor that global accesses name.
    pub descriptor: Option<u16>,
    pub shared_base: u32,
    /// The bank of the shader's constant tables.
    pub data_bank: u8,
    /// The bank of the first uniform block. The others follow it.
    pub first_uniform_bank: u8,
    /// How many uniform registers, from the first, are not for values.
    pub reserved_uniforms: u8,
}

impl Abi {
    /// The general register that points at the frame, where there is a stack.
    pub const STACK_POINTER: u8 = 1;
    /// The general register in which a callee gets the offset of the instruction to return to.
    pub const RETURN_OFFSET: u8 = 0;
    /// The general register of the first word of a call's arguments, and of its results.
    pub const FIRST_CALL_WORD: u8 = 2;
    /// The first of the pair of uniform registers that holds the descriptor. ptxas starts here too.
    pub(crate) const DESCRIPTOR: u8 = 4;

    /// CUDA's ABI for a compute shader that follows its convention. Any other shader has the same banks,
    /// but no stack and no descriptor.
    pub fn new(sm: Sm, shader: &Shader) -> Self {
        let (cuda, is_cuda) = (sm.cuda(), shader.convention == Convention::Cuda);
        let is_kernel = is_cuda && shader.stage.threads().is_some();
        Self {
            params: if is_cuda { cuda.params } else { 0 },
            grid_size: cuda.grid_size,
            stack_top: is_kernel.then_some(cuda.stack_pointer),
            descriptor: cuda.global_descriptor.filter(|_| is_kernel),
            shared_base: cuda.shared_base,
            data_bank: CudaLayout::DATA_BANK,
            first_uniform_bank: CudaLayout::DATA_BANK + 1,
            reserved_uniforms: if is_kernel { Self::DESCRIPTOR + 2 } else { 0 },
        }
    }

    /// The constant bank that holds a space, if one does.
    pub fn bank(&self, space: Space) -> Option<u8> {
        match space {
            Space::Params => Some(0),
            Space::Constant => Some(self.data_bank),
            Space::Uniform(index) => Some(self.first_uniform_bank + index),
            _ => None,
        }
    }
}

fn location_address(location: u8, component: u8) -> u32 {
    attribute::GENERIC + attribute::LOCATION_BYTES * u32::from(location) + 4 * u32::from(component)
}

/// The attribute address of an input's first component.
pub fn input_address(input: &Input) -> u32 {
    location_address(input.location, input.component)
}

/// The attribute address that a vertex shader's output is stored to.
pub fn vertex_output_address(output: &Output) -> u32 {
    match output.kind {
        OutputKind::Location(location) => location_address(location, output.component),
        OutputKind::PointSize => attribute::POINT_SIZE,
        OutputKind::Layer => attribute::LAYER,
        OutputKind::ViewportIndex => attribute::VIEWPORT_INDEX,
        OutputKind::ClipDistance(at) | OutputKind::CullDistance(at) => {
            attribute::DISTANCES + 4 * u32::from(at)
        }
        _ => attribute::POSITION,
    }
}

/// The general registers that hold each of a fragment shader's outputs when it exits.
///
/// Each render target that is written has four, in order of location. Then comes one for the sample
/// mask, then the depth.
pub fn fragment_output_registers(outputs: &[Output]) -> impl Iterator<Item = Range<u8>> {
    let targets = outputs.iter().fold(0_u32, |targets, output| match output.kind {
        OutputKind::Location(location) => targets | 1 << location,
        _ => targets,
    });
    let after = |targets: u32| 4 * targets.count_ones() as u8;
    outputs.iter().map(move |output| {
        let first = match output.kind {
            OutputKind::Location(location) => after(targets & !(!0 << location)) + output.component,
            OutputKind::SampleMask => after(targets),
            _ => after(targets) + 1,
        };
        first..first + output.components
    })
}
