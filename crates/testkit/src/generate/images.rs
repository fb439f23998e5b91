//! Images of every shape. Samplers take the nearest texel, at whole levels and away from every seam.
//! In a storage image, each invocation has a column of its own.

use std::array::from_fn;

use sassafras_ir::{
    Arith, AtomicOp, Axis, Bits, Builtin, Dim, Image, ImageArgs, ImageOp, Lod, Offsets, Op, Param,
    ParamType, Sharing, Source, Type,
};
use sassafras_workload::{
    Arg, Compare, Filter, Format, Sampler, Shape, Texture, Wrap, sampler_handle,
};
use strum::VariantArray;

use super::Generator;
use super::memory::Windows;

const SIDE: u32 = 8;
/// The extent of a storage image along y and z, and the layers and samples of any image.
const FEW: u32 = 2;
const FORMATS: &[Format] =
    &[Format::Rgba32ui, Format::Rgba32i, Format::Rgba8, Format::Rg16Snorm, Format::R32ui];

#[derive(Clone, Copy)]
struct Declared {
    param: u16,
    dim: Dim,
    array: bool,
    format: Format,
}

impl Declared {
    fn image(self, op: ImageOp) -> Image {
        Image::new(op, self.dim, self.array)
    }

    fn ty(self) -> Type {
        if self.format.is_integer() { Type::U32 } else { Type::F32 }
    }
}

#[derive(Default)]
pub(super) struct Images {
    sampled: Vec<Declared>,
    storage: Option<Declared>,
}

impl Generator {
    pub(super) fn declare_images(&mut self, invocations: u32) {
        let sampler = self.sampler();
        self.workload.samplers.push(sampler);
        for _ in 0..self.rng.u32(..=3) {
            let (dim, format) = (self.one_of(Dim::VARIANTS), self.one_of(FORMATS));
            let declared = self.declare_image(dim, format, [SIDE; 3], SIDE.ilog2() + 1);
            self.images.sampled.push(declared);
        }
        if !self.has_helpers {
            let dim = self.one_of(&[Dim::D1, Dim::D2, Dim::D3, Dim::Buffer]);
            let format =
                self.one_of(&[Format::R32ui, Format::R32ui, Format::Rgba32ui, Format::Rgba8]);
            self.images.storage = Some(self.declare_image(dim, format, [invocations, FEW, FEW], 1));
        }
    }

    fn sampler(&mut self) -> Sampler {
        let wrap =
            from_fn(|_| self.one_of(&[Wrap::Repeat, Wrap::Mirror, Wrap::Clamp, Wrap::Border]));
        Sampler {
            wrap,
            compare: self.one_of(&[Compare::Less, Compare::GreaterOrEqual]),
            ..Sampler::new(Filter::Nearest, Wrap::Repeat)
        }
    }

    fn declare_image(&mut self, dim: Dim, format: Format, size: [u32; 3], levels: u32) -> Declared {
        let array = !matches!(dim, Dim::D3 | Dim::Buffer) && self.chance(50);
        let shape = match dim {
            Dim::D1 => Shape::D1,
            Dim::D3 => Shape::D3,
            Dim::Cube => Shape::Cube,
            Dim::Buffer => Shape::Buffer,
            _ => Shape::D2,
        };
        let plain = Texture::new(
            shape,
            format,
            from_fn(|axis| if axis < shape.axes() { size[axis] } else { 1 }),
        );
        let mut texture = Texture {
            layers: plain.layers * if array { FEW } else { 1 },
            levels: if matches!(dim, Dim::Buffer | Dim::Multisampled) { 1 } else { levels },
            samples: if dim == Dim::Multisampled { FEW } else { 1 },
            sampler: self.sampler(),
            ..plain
        }
        .zeroed();
        texture.bytes.fill_with(|| self.rng.u8(..));
        self.workload.args.push(Arg::Texture(self.workload.textures.len()));
        self.workload.textures.push(texture);
        let params = &mut self.builder.shader.params;
        params.push(Param::new(format!("image{}", params.len()), ParamType::Texture));
        Declared { param: params.len() as u16 - 1, dim, array, format }
    }

