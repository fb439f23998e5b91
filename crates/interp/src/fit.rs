//! Whether a workload gives a shader all that it declares.

use sassafras_ir::{Param, ParamType, Shader, Stage};
use sassafras_workload::{Arg, Attributes, Work, Workload};

pub(crate) fn check(shader: &Shader, workload: &Workload) -> Result<(), String> {
    check_work(shader, &workload.work)?;
    check_count("arguments", shader.params.len(), workload.args.len())?;
    for (param, &arg) in shader.params.iter().zip(&workload.args) {
        check_arg(param, arg, workload)?;
    }
    check_count("uniform blocks", shader.uniforms.len(), workload.uniforms.len())?;
    for (block, contents) in shader.uniforms.iter().zip(&workload.uniforms) {
        if contents.len() < block.bytes as usize {
            let (name, given) = (block.name.escape_debug(), contents.len());
            return Err(format!("`{name}` has {} bytes, but gets {given}", block.bytes));
        }
    }
    workload.check()
}

fn check_count(what: &str, wanted: usize, given: usize) -> Result<(), String> {
    if wanted == given {
        Ok(())
    } else {
        Err(format!("it takes {wanted} {what}, but gets {given}"))
    }
}

fn check_work(shader: &Shader, work: &Work) -> Result<(), String> {
    let check_inputs = |(number, attributes): (usize, &Attributes)| {
        let mut inputs = shader.inputs.iter();
        match inputs.find(|input| usize::from(input.location) >= attributes.len()) {
            Some(input) => {
                Err(format!("invocation {number} lacks `{}`", input.name.escape_debug()))
            }
            None => Ok(()),
        }
    };
    match (shader.stage, work) {
        (Stage::Compute { .. }, Work::Grid(_)) => Ok(()),
        (Stage::Vertex, Work::Vertices { vertices, .. }) => {
            vertices.iter().enumerate().try_for_each(check_inputs)
        }
        (Stage::Fragment, Work::Quads(quads)) => quads
            .iter()
            .flatten()
            .map(|fragment| &fragment.inputs)
            .enumerate()
            .try_for_each(check_inputs),
        _ => Err("its invocations are those of another stage".into()),
    }
}

fn check_arg(param: &Param, arg: Arg, workload: &Workload) -> Result<(), String> {
    let fits = match (param.ty, arg) {
        (ParamType::Ptr, Arg::Buffer(index)) => index < workload.buffers.len(),
        (ParamType::Texture, Arg::Texture(index)) => index < workload.textures.len(),
        (ParamType::Block, Arg::Block(index)) => {
            workload.blocks.get(index).is_some_and(|block| block.len() == param.bytes as usize)
        }
        (ParamType::Block, _) | (_, Arg::Buffer(_) | Arg::Texture(_) | Arg::Block(_)) => false,
        (ty, Arg::Bits32(_)) => ty.value_type().bits() == 32,
        (ty, Arg::Bits64(_)) => ty.value_type().bits() == 64,
    };
    let name = param.name.escape_debug();
    if fits { Ok(()) } else { Err(format!("`{name}` is {:?}, and cannot be {arg:?}", param.ty)) }
}
