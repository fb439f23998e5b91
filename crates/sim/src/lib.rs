//! A strict simulator of NVIDIA machine code. [`run`] takes encoded bytes and knows nothing of the
//! compiler that made them.
//!
//! Internal to sassafras.
//!
//! A launch is split into workgroups (`launch`), a workgroup into warps (`workgroup`), and a warp into
//! paths, which are the sets of lanes that run together (`paths`). An instruction takes effect at
//! once (`exec`). Then `timing` checks that hardware would have given the same values: that every
//! register it touched was far enough from its last use, or was waited for.

mod exec;
mod fault;
mod launch;
mod memory;
mod paths;
mod program;
mod registers;
mod rounding;
mod row;
mod samples;

mod timing;
mod warp;
mod workgroup;

pub use fault::{Fault, FaultKind, Site};
pub use launch::run;
pub use program::{Counts, Interpolation, Options, Order, Program, Run, Stage, Usage};
pub use timing::{Dependence, DependenceKind, Sighting, Sightings};
