//! The image operations that PTX can express, each with a shader and inputs that tell its operands apart.

use std::array::from_fn;

use fastrand::Rng;
use sassafras_ir::{
    Arith, AtomicOp, Axis, Builder, Builtin, Dim, Image, ImageArgs, ImageOp, Lod, Offsets,
    ParamType, Shader, Source, Space, Stage, Type,
};
use sassafras_workload::{
    Arg, Filter, Format, Sampler, Shape, Texture, Work, Workload, Wrap, texture_handle,
};

pub const THREADS: u32 = 32;
/// A thread has four words for each role of [`ImageArgs`], and then four for its results.
pub const ROLE_BYTES: u32 = 16;
pub const RESULTS: u32 = 9 * ROLE_BYTES;
pub const THREAD_BYTES: u32 = RESULTS + ROLE_BYTES;
const SIDE: u32 = 16;
/// The channels that cases keep, in turn.
const MASKS: [u32; 5] = [0b1111, 0b1101, 0b1010, 0b0100, 0b0011];

pub struct Case {
    pub image: Image,
    /// The handle is a parameter, and not in the buffer.
    pub has_constant_handle: bool,
    number: usize,
}

pub fn cases() -> Vec<Case> {
    use {Dim::*, ImageOp::*};
    let shapes = [
        (D1, false),
        (D1, true),
        (D2, false),
        (D2, true),
        (D3, false),
        (Cube, false),
        (Cube, true),
        (Multisampled, false),
        (Multisampled, true),
    ];
    let atomics = [AtomicOp::Add, AtomicOp::SMin, AtomicOp::UMax, AtomicOp::Or].map(Atomic);
    let ops = [Sample, Gather(0), Gather(1), Gather(3), Fetch, Size, Load, Store]
        .into_iter()
        .chain(atomics);
    let mut images = Vec::new();
    for (op, (dim, array)) in ops.flat_map(|op| shapes.map(|shape| (op, shape))) {
        for lod in [Lod::Zero, Lod::Explicit, Lod::Gradients] {
            for (offsets, compare) in
                [Offsets::None, Offsets::One].into_iter().flat_map(|it| [(it, false), (it, true)])
            {
                let mut image = Image::new(op, dim, array).with_lod(lod);
                (image.offsets, image.compare) = (offsets, compare);
                images.push(image);
            }
        }
    }
    let case = |(number, image)| Case { image, has_constant_handle: number % 3 == 0, number };
    images.into_iter().filter(is_in_ptx).enumerate().map(case).collect()
}

fn is_in_ptx(&image: &Image) -> bool {
    let Image { op, dim, array, lod, compare, .. } = image;
    let has_offset = image.offsets != Offsets::None;
    // ptxas treats a lone 1D image as 2D, as CUDA makes it.
    let is_flat = dim == Dim::D1 && !array;
    let is_plain = !has_offset && !compare;
    match (op, dim) {
        (_, Dim::Cube) if has_offset => false,
        (ImageOp::Fetch, Dim::Multisampled) => lod == Lod::Zero && !compare,
        (_, Dim::Multisampled) => false,
        (ImageOp::Sample, _) if lod == Lod::Gradients => !is_flat && image.has_native_gradients(),
        (ImageOp::Sample, _) => !(is_flat || compare && dim == Dim::D3),
        (ImageOp::Gather(channel), Dim::D2 | Dim::Cube) => {
            lod == Lod::Zero && (channel == 0 || !compare)
        }
        (ImageOp::Gather(_), _) | (_, Dim::Cube) => false,
        (ImageOp::Fetch, _) => !is_flat && lod != Lod::Gradients && !compare,
        (ImageOp::Size, _) => is_plain && !array && lod == Lod::Explicit,
        (ImageOp::Load, _) => is_plain && lod == Lod::Zero,
        _ => is_plain && !array && lod == Lod::Zero,
    }
}

impl Case {
    /// The results that are stored.
    pub fn channels(&self) -> Vec<u32> {
        let count = self.image.result_count() as u32;
        let mask = match self.image.op {
            ImageOp::Atomic(_) => 0,
            // PTX asks for one side at a time.
            ImageOp::Size => 1 << (count - 1),
            ImageOp::Load => u32::MAX,
            _ if count < 4 => u32::MAX,
            _ => MASKS[self.number % MASKS.len()],
        };
        (0..count).filter(|channel| mask >> channel & 1 == 1).collect()
    }

    fn texel_type(&self) -> Type {
        if self.image.uses_sampler() { Type::F32 } else { Type::U32 }
    }

