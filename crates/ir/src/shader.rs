//! A shader: its function and all that it declares.

use sassafras_isa::Instruction;
use strum::{EnumString, IntoStaticStr, VariantArray};

use crate::{Block, Function, Pos, Type};

/// A shader at any point of the pipeline.
#[derive(Clone, Debug)]
pub struct Shader {
    pub name: String,
    pub stage: Stage,
    /// Where the stage is declared: the place of errors about the shader as a whole.
    pub pos: Option<Pos>,
    pub params: Vec<Param>,
    pub inputs: Vec<Input>,
    pub outputs: Vec<Output>,
    pub shared: Region,
    pub local: Region,
    pub constants: Region,
    /// The words of [`Self::constants`].
    pub constant_data: Vec<u32>,
    /// The uniform blocks. Each is a space of its own, so every offset is 0.
    pub uniforms: Vec<Variable>,
    pub form: Form,
    /// Empty in [`Form::Code`].
    pub function: Function,
    /// The functions that stay out of line. Each calls only earlier ones, so none is recursive.
    pub callees: Vec<Callee>,
    /// Empty before [`Form::Code`].
    pub code: Vec<Instruction>,
    pub resources: Resources,
}

impl Shader {
    /// A portable shader with no declarations and no blocks.
    pub fn new(name: impl Into<String>, stage: Stage) -> Self {
        Self {
            name: name.into(),
            stage,
            pos: None,
            params: Vec::new(),
            inputs: Vec::new(),
            outputs: Vec::new(),
            shared: Region::default(),
            local: Region::default(),
            constants: Region::default(),
            constant_data: Vec::new(),
            uniforms: Vec::new(),
            form: Form::Portable,
            function: Function::default(),
            callees: Vec::new(),
            code: Vec::new(),
            resources: Resources::default(),
        }
    }

    /// Every function, each after all that it calls.
    pub fn functions(&self) -> impl Iterator<Item = &Function> {
        self.callees.iter().map(|callee| &callee.function).chain([&self.function])
    }

    /// In the order of [`Self::functions`].
    pub fn functions_mut(&mut self) -> impl Iterator<Item = &mut Function> {
        self.callees.iter_mut().map(|callee| &mut callee.function).chain([&mut self.function])
    }

    /// Each parameter's byte offset and size. They lie in order, each aligned to its size.
    pub fn param_layout(&self) -> impl Iterator<Item = (u32, u32)> {
        self.params.iter().scan(0, |end: &mut u32, param| {
            let bytes = param.ty.value_type().bits() / 8;
            let offset = end.next_multiple_of(bytes);
            *end = offset + bytes;
            Some((offset, bytes))
        })
    }

    /// Adds a constant table, and gives its address.
    pub fn add_constants(
        &mut self,
        name: impl Into<String>,
        words: &[u32],
        pos: Option<Pos>,
    ) -> u32 {
        let bytes = u32::try_from(words.len() * 4).unwrap_or(u32::MAX);
        let address = self.constants.add(name, bytes, pos);
        self.constant_data.resize(address as usize / 4, 0);
        self.constant_data.extend_from_slice(words);
        address
    }
}

/// A function that [`crate::Op::Call`] runs.
#[derive(Clone, Debug)]
pub struct Callee {
    pub name: String,
    /// The portable types of what it returns.
    pub results: Vec<Type>,
    pub function: Function,
    pub pos: Option<Pos>,
}

impl Callee {
    /// The types of its arguments, in portable IR.
    pub fn params(&self) -> impl Iterator<Item = Type> {
        let function = &self.function;
        function.blocks[Block::ENTRY].params.iter().map(|&param| function.values[param])
    }
}

/// How far a shader has come.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, EnumString, IntoStaticStr)]
pub enum Form {
    /// Portable operations on typed values, in SSA form.
    Portable,
    /// Machine instructions and copies on values of a register file, in SSA form.
    Selected,
    /// As `Selected`, within every file's limit. A reload defines its value again.
    Spilled,
    /// As `Allocated`, but each spill slot is still a value.
    Assigned,
    /// Machine instructions, copies and swaps on places. No values and no block parameters.
    Allocated,
    /// A flat list of machine instructions.
    Code,
}

