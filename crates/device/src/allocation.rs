//! Memory that both the host and kernels reach.

use std::fmt;
use std::sync::Arc;

use sassafras_sim::Buffer;

use crate::ErrorKind::{Invalid, OutOfMemory};
use crate::gpu::Managed;
use crate::simulator::Simulator;
use crate::{Backend, Device, Error};

/// Bytes of a device's memory, which are freed when this is dropped.
///
/// The host sees a kernel's stores once its dispatch has returned, and a kernel sees what the host
/// stored before. Nothing needs flushing.
pub struct Allocation {
    address: u64,
    size: usize,
    storage: Storage,
}

enum Storage {
    Simulated(Arc<Simulator>, Arc<Buffer>),
    Gpu(Managed),
}

impl Device {
    /// Allocates `bytes` of zeros. On a GPU they are CUDA's managed memory.
    pub fn allocate(&self, bytes: usize) -> Result<Allocation, Error> {
        let most = Allocation::MAX_BYTES;
        if bytes > most {
            return Err(OutOfMemory.because(format!("{bytes} bytes are over the limit of {most}")));
        }
        let (address, storage) = match &self.backend {
            Backend::Simulator(simulator) => {
                let no_room = || OutOfMemory.because(format!("the host has no {bytes} bytes"));
                let buffer = Arc::new(Buffer::zeroed(bytes).ok_or_else(no_room)?);
                let address = simulator.change(|memory| memory.map(buffer.clone()));
                let address = address.ok_or_else(|| OutOfMemory.because("no address is left"))?;
                (address, Storage::Simulated(simulator.clone(), buffer))
            }
            Backend::Gpu(gpu) => gpu.allocate(bytes).map(|it| (it.address(), Storage::Gpu(it)))?,
        };
        Ok(Allocation { address, size: bytes, storage })
    }
}

impl Allocation {
    /// The size of the largest allocation.
    pub const MAX_BYTES: usize = Buffer::MAX_BYTES;

    /// Where kernels find the first byte. It is a multiple of 256, and never changes.
    pub fn address(&self) -> u64 {
        self.address
    }

    /// The number of bytes.
    pub fn size(&self) -> usize {
        self.size
    }

    /// Where the host finds the first byte, for reading and writing, until this is dropped. It is
    /// aligned to 256 bytes. The host must leave alone the bytes that a running kernel uses.
    pub fn as_ptr(&self) -> *mut u8 {
        match &self.storage {
            Storage::Simulated(_, buffer) => buffer.as_ptr(),
            Storage::Gpu(managed) => managed.as_ptr(),
        }
    }

    /// Fills `bytes` from `offset` on.
    pub fn read(&self, offset: usize, bytes: &mut [u8]) -> Result<(), Error> {
        self.check_range(offset, bytes.len())?;
        match &self.storage {
            Storage::Simulated(_, buffer) => buffer.read(offset, bytes),
            Storage::Gpu(managed) => managed.read(offset, bytes)?,
        }
        Ok(())
    }

    /// Stores `bytes` from `offset` on.
    pub fn write(&self, offset: usize, bytes: &[u8]) -> Result<(), Error> {
        self.check_range(offset, bytes.len())?;
        match &self.storage {
            Storage::Simulated(_, buffer) => buffer.write(offset, bytes),
            Storage::Gpu(managed) => managed.write(offset, bytes)?,
        }
        Ok(())
    }

    fn check_range(&self, offset: usize, len: usize) -> Result<(), Error> {
        let size = self.size;
        match offset.checked_add(len) {
            Some(end) if end <= size => Ok(()),
            _ => {
                Err(Invalid
                    .because(format!("{len} bytes at {offset} go past the {size} allocated")))
            }
        }
    }
}

impl Drop for Allocation {
    fn drop(&mut self) {
        if let Storage::Simulated(simulator, _) = &self.storage {
            simulator.change(|memory| memory.unmap(self.address));
        }
    }
}

impl fmt::Debug for Allocation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Allocation({} bytes at {:#x})", self.size, self.address)
    }
}
