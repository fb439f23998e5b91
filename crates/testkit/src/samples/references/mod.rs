//! What each sample should compute, written from the definition of its problem and with no threads.

mod compute;
mod crypto;
mod graphics;
mod path_tracer;

pub(super) use compute::{
    attention, fft, histogram, mandelbrot, matmul, nbody, prefix_sum, queens, reduce, saxpy,
    softmax,
};
pub(super) use crypto::{chacha20, keccak, sha256};
pub(super) use graphics::{pbr, skinning};
pub(super) use path_tracer::path_tracer;
use sassafras_ir::Shader;
use sassafras_workload::{Arg, Outcome, Texture, Workload};

pub(super) type Reference = fn(&mut Memory);

/// A workload by the names in its shader, and the outcome so far. A wrong name or kind panics.
pub(super) struct Memory<'a> {
    shader: &'a Shader,
    workload: &'a Workload,
    pub outcome: Outcome,
}

impl<'a> Memory<'a> {
    pub fn new(shader: &'a Shader, workload: &'a Workload) -> Self {
        let textures = workload.textures.iter().map(|texture| texture.bytes.clone()).collect();
        let outcome = Outcome { buffers: workload.buffers.clone(), outputs: Vec::new(), textures };
        Self { shader, workload, outcome }
    }

    fn arg(&self, name: &str) -> Arg {
        let position = self.shader.params.iter().position(|param| param.name == name);
        self.workload.args[position.unwrap_or_else(|| panic!("`{name}` is no parameter"))]
    }

    fn word(&self, name: &str) -> u32 {
        let Arg::Bits32(bits) = self.arg(name) else { panic!("`{name}` is no word") };
        bits
    }

    fn size(&self, name: &str) -> usize {
        self.word(name) as usize
    }

    fn float(&self, name: &str) -> f32 {
        f32::from_bits(self.word(name))
    }

    fn buffer(&self, name: &str) -> usize {
        let Arg::Buffer(index) = self.arg(name) else { panic!("`{name}` is no buffer") };
        index
    }

    /// The buffer as it was before the run.
    fn bytes(&self, name: &str) -> &'a [u8] {
        &self.workload.buffers[self.buffer(name)]
    }

    fn words(&self, name: &str) -> Vec<u32> {
        words(self.bytes(name))
    }

    fn floats(&self, name: &str) -> Vec<f32> {
        floats(self.bytes(name))
    }

    fn uniform(&self, name: &str) -> Vec<f32> {
        let position = self.shader.uniforms.iter().position(|block| block.name == name);
        floats(&self.workload.uniforms[position.unwrap_or_else(|| panic!("`{name}` is no block"))])
    }

    fn texture(&self, name: &str) -> &'a Texture {
        let Arg::Texture(index) = self.arg(name) else { panic!("`{name}` is no texture") };
        &self.workload.textures[index]
    }

    /// Overwrites the start of a buffer.
    fn store_bytes(&mut self, name: &str, bytes: impl IntoIterator<Item = u8>) {
        let (index, bytes) = (self.buffer(name), Vec::from_iter(bytes));
        self.outcome.buffers[index][..bytes.len()].copy_from_slice(&bytes);
    }

    fn store_words(&mut self, name: &str, words: impl IntoIterator<Item = u32>) {
        self.store_bytes(name, words.into_iter().flat_map(u32::to_le_bytes));
    }

    fn store_floats(&mut self, name: &str, floats: impl IntoIterator<Item = f32>) {
        self.store_words(name, floats.into_iter().map(f32::to_bits));
    }
}

fn words(bytes: &[u8]) -> Vec<u32> {
    bytes.as_chunks().0.iter().copied().map(u32::from_le_bytes).collect()
}

fn floats(bytes: &[u8]) -> Vec<f32> {
    words(bytes).into_iter().map(f32::from_bits).collect()
}
