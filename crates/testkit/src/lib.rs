//! Random programs, samples and comparisons that the tests and xtask share.

mod generate;
mod shrink;

pub use generate::{generate, generate_kernel};
pub use shrink::{exact_outcome, shrink};
