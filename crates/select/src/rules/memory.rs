//! Loads, stores, atomics and fences.

use std::ops::Range;

use arrayvec::ArrayVec;
use sassafras_ir::{
    Access, AtomicOp, Inst, Op, Operand, Scope, Sharing, Source, Space, Type, Value,
};
use sassafras_isa::{Mod, Mods, Opcode};
use sassafras_sm::{Features, RegFile};

use super::address::Address;
use super::convert::narrow_type;
use crate::legalize::{Guarded, In, Out};
use crate::selector::{Selector, ZERO};

pub(super) type Data = ArrayVec<Source, 4>;

/// A piece of an access that one instruction moves.
struct Piece {
    /// In bytes, from the start of the access.
    offset: u32,
    /// Which of the access's words it is.
    words: Range<usize>,
    size: Mods,
}

/// Splits `bytes` into pieces of a power of two, up to `widest`.
fn pieces(access: Access, bytes: u32, widest: u32) -> impl Iterator<Item = Piece> {
    let piece = move |start: u32| {
        (start < bytes).then(|| start..start + widest.min(1 << (bytes - start).ilog2()))
    };
    std::iter::successors(piece(0), move |last| piece(last.end)).map(move |piece| {
        let words = piece.start as usize / 4..piece.end.div_ceil(4) as usize;
        let size = match access.narrow {
            Some(narrow) => narrow_type(narrow).into(),
            None => size(words.len()).with_if(piece.len() == 2, Mod::U16),
        };
        Piece { offset: piece.start, words, size }
    })
}

/// The suffix for an access of this many words.
pub(crate) fn size(words: usize) -> Mods {
    Mods::NONE
        .with_if(words == 2, Mod::B64)
        .with_if(words == 3, Mod::B96)
        .with_if(words == 4, Mod::B128)
}

/// `mods`, and the order of an access to global memory or to a storage image.
pub(super) fn ordered(mods: Mods, sharing: Sharing) -> Mods {
    match sharing {
        Sharing::Coherent => mods | Mod::Strong | Mod::Gpu,
        Sharing::Volatile => mods | Mod::Strong | Mod::Sys,
        _ => mods,
    }
}

/// All the suffixes of a load or a store.
fn suffixes(access: Access, address: &Address, piece: &Piece) -> Mods {
    match access.space {
        Space::Global => ordered(piece.size, access.sharing)
            .with_if(access.sharing == Sharing::ReadOnly, Mod::Constant),
        _ => address.scale.iter().fold(piece.size, |mods, scale| mods | scale),
    }
}