    fn read_param(&mut self, index: usize) -> Source {
        let ty = self.builder.shader.params[index].ty.value_type();
        self.builder.emit(Op::Param(index as u16), ty, 1, &[])[0].into()
    }

    /// A word below `limit`, which is a power of two.
    fn word_below(&mut self, limit: u32) -> Source {
        let uniform = self.wants_uniform();
        match self.operand(Type::U32, uniform) {
            Source::Const(_, Bits(bits)) => (bits as u32 % limit).into(),
            word => self.builder.binary(Arith::And, word, limit - 1).into(),
        }
    }

    /// `start` plus some whole number below `count` of steps.
    fn stepped(&mut self, count: u32, step: f32, start: f32) -> Source {
        let steps = self.word_below(count);
        let steps = self.builder.unary(Arith::UToF, steps);
        self.builder.ternary(Arith::FFma, steps, step, start).into()
    }

    fn point(&mut self, dim: Dim) -> Vec<Source> {
        let texel = 1.0 / SIDE as f32;
        if dim != Dim::Cube {
            return (0..dim.axes()).map(|_| self.stepped(2 * SIDE, texel, -3.25 * texel)).collect();
        }
        let (major, length) = (self.below(3), self.one_of(&[0.5, 1.0, 4.0]));
        let along = |axis| match axis == major {
            true => self.stepped(2, 2.0 * length, -length),
            false => self.stepped(SIDE, 2.0 * texel * length, (1.5 * texel - 1.0) * length),
        };
        (0..3).map(along).collect()
    }

    /// The operands that tell the level. A gradient is a whole power of two of texels, along one axis.
    fn lod(&mut self, image: Image) -> Vec<Source> {
        match image.lod {
            Lod::Explicit | Lod::Bias if image.uses_sampler() => vec![self.stepped(4, 1.0, 0.0)],
            Lod::Explicit => vec![self.word_below(4)],
            Lod::Gradients => {
                let mut gradients = vec![0.0_f32.into(); 2 * image.dim.axes()];
                let (longest, level) = (self.below(gradients.len()), self.word_below(4));
                let texels = self.builder.binary(Arith::Shl, 1u32, level);
                let texels = self.builder.unary(Arith::UToF, texels);
                gradients[longest] =
                    self.builder.binary(Arith::FMul, texels, 1.0 / SIDE as f32).into();
                gradients
            }
            _ => Vec::new(),
        }
    }

    fn offset(&mut self, image: Image) -> Source {
        if matches!(image.op, ImageOp::Gather(_))
            && image.offsets == Offsets::One
            && self.chance(50)
        {
            let word = self.word_below(64);
            return self.builder.binary(Arith::ISub, word, 32u32).into();
        }
        (self.rng.i32(-8..8) as u32).into()
    }

    /// Some valid operation among `ops` with a level among `lods`, if a few tries find one.
    fn valid_image(&mut self, declared: Declared, ops: &[ImageOp], lods: &[Lod]) -> Option<Image> {
        let mut tries = (0..30).map(|_| {
            let mut image = declared.image(self.one_of(ops)).with_lod(self.one_of(lods));
            image.offsets =
                self.one_of(&[Offsets::None, Offsets::None, Offsets::One, Offsets::Four]);
            (image.compare, image.min_lod) =
                (declared.ty() == Type::F32 && self.chance(40), self.chance(20));
            image
        });
        tries.find(|image| image.refusal().is_none())
    }

    pub(super) fn read_image(&mut self) {
        use ImageOp::*;
        if self.images.sampled.is_empty() {
            return self.arithmetic();
        }
        let (at, gather) = (self.below(self.images.sampled.len()), Gather(self.rng.u8(..4)));
        let declared = self.images.sampled[at];
        let ops = [Sample, Sample, Sample, gather, gather, Fetch, Fetch, Size, Levels, Samples];
        let Some(image) =
            self.valid_image(declared, &ops, &[Lod::Zero, Lod::Explicit, Lod::Gradients])
        else {
            return;
        };
        let coordinates = match image.op {
            Fetch => (0..image.dim.axes()).map(|_| self.word_below(SIDE / 2)).collect(),
            _ if image.is_query() => Vec::new(),
            _ => self.point(image.dim),
        };
        self.use_image(declared, image, &coordinates, &[]);
    }

