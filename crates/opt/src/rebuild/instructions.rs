//! Copies one instruction that is no terminator into the new function, or finds its results there.

use arrayvec::ArrayVec;
use sassafras_ir::{Inst, Op, Operand, Source, Value, Vote};

use super::Walk;
use super::memory::disturbed_by;
use crate::emitter::ABSENT;
use crate::facts::Facts;
use crate::unit::Unit;

/// An operation that is not arithmetic, its operands, and for one across lanes the run of code in
/// which the lanes stay the same.
pub(super) type Key = (Op, Vec<Source>, u32);

impl Walk<'_> {
    /// What an old operand is in the current block.
    pub(super) fn read(&self, operand: &Operand) -> Source {
        operand.value().map_or(operand.source, |value| self.emit.refined(self.values[value]))
    }

    #[inline]
    pub(super) fn define(&mut self, old: Value, new: Source) {
        self.values[old] = new;
        if let (Some(name), Source::Value(new)) = (self.old.value_names.get(old), new)
            && self.emit.out.value_names.get(new).is_none()
        {
            self.emit.out.value_names.set(new, name);
        }
    }

    fn define_results(&mut self, inst: &Inst, results: impl IntoIterator<Item = Source>) {
        self.old.defs(inst).zip(results).for_each(|(old, new)| self.define(old, new));
    }

    pub(super) fn copy(&mut self, inst: &Inst) {
        let old = self.old;
        self.emit.pos = inst.pos;
        self.emit.mode = inst.float;
        if let Op::Arith(op) = inst.op {
            let mut args = [ABSENT; 3];
            args.iter_mut().zip(old.args(inst)).for_each(|(arg, from)| *arg = self.read(from));
            let result = self.emit.arith(op, args);
            return old.defs(inst).for_each(|value| self.define(value, result));
        }
        let mut args = std::mem::take(&mut self.scratch);
        args.clear();
        args.extend(old.args(inst).iter().map(|arg| self.read(arg)));
        let (guard, kept) =
            old.guard(inst).map_or((true.into(), ArrayVec::new()), |(guard, kept)| {
                let kept: ArrayVec<Source, 4> = kept.iter().map(|kept| self.read(kept)).collect();
                (self.read(guard), kept)
            });
        match guard.constant() {
            Some(0) => self.define_results(inst, kept),
            Some(_) => self.copy_other(inst, &mut args, None),
            None => self.copy_other(inst, &mut args, Some((guard, &kept))),
        }
        self.scratch = args;
    }

    fn copy_other(&mut self, inst: &Inst, args: &mut [Source], guard: super::memory::Guard) {
        let mut op = inst.op;
        if let Op::Load(access) | Op::Store(access) | Op::Atomic(_, access) = &mut op {
            (*access, args[0]) = self.emit.rebased(*access, args[0]);
        }
        match op {
            Op::Load(access) => {
                let shape = (Unit::of(self.old, inst, access), self.old.results(inst).len());
                let results = self.memory.load(&mut self.emit, (access, args[0]), shape, guard);
                self.define_results(inst, results);
            }
            Op::Shuffle(_) | Op::Vote(Vote::All | Vote::Any) if args[0].constant().is_some() => {
                self.define_results(inst, [args[0]]);
            }
            _ if op.has_effects() || op.reads_state() => {
                self.append(inst, op, args);
                guard.into_iter().for_each(|(guard, kept)| self.emit.guard(guard, kept));
                match op {
                    Op::Store(access) => {
                        self.memory.store(&self.emit, access, args, guard.is_some())
                    }
                    _ => self.memory.disturb(disturbed_by(op)),
                }
                self.lanes += u32::from(matches!(op, Op::Demote | Op::Call(_)));
            }
            _ => self.number(inst, args),
        }
    }

    /// Emits an operation with no effect, unless an equal one has been.
    fn number(&mut self, inst: &Inst, args: &[Source]) {
        let lanes = if inst.op.involves_other_lanes() { self.lanes } else { 0 };
        let key = (inst.op, args.to_vec(), lanes);
        let old = self.old;
        let is_alike = |results: &&ArrayVec<Value, 4>| {
            let types = results.iter().map(|&result| self.emit.out.values[result]);
            self.emit.is_available(results[0]) && types.eq(old.defs(inst).map(|v| old.values[v]))
        };
        if let Some(results) = self.numbered.get(&key).filter(is_alike).cloned() {
            return self.define_results(inst, results.into_iter().map(Source::from));
        } else if let Some(bits) = self.facts_of_result(inst.op).and_then(Facts::constant) {
            return self.define_results(inst, [(bits as u32).into()]);
        }
        self.append(inst, inst.op, args);
        self.numbered.insert(key, self.results.iter().copied().collect());
    }

    fn facts_of_result(&self, op: Op) -> Option<Facts> {
        Facts::of_input(op, self.emit.shader)
    }

    /// Leaves the new results in `self.results`.
    fn append(&mut self, inst: &Inst, op: Op, args: &[Source]) {
        self.results.clear();
        for result in self.old.defs(inst) {
            let ty = self.old.values[result];
            let facts = self.facts_of_result(op).unwrap_or(Facts::unknown(ty));
            let new = self.emit.new_value(ty, facts);
            self.results.push(new);
            self.define(result, new.into());
        }
        self.emit.append(op, &self.results, args);
    }
}
