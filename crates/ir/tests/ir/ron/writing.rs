//! What is written is RON, and reads back.

use sassafras_ir::ron::{read, write};
use sassafras_ir::{Arith, Builder, Builtin, Constraint, Id, ParamType, Space, Stage, verify};

use super::{assert_is_ron, sample_texts};

#[test]
fn samples_and_their_written_forms_are_ron() {
    for text in sample_texts() {
        let written = write(&read(&text).unwrap());
        assert_is_ron(&text);
        assert_is_ron(&written);
        assert_eq!(write(&read(&written).unwrap()), written);
    }
}

#[test]
fn names_that_clash_or_need_escapes_stay_apart() {
    let mut builder = Builder::new("a \"name\"", Stage::Compute { workgroup: [1, 1, 1] });
    let pointers = ["x", "x", ""].map(|name| builder.param(name, ParamType::Ptr));
    builder.shader.shared.add("x", 5, None);
    let names = ["x", "x", "x#4", "v7", "", "x.y", "w[0]", "\"\\\n*/\u{1b}"];
    for (name, pointer) in names.into_iter().zip(pointers.into_iter().cycle()) {
        let value = builder.builtin(Builtin::LaneId);
        builder.shader.function.value_names.set(value, name);
        builder.store(Space::Global, pointer, &[value.into()]);
    }
    for name in ["b", "b", "block0"] {
        let next = builder.new_block();
        builder.shader.function.block_names.set(next, name);
        builder.jump(next, &[]);
        builder.switch_to(next);
    }
    builder.ret(&[]);
    let shader = builder.finish();
    assert_is_ron(&write(&shader));
    let back = read(&write(&shader)).unwrap();
    assert_eq!((&back.name, back.shared.bytes()), (&shader.name, 5));
    assert_eq!(back.function.operands, shader.function.operands);
}

#[test]
fn a_block_that_never_runs_may_use_values_in_any_order() {
    let mut builder = Builder::new("dead", Stage::Vertex);
    builder.ret(&[]);
    let (first, second) = (builder.new_block(), builder.new_block());
    builder.switch_to(second);
    let late = builder.builtin(Builtin::LaneId);
    builder.ret(&[]);
    builder.switch_to(first);
    builder.unary(Arith::INeg, late);
    builder.ret(&[]);
    verify(&builder.shader).unwrap();
    assert_eq!(read(&write(&builder.shader)).unwrap().function.blocks.len(), 3);
}

const SELECTED: &str = r#"Shader(
    version: 1,
    // A dump of the compiler's state. Any release may change its format.
    unstable: (form: Selected, slots: 2, barriers_spilled: true),
    name: "main",
    stage: Fragment,
    blocks: [
        (name: "entry", body: [
            (["r9 sum"], "Copy", ["c[3][-0x8]"]),
            (["ur5"], "Copy", [Const(F32, 0x3f800000)]),
            ([Resident("b7")], "BSSY", [Meeting("last"), "PT"]),
            (["p1", "PT"], "FSETP.LT.AND", ["-|r9| sum", AnyOrGeneral("ur5"), "!PT"]),
            ([["r2", "r3"]], "LDS.B64", [Apart("r9 sum"), Neg(4), "URZ"], When("!p1", [[Tied(Undef(R), 0), Tied("R1", 1)]])),
        ], end: Jump("last", "r2")),
        (name: "last", params: ["r4"], divergent: true, end: Return(Fixed("r4", 0))),
    ],
)
"#;

const CODE: &str = r#"Shader(
    version: 1,
    // A dump of the compiler's state. Any release may change its format.
    unstable: (form: Code),
    name: "main",
    stage: Vertex,
    blocks: [
        /* 0 */ (["R1"], "FADD.FTZ", [Reuse("-|R2|"), "c[0][0x160]"], (stall: 3, keep_warp: true, write: 1, read: 2)),
        /* 1 */ ([], "BRA", [Target(0), "PT"], (guard: "!P0", stall: 5, wait: [1, 2])),
    ],
)
"#;

#[test]
fn dumps_read_back_word_for_word() {
    for dump in [SELECTED, CODE] {
        assert_is_ron(dump);
        assert_eq!(write(&read(dump).unwrap()), dump);
    }
    let function = read(SELECTED).unwrap().function;
    let load = &function.blocks.values().next().unwrap().insts[4];
    let results = function.results(load).iter();
    let results: Vec<_> = results.map(|it| (it.value().unwrap().index(), it.width)).collect();
    assert_eq!(results, [(2, 2), (3, 0)]);
    assert_eq!(function.guard(load).unwrap().1[1].constraint, Constraint::Tied(1));
    assert_eq!(read(CODE).unwrap().code[1].control.wait_mask, 0b110);
}

#[test]
fn damaged_dumps_never_panic() {
    super::damage::try_damaged_copies(&[SELECTED.into(), CODE.into()], 4000);
}

const RICH: &str = r#"Shader(
    version: 1,
    name: "main",
    stage: Fragment,
    modes: [EarlyFragmentTests, DepthLess],
    convention: Driver,
    params: [
        ("p", Ptr, 16),
        ("t", Texture),
        ("root", Block, 40),
    ],
    inputs: [
        ("uv", F32x2, 3, Linear, Centroid, 2),
    ],
    outputs: [
        ("o", F32, 0, 1),
        ("mask", SampleMask),
    ],
    blocks: [
        (name: "entry", hint: Flatten, body: [
            ("p", Param("p")),
            ("t", Param("t")),
            ("b", Load(S8, Params(16, 3))),
            (["h", "k"], Load(F16x2, Known(Global("p"), ReadOnly))),
            Store(Known(Global("p", 2), Coherent, 16, 7), "b", U16),
            ("x", Float([Fast, Flush], ToF32("h"))),
            ("y", Float(TowardZero, FAdd(F64(0.1), BitsToDouble(0xfff8000000000001)))),
            ("z", FMin(F16(-inf), LowHalf(0x7e01))),
            (["u", "v"], InputAtOffset("uv", [0.25, "x"])),
            ("d", Derivative(FineY, "u")),
            ("helper", IsHelper),
            When("helper", Demote),
            ("s", Sample(texture: "t", coordinates: ["u", "v"], layer: 1, offset: [1, 0xffffffff], reference: "d", level: Base, shape: D2Array)),
            (["w", "n"], ImageSize(texture: "t", level: "b", shape: Cube)),
            (["g0", "g1", "g2", "g3"], Gather(texture: "t", coordinates: ["u", "v"], channel: 2, type: U32, shape: D2)),
            ImageStore(texture: "t", coordinates: "w", value: ["g0", "g1", 0, 1], sharing: Volatile, shape: Buffer),
            ("old", ImageAtomic(texture: "t", coordinates: "w", value: [U64(1), U64(2)], operation: CompareExchange, type: U64, shape: D1)),
        ], end: Return("s", "n")),
    ],
)
"#;

#[test]
fn what_spirv_needs_reads_back_word_for_word() {
    assert_is_ron(RICH);
    assert_eq!(write(&read(RICH).unwrap()), RICH);
    super::damage::try_damaged_copies(&[RICH.into()], 3000);
}
