//! Drives a Vulkan driver: lavapipe to run shaders, and NVK to compile them.
#![allow(unsafe_code)]

mod device;
mod draw;
mod memory;
mod pipeline;
mod run;
mod stages;
mod statistics;

pub use run::Driver;
pub use statistics::{DriverCompiler, DriverFigures};