    pub fn shader(&self) -> Shader {
        let mut builder = Builder::new("k", Stage::Compute { workgroup: [THREADS, 1, 1] });
        let (data, handle) =
            (builder.param("data", ParamType::Ptr), builder.param("handle", ParamType::U64));
        let thread = builder.builtin(Builtin::LocalId(Axis::X));
        let own = builder.ternary(Arith::Element, data, thread, THREAD_BYTES);
        let word = |builder: &mut Builder, offset: u32| {
            builder.ternary(Arith::Element, own, offset, 1_u32)
        };
        let shapes = self.image.operand_shapes(self.texel_type());
        let mut roles: [Vec<Source>; 9] = from_fn(|role| {
            let (ty, count) = shapes[role];
            let load = |at| {
                let address = word(&mut builder, role as u32 * ROLE_BYTES + 4 * at);
                builder.load(Space::Global, ty, 1, address)[0].into()
            };
            (0..count as u32).map(load).collect()
        });
        if self.has_constant_handle {
            roles[0] = vec![builder.unary(Arith::Low, handle).into()];
        }
        let args = ImageArgs::from_roles(roles.each_ref().map(Vec::as_slice));
        let results = builder.image(self.image, self.texel_type(), args);
        for channel in self.channels() {
            let address = word(&mut builder, RESULTS + 4 * channel);
            builder.store(Space::Global, address, &[results[channel as usize].into()]);
        }
        builder.ret(&[]);
        builder.finish()
    }

    pub fn workload(&self) -> Workload {
        let mut random = Rng::with_seed(self.number as u64);
        let words: Vec<u32> =
            (0..THREADS).flat_map(|thread| self.operands(thread, &mut random)).flatten().collect();
        Workload {
            args: vec![Arg::Buffer(0), Arg::Bits64(texture_handle(0).into())],
            buffers: vec![words.into_iter().flat_map(u32::to_le_bytes).collect()],
            textures: vec![self.texture(&mut random)],
            ..Workload::new(Work::Grid([1, 1, 1]))
        }
    }

    /// The words of each role, and room for the results. A fetch stays inside the image, since ptxas
    /// clamps it, and no two threads store to one texel.
    fn operands(&self, thread: u32, random: &mut Rng) -> [[u32; 4]; 10] {
        let mut floats =
            |least: f32, most: f32| from_fn(|_| (least + random.f32() * (most - least)).to_bits());
        let (point, reference) = (floats(-1.0, 1.0), floats(0.0, 1.0));
        let lod =
            if self.image.lod == Lod::Gradients { floats(-0.2, 0.2) } else { floats(0.0, 2.0) };
        let mut integers = |least: i32, end: i32| from_fn(|_| random.i32(least..end) as u32);
        let (point, lod) = match self.image.op {
            _ if self.image.uses_sampler() => (point, lod),
            ImageOp::Store => ([thread, thread % 3, thread % 5, 0], lod),
            _ => (integers(2, 6), integers(0, 2)),
        };
        let reach = if self.image.uses_sampler() { 8 } else { 2 };
        let (layer, sample, offsets) = (integers(0, 3), integers(0, 4), integers(-reach, reach));
        [
            [texture_handle(0); 4],
            point,
            layer,
            sample,
            lod,
            [0; 4],
            offsets,
            reference,
            integers(-99, 99),
            [0; 4],
        ]
    }

    fn texture(&self, random: &mut Rng) -> Texture {
        let Image { op, dim, array, .. } = self.image;
        let (shape, size) = match dim {
            Dim::D1 => (Shape::D1, [THREADS, 1, 1]),
            Dim::D3 => (Shape::D3, [THREADS, SIDE, SIDE]),
            Dim::Cube => (Shape::Cube, [SIDE, SIDE, 1]),
            _ => (Shape::D2, [THREADS, SIDE, 1]),
        };
        let format = match op {
            ImageOp::Atomic(_) => Format::R32ui,
            _ if self.image.uses_sampler() => Format::Rgba32f,
            _ => Format::Rgba32ui,
        };
        let mut texture = Texture::new(shape, format, size);
        texture.layers *= if array { 3 } else { 1 };
        (texture.levels, texture.samples) = if dim == Dim::Multisampled { (1, 4) } else { (3, 1) };
        texture.sampler = Sampler::new(Filter::Nearest, Wrap::Repeat);
        let words = texture.level_start(texture.levels) / 4;
        texture.bytes = (0..words).flat_map(|_| random.f32().to_le_bytes()).collect();
        texture
    }
}
