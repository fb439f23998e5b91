//! Code that a device has loaded.

use std::fmt;
use std::sync::Arc;

use sassafras_cubin as cubin;
use sassafras_sim::{self as sim, Program, Stage};

use crate::ErrorKind::{Invalid, Refused};
use crate::dispatch::check_bank;
use crate::gpu::Function;
use crate::{Backend, Device, Error, simulator};

/// A compute shader's raw code under the driver convention, with the figures of its interface.
#[derive(Clone, Debug)]
#[must_use]
pub struct Code<'a> {
    instructions: &'a [u8],
    gprs: u32,
    workgroup: [u32; 3],
    shared_bytes: u32,
    local_bytes: u32,
    constants: Vec<(u8, Vec<u8>)>,
}

impl<'a> Code<'a> {
    /// Code with no shared, local or constant memory of its own.
    pub fn new(instructions: &'a [u8], gprs: u32, workgroup: [u32; 3]) -> Self {
        Self { instructions, gprs, workgroup, shared_bytes: 0, local_bytes: 0, constants: vec![] }
    }

    /// Sets the shared memory of each workgroup.
    pub fn shared_bytes(self, shared_bytes: u32) -> Self {
        Self { shared_bytes, ..self }
    }

    /// Sets the local memory of each thread.
    pub fn local_bytes(self, local_bytes: u32) -> Self {
        Self { local_bytes, ..self }
    }

    /// Binds the shader's own tables to a constant bank other than 0. A bank has at most 64 KiB.
    pub fn constants(mut self, bank: u8, words: &[u32]) -> Self {
        self.constants.push((bank, words.iter().flat_map(|word| word.to_le_bytes()).collect()));
        self
    }
}

/// Code that is ready to be dispatched, from any thread, on the device that loaded it. Clones share it.
#[derive(Clone)]
pub struct Kernel {
    pub(crate) loaded: Arc<Loaded>,
    /// The bytes of parameters that a cubin declares.
    pub(crate) param_bytes: usize,
}

pub(crate) enum Loaded {
    Simulated(sassafras_sm::Sm, Box<sim::Kernel>),
    Gpu(Function),
}

impl Device {
    /// Loads raw code on the simulator. CUDA loads only cubins, so a GPU refuses it.
    pub fn load(&self, code: &Code) -> Result<Kernel, Error> {
        if !self.is_simulator() {
            return Err(Refused.because("CUDA loads only cubins, not raw code"));
        }
        code.constants.iter().try_for_each(|(bank, bytes)| check_bank(*bank, bytes.len()))?;
        let stage = Stage::Compute { workgroup: code.workgroup };
        let program = Program {
            shared_bytes: code.shared_bytes,
            local_bytes: code.local_bytes,
            param_offset: 0,
            constants: code.constants.iter().map(|(bank, bytes)| (*bank, &**bytes)).collect(),
            ..Program::new(self.sm, code.instructions, code.gprs, stage)
        };
        Ok(Kernel { loaded: self.decode(&program)?.into(), param_bytes: 0 })
    }

    /// Loads a cubin with one kernel, which states the size of its workgroups.
    pub fn load_cubin(&self, cubin: &[u8]) -> Result<Kernel, Error> {
        let (kernel, workgroup) = choose(cubin, None, None)?;
        self.load_chosen(cubin, &kernel, workgroup)
    }

    pub(crate) fn load_chosen(
        &self,
        cubin: &[u8],
        kernel: &cubin::Kernel,
        workgroup: [u32; 3],
    ) -> Result<Kernel, Error> {
        let loaded = match &self.backend {
            Backend::Gpu(gpu) => Loaded::Gpu(gpu.load(cubin, kernel, workgroup)?),
            Backend::Simulator(_) if kernel.sm != self.sm => {
                return Err(Refused.because(format!("it is for {}, not {}", kernel.sm, self.sm)));
            }
            Backend::Simulator(_) => self.decode(&Program::of_cubin(kernel, workgroup))?,
        };
        Ok(Kernel { loaded: loaded.into(), param_bytes: kernel.param_bytes() as usize })
    }

    fn decode(&self, program: &Program) -> Result<Loaded, Error> {
        let kernel = sim::Kernel::new(program, self.mode).map_err(simulator::error)?;
        Ok(Loaded::Simulated(self.sm, kernel.into()))
    }
}

/// The kernel of that name, or else the only one, and the size of its workgroups.
pub(crate) fn choose(
    cubin: &[u8],
    name: Option<&str>,
    workgroup: Option<[u32; 3]>,
) -> Result<(cubin::Kernel, [u32; 3]), Error> {
    let mut kernels = cubin::read(cubin).map_err(|it| Invalid.because(it))?;
    kernels.retain(|kernel| name.is_none_or(|name| name == kernel.name));
    let [kernel] = kernels.try_into().map_err(|all: Vec<_>| match name {
        Some(name) => Invalid.because(format!("the cubin has no kernel {name:?}")),
        None => Invalid.because(format!("the cubin has {} kernels, so name one", all.len())),
    })?;
    match (workgroup, kernel.workgroup) {
        (None, None) => Err(Invalid.because("the kernel states no workgroup size")),
        (Some(given), Some(stated)) if given != stated => {
            Err(Invalid.because(format!("the kernel needs workgroups of {stated:?}")))
        }
        (Some(size), _) | (_, Some(size)) => Ok((kernel, size)),
    }
}

impl fmt::Debug for Kernel {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Kernel").finish_non_exhaustive()
    }
}
