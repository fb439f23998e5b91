//! SHA-256, SHA3-256 and ChaCha20, by RustCrypto's implementations.

use chacha20::ChaCha20;
use chacha20::cipher::{KeyIvInit, StreamCipher, StreamCipherSeek};
use sha2::{Digest, Sha256};
use sha3::Sha3_256;

use super::Memory;

pub fn sha256(memory: &mut Memory) {
    hash::<Sha256>(memory, size_of::<u32>());
}

pub fn keccak(memory: &mut Memory) {
    hash::<Sha3_256>(memory, size_of::<u64>());
}

/// The stride counts words of `word_bytes`.
fn hash<Hash: Digest>(memory: &mut Memory, word_bytes: usize) {
    let messages = memory.bytes("messages").chunks(word_bytes * memory.size("stride"));
    let sized = messages.zip(memory.words("lengths")).take(memory.size("n"));
    let digests = sized.flat_map(|(message, length)| Hash::digest(&message[..length as usize]));
    memory.store_bytes("digests", digests);
}

pub fn chacha20(memory: &mut Memory) {
    let mut data = memory.bytes("data")[..64 * memory.size("blocks")].to_vec();
    let mut cipher = ChaCha20::new(memory.bytes("key").into(), memory.bytes("nonce").into());
    cipher.seek(64 * u64::from(memory.word("counter")));
    cipher.apply_keystream(&mut data);
    memory.store_bytes("data", data);
}
