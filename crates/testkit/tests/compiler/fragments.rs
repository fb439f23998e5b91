//! What vertex and fragment shaders get and give, and the lanes that only help.

use sassafras::{Options, Shader, compile};
use sassafras_workload::{Arg, Fragment, Outcome, Work, Workload};

use crate::harness::{ORDERS, datum, every_sm, simulate_in};

/// Four quads. Fragment 5 is a helper, and every fact differs from fragment to fragment.
fn quads() -> Workload {
    let fragment = |at: u32| {
        let number = |index| (datum(at, index) % 64) as f32 / 8.0;
        let inputs =
            (0..3).map(|location| [0, 1, 2, 3].map(|it| number(4 * location + it).to_bits()));
        Fragment {
            distances: std::array::from_fn(|index| number(20 + index as u32)),
            centroid: [0.25, -0.125],
            helper: at == 5,
            front_facing: at < 8,
            sample_id: at % 3,
            sample_mask: at | 1,
            point_coord: [number(30), number(31)],
            layer: at / 4,
            viewport: at / 8,
            primitive: 100 + at / 4,
            ..Fragment::new(
                [number(40), number(41), 0.5, 1.0 + number(42) / 16.0],
                inputs.collect(),
            )
        }
    };
    let quads = (0..4).map(|quad| [0, 1, 2, 3].map(|corner| fragment(4 * quad + corner)));
    Workload {
        args: vec![Arg::Buffer(0)],
        buffers: vec![vec![0; 256]],
        ..Workload::new(Work::Quads(quads.collect()))
    }
}

/// Asserts that the code agrees with the interpreter everywhere, and gives what that does. Output words
/// may differ by `tolerance` as floats.
fn run(fields: &str, workload: &Workload, tolerance: f32) -> Outcome {
    let text = format!(r#"Shader(version: 1, params: [("out", Ptr)], {fields})"#);
    let shader = Shader::from_ron(&text).unwrap_or_else(|error| panic!("{error}\n{text}"));
    let expected =
        sassafras_interp::run(shader.ir(), workload).unwrap_or_else(|fault| panic!("{fault}"));
    let agree = |(a, b): (&Option<Vec<u32>>, &Option<Vec<u32>>)| {
        let is_near = |(&a, &b): (&u32, &u32)| {
            a == b || (f32::from_bits(a) - f32::from_bits(b)).abs() < tolerance
        };
        a.is_some() == b.is_some() && a.iter().flatten().zip(b.iter().flatten()).all(is_near)
    };
    for sm in every_sm() {
        let code = compile(&shader, &Options::new(sm).check(true))
            .unwrap_or_else(|error| panic!("{sm}: {error}"));
        for order in ORDERS {
            let found = simulate_in(order, &code, workload)
                .unwrap_or_else(|fault| panic!("{sm}: {fault}\n{}", code.listing()));
            assert_eq!(found.buffers, expected.buffers, "{sm}\n{}", code.listing());
            assert_eq!(found.outputs.len(), expected.outputs.len());
            assert!(
                found.outputs.iter().zip(&expected.outputs).all(agree),
                "{sm}: {found:x?}\n{expected:x?}\n{}",
                code.listing()
            );
        }
    }
    expected
}

#[test]
fn a_demoted_lane_helps_with_derivatives_and_writes_nothing() {
    let outcome = run(
        r#"stage: Fragment, inputs: [("v", F32, 0, Linear)], outputs: [("slopes", F32x4), ("helpers", U32x2)], blocks: [
            (body: [
                ("before", Vote(Ballot, IsHelper)),
                Store(At("out", LaneId), 1),
                When(IEq(LaneId, 2), Demote),
            ], end: If(IEq(LaneId, 9), "demote", "on")),
            (name: "demote", body: [Demote]),
            (name: "on", body: [Store(At("out", LaneId, 16), 2), Atomic(Add, At("out", 32), 1)], end: Return(
                [Derivative(FineX, "v"), Derivative(FineY, "v"), Derivative(CoarseX, "v"), Derivative(CoarseY, "v")],
                ["before", Vote(Ballot, IsHelper)],
            )),
        ]"#,
        &quads(),
        0.0,
    );
    let is_dropped: Vec<usize> = (0..16).filter(|&at| outcome.outputs[at].is_none()).collect();
    assert_eq!(is_dropped, [2, 5, 9]);
    assert_eq!(outcome.outputs[0].as_ref().unwrap()[4..], [1 << 5, 1 << 2 | 1 << 5 | 1 << 9]);
    assert_eq!(
        [2, 5, 16 + 2, 16 + 3, 32].map(|word| outcome.buffers[0][4 * word]),
        [1, 0, 0, 2, 13]
    );
}

