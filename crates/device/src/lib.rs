//! Launches a cubin on the simulator, or on an NVIDIA GPU through libcuda, which is loaded at run time.
//!
//! ```no_run
//! use sassafras_device::{Device, Launch, Sm};
//!
//! let cubin = std::fs::read("saxpy.cubin")?;
//! let (x, y) = (vec![0; 4 * 256], vec![0; 4 * 256]);
//! let launch = Launch::new([2, 1, 1]).u32(256).f32(2.0).buffer(x).buffer(y);
//! let mut device = Device::gpu().unwrap_or_else(|_| Device::simulator(Sm::Sm90));
//! let buffers = device.launch(&cubin, &launch)?;
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
#![warn(missing_docs)]

mod cuda;
mod error;
mod gpu;
mod launch;
mod simulator;
#[cfg(test)]
mod tests;

use std::fmt;

pub use error::{Error, ErrorKind};
pub use launch::Launch;
pub use sassafras_sm::Sm;
#[doc(hidden)]
pub use simulator::program;

use crate::gpu::Gpu;

/// Something that runs kernels.
pub struct Device {
    sm: Sm,
    gpu: Option<Gpu>,
}

impl Device {
    /// The simulator of an SM version. It also reports what hardware lets pass in silence, such as a
    /// short stall or the use of a register that was never written.
    pub fn simulator(sm: Sm) -> Self {
        Self { sm, gpu: None }
    }

    /// The first GPU that the CUDA driver shows, which `CUDA_VISIBLE_DEVICES` chooses.
    pub fn gpu() -> Result<Self, Error> {
        let (gpu, sm) = Gpu::open(gpu::LIBRARY.as_ref())?;
        Ok(Self { sm, gpu: Some(gpu) })
    }

    /// The SM version to compile for.
    pub fn sm(&self) -> Sm {
        self.sm
    }

    /// Runs a kernel of `cubin` to its end, and returns the buffers in the order they were given.
    ///
    /// After [`ErrorKind::Fault`] or [`ErrorKind::Hang`] on a GPU, the driver lets this process run
    /// nothing more. The simulator goes on.
    pub fn launch(&mut self, cubin: &[u8], launch: &Launch) -> Result<Vec<Vec<u8>>, Error> {
        let job = launch.bind(cubin)?;
        match &mut self.gpu {
            Some(gpu) => gpu.run(&job),
            None => simulator::run(self.sm, &job),
        }
    }
}

impl fmt::Debug for Device {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let kind = if self.gpu.is_some() { "Gpu" } else { "Simulator" };
        f.debug_tuple(kind).field(&self.sm).finish()
    }
}
