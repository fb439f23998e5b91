//! Sums, products, shifts, and the halves of 64-bit integers.

use sassafras_ir::Arith::*;
use sassafras_ir::{Arith, Source, Type};

use super::{Emitter, constant};
use crate::facts::low_bits;

impl Emitter<'_> {
    pub(super) fn add(&mut self, ty: Type, a: Source, b: Source) -> Option<Source> {
        if let Some(c) = b.constant() {
            return match self.definition(a) {
                _ if c == 0 => Some(a),
                Some((IAdd, [x, inner @ Source::Const(..), _])) => {
                    let sum = self.binary(IAdd, inner, b);
                    Some(self.binary(IAdd, x, sum))
                }
                Some((ISub, [inner @ Source::Const(..), x, _])) => {
                    let sum = self.binary(IAdd, inner, b);
                    Some(self.binary(ISub, sum, x))
                }
                _ => None,
            };
        }
        [(a, b), (b, a)].into_iter().find_map(|(a, b)| match self.definition(b)? {
            (INeg, [x, ..]) => Some(self.binary(ISub, a, x)),
            (ISub, [x, y, _]) if y == a => Some(x),
            _ if ty == Type::U64 => {
                let (index, stride) = self.scaled_index(b)?;
                Some(self.arith(Element, [a, index, stride.into()]))
            }
            _ => None,
        })
    }

    /// A `U64` as the product of a `U32` and a constant.
    fn scaled_index(&self, product: Source) -> Option<(Source, u32)> {
        let (wide, stride) = self.as_product(product).unwrap_or((product, 1));
        let (ZeroExtend, [index, ..]) = self.definition(wide)? else { return None };
        Some((index, stride.try_into().ok()?))
    }

    pub(super) fn subtract(&mut self, ty: Type, a: Source, b: Source) -> Option<Source> {
        if let Some(c) = b.constant() {
            return Some(self.binary(IAdd, a, constant(ty, c.wrapping_neg())));
        }
        let [(x, first), (y, second)] = [a, b].map(|sum| self.as_sum(sum).unwrap_or((sum, 0)));
        match (self.definition(a), self.definition(b)) {
            _ if x == y => Some(constant(ty, first.wrapping_sub(second))),
            _ if a.constant() == Some(0) => Some(self.unary(INeg, b)),
            (_, Some((INeg, [x, ..]))) => Some(self.binary(IAdd, a, x)),
            (Some((IAdd, [x, y, _])), _) if x == b || y == b => Some(if x == b { y } else { x }),
            (_, Some((ISub, [x, y, _]))) if x == a => Some(y),
            _ => None,
        }
    }

    pub(super) fn multiply(&mut self, ty: Type, a: Source, b: Source) -> Option<Source> {
        let factor = b.constant()?;
        Some(match self.as_product(a) {
            Some((x, inner)) => self.binary(IMul, x, constant(ty, inner.wrapping_mul(factor))),
            None if factor == ty.mask() => self.unary(INeg, a),
            None if factor.is_power_of_two() => self.binary(Shl, a, factor.ilog2().into()),
            None => return None,
        })
    }

    pub(super) fn element(&mut self, op: Arith, args: [Source; 3]) -> Option<Source> {
        let [pointer, index, stride] = args;
        let bytes = op.eval(Type::U32, [0, index.constant()?, stride.constant()?]);
        Some(self.binary(IAdd, pointer, bytes.into()))
    }

    pub(super) fn shift(&mut self, op: Arith, ty: Type, a: Source, b: Source) -> Option<Source> {
        let facts = self.facts(a);
        if op == SShr && facts.is_non_negative(ty) {
            return Some(self.binary(UShr, a, b));
        }
        let count = b.constant()? as u32 % ty.bits();
        if count == 0 {
            return Some(a);
        } else if b != count.into() {
            return Some(self.binary(op, a, count.into()));
        }
        let (inner_op, [x, y, _]) = self.definition(a)?;
        if (op, inner_op) == (UShr, Or) {
            let vanishes = |part: Source| self.facts(part).maybe >> count == 0;
            let rest = [(x, y), (y, x)].into_iter().find(|&(_, part)| vanishes(part))?.0;
            return Some(self.binary(UShr, rest, b));
        }
        let inner = y.constant()?;
        let inner_count = inner as u32 % ty.bits();
        let of_x = self.facts(x);
        Some(match (op, inner_op) {
            (Shl, IMul) => self.binary(IMul, x, constant(ty, inner << count)),
            (Shl, Shl) | (UShr, UShr) if count + inner_count >= ty.bits() => constant(ty, 0),
            (Shl, Shl) | (UShr, UShr) | (SShr, SShr) => {
                self.binary(op, x, (count + inner_count).min(ty.bits() - 1).into())
            }
            (SShr, Shl) if count == inner_count && of_x.sign_bits > count => x,
            (UShr, Shl) if of_x.max <= ty.mask() >> inner_count => {
                self.shift_by(x, inner_count, count)
            }
            (Shl, UShr) if of_x.trailing_zeros() >= inner_count => {
                self.shift_by(x, count, inner_count)
            }
            (UShr, Shl) if count == inner_count => {
                self.binary(And, x, constant(ty, ty.mask() >> count))
            }
            (Shl, UShr | SShr) if count == inner_count => {
                self.binary(And, x, constant(ty, !low_bits(count)))
            }
            (UShr, IAdd) => self.shift_sum(ty, x, inner, count)?,
            _ => return None,
        })
    }

    fn shift_by(&mut self, x: Source, left: u32, right: u32) -> Source {
        self.binary(if left > right { Shl } else { UShr }, x, left.abs_diff(right).into())
    }

    /// `(x + c) >> count` as `(x >> count) + (c >> count)`, if nothing is carried or lost. The copies
    /// of an unrolled loop then share the shift.
    fn shift_sum(&mut self, ty: Type, x: Source, c: u64, count: u32) -> Option<Source> {
        let (facts, low) = (self.facts(x), low_bits(count));
        let carries = (facts.maybe & low) + (c & low) > low;
        if carries || facts.maybe.min(facts.max | low) > ty.mask() - (c & !low) {
            return None;
        }
        let shifted = self.binary(UShr, x, count.into());
        Some(self.binary(IAdd, shifted, constant(ty, c >> count)))
    }

    pub(super) fn extreme(&mut self, op: Arith, ty: Type, a: Source, b: Source) -> Option<Source> {
        let takes_first = match op {
            UMin => [ULe, UGe],
            UMax => [UGe, ULe],
            SMin => [SLe, SGe],
            _ => [SGe, SLe],
        };
        let mut choices = takes_first.into_iter().zip([a, b]);
        if let Some((_, choice)) = choices.find(|&(test, _)| a == b || self.always(test, ty, a, b))
        {
            return Some(choice);
        }
        (matches!(op, SMin | SMax) && self.are_non_negative(ty, a, b))
            .then(|| self.binary(if op == SMin { UMin } else { UMax }, a, b))
    }
}
