//! Runs a kernel on a GPU.

use std::ffi::{CString, OsStr};
use std::mem::{self, ManuallyDrop};
use std::thread;
use std::time::{Duration, Instant};

use sassafras_sm::Sm;
use sassafras_workload::Arg;

use crate::Error;
use crate::ErrorKind::{Fault, Hang, Invalid, Refused, Unavailable};
use crate::cuda::{Allocation, Context, Driver};
use crate::launch::Job;

/// The name under which NVIDIA's driver installs libcuda.
pub const LIBRARY: &str = if cfg!(windows) { "nvcuda.dll" } else { "libcuda.so.1" };

const POLL_INTERVAL: Duration = Duration::from_micros(100);

pub struct Gpu {
    /// Never unloaded: libcuda keeps threads of its own.
    driver: ManuallyDrop<Driver>,
    context: Context,
    /// A kernel is still running, and any call that waits for it would never return.
    is_hung: bool,
}

impl Gpu {
    pub fn open(library: &OsStr) -> Result<(Self, Sm), Error> {
        let driver =
            ManuallyDrop::new(Driver::load(library).map_err(|it| Unavailable.because(it))?);
        let context = driver.open().map_err(|it| Unavailable.because(it))?;
        let sm = Sm::from_number(context.sm)
            .ok_or_else(|| Unavailable.because(format!("SM{} is not supported", context.sm)))?;
        Ok((Self { driver, context, is_hung: false }, sm))
    }

    pub fn run(&mut self, job: &Job) -> Result<Vec<Vec<u8>>, Error> {
        if self.is_hung {
            return Err(Unavailable.because("an earlier kernel hung"));
        }
        let driver = &*self.driver;
        driver.enter(&self.context).map_err(|it| Unavailable.because(it))?;
        // This comes first, so that a context that an earlier fault broke is not taken for a refusal.
        let buffers = job.workload.buffers.iter().map(|bytes| driver.upload(bytes));
        let buffers: Vec<_> =
            buffers.collect::<Result<_, _>>().map_err(|it| Unavailable.because(it))?;

        let name = CString::new(&*job.kernel.name).map_err(|it| Invalid.because(it))?;
        let module = driver.load_module(job.cubin).map_err(|it| Refused.because(it))?;
        let mut values: Vec<_> = job
            .workload
            .args
            .iter()
            .map(|&arg| value(arg, &buffers, &job.workload.blocks))
            .collect();
        // CUDA refuses an empty grid, which elsewhere runs nothing.
        if !job.grid.contains(&0) {
            let started = module.launch(&name, job.grid, job.workgroup, &mut values);
            started.map_err(|it| Refused.because(it))?;
        }

        let start = Instant::now();
        while !driver.is_idle().map_err(|it| Fault.because(it))? {
            if start.elapsed() > job.timeout {
                mem::forget((module, buffers));
                self.is_hung = true;
                return Err(Hang.because(format!("it still runs after {:?}", job.timeout)));
            }
            thread::sleep(POLL_INTERVAL);
        }
        buffers.iter().map(|buffer| buffer.download().map_err(|it| Fault.because(it))).collect()
    }
}

fn value(arg: Arg, buffers: &[Allocation], blocks: &[Vec<u8>]) -> Vec<u8> {
    match arg {
        Arg::Bits32(bits) => bits.to_le_bytes().into(),
        Arg::Bits64(bits) => bits.to_le_bytes().into(),
        Arg::Buffer(index) => buffers[index].address().to_le_bytes().into(),
        Arg::Block(index) => blocks[index].clone(),
        Arg::Texture(_) => unreachable!("a job has no textures"),
    }
}
