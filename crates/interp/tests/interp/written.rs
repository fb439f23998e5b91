//! Shaders in RON: narrow accesses, promises, helpers, interpolation and images.

use std::array::from_fn;

use sassafras_interp::{Cause, Fault, Options, run_with};
use sassafras_workload::*;

fn run(declarations: &str, body: &str, workload: &Workload, exact: bool) -> Result<Outcome, Cause> {
    let text = format!("Shader(version: 1, {declarations}, blocks: [({body})])");
    let shader = sassafras_ir::ron::read(&text).unwrap_or_else(|problem| panic!("{problem}"));
    run_with(&shader, workload, Options { exact, ..Options::default() }).map_err(
        |fault| match fault {
            Fault::Run { cause, .. } => cause,
            other => panic!("{other}"),
        },
    )
}

/// Two threads, with a buffer `p` of 8 bytes and a block `root` of 4.
fn kernel(body: &str) -> Result<Vec<u8>, Cause> {
    let declarations = r#"stage: Compute(2), params: [("p", Ptr), ("root", Block, 4)], local: [("a", U32), ("b", U32)]"#;
    let workload = Workload {
        args: vec![Arg::Buffer(0), Arg::Block(0)],
        buffers: vec![vec![0; 8]],
        blocks: vec![vec![1, 0x82, 3, 4]],
        ..Workload::new(Work::Grid([1; 3]))
    };
    Ok(run(declarations, &format!("body: [{body}]"), &workload, true)?.buffers.remove(0))
}

