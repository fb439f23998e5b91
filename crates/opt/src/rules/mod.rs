//! Simplifies each pure operation as it is emitted.
//!
//! The steps: fold constants with [`Arith::eval_in`]; put a constant operand
//! second; try the operation's rules, which emit through here again; see whether the facts
//! leave only one result; and else look for an equal value, or make one.
//!
//! A rule looks through an operand's definition without knowing its other uses, so it must be worth
//! applying even if that definition stays.

mod casts;
mod divide;
mod fields;
mod float;
mod integer;
mod logic;
#[cfg(test)]
mod tests;

use sassafras_ir::Arith::*;
use sassafras_ir::{Arith, Bits, FloatMode, Source, Type};

use crate::emitter::{ABSENT, Emitter, Expression};
use crate::facts::Facts;

/// Deeper than this no rule is tried, which bounds the time and the stack for one instruction.
const MAX_NESTING: u32 = 10;

pub(crate) fn constant(ty: Type, bits: u64) -> Source {
    Source::Const(ty, Bits(bits & ty.mask()))
}

/// The comparison that gives the same with its operands exchanged.
fn mirrored(op: Arith) -> Option<Arith> {
    const PAIRS: [[Arith; 2]; 6] =
        [[ULt, UGt], [ULe, UGe], [SLt, SGt], [SLe, SGe], [FLt, FGt], [FLe, FGe]];
    let other = |&[a, b]: &[Arith; 2]| if op == a { Some(b) } else { (op == b).then_some(a) };
    PAIRS.iter().find_map(other)
}

/// The operation that gives the same with its first two operands exchanged, if there is one.
pub(crate) fn exchanged(op: Arith) -> Option<Arith> {
    if op.commutes() { Some(op) } else { mirrored(op) }
}

impl Emitter<'_> {
    pub fn unary(&mut self, op: Arith, a: Source) -> Source {
        self.arith(op, [a, ABSENT, ABSENT])
    }

    pub fn binary(&mut self, op: Arith, a: Source, b: Source) -> Source {
        self.arith(op, [a, b, ABSENT])
    }

    pub fn arith(&mut self, mut op: Arith, mut args: [Source; 3]) -> Source {
        let (generic, ty) = self.types(op, &args);
        if op != Select {
            // Some bits of the result may be defined all the same, so only a cast stays undefined.
            if matches!(args[0], Source::Undef(_)) && casts::inverse(op).is_some() {
                return Source::Undef(ty);
            }
            for arg in &mut args {
                if let Source::Undef(ty) = *arg {
                    *arg = constant(ty, 0);
                }
            }
        }
        if let Some(result) = self.fold(op, &args) {
            return result;
        }
        let is_reversed = args[0].value().is_none() && args[1].value().is_some();
        if is_reversed && let Some(other) = exchanged(op) {
            op = other;
            args.swap(0, 1);
        }
        let facts = match op.is_float() {
            true => Facts::unknown(ty),
            false => {
                let [a, b, c] = &args;
                Facts::of(op, generic, ty, [self.facts(*a), self.facts(*b), self.facts(*c)])
            }
        };
        if let Some(bits) = facts.constant() {
            return constant(ty, bits);
        }
        if self.nesting < MAX_NESTING {
            self.nesting += 1;
            let simpler = self.apply_rules(op, generic, args);
            self.nesting -= 1;
            if let Some(simpler) = simpler {
                return simpler;
            }
        }
        let mode = if op.is_float() { self.mode } else { FloatMode::empty() };
        self.number(Expression { op, mode, args }, ty, facts)
    }

    /// The generic type, and the result's.
    #[inline]
    fn types(&self, op: Arith, args: &[Source; 3]) -> (Type, Type) {
        let generic = self.type_of(args[usize::from(op == Select)]);
        (generic, op.signature().result_type([generic; 2]))
    }

    #[inline]
    fn fold(&self, op: Arith, args: &[Source; 3]) -> Option<Source> {
        let operands = [args[0].constant()?, args[1].constant()?, args[2].constant()?];
        let (generic, ty) = self.types(op, args);
        Some(Source::Const(ty, Bits(op.eval_in(self.mode, generic, operands))))
    }

    fn apply_rules(&mut self, op: Arith, ty: Type, args: [Source; 3]) -> Option<Source> {
        let [a, b, _] = args;
        if op == Select {
            return self.select(ty, args);
        } else if let Some(choice) = self.through_select(op, &args) {
            return Some(choice);
        }
        match op {
            IAdd => self.add(ty, a, b),
            ISub => self.subtract(ty, a, b),
            IMul => self.multiply(ty, a, b),
            UDiv | URem | SDiv | SRem => self.divide(op, ty, a, b),
            IAbs => self.facts(a).is_non_negative(ty).then_some(a),
            UMin | UMax | SMin | SMax => self.extreme(op, ty, a, b),
            Element | Index => self.element(op, args),
            And | Or | Xor => self.logic(op, ty, a, b).or_else(|| self.masked_byte(op, a, b)),
            Shl | UShr | SShr => self.shift(op, ty, a, b).or_else(|| self.signed_field(op, a, b)),
            UExtract | SExtract => self.extract(op, args),
            IEq | INe | ULt | ULe | UGt | UGe | SLt | SLe | SGt | SGe => self.compare(op, ty, a, b),
            _ if op.is_float() => self.float(op, ty, args),
            _ => self.cast(op, a, b),
        }
    }

    /// Whether the facts show that a comparison holds.
    fn always(&self, test: Arith, ty: Type, a: Source, b: Source) -> bool {
        Facts::of(test, ty, Type::Bool, [a, b, ABSENT].map(|arg| self.facts(arg))).min == 1
    }

    fn are_non_negative(&self, ty: Type, a: Source, b: Source) -> bool {
        self.facts(a).is_non_negative(ty) && self.facts(b).is_non_negative(ty)
    }

    /// `source` as something plus a constant.
    fn as_sum(&self, source: Source) -> Option<(Source, u64)> {
        let (IAdd, [x, c, _]) = self.definition(source)? else { return None };
        Some((x, c.constant()?))
    }

    /// `source` as something times a constant.
    pub fn as_product(&self, source: Source) -> Option<(Source, u64)> {
        match self.definition(source)? {
            (IMul, [x, factor, _]) => Some((x, factor.constant()?)),
            (Shl, [x, count, _]) => {
                Some((x, 1 << (count.constant()? as u32 % self.type_of(x).bits())))
            }
            _ => None,
        }
    }

    /// Records a bound that holds for `source` although its definition does not show it.
    fn bound(&mut self, source: Source, max: u64) {
        if let Source::Value(value) = source
            && self.nodes[value].facts.max > max
        {
            self.nodes[value].facts = Facts::up_to(self.type_of(source), max);
        }
    }
}
