//! Tests of the IR crate's public items.

mod analyses;
mod eval;
mod functions;
mod ron;
