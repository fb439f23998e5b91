//! Every operation that an image can be given, on every SM.

use fastrand::Rng;
use sassafras::{Options, Shader, Sm, compile};
use sassafras_ir::Arith::*;
use sassafras_ir::{
    AtomicOp, Bits, Builder, Builtin, Dim, Image, ImageArgs, ImageOp, Input, Interpolation, Lod,
    Offsets, Output, OutputKind, ParamType, Source, Stage, Type,
};
use sassafras_isa::Opcode;
use sassafras_sim::Order;
use sassafras_workload::{Arg, Compare, Format, Fragment, Shape, Texture, Work, Workload};
use strum::VariantArray;

use crate::harness::{every_sm, simulate_in};

const QUADS: usize = 4;

fn valid_images() -> Vec<Image> {
    use ImageOp::*;
    let ops = [Sample, Gather(0), Gather(3), Fetch, Size, Levels, Samples, QueryLod, Load, Store];
    let atomics =
        [AtomicOp::Add, AtomicOp::SMin, AtomicOp::Exchange, AtomicOp::CompareExchange].map(Atomic);
    let mut images = Vec::new();
    for (op, &dim) in
        ops.into_iter().chain(atomics).flat_map(|op| Dim::VARIANTS.iter().map(move |dim| (op, dim)))
    {
        for lod in [Lod::Zero, Lod::Explicit, Lod::Implicit, Lod::Bias, Lod::Gradients] {
            for (flags, offsets) in (0..8).flat_map(|flags| {
                [Offsets::None, Offsets::One, Offsets::Four].map(|it| (flags, it))
            }) {
                let mut image = Image::new(op, dim, flags & 1 != 0).with_lod(lod);
                (image.min_lod, image.compare, image.offsets) =
                    (flags & 2 != 0, flags & 4 != 0, offsets);
                images.extend(image.refusal().is_none().then_some(image));
            }
        }
    }
    images
}

fn texture(image: Image, random: &mut Rng) -> Texture {
    let (shape, size) = match image.dim {
        Dim::D1 | Dim::Buffer => {
            (if image.dim == Dim::D1 { Shape::D1 } else { Shape::Buffer }, [16, 1, 1])
        }
        Dim::D3 => (Shape::D3, [16, 4, 4]),
        Dim::Cube => (Shape::Cube, [8, 8, 1]),
        _ => (Shape::D2, [16, 8, 1]),
    };
    let format = if matches!(image.op, ImageOp::Atomic(_)) { Format::R32i } else { Format::Rgba8 };
    let mut texture = Texture::new(shape, format, size);
    texture.layers *= if image.array { 3 } else { 1 };
    texture.levels = if matches!(image.dim, Dim::Buffer | Dim::Multisampled) { 1 } else { 3 };
    texture.samples = if image.dim == Dim::Multisampled { 2 << random.u8(..3) } else { 1 };
    texture.sampler.compare = Compare::Less;
    texture = texture.zeroed();
    random.fill(&mut texture.bytes);
    texture
}

/// Builds a fragment shader whose operands are constants or flat inputs.
struct Case {
    builder: Builder,
    random: Rng,
    fragments: Vec<Fragment>,
}

impl Case {
    /// `value` gets the number of a fragment.
    fn operand(
        &mut self,
        ty: Type,
        varies: bool,
        value: impl Fn(&mut Rng, usize) -> u32,
    ) -> Source {
        if !varies {
            return Source::Const(ty, Bits(value(&mut self.random, 0).into()));
        }
        let location = self.builder.shader.inputs.len() as u8;
        for (at, fragment) in self.fragments.iter_mut().enumerate() {
            fragment.inputs.push([value(&mut self.random, at); 4]);
        }
        let input = Input {
            interpolation: Interpolation::Flat,
            ..Input::new(format!("in{location}"), location, ty, 1)
        };
        self.builder.input(input)[0].into()
    }

    /// The operands in the role at this position of [`ImageArgs`].
    fn role(&mut self, image: Image, role: usize, (ty, count): (Type, usize)) -> Vec<Source> {
        let operand = |at: usize| {
            let varies = role == 1 || self.random.bool();
            self.operand(ty, varies, |random, fragment| match (role, ty) {
                // No two fragments write one texel.
                (1, Type::U32) if at == 0 => fragment as u32,
                // Within a quad, a direction stays on one face, and a level is the same.
                (1, Type::F32) => {
                    let center = Rng::with_seed((fragment / 4 * 3 + at) as u64).f32() - 0.3;
                    (center + random.f32() * if image.dim == Dim::Cube { 0.02 } else { 0.3 })
                        .to_bits()
                }
                // Outside the image, an atomic's result is undefined.
                (1..4, _) if matches!(image.op, ImageOp::Atomic(_)) => random.u32(..2),
                (2, _) => [0, 1, 2, 3, 0x1_0001][random.usize(..5)],
                (4, Type::F32) if image.lod == Lod::Gradients => (random.f32() * 0.3).to_bits(),
                (4 | 5, Type::F32) => [0.0_f32, 0.75, 2.0][random.usize(..3)].to_bits(),
                (6, _) => random.i32(-8..8) as u32,
                (_, Type::F32) => random.f32().to_bits(),
                _ => random.u32(..3),
            })
        };
        (0..count).map(operand).collect()
    }
}

