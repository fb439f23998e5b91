//! Each mistake is refused at its place, which an `@` marks in the text, and with its cause.

use sassafras_ir::ron::{MAX_NESTING, read};
use sassafras_ir::{Pos, ProblemKind};

use super::{with_blocks, with_body};

#[track_caller]
fn refused(marked: &str, expected: &str) -> ProblemKind {
    let before = marked.split_once('@').expect("a mark").0;
    let column = before.rsplit('\n').next().unwrap().chars().count() + 1;
    let pos = Pos::new(before.matches('\n').count() as u32 + 1, column as u32);
    let problem = read(&marked.replace('@', "")).expect_err(marked);
    assert!(problem.to_string().contains(expected), "{problem}\nfor {marked}");
    assert_eq!(problem.pos, pos, "{problem}\nfor {marked}");
    problem.kind
}

#[test]
fn syntax() {
    for (text, expected) in [
        ("@", "expected a value, but found the end of the file"),
        ("Shader(version: 1 @stage: Vertex)", "expected `,` or `)`, but found `s`"),
        ("Shader(\n  blocks: [\n@)", "expected a value, but found `)`"),
        ("Shader(blocks: [(), @", "`]` would close what starts at 1:16"),
        ("Shader(name: @\"open,\n\"x\")", "not closed on its line"),
        ("Shader(name: @\"\\q\")", "this string is malformed"),
        ("Shader( @/* a /* b */ )", "this comment is never closed"),
        ("Shader(name: @“x”)", "the character U+201C"),
        ("Shader() @Shader()", "expected the end of the file"),
        ("@Kernel(version: 1)", "expected `Shader(version: 1, ...)`"),
    ] {
        refused(text, expected);
    }
}

#[test]
fn a_newer_version_is_named_before_its_new_syntax() {
    let kind = refused("Shader(version: @2, extras: {'a': 1})", "reads up to version 1");
    assert_eq!(kind, ProblemKind::Unsupported);
    refused("@Shader(stage: Vertex, blocks: [()])", "`version` is missing");
}

