//! Stalls, scoreboards and reuse flags in compiled code, and the order of memory accesses.

use std::collections::BTreeSet;

use sassafras::Options;
use sassafras_isa::{Instruction, Mods, Opcode, Operand, Reg, Slot};
use sassafras_sm::RegFile;
use sassafras_workload::Arg;

use crate::harness::{Kernel, Ran, budget, datum, every_sm, load, store};

fn covers(first: Reg, count: u8, reg: Reg) -> bool {
    first.file == reg.file && reg.index.wrapping_sub(first.index) < count
}

fn reads(instruction: &Instruction, reg: Reg) -> bool {
    instruction.reads().any(|read| covers(read.reg, read.count, reg))
}

fn writes(instruction: &Instruction, reg: Reg) -> bool {
    instruction.writes().any(|write| covers(write.reg, write.count, reg))
}

fn waits_on(instruction: &Instruction, scoreboard: Option<u8>) -> bool {
    scoreboard.is_some_and(|scoreboard| instruction.control.wait_mask >> scoreboard & 1 == 1)
}

/// The last comparison's first reader, and the cycles from the one to the other.
fn comparison_reader(ran: &Ran) -> (&Instruction, u32) {
    let first = ran.code().iter().rposition(|it| it.opcode == Opcode::Isetp).unwrap();
    let code = &ran.code()[first..];
    let reader = code.iter().position(|it| reads(it, code[0].results[0])).unwrap();
    (&code[reader], code[..reader].iter().map(|it| u32::from(it.control.stall)).sum())
}

