//! What the encoder and the decoder must refuse, though nvdisasm lets much of it through.

use pretty_assertions::assert_eq;
use sassafras_isa::Slot::{Result as Out, Source};
use sassafras_isa::{Cause, Control, Instruction, Operand, decode, decode_all, encode, encode_all};
use sassafras_sm::Sm::{self, *};

use crate::{PT, RZ, URZ, bank, imm, neg, op, r, ur};

fn refusal(sm: Sm, instruction: Instruction) -> Option<Cause> {
    encode(sm, &instruction, 0).err().map(|error| error.cause)
}

#[test]
fn constant_operands_end_at_sm100() {
    for &sm in Sm::ALL {
        let expected = (sm.number() >= 100).then_some(Cause::Kind(Source(1)));
        assert_eq!(refusal(sm, op!(Fadd [] r(0); r(1), bank(0, 16))), expected, "on {sm}");
    }
    assert_eq!(refusal(Sm100, op!(Uldc [] ur(4); bank(0, 16))), Some(Cause::Missing(Sm100)));
    assert_eq!(refusal(Sm90, op!(Ldcu [] ur(4); bank(0, 16), URZ)), Some(Cause::Missing(Sm90)));
}

#[test]
fn uniform_registers_vary_by_version() {
    let read = |sm, index| refusal(sm, op!(Mov [] r(0); ur(index)));
    let past = |index| Some(Cause::PastFile { slot: Source(0), reg: ur(index), count: 1 });
    assert_eq!([read(Sm70, 0), read(Sm90, 62), read(Sm90, 63)], [past(0), None, past(63)]);
    assert_eq!([read(Sm100, 79), read(Sm100, 80)], [None, past(80)]);
    assert_eq!(refusal(Sm70, op!(Imnmx [] r(0); r(1), r(2), PT)), Some(Cause::Missing(Sm70)));
}

#[test]
fn no_field_truncates() {
    let fits = |sm, instruction| match refusal(sm, instruction) {
        None => true,
        Some(Cause::Range(_)) => false,
        Some(other) => panic!("{other}"),
    };
    let around = |limit: i64| [-limit - 1, -limit, limit - 1, limit];
    for &sm in Sm::ALL {
        let stores =
            around(1 << 23).map(|offset| fits(sm, op!(Stg [] ; r(2), imm(offset), URZ, r(4))));
        let loads =
            around(1 << 15).map(|offset| fits(sm, op!(Ldc [U8] r(0); bank(3, offset as i32), RZ)));
        assert_eq!([stores, loads], [[false, true, true, false]; 2], "on {sm}");
        assert!(!fits(sm, op!(Ldc [] r(0); bank(3, 1 << 16), RZ)));
        assert!(!fits(sm, op!(Ldc [] r(0); bank(32, 0), RZ)));
        assert!(!fits(sm, op!(Shfl [Down] r(0), PT; r(1), imm(32), imm(31))));
    }
    let atomic = |offset| op!(Atomg [Add Strong Gpu] r(0), PT; r(2), imm(offset), ur(4), r(1));
    assert_eq!(
        around(1 << 22).map(|offset| fits(Sm100, atomic(offset))),
        [false, true, true, false]
    );
    let operands =
        [0x7ffc, 0x8000, 0x1_0000, 2].map(|offset| fits(Sm86, op!(Mov [] r(0); bank(0, offset))));
    assert_eq!(operands, [true, false, false, false]);
}

#[test]
fn vectors_are_aligned_and_inside_their_file() {
    let misaligned = |slot, reg, count| Some(Cause::Misaligned { slot, reg, count });
    assert_eq!(refusal(Sm86, op!(Dadd [] r(1); r(2), r(4))), misaligned(Out(0), r(1), 2));
    assert_eq!(refusal(Sm86, op!(Lds [B128] r(6); r(0), imm(0), URZ)), misaligned(Out(0), r(6), 4));
    assert_eq!(refusal(Sm86, op!(Ald [B96] r(2); imm(0x80), RZ)), misaligned(Out(0), r(2), 3));
    assert_eq!(refusal(Sm86, op!(Ldg [] r(0); r(3), imm(0), URZ)), misaligned(Source(0), r(3), 2));
    assert_eq!(
        refusal(Sm90, op!(Ldg [] r(0); r(2), imm(0), ur(5))),
        misaligned(Source(2), ur(5), 2)
    );
    let past = Cause::PastFile { slot: Out(0), reg: r(254), count: 2 };
    assert_eq!(refusal(Sm86, op!(Dadd [] r(254); r(2), r(4))), Some(past));
}

