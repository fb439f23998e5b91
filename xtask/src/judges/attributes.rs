//! Where our vertex and fragment shaders read inputs and leave outputs, against NAK.
//!
//! The expected values were read from the code that NAK, in Mesa 26.1.6, makes for SM70, SM75 and SM86
//! from the same shaders in GLSL. Running NAK needs a Vulkan driver, so they are kept here. NAK
//! also adds the draw's first instance, from its driver's constants, to the instance index.

use std::collections::BTreeMap;

use pretty_assertions::assert_eq;
use sassafras::{Options, Shader, compile};
use sassafras_isa::Reg;
use sassafras_sm::{RegFile, Sm};

use super::dataflow::Trace;

const VERTEX: &str = r#"Shader(version: 1, name: "v", stage: Vertex,
    inputs: [("p", F32x4, 0), ("n", F32x3, 3), ("t", F32x2, 5)],
    outputs: [("clip", Position), ("normal", F32x3, 2), ("ids", U32x2, 4), ("uv", F32x2, 7)],
    blocks: [(end: Return("p", "n", [VertexIndex, InstanceIndex], "t"))],
)"#;

const FRAGMENT: &str = r#"Shader(version: 1, name: "f", stage: Fragment,
    inputs: [("smooth", F32x2, 1), ("linear", F32, 2, Linear), ("flat", F32, 3, Flat)],
    outputs: [("first", F32x4, 0), ("third", F32x3, 2), ("depth", Depth)],
    blocks: [(
        end: Return(["smooth", "linear", "flat"], [FragCoord(X), FragCoord(Y), FragInverseW], FragCoord(Z)),
    )],
)"#;

/// NAK's code for this and the next was read for SM70 and SM86.
const VERTEX_BUILT_INS: &str = r#"Shader(version: 1, name: "v", stage: Vertex,
    inputs: [("p", F32x4, 0), ("d", F32x3, 1), ("i", U32x2, 2)],
    outputs: [
        ("clip", Position), ("size", PointSize), ("near", ClipDistance(0)), ("far", CullDistance(1)),
        ("layer", Layer), ("viewport", ViewportIndex), ("packed", F32, 1, 2),
    ],
    blocks: [(end: Return("p", "d.x", "d.y", "d.z", "i.x", "i.y", "p.x"))],
)"#;

const FRAGMENT_BUILT_INS: &str = r#"Shader(version: 1, name: "f", stage: Fragment,
    inputs: [("c", F32, 0, Perspective, Centroid)],
    outputs: [("floats", F32x4, 0), ("integers", U32x4, 1), ("mask", SampleMask)],
    blocks: [(end: Return(
        [PointCoord(X), PointCoord(Y), Distance(1), "c"], [Layer, ViewportIndex, PrimitiveId, SampleMask], Layer,
    ))],
)"#;

fn trace(sm: Sm, source: &str) -> Trace {
    let compiled =
        compile(&Shader::from_ron(source).unwrap(), &Options::new(sm).skip_pass("optimise"))
            .unwrap();
    Trace::of(sm, compiled.code()).unwrap()
}

/// Each copy is an output's address, an input's address, and the number of components.
fn assert_copies(source: &str, copies: &[(u32, u32, u32)]) {
    let words = copies.iter().flat_map(|&(to, from, count)| {
        (0..count).map(move |word| (to + 4 * word, format!("input[{:#x}]", from + 4 * word)))
    });
    let expected: BTreeMap<u32, String> = words.collect();
    for &sm in Sm::ALL {
        assert_eq!(trace(sm, source).stores, expected, "on {sm}");
    }
}

fn assert_registers(source: &str, expected: &[(u8, &str)]) {
    for &sm in Sm::ALL {
        let trace = trace(sm, source);
        for &(index, value) in expected {
            assert_eq!(trace.register(Reg::new(RegFile::R, index)), value, "R{index} on {sm}");
        }
    }
}

#[test]
fn vertex_attributes_have_naks_addresses() {
    assert_copies(
        VERTEX,
        &[(0x70, 0x80, 4), (0xa0, 0xb0, 3), (0xc0, 0x2fc, 1), (0xc4, 0x2f8, 1), (0xf0, 0xd0, 2)],
    );
    assert_copies(
        VERTEX_BUILT_INS,
        &[(0x70, 0x80, 4), (0x6c, 0x90, 1), (0x2c0, 0x94, 2), (0x64, 0xa0, 2), (0x98, 0x80, 1)],
    );
}

#[test]
fn a_fragments_built_ins_are_where_nak_finds_them() {
    let expected = [
        (0, "linear[0x2e0]"),
        (1, "linear[0x2e4]"),
        (2, "1/linear[0x7c] * linear[0x2c4]"),
        (3, "1/centroid[0x7c] * centroid[0x80]"),
        (4, "flat[0x64]"),
        (5, "flat[0x68]"),
        (6, "flat[0x60]"),
        (7, "coverage"),
        (8, "flat[0x64]"),
    ];
    assert_registers(FRAGMENT_BUILT_INS, &expected);
}

#[test]
fn fragments_interpolate_and_leave_their_outputs_as_nak_does() {
    // A target that is not written takes no registers. R8 is kept for the sample mask.
    let expected = [
        (0, "1/linear[0x7c] * linear[0x90]"),
        (1, "1/linear[0x7c] * linear[0x94]"),
        (2, "linear[0xa0]"),
        (3, "flat[0xb0]"),
        (4, "linear[0x70]"),
        (5, "linear[0x74]"),
        (6, "linear[0x7c]"),
        (9, "linear[0x78]"),
    ];
    assert_registers(FRAGMENT, &expected);
}
