//! Runs a compute case as a driver on CUDA would: as a cubin, on a device's own allocations.

use anyhow::{Result, bail, ensure};
use sassafras::{Compiled, Options, compile};
use sassafras_device::{Allocation, Device, Dispatch, Kernel};
use sassafras_workload::{Outcome, Work};

use super::{Ours, launch};
use crate::inputs::Results;

/// A case whose kernel and inputs are on a device.
pub struct Loaded<'a> {
    ours: &'a Ours<'a>,
    device: &'a Device,
    kernel: Kernel,
    grid: [u32; 3],
    params: Vec<u8>,
    buffers: Vec<Allocation>,
}

impl Ours<'_> {
    pub fn compile(&self) -> Result<Compiled> {
        let options = Options::new(self.setting.sm).max_regs(self.setting.max_regs).check(true);
        Ok(compile(&self.shader, &options)?)
    }

    /// `cubin` is that of [`Self::compile`].
    pub fn load<'a>(&'a self, device: &'a Device, cubin: &[u8]) -> Result<Loaded<'a>> {
        let Work::Grid(grid) = self.workload.work else { bail!("CUDA has no graphics stages") };
        ensure!(self.workload.textures.is_empty(), "only the simulator has images");
        let kernel = device.load_cubin(cubin)?;
        let buffers = self.workload.buffers.iter().map(|bytes| device.allocate(bytes.len()));
        let buffers: Vec<_> = buffers.collect::<Result<_, _>>()?;
        let address = |index: usize| buffers[index].address();
        let workload = launch::workload(&self.shader, self.inputs, &address)?;
        buffers.iter().zip(&workload.buffers).try_for_each(|(to, bytes)| to.write(0, bytes))?;
        let mut params = Vec::new();
        for (offset, bytes) in workload.laid_out_args() {
            params.resize(offset, 0);
            params.extend(bytes);
        }
        Ok(Loaded { ours: self, device, kernel, grid, params, buffers })
    }
}

impl Loaded<'_> {
    pub fn dispatch(&self) -> Result<()> {
        Ok(self.device.dispatch(&self.kernel, &Dispatch::new(self.grid).params(&self.params))?)
    }

    pub fn results(&self) -> Result<Results> {
        let read = |buffer: &Allocation| {
            let mut bytes = vec![0; buffer.size()];
            buffer.read(0, &mut bytes).map(|()| bytes)
        };
        let buffers = self.buffers.iter().map(read).collect::<Result<_, _>>()?;
        self.ours.results(Outcome { buffers, ..Outcome::default() })
    }
}
