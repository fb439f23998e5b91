//! A simulator of NVIDIA machine code. It takes encoded bytes and knows nothing of the compiler that
//! made them. [`run`] runs one workload; a [`Kernel`] is dispatched on [`Memory`] that outlasts it.
//!
//! Internal to sassafras.
//!
//! Each instruction is decoded once, into a few operations on all 32 lanes (`exec`). A launch is split
//! into workgroups (`launch`, `dispatch`), a workgroup into warps (`workgroup`), and a warp into paths,
//! which are the sets of lanes that run together (`paths`). An instruction takes effect at once. In
//! strict mode, `timing` then checks that hardware would have given the same values: that every
//! register it touched was far enough from its last use, or was waited for. [`estimate`] replays a
//! strict run on a model of an SM, to say how long it would take (`speed`).

mod dispatch;
mod exec;
mod fault;
mod global;
mod kernel;
mod launch;
mod memory;
mod paths;
mod program;
mod registers;
mod rounding;
mod row;
mod samples;
mod speed;
mod timing;
mod view;
mod warp;
mod workgroup;

pub use fault::{Fault, FaultKind, Site};
pub use global::{Buffer, Memory};
pub use kernel::Kernel;
pub use launch::run;
pub use memory::Banks;
pub use program::{Counts, Interpolation, Mode, Options, Order, Program, Run, Stage, Usage};
pub use speed::{Estimate, estimate};
pub use timing::{Dependence, DependenceKind, Sighting, Sightings};
pub use view::{Channel, View};