#[test]
fn illegal_forms_and_modifiers() {
    assert_eq!(refusal(Sm86, op!(Ffma [] r(0); imm(1), r(1), r(2))), Some(Cause::Kind(Source(0))));
    assert_eq!(refusal(Sm86, op!(Ffma [] r(0); r(1), imm(1), ur(2))), Some(Cause::Kind(Source(2))));
    assert_eq!(refusal(Sm86, op!(Fmul [] r(0); r(1), neg(imm(1)))), Some(Cause::Sign(Source(1))));
    assert_eq!(refusal(Sm86, op!(Mov [] r(0); neg(r(1)))), Some(Cause::Sign(Source(0))));
    let carry_without_x = op!(Imad [] r(0), PT; r(1), r(2), r(3), PT);
    assert_eq!(refusal(Sm86, carry_without_x), Some(Cause::NotIdle(Source(3))));
    for wrong in
        [op!(Mov [Sat] r(0); r(1)), op!(Mufu [] r(0); r(1)), op!(Fadd [Rm Rp] r(0); r(1), r(2))]
    {
        assert_eq!(refusal(Sm86, wrong.clone()), Some(Cause::Suffixes(wrong.mods)));
    }
}

#[test]
fn illegal_control_fields() {
    let legal = op!(Fadd [] r(0); r(1), r(2));
    let base = legal.control;
    let wrong = [
        Control { stall: 0, ..base },
        Control { stall: 12, ..base },
        Control { stall: 16, keep_warp: false, ..base },
        Control { write_scoreboard: Some(6), ..base },
        Control { wait_mask: 0x40, ..base },
    ];
    for control in wrong {
        let refusal = refusal(Sm86, Instruction { control, ..legal.clone() });
        assert!(matches!(refusal, Some(Cause::Rule(_))), "{control:?}");
    }
    let mut reusing = legal;
    reusing.sources[0].reuse = true;
    assert_eq!(refusal(Sm86, reusing.clone()), None);
    reusing.control.keep_warp = false;
    assert_eq!(refusal(Sm86, reusing), Some(Cause::Rule("a reuse flag needs bit 109")));
    let mut constant = op!(Mov [] r(0); imm(1));
    constant.sources[0].reuse = true;
    assert_eq!(refusal(Sm86, constant), Some(Cause::Reuse(Source(0))));
}

#[test]
fn the_decoder_refuses_what_no_field_explains() {
    let cause = |word| decode(Sm86, word, 0).unwrap_err().cause;
    let add = encode(Sm86, &op!(Dadd [] r(0); r(2), r(4)), 0).unwrap();
    for bit in [50, 100, 104, 127] {
        assert_eq!(cause(add | 1 << bit), Cause::StrayBits(1 << bit));
    }
    assert_eq!(cause(add | 1 << 16), Cause::Misaligned { slot: Out(0), reg: r(1), count: 2 });
    assert_eq!(cause(0), Cause::UnknownOpcode(0));
    let to_start = encode(Sm86, &op!(Bra [] ; Operand::Target(0), PT), 5).unwrap();
    assert_eq!(cause(to_start), Cause::Range(Source(0)));
}

#[test]
fn errors_name_the_instruction() {
    let program = [op!(Nop [] ;), op!(Dadd [] r(1); r(2), r(4))];
    assert_eq!(
        encode_all(Sm86, &program).unwrap_err().to_string(),
        "instruction 1 (DADD) cannot be encoded: result 0 covers 2 registers from R1, which is misaligned"
    );
    let error = decode_all(Sm86, &[0; 35]).unwrap_err();
    assert_eq!((error.index, error.cause), (2, Cause::Truncated));
}
