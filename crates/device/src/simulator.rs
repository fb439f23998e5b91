//! The simulator as a device.

use std::num::NonZero;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::thread;

use sassafras_sim::{Fault, FaultKind, Kernel, Memory};

use crate::dispatch::Bank;
use crate::{Dispatch, Error, ErrorKind};

pub(crate) fn error(fault: Fault) -> Error {
    match fault.kind {
        FaultKind::Launch => ErrorKind::Refused.because(fault),
        FaultKind::Hang | FaultKind::Deadlock => ErrorKind::Hang.because(fault),
        _ => ErrorKind::Fault.because(fault),
    }
}

pub(crate) struct Simulator {
    /// A dispatch keeps the tables that it started with, and the buffers in them, until it ends. So
    /// other threads allocate and free without waiting for it.
    memory: Mutex<Arc<Memory>>,
    threads: NonZero<usize>,
}

impl Simulator {
    pub fn new() -> Self {
        let threads = thread::available_parallelism().unwrap_or(NonZero::<usize>::MIN);
        Self { memory: Mutex::default(), threads }
    }

    fn memory(&self) -> MutexGuard<'_, Arc<Memory>> {
        self.memory.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn change<T>(&self, edit: impl FnOnce(&mut Memory) -> T) -> T {
        edit(Arc::make_mut(&mut self.memory()))
    }

    pub fn run(&self, kernel: &Kernel, dispatch: &Dispatch) -> Result<(), Error> {
        let memory = self.memory().clone();
        let mut banks = kernel.banks(dispatch.grid, dispatch.params);
        for &Bank { number, address, bytes } in &dispatch.banks {
            let Some((buffer, offset)) = memory.find(address, bytes as usize) else {
                let flaw =
                    format!("no allocation holds bank {number}'s {bytes} bytes at {address:#x}");
                return Err(ErrorKind::Invalid.because(flaw));
            };
            let mut contents = vec![0; bytes as usize];
            buffer.read(offset, &mut contents);
            banks.place(number.into(), 0, &contents);
        }
        kernel
            .dispatch(dispatch.grid, &banks, &memory, dispatch.step_limit, self.threads)
            .map_err(error)
    }
}