#[test]
fn declarations() {
    for (fields, expected) in [
        ("stage: @Vertx", "did you mean `Vertex`?"),
        ("stage: Vertex, @stage: Vertex", "`stage` is given twice"),
        ("stage: Vertex, @parms: []", "did you mean `params`?"),
        ("stage: @Compute(workgroup: (64, 64))", "1 to 1024 threads"),
        ("stage: Compute(@-1)", "`-1` is out of range"),
        (r#"stage: Vertex, params: [("n", @u32)]"#, "did you mean `U32`?"),
        (r#"stage: Vertex, params: [("n", U32), (@"n", F32)]"#, "`n` is also defined on line 1"),
        (r#"stage: Vertex, params: [("n", @type: U32)]"#, "either all items"),
        (r#"stage: Vertex, local: [("t", @Bool)]"#, "memory cannot hold a Bool"),
        (r#"stage: Vertex, local: [(@"t", F32x4, 0x7fffffff)]"#, "past the limit"),
        (r#"stage: Vertex, constants: [("t", U32, [1, @2.5])]"#, "expected a whole number"),
        (r#"stage: Vertex, outputs: [("o", Position, @1)]"#, "have no location"),
    ] {
        refused(&format!("Shader(version: 1, blocks: [()], {fields})"), expected);
    }
}

#[test]
fn names() {
    for (body, expected) in [
        (
            r#"("total", LaneId), ("x", INeg(@"totl"))"#,
            "unknown value `totl`; did you mean `total`?",
        ),
        (r#"("größe", LaneId), ("x", INeg(@"grösse"))"#, "did you mean `größe`?"),
        (r#"("x", @Iadd(1, 2))"#, "unknown operation `Iadd`; did you mean `IAdd`?"),
        (r#"("x", INeg(@n))"#, "written in double quotes"),
        (r#"("x", INeg(@"y")), ("y", LaneId)"#, "`y` is used before its definition"),
        (r#"("x", LaneId), (@"x", LaneId)"#, "`x` is also defined on line 4"),
        (r#"(@"n", LaneId)"#, "`n` is also defined on line 2"),
        (r#"Repeat("i", 2, [("t", LaneId)]), ("x", @"t")"#, "unknown value `t`"),
        (r#"Set(@"n", 1)"#, "`n` is not defined in this block"),
        (r#"("v", [1, 2]), ("x", @"v.z")"#, "the value has 2 components"),
        (r#"("v", [1, 2]), ("x", @"v[1..3]")"#, "out of range"),
        (r#"("v", [1, 2]), ("x", @"v[0-1]")"#, "out of range"),
        (r#"("v", [1, 2]), ("x", @"v.q")"#, "one to four of `xyzw`"),
        (r#"("v", [1, 2]), ("i", LaneId), ("x", @"v[i]")"#, "`i` is not a constant"),
        (r#"("x", Load(F32, Uniform(@"camra", 0)))"#, "did you mean `camera`?"),
    ] {
        refused(&with_body(body), expected);
    }
}

#[test]
fn types_and_shapes() {
    for (body, expected) in [
        (r#"("x", FAdd("a", @"n"))"#, "expected F32, but `n` is U32; `UToF`"),
        (r#"("x", IAdd("p", @"n"))"#, "expected U64, but `n` is U32"),
        (r#"("x", @IAdd("a", "a"))"#, "IAdd takes U32 or U64, not F32"),
        (r#"("x", IAdd("n", @0.5))"#, "expected a whole number"),
        (r#"("x", IAdd("n", @0x100000000))"#, "out of range for U32"),
        (r#"("x", IAdd("n", @-2147483649))"#, "out of range for U32"),
        (r#"("x", FAdd("a", @1e39))"#, "out of range for F32"),
        (r#"("x", FAdd("a", @0x3f800000))"#, "BitsToFloat"),
        (r#"("x", FAdd("a", @-infinity))"#, "expected a number"),
        (r#"("x", Select(@1, 2, 3))"#, "expected `true` or `false`"),
        (r#"("x", @FFma("a", "a"))"#, "FFma takes 3 operands, not 2"),
        (r#"("x", IAdd(@[1, 2], [1, 2, 3]))"#, "2 components, where 3 would fit"),
        (r#"(@["x", "y"], LaneId)"#, "the names are 2, but the components 1"),
        (r#"("x", @Barrier)"#, "this gives no value"),
        (r#"@IAdd("n", 1)"#, "this result has no name"),
        (r#"@Return"#, "belongs in a block's `end`"),
        (r#"("x", @VertexIndex)"#, "only a vertex shader"),
        (r#"("x", Load(F32, @"p"))"#, "expected a place in memory"),
        (r#"("x", Load(F32, Shared(@"p")))"#, "expected U32, but `p` is U64"),
        (r#"("x", Load(F32, Global("p", @"n")))"#, "must be a constant"),
        (r#"Store(Global("p"), @[1, 2, 3, 4, 5])"#, "1 to 4 values, not 5"),
        (r#"@Store(At("camera", 0), 1.0)"#, "read only"),
        (r#"When(true, Store(Global("p"), @Load(U32, Global("p"))))"#, "would not guard this one"),
        (r#"@Atomic(CompareExchange, Global("p"), 1)"#, "the expected and the new value"),
    ] {
        refused(&with_body(body), expected);
    }
}

#[test]
fn control_flow() {
    let diamond = |last: &str| {
        let arms = r#"(name: "a", body: [("x", LaneId), ("k", 5)], end: Jump("c")), (name: "b")"#;
        format!(r#"(end: If(true, "a", "b")), {arms}, (name: "c", body: [{last}])"#)
    };
    let not_on_path = "is defined in block `a`, which is not on every path";
    for (blocks, expected) in [
        (&*diamond(r#"("y", INeg(@"x"))"#), not_on_path),
        (&*diamond(r#"("y", IAdd(LaneId, @"k"))"#), not_on_path),
        (r#"(end: Jump(@"dnoe")), (name: "done")"#, "did you mean `done`?"),
        (r#"(name: "b"), (name: @"b")"#, "two blocks are named `b`"),
        (r#"(name: "top", end: Jump(@"top"))"#, "nothing may jump to the first block"),
        (r#"(end: @Jump("b")), (name: "b", params: [("x", U32)])"#, "takes 1 value, but gets 0"),
        (r#"(end: Jump("b", @"a")), (name: "b", params: [("x", U32)])"#, "expected U32"),
        (r#"(end: If(true, @"b", Return)), (name: "b", params: [("x", U32)])"#, "takes arguments"),
        (r#"(end: If(@"n", Return, Return))"#, "expected Bool, but `n` is U32"),
        (r#"(end: @Retrun)"#, "did you mean `Return`?"),
        (r#"(end: @Return(1))"#, "the shader returns 0 values, but gets 1"),
        (r#"(body: [("x", 1)]), (body: [Set(@"x", 2)])"#, "not defined in this block"),
    ] {
        refused(&with_blocks(blocks), expected);
    }
}

#[test]
fn short_texts_cannot_ask_for_unbounded_work() {
    let doubling: String =
        (0..40).map(|at| format!(r#"("v{}", ["v{at}", "v{at}"]),"#, at + 1)).collect();
    let texts = [
        "[".repeat(100_000),
        with_body(&format!(
            r#"("x", {}1{})"#,
            "INeg(".repeat(MAX_NESTING),
            ")".repeat(MAX_NESTING)
        )),
        with_body(r#"Repeat("i", 0xffffffff, [])"#),
        with_body(r#"Repeat("i", 9999, [Repeat("j", 9999, [Repeat("k", 9999, [])])])"#),
        with_body(&format!(r#"Repeat("i", 999999, [("{}", 1)])"#, "n".repeat(100_000))),
        with_body(&format!(r#"("v0", LaneId), {doubling}"#)),
        with_body(&format!(r#"("x", {})"#, "0".repeat(1000))),
    ];
    for text in texts {
        assert_eq!(read(&text).unwrap_err().kind, ProblemKind::Limit, "{text:.300}");
    }
}

#[test]
fn narrow_floats_promises_and_images() {
    for (body, expected) in [
        (r#"("x", F16(@65520.0))"#, "out of range for F16"),
        (r#"("x", FAdd(F16(1.0), @"a"))"#, "`ToF16`, `ToF32` or `ToF64` converts it"),
        (r#"("x", @Sin(F64(1.0)))"#, "Sin takes F32 or F16, not F64"),
        (r#"("x", Float([Fast, @Flushed], "a"))"#, "did you mean `Flush`?"),
        (r#"("x", Load(@I8, At("p", 0)))"#, "unknown type `I8`"),
        (r#"@Store(At("p", 0), "a", U8)"#, "takes one U32"),
        (r#"@Store(Known(At("p", 0), ReadOnly), 1)"#, "only a load can be `ReadOnly`"),
        (r#"("x", Load(U32, Known(Global("p"), Private, @12)))"#, "power of two"),
        (r#"("x", @Load(U32, Known(Shared(0), Private, 1, 3)))"#, "has no variable 3"),
        (r#"("x", @Derivative(FineX, "a"))"#, "only a fragment shader"),
        (
            r#"("x", @Fetch(texture: "n", coordinates: [0, 0, 0], shape: Cube))"#,
            "an image of that shape",
        ),
        (
            r#"("x", @Fetch(texture: "n", coordinates: [0, 0], shape: D2Array))"#,
            "`layer` is missing",
        ),
        (r#"("x", Fetch(texture: "n", coordinates: [0, 0], sample: @1))"#, "takes no `sample`"),
        (r#"("x", Sample("n", @[0.5, 0.5, 0.5], 0.0))"#, "`coordinates` must be 2 of F32"),
        (r#"("x", Sample(texture: "n", coordinates: [0, 0], level: 0, bias: @1))"#, "only one of"),
        (r#"("x", @Gather(texture: "n", coordinates: [0, 0], channel: 4))"#, "channels 0 to 3"),
    ] {
        refused(&with_body(body), expected);
    }
}
