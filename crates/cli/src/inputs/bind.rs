//! Matches inputs with what a shader declares.

use std::collections::{HashMap, HashSet};

use sassafras_ir::ron::{quote, unknown_name};
use sassafras_ir::{Param, ParamType, Problem, Shader, Stage};
use sassafras_workload::{Arg, Work, Workload, buffer_address};

use super::data::{Data, Link, Sink};
use super::{Element, InputError, Inputs, MAX_DATA_BYTES, Text};

/// The values that SPIR-V's default layout takes from the driver. They are 0 unless they are given.
const DRIVER_VALUES: [&str; 4] = ["base_vertex", "base_instance", "draw_index", "view_index"];

/// CUDA's limits on a grid.
const MAX_GRID: [u32; 3] = [i32::MAX as u32, 65535, 65535];

/// A run that fits its shader.
#[derive(Clone, Debug)]
pub struct Bound {
    pub workload: Workload,
    /// One for each of the workload's buffers.
    pub buffers: Vec<Buffer>,
    /// One for each of its textures.
    pub textures: Vec<Buffer>,
}

/// What a buffer or a texture is to the user.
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
    pub bound: Bound,
    /// The position of each buffer that has been made, and the handle of each texture and sampler.
    buffers: HashMap<&'a str, usize>,
    pub handles: HashMap<&'a str, u32>,
    /// The links that are still to be filled, each with the text that holds it.
    links: Vec<(Home, Link, Text<'a>)>,
}

/// Which of a workload's runs of bytes.
#[derive(Clone, Copy)]
enum Home {
    Buffer(usize),
    Uniform(usize),
    Block(usize),
}

