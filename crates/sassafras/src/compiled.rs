//! The result of a compilation.

use sassafras_cubin::{Kernel, Param};
use sassafras_ir::{self as ir, Convention, Problem, Stage};
use sassafras_isa::{Control, Guard, INSTRUCTION_BYTES, Instruction, Mods, Opcode, Operand, Reg};
use sassafras_regalloc::Tally;
use sassafras_select::{Abi, Origin, Target};
use sassafras_sm::{RESERVED_GPRS, RegFile, Sm};

use crate::interface::Interface;
use crate::{Error, Stats, listing};

/// Code ends on a multiple of this many instructions, and the hardware fetches up to as many past
/// the last one that runs.
const FETCH_INSTRUCTIONS: usize = 8;
/// What ptxas declares for a kernel that uses no register.
pub(crate) const MIN_GPRS: u32 = 4;
/// The most shared memory that CUDA lets a kernel declare in its cubin.
const MAX_STATIC_SHARED_BYTES: u32 = 48 << 10;

/// Machine code for one SM version, with what it takes to launch it.
#[derive(Clone, Debug)]
pub struct Compiled {
    shader: ir::Shader,
    target: Target,
    code: Vec<u8>,
    stats: Stats,
    tally: Tally,
    /// Empty unless the listing is annotated.
    origins: Vec<Origin>,
}

/// What the simulator needs to run code without a cubin. Not stable.
#[doc(hidden)]
#[derive(Clone, Copy, Debug)]
pub struct Launch<'a> {
    /// The declarations, and the instructions without padding.
    pub shader: &'a ir::Shader,
    pub abi: Abi,
}

impl Compiled {
    /// Encodes a shader that has been through every pass. `stats` has the counts of moves.
    pub(crate) fn new(
        mut shader: ir::Shader,
        target: Target,
        stats: Stats,
        tally: Tally,
        origins: Vec<Origin>,
    ) -> Result<Self, Error> {
        let (sm, length) = (target.sm, shader.code.len());
        let gprs = declared_registers(&shader);
        let stats = Stats {
            instructions: length as u32,
            gprs,
            warps_per_sm: sm.resident_warps(gprs, shader.stage.threads(), shader.shared.bytes()),
            local_bytes: sassafras_select::frame_bytes(&shader),
            shared_bytes: shader.shared.bytes(),
            cycles: sassafras_sched::estimate_cycles(&shader.code, sm),
            ..stats
        };
        shader.code.extend(padding(length));
        let code = sassafras_isa::encode_all(sm, &shader.code)
            .map_err(|error| Error::fault("emit", None, error))?;
        shader.code.truncate(length);
        Ok(Self { shader, target, code, stats, tally, origins })
    }

    /// The SM version that the code is for.
    pub fn sm(&self) -> Sm {
        self.target.sm
    }

    /// The encoded instructions, padding included.
    pub fn code(&self) -> &[u8] {
        &self.code
    }

    /// What the code costs.
    pub fn stats(&self) -> &Stats {
        &self.stats
    }

    /// What a driver must know to launch the code.
    pub fn interface(&self) -> Interface {
        Interface::new(&self.shader, &self.target, &self.stats)
    }

    /// The instructions in nvdisasm's syntax, one a line, without the padding.
    /// [`Options::annotate`](crate::Options::annotate) adds comments.
    pub fn listing(&self) -> String {
        let plain = sassafras_isa::listing(self.sm(), &self.shader.code);
        if self.origins.is_empty() {
            plain
        } else {
            listing::annotated(&plain, &self.origins, &self.shader)
        }
    }

