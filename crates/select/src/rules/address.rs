//! Splits an address among the slots of an access: a register, its scale, a uniform register and an offset.

use std::ops::Range;

use arrayvec::ArrayVec;
use sassafras_ir::{Access, Arith, Op, Operand, Place, Source, Space};
use sassafras_isa::{Mod, Mods, Opcode};
use sassafras_sm::{Features, RegFile};

use super::memory::size;
use crate::Abi;
use crate::legalize::{In, Out};
use crate::materialize::Key;
use crate::selector::{Selector, Words, ZERO};

/// The offsets that every access to writable memory can encode, with room for a second part.
const MEMORY_OFFSETS: Range<i64> = -(1 << 22)..(1 << 22) - 16;
/// The offsets that a read of a constant bank can, likewise.
const BANK_OFFSETS: Range<i64> = -(1 << 15)..(1 << 15) - 16;
/// How many additions of a constant an address is searched for.
const MAX_FOLDED_OFFSETS: usize = 4;

const NO_UNIFORM: Source = Source::Zero(RegFile::UR);

pub(super) struct Address {
    /// A register, or a pair for global memory.
    pub base: ArrayVec<Source, 2>,
    /// The suffix that multiplies `base`.
    pub scale: Mods,
    /// What is added to a shared address, or the descriptor of a global one.
    pub uniform: Source,
    /// Bytes that fit the instruction.
    pub offset: i32,
}

impl Address {
    /// The first three slots of most accesses, for the part that starts `bytes` further on.
    pub fn slots(&self, bytes: u32) -> [In<'_>; 3] {
        [
            In::Vector(&self.base),
            In::imm((self.offset as u32).wrapping_add(bytes)),
            In::Raw(self.uniform),
        ]
    }
}

impl Selector<'_> {
    /// `source` as something plus a constant, if it is such a sum.
    fn split_offset(&self, source: Source) -> Option<(Source, u64)> {
        let (op, args) = self.definition(source)?;
        let factor = |at: usize| {
            self.constant(args[at])
                .map(|bits| if op == Arith::Index { bits as i32 as u64 } else { bits })
        };
        match op {
            Arith::IAdd => [(0, 1), (1, 0)]
                .into_iter()
                .find_map(|(base, bytes)| Some((args[base], self.constant(args[bytes])?))),
            Arith::Element | Arith::Index => Some((args[0], factor(1)?.wrapping_mul(factor(2)?))),
            _ => None,
        }
    }

    /// `has_uniform` says whether the instruction has a slot for a uniform register.
    pub(super) fn address(
        &mut self,
        mut source: Source,
        access: Access,
        has_uniform: bool,
    ) -> Address {
        let is_global = access.space == Space::Global;
        let encodable = if access.space.is_read_only() { BANK_OFFSETS } else { MEMORY_OFFSETS };
        let add = |offset: i64, bytes: u64| match offset.wrapping_add(bytes as i64) {
            sum if is_global => sum,
            sum => (sum as i32).into(),
        };
        let start = match access.space {
            Space::Shared => self.target.abi.shared_base,
            Space::Params => self.target.abi.params.into(),
            _ => 0,
        };
        let mut offset = add(access.offset.into(), start.into());
        for _ in 0..MAX_FOLDED_OFFSETS {
            match self.split_offset(source) {
                Some((base, bytes)) if encodable.contains(&add(offset, bytes)) => {
                    (source, offset) = (base, add(offset, bytes))
                }
                _ => break,
            }
        }

        let (mut base, mut scale, mut uniform) = (self.words(source), Mods::NONE, NO_UNIFORM);
        if let Some(bytes) = base[0].constant().filter(|_| !is_global) {
            (base[0], offset) = (ZERO, add(offset, bytes));
        }
        if !encodable.contains(&offset) {
            (base, offset) = (self.add_bytes(base, offset, is_global), 0);
        } else if access.space == Space::Shared && base[0].value().is_some() {
            (base[0], scale, uniform) = self.shared_terms(source, has_uniform);
        }
        if access.space == Space::Local && self.target.abi.stack_top.is_some() {
            base[0] = self.in_frame(base[0]);
        } else if is_global && has_uniform {
            uniform = self.descriptor().unwrap_or(NO_UNIFORM);
        }
        let base = base.into_iter().take(access.space.address_type().words()).collect();
        Address { base, scale, uniform, offset: offset as i32 }
    }

    fn add_bytes(&mut self, base: Words, bytes: i64, is_wide: bool) -> Words {
        match base {
            _ if is_wide => self.add_wide(base, self.words((bytes as u64).into()), false),
            [ZERO, _] => [(bytes as u32).into(), ZERO],
            [word, _] => [self.add3([word.into(), (bytes as u32).into(), ZERO.into()]), ZERO],
        }
    }

    /// A shared address as a general register, its scale, and a uniform register. Only where the warp
    /// is together can a uniform register that was spilled come back.
    fn shared_terms(&self, mut source: Source, has_uniform: bool) -> (Source, Mods, Source) {
        let is_uniform = |term: Source| {
            has_uniform && self.converged && self.file(self.word(term)) == Some(RegFile::UR)
        };
        let mut uniform = NO_UNIFORM;
        if is_uniform(source) {
            return (ZERO, Mods::NONE, self.word(source));
        } else if let Some((Arith::IAdd, args)) =
            self.definition(source).filter(|_| self.is_local(source))
            && let Some(at) = args.iter().position(|&term| is_uniform(term))
        {
            (uniform, source) = (self.word(args[at]), args[1 - at]);
        }
        if let Some((Arith::Shl, args)) = self.definition(source).filter(|_| self.is_local(source))
            && let Some(count @ 2..=4) = self.constant(args[1])
            && self.target.scales_shared_addresses()
        {
            return (
                self.word(args[0]),
                [Mod::X4, Mod::X8, Mod::X16][count as usize - 2].into(),
                uniform,
            );
        }
        (self.word(source), Mods::NONE, uniform)
    }

    fn in_frame(&mut self, bytes: Source) -> Source {
        let frame = Place { file: RegFile::R, index: Abi::STACK_POINTER.into() };
        if bytes == ZERO {
            return frame.into();
        }
        self.reuse(Key::InFrame(bytes), |this| {
            let ins = [In::reg(frame), In::wide(bytes), In::ZERO, In::FALSE, In::FALSE];
            let op = Op::Machine(Opcode::Iadd3, Mods::NONE);
            [this.emit_on(false, op, &[Out::WORD, Out::NoPred, Out::NoPred], &ins, None)[0], ZERO]
        })[0]
    }

    /// The registers of the ABI's descriptor. The main function loads them, for its callees too.
    pub fn descriptor(&mut self) -> Option<Source> {
        let offset = self.target.abi.descriptor?;
        let descriptor = Source::from(Place { file: RegFile::UR, index: Abi::DESCRIPTOR.into() });
        if self.portable.is_callee {
            self.shared.callees_need_descriptor = true;
            return Some(descriptor);
        }
        Some(self.hoist(Key::Descriptor, |this| {
            let sources =
                [Source::Bank { bank: 0, offset: offset.into() }, Source::Zero(RegFile::UR)]
                    .map(Operand::from);
            let (opcode, sources) = if this.target.sm.has(Features::BANK_OPERANDS) {
                (Opcode::Uldc, &sources[..1])
            } else {
                (Opcode::Ldcu, &sources[..])
            };
            this.insts.push(this.out.inst(
                Op::Machine(opcode, size(2)),
                &[descriptor.into()],
                sources,
                this.pos,
            ));
            descriptor
        }))
    }
}
