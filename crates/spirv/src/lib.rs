//! Translates SPIR-V into portable IR.
//!
//! Internal to sassafras: only what the `sassafras` crate re-exports is stable.
//!
//! `module` indexes the words in one pass. `translator` then walks the entry point once, inlining each
//! call as it comes, folding constants and skipping the blocks that they make dead. Every value is a run
//! of scalars (`values`), and variables become SSA values on the way (`slots`, `flow`). `memory` lowers
//! pointers and descriptors, `interface` inputs and outputs, and `ops` all other instructions.
//!
//! No module makes it panic or run without bound, but it is no validator: a module that breaks a rule
//! which translation does not lean on is translated as if it did not.

#![warn(missing_docs)]

mod debug;
mod emit;
mod error;
mod flow;
mod globals;
mod interface;
mod layout;
mod limits;
mod memory;
mod modes;
mod module;
mod ops;
mod options;
mod reflection;
mod slots;
mod translator;
mod types;
mod values;

pub use layout::{Binding, Descriptor, DriverValue, Layout, Location};
pub use options::{Options, Stage};
pub use reflection::{ImageInfo, Reflection, Resource, ResourceKind};
use sassafras_ir::{Problem, ProblemKind, Shader, verify};

use crate::limits::Budget;
use crate::module::{Binary, Module};
use crate::translator::Translator;

/// Whether the bytes start as a SPIR-V module does, in either byte order.
pub fn is_spirv(bytes: &[u8]) -> bool {
    let magic = spirv::MAGIC_NUMBER;
    bytes.starts_with(&magic.to_le_bytes()) || bytes.starts_with(&magic.to_be_bytes())
}

/// Translates one entry point of a module into a verified shader.
pub fn translate(bytes: &[u8], options: &Options) -> Result<(Shader, Reflection), Problem> {
    translate_words(bytes, options).map_err(|problem| *problem)
}

fn translate_words(bytes: &[u8], options: &Options) -> error::Result<(Shader, Reflection)> {
    let (binary, mut budget) = (Binary::new(bytes)?, Budget::default());
    let module = Module::new(&binary, options, &mut budget)?;
    let (shader, reflection) = Translator::new(&module, options, budget).run()?;
    let Err(problem) = verify(&shader) else { return Ok((shader, reflection)) };

    if problem.kind == ProblemKind::Limit {
        return Err(module.entry.inst.blame(Box::new(problem)));
    }
    drop(shader);
    // Only the verifier sees faults of the whole, such as a use that its definition does not dominate.
    // To name the instruction, translate again with each one's word as its line.
    let (traced, _) =
        Translator { traces: true, ..Translator::new(&module, options, budget) }.run()?;
    let at = verify(&traced).err().and_then(|problem| problem.pos);
    let inst = at.map_or(Ok(module.entry.inst), |at| binary.inst(at.line.get()))?;
    Err(inst.blame(Box::new(Problem { help: None, ..problem })))
}
