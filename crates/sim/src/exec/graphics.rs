//! Attributes, interpolation and the outputs of vertices and fragments.

use sassafras_isa::attribute::{
    DISTANCES, FRONT_FACING, GENERIC, INSTANCE_ID, LAYER, LOCATION_BYTES, LOCATIONS, POINT_COORD,
    POSITION, PRIMITIVE_ID, VERTEX_ID, VIEWPORT_INDEX,
};
use sassafras_isa::{Mod, Reg};
use sassafras_sm::RegFile;
use sassafras_workload::{Attributes, Fragment, Work, extrapolate};

use super::{Planner, Shared, Step, Suffixes};
use crate::fault::{Checked, fail};
use crate::registers::Value;
use crate::row::{LANES, Lanes, Row, each};
use crate::timing::Timeline;
use crate::warp::Threads;
use crate::{FaultKind, Interpolation, Kernel, Stage};

const POINT_COORD_END: u32 = POINT_COORD + 8;
const GENERIC_END: u32 = GENERIC + LOCATIONS * LOCATION_BYTES;

fn location(address: u32) -> usize {
    ((address - GENERIC) / LOCATION_BYTES) as usize
}

fn attribute(attributes: &Attributes, address: u32) -> Option<u32> {
    attributes.get(location(address)).map(|words| words[address as usize / 4 % 4])
}

/// How the word at `address` is interpolated, if the program has one there.
fn interpolation(inputs: &[Interpolation], address: u32) -> Option<Interpolation> {
    match address {
        POSITION..GENERIC | POINT_COORD..POINT_COORD_END => Some(Interpolation::Linear),
        GENERIC..GENERIC_END => inputs.get(location(address)).copied(),
        DISTANCES..POINT_COORD => Some(Interpolation::Perspective),
        PRIMITIVE_ID | LAYER | VIEWPORT_INDEX | FRONT_FACING => Some(Interpolation::Flat),
        _ => None,
    }
}

/// The value that the shader is to see at `address`.
fn fragment_word(fragment: &Fragment, address: u32) -> Option<u32> {
    let word_from = |first: u32| (address - first) as usize / 4;
    Some(match address {
        PRIMITIVE_ID => fragment.primitive,
        LAYER => fragment.layer,
        VIEWPORT_INDEX => fragment.viewport,
        FRONT_FACING => u32::from(fragment.front_facing).wrapping_neg(),
        POSITION..GENERIC => fragment.coord[word_from(POSITION)].to_bits(),
        DISTANCES..POINT_COORD => fragment.distances[word_from(DISTANCES)].to_bits(),
        POINT_COORD..POINT_COORD_END => fragment.point_coord[word_from(POINT_COORD)].to_bits(),
        _ => attribute(&fragment.inputs, address)?,
    })
}

/// Pixels along x and y. Hardware keeps the sixteenths, from -8 to 7.
fn pixel_offset(packed: u32) -> [f32; 2] {
    [packed, packed >> 16].map(|along| ((along << 20) as i32 >> 28) as f32 / 16.0)
}

impl Step<'_> {
    /// The position in the workload of a lane's vertex or fragment.
    fn invocation(&self, lane: usize) -> usize {
        self.threads.workgroup[0] as usize * LANES + lane
    }

    fn quads(&self) -> &[[Fragment; 4]] {
        if let Work::Quads(quads) = self.launch.work { quads } else { &[] }
    }

    fn vertex_word(&self, vertex: usize, address: u32) -> Option<u32> {
        let Work::Vertices { first, instance, vertices } = self.launch.work else { return None };
        match address {
            GENERIC..GENERIC_END => attribute(&vertices[vertex], address),
            INSTANCE_ID => Some(*instance),
            VERTEX_ID => Some(first.wrapping_add(vertex as u32)),
            _ => None,
        }
    }

    fn interpolate(
        &self,
        fragment: usize,
        address: u32,
        mode: Interpolation,
        offsets: Value,
    ) -> Option<u32> {
        let (quad, corner) = (&self.quads()[fragment / 4], fragment % 4);
        if mode == Interpolation::Flat {
            return fragment_word(&quad[corner], address);
        }
        let offset = match self.has(Mod::Centroid) {
            true => quad[corner].centroid,
            false => pixel_offset(self[offsets].get(fragment % LANES)?),
        };
        let [a, b, c, d] = quad.each_ref().map(|it| {
            let value = f32::from_bits(fragment_word(it, address)?);
            Some(if mode == Interpolation::Perspective { value * it.coord[3] } else { value })
        });
        Some(extrapolate([a?, b?, c?, d?], corner, offset).to_bits())
    }
}

