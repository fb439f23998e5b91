//! Emits a machine instruction with operands that it can encode.
//!
//! A rule says what each slot takes. This module picks the datapath, gives the instruction's one wide
//! slot to the operand that would cost most to load, and copies the rest into registers.

use arrayvec::ArrayVec;

use sassafras_ir::{Bits, Constraint, Op, Operand, Source, Type};
use sassafras_isa::{Mod, Mods, Opcode, Sign};
use sassafras_sm::RegFile;

use crate::selector::{Selector, Words, ZERO, file_for};

/// A source slot, with what goes into it.
#[derive(Clone, Copy)]
pub(crate) enum In<'a> {
    /// A register.
    Reg(Operand),
    /// A register or, in one slot of an instruction, an immediate, a bank word or a uniform register.
    Wide(Operand),
    /// A register pair or, in place of any other wide operand, two aligned words of a bank.
    WidePair(Words),
    /// An f64 in a register pair.
    Double(Words, Sign),
    /// An f64 in a register pair or, as a wide operand, in a bank or an immediate that holds its top word.
    WideDouble(Words, Sign),
    Pred(Operand),
    /// Neighbouring general registers.
    Vector(&'a [Source]),
    /// Taken as it is.
    Raw(Source),
}

impl In<'_> {
    pub const TRUE: Self = Self::Pred(plain(Source::Const(Type::Bool, Bits(1))));
    pub const FALSE: Self = Self::Pred(plain(Source::Const(Type::Bool, Bits(0))));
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

type Sources = ArrayVec<Operand, 12>;

