//! The SSA IR: its operations and their values, the builder, RON, the verifier and the analyses.
//!
//! Internal to sassafras: only what the `sassafras` crate re-exports is stable.
//!
//! One [`Shader`] type serves the whole pipeline. Its [`Form`] says which operations and operands
//! it may hold at the moment.

pub mod analysis;
mod arith;
mod builder;
mod eval;
mod function;
mod id;
mod names;
mod op;
mod operand;
mod problem;
pub mod ron;
mod shader;
mod verify;

pub use arith::{Arith, Signature, Slot};
pub use builder::Builder;
pub use eval::CANONICAL_NAN;
pub use function::{BlockData, Function, Inst, Pos};
pub use id::{Block, Id, IdSet, IdVec, Lists, Loop, Value};
pub use names::Names;
pub use op::{Access, AtomicOp, Axis, Builtin, Lod, Op, Scope, Shuffle, Space, Vote};
pub use operand::{Constraint, Operand, Place, Source, Type, vectors};
pub use problem::{Problem, ProblemKind};
pub use shader::{
    Callee, Form, Input, Interpolation, Output, OutputKind, Param, ParamType, Region, Resources,
    Shader, Stage, Variable,
};
pub use verify::{limits, verify};
