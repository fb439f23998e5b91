use sassafras_isa::{Mod, Opcode, Operand, Reg};
use sassafras_sim::FaultKind::{Illegal, Memory, Poison};
use sassafras_sm::RegFile;

use crate::assemble::*;

const UNWRITTEN: Reg = r(7);

#[test]
fn poison_spreads_through_arithmetic_to_a_store() {
    let body = |is_right| vec![add(RESULT, THREAD, if is_right { THREAD } else { UNWRITTEN })];
    only_when_right(body, [0, 2, 4, 6], Poison);
}

#[test]
fn poison_in_one_lane_names_that_lane() {
    let select = op(Opcode::Sel, &[], &[RESULT], &[THREAD.into(), UNWRITTEN.into(), p(0).into()]);
    assert_eq!(results(&[below(p(0), THREAD, 4), select.clone()]), [0, 1, 2, 3]);
    let fault = fault(&[below(p(0), THREAD, 3), select]);
    assert_eq!((fault.kind, fault.site.unwrap().lane), (Poison, 3));
}

#[test]
fn poison_faults_at_an_address_and_a_branch() {
    let address = fault(&[load(Opcode::Lds, RESULT, UNWRITTEN, 0)]);
    assert_eq!(address.message, "the address is undefined");
    let branch = fault(&[below(p(0), UNWRITTEN, 1), bra(2).when(p(0))]);
    assert_eq!(branch.message, "the guard is undefined");
}

#[test]
fn poison_passes_through_shared_memory() {
    let body = |is_right| {
        vec![
            store(Opcode::Sts, RZ, 0, if is_right { RZ } else { UNWRITTEN }),
            load(Opcode::Lds, r(4), RZ, 0).signals_write(0),
            mov(RESULT, r(4)).waits(0),
        ]
    };
    only_when_right(body, [0; 4], Poison);
}

#[test]
fn exclusive_ors_swap_poison_without_spreading_it() {
    assert_eq!(results(&[xor(RESULT, UNWRITTEN, UNWRITTEN)]), [0; 4]);
    let (a, b) = (r(4), UNWRITTEN);
    let body = |is_right| {
        let swap = [mov(a, THREAD), xor(a, a, b), xor(b, a, b), xor(a, a, b)];
        [&swap[..], &[mov(RESULT, if is_right { b } else { a })]].concat()
    };
    only_when_right(body, [0, 1, 2, 3], Poison);
}

#[test]
fn predicates_and_uniform_registers_swap_poison_too() {
    let (a, b) = (p(0), p(1));
    let flip =
        |to| op(Opcode::Plop3, &[], &[to, PT], &[a.into(), b.into(), PT.into(), imm(0x3c), imm(0)]);
    let body = |is_right| {
        let pick = op(
            Opcode::Sel,
            &[],
            &[RESULT],
            &[THREAD.into(), imm(9), if is_right { b } else { a }.into()],
        );
        vec![below(a, THREAD, 2), flip(a), flip(b), flip(a), pick]
    };
    only_when_right(body, [0, 1, 9, 9], Poison);

    let [a, b] = [0, 1].map(|index| Reg::new(RegFile::UR, index));
    let always = Reg::zero(RegFile::UP);
    let flip = |to| {
        op(
            Opcode::Lop3,
            &[],
            &[to, always],
            &[a.into(), b.into(), URZ.into(), imm(0x3c), not(always)],
        )
    };
    let body = |is_right| {
        vec![mov(b, imm(7)), flip(a), flip(b), flip(a), mov(RESULT, if is_right { a } else { b })]
    };
    only_when_right(body, [7; 4], Poison);
}

#[test]
fn an_undefined_predicate_spoils_only_its_own_bit_of_a_spilled_word() {
    let logic = |to, from: Reg, table, bits| {
        op(Opcode::Lop3, &[], &[to, PT], &[from.into(), imm(bits), RZ.into(), imm(table), not(PT)])
    };
    let body = |is_right| {
        vec![
            logic(r(4), THREAD, 0xfc, 0),
            logic(r(4), r(4), 0xfc, 0b100).when(p(3)),
            // It changes places with a word that is wholly undefined, and is then spilled.
            xor(r(4), r(4), UNWRITTEN),
            xor(UNWRITTEN, r(4), UNWRITTEN),
            mov(r(5), UNWRITTEN),
            mov(r(6), Operand::Bank { bank: 0, offset: SM.cuda().stack_pointer.into() }),
            store(Opcode::Stl, r(6), -4, r(5)),
            load(Opcode::Ldl, r(4), r(6), -4).signals_write(0),
            logic(RESULT, r(4), 0xc0, if is_right { 0b11 } else { 0b111 }).waits(0),
        ]
    };
    only_when_right(body, [0, 1, 2, 3], Poison);
}

