use sassafras_isa::{Arg, Instruction, Mod, Opcode, Reg, Sign};
use sassafras_sim::FaultKind;

use crate::assemble::*;

/// 2.0 above 1.5.
const HALVES: u32 = 0x4000_3e00;

fn signed(reg: Reg, sign: Sign) -> Arg {
    Arg { sign, ..reg.into() }
}

/// What `instruction` makes of `input` in R4.
fn result(input: u32, instruction: Instruction) -> u32 {
    results(&[mov(r(4), imm(input)), instruction.signals_write(0), mov(RESULT, RESULT).waits(0)])[0]
}

#[test]
fn swizzles_and_signs_apply_to_both_halves() {
    let add = |mods: &[Mod], a, b| result(HALVES, op(Opcode::Hadd2, mods, &[RESULT], &[a, b]));
    let (plain, upper) = (r(4).into(), signed(r(4), Sign::HIGH));
    assert_eq!(add(&[], plain, upper), 0x4400_4300);
    assert_eq!(add(&[], signed(r(4), Sign::NEG | Sign::LOW), plain), 0x3800_0000);
    assert_eq!(add(&[Mod::Sat], plain, imm(0xc400_bc00)), 0x0000_3800);
    assert_eq!(add(&[Mod::F32], not(RZ), upper), 2f32.to_bits());
}

#[test]
fn half_denormals_are_kept_unless_flushed() {
    let double = |mods: &[Mod]| {
        result(0x8001_0002, op(Opcode::Hmul2, mods, &[RESULT], &[r(4).into(), imm(0x4000_4000)]))
    };
    assert_eq!([double(&[]), double(&[Mod::Ftz])], [0x8002_0004, 0x8000_0000]);
}

#[test]
fn conversions_pick_their_half_and_saturate() {
    let convert =
        |opcode, mods: &[Mod], input| result(input, op(opcode, mods, &[RESULT], &[r(4).into()]));
    assert_eq!(convert(Opcode::F2f, &[Mod::F32, Mod::FromF16, Mod::B2], HALVES), 2f32.to_bits());
    assert_eq!(convert(Opcode::F2f, &[Mod::F16, Mod::FromF32, Mod::Rz], 1e9_f32.to_bits()), 0x7bff);
    assert_eq!(convert(Opcode::F2i, &[Mod::F16, Mod::Ceil], HALVES), 2);
    assert_eq!(convert(Opcode::F2i, &[Mod::U16], 1e9_f32.to_bits()), 0xffff);
    assert_eq!(convert(Opcode::I2f, &[Mod::F16, Mod::S8, Mod::B1], 0xfe00), 0xc000);
    let pack = op(Opcode::F2fp, &[], &[RESULT], &[r(4).into(), imm(1.5_f32.to_bits())]);
    assert_eq!(result(2f32.to_bits(), pack), HALVES);
}

#[test]
fn each_side_of_a_dot_product_has_its_own_sign() {
    let sources = [r(4).into(), r(4).into(), RZ.into()];
    let dot = |mods: &[Mod]| result(0x0002_00ff, op(Opcode::Idp, mods, &[RESULT], &sources)) as i32;
    assert_eq!(
        [dot(&[]), dot(&[Mod::SignedA]), dot(&[Mod::SignedA, Mod::SignedB])],
        [65029, -251, 5]
    );
}

#[test]
fn a_double_needs_both_its_stall_and_its_scoreboard() {
    let body = |stall, waits: bool| {
        let sum = op(Opcode::Dadd, &[], &[r(4)], &[RZ.into(), imm(0x4000_0000)]);
        vec![sum.signals_write(0).stall(stall), mov(RESULT, r(5)).waits(if waits { 0 } else { 1 })]
    };
    only_when_right(
        |right| body(if right { 10 } else { 9 }, true),
        [0x4000_0000; 4],
        FaultKind::Stall,
    );
    only_when_right(|right| body(10, right), [0x4000_0000; 4], FaultKind::Scoreboard);
}

#[test]
fn a_derivative_needs_its_whole_quad() {
    // NAK's fine derivative along y, of the thread's number. The guard leaves out the last lane.
    let body = |is_whole: bool| {
        let exchange =
            op(Opcode::Shfl, &[Mod::Bfly], &[r(5), PT], &[r(4).into(), imm(2), imm(0x1c03)]);
        let difference =
            op(Opcode::Fswzadd, &[], &[RESULT], &[r(5).into(), r(4).into(), imm(0x5a)]);
        vec![
            op(Opcode::I2fp, &[], &[r(4)], &[THREAD.into()]),
            mov(RESULT, imm(0)),
            below(p(0), THREAD, if is_whole { 4 } else { 3 }),
            exchange.signals_write(0),
            difference.waits(0).when(p(0)),
        ]
    };
    only_when_right(body, [2f32.to_bits(); 4], FaultKind::Poison);
}
