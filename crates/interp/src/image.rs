//! Operations on images: from their operands to what the workload's texture unit is asked.

use std::array::from_fn;

use sassafras_ir::{AtomicOp, Dim, Image, ImageArgs, ImageOp, Inst, Lod, Offsets, Operand, Space};
use sassafras_workload::{At, Lookup, Sampled, Shape, Texel, Texture};

use crate::execute::need;
use crate::fault::Stop;
use crate::memory::little_endian;
use crate::races::{Stamp, Touch};
use crate::warp::{LANES, Warp, lanes};
use crate::{Cause, Run};

/// One lane's view of an instruction's operands.
#[derive(Clone, Copy)]
struct Request<'a> {
    image: Image,
    args: ImageArgs<'a, Operand>,
    warp: &'a Warp,
    lane: usize,
}

impl Request<'_> {
    /// The operands, and zeros after them.
    fn words<const N: usize>(self, operands: &[Operand]) -> Option<[u32; N]> {
        let mut words = [0; N];
        for (word, operand) in words.iter_mut().zip(operands) {
            *word = self.warp.read_across(operand.source, self.lane)? as u32;
        }
        Some(words)
    }

    fn word(self, operands: &[Operand]) -> Option<u32> {
        self.words(operands).map(|[word]| word)
    }

    fn float(self, operands: &[Operand]) -> Option<f32> {
        self.word(operands).map(f32::from_bits).filter(|number| !number.is_nan())
    }

    fn vector(self, operands: &[Operand]) -> Option<[f32; 3]> {
        Some(self.words(operands)?.map(f32::from_bits))
            .filter(|all| all.iter().all(|x| x.is_finite()))
    }

    /// An offset outside the hardware's range is undefined.
    fn offset(self, operands: &[Operand]) -> Option<[i32; 3]> {
        let reach = if matches!(self.image.op, ImageOp::Gather(_)) { 32 } else { 8 };
        Some(self.words(operands)?.map(|word| word as i32))
            .filter(|all| all.iter().all(|along| (-reach..reach).contains(along)))
    }

    fn at(self) -> Option<At> {
        let (args, offset) = (self.args, self.offset(self.args.offsets)?);
        let position: [u32; 3] = self.words(args.coordinates)?;
        Some(At {
            position: from_fn(|axis| position[axis].wrapping_add_signed(offset[axis])),
            layer: self.word(args.layer)?,
            level: self.word(args.lod)?,
            sample: self.word(args.sample)?,
        })
    }

    fn lod(self, sampled: Sampled) -> Option<f32> {
        let args = self.args;
        match self.image.lod {
            Lod::Implicit | Lod::Bias => {
                let [corner, right, below, last] = from_fn(|at| {
                    Self { lane: self.lane & !3 | at, ..self }.vector(args.coordinates)
                });
                last.and(Some(sampled.quad_lod([corner?, right?, below?]) + self.float(args.lod)?))
            }
            Lod::Gradients => {
                let (along_x, along_y) = args.lod.split_at(args.lod.len() / 2);
                Some(sampled.gradient_lod(
                    self.vector(args.coordinates)?,
                    [self.vector(along_x)?, self.vector(along_y)?],
                ))
            }
            _ => self.float(args.lod),
        }
    }

    fn sample(self, sampled: Sampled) -> Option<Texel> {
        let Self { image, args, .. } = self;
        let lookup = Lookup {
            point: self
                .vector(args.coordinates)
                .filter(|&point| image.dim != Dim::Cube || point != [0.0; 3])?,
            layer: self.word(args.layer)?,
            lod: self.lod(sampled)?,
            min_lod: Some(self.float(args.min_lod)?).filter(|_| image.min_lod),
            offset: self.offset(&args.offsets[..args.offsets.len().min(image.dim.axes())])?,
            reference: Some(self.float(args.reference)?).filter(|_| image.compare),
        };
        Some(match image.op {
            ImageOp::Gather(channel) if image.offsets == Offsets::Four => {
                let mut texel = [0; 4];
                for (word, offset) in texel.iter_mut().zip(args.offsets.chunks(2)) {
                    *word = sampled
                        .gather(&Lookup { offset: self.offset(offset)?, ..lookup }, channel.into())
                        [3];
                }
                texel
            }
            ImageOp::Gather(channel) => sampled.gather(&lookup, channel.into()),
            ImageOp::QueryLod => {
                let [level, lod] = sampled.query_lod(lookup.lod).map(f32::to_bits);
                [level, lod, 0, 0]
            }
            _ => sampled.sample(&lookup),
        })
    }

    fn query(self, texture: &Texture) -> Option<Texel> {
        let level = self.word(self.args.lod).filter(|&level| level < texture.levels)?;
        let ([width, height, depth], layers) = (texture.extent(level), texture.layers);
        Some(match (self.image.op, self.image.dim) {
            (ImageOp::Levels, _) => [texture.levels; 4],
            (ImageOp::Samples, _) => [texture.samples; 4],
            (_, Dim::D1) => [width, layers, 0, 0],
            (_, Dim::D3) => [width, height, depth, 0],
            (_, Dim::Cube) => [width, height, layers / 6, 0],
            _ => [width, height, layers, 0],
        })
    }
}

