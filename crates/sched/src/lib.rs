//! The order of instructions, before allocation and after it, and the timing of flat machine code:
//! scoreboards, stalls and reuse flags, with a check of all three.
//!
//! Internal to sassafras.
//!
//! The hardware interlocks nothing. A result that comes after a fixed time is waited for by stalls, and
//! one that comes late by a scoreboard. Both must hold along every path through the code.

mod access;
mod after;
mod balance;
mod before;
mod cycles;
mod frequency;
mod graph;
mod hazards;
mod list;
mod moves;
mod reuse;
mod scoreboards;
mod set;
mod stalls;

pub use after::reschedule;
pub use balance::balance_pipes;
pub use before::{Budget, compact, schedule};
pub use cycles::estimate_cycles;
pub use frequency::{LOOP_TRIPS, frequencies};
pub use hazards::{Hazard, check_hazards};
pub use moves::check_moves;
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
