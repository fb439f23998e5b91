//! The inputs and outputs of one run of a shader.
//!
//! The interpreter, the simulator and a GPU all take a [`Workload`] and give an [`Outcome`], so their
//! results compare directly. Each runner has its own idea of what a shader means. They share only the
//! fixed-function units around it: [`Textures`] and [`extrapolate`].
//!
//! Internal to sassafras: only what `sassafras-device` re-exports is stable.

mod cube;
mod format;
mod fragment;
mod limits;
mod texture;
mod unit;

pub use format::{Format, Number, Texel};
pub use fragment::{Fragment, extrapolate};
pub use limits::{Allowance, MAX_STATE_BYTES, check_state};
use serde::{Deserialize, Serialize};
pub use texture::{At, Compare, Filter, Sampler, Shape, Texture, Wrap};
pub use unit::{Lookup, Sampled, Texels, Textures};

/// Where a sampler's number starts in a handle. The bits below it number the texture.
pub const SAMPLER_SHIFT: u32 = 20;

/// The address of byte 0 of buffer `index` on the interpreter and the simulator.
///
/// Buffers are far apart, so a stray access cannot land in a neighbour, and each has a carry into
/// the high word 256 bytes in, so that 32-bit address arithmetic shows.
pub const fn buffer_address(index: usize) -> u64 {
    ((index as u64 + 1) << 40) | 0xffff_ff00
}

/// The buffer and byte offset that `address` would be in; the inverse of [`buffer_address`].
#[inline]
pub fn locate(address: u64) -> Option<(usize, u64)> {
    let index = ((address >> 40) as usize).checked_sub(1)?;
    Some((index, address.checked_sub(buffer_address(index))?))
}

/// The handle of texture `index` with its own sampler.
pub const fn texture_handle(index: usize) -> u32 {
    index as u32 + 1
}

/// The handle of sampler `index`. Joined to a texture's by `|`, it replaces that one's sampler.
pub const fn sampler_handle(index: usize) -> u32 {
    (index as u32 + 1) << SAMPLER_SHIFT
}

/// One run of a shader.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Workload {
    pub work: Work,
    /// One for each of the shader's parameters.
    pub args: Vec<Arg>,
    /// Global memory.
    pub buffers: Vec<Vec<u8>>,
    /// The contents of each uniform block.
    pub uniforms: Vec<Vec<u8>>,
    pub textures: Vec<Texture>,
    pub samplers: Vec<Sampler>,
    /// The contents of each [`Arg::Block`].
    pub blocks: Vec<Vec<u8>>,
    /// Whether the data holds a [`buffer_address`]. A runner whose buffers lie elsewhere cannot run it.
    pub holds_addresses: bool,
}

impl Workload {
    /// A run with no arguments and no memory.
    pub fn new(work: Work) -> Self {
        Self {
            work,
            args: Vec::new(),
            buffers: Vec::new(),
            uniforms: Vec::new(),
            textures: Vec::new(),
            samplers: Vec::new(),
            blocks: Vec::new(),
            holds_addresses: false,
        }
    }

    /// Whether the arguments name only what is there, and each texture's fields fit each other.
    pub fn check(&self) -> Result<(), String> {
        let is_missing = |arg: &Arg| match *arg {
            Arg::Buffer(index) => index >= self.buffers.len(),
            Arg::Texture(index) => index >= self.textures.len(),
            Arg::Block(index) => index >= self.blocks.len(),
            Arg::Bits32(_) | Arg::Bits64(_) => false,
        };
        if let Some(at) = self.args.iter().position(is_missing) {
            return Err(format!("argument {at} names something that the workload lacks"));
        }
        match self.textures.iter().position(|texture| !texture.is_complete()) {
            Some(at) => Err(format!("the levels of texture {at} do not match its size")),
            None => Ok(()),
        }
    }

    /// The offset and the bytes of each argument of a workload that passes [`Self::check`].
    pub fn laid_out_args(&self) -> impl Iterator<Item = (usize, Vec<u8>)> {
        self.args.iter().scan(0_usize, |end, &arg| {
            let bytes: Vec<u8> = match arg {
                Arg::Bits32(bits) => bits.to_le_bytes().into(),
                Arg::Bits64(bits) => bits.to_le_bytes().into(),
                Arg::Buffer(index) => buffer_address(index).to_le_bytes().into(),
                Arg::Texture(index) => texture_handle(index).to_le_bytes().into(),
                Arg::Block(index) => self.blocks[index].clone(),
            };
            let offset =
                end.next_multiple_of(if matches!(arg, Arg::Block(_)) { 16 } else { bytes.len() });
            *end = offset + bytes.len();
            Some((offset, bytes))
        })
    }
}

/// The invocations to run. They fill the lanes of warps in order.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Work {
    /// Workgroups along x, y and z.
    Grid([u32; 3]),
    /// Vertices of one instance. A vertex's index is `first` plus its position in the list.
    Vertices { first: u32, instance: u32, vertices: Vec<Attributes> },
    /// Blocks of 2 by 2 fragments: top left, top right, bottom left, bottom right.
    Quads(Vec<[Fragment; 4]>),
}

/// Four words for each location.
pub type Attributes = Vec<[u32; 4]>;

/// The value of a parameter. Parameters are laid out in order, each aligned to its size, and a block
/// to 16 bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Arg {
    Bits32(u32),
    Bits64(u64),
    /// The 64-bit address of a buffer.
    Buffer(usize),
    /// The 32-bit handle of a texture.
    Texture(usize),
    /// The bytes of one of [`Workload::blocks`].
    Block(usize),
}

/// What a run leaves behind.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Outcome {
    /// Global memory after the run.
    pub buffers: Vec<Vec<u8>>,
    /// For each vertex or fragment, in order, its output words as the shader declares them, or `None`
    /// for a helper or a discarded fragment. Empty for a compute shader.
    pub outputs: Vec<Option<Vec<u32>>>,
    /// The bytes of each texture after the run.
    pub textures: Vec<Vec<u8>>,
}
