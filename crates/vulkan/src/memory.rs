//! Device memory, and buffers.

use std::sync::{Arc, OnceLock};

use ash::vk;
use sassafras_device::{self as backend, Allocation};

use crate::error::{Result, explain, from_backend, misuse};

/// Of every buffer and image, and of offsets in descriptors. The compiler's widest access needs it.
pub const ALIGNMENT: u64 = 16;
/// Copies and fills go through a block of this size, which stays in the processor's cache.
const BLOCK_BYTES: u64 = 64 << 10;

/// Some bytes of an allocation. No access through it reaches any others.
#[derive(Clone)]
pub struct Span {
    allocation: Arc<Allocation>,
    offset: u64,
    bytes: u64,
}

impl Span {
    pub fn allocate(backend: &backend::Device, bytes: u64) -> Result<Self> {
        if bytes > Allocation::MAX_BYTES as u64 {
            let cause = format_args!("{bytes} bytes are more than one allocation can have");
            return Err(explain(vk::Result::ERROR_OUT_OF_DEVICE_MEMORY, cause));
        }
        let allocation = backend.allocate(bytes as usize).map_err(from_backend)?;
        Ok(Self { allocation: allocation.into(), offset: 0, bytes })
    }

    pub fn bytes(&self) -> u64 {
        self.bytes
    }

    /// Where shaders find it.
    pub fn address(&self) -> u64 {
        self.allocation.address() + self.offset
    }

    /// Where the application finds it.
    pub fn mapping(&self) -> *mut u8 {
        self.allocation.as_ptr().wrapping_add(self.offset as usize)
    }

    /// `bytes` may be `VK_WHOLE_SIZE`.
    pub fn part(&self, offset: u64, bytes: u64) -> Result<Self> {
        let bytes = if bytes == vk::WHOLE_SIZE { self.bytes.saturating_sub(offset) } else { bytes };
        let offset = self.locate(offset, bytes)? as u64;
        Ok(Self { allocation: self.allocation.clone(), offset, bytes })
    }

    pub fn read(&self, offset: u64, to: &mut [u8]) -> Result {
        self.allocation.read(self.locate(offset, to.len() as u64)?, to).map_err(from_backend)
    }

    pub fn write(&self, offset: u64, from: &[u8]) -> Result {
        self.allocation.write(self.locate(offset, from.len() as u64)?, from).map_err(from_backend)
    }

    pub fn copy_to(&self, other: &Self) -> Result {
        let mut block = vec![0; self.bytes.min(BLOCK_BYTES) as usize];
        self.blocks().try_for_each(|(offset, bytes)| {
            self.read(offset, &mut block[..bytes])?;
            other.write(offset, &block[..bytes])
        })
    }

    /// The length of `pattern` is a power of two.
    pub fn fill(&self, pattern: &[u8]) -> Result {
        let block = pattern.repeat((self.bytes.min(BLOCK_BYTES) as usize).div_ceil(pattern.len()));
        self.blocks().try_for_each(|(offset, bytes)| self.write(offset, &block[..bytes]))
    }

    fn blocks(&self) -> impl Iterator<Item = (u64, usize)> {
        let starts = (0..self.bytes).step_by(BLOCK_BYTES as usize);
        starts.map(|offset| (offset, (self.bytes - offset).min(BLOCK_BYTES) as usize))
    }

    fn locate(&self, offset: u64, bytes: u64) -> Result<usize> {
        if offset.checked_add(bytes).is_none_or(|end| end > self.bytes) {
            let size = self.bytes;
            return Err(misuse(format_args!(
                "{bytes} bytes at offset {offset} do not fit a resource of {size} bytes"
            )));
        }
        Ok((self.offset + offset) as usize)
    }
}

/// A buffer, or the bytes of an image: a size, which is later bound to memory.
pub struct Storage {
    bytes: u64,
    span: OnceLock<Span>,
}

impl Storage {
    pub fn new(bytes: u64) -> Self {
        Self { bytes, span: OnceLock::new() }
    }

    pub fn requirements(&self) -> vk::MemoryRequirements {
        vk::MemoryRequirements { size: self.bytes, alignment: ALIGNMENT, memory_type_bits: 1 }
    }

    pub fn bind(&self, memory: &Span, offset: u64) -> Result {
        let span = memory.part(offset, self.bytes)?;
        self.span.set(span).map_err(|_| misuse("the resource is bound to memory already"))
    }

    pub fn span(&self) -> Result<&Span> {
        self.span.get().ok_or_else(|| misuse("a resource is used before it is bound to memory"))
    }

    pub fn part(&self, offset: u64, bytes: u64) -> Result<Span> {
        self.span()?.part(offset, bytes)
    }
}

/// Rows of bytes in slices: one side of a copy.
pub struct Rows {
    /// Starts at the first row.
    pub span: Span,
    pub row_pitch: u64,
    pub slice_pitch: u64,
}

impl Rows {
    /// `size` is the bytes of a row, the rows of a slice, and the slices.
    pub fn copy_to(&self, other: &Self, size: [u64; 3]) -> Result {
        let [bytes, rows, slices] = size;
        for (slice, row) in (0..slices).flat_map(|slice| (0..rows).map(move |row| (slice, row))) {
            let of = |it: &Self| it.span.part(slice * it.slice_pitch + row * it.row_pitch, bytes);
            of(self)?.copy_to(&of(other)?)?;
        }
        Ok(())
    }
}
