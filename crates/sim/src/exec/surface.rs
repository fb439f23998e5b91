//! Loads, stores and atomics on storage images. Lanes take their turns lowest first.

use std::array::from_fn;
use std::ops::Range;

use sassafras_isa::Mod;
use sassafras_isa::image::dimensions;
use sassafras_workload::{At, Texture};

use super::Step;
use crate::fault::{Checked, fail};
use crate::memory::load;
use crate::row::{Lanes, Row, each, join, split};
use crate::{FaultKind, samples};

/// The slot of a store's or an atomic's data.
const DATA: usize = 2;

/// What one lane accesses.
struct Target {
    lane: usize,
    handle: u32,
    at: At,
    /// `None` outside the image.
    bytes: Option<Range<usize>>,
}

impl Step<'_> {
    /// The targets of `lanes`. A raw access takes the bytes of its own size, and any other a texel.
    fn targets(&mut self, lanes: Lanes, is_raw: bool) -> Checked<Vec<Target>> {
        let axes = usize::from(dimensions(self.instruction.mods));
        let (words, handles) =
            (self.vector(0, axes + usize::from(self.has(Mod::Array)))?, self.handle(1)?);
        words.iter().try_for_each(|word| word.require_defined(lanes, "the texel's position"))?;
        let target = |lane: usize| {
            let texture = self.find_texture(handles.get(lane), lane)?.texture;
            let position = from_fn(|axis| if axis < axes { words[axis].values[lane] } else { 0 });
            let at = At { position, layer: words[axes].values[lane], ..At::default() };
            let Some(at) = samples::split(texture.samples, at) else {
                return self.illegal("a storage image has 1, 2, 4 or 8 samples");
            };
            let bytes =
                if is_raw { self.raw_bytes(texture, at, lane)? } else { texture.locate(at) };
            if bytes.is_none() && self.has(Mod::Trap) {
                return fail(FaultKind::Memory, 1 << lane, "the texel is outside the image");
            }
            Ok(Target { lane, handle: handles.values[lane], at, bytes })
        };
        each(lanes).map(target).collect()
    }

    /// Only whole texels are accessed: what hardware does with other sizes is not known.
    fn raw_bytes(
        &self,
        texture: &Texture,
        mut at: At,
        lane: usize,
    ) -> Checked<Option<Range<usize>>> {
        let size = self.size().bytes;
        let unit = if self.has(Mod::Ba) { size as u32 } else { 1 };
        if size != texture.format.bytes() || !at.position[0].is_multiple_of(unit) {
            let message =
                format!("the {size}-byte access is not to one {:?} texel", texture.format);
            return fail(FaultKind::Memory, 1 << lane, message);
        }
        at.position[0] /= unit;
        Ok(texture.locate(at))
    }

    fn image(&mut self, target: &Target) -> &mut Texture {
        self.device.textures.get_mut(target.handle).expect("a target's handle has been checked")
    }

    pub(super) fn suld(&mut self) -> Checked {
        let (size, is_raw) = (self.size(), self.has(Mod::Raw));
        let mut rows = [Row::POISON; 4];
        for target in self.targets(self.lanes, is_raw)? {
            let image = self.image(&target);
            let mut texel = if is_raw { [0; 4] } else { image.fetch(target.at) };
            if let Some(bytes) = target.bytes.filter(|_| is_raw) {
                let words = texel.iter_mut().zip(image.bytes[bytes].chunks(4));
                words.for_each(|(word, bytes)| *word = size.extend(load(bytes)));
            }
            rows.iter_mut().zip(texel).for_each(|(row, word)| row.set(target.lane, Some(word)));
        }
        self.write_words(0, &rows[..size.words()])?;
        self.write(1, Row::POISON)
    }

    pub(super) fn sust(&mut self) -> Checked {
        let (width, is_raw) = (self.size().words(), self.has(Mod::Raw));
        let mut data = self.vector(DATA, width)?;
        data[width..].fill(Row::POISON);
        for target in self.targets(self.lanes & !self.threads.helpers, is_raw)? {
            let image = self.image(&target);
            let stored = &data[..if is_raw { width } else { image.format.bits().len() }];
            stored.iter().try_for_each(|word| {
                word.require_defined(1 << target.lane, "the value to store")
            })?;
            let texel = data.each_ref().map(|word| word.values[target.lane]);
            match target.bytes {
                Some(bytes) if is_raw => overwrite(&mut image.bytes[bytes], &texel),
                _ => image.store(target.at, texel),
            }
        }
        Ok(())
    }

    pub(super) fn suatom(&mut self) -> Checked {
        let operation = self.combiner()?;
        self.update_texels(1, |old, [operand, _]| operation(old, operand))
    }

    pub(super) fn suatom_cas(&mut self) -> Checked {
        self.update_texels(2, |old, [expected, new]| if old == expected { new } else { old })
    }

    /// Replaces each lane's texel by `new` of it and of the `values` operands, and gives the old one.
    fn update_texels(&mut self, values: usize, new: impl Fn(u64, [u64; 2]) -> u64) -> Checked {
        let (width, lanes) = (self.size().words(), self.lanes & !self.threads.helpers);
        let data = self.vector(DATA, values * width)?;
        data.iter().try_for_each(|word| word.require_defined(lanes, "the value to store"))?;
        let mut old_rows = [Row::POISON; 2];
        for target in self.targets(lanes, true)? {
            let Some(bytes) = target.bytes.clone() else { continue };
            let word = |at: usize| data[at].values[target.lane];
            let operands =
                from_fn(|at| join(word(at * width), if width == 2 { word(2 * at + 1) } else { 0 }));
            let bytes = &mut self.image(&target).bytes[bytes];
            let old = [load(&bytes[..4]), load(&bytes[4..])];
            overwrite(bytes, &split(new(join(old[0], old[1]), operands)));
            old_rows.iter_mut().zip(old).for_each(|(row, word)| row.set(target.lane, Some(word)));
        }
        self.write_old(&old_rows[..width])
    }
}

fn overwrite(bytes: &mut [u8], words: &[u32]) {
    let new = words.iter().flat_map(|word| word.to_le_bytes());
    bytes.iter_mut().zip(new).for_each(|(byte, new)| *byte = new);
}
