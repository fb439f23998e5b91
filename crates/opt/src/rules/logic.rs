//! Bitwise and boolean logic, integer comparisons, and selects.

use sassafras_ir::Arith::*;
use sassafras_ir::{Arith, Bits, Source, Type};

use super::{Emitter, constant};
use crate::facts::smear;

impl Emitter<'_> {
    pub(super) fn logic(&mut self, op: Arith, ty: Type, a: Source, b: Source) -> Option<Source> {
        if a == b {
            return Some(if op == Xor { constant(ty, 0) } else { a });
        }
        for (a, b) in [(a, b), (b, a)] {
            let (of_a, of_b) = (self.facts(a), self.facts(b));
            let changes_nothing = match op {
                And => of_a.maybe & !of_b.ones == 0,
                Or => of_b.maybe & !of_a.ones == 0,
                _ => of_b.maybe == 0,
            };
            match (op, self.definition(a)) {
                _ if changes_nothing => return Some(a),
                (_, Some((Not, [x, ..]))) if x == b => {
                    return Some(constant(ty, if op == And { 0 } else { u64::MAX }));
                }
                (And | Or, Some((inner @ (And | Or), [x, y, _]))) if x == b || y == b => {
                    return Some(if inner == op { a } else { b });
                }
                _ => {}
            }
        }
        match b.constant() {
            Some(bits) if op == Xor && bits == ty.mask() => Some(self.unary(Not, a)),
            Some(bits) => self.logic_with_constant(op, ty, a, bits),
            None if op == And || ty == Type::Bool => None,
            None => self.rotation(a, b).or_else(|| self.rotation(b, a)),
        }
    }

    fn logic_with_constant(&mut self, op: Arith, ty: Type, a: Source, bits: u64) -> Option<Source> {
        let (inner, [x, y, _]) = self.definition(a)?;
        let mask = constant(ty, bits);
        if inner == op && y.constant().is_some() {
            let both = self.binary(op, y, mask);
            return Some(self.binary(op, x, both));
        }
        let reach = match (op, inner) {
            (And, Or | Xor) => bits,
            (And, IAdd) => smear(bits),
            _ => return None,
        };
        let is_masked_out = |part: Source| self.facts(part).maybe & reach == 0;
        let rest = [(x, y), (y, x)].into_iter().find(|&(_, part)| is_masked_out(part))?.0;
        Some(self.binary(And, rest, mask))
    }

    fn rotation(&mut self, left: Source, right: Source) -> Option<Source> {
        let (Shl, [x, up, _]) = self.definition(left)? else { return None };
        let (UShr, [y, down, _]) = self.definition(right)? else { return None };
        let bits = u64::from(self.type_of(x).bits());
        (x == y && up.constant()? + down.constant()? == bits)
            .then(|| self.binary(RotateLeft, x, up))
    }

    pub(super) fn compare(&mut self, op: Arith, ty: Type, a: Source, b: Source) -> Option<Source> {
        if a == b {
            return Some((op.eval(ty, [0; 3]) != 0).into());
        }
        match (op, self.definition(a)?) {
            (IEq | INe, (ISub | Xor, [x, y, _])) if b.constant() == Some(0) => {
                Some(self.binary(op, x, y))
            }
            (IEq | INe | ULt | ULe | UGt | UGe, (ZeroExtend, [x, ..])) => {
                let y = match self.definition(b) {
                    Some((ZeroExtend, [y, ..])) => y,
                    _ => u32::try_from(b.constant()?).ok()?.into(),
                };
                Some(self.binary(op, x, y))
            }
            _ => None,
        }
    }

    pub(super) fn select(&mut self, ty: Type, [condition, a, b]: [Source; 3]) -> Option<Source> {
        match (condition, a, b) {
            (Source::Const(_, Bits(0)) | Source::Undef(_), ..) | (_, Source::Undef(_), _) => {
                return Some(b);
            }
            (Source::Const(..), ..) | (.., Source::Undef(_)) => return Some(a),
            _ if a == b => return Some(a),
            _ => {}
        }
        let arm = |source: Source, index: usize| match self.definition(source) {
            Some((Select, inner)) if inner[0] == condition => inner[index],
            _ if source == condition => (index == 1).into(),
            _ => source,
        };
        let (first, second) = (arm(a, 1), arm(b, 2));
        match self.definition(condition) {
            _ if (first, second) != (a, b) => Some(self.arith(Select, [condition, first, second])),
            Some((Not, [inner, ..])) => Some(self.arith(Select, [inner, b, a])),
            _ if ty == Type::Bool => self.select_truth(condition, a, b),
            Some((test, [x, y, _])) if (x, y) == (a, b) || (x, y) == (b, a) => {
                let (straight, crossed) = match test {
                    IEq => return Some(b),
                    INe => return Some(a),
                    ULt | ULe => (UMin, UMax),
                    UGt | UGe => (UMax, UMin),
                    SLt | SLe => (SMin, SMax),
                    SGt | SGe => (SMax, SMin),
                    _ => return None,
                };
                (ty == Type::U32)
                    .then(|| self.binary(if x == a { straight } else { crossed }, a, b))
            }
            _ => None,
        }
    }

    fn select_truth(&mut self, condition: Source, a: Source, b: Source) -> Option<Source> {
        let (op, is_negated, other) = match (a.constant(), b.constant()) {
            (Some(1), _) => (Or, false, b),
            (_, Some(0)) => (And, false, a),
            (Some(_), _) => (And, true, b),
            (_, Some(_)) => (Or, true, a),
            (None, None) => return None,
        };
        let condition = if is_negated { self.unary(Not, condition) } else { condition };
        Some(self.binary(op, condition, other))
    }

    /// An operation on a choice between constants, as a choice between its results. Only where one of
    /// them is zero or a truth, which needs no register.
    pub(super) fn through_select(&mut self, op: Arith, args: &[Source; 3]) -> Option<Source> {
        let (Select, [condition, a, b]) = self.definition(args[0])? else { return None };
        let [a, b] = [a, b].map(|choice| self.fold(op, &[choice, args[1], args[2]]));
        let (a, b) = a.zip(b)?;
        let is_free =
            |result| matches!(result, Source::Const(Type::Bool, _) | Source::Const(_, Bits(0)));
        (is_free(a) || is_free(b)).then(|| self.arith(Select, [condition, a, b]))
    }
}