fn fits(image: Image, texture: &Texture) -> bool {
    match (image.dim, texture.shape) {
        (Dim::D1, Shape::D1)
        | (Dim::D3, Shape::D3)
        | (Dim::Cube, Shape::Cube)
        | (Dim::Buffer, Shape::Buffer)
        | (Dim::Multisampled, Shape::D2) => true,
        (Dim::D2, Shape::D2) => texture.samples == 1,
        (Dim::D2, Shape::Cube) => !image.uses_sampler(),
        _ => false,
    }
}

impl Run<'_> {
    pub(crate) fn image(&mut self, warp: &mut Warp, inst: &Inst, image: Image) -> Result<(), Stop> {
        let args = image.split(self.function(warp).args(inst));
        let mut results = [None; LANES];
        for lane in lanes(warp.active & if image.writes() { !warp.helpers } else { u32::MAX }) {
            results[lane] = self.serve(inst, Request { image, args, warp, lane })?;
        }
        self.define(warp, inst, |_, lane, component| Some(results[lane]?[component]));
        Ok(())
    }

    fn serve(&mut self, inst: &Inst, request: Request) -> Result<Option<[u64; 4]>, Stop> {
        let Request { image, args, warp, lane } = request;
        let handle = need(warp, &args.handle[0], lane, "texture")? as u32;
        let (textures, absent) = (&self.memory.textures, (lane, Cause::NoTexture(handle)));
        let (index, texture) = textures.index(handle).zip(textures.get(handle)).ok_or(absent)?;
        if !fits(image, texture) {
            return Err((lane, Cause::OtherTexture(index)));
        }
        let texel = match image.op {
            _ if image.is_query() => request.query(texture),
            ImageOp::Fetch => request.at().map(|at| texture.fetch(at)),
            _ if image.uses_sampler() => {
                let sampled = textures.sampled(handle).ok_or(absent)?;
                let is_inexact = image.op == ImageOp::QueryLod
                    || image.op == ImageOp::Sample && sampled.sampler.blends();
                request.sample(sampled).filter(|_| !(self.options.exact && is_inexact))
            }
            _ => return self.storage(inst, request, handle, index),
        };
        Ok(texel.map(|texel| texel.map(u64::from)))
    }

    fn storage(
        &mut self,
        inst: &Inst,
        request: Request,
        handle: u32,
        index: usize,
    ) -> Result<Option<[u64; 4]>, Stop> {
        let Request { image, args, warp, lane } = request;
        let at = request.at().ok_or((lane, Cause::Undefined("texel's position")))?;
        let touch = match image.op {
            ImageOp::Load => Touch::Read,
            ImageOp::Atomic(op) => self.atomic_touch(warp, inst, op),
            _ => Touch::Write,
        };
        let place = self.texture(handle).locate(at);
        if let Some(place) = place.as_ref().filter(|_| self.options.exact) {
            // Each texel gets a word of its own, above every buffer.
            let address = 1 << 63 | (index as u64) << 40 | (place.start as u64) << 2;
            let stamp = Stamp::new(self.group, warp.first_invocation + lane);
            self.races
                .note(Space::Global, address, 1, touch, stamp)
                .map_err(|cause| (lane, cause))?;
        }
        match (image.op, place) {
            (ImageOp::Load, _) => Ok(Some(self.texture(handle).fetch(at).map(u64::from))),
            (ImageOp::Atomic(op), Some(place)) => {
                self.update_texel(op, request, (handle, index), place).map(|old| Some([old; 4]))
            }
            (ImageOp::Atomic(_), None) => Ok(None),
            _ => {
                let channels = self.texture(handle).format.bits().len();
                let texel = request
                    .words(&args.data[..channels])
                    .ok_or((lane, Cause::Undefined("stored value")))?;
                self.texture(handle).store(at, texel);
                Ok(None)
            }
        }
    }

    /// Gives the old value.
    fn update_texel(
        &mut self,
        op: AtomicOp,
        request: Request,
        (handle, index): (u32, usize),
        place: std::ops::Range<usize>,
    ) -> Result<u64, Stop> {
        let Request { args, warp, lane, .. } = request;
        let ty = self.function(warp).type_of(args.data[0].source);
        if place.len() * 8 != ty.bits() as usize {
            return Err((lane, Cause::OtherTexture(index)));
        }
        let old = little_endian(&self.texture(handle).bytes[place.clone()]);
        let new = self.updated(op, ty, Some(old), args.data, warp, lane)?;
        let bytes = new.ok_or((lane, Cause::Undefined("stored value")))?.to_le_bytes();
        self.texture(handle).bytes[place.clone()].copy_from_slice(&bytes[..place.len()]);
        Ok(old)
    }

    fn texture(&mut self, handle: u32) -> &mut Texture {
        self.memory.textures.get_mut(handle).expect("the handle has been checked")
    }
}