impl Planner<'_> {
    /// `value` of each running lane's invocation.
    fn per_invocation(&mut self, value: impl Fn(&Step, usize) -> Option<u32> + Shared) -> Value {
        let [row] = self.compute(move |step| {
            let mut row = Row::POISON;
            each(step.lanes).for_each(|lane| row.set(lane, value(step, step.invocation(lane))));
            Ok([row])
        });
        row
    }

    /// The address of each word that an attribute instruction accesses.
    fn attribute_addresses(&self) -> Checked<impl Iterator<Item = u32> + use<>> {
        let (first, words) = (self.immediate(0)?, self.size().words() as u32);
        Ok((0..words).map(move |word| first + 4 * word))
    }

    fn require_own_vertex(&self) -> Checked {
        if self.is_zero_register(1) { Ok(()) } else { self.illegal("the vertex is not RZ") }
    }

    pub(super) fn ald(&mut self) -> Checked {
        if !matches!(self.program.stage, Stage::Vertex { .. }) {
            return self.illegal("only a vertex shader loads attributes");
        }
        self.require_own_vertex()?;
        let words = self.attribute_addresses()?.map(|address| {
            self.per_invocation(move |step, vertex| step.vertex_word(vertex, address))
        });
        let words: Vec<_> = words.collect();
        self.write_words(0, &words)
    }

    pub(super) fn ast(&mut self) -> Checked {
        let Stage::Vertex { outputs } = &self.program.stage else {
            return self.illegal("only a vertex shader stores attributes");
        };
        self.require_own_vertex()?;
        let words: [Value; 4] = self.vector(2, self.size().words())?;
        for (address, word) in self.attribute_addresses()?.zip(words) {
            let mut declared = outputs.iter().flat_map(|&(first, words)| {
                (0..words).map(move |word| u32::from(first) + 4 * u32::from(word))
            });
            let Some(output) = declared.position(|declared| declared == address) else {
                return fail(
                    FaultKind::Memory,
                    Lanes::MAX,
                    format!("no output is at {address:#x}"),
                );
            };
            self.act(move |step| {
                step.threads.outputs[output].merge(&step.threads.registers[word], step.lanes);
                Ok(())
            });
        }
        Ok(())
    }

    pub(super) fn ipa(&mut self) -> Checked {
        let Stage::Fragment { inputs, .. } = &self.program.stage else {
            return self.illegal("only a fragment shader interpolates");
        };
        let address = self.immediate(0)?;
        let Some(mode) = interpolation(inputs, address) else {
            return fail(FaultKind::Memory, Lanes::MAX, format!("no input is at {address:#x}"));
        };
        if !self.has(if mode == Interpolation::Flat { Mod::Constant } else { Mod::Pass }) {
            return self.illegal(format!("the suffix does not fit an input that is {mode:?}"));
        }
        let offsets = self.source(1)?;
        let value =
            self.per_invocation(move |step, at| step.interpolate(at, address, mode, offsets));
        self.write(0, value)?;
        self.write_undefined(1)
    }

    pub(super) fn pixld(&mut self) -> Checked {
        if !matches!(self.program.stage, Stage::Fragment { .. }) {
            return self.illegal("only a fragment shader has a pixel");
        }
        let fact = self.required::<fn(&Fragment) -> u32>(&[
            (Mod::Covmask, |fragment| fragment.sample_mask),
            (Mod::MyIndex, |fragment| fragment.sample_id),
        ])?;
        let value =
            self.per_invocation(move |step, at| Some(fact(&step.quads().as_flattened()[at])));
        self.write(0, value)
    }

    pub(super) fn kill(&mut self) -> Checked {
        if !matches!(self.program.stage, Stage::Fragment { .. }) {
            return self.illegal("only a fragment can be dropped");
        }
        self.act(|step| {
            step.threads.helpers |= step.lanes;
            Ok(())
        });
        Ok(())
    }
}

impl Threads {
    /// Takes the outputs of `lanes`, which exit.
    pub fn finish(&mut self, kernel: &Kernel, lanes: Lanes, timeline: &Timeline) -> Checked {
        let lanes = lanes & !self.helpers;
        if let Stage::Fragment { outputs, .. } = &kernel.stage {
            for (output, &index) in self.outputs.iter_mut().zip(outputs) {
                let reg = Reg::new(RegFile::R, index);
                kernel.layout.check_operand(reg, 1, lanes)?;
                timeline.require_written(reg, lanes)?;
                let value = &self.registers[kernel.layout.register(reg)];
                value.require_defined(lanes, &format!("the output in {reg}"))?;
                output.merge(value, lanes);
            }
        }
        let mut words = self.outputs.iter().enumerate();
        words.try_for_each(|(at, word)| word.require_defined(lanes, &format!("output word {at}")))
    }

    /// The output words of a lane that has exited, unless its fragment was dropped.
    pub fn output(&self, lane: usize) -> Option<Vec<u32>> {
        let is_kept = self.helpers >> lane & 1 == 0;
        is_kept.then(|| self.outputs.iter().map(|word| word.values[lane]).collect())
    }
}
