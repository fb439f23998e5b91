//! Reads what a shader declares: its stage, parameters, memory, inputs and outputs.

use super::Parsed;
use super::literal::{SHAPES, stride};
use super::node::{Node, optional_list};
use super::syntax::Kind;
use crate::{
    Input, Op, Output, OutputKind, Param, ParamType, Problem, Shader, Space, Stage, Type, Variable,
};

/// The lists of declarations. Any may be left out.
pub(super) struct Declarations<'a> {
    pub params: Option<Node<'a>>,
    pub inputs: Option<Node<'a>>,
    pub outputs: Option<Node<'a>>,
    pub shared: Option<Node<'a>>,
    pub local: Option<Node<'a>>,
    pub constants: Option<Node<'a>>,
    pub uniforms: Option<Node<'a>>,
}

/// What a declared name stands for in the blocks.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Declared {
    /// The results of this operation: a parameter or an input.
    Read(Op),
    /// The address of a variable.
    Variable(Space, u32),
}

impl<'a> Declarations<'a> {
    /// Adds the declarations to `shader`, and gives the names that blocks can use.
    pub fn read(&self, shader: &mut Shader) -> Parsed<Vec<(Node<'a>, Declared)>> {
        let mut names = Vec::new();
        for node in optional_list(self.params)? {
            let index = position(node, shader.params.len(), "parameters")?;
            let name = read_param(node, shader)?;
            names.push((name, Declared::Read(Op::Param(index))));
        }
        for ((_, declared), (param, (offset, _))) in
            names.iter_mut().zip(shader.params.iter().zip(shader.param_layout()))
        {
            if param.ty == ParamType::Block {
                *declared = Declared::Variable(Space::Params, offset);
            }
        }
        for node in optional_list(self.inputs)? {
            let index = position(node, shader.inputs.len(), "inputs")?;
            names.push((read_input(node, shader)?, Declared::Read(Op::Input(index))));
        }
        for node in optional_list(self.outputs)? {
            read_output(node, shader)?;
        }
        let regions = [
            (self.shared, Space::Shared, &mut shader.shared),
            (self.local, Space::Local, &mut shader.local),
        ];
        for (list, space, region) in regions {
            for node in optional_list(list)? {
                let (name, bytes) = read_variable(node)?;
                let address = region.add(name.text(), bytes, name.pos());
                names.push((name, Declared::Variable(space, address)));
            }
        }
        for node in optional_list(self.constants)? {
            let (name, words) = read_table(node)?;
            let address = shader.add_constants(name.text(), &words, name.pos());
            names.push((name, Declared::Variable(Space::Constant, address)));
        }
        for node in optional_list(self.uniforms)? {
            let index = position(node, shader.uniforms.len(), "uniform blocks")?;
            let (name, bytes) = read_variable(node)?;
            let (text, pos) = (name.text().into(), name.pos());
            shader.uniforms.push(Variable { name: text, offset: 0, bytes, pos });
            names.push((name, Declared::Variable(Space::Uniform(index), 0)));
        }
        Ok(names)
    }
}

fn position<T: TryFrom<usize>>(node: Node, index: usize, what: &str) -> Parsed<T> {
    T::try_from(index).map_err(|_| Problem::limit(node.pos(), format!("too many {what}")))
}

pub(super) fn read_stage(node: Node) -> Parsed<Stage> {
    match node.head() {
        "Compute" => {}
        "Vertex" => return node.args([]).map(|[]| Stage::Vertex),
        "Fragment" => return node.args([]).map(|[]| Stage::Fragment),
        "" => return Err(node.expected("a stage")),
        _ => return Err(node.unknown("stage", ["Compute", "Vertex", "Fragment"])),
    }
    let [size] = node.args(["workgroup"])?;
    if size.kind() == Kind::Number {
        return Ok(Stage::Compute { workgroup: [size.integer()?, 1, 1] });
    }
    let ([x], [y, z]) = size.record(["x"], ["y", "z"])?;
    let side = |node: Option<Node>| node.map_or(Ok(1), Node::integer);
    Ok(Stage::Compute { workgroup: [x.integer()?, side(y)?, side(z)?] })
}

/// The given location, or else the one after `previous`.
fn read_location(node: Option<Node>, previous: Option<u8>) -> Parsed<u8> {
    node.map_or(Ok(previous.map_or(0, |location| location.saturating_add(1))), Node::integer)
}

fn read_param<'a>(node: Node<'a>, shader: &mut Shader) -> Parsed<Node<'a>> {
    let ([name, ty], [bytes]) = node.record(["name", "type"], ["bytes"])?;
    let mut param = Param::new(name.string()?, ty.variant("type")?);
    match (param.ty, bytes) {
        (ParamType::Block, Some(bytes)) => param.bytes = bytes.integer()?,
        (ParamType::Block, None) => return Err(node.refuse("a `Block` needs its size in `bytes`")),
        (ParamType::Ptr, Some(bytes)) => match bytes.integer::<u32>()? {
            alignment if alignment.is_power_of_two() => param.align_log2 = alignment.ilog2() as u8,
            _ => return Err(bytes.refuse("a pointer's alignment is a power of two")),
        },
        (_, Some(bytes)) => {
            return Err(bytes.refuse("only a `Block` has a size, and a `Ptr` an alignment"));
        }
        (_, None) => {}
    }
    shader.params.push(param);
    Ok(name)
}

