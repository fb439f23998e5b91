//! Small programs that are known to break GPU compilers, compiled with every check on and simulated.
//!
//! Each test also asserts that the situation it is about arose, so that a change to the compiler
//! cannot quietly make it a test of nothing.

mod copies;
mod divergence;
mod fragments;
mod harness;
mod images;
mod interface;
mod nesting;
mod operations;
mod patterns;
mod pins;
mod planted;
mod record;
mod refusals;
mod schedule;
mod selected;
mod spills;
mod spirv_pitfalls;
mod stability;
mod targets;
mod timing;
mod vectors;
