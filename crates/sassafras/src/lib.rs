//! A shader compiler backend for NVIDIA GPUs: SSA IR goes in, and machine code comes out.
//!
//! A [`Shader`] comes from [SPIR-V](Shader::from_spirv), from [RON](Shader::from_ron) or from
//! [calls](build). [`compile`] makes code of it for one SM version.
//!
#![cfg_attr(feature = "device", doc = concat!("```\n", include_str!("../examples/squares.rs"), "```"))]
//!
//! | cargo feature | what it adds |
//! | --- | --- |
//! | `device`, on by default | the module `device`, which runs kernels on a simulator or a GPU |
//! | `naga` | the module `source`, which reads WGSL and GLSL |
//!
//! The compiler has no global state, reads no files and prints nothing. The same input gives the same
//! bytes on every run and machine.

#![warn(missing_docs)]

pub mod build;
mod compiled;
mod error;
pub mod interface;
mod job;
mod listing;
mod options;
mod passes;
mod shader;
#[cfg(feature = "naga")]
pub mod source;
mod stats;

pub use compiled::Compiled;
#[doc(hidden)]
pub use compiled::Launch;
pub use error::{Error, ErrorKind};
pub use options::Options;
pub use passes::{PassInfo, Progress, compile, compile_observed, passes};
#[doc(hidden)]
pub use passes::{compile_selected, compile_tampered};
#[cfg(feature = "device")]
pub use sassafras_device as device;
pub use sassafras_sm::{Sm, UnknownSm};
pub use shader::Shader;
pub use stats::Stats;

/// The settings for [`Shader::from_spirv`], and what it finds in a module.
pub mod spirv {
    pub use sassafras_spirv::{
        Binding, Descriptor, DriverValue, ImageInfo, Layout, Location, Options, Reflection,
        Resource, ResourceKind, Stage, is_spirv,
    };
}
