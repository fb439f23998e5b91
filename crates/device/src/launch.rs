//! One run of a cubin on buffers that last only for it.

use std::time::Duration;

use sassafras_cubin::Kernel;
use sassafras_sim::Options;
use sassafras_workload::{Arg, Work, Workload};

use crate::ErrorKind::Invalid;
use crate::kernel::choose;
use crate::{Allocation, Device, Dispatch, Error};

/// A grid of workgroups and the kernel's arguments, which are added in order.
#[derive(Clone, Debug)]
pub struct Launch {
    workload: Workload,
    kernel: Option<String>,
    workgroup: Option<[u32; 3]>,
    timeout: Duration,
}

impl Launch {
    /// A launch of this many workgroups along x, y and z, with no arguments yet.
    pub fn new(grid: [u32; 3]) -> Self {
        Workload::new(Work::Grid(grid)).into()
    }

    /// Names the kernel, which a cubin with several needs.
    #[must_use]
    pub fn kernel(self, name: impl Into<String>) -> Self {
        Self { kernel: Some(name.into()), ..self }
    }

    /// Sets the threads of a workgroup, which a kernel that does not state them needs.
    #[must_use]
    pub fn workgroup(self, size: [u32; 3]) -> Self {
        Self { workgroup: Some(size), ..self }
    }

    /// Sets how long a GPU may take before the kernel counts as hung; the default is 10 seconds.
    /// The simulator allows each workgroup 2²⁴ instructions instead.
    #[must_use]
    pub fn timeout(self, timeout: Duration) -> Self {
        Self { timeout, ..self }
    }

    /// Adds a 32-bit integer argument.
    #[must_use]
    pub fn u32(self, value: u32) -> Self {
        self.with(Arg::Bits32(value))
    }

    /// Adds a 64-bit integer argument.
    #[must_use]
    pub fn u64(self, value: u64) -> Self {
        self.with(Arg::Bits64(value))
    }

    /// Adds an f32 argument.
    #[must_use]
    pub fn f32(self, value: f32) -> Self {
        self.u32(value.to_bits())
    }

    /// Adds a buffer with these contents, and its address as an argument.
    #[must_use]
    pub fn buffer(mut self, contents: impl Into<Vec<u8>>) -> Self {
        let index = self.workload.buffers.len();
        self.workload.buffers.push(contents.into());
        self.with(Arg::Buffer(index))
    }

    /// Adds an argument that is a block of bytes, such as a struct.
    #[must_use]
    pub fn bytes(mut self, contents: impl Into<Vec<u8>>) -> Self {
        let index = self.workload.blocks.len();
        self.workload.blocks.push(contents.into());
        self.with(Arg::Block(index))
    }

    fn with(mut self, arg: Arg) -> Self {
        self.workload.args.push(arg);
        self
    }

    /// The grid, unless the workload needs more than a cubin can be given.
    fn grid(&self) -> Result<[u32; 3], Error> {
        let workload = &self.workload;
        let Work::Grid(grid) = workload.work else {
            return Err(Invalid.because("a cubin runs only on a grid"));
        };
        if !workload.uniforms.is_empty() || !workload.textures.is_empty() {
            return Err(Invalid.because("a cubin is launched without uniform blocks or textures"));
        }
        if workload.holds_addresses {
            return Err(Invalid.because("a cubin is launched without addresses inside its data"));
        }
        Ok(grid)
    }

    /// The bytes of the parameters, for arguments that fit them.
    fn params(&self, kernel: &Kernel, buffers: &[Allocation]) -> Vec<u8> {
        let mut params = vec![0; kernel.param_bytes() as usize];
        for (param, &arg) in kernel.params.iter().zip(&self.workload.args) {
            let place = &mut params[param.offset as usize..][..param.size as usize];
            match arg {
                Arg::Bits32(bits) => place.copy_from_slice(&bits.to_le_bytes()),
                Arg::Bits64(bits) => place.copy_from_slice(&bits.to_le_bytes()),
                Arg::Buffer(index) => {
                    place.copy_from_slice(&buffers[index].address().to_le_bytes())
                }
                Arg::Block(index) => place.copy_from_slice(&self.workload.blocks[index]),
                Arg::Texture(_) => unreachable!("the arguments have been checked"),
            }
        }
        params
    }
}

impl Device {
    /// Runs a kernel of `cubin` to its end, and returns the buffers in the order they were given.
    /// It loads, allocates, [dispatches](Self::dispatch) and frees in one step.
    pub fn launch(&self, cubin: &[u8], launch: &Launch) -> Result<Vec<Vec<u8>>, Error> {
        self.timed_launch(cubin, launch, 1).map(|(buffers, _)| buffers)
    }

    /// Also gives the least time of so many runs, each on the same contents.
    #[doc(hidden)]
    pub fn timed_launch(
        &self,
        cubin: &[u8],
        launch: &Launch,
        runs: u32,
    ) -> Result<(Vec<Vec<u8>>, Duration), Error> {
        let (kernel, workgroup) = choose(cubin, launch.kernel.as_deref(), launch.workgroup)?;
        let grid = launch.grid()?;
        check_args(&kernel, &launch.workload)?;
        let loaded = self.load_chosen(cubin, &kernel, workgroup)?;
        let mut contents = launch.workload.buffers.clone();
        let buffers = contents.iter().map(|bytes| self.allocate(bytes.len()));
        let buffers: Vec<_> = buffers.collect::<Result<_, _>>()?;
        let params = launch.params(&kernel, &buffers);
        let dispatch = Dispatch::new(grid).params(&params).timeout(launch.timeout);
        let (dispatch, mut least) =
            (dispatch.step_limit(Options::default().step_limit), Duration::MAX);
        for _ in 0..runs {
            buffers.iter().zip(&contents).try_for_each(|(buffer, bytes)| buffer.write(0, bytes))?;
            least = least.min(self.timed_dispatch(&loaded, &dispatch)?);
        }
        buffers.iter().zip(&mut contents).try_for_each(|(buffer, bytes)| buffer.read(0, bytes))?;
        Ok((contents, least))
    }
}

fn check_args(kernel: &Kernel, workload: &Workload) -> Result<(), Error> {
    let (needed, given) = (kernel.params.len(), workload.args.len());
    if needed != given {
        return Err(Invalid.because(format!("the kernel takes {needed} arguments, not {given}")));
    }
    for (position, (param, arg)) in kernel.params.iter().zip(&workload.args).enumerate() {
        let size = match *arg {
            Arg::Bits32(_) => 4,
            Arg::Bits64(_) => 8,
            Arg::Buffer(index) if index < workload.buffers.len() => 8,
            Arg::Block(index) if index < workload.blocks.len() => {
                workload.blocks[index].len() as u32
            }
            Arg::Buffer(_) | Arg::Texture(_) | Arg::Block(_) => {
                return Err(Invalid.because(format!("argument {position} names nothing")));
            }
        };
        if size != param.size {
            let problem = format!("argument {position} has {size} bytes, not {}", param.size);
            return Err(Invalid.because(problem));
        }
    }
    Ok(())
}

#[doc(hidden)]
impl From<Workload> for Launch {
    fn from(workload: Workload) -> Self {
        Self { workload, kernel: None, workgroup: None, timeout: Dispatch::TIMEOUT }
    }
}
