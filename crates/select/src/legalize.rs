//! Emits a machine instruction with operands that it can encode.
//!
//! A rule says what each slot takes. This module picks the datapath, gives the instruction's one wide
//! slot to the operand that would cost most to load, and copies the rest into registers.

use arrayvec::ArrayVec;
use rustc_hash::FxHashMap;
use sassafras_ir::{Constraint, Op, Operand, Source, Type, Value};
use sassafras_isa::{Mod, Mods, Opcode, Sign};
use sassafras_sm::RegFile;

use crate::selector::{Selector, Words, ZERO, file_for};

/// A copy is used again for this many instructions. Longer, and it would hold a register for little.
const REUSE_WINDOW: usize = 24;

/// A source slot, with what goes into it.
#[derive(Clone, Copy)]
pub(crate) enum In<'a> {
    /// A register.
    Reg(Operand),
    /// A register or, in one slot of an instruction, an immediate, a bank word or a uniform register.
    Wide(Operand),
    /// A register pair or, in place of any other wide operand, two aligned words of a bank.
    WidePair(Words),
    Pred(Operand),
    /// Neighbouring general registers.
    Vector(&'a [Source]),
    /// Taken as it is.
    Raw(Source),
}

impl In<'_> {
    pub const TRUE: Self = Self::Pred(plain(Source::Const(Type::Bool, 1)));
    pub const FALSE: Self = Self::Pred(plain(Source::Const(Type::Bool, 0)));
    pub const ZERO: Self = Self::Reg(plain(ZERO));

    pub fn reg(operand: impl Into<Operand>) -> Self {
        Self::Reg(operand.into())
    }

    pub fn wide(operand: impl Into<Operand>) -> Self {
        Self::Wide(operand.into())
    }

    pub fn imm(bits: u32) -> Self {
        Self::Raw(bits.into())
    }
}

const fn plain(source: Source) -> Operand {
    Operand { source, sign: Sign::empty(), width: 1, constraint: Constraint::Any }
}

/// A result slot.
#[derive(Clone, Copy)]
pub(crate) enum Out {
    /// A vector of this many words; with none, the zero register.
    Words(usize),
    Pred,
    NoPred,
}

impl Out {
    pub const WORD: Self = Self::Words(1);
}

/// The values that an instruction defines, in order.
pub(crate) type Results = ArrayVec<Source, 5>;

/// A predicate under which an instruction runs, and the words that its first result keeps otherwise.
#[derive(Clone, Copy)]
pub(crate) struct Guarded<'a> {
    pub predicate: Operand,
    pub kept: &'a [Source],
}

/// The copies and loads that can serve again.
#[derive(Default)]
pub(crate) struct Materialized {
    /// In this block: what was copied, into which file, and at which instruction.
    recent: Vec<(Source, RegFile, Value, usize)>,
    /// In the prologue, by what they read.
    pub hoisted: FxHashMap<Source, Source>,
}

impl Materialized {
    pub fn forget_block(&mut self) {
        self.recent.clear();
    }
}

