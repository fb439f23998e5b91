//! Deep and large shaders: the stack stays shallow, and the code does not grow without bound.

use std::thread;

use sassafras_ir::{Shader, ron};
use sassafras_testkit::exact_outcome;

use crate::cases::workload;
use crate::optimised;

fn list(count: u32, item: impl Fn(u32) -> String) -> String {
    (0..count).map(item).collect()
}

fn shader(blocks: &str) -> Shader {
    let params = r#"[("n", U32), ("data", Ptr), ("out", Ptr)]"#;
    let head = format!(r#"stage: Compute(workgroup: 32), params: {params}, local: [("a", U32)]"#);
    let first = r#"(body: [Store(At("a", 0), LaneId)])"#;
    let last = r#"(name: "end", body: [Store(At("out", LaneId), Load(U32, At("a", 0)))])"#;
    ron::read(&format!("Shader(version: 1, {head}, blocks: [{first}, {blocks} {last}])")).unwrap()
}

const STEP: &str = r#"Store(At("a", 0), Xor(IMul(Load(U32, At("a", 0)), 3), "n"))"#;

/// Loops inside each other, each of which takes its back edge while its counter is below `bound`.
fn nest(depth: u32, bound: &str, hint: &str) -> Shader {
    let opening = list(depth, |d| {
        format!(r#"(end: Jump("in{d}", 0)), (name: "in{d}", params: [("i{d}", U32)], {hint}),"#)
    });
    let closing = list(depth, |up| {
        let d = depth - 1 - up;
        let again = format!(r#"Jump("in{d}", IAdd("i{d}", 1))"#);
        format!(
            r#"(body: [{STEP}], end: If(ULt("i{d}", {bound}), {again}, "out{d}")), (name: "out{d}"),"#
        )
    });
    shader(&format!("{opening} {closing}"))
}

fn size(shader: &Shader) -> usize {
    shader.function.blocks.values().map(|block| block.insts.len()).sum()
}

/// Optimises on a stack that a frame for each level of nesting would overflow.
fn on_a_small_stack(shader: &Shader) -> Shader {
    let shader = shader.clone();
    let thread = thread::Builder::new().stack_size(192 << 10);
    thread.spawn(move || optimised(&shader, |_| true).unwrap()).unwrap().join().unwrap()
}

fn assert_same(before: &Shader, after: &Shader) {
    assert!(
        exact_outcome(before, &workload()).unwrap() == exact_outcome(after, &workload()).unwrap()
    );
}

#[test]
fn loops_nest_a_thousand_deep() {
    for (depth, is_promoted) in [(200, true), (1000, false)] {
        let before = nest(depth, r#"ISub("n", 10)"#, "");
        let after = on_a_small_stack(&before);
        assert_eq!(after.local.variables.is_empty(), is_promoted);
        assert_same(&before, &after);
    }
}

#[test]
fn branches_nest_a_thousand_deep_and_follow_each_other_ten_thousand_times() {
    let test = |d: u32| format!(r#"INe(Load(U32, At("a", 0)), {d})"#);
    let opening =
        list(1000, |d| format!(r#"(end: If({}, "in{d}", "join{d}")), (name: "in{d}"),"#, test(d)));
    let closing = list(1000, |up| format!(r#"(name: "join{}", body: [{STEP}]),"#, 999 - up));
    let row = list(10_000, |d| {
        format!(
            r#"(end: If({}, "arm{d}", "on{d}")), (name: "arm{d}", body: [{STEP}]), (name: "on{d}"),"#,
            test(d)
        )
    });
    let before = shader(&format!("{opening} {closing} {row}"));
    let after = on_a_small_stack(&before);
    assert!(after.function.blocks.len() < 3100, "{} blocks", after.function.blocks.len());
    assert_same(&before, &after);
}

#[test]
fn hints_cannot_make_code_without_bound() {
    // Fully unrolled, this would be 16^30 rounds.
    let after = on_a_small_stack(&nest(30, "15", "hint: Unroll"));
    assert!((256..20_000).contains(&size(&after)), "{} instructions", size(&after));
}
