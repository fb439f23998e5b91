//! f32 arithmetic, comparisons and conversions.

use std::f32::consts::TAU;

use sassafras_ir::{Arith, Operand, Source, Type};
use sassafras_isa::{Mod, Mods, Opcode, Sign};
use sassafras_sm::Features;

use super::mirrored;
use crate::legalize::{In, Out};
use crate::selector::{Selector, Words, ZERO};

const SIGN_BIT: u32 = 1 << 31;

/// `operand` with `sign` applied after its own. A constant takes the sign in.
fn signed(operand: Operand, sign: Sign) -> Operand {
    let (clear, flip) = (sign.contains(Sign::ABS), sign.contains(Sign::NEG));
    match operand.source {
        Source::Const(_, bits) => {
            (bits as u32 & !(u32::from(clear) * SIGN_BIT) ^ (u32::from(flip) * SIGN_BIT)).into()
        }
        _ => Operand { sign: if clear { sign } else { operand.sign ^ sign }, ..operand },
    }
}

impl Selector<'_> {
    /// A float as an operand, with a negation and an absolute value taken in.
    fn float(&self, mut source: Source) -> Operand {
        let mut sign = Sign::empty();
        for (op, modifier) in [(Arith::FNeg, Sign::NEG), (Arith::FAbs, Sign::ABS)] {
            if let Some((_, args)) =
                self.definition(source).filter(|(defined_by, _)| *defined_by == op)
            {
                (source, sign) = (args[0], sign | modifier);
            }
        }
        signed(self.word(source).into(), sign)
    }

    pub(super) fn float_arith(&mut self, op: Arith, args: [Source; 3]) -> Source {
        use Arith::*;
        let [a, b, c] = args.map(|arg| self.float(arg));
        // Adding it changes no number, and no zero's sign.
        let minus_zero = Operand::from(ZERO).negated();
        match op {
            FAdd => self.binary(Opcode::Fadd, Mods::NONE, a, b),
            FSub => self.binary(Opcode::Fadd, Mods::NONE, a, signed(b, Sign::NEG)),
            FMul => self.binary(Opcode::Fmul, Mods::NONE, a, b),
            FNeg => self.binary(Opcode::Fadd, Mods::NONE, signed(a, Sign::NEG), minus_zero),
            FAbs => self.binary(Opcode::Fadd, Mods::NONE, signed(a, Sign::ABS), minus_zero),
            Saturate => self.binary(Opcode::Fadd, Mod::Sat.into(), a, ZERO.into()),
            FFma => {
                let (a, b) = self.commuted(a, b);
                self.emit_word(Opcode::Ffma, Mods::NONE, &[In::Reg(a), In::Wide(b), In::Wide(c)])
            }
            FMin | FMax => {
                let (a, b) = self.commuted(a, b);
                self.emit_word(
                    Opcode::Fmnmx,
                    Mods::NONE,
                    &[In::Reg(a), In::Wide(b), if op == FMin { In::TRUE } else { In::FALSE }],
                )
            }
            Floor => self.unary(Opcode::Frnd, Mod::Floor, a),
            Ceil => self.unary(Opcode::Frnd, Mod::Ceil, a),
            Trunc => self.unary(Opcode::Frnd, Mod::Trunc, a),
            RoundEven => self.unary(Opcode::Frnd, Mods::NONE, a),
            FDiv => {
                let reciprocal = self.arith(Rcp, &args[1..2])[0];
                self.binary(Opcode::Fmul, Mods::NONE, a, reciprocal.into())
            }
            Rcp => self.unary(Opcode::Mufu, Mod::Rcp, a),
            Sqrt => self.unary(Opcode::Mufu, Mod::Sqrt, a),
            Rsqrt => self.unary(Opcode::Mufu, Mod::Rsq, a),
            Exp2 => self.unary(Opcode::Mufu, Mod::Ex2, a),
            Log2 => self.unary(Opcode::Mufu, Mod::Lg2, a),
            Sin | Cos => {
                let turns = self.binary(Opcode::Fmul, Mod::Rz.into(), a, TAU.recip().into());
                self.unary(Opcode::Mufu, if op == Sin { Mod::Sin } else { Mod::Cos }, turns)
            }
            _ => unreachable!("{op:?} has no rule, and was not expanded"),
        }
    }

    /// A commutative instruction of two floats.
    pub(super) fn binary(&mut self, opcode: Opcode, mods: Mods, a: Operand, b: Operand) -> Source {
        let (a, b) = self.commuted(a, b);
        self.emit_word(opcode, mods, &[In::Reg(a), In::Wide(b)])
    }

    pub(super) fn compare_floats(&mut self, op: Arith, a: Source, b: Source) -> Source {
        let comparison = match op {
            Arith::FEq => Mod::Eq,
            Arith::FNe => Mod::Neu,
            Arith::FLt => Mod::Lt,
            Arith::FLe => Mod::Le,
            Arith::FGt => Mod::Gt,
            Arith::FGe => Mod::Ge,
            _ => Mod::Nan,
        };
        let (a, b) = (self.float(a), self.float(b));
        let (a, b, comparison) = if self.rank(a.source) > self.rank(b.source) {
            (b, a, mirrored(comparison))
        } else {
            (a, b, comparison)
        };
        self.emit(
            Opcode::Fsetp,
            comparison | Mod::And,
            &[Out::Pred, Out::NoPred],
            &[In::Reg(a), In::Wide(b), In::TRUE],
        )[0]
    }

    pub(super) fn float_to_integer(&mut self, op: Arith, a: Source) -> Words {
        // `.NTZ` turns NaN into zero, and exists only for 32-bit results.
        let (mods, ty) = match op {
            Arith::FToU => (Mod::U32 | Mod::Ntz, Type::U32),
            Arith::FToS => (Mod::Ntz.into(), Type::U32),
            Arith::FToU64 => (Mod::U64.into(), Type::U64),
            _ => (Mod::S64.into(), Type::U64),
        };
        let words = self.emit(
            Opcode::F2i,
            mods | Mod::Trunc,
            &[Out::Words(ty.words())],
            &[In::Wide(self.float(a))],
        );
        [words[0], words.get(1).copied().unwrap_or(ZERO)]
    }

    pub(super) fn integer_to_float(&mut self, unsigned: bool, a: Source) -> Source {
        if self.portable.type_of(a) == Type::U64 {
            return self.emit_word(
                Opcode::I2f,
                if unsigned { Mod::U64 } else { Mod::S64 },
                &[In::Vector(&self.words(a))],
            );
        }
        let opcode = if self.target.sm.has(Features::FAST_INT_TO_FLOAT) {
            Opcode::I2fp
        } else {
            Opcode::I2f
        };
        self.unary(opcode, Mods::NONE.with_if(unsigned, Mod::U32), self.word(a))
    }
}
