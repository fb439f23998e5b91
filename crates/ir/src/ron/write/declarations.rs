//! Writes what a shader declares.

use std::fmt::{self, Display, Formatter};

use super::{Namer, flags, integer, joined, show, string};
use crate::ron::words::MODES;
use crate::{
    Convention, Input, Output, OutputKind, Param, ParamType, Sampling, Shader, Stage, Type,
    Variable,
};

const WORDS_PER_LINE: usize = 8;

/// The names, as string literals, under which instructions reach the declarations.
pub(super) struct DeclaredNames {
    pub params: Vec<String>,
    pub inputs: Vec<String>,
    pub uniforms: Vec<String>,
}

pub(super) fn write(
    f: &mut Formatter,
    shader: &Shader,
    namer: &mut Namer,
) -> Result<DeclaredNames, fmt::Error> {
    writeln!(f, "    name: {},", string(&shader.name))?;
    match shader.stage {
        Stage::Compute { workgroup } => {
            writeln!(f, "    stage: Compute(workgroup: ({})),", joined(workgroup))?;
        }
        plain => writeln!(f, "    stage: {plain:?},")?,
    }
    if !shader.modes.is_empty() {
        writeln!(f, "    modes: {},", flags(shader.modes, MODES))?;
    }
    if shader.convention != Convention::default() {
        writeln!(f, "    convention: {:?},", shader.convention)?;
    }
    let mut list = List { f, namer };
    let params = list.write("params", &shader.params, |p| &p.name, param)?;
    let inputs = list.write("inputs", &shader.inputs, |input| &input.name, input)?;
    list.write("shared", &shader.shared.variables, |variable| &variable.name, size)?;
    list.write("local", &shader.local.variables, |variable| &variable.name, size)?;
    let contents = |variable: &Variable| table(shader, variable);
    list.write("constants", &shader.constants.variables, |variable| &variable.name, contents)?;
    let uniforms = list.write("uniforms", &shader.uniforms, |variable| &variable.name, size)?;
    // No instruction names an output, so outputs need not differ from the other names.
    let mut list = List { f, namer: &mut Namer::default() };
    list.write("outputs", &shader.outputs, |output| &output.name, output)?;
    Ok(DeclaredNames { params, inputs, uniforms })
}

struct List<'a, 'f> {
    f: &'a mut Formatter<'f>,
    namer: &'a mut Namer,
}

impl List<'_, '_> {
    /// Writes a field that lists `items`, unless there are none, and gives their names.
    fn write<T>(
        &mut self,
        field: &str,
        items: &[T],
        name: impl Fn(&T) -> &String,
        details: impl Fn(&T) -> String,
    ) -> Result<Vec<String>, fmt::Error> {
        let numbered = items.iter().enumerate();
        let names: Vec<_> =
            numbered.map(|(at, item)| self.namer.name(Some(name(item)), field, at)).collect();
        if !items.is_empty() {
            writeln!(self.f, "    {field}: [")?;
            for (name, item) in names.iter().zip(items) {
                writeln!(self.f, "        ({name}, {}),", details(item))?;
            }
            writeln!(self.f, "    ],")?;
        }
        Ok(names)
    }
}

pub(super) fn shape(ty: Type, components: usize) -> impl Display {
    show(move |f| if components == 1 { write!(f, "{ty}") } else { write!(f, "{ty}x{components}") })
}

fn param(param: &Param) -> String {
    match param.ty {
        ParamType::Block => format!("Block, {}", param.bytes),
        ParamType::Ptr if param.align_log2 > 0 => {
            format!("Ptr, {}", 1_u32.unbounded_shl(param.align_log2.into()))
        }
        ty => format!("{ty:?}"),
    }
}

fn input(input: &Input) -> String {
    let text = format!("{}, {}", shape(input.ty, input.components.into()), input.location);
    let usual = Input::new("", 0, input.ty, 1).interpolation;
    match (input.interpolation, input.sampling, input.component) {
        (interpolation, Sampling::Center, 0) if interpolation == usual => text,
        (interpolation, Sampling::Center, 0) => format!("{text}, {interpolation:?}"),
        (interpolation, sampling, first) => {
            format!("{text}, {interpolation:?}, {sampling:?}, {first}")
        }
    }
}

fn output(output: &Output) -> String {
    let shape = shape(output.ty, output.components.into());
    match (output.kind, output.component) {
        (OutputKind::Location(at), 0) => format!("{shape}, {at}"),
        (OutputKind::Location(at), first) => format!("{shape}, {at}, {first}"),
        (special, _) => format!("{special:?}"),
    }
}

fn size(variable: &Variable) -> String {
    match variable.bytes {
        bytes if bytes % 4 == 0 => format!("U32, {}", bytes / 4),
        bytes => format!("Byte, {bytes}"),
    }
}

fn table(shader: &Shader, variable: &Variable) -> String {
    let (start, count) = (variable.offset as usize / 4, variable.bytes as usize / 4);
    let words = shader.constant_data.get(start..start + count).unwrap_or_default();
    let lines = words.chunks(WORDS_PER_LINE).map(|line| {
        format!("            {},\n", joined(line.iter().map(|&word| integer(word.into()))))
    });
    format!("U32, [\n{}        ]", lines.collect::<String>())
}