/// A predicate under which an instruction runs, and the words that its first result keeps otherwise.
#[derive(Clone, Copy)]
pub(crate) struct Guarded<'a> {
    pub predicate: Operand,
    pub kept: &'a [Source],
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
        let predicates = file_for(true, uniform);
        let mut sources = Sources::new();
        if !self.take_as_they_are(ins, uniform, &mut sources) {
            sources.clear();
            self.legalize(ins, uniform, &mut sources);
        }
        let guarded = guarded.map(|Guarded { predicate, kept }| {
            let mut kept = self.vector(kept);
            kept.iter_mut().take(1).for_each(|leader| leader.constraint = Constraint::Tied(0));
            (kept, self.predicate(predicate, predicates))
        });

        let (mut results, mut defined) = (ArrayVec::<Operand, 6>::new(), Results::new());
        for &out in outs {
            let (count, file) = match out {
                Out::Words(count) => (count, file_for(false, uniform)),
                Out::Pred => (1, predicates),
                Out::NoPred => (0, predicates),
            };
            if count == 0 {
                results.push(Source::Zero(file).into());
            }
            for at in 0..count {
                let value = self.out.values.push(Type::Reg(file));
                results
                    .push(Operand { width: if at == 0 { count as u8 } else { 0 }, ..value.into() });
                defined.push(value.into());
            }
        }
        let mut inst = self.out.inst(op, &results, &sources, self.pos);
        if let Some((kept, predicate)) = guarded {
            self.out.add_guard(&mut inst, &kept, predicate);
        }
        self.insts.push(inst);
        defined
    }

    /// The usual case, in which no operand needs a copy or the wide slot. Returns whether it is that.
    fn take_as_they_are(&self, ins: &[In], uniform: bool, sources: &mut Sources) -> bool {
        let words = file_for(false, uniform);
        for slot in ins {
            sources.push(match *slot {
                In::Reg(operand) | In::Wide(operand) => match operand.source {
                    Source::Value(value) if self.out.values[value] == Type::Reg(words) => operand,
                    ZERO => Operand { source: Source::Zero(words), ..operand },
                    _ => return false,
                },
                In::Raw(source) => source.into(),
                In::Pred(operand) if operand.value().is_none() => {
                    constant_predicate(operand, file_for(true, uniform))
                }
                _ => return false,
            });
        }
        true
    }

    fn legalize(&mut self, ins: &[In], uniform: bool, sources: &mut Sources) {
        let (words, predicates) = (file_for(false, uniform), file_for(true, uniform));
        let (mut widest, mut best) = (None, 1);
        for (at, slot) in ins.iter().enumerate() {
            let rank = self.wide_rank(slot, uniform);
            if rank >= best {
                (widest, best) = (Some(at), rank);
            }
        }
        for (at, &slot) in ins.iter().enumerate() {
            let is_widest = Some(at) == widest;
            match slot {
                In::Wide(operand) if is_widest => sources.push(self.wide_operand(operand, uniform)),
                In::Reg(operand) | In::Wide(operand) => sources.push(self.register(operand, words)),
                In::WidePair([low, _]) if is_widest => sources.push(low.into()),
                In::WidePair(pair) => self.pair(pair, Sign::empty(), sources),
                In::WideDouble([low, high], sign) if is_widest => {
                    sources.push(Operand { sign, ..(if low == ZERO { high } else { low }).into() })
                }
                In::Double(pair, sign) | In::WideDouble(pair, sign) => {
                    self.pair(pair, sign, sources)
                }
                In::Pred(operand) => sources.push(self.predicate(operand, predicates)),
                In::Vector(&[only]) => sources.push(self.register(only.into(), RegFile::R)),
                In::Vector(components) => sources.extend(self.vector(components)),
                In::Raw(source) => sources.push(source.into()),
            }
        }
    }

    fn pair(&mut self, pair: Words, sign: Sign, sources: &mut Sources) {
        let leader = sources.len();
        match pair {
            [ZERO, ZERO] => sources.push(Source::Zero(RegFile::R).into()),
            _ => sources.extend(self.vector(&pair)),
        }
        sources[leader].sign = sign;
    }

    #[inline]
    pub fn file(&self, source: Source) -> Option<RegFile> {
        source.value().map(|value| self.out.file(value))
    }

    fn is_uniform(&self, slot: &In) -> bool {
        match slot {
            In::Reg(operand) | In::Wide(operand) | In::Pred(operand) => {
                self.file(operand.source).is_none_or(RegFile::is_uniform)
            }
            In::Raw(_) => true,
            In::WidePair(_) | In::Double(..) | In::WideDouble(..) | In::Vector(_) => false,
        }
    }

    /// How much a word would rather be in a wide slot than in a general register.
    #[inline]
    pub fn rank(&self, source: Source) -> u8 {
        match source {
            ZERO | Source::Undef(_) => 0,
            Source::Value(_) => u8::from(self.file(source) == Some(RegFile::UR)),
            Source::Bank { .. } => 2,
            _ => 3,
        }
    }

    /// Whether one instruction can take all these words with no copy.
    pub fn fit_together(&self, words: &[Source]) -> bool {
        let count = |least: u8| words.iter().filter(|&&word| self.rank(word) >= least).count();
        let is_uniform =
            self.converged && words.iter().all(|&word| self.file(word) != Some(RegFile::R));
        count(if is_uniform { 3 } else { 1 }) <= 1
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
            In::WideDouble([ZERO, high @ Source::Const(..)], sign) if sign.is_empty() => {
                self.rank(high)
            }
            In::WidePair(pair) | In::WideDouble(pair, _)
                if self.target.folds_banks() && is_bank_pair(pair) =>
            {
                4
            }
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
            placed if self.file(placed) == Some(file) => placed,
            source => self.in_file(source, file),
        };
        Operand { source, ..operand }
    }

    pub fn predicate(&mut self, operand: Operand, file: RegFile) -> Operand {
        match operand.value() {
            Some(_) => Operand { source: self.in_file(operand.source, file), ..operand },
            None => constant_predicate(operand, file),
        }
    }

    /// Constants are left for the allocator, which loads them straight into their slots.
    pub fn vector(&mut self, components: &[Source]) -> ArrayVec<Operand, 4> {
        let mut components: ArrayVec<Source, 4> = components.iter().copied().collect();
        for pair in components.chunks_mut(2) {
            match *pair {
                [low, high] if !self.target.folds_banks() && is_bank_pair([low, high]) => {
                    pair.copy_from_slice(&self.bank_pair(low))
                }
                _ => pair
                    .iter_mut()
                    .filter(|word| word.value().is_some())
                    .for_each(|word| *word = self.in_file(*word, RegFile::R)),
            }
        }
        as_vector(components.into_iter())
    }
}

fn constant_predicate(operand: Operand, file: RegFile) -> Operand {
    let always = Operand { source: Source::Zero(file), ..operand };
    if operand.source.constant() == Some(0) { always.negated() } else { always }
}

/// The instructions that every SM with a uniform datapath has there, with scalar operands only.
fn has_uniform_form(opcode: Opcode, mods: Mods) -> bool {
    use Opcode::*;
    matches!(opcode, Iadd3 | Lea | Lop3 | Plop3 | Shf | Sel | Isetp | Prmt | Bmsk | Sgxt)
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
