//! The timing of flat machine code: scoreboards, stalls and reuse flags, and a check of all three.
//!
//! Internal to sassafras.
//!
//! The hardware interlocks nothing. A result that comes after a fixed time is waited for by stalls, and
//! one that comes late by a scoreboard. Both must hold along every path through the code.

mod access;
mod cycles;
mod frequency;
mod graph;
mod hazards;
mod reuse;
mod scoreboards;
mod set;
mod stalls;

pub use cycles::estimate_cycles;
pub use frequency::{LOOP_TRIPS, frequencies};
pub use hazards::{Hazard, check_hazards};
pub use reuse::set_reuse_flags;
use sassafras_isa::Instruction;
use sassafras_sm::Sm;

use crate::access::Accesses;
use crate::graph::Graph;

/// What timing depends on besides the instructions.
#[derive(Clone, Copy, Debug)]
pub struct Context {
    pub sm: Sm,
    /// How many general registers, from the first, `EXIT` hands on as a fragment's outputs.
    pub output_registers: u8,
}

/// Sets every instruction's scoreboards, waits and stall.
pub fn add_timing(code: &mut [Instruction], context: Context) {
    let graph = Graph::new(code);
    let accesses = Accesses::new(code, context);
    scoreboards::assign(code, &graph, &accesses, context.sm);
    stalls::assign(code, &graph, &accesses, context.sm);
}
