//! Float arithmetic of all three widths. An `F16` operation works on the same value in both halves.

use std::f32::consts::TAU;

use sassafras_ir::{Arith, FloatMode, Operand, Source, Type, float};
use sassafras_isa::{Mod, Mods, Opcode, Sign};

use super::words_of;
use crate::legalize::{In, Out};
use crate::materialize::Key;
use crate::selector::{Selector, Words, ZERO};

/// How many negations and absolute values an operand is searched for.
const MAX_FOLDED_SIGNS: usize = 3;

/// A float as an instruction reads it. A constant has taken its sign in.
#[derive(Clone, Copy)]
pub(super) struct Float {
    pub ty: Type,
    pub words: Words,
    /// For an `F16` that is no constant, also the half that holds it.
    pub sign: Sign,
}

impl Float {
    /// A value in the lower half, the whole word, or both words.
    pub fn new(ty: Type, words: Words) -> Self {
        Self { ty, words, sign: if ty == Type::F16 { Sign::LOW } else { Sign::empty() } }
    }

    pub fn constant(ty: Type, bits: u64) -> Self {
        let bits = if ty == Type::F16 { bits | bits << 16 } else { bits };
        Self {
            ty,
            words: [bits as u32, (bits >> 32) as u32].map(Source::from),
            sign: Sign::empty(),
        }
    }

    pub fn number(ty: Type, number: f64) -> Self {
        Self::constant(ty, float::encode(ty, number))
    }

    fn bits(self) -> Option<u64> {
        Some((self.words[0].constant()? | self.words[1].constant()? << 32) & self.ty.mask())
    }

    pub fn negated(self) -> Self {
        match self.bits() {
            Some(bits) => Self::constant(self.ty, bits ^ float::sign_bit(self.ty)),
            None => Self { sign: self.sign ^ Sign::NEG, ..self },
        }
    }

    pub fn absolute(self) -> Self {
        match self.bits() {
            Some(bits) => Self::constant(self.ty, bits & !float::sign_bit(self.ty)),
            None => Self { sign: self.sign & Sign::SWIZZLES | Sign::ABS, ..self },
        }
    }

    /// The word that decides which slot suits it.
    pub fn top_word(self) -> Source {
        self.words[self.ty.words() - 1]
    }

    pub fn reg(self) -> In<'static> {
        match self.ty {
            _ if self.bits() == Some(float::sign_bit(self.ty)) => {
                In::reg(Operand::from(ZERO).negated())
            }
            Type::F64 => In::Double(self.words, self.sign),
            _ => In::Reg(Operand { sign: self.sign, ..self.words[0].into() }),
        }
    }

    pub fn wide(self) -> In<'static> {
        match self.reg() {
            In::Reg(operand) => In::Wide(operand),
            _ => In::WideDouble(self.words, self.sign),
        }
    }
}

/// The opcode for `F16`, `F32` or `F64`.
pub(super) fn by_width(ty: Type, [half, single, double]: [Opcode; 3]) -> Opcode {
    match ty {
        Type::F16 => half,
        Type::F64 => double,
        _ => single,
    }
}

