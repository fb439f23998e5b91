//! Samples, fetches and queries. The workload's texture unit does the filtering.
//!
//! A lane whose request hardware does not define gets poison: a cube direction that is not
//! normalised, a level from a quad that does not run whole, a channel that means nothing.

use std::array::from_fn;

use sassafras_isa::image::{Word, dimensions, vectors};
use sassafras_isa::{Mod, Opcode, Operand};
use sassafras_sm::Pipe;
use sassafras_workload::{At, Lookup, Sampled, Shape, Texture};

use super::{Planner, Step, Suffixes};
use crate::fault::{Checked, fail};
use crate::registers::Value;
use crate::row::{Row, each};
use crate::{FaultKind, Stage, View, samples};

/// Four channels, each of which may be undefined.
type Channels = [Option<u32>; 4];

/// Levels in fixed point count this many parts.
const LEVEL_PARTS: f32 = 256.0;
/// Stands in the half of a `TMML` result that NAK masks off.
const JUNK: u32 = 0x5a55_0000;

/// One lane's view of a texture instruction.
#[derive(Clone, Copy)]
struct Request<'a> {
    step: &'a Step<'a>,
    words: &'a [(Word, Value)],
    lane: usize,
}

impl Request<'_> {
    /// Zero if the instruction has no such word, and `None` if it is poison or the lane does not run.
    fn word(self, wanted: Word) -> Option<u32> {
        let found = self.words.iter().find(|(word, _)| *word == wanted);
        let runs = self.step.lanes >> self.lane & 1 == 1;
        found.map_or(Some(0), |&(_, value)| self.step[value].get(self.lane).filter(|_| runs))
    }

    fn float(self, wanted: Word) -> Option<f32> {
        self.word(wanted).map(f32::from_bits)
    }

    fn vector(self, word: fn(u8) -> Word) -> Option<[u32; 3]> {
        Some([self.word(word(0))?, self.word(word(1))?, self.word(word(2))?])
    }

    fn point(self) -> Option<[f32; 3]> {
        let point = self.vector(Word::Coordinate)?.map(f32::from_bits);
        let largest = point.into_iter().map(f32::abs).fold(0.0, f32::max);
        (!self.step.has(Mod::Cube) || (largest - 1.0).abs() < 1e-4).then_some(point)
    }

    fn layer(self) -> Option<u32> {
        Some(if self.step.has(Mod::Array) { self.word(Word::Layer)? & 0xffff } else { 0 })
    }

    fn offset(self) -> Option<[i32; 3]> {
        let axes = dimensions(self.step.instruction().mods).into();
        Some(match self.step.instruction().opcode {
            Opcode::Tld4 => gather_offset(self.word(Word::Offset)?),
            Opcode::Txd if self.step.has(Mod::Aoffi) => {
                nibbles(self.word(Word::Layer)? >> 16, axes)
            }
            _ => nibbles(self.word(Word::Offset)?, axes),
        })
    }

    fn lod(self, sampled: Sampled) -> Option<f32> {
        if self.step.instruction().opcode == Opcode::Txd {
            let gradients = [self.vector(Word::Ddx)?, self.vector(Word::Ddy)?];
            let gradients = gradients.map(|gradient| gradient.map(f32::from_bits));
            return Some(sampled.gradient_lod(self.point()?, gradients));
        } else if !uses_quad(self.step) {
            return self.float(Word::Level);
        } else if self.step.broken_quads() >> self.lane & 1 == 1 {
            return None;
        }
        let [corner, right, below] =
            from_fn(|at| Self { lane: self.lane & !3 | at, ..self }.point());
        Some(sampled.quad_lod([corner?, right?, below?]) + self.float(Word::Level)?)
    }

    fn sample(self, sampled: Sampled) -> Option<Channels> {
        let step = self.step;
        let least = (self.word(Word::Layer)? >> 16) as f32 / LEVEL_PARTS;
        let lookup = Lookup {
            point: self.point()?,
            layer: self.layer()?,
            lod: self.lod(sampled)?,
            min_lod: (step.has(Mod::Lc) || step.has(Mod::Lblc)).then_some(least),
            offset: self.offset()?,
            reference: step.has(Mod::Dc).then_some(self.float(Word::Reference)?),
        };
        let channel = step.part() as usize / 8;
        Some(match step.instruction().opcode {
            Opcode::Tld4 if step.has(Mod::Ptp) => {
                let words = [self.word(Word::Offset)?, self.word(Word::LaterOffsets)?];
                from_fn(|texel| {
                    let offset = gather_offset(words[texel / 2] >> (texel % 2 * 16));
                    Some(sampled.gather(&Lookup { offset, ..lookup }, channel)[3])
                })
            }
            Opcode::Tld4 => sampled.gather(&lookup, channel).map(Some),
            Opcode::Tmml => {
                let fixed =
                    |level: f32| JUNK | u32::from((level * LEVEL_PARTS).floor() as i16 as u16);
                let [accessed, computed] = sampled.query_lod(lookup.lod).map(fixed);
                [Some(computed), Some(accessed), None, None]
            }
            _ if step.has(Mod::Dc) => [Some(sampled.sample(&lookup)[0]), None, None, None],
            _ => sampled.sample(&lookup).map(Some),
        })
    }

    fn fetch(self, Sampled { texture, texels, .. }: Sampled) -> Option<Channels> {
        let (given, offset) = (self.vector(Word::Coordinate)?, self.offset()?);
        let mut at = At {
            position: from_fn(|axis| given[axis].wrapping_add_signed(offset[axis])),
            layer: self.layer()?,
            level: self.word(Word::Level)?,
            sample: self.word(Word::Sample)?,
        };
        if self.step.has(Mod::Cl) {
            let extent = texture.extent(at.level);
            at.position =
                from_fn(|axis| ((at.position[axis] as i32).max(0) as u32).min(extent[axis] - 1));
        }
        Some(texels.fetch(at).map(Some))
    }

    fn query(self, texture: &Texture) -> Option<Channels> {
        if self.step.has(Mod::Samples) {
            return Some([None, None, Some(texture.samples), None]);
        } else if self.step.has(Mod::Position) {
            return Some([
                samples::packed_location(texture.samples, self.word(Word::Sample)?),
                None,
                None,
                None,
            ]);
        }
        let level = self.word(Word::Level)?;
        let [width, height, depth] =
            texture.extent(level).map(|side| (level < texture.levels).then_some(side));
        let (layers, levels) = (texture.layers, Some(texture.levels));
        Some(match texture.shape {
            Shape::D1 => [width, Some(layers), None, levels],
            Shape::D2 => [width, height, Some(layers), levels],
            Shape::D3 => [width, height, depth, levels],
            Shape::Cube => [width, height, Some(layers / 6), levels],
            _ => [width, None, None, levels],
        })
    }
}