/// The shader uses a random choice of the results.
fn case(image: Image, seed: u64, handle_varies: bool) -> (Shader, Workload) {
    let fragments = vec![Fragment::new([0.5, 0.5, 0.5, 1.0], Vec::new()); 4 * QUADS];
    let mut case = Case {
        builder: Builder::new("image", Stage::Fragment),
        random: Rng::with_seed(seed),
        fragments,
    };
    let handles = ["first", "second"].map(|name| case.builder.param(name, ParamType::Texture));
    let mut handle = handles[0].into();
    if handle_varies {
        let lane = case.builder.builtin(Builtin::LaneId);
        let is_early = case.builder.binary(ULt, lane, 6_u32);
        handle = case.builder.ternary(Select, is_early, handles[0], handles[1]).into();
    }
    let ty = image.data_types()[0];
    let shapes = image.operand_shapes(ty);
    let roles: [Vec<Source>; 9] = std::array::from_fn(|role| {
        if role == 0 { vec![handle] } else { case.role(image, role, shapes[role]) }
    });
    let results =
        case.builder.image(image, ty, ImageArgs::from_roles(roles.each_ref().map(Vec::as_slice)));
    let first = case.random.usize(..results.len().max(1));
    let used = results.iter().enumerate().filter(|&(at, _)| at == first || case.random.bool());
    let used: Vec<Source> = used.map(|(_, &value)| value.into()).collect();
    let output = (!used.is_empty())
        .then(|| Output::new("out", OutputKind::Location(0), ty, used.len() as u8));
    case.builder.shader.outputs.extend(output);
    case.builder.ret(&used);

    let quads = case.fragments.chunks(4).map(|quad| quad.to_vec().try_into().unwrap());
    let workload = Workload {
        args: vec![Arg::Texture(0), Arg::Texture(1)],
        textures: (0..2).map(|_| texture(image, &mut case.random)).collect(),
        ..Workload::new(Work::Quads(quads.collect()))
    };
    (
        Shader::from_ir(case.builder.finish()).unwrap_or_else(|error| panic!("{image:?}: {error}")),
        workload,
    )
}

fn check(image: Image, seed: u64, handle_varies: bool, sm: Sm) -> sassafras::Compiled {
    let (shader, workload) = case(image, seed, handle_varies);
    let ron = || shader.to_ron();
    let expected = sassafras_interp::run(shader.ir(), &workload)
        .unwrap_or_else(|fault| panic!("{fault}\n{}", ron()));
    let code = compile(&shader, &Options::new(sm).check(true))
        .unwrap_or_else(|error| panic!("{sm}: {error}\n{}", ron()));
    let found = simulate_in(Order::Seeded(seed), &code, &workload)
        .unwrap_or_else(|fault| panic!("{sm}: {fault}\n{}{}", ron(), code.listing()));
    let words = |outputs: &[Option<Vec<u32>>]| {
        outputs.iter().flatten().flatten().copied().collect::<Vec<_>>()
    };
    let (expected_words, found_words) = (words(&expected.outputs), words(&found.outputs));
    // The hardware gives a level in 1/256, and on a cube it takes differences after projecting.
    let tolerance = if image.dim == Dim::Cube { 0.25 } else { 0.005 };
    let agree = |(&a, &b): (&u32, &u32)| {
        a == b
            || image.op == ImageOp::QueryLod
                && (f32::from_bits(a) - f32::from_bits(b)).abs() < tolerance
    };
    assert!(
        expected_words.len() == found_words.len()
            && expected_words.iter().zip(&found_words).all(agree)
            && expected.textures == found.textures,
        "{sm}: {found_words:x?}\nis not {expected_words:x?}\n{}{}",
        ron(),
        code.listing()
    );
    code
}

#[test]
fn every_operation_gives_the_interpreter_s_texels() {
    let images = valid_images();
    assert!(images.len() > 250);
    for (seed, image) in (0..).zip(images) {
        every_sm().for_each(|sm| _ = check(image, 1000 * seed + u64::from(sm.number()), false, sm));
    }
}

#[test]
fn handles_that_vary_take_turns_only_on_sm70() {
    for (seed, image) in (0..).zip(valid_images()).step_by(3) {
        for sm in [Sm::Sm70, Sm::ALL[1 + seed as usize % (Sm::ALL.len() - 1)]] {
            let code = check(image, seed, true, sm);
            let takes_turns = code.launch().shader.code.iter().any(|it| it.opcode == Opcode::Shfl);
            assert_eq!(takes_turns, sm == Sm::Sm70, "{}", code.listing());
        }
    }
}
