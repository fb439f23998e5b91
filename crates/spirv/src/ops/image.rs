//! Samples, fetches, queries and writes images. Each image and sampler is one `U32`, its handle.

use arrayvec::ArrayVec;
use sassafras_ir::{
    Axis, Bits, Builtin, Dim, Image, ImageArgs, ImageOp, Lod, Offsets, Sharing, Source, Type,
};
use spirv::{ImageOperands, Op};

use crate::emit::{ZERO, calc, defined};
use crate::error::{Result, ensure, invalid, unsupported};
use crate::memory::{Pointer, Target, Texel};
use crate::module::Inst;
use crate::translator::Translator;
use crate::types::{ImageUse, Kind, Scalar, TypeId};
use crate::values::{Operation, Vector};
use crate::{DriverValue, ImageInfo, Stage};

/// The part of a handle that names the image.
const IMAGE_BITS: u32 = (1 << Image::SAMPLER_SHIFT) - 1;

/// An operation on an image while its operands are gathered.
struct Request {
    texel: Texel,
    lod: ArrayVec<Source, 8>,
    min_lod: Option<Source>,
    offsets: ArrayVec<Source, 8>,
    reference: Option<Source>,
}

impl Texel {
    pub fn args(&self) -> ImageArgs<'_, Source> {
        let (coordinates, layer) =
            self.coordinates.split_at(self.image.dim.axes().min(self.coordinates.len()));
        let has_sample = self.image.dim == Dim::Multisampled && !coordinates.is_empty();
        let (handle, sample) =
            (std::slice::from_ref(&self.handle), std::slice::from_ref(&self.sample));
        ImageArgs {
            handle,
            coordinates,
            layer,
            sample: &sample[..has_sample.into()],
            ..ImageArgs::default()
        }
    }
}

