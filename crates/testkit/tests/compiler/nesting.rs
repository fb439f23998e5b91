//! Control flow that nests deeper than there are convergence barriers, and far deeper.

use std::thread;

use sassafras::{Options, Sm, compile};
use sassafras_ir::analysis::{Flow, Frequencies};
use sassafras_isa::Opcode;

use crate::harness::{Kernel, budget, every_sm, list, nest};

const DEPTH: u32 = 20;
/// Makes the lanes that run together show in a result.
const COUNT: &str =
    r#"Store(At("out", 1), IAdd(IMul(Load(U32, At("out", 1)), 3), Vote(Ballot, true)))"#;

/// Nested branches, with work after each join and a value that each passes out. The innermost block ends
/// in `innermost`, and the outermost join falls through.
fn nested_branches(depth: u32, innermost: &str) -> String {
    let opening = list(depth, |i| {
        format!(
            r#"(name: "in{i}", body: [("v{i}", IMul("t", {i}))], end: If(UGt("t", {i}), "in{}", Jump("join{i}", 7)))"#,
            i + 1
        )
    });
    let closing = list(depth, |i| {
        let i = depth - 1 - i;
        let end = if i > 0 {
            format!(r#"end: Jump("join{}", IAdd("x{i}", "v{i}"))"#, i - 1)
        } else {
            String::new()
        };
        format!(r#"(name: "join{i}", params: [("x{i}", U32)], body: [{COUNT}], {end})"#)
    });
    format!(r#"{opening}, (name: "in{depth}", body: [{COUNT}], end: {innermost}), {closing}"#)
}

fn assert_runs_without_breaks(kernel: &Kernel) {
    for (sm, max_regs) in every_sm().zip([24, 255].into_iter().cycle()) {
        let ran = kernel.run(budget(sm, max_regs));
        ran.assert_arose(!ran.has(Opcode::Break));
    }
}

#[test]
fn a_break_a_continue_and_a_return_leave_twenty_branches() {
    let stay = format!(r#"Jump("join{}", "i")"#, DEPTH - 1);
    let innermost = format!(
        r#"If(IEq("t", IAdd("i", 22)), Jump("after", "v5"),
            If(IEq("t", 31), Return, If(IEq(And("t", 1), "i"), Jump("latch", "v3"), {stay})))"#
    );
    assert_runs_without_breaks(&Kernel::new(&format!(
        r#"(end: Jump("loop", 0, 1)),
        (name: "loop", params: [("i", U32), ("sum", U32)], merge: "after", continue: "latch"),
        {},
        (end: Jump("latch", "x0")),
        (name: "latch", params: [("y", U32)], body: [{COUNT}],
            end: If(ULt("i", 3), Jump("loop", IAdd("i", 1), IAdd("sum", "y")), Jump("after", "sum"))),
        (name: "after", params: [("z", U32)], body: [Barrier, {COUNT}, Store(At("out", 0), IAdd("z", "i"))])"#,
        nested_branches(DEPTH, &innermost),
    )));
}

/// Nested loops with `inside` as the innermost body. Lane `i` goes round loop `i` a second time.
fn nested_loops(depth: u32, inside: &str) -> String {
    let opening = list(depth, |i| {
        format!(r#"(end: Jump("loop{i}", 0)), (name: "loop{i}", params: [("i{i}", U32)])"#)
    });
    let closing = list(depth, |i| {
        let i = depth - 1 - i;
        format!(
            r#"(name: "latch{i}", body: [{COUNT}], end: If(And(IEq("t", {i}), IEq("i{i}", 0)), Jump("loop{i}", 1), "left{i}")),
            (name: "left{i}")"#
        )
    });
    format!("{opening}, {inside}, {closing}")
}

#[test]
fn linearised_lanes_that_return_do_not_hold_up_a_barrier() {
    for arms in [r#""rest", "gone""#, r#""gone", "rest""#] {
        let kernel = Kernel::new(&format!(
            r#"(end: If(ULt("t", 9), {arms})),
            (name: "rest", body: [Barrier, {COUNT}], end: Return),
            (name: "gone", end: Return)"#
        ));
        every_sm().for_each(|sm| _ = kernel.run(Options::new(sm).skip_pass("breaks")));
    }
}

#[test]
fn one_jump_leaves_twenty_loops() {
    let jump = format!(r#"(end: If(IEq("i7", 1), "after", "latch{}"))"#, DEPTH - 1);
    assert_runs_without_breaks(&Kernel::new(&format!(
        r#"{}, (body: [{COUNT}]),
        (name: "after", body: [{COUNT}, Store(At("out", 0), IAdd("i7", "i19"))])"#,
        nested_loops(DEPTH, &jump)
    )));
}

#[test]
fn a_callee_returns_from_within_twenty_branches() {
    let blocks = nested_branches(
        DEPTH,
        &format!(r#"If(UGt("t", 25), Return("v9"), Jump("join{}", 1))"#, DEPTH - 1),
    );
    let callee = format!(
        r#"functions: [(name: "f", params: [("t", U32), ("out", U64)], results: [U32], blocks: [{blocks}, (end: Return("x0"))])],"#
    );
    let body = format!(r#"(body: [Store(At("out", 0), Call("f", "t", "out")), {COUNT}])"#);
    let kernel = Kernel::declaring(32, &callee, &body);
    for sm in every_sm() {
        let ran = kernel.run(Options::new(sm));
        ran.assert_arose(ran.has(Opcode::Call) && !ran.has(Opcode::Break));
    }
}

/// Branches from whose innermost block some lanes jump to `after`, which must follow.
fn left_branches(depth: u32, innermost_result: &str) -> String {
    let stay = format!(r#"Jump("join{}", {innermost_result})"#, depth - 1);
    nested_branches(depth, &format!(r#"If(IEq(And("t", 3), "skipped"), "after", {stay})"#))
}

/// Puts `blocks`, which end in `done`, after a jump out of twenty branches.
fn after_a_deep_jump(blocks: &str) -> Kernel {
    Kernel::new(&format!(
        r#"(body: [("skipped", 1)]), {}, (name: "after", body: [{COUNT}]), {blocks},
        (name: "done", params: [("z", U32)], body: [{COUNT}, Store(At("out", 0), "z")])"#,
        left_branches(DEPTH, "1")
    ))
}

#[test]
fn a_deep_jump_shares_its_function_with_an_irreducible_loop() {
    // `kept` and `i` are read in rounds of `second` and `third` that do not pass their definition.
    assert_runs_without_breaks(&after_a_deep_jump(
        r#"(end: If(ULt("t", 9), Jump("first", 0), Jump("last", 1))),
        (name: "first", params: [("i", U32)], body: [("kept", IMul(IAdd("i", "t"), 7))],
            end: If(IEq(And("t", 1), 0), Jump("second", 0), Jump("third", 0))),
        (name: "second", params: [("j", U32)],
            end: If(ULt("j", "t"), Jump("third", IAdd("j", 3)), Jump("last", IAdd("i", 1)))),
        (name: "third", params: [("k", U32)], end: Jump("second", IAdd("k", 1)),
            body: [Store(At("out", 2), IAdd(IMul(Load(U32, At("out", 2)), 5), Xor("kept", "i")))]),
        (name: "last", params: [("l", U32)],
            end: If(ULt("l", 3), Jump("first", "l"), Jump("done", "l")))"#,
    ));
}

#[test]
fn a_deep_jump_shares_its_function_with_a_way_back_into_a_finished_loop() {
    // The loop holds `first` and `second`, since they lie before its merge point.
    assert_runs_without_breaks(&after_a_deep_jump(
        r#"(end: Jump("loop", 0)),
        (name: "loop", params: [("i", U32)], merge: "merge",
            end: If(INe("t", IMul("i", 5)), "latch", Jump("first", "i"))),
        (name: "latch", end: If(ULt("i", 3), Jump("loop", IAdd("i", 1)), "merge")),
        (name: "first", params: [("j", U32)], end: Jump("second", IAdd("j", 2))),
        (name: "second", params: [("k", U32)],
            end: If(ULt("k", "t"), Jump("first", "k"), Jump("done", IAdd("k", "i")))),
        (name: "merge", end: If(UGt("t", 20), Jump("second", 7), Jump("done", 99)))"#,
    ));
}

/// Each function has `blocks`, given what it gets from the next, and the kernel calls the first.
fn chain_of_calls(length: u32, blocks: impl Fn(u32, &str) -> String) -> Kernel {
    let functions = list(length, |i| {
        let inner = if i > 0 { format!(r#"Call("f{}", "t", "out")"#, i - 1) } else { "3".into() };
        format!(
            r#"(name: "f{i}", params: [("t", U32), ("out", U64)], results: [U32], blocks: [{}])"#,
            blocks(i, &inner)
        )
    });
    let call = format!(r#"Call("f{}", "t", "out")"#, length - 1);
    let body = format!(r#"(body: [Store(At("out", 0), {call}), {COUNT}])"#);
    Kernel::declaring(32, &format!("functions: [{functions}],"), &body)
}

#[test]
fn a_short_function_has_thousands_of_calls() {
    let callee = r#"functions: [(name: "f", params: [("a", U32)], results: [U32],
        blocks: [(end: Return(IMul("a", 3)))])],"#;
    let body = r#"(body: [("v", "t"), Repeat("i", 20000, [Set("v", IAdd(Call("f", "v"), "i"))]),
        Store(At("out", 0), "v")])"#;
    let ran = Kernel::declaring(32, callee, body).run(Options::new(Sm::Sm86));
    ran.assert_arose(ran.all(Opcode::Call).count() == 20000);
}

#[test]
fn twenty_functions_each_call_the_next_under_divergence() {
    let kernel = chain_of_calls(DEPTH, |i, inner| {
        format!(
            r#"(end: If(INe("t", {i}), Jump("join", {inner}), Jump("join", 1))),
            (name: "join", params: [("x", U32)], body: [{COUNT}], end: Return(IAdd("x", {i})))"#
        )
    });
    for (sm, max_regs) in every_sm().zip([20, 255].into_iter().cycle()) {
        let ran = kernel.run(budget(sm, max_regs));
        ran.assert_arose(ran.all(Opcode::Bsync).count() >= DEPTH as usize);
    }
}

#[test]
fn a_chain_of_functions_leaves_more_branches_than_any_one_of_them() {
    for (length, depth) in [(2, 7), (3, 7), (2, 14), (6, 3), (9, 1)] {
        let kernel = chain_of_calls(length, |i, inner| {
            format!(
                r#"(body: [("skipped", {})]), {}, (body: [Store(At("out", 2), "x0")]),
                (name: "after", body: [{COUNT}], end: Return(IAdd("t", {i})))"#,
                i % 3,
                left_branches(depth, inner)
            )
        });
        for (sm, max_regs) in every_sm().zip([20, 255].into_iter().cycle()) {
            kernel.run(budget(sm, max_regs));
        }
    }
}

#[test]
fn loops_and_branches_nest_a_thousand_deep_on_a_small_stack() {
    for kernel in [nested_loops(1000, "(body: [])"), nest(1000)].map(|it| Kernel::new(&it)) {
        let compile = || compile(&kernel.shader, &Options::new(Sm::Sm86)).unwrap();
        // A frame for each level would overflow this.
        let small = thread::Builder::new().stack_size(256 << 10);
        let compiled = thread::scope(|it| small.spawn_scoped(it, compile).unwrap().join().unwrap());
        let run = sassafras_testkit::simulate(&compiled, &kernel.workload, &Default::default());
        assert!(run.unwrap().outcome == kernel.interpret());
    }
}

#[test]
fn the_weights_of_a_thousand_loops_saturate() {
    let kernel = Kernel::new(&nested_loops(1000, "(body: [])"));
    let function = &kernel.shader.ir().function;
    let flow = Flow::new(function);
    let frequencies = Frequencies::new(function, &flow);
    let headers = flow.loops.order().iter().filter(|&&it| flow.loops.headed_by(it).is_some());
    let weights: Vec<f64> = headers.map(|&header| frequencies.of(header)).collect();
    assert!(weights.len() == 1000 && weights.is_sorted() && weights[0] < weights[1]);
    // A weight of 1 still shows beside the heaviest.
    assert!(weights[999] + 1.0 > weights[999]);
    let compiled = compile(&kernel.shader, &Options::new(Sm::Sm86)).unwrap();
    assert_eq!(compiled.stats().cycles, u64::MAX);
}