/// Signed offsets of four bits.
fn nibbles(word: u32, axes: usize) -> [i32; 3] {
    from_fn(|axis| if axis < axes { (word << (28 - 4 * axis)) as i32 >> 28 } else { 0 })
}

/// Signed offsets of six bits, in the two lowest bytes.
fn gather_offset(word: u32) -> [i32; 3] {
    [(word << 26) as i32 >> 26, (word << 18) as i32 >> 26, 0]
}

fn uses_quad(instruction: &impl Suffixes) -> bool {
    matches!(instruction.instruction().opcode, Opcode::Tex | Opcode::Tmml)
        && !instruction.has(Mod::Ll)
        && !instruction.has(Mod::Lz)
}

impl Planner<'_> {
    /// Every source word with its meaning, the handle among them.
    fn texture_words(&mut self) -> Checked<Vec<(Word, Value)>> {
        let with_handle = self.is_zero_register(3);
        let Some(meanings) = vectors(self.instruction.opcode, self.instruction.mods, with_handle)
        else {
            return self.illegal("the suffixes need more words than two vectors hold");
        };
        let mut words = Vec::new();
        for (slot, vector) in meanings.into_iter().enumerate() {
            let values: [Value; 4] = self.vector(slot, vector.len())?;
            words.extend(vector.into_iter().zip(values));
        }
        if !with_handle {
            words.push((Word::Handle, self.handle(3)?));
        }
        Ok(words)
    }

    /// A handle that has a slot of its own.
    pub(super) fn handle(&mut self, slot: usize) -> Checked<Value> {
        let is_pair = matches!(self.operand(slot), Operand::Reg(reg) if reg.file.is_uniform());
        self.word(slot, 0, 1 + usize::from(is_pair))
    }

    pub(super) fn texture(&mut self) -> Checked {
        if uses_quad(self) && !matches!(self.program.stage, Stage::Fragment { .. }) {
            return self.illegal("only a fragment shader has quads to find a level from");
        }
        let words = self.texture_words()?;
        let channels = self.compute(move |step| step.texels(&words));
        let wanted: Vec<_> = each(self.immediate(2)? & 0xf).map(|at| channels[at]).collect();
        let (first, second) = wanted.split_at(wanted.len().min(2));
        self.write_words(0, first)?;
        self.write_words(1, second)?;
        self.write_undefined(2)
    }
}