#[test]
fn a_discard_under_a_uniform_condition_drops_every_fragment_or_none() {
    for (limit, is_kept) in [("0", true), ("0xffffffff", false)] {
        let fields = format!(
            r#"stage: Fragment, outputs: [("lane", U32)], blocks: [(end: If(ULt(IAdd(Low("out"), 1), Or({limit}, High("out"))), Discard, Return(LaneId)))]"#
        );
        assert_eq!(run(&fields, &quads(), 0.0).outputs[0].is_some(), is_kept);
    }
}

#[test]
fn built_ins_reach_outputs_that_share_targets() {
    let fields = r#"stage: Fragment, outputs: [
        (name: "late", type: U32x2, location: 5, component: 2), ("depth", Depth), ("mask", SampleMask),
        ("primitive", U32x4, 1), (name: "early", type: U32, location: 5), ("point", F32x4, 7),
    ], blocks: [(end: Return(
        [SampleId, SampleMask], FragCoord(Z), LaneId, [Layer, ViewportIndex, PrimitiveId, Select(FrontFacing, 1, 2)],
        7, [PointCoord(X), PointCoord(Y), FragCoord(X), FragInverseW],
    ))]"#;
    let outcome = run(fields, &quads(), 0.0);
    assert_eq!(
        outcome.outputs[10].as_ref().unwrap()[..9],
        [1, 11, 0.5_f32.to_bits(), 10, 2, 1, 102, 2, 7]
    );
}

#[test]
fn inputs_are_interpolated_at_the_center_the_centroid_and_any_offset() {
    let fields = r#"stage: Fragment, inputs: [
        ("near", F32x2, 0), (name: "far", type: F32x2, location: 0, component: 2, sampling: Centroid),
        ("screen", F32x2, 1, Linear), ("flat", F32x2, 2, Flat),
    ], outputs: [("a", F32x4), ("b", F32x4), ("c", F32x4), ("d", F32x4)], blocks: [(
        body: [("offset", FSub(FMul("flat", 0.17), 0.7))],
        end: Return(
            ["near", "far"],
            [InputAtCentroid("screen"), InputAtOffset("screen", "offset")],
            [InputAtOffset("near", "offset"), InputAtOffset("near", [-0.3, 0.9])],
            ["flat", Distance(0), Distance(7)],
        ),
    )]"#;
    run(fields, &quads(), 1e-4);
}

#[test]
fn vertex_attributes_start_at_any_component() {
    let vertices = (0..5).map(|at| {
        (0..2).map(|location| [0, 1, 2, 3].map(|it| datum(at, 4 * location + it) >> 2)).collect()
    });
    let workload = Workload {
        work: Work::Vertices { first: 7, instance: 3, vertices: vertices.collect() },
        ..quads()
    };
    let fields = r#"stage: Vertex, inputs: [
        (name: "a", type: U32x3, location: 0, component: 1), (name: "b", type: F32x2, location: 1, component: 1),
    ], outputs: [
        (name: "odd", type: U32x3, location: 0, component: 1), ("size", PointSize), ("layer", Layer),
        ("viewport", ViewportIndex), ("position", Position), ("clip", ClipDistance(1)), ("cull", CullDistance(2)),
        (name: "second", type: U32, location: 1, component: 1), ("first", U32, 1),
    ], blocks: [(end: Return("a", 2.0, VertexIndex, InstanceIndex, ["b", 0.0, 1.0], "b.x", "b.y", 0, "a.z"))]"#;
    assert_eq!(run(fields, &workload, 0.0).outputs[1].as_ref().unwrap()[4..6], [8, 3]);
}
