//! What the simulator takes and gives.

use sassafras_isa::Opcode;
use sassafras_sm::Sm;
use sassafras_workload::Outcome;
use strum::{EnumCount, VariantArray};

use crate::Sightings;

/// Machine code with what a driver would tell the hardware about it.
#[derive(Clone, Debug)]
pub struct Program<'a> {
    pub sm: Sm,
    pub code: &'a [u8],
    /// The declared register count, the two reserved registers included.
    pub gprs: u32,
    /// Shared bytes of a workgroup, from the SM's first shared address.
    pub shared_bytes: u32,
    /// Local bytes of a thread. In a compute shader under CUDA's ABI they end at the stack pointer
    /// in bank 0, and otherwise they start at address 0.
    pub local_bytes: u32,
    /// The byte offset of the first parameter in bank 0. If it is 0, none of CUDA's constants are there.
    pub param_offset: u32,
    /// The number and contents of each constant bank that comes with the code.
    pub constants: Vec<(u8, &'a [u8])>,
    /// The constant bank of the first uniform block. The others follow it.
    pub first_uniform_bank: u8,
    pub stage: Stage,
}

impl<'a> Program<'a> {
    /// Code under CUDA's ABI with no shared, local or constant memory of its own.
    pub fn new(sm: Sm, code: &'a [u8], gprs: u32, stage: Stage) -> Self {
        Self {
            sm,
            code,
            gprs,
            shared_bytes: 0,
            local_bytes: 0,
            param_offset: sm.cuda().params.into(),
            constants: Vec::new(),
            first_uniform_bank: 4,
            stage,
        }
    }

    /// A cubin's kernel, for workgroups of this size.
    pub fn of_cubin(kernel: &'a sassafras_cubin::Kernel, workgroup: [u32; 3]) -> Self {
        Self {
            shared_bytes: kernel.shared_bytes,
            local_bytes: kernel.local_bytes,
            constants: kernel.constants.iter().map(|(&bank, bytes)| (bank, &**bytes)).collect(),
            ..Self::new(kernel.sm, &kernel.code, kernel.gprs, Stage::Compute { workgroup })
        }
    }

    pub(crate) fn has_stack_pointer(&self) -> bool {
        self.param_offset != 0 && matches!(self.stage, Stage::Compute { .. })
    }
}

/// The stage that a program runs in, and its inputs and outputs there.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Stage {
    Compute {
        workgroup: [u32; 3],
    },
    Vertex {
        /// The attribute address and the number of words of each output, in the outcome's order.
        outputs: Vec<(u16, u8)>,
    },
    Fragment {
        /// How each location is interpolated.
        inputs: Vec<Interpolation>,
        /// The general register that holds each output word at `EXIT`, in the outcome's order.
        outputs: Vec<u8>,
    },
}

/// What the rasteriser does to a fragment input.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Interpolation {
    /// `IPA.PASS` gives the value times 1 / w.
    Perspective,
    /// `IPA.PASS` gives the value.
    Linear,
    /// `IPA.CONSTANT` gives the value.
    Flat,
}

/// Which lanes and warps run first when there is a choice.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Order {
    /// The lanes that take a branch run until they wait. Warps run first to last.
    #[default]
    TakenFirst,
    /// The other lanes do. Warps run last to first.
    FallthroughFirst,
    /// Paths and warps change places at random instructions, so some lanes lag far behind.
    Seeded(u64),
}

/// How much is checked. Every instruction means the same in both modes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Mode {
    /// Everything that [`FaultKind`](crate::FaultKind) lists.
    #[default]
    Strict,
    /// Neither timing nor poison is tracked, and nothing is counted.
    Fast,
}

/// How to run a program.
#[derive(Clone, Debug)]
pub struct Options {
    pub mode: Mode,
    pub order: Order,
    /// The instructions that a workgroup may issue before it is reported as hung. The whole run has
    /// an [`Allowance`](sassafras_workload::Allowance) too.
    pub step_limit: u64,
    /// Fill in [`Run::distances`].
    pub record_distances: bool,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            mode: Mode::Strict,
            order: Order::default(),
            step_limit: 1 << 24,
            record_distances: false,
        }
    }
}

/// A run that ended without a fault.
#[derive(Clone, Debug)]
pub struct Run {
    pub outcome: Outcome,
    pub counts: Counts,
    /// One for each instruction of the code.
    pub profile: Vec<Usage>,
    /// How close dependent instructions came.
    pub distances: Sightings,
}

/// The work that one instruction of the code did in a run.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Usage {
    /// How often a warp issued it.
    pub issued: u64,
    /// The bytes that a load or a store moved, over all lanes.
    pub bytes: u64,
    /// How far into the workgroup's shared memory a load or a store reached, in bytes.
    pub shared_reach: usize,
}

/// The work that a run did.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Counts {
    pub(crate) issued: [u64; Opcode::COUNT],
    /// Bytes read from local memory, over all lanes.
    pub local_bytes_loaded: u64,
    /// Bytes written to local memory, over all lanes.
    pub local_bytes_stored: u64,
    /// The cycles of the slowest warp, were it alone: its stalls, and its waits at typical latencies.
    pub cycles: u64,
}

impl Counts {
    pub(crate) const ZERO: Self = Self {
        issued: [0; Opcode::COUNT],
        local_bytes_loaded: 0,
        local_bytes_stored: 0,
        cycles: 0,
    };

    /// How often a warp issued each opcode that was issued at all.
    pub fn by_opcode(&self) -> impl Iterator<Item = (Opcode, u64)> {
        Opcode::VARIANTS.iter().copied().zip(self.issued).filter(|&(_, count)| count > 0)
    }

    /// How many instructions the warps issued.
    pub fn instructions(&self) -> u64 {
        self.issued.iter().sum()
    }
}
