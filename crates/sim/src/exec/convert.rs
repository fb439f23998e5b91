//! Conversions between integers and floats, and between f32 and f64.

use sassafras_isa::Mod;

use super::Step;
use crate::fault::Checked;
use crate::rounding::canonical;
use crate::row::{Row, join, split};

impl Step<'_> {
    /// The width in bits of the instruction's integer type, and whether it is signed.
    fn integer_type(&self) -> (u32, bool) {
        let types = [
            (Mod::U8, (8, false)),
            (Mod::S8, (8, true)),
            (Mod::U16, (16, false)),
            (Mod::S16, (16, true)),
            (Mod::U32, (32, false)),
            (Mod::U64, (64, false)),
            (Mod::S64, (64, true)),
        ];
        self.choice(&types).unwrap_or((32, true))
    }

    /// The source as an f64, whichever of the two types it has.
    fn widened(&mut self, is_double: bool) -> Checked<[Row; 2]> {
        if is_double {
            return self.double(0);
        }
        Ok(Row::map_many([&self.float(0)?], |[bits]| {
            split(f64::from(f32::from_bits(bits)).to_bits())
        }))
    }

    /// Values out of range saturate. NaN gives the top bit, or zero under `.NTZ`.
    pub(super) fn f2i(&mut self) -> Checked {
        let [low, high] = self.widened(self.has(Mod::F64))?;
        let (mode, (bits, is_signed)) = (self.rounding(), self.integer_type());
        let top_bit = 1_i128 << (bits - 1);
        let (least, most) = if is_signed { (-top_bit, top_bit - 1) } else { (0, 2 * top_bit - 1) };
        let for_nan = if self.has(Mod::Ntz) { 0 } else { top_bit };
        let words = Row::map_many([&low, &high], |[low, high]| {
            let value = mode.to_whole(f64::from_bits(join(low, high)));
            split(if value.is_nan() { for_nan } else { (value as i128).clamp(least, most) } as u64)
        });
        self.write_words(0, &words[..bits.div_ceil(32) as usize])
    }

    pub(super) fn i2f(&mut self) -> Checked {
        let (mode, (bits, is_signed), part) = (self.rounding(), self.integer_type(), self.part());
        let [low, high] = if bits == 64 { self.pair(0)? } else { [self.source(0)?, Row::splat(0)] };
        let is_double = self.has(Mod::F64);
        let words = Row::map_many([&low, &high], |[low, high]| {
            let (at_top, unused) = (join(low, high) >> part << (64 - bits), 64 - bits);
            let value = match is_signed {
                true => i128::from(at_top as i64 >> unused),
                false => i128::from(at_top >> unused),
            };
            match is_double {
                true => split((value as f64).to_bits()),
                false => [mode.integer_to_float(value).to_bits(), 0],
            }
        });
        self.write_words(0, &words[..1 + usize::from(is_double)])
    }

    pub(super) fn f2f(&mut self) -> Checked {
        let (mode, narrows) = (self.rounding(), self.has(Mod::F32));
        let [low, high] = self.widened(narrows)?;
        if !narrows {
            return self.write_words(0, &[low, high]);
        }
        let narrow =
            |[low, high]: [u32; 2]| canonical(mode.narrow(f64::from_bits(join(low, high))));
        self.write(0, Row::map([&low, &high], narrow))
    }
}
