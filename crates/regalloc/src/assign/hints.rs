//! Where a value would best be put, going by its phi partners and its next vector or fixed use.
//!
//! Values that a dying jump argument, copy or tie connects form a *web*, which would like to be in
//! one register. A hint is only ever a preference.

use sassafras_ir::{Constraint, Function, IdVec, Inst, Op, Operand, Value, vectors};

use super::plain::Plain;
use crate::Analyses;

/// A value's slot in the first vector source that reads it.
#[derive(Clone, Copy)]
struct VectorUse {
    /// The vector's first operand.
    first: u32,
    component: u8,
    step: u32,
}

#[derive(Clone, Copy, Default)]
struct Web {
    register: Option<u32>,
    vector_use: Option<VectorUse>,
    last_definition: u32,
}

pub(super) struct Hints {
    web_of: IdVec<Value, Value>,
    /// Indexed by each web's representative.
    webs: IdVec<Value, Web>,
    vector_uses: IdVec<Value, Option<VectorUse>>,
    /// The number of instructions that have been assigned.
    pub now: u32,
}

impl Hints {
    pub fn new(function: &Function, analyses: &Analyses) -> Self {
        let count = function.values.len();
        let mut hints = Self {
            web_of: function.values.ids().collect(),
            webs: IdVec::filled(count, Web::default()),
            vector_uses: IdVec::filled(count, None),
            now: 0,
        };
        let insts =
            || analyses.flow.loops.order().iter().flat_map(|&block| &function.blocks[block].insts);
        let mut passed_at: IdVec<Value, u32> = IdVec::filled(count, u32::MAX);
        for (step, inst) in (0..).zip(insts()) {
            for (at, source) in function.sources(inst).iter().enumerate() {
                let Some((value, heir)) = source.value().zip(heir(function, inst, at)) else {
                    continue;
                };
                let is_first = std::mem::replace(&mut passed_at[value], step) != step;
                if is_first
                    && analyses.dies(inst, at)
                    && function.file(value) == function.file(heir)
                {
                    let (web, other) = (hints.root(heir), hints.root(value));
                    hints.web_of[web.max(other)] = web.min(other);
                }
            }
        }
        // A representative has the least id of its web, so it is final before any member asks.
        function
            .values
            .ids()
            .for_each(|value| hints.web_of[value] = hints.web_of[hints.web_of[value]]);
        (0..).zip(insts()).for_each(|(step, inst)| hints.note(function, inst, step));
        hints
    }

    fn root(&mut self, mut value: Value) -> Value {
        while self.web_of[value] != value {
            self.web_of[value] = self.web_of[self.web_of[value]];
            value = self.web_of[value];
        }
        value
    }

    fn note(&mut self, function: &Function, inst: &Inst, step: u32) {
        for value in function.defs(inst) {
            self.webs[self.web_of[value]].last_definition = step;
        }
        for (at, vector) in vectors(function.sources(inst)) {
            for (component, value) in
                (0..).zip(vector).filter_map(|(index, operand)| Some((index, operand.value()?)))
            {
                let web = &mut self.webs[self.web_of[value]];
                if let Constraint::Fixed(first) = vector[0].constraint {
                    web.register.get_or_insert(u32::from(first) + u32::from(component));
                } else if vector.len() > 1 {
                    let first = (inst.source_range().start + at) as u32;
                    let vector_use = VectorUse { first, component, step };
                    self.vector_uses[value].get_or_insert(vector_use);
                    web.vector_use.get_or_insert(vector_use);
                }
            }
        }
    }

    fn web(&self, value: Value) -> &Web {
        &self.webs[self.web_of[value]]
    }

