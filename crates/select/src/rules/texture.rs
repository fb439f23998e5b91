//! Samples, fetches and queries. [`sassafras_isa::image`] says which word goes where.

use arrayvec::ArrayVec;
use sassafras_ir::{
    Arith, Bits, Dim, Image, ImageArgs, ImageOp, Inst, Lod, Offsets, Operand, Source, Type,
};
use sassafras_isa::image::{Word, vectors};
use sassafras_isa::{Mod, Mods, Opcode};
use sassafras_sm::RegFile;

use super::bytes::LOWER_HALVES;
use super::convert::starting_at;
use super::float::Float;
use super::logic::INPUT_TABLES;
use super::memory::Data;
use crate::legalize::{In, Out};
use crate::selector::{Selector, ZERO};

/// The hardware counts a least level, and a queried one, in these parts of a level.
const LEVEL_UNITS: f64 = 256.0;

/// The suffixes of an image's shape.
pub(super) fn shape(image: Image) -> Mods {
    Mods::NONE
        .with_if(image.dim == Dim::D1, Mod::Dim1)
        .with_if(image.dim == Dim::D3, Mod::Dim3)
        .with_if(image.dim == Dim::Cube, Mod::Cube)
        .with_if(image.array, Mod::Array)
}

/// The instruction for an operation that reads through the texture unit.
fn instruction(image: Image) -> (Opcode, Mods) {
    let mods = shape(image)
        .with_if(image.dim == Dim::Buffer, Mod::Dim1)
        .with_if(image.offsets == Offsets::One, Mod::Aoffi)
        .with_if(image.offsets == Offsets::Four, Mod::Ptp)
        .with_if(image.compare, Mod::Dc);
    let leveled = match (image.lod, image.min_lod) {
        (Lod::Zero, _) => mods | Mod::Lz,
        (Lod::Explicit, _) => mods | Mod::Ll,
        (Lod::Bias, false) => mods | Mod::Lb,
        (Lod::Bias, true) => mods | Mod::Lblc,
        (_, clamps) => mods.with_if(clamps, Mod::Lc),
    };
    match image.op {
        ImageOp::Sample if image.lod == Lod::Gradients => (Opcode::Txd, mods),
        ImageOp::Sample => (Opcode::Tex, leveled),
        ImageOp::Fetch => (Opcode::Tld, leveled.with_if(image.dim == Dim::Multisampled, Mod::Ms)),
        ImageOp::Gather(channel) => (Opcode::Tld4, starting_at(mods, channel)),
        ImageOp::QueryLod => (Opcode::Tmml, mods),
        _ => (Opcode::Txq, Mods::NONE.with_if(image.op == ImageOp::Samples, Mod::Samples)),
    }
}

/// The channel that has the operation's result number `at`.
fn channel(op: ImageOp, at: u32) -> u32 {
    match op {
        ImageOp::QueryLod => 1 - at,
        ImageOp::Samples => 2,
        ImageOp::Levels => 3,
        _ => at,
    }
}

