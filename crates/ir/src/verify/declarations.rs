//! The rules for what a shader declares: its stage, parameters, memory, inputs and outputs.

use sassafras_sm::MAX_WORKGROUP_THREADS;

use super::limits::*;
use crate::{
    Convention, Input, Interpolation, Output, OutputKind, Param, ParamType, Pos, Problem, Shader,
    Stage, Type, Variable,
};

/// The hardware's limit on a workgroup's extent along z.
const MAX_WORKGROUP_DEPTH: u32 = 64;

/// What CUDA promises of an allocation.
const MAX_POINTER_ALIGN_LOG2: u8 = 8;

pub(super) fn verify(shader: &Shader) -> Result<(), Problem> {
    if shader.name.is_empty() || shader.name.contains(char::is_control) {
        return Err(Problem::invalid(
            shader.pos,
            "the shader's name must be one line of text, and not empty",
        ));
    }
    verify_stage(shader)?;
    if !shader.modes.is_empty() && shader.stage != Stage::Fragment {
        return Err(Problem::invalid(shader.pos, "only a fragment shader has modes"));
    }
    verify_memory(shader)?;
    for (index, input) in shader.inputs.iter().enumerate() {
        verify_input(shader.stage, input, &shader.inputs[..index])?;
    }
    for (index, output) in shader.outputs.iter().enumerate() {
        verify_output(shader.stage, output, &shader.outputs[..index])?;
    }
    Ok(())
}

fn verify_stage(shader: &Shader) -> Result<(), Problem> {
    let Stage::Compute { workgroup: [x, y, z] } = shader.stage else {
        return match shader.shared.variables.first() {
            Some(variable) => {
                Err(Problem::invalid(variable.pos, "only a compute shader has shared memory"))
            }
            None => Ok(()),
        };
    };
    if shader.stage.threads().is_none_or(|threads| threads == 0 || threads > MAX_WORKGROUP_THREADS)
        || z > MAX_WORKGROUP_DEPTH
    {
        return Err(Problem::limit(
            shader.pos,
            format!(
                "a workgroup has 1 to {MAX_WORKGROUP_THREADS} threads, at most {MAX_WORKGROUP_DEPTH} along z; this one has {x} by {y} by {z}"
            ),
        ));
    }
    Ok(())
}

fn verify_memory(shader: &Shader) -> Result<(), Problem> {
    let limit =
        if shader.convention == Convention::Cuda { MAX_PARAM_BYTES } else { MAX_BANK_BYTES };
    if shader.param_layout().any(|(offset, bytes)| offset.saturating_add(bytes) > limit) {
        return Err(Problem::limit(
            shader.pos,
            format!("the parameters take more than {limit} bytes"),
        ));
    }
    if let Some(empty) = shader.params.iter().find(|param| param.bytes == 0) {
        return refuse(&empty.name, shader.pos, "must have at least one byte");
    }
    let is_misaligned = |param: &&Param| {
        param.align_log2 > if param.ty == ParamType::Ptr { MAX_POINTER_ALIGN_LOG2 } else { 0 }
    };
    if let Some(param) = shader.params.iter().find(is_misaligned) {
        return refuse(
            &param.name,
            shader.pos,
            "can be aligned only if it is a pointer, and to at most 256 bytes",
        );
    }
    if let Some(extra) = shader.uniforms.get(MAX_UNIFORM_BLOCKS) {
        return Err(Problem::limit(
            extra.pos,
            format!("a shader has at most {MAX_UNIFORM_BLOCKS} uniform blocks"),
        ));
    }
    let spaces = [
        ("shared", &shader.shared.variables, MAX_SHARED_BYTES),
        ("local", &shader.local.variables, MAX_LOCAL_BYTES),
        ("constant", &shader.constants.variables, MAX_BANK_BYTES),
        ("uniform", &shader.uniforms, MAX_BANK_BYTES),
    ];
    for (space, variables, limit) in spaces {
        let is_past = |variable: &&Variable| variable.offset.saturating_add(variable.bytes) > limit;
        if let Some(Variable { name, pos, .. }) = variables.iter().find(is_past) {
            return Err(Problem::limit(
                *pos,
                format!(
                    "`{}` ends past the limit of {limit} bytes of {space} memory",
                    name.escape_debug()
                ),
            ));
        }
    }
    Ok(())
}