/// The kind of a shader.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Stage {
    /// A kernel whose workgroups have this many threads along x, y and z.
    Compute {
        workgroup: [u32; 3],
    },
    Vertex,
    Fragment,
}

impl Stage {
    /// The threads in a workgroup of a compute shader.
    pub fn threads(self) -> Option<u32> {
        match self {
            Self::Compute { workgroup } => Some(workgroup.into_iter().fold(1, u32::saturating_mul)),
            Self::Vertex | Self::Fragment => None,
        }
    }
}

/// A value that the launch gives to every invocation.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Param {
    pub name: String,
    pub ty: ParamType,
}

/// What a parameter is to the caller.
#[derive(Clone, Copy, Debug, PartialEq, Eq, EnumString, IntoStaticStr, VariantArray)]
#[non_exhaustive]
pub enum ParamType {
    U32,
    I32,
    U64,
    I64,
    F32,
    /// A global address.
    Ptr,
    /// The 32-bit handle of a texture with its sampler.
    Texture,
}

impl ParamType {
    /// What the parameter is inside the shader.
    pub const fn value_type(self) -> Type {
        match self {
            Self::U32 | Self::I32 | Self::Texture => Type::U32,
            Self::U64 | Self::I64 | Self::Ptr => Type::U64,
            Self::F32 => Type::F32,
        }
    }
}

/// A vertex attribute, or a value that a fragment gets from the vertices.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Input {
    pub name: String,
    pub location: u8,
    /// `F32` or `U32`. A fragment shader's `U32` input is flat.
    pub ty: Type,
    /// 1 to 4.
    pub components: u8,
    /// Ignored in a vertex shader.
    pub interpolation: Interpolation,
    pub pos: Option<Pos>,
}

/// How a fragment's input follows from the vertices' outputs.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, EnumString, IntoStaticStr, VariantArray)]
#[non_exhaustive]
pub enum Interpolation {
    /// Linear in clip space.
    #[default]
    Perspective,
    /// Linear on the screen.
    Linear,
    /// One vertex's value.
    Flat,
}

/// Something that a vertex or fragment shader returns.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Output {
    pub name: String,
    pub kind: OutputKind,
    /// `F32` or `U32`.
    pub ty: Type,
    /// 1 to 4.
    pub components: u8,
    pub pos: Option<Pos>,
}

/// Where an output goes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum OutputKind {
    /// A vertex's output location, or a fragment's render target.
    Location(u8),
    /// The vertex's position in clip space: four `F32`.
    Position,
    /// The fragment's depth: one `F32`.
    Depth,
}

/// A named range of bytes in a memory space.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Variable {
    pub name: String,
    pub offset: u32,
    pub bytes: u32,
    pub pos: Option<Pos>,
}

/// The variables of one memory space, each aligned for the widest access.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Region {
    pub variables: Vec<Variable>,
}

impl Region {
    /// Adds a variable after the others, and gives its address. Sizes saturate, for the verifier to refuse.
    pub fn add(&mut self, name: impl Into<String>, bytes: u32, pos: Option<Pos>) -> u32 {
        let offset = self.bytes().checked_next_multiple_of(16).unwrap_or(u32::MAX);
        self.variables.push(Variable { name: name.into(), offset, bytes, pos });
        offset
    }

    pub fn bytes(&self) -> u32 {
        self.variables.last().map_or(0, |last| last.offset.saturating_add(last.bytes))
    }
}

/// What allocation found that the shader needs.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Resources {
    /// Spill slots of 4 bytes.
    pub slots: u32,
    /// Whether some convergence barrier was spilled.
    pub barriers_spilled: bool,
    /// Where in shared memory the slots are, if not in local memory. Each is a row of one word for
    /// every thread.
    pub shared_slots: Option<u32>,
}
