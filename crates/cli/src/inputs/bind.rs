//! Matches inputs with what a shader declares.

use std::collections::HashMap;

use sassafras_ir::ron::{quote, unknown_name};
use sassafras_ir::{Param, ParamType, Problem, Shader, Stage, Variable};
use sassafras_workload::{Arg, Work, Workload};

use super::data::{Data, Sink};
use super::{Element, InputError, Inputs, MAX_DATA_BYTES, Text};

/// CUDA's limits on a grid.
const MAX_GRID: [u32; 3] = [i32::MAX as u32, 65535, 65535];

/// A run that fits its shader.
#[derive(Clone, Debug)]
pub struct Bound {
    pub workload: Workload,
    /// One for each of the workload's buffers.
    pub buffers: Vec<Buffer>,
}

/// What a buffer is to the user.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Buffer {
    pub name: String,
    pub element: Element,
}

pub(super) struct Binder<'a> {
    pub shader: &'a Shader,
    args: HashMap<&'a str, Text<'a>>,
    /// How many more bytes of data the run may have.
    pub room: usize,
}

impl Inputs<'_> {
    /// Gives each of the shader's parameters, uniform blocks and inputs its value.
    pub fn bind(&self, shader: &Shader) -> Result<Bound, InputError> {
        self.check_names(shader)?;
        self.check_stage(shader.stage)?;
        let args = self.args.iter().map(|arg| (&*arg.name, arg.value)).collect();
        let mut binder = Binder { shader, args, room: MAX_DATA_BYTES };
        let work = match shader.stage {
            Stage::Vertex => {
                binder.vertices(required(self.vertices, "vertices")?, self.instance)?
            }
            Stage::Fragment => binder.fragments(required(self.fragments, "fragments")?)?,
            _ => Work::Grid(self.grid.map_or(Ok([1; 3]), grid)?),
        };
        let mut bound = Bound { workload: Workload::new(work), buffers: Vec::new() };
        for param in &shader.params {
            let arg = binder.param(param, &mut bound)?;
            bound.workload.args.push(arg);
        }
        let uniforms = shader.uniforms.iter().map(|block| binder.uniform(block));
        bound.workload.uniforms = uniforms.collect::<Result<_, _>>()?;
        Ok(bound)
    }

    fn check_names(&self, shader: &Shader) -> Result<(), InputError> {
        let known = || {
            let params = shader.params.iter().map(|param| &*param.name);
            let uniforms = shader.uniforms.iter().map(|block| &*block.name);
            params.chain(uniforms).chain(shader.inputs.iter().map(|input| &*input.name))
        };
        match self.args.iter().find(|arg| !known().any(|name| name == arg.name)) {
            Some(arg) => Err(arg.value.locate(unknown_name(None, "argument", &arg.name, known()))),
            None => Ok(()),
        }
    }

    fn check_stage(&self, stage: Stage) -> Result<(), InputError> {
        let fields = [
            (self.grid, "compute", stage.threads().is_some()),
            (self.vertices.or(self.instance), "vertex", stage == Stage::Vertex),
            (self.fragments, "fragment", stage == Stage::Fragment),
        ];
        fields.into_iter().try_for_each(|(text, needed, fits)| match text {
            Some(text) if !fits => Err(text.refuse(format!("this is only for a {needed} shader"))),
            _ => Ok(()),
        })
    }
}

fn required<'a>(text: Option<Text<'a>>, field: &str) -> Result<Text<'a>, InputError> {
    let help = format!("give `{field}` in the inputs file, or `--{field}`");
    let missing = Problem::invalid(None, format!("the run has no {field}")).with_help(help);
    text.ok_or(missing.into())
}

fn grid(text: Text) -> Result<[u32; 3], InputError> {
    let sizes = (text.parse().map(|x| [x, 1, 1]))
        .or_else(|_| text.parse().map(|[x]: [u32; 1]| [x, 1, 1]))
        .or_else(|_| text.parse().map(|[x, y]: [u32; 2]| [x, y, 1]))
        .or_else(|_| text.parse())
        .map_err(|_| text.refuse("a grid is one to three whole numbers"))?;
    if sizes.iter().zip(MAX_GRID).any(|(&size, limit)| size > limit) {
        let [x, y, z] = MAX_GRID;
        return Err(text.refuse(format!("a grid has at most {x} by {y} by {z} workgroups")));
    }
    Ok(sizes)
}

impl<'a> Binder<'a> {
    /// The text for `name`. `example` is a value of the right kind.
    pub fn arg(&self, name: &str, example: &str) -> Result<Text<'a>, InputError> {
        self.args.get(name).copied().ok_or_else(|| {
            let help = format!("give it in an inputs file, or as `--arg '{name}={example}'`");
            Problem::invalid(None, format!("{} has no value", quote(name))).with_help(help).into()
        })
    }

    /// The bytes of `data`, which `text` holds.
    pub fn bytes(
        &mut self,
        text: Text,
        data: &Data,
        image: Option<[u32; 2]>,
    ) -> Result<(Vec<u8>, Element), InputError> {
        let mut sink = Sink { bytes: Vec::new(), room: &mut self.room, folder: text.folder, image };
        let element = sink.add(data).map_err(|message| text.refuse(message))?;
        Ok((sink.bytes, element))
    }

    /// The text for `name`, and the data that it describes.
    pub fn data(&self, name: &str) -> Result<(Text<'a>, Data), InputError> {
        let text = self.arg(name, "F32([1, 2, 3])")?;
        if !text.ron.trim_start().starts_with(char::is_alphabetic) {
            let problem = Problem::invalid(None, format!("{} takes data", quote(name)));
            let help = "write `F32([1, 2, 3])`, `Fill(type: U32, count: 64)` or the like";
            return Err(text.locate(problem.with_help(help)));
        }
        Ok((text, text.parse()?))
    }

    fn param(&mut self, param: &Param, bound: &mut Bound) -> Result<Arg, InputError> {
        let element = match param.ty {
            ParamType::Ptr => {
                let (text, data) = self.data(&param.name)?;
                let (bytes, element) = self.bytes(text, &data, None)?;
                bound.workload.buffers.push(bytes);
                bound.buffers.push(Buffer { name: param.name.clone(), element });
                return Ok(Arg::Buffer(bound.buffers.len() - 1));
            }
            ParamType::Texture => {
                bound.workload.textures.push(self.texture(&param.name)?);
                return Ok(Arg::Texture(bound.workload.textures.len() - 1));
            }
            ParamType::I32 => Element::I32,
            ParamType::U64 => Element::U64,
            ParamType::I64 => Element::I64,
            ParamType::F32 => Element::F32,
            _ => Element::U32,
        };
        let text = self.arg(&param.name, "1")?;
        let bits = element.bits(text.parse()?).map_err(|message| text.refuse(message))?;
        Ok(if element.bytes() == 8 { Arg::Bits64(bits) } else { Arg::Bits32(bits as u32) })
    }

    /// A block that is given in part ends in zeros.
    fn uniform(&mut self, block: &Variable) -> Result<Vec<u8>, InputError> {
        let (text, data) = self.data(&block.name)?;
        let (mut bytes, _) = self.bytes(text, &data, None)?;
        if bytes.len() > block.bytes as usize {
            let (name, given) = (quote(&block.name), bytes.len());
            return Err(text.refuse(format!("{name} holds {} bytes, not {given}", block.bytes)));
        }
        bytes.resize(block.bytes as usize, 0);
        Ok(bytes)
    }
}
