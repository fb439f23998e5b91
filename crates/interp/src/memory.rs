//! The contents of memory.

use sassafras_workload::{Textures, Workload};

/// Memory that starts unwritten. It grows as far as it is written.
#[derive(Default)]
pub(crate) struct Bytes(Vec<Option<u8>>);

impl Bytes {
    pub fn clear(&mut self) {
        self.0.clear();
    }

    /// The number in `len` bytes, if all are defined.
    pub fn get(&self, offset: usize, len: usize) -> Option<u64> {
        let mut bytes = self.0.get(offset..offset + len)?.iter().rev();
        bytes.try_fold(0, |high, &byte| Some(high << 8 | u64::from(byte?)))
    }

    pub fn set(&mut self, offset: usize, len: usize, bits: Option<u64>) {
        self.0.resize(self.0.len().max(offset + len), None);
        for (at, byte) in self.0[offset..][..len].iter_mut().enumerate() {
            *byte = bits.map(|bits| bits.to_le_bytes()[at]);
        }
    }
}

/// The memory that threads share.
pub(crate) struct Memory {
    pub buffers: Vec<Vec<u8>>,
    pub textures: Textures,
    pub shared: Bytes,
    /// The gaps between them are undefined.
    pub params: Bytes,
}

impl Memory {
    pub fn new(workload: &Workload) -> Self {
        let mut params = Vec::new();
        for (offset, bytes) in workload.laid_out_args() {
            params.resize(offset, None);
            params.extend(bytes.into_iter().map(Some));
        }
        let (buffers, textures) = (workload.buffers.clone(), Textures::new(workload));
        Self { buffers, textures, shared: Bytes::default(), params: Bytes(params) }
    }

    pub fn param_bytes(&self) -> u64 {
        self.params.0.len() as u64
    }
}

pub(crate) fn little_endian(bytes: &[u8]) -> u64 {
    bytes.iter().rev().fold(0, |high, &byte| high << 8 | u64::from(byte))
}