    /// The vector that the value is still to be a part of, and its slot there.
    fn vector<'a>(
        &self,
        function: &'a Function,
        value: Value,
    ) -> Option<(&'a [Operand], VectorUse)> {
        let is_ahead = |vector_use: &VectorUse| vector_use.step > self.now;
        let vector_use = self.vector_uses[value]
            .filter(is_ahead)
            .or(self.web(value).vector_use.filter(is_ahead))?;
        let rest = &function.operands[vector_use.first as usize..];
        Some((&rest[..rest[0].width.into()], vector_use))
    }

    /// The registers that would save a move, best first. They need not be free.
    pub fn favourites(
        &self,
        function: &Function,
        plain: &Plain,
        value: Value,
    ) -> impl Iterator<Item = u32> {
        let beside_siblings =
            self.vector(function, value).into_iter().flat_map(move |(vector, slot)| {
                (0..).zip(vector).filter_map(move |(component, sibling)| {
                    let sibling = sibling.value()?;
                    let first = plain
                        .find(sibling)
                        .or(self.web(sibling).register)?
                        .checked_sub(component)?;
                    is_aligned(first, vector.len()).then_some(first + u32::from(slot.component))
                })
            });
        self.web(value).register.into_iter().chain(beside_siblings)
    }

    /// Whether `register` has the alignment that the value's next vector use asks for.
    pub fn suits(&self, function: &Function, value: Value, register: u32) -> bool {
        self.vector(function, value).is_none_or(|(vector, slot)| {
            register
                .checked_sub(slot.component.into())
                .is_some_and(|first| is_aligned(first, vector.len()))
        })
    }

    /// The best free register for `value` among those `allowed`, if any is free.
    pub fn choose(
        &self,
        function: &Function,
        plain: &mut Plain,
        value: Value,
        allowed: impl Fn(u32) -> bool,
    ) -> Option<u32> {
        let is_open = |plain: &Plain, register| plain.is_free(register) && allowed(register);
        if let Some(register) =
            self.favourites(function, plain, value).find(|&register| is_open(plain, register))
        {
            return Some(register);
        }
        let is_spare = |plain: &Plain, register| {
            is_open(plain, register) && !plain.is_wanted(register, self.now)
        };
        if let Some((vector, slot)) = self.vector(function, value) {
            let run = |first: u32| first..first + vector.len() as u32;
            let is_spare_run = |&first: &u32| {
                is_aligned(first, vector.len())
                    && run(first).all(|register| is_spare(plain, register))
            };
            let first = plain.free_registers().find(is_spare_run);
            if let Some(first) = first {
                run(first).for_each(|register| plain.want(register, slot.step));
                return Some(first + u32::from(slot.component));
            }
        }
        let spare = plain.free_registers().find(|&register| is_spare(plain, register));
        spare.or_else(|| plain.free_registers().find(|&register| allowed(register)))
    }

    /// Puts a newly defined value in `register`, where the rest of its web will try to follow.
    pub fn define(&mut self, plain: &mut Plain, value: Value, register: u32) {
        plain.put(value, register);
        let web = &mut self.webs[self.web_of[value]];
        if *web.register.get_or_insert(register) == register {
            plain.want(register, web.last_definition);
        }
    }

    /// Records that other edges into a block will have to bring `value` in `register`.
    pub fn expect(&mut self, plain: &mut Plain, value: Value, register: u32) {
        let web = &mut self.webs[self.web_of[value]];
        web.register = Some(register);
        plain.want(register, web.last_definition);
    }
}

/// The value that could take over the register of the source at position `at`.
fn heir(function: &Function, inst: &Inst, at: usize) -> Option<Value> {
    let sources = function.sources(inst);
    match inst.op {
        Op::Jump(target) => Some(function.blocks[target].params[at]),
        Op::Copy => function.defs(inst).next(),
        _ => {
            let leader = sources[..=at].iter().rposition(|source| source.width > 0)?;
            let Constraint::Tied(result) = sources[leader].constraint else { return None };
            function.results(inst)[usize::from(result) + at - leader].value()
        }
    }
}

/// Whether a vector of `width` may start at register `first`.
pub(super) fn is_aligned(first: u32, width: usize) -> bool {
    first.is_multiple_of(width.next_power_of_two() as u32)
}
