//! Loads, stores, atomics and fences.

use std::ops::Range;

use arrayvec::ArrayVec;
use sassafras_ir::{Access, Arith, AtomicOp, Inst, Op, Operand, Place, Scope, Source, Space, Type};
use sassafras_isa::{Mod, Mods, Opcode};
use sassafras_sm::{Features, RegFile};

use crate::Abi;
use crate::legalize::{Guarded, In, Out};
use crate::selector::{Selector, ZERO};

/// The offsets that every access to writable memory can encode, with room for a second part.
const MEMORY_OFFSETS: Range<i64> = -(1 << 22)..(1 << 22) - 16;
/// The offsets that a read of a constant bank can, likewise.
const BANK_OFFSETS: Range<i64> = -(1 << 15)..(1 << 15) - 16;
/// How many additions of a constant an address is searched for.
const MAX_FOLDED_OFFSETS: usize = 4;

/// A register, or a pair for global memory, plus bytes that fit the instruction.
struct Address {
    base: ArrayVec<Source, 2>,
    offset: i32,
}

/// Splits `words` into accesses of a power of two, up to `widest`.
fn parts(words: usize, widest: usize) -> impl Iterator<Item = Range<usize>> {
    let part = move |start: usize| {
        (start < words).then(|| start..start + widest.min(1 << (words - start).ilog2()))
    };
    std::iter::successors(part(0), move |last| part(last.end))
}

/// The suffix for an access of this many words.
pub(crate) fn size(words: usize) -> Mods {
    Mods::NONE
        .with_if(words == 2, Mod::B64)
        .with_if(words == 3, Mod::B96)
        .with_if(words == 4, Mod::B128)
}