impl Selector<'_> {
    /// The words that memory has for these values.
    pub(super) fn data(&mut self, values: &[Operand]) -> Data {
        if values.first().is_none_or(|first| self.type_of(first.source) != Type::F16) {
            return values.iter().flat_map(|value| self.split(value.source)).collect();
        }
        let word = |pair: &[Operand]| match pair {
            [low, high] => self.pack_halves(low.source, high.source),
            _ => self.word(pair[0].source),
        };
        values.chunks(2).map(word).collect()
    }

    /// The inverse of [`Self::data`], for an instruction's results.
    fn define_loaded(&mut self, inst: &Inst, words: &[Source]) {
        let values: ArrayVec<Value, 4> = self.portable.defs(inst).collect();
        if self.portable.values[values[0]] != Type::F16 {
            return self.define_results(inst, words.iter().copied());
        }
        for (pair, &word) in values.chunks(2).zip(words) {
            self.define(pair[0], [word, ZERO]);
            if let [low, high] = *pair {
                let upper = self.upper_half(word);
                self.define(high, [upper, ZERO]);
                self.provenance.note_upper_half(high, low);
            }
        }
    }

    pub(super) fn guard(&self, inst: &Inst) -> Option<Operand> {
        self.portable.guard(inst).map(|(guard, _)| self.condition(guard.source))
    }

    /// Tells the scheduler what is known of the access that was just emitted.
    fn describe_access(&mut self, access: Access) {
        self.insts.last_mut().expect("an access was emitted").alias_set = access.alias_set;
        if access.sharing.is_ordered() {
            self.keep_order();
        }
    }

    /// Marks a point that the scheduler moves nothing past. It takes no room in the code.
    pub(super) fn keep_order(&mut self) {
        self.emit(Opcode::Nop, Mods::NONE, &[], &[]);
    }

    pub fn load(&mut self, inst: &Inst, access: Access) {
        let results = self.portable.results(inst);
        let bytes = access.bytes(self.type_of(results[0].source), results.len());
        let address = self.address(self.portable.args(inst)[0].source, access, true);
        let (guard, bank) = (self.guard(inst), self.target.abi.bank(access.space));
        if let Some(bank) = bank
            && address.base[0] == ZERO
            && address.offset >= 0
            && address.offset % 4 == 0
            && guard.is_none()
            && access.narrow.is_none()
        {
            let data =
                if access.space == Space::Constant { &self.shader.constant_data[..] } else { &[] };
            let word = |offset: i32| {
                data.get(offset as usize / 4)
                    .map_or(Source::Bank { bank, offset }, |&bits| bits.into())
            };
            return self.define_loaded(inst, &[0, 4, 8, 12].map(|at| word(address.offset + at)));
        }

        let kept = self.data(self.portable.guard(inst).map_or(&[], |(_, kept)| kept));
        let mut words = Data::new();
        for piece in pieces(access, bytes, if bank.is_some() { 8 } else { 16 }) {
            let guarded =
                guard.map(|predicate| Guarded { predicate, kept: &kept[piece.words.clone()] });
            let offset = address.offset + piece.offset as i32;
            let (opcode, ins): (_, &[In]) = match bank {
                Some(bank) => (
                    Opcode::Ldc,
                    &[In::Raw(Source::Bank { bank, offset }), In::reg(address.base[0])],
                ),
                None => (
                    by_space(access.space, [Opcode::Ldg, Opcode::Lds, Opcode::Ldl]),
                    &address.slots(piece.offset),
                ),
            };
            let op = Op::Machine(opcode, suffixes(access, &address, &piece));
            words.extend(self.emit_on(false, op, &[Out::Words(piece.words.len())], ins, guarded));
            self.describe_access(access);
        }
        if access.sharing.is_ordered() {
            self.kept.extend(words.iter().filter_map(|word| word.value()));
        }
        self.define_loaded(inst, &words);
        // Where the guard is false, the word may be any.
        if let (Some(narrow), Some(value), [] | [ZERO]) =
            (access.narrow, results[0].value(), &kept[..])
        {
            self.provenance.note_narrow_load(value, narrow);
        }
    }

    pub fn store(&mut self, inst: &Inst, access: Access) {
        let (place, values) =
            self.portable.args(inst).split_first().expect("a store has an address");
        let bytes = access.bytes(self.type_of(values[0].source), values.len());
        let data = match access.narrow.map(|_| self.low_bytes(values[0].source, bytes as u8)) {
            Some((word, 0)) => [word].into_iter().collect(),
            _ => self.data(values),
        };
        let address = self.address(place.source, access, true);
        let guarded = self.guard(inst).map(|predicate| Guarded { predicate, kept: &[] });
        let opcode = by_space(access.space, [Opcode::Stg, Opcode::Sts, Opcode::Stl]);
        for piece in pieces(access, bytes, 16) {
            let [base, offset, uniform] = address.slots(piece.offset);
            let ins = [base, offset, uniform, In::Vector(&data[piece.words.clone()])];
            self.emit_on(
                false,
                Op::Machine(opcode, suffixes(access, &address, &piece)),
                &[],
                &ins,
                guarded,
            );
            self.describe_access(access);
        }
    }

    pub fn atomic(&mut self, inst: &Inst, op: AtomicOp, access: Access) {
        let args = self.portable.args(inst);
        let ty = self.type_of(args[1].source);
        let mut data = self.data(&args[1..]);
        // Before SM80 the expected word cannot be the zero register.
        if op == AtomicOp::CompareExchange && !self.target.sm.has(Features::AMPERE_ENCODING) {
            data[0] = self.in_file(data[0], RegFile::R);
        }
        let (first, second) = data.split_at(ty.words());
        let address = self.address(args[0].source, access, op != AtomicOp::CompareExchange);
        let ins = match (op, address.slots(0)) {
            (AtomicOp::CompareExchange, [base, offset, _]) => {
                [base, offset, In::Vector(first), In::Vector(second)]
            }
            (_, [base, offset, uniform]) => [base, offset, uniform, In::Vector(first)],
        };

        let is_global = access.space == Space::Global;
        let mods = match access.sharing {
            _ if !is_global => {
                address.scale.iter().fold(atomic_mods(op, ty), |mods, scale| mods | scale)
            }
            Sharing::Volatile => ordered(atomic_mods(op, ty), Sharing::Volatile),
            _ => ordered(atomic_mods(op, ty), Sharing::Coherent),
        };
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
        // This form counts the lanes of each address, where the plain one has them take turns.
        if (opcode, op, is_used, first) == (Opcode::Atoms, AtomicOp::Add, false, &[1_u32.into()])
            && self.target.sm.has(Features::AMPERE_ENCODING)
        {
            let mods =
                address.scale.iter().fold(Mod::Popc.into(), |mods: Mods, scale| mods | scale);
            self.emit(opcode, mods, outs, &[ins[0], ins[1], ins[2], In::ZERO]);
            return;
        }
        let old = self.emit(opcode, mods, outs, &ins);
        if is_used {
            self.define_results(inst, old);
        }
    }

    pub fn fence(&mut self, scope: Scope) {
        // One warp's accesses take effect in order.
        if scope == Scope::Subgroup {
            return self.keep_order();
        }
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

pub(super) fn atomic_mods(op: AtomicOp, ty: Type) -> Mods {
    let is_wide = ty == Type::U64;
    let operation = match op {
        AtomicOp::FAdd => return Mod::Add | if ty == Type::F64 { Mod::F64 } else { Mod::F32 },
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