    pub(super) fn sample_by_quad(&mut self) {
        let fits = |declared: &&Declared| matches!(declared.dim, Dim::D1 | Dim::D2 | Dim::D3);
        let Some(&declared) = self.images.sampled.iter().find(fits) else { return };
        let Some(image) =
            self.valid_image(declared, &[ImageOp::Sample], &[Lod::Implicit, Lod::Bias])
        else {
            return;
        };
        let texel = 1.0 / SIDE as f32;
        let scale = texel * self.one_of(&[1.0, 2.0, 4.0]);
        let mut point = [Source::from(0.3_f32); 3];
        for axis in [Axis::X, Axis::Y] {
            let pixel = self.builder.builtin(Builtin::FragCoord(axis));
            point[axis as usize] =
                self.builder.ternary(Arith::FFma, pixel, scale, texel / 4.0).into();
        }
        self.use_image(declared, image, &point[..image.dim.axes()], &[]);
    }

    pub(super) fn storage_image(&mut self) {
        let Some(declared) = self.images.storage else { return };
        let (mut op, atomic) =
            (self.one_of(&[ImageOp::Load, ImageOp::Store]), self.one_of(AtomicOp::VARIANTS));
        if declared.format == Format::R32ui && atomic != AtomicOp::FAdd && self.chance(50) {
            op = ImageOp::Atomic(atomic);
        }
        let mut image = declared.image(op);
        if !matches!(op, ImageOp::Atomic(_)) {
            image.sharing = self.one_of(&[
                Sharing::Private,
                Sharing::Private,
                Sharing::Coherent,
                Sharing::Volatile,
            ]);
        }
        let mut coordinates = vec![self.invocation_number()];
        coordinates.extend((1..image.dim.axes()).map(|_| self.word_below(FEW)));
        let [.., (ty, count)] = image.operand_shapes(declared.ty());
        let data: Vec<_> = (0..count).map(|_| self.operand(ty, false)).collect();
        self.use_image(declared, image, &coordinates, &data);
    }

    /// Worked out from the invocation's place in the output buffer, which every function knows.
    fn invocation_number(&mut self) -> Source {
        let mut params = self.builder.shader.params.iter();
        let start =
            params.position(|param| param.ty == ParamType::Ptr).expect("there is an output");
        let start = self.read_param(start);
        let bytes = self.builder.binary(Arith::ISub, self.windows.output(), start);
        let bytes = self.builder.unary(Arith::Low, bytes);
        self.builder.binary(Arith::UDiv, bytes, Windows::STRIDE).into()
    }

    /// Makes up the remaining operands, and keeps the results.
    fn use_image(
        &mut self,
        declared: Declared,
        image: Image,
        coordinates: &[Source],
        data: &[Source],
    ) {
        let mut handle = self.read_param(declared.param.into());
        // On some SMs a handle that varies involves other lanes.
        if image.uses_sampler() && !self.in_irreducible && self.chance(40) {
            let sampler = self.word_below(2);
            let sampler = self.builder.binary(Arith::IMul, sampler, sampler_handle(0));
            handle = self.builder.binary(Arith::Or, handle, sampler).into();
        }
        let [_, _, layer, sample, _, min_lod, offsets, reference, _] =
            image.operand_shapes(Type::U32).map(|(_, count)| 0..count);
        let args = ImageArgs {
            handle: &[handle],
            coordinates,
            layer: &layer.map(|_| self.word_below(FEW)).collect::<Vec<_>>(),
            sample: &sample.map(|_| self.word_below(FEW)).collect::<Vec<_>>(),
            lod: &self.lod(image),
            min_lod: &min_lod.map(|_| self.stepped(4, 1.0, 0.0)).collect::<Vec<_>>(),
            offsets: &offsets.map(|_| self.offset(image)).collect::<Vec<_>>(),
            reference: &reference.map(|_| self.stepped(8, 0.125, 0.0)).collect::<Vec<_>>(),
            data,
        };
        let ty = if image.is_query() { Type::U32 } else { declared.ty() };
        let results = self.builder.image(image, ty, args);
        self.keep_some(&results, false);
    }
}
