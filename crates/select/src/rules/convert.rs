//! Conversions between numbers, and rounding to whole ones.

use sassafras_ir::{Arith, Bits, FloatMode, Narrow, Operand, Source, Type};
use sassafras_isa::{Mod, Mods, Opcode, Sign};
use sassafras_sm::Features;

use super::bytes::Part;
use super::float::Float;
use super::words_of;
use crate::legalize::{In, Out};
use crate::selector::{Selector, Words};

/// The suffix for a float type where `F32` needs none.
fn typed(mods: Mods, ty: Type) -> Mods {
    mods.with_if(ty == Type::F16, Mod::F16).with_if(ty == Type::F64, Mod::F64)
}

pub(super) fn narrow_type(narrow: Narrow) -> Mod {
    match narrow {
        Narrow::U8 => Mod::U8,
        Narrow::S8 => Mod::S8,
        Narrow::U16 => Mod::U16,
        Narrow::S16 => Mod::S16,
    }
}

/// `mods`, and the suffix for the byte or channel at `start`.
pub(super) fn starting_at(mods: Mods, start: u8) -> Mods {
    mods.with_if(start == 1, Mod::B1).with_if(start == 2, Mod::B2).with_if(start == 3, Mod::B3)
}

impl Selector<'_> {
    /// A conversion names the half of an `F16` source by a suffix, and takes no immediate for it.
    fn convert(&mut self, opcode: Opcode, mods: Mods, to: Type, from: Float) -> Words {
        let source = match from.wide() {
            In::Wide(operand) if from.ty == Type::F16 => {
                In::Reg(Operand { sign: operand.sign - Sign::SWIZZLES, ..operand })
            }
            source => source,
        };
        let mods = mods.with_if(from.sign.contains(Sign::HIGH), Mod::B2);
        self.float_result(to, opcode, mods, &[source]).words
    }

    pub(super) fn round_to_whole(&mut self, op: Arith, a: Float) -> Words {
        let mods = typed(self.flushing(a.ty), a.ty)
            .with_if(op == Arith::Floor, Mod::Floor)
            .with_if(op == Arith::Ceil, Mod::Ceil)
            .with_if(op == Arith::Trunc, Mod::Trunc);
        self.convert(Opcode::Frnd, mods, a.ty, a)
    }

    pub(super) fn float_to_integer(&mut self, op: Arith, a: Source) -> Words {
        let a = self.float(a);
        let (mods, to) = match op {
            Arith::FToU => (Mod::U32.into(), Type::U32),
            Arith::FToS => (Mods::NONE, Type::U32),
            Arith::FToU64 => (Mod::U64.into(), Type::U64),
            _ => (Mod::S64.into(), Type::U64),
        };
        // `.NTZ` turns NaN into zero, and ptxas has it only where neither side has 64 bits.
        let mods = typed(mods, a.ty).with_if(to == Type::U32 && a.ty != Type::F64, Mod::Ntz);
        self.convert(Opcode::F2i, mods | Mod::Trunc, to, a)
    }

    pub(super) fn integer_to_float(&mut self, op: Arith, a: Source) -> Words {
        use Arith::*;
        let is_signed = matches!(op, SToF | SToF16 | SToF64);
        let to = op.signature().result_type([self.type_of(a)]);
        let mods =
            typed(Mods::NONE, to).with_if(self.mode.contains(FloatMode::TOWARD_ZERO), Mod::Rz);
        let is_fast = to == Type::F32 && self.target.sm.has(Features::FAST_INT_TO_FLOAT);
        let words = self.words(a);
        // A part saves the instruction that cuts it out, if there is one.
        let part = self.part(a).filter(|part| {
            (is_signed || !part.narrow.is_signed()) && (part.word != words[0] || !is_fast)
        });
        let (opcode, mods, source) = match part {
            _ if self.type_of(a) == Type::U64 => (
                Opcode::I2f,
                mods | if is_signed { Mod::S64 } else { Mod::U64 },
                In::Vector(&words),
            ),
            Some(Part { word, start, narrow }) => {
                (Opcode::I2f, starting_at(mods | narrow_type(narrow), start), In::reg(word))
            }
            None => {
                let opcode = if is_fast { Opcode::I2fp } else { Opcode::I2f };
                (opcode, mods.with_if(!is_signed, Mod::U32), In::wide(words[0]))
            }
        };
        words_of(&self.emit(opcode, mods, &[Out::Words(to.words())], &[source]))
    }

    pub(super) fn resize_float(&mut self, op: Arith, source: Source) -> Words {
        let a = self.float(source);
        let to = op.signature().result_type([a.ty]);
        let mods = match (a.ty, to) {
            // An addition is quicker than a conversion.
            (Type::F16, Type::F32) => {
                let ins = [Float::number(a.ty, -0.0).reg(), a.wide()];
                return self.float_result(to, Opcode::Hadd2, Mod::F32.into(), &ins).words;
            }
            (Type::F32, Type::F16) if a.sign.is_empty() && Opcode::F2fp.exists(self.target.sm) => {
                return words_of(&[self.pack_narrowed(self.mode, a.words[0], 0_u32.into())]);
            }
            (Type::F16, _) => Mod::F64 | Mod::FromF16,
            (Type::F32, Type::F16) => self.rounding(to) | Mod::F16 | Mod::FromF32,
            (Type::F32, _) => self.flushing(a.ty) | Mod::F64 | Mod::FromF32,
            (_, Type::F16) => self.rounding(to) | Mod::F16 | Mod::FromF64,
            _ => self.rounding(to) | Mod::F32 | Mod::FromF64,
        };
        self.convert(Opcode::F2f, mods, to, a)
    }

    fn pack_narrowed(&mut self, mode: FloatMode, low: Source, high: Source) -> Source {
        let mods = Mods::NONE.with_if(mode.contains(FloatMode::TOWARD_ZERO), Mod::Rz);
        self.emit_word(Opcode::F2fp, mods, &[In::reg(high), In::wide(low)])
    }

    /// Two `F16` in one word, if one instruction can also make them from `F32`.
    pub(super) fn narrow_and_pack(&mut self, low: Source, high: Source) -> Option<Source> {
        let single = |half: Source| match self.definition(half) {
            Some((Arith::ToF16, args)) if self.type_of(args[0]) == Type::F32 => {
                Some(self.word(args[0]))
            }
            _ => {
                Some(Source::Const(Type::F16, Bits(self.constant(half)?)).float_constant()? as f32)
                    .filter(|number| !number.is_nan())
                    .map(|number| number.to_bits().into())
            }
        };
        let (first, second) = (single(low)?, single(high)?);
        let modes = [low, high].map(|half| self.mode_of(half) & FloatMode::TOWARD_ZERO);
        (modes[0] == modes[1] && Opcode::F2fp.exists(self.target.sm))
            .then(|| self.pack_narrowed(modes[0], first, second))
    }
}
