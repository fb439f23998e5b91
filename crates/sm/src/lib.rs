//! Each SM version as data: register files, occupancy, latencies, features and CUDA's ABI.
//!
//! Internal to sassafras: only what the `sassafras` crate re-exports is stable.
//!
//! Passes ask for a [`Features`] flag or a figure. They never compare version numbers.

mod cuda;
mod features;
mod figures;
mod file;
mod latency;
mod occupancy;
mod pipe;
mod version;

pub use cuda::{CudaLayout, Fixes};
pub use features::Features;
pub use file::{PerFile, RegFile};
pub use latency::{MAX_STALL, SCOREBOARD_DELAY, SCOREBOARDS};
pub use occupancy::{MAX_GPRS, MAX_WORKGROUP_THREADS, RESERVED_GPRS, WARP_LANES, gpr_cap};
pub use pipe::{Pipe, Reader};
pub use version::{Sm, UnknownSm};
