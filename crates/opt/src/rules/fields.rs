//! Bit fields of a `U32`.
//!
//! A field stays, or becomes, an extraction where one instruction can do that: for a byte, and for a
//! signed field that is aligned to its size or starts at bit 0. Any other is written as shifts and a
//! mask, for the other rules to work on.

use sassafras_ir::Arith::*;
use sassafras_ir::{Arith, Source, Type};

use super::{Emitter, constant};
use crate::facts::low_bits;

fn is_byte(offset: u32, count: u32) -> bool {
    count == 8 && offset.is_multiple_of(8)
}

impl Emitter<'_> {
    fn field(&mut self, op: Arith, x: Source, offset: u32, count: u32) -> Source {
        self.arith(op, [x, offset.into(), count.into()])
    }

    pub(super) fn extract(&mut self, op: Arith, [x, offset, count]: [Source; 3]) -> Option<Source> {
        let (offset, count) = (offset.constant()?.min(32) as u32, count.constant()?.min(32) as u32);
        let facts = self.facts(x);
        if count == 0 || offset == 32 {
            return Some(0_u32.into());
        } else if offset + count > 32 || facts.maybe >> (offset + count - 1) == 0 {
            return Some(self.binary(UShr, x, offset.into()));
        } else if offset + count == 32 || op == SExtract && offset + count + facts.sign_bits > 32 {
            return Some(self.binary(if op == SExtract { SShr } else { UShr }, x, offset.into()));
        } else if let Some((source, offset)) = self.origin_of_field(x, offset, count) {
            return Some(self.field(op, source, offset, count));
        } else if op == SExtract || is_byte(offset, count) && offset > 0 {
            return None;
        }
        let shifted = self.binary(UShr, x, offset.into());
        Some(self.binary(And, shifted, constant(Type::U32, low_bits(count))))
    }

    /// An operand of `x`'s definition that has the same field, and where it has it.
    fn origin_of_field(&self, x: Source, offset: u32, count: u32) -> Option<(Source, u32)> {
        let (op, [a, b, c]) = self.definition(x)?;
        let field = low_bits(count) << offset;
        let small = |source: Source| source.constant().filter(|&n| n < 32).map(|n| n as u32);
        match op {
            And => (self.facts(b).ones & field == field).then_some((a, offset)),
            Or | Xor if self.facts(a).maybe & field == 0 => Some((b, offset)),
            Or | Xor if self.facts(b).maybe & field == 0 => Some((a, offset)),
            Shl => Some((a, offset.checked_sub(small(b)?)?)),
            UShr | SShr | UExtract | SExtract => {
                let start = small(b)?;
                let width = if matches!(op, UShr | SShr) { 32 } else { small(c)? };
                let fits = offset + count <= width.min(32 - start);
                (fits && (start + offset).is_multiple_of(8)).then_some((a, start + offset))
            }
            _ => None,
        }
    }

    /// A mask of one byte, of something that was shifted by whole bytes or is itself a field.
    pub(super) fn masked_byte(&mut self, op: Arith, a: Source, mask: Source) -> Option<Source> {
        if op != And || mask != 0xff_u32.into() {
            return None;
        }
        let (source, offset) = self.origin_of_field(a, 0, 8)?;
        Some(self.field(UExtract, source, offset, 8))
    }

    /// A shift left, and then one with the sign by at least as much.
    pub(super) fn signed_field(&mut self, op: Arith, a: Source, down: Source) -> Option<Source> {
        let (Shl, [x, up, _]) = self.definition(a)? else { return None };
        let down = down.constant().filter(|&down| down < 32 && op == SShr)? as u32;
        let (offset, count) = (down.checked_sub(up.constant()? as u32)?, 32 - down);
        (self.type_of(x) == Type::U32 && (offset == 0 || is_byte(offset, count)))
            .then(|| self.field(SExtract, x, offset, count))
    }
}
