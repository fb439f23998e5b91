use std::collections::BTreeSet;

use sassafras_ir::analysis::{Flow, Uniformity};
use sassafras_ir::{Arith, AtomicOp, Function, Image, ImageOp, Inst, Op, Shuffle, Type, Vote, ron};
use strum::VariantArray;

use super::*;
use crate::exact_outcome;

const SEEDS: u64 = 600;

#[test]
fn programs_have_exact_results() {
    for seed in 0..SEEDS {
        let (shader, workload) = generate(seed);
        if let Err(fault) = exact_outcome(&shader, &workload) {
            panic!("seed {seed}: {fault}");
        }
    }
}

#[test]
fn a_seed_always_gives_the_same_program() {
    assert_eq!(format!("{:?}", generate(7)), format!("{:?}", generate(7)));
    assert_ne!(format!("{:?}", generate(7).0.function), format!("{:?}", generate(8).0.function));
}

#[test]
fn programs_read_back_from_their_text() {
    for seed in 0..SEEDS / 3 {
        let (shader, workload) = generate(seed);
        let copy = ron::read(&ron::write(&shader))
            .unwrap_or_else(|problem| panic!("seed {seed}: {problem}"));
        assert_eq!(
            exact_outcome(&copy, &workload),
            exact_outcome(&shader, &workload),
            "seed {seed}"
        );
    }
}

#[test]
fn kernels_need_only_a_cuda_launch() {
    for (shader, workload) in (0..SEEDS).map(generate_kernel) {
        assert!(shader.stage.threads().is_some());
        assert!(workload.uniforms.is_empty() && workload.textures.is_empty());
    }
}

/// A name for each thing that a program does.
fn features(shader: &Shader) -> Vec<String> {
    let of_function = |function: &Function| {
        let place = if function.is_callee { " in a callee" } else { "" };
        function_features(function).into_iter().map(move |feature| feature + place)
    };
    shader.functions().flat_map(of_function).collect()
}

fn function_features(function: &Function) -> Vec<String> {
    let insts = function.blocks.values().flat_map(|block| &block.insts);
    let name = |inst: &Inst| {
        let guard = if inst.is_guarded() { "guarded " } else { "" };
        match inst.op {
            Op::Arith(op) => {
                let types = function.args(inst).iter().map(|arg| function.type_of(arg.source));
                format!("{op:?} {}", op.signature().generic_type(types))
            }
            Op::Load(access) => format!("{guard}load {:?}", access.space),
            Op::Store(access) => format!("{guard}store {:?}", access.space),
            Op::Atomic(op, access) => format!("atomic {op:?} {:?}", access.space),
            Op::Image(Image { op: ImageOp::Sample, lod, .. }) => format!("Sample({lod:?})"),
            Op::Image(image) => format!("{} {:?}", <&str>::from(image.op), image.dim),
            other => format!("{other:?}"),
        }
    };
    let flow = Flow::new(function);
    let (loops, uniformity) = (&flow.loops, Uniformity::new(function, &flow));
    let calls_where = |holds: &dyn Fn(Block) -> bool| {
        loops.order().iter().any(|&block| holds(block) && function.calls(block).next().is_some())
    };
    let shapes = [
        ("irreducible", !loops.is_reducible()),
        ("weights", function.blocks.values().any(|block| block.weights.is_some())),
        ("call in a loop", calls_where(&|block| loops.depth(block) > 0)),
        ("call in an irreducible loop", calls_where(&|block| loops.in_irreducible(block))),
        ("divergent call", calls_where(&|block| uniformity.is_divergent(block))),
    ];
    let shapes = shapes.into_iter().filter(|&(_, holds)| holds).map(|(name, _)| name.into());
    insts.map(name).chain(shapes).collect()
}

#[test]
fn programs_cover_every_exact_operation() {
    let seen: BTreeSet<_> = (0..4 * SEEDS).flat_map(|seed| features(&generate(seed).0)).collect();
    let mut wanted: Vec<String> = Vec::new();
    for op in Arith::VARIANTS.iter().filter(|op| !op.is_approximate()) {
        let generic = op.signature().generic;
        let types = if generic.is_empty() { &[Type::U32] } else { generic };
        wanted.extend(types.iter().map(|ty| format!("{op:?} {ty}")));
    }
    for space in ["Global", "Shared"] {
        wanted.extend(AtomicOp::VARIANTS.iter().map(|op| format!("atomic {op:?} {space}")));
    }
    for guard in ["", "guarded "] {
        let spaces =
            ["Global", "Shared", "Local", "Constant", "Params", "Uniform(0)", "Uniform(1)"];
        wanted.extend(spaces.map(|space| format!("{guard}load {space}")));
        wanted.extend(spaces[..3].iter().map(|space| format!("{guard}store {space}")));
    }
    wanted.extend(Shuffle::VARIANTS.iter().map(|mode| format!("Shuffle({mode:?})")));
    wanted.extend(Vote::VARIANTS.iter().map(|mode| format!("Vote({mode:?})")));
    let others = ["Barrier", "Discard", "Sample(Implicit)", "Sample(Explicit)", "irreducible"];
    wanted.extend(others.map(String::from));
    let rich = [
        "Sample(Bias)",
        "Sample(Gradients)",
        "Gather Cube",
        "Fetch Multisampled",
        "Size D3",
        "Load D1",
        "Store Buffer",
        "Atomic D2",
        "Demote",
        "IsHelper",
        "Derivative(FineY)",
    ];
    wanted.extend(rich.map(String::from));
    let anywhere = ["weights", "call in a loop", "call in an irreducible loop", "divergent call"];
    wanted.extend(anywhere.map(String::from));
    let in_callees =
        ["Barrier", "Vote(Ballot)", "Shuffle(Xor)", "irreducible", "store Global", "load Local"];
    wanted
        .extend(anywhere.iter().chain(&in_callees).map(|feature| format!("{feature} in a callee")));
    wanted.retain(|feature| !seen.contains(feature));
    assert_eq!(wanted, [""; 0]);
}
