//! Random programs, samples and comparisons that the tests and xtask share.

mod constraints;
pub mod fuzz;
mod generate;
pub mod matrix;
pub mod plant;
mod ptx;
mod samples;
pub mod shapes;
mod shrink;

pub use generate::{generate, generate_kernel};
pub use ptx::{Unprintable, ptx, ptx_copies};
pub use samples::{Sample, Tolerance, samples};
pub use sassafras_cli::simulate;
pub use shrink::{exact_outcome, shrink};