    /// A compute shader as a file that the CUDA driver loads.
    ///
    /// CUDA has no graphics stages and no uniform blocks, and at most 48 KiB of static shared memory.
    pub fn cubin(&self) -> Result<Vec<u8>, Error> {
        let shader = &self.shader;
        let refuse = |pos, message: &str| {
            Err(Problem::unsupported(pos, message).with_help("emit raw code instead").into())
        };
        let Stage::Compute { workgroup } = shader.stage else {
            return refuse(shader.pos, "only a compute shader can be a cubin");
        };
        if let Some(block) = shader.uniforms.first() {
            return refuse(block.pos, "a cubin cannot have uniform blocks");
        } else if shader.convention != Convention::Cuda {
            return refuse(shader.pos, "a cubin cannot have a driver's layout of constant bank 0");
        } else if self.stats.shared_bytes > MAX_STATIC_SHARED_BYTES {
            return refuse(
                shader.pos,
                &format!("a cubin has at most {MAX_STATIC_SHARED_BYTES} bytes of shared memory"),
            );
        }
        let offsets = |opcodes: &[Opcode]| -> Vec<u32> {
            let found = (0..)
                .step_by(INSTRUCTION_BYTES)
                .zip(&shader.code)
                .filter(|(_, instruction)| opcodes.contains(&instruction.opcode));
            found.map(|(offset, _)| offset).collect()
        };
        let data: Vec<u8> =
            shader.constant_data.iter().flat_map(|word| word.to_le_bytes()).collect();
        Ok(sassafras_cubin::write(&Kernel {
            name: shader.name.clone(),
            sm: self.sm(),
            code: self.code.clone(),
            gprs: self.stats.gprs,
            shared_bytes: self.stats.shared_bytes,
            local_bytes: self.stats.local_bytes,
            barriers: shader
                .code
                .iter()
                .any(|instruction| instruction.opcode == Opcode::Bar)
                .into(),
            workgroup: Some(workgroup),
            params: shader.param_layout().map(|(offset, size)| Param { offset, size }).collect(),
            constants: (!data.is_empty())
                .then(|| (self.target.abi.data_bank, data.into()))
                .into_iter()
                .collect(),
            exit_offsets: offsets(&[Opcode::Exit]),
            shuffle_offsets: offsets(&[Opcode::Shfl, Opcode::Vote]),
        }))
    }

    /// How often each of the allocator's techniques fired. Not stable.
    #[doc(hidden)]
    pub fn tally(&self) -> &Tally {
        &self.tally
    }

    /// Where each instruction comes from, if the listing is annotated. Not stable.
    #[doc(hidden)]
    pub fn origins(&self) -> &[Origin] {
        &self.origins
    }

    #[doc(hidden)]
    pub fn launch(&self) -> Launch<'_> {
        Launch { shader: &self.shader, abi: self.target.abi }
    }
}

/// One more than the last general register that a fragment shader's outputs are in.
pub(crate) fn output_registers(shader: &ir::Shader) -> u8 {
    let outputs = if shader.stage == Stage::Fragment { &shader.outputs[..] } else { &[] };
    sassafras_select::fragment_output_registers(outputs)
        .map(|registers| registers.end)
        .max()
        .unwrap_or(0)
}

fn declared_registers(shader: &ir::Shader) -> u32 {
    let mut end = u32::from(output_registers(shader));
    let mut cover = |first: Reg, count: u8| {
        if first.file == RegFile::R {
            end = end.max(u32::from(first.index) + u32::from(count));
        }
    };
    for instruction in &shader.code {
        // An undefined value is read but never written.
        instruction.reads().for_each(|read| cover(read.reg, read.count));
        instruction.writes().for_each(|write| cover(write.reg, write.count));
    }
    (end + RESERVED_GPRS).max(MIN_GPRS)
}

/// A branch to itself, which stops the fetch of instructions from running on, and then `NOP`s.
fn padding(length: usize) -> impl Iterator<Item = Instruction> {
    let instruction = |opcode, sources: &[Operand]| Instruction {
        opcode,
        mods: Mods::NONE,
        guard: Guard::ALWAYS,
        results: Default::default(),
        sources: sources.iter().map(|&source| source.into()).collect(),
        control: Control::default(),
    };
    let stop = instruction(
        Opcode::Bra,
        &[Operand::Target(length as u32), Operand::Reg(Reg::zero(RegFile::P))],
    );
    let end = (length + 1 + FETCH_INSTRUCTIONS).next_multiple_of(FETCH_INSTRUCTIONS);
    [stop].into_iter().chain(std::iter::repeat_n(instruction(Opcode::Nop, &[]), end - length - 1))
}
