//! What a driver is told about the code, and the comments of a listing.

use sassafras::interface::{Destination, Interface, Stage};
use sassafras::{Compiled, ErrorKind, Options, Shader, Sm, compile};
use sassafras_ir::Pos;
use sassafras_isa::Opcode;

use crate::harness::{Kernel, budget, every_sm, load, store};

fn compiled(sm: Sm, fields: &str) -> Compiled {
    let shader = Shader::from_ron(&format!("Shader(version: 1, {fields})"))
        .unwrap_or_else(|error| panic!("{error}"));
    compile(&shader, &Options::new(sm).check(true)).unwrap()
}

/// The header's words that are not zero, by their positions.
fn header(interface: &Interface) -> Vec<(usize, u32)> {
    interface.header.iter().copied().enumerate().filter(|&(_, word)| word != 0).collect()
}

// In the next two tests, the words are those that Mesa's NAK gives shaders with these inputs and outputs,
// but for bits 25 and 611, which depend on its driver's state.

#[test]
fn a_vertex_header_maps_the_attributes_that_the_code_accesses() {
    let fields = r#"stage: Vertex, inputs: [("a", F32x4), ("b", F32x2)], outputs: [("position", Position), ("uv", F32x2)],
        blocks: [(end: Return(["a.xy", 0.0, 1.0], "b"))]"#;
    let interface = compiled(Sm::Sm86, fields).interface();
    assert_eq!(header(&interface), [(0, 0x2_0481), (4, 0x2101_c000), (6, 0x33), (13, 0x3_f000)]);
    assert_eq!(interface.header.len(), 32);
    let volta = compiled(Sm::Sm70, fields).interface().header;
    assert_eq!((volta.len(), volta[0], &volta[1..]), (20, 0x2_0461, &interface.header[1..20]));
}

#[test]
fn a_fragment_header_has_each_input_s_interpolation() {
    let fields = r#"stage: Fragment, inputs: [("uv", F32x2)], outputs: [("color", F32x4)],
        blocks: [(end: If(FLt("uv.x", 0.5), Discard, Return(["uv", "uv"])))]"#;
    assert_eq!(
        header(&compiled(Sm::Sm86, fields).interface()),
        [(0, 0x2_d482), (5, 1 << 31), (6, 0xa), (18, 0xf)]
    );
}

#[test]
fn a_fragment_header_has_the_rarer_fields_where_the_specification_does() {
    let fields = r#"stage: Fragment, modes: [EarlyFragmentTests, DepthLess], params: [("out", Ptr)], local: [("array", U32, 9)],
        inputs: [("flat", U32, 1), (name: "screen", type: F32, location: 31, component: 3, interpolation: Linear)],
        outputs: [(name: "color", type: F32x2, location: 2, component: 1), ("depth", Depth), ("mask", SampleMask)],
        blocks: [(
            body: [Store(At("array", "flat"), Layer), Store(At("out", 0), UToF64(Load(U32, At("array", SampleMask))))],
            end: Return(["screen", Distance(1)], PointCoord(Y), 1),
        )]"#;
    let interface = compiled(Sm::Sm86, fields).interface();
    let expected = [
        (0, 0x0c03_5482),
        (1, 48),
        (5, 0x8200_0000),
        (6, 0x100),
        (13, 3 << 30),
        (14, 0x0202_0000),
        (18, 0x600),
        (19, 3),
    ];
    assert_eq!(header(&interface), expected);
    assert!(matches!(
        interface.stage,
        Stage::Fragment {
            kills: false,
            reads_sample_mask: true,
            early_fragment_tests: true,
            depth_less: true,
            depth_greater: false,
            ..
        }
    ));
    let outputs: Vec<_> =
        interface.outputs.iter().map(|it| (it.to, it.component, it.components)).collect();
    assert_eq!(
        outputs,
        [
            (Destination::Location(2), 1, 2),
            (Destination::Depth, 0, 1),
            (Destination::SampleMask, 0, 1)
        ]
    );
}

#[test]
fn a_kernel_s_interface_has_its_memory_and_its_banks() {
    let fields = r#"stage: Compute(workgroup: (8, 4)), params: [("n", U32), ("out", Ptr)], shared: [("tile", U32, 32)],
        uniforms: [("first", U32, 4), ("second", U32, 8)], constants: [("table", U32, [5, 6])], blocks: [(body: [
            Store(At("tile", LaneId), Load(U32, At("table", "n"))), Barrier, Store(At("out", 0), Load(U32, At("tile", 1))),
        ])]"#;
    for (sm, convention) in every_sm().flat_map(|sm| [(sm, "Cuda"), (sm, "Driver")]) {
        let interface = compiled(sm, &format!("convention: {convention}, {fields}")).interface();
        assert!(matches!(
            interface.stage,
            Stage::Compute { workgroup: [8, 4, 1], shared_bytes: 128, barriers: 1, .. }
        ));
        let first = if convention == "Cuda" { sm.cuda().params.into() } else { 0 };
        let places: Vec<_> = interface
            .params
            .iter()
            .chain(&interface.uniforms)
            .map(|it| (it.bank, it.offset, it.bytes))
            .collect();
        assert_eq!(places, [(0, first, 4), (0, first + 8, 8), (4, 0, 16), (5, 0, 32)]);
        assert_eq!(interface.constants.map(|it| (it.bank, it.words)), Some((3, vec![5, 6])));
        assert!(interface.header.is_empty());
    }
}

#[test]
fn under_a_driver_s_convention_spills_need_no_word_of_cuda_s() {
    let blocks = format!("(body: [{}, {}])", load("v", 40), store("v", 40, 0));
    let kernel = Kernel::declaring(32, "convention: Driver,", &blocks);
    for sm in every_sm() {
        let ran = kernel.run(budget(sm, 24));
        ran.assert_arose(ran.has(Opcode::Stl));
        assert_eq!(ran.compiled.interface().local_bytes, ran.compiled.stats().local_bytes);
        assert_eq!(ran.compiled.cubin().unwrap_err().kind(), ErrorKind::Unsupported);
    }
}

#[test]
fn an_annotated_listing_adds_lines_and_names_and_nothing_else() {
    let text = "Shader(version: 1, stage: Compute(32), params: [(\"out\", Ptr)], blocks: [(body: [
        (\"square\\nd\", IMul(LaneId, LaneId)),
        Store(At(\"out\", LaneId), \"square\\nd\"),
    ])])";
    let mut ir = Shader::from_ron(text).unwrap().ir().clone();
    let file = ir.add_source("square.comp", Some("first\n  second\n".into())).unwrap();
    for inst in ir.function.blocks.values_mut().flat_map(|block| &mut block.insts) {
        inst.pos = inst.pos.and_then(|pos| Pos::in_file(file, pos.line.get(), 0));
    }
    let shader = Shader::from_ir(ir).unwrap();
    let [plain, annotated] =
        [false, true].map(|on| compile(&shader, &Options::default().annotate(on)).unwrap());
    let listing = annotated.listing();
    assert_eq!(plain.code(), annotated.code());
    let code = listing
        .lines()
        .map(|line| line.split("//").next().unwrap().trim_end())
        .filter(|line| !line.is_empty());
    assert!(code.eq(plain.listing().lines()), "{listing}");
    let [second, name, third, store] =
        ["// square.comp:2: second\n", "// square d\n", "// square.comp:3\n", "STG"]
            .map(|part| listing.rfind(part).expect(&listing));
    assert!(second < name && name < third && third < store, "{listing}");
    assert!(listing[..name].lines().last().unwrap().contains("IMAD"), "{listing}");
}
