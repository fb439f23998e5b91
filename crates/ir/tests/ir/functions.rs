//! Functions, calls and branch weights, in text and under the verifier.

use sassafras_ir::limits::MAX_CALLEES;
use sassafras_ir::ron::{read, write};
use sassafras_ir::{Block, Builder, Op, Problem, Shader, Stage, Type, verify};
use sassafras_sm::RegFile;

fn shader(functions: &str, blocks: &str) -> Result<Shader, Problem> {
    read(&format!(
        r#"Shader(version: 1, stage: Fragment, params: [("x", U32)], functions: [{functions}], blocks: [{blocks}])"#
    ))
}

/// A function with no arguments that calls each of `callees`.
fn calling(name: &str, callees: &[&str]) -> String {
    let calls: String = callees.iter().map(|callee| format!(r#"Call("{callee}"),"#)).collect();
    format!(r#"(name: "{name}", blocks: [(body: [{calls}])]),"#)
}

const SCALE: &str = r#"(name: "scale", params: [("x", F32x2), ("by", F32)], results: [F32x2, Bool],
    blocks: [(end: Return(FMul("x", "by"), FLt("by", 0.0)))]),"#;

#[test]
fn callees_come_before_their_callers() {
    let functions =
        [calling("a", &["c", "b"]), calling("b", &["c"]), calling("c", &[]), calling("d", &[])];
    let shader = shader(&functions.concat(), r#"(body: [Call("a")])"#).unwrap();
    let names: Vec<_> = shader.callees.iter().map(|callee| &callee.name).collect();
    assert_eq!(names, ["c", "b", "a", "d"]);
    assert_eq!(shader.callees[2].function.calls(Block::ENTRY).collect::<Vec<_>>(), [0, 1]);
    assert_eq!(shader.function.calls(Block::ENTRY).collect::<Vec<_>>(), [2]);
}

#[test]
fn calls_and_weights_read_back() {
    let blocks = r#"(body: [(["u", "v", "flipped"], Call("scale", [1.0, 2.0], UToF("x")))],
        end: If("flipped", Discard, Return, Weights(1, 99)))"#;
    let text = write(&shader(SCALE, blocks).unwrap());
    let again = read(&text).unwrap();
    assert_eq!(write(&again), text);
    assert_eq!(again.callees[0].params().collect::<Vec<_>>(), [Type::F32; 3]);
    assert_eq!(again.callees[0].results, [Type::F32, Type::F32, Type::Bool]);
    assert_eq!(again.function.blocks[Block::ENTRY].weights, Some([1, 99]));
}

#[test]
fn mistakes_are_named() {
    let cycle = [calling("a", &["b"]), calling("b", &["c"]), calling("c", &["b"])].concat();
    let voting = r#"(name: "votes", blocks: [(body: [("v", Vote(Any, true))])]),"#.to_owned()
        + &calling("f", &["votes"]);
    let two_entries = r#"(end: If(IEq("x", 0), "a", "b")), (name: "a", body: [Call("f")]), (name: "b", end: Jump("a"))"#;
    let cases = [
        (&*cycle, "()", "but `b` calls `c`, which calls `b`"),
        (&calling("a", &["a"]), "()", "but `a` calls `a`"),
        (&calling("a", &[]).repeat(2), "()", "two functions are named `a`"),
        (SCALE, r#"(body: [Call("scald")])"#, "did you mean `scale`?"),
        (SCALE, "(body: [Call])", "expected a name in double quotes"),
        (SCALE, r#"(body: [Call("scale", 1.0)])"#, "`scale` takes 2 values, but gets 1"),
        (SCALE, r#"(body: [Call("scale", 1.0, "x")])"#, "expected F32, but `x` is U32"),
        (r#"(name: "f", results: [U32], blocks: [()])"#, "()", "`f` returns 1 value, but gets 0"),
        (
            r#"(name: "f", blocks: [(end: Discard)])"#,
            "()",
            "only the shader's own blocks can discard",
        ),
        (r#"(name: "f", blocks: [])"#, "()", "a function needs at least one block"),
        (r#"(name: "f", blocks: [(params: [("p", U32)])])"#, "()", "in the function's `params`"),
        (
            r#"(name: "f", params: [("p", U64, 7)], blocks: [()])"#,
            "()",
            "takes 14 words; the limit is 12",
        ),
        (
            r#"(name: "f", results: [F32x4, F32x4, F32x4, Bool], blocks: [()])"#,
            "()",
            "returns 13 words",
        ),
        (&voting, two_entries, "the function called here involves other lanes"),
        ("", "(end: If(true, Return, Return, (1, 2)))", "expected `Weights(then, else)`"),
    ];
    for (functions, blocks, wanted) in cases {
        let problem = shader(functions, blocks).unwrap_err();
        assert!(problem.to_string().contains(wanted) && problem.pos.is_some(), "{problem}");
    }
    shader(&calling("f", &[]), two_entries).unwrap();
}

#[test]
fn a_chain_of_functions_may_be_as_long_as_the_limit() {
    let chain = |length: usize| {
        let link = |at: usize| calling(&format!("f{at}"), &[&*format!("f{}", at - 1); 2]);
        shader(&((1..length).rev().map(link).collect::<String>() + &calling("f0", &[])), "()")
    };
    assert_eq!(chain(MAX_CALLEES).unwrap().callees[0].name, "f0");
    assert!(chain(MAX_CALLEES + 1).unwrap_err().message.contains("the limit is 1024"));
}

#[test]
fn the_verifier_checks_built_calls() {
    let finding = |body: fn(&mut Builder), call: fn(&mut Builder)| {
        let mut builder = Builder::new("test", Stage::Vertex);
        builder.begin_callee();
        let param = builder.block_param(Block::ENTRY, Type::U32);
        body(&mut builder);
        builder.ret(&[param.into()]);
        builder.end_callee("f", vec![Type::U32]);
        call(&mut builder);
        builder.ret(&[]);
        verify(&builder.finish()).err().map(|problem| problem.message).unwrap_or_default()
    };
    let call: fn(&mut Builder) = |builder| _ = builder.call(0, &[1_u32.into()]);
    assert_eq!(finding(|_| {}, call), "");
    assert_eq!(finding(call, |_| {}), "`f` calls a function that does not come before it");
    assert_eq!(
        finding(|_| {}, |builder| _ = builder.call(0, &[true.into()])),
        "operand 1 of the call of `f` must be U32, but it is Bool"
    );
    assert_eq!(
        finding(|_| {}, |builder| _ = builder.emit(Op::Call(0), Type::U32, 2, &[1_u32.into()])),
        "the call of `f` needs 1 result, but has 2"
    );
}

#[test]
fn a_dump_keeps_what_allocation_adds() {
    let clobbers: String = (3..255).map(|at| format!(r#", Fixed("r{at}", {at})"#)).collect();
    let dump = format!(
        r#"Shader(version: 1, unstable: (form: Spilled, footprint: ["R255"]), stage: Vertex,
        functions: [(name: "f", results: [U32], footprint: ["P2", "R9"], blocks: [
            (name: "entry", divergent: true, body: [([Fixed("r0", 0)], "Enter", [])], end: Return(Fixed(7, 2), ["r0", 0])),
        ])],
        blocks: [
            (name: "entry", splits: true, body: [
                (["r0"], "=S2R", [0]),
                ([Fixed("r2", 2){clobbers}], "Call.0", []),
                (["p1"], "TestBit.5", ["r2"]),
                (["r300"], "PackBit.3", [Tied("r0", 0), "p1"]),
            ], end: If("p1", "a", "b", Weights(3, 4))),
            (name: "a", end: Return),
            (name: "b", end: Return),
        ])"#
    );
    let shader = read(&write(&read(&dump).unwrap())).unwrap();
    let (function, entry) = (&shader.function, &shader.function.blocks[Block::ENTRY]);
    let ops: Vec<_> = entry.insts[1..4].iter().map(|inst| (inst.op, inst.recomputable)).collect();
    assert_eq!(ops, [Op::Call(0), Op::TestBit(5), Op::PackBit(3)].map(|op| (op, false)));
    assert!(entry.insts[0].recomputable && entry.splits);
    assert_eq!((entry.weights, function.results(&entry.insts[1]).len()), (Some([3, 4]), 253));
    let footprints = shader
        .functions()
        .map(|function| [RegFile::R, RegFile::P].map(|file| function.footprint[file]));
    assert_eq!(footprints.collect::<Vec<_>>(), [[9, 2], [255, 0]]);

    let writes_uniform = dump.replace(r#""Enter", [])"#, r#""Enter", []), (["ur1"], "Copy", [1])"#);
    assert!(read(&writes_uniform).unwrap_err().message.contains("under divergence"));
}
