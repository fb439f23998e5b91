//! Loads, stores and atomics on storage images.
//!
//! These instructions know nothing of samples. A multisampled image is a larger 2D one to them, in which
//! each pixel is a grid of its samples, and a sample lies in the cell that holds its position.

use sassafras_ir::{AtomicOp, Dim, Image, ImageArgs, ImageOp, Inst, Operand, Sharing, Source};
use sassafras_isa::{Mod, Mods, Opcode};
use sassafras_sm::RegFile;

use super::memory::{Data, atomic_mods, ordered, size};
use super::texture::shape;
use crate::legalize::{In, Out};
use crate::selector::{Selector, ZERO};

/// A sample's position has this many bits below the point.
const POSITION_BITS: u32 = 12;
/// Moves the origin of two such positions from the pixel's centre to its corner.
const TO_CORNER: u32 = 0x0800_0800;

impl Selector<'_> {
    pub(super) fn surface(&mut self, inst: &Inst, image: Image, args: ImageArgs<Operand>) {
        let handle = self.word(args.handle[0].source);
        let mut place: Data =
            args.coordinates.iter().chain(args.layer).map(|arg| self.word(arg.source)).collect();
        if let [sample] = args.sample {
            self.place_sample(handle, self.word(sample.source), &mut place);
        }
        let (place, data) = (self.in_registers(place), self.data(args.data));
        let handle =
            if self.stays_in_bank(handle) { handle } else { self.in_file(handle, RegFile::R) };
        let data = self.in_registers(data);
        let ins = [In::Vector(&place), In::Raw(handle), In::Vector(&data)];
        let mods = shape(image).with_if(image.dim == Dim::Buffer, Mod::Buffer);
        let with = |mods: Mods, more: Mods| more.iter().fold(mods, |mods, added| mods | added);

        let used =
            (1_usize..).zip(self.portable.defs(inst)).filter(|&(_, value)| self.is_used(value));
        let used = used.last().map_or(0, |(count, _)| count);
        let words = match image.op {
            ImageOp::Store => {
                self.emit(Opcode::Sust, ordered(mods | Mod::B128, image.sharing), &[], &ins)
            }
            ImageOp::Atomic(op) => {
                let ty = self.type_of(args.data[0].source);
                let mods = ordered(with(mods, atomic_mods(op, ty)), Sharing::Coherent);
                let outs = [Out::Words(ty.words()), Out::NoPred];
                match op {
                    AtomicOp::CompareExchange => self.emit(Opcode::SuatomCas, mods, &outs, &ins),
                    _ if used > 0 || op == AtomicOp::Exchange => {
                        self.emit(Opcode::Suatom, mods, &outs, &ins)
                    }
                    _ => self.emit(Opcode::Sured, mods, &[], &ins),
                }
            }
            _ => {
                let channels = used.next_power_of_two();
                let mods = ordered(with(mods, size(channels)), image.sharing);
                self.emit(Opcode::Suld, mods, &[Out::Words(channels), Out::NoPred], &ins[..2])
            }
        };
        if image.sharing.is_ordered() {
            self.kept.extend(words.first().and_then(|word| word.value()));
            self.keep_order();
        }
        self.define_all(self.portable.defs(inst).take(used), words);
    }

    fn shift_left(&mut self, word: Source, count: Source) -> Source {
        self.emit_word(Opcode::Shf, Mod::L | Mod::U32, &[In::reg(word), In::wide(count), In::ZERO])
    }

    /// Turns a pixel's x and y into those of one of its samples. A grid is as wide as high, or twice that.
    fn place_sample(&mut self, handle: Source, sample: Source, place: &mut [Source]) {
        let mut query = |what: Mod, mask| {
            self.read_texture((Opcode::Txq, what.into()), handle, mask, |_, _| sample)[0]
        };
        let (samples, position) = (query(Mod::Samples, 1 << 2), query(Mod::Position, 1));
        let bits =
            self.emit(Opcode::Flo, Mod::U32, &[Out::WORD, Out::NoPred], &[In::wide(samples)])[0];
        let y_bits = self.shift_right(bits, 1_u32.into(), false);
        let x_bits = self.add3([bits.into(), Operand::from(y_bits).negated(), ZERO.into()]);
        let position = self.add3([position.into(), TO_CORNER.into(), ZERO.into()]);
        let fractions = [self.mask(position, 0xffff), self.upper_half(position)];
        for ((coordinate, bits), fraction) in place.iter_mut().zip([x_bits, y_bits]).zip(fractions)
        {
            let (corner, scaled) =
                (self.shift_left(*coordinate, bits), self.shift_left(fraction, bits));
            let cell = self.shift_right(scaled, POSITION_BITS.into(), false);
            *coordinate = self.add3([corner.into(), cell.into(), ZERO.into()]);
        }
        // A sample that the image lacks is outside it.
        let ins = [In::reg(sample), In::wide(samples), In::TRUE, In::TRUE];
        let exists = self.emit(
            Opcode::Isetp,
            Mod::Lt | Mod::U32 | Mod::And,
            &[Out::Pred, Out::NoPred],
            &ins,
        )[0];
        place[0] = self.choose_word(exists.into(), place[0], u32::MAX.into());
    }
}