fn read_input<'a>(node: Node<'a>, shader: &mut Shader) -> Parsed<Node<'a>> {
    let ([name, ty], [location, interpolation, sampling, component]) =
        node.record(["name", "type"], ["location", "interpolation", "sampling", "component"])?;
    let (ty, components) = ty.shape()?;
    let location = read_location(location, shader.inputs.last().map(|input| input.location))?;
    let plain = Input::new(name.string()?, location, ty, components);
    shader.inputs.push(Input {
        interpolation: interpolation
            .map_or(Ok(plain.interpolation), |node| node.variant("interpolation"))?,
        sampling: sampling.map_or(Ok(plain.sampling), |node| node.variant("sampling"))?,
        component: component.map_or(Ok(0), Node::integer)?,
        pos: name.pos(),
        ..plain
    });
    Ok(name)
}

/// The types of outputs that have no location.
pub const SPECIAL_OUTPUTS: [&str; 8] = [
    "Position",
    "Depth",
    "SampleMask",
    "PointSize",
    "Layer",
    "ViewportIndex",
    "ClipDistance",
    "CullDistance",
];

fn special_output(node: Node) -> Parsed<Option<OutputKind>> {
    let place = || node.args(["place"])?[0].integer();
    let plain = |kind| node.args([]).map(|[]| kind);
    Ok(Some(match node.head() {
        "Position" => plain(OutputKind::Position)?,
        "Depth" => plain(OutputKind::Depth)?,
        "SampleMask" => plain(OutputKind::SampleMask)?,
        "PointSize" => plain(OutputKind::PointSize)?,
        "Layer" => plain(OutputKind::Layer)?,
        "ViewportIndex" => plain(OutputKind::ViewportIndex)?,
        "ClipDistance" => OutputKind::ClipDistance(place()?),
        "CullDistance" => OutputKind::CullDistance(place()?),
        _ => return Ok(None),
    }))
}

fn read_output(node: Node, shader: &mut Shader) -> Parsed<()> {
    let ([name, ty], [location, component]) =
        node.record(["name", "type"], ["location", "component"])?;
    position::<u8>(node, shader.outputs.len(), "outputs")?;
    let special = special_output(ty)?;
    let (kind, (ty, components)) =
        match (special.zip(special.and_then(OutputKind::shape)), location.or(component)) {
            (Some(_), Some(location)) => {
                return Err(location.refuse(format!("`{}` can have no location", ty.head())));
            }
            (Some(special), None) => special,
            (None, _) => {
                let known = SHAPES.iter().map(|&(name, _)| name).chain(SPECIAL_OUTPUTS);
                let shape = ty.shape().map_err(|_| ty.unknown("type", known))?;
                let previous = shader.outputs.iter().rev().find_map(|output| match output.kind {
                    OutputKind::Location(location) => Some(location),
                    _ => None,
                });
                (OutputKind::Location(read_location(location, previous)?), shape)
            }
        };
    let (component, pos) = (component.map_or(Ok(0), Node::integer)?, name.pos());
    shader.outputs.push(Output {
        component,
        pos,
        ..Output::new(name.string()?, kind, ty, components)
    });
    Ok(())
}

/// Gives the variable's name and its size in bytes.
fn read_variable(node: Node) -> Parsed<(Node, u32)> {
    let ([name, ty], [count]) = node.record(["name", "type"], ["count"])?;
    name.string()?;
    let bytes = if ty.head() == "Byte" { ty.args([]).map(|[]| 1)? } else { element(ty)?.1 };
    Ok((name, bytes.saturating_mul(count.map_or(Ok(1), Node::integer)?)))
}

/// The scalar type and the stride of something that memory can hold.
fn element(node: Node) -> Parsed<(Type, u32)> {
    match node.shape()? {
        (Type::Bool, _) => Err(node.refuse("memory cannot hold a Bool")),
        (ty, components) => Ok((ty, stride(ty, components.into()))),
    }
}

fn read_table(node: Node) -> Parsed<(Node, Vec<u32>)> {
    let ([name, ty_node, values], []) = node.record(["name", "type", "values"], [])?;
    name.string()?;
    let (ty, bytes) = element(ty_node)?;
    if bytes != ty.bits() / 8 || ty == Type::F16 {
        return Err(ty_node.expected("a scalar type of 4 or 8 bytes"));
    }
    let mut words = Vec::new();
    for value in values.list()? {
        let bits = value.bits(ty)?;
        words.extend(&[bits as u32, (bits >> 32) as u32][..bytes as usize / 4]);
    }
    Ok((name, words))
}
