//! What outlasts a launch: buffers, and the tables of textures and samplers.
//!
//! Workgroups run on several threads, and the host may hold a pointer into a buffer, so every word is
//! an atomic. A shader can name nothing but an entry of these tables.

use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::{fmt, ptr};

use sassafras_workload::{
    SAMPLER_SHIFT, Sampled, Sampler, buffer_address, locate, sampler_handle, texture_handle,
};
use slab::Slab;

use crate::View;
use crate::memory::Size;

const _: () = assert!(cfg!(target_endian = "little"), "the host's bytes must be the GPU's");

/// Bytes of global memory.
pub struct Buffer {
    storage: Box<[AtomicU32]>,
    /// The first word of `storage` that is aligned.
    first: usize,
    bytes: u32,
}

impl Buffer {
    pub const MAX_BYTES: usize = 1 << 31;
    /// Of the host's pointer, and of the device's address.
    pub const ALIGNMENT: usize = 256;

    /// `None` if that is too many bytes, or the host has no room.
    pub fn zeroed(bytes: usize) -> Option<Self> {
        let words = (bytes <= Self::MAX_BYTES).then(|| (bytes + Self::ALIGNMENT).div_ceil(4))?;
        let storage: Box<[AtomicU32]> = bytemuck::try_zeroed_slice_box(words).ok()?;
        let first = storage.as_ptr().addr().wrapping_neg() % Self::ALIGNMENT / 4;
        Some(Self { storage, first, bytes: bytes as u32 })
    }

    pub(crate) fn holding(bytes: &[u8]) -> Option<Self> {
        Self::zeroed(bytes.len()).inspect(|buffer| buffer.write(0, bytes))
    }

    #[inline(always)]
    pub fn bytes(&self) -> u32 {
        self.bytes
    }

    /// The first byte. It may be written through.
    pub fn as_ptr(&self) -> *mut u8 {
        ptr::from_ref(self.words()).cast_mut().cast()
    }

    #[inline(always)]
    pub(crate) fn words(&self) -> &[AtomicU32] {
        &self.storage[self.first..]
    }

    /// The word, or the part of one, at the byte offset `at`.
    #[inline(always)]
    pub(crate) fn load(&self, at: u32, size: Size) -> u32 {
        size.extract(self.words()[at as usize / 4].load(Relaxed), at)
    }

    #[inline(always)]
    pub(crate) fn store(&self, at: u32, size: Size, value: u32) {
        let word = &self.words()[at as usize / 4];
        if size.bytes >= 4 {
            return word.store(value, Relaxed);
        }
        // Another thread may be storing the word's other bytes.
        let _ = word.fetch_update(Relaxed, Relaxed, |old| Some(size.insert(old, at, value)));
    }

    /// Copies out bytes that lie within the buffer.
    pub fn read(&self, start: usize, bytes: &mut [u8]) {
        for (at, size) in pieces(start, bytes.len()) {
            let (word, len) = (self.load(at as u32, size).to_le_bytes(), size.bytes as usize);
            bytes[at - start..][..len].copy_from_slice(&word[..len]);
        }
    }

    /// Copies in bytes that lie within the buffer.
    pub fn write(&self, start: usize, bytes: &[u8]) {
        for (at, size) in pieces(start, bytes.len()) {
            let piece = &bytes[at - start..][..size.bytes as usize];
            let word = piece.iter().rev().fold(0, |word, &byte| word << 8 | u32::from(byte));
            self.store(at as u32, size, word);
        }
    }

    pub(crate) fn to_vec(&self) -> Vec<u8> {
        let words = self.words()[..self.bytes.div_ceil(4) as usize].iter();
        let mut bytes: Vec<_> = words.flat_map(|word| word.load(Relaxed).to_le_bytes()).collect();
        bytes.truncate(self.bytes as usize);
        bytes
    }
}

/// The offset and the size of each part of a range of bytes that lies in one word.
fn pieces(mut at: usize, len: usize) -> impl Iterator<Item = (usize, Size)> {
    let end = at + len;
    std::iter::from_fn(move || {
        let (start, bytes) = (at, (end - at).min(4 - at % 4));
        at += bytes;
        (bytes > 0).then_some((start, Size { bytes: bytes as u32, is_signed: false }))
    })
}

impl fmt::Debug for Buffer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Buffer({} bytes)", self.bytes)
    }
}

/// Everything that a shader can reach. A clone shares the buffers' contents.
#[derive(Clone, Debug, Default)]
pub struct Memory {
    buffers: Slab<Arc<Buffer>>,
    textures: Slab<Arc<View>>,
    samplers: Slab<Sampler>,
    atomics: Arc<Mutex<()>>,
}

impl Memory {
    /// Gives a buffer an address, unless none is left.
    pub fn map(&mut self, buffer: Arc<Buffer>) -> Option<u64> {
        const ADDRESSES: usize = (1 << 24) - 1;
        (self.buffers.len() < ADDRESSES).then(|| buffer_address(self.buffers.insert(buffer)))
    }

    pub fn unmap(&mut self, address: u64) {
        locate(address).and_then(|(index, _)| self.buffers.try_remove(index));
    }

    /// The number of the buffer that `address` is nearest to, and that buffer.
    #[inline(always)]
    pub(crate) fn nearest(&self, address: u64) -> Option<(usize, &Arc<Buffer>)> {
        let (index, _) = locate(address)?;
        Some((index, self.buffers.get(index)?))
    }

    /// The buffer that holds all of `bytes` at `address`, and their offset in it.
    pub fn find(&self, address: u64, bytes: usize) -> Option<(&Arc<Buffer>, usize)> {
        let (index, buffer) = self.nearest(address)?;
        let offset = (address - buffer_address(index)) as usize;
        (offset.checked_add(bytes)? <= buffer.bytes as usize).then_some((buffer, offset))
    }

    /// Gives a texture a handle, unless none is left.
    pub fn add_texture(&mut self, view: Arc<View>) -> Option<u32> {
        let has_room = self.textures.len() + 1 < 1 << SAMPLER_SHIFT;
        has_room.then(|| texture_handle(self.textures.insert(view)))
    }

    /// Gives a sampler a handle, unless none is left.
    pub fn add_sampler(&mut self, sampler: Sampler) -> Option<u32> {
        let has_room = self.samplers.len() + 1 < 1 << (u32::BITS - SAMPLER_SHIFT);
        has_room.then(|| sampler_handle(self.samplers.insert(sampler)))
    }

    /// Removes what a handle names.
    pub fn remove(&mut self, handle: u32) {
        let [texture, sampler] = entries(handle);
        texture.and_then(|index| self.textures.try_remove(index));
        sampler.and_then(|index| self.samplers.try_remove(index));
    }

    /// The image that a handle names, by itself and with its sampler.
    pub(crate) fn image(&self, handle: u32) -> Option<(&View, Sampled<'_>)> {
        let [texture, sampler] = entries(handle);
        let view = &**self.textures.get(texture?)?;
        let sampler = sampler.map_or(Some(&view.seen.sampler), |index| self.samplers.get(index))?;
        Some((view, Sampled { texture: &view.seen, sampler, texels: view }))
    }

    /// Keeps out every other atomic operation, and every access that must not come in the middle of one.
    pub(crate) fn exclusive(&self) -> MutexGuard<'_, ()> {
        self.atomics.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// The positions of a handle's texture and sampler.
fn entries(handle: u32) -> [Option<usize>; 2] {
    [handle % (1 << SAMPLER_SHIFT), handle >> SAMPLER_SHIFT].map(|it| (it as usize).checked_sub(1))
}
