//! What a driver must know to launch compiled code.

use sassafras_ir::{self as ir, Modes, OutputKind};
use sassafras_isa::Opcode;
use sassafras_select::{self as select, Target};
use serde::Serialize;

use crate::Stats;

/// The resources that compiled code needs, and where it expects its data.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Interface {
    /// The stage, with what only that stage has.
    pub stage: Stage,
    /// General registers for each thread, the hardware's reserve included.
    pub gprs: u32,
    /// Local memory for each thread, a multiple of 16 bytes.
    pub local_bytes: u32,
    /// The parameters, in the order of their declarations. All are in constant bank 0.
    pub params: Vec<Binding>,
    /// The uniform blocks, in the order of their declarations. Each has a bank to itself.
    pub uniforms: Vec<Binding>,
    /// The shader's own tables, if it has any.
    pub constants: Option<Constants>,
    /// The declared inputs of a vertex or fragment shader.
    pub inputs: Vec<Input>,
    /// The declared outputs of a vertex or fragment shader.
    pub outputs: Vec<Output>,
    /// The shader program header, which goes just before the code of a graphics stage. Empty for a
    /// compute shader.
    pub header: Vec<u32>,
}

/// A stage of the pipeline.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Stage {
    /// A kernel.
    #[non_exhaustive]
    Compute {
        /// The threads of a workgroup along x, y and z.
        workgroup: [u32; 3],
        /// Shared memory for each workgroup, with any spill slots that went there.
        shared_bytes: u32,
        /// The address at which that starts. The SM reserves the bytes below.
        shared_offset: u32,
        /// How many workgroup barriers the code names.
        barriers: u32,
    },
    /// A vertex shader.
    #[non_exhaustive]
    Vertex {
        /// A bit for each of the eight distances that clips.
        clip_mask: u8,
        /// A bit for each that culls.
        cull_mask: u8,
    },
    /// A fragment shader.
    #[non_exhaustive]
    Fragment {
        /// It can discard or demote.
        kills: bool,
        /// It reads the mask of covered samples.
        reads_sample_mask: bool,
        /// It must run once for each sample.
        per_sample: bool,
        /// Depth and stencil must be tested before it runs.
        early_fragment_tests: bool,
        /// The mask that it reads must have passed those tests.
        post_depth_coverage: bool,
        /// The depth that it writes is no less than the fragment's own.
        depth_greater: bool,
        /// The depth that it writes is no more than the fragment's own.
        depth_less: bool,
    },
}

/// Bytes of a constant bank that the driver fills.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Binding {
    /// Its name in the shader.
    pub name: String,
    /// The constant bank.
    pub bank: u8,
    /// Where in the bank it starts.
    pub offset: u32,
    /// Its size.
    pub bytes: u32,
}

/// What the driver must bind to a constant bank.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Constants {
    /// The constant bank.
    pub bank: u8,
    /// Its contents, from offset 0. Each word is little-endian.
    pub words: Vec<u32>,
}

/// A vertex attribute, or a value that a fragment gets from the vertices.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Input {
    /// Its name in the shader.
    pub name: String,
    /// Its location.
    pub location: u8,
    /// The first of the location's four components that it takes.
    pub component: u8,
    /// How many 32-bit components it has.
    pub components: u8,
    /// Whether they are floats, and not integers.
    pub is_float: bool,
}

/// Something that a vertex or fragment shader returns.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Output {
    /// Its name in the shader.
    pub name: String,
    /// Where it goes.
    pub to: Destination,
    /// The first of a location's four components that it takes.
    pub component: u8,
    /// How many 32-bit components it has.
    pub components: u8,
    /// Whether they are floats, and not integers.
    pub is_float: bool,
}

/// Where an output goes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Destination {
    /// A vertex's output location, or a fragment's render target.
    Location(u8),
    /// The vertex's position.
    Position,
    /// The size of the vertex's point.
    PointSize,
    /// The layer of the vertex's primitive.
    Layer,
    /// The viewport of the vertex's primitive.
    ViewportIndex,
    /// One of the eight places that clip and cull distances share.
    ClipDistance(u8),
    /// As `ClipDistance`.
    CullDistance(u8),
    /// The fragment's depth.
    Depth,
    /// The samples that the fragment may write.
    SampleMask,
}

