//! Operations that only move bits between types, and others that undo each other.

use sassafras_ir::Arith::*;
use sassafras_ir::{Arith, Source};

use super::Emitter;

/// The operation that gives back the operand from this one's result, and the other way round.
pub(super) fn inverse(op: Arith) -> Option<Arith> {
    Some(match op {
        FloatBits => BitsToFloat,
        BitsToFloat => FloatBits,
        DoubleBits => BitsToDouble,
        BitsToDouble => DoubleBits,
        Not | INeg | BitReverse => op,
        _ => return None,
    })
}

impl Emitter<'_> {
    pub(super) fn cast(&mut self, op: Arith, a: Source, b: Source) -> Option<Source> {
        let fills_with_zeros = match op {
            Pack => b.constant() == Some(0),
            SignExtend => self.facts(a).is_non_negative(self.type_of(a)),
            _ => false,
        };
        if fills_with_zeros {
            return Some(self.unary(ZeroExtend, a));
        }
        let (inner, [x, y, _]) = self.definition(a)?;
        let is_other_half =
            |half| matches!(self.definition(b), Some((op, [of, ..])) if (op, of) == (half, x));
        Some(match (op, inner, y.constant()) {
            _ if inverse(op) == Some(inner) => x,
            (INeg, ISub, _) => self.binary(ISub, y, x),
            (Low, ZeroExtend | SignExtend | Pack, _) | (LowHalf, PackHalves, _) => x,
            (High, Pack, _) | (HighHalf, PackHalves, _) => y,
            (Pack, Low, _) if is_other_half(High) => x,
            (PackHalves, LowHalf, _) if is_other_half(HighHalf) => x,
            (Low, UShr, Some(count @ 32..64)) => {
                let high = self.unary(High, x);
                self.binary(UShr, high, (count as u32 - 32).into())
            }
            (LowHalf, UShr | SShr, Some(16)) => self.unary(HighHalf, x),
            (LowHalf, And, Some(mask)) if mask & 0xffff == 0xffff => self.unary(LowHalf, x),
            _ => return None,
        })
    }
}
