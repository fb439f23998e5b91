//! How many registers an instruction needs beyond the values that are live before it.
//!
//! This is the contract between spilling and assignment: where the live values plus [`growth`] are
//! within a file's limit, the pinned allocator has a placement, with the overlaps of [`pairs`].
//!
//! Padding costs nothing here, since a scalar can sit in the fourth register of a vector of three.

use sassafras_ir::{Constraint, Function, Inst, Operand, vectors};
use sassafras_sm::RegFile;

/// Whether an operand's register is dictated by its vector or its constraint.
pub(crate) fn is_pinned(operand: &Operand) -> bool {
    operand.width != 1 || matches!(operand.constraint, Constraint::Fixed(_) | Constraint::Tied(_))
}

/// The operands of one instruction that are in one file.
#[derive(Clone, Copy)]
pub(crate) struct Operands<'a> {
    pub function: &'a Function,
    pub results: &'a [Operand],
    pub sources: &'a [Operand],
    pub file: RegFile,
}

/// A result that takes the registers of a source, both by the position of their first component.
#[derive(Clone, Copy)]
pub(crate) struct Pair {
    pub result: usize,
    pub source: usize,
}

impl<'a> Operands<'a> {
    pub fn new(function: &'a Function, inst: &Inst, file: RegFile) -> Self {
        Self { function, results: function.results(inst), sources: function.sources(inst), file }
    }

    pub fn has(&self, operand: &Operand) -> bool {
        operand.value().is_some_and(|value| self.function.file(value) == self.file)
    }

    /// The scalars and vectors among `operands` that are in the file.
    pub fn vectors(self, operands: &'a [Operand]) -> impl Iterator<Item = (usize, &'a [Operand])> {
        vectors(operands).filter(move |(_, vector)| self.has(&vector[0]))
    }

    /// The source that a result is tied to.
    pub fn tied_source(&self, result: usize) -> Option<usize> {
        let is_tied = |source: &Operand| {
            source.width > 0
                && matches!(source.constraint, Constraint::Tied(to) if usize::from(to) == result)
        };
        self.sources.iter().position(is_tied)
    }

    /// Whether the source's register can hold a result, if its value dies.
    pub fn may_be_reused(&self, source: usize) -> bool {
        let leader = self.sources[..=source].iter().rfind(|operand| operand.width > 0);
        leader.is_some_and(|leader| leader.constraint != Constraint::Apart)
    }

    /// Matches the widest free vector results with the widest free vector sources that die whole.
    /// `dies` takes a source's position.
    pub fn pairs(self, dies: impl Fn(usize) -> bool, mut found: impl FnMut(Pair)) {
        let is_free =
            |vector: &[Operand]| vector.len() > 1 && vector[0].constraint == Constraint::Any;
        let mut taken = 0_u128;
        for width in (2..=4).rev() {
            for (result, vector) in self.vectors(self.results) {
                if vector.len() != width || !is_free(vector) || self.tied_source(result).is_some() {
                    continue;
                }
                let candidates = self.vectors(self.sources).filter(|&(at, source)| {
                    at < u128::BITS as usize
                        && taken >> at & 1 == 0
                        && is_free(source)
                        && (at..at + source.len()).all(&dies)
                });
                if let Some((source, _)) = candidates.max_by_key(|(_, source)| source.len()) {
                    taken |= 1 << source;
                    found(Pair { result, source });
                }
            }
        }
    }

    /// Each register once, though one value may be fixed to it twice.
    fn fixed_registers(self, operands: &'a [Operand]) -> impl Iterator<Item = usize> {
        self.vectors(operands).flat_map(move |(at, vector)| match vector[0].constraint {
            Constraint::Fixed(first)
                if std::ptr::eq(operands, self.results) || !operands[..at].contains(&vector[0]) =>
            {
                first.into()..usize::from(first) + vector.len()
            }
            _ => 0..0,
        })
    }

    /// The registers that the instruction needs if nothing else is live.
    pub fn least_registers(self) -> u32 {
        let is_first = |at: usize| {
            !self.sources[..at].iter().any(|other| other.source == self.sources[at].source)
        };
        let sources =
            (0..self.sources.len()).filter(|&at| self.has(&self.sources[at]) && is_first(at));
        sources.count() as u32 + self.growth(|_| true)
    }

    /// The registers needed at the instruction beyond those of the values live before it.
    pub fn growth(self, dies: impl Fn(usize) -> bool) -> u32 {
        // Nearly every instruction has one scalar result.
        if let [result] = self.results
            && self.has(result)
            && !is_pinned(result)
        {
            let gives_way =
                |at: usize| dies(at) && self.has(&self.sources[at]) && self.may_be_reused(at);
            return (!(0..self.sources.len()).any(gives_way)).into();
        }
        let (mut results, mut pinned_results) = (0, 0);
        for (at, vector) in self.vectors(self.results) {
            results += vector.len();
            if is_pinned(&vector[0]) && self.tied_source(at).is_none() {
                pinned_results += vector.len();
            }
        }
        let (mut dying, mut dying_unpinned) = (0, 0);
        for (at, operand) in self.sources.iter().enumerate() {
            let is_same = |other: &Operand| other.source == operand.source;
            if self.has(operand)
                && dies(at)
                && !self.sources[..at].iter().any(is_same)
                && self.may_be_reused(at)
            {
                dying += 1;
                if pinned_results > 0
                    && !self.sources[at..].iter().any(|other| is_same(other) && is_pinned(other))
                {
                    dying_unpinned += 1;
                }
            }
        }
        // A pinned result can cover a paired vector, a source that is fixed where it is, or dying
        // scalars, which can be moved under it.
        let mut covered = dying_unpinned;
        if pinned_results > 0 {
            covered += self
                .fixed_registers(self.sources)
                .filter(|&register| {
                    self.fixed_registers(self.results).any(|other| other == register)
                })
                .count();
            self.pairs(dies, |pair| {
                covered += usize::from(
                    self.results[pair.result].width.min(self.sources[pair.source].width),
                )
            });
        }
        results.saturating_sub(dying).max(pinned_results.saturating_sub(covered)) as u32
    }
}
