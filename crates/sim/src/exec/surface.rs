//! Loads, stores and atomics on storage images. Lanes take their turns lowest first.

use std::array::from_fn;

use sassafras_isa::Mod;
use sassafras_isa::image::dimensions;
use sassafras_workload::{At, Texels};

use super::{Planner, Shared, Step, Suffixes};
use crate::fault::{Checked, fail};
use crate::registers::Value;
use crate::row::{Lanes, Row, each, join, split};
use crate::{FaultKind, View, samples};

/// The slot of a store's or an atomic's data.
const DATA: usize = 2;

/// The operands that say which texel is accessed.
#[derive(Clone, Copy)]
struct Position {
    /// The coordinates, and then the layer.
    words: [Value; 4],
    axes: usize,
    handle: Value,
    /// The access takes the bytes of its own size, and not a texel.
    is_raw: bool,
}

/// What one lane accesses.
struct Target<'a> {
    lane: usize,
    view: &'a View,
    at: At,
    /// The first byte. `None` outside the image.
    start: Option<usize>,
}

impl<'a> Step<'a> {
    fn targets(&self, position: &Position, lanes: Lanes) -> Checked<Vec<Target<'a>>> {
        let (words, axes) = (position.words.map(|word| &self[word]), position.axes);
        words.iter().try_for_each(|word| word.require_defined(lanes, "the texel's position"))?;
        let target = |lane: usize| {
            let (view, _) = self.find_texture(self[position.handle].get(lane), lane)?;
            let along = |axis: usize| if axis < axes { words[axis].values[lane] } else { 0 };
            let at =
                At { position: from_fn(along), layer: words[axes].values[lane], ..At::default() };
            let Some(at) = samples::split(view.seen.samples, at) else {
                let message = "a storage image has 1, 2, 4 or 8 samples";
                return fail(FaultKind::Illegal, self.path, message);
            };
            let start =
                if position.is_raw { self.raw_start(view, at, lane)? } else { view.locate(at) };
            if start.is_none() && self.has(Mod::Trap) {
                return fail(FaultKind::Memory, 1 << lane, "the texel is outside the image");
            }
            Ok(Target { lane, view, at, start })
        };
        each(lanes).map(target).collect()
    }

    /// Only whole texels are accessed: what hardware does with other sizes is not known.
    fn raw_start(&self, view: &View, mut at: At, lane: usize) -> Checked<Option<usize>> {
        let (size, format) = (self.size().bytes, view.seen.format);
        let unit = if self.has(Mod::Ba) { size } else { 1 };
        if size as usize != format.bytes() || !at.position[0].is_multiple_of(unit) {
            let message = format!("the {size}-byte access is not to one {format:?} texel");
            return fail(FaultKind::Memory, 1 << lane, message);
        }
        at.position[0] /= unit;
        Ok(view.locate(at))
    }

    fn require_data(&self, data: &[Value], lanes: Lanes) -> Checked {
        data.iter().try_for_each(|&word| self[word].require_defined(lanes, "the value to store"))
    }
}

impl Planner<'_> {
    fn position(&mut self, is_raw: bool) -> Checked<Position> {
        let axes = usize::from(dimensions(self.instruction.mods));
        let words = self.vector(0, axes + usize::from(self.has(Mod::Array)))?;
        Ok(Position { words, axes, handle: self.handle(1)?, is_raw })
    }

    pub(super) fn suld(&mut self) -> Checked {
        let (size, position) = (self.size(), self.position(self.has(Mod::Raw))?);
        let words = self.compute(move |step| {
            let mut rows = [Row::POISON; 4];
            for Target { lane, view, at, start } in step.targets(&position, step.lanes)? {
                let texel = match position.is_raw {
                    true => start.map_or([0; 4], |it| view.read(it)).map(|it| size.extract(it, 0)),
                    false => view.fetch(at),
                };
                rows.iter_mut().zip(texel).for_each(|(row, word)| row.set(lane, Some(word)));
            }
            Ok(rows)
        });
        self.write_words(0, &words[..size.words()])?;
        self.write_undefined(1)
    }

    pub(super) fn sust(&mut self) -> Checked {
        let width = self.size().words();
        let mut data: [Value; 4] = self.vector(DATA, width)?;
        data[width..].fill(self.compute(|_| Ok([Row::POISON]))[0]);
        let position = self.position(self.has(Mod::Raw))?;
        self.act(move |step| {
            let lanes = step.lanes & !step.threads.helpers;
            for Target { lane, view, start, .. } in step.targets(&position, lanes)? {
                let format = view.seen.format;
                let channels = if position.is_raw { width } else { format.bits().len() };
                step.require_data(&data[..channels], 1 << lane)?;
                let mut words = data.map(|word| step[word].values[lane]);
                if !position.is_raw {
                    format.encode(words, bytemuck::bytes_of_mut(&mut words));
                }
                start.inspect(|&start| view.write(start, words));
            }
            Ok(())
        });
        Ok(())
    }

    pub(super) fn suatom(&mut self) -> Checked {
        let operation = self.combiner()?;
        self.update_texels(1, move |old, [operand, _]| operation(old, operand))
    }

    pub(super) fn suatom_cas(&mut self) -> Checked {
        self.update_texels(2, |old, [expected, new]| if old == expected { new } else { old })
    }

    /// Replaces each lane's texel by `new` of it and of the `values` operands, and gives the old one.
    fn update_texels(
        &mut self,
        values: usize,
        new: impl Fn(u64, [u64; 2]) -> u64 + Shared,
    ) -> Checked {
        let width = self.size().words();
        let data: [Value; 4] = self.vector(DATA, values * width)?;
        let position = self.position(true)?;
        let old = self.compute(move |step| {
            let (lanes, mut rows) = (step.lanes & !step.threads.helpers, [Row::POISON; 2]);
            step.require_data(&data, lanes)?;
            let _turn = step.launch.memory.exclusive();
            for Target { lane, view, start, .. } in step.targets(&position, lanes)? {
                let Some(start) = start else { continue };
                let word = |at: usize| step[data[at]].values[lane];
                let operands = from_fn(|at| {
                    join(word(at * width), if width == 2 { word(2 * at + 1) } else { 0 })
                });
                let old = view.read(start);
                let [low, high] = split(new(join(old[0], old[1]), operands));
                view.write(start, [low, high, 0, 0]);
                rows.iter_mut().zip(old).for_each(|(row, word)| row.set(lane, Some(word)));
            }
            Ok(rows)
        });
        self.write_old(&old[..width])
    }
}
