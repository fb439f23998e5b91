//! Translates SPIR-V into portable IR.
//!
//! Internal to sassafras: only what the `sassafras` crate re-exports is stable.

#![warn(missing_docs)]

mod layout;
mod options;
mod reflection;

pub use layout::{Binding, Descriptor, DriverValue, Layout, Location};
pub use options::{Options, Stage};
pub use reflection::{ImageInfo, Reflection, Resource, ResourceKind};
use sassafras_ir::{Problem, Shader};

/// Whether the bytes start as a SPIR-V module does, in either byte order.
pub fn is_spirv(bytes: &[u8]) -> bool {
    let magic = spirv::MAGIC_NUMBER;
    bytes.starts_with(&magic.to_le_bytes()) || bytes.starts_with(&magic.to_be_bytes())
}

/// Translates one entry point of a module. The shader is not yet verified.
pub fn translate(_bytes: &[u8], _options: &Options) -> Result<(Shader, Reflection), Problem> {
    Err(Problem::unsupported(None, "SPIR-V is not supported"))
}