impl Inputs<'_> {
    /// Gives each of the shader's parameters, uniform blocks and inputs its value.
    pub fn bind(&self, shader: &Shader) -> Result<Bound, InputError> {
        self.check_names(shader)?;
        self.check_stage(shader.stage)?;
        let args = self.args.iter().map(|arg| (&*arg.name, arg.value)).collect();
        let workload = Workload::new(Work::Grid([1; 3]));
        let bound = Bound { workload, buffers: Vec::new(), textures: Vec::new() };
        let (buffers, handles, links) = <_>::default();
        let mut binder =
            Binder { shader, args, room: MAX_DATA_BYTES, bound, buffers, handles, links };
        binder.bound.workload.work = match shader.stage {
            Stage::Vertex => {
                binder.vertices(required(self.vertices, "vertices")?, self.instance)?
            }
            Stage::Fragment => binder.fragments(required(self.fragments, "fragments")?)?,
            _ => Work::Grid(self.grid.map_or(Ok([1; 3]), grid)?),
        };
        for param in &shader.params {
            let arg = binder.param(param)?;
            binder.bound.workload.args.push(arg);
        }
        for (index, block) in shader.uniforms.iter().enumerate() {
            let bytes = binder.block(&block.name, block.bytes, Home::Uniform(index))?;
            binder.bound.workload.uniforms.push(bytes);
        }
        while let Some((home, link, text)) = binder.links.pop() {
            binder.fill(home, link, text)?;
        }
        Ok(binder.bound)
    }

    fn check_names(&self, shader: &Shader) -> Result<(), InputError> {
        let declared: HashSet<&str> = {
            let params = shader.params.iter().map(|param| &*param.name);
            let uniforms = shader.uniforms.iter().map(|block| &*block.name);
            params.chain(uniforms).chain(shader.inputs.iter().map(|input| &*input.name)).collect()
        };
        let mut others = self.args.iter().filter(|arg| !declared.contains(&*arg.name)).peekable();
        if others.peek().is_none() {
            return Ok(());
        }
        let data: Vec<Data> = self.args.iter().filter_map(|arg| arg.value.parse().ok()).collect();
        let linked: HashSet<&str> = data.iter().flat_map(Data::links).collect();
        match others.find(|arg| !linked.contains(&*arg.name)) {
            Some(arg) => Err(arg.value.locate(unknown_name(
                None,
                "argument",
                &arg.name,
                declared.union(&linked).copied(),
            ))),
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

    /// The bytes of `data`, which `text` holds, and which has no addresses or handles.
    pub fn bytes(
        &mut self,
        text: Text,
        data: &Data,
        image: Option<[u32; 2]>,
    ) -> Result<(Vec<u8>, Element), InputError> {
        let (sink, element) = self.pour(text, data, image)?;
        match sink.links.is_empty() {
            true => Ok((sink.bytes, element)),
            false => Err(text.refuse("only a buffer or a block can hold an address or a handle")),
        }
    }

    fn pour<'s>(
        &'s mut self,
        text: Text<'s>,
        data: &Data,
        image: Option<[u32; 2]>,
    ) -> Result<(Sink<'s>, Element), InputError> {
        let (bytes, links) = <_>::default();
        let mut sink = Sink { bytes, links, room: &mut self.room, folder: text.folder, image };
        let element = sink.add(data).map_err(|message| text.refuse(message))?;
        Ok((sink, element))
    }

    /// The bytes for `name`, which are to lie at `home`.
    fn contents(&mut self, name: &str, home: Home) -> Result<(Vec<u8>, Element), InputError> {
        let (text, data) = self.data(name)?;
        let (Sink { bytes, links, .. }, element) = self.pour(text, &data, None)?;
        self.links.extend(links.into_iter().map(|link| (home, link, text)));
        Ok((bytes, element))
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

    fn param(&mut self, param: &'a Param) -> Result<Arg, InputError> {
        let element = match param.ty {
            ParamType::Ptr => return self.buffer(&param.name).map(Arg::Buffer),
            ParamType::Texture => return self.image_arg(&param.name),
            ParamType::Block => {
                let index = self.bound.workload.blocks.len();
                let bytes = self.block(&param.name, param.bytes, Home::Block(index))?;
                self.bound.workload.blocks.push(bytes);
                return Ok(Arg::Block(index));
            }
            ParamType::I32 => Element::I32,
            ParamType::U64 => Element::U64,
            ParamType::I64 => Element::I64,
            ParamType::F32 => Element::F32,
            ParamType::F64 => Element::F64,
            _ => Element::U32,
        };
        let bits = match (self.arg(&param.name, "1"), self.usual_value(param)) {
            (Ok(text), _) => element.bits(text.parse()?).map_err(|message| text.refuse(message))?,
            (Err(missing), usual) => usual.ok_or(missing)?,
        };
        Ok(if element.bytes() == 8 { Arg::Bits64(bits) } else { Arg::Bits32(bits as u32) })
    }

    /// What a number is if it is not given: `x_size` is the size of the buffer `x`.
    fn usual_value(&self, param: &Param) -> Option<u64> {
        let name = Some(&*param.name).filter(|_| param.ty == ParamType::U32)?;
        match name.strip_suffix("_size") {
            Some(buffer) => {
                Some(self.bound.workload.buffers[*self.buffers.get(buffer)?].len() as u64)
            }
            None => DRIVER_VALUES.contains(&name).then_some(0),
        }
    }

    fn buffer(&mut self, name: &'a str) -> Result<usize, InputError> {
        if let Some(&index) = self.buffers.get(name) {
            return Ok(index);
        }
        let index = self.bound.buffers.len();
        let (bytes, element) = self.contents(name, Home::Buffer(index))?;
        self.bound.workload.buffers.push(bytes);
        self.bound.buffers.push(Buffer { name: name.into(), element });
        self.buffers.insert(name, index);
        Ok(index)
    }

    /// A block that is given in part ends in zeros.
    fn block(&mut self, name: &str, size: u32, home: Home) -> Result<Vec<u8>, InputError> {
        let (mut bytes, _) = self.contents(name, home)?;
        if bytes.len() > size as usize {
            let message = format!("{} holds {size} bytes, not {}", quote(name), bytes.len());
            return Err(self.args[name].refuse(message));
        }
        bytes.resize(size as usize, 0);
        Ok(bytes)
    }

    fn fill(
        &mut self,
        home: Home,
        Link { offset, name, is_address }: Link,
        text: Text,
    ) -> Result<(), InputError> {
        let Some((&name, _)) = self.args.get_key_value(&*name) else {
            return Err(text.locate(unknown_name(
                None,
                "argument",
                &name,
                self.args.keys().copied(),
            )));
        };
        let bytes: Vec<u8> = match is_address {
            true => buffer_address(self.buffer(name)?).to_le_bytes().into(),
            false => self.handle(name)?.to_le_bytes().into(),
        };
        let workload = &mut self.bound.workload;
        let data = match home {
            Home::Buffer(index) => &mut workload.buffers[index],
            Home::Uniform(index) => &mut workload.uniforms[index],
            Home::Block(index) => &mut workload.blocks[index],
        };
        data[offset..][..bytes.len()].copy_from_slice(&bytes);
        workload.holds_addresses |= is_address;
        Ok(())
    }
}
