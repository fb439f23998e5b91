//! The sizes and arguments of one run of a kernel.

use std::time::Duration;

use sassafras_cubin::Kernel;
use sassafras_workload::{Arg, Work, Workload};

use crate::Error;
use crate::ErrorKind::Invalid;

/// A grid of workgroups and the kernel's arguments, which are added in order.
#[derive(Clone, Debug)]
pub struct Launch {
    workload: Workload,
    kernel: Option<String>,
    workgroup: Option<[u32; 3]>,
    timeout: Duration,
}

/// A launch that fits its kernel.
pub(crate) struct Job<'a> {
    pub cubin: &'a [u8],
    pub kernel: Kernel,
    pub grid: [u32; 3],
    pub workgroup: [u32; 3],
    pub workload: &'a Workload,
    pub timeout: Duration,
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
    /// The simulator counts instructions instead.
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

    pub(crate) fn bind<'a>(&'a self, cubin: &'a [u8]) -> Result<Job<'a>, Error> {
        let kernel =
            self.choose(sassafras_cubin::read(cubin).map_err(|it| Invalid.because(it))?)?;
        let workload = &self.workload;
        let Work::Grid(grid) = workload.work else {
            return Err(Invalid.because("a cubin runs only on a grid"));
        };
        if !workload.uniforms.is_empty() || !workload.textures.is_empty() {
            return Err(Invalid.because("a cubin is launched without uniform blocks or textures"));
        }
        if !workload.pointers.is_empty() {
            return Err(Invalid.because("a cubin is launched without addresses inside its data"));
        }
        let workgroup = match (self.workgroup, kernel.workgroup) {
            (None, None) => return Err(Invalid.because("the kernel states no workgroup size")),
            (Some(given), Some(stated)) if given != stated => {
                return Err(Invalid.because(format!("the kernel needs workgroups of {stated:?}")));
            }
            (Some(size), _) | (_, Some(size)) => size,
        };
        check_args(&kernel, workload)?;
        Ok(Job { cubin, kernel, grid, workgroup, workload, timeout: self.timeout })
    }

    fn choose(&self, mut kernels: Vec<Kernel>) -> Result<Kernel, Error> {
        kernels.retain(|kernel| self.kernel.as_ref().is_none_or(|name| *name == kernel.name));
        let [kernel] = kernels.try_into().map_err(|all: Vec<_>| match &self.kernel {
            Some(name) => Invalid.because(format!("the cubin has no kernel {name:?}")),
            None => Invalid.because(format!("the cubin has {} kernels, so name one", all.len())),
        })?;
        Ok(kernel)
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
        Self { workload, kernel: None, workgroup: None, timeout: Duration::from_secs(10) }
    }
}
