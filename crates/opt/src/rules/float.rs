//! Float arithmetic. Each rule names the freedoms that it needs; one that names none is exact.

use sassafras_ir::Arith::*;
use sassafras_ir::{Arith, Bits, FloatMode, Source, Type, float};

use super::Emitter;

/// What makes every product with zero a zero.
const ZERO_ABSORBS: FloatMode =
    FloatMode::ANY_ZERO.union(FloatMode::NO_NAN).union(FloatMode::NO_INF);

fn is(source: Source, number: f64) -> bool {
    source.float_constant().is_some_and(|found| found.to_bits() == number.to_bits())
}

fn is_zero(source: Source) -> bool {
    source.float_constant() == Some(0.0)
}

/// Whether it is a constant with all the precision of its type: finite, and neither zero nor denormal.
fn is_normal(source: Source) -> bool {
    let least = match source {
        Source::Const(Type::F16, _) => 1.0 / 16384.0,
        Source::Const(Type::F32, _) => f32::MIN_POSITIVE.into(),
        _ => f64::MIN_POSITIVE,
    };
    source.float_constant().is_some_and(|number| number.is_finite() && number.abs() >= least)
}

/// Every integer up to this magnitude is exact in the type.
fn exact_integers(ty: Type) -> u64 {
    match ty {
        Type::F16 => 1 << 11,
        Type::F32 => 1 << 24,
        _ => 1 << 53,
    }
}

impl Emitter<'_> {
    fn allows(&self, freedoms: FloatMode) -> bool {
        self.mode.contains(freedoms)
    }

    /// `x` in place of an operation that changes it only by flushing, or by making its NaN the usual one.
    fn unchanged(&self, x: Source) -> Option<Source> {
        (self.allows(FloatMode::NO_NAN) && !self.allows(FloatMode::FLUSH)).then_some(x)
    }

    /// Whether adding it changes no number.
    fn adds_nothing(&self, term: Source) -> bool {
        is(term, -0.0) || is_zero(term) && self.allows(FloatMode::ANY_ZERO)
    }

    /// The definition of an operand, if it has the same demands and at least the same freedoms.
    fn alike(&self, source: Source) -> Option<(Arith, [Source; 3])> {
        let inner = self.expression(source)?;
        (inner.mode.demands() == self.mode.demands() && inner.mode.contains(self.mode))
            .then_some((inner.op, inner.args))
    }

    pub(super) fn float(&mut self, op: Arith, ty: Type, [a, b, c]: [Source; 3]) -> Option<Source> {
        match op {
            FAdd if self.adds_nothing(b) => self.unchanged(a),
            FSub if self.adds_nothing(a) => Some(self.unary(FNeg, b)),
            FSub => {
                let negated = Source::Const(ty, Bits(b.constant()? ^ float::sign_bit(ty)));
                Some(self.binary(FAdd, a, negated))
            }
            FMul if is(b, 1.0) => self.unchanged(a),
            FMul if is(b, -1.0) => Some(self.unary(FNeg, a)),
            FMul if is_zero(b) && self.allows(ZERO_ABSORBS) => Some(b),
            FMul => self.gather_factors(a, b),
            FFma => self.fused(a, b, c),
            FDiv => self.quotient_as_product(ty, a, b),
            FMin | FMax => self.clamp(op, a, b),
            _ => self.of_one_operand(op, ty, a),
        }
    }

    /// Sums get no such rule: adding and subtracting a large number is a known way to round.
    fn gather_factors(&mut self, a: Source, b: Source) -> Option<Source> {
        let (FMul, [x, y, absent]) = self.alike(a)? else { return None };
        let both = self.fold(FMul, &[y, b, absent]).filter(|&both| is_normal(both))?;
        self.allows(FloatMode::REORDER).then(|| self.binary(FMul, x, both))
    }

    fn fused(&mut self, a: Source, b: Source, c: Source) -> Option<Source> {
        if is(b, 1.0) {
            Some(self.binary(FAdd, a, c))
        } else if is(b, -1.0) {
            Some(self.binary(FSub, c, a))
        } else if self.adds_nothing(c) {
            Some(self.binary(FMul, a, b))
        } else if is_zero(b) && self.allows(ZERO_ABSORBS) {
            self.unchanged(c)
        } else if a.constant().and(b.constant()).is_some() && self.allows(FloatMode::REORDER) {
            let product = self.binary(FMul, a, b);
            (is_normal(product) || is_zero(a)).then(|| self.binary(FAdd, c, product))
        } else {
            None
        }
    }

    /// Divisions by one number then share its reciprocal.
    fn quotient_as_product(&mut self, ty: Type, a: Source, b: Source) -> Option<Source> {
        if !self.allows(FloatMode::REORDER) || ty != Type::F32 && b.constant().is_none() {
            return None;
        }
        let reciprocal = self.unary(Rcp, b);
        (b.constant().is_none() || is_normal(reciprocal)).then(|| self.binary(FMul, a, reciprocal))
    }

    fn clamp(&mut self, op: Arith, a: Source, b: Source) -> Option<Source> {
        if a == b {
            return self.unchanged(a);
        }
        let (inner, [x, bound, _]) = self.alike(a)?;
        let saturates = match (op, inner) {
            (FMin, FMax) => is(bound, 0.0) && is(b, 1.0),
            // This order makes 1 of a NaN.
            (FMax, FMin) => is(bound, 1.0) && is(b, 0.0) && self.allows(FloatMode::NO_NAN),
            _ => false,
        };
        saturates.then(|| self.unary(Saturate, x))
    }

    fn of_one_operand(&mut self, op: Arith, ty: Type, a: Source) -> Option<Source> {
        let (inner, [x, ..]) = self.alike(a)?;
        let from = self.type_of(x);
        let result = op.signature().result_type([ty]);
        let may_reorder = self.allows(FloatMode::REORDER);
        let is_exact_integer = matches!(inner, UToF | UToF16 | UToF64 | SToF | SToF16 | SToF64)
            && from == Type::U32
            && self.facts(x).max <= exact_integers(ty).min(i32::MAX as u64);
        match (op, inner) {
            (FNeg, FNeg) => self.unchanged(x),
            (FAbs, FNeg | FAbs) => Some(self.unary(FAbs, x)),
            (Saturate | FAbs, Saturate) => Some(a),
            (Floor | Ceil | Trunc | RoundEven, Floor | Ceil | Trunc | RoundEven) => Some(a),
            (Rcp, Sqrt) if may_reorder => Some(self.unary(Rsqrt, x)),
            (Rcp, Rsqrt) if may_reorder => Some(self.unary(Sqrt, x)),
            (ToF16 | ToF32, ToF32 | ToF64) if from == result && ty.bits() > from.bits() => {
                (from == Type::F16 || !self.allows(FloatMode::FLUSH)).then_some(x)
            }
            (FToU | FToS, _) if is_exact_integer => Some(x),
            (ToF16, _) if is_exact_integer => Some(self.unary(UToF16, x)),
            (ToF32, _) if is_exact_integer => Some(self.unary(UToF, x)),
            _ => None,
        }
    }
}