impl Interface {
    pub(crate) fn new(shader: &ir::Shader, target: &Target, stats: &Stats) -> Self {
        let abi = target.abi;
        let params =
            shader.params.iter().zip(shader.param_layout()).map(|(param, (offset, bytes))| {
                Binding {
                    name: param.name.clone(),
                    bank: 0,
                    offset: u32::from(abi.params) + offset,
                    bytes,
                }
            });
        let uniforms = (abi.first_uniform_bank..).zip(&shader.uniforms).map(|(bank, block)| {
            Binding { name: block.name.clone(), bank, offset: 0, bytes: block.bytes }
        });
        let words = &shader.constant_data;
        Self {
            stage: Stage::new(shader, target, stats),
            gprs: stats.gprs,
            local_bytes: stats.local_bytes,
            params: params.collect(),
            uniforms: uniforms.collect(),
            constants: (!words.is_empty())
                .then(|| Constants { bank: abi.data_bank, words: words.clone() }),
            inputs: shader.inputs.iter().map(Input::new).collect(),
            outputs: shader.outputs.iter().map(Output::new).collect(),
            header: select::program_header(shader, target.sm).unwrap_or_default(),
        }
    }
}

impl Stage {
    fn new(shader: &ir::Shader, target: &Target, stats: &Stats) -> Self {
        let has = |opcode| shader.code.iter().any(|instruction| instruction.opcode == opcode);
        let distances = |kind: fn(u8) -> OutputKind| {
            let is_written = |&at: &u8| shader.outputs.iter().any(|output| output.kind == kind(at));
            (0..8).filter(is_written).map(|at| 1 << at).sum()
        };
        match shader.stage {
            ir::Stage::Compute { workgroup } => Self::Compute {
                workgroup,
                shared_bytes: stats.shared_bytes,
                shared_offset: target.abi.shared_base,
                barriers: has(Opcode::Bar).into(),
            },
            ir::Stage::Vertex => Self::Vertex {
                clip_mask: distances(OutputKind::ClipDistance),
                cull_mask: distances(OutputKind::CullDistance),
            },
            ir::Stage::Fragment => Self::Fragment {
                kills: has(Opcode::Kill),
                reads_sample_mask: shader
                    .code
                    .iter()
                    .any(|it| it.mods.has(sassafras_isa::Mod::Covmask)),
                per_sample: shader.modes.contains(Modes::PER_SAMPLE),
                early_fragment_tests: shader.modes.contains(Modes::EARLY_FRAGMENT_TESTS),
                post_depth_coverage: shader.modes.contains(Modes::POST_DEPTH_COVERAGE),
                depth_greater: shader.modes.contains(Modes::DEPTH_GREATER),
                depth_less: shader.modes.contains(Modes::DEPTH_LESS),
            },
            other => unreachable!("the compiler has no {other:?} stage"),
        }
    }
}

impl Input {
    fn new(input: &ir::Input) -> Self {
        let &ir::Input { location, component, components, ty, .. } = input;
        Self { name: input.name.clone(), location, component, components, is_float: ty.is_float() }
    }
}

impl Output {
    fn new(output: &ir::Output) -> Self {
        let to = match output.kind {
            OutputKind::Location(location) => Destination::Location(location),
            OutputKind::Position => Destination::Position,
            OutputKind::PointSize => Destination::PointSize,
            OutputKind::Layer => Destination::Layer,
            OutputKind::ViewportIndex => Destination::ViewportIndex,
            OutputKind::ClipDistance(at) => Destination::ClipDistance(at),
            OutputKind::CullDistance(at) => Destination::CullDistance(at),
            OutputKind::Depth => Destination::Depth,
            OutputKind::SampleMask => Destination::SampleMask,
            other => unreachable!("the compiler has no {other:?} output"),
        };
        let &ir::Output { component, components, ty, .. } = output;
        Self { name: output.name.clone(), to, component, components, is_float: ty.is_float() }
    }
}
