//! What differs between SM versions, and what does not fit an instruction's fields.

use sassafras::{Options, Sm};
use sassafras_isa::{INSTRUCTION_BYTES, Instruction, Opcode, Operand, decode_all};
use sassafras_regalloc::Event;
use sassafras_sm::RegFile;

use crate::harness::{Kernel, Ran, budget, datum, every_sm, list, load, store};

fn words(ran: &Ran) -> Vec<u128> {
    let chunks = ran.compiled.code().chunks(INSTRUCTION_BYTES);
    chunks.map(|bytes| u128::from_le_bytes(bytes.try_into().unwrap())).collect()
}

/// The bytes from the end of a `BRA` to its target, read without the decoder.
fn branch_offset(sm: Sm, word: u128) -> i64 {
    let high = ((word << 46) as i128 >> 80) as i64;
    4 * if sm.number() >= 90 { high << 8 | i64::from((word >> 16) as u8) } else { high }
}

#[test]
fn branches_reach_forward_backward_and_themselves_over_any_distance() {
    let mut kernel = Kernel::new(
        r#"(end: If(IEq("n", 77), "forever", Jump("loop", 0, "t"))),
        (name: "forever", end: Jump("forever")),
        (name: "loop", params: [("i", U32), ("x", U32)], end: If(ULt("i", "n"), "long", "done")),
        (name: "long", body: [("y", IAdd("x", 1)), Repeat("k", 150, [Set("y", IMul("y", 3))])],
            end: Jump("loop", IAdd("i", 1), "y")),
        (name: "done", body: [Store(At("out", 0), "x")])"#,
    );
    for sm in every_sm() {
        let ran = kernel.with_n(2).run(Options::new(sm));
        let round = |x: u32| (x + 1).wrapping_mul(3_u32.wrapping_pow(150));
        ran.assert_results(|t| [round(round(t))]);
        let mut offsets = Vec::new();
        for ((at, instruction), word) in (0..).zip(ran.code()).zip(words(&ran)) {
            if let (Opcode::Bra, [first, ..]) = (instruction.opcode, &instruction.sources[..])
                && let Operand::Target(target) = first.operand
            {
                let offset = 16 * (i64::from(target) - at - 1);
                assert_eq!(branch_offset(sm, word), offset, "at {at} in {}", ran.listing());
                offsets.push(offset);
            }
        }
        ran.assert_arose(offsets.contains(&-16));
        ran.assert_arose(
            offsets.iter().any(|&it| it > 2048) && offsets.iter().any(|&it| it < -2048),
        );
    }
}

fn reads_a_bank(instruction: &Instruction) -> bool {
    instruction.sources.iter().any(|source| matches!(source.operand, Operand::Bank { .. }))
}

#[test]
fn only_loads_read_constant_banks_from_sm100_on_even_where_values_are_recomputed() {
    let mut kernel = Kernel::straight(&format!(
        r#"("a", IAdd("t", "n")), ("b", IMul("t", 5)), Store(At("out", 0), ["a", "b"]), {}, {},
        Store(At("out", 1), ["a", "b"]), Store(At("out", 4), IAdd("v[29]", "n"))"#,
        load("v", 30),
        store("v", 30, 5)
    ));
    for sm in every_sm() {
        let ran = kernel.with_n(1000).run(budget(sm, 20));
        ran.assert_arose(ran.fired(Event::Recompute));
        ran.assert_results(|t| [t + 1000, 5 * t, t + 1000, 5 * t, datum(t, 29).wrapping_add(1000)]);
        let is_load = |opcode| matches!(opcode, Opcode::Ldc | Opcode::Ldcu | Opcode::Uldc);
        let folds = ran.code().iter().any(|it| reads_a_bank(it) && !is_load(it.opcode));
        match sm.number() {
            100.. => assert!(!folds, "{}", ran.listing()),
            90.. => {}
            _ => ran.assert_arose(folds),
        }
    }
}

