//! What each instruction asks of the model.
//!
//! An instruction holds its pipe for the least stall that ptxas leaves between two of its kind. The
//! pipes for f16 and f64, and all latencies, are estimates. Nothing here was measured on a GPU.

use sassafras_isa::{Control, Mod, Opcode};
use sassafras_sm::{Features, Pipe, RegFile, Sm};
use strum::{EnumCount, IntoStaticStr, VariantArray};

use crate::exec::Plan;

/// Cycles that a warp loses, beyond its stall, when it goes anywhere but to the next instruction.
pub const JUMP: u64 = 8;
/// From the last warp's arrival at a barrier until they all go on.
pub const BARRIER: u64 = 20;
/// From a late instruction's turn in its pipe until it has read its sources.
pub const READ_LATENCY: u64 = 10;
/// Of a load that hits in the first-level cache.
pub const HIT_LATENCY: u64 = 33;
/// What one that misses takes more: between the second level's figure and that of device memory.
pub const MISS_LATENCY: u64 = 300;
/// The cycles of work that can wait in front of a late pipe.
const QUEUE: u64 = 16;

/// A pipe of one scheduler.
#[derive(Clone, Copy, Debug, PartialEq, Eq, EnumCount, IntoStaticStr, VariantArray)]
#[strum(serialize_all = "kebab-case")]
pub enum Port {
    Alu,
    /// f32 and f16 arithmetic, and integer multiplication.
    Fma,
    /// From SM86, a second pipe for f32 arithmetic, which on SM120 also moves and compares. Before,
    /// the pipe for f16.
    SecondFma,
    Special,
    Double,
    Uniform,
    Constant,
    /// The way to memory and to the other units that the schedulers share.
    Addresses,
    Branch,
}

/// What an instruction does in the first-level cache.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Request {
    /// Shared memory, or a shuffle.
    Shared,
    Load,
    /// A load from, or a store to, local memory.
    Local {
        is_store: bool,
    },
    /// A store, an atomic or a coherent load, which goes on to the second level.
    Through,
}

/// A general register that an instruction reads.
#[derive(Clone, Copy, Debug)]
pub struct Operand {
    pub register: u8,
    /// Its reuse cache, and whether it stays there.
    pub reuse: Option<(u8, bool)>,
}

#[derive(Debug)]
pub struct Cost {
    /// It takes the first of these that is free.
    pub ports: &'static [Port],
    /// The cycles for which it holds that.
    pub cycles: u64,
    /// How long before its port is free it may issue.
    pub queue: u64,
    /// From its turn in the port, or in the cache, to its results.
    pub latency: u64,
    pub request: Option<Request>,
    /// The fewest cycles that the cache needs to move its words.
    pub least_passes: u64,
    /// Empty for a late instruction, which reads when the banks are idle.
    pub operands: Vec<Operand>,
    pub control: Control,
    /// Masks of scoreboards to wait for, each with the operations that may stay pending.
    pub waits: Vec<(u8, u32)>,
    pub is_barrier: bool,
}

impl Cost {
    pub fn new(plan: &Plan, sm: Sm) -> Self {
        let (instruction, footprint) = (&*plan.instruction, plan.footprint());
        let (is_late, request) = (sm.needs_scoreboard(plan.pipe), request(plan));
        let reads = footprint.reads.iter().filter(|read| read.reg.file == RegFile::R && !is_late);
        let operands = reads.map(|read| {
            let slot = instruction.reuse_slot(read.slot.into());
            let reuse = slot.map(|slot| (slot, instruction.sources[usize::from(read.slot)].reuse));
            Operand { register: read.reg.index, reuse }
        });
        let latency = match request {
            None | Some(Request::Shared) => sm.typical_latency(plan.pipe).into(),
            Some(_) => HIT_LATENCY,
        };
        let ((ports, cycles), control) = (ports(plan, sm), instruction.control);
        Self {
            ports,
            cycles,
            queue: if is_late { QUEUE } else { 0 },
            latency,
            request,
            least_passes: footprint.writes.len().div_ceil(2).max(1) as u64,
            operands: operands.collect(),
            control,
            waits: footprint.waits.iter().copied().chain([(control.wait_mask, 0)]).collect(),
            is_barrier: instruction.opcode == Opcode::Bar,
        }
    }
}

fn ports(plan: &Plan, sm: Sm) -> (&'static [Port], u64) {
    use Pipe::*;
    let has_two_fmas = sm.has(Features::SECOND_FLOAT_PIPE);
    let is_integer = matches!(plan.instruction.opcode, Opcode::Imad | Opcode::Idp | Opcode::Viadd);
    match plan.pipe {
        Select if sm.has(Features::SELECTS_ON_FLOAT_PIPE) => (&[Port::SecondFma, Port::Alu], 2),
        Alu | Select | Vote | Pair => (&[Port::Alu], 2),
        Add64 | Compare64 => (&[Port::Alu], 4),
        Fma if has_two_fmas && !is_integer => (&[Port::SecondFma, Port::Fma], 2),
        Fma => (&[Port::Fma], 2),
        WideMultiply | WideLow | WideAddendHigh => (&[Port::Fma], 4),
        Half | HalfSelect | HalfToSingle if has_two_fmas => (&[Port::Fma], 2),
        Half | HalfSelect | HalfToSingle | HalfMma => (&[Port::SecondFma], 2),
        Double => (&[Port::Double], sm.double_cycles().into()),
        UniformConstant => (&[Port::Uniform], 1),
        Constant => (&[Port::Constant], 8),
        Uniform | UniformMove | UniformVote | ToUniform | UniformLoad => (&[Port::Uniform], 2),
        Special => (&[Port::Special], 8),
        System | Shared | Memory | Texture | Surface => (&[Port::Addresses], 4),
        Control | BarrierMove => (&[Port::Branch], 1),
    }
}

fn request(plan: &Plan) -> Option<Request> {
    let has = |suffix| plan.instruction.mods.has(suffix);
    Some(match plan.instruction.opcode {
        _ if plan.pipe == Pipe::Shared => Request::Shared,
        Opcode::Ldl => Request::Local { is_store: false },
        Opcode::Stl => Request::Local { is_store: true },
        Opcode::Ldg if !has(Mod::Strong) || has(Mod::Cta) => Request::Load,
        Opcode::Ldg | Opcode::Stg | Opcode::Atomg | Opcode::AtomgCas | Opcode::Red => {
            Request::Through
        }
        _ => return None,
    })
}
