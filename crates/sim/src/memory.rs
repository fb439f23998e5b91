//! Shared, local and constant memory, which can hold poison, and what all memories have in common.
//!
//! Memory is an array of words. An access is aligned to its size, so it is whole words or part of one.

use std::ops::Range;

use crate::row::pick;
use crate::{Kernel, Mode};

/// The address just past a thread's local memory.
pub const STACK_TOP: u32 = 0x00ff_fdc0;
/// What bank 0 offers as the global memory descriptor.
pub const DESCRIPTOR: u64 = 0x5a55_afa5_de5c_0001;

/// How much a lane accesses.
#[derive(Clone, Copy)]
pub struct Size {
    pub bytes: u32,
    pub is_signed: bool,
}

impl Size {
    pub const WORD: Self = Self { bytes: 4, is_signed: false };

    pub fn words(self) -> usize {
        self.bytes.div_ceil(4) as usize
    }

    /// The bits of a word that the access leaves out.
    #[inline(always)]
    fn unused(self) -> u32 {
        32 - 8 * self.bytes.min(4)
    }

    /// The value at the byte offset `at`, from the word that holds it.
    #[inline(always)]
    pub fn extract(self, word: u32, at: u32) -> u32 {
        let at_top = word >> (at % 4 * 8) << self.unused();
        match self.is_signed {
            true => (at_top as i32 >> self.unused()) as u32,
            false => at_top >> self.unused(),
        }
    }

    /// The word that holds the byte offset `at`, once `value` is stored there.
    #[inline(always)]
    pub fn insert(self, word: u32, at: u32, value: u32) -> u32 {
        let shift = at % 4 * 8;
        pick(u32::MAX >> self.unused() << shift, value << shift, word)
    }
}

/// A word, some of whose bits may be undefined.
#[derive(Clone, Copy, Debug)]
pub struct Partial {
    pub bits: u32,
    pub undefined: u32,
}

impl Partial {
    pub fn whole(self) -> Option<u32> {
        (self.undefined == 0).then_some(self.bits)
    }
}

impl From<Option<u32>> for Partial {
    fn from(value: Option<u32>) -> Self {
        Self { bits: value.unwrap_or(0), undefined: if value.is_some() { 0 } else { u32::MAX } }
    }
}

/// Words whose bits are each defined or poison.
#[derive(Clone, Debug, Default)]
pub struct Words {
    pub values: Vec<u32>,
    /// Empty in fast mode.
    pub undefined: Vec<u32>,
}

impl Words {
    pub fn new(bytes: u32, mode: Mode) -> Self {
        let words = bytes.div_ceil(4) as usize;
        let tracked = if mode == Mode::Strict { words } else { 0 };
        Self { values: vec![0; words], undefined: vec![u32::MAX; tracked] }
    }

    /// Makes everything poison. Fast mode leaves what was there, as hardware does.
    pub fn reset(&mut self) {
        self.undefined.fill(u32::MAX);
    }

    pub fn bytes(&self) -> u32 {
        4 * self.values.len() as u32
    }

    /// The word, or the part of one, at the byte offset `at`.
    #[inline(always)]
    pub fn load(&self, at: u32, size: Size) -> Partial {
        let undefined = self.undefined.get(at as usize / 4);
        Partial {
            bits: size.extract(self.values[at as usize / 4], at),
            undefined: undefined.map_or(0, |&word| size.extract(word, at)),
        }
    }

    #[inline(always)]
    pub fn store(&mut self, at: u32, size: Size, value: Partial) {
        let word = &mut self.values[at as usize / 4];
        *word = size.insert(*word, at, value.bits);
        if let Some(word) = self.undefined.get_mut(at as usize / 4) {
            *word = size.insert(*word, at, value.undefined);
        }
    }
}

/// The constant banks of a launch. One that is not bound is empty.
#[derive(Clone, Debug)]
pub struct Banks {
    by_number: Vec<Words>,
    mode: Mode,
}

impl Banks {
    /// The size of a bank.
    pub const BYTES: u32 = 64 << 10;

    /// What comes with the code, and what its ABI puts in bank 0 besides the parameters.
    pub(crate) fn new(kernel: &Kernel, grid: [u32; 3]) -> Self {
        let mut banks = Self { by_number: Vec::new(), mode: kernel.mode };
        if kernel.has_cuda_constants() {
            let (cuda, sizes) = (kernel.sm.cuda(), [kernel.workgroup, grid]);
            for (at, size) in [cuda.workgroup_size, cuda.grid_size].into_iter().zip(sizes) {
                banks.place(0, at.into(), size.map(u32::to_le_bytes).as_flattened());
            }
            banks.place(0, cuda.stack_pointer.into(), &STACK_TOP.to_le_bytes());
            if let Some(at) = cuda.global_descriptor {
                banks.place(0, at.into(), &DESCRIPTOR.to_le_bytes());
            }
        }
        for (bank, bytes) in &kernel.constants {
            banks.place(usize::from(*bank), 0, bytes);
        }
        banks
    }

    #[inline(always)]
    pub(crate) fn get(&self, bank: u8) -> &Words {
        static UNBOUND: Words = Words { values: Vec::new(), undefined: Vec::new() };
        self.by_number.get(usize::from(bank)).unwrap_or(&UNBOUND)
    }

    /// Defines `bytes` at `at` in a bank, which grows to hold them.
    pub fn place(&mut self, bank: usize, at: usize, bytes: &[u8]) {
        self.by_number.resize_with(self.by_number.len().max(bank + 1), Words::default);
        let (Words { values, undefined }, range) =
            (&mut self.by_number[bank], at..at + bytes.len());
        // Wide loads may reach into the padding after the last byte.
        let words = values.len().max(range.end.next_multiple_of(16) / 4);
        values.resize(words, 0);
        bytemuck::cast_slice_mut(values)[range.clone()].copy_from_slice(bytes);
        if self.mode == Mode::Strict {
            undefined.resize(words, u32::MAX);
            bytemuck::cast_slice_mut(undefined)[range].fill(0_u8);
        }
    }
}

/// The address of `c[bank][index + offset]`. An offset has 16 bits and is decoded as signed, so one
/// that takes the sum below zero stands for an address in the bank's upper half.
#[inline(always)]
pub fn constant_address(index: u32, offset: i32) -> u32 {
    index.checked_add_signed(offset).unwrap_or(index.wrapping_add_signed(offset) & 0xffff)
}

/// Whether `size` bytes at the offset `at` are aligned, and within a memory of `bytes`.
#[inline(always)]
pub fn fits(at: u32, size: Size, bytes: u32) -> bool {
    (at & (size.bytes - 1) == 0) & (at < (bytes + 1).saturating_sub(size.bytes))
}

/// What is wrong with an access that does not fit a memory that spans `bounds`.
pub fn flaw(address: u64, size: Size, bounds: Range<u64>) -> String {
    match address & u64::from(size.bytes - 1) {
        0 => format!("is outside {:#x}..{:#x}", bounds.start, bounds.end),
        _ => "is misaligned".to_owned(),
    }
}
