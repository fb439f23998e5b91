//! Uniform registers where lanes run apart, and where lanes meet again.

use sassafras::Options;
use sassafras_isa::Opcode;
use sassafras_sm::RegFile;

use crate::harness::{Kernel, Ran, budget, every_sm, insts, list, store, uniform_sms, written};

/// Asserts that lanes part, that uniform registers hold values, and that none is written while
/// lanes are apart.
#[track_caller]
fn assert_uniform_writes_are_convergent(ran: &Ran) {
    let function = ran.after("slots");
    let writes_uniform = |inst| written(function, inst).any(|place| place.file.is_uniform());
    let mut divergent = function.blocks.values().filter(|block| block.divergent).peekable();
    // One of the writes is that of the memory descriptor.
    let writes = insts(function).filter(|inst| writes_uniform(inst)).count();
    ran.assert_arose(divergent.peek().is_some() && writes > 1);
    assert!(!divergent.flat_map(|block| &block.insts).any(writes_uniform), "{}", ran.listing());
}

#[test]
fn uniform_arithmetic_in_divergent_arms_uses_general_registers() {
    let mut kernel = Kernel::new(
        r#"(body: [("w", IAdd(WorkgroupId(X), "n"))], end: If(INe(And("t", 1), 0), "odd", "even")),
        (name: "odd", body: [("a", IMul(IAdd(WorkgroupId(X), "w"), 3)), Store(At("out", 0), ["a", "w"])],
            end: Jump("join", "a")),
        (name: "even", body: [("b", Shl(Xor(WorkgroupId(X), "w"), 4)), Store(At("out", 0), ["w", "b"])],
            end: Jump("join", "b")),
        (name: "join", params: [("x", U32)], body: [Store(At("out", 2), IAdd("x", "w"))])"#,
    );
    for sm in uniform_sms() {
        let ran = kernel.with_n(5).run(Options::new(sm));
        assert_uniform_writes_are_convergent(&ran);
        ran.assert_results(|t| if t % 2 == 1 { [15, 5, 20] } else { [5, 80, 85] });
    }
}

#[test]
fn a_lane_that_lags_sees_the_counter_of_its_own_iteration() {
    let kernel = Kernel::new(
        r#"(end: Jump("outer", WorkgroupId(X), 99)),
        (name: "outer", params: [("i", U32), ("best", U32)],
            end: If(ULt("i", 4), Jump("inner", 0), "done")),
        (name: "inner", params: [("j", U32)],
            end: If(ULt("j", "t"), Jump("inner", IAdd("j", 1)), "latch")),
        (name: "latch",
            end: Jump("outer", IAdd("i", 1), Select(IEq(And("j", 3), "i"), "i", "best"))),
        (name: "done", body: [Store(At("out", 0), "best")])"#,
    );
    for sm in uniform_sms() {
        let ran = kernel.run(Options::new(sm));
        assert_uniform_writes_are_convergent(&ran);
        ran.assert_results(|t| [t & 3]);
    }
}

#[test]
fn a_counter_that_is_uniform_in_its_loop_varies_after_it() {
    let kernel = Kernel::new(
        r#"(body: [("w", IAdd(WorkgroupId(X), 1))], end: Jump("loop", 0)),
        (name: "loop", params: [("i", U32)],
            end: If(INe("i", "t"), Jump("loop", IAdd("i", "w")), "done")),
        (name: "done", body: [Store(At("out", 0), IMul("i", "w"))])"#,
    );
    for sm in uniform_sms() {
        let ran = kernel.run(Options::new(sm));
        assert_uniform_writes_are_convergent(&ran);
        ran.assert_results(|t| [t]);
    }
}

#[test]
fn a_phi_of_constants_varies_after_a_divergent_branch() {
    let kernel = Kernel::new(
        r#"(body: [("w", IAdd(WorkgroupId(X), 2))],
            end: If(ULt("t", 9), Jump("join", 3, true), Jump("join", 4, false))),
        (name: "join", params: [("x", U32), ("p", Bool)],
            body: [Store(At("out", 0), [IMul("x", "w"), Select("p", "w", 7)])])"#,
    );
    for sm in uniform_sms() {
        let ran = kernel.run(Options::new(sm));
        assert_uniform_writes_are_convergent(&ran);
        ran.assert_results(|t| if t < 9 { [6, 2] } else { [8, 7] });
    }
}

