//! Global, shared, local and constant memory.

use std::ops::Range;

use sassafras_workload::{Workload, buffer_address, locate};

use crate::Program;

/// The address just past a thread's local memory.
pub const STACK_TOP: u32 = 0x00ff_fdc0;
/// What bank 0 offers as the global memory descriptor.
pub const DESCRIPTOR: u64 = 0x5a55_afa5_de5c_0001;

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

/// Bytes whose bits are each defined or poison.
#[derive(Clone, Debug, Default)]
pub struct Bytes {
    values: Vec<u8>,
    undefined: Vec<u8>,
}

impl Bytes {
    pub fn poison(len: usize) -> Self {
        Self { values: vec![0; len], undefined: vec![u8::MAX; len] }
    }

    pub fn len(&self) -> usize {
        self.values.len()
    }

    /// The little-endian value of up to four bytes.
    pub fn load(&self, at: usize, len: usize) -> Partial {
        Partial {
            bits: load(&self.values[at..at + len]),
            undefined: load(&self.undefined[at..at + len]),
        }
    }

    /// Stores the low `len` bytes of `value`.
    pub fn store(&mut self, at: usize, len: usize, value: Partial) {
        self.values[at..at + len].copy_from_slice(&value.bits.to_le_bytes()[..len]);
        self.undefined[at..at + len].copy_from_slice(&value.undefined.to_le_bytes()[..len]);
    }

    /// Defines `bytes` at `at`, growing to hold them.
    fn place(&mut self, at: usize, bytes: &[u8]) {
        // Wide loads may reach into the padding after the last byte.
        let len = self.len().max((at + bytes.len()).next_multiple_of(16));
        self.values.resize(len, 0);
        self.undefined.resize(len, u8::MAX);
        self.values[at..at + bytes.len()].copy_from_slice(bytes);
        self.undefined[at..at + bytes.len()].fill(0);
    }
}

/// The little-endian value of up to four bytes.
pub fn load(bytes: &[u8]) -> u32 {
    match bytes.try_into() {
        Ok(word) => u32::from_le_bytes(word),
        Err(_) => bytes.iter().rev().fold(0, |value, &byte| value << 8 | u32::from(byte)),
    }
}

/// The offset of `len` bytes at `address` in a memory that spans `bounds`, or what is wrong with them.
pub fn offset_in(bounds: Range<u64>, address: u64, len: usize) -> Result<usize, String> {
    if address & (len as u64 - 1) != 0 {
        Err("is misaligned".to_owned())
    } else if address < bounds.start || address.saturating_add(len as u64) > bounds.end {
        Err(format!("is outside {:#x}..{:#x}", bounds.start, bounds.end))
    } else {
        Ok((address - bounds.start) as usize)
    }
}

/// The buffer and offset of `len` bytes at `address`, or what is wrong with them.
pub fn find_global(
    buffers: &[Vec<u8>],
    address: u64,
    len: usize,
) -> Result<(usize, usize), String> {
    let (index, _) = locate(address)
        .filter(|&(index, _)| index < buffers.len())
        .ok_or("is outside every buffer")?;
    let start = buffer_address(index);
    let offset = offset_in(start..start + buffers[index].len() as u64, address, len);
    Ok((index, offset.map_err(|flaw| format!("{flaw} (buffer {index})"))?))
}

/// The address of `c[bank][index + offset]`. An offset has 16 bits and is decoded as signed, so one
/// that takes the sum below zero stands for an address in the bank's upper half.
pub fn constant_address(index: u32, offset: i32) -> u32 {
    index.checked_add_signed(offset).unwrap_or(index.wrapping_add_signed(offset) & 0xffff)
}

/// The constant banks, by number. One that is not bound is empty.
pub fn banks(program: &Program, workload: &Workload, sizes: [[u32; 3]; 2]) -> Vec<Bytes> {
    let first_uniform = usize::from(program.first_uniform_bank);
    let mut banks = vec![Bytes::default(); (first_uniform + workload.uniforms.len()).max(256)];
    banks[0] = driver_bank(program, workload, sizes);
    for &(bank, bytes) in &program.constants {
        banks[usize::from(bank)].place(0, bytes);
    }
    for (bank, block) in banks[first_uniform..].iter_mut().zip(&workload.uniforms) {
        bank.place(0, block);
    }
    banks
}

fn driver_bank(program: &Program, workload: &Workload, [workgroup, grid]: [[u32; 3]; 2]) -> Bytes {
    let layout = program.sm.cuda();
    let mut bank = Bytes::default();
    if program.has_cuda_constants() {
        bank.place(layout.workgroup_size.into(), workgroup.map(u32::to_le_bytes).as_flattened());
        bank.place(layout.grid_size.into(), grid.map(u32::to_le_bytes).as_flattened());
        bank.place(layout.stack_pointer.into(), &STACK_TOP.to_le_bytes());
        if let Some(at) = layout.global_descriptor {
            bank.place(at.into(), &DESCRIPTOR.to_le_bytes());
        }
    }
    for (offset, bytes) in workload.laid_out_args() {
        bank.place(program.param_offset as usize + offset, &bytes);
    }
    bank
}
