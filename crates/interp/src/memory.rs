//! The contents of memory, a word at a time.

use sassafras_workload::Workload;

/// Memory that starts unwritten. It grows as far as it is written.
#[derive(Default)]
pub(crate) struct Words(Vec<Option<u32>>);

impl Words {
    pub fn clear(&mut self) {
        self.0.clear();
    }

    pub fn get(&self, offset: usize) -> Option<u32> {
        self.0.get(offset / 4).copied().flatten()
    }

    pub fn set(&mut self, offset: usize, word: Option<u32>) {
        self.0.resize(self.0.len().max(offset / 4 + 1), None);
        self.0[offset / 4] = word;
    }
}

/// The memory that threads share and can write.
pub(crate) struct Memory {
    pub buffers: Vec<Vec<u8>>,
    pub shared: Words,
}

impl Memory {
    pub fn new(workload: &Workload) -> Self {
        Self { buffers: workload.buffers.clone(), shared: Words::default() }
    }
}

pub(crate) fn word_at(bytes: &[u8], offset: usize) -> Option<u32> {
    bytes[offset..].first_chunk().copied().map(u32::from_le_bytes)
}
