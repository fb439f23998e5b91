//! Jumps out of more divergent constructs than there are convergence barriers.

use sassafras::Options;
use sassafras_isa::Opcode;

use crate::harness::{Kernel, budget, every_sm, list};

const DEPTH: u32 = 20;
/// Makes the lanes that run together show in a result.
const COUNT: &str =
    r#"Store(At("out", 1), IAdd(IMul(Load(U32, At("out", 1)), 3), Vote(Ballot, true)))"#;

/// Nested branches, with work after each join and a value that each passes out. The innermost block ends
/// in `innermost`, and the outermost join falls through.
fn nested_branches(innermost: &str) -> String {
    let opening = list(DEPTH, |i| {
        format!(
            r#"(name: "in{i}", body: [("v{i}", IMul("t", {i}))], end: If(UGt("t", {i}), "in{}", Jump("join{i}", 7)))"#,
            i + 1
        )
    });
    let closing = list(DEPTH, |i| {
        let i = DEPTH - 1 - i;
        let end = if i > 0 {
            format!(r#"end: Jump("join{}", IAdd("x{i}", "v{i}"))"#, i - 1)
        } else {
            String::new()
        };
        format!(r#"(name: "join{i}", params: [("x{i}", U32)], body: [{COUNT}], {end})"#)
    });
    format!(r#"{opening}, (name: "in{DEPTH}", body: [{COUNT}], end: {innermost}), {closing}"#)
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
        nested_branches(&innermost),
    )));
}

#[test]
fn one_jump_leaves_twenty_loops() {
    let opening = list(DEPTH, |i| {
        format!(r#"(end: Jump("loop{i}", 0)), (name: "loop{i}", params: [("i{i}", U32)])"#)
    });
    let closing = list(DEPTH, |i| {
        let i = DEPTH - 1 - i;
        format!(
            r#"(name: "latch{i}", body: [{COUNT}], end: If(And(IEq("t", {i}), IEq("i{i}", 0)), Jump("loop{i}", 1), "left{i}")),
            (name: "left{i}")"#
        )
    });
    assert_runs_without_breaks(&Kernel::new(&format!(
        r#"{opening}, (end: If(IEq("i7", 1), "after", "latch{}")), {closing}, (body: [{COUNT}]),
        (name: "after", body: [{COUNT}, Store(At("out", 0), IAdd("i7", "i19"))])"#,
        DEPTH - 1
    )));
}

#[test]
fn a_callee_returns_from_within_twenty_branches() {
    let blocks = nested_branches(&format!(
        r#"If(UGt("t", 25), Return("v9"), Jump("join{}", 1))"#,
        DEPTH - 1
    ));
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
