//! The inputs and outputs of one run of a shader.
//!
//! The interpreter, the simulator and a GPU all take a [`Workload`] and give an [`Outcome`], so their
//! results compare directly. This crate holds data only: each runner has its own idea of what it means.
//!
//! Internal to sassafras: only what `sassafras-device` re-exports is stable.

use serde::{Deserialize, Serialize};

/// The address of byte 0 of buffer `index` on the interpreter and the simulator.
///
/// Buffers are far apart, so a stray access cannot land in a neighbour, and each has a carry into
/// the high word 256 bytes in, so that 32-bit address arithmetic shows.
pub const fn buffer_address(index: usize) -> u64 {
    ((index as u64 + 1) << 40) | 0xffff_ff00
}

/// The buffer and byte offset that `address` would be in; the inverse of [`buffer_address`].
pub fn locate(address: u64) -> Option<(usize, u64)> {
    let index = ((address >> 40) as usize).checked_sub(1)?;
    Some((index, address.checked_sub(buffer_address(index))?))
}

/// The handle under which a shader samples texture `index`.
pub const fn texture_handle(index: usize) -> u32 {
    index as u32 + 1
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
        }
    }
}

/// The invocations to run. They fill the lanes of warps in order.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Work {
    /// Workgroups along x, y and z.
    Grid([u32; 3]),
    /// Vertices of one instance. A vertex's index is its position in the list.
    Vertices { instance: u32, vertices: Vec<Attributes> },
    /// Blocks of 2 by 2 fragments: top left, top right, bottom left, bottom right.
    Quads(Vec<[Fragment; 4]>),
}

/// Four words for each location.
pub type Attributes = Vec<[u32; 4]>;

/// What the rasteriser gives a fragment.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Fragment {
    /// x and y in pixels, depth, and 1 / w.
    pub coord: [f32; 4],
    /// The values that the shader is to see, already interpolated.
    pub inputs: Attributes,
}

/// The value of a parameter. Parameters are laid out in order, each aligned to its size.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Arg {
    Bits32(u32),
    Bits64(u64),
    /// The 64-bit address of a buffer.
    Buffer(usize),
    /// The 32-bit handle of a texture.
    Texture(usize),
}

/// A 2D texture with its sampler.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Texture {
    pub width: u32,
    pub height: u32,
    /// RGBA texels of each mip level, row by row. Each level halves the sides, down to 1.
    pub levels: Vec<Vec<[f32; 4]>>,
    /// Blend between texels and between levels, or else take the nearest of each.
    pub linear: bool,
    /// Repeat outside 0 to 1, or else clamp to the edge.
    pub repeat: bool,
}

/// What a run leaves behind.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Outcome {
    /// Global memory after the run.
    pub buffers: Vec<Vec<u8>>,
    /// For each vertex or fragment, in order, its output words as the shader declares them, or `None`
    /// for a discarded fragment. Empty for a compute shader.
    pub outputs: Vec<Option<Vec<u32>>>,
}
