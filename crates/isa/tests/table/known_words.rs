//! All 128 bits of words that are built here from field positions, with no help from the table.

use pretty_assertions::assert_eq;
use sassafras_isa::attribute::{GENERIC, INSTANCE_ID, POSITION, VERTEX_ID};
use sassafras_isa::{Instruction, Operand, Reg, decode, encode, special};
use sassafras_sm::{RegFile, Sm};

use crate::{PT, RZ, URZ, bank, imm, neg, op, r, ur};

/// An unguarded word with a stall of 1, bit 109 and no scoreboards, and each value at its bit.
fn word(code: u128, fields: &[(u32, u128)]) -> u128 {
    let frame = code | 7 << 12 | 1 << 105 | 1 << 109 | 7 << 110 | 7 << 113;
    fields.iter().fold(frame, |word, (at, value)| word | value << at)
}

fn low_bits(value: i64, count: u32) -> u128 {
    value as u128 & ((1 << count) - 1)
}

#[track_caller]
fn check_at(index: u32, versions: &[Sm], instruction: &Instruction, expected: u128, text: &str) {
    assert!(!versions.is_empty());
    for &sm in versions {
        let encoded = encode(sm, instruction, index).unwrap();
        assert_eq!(format!("{encoded:032x}"), format!("{expected:032x}"), "{text} on {sm}");
        assert_eq!(decode(sm, expected, index).as_ref(), Ok(instruction));
        assert_eq!(instruction.display(sm).to_string(), text);
    }
}

#[track_caller]
fn check(versions: &[Sm], instruction: Instruction, expected: u128, text: &str) {
    check_at(0, versions, &instruction, expected, text);
}

/// The versions with numbers from `first` to `last`.
fn between(first: u32, last: u32) -> Vec<Sm> {
    Sm::ALL.iter().copied().filter(|sm| (first..=last).contains(&sm.number())).collect()
}

#[test]
fn the_operand_that_is_not_a_register_takes_the_wide_place() {
    let plain = op!(Ffma [] r(1); r(2), r(3), r(4));
    check(Sm::ALL, plain, 0x000fe200_00000004_00000003_02017223, "FFMA R1, R2, R3, R4");
    let immediate = op!(Ffma [] r(1); r(2), neg(r(3)), imm(0x4000_0000));
    let expected = word(0x423, &[(16, 1), (24, 2), (32, 0x4000_0000), (64, 3), (75, 1)]);
    check(Sm::ALL, immediate, expected, "FFMA R1, R2, -R3, 2");
    let constant = op!(Ffma [] r(1); r(2), neg(bank(3, 0x7ffc)), r(4));
    let expected = word(0xa23, &[(16, 1), (24, 2), (40, 0x1fff), (54, 3), (63, 1), (64, 4)]);
    check(&between(70, 90), constant, expected, "FFMA R1, R2, -c[0x3][0x7ffc], R4");
    let sum = op!(Fadd [] r(1); r(2), imm(0x3fc0_0000));
    check(Sm::ALL, sum, word(0x421, &[(16, 1), (24, 2), (32, 0x3fc0_0000)]), "FADD R1, R2, 1.5");
}

#[test]
fn a_double_immediate_is_the_top_half() {
    let top = (0.1_f64.to_bits() >> 32) as i64;
    let expected = word(0x429, &[(16, 2), (24, 4), (32, top as u128)]);
    check(
        Sm::ALL,
        op!(Dadd [] r(2); r(4), imm(top)),
        expected,
        "DADD R2, R4, 0.099999964237213134766",
    );
}

#[test]
fn branch_offsets_split_at_sm90() {
    // Forward, backward, to itself, and over 1 KiB each way.
    for (index, target) in [(3, 5), (5, 2), (4, 4), (0, 65), (1000, 1), (1, 1 << 20)] {
        let branch = op!(Bra [] ; Operand::Target(target), PT);
        let words = (i64::from(target) - i64::from(index) - 1) * 4;
        let text = format!("BRA {:#x}", target * 16);
        let whole = word(0x947, &[(34, low_bits(words, 48)), (87, 7)]);
        check_at(index, &between(70, 89), &branch, whole, &text);
        let split =
            word(0x947, &[(16, low_bits(words, 8)), (34, low_bits(words >> 8, 48)), (87, 7)]);
        check_at(index, &between(90, 120), &branch, split, &text);
    }
}

#[test]
fn bssy_keeps_its_layout() {
    let set = op!(Bssy [] Reg::new(RegFile::B, 5); Operand::Target(100), PT);
    check(Sm::ALL, set, word(0x945, &[(16, 5), (34, 99 * 4), (87, 7)]), "BSSY B5, 0x640");
}

