//! The sizes past which a shader is refused.

use super::block_pos;
use crate::analysis::Flow;
use crate::ron::quote;
use crate::{Form, Function, Pos, Problem, Shader};

/// Instructions in all functions of a portable shader.
pub const MAX_INSTRUCTIONS: usize = 2_000_000;
/// Loops inside each other.
pub const MAX_LOOP_DEPTH: u32 = 2_000;
/// Functions besides the main one.
pub const MAX_CALLEES: usize = 1024;
/// Words of a function's arguments, and of its results. A `U64` is two, and any other value one.
/// They travel in registers, and so many fit a budget of 20.
pub const MAX_CALL_WORDS: usize = 12;
/// Bytes of parameters, which is CUDA's limit. A driver's can fill a bank.
pub const MAX_PARAM_BYTES: u32 = 4096;
/// Bytes of shared variables on any SM. Each SM has its own, lower limit.
pub const MAX_SHARED_BYTES: u32 = 256 << 10;
/// Bytes of a thread's local memory, spills included, which is CUDA's limit.
pub const MAX_LOCAL_BYTES: u32 = 512 << 10;
/// Bytes in a constant bank: all constant tables together, or one uniform block.
pub const MAX_BANK_BYTES: u32 = 64 << 10;
/// Uniform blocks.
pub const MAX_UNIFORM_BLOCKS: usize = 12;
/// Locations of inputs, and of a vertex shader's outputs.
pub const MAX_LOCATIONS: u8 = 32;
/// Clip and cull distances together.
pub const MAX_DISTANCES: u8 = 8;
/// Render targets of a fragment shader.
pub const MAX_RENDER_TARGETS: u8 = 8;

/// The instructions that a file may expand to. A small one must not take long to compile.
pub fn instructions_for(file_bytes: usize) -> usize {
    (500_000 + file_bytes / 4).min(MAX_INSTRUCTIONS)
}

pub(super) fn verify_size(shader: &Shader) -> Result<(), Problem> {
    verify_callee_count(shader.callees.len(), shader.pos)?;
    let blocks = shader.functions().flat_map(|function| function.blocks.values());
    let count: usize = blocks.map(|block| block.insts.len()).sum();
    if shader.form == Form::Portable && count > MAX_INSTRUCTIONS {
        let message =
            format!("the shader has {count} instructions; the limit is {MAX_INSTRUCTIONS}");
        return Err(Problem::limit(shader.pos, message));
    }
    Ok(())
}

pub(crate) fn verify_callee_count(count: usize, pos: Option<Pos>) -> Result<(), Problem> {
    if count > MAX_CALLEES {
        let message = format!("the shader has {count} functions; the limit is {MAX_CALLEES}");
        return Err(Problem::limit(pos, message));
    }
    Ok(())
}

/// `words` counts the arguments and the results of the function `name`.
pub(crate) fn verify_call_words(
    name: &str,
    pos: Option<Pos>,
    words: [usize; 2],
) -> Result<(), Problem> {
    match ["takes", "returns"].into_iter().zip(words).find(|&(_, words)| words > MAX_CALL_WORDS) {
        Some((verb, words)) => {
            let message =
                format!("{} {verb} {words} words; the limit is {MAX_CALL_WORDS}", quote(name));
            Err(Problem::limit(pos, message).with_help("pass the rest in a `local` array"))
        }
        None => Ok(()),
    }
}

pub(super) fn verify_nesting(function: &Function, flow: &Flow) -> Result<(), Problem> {
    match flow.loops.all().values().find(|data| data.depth > MAX_LOOP_DEPTH) {
        Some(data) => Err(Problem::limit(
            block_pos(function, data.header),
            format!("loops nest more than {MAX_LOOP_DEPTH} deep"),
        )),
        None => Ok(()),
    }
}
