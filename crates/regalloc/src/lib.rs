//! Register allocation, and the checker that proves each result.
//!
//! Internal to sassafras.
//!
//! [`constrain`] makes the copies that let every operand constraint hold. [`spill`] brings pressure
//! under each file's limit. [`assign`] then gives out registers, which cannot fail for lack of them,
//! and turns the copies on edges and around vectors into moves.
//!
//! The allocator sees operands and their constraints, never what a machine instruction does.

mod assign;
mod budget;
mod check;
mod constrain;
mod demand;
mod pressure;
mod spill;

pub use assign::assign;
pub use budget::Budget;
pub use check::check;
pub use constrain::constrain;
pub use pressure::Analyses;
pub use spill::spill;
