//! From portable IR to machine instructions, and from allocated IR to flat code.
//!
//! Internal to sassafras.
//!
//! [`expand`] and [`normalize`] rewrite portable IR into the subset that [`select`] has rules for.
//! After allocation, [`emit`] lays the blocks out and turns copies into instructions.

mod abi;
mod dead_code;
mod emit;
mod expand;
mod functions;
mod header;
mod legalize;
mod linearize;
mod materialize;
mod normalize;
mod recompute;
mod reconverge;
mod rules;
mod selector;
mod uniform;

pub use abi::{Abi, Target, fragment_output_registers, input_address, vertex_output_address};
pub use emit::{Origin, emit, frame_bytes};
pub use expand::{expand, expand_divisions};
pub use functions::select;
pub use header::program_header;
pub use normalize::normalize;
