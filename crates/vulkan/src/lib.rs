//! A Vulkan 1.2 compute driver, which the standard loader loads. It compiles each pipeline with
//! `sassafras` and runs it with `sassafras-device`, through the public API of both.
//!
//! | module | its job |
//! | --- | --- |
//! | [`api`] | the C entry points. They turn handles and pointers into the types of the other modules, which have no `unsafe` |
//! | [`physical`], [`settings`] | what the device offers, and the environment variables |
//! | [`memory`], [`image`], [`descriptor`] | resources |
//! | [`root`] | where shaders find them: the contract with the compiler |
//! | [`executable`], [`pipeline`], [`cache`] | compiling, loading and keeping code |
//! | [`record`], [`command`], [`queue`], [`sync`] | recording work, and doing it on the queue's thread |

mod api;
pub mod cache;
mod command;
mod descriptor;
mod device;
mod error;
pub mod executable;
mod image;
mod memory;
mod physical;
mod pipeline;
mod queue;
mod record;
mod root;
mod settings;
mod sync;
