//! The SSA IR: its operations and their values, the builder, RON, the verifier and the analyses.
//!
//! Internal to sassafras: only what the `sassafras` crate re-exports is stable.
//!
//! One [`Shader`] type serves the whole pipeline. Its [`Form`] says which operations and operands
//! it may hold at the moment.

mod access;
pub mod analysis;
mod arith;
mod builder;
mod eval;
pub mod float;
mod function;
mod id;
mod image;
mod interface;
mod lower;
mod names;
mod op;
mod operand;
mod problem;
pub mod ron;
mod shader;
mod verify;

pub use access::{Access, AtomicOp, Narrow, Scope, Sharing, Space};
pub use arith::{Arith, FloatMode, Signature, Slot};
pub use builder::Builder;
pub use eval::CANONICAL_NAN;
pub use function::{BlockData, Function, Hint, Inst, Pos};
pub use id::{Block, Id, IdSet, IdVec, Lists, Loop, Value, root};
pub use image::{Dim, Image, ImageArgs, ImageOp, Lod, Offsets};
pub use interface::{Input, Interpolation, Output, OutputKind, Param, ParamType, Sampling};
pub use names::Names;
pub use op::{Axis, Builtin, Derivative, Op, Shuffle, Vote};
pub use operand::{Bits, Constraint, Operand, Place, Source, Type, vectors};
pub use problem::{Problem, ProblemKind};
pub use shader::{
    Callee, Convention, Form, Modes, Region, Resources, Shader, SourceFile, Stage, Variable,
};
pub use verify::{limits, verify};