#[test]
fn a_comparison_is_further_from_a_guard_than_from_an_operand() {
    let guard = Kernel::straight(r#"When(ULt("t", 9), Store(At("out", 0), "t"))"#);
    let branch = Kernel::new(
        r#"(end: If(ULt("t", 9), "store", Return)), (name: "store", body: [Store(At("out", 0), "t")])"#,
    );
    let operand = Kernel::straight(r#"Store(At("out", 0), Select(ULt("t", 9), "t", 0))"#);
    for sm in every_sm() {
        for (kernel, is_guard, cycles) in
            [(&guard, true, 12..=15), (&branch, true, 12..=15), (&operand, false, 4..=6)]
        {
            let ran = kernel.run(Options::new(sm));
            ran.assert_results(|t| [if t < 9 { t } else { 0 }]);
            let (reader, distance) = comparison_reader(&ran);
            ran.assert_arose(reader.reads().any(|read| read.slot == Slot::Guard) == is_guard);
            assert!(cycles.contains(&distance), "{distance} cycles in {}", ran.listing());
        }
    }
}

/// The instructions that branches lead to, each with whether its branch goes backward.
fn branch_targets(ran: &Ran) -> impl Iterator<Item = (&Instruction, bool)> {
    ran.code().iter().enumerate().filter_map(|(at, it)| match it.sources.first()?.operand {
        Operand::Target(to) if it.opcode == Opcode::Bra => {
            Some((&ran.code()[to as usize], to as usize <= at))
        }
        _ => None,
    })
}

#[test]
fn a_load_at_the_bottom_of_a_loop_is_waited_for_at_the_top() {
    let mut kernel = Kernel::new(
        r#"(end: Jump("loop", 0, "t", 0)),
        (name: "loop", params: [("i", U32), ("x", U32), ("sum", U32)],
            body: [("more", IAdd("sum", "x")), ("next", Load(U32, At("data", "i"))), ("j", IAdd("i", 1))],
            end: If(ULe("j", "n"), "bottom", "done")),
        (name: "bottom", end: Jump("loop", "j", "next", "more")),
        (name: "done", body: [Store(At("out", 0), "more")])"#,
    );
    for sm in every_sm() {
        let ran = kernel.with_n(3).run(Options::new(sm));
        ran.assert_results(|t| [(0..3).fold(t, |sum, i| sum.wrapping_add(datum(t, i)))]);
        let scoreboard = ran.all(Opcode::Ldg).next().unwrap().control.write_scoreboard;
        ran.assert_arose(branch_targets(&ran).any(|(top, back)| back && waits_on(top, scoreboard)));
    }
}

/// Asserts that a branch leads straight to a guard whose comparison comes just before that branch,
/// and that the stalls between them cover the latency.
#[track_caller]
fn assert_stalls_across_a_branch(ran: &Ran, backward: bool) {
    let code = ran.code();
    let distance = code.iter().enumerate().find_map(|(at, branch)| {
        let Operand::Target(to) = branch.sources.first()?.operand else { return None };
        let guard = code[to as usize].guard.reg;
        // On some targets the branch's own condition is copied from the uniform datapath in between.
        let comparison = (at.saturating_sub(2)..at).find(|&it| writes(&code[it], guard))?;
        let stalls = code[comparison..=at].iter().map(|it| it.control.stall);
        (branch.opcode == Opcode::Bra && (to as usize <= at) == backward)
            .then(|| stalls.sum::<u8>())
    });
    ran.assert_arose(distance.is_some());
    assert!(distance >= Some(12), "{}", ran.listing());
}

#[test]
fn a_comparison_at_the_bottom_of_a_loop_is_far_enough_from_a_guard_at_the_top() {
    let mut kernel = Kernel::new(
        r#"(end: Jump("loop", IAdd("t", 1), ULt("t", 0))),
        (name: "loop", params: [("i", U32), ("low", Bool)],
            body: [When("low", Store(At("out", 0), "i"))], end: If(ULt("i", "n"), "bottom", Return)),
        (name: "bottom", body: [("j", IAdd("i", 1))], end: Jump("loop", "j", ULt("j", 9)))"#,
    );
    for sm in every_sm() {
        let ran = kernel.with_n(20).run(Options::new(sm));
        ran.assert_results(|t| [if t < 7 { 8 } else { 0 }]);
        assert_stalls_across_a_branch(&ran, true);
    }
}

#[test]
fn the_shorter_arm_of_a_diamond_sets_the_stall_and_the_wait() {
    // The short arm is an empty block, and only the long one waits for the load itself.
    let mut kernel = Kernel::new(
        r#"(body: [("far", INe("n", 0)), ("x", Load(U32, At("data", 0))), ("low", ULt("t", 9))],
            end: If("far", "long", "empty")),
        (name: "empty", end: Jump("join")),
        (name: "long", body: [Repeat("k", 8, [Store(At("out", "k", 1), IMul("x", "k"))])]),
        (name: "join", body: [When("low", Store(At("out", 0), "x"))])"#,
    );
    for (sm, far) in every_sm().flat_map(|sm| [(sm, 0), (sm, 1)]) {
        let ran = kernel.with_n(far).run(Options::new(sm));
        ran.assert_results(|t| [if t < 9 { datum(t, 0) } else { 0 }]);
        let scoreboard = ran.all(Opcode::Ldg).next().unwrap().control.write_scoreboard;
        ran.assert_arose(
            branch_targets(&ran)
                .any(|(join, _)| !join.guard.reg.is_zero() && waits_on(join, scoreboard)),
        );
        assert_stalls_across_a_branch(&ran, false);
    }
}

/// Whether some `opcode` is followed by an instruction that waits on its `scoreboard` only in order to
/// overwrite the register that `operand` picks.
fn is_overwritten_after_a_wait(
    ran: &Ran,
    opcode: Opcode,
    operand: impl Fn(&Instruction) -> (Operand, Option<u8>),
) -> bool {
    let mut starts = (0..ran.code().len()).filter(|&at| ran.code()[at].opcode == opcode);
    starts.any(|at| {
        let (Operand::Reg(reg), scoreboard) = operand(&ran.code()[at]) else { return false };
        let next = ran.code()[at + 1..].iter().find(|it| waits_on(it, scoreboard));
        next.is_some_and(|next| writes(next, reg))
    })
}

#[test]
fn the_data_and_the_address_of_a_store_are_overwritten_only_after_a_wait() {
    // There are enough stores for a register to be used again.
    let data =
        Kernel::straight(r#"Repeat("k", 12, [Store(At("out", "k"), IMul("t", IAdd("k", 5)))])"#);
    let address = Kernel::straight(r#"Repeat("k", 12, [Store(At("out", Xor("t", "k")), "t")])"#);
    for sm in every_sm() {
        for (kernel, source) in [(&data, 3), (&address, 0)] {
            let ran = kernel.run(Options::new(sm));
            ran.assert_arose(is_overwritten_after_a_wait(&ran, Opcode::Stg, |store| {
                (store.sources[source].operand, store.control.read_scoreboard)
            }));
        }
    }
}

#[test]
fn the_unused_result_of_a_load_is_overwritten_only_after_a_wait() {
    let kernel = Kernel::straight(
        r#"("v", Load(U32x4, At("inputs", "t"))),
        ("w", IMul("t", [3, 5, 7, 9, 11, 13, 15, 17])),
        Repeat("k", 8, [Store(At("out", "k"), Xor("w[k]", "v.w"))])"#,
    );
    for sm in every_sm() {
        // With registers to spare, those of the unused results are left alone.
        let ran = kernel.run(budget(sm, 15));
        ran.assert_results(|t| (0..8).map(move |k| datum(0, 4 * t + 3) ^ (t * (2 * k + 3))));
        ran.assert_arose(is_overwritten_after_a_wait(&ran, Opcode::Ldg, |load| {
            (Operand::Reg(load.results[0]), load.control.write_scoreboard)
        }));
    }
}

#[test]
fn a_spilled_register_is_reused_only_after_its_store_has_read_it() {
    let kernel = Kernel::straight(&format!("{}, {}", load("v", 30), store("v", 30, 0)));
    for sm in every_sm() {
        let ran = kernel.run(budget(sm, 20).skip_pass("shared-spills"));
        ran.assert_arose(is_overwritten_after_a_wait(&ran, Opcode::Stl, |store| {
            (store.sources[3].operand, store.control.read_scoreboard)
        }));
    }
}

#[test]
fn twenty_loads_share_six_scoreboards() {
    let kernel = Kernel::straight(&format!(
        r#"{}, Repeat("k", 20, [Store(At("out", "k"), "v[19-k]")])"#,
        load("v", 20)
    ));
    for sm in every_sm() {
        let ran = kernel.run(budget(sm, 64));
        ran.assert_results(|t| (0..20).rev().map(move |i| datum(t, i)));
        let early = ran.code().iter().take_while(|it| it.opcode != Opcode::Stg);
        let loads: Vec<_> = early.filter(|it| it.opcode == Opcode::Ldg).collect();
        let scoreboards: BTreeSet<_> = loads.iter().map(|it| it.control.write_scoreboard).collect();
        ran.assert_arose(loads.len() == 20 && scoreboards.len() >= 5);
    }
}

#[test]
fn stalls_fit_their_field_and_are_never_zero() {
    // The longest latencies are those from a comparison to a guard, and out of the uniform datapath.
    let kernel = Kernel::straight(
        r#"("w", IAdd(WorkgroupId(X), "n")), When(ULt("w", 9), Store(At("out", 0), IAdd("w", 1))),
        When(ULt("t", 9), Store(At("out", 1), Vote(Ballot, ULt("t", 3))))"#,
    );
    for sm in every_sm() {
        let ran = kernel.run(Options::new(sm));
        let mut stalls = ran.code().iter().map(|it| it.control.stall);
        ran.assert_arose(stalls.clone().any(|stall| stall >= 12));
        assert!(stalls.all(|stall| (1..=15).contains(&stall)), "{}", ran.listing());
    }
}

#[test]
fn a_register_that_is_rewritten_has_no_reuse_flag() {
    // Each step reads `x` and `y` through the same slots as the one before, and rewrites `x`.
    let kernel = Kernel::straight(
        r#"("x", Load(U32, At("data", 0))), ("y", Load(U32, At("data", 1))),
        Repeat("k", 6, [Set("x", IMul("x", "y"))]), Store(At("out", 0), "x"), Store(At("out", 1), "y")"#,
    );
    for sm in every_sm() {
        let ran = kernel.run(Options::new(sm));
        ran.assert_results(|t| [datum(t, 0).wrapping_mul(datum(t, 1).wrapping_pow(6))]);
        let in_place = |it: &&Instruction| it.sources[0].operand == Operand::Reg(it.results[0]);
        let steps: Vec<_> =
            ran.all(Opcode::Imad).filter(|it| it.mods == Mods::NONE).filter(in_place).collect();
        ran.assert_arose(steps.len() >= 4 && steps.iter().any(|it| it.sources[1].reuse));
        assert!(steps.iter().all(|it| !it.sources[0].reuse), "{}", ran.listing());
    }
}

#[test]
fn a_load_after_a_barrier_sees_the_store_of_another_warp() {
    let kernel = Kernel::declaring(
        64,
        r#"shared: [("tile", U32, 64)],"#,
        r#"(body: [Repeat("k", 2, [
            Store(At("tile", "t"), Load(U32, At("data", "k"))), Barrier,
            Store(At("out", "k"), Load(U32, At("tile", Xor("t", 33)))), Barrier,
        ])])"#,
    );
    for sm in every_sm() {
        let ran = kernel.run(Options::new(sm));
        ran.assert_arose(ran.all(Opcode::Lds).count() == 2 && ran.has(Opcode::Bar));
        ran.assert_results(|t| [datum(t ^ 33, 0), datum(t ^ 33, 1)]);
    }
}

