//! Every row, with varied operands. In a debug build the encoder also asserts that no fields overlap.

use std::collections::HashSet;

use pretty_assertions::assert_eq;
use sassafras_isa::{
    Instruction, Opcode, decode, decode_all, decode_loosely, encode, encode_all, examples,
};
use sassafras_sm::Sm;
use strum::VariantArray;

fn varied(sm: Sm, per_row: usize) -> Vec<Instruction> {
    let mut random = fastrand::Rng::with_seed(7);
    examples(sm, per_row, &mut || random.u32(..))
}

#[test]
fn every_row_decodes_to_what_was_encoded() {
    let mut seen = HashSet::new();
    for &sm in Sm::ALL {
        let instructions = varied(sm, 60);
        let decoded = decode_all(sm, &encode_all(sm, &instructions).unwrap()).unwrap();
        assert_eq!(decoded.len(), instructions.len());
        for (decoded, original) in decoded.iter().zip(&instructions) {
            assert_eq!(decoded, original, "on {sm}");
            seen.insert(original.opcode);
        }
    }
    assert_eq!(seen.len(), Opcode::VARIANTS.len());
}

#[test]
fn no_bit_is_ignored() {
    for sm in [Sm::Sm70, Sm::Sm86, Sm::Sm90, Sm::Sm120] {
        for instruction in varied(sm, 2) {
            let word = encode(sm, &instruction, 0).unwrap();
            for bit in 0..128 {
                let Ok(other) = decode(sm, word ^ 1 << bit, 0) else { continue };
                assert_ne!(other, instruction, "bit {bit} on {sm}");
                assert!(!other.display(sm).to_string().contains("illegal"));
            }
        }
    }
}

#[test]
fn loose_decoding_agrees_and_overlooks_a_stray_bit() {
    const UNUSED_BIT: u128 = 1 << 127;
    for sm in [Sm::Sm75, Sm::Sm86] {
        for instruction in varied(sm, 4) {
            let word = encode(sm, &instruction, 0).unwrap();
            assert_eq!(decode_loosely(sm, word, 0).unwrap(), instruction);
            assert!(decode(sm, word | UNUSED_BIT, 0).is_err());
            let loose = decode_loosely(sm, word | UNUSED_BIT, 0).unwrap();
            assert_eq!((loose.control, loose.pipe()), (instruction.control, instruction.pipe()));
        }
        assert!(decode_loosely(sm, 0, 0).is_err());
    }
}

#[test]
fn malformed_instructions_are_refused_without_a_panic() {
    let mut random = fastrand::Rng::with_seed(11);
    let pool = varied(Sm::Sm120, 10);
    let mut refused = 0;
    for original in &pool {
        let (mut mixed, donor) = (original.clone(), &pool[random.usize(..pool.len())]);
        for (source, &other) in mixed.sources.iter_mut().zip(&donor.sources) {
            *source = if random.bool() { other } else { *source };
        }
        let sm = Sm::ALL[random.usize(..Sm::ALL.len())];
        match encode(sm, &mixed, 0) {
            Ok(word) => assert_eq!(decode(sm, word, 0).as_ref(), Ok(&mixed), "on {sm}"),
            Err(_) => refused += usize::from(!mixed.display(sm).to_string().is_empty()),
        }
    }
    assert!((pool.len() / 4..pool.len()).contains(&refused), "{refused} were refused");
}