#[test]
fn each_target_uses_the_uniform_registers_that_it_has() {
    let mut kernel = Kernel::straight(&format!(
        r#"("w", IAdd(WorkgroupId(X), "n")), ("u", [{}]),
        Repeat("k", 90, [Store(At("out", "k"), Xor("t", "u[k]"))])"#,
        list(90, |i| format!(r#"IMul("w", {})"#, 2 * i + 3)),
    ));
    for sm in every_sm() {
        let ran = kernel.with_n(5).run(Options::new(sm));
        ran.assert_results(|t| (0..90).map(move |i| t ^ (5 * (2 * i + 3))));
        let expected = match sm.number() {
            70 => 0..=0,
            ..100 => 63..=63,
            _ => 64..=255,
        };
        assert!(expected.contains(&ran.registers(RegFile::UR)), "{}", ran.listing());
    }
}

#[test]
fn an_instruction_that_a_target_lacks_is_made_of_others() {
    let kernel = Kernel::straight(&format!(
        r#"{}, Fence(Device),
        ("all", [UMin("v.x", "v.y"), SMax("v.x", "v.y"), UMulHigh("v.x", "v.y"), FloatBits(UToF("v.x"))]),
        Store(At("out", 0), "all")"#,
        load("v", 2)
    ));
    let runs: Vec<Ran> = every_sm().map(|sm| kernel.run(Options::new(sm))).collect();
    for ran in &runs {
        ran.assert_results(|t| {
            let (a, b) = (datum(t, 0), datum(t, 1));
            let high = (u64::from(a) * u64::from(b)) >> 32;
            [a.min(b), (a as i32).max(b as i32) as u32, high as u32, (a as f32).to_bits()]
        });
    }
    for opcode in [Opcode::Imnmx, Opcode::I2fp, Opcode::Cgaerrbar] {
        let users = runs.iter().filter(|ran| ran.has(opcode)).count();
        assert!((1..runs.len()).contains(&users), "{users} targets use {opcode:?}");
    }
}

/// Multiples of 4 on both sides of each of `edges`.
fn around(edges: &[i32]) -> impl Iterator<Item = i32> {
    edges.iter().flat_map(|edge| [-20, -4, 0, 4].map(|step| edge + step))
}

#[test]
fn address_offsets_that_do_not_fit_go_through_a_register() {
    let (mut folded, mut unfolded) = (0, 0);
    for offset in around(&[-(1 << 23), -(1 << 22), 1 << 22, 1 << 23, 1 << 24]) {
        // `n` takes the offset away again, which the compiler cannot know.
        let mut kernel = Kernel::declaring(
            32,
            r#"shared: [("tile", U32, 32)], local: [("array", U32, 2)],"#,
            &format!(
                r#"(body: [
                ("far", IAdd("out", SignExtend("n"))),
                Store(Shared(IAdd(IMul("t", 4), "n"), {offset}), IAdd("t", 1)),
                Store(Local("n", {offset}), IAdd("t", 2)),
                Store(Global("far", {offset}), Load(U32, At("tile", "t"))),
                ("old", Atomic(Add, Global("far", {offset}), Load(U32, At("array", 0)))),
                Store(At("out", 1), "old"),
                Store(At("out", 2), Load(U32, Global(IAdd("far", U64({offset}))))),
            ])"#
            ),
        );
        for sm in every_sm() {
            let ran = kernel.with_n(-offset as u32).run(Options::new(sm));
            ran.assert_results(|t| [2 * t + 3, t + 1, 2 * t + 3]);
            let field = ran.all(Opcode::Stg).next().unwrap().sources[1].operand;
            *if field == Operand::Imm(offset as u32) { &mut folded } else { &mut unfolded } += 1;
        }
    }
    assert!(folded > 0 && unfolded > 0, "{folded} offsets were folded, and {unfolded} not");
}

#[test]
fn constant_offsets_reach_the_whole_bank() {
    const BANK_WORDS: u32 = 1 << 14;
    for offset in around(&[1 << 15, (1 << 16) - 8]) {
        let mut kernel = Kernel::declaring(
            32,
            &format!(r#"uniforms: [("block", U32, {BANK_WORDS})],"#),
            &format!(
                r#"(body: [Store(At("out", 0), [
                    IAdd("t", Load(U32, Uniform("block", 0, {offset}))),
                    Load(U32, Uniform("block", "n", {offset})),
                    Load(U32, Uniform("block", IMul("t", -4), {offset})),
                    Load(U32, Uniform("block", IAdd("n", 65532), -{offset})),
                ])])"#
            ),
        );
        kernel.workload.uniforms = vec![(0..BANK_WORDS).flat_map(u32::to_le_bytes).collect()];
        for sm in every_sm() {
            let ran = kernel.run(Options::new(sm));
            ran.assert_arose(ran.has(Opcode::Ldc));
            let index = offset as u32 / 4;
            ran.assert_results(|t| [t + index, index, index - t, BANK_WORDS - 1 - index]);
        }
    }
}

#[test]
fn a_double_is_an_immediate_only_if_its_low_word_is_zero() {
    for (literal, fits) in [(0.1_f64, false), (0.5, true)] {
        let kernel = Kernel::straight(&format!(
            r#"Store(At("out", 0), FAdd(ToF64(UToF("t")), F64({literal})))"#
        ));
        for sm in every_sm() {
            let ran = kernel.run(Options::new(sm));
            ran.assert_results(|t| {
                let bits = (f64::from(t) + literal).to_bits();
                [bits as u32, (bits >> 32) as u32]
            });
            let addend = ran.all(Opcode::Dadd).next().unwrap().sources[1].operand;
            assert_eq!(matches!(addend, Operand::Imm(_)), fits, "{}", ran.listing());
        }
    }
}