impl Selector<'_> {
    /// A float as an operand, with its negations and absolute values taken in.
    #[inline]
    pub(super) fn float(&self, source: Source) -> Float {
        self.signed(source, MAX_FOLDED_SIGNS).unwrap_or_else(|| self.unsigned(source))
    }

    /// `None` unless the source is a negation or an absolute value that can be taken in.
    #[inline]
    fn signed(&self, source: Source, depth: usize) -> Option<Float> {
        let Some((op @ (Arith::FNeg | Arith::FAbs), args)) = self.definition(source) else {
            return None;
        };
        // A flush is not lost if the user makes it too.
        (depth > 0 && self.mode.contains(self.mode_of(source) & FloatMode::FLUSH))
            .then(|| self.with_sign(op, args[0], depth))
    }

    fn with_sign(&self, op: Arith, source: Source, depth: usize) -> Float {
        let inner = self.signed(source, depth - 1).unwrap_or_else(|| self.unsigned(source));
        if op == Arith::FNeg { inner.negated() } else { inner.absolute() }
    }

    #[inline]
    fn unsigned(&self, source: Source) -> Float {
        match (self.constant(source), self.type_of(source)) {
            (Some(bits), ty) => Float::constant(ty, bits),
            (_, Type::F16) => {
                let (word, start) = self.low_bytes(source, 2);
                let sign = if start == 0 { Sign::LOW } else { Sign::HIGH };
                Float { ty: Type::F16, words: [word, ZERO], sign }
            }
            (_, ty) => Float::new(ty, self.words(source)),
        }
    }

    /// `.FTZ`, if the current mode demands it of the type.
    pub(super) fn flushing(&self, ty: Type) -> Mods {
        Mods::NONE.with_if(ty == Type::F32 && self.mode.contains(FloatMode::FLUSH), Mod::Ftz)
    }

    /// As [`Self::flushing`], and the rounding.
    pub(super) fn rounding(&self, ty: Type) -> Mods {
        self.flushing(ty).with_if(self.mode.contains(FloatMode::TOWARD_ZERO), Mod::Rz)
    }

    pub(super) fn float_arith(&mut self, op: Arith, args: [Source; 3]) -> Words {
        use Arith::*;
        if matches!(op, FAdd | FSub | FMul | FFma) {
            return self.rounded(op, &args, false).words;
        }
        let (a, ty) = (self.float(args[0]), self.type_of(args[0]));
        // Adding it changes no number, and no zero's sign.
        let minus_zero = Float::constant(ty, float::sign_bit(ty));
        let result = match op {
            FNeg | FAbs if ty == Type::F64 => return self.change_sign(op, self.words(args[0])),
            FNeg => self.sum(self.flushing(ty), a.negated(), minus_zero),
            FAbs => self.sum(self.flushing(ty), a.absolute(), minus_zero),
            Saturate => self.saturate(args[0]),
            FMin | FMax if ty == Type::F64 => return self.extreme_double(op, args[0], args[1]),
            FMin | FMax => self.extreme(op, a, self.float(args[1])),
            Floor | Ceil | Trunc | RoundEven => return self.round_to_whole(op, a),
            FDiv if ty == Type::F64 => self.divide_doubles(a, self.float(args[1])),
            Rcp if ty == Type::F64 => self.divide_doubles(Float::number(ty, 1.0), a),
            Sqrt | Rsqrt if ty == Type::F64 => self.double_root(op, a),
            FDiv => {
                let reciprocal = match self.fold(Rcp, &args[1..2]) {
                    Some(constant) => self.float(constant),
                    None => self.function(Mod::Rcp, self.float(args[1])),
                };
                self.product(self.flushing(ty), a, reciprocal)
            }
            Rcp => self.function(Mod::Rcp, a),
            Sqrt => self.function(Mod::Sqrt, a),
            Rsqrt => self.function(Mod::Rsq, a),
            Exp2 => self.function(Mod::Ex2, a),
            Log2 => self.function(Mod::Lg2, a),
            Sin | Cos => {
                let turns = self.reuse(Key::Turns(a.words[0], a.sign), |this| {
                    this.product(Mod::Rz.into(), a, Float::number(ty, TAU.recip().into())).words
                });
                self.function(if op == Sin { Mod::Sin } else { Mod::Cos }, Float::new(ty, turns))
            }
            _ => unreachable!("{op:?} has no rule, and was not expanded"),
        };
        result.words
    }

    /// One of the four operations that round, and can also saturate.
    fn rounded(&mut self, op: Arith, args: &[Source], saturates: bool) -> Float {
        let (a, b) = (self.float(args[0]), self.float(args[1]));
        let mods = self.rounding(a.ty).with_if(saturates, Mod::Sat);
        match op {
            Arith::FAdd => self.sum(mods, a, b),
            Arith::FSub => self.sum(mods, a, b.negated()),
            Arith::FMul => self.product(mods, a, b),
            _ => self.fused(mods, [a, b, self.float(args[2])]),
        }
    }

    fn saturate(&mut self, source: Source) -> Float {
        use Arith::*;
        let (inner, ty) = (self.mode_of(source), self.type_of(source));
        match self.foldable(source) {
            Some((op @ (FAdd | FSub | FMul | FFma), args))
                if inner.contains(self.mode & FloatMode::FLUSH) =>
            {
                self.mode = inner;
                self.rounded(op, &args, true)
            }
            _ => self.sum(self.flushing(ty) | Mod::Sat, self.float(source), Float::constant(ty, 0)),
        }
    }

    pub(super) fn float_result(
        &mut self,
        ty: Type,
        opcode: Opcode,
        mods: Mods,
        ins: &[In],
    ) -> Float {
        Float::new(ty, words_of(&self.emit(opcode, mods, &[Out::Words(ty.words())], ins)))
    }

    /// The two operands of a commutative operation, in their slots.
    fn either_way(&self, a: Float, b: Float) -> [In<'static>; 2] {
        let is_turned = self.rank(a.top_word()) > self.rank(b.top_word());
        if is_turned { [b.reg(), a.wide()] } else { [a.reg(), b.wide()] }
    }

    pub(super) fn sum(&mut self, mods: Mods, a: Float, b: Float) -> Float {
        let opcode = by_width(a.ty, [Opcode::Hadd2, Opcode::Fadd, Opcode::Dadd]);
        self.float_result(a.ty, opcode, mods, &self.either_way(a, b))
    }

    pub(super) fn product(&mut self, mods: Mods, a: Float, b: Float) -> Float {
        let opcode = by_width(a.ty, [Opcode::Hmul2, Opcode::Fmul, Opcode::Dmul]);
        self.float_result(a.ty, opcode, mods, &self.either_way(a, b))
    }

    pub(super) fn fused(&mut self, mods: Mods, [a, b, c]: [Float; 3]) -> Float {
        let opcode = by_width(a.ty, [Opcode::Hfma2, Opcode::Ffma, Opcode::Dfma]);
        let [first, second] = self.either_way(a, b);
        self.float_result(a.ty, opcode, mods, &[first, second, c.wide()])
    }

    pub(super) fn extreme(&mut self, op: Arith, a: Float, b: Float) -> Float {
        let opcode = if a.ty == Type::F16 { Opcode::Hmnmx2 } else { Opcode::Fmnmx };
        let [first, second] = self.either_way(a, b);
        let which = if op == Arith::FMin { In::TRUE } else { In::FALSE };
        self.float_result(a.ty, opcode, self.flushing(a.ty), &[first, second, which])
    }

    /// A choice between two `F32`, if one instruction can do some of the work before it too.
    pub(super) fn choose_float(
        &mut self,
        condition: Source,
        choices: [Source; 2],
    ) -> Option<Source> {
        if let Some(word) = self.set_float(condition, choices.map(|choice| self.word(choice))) {
            return Some(word);
        }
        self.mode = FloatMode::empty();
        // `FSEL` changes a sign, but leaves the rest of a NaN as it is.
        let [a, b] = choices.map(|choice| match self.mode_of(choice).contains(FloatMode::NO_NAN) {
            true => self.float(choice),
            false => Float::new(Type::F32, self.words(choice)),
        });
        if (a.sign | b.sign).is_empty() {
            return None;
        }
        let is_turned = self.rank(a.top_word()) > self.rank(b.top_word());
        let condition = self.condition(condition);
        let ins = match is_turned {
            true => [b.reg(), a.wide(), In::Pred(condition.negated())],
            false => [a.reg(), b.wide(), In::Pred(condition)],
        };
        Some(self.emit_word(Opcode::Fsel, Mods::NONE, &ins))
    }

    /// An approximate function of an `F32`.
    pub(super) fn function(&mut self, function: Mod, a: Float) -> Float {
        self.float_result(a.ty, Opcode::Mufu, function.into(), &[a.wide()])
    }
}
