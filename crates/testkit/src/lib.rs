//! Random programs, samples and comparisons that the tests and xtask share.

mod generate;
mod ptx;
mod shrink;

pub use generate::{generate, generate_kernel};
pub use ptx::{Unprintable, ptx, ptx_copies};
pub use shrink::{exact_outcome, shrink};