impl Selector<'_> {
    /// `source` as something plus a constant, if it is such a sum.
    fn split_offset(&self, source: Source) -> Option<(Source, u64)> {
        match self.definition(source)? {
            (Arith::IAdd, args) => [(0, 1), (1, 0)]
                .into_iter()
                .find_map(|(base, bytes)| Some((args[base], self.constant(args[bytes])?))),
            (Arith::Element, args) => {
                Some((args[0], self.constant(args[1])? * self.constant(args[2])?))
            }
            _ => None,
        }
    }

    fn address(&mut self, inst: &Inst, access: Access) -> Address {
        let is_global = access.space == Space::Global;
        let encodable = if access.space.is_read_only() { BANK_OFFSETS } else { MEMORY_OFFSETS };
        let add = |offset: i64, bytes: u64| match offset.wrapping_add(bytes as i64) {
            sum if is_global => sum,
            sum => (sum as i32).into(),
        };
        let start = if access.space == Space::Shared { self.target.abi.shared_base } else { 0 };
        let mut offset = add(access.offset.into(), start.into());
        let mut source = self.portable.args(inst)[0].source;
        for _ in 0..MAX_FOLDED_OFFSETS {
            match self.split_offset(source) {
                Some((base, bytes)) if encodable.contains(&add(offset, bytes)) => {
                    (source, offset) = (base, add(offset, bytes))
                }
                _ => break,
            }
        }

        let mut base = self.words(source);
        if let Some(bytes) = base[0].constant().filter(|_| !is_global) {
            (base[0], offset) = (ZERO, add(offset, bytes));
        }
        if !encodable.contains(&offset) {
            base = match base {
                _ if is_global => self.add_wide(base, self.words((offset as u64).into()), false),
                [ZERO, _] => [(offset as u32).into(), ZERO],
                [word, _] => [self.add3([word.into(), (offset as u32).into(), ZERO.into()]), ZERO],
            };
            offset = 0;
        }
        if access.space == Space::Local && self.target.abi.stack_top.is_some() {
            let frame = Place { file: RegFile::R, index: Abi::STACK_POINTER.into() };
            base[0] =
                if base[0] == ZERO { frame.into() } else { self.add_to_frame(frame, base[0]) };
        }
        Address {
            base: base.into_iter().take(access.space.address_type().words()).collect(),
            offset: offset as i32,
        }
    }

    fn add_to_frame(&mut self, frame: Place, bytes: Source) -> Source {
        let ins = [In::reg(frame), In::wide(bytes), In::ZERO, In::FALSE, In::FALSE];
        self.emit_on(
            false,
            Op::Machine(Opcode::Iadd3, Mods::NONE),
            &[Out::WORD, Out::NoPred, Out::NoPred],
            &ins,
            None,
        )[0]
    }

    /// The uniform operand of an access: the descriptor, if it is global and the ABI has one.
    fn uniform_operand(&mut self, space: Space) -> In<'static> {
        let descriptor = (space == Space::Global).then(|| self.descriptor()).flatten();
        In::Raw(descriptor.unwrap_or(Source::Zero(RegFile::UR)))
    }

    /// The registers of the ABI's descriptor. The main function loads them, for its callees too.
    pub fn descriptor(&mut self) -> Option<Source> {
        let offset = self.target.abi.descriptor?;
        let descriptor = Source::from(Place { file: RegFile::UR, index: Abi::DESCRIPTOR.into() });
        if self.portable.is_callee {
            self.shared.callees_need_descriptor = true;
            return Some(descriptor);
        }
        Some(self.hoist(descriptor, |this| {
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

    fn all_words(&self, operands: &[Operand]) -> ArrayVec<Source, 4> {
        operands.iter().flat_map(|operand| self.split(operand.source)).collect()
    }

    fn guard(&self, inst: &Inst) -> (Option<Operand>, ArrayVec<Source, 4>) {
        let guard = self.portable.guard(inst);
        (
            guard.map(|(guard, _)| self.condition(guard.source)),
            self.all_words(guard.map_or(&[], |(_, kept)| kept)),
        )
    }

    pub fn load(&mut self, inst: &Inst, access: Access) {
        let count: usize =
            self.portable.defs(inst).map(|value| self.portable.values[value].words()).sum();
        let Address { base, offset } = self.address(inst, access);
        let (guard, kept) = self.guard(inst);
        let bank = match access.space {
            Space::Constant => Some(self.target.abi.data_bank),
            Space::Uniform(index) => Some(self.target.abi.first_uniform_bank + index),
            _ => None,
        };
        if let Some(bank) =
            bank.filter(|_| base[0] == ZERO && guard.is_none() && offset >= 0 && offset % 4 == 0)
        {
            let data =
                if access.space == Space::Constant { &self.shader.constant_data[..] } else { &[] };
            let word = |offset: i32| {
                data.get(offset as usize / 4)
                    .map_or(Source::Bank { bank, offset }, |&bits| bits.into())
            };
            return self.define_results(inst, (offset..).step_by(4).map(word));
        }

        let mut words = ArrayVec::<Source, 4>::new();
        for part in parts(count, if bank.is_some() { 2 } else { 4 }) {
            let offset = offset + 4 * part.start as i32;
            let guarded = guard.map(|predicate| Guarded { predicate, kept: &kept[part.clone()] });
            let (opcode, ins): (_, &[In]) = match (bank, access.space) {
                (Some(bank), _) => {
                    (Opcode::Ldc, &[In::Raw(Source::Bank { bank, offset }), In::reg(base[0])])
                }
                (_, space) => (
                    by_space(space, [Opcode::Ldg, Opcode::Lds, Opcode::Ldl]),
                    &[In::Vector(&base), In::imm(offset as u32), self.uniform_operand(space)],
                ),
            };
            words.extend(self.emit_on(
                false,
                Op::Machine(opcode, size(part.len())),
                &[Out::Words(part.len())],
                ins,
                guarded,
            ));
        }
        self.define_results(inst, words);
    }

    pub fn store(&mut self, inst: &Inst, access: Access) {
        let data = self.all_words(&self.portable.args(inst)[1..]);
        let Address { base, offset } = self.address(inst, access);
        let guarded = self.guard(inst).0.map(|predicate| Guarded { predicate, kept: &[] });
        let opcode = by_space(access.space, [Opcode::Stg, Opcode::Sts, Opcode::Stl]);
        for part in parts(data.len(), 4) {
            let offset = In::imm((offset + 4 * part.start as i32) as u32);
            let ins = [
                In::Vector(&base),
                offset,
                self.uniform_operand(access.space),
                In::Vector(&data[part.clone()]),
            ];
            self.emit_on(false, Op::Machine(opcode, size(part.len())), &[], &ins, guarded);
        }
    }

    pub fn atomic(&mut self, inst: &Inst, op: AtomicOp, access: Access) {
        let args = self.portable.args(inst);
        let ty = self.portable.type_of(args[1].source);
        let data = self.all_words(&args[1..]);
        let (first, second) = data.split_at(ty.words());
        let Address { base, offset } = self.address(inst, access);
        let operands = match op {
            AtomicOp::CompareExchange => [In::Vector(first), In::Vector(second)],
            _ => [self.uniform_operand(access.space), In::Vector(first)],
        };
        let ins = [In::Vector(&base), In::imm(offset as u32), operands[0], operands[1]];

        let is_global = access.space == Space::Global;
        let mods = atomic_mods(op, ty).with_if(is_global, Mod::Strong).with_if(is_global, Mod::Gpu);
        let outs = [Out::Words(ty.words()), Out::NoPred];
        let is_used = self.portable.defs(inst).any(|old| self.is_used(old));
        let (opcode, outs) = match (op, is_global) {
            (AtomicOp::CompareExchange, true) => (Opcode::AtomgCas, &outs[..]),
            (AtomicOp::CompareExchange, false) => (Opcode::AtomsCas, &outs[..1]),
            (_, false) if is_used => (Opcode::Atoms, &outs[..1]),
            (_, false) => (Opcode::Atoms, &[Out::Words(0)][..]),
            _ if is_used || op == AtomicOp::Exchange => (Opcode::Atomg, &outs[..]),
            _ => (Opcode::Red, &[][..]),
        };
        let old = self.emit(opcode, mods, outs, &ins);
        if is_used {
            self.define_results(inst, old);
        }
    }

    pub fn fence(&mut self, scope: Scope) {
        let is_local = scope == Scope::Workgroup;
        self.emit(Opcode::Membar, Mod::Sc | if is_local { Mod::Cta } else { Mod::Gpu }, &[], &[]);
        // Later loads must not find in the L1 cache what another SM has overwritten.
        for opcode in [Opcode::Errbar, Opcode::Cgaerrbar, Opcode::Cctl] {
            if !is_local && opcode.exists(self.target.sm) {
                self.emit(opcode, Mods::NONE, &[], &[]);
            }
        }
    }
}

fn by_space(space: Space, [global, shared, local]: [Opcode; 3]) -> Opcode {
    match space {
        Space::Global => global,
        Space::Shared => shared,
        _ => local,
    }
}

fn atomic_mods(op: AtomicOp, ty: Type) -> Mods {
    let is_wide = ty == Type::U64;
    let operation = match op {
        AtomicOp::FAdd => return Mod::Add | Mod::F32,
        AtomicOp::SMin => return Mod::Min | if is_wide { Mod::S64 } else { Mod::S32 },
        AtomicOp::SMax => return Mod::Max | if is_wide { Mod::S64 } else { Mod::S32 },
        AtomicOp::Add => Mod::Add.into(),
        AtomicOp::UMin => Mod::Min.into(),
        AtomicOp::UMax => Mod::Max.into(),
        AtomicOp::And => Mod::And.into(),
        AtomicOp::Or => Mod::Or.into(),
        AtomicOp::Xor => Mod::Xor.into(),
        AtomicOp::Exchange => Mod::Exch.into(),
        _ => Mods::NONE,
    };
    operation.with_if(is_wide, Mod::U64)
}
