//! Moves the constant terms of an address into its access.
//!
//! The address is rebuilt without them, so the accesses of an unrolled loop come to share one base.
//! Sums are regrouped only here: elsewhere that would lengthen live ranges for no gain.

use sassafras_ir::Arith::*;
use sassafras_ir::{Access, Arith, Bits, Source, Type};

use crate::emitter::Emitter;
use crate::facts::signed;
use crate::rules::constant;

/// The operations that are looked through for one address.
const FUEL: u32 = 16;
/// Larger offsets would not fit an instruction, and would need an addition each.
const MEMORY_REACH: u64 = 1 << 22;
const BANK_REACH: u64 = 1 << 15;

impl Emitter<'_> {
    pub fn may_have_offset(&self, op: Arith, [a, b, _]: [Source; 3]) -> bool {
        let has_offset = |source: Source| source.value().is_some_and(|v| self.nodes[v].has_offset);
        match op {
            IAdd | Or if b.constant().is_some() => true,
            ISub if a.constant().is_some() => true,
            // One with no constant must still come to have the same base as its neighbours.
            Element => true,
            IAdd | ISub | Index => has_offset(a) || has_offset(b),
            IMul | Shl => has_offset(a) && b.constant().is_some(),
            _ => false,
        }
    }

    /// The same place, with as much of the address in the offset as fits, and the alignment of the rest.
    pub fn rebased(&mut self, access: Access, address: Source) -> (Access, Source) {
        let (access, base) = self.with_offset(access, address);
        let known = self.facts(base).trailing_zeros().min(4) as u8;
        (access.with_align_log2(access.align_log2.max(known)), base)
    }

    fn with_offset(&mut self, access: Access, address: Source) -> (Access, Source) {
        let ty = access.space.address_type();
        if address.constant().is_some() && ty == Type::U64 {
            return (access, address);
        }
        let (base, bytes) = self.without_offset(address, &mut { FUEL });
        let offset = signed(ty, bytes.wrapping_add_signed(access.offset.into()));
        let reach = match base {
            Source::Const(..) => i32::MAX as u64,
            _ if access.space.is_read_only() => BANK_REACH,
            _ => MEMORY_REACH,
        };
        if base == address || offset.unsigned_abs() >= reach {
            return (access, address);
        }
        let align_log2 = access.align_log2.min(bytes.trailing_zeros() as u8);
        (access.with_offset(offset as i32).with_align_log2(align_log2), base)
    }

    /// Something and a constant whose sum is `source`.
    fn without_offset(&mut self, source: Source, fuel: &mut u32) -> (Source, u64) {
        match source {
            Source::Const(ty, Bits(bits)) => (constant(ty, 0), bits),
            Source::Value(value) if self.nodes[value].has_offset && *fuel > 0 => {
                *fuel -= 1;
                self.split_definition(source, fuel).unwrap_or((source, 0))
            }
            _ => (source, 0),
        }
    }

    fn split_definition(&mut self, source: Source, fuel: &mut u32) -> Option<(Source, u64)> {
        let before @ (op, [a, b, stride]) = self.definition(source)?;
        let ty = self.type_of(source);
        if op == Or && self.facts(a).maybe & self.facts(b).maybe != 0 {
            return None;
        }
        let (x, first) = self.without_offset(a, fuel);
        let (op, y, offset) = match op {
            IMul | Shl => (op, b, op.eval(ty, [first, b.constant()?, 0])),
            Element | Index => {
                let (op, index, bytes) =
                    self.split_index(op, b, stride, fuel).unwrap_or((op, b, 0));
                (op, index, first.wrapping_add(bytes))
            }
            _ => {
                let op = if op == Or { IAdd } else { op };
                let (y, second) = self.without_offset(b, fuel);
                (op, y, op.eval(ty, [first, second, 0]))
            }
        };
        ((op, [x, y, stride]) != before).then(|| (self.arith(op, [x, y, stride]), offset))
    }

    /// An index wraps at 32 bits and its address does not. What is left of it may be a little below
    /// zero, so it is read as signed, which is right if the whole index is nowhere near 2^31.
    fn split_index(
        &mut self,
        op: Arith,
        index: Source,
        stride: Source,
        fuel: &mut u32,
    ) -> Option<(Arith, Source, u64)> {
        let stride = stride.constant().filter(|stride| (1..MEMORY_REACH).contains(stride))?;
        if op == Element && self.facts(index).max > 1 << 30 {
            return None;
        }
        let (rest, steps) = self.without_offset(index, fuel);
        let bytes = signed(Type::U32, steps) * stride as i64;
        (bytes.unsigned_abs() < MEMORY_REACH).then_some((Index, rest, bytes as u64))
    }
}