impl<'a> Step<'a> {
    /// The image that a lane's handle names, if it has the instruction's shape.
    pub(super) fn find_texture(
        &self,
        handle: Option<u32>,
        lane: usize,
    ) -> Checked<(&'a View, Sampled<'a>)> {
        let Some(handle) = handle else {
            return fail(FaultKind::Poison, 1 << lane, "the image's handle is undefined");
        };
        let Some((view, sampled)) = self.launch.memory.image(handle) else {
            return fail(
                FaultKind::Memory,
                1 << lane,
                format!("no image has the handle {handle:#x}"),
            );
        };
        let (opcode, Texture { shape, samples, .. }) = (self.instruction().opcode, sampled.texture);
        let is_storage = self.launch.kernel.code[self.index].pipe == Pipe::Surface;
        let shapes = [
            (Mod::Dim1, Shape::D1),
            (Mod::Dim3, Shape::D3),
            (Mod::Cube, Shape::Cube),
            (Mod::Buffer, Shape::Buffer),
        ];
        let fits = match (self.choice(&shapes).unwrap_or(Shape::D2), *shape) {
            _ if opcode == Opcode::Txq => true,
            (Shape::D1, Shape::Buffer) => opcode == Opcode::Tld,
            // Without a sampler, a cube's faces are layers.
            (Shape::D2, Shape::Cube) => opcode == Opcode::Tld || is_storage,
            (wanted, shape) if is_storage => wanted == shape,
            (wanted, shape) => wanted == shape && (*samples == 1 || self.has(Mod::Ms)),
        };
        if !fits {
            let message =
                format!("the image is {shape:?} with {samples} samples, which does not fit");
            return fail(FaultKind::Memory, 1 << lane, message);
        }
        Ok((view, sampled))
    }

    fn texels(&self, words: &[(Word, Value)]) -> Checked<[Row; 4]> {
        let skipped = if self.has(Mod::Nodep) { self.threads.helpers } else { 0 };
        let mut channels = [Row::POISON; 4];
        for lane in each(self.lanes & !skipped) {
            let request = Request { step: self, words, lane };
            let (_, sampled) = self.find_texture(request.word(Word::Handle), lane)?;
            let answer = match self.instruction().opcode {
                Opcode::Tld => request.fetch(sampled),
                Opcode::Txq => request.query(sampled.texture),
                _ => request.sample(sampled),
            };
            for (row, value) in channels.iter_mut().zip(answer.unwrap_or_default()) {
                row.set(lane, value);
            }
        }
        Ok(channels)
    }
}
