//! Attributes, interpolation and the outputs of vertices and fragments.

use sassafras_isa::attribute::{
    DISTANCES, FRONT_FACING, GENERIC, INSTANCE_ID, LAYER, LOCATION_BYTES, LOCATIONS, POINT_COORD,
    POSITION, PRIMITIVE_ID, VERTEX_ID, VIEWPORT_INDEX,
};
use sassafras_isa::{Mod, Reg};
use sassafras_sm::RegFile;
use sassafras_workload::{Attributes, Fragment, Work, extrapolate};

use super::Step;
use crate::fault::{Checked, fail};
use crate::row::{LANES, Lanes, Row, each};
use crate::timing::Timeline;
use crate::warp::Threads;
use crate::{FaultKind, Interpolation, Stage};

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

    /// `value` of each running lane's invocation.
    fn per_invocation(&self, value: impl Fn(usize) -> Option<u32>) -> Row {
        let mut row = Row::POISON;
        for lane in each(self.lanes) {
            row.set(lane, value(self.invocation(lane)));
        }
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
        let Work::Vertices { first, instance, vertices } = &self.launch.workload.work else {
            return self.illegal("only a vertex shader loads attributes");
        };
        self.require_own_vertex()?;
        let words = self.attribute_addresses()?.map(|address| {
            self.per_invocation(|vertex| match address {
                GENERIC..GENERIC_END => attribute(&vertices[vertex], address),
                INSTANCE_ID => Some(*instance),
                VERTEX_ID => Some(first.wrapping_add(vertex as u32)),
                _ => None,
            })
        });
        self.write_words(0, &words.collect::<Vec<_>>())
    }

    pub(super) fn ast(&mut self) -> Checked {
        let Stage::Vertex { outputs } = &self.launch.program.stage else {
            return self.illegal("only a vertex shader stores attributes");
        };
        self.require_own_vertex()?;
        let words = self.vector(2, self.size().words())?;
        for (address, word) in self.attribute_addresses()?.zip(&words) {
            let mut declared = outputs.iter().flat_map(|&(first, words)| {
                (0..words).map(move |word| u32::from(first) + 4 * u32::from(word))
            });
            let Some(output) = declared.position(|declared| declared == address) else {
                return fail(
                    FaultKind::Memory,
                    self.lanes,
                    format!("no output is at {address:#x}"),
                );
            };
            self.threads.outputs[output].merge(word, self.lanes);
        }
        Ok(())
    }

    pub(super) fn ipa(&mut self) -> Checked {
        let (Work::Quads(quads), Stage::Fragment { inputs, .. }) =
            (&self.launch.workload.work, &self.launch.program.stage)
        else {
            return self.illegal("only a fragment shader interpolates");
        };
        let address = self.immediate(0)?;
        let Some(mode) = interpolation(inputs, address) else {
            return fail(FaultKind::Memory, self.lanes, format!("no input is at {address:#x}"));
        };
        if !self.has(if mode == Interpolation::Flat { Mod::Constant } else { Mod::Pass }) {
            return self.illegal(format!("the suffix does not fit an input that is {mode:?}"));
        }
        let offsets = self.source(1)?;
        let value = self.per_invocation(|fragment| {
            let (quad, corner) = (&quads[fragment / 4], fragment % 4);
            if mode == Interpolation::Flat {
                return fragment_word(&quad[corner], address);
            }
            let offset = match self.has(Mod::Centroid) {
                true => quad[corner].centroid,
                false => pixel_offset(offsets.get(fragment % LANES)?),
            };
            let [a, b, c, d] = quad.each_ref().map(|it| {
                let value = f32::from_bits(fragment_word(it, address)?);
                Some(if mode == Interpolation::Perspective { value * it.coord[3] } else { value })
            });
            Some(extrapolate([a?, b?, c?, d?], corner, offset).to_bits())
        });
        self.write(0, value)?;
        self.write(1, Row::POISON)
    }

    pub(super) fn pixld(&mut self) -> Checked {
        let Work::Quads(quads) = &self.launch.workload.work else {
            return self.illegal("only a fragment shader has a pixel");
        };
        let fact = self.required::<fn(&Fragment) -> u32>(&[
            (Mod::Covmask, |fragment| fragment.sample_mask),
            (Mod::MyIndex, |fragment| fragment.sample_id),
        ])?;
        self.write(0, self.per_invocation(|at| Some(fact(&quads.as_flattened()[at]))))
    }

    pub(super) fn kill(&mut self) -> Checked {
        if !matches!(self.launch.program.stage, Stage::Fragment { .. }) {
            return self.illegal("only a fragment can be dropped");
        }
        self.threads.helpers |= self.lanes;
        Ok(())
    }
}

impl Threads {
    /// Takes the outputs of `lanes`, which exit.
    pub fn finish(&mut self, stage: &Stage, lanes: Lanes, timeline: &Timeline) -> Checked {
        let lanes = lanes & !self.helpers;
        if let Stage::Fragment { outputs, .. } = stage {
            for (output, &index) in self.outputs.iter_mut().zip(outputs) {
                let reg = Reg::new(RegFile::R, index);
                self.registers.check_operand(reg, 1, lanes)?;
                timeline.require_written(reg, lanes)?;
                let value = self.registers.read(reg, lanes)?;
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
