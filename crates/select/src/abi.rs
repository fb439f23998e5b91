//! Where a shader finds what the driver gives it, and leaves its outputs.

use std::ops::Range;

use sassafras_ir::{Output, OutputKind, Stage};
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

    /// CUDA's ABI for a compute shader. A graphics stage has the same banks, but no stack and no
    /// descriptor.
    pub fn new(sm: Sm, stage: Stage) -> Self {
        let cuda = sm.cuda();
        let is_kernel = stage.threads().is_some();
        Self {
            params: cuda.params,
            grid_size: cuda.grid_size,
            stack_top: is_kernel.then_some(cuda.stack_pointer),
            descriptor: cuda.global_descriptor.filter(|_| is_kernel),
            shared_base: cuda.shared_base,
            data_bank: CudaLayout::DATA_BANK,
            first_uniform_bank: CudaLayout::DATA_BANK + 1,
            reserved_uniforms: if is_kernel { Self::DESCRIPTOR + 2 } else { 0 },
        }
    }
}

/// The attribute address of an input or output location.
pub(crate) fn location_address(location: u8) -> u32 {
    attribute::GENERIC + attribute::LOCATION_BYTES * u32::from(location)
}

/// The attribute address that a vertex shader's output is stored to.
pub fn vertex_output_address(output: &Output) -> u32 {
    match output.kind {
        OutputKind::Location(location) => location_address(location),
        _ => attribute::POSITION,
    }
}

/// The general registers that hold each of a fragment shader's outputs when it exits.
///
/// Each render target that is written has four, in order of location. Then comes one for the sample
/// mask, then the depth.
pub fn fragment_output_registers(outputs: &[Output]) -> impl Iterator<Item = Range<u8>> {
    let targets_before = move |end: u8| {
        let is_before = |other: &&Output| matches!(other.kind, OutputKind::Location(location) if location < end);
        outputs.iter().filter(is_before).count() as u8
    };
    outputs.iter().map(move |output| {
        let first = match output.kind {
            OutputKind::Location(location) => 4 * targets_before(location),
            _ => 4 * targets_before(u8::MAX) + 1,
        };
        first..first + output.components
    })
}