#[test]
fn spilled_uniform_values_are_read_under_divergence() {
    let mut kernel = Kernel::new(&format!(
        r#"(body: [("w", IAdd(WorkgroupId(X), "n")), ("u", [{}])],
            end: If(INe(And("t", 1), 0), "odd", "join")),
        (name: "odd", body: [Repeat("k", 100, [Store(At("out", "k", 1), IAdd("t", "u[k]"))])]),
        (name: "join", body: [
            ("sum", 0), Repeat("k", 100, [Set("sum", IAdd("sum", "u[k]"))]), {},
        ])"#,
        list(100, |i| format!(r#"IMul("w", {})"#, 2 * i + 3)),
        store("sum", 1, 0),
    ));
    for (sm, max_regs) in uniform_sms().flat_map(|sm| [(sm, 24), (sm, 255)]) {
        let ran = kernel.with_n(5).run(budget(sm, max_regs));
        ran.assert_arose(ran.spilled(RegFile::UR));
        assert_uniform_writes_are_convergent(&ran);
        let values = (0..100).map(|i| 5 * (2 * i + 3));
        ran.assert_results(|t| {
            let stored = values.clone().map(move |u| if t % 2 == 1 { t + u } else { 0 });
            [values.clone().sum()].into_iter().chain(stored)
        });
    }
}

/// The ballot of the lanes that satisfy `holds`.
fn lanes(holds: impl Fn(u32) -> bool) -> u32 {
    (0..32).filter(|&lane| holds(lane)).map(|lane| 1 << lane).sum()
}

#[test]
fn all_lanes_meet_after_a_divergent_break_and_continue() {
    // A thread leaves in round `t & 3`, and one from 16 on skips the middle of each round.
    let blocks = r#"(end: Jump("loop", 0)),
        (name: "loop", params: [("i", U32)], merge: "after", continue: "latch",
            end: If(UGe("t", 16), "skip", "middle")),
        (name: "middle", body: [Store(At("out", 1), Vote(Ballot, true))],
            end: If(IEq("i", And("t", 3)), "after", "latch")),
        (name: "skip", end: If(IEq("i", And("t", 3)), "after", "latch")),
        (name: "latch", body: [Store(At("out", 2), Vote(Ballot, true))],
            end: Jump("loop", IAdd("i", 1))),
        (name: "after", body: [Barrier, Store(At("out", 0), Vote(Ballot, true))])"#;
    let kernel = Kernel::new(blocks);
    for sm in every_sm() {
        let ran = kernel.run(Options::new(sm));
        ran.assert_arose(ran.has(Opcode::Break) && ran.has(Opcode::Bsync));
        ran.assert_results(|t| {
            let stayed = lanes(|lane| lane & 3 >= t & 3);
            [!0, if t < 16 { stayed & 0xffff } else { 0 }, if t & 3 > 0 { stayed } else { 0 }]
        });
    }
}

#[test]
fn a_ballot_sees_only_its_own_arm_and_an_unreachable_block_changes_nothing() {
    let kernel = Kernel::new(
        r#"(body: [("before", Vote(Ballot, true))], end: If(ULt("t", 5), "few", "many")),
        (name: "few", body: [("a", Vote(Ballot, true))], end: Jump("join", "a")),
        (name: "unreachable", end: Jump("join", 0)),
        (name: "many", body: [("b", Vote(Ballot, true))], end: Jump("join", "b")),
        (name: "join", params: [("inside", U32)], body: [
            ("all", ["before", "inside", Vote(Ballot, true)]), Barrier, Store(At("out", 0), "all"),
        ])"#,
    );
    for sm in every_sm() {
        let ran = kernel.run(Options::new(sm));
        ran.assert_arose(ran.has(Opcode::Bsync) && ran.all(Opcode::Vote).count() == 4);
        ran.assert_results(|t| [!0, lanes(|lane| (lane < 5) == (t < 5)), !0]);
    }
}