#[test]
fn narrow_accesses_extend_and_leave_their_neighbours_alone() {
    let copied = kernel(r#"Store(At("p", LaneId, 1), Load(S8, At("root", LaneId)), U16)"#);
    assert_eq!(copied, Ok(vec![0, 0, 1, 0, 0x82, 0xff, 0, 0]));
    let partly = kernel(r#"Store(Local(0), 1, U8), Store(At("p", LaneId), Load(U16, Local(0)))"#);
    assert_eq!(partly, Err(Cause::Undefined("stored value")));
    assert!(matches!(kernel(r#"Store(At("p", 0, 1), LaneId, U8)"#), Err(Cause::Race(_))));
}

#[test]
fn a_broken_promise_is_a_fault() {
    let read_only =
        r#"("x", Load(U32, Known(At("p", LaneId), ReadOnly))), Barrier, Store(At("p", LaneId), 1)"#;
    assert!(matches!(kernel(read_only), Err(Cause::Race(_))));
    let aligned = r#"("x", Load(U32, Known(Global(IAdd("p", 4)), Private, 8)))"#;
    assert!(matches!(kernel(aligned), Err(Cause::Misaligned { alignment: 8, .. })));
    assert!(matches!(kernel(r#"Store(At("a", 4), 1)"#), Err(Cause::OutOfBounds { .. })));
    assert!(matches!(kernel(r#"("x", Load(U32, At("root", 1)))"#), Err(Cause::OutOfBounds { .. })));
}

#[test]
fn a_deciding_truth_hides_an_undefined_one() {
    let store = |truth: &str| {
        kernel(&format!(r#"("no", IEq(LaneId, 9)), When({truth}, Store(At("p", LaneId), 1))"#))
    };
    assert_eq!(store(r#"And(Undef, "no")"#), Ok(vec![0; 8]));
    assert_eq!(store(r#"Or(Undef, "no")"#), Err(Cause::Undefined("guard")));
}

/// One quad, whose input `v` is 1, 3, 11 and 17. The last lane starts as a helper.
fn quad(body: &str, result: &str) -> (Vec<Option<f32>>, Vec<u8>) {
    let fragment = |at: usize| Fragment {
        helper: at == 3,
        centroid: [0.25, 0.0],
        ..Fragment::new(
            [0.5, 0.5, 0.0, [1.0, 0.5][at % 2]],
            vec![[[1_f32, 3.0, 11.0, 17.0][at].to_bits(); 4]],
        )
    };
    let workload = Workload {
        args: vec![Arg::Buffer(0)],
        buffers: vec![vec![0; 4]],
        ..Workload::new(Work::Quads(vec![from_fn(fragment)]))
    };
    let declarations = r#"stage: Fragment, params: [("p", Ptr)], outputs: [("o", F32)], inputs: [("v", F32, 0, Linear), ("w", F32, 0, Perspective, Centroid, 1)]"#;
    let mut outcome =
        run(declarations, &format!("body: [{body}], end: Return({result})"), &workload, false)
            .unwrap();
    let outputs = outcome.outputs.iter().map(|words| Some(f32::from_bits(words.as_ref()?[0])));
    (outputs.collect(), outcome.buffers.remove(0))
}

#[test]
fn helpers_feed_derivatives_and_write_nothing() {
    let body = r#"When(IEq(LaneId, 0), Demote), Store(At("p", LaneId), 9, U8)"#;
    for (kind, [right, below]) in [
        ("CoarseX", [2.0, 2.0]),
        ("FineX", [2.0, 6.0]),
        ("CoarseY", [10.0, 10.0]),
        ("FineY", [14.0, 10.0]),
    ] {
        let found = quad(body, &format!(r#"Derivative({kind}, "v")"#));
        assert_eq!(found, (vec![None, Some(right), Some(below), None], vec![0, 9, 9, 0]), "{kind}");
    }
    assert_eq!(quad(body, "UToF(Vote(Ballot, IsHelper))").0[1], Some(9.0));
}

#[test]
fn inputs_are_interpolated_off_centre() {
    let first = |result| quad("", result).0[0].unwrap();
    assert_eq!(first(r#"InputAtCentroid("v")"#), 1.5);
    assert_eq!(first(r#"InputAtOffset("v", [-3.0, 0.3])"#), 1.0 - 2.0 * 0.5 + 10.0 * 0.25);
    // A quarter of the way from 1 / 1 to 3 / 2, over a quarter of the way from 1 to 1 / 2.
    assert_eq!(first(r#""w""#), 1.125 / 0.875);
}

/// What one vertex gets from an operation on `texture`, which is named `t`.
fn texel(texture: &Texture, operation: &str) -> Result<u32, Cause> {
    let work = Work::Vertices { first: 0, instance: 0, vertices: vec![Vec::new()] };
    let workload = Workload {
        args: vec![Arg::Texture(0)],
        textures: vec![texture.clone()],
        ..Workload::new(work)
    };
    let declarations = r#"stage: Vertex, params: [("t", Texture)], outputs: [("o", F32)]"#;
    let outcome = run(
        declarations,
        &format!(r#"body: [("x", {operation})], end: Return("x.x")"#),
        &workload,
        false,
    )?;
    Ok(outcome.outputs[0].as_ref().unwrap()[0])
}

#[test]
fn gradients_that_the_builder_lowers_give_the_units_level() {
    let mut rng = fastrand::Rng::with_seed(3);
    for (shape, size) in [(Shape::Cube, [64, 64, 1]), (Shape::D3, [64, 8, 16])] {
        let sampler = Sampler::new(Filter::Linear, Wrap::Repeat);
        let mut texture =
            Texture { levels: 7, sampler, ..Texture::new(shape, Format::R8, size) }.zeroed();
        for level in 0..7 {
            let range = texture.level_start(level)..texture.level_start(level + 1);
            texture.bytes[range].fill(level as u8);
        }
        for _ in 0..50 {
            let [point, dx, dy]: [[f32; 3]; 3] =
                [2.0, 0.3, 0.3].map(|scale| from_fn(|_| (rng.f32() - 0.5) * scale));
            let operation = format!(
                r#"Sample(texture: "t", shape: {shape:?}, coordinates: {point:?}, gradients: [{dx:?}, {dy:?}], min_level: 1.5)"#
            );
            let found = f32::from_bits(texel(&texture, &operation).unwrap()) * 255.0;
            let wanted = Sampled { texture: &texture, sampler: &sampler, texels: &texture }
                .gradient_lod(point, [dx, dy]);
            assert!(
                (found - wanted.clamp(1.5, 6.0)).abs() < 1e-3,
                "{operation}: {found}, not {wanted}"
            );
        }
    }
}

#[test]
fn an_image_must_be_there_and_have_its_shape() {
    let texture = Texture::new(Shape::D1, Format::R32f, [4, 1, 1]);
    assert_eq!(texel(&texture, r#"Fetch("t", [0, 0])"#), Err(Cause::OtherTexture(0)));
    assert_eq!(texel(&texture, "Fetch(2, [0, 0])"), Err(Cause::NoTexture(2)));
    let far = r#"Sample(texture: "t", shape: D1, coordinates: 0.5, level: Base, offset: 8)"#;
    assert_eq!(texel(&texture, far), Err(Cause::Undefined("output")));
}
