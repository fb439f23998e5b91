//! One run of a loaded kernel on memory that outlasts it.

use std::time::{Duration, Instant};

use sassafras_sim::Banks;

use crate::ErrorKind::Invalid;
use crate::kernel::Loaded;
use crate::{Backend, Device, Error, Kernel};

/// A grid of workgroups, and what is in their constant banks.
#[derive(Clone, Debug)]
#[must_use]
pub struct Dispatch<'a> {
    pub(crate) grid: [u32; 3],
    pub(crate) params: &'a [u8],
    pub(crate) banks: Vec<Bank>,
    pub(crate) timeout: Duration,
    pub(crate) step_limit: u64,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Bank {
    pub number: u8,
    pub address: u64,
    pub bytes: u32,
}

impl<'a> Dispatch<'a> {
    pub(crate) const TIMEOUT: Duration = Duration::from_secs(10);

    /// So many workgroups along x, y and z, with no parameters yet.
    pub fn new(grid: [u32; 3]) -> Self {
        Self { grid, params: &[], banks: Vec::new(), timeout: Self::TIMEOUT, step_limit: 1 << 28 }
    }

    /// Sets the bytes of the parameters, which a SPIR-V layout calls its root table. There may be more
    /// than the kernel reads.
    pub fn params(self, params: &'a [u8]) -> Self {
        Self { params, ..self }
    }

    /// Binds a uniform block to a constant bank, which CUDA has no way to do. Its bytes lie in one
    /// allocation, and are read when the dispatch starts.
    pub fn bank(mut self, number: u8, address: u64, bytes: u32) -> Self {
        self.banks.push(Bank { number, address, bytes });
        self
    }

    /// Sets how long a GPU may take before the kernel counts as hung; the default is 10 seconds.
    pub fn timeout(self, timeout: Duration) -> Self {
        Self { timeout, ..self }
    }

    /// Sets how many instructions the warps of one workgroup may issue on the simulator before the
    /// kernel counts as hung; the default is 2²⁸. As on a GPU, nothing bounds the grid's total.
    pub fn step_limit(self, step_limit: u64) -> Self {
        Self { step_limit, ..self }
    }

    fn check(&self, kernel: &Kernel) -> Result<(), Error> {
        let (given, needed) = (self.params.len(), kernel.param_bytes);
        if given < needed {
            let problem = format!("the kernel takes {needed} bytes of parameters, not {given}");
            return Err(Invalid.because(problem));
        }
        check_bank_size(given)?;
        self.banks.iter().try_for_each(|bank| check_bank(bank.number, bank.bytes as usize))
    }
}

/// Refuses a bank that cannot be bound beside the parameters.
pub(crate) fn check_bank(number: u8, bytes: usize) -> Result<(), Error> {
    match number {
        0 => Err(Invalid.because("bank 0 holds the parameters")),
        _ => check_bank_size(bytes),
    }
}

fn check_bank_size(bytes: usize) -> Result<(), Error> {
    match bytes <= Banks::BYTES as usize {
        true => Ok(()),
        false => {
            Err(Invalid.because(format!("a constant bank has at most {} bytes", Banks::BYTES)))
        }
    }
}

impl Device {
    /// Runs `kernel` to its end. The simulator spreads the workgroups over all cores, and its errors
    /// name the instruction, the workgroup, the warp and the lane.
    ///
    /// After [`Fault`](crate::ErrorKind::Fault) or [`Hang`](crate::ErrorKind::Hang), memory holds what
    /// had been stored so far. On a GPU, the driver then lets this process run nothing more.
    pub fn dispatch(&self, kernel: &Kernel, dispatch: &Dispatch) -> Result<(), Error> {
        self.timed_dispatch(kernel, dispatch).map(drop)
    }

    /// As [`Self::dispatch`], and says how long the kernel ran: by a GPU's own clock, or the host's.
    pub fn timed_dispatch(&self, kernel: &Kernel, dispatch: &Dispatch) -> Result<Duration, Error> {
        dispatch.check(kernel)?;
        match (&self.backend, &*kernel.loaded) {
            (Backend::Simulator(simulator), Loaded::Simulated(sm, kernel)) if *sm == self.sm => {
                let start = Instant::now();
                simulator.run(kernel, dispatch).map(|()| start.elapsed())
            }
            (Backend::Gpu(gpu), Loaded::Gpu(function)) => gpu.run(function, dispatch),
            _ => Err(Invalid.because("the kernel was loaded by another device")),
        }
    }
}
