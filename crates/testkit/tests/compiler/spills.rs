//! More live values than a file has registers.

use sassafras::{Options, Sm};
use sassafras_ir::Op;
use sassafras_isa::Opcode;
use sassafras_regalloc::Event;
use sassafras_sm::RegFile;

use crate::harness::{
    Kernel, budget, datum, every_sm, insts, list, load, nest, store, uniform_sms, written,
};

/// Keeps `live` inputs in registers across `blocks`, and gives them as its first results.
fn live_across(threads: u32, live: u32, blocks: &str) -> Kernel {
    let (load, store) = (load("v", live), store("v", live, 0));
    Kernel::declaring(threads, "", &format!("(body: [{load}]), {blocks}, (body: [{store}])"))
}

fn inputs(live: u32) -> impl Fn(u32) -> Vec<u32> {
    move |t| (0..live).map(|i| datum(t, i)).collect()
}

#[test]
fn every_file_overflows_in_one_kernel() {
    let mut kernel = Kernel::new(&format!(
        r#"(body: [
            ("w", IAdd(WorkgroupId(X), "n")),
            ("u", [{}]), ("up", [{}]), {}, ("p", [{}]),
        ]),
        {},
        (body: [
            ("chosen", [Select("p", "t", 99), Select("up", "w", 99)]),
            {}, {}, Repeat("k", 84, [Store(At("out", "k", 40), IAdd("t", "u[k]"))]),
        ])"#,
        list(84, |i| format!(r#"IMul("w", {})"#, 2 * i + 3)),
        list(10, |i| format!(r#"ULt("w", {})"#, (i * 7) % 10)),
        load("v", 20),
        list(10, |i| format!(r#"ULt("v[{i}]", "v[{}]")"#, i + 1)),
        nest(18),
        store("chosen", 20, 0),
        store("v", 20, 20),
    ));
    for sm in every_sm() {
        let ran = kernel.with_n(5).run(budget(sm, 24));
        for &file in RegFile::ALL.iter().filter(|&&file| file != RegFile::Mem) {
            assert_eq!(ran.spilled(file), sm.registers(file) > 0, "{file:?} in {}", ran.listing());
        }
    }
}

#[test]
fn the_eighth_predicate_spills() {
    for live in [7, 8] {
        let kernel = Kernel::straight(&format!(
            r#"("p", [{}]), ("chosen", Select("p", "t", 99)), {}"#,
            list(live, |i| format!(r#"ULt("t", {})"#, 3 * i + 2)),
            store("chosen", live, 0)
        ));
        let ran = kernel.run(Options::default());
        ran.assert_arose(ran.spilled(RegFile::P) == (live == 8));
        ran.assert_results(|t| (0..live).map(move |i| if t < 3 * i + 2 { t } else { 99 }));
    }
}

#[test]
fn the_seventeenth_barrier_spills() {
    for (depth, sm) in [16, 17].into_iter().flat_map(|it| every_sm().map(move |sm| (it, sm))) {
        let ran = Kernel::new(&nest(depth)).run(Options::new(sm));
        ran.assert_arose(ran.registers(RegFile::B) == 16);
        ran.assert_arose(ran.spilled(RegFile::B) == (depth == 17));
    }
}

#[test]
fn the_declared_count_covers_the_reserve_on_both_sides_of_the_limit() {
    for blocks in [nest(1), nest(17)] {
        let spilled = (12..=26).map(|live| {
            let ran = live_across(32, live, &blocks).run(budget(Sm::Sm86, 24));
            ran.assert_results(inputs(live));
            let declared = ran.compiled.stats().gprs;
            assert!((ran.registers(RegFile::R) + 2..=24).contains(&declared), "{}", ran.listing());
            ran.spilled(RegFile::R)
        });
        let spilled: Vec<bool> = spilled.collect();
        assert!(spilled.starts_with(&[false; 4]) && spilled.ends_with(&[true; 4]), "{spilled:?}");
    }
}

#[test]
fn a_large_workgroup_caps_the_registers() {
    for (threads, cap) in [(1024, 64), (800, 72)] {
        let kernel = live_across(threads, 100, "(body: [Barrier])");
        let ran = kernel.run(budget(Sm::Sm90, 255));
        ran.assert_results(inputs(100));
        assert_eq!(ran.compiled.stats().gprs, cap);
        assert!(ran.compiled.tally()[Event::SpillToMemory] >= u64::from(100 - cap));
    }
}

/// A statement that needs `count` registers of its own, and adds to result 100.
fn crowd(name: &str, count: u32) -> String {
    let add = format!(r#"IAdd(Load(U32, At("out", 100)), "{name}[k]")"#);
    format!(r#"{}, Repeat("k", {count}, [Store(At("out", 100), {add})])"#, load(name, count))
}

#[test]
fn values_survive_nested_loops_of_any_trip_count() {
    for inner_trips in [r#""n""#, r#"And("t", 3)"#] {
        let blocks = format!(
            r#"(end: Jump("outer", 0)),
            (name: "outer", params: [("i", U32)], end: If(ULt("i", "n"), Jump("inner", 0), "done")),
            (name: "inner", params: [("j", U32)],
                end: If(ULt("j", {inner_trips}), "work", Jump("outer", IAdd("i", 1)))),
            (name: "work", body: [{}], end: Jump("inner", IAdd("j", 1))),
            (name: "done")"#,
            crowd("c", 12)
        );
        let mut kernel = live_across(32, 10, &blocks);
        for trips in 0..=2 {
            let ran = kernel.with_n(trips).run(budget(Sm::Sm86, 20));
            ran.assert_arose(ran.spilled(RegFile::R));
            ran.assert_results(inputs(10));
        }
    }
}

#[test]
fn every_lane_that_reloads_has_stored_when_only_one_arm_needs_the_room() {
    for condition in [r#"ULt("t", "n")"#, r#"ULt(16, "n")"#] {
        let blocks = format!(
            r#"(end: If({condition}, "crowded", "join", Weights(1, 100))),
            (name: "crowded", body: [{}]),
            (name: "join")"#,
            crowd("c", 12)
        );
        let mut kernel = live_across(32, 10, &blocks);
        for lanes in [0, 1, 17, 32] {
            let ran = kernel.with_n(lanes).run(budget(Sm::Sm86, 20));
            ran.assert_arose(ran.spilled(RegFile::R) && ran.fired(Event::StoreSunk));
            ran.assert_results(inputs(10));
        }
    }
}

#[test]
fn phis_take_their_values_from_memory_and_leave_them_there() {
    // `v` stays live, so the arm that passes it on must copy from one slot to another.
    let kernel = Kernel::new(&format!(
        r#"(body: [{}], end: If(INe(And("t", 1), 0), Jump("join", "v"), Jump("join", Not("v")))),
        (name: "join", params: [("joined", U32, 24)], body: [{}, {}])"#,
        load("v", 24),
        store("joined", 24, 0),
        store("v", 24, 24)
    ));
    let ran = kernel.run(budget(Sm::Sm86, 20));
    ran.assert_arose(ran.fired(Event::SpilledParam));
    ran.assert_results(|t| {
        let joined = (0..24).map(move |i| if t % 2 == 1 { datum(t, i) } else { !datum(t, i) });
        joined.chain(inputs(24)(t))
    });
}

#[test]
fn spilled_vectors_and_a_private_array_share_the_frame() {
    const ARRAY_WORDS: u32 = 5;
    let blocks = format!(
        r#"(body: [
            ("three", Load(U32x3, At("data", 10))), ("four", Load(U32x4, At("data", 11))),
            Repeat("k", {ARRAY_WORDS}, [Store(At("array", "k"), IAdd("t", "k"))]),
            {},
            Store(At("array", And("t", 3), 1), 77),
            Store(At("out", 0), "four"), Store(At("out", 1), "three"),
            Repeat("k", {ARRAY_WORDS}, [Store(At("out", "k", 7), Load(U32, At("array", "k")))]),
        ])"#,
        crowd("c", 16)
    );
    let kernel =
        Kernel::declaring(32, &format!(r#"local: [("array", U32, {ARRAY_WORDS})],"#), &blocks);
    for sm in every_sm() {
        let ran = kernel.run(budget(sm, 20).skip_pass("shared-spills"));
        ran.assert_arose(ran.fired(Event::WideAccess) && ran.has(Opcode::Stl));
        ran.assert_results(|t| {
            let array = (0..ARRAY_WORDS).map(move |k| if k == t % 4 + 1 { 77 } else { t + k });
            [44, 45, 46, 47, 40, 41, 42].map(|i| datum(t, i)).into_iter().chain(array)
        });
        let function = ran.after("slots");
        let copies = insts(function).filter(|inst| inst.op == Op::Copy);
        let places = copies.flat_map(|inst| written(function, inst));
        let last = places.filter(|place| place.file == RegFile::Mem).max().unwrap();
        assert!(ran.compiled.stats().local_bytes >= 4 * (ARRAY_WORDS + last.index + 1));
    }
}

#[test]
fn a_divergent_loop_keeps_the_uniform_values_that_an_inner_loop_does_not_use() {
    let mut kernel = Kernel::new(
        r#"(body: [
            ("sums", IMul("n", [3, 5, 7, 9, 11, 13, 15, 17, 19])),
            ("odd", INe("sums", [1, 2, 3, 4, 5, 6, 7, 8, 9])),
        ], end: Jump("outer", 0)),
        (name: "outer", params: [("i", U32)], end: If(ULt("i", And("t", 3)), Jump("inner", 0), "done")),
        (name: "inner", params: [("j", U32)], end: If(ULt("j", "t"), Jump("inner", IAdd("j", 1)), "pause")),
        (name: "pause", body: [Repeat("k", 30, [Store(At("out", "k", 10), "j")])], end: Jump("use", 0)),
        (name: "use", params: [("m", U32)], body: [Store(At("out", 9), Select("odd[0]", "m", 5))],
            end: If(ULt("m", "t"), Jump("use", IAdd("m", 1)), Jump("outer", IAdd("i", 1)))),
        (name: "done", body: [Repeat("k", 8, [Store(At("out", "k"), Select("odd[k+1]", "i", 7))])])"#,
    );
    for sm in uniform_sms() {
        let ran = kernel.with_n(1).run(Options::new(sm));
        ran.assert_arose(ran.compiled.tally()[Event::SpillToRegister] > 0);
    }
}

#[test]
fn an_undefined_predicate_does_not_spoil_those_that_are_spilled_beside_it() {
    // Every third is undefined in the lanes that do not load, and those never use it.
    let word = |i: u32| match i % 3 {
        0 => format!(r#""w{i}""#),
        _ => format!(r#"Load(U32, At("data", {i}))"#),
    };
    let loaded = list(24, |i| format!(r#"Load(U32, At("data", {i}))"#));
    let params = list(24, |i| format!(r#"("w{i}", U32)"#));
    let tests = list(24, |i| format!("SLt({}, 0)", word(i)));
    let stores = list(24, |i| {
        let is_known = if i % 3 == 0 { r#""loads""# } else { "true" };
        format!(r#"Store(At("out", {i}), Select({is_known}, Select("p[{i}]", 5, 6), 7))"#)
    });
    let kernel = Kernel::new(&format!(
        r#"(body: [("loads", ULt("t", 9))], end: If("loads", Jump("join", {loaded}), Jump("join", {}))),
        (name: "join", params: [{params}], body: [("p", [{tests}]), {stores}])"#,
        list(24, |_| "Undef(U32)".into())
    ));
    for sm in every_sm() {
        let ran = kernel.run(budget(sm, 64));
        ran.assert_arose(ran.fired(Event::PackedPredicate));
    }
}
