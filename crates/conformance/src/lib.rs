//! Holds the compiler against Vulkan drivers: its results against lavapipe's, and its figures against
//! NAK's.
//!
//! The interpreter starts from the front end's output, so it cannot see a mistake of the front end.
//! Here the same SPIR-V runs with the same inputs on lavapipe and on the simulator. `docs/testing.md`
//! says how to run and write cases.

mod cases;
mod command;
mod compare;
mod directives;
mod failures;
mod generate;
mod inputs;
mod judge;
mod layouts;
mod module;
mod number;
mod ours;
mod portable;
mod race;
mod toolchain;
mod vulkan;

pub use command::{Args, Places, run};
pub use failures::{Failures, Shard, catch_panic};
pub use layouts::layout_like_nvk;
pub use portable::{PortableCase, portable_cases};
pub use race::{Race, Racer, Time};
pub use vulkan::{DriverCompiler, DriverFigures};

/// The manual's examples of the SPIR-V API must compile.
#[cfg(doctest)]
mod manual {
    #[doc = include_str!("../../../docs/embedding.md")]
    struct Embedding;

    #[doc = include_str!("../../../docs/spirv.md")]
    struct Spirv;
}
