//! Writes and reads cubin files, the ELF files that the CUDA driver loads.
//!
//! Internal to sassafras.
//!
//! The writer follows ptxas 12.9, less its debug frames and its second ("Mercury") copy of the kernel.

mod attribute;
mod container;
mod dialect;
mod read;
mod write;

use std::collections::BTreeMap;
use std::sync::Arc;

use sassafras_sm::Sm;

pub use attribute::{Attribute, attributes};
pub use read::{ReadError, is_cubin, read};
pub use write::write;

/// The most bytes of parameters that a kernel can take.
pub const MAX_PARAM_BYTES: u32 = 4096;

/// A compute kernel and what a launch needs to know of it.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Kernel {
    pub name: String,
    pub sm: Sm,
    /// Encoded instructions, padding included.
    pub code: Vec<u8>,
    /// The declared register count, reserved registers included.
    pub gprs: u32,
    /// The kernel's own static shared memory, without the system's reserve.
    pub shared_bytes: u32,
    /// The stack frame of each thread.
    pub local_bytes: u32,
    /// How many workgroup barriers the code uses.
    pub barriers: u32,
    /// The only workgroup size that may be launched, if there is one.
    pub workgroup: Option<[u32; 3]>,
    pub params: Vec<Param>,
    /// The contents of constant banks other than bank 0, by number.
    pub constants: BTreeMap<u8, Arc<[u8]>>,
    /// The byte offset of each `EXIT`.
    pub exit_offsets: Vec<u32>,
    /// The byte offset of each shuffle and vote.
    pub shuffle_offsets: Vec<u32>,
}

/// A kernel parameter.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Param {
    /// Bytes from the first parameter.
    pub offset: u32,
    pub size: u32,
}

impl Kernel {
    /// The size of the block that holds all parameters.
    pub fn param_bytes(&self) -> u32 {
        self.params.iter().map(|param| param.offset + param.size).max().unwrap_or(0)
    }
}