#[test]
fn a_load_sees_a_store_through_another_pointer_to_the_same_buffer() {
    let mut kernel = Kernel::straight(
        r#"("before", Load(U32, At("data", 0))), Store(At("out", 0), IAdd("t", 1)),
        ("after", Load(U32, At("data", 0))), Store(At("out", 1), "before"), Store(At("out", 2), "after")"#,
    );
    kernel.workload.args[1] = Arg::Buffer(0);
    for sm in every_sm() {
        let ran = kernel.run(Options::new(sm));
        ran.assert_arose(ran.all(Opcode::Ldg).count() == 2);
        ran.assert_results(|t| [t + 1, 0, t + 1]);
    }
}

#[test]
fn a_load_stays_behind_its_bounds_check() {
    // The index of every thread from 2 on is past the end of the buffer.
    let mut kernel = Kernel::new(
        r#"(body: [("i", IMul("t", 4000))], end: If(ULt("i", "n"), "inside", Jump("join", 7))),
        (name: "inside", end: Jump("join", Load(U32, At("inputs", "i")))),
        (name: "join", params: [("x", U32)], body: [Store(At("out", 0), "x")])"#,
    );
    for sm in every_sm() {
        let ran = kernel.with_n(4096).run(Options::new(sm));
        ran.assert_arose(ran.has(Opcode::Ldg) && ran.registers(RegFile::P) > 0);
        ran.assert_results(|t| [if t < 2 { datum(0, 4000 * t) } else { 7 }]);
    }
}
