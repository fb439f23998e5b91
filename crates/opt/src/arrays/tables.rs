//! Local arrays that are really constant tables.
//!
//! If each byte is only ever given one constant, a load finds that constant or an undefined value.
//! So where the stores are does not matter.

use sassafras_ir::limits::MAX_BANK_BYTES;
use sassafras_ir::{Shader, Source, Variable};

use super::Touch;

/// The position of a constant variable with the array's contents, which is added if there is none.
pub(super) fn as_table(
    shader: &mut Shader,
    variable: &Variable,
    touches: &[Touch],
) -> Option<usize> {
    let words = contents(variable, touches)?;
    let has_them = |table: &Variable| {
        let start = table.offset as usize / 4;
        table.bytes as usize == 4 * words.len()
            && shader.constant_data.get(start..start + words.len()) == Some(&words)
    };
    if let Some(known) = shader.constants.variables.iter().position(has_them) {
        return Some(known);
    }
    let end = shader.constants.bytes().next_multiple_of(16) as usize + 4 * words.len();
    (end <= MAX_BANK_BYTES as usize).then(|| {
        let count = shader.constants.variables.len();
        shader.add_constants(variable.name.clone(), &words, variable.pos);
        count
    })
}

fn contents(variable: &Variable, touches: &[Touch]) -> Option<Vec<u32>> {
    let stores = || touches.iter().filter_map(|touch| Some((touch, touch.stored?)));
    let is_fixed = |(touch, data): (&Touch, Source)| touch.stride == 0 && data.value().is_none();
    if variable.bytes > MAX_BANK_BYTES || !stores().all(is_fixed) {
        return None;
    }
    let mut bytes = vec![None; variable.bytes.next_multiple_of(4) as usize];
    for (touch, data) in stores() {
        let Some(bits) = data.constant() else { continue };
        let start = touch.address.checked_sub(variable.offset)? as usize;
        let place = bytes.get_mut(start..start + touch.unit.bytes() as usize)?;
        for (held, byte) in place.iter_mut().zip(bits.to_le_bytes()) {
            if *held.get_or_insert(byte) != byte {
                return None;
            }
        }
    }
    let word =
        |bytes: &[Option<u8>]| u32::from_le_bytes(std::array::from_fn(|at| bytes[at].unwrap_or(0)));
    Some(bytes.chunks(4).map(word).collect())
}
