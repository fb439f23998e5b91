//! Operands that cover several registers, and results that nothing reads.

use sassafras::{Options, Sm};
use sassafras_isa::{Mod, Opcode};
use sassafras_sm::RegFile;

use crate::harness::{Kernel, budget, datum, every_sm, insts, load, store};

#[test]
fn one_value_fills_several_slots_of_a_vector() {
    let kernel = Kernel::straight(&format!(
        r#"{}, Store(At("out", 0), ["v.x", "v.x", "v.y", "v.x"]), Store(At("out", 4), "v.x")"#,
        load("v", 2)
    ));
    let ran = kernel.run(Options::default());
    ran.assert_results(|t| [0, 0, 1, 0, 0].map(|i| datum(t, i)));
    ran.assert_arose(ran.all(Opcode::Stg).any(|store| store.mods.has(Mod::B128)));
    assert!(ran.compiled.stats().copies >= 2);
}

#[test]
fn one_instruction_reads_a_pair_in_both_orders() {
    let kernel = Kernel::straight(
        r#"("a", Low("out")), ("b", High("out")), Store(At("out", 0), ["b", "a"])"#,
    );
    let ran = kernel.run(Options::default());
    let function = ran.after("select");
    ran.assert_arose(insts(function).any(|inst| {
        matches!(function.uses(inst).collect::<Vec<_>>()[..], [a, b, c, d] if (a, b) == (d, c))
    }));
}

#[test]
fn results_that_nothing_reads_leave_their_neighbours_alone() {
    // Around the limit, so that the dead results have no free registers to fall into.
    for live in 10..=18 {
        let kernel = Kernel::straight(&format!(
            r#"{}, ("wide", Load(U32x4, At("data", 8))),
            ("high", UMulHigh("v[0]", "wide.w")),
            ("low", Low(Element(U64(5), "v[1]", "v[2]"))),
            ("odd", ULt("v[3]", "v[4]")),
            ("moved", Shuffle(Xor, "v[5]", 1)),
            ("all", ["wide.w", "high", "low", Select("odd", "moved", 7), "v"]), {}"#,
            load("v", live),
            store("all", 4 + live, 0)
        ));
        for sm in every_sm() {
            let ran = kernel.run(budget(sm, 20));
            ran.assert_arose(ran.all(Opcode::Ldg).any(|load| load.mods.has(Mod::B128)));
            ran.assert_arose(ran.has(Opcode::Shfl) && ran.registers(RegFile::R) == 18);
            ran.assert_results(|t| {
                let v = |i| datum(t, i);
                let high = ((u64::from(v(0)) * u64::from(v(35))) >> 32) as u32;
                let chosen = if v(3) < v(4) { datum(t ^ 1, 5) } else { 7 };
                let made = [v(35), high, v(1).wrapping_mul(v(2)).wrapping_add(5), chosen];
                made.into_iter().chain((0..live).map(move |i| datum(t, i)))
            });
        }
    }
}

#[test]
fn a_guarded_load_keeps_the_old_value_in_the_other_lanes() {
    for live in [1, 12, 13, 14, 30] {
        let kernel = Kernel::straight(&format!(
            r#"("old", Load(U32x2, At("data", 20))), ("odd", INe(And("t", 1), 0)), {},
            ("x", When("odd", Load(U32, At("data", 50)), 1)),
            ("y", When("odd", Load(U32x2, At("data", 30)), "old.yx")), {},
            ("all", ["x", "y", "old"]), {}"#,
            load("v", live),
            store("v", live, 5),
            store("all", 5, 0),
        ));
        let ran = kernel.run(budget(Sm::Sm86, 20));
        let guarded = ran.all(Opcode::Ldg).filter(|load| !load.guard.reg.is_zero());
        ran.assert_arose(guarded.count() == 2 && ran.spilled(RegFile::R) == (live > 1));
        ran.assert_results(|t| match [50, 60, 61, 40, 41].map(|i| datum(t, i)) {
            loaded if t % 2 == 1 => loaded,
            [.., a, b] => [1, b, a, a, b],
        });
    }
}
