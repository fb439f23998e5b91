//! Finds the SPIR-V modules that a library embeds.

use std::fs;
use std::io::Read;
use std::path::Path;

use anyhow::Result;
use flate2::bufread::ZlibDecoder;
use sha2::{Digest, Sha256};

const HEADER_BYTES: usize = 20;
const OP_ENTRY_POINT: u32 = 15;
const OP_FUNCTION: u32 = 54;
const OP_FUNCTION_END: u32 = 56;

/// Writes each module in `library` to `out` as `HASH.STAGE.spv`. It may be plain, or in one of Qt's
/// shader packs: a big-endian length, then a zlib stream.
pub fn carve(library: &Path, out: &Path) -> Result<()> {
    let data = fs::read(library)?;
    write_modules(&data, out)?;
    for (at, window) in data.windows(6).enumerate() {
        if let [0, _, _, _, 0x78, 0x9c] = window {
            let mut unpacked = Vec::new();
            if ZlibDecoder::new(&data[at + 4..]).read_to_end(&mut unpacked).is_ok() {
                write_modules(&unpacked, out)?;
            }
        }
    }
    Ok(())
}

fn write_modules(data: &[u8], out: &Path) -> Result<()> {
    for (at, window) in data.windows(8).enumerate() {
        if let [3, 2, 0x23, 7, 0, 0..=6, 1, 0] = window
            && let Some((module, stage)) = module_at(&data[at..])
        {
            fs::write(out.join(format!("{:.8x}.{stage}.spv", Sha256::digest(module))), module)?;
        }
    }
    Ok(())
}

/// The module that `data` starts with, and its stage. It ends with the last of a run of functions.
fn module_at(data: &[u8]) -> Option<(&[u8], &'static str)> {
    let word = |at: usize| Some(u32::from_le_bytes(*data.get(at..)?.first_chunk()?));
    let (mut at, mut end, mut stage) = (HEADER_BYTES, None, None);
    while let Some(first) = word(at) {
        let (opcode, words) = (first & 0xffff, first as usize >> 16);
        if words == 0 || end == Some(at) && opcode != OP_FUNCTION {
            break;
        } else if opcode == OP_ENTRY_POINT {
            stage = match word(at + 4)? {
                0 => Some("vert"),
                4 => Some("frag"),
                5 => Some("comp"),
                _ => None,
            };
        }
        at += 4 * words;
        if opcode == OP_FUNCTION_END {
            end = Some(at);
        }
    }
    Some((data.get(..end?)?, stage?))
}
