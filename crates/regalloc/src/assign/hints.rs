//! Where a value would best be put: with its web, in its slot of a vector, or clear of a call.
//!
//! A register that a hint will want later is kept from the values that would still be in it then. A
//! hint is only ever a preference.

use std::num::NonZeroU32;

use sassafras_ir::{Constraint, Function, IdVec, Inst, Lists, Op, Operand, Value, vectors};
use sassafras_sm::RegFile;

use super::plain::Plain;
use crate::Analyses;
use crate::budget::fixed_end;
use crate::webs::webs;

/// A value's slot in a vector source.
#[derive(Clone, Copy)]
struct VectorUse {
    /// The vector's first operand.
    first: u32,
    component: u8,
    point: u32,
    frequency: f32,
}

/// A place in [`Hints::all_vector_uses`], from 1. Few values have one, so the tables hold only this.
type UseNumber = NonZeroU32;

#[derive(Clone, Copy, Default)]
struct Web {
    register: Option<u32>,
    vector_use: Option<UseNumber>,
}

pub(super) struct Hints {
    is_on: bool,
    web_of: IdVec<Value, Value>,
    webs: IdVec<Value, Web>,
    /// The points at which each web's members are defined.
    definitions: Lists<Value, u32>,
    /// The first of each value's hottest vector uses.
    vector_uses: IdVec<Value, Option<UseNumber>>,
    all_vector_uses: Vec<VectorUse>,
    /// The other values that each value's hottest reader reads in the same cycles, and its frequency.
    read_with: IdVec<Value, ([Option<Value>; 2], f32)>,
    last_live: IdVec<Value, u32>,
    /// Each call's point, and the first general register that it leaves alone.
    calls: Vec<(u32, u32)>,
    /// The point that is being assigned.
    pub now: u32,
}

impl Hints {
    /// Unless `is_on`, there are no hints.
    pub fn new(function: &Function, analyses: &Analyses, is_on: bool) -> Self {
        let count = function.values.len();
        let mut hints = Self {
            is_on,
            web_of: if is_on { webs(function, analyses) } else { function.values.ids().collect() },
            webs: IdVec::filled(count, Web::default()),
            definitions: Lists::group(0, &[]),
            vector_uses: IdVec::filled(count, None),
            all_vector_uses: Vec::new(),
            read_with: IdVec::filled(count, ([None; 2], 0.0)),
            last_live: IdVec::filled(count, 0),
            calls: Vec::new(),
            now: 0,
        };
        let mut definitions = Vec::new();
        for &block in analyses.flow.loops.order().iter().filter(|_| is_on) {
            for (point, inst) in analyses.block_insts(function, block) {
                definitions.extend(function.defs(inst).map(|value| (hints.web_of[value], point)));
                hints.note(function, inst, point, analyses.frequencies.of(block) as f32);
            }
            analyses
                .liveness
                .live_out(function, block)
                .for_each(|value| hints.last_live[value] = analyses.points(block).end);
        }
        hints.definitions = Lists::group(count, &definitions);
        hints
    }

    fn note(&mut self, function: &Function, inst: &Inst, point: u32, frequency: f32) {
        if let Op::Call(_) = inst.op {
            let general = function.results(inst).iter().filter(|result| {
                result.value().is_some_and(|value| function.file(value) == RegFile::R)
            });
            self.calls.push((point, general.filter_map(fixed_end).max().unwrap_or(0)));
        }
        if let Op::Machine(..) = inst.op {
            self.note_companions(function, inst, frequency);
        }
        for (at, vector) in vectors(function.sources(inst)) {
            for (component, value) in
                (0..).zip(vector).filter_map(|(index, operand)| Some((index, operand.value()?)))
            {
                self.last_live[value] = point;
                let web = &mut self.webs[self.web_of[value]];
                if let Constraint::Fixed(first) = vector[0].constraint {
                    web.register.get_or_insert(u32::from(first) + u32::from(component));
                } else if vector.len() > 1 {
                    let first = (inst.source_range().start + at) as u32;
                    let all = &mut self.all_vector_uses;
                    all.push(VectorUse { first, component, point, frequency });
                    for known in [&mut self.vector_uses[value], &mut web.vector_use] {
                        *known = known
                            .filter(|known| all[known.get() as usize - 1].frequency >= frequency)
                            .or(UseNumber::new(all.len() as u32));
                    }
                }
            }
        }
    }

