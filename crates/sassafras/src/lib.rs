//! A shader compiler backend for NVIDIA GPUs: SSA IR goes in, and machine code comes out.
//!
//! ```
//! use sassafras::{Options, Shader, Sm, compile};
//!
//! let shader = Shader::from_ron(
//!     r#"Shader(
//!         version: 1,
//!         name: "fill",
//!         stage: Compute(workgroup: (32, 1, 1)),
//!         params: [("out", Ptr)],
//!         blocks: [(name: "entry", body: [("i", GlobalId(X)), Store(At("out", "i"), "i")], end: Return)],
//!     )"#,
//! )?;
//! let compiled = compile(&shader, &Options::new(Sm::Sm90).check(true))?;
//! assert!(compiled.listing().contains("STG"));
//! let cubin = compiled.cubin()?;
//! # assert!(cubin.starts_with(b"\x7fELF"));
//! # Ok::<(), sassafras::Error>(())
//! ```
//!
//! The library has no global state, reads no files and prints nothing. The same input gives the same
//! bytes on every run and machine.

#![warn(missing_docs)]

mod compiled;
mod error;
pub mod interface;
mod job;
mod listing;
mod options;
mod passes;
mod shader;
mod stats;

pub use compiled::Compiled;
#[doc(hidden)]
pub use compiled::Launch;
pub use error::{Error, ErrorKind};
pub use options::Options;
pub use passes::{PassInfo, Progress, compile, compile_observed, passes};
#[doc(hidden)]
pub use passes::{compile_selected, compile_tampered};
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