impl Selector<'_> {
    /// Emits an instruction with one word as its only result.
    pub fn emit_word(&mut self, opcode: Opcode, mods: impl Into<Mods>, ins: &[In]) -> Source {
        self.emit(opcode, mods, &[Out::WORD], ins)[0]
    }

    pub fn emit(
        &mut self,
        opcode: Opcode,
        mods: impl Into<Mods>,
        outs: &[Out],
        ins: &[In],
    ) -> Results {
        let mods = mods.into();
        let uniform = self.converged
            && has_uniform_form(opcode, mods)
            && ins.iter().all(|slot| self.is_uniform(slot));
        self.emit_on(uniform, Op::Machine(opcode, mods), outs, ins, None)
    }

    /// Emits an instruction on the uniform datapath or not, as the caller says.
    pub fn emit_on(
        &mut self,
        uniform: bool,
        op: Op,
        outs: &[Out],
        ins: &[In],
        guarded: Option<Guarded>,
    ) -> Results {
        let (words, predicates) = (file_for(false, uniform), file_for(true, uniform));
        let widest = (0..ins.len()).max_by_key(|&at| self.wide_rank(&ins[at], uniform));
        let mut sources = ArrayVec::<Operand, 12>::new();
        for (at, &slot) in ins.iter().enumerate() {
            let is_widest = Some(at) == widest && self.wide_rank(&slot, uniform) > 0;
            match slot {
                In::Wide(operand) if is_widest => sources.push(self.wide_operand(operand, uniform)),
                In::Reg(operand) | In::Wide(operand) => sources.push(self.register(operand, words)),
                In::WidePair([low, _]) if is_widest => sources.push(low.into()),
                In::WidePair([ZERO, ZERO]) => sources.push(Source::Zero(words).into()),
                In::WidePair(pair) => sources.extend(self.vector(&pair)),
                In::Pred(operand) => sources.push(self.predicate(operand, predicates)),
                In::Vector(&[only]) => sources.push(self.register(only.into(), RegFile::R)),
                In::Vector(components) => sources.extend(self.vector(components)),
                In::Raw(source) => sources.push(source.into()),
            }
        }
        let guarded = guarded.map(|Guarded { predicate, kept }| {
            let mut kept = self.vector(kept);
            kept.iter_mut().take(1).for_each(|leader| leader.constraint = Constraint::Tied(0));
            (kept, self.predicate(predicate, predicates))
        });

        let mut results = ArrayVec::<Operand, 6>::new();
        for &out in outs {
            match out {
                Out::Words(0) => results.push(Source::Zero(words).into()),
                Out::NoPred => results.push(Source::Zero(predicates).into()),
                Out::Pred => results.push(self.out.values.push(Type::Reg(predicates)).into()),
                Out::Words(count) => results.extend(as_vector(
                    (0..count).map(|_| self.out.values.push(Type::Reg(words)).into()),
                )),
            }
        }
        let mut inst = self.out.inst(op, &results, &sources, self.pos);
        if let Some((kept, predicate)) = guarded {
            self.out.add_guard(&mut inst, &kept, predicate);
        }
        self.insts.push(inst);
        results
            .iter()
            .filter(|result| result.value().is_some())
            .map(|result| result.source)
            .collect()
    }

    fn file(&self, source: Source) -> Option<RegFile> {
        source.value().map(|value| self.out.file(value))
    }

    fn is_uniform(&self, slot: &In) -> bool {
        match slot {
            In::Reg(operand) | In::Wide(operand) | In::Pred(operand) => {
                self.file(operand.source).is_none_or(RegFile::is_uniform)
            }
            In::Raw(_) => true,
            In::WidePair(_) | In::Vector(_) => false,
        }
    }

    /// How much a word would rather be in a wide slot than in a general register.
    pub fn rank(&self, source: Source) -> u8 {
        match source {
            ZERO | Source::Undef(_) => 0,
            Source::Value(_) => u8::from(self.file(source) == Some(RegFile::UR)),
            Source::Bank { .. } => 2,
            _ => 3,
        }
    }

    /// The two operands of a commutative operation, the one for the wide slot last.
    pub fn commuted<T: Copy + Into<Operand>>(&self, a: T, b: T) -> (T, T) {
        if self.rank(a.into().source) > self.rank(b.into().source) { (b, a) } else { (a, b) }
    }

    /// Zero for a slot that cannot be the wide one, or has no need to.
    fn wide_rank(&self, slot: &In, uniform: bool) -> u8 {
        match *slot {
            In::Wide(operand) => match operand.source {
                Source::Const(..) if !operand.sign.is_empty() => 0,
                Source::Value(_) | Source::Bank { .. } if uniform => 0,
                Source::Bank { .. } if !self.target.folds_banks() && !self.has_uniforms => 0,
                source => self.rank(source),
            },
            In::WidePair(pair) if self.target.folds_banks() && is_bank_pair(pair) => 4,
            _ => 0,
        }
    }

    fn wide_operand(&mut self, operand: Operand, uniform: bool) -> Operand {
        let source = match operand.source {
            Source::Bank { .. } if !self.target.folds_banks() => {
                self.in_file(operand.source, RegFile::UR)
            }
            source => source,
        };
        let constraint = if source.value().is_some() && !uniform {
            Constraint::AnyOrGeneral
        } else {
            Constraint::Any
        };
        Operand { source, constraint, ..operand }
    }

    fn register(&mut self, operand: Operand, file: RegFile) -> Operand {
        let source = match operand.source {
            ZERO | Source::Undef(_) => Source::Zero(file),
            reserved @ Source::Place(_) => reserved,
            source => self.in_file(source, file),
        };
        Operand { source, ..operand }
    }

    pub fn predicate(&mut self, operand: Operand, file: RegFile) -> Operand {
        let source = if operand.value().is_some() {
            self.in_file(operand.source, file)
        } else {
            Source::Zero(file)
        };
        let operand_in_file = Operand { source, ..operand };
        if operand.source.constant() == Some(0) {
            operand_in_file.negated()
        } else {
            operand_in_file
        }
    }

    /// Constants are left for the allocator, which loads them straight into their slots.
    pub fn vector(&mut self, components: &[Source]) -> ArrayVec<Operand, 4> {
        let mut components: ArrayVec<Source, 4> = components.iter().copied().collect();
        for pair in components.chunks_mut(2) {
            match *pair {
                [low, high] if !self.target.folds_banks() && is_bank_pair([low, high]) => {
                    pair.copy_from_slice(&self.emit(
                        Opcode::Ldc,
                        Mod::B64,
                        &[Out::Words(2)],
                        &[In::Raw(low), In::ZERO],
                    ));
                }
                _ => pair
                    .iter_mut()
                    .filter(|word| word.value().is_some())
                    .for_each(|word| *word = self.in_file(*word, RegFile::R)),
            }
        }
        as_vector(components.into_iter())
    }

    /// A value of `file` that equals `source`. Only a uniform source may be asked for in a uniform file.
    pub fn in_file(&mut self, source: Source, file: RegFile) -> Source {
        match (source, self.file(source)) {
            (_, Some(own)) if own == file => source,
            (Source::Bank { .. }, _) if file == RegFile::UR => {
                self.hoist(source, |this| this.copy(source, file).into())
            }
            (_, Some(RegFile::R)) => self.emit_on(
                true,
                Op::Machine(Opcode::R2ur, Mods::NONE),
                &[Out::WORD],
                &[In::Raw(source)],
                None,
            )[0],
            (_, Some(RegFile::P)) => {
                let vote = Op::Machine(Opcode::Vote, Mod::Any.into());
                self.emit_on(true, vote, &[Out::Words(0), Out::Pred], &[In::Raw(source)], None)[0]
            }
            _ => {
                let now = self.insts.len();
                let recent = self
                    .materialized
                    .recent
                    .iter()
                    .rev()
                    .take_while(|&&(.., at)| now - at < REUSE_WINDOW);
                let earlier =
                    recent.copied().find(|&(from, into, ..)| (from, into) == (source, file));
                earlier
                    .map_or_else(|| self.remember_copy(source, file), |(_, _, copy, _)| copy)
                    .into()
            }
        }
    }

    fn remember_copy(&mut self, source: Source, file: RegFile) -> Value {
        let copy = self.copy(source, file);
        self.materialized.recent.push((source, file, copy, self.insts.len()));
        copy
    }

    fn copy(&mut self, source: Source, file: RegFile) -> Value {
        let copy = self.out.values.push(Type::Reg(file));
        self.insts.push(self.out.copy(copy, source, self.pos));
        copy
    }

    /// Has `make` emit into the prologue, where all lanes are together, once for each `key`.
    pub fn hoist(&mut self, key: Source, make: impl FnOnce(&mut Self) -> Source) -> Source {
        if let Some(&made) = self.materialized.hoisted.get(&key) {
            return made;
        }
        std::mem::swap(&mut self.insts, &mut self.prologue);
        let made = make(self);
        std::mem::swap(&mut self.insts, &mut self.prologue);
        self.materialized.hoisted.insert(key, made);
        made
    }
}

/// The instructions that every SM with a uniform datapath has there, with scalar operands only.
fn has_uniform_form(opcode: Opcode, mods: Mods) -> bool {
    use Opcode::*;
    matches!(opcode, Iadd3 | Lea | Lop3 | Plop3 | Shf | Sel | Isetp)
        || opcode == Imad && !mods.has(Mod::Wide) && !mods.has(Mod::Hi)
}

fn is_bank_pair(pair: Words) -> bool {
    matches!(pair, [Source::Bank { bank, offset }, high] if offset % 8 == 0 && high == Source::Bank { bank, offset: offset + 4 })
}

fn as_vector(components: impl Iterator<Item = Source>) -> ArrayVec<Operand, 4> {
    let mut vector: ArrayVec<Operand, 4> =
        components.map(|source| Operand { width: 0, ..source.into() }).collect();
    let width = vector.len() as u8;
    vector.iter_mut().take(1).for_each(|leader| leader.width = width);
    vector
}