impl Selector<'_> {
    pub fn image(&mut self, inst: &Inst, mut image: Image) {
        let args = image.split(self.portable.args(inst));
        if matches!(image.op, ImageOp::Load | ImageOp::Store | ImageOp::Atomic(_)) {
            return self.surface(inst, image, args);
        } else if image.lod == Lod::Explicit && self.constant(args.lod[0].source) == Some(0) {
            image.lod = Lod::Zero;
        }
        let results =
            self.portable.defs(inst).zip(0..).map(|(value, at)| (channel(image.op, at), value));
        let used: ArrayVec<_, 4> = results.filter(|&(_, value)| self.is_used(value)).collect();
        let mask: u32 = used.iter().map(|(channel, _)| 1 << channel).sum();
        if mask == 0 {
            return;
        }
        let (opcode, mods) = instruction(image);
        let handle = self.word(args.handle[0].source);
        let channels = self.read_texture((opcode, mods), handle, mask, |this, word| {
            this.texture_word(image, args, word)
        });
        for (channel, value) in used {
            let mut word = channels[(mask & !(!0 << channel)).count_ones() as usize];
            if image.op == ImageOp::QueryLod {
                word = self.queried_level(word, channel == 0);
            }
            self.define(value, [word, ZERO]);
        }
    }

    /// Emits a texture instruction, and gives the channels in `mask`. `find` gives every word but the handle.
    pub(super) fn read_texture(
        &mut self,
        (opcode, mut mods): (Opcode, Mods),
        handle: Source,
        mask: u32,
        mut find: impl FnMut(&mut Self, Word) -> Source,
    ) -> Data {
        let in_bank = self.stays_in_bank(handle);
        let layout =
            |mods| vectors(opcode, mods, !in_bank).expect("every valid operation's words fit");
        // Two short vectors are easier to place than one long one.
        if matches!(opcode, Opcode::Tex | Opcode::Tld | Opcode::Tld4) && layout(mods)[1].is_empty()
        {
            mods = mods | Mod::Scr;
        }
        let [first, second] = layout(mods).map(|vector| {
            let words = vector
                .into_iter()
                .map(|word| if word == Word::Handle { handle } else { find(self, word) });
            let words: Data = words.collect();
            self.in_registers(words)
        });
        let count = mask.count_ones() as usize;
        let outs = [Out::Words(count.min(2)), Out::Words(count.saturating_sub(2)), Out::NoPred];
        let second = if second.is_empty() { In::ZERO } else { In::Vector(&second) };
        let handle = In::Raw(if in_bank { handle } else { Source::Zero(RegFile::UR) });
        let channels =
            self.emit(opcode, mods, &outs, &[In::Vector(&first), second, In::imm(mask), handle]);
        channels.into_iter().collect()
    }

    /// Whether an instruction can name the handle's place in a bank.
    pub(super) fn stays_in_bank(&self, handle: Source) -> bool {
        matches!(handle, Source::Bank { offset: 0..0x8000, .. })
            && self.target.takes_handles_from_banks()
    }

    /// Keeps a lone zero from becoming `RZ`, which means no vector at all.
    pub(super) fn in_registers(&mut self, mut words: Data) -> Data {
        if let [only] = &mut words[..] {
            *only = self.in_file(*only, RegFile::R);
        }
        words
    }

    fn texture_word(&mut self, image: Image, args: ImageArgs<Operand>, word: Word) -> Source {
        let of =
            |role: &[Operand], at: usize| role.get(at).map_or(ZERO, |arg| self.word(arg.source));
        let is_gather = matches!(image.op, ImageOp::Gather(_));
        match word {
            Word::Layer => {
                let layer = of(args.layer, 0);
                let upper = match args.min_lod {
                    [least] => self.least_level(least.source),
                    _ if image.lod == Lod::Gradients => self.pack_fields(args.offsets, 4),
                    _ => ZERO,
                };
                match (layer, upper) {
                    (_, ZERO) => layer,
                    (Source::Const(_, Bits(low)), Source::Const(_, Bits(high))) => {
                        ((high << 16 | low) as u32).into()
                    }
                    _ => self.permute(layer, upper, LOWER_HALVES.into()),
                }
            }
            Word::Coordinate(axis) => of(args.coordinates, axis.into()),
            Word::Level => of(args.lod, 0),
            Word::Offset if is_gather => {
                self.pack_fields(&args.offsets[..args.offsets.len().min(4)], 8)
            }
            Word::Offset => self.pack_fields(args.offsets, 4),
            Word::LaterOffsets => self.pack_fields(&args.offsets[4..], 8),
            Word::Sample => of(args.sample, 0),
            Word::Reference => of(args.reference, 0),
            Word::Ddx(axis) => of(args.lod, axis.into()),
            Word::Ddy(axis) => of(args.lod, image.dim.axes() + usize::from(axis)),
            Word::Handle | Word::Unused => ZERO,
        }
    }

    /// The low `bits` of each field, the first lowest.
    fn pack_fields(&mut self, fields: &[Operand], bits: u32) -> Source {
        let placed = || {
            (0..)
                .step_by(bits as usize)
                .zip(fields)
                .map(|(at, field)| (at, !(!0 << bits) << at, field.source))
        };
        let known = |(at, mask, field): (u32, u32, Source)| {
            Some((self.constant(field)? as u32) << at & mask)
        };
        let mut word = Source::from(placed().filter_map(known).sum::<u32>());
        for (at, mask, field) in placed() {
            if self.constant(field).is_none() {
                let moved = self.shift(Arith::Shl, field, at.into())[0];
                let [a, b, c] = INPUT_TABLES;
                word = self.lookup([moved, mask.into(), word], a & b | c);
            }
        }
        word
    }

    fn least_level(&mut self, level: Source) -> Source {
        if let Some(bits) = self.constant(level) {
            return u32::from((f64::from(f32::from_bits(bits as u32)) * LEVEL_UNITS) as u16).into();
        }
        let units =
            self.product(Mods::NONE, self.float(level), Float::number(Type::F32, LEVEL_UNITS));
        self.emit_word(Opcode::F2i, Mod::U16 | Mod::Trunc | Mod::Ntz, &[units.wide()])
    }

    fn queried_level(&mut self, units: Source, is_signed: bool) -> Source {
        let ty = if is_signed { Mod::S16 } else { Mod::U16 };
        let units = self.float_result(Type::F32, Opcode::I2f, ty.into(), &[In::reg(units)]);
        self.product(Mods::NONE, units, Float::number(Type::F32, LEVEL_UNITS.recip())).words[0]
    }
}