#[test]
fn logic_follows_poison_bit_by_bit() {
    let logic = |to, from: Reg, table, bits| {
        op(Opcode::Lop3, &[], &[to, PT], &[from.into(), imm(bits), RZ.into(), imm(table), not(PT)])
    };
    let (or, and) = (0xfc, 0xc0);
    let body = |is_right| {
        vec![
            logic(r(4), UNWRITTEN, or, 0b110),
            logic(RESULT, r(4), and, if is_right { 0b10 } else { 0b11 }),
        ]
    };
    only_when_right(body, [2; 4], Poison);
}

#[test]
fn the_two_reserved_registers_are_out_of_bounds() {
    let body = |is_right| vec![mov(r(8 - u8::from(is_right)), THREAD), mov(RESULT, THREAD)];
    only_when_right(body, [0, 1, 2, 3], Illegal);
}

#[test]
fn accesses_are_aligned_and_in_bounds() {
    let constant = |offset| mov(RESULT, Operand::Bank { bank: 0, offset });
    for (access, lane, flaw) in [
        (load(Opcode::Ldg, RESULT, ADDRESS, 2), 0, "is misaligned"),
        (load(Opcode::Ldg, RESULT, ADDRESS, 4), 3, "is outside"),
        (load(Opcode::Ldg, RESULT, ADDRESS, -4), 0, "is outside"),
        (
            load(Opcode::Ldg, r(4), ADDRESS, 0).edit(|it| it.mods = Mod::B64.into()),
            1,
            "is misaligned",
        ),
        (store(Opcode::Sts, RZ, 16, THREAD), 0, "is outside"),
        (store(Opcode::Stl, RZ, 0, THREAD), 0, "is outside"),
        (constant(0x400), 0, "is outside"),
    ] {
        let fault = fault(&[access]);
        assert!(fault.kind == Memory && fault.message.contains(flaw), "{fault}");
        assert_eq!(fault.site.unwrap().lane, lane);
    }
}

#[test]
fn a_distance_is_taken_in_its_type_and_added() {
    let distances = |mods: &[Mod], from: i32| {
        let sources = [THREAD.into(), imm(from as u32), THREAD.into()];
        results(&[op(Opcode::Vabsdiff, mods, &[RESULT, PT], &sources)])
    };
    assert_eq!(distances(&[], 2), [2, 2, 2, 4]);
    assert_eq!(distances(&[], -1), [1, 3, 5, 7]);
    assert_eq!(distances(&[Mod::U32], -1), [u32::MAX; 4]);
    assert_eq!(distances(&[], i32::MIN), [0, 2, 4, 6].map(|more| (1 << 31) + more));
}

#[test]
fn floats_keep_denormals_unless_flushed_and_have_one_nan() {
    let sum = |mods: &[Mod], a, b| {
        results(&[mov(r(4), imm(a)), op(Opcode::Fadd, mods, &[RESULT], &[r(4).into(), imm(b)])])[0]
    };
    assert_eq!(sum(&[], 1, 2), 3);
    assert_eq!(sum(&[Mod::Ftz], 1, 2), 0);
    assert_eq!(sum(&[Mod::Rp], 0x3f80_0000, 1), 0x3f80_0001);
    assert_eq!(sum(&[], 0xffc0_1234, 0), 0x7fff_ffff);
    assert_eq!(sum(&[Mod::Sat], 0xffc0_1234, 0), 0);
}

#[test]
fn transcendentals_flush_denormals_and_take_turns() {
    let of = |function, argument: f32| {
        let mufu = op(Opcode::Mufu, &[function], &[r(4)], &[imm(argument.to_bits())]);
        f32::from_bits(results(&[mufu.signals_write(0), mov(RESULT, r(4)).waits(0)])[0])
    };
    assert_eq!(of(Mod::Sin, 0.25), 1.0);
    assert_eq!(of(Mod::Cos, 0.5), -1.0);
    assert_eq!(of(Mod::Rcp, -1e-38), f32::NEG_INFINITY);
    assert_eq!(of(Mod::Ex2, -130.0), 0.0);
}