#[test]
fn the_uniform_zero_register_moves_at_sm100() {
    let copy = |zero| word(0xc02, &[(16, 1), (32, zero), (72, 0xf), (91, 1)]);
    check(&between(75, 90), op!(Mov [] r(1); URZ), copy(63), "MOV R1, URZ");
    check(&between(100, 120), op!(Mov [] r(1); URZ), copy(255), "MOV R1, URZ");
    check(&between(100, 120), op!(Mov [] r(1); ur(63)), copy(63), "MOV R1, UR63");
}

#[test]
fn a_global_load_names_its_descriptor_from_sm80() {
    let load = [(16, 4), (24, 2), (40, 0x80_0000), (72, 1), (73, 5), (81, 7), (84, 1)];
    let plain = op!(Ldg [B64] r(4); r(2), imm(-0x80_0000), URZ);
    check(&between(70, 75), plain, word(0x381, &load) | 7 << 77, "LDG.E.64.SYS R4, [R2+-0x800000]");
    let described = op!(Ldg [B64] r(4); r(2), imm(-0x80_0000), ur(6));
    let expected = word(0x981, &load) | 6 << 32 | 1 << 76 | 3 << 90;
    check(&between(80, 89), described.clone(), expected, "LDG.E.64 R4, [R2.64+-0x800000]");
    check(&between(90, 120), described, expected, "LDG.E.64 R4, desc[UR6][R2.64+-0x800000]");
}

#[test]
fn constants_and_system_registers() {
    let expected = word(0xb82, &[(16, 1), (24, 2), (38, 0x7fff), (54, 3), (73, 0)]);
    check(
        Sm::ALL,
        op!(Ldc [U8] r(1); bank(3, 0x7fff), r(2)),
        expected,
        "LDC.U8 R1, c[0x3][R2+0x7fff]",
    );
    let expected = word(0x7ac, &[(16, 4), (24, 255), (37, 0xfffc), (73, 4), (91, 1)]);
    check(
        &between(100, 120),
        op!(Ldcu [] ur(4); bank(0, 0xfffc), URZ),
        expected,
        "LDCU UR4, c[0x0][0xfffc]",
    );
    let expected = word(0x919, &[(16, 1), (72, 0x26)]);
    check(Sm::ALL, op!(S2r [] r(1); imm(special::CTAID_Y.into())), expected, "S2R R1, SR_CTAID.Y");
}

/// Mesa 26.1's NAK writes these words, control fields apart, for SM70, SM75 and SM86.
#[test]
fn attributes_are_encoded_as_nak_does() {
    let at = |address: u32| imm(address.into());
    let load =
        |to, address, size| word(0x321, &[(16, to), (24, 0xffff), (40, address), (74, size)]);
    check(Sm::ALL, op!(Ald [B128] r(0); at(GENERIC), RZ), load(0, 0x80, 3), "ALD.128 R0, a[0x80]");
    check(Sm::ALL, op!(Ald [B96] r(4); imm(0xb0), RZ), load(4, 0xb0, 2), "ALD.96 R4, a[0xb0]");
    check(Sm::ALL, op!(Ald [] r(4); at(VERTEX_ID), RZ), load(4, 0x2fc, 0), "ALD R4, a[0x2fc]");
    check(Sm::ALL, op!(Ald [] r(5); at(INSTANCE_ID), RZ), load(5, 0x2f8, 0), "ALD R5, a[0x2f8]");
    let store = word(0x322, &[(24, 0xff), (32, 4), (40, 0x70), (64, 0xff), (74, 3)]);
    check(Sm::ALL, op!(Ast [B128] ; at(POSITION), RZ, r(4)), store, "AST.128 a[0x70], R4");
    let interpolate =
        |words, mode| word(0x326, &[(16, 3), (32, 0xff), (64, words), (78, mode), (81, 7)]);
    check(
        Sm::ALL,
        op!(Ipa [Pass] r(3), PT; imm(0x94), RZ),
        interpolate(0x25, 0),
        "IPA.PASS R3, a[0x94]",
    );
    let flat = op!(Ipa [Constant] r(3), PT; imm(0xb0), RZ);
    check(Sm::ALL, flat, interpolate(0x2c, 1), "IPA.CONSTANT R3, a[0xb0]");
    check(Sm::ALL, op!(Kill [] ;), word(0x95b, &[(87, 7)]), "KILL");
}
