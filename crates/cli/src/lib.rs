//! The sassafras command.

pub mod files;
pub mod inputs;
mod simulate;

pub use simulate::simulate;
