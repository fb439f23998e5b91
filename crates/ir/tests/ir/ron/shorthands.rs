//! What each shorthand stands for.

use sassafras_ir::ron::{read, write};
use sassafras_ir::{Bits, Op, Source, Type};

use super::{sample_texts, with_blocks, with_body};

/// The blocks as they are written back, without reads of parameters, white space and quotes.
#[track_caller]
fn expanded(text: &str) -> String {
    let written = write(&read(text).unwrap_or_else(|problem| panic!("{problem}")));
    let lines = written.split_once("    blocks: [\n").unwrap().1.lines();
    let joined: Vec<_> = lines.filter(|line| !line.contains("Param(")).map(str::trim).collect();
    joined.join(" ").replace('"', "").replace(" ], )", "")
}

#[track_caller]
fn assert_body(body: &str, expected: &str) {
    let whole = format!("(name: block0, body: [ {expected}, ], end: Return),");
    assert_eq!(expanded(&with_body(body)), whole);
}

#[test]
fn literals_take_the_type_of_their_place() {
    let last_operand = |expression: &str| {
        let function = read(&with_body(&format!(r#"("x", {expression})"#))).unwrap().function;
        let mut insts = function.blocks.values().flat_map(|block| &block.insts);
        let inst = insts.rfind(|inst| matches!(inst.op, Op::Arith(_))).unwrap();
        function.args(inst).last().unwrap().source
    };
    for (expression, expected) in [
        (r#"IAdd("n", -1)"#, u32::MAX.into()),
        (r#"IAdd("p", -1)"#, u64::MAX.into()),
        (r#"IAdd("n", 0xdead_beef)"#, 0xdead_beef_u32.into()),
        (r#"IAdd("n", 0b101)"#, 5u32.into()),
        (r#"IAdd("n", -2147483648)"#, 0x8000_0000_u32.into()),
        (r#"Shl("p", 3)"#, 3u32.into()),
        (r#"INeg(U64(3))"#, 3u64.into()),
        (r#"FAdd("a", 2)"#, 2f32.into()),
        (r#"FAdd("a", -0.0)"#, Source::Const(Type::F32, Bits(0x8000_0000))),
        (r#"FAdd("a", 1e-45)"#, Source::Const(Type::F32, Bits(1))),
        (r#"FAdd("a", -inf)"#, f32::NEG_INFINITY.into()),
        (r#"FAdd("a", NaN)"#, f32::NAN.into()),
        (r#"FAdd("a", BitsToFloat(0xff800001))"#, Source::Const(Type::F32, Bits(0xff80_0001))),
        (r#"Select(true, 0.5, 1)"#, 1f32.into()),
        (r#"Select(true, "p", Undef)"#, Source::Undef(Type::U64)),
        (r#"IAdd("n", IMul(Shl(1, 4), 3))"#, 48u32.into()),
    ] {
        assert_eq!(last_operand(expression), expected, "{expression}");
    }
}

#[test]
fn vectors_work_by_component() {
    assert_body(
        r#"("v", Load(F32x3, Global("p"))), ("w", FMul("v.zx", "a")), Store(Global("p"), ["w", 1])"#,
        "([v.x, v.y, v.z], Load(F32x3, Global(p))), (w.x, FMul(v.z, a)), (w.y, FMul(v.x, a)), \
         Store(Global(p), [w.x, w.y, 1.0])",
    );
    assert_body(
        r#"("d", Dot(["a", 2.0], [3.0, "a"]))"#,
        "(v1, FMul(a, 3.0)), (d, FFma(2.0, a, v1))",
    );
}

#[test]
fn set_reads_all_before_it_writes_and_repeat_counts_from_zero() {
    assert_body(
        r#"("v", ["n", 7, 8]), Set(["v.x", "v.y"], "v.yx"),
           Repeat("i", 3, [("twice", IMul("i", 2)), Store(Global("p", IMul("twice", 2)), "v[2-i]")])"#,
        "Store(Global(p), 8), Store(Global(p, 4), n), Store(Global(p, 8), 7)",
    );
}

#[test]
fn at_scales_by_the_access_and_finds_the_space() {
    let cases = [
        (r#"F32x3, At("p", "n", -1)"#, "(v2, Element(p, n, 16))", "Global(v2, -16)"),
        (r#"U64, At("p", 0x10000000)"#, "(v1, Element(p, 0x10000000, 8))", "Global(v1)"),
        (r#"F32x2, At("tile", "n", 1)"#, "(v1, Shl(n, 3))", "Shared(v1, 24)"),
        (r#"F32, At("tile", 2, 1)"#, "", "Shared(16, 12)"),
        (r#"F32, At("camera", 3)"#, "", "Uniform(camera, 0, 12)"),
    ];
    for (load, address, place) in cases {
        let text = expanded(&with_body(&format!(r#"("x", Load({load}))"#)));
        assert!(text.contains(address) && text.contains(place), "{text}");
    }
}

#[test]
fn a_guarded_load_gives_zero_unless_told_otherwise() {
    assert_body(
        r#"("x", When(true, Load(U64, Global("p")))), ("y", When(false, Load(F32x2, Global("p")), "a"))"#,
        "(x, When(true, Load(U64, Global(p)), U64(0))), \
         ([y.x, y.y], When(false, Load(F32x2, Global(p)), [a, a]))",
    );
}

#[test]
fn arms_get_blocks_and_blocks_come_in_any_order() {
    let blocks = r#"
        (end: Jump("define")),
        (name: "use", params: [("v", U32x2)], body: [Store(Global("p"), "x")], end: Return),
        (name: "define", body: [("x", LaneId)]),
        (end: If(true, Jump("use", "x"), Return))"#;
    let expected = "(name: block0, body: [ ], end: Jump(define)), \
        (name: use, params: [(v.x, U32), (v.y, U32)], body: [ Store(Global(p), x), ], end: Return), \
        (name: define, body: [ (x, LaneId), ], end: Jump(block3)), \
        (name: block3, end: If(true, block4, block5)), \
        (name: block4, end: Jump(use, x, x)), (name: block5, end: Return),";
    assert_eq!(expanded(&with_blocks(blocks)), expected);
}

#[test]
fn the_way_a_file_is_saved_changes_nothing() {
    for text in sample_texts() {
        let saved = format!("\u{feff}{}", text.replace('\n', "\r\n").replace("    ", "\t"));
        let (plain, other) = (read(&text).unwrap(), read(saved.trim_end()).unwrap());
        assert_eq!(write(&plain), write(&other));
        let mut insts = other.function.blocks.values().flat_map(|block| &block.insts);
        assert!(insts.all(|inst| inst.pos.is_some()));
    }
}

#[test]
fn strings_may_be_escaped_or_raw() {
    assert_body(
        r##"("和\u{3b1}", LaneId), ("y", INeg(r#"和α"#))"##,
        "(和α, LaneId), (y, INeg(和α))",
    );
}