impl Translator<'_> {
    pub(super) fn image_operation(&mut self, operation: Operation) -> Result<()> {
        use Op::*;
        let (op, has_reference) = match operation.op {
            SampledImage => {
                return self.map(operation, |emit, [image, sampler]| {
                    calc!(emit, Or(And(image, IMAGE_BITS), And(sampler, { !IMAGE_BITS })))
                });
            }
            Image => return self.copy(operation),
            ImageQuerySize | ImageQuerySizeLod | ImageQueryLevels | ImageQuerySamples => {
                return self.measure(operation);
            }
            ImageQueryLod => (ImageOp::QueryLod, false),
            ImageFetch => (ImageOp::Fetch, false),
            ImageRead => (ImageOp::Load, false),
            ImageGather => (ImageOp::Gather(self.constant(operation.arg(2)?)?.min(4) as u8), false),
            ImageDrefGather => (ImageOp::Gather(0), true),
            ImageSampleImplicitLod
            | ImageSampleExplicitLod
            | ImageSampleProjImplicitLod
            | ImageSampleProjExplicitLod => (ImageOp::Sample, false),
            ImageSampleDrefImplicitLod
            | ImageSampleDrefExplicitLod
            | ImageSampleProjDrefImplicitLod
            | ImageSampleProjDrefExplicitLod => (ImageOp::Sample, true),
            _ => return Err(super::unknown()),
        };
        let mut request = self.request(op, operation.arg(0)?)?;
        if has_reference {
            let reference = self.scalar(operation.arg(2)?)?;
            request.reference = Some(self.emit.convert_float(reference, Type::F32));
        }
        let is_projective = (ImageSampleProjImplicitLod as u32
            ..=ImageSampleProjDrefExplicitLod as u32)
            .contains(&(operation.op as u32));
        self.set_coordinates(&mut request, operation.arg(1)?, is_projective)?;
        let fixed = 2 + usize::from(has_reference || operation.op == ImageGather);
        self.read_operands(&mut request, operation.skip(fixed).args)?;
        if op == ImageOp::Load && self.is_attachment(operation.arg(0)?)? {
            self.aim_at_fragment(&mut request.texel)?;
        }
        let scalar = self.types.scalar(operation.ty)?;
        let texel =
            self.send(request, if scalar.ir().is_float() { Type::F32 } else { Type::U32 }, &[])?;
        self.define_channels(operation, &texel)
    }

    pub fn write_image(&mut self, inst: &Inst) -> Result<()> {
        let [image, coordinates, texel] = inst.first()?;
        let mut request = self.request(ImageOp::Store, image)?;
        self.set_coordinates(&mut request, coordinates, false)?;
        self.read_operands(&mut request, inst.rest(3))?;
        let ty = if self.scalar_type(texel)?.ir().is_float() { Type::F32 } else { Type::U32 };
        let mut channels: Vector = self.numbers(texel, ty)?.into_iter().take(4).collect();
        channels
            .extend(std::iter::repeat_n(Source::Const(ty, Bits(0)), channels.remaining_capacity()));
        self.send(request, ty, &channels).map(drop)
    }

    pub(super) fn texel_pointer(&mut self, operation: Operation) -> Result<()> {
        let [image, coordinates, sample] = operation.first()?;
        let image = self.pointer(image)?;
        let image = self.load_value(image, Default::default())?;
        ensure!(image.len() == 1, "its operand does not point to an image");
        let mut request = self.request_for(ImageOp::Load, image.ty, self.values[image][0])?;
        self.set_coordinates(&mut request, coordinates, false)?;
        request.texel.sample = self.word(sample)?;
        request.texel.image.sharing = Sharing::Private;
        let target = Target::Texel(self.variables.texels.len() as u32);
        self.variables.texels.push(request.texel);
        let (_, pointee) = self.pointer_type(operation.ty)?;
        self.define_pointer(operation.id, operation.ty, Pointer { pointee, target })
    }

    fn measure(&mut self, operation: Operation) -> Result<()> {
        let op = match operation.op {
            Op::ImageQueryLevels => ImageOp::Levels,
            Op::ImageQuerySamples => ImageOp::Samples,
            _ => ImageOp::Size,
        };
        let (id, ty) = (operation.arg(0)?, self.value(operation.arg(0)?)?.ty);
        let mut request = self.request(op, id)?;
        if operation.op == Op::ImageQuerySizeLod {
            self.set_level(&mut request, operation.arg(1)?)?;
        }
        let counts_faces = self.image_type(ty)?.0.dim == spirv::Dim::DimCube as u32
            && request.texel.image.dim != Dim::Cube;
        let mut size = self.send(request, Type::U32, &[])?;
        if let Some(faces) = size.get_mut(2).filter(|_| counts_faces) {
            *faces = calc!(self.emit, UDiv({ *faces }, 6));
        }
        self.define_channels(operation, &size)
    }

    /// Makes the result from as many of the 32-bit channels as it has room for.
    fn define_channels(&mut self, operation: Operation, channels: &[Source]) -> Result<()> {
        let start = self.values.scalars.len();
        for (&scalar, &channel) in self.types.leaves(operation.ty)?.iter().zip(channels) {
            self.values.scalars.push(match scalar {
                Scalar::Float(_) => self.emit.convert_float(channel, scalar.ir()),
                _ => self.emit.resize(channel, Scalar::Int(32), scalar, false),
            });
        }
        self.define_since(operation, start)
    }

    fn image_type(&self, ty: TypeId) -> Result<(ImageInfo, ImageUse)> {
        match self.types[ty].kind {
            Kind::Image(info, usage) => Ok((info, usage)),
            Kind::SampledImage(info) => Ok((info, ImageUse::Sampled)),
            _ => Err(invalid!("the type %{} is not that of an image", self.types[ty].id)),
        }
    }

    fn is_attachment(&mut self, image: u32) -> Result<bool> {
        let ty = self.value(image)?.ty;
        Ok(self.image_type(ty)?.0.dim == spirv::Dim::DimSubpassData as u32)
    }

    fn request(&mut self, op: ImageOp, image: u32) -> Result<Request> {
        let (ty, handle) = (self.value(image)?.ty, self.typed(image, Type::U32)?);
        self.request_for(op, ty, handle)
    }

    fn request_for(&mut self, op: ImageOp, ty: TypeId, handle: Source) -> Result<Request> {
        let (info, usage) = self.image_type(ty)?;
        let (dim, array) = match spirv::Dim::from_u32(info.dim) {
            Some(spirv::Dim::Dim1D) => (Dim::D1, info.arrayed),
            Some(spirv::Dim::Dim3D) => (Dim::D3, info.arrayed),
            Some(spirv::Dim::DimBuffer) => (Dim::Buffer, info.arrayed),
            Some(spirv::Dim::DimCube) if usage == ImageUse::Storage => (Dim::D2, true),
            Some(spirv::Dim::DimCube) => (Dim::Cube, info.arrayed),
            _ => (if info.multisampled { Dim::Multisampled } else { Dim::D2 }, info.arrayed),
        };
        let mut image = Image::new(op, dim, array);
        match op {
            ImageOp::Load | ImageOp::Store => image.sharing = self.root.image_sharing,
            ImageOp::Sample => image.lod = Lod::Implicit,
            _ => {}
        }
        let texel = Texel { image, handle, coordinates: Vector::new(), sample: ZERO };
        Ok(Request {
            texel,
            lod: ArrayVec::new(),
            min_lod: None,
            offsets: ArrayVec::new(),
            reference: None,
        })
    }

    /// The scalars of a value, each as an `F32` or as a `U32`.
    fn numbers(&mut self, id: u32, ty: Type) -> Result<ArrayVec<Source, 8>> {
        let (value, scalar) = (self.value(id)?, self.scalar_type(id)?);
        ensure!(value.len() <= 8, "%{id} has too many components");
        let signed = self.types[value.ty].signed;
        let numbers = self.values[value].iter().map(|&number| match ty {
            Type::F32 => self.emit.convert_float(defined(number), ty),
            _ => {
                let word = self.emit.resize(number, scalar, Scalar::Int(32), signed);
                self.emit.expect(word, ty)
            }
        });
        Ok(numbers.collect())
    }

    fn set_coordinates(
        &mut self,
        request: &mut Request,
        id: u32,
        is_projective: bool,
    ) -> Result<()> {
        let image = request.texel.image;
        let (axes, has_layer) = (image.dim.axes(), image.array && image.op != ImageOp::QueryLod);
        let mut all = self.numbers(id, if image.uses_sampler() { Type::F32 } else { Type::U32 })?;
        ensure!(
            all.len() >= axes + usize::from(has_layer || is_projective),
            "it has too few coordinates"
        );
        if is_projective {
            let scale = calc!(self.emit, Rcp({ all[axes] }));
            for number in all[..axes].iter_mut().chain(&mut request.reference) {
                *number = calc!(self.emit, FMul({ *number }, scale));
            }
        }
        if has_layer && image.uses_sampler() {
            all[axes] = calc!(self.emit, FToU(RoundEven({ all[axes] })));
        }
        request.texel.coordinates = all.into_iter().take(axes + usize::from(has_layer)).collect();
        Ok(())
    }

    fn set_level(&mut self, request: &mut Request, id: u32) -> Result<()> {
        let image = &mut request.texel.image;
        request.lod = self.numbers(id, if image.uses_sampler() { Type::F32 } else { Type::U32 })?;
        image.lod = Lod::Explicit;
        if matches!(request.lod[..], [Source::Const(_, Bits(0))])
            || matches!(image.dim, Dim::Buffer | Dim::Multisampled)
        {
            (image.lod, request.lod) = (Lod::Zero, ArrayVec::new());
        }
        Ok(())
    }

    /// Reads the optional image operands: a mask, and then the ids for each of its bits.
    fn read_operands(&mut self, request: &mut Request, words: &[u32]) -> Result<()> {
        let Some((&mask, ids)) = words.split_first() else { return Ok(()) };
        let mut ids = ids.iter().copied();
        let mut next = || ids.next().ok_or_else(|| invalid!("it has too few image operands"));
        let mask = ImageOperands::from_bits(mask)
            .ok_or_else(|| unsupported!("an image operand is not supported"))?;
        for bit in (0..u32::BITS).filter_map(|bit| ImageOperands::from_bits(mask.bits() & 1 << bit))
        {
            let image = &mut request.texel.image;
            match bit {
                ImageOperands::BIAS => {
                    (image.lod, request.lod) = (Lod::Bias, self.numbers(next()?, Type::F32)?)
                }
                ImageOperands::LOD => self.set_level(request, next()?)?,
                ImageOperands::GRAD => {
                    let (x, y) =
                        (self.numbers(next()?, Type::F32)?, self.numbers(next()?, Type::F32)?);
                    ensure!(
                        [x.len(), y.len()] == [image.dim.axes(); 2],
                        "its gradients do not fit the image"
                    );
                    (image.lod, request.lod) = (Lod::Gradients, x.into_iter().chain(y).collect());
                }
                ImageOperands::CONST_OFFSET | ImageOperands::OFFSET => {
                    let offsets = self.numbers(next()?, Type::U32)?;
                    if offsets.iter().any(|&offset| offset != ZERO) {
                        (image.offsets, request.offsets) = (Offsets::One, offsets);
                    }
                }
                ImageOperands::CONST_OFFSETS | ImageOperands::OFFSETS => {
                    (image.offsets, request.offsets) =
                        (Offsets::Four, self.numbers(next()?, Type::U32)?);
                }
                ImageOperands::SAMPLE => request.texel.sample = self.word(next()?)?,
                ImageOperands::MIN_LOD => {
                    request.min_lod = Some(self.numbers(next()?, Type::F32)?[0])
                }
                ImageOperands::MAKE_TEXEL_AVAILABLE | ImageOperands::MAKE_TEXEL_VISIBLE => {
                    next()?;
                    if image.sharing == Sharing::Private {
                        image.sharing = Sharing::Coherent;
                    }
                }
                ImageOperands::VOLATILE_TEXEL
                    if matches!(image.op, ImageOp::Load | ImageOp::Store) =>
                {
                    image.sharing = Sharing::Volatile;
                }
                _ => {}
            }
        }
        Ok(())
    }

    /// Turns the read of an input attachment into a fetch at the fragment's own position.
    fn aim_at_fragment(&mut self, texel: &mut Texel) -> Result<()> {
        self.require_stage(Stage::Fragment)?;
        (texel.image.op, texel.image.sharing) = (ImageOp::Fetch, Sharing::Private);
        texel.coordinates.truncate(2);
        for (offset, axis) in texel.coordinates.iter_mut().zip([Axis::X, Axis::Y]) {
            *offset = calc!(
                self.emit,
                IAdd(FToU({ self.system(Builtin::FragCoord(axis)) }), { *offset })
            );
        }
        // Only a driver has attachments with layers.
        texel.image.array = self.options.layout.is_some();
        if texel.image.array {
            let view = self.driver_word(DriverValue::ViewIndex, ZERO, Type::U32)?;
            texel.coordinates.push(view.unwrap_or_else(|| self.system(Builtin::Layer)));
        }
        Ok(())
    }

    fn send(&mut self, request: Request, ty: Type, data: &[Source]) -> Result<Vector> {
        let (min_lod, reference) = (request.min_lod.as_slice(), request.reference.as_slice());
        let mut image = request.texel.image;
        (image.min_lod, image.compare) = (!min_lod.is_empty(), !reference.is_empty());
        let args = ImageArgs {
            lod: &request.lod,
            min_lod,
            offsets: &request.offsets,
            reference,
            data,
            ..request.texel.args()
        };
        self.emit_image(image, ty, args)
    }

    /// Emits an operation on an image, if portable IR has it with such operands.
    pub fn emit_image(
        &mut self,
        image: Image,
        ty: Type,
        args: ImageArgs<Source>,
    ) -> Result<Vector> {
        // The builder turns the gradients that the hardware cannot take into a level.
        let checked = if image.lod == Lod::Gradients && image.op == ImageOp::Sample {
            image.with_lod(Lod::Bias)
        } else {
            image
        };
        if let Some(reason) = checked.refusal() {
            return Err(invalid!("{reason}"));
        }
        let fits = |(operands, (ty, count)): (&[Source], (Type, usize))| {
            operands.len() == count
                && operands.iter().all(|&operand| self.emit.type_of(operand) == ty)
        };
        let all_fit = args.roles().into_iter().zip(image.operand_shapes(ty)).all(fits);
        ensure!(
            all_fit && image.data_types().contains(&ty),
            "its operands or its result do not fit the image"
        );
        if image.uses_quad() {
            self.require_stage(Stage::Fragment)?;
        }
        self.emit.builder.float = self.emit.modes[1];
        Ok(self.emit.builder.image(image, ty, args).into_iter().map(Source::from).collect())
    }
}
