//! Attributes, interpolation, textures and the outputs of vertices and fragments.

use sassafras_isa::attribute::{
    GENERIC, INSTANCE_ID, LOCATION_BYTES, LOCATIONS, POSITION, VERTEX_ID,
};
use sassafras_isa::{Mod, Reg};
use sassafras_sm::RegFile;
use sassafras_workload::{Attributes, Lookup, Sampled, Work, texture_handle};

use super::Step;
use crate::fault::{Checked, fail};
use crate::row::{LANES, Lanes, Row, each};
use crate::timing::Timeline;
use crate::warp::Threads;
use crate::{FaultKind, Interpolation, Stage};

const GENERIC_END: u32 = GENERIC + LOCATIONS * LOCATION_BYTES;

fn location(address: u32) -> usize {
    ((address - GENERIC) / LOCATION_BYTES) as usize
}

fn attribute(attributes: &Attributes, address: u32) -> Option<u32> {
    attributes.get(location(address)).map(|words| words[address as usize / 4 % 4])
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
        let Work::Vertices { instance, vertices, .. } = &self.launch.workload.work else {
            return self.illegal("only a vertex shader loads attributes");
        };
        self.require_own_vertex()?;
        let words = self.attribute_addresses()?.map(|address| {
            self.per_invocation(|vertex| match address {
                GENERIC..GENERIC_END => attribute(&vertices[vertex], address),
                INSTANCE_ID => Some(*instance),
                VERTEX_ID => Some(vertex as u32),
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
        let (address, fragments) = (self.immediate(0)?, quads.as_flattened());
        let mode = match address {
            POSITION..GENERIC => Some(Interpolation::Linear),
            GENERIC..GENERIC_END => inputs.get(location(address)).copied(),
            _ => None,
        };
        let Some(mode) = mode else {
            return fail(FaultKind::Memory, self.lanes, format!("no input is at {address:#x}"));
        };
        if !self.has(if mode == Interpolation::Flat { Mod::Constant } else { Mod::Pass }) {
            return self.illegal(format!("the suffix does not fit an input that is {mode:?}"));
        }
        let value = self.per_invocation(|fragment| {
            let (coord, inputs) = (fragments[fragment].coord, &fragments[fragment].inputs);
            if address < GENERIC {
                return Some(coord[address as usize / 4 % 4].to_bits());
            }
            attribute(inputs, address).map(|bits| match mode {
                Interpolation::Perspective => (f32::from_bits(bits) * coord[3]).to_bits(),
                Interpolation::Linear | Interpolation::Flat => bits,
            })
        });
        self.write(0, value)?;
        self.write(1, Row::POISON)
    }

    fn handle_and_level(&mut self) -> Checked<(Row, Row)> {
        if !self.is_zero_register(3) {
            return Ok((self.word(3, 0, 2)?, self.source(1)?));
        }
        let [handle, level, ..] = self.vector(1, if self.has(Mod::Ll) { 2 } else { 1 })?;
        Ok((handle, level))
    }

    pub(super) fn tex(&mut self) -> Checked {
        let [u, v] = self.pair(0)?;
        let (handle, level) = self.handle_and_level()?;
        handle.require_defined(self.lanes, "the texture's handle")?;
        let is_implicit = !self.has(Mod::Ll) && !self.has(Mod::Lz);
        if is_implicit && !matches!(self.launch.program.stage, Stage::Fragment { .. }) {
            return self.illegal("only a fragment shader has quads to find a level from");
        }
        let [u, v] = [u, v].map(|row| row.poisoned_in(row.poison | !self.lanes));
        let point = |lane| Some([u.get(lane)?, v.get(lane)?, 0].map(f32::from_bits));
        let mut channels = [Row::POISON; 4];
        for lane in each(self.lanes) {
            let mut textures = self.launch.workload.textures.iter().enumerate();
            let Some((_, texture)) =
                textures.find(|&(at, _)| texture_handle(at) == handle.values[lane])
            else {
                return fail(FaultKind::Memory, 1 << lane, "no texture has this handle");
            };
            let sampled = Sampled { texture, sampler: &texture.sampler };
            let level = || match is_implicit {
                true => {
                    let [corner, right, below] = [0, 1, 2].map(|place| point(lane & !3 | place));
                    Some(sampled.quad_lod([corner?, right?, below?]))
                }
                false => level.get(lane).map(f32::from_bits),
            };
            let colour = point(lane)
                .zip(level())
                .map(|(point, lod)| sampled.sample(&Lookup { point, lod, ..Lookup::default() }));
            for (channel, row) in channels.iter_mut().enumerate() {
                row.set(lane, colour.map(|colour| colour[channel]));
            }
        }
        let mask = self.immediate(2)?;
        let wanted: Vec<_> = each(mask & 0xf).map(|channel| channels[channel]).collect();
        let (first, second) = wanted.split_at(wanted.len().min(2));
        self.write_words(0, first)?;
        self.write_words(1, second)?;
        self.write(2, Row::POISON)
    }

    pub(super) fn kill(&mut self) -> Checked {
        if !matches!(self.launch.program.stage, Stage::Fragment { .. }) {
            return self.illegal("only a fragment can be dropped");
        }
        self.threads.killed |= self.lanes;
        Ok(())
    }
}

impl Threads {
    /// Takes the outputs of `lanes`, which exit.
    pub fn finish(&mut self, stage: &Stage, lanes: Lanes, timeline: &Timeline) -> Checked {
        let lanes = lanes & !self.killed;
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
        let is_kept = self.killed >> lane & 1 == 0;
        is_kept.then(|| self.outputs.iter().map(|word| word.values[lane]).collect())
    }
}