#[test]
fn an_immediate_leaves_the_first_slot_with_its_meaning() {
    type Reference = fn(u32, u32) -> u32;
    let cases: [(&str, Reference); 12] = [
        (r#"ISub(16, "t")"#, |t, _| 16_u32.wrapping_sub(t)),
        (r#"FToU(FSub(40.0, UToF("t")))"#, |t, _| 40 - t),
        (r#"Select(ULt(16, "t"), "x", 0)"#, |t, x| if 16 < t { x } else { 0 }),
        (r#"Select(UGe(16, "t"), "x", 0)"#, |t, x| if 16 >= t { x } else { 0 }),
        (r#"Select(SLe(-5, "x"), "t", 99)"#, |t, x| if -5 <= x as i32 { t } else { 99 }),
        (r#"Select(FGt(16.0, UToF("t")), "x", 0)"#, |t, x| if 16 > t { x } else { 0 }),
        (r#"Select(FLe(16.0, UToF("t")), "x", 0)"#, |t, x| if 16 <= t { x } else { 0 }),
        (r#"Select(ULt(U64(16), ZeroExtend("t")), "x", 0)"#, |t, x| if 16 < t { x } else { 0 }),
        (r#"Select(ULt("t", 16), 16, "x")"#, |t, x| if t < 16 { 16 } else { x }),
        (r#"Or(And(16, Not("x")), "t")"#, |t, x| 16 & !x | t),
        (r#"And(Xor(16, "t"), Not("x"))"#, |t, x| (16 ^ t) & !x),
        (r#"Shl(16, "t")"#, |t, _| 16 << t),
    ];
    for (expression, reference) in cases {
        let kernel = Kernel::straight(&format!(
            r#"("x", Load(U32, At("data", 0))), Store(At("out", 0), {expression})"#
        ));
        for sm in every_sm() {
            let ran = kernel.run(Options::new(sm));
            ran.assert_results(|t| [reference(t, datum(t, 0))]);
            let numbers = [16, -5_i32 as u32, 16_f32.to_bits(), 40_f32.to_bits()].map(Operand::Imm);
            let takes_it =
                |it: &Instruction| it.sources.iter().any(|it| numbers.contains(&it.operand));
            // A shift cannot swap its operands, so there the number goes to a register.
            let is_swapped = ran.code().iter().any(|it| it.opcode != Opcode::Mov && takes_it(it));
            ran.assert_arose(is_swapped != expression.starts_with("Shl"));
        }
    }
}

#[test]
fn the_end_of_a_kernel_has_the_bits_that_ptxas_gives_it() {
    const EXIT: u128 = 0x000fea0003800000_000000000000794d;
    const NOP: u128 = 0x000fc00000000000_0000000000007918;
    const STOP: u128 = 0x000fc0000383ffff_fffffff000007947;
    const STOP_FROM_SM90: u128 = 0x000fc0000383ffff_fffffffc00fc7947;
    let kernel = Kernel::straight(r#"Store(At("out", 0), "t")"#);
    for sm in every_sm() {
        let ran = kernel.run(Options::new(sm));
        let (words, length) = (words(&ran), ran.compiled.stats().instructions as usize);
        let stop = if sm.number() >= 90 { STOP_FROM_SM90 } else { STOP };
        assert_eq!(words[length - 1..length + 2], [EXIT, stop, NOP], "{sm}");
        let decoded = decode_all(sm, ran.compiled.code()).unwrap();
        assert_eq!(decoded.len(), words.len());
        assert_eq!(sassafras_isa::listing(sm, &decoded[..length]), ran.compiled.listing());
    }
}

#[test]
fn only_sm87_starts_by_clearing_its_barriers_as_ptxas_does() {
    const WITHOUT_CONTROL: u128 = (1 << 105) - 1;
    let passes = (0..15).map(|from| 0x7f55 | (from + 1) << 16 | from << 24 | 1 << 84);
    let expected: Vec<u128> =
        [0xffff_ffff_0000_7956].into_iter().chain(passes).chain([0x0f00_7956]).collect();
    let kernel = Kernel::straight(r#"Store(At("out", 0), "t")"#);
    for sm in every_sm() {
        let ran = kernel.run_scheduled(Options::new(sm));
        let found: Vec<_> = words(&ran).iter().map(|word| word & WITHOUT_CONTROL).collect();
        assert_eq!(found.starts_with(&expected), sm == Sm::Sm87, "{}", ran.listing());
    }
}

#[test]
fn a_compare_and_swap_takes_zero_on_either_side() {
    let kernel = Kernel::straight(
        r#"Store(At("out", 1), Atomic(CompareExchange, At("out", 0), 0, IAdd("t", 1))),
        Store(At("out", 2), Atomic(CompareExchange, At("out", 0), IAdd("t", 1), 0)),
        Store(Global("out", 16), Atomic(CompareExchange, Global("out", 24), U64(0), U64(7)))"#,
    );
    for sm in every_sm() {
        kernel.run(Options::new(sm)).assert_results(|t| [0, 0, t + 1, 0, 0, 0, 7]);
    }
}
