//! A GPU as a device.
//!
//! Once a kernel has hung, any call that waits for it would never return. So every later call is
//! refused, and what is dropped stays allocated.

use std::ffi::{CString, OsStr};
use std::mem::{self, ManuallyDrop};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, PoisonError};
use std::thread;
use std::time::{Duration, Instant};

use sassafras_cubin::{Kernel, Param};
use sassafras_sm::Sm;

use crate::ErrorKind::{Fault, Hang, Invalid, OutOfMemory, Refused, Unavailable};
use crate::cuda::{Context, Driver, Failure, Memory, Module};
use crate::{Dispatch, Error};

/// The name under which NVIDIA's driver installs libcuda.
pub const LIBRARY: &str = if cfg!(windows) { "nvcuda.dll" } else { "libcuda.so.1" };

/// How long a kernel is awaited without sleeping, and then how long each sleep is.
const POLL_INTERVAL: Duration = Duration::from_micros(100);

pub struct Gpu {
    /// Never unloaded: libcuda keeps threads of its own.
    driver: ManuallyDrop<Driver>,
    context: Context,
    is_hung: AtomicBool,
    /// Held while a kernel runs, so that its time and its fault are its own.
    turn: Mutex<()>,
}

/// Memory that the host can map.
pub struct Managed {
    gpu: Arc<Gpu>,
    memory: Memory,
}

/// A kernel in its module.
pub struct Function {
    gpu: Arc<Gpu>,
    module: Module,
    workgroup: [u32; 3],
    params: Vec<Param>,
}

fn unavailable(failure: Failure) -> Error {
    if failure.is_out_of_memory() { OutOfMemory } else { Unavailable }.because(failure)
}

impl Gpu {
    pub fn open(library: &OsStr) -> Result<(Self, Sm), Error> {
        let driver =
            ManuallyDrop::new(Driver::load(library).map_err(|it| Unavailable.because(it))?);
        let context = driver.open().map_err(unavailable)?;
        let sm = Sm::from_number(context.sm)
            .ok_or_else(|| Unavailable.because(format!("SM{} is not supported", context.sm)))?;
        Ok((Self { driver, context, is_hung: false.into(), turn: Mutex::default() }, sm))
    }

    /// The driver, with this thread's calls going to the GPU.
    fn enter(&self) -> Result<&Driver, Error> {
        if self.is_hung.load(Ordering::Relaxed) {
            return Err(Unavailable.because("an earlier kernel hung"));
        }
        self.driver.enter(&self.context).map_err(unavailable)?;
        // A context that an earlier fault broke must not be taken for a refusal.
        self.driver.is_idle().map_err(unavailable)?;
        Ok(&self.driver)
    }

    pub fn allocate(self: &Arc<Self>, bytes: usize) -> Result<Managed, Error> {
        let driver = self.enter()?;
        let memory = driver.allocate(bytes).map_err(unavailable)?;
        let managed = Managed { gpu: self.clone(), memory };
        driver.clear(&managed.memory).map_err(unavailable)?;
        Ok(managed)
    }

    pub fn load(
        self: &Arc<Self>,
        cubin: &[u8],
        kernel: &Kernel,
        workgroup: [u32; 3],
    ) -> Result<Function, Error> {
        let name = CString::new(&*kernel.name).map_err(|it| Invalid.because(it))?;
        let module = self.enter()?.load_module(cubin, &name).map_err(|it| Refused.because(it))?;
        Ok(Function { gpu: self.clone(), module, workgroup, params: kernel.params.clone() })
    }

    /// Gives the time between an event before the kernel and one after it.
    pub fn run(&self, function: &Function, dispatch: &Dispatch) -> Result<Duration, Error> {
        if !dispatch.banks.is_empty() {
            return Err(Invalid.because("CUDA cannot bind a uniform block to a constant bank"));
        }
        let _turn = self.turn.lock().unwrap_or_else(PoisonError::into_inner);
        let driver = self.enter()?;
        // CUDA refuses an empty grid, which elsewhere runs nothing.
        if dispatch.grid.contains(&0) {
            return Ok(Duration::ZERO);
        }
        let value =
            |param: &Param| &dispatch.params[param.offset as usize..][..param.size as usize];
        let values: Vec<_> = function.params.iter().map(value).collect();
        let before = driver.record_event().map_err(unavailable)?;
        let started = driver.launch(&function.module, dispatch.grid, function.workgroup, &values);
        started.map_err(|it| Refused.because(it))?;
        let after = driver.record_event().map_err(|it| Fault.because(it))?;

        let start = Instant::now();
        while !driver.is_idle().map_err(|it| Fault.because(it))? {
            if start.elapsed() > dispatch.timeout {
                mem::forget((before, after));
                self.is_hung.store(true, Ordering::Relaxed);
                return Err(Hang.because(format!("it still runs after {:?}", dispatch.timeout)));
            } else if start.elapsed() > POLL_INTERVAL {
                thread::sleep(POLL_INTERVAL);
            }
        }
        after.since(&before).map_err(|it| Fault.because(it))
    }
}

impl Managed {
    pub fn address(&self) -> u64 {
        self.memory.address()
    }

    pub fn as_ptr(&self) -> *mut u8 {
        std::ptr::with_exposed_provenance_mut(self.address() as usize)
    }

    pub fn read(&self, offset: usize, bytes: &mut [u8]) -> Result<(), Error> {
        self.gpu.enter()?.download(&self.memory, offset, bytes).map_err(unavailable)
    }

    pub fn write(&self, offset: usize, bytes: &[u8]) -> Result<(), Error> {
        self.gpu.enter()?.upload(&self.memory, offset, bytes).map_err(unavailable)
    }
}

impl Drop for Managed {
    fn drop(&mut self) {
        if let Ok(driver) = self.gpu.enter() {
            driver.free(&mut self.memory);
        }
    }
}

impl Drop for Function {
    fn drop(&mut self) {
        if let Ok(driver) = self.gpu.enter() {
            driver.unload(&mut self.module);
        }
    }
}
