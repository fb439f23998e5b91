//! Holds the compiler against Vulkan drivers.

mod failures;

pub use failures::{Failures, Shard, catch_panic};