    fn note_companions(&mut self, function: &Function, inst: &Inst, frequency: f32) {
        let mut scalars =
            function.args(inst).iter().filter(|it| it.width == 1).filter_map(Operand::value);
        let mut next = || scalars.find(|&value| function.file(value) == RegFile::R);
        let (Some(a), Some(b), c) = (next(), next(), next()) else { return };
        for (value, others) in
            [(Some(a), [Some(b), c]), (Some(b), [Some(a), c]), (c, [Some(a), Some(b)])]
        {
            if let Some(value) = value.filter(|&value| self.read_with[value].1 < frequency) {
                self.read_with[value] = (others, frequency);
            }
        }
    }

    /// The register file has two banks, of the even and of the odd registers, and each gives one operand
    /// a cycle. This is the bank that most of the value's companions are in, if there is one.
    fn crowded_bank(&self, plain: &Plain, value: Value) -> Option<u32> {
        let bank =
            |other: Option<Value>| Some(plain.find(other?).or(self.web(other?).register)? % 2);
        match self.read_with[value].0.map(bank) {
            [Some(a), Some(b)] => (a == b).then_some(a),
            [a, b] => a.or(b),
        }
    }

    fn web(&self, value: Value) -> &Web {
        &self.webs[self.web_of[value]]
    }

    /// Where a member of the value's web is next defined.
    fn next_definition(&self, value: Value) -> Option<u32> {
        let points = &self.definitions[self.web_of[value]];
        points.get(points.partition_point(|&point| point <= self.now)).copied()
    }