fn refuse(name: &str, pos: Option<Pos>, reason: &str) -> Result<(), Problem> {
    Err(Problem::invalid(pos, format!("`{}` {reason}", name.escape_debug())))
}

fn is_attribute(ty: Type, components: u8) -> bool {
    matches!(ty, Type::F32 | Type::U32) && (1..=4).contains(&components)
}

/// The components that an input or output takes of its location, a bit each.
fn taken(first: u8, components: u8) -> u32 {
    ((1_u32 << components) - 1).unbounded_shl(first.into())
}

fn verify_input(stage: Stage, input: &Input, earlier: &[Input]) -> Result<(), Problem> {
    let refuse = |reason: &str| refuse(&input.name, input.pos, reason);
    if stage.threads().is_some() {
        refuse("is an input, which a compute shader cannot have")
    } else if !is_attribute(input.ty, input.components) {
        refuse("must have 1 to 4 components of F32 or U32")
    } else if input.location >= MAX_LOCATIONS {
        refuse(&format!("must have a location below {MAX_LOCATIONS}"))
    } else if input.component > 4 - input.components {
        refuse("goes past the four components of its location")
    } else if earlier.iter().any(|other| {
        other.location == input.location
            && taken(other.component, other.components) & taken(input.component, input.components)
                != 0
    }) {
        refuse("has the location of an earlier input")
    } else if stage == Stage::Fragment
        && input.ty == Type::U32
        && input.interpolation != Interpolation::Flat
    {
        refuse("is an integer, so it must be flat")
    } else {
        Ok(())
    }
}

fn verify_output(stage: Stage, output: &Output, earlier: &[Output]) -> Result<(), Problem> {
    let refuse = |reason: &str| refuse(&output.name, output.pos, reason);
    let shape = (output.ty, output.components);
    let place = |kind| match kind {
        OutputKind::CullDistance(at) => OutputKind::ClipDistance(at),
        other => other,
    };
    let overlaps = |other: &Output| {
        place(other.kind) == place(output.kind)
            && taken(other.component, other.components) & taken(output.component, output.components)
                != 0
    };
    match (stage, output.kind) {
        (Stage::Compute { .. }, _) => refuse("is an output, which a compute shader cannot have"),
        _ if !is_attribute(output.ty, output.components) => {
            refuse("must have 1 to 4 components of F32 or U32")
        }
        _ if output.component > 4 - output.components => {
            refuse("goes past the four components of its location")
        }
        _ if earlier.iter().any(overlaps) => refuse("goes to the same place as an earlier output"),
        (Stage::Vertex, OutputKind::Location(MAX_LOCATIONS..)) => {
            refuse(&format!("must have a location below {MAX_LOCATIONS}"))
        }
        (Stage::Fragment, OutputKind::Location(MAX_RENDER_TARGETS..)) => {
            refuse(&format!("must have a location below {MAX_RENDER_TARGETS}"))
        }
        (_, OutputKind::Position) if stage != Stage::Vertex || shape != (Type::F32, 4) => {
            refuse("is the position, which is four F32 from a vertex shader")
        }
        (_, OutputKind::Depth) if stage != Stage::Fragment || shape != (Type::F32, 1) => {
            refuse("is the depth, which is one F32 from a fragment shader")
        }
        (_, OutputKind::Location(_)) => Ok(()),
        (
            _,
            OutputKind::ClipDistance(MAX_DISTANCES..) | OutputKind::CullDistance(MAX_DISTANCES..),
        ) => refuse(&format!("is past the {MAX_DISTANCES} clip and cull distances")),
        (_, kind)
            if matches!(kind, OutputKind::Depth | OutputKind::SampleMask)
                != (stage == Stage::Fragment) =>
        {
            refuse("is an output of another stage")
        }
        (_, kind) if kind.shape() != Some(shape) || output.component != 0 => {
            refuse(&format!("does not have the type of {kind:?}"))
        }
        _ => Ok(()),
    }
}
