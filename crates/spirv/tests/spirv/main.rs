//! Modules that are assembled here, translated, verified and run on the interpreter. Expected values
//! are worked out from the specifications.

mod assemble;
mod control;
mod floats;
mod graphics;
mod integers;
mod kernel;
mod layouts;
mod memory;
mod mutation;
mod refusals;
mod subgroups;

use sassafras_ir::{Inst, Shader};
use sassafras_spirv::{Options, Reflection};
use sassafras_workload::{Outcome, Workload};

/// Translates a module that must be valid.
#[track_caller]
fn translate(module: &[u8], options: &Options) -> (Shader, Reflection) {
    sassafras_spirv::translate(module, options).unwrap_or_else(|problem| panic!("{problem}"))
}

#[track_caller]
fn interpret_with(module: &[u8], options: &Options, workload: &Workload) -> Outcome {
    let (shader, _) = translate(module, options);
    sassafras_interp::run(&shader, workload)
        .unwrap_or_else(|fault| panic!("{fault}\n{}", sassafras_ir::ron::write(&shader)))
}

fn interpret(module: &[u8], workload: &Workload) -> Outcome {
    interpret_with(module, &Options::new(), workload)
}

fn insts(shader: &Shader) -> impl Iterator<Item = &Inst> {
    shader.function.blocks.values().flat_map(|block| &block.insts)
}

fn bytes_of(words: impl IntoIterator<Item = u32>) -> Vec<u8> {
    words.into_iter().flat_map(u32::to_le_bytes).collect()
}

fn words_of(bytes: &[u8]) -> Vec<u32> {
    bytes.as_chunks().0.iter().map(|&word| u32::from_le_bytes(word)).collect()
}