    /// The vector that the value is still to be a part of, and its slot there.
    fn vector<'a>(
        &self,
        function: &'a Function,
        value: Value,
    ) -> Option<(&'a [Operand], VectorUse)> {
        let ahead = |number: Option<UseNumber>| {
            Some(self.all_vector_uses[number?.get() as usize - 1]).filter(|it| it.point > self.now)
        };
        let vector_use =
            ahead(self.vector_uses[value]).or_else(|| ahead(self.web(value).vector_use))?;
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

    /// Whether `register` has the alignment that the value's vector use asks for, and survives its calls.
    pub fn suits(&self, function: &Function, plain: &Plain, value: Value, register: u32) -> bool {
        let is_in_slot = |(vector, slot): (&[Operand], VectorUse)| {
            register
                .checked_sub(slot.component.into())
                .is_some_and(|first| is_aligned(first, vector.len()))
        };
        self.vector(function, value).is_none_or(is_in_slot)
            && register >= self.first_safe(plain, value)
    }

    /// The first register that the next call during the value's life leaves alone.
    fn first_safe(&self, plain: &Plain, value: Value) -> u32 {
        let next_call = self.calls.get(self.calls.partition_point(|&(point, _)| point <= self.now));
        next_call
            .filter(|&&(point, _)| plain.file() == RegFile::R && point < self.last_live[value])
            .map_or(0, |&(_, first)| first)
    }

    /// Whether `value` would still be in `register` when a hint wants that for another.
    pub fn is_in_the_way(&self, plain: &Plain, value: Value, register: u32) -> bool {
        (self.now + 1..self.last_live[value]).contains(&plain.wanted_at(register))
    }

    /// Whether a write of `register` would have to wait for an earlier instruction.
    pub fn is_busy(&self, plain: &Plain, register: u32) -> bool {
        plain.busy_until(register) > self.now
    }

    /// The best free register for `value` among those `allowed`, if any is free.
    pub fn choose(
        &self,
        function: &Function,
        plain: &mut Plain,
        value: Value,
        allowed: impl Fn(u32) -> bool,
    ) -> Option<u32> {
        let first_safe = self.first_safe(plain, value);
        let is_open = |plain: &Plain, register| {
            plain.is_free(register) && allowed(register) && register >= first_safe
        };
        if let Some(register) =
            self.favourites(function, plain, value).find(|&register| is_open(plain, register))
        {
            return Some(register);
        }
        let is_spare = |plain: &Plain, register| {
            is_open(plain, register) && !self.is_in_the_way(plain, value, register)
        };
        if let Some((vector, slot)) = self.vector(function, value) {
            let is_spare_run = |&first: &u32| {
                is_aligned(first, vector.len())
                    && (first..).take(vector.len()).all(|register| is_spare(plain, register))
            };
            let is_idle_run = |first: &u32| {
                is_spare_run(first) && !self.is_busy(plain, first + u32::from(slot.component))
            };
            let first = plain.free_registers().find(is_idle_run);
            let first = first.or_else(|| plain.free_registers().find(is_spare_run));
            if let Some(first) = first {
                return Some(first + u32::from(slot.component));
            }
        }
        let crowded = self.crowded_bank(plain, value);
        let mut best = None;
        for register in plain.free_registers().filter(|&register| allowed(register)) {
            // From the worst: a move later, a run that vectors lose, a wait, and a slower read.
            let drawbacks = [
                !is_spare(plain, register),
                plain.served_vector(register),
                self.is_busy(plain, register),
                crowded == Some(register % 2),
            ];
            if drawbacks == [false; 4] {
                return Some(register);
            }
            best = Some(best.map_or((drawbacks, register), |best| (drawbacks, register).min(best)));
        }
        best.map(|(_, register)| register)
    }

    /// Puts a newly defined value in `register`, where the rest of its web will try to follow.
    pub fn define(&mut self, function: &Function, plain: &mut Plain, value: Value, register: u32) {
        plain.put(value, register);
        self.keep_room_for_siblings(function, plain, value, register);
        if self.web(value).register.is_none_or(|own| own == register) {
            self.expect(plain, value, register);
        }
    }

    /// If `register` suits the vector that the value is bound for, the rest of that run is wanted too.
    fn keep_room_for_siblings(
        &self,
        function: &Function,
        plain: &mut Plain,
        value: Value,
        register: u32,
    ) {
        let Some((vector, slot)) = self.vector(function, value) else { return };
        let first = register.checked_sub(slot.component.into());
        let Some(first) = first.filter(|&first| is_aligned(first, vector.len())) else { return };
        for (other, sibling) in
            (first..plain.end()).zip(vector).filter(|&(other, _)| other != register)
        {
            let needed = sibling.value().and_then(|sibling| self.next_definition(sibling));
            if !(self.now + 1..slot.point).contains(&plain.wanted_at(other)) {
                plain.want(other, needed.map_or(slot.point - 1, |point| point.min(slot.point - 1)));
            }
        }
    }

    /// Keeps each fixed register from the values that would be in it when it is first needed.
    pub fn announce_fixed(&self, function: &Function, plain: &mut Plain) {
        for value in function.values.ids().filter(|&value| self.web_of[value] == value) {
            if let Some(register) = self.webs[value].register.filter(|&it| it < plain.end())
                && function.file(value) == plain.file()
                && let Some(point) = self.next_definition(value)
                && !(1..point).contains(&plain.wanted_at(register))
            {
                plain.want(register, point);
            }
        }
    }

    /// Records that `value` and its web belong in `register` from now on.
    pub fn expect(&mut self, plain: &mut Plain, value: Value, register: u32) {
        self.webs[self.web_of[value]].register = self.is_on.then_some(register);
        self.next_definition(value).into_iter().for_each(|point| plain.want(register, point));
    }
}

/// Whether a vector of `width` may start at register `first`.
pub(super) fn is_aligned(first: u32, width: usize) -> bool {
    first.is_multiple_of(width.next_power_of_two() as u32)
}
