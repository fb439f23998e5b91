//! A shader: its function and all that it declares.

use bitflags::bitflags;
use sassafras_isa::Instruction;
use strum::{EnumString, IntoStaticStr, VariantArray};

use crate::{Block, Function, Input, Output, Param, ParamType, Pos, Space, Type};

/// A shader at any point of the pipeline.
#[derive(Clone, Debug)]
pub struct Shader {
    pub name: String,
    pub stage: Stage,
    /// Where the stage is declared: the place of errors about the shader as a whole.
    pub pos: Option<Pos>,
    /// The files that the shader was made from, for the places that name one.
    pub sources: Vec<SourceFile>,
    pub modes: Modes,
    pub convention: Convention,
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
            sources: Vec::new(),
            modes: Modes::empty(),
            convention: Convention::Cuda,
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

    /// Each parameter's byte offset and size. They lie in order, each aligned to its size, and a block
    /// to 16 bytes.
    pub fn param_layout(&self) -> impl Iterator<Item = (u32, u32)> {
        self.params.iter().scan(0, |end: &mut u32, param| {
            let alignment = if param.ty == ParamType::Block { 16 } else { param.bytes.max(1) };
            let offset = end.checked_next_multiple_of(alignment).unwrap_or(u32::MAX);
            *end = offset.saturating_add(param.bytes);
            Some((offset, param.bytes))
        })
    }

    /// The variables of shared, local or constant memory.
    pub fn region(&self, space: Space) -> Option<&Region> {
        match space {
            Space::Shared => Some(&self.shared),
            Space::Local => Some(&self.local),
            Space::Constant => Some(&self.constants),
            Space::Global | Space::Uniform(_) | Space::Params => None,
        }
    }

    /// Adds a block of bytes to the parameters, and gives its address in [`crate::Space::Params`].
    pub fn add_param_block(&mut self, name: impl Into<String>, bytes: u32) -> u32 {
        self.params.push(Param { bytes, ..Param::new(name, ParamType::Block) });
        self.param_layout().last().map_or(0, |(offset, _)| offset)
    }

    /// Adds a source file, and gives its number for [`Pos::in_file`], unless there are too many.
    pub fn add_source(&mut self, path: impl Into<String>, text: Option<String>) -> Option<u16> {
        let number = u16::try_from(self.sources.len() + 1).ok()?;
        self.sources.push(SourceFile { path: path.into(), text });
        Some(number)
    }

    /// The file that `pos` is in, unless that is the text that was read.
    pub fn source(&self, pos: Pos) -> Option<&SourceFile> {
        self.sources.get(usize::from(pos.file).checked_sub(1)?)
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

/// A file of the language that a shader was written in.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SourceFile {
    pub path: String,
    /// Its contents, if the shader carried them.
    pub text: Option<String>,
}

bitflags! {
    /// What a fragment shader asks of the pipeline around it. The code is the same without.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct Modes: u8 {
        /// Depth and stencil are tested before the shader runs.
        const EARLY_FRAGMENT_TESTS = 1;
        /// The sample mask that it reads has passed those tests.
        const POST_DEPTH_COVERAGE = 1 << 1;
        /// It runs once for each sample.
        const PER_SAMPLE = 1 << 2;
        /// The depth that it writes is no less than the fragment's own.
        const DEPTH_GREATER = 1 << 3;
        /// The depth that it writes is no more than the fragment's own. With the last, it is the same.
        const DEPTH_LESS = 1 << 4;
    }
}

/// What lies in constant bank 0.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, EnumString, IntoStaticStr, VariantArray)]
#[non_exhaustive]
pub enum Convention {
    /// What CUDA puts there, and then the parameters.
    #[default]
    Cuda,
    /// The parameters alone, from offset 0, as a driver's root table. There is no stack pointer, no
    /// memory descriptor and no [`crate::Builtin::WorkgroupCount`], and the code cannot go in a cubin.
    Driver,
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

    /// The position of the variable that holds the byte at `address`.
    pub fn find(&self, address: u32) -> Option<usize> {
        let at =
            self.variables.partition_point(|variable| variable.offset <= address).checked_sub(1)?;
        (address - self.variables[at].offset < self.variables[at].bytes).then_some(at)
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
