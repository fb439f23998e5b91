//! Runs kernels on the simulator, or on an NVIDIA GPU through libcuda, which is loaded at run time.
//!
//! [`Device::launch`] runs a cubin once:
//!
//! ```no_run
//! use sassafras_device::{Device, Launch, Sm};
//!
//! let cubin = std::fs::read("saxpy.cubin")?;
//! let (x, y) = (vec![0; 4 * 256], vec![0; 4 * 256]);
//! let launch = Launch::new([2, 1, 1]).u32(256).f32(2.0).buffer(x).buffer(y);
//! let device = Device::gpu().unwrap_or_else(|_| Device::simulator(Sm::Sm90));
//! let buffers = device.launch(&cubin, &launch)?;
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! A driver keeps its [`Allocation`]s and [`Kernel`]s, and [dispatches](Device::dispatch) many times.
//! Any thread may use any of them, and each lasts until it is dropped, whatever is dropped before.
//!
//! ```no_run
//! use sassafras_device::{Device, Dispatch, Sm};
//!
//! let device = Device::simulator(Sm::Sm90).checks(false);
//! let kernel = device.load_cubin(&std::fs::read("fill.cubin")?)?;
//! let memory = device.allocate(4096)?;
//! device.dispatch(&kernel, &Dispatch::new([32, 1, 1]).params(&memory.address().to_le_bytes()))?;
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! On the simulator a kernel reaches only its device's allocations, and any other address is a fault.
//! On a GPU it reaches whatever CUDA has mapped.
#![warn(missing_docs)]

mod allocation;
mod cuda;
mod dispatch;
mod error;
mod gpu;
mod image;
mod kernel;
mod launch;
mod simulator;
#[cfg(test)]
mod tests;

use std::ffi::OsStr;
use std::fmt;
use std::sync::Arc;

pub use allocation::Allocation;
pub use dispatch::Dispatch;
pub use error::{Error, ErrorKind};
pub use image::{Handle, Image, Sampler, View};
pub use kernel::{Code, Kernel};
pub use launch::Launch;
pub use sassafras_sim::Channel;
use sassafras_sim::Mode;
pub use sassafras_sm::Sm;
pub use sassafras_workload::{Compare, Filter, Format, Shape, Wrap};

use crate::gpu::Gpu;
use crate::simulator::Simulator;

/// Something that runs kernels.
pub struct Device {
    sm: Sm,
    mode: Mode,
    backend: Backend,
}

enum Backend {
    Simulator(Arc<Simulator>),
    Gpu(Arc<Gpu>),
}

impl Device {
    /// The simulator of an SM version. It also reports what hardware lets pass in silence, such as a
    /// short stall or the use of a register that was never written.
    pub fn simulator(sm: Sm) -> Self {
        Self { sm, mode: Mode::Strict, backend: Backend::Simulator(Simulator::new().into()) }
    }

    /// The first GPU that the CUDA driver shows, which `CUDA_VISIBLE_DEVICES` chooses.
    pub fn gpu() -> Result<Self, Error> {
        Self::open(gpu::LIBRARY.as_ref())
    }

    fn open(library: &OsStr) -> Result<Self, Error> {
        let (gpu, sm) = Gpu::open(library)?;
        Ok(Self { sm, mode: Mode::Strict, backend: Backend::Gpu(gpu.into()) })
    }

    /// Whether the simulator checks timing and undefined values in the kernels that are loaded from
    /// now on, as it does by default. It is many times faster without, and still checks every address.
    #[must_use]
    pub fn checks(self, checks: bool) -> Self {
        Self { mode: if checks { Mode::Strict } else { Mode::Fast }, ..self }
    }

    /// The SM version to compile for.
    pub fn sm(&self) -> Sm {
        self.sm
    }

    /// Whether it is the simulator, and not a GPU.
    pub fn is_simulator(&self) -> bool {
        matches!(self.backend, Backend::Simulator(_))
    }
}

impl fmt::Debug for Device {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let kind = if self.is_simulator() { "Simulator" } else { "Gpu" };
        f.debug_tuple(kind).field(&self.sm).finish()
    }
}
