//! Picks a range of registers for each vector, fixed and tied operand of one instruction.
//!
//! The *loose* plan places the sources and then the results, each where that moves least. In a full
//! file that may leave no room. The *tight* plan then lays each result over its paired source and
//! places the widest first, so that no range splits a run which a later one needs. The tight plan is
//! the one that pressure was counted by. Planning changes nothing.

use std::ops::Range;

use sassafras_ir::{Constraint, Operand, Value};

use super::hints::{Hints, is_aligned};
use super::plain::Plain;
use crate::demand::{Operands, is_pinned};

/// A move, in the units of [`Planner::cost`]. Smaller costs only break ties.
const MOVE: u32 = 16;

/// A set of registers of a file that has vectors.
#[derive(Clone, Copy, Default)]
pub(super) struct RegSet([u64; 4]);

impl RegSet {
    pub fn contains(&self, register: u32) -> bool {
        self.0[register as usize / 64] >> (register % 64) & 1 == 1
    }

    fn insert(&mut self, register: u32) {
        self.0[register as usize / 64] |= 1 << (register % 64);
    }
}

/// A source, a result, or one of each in the same registers, by their first components' positions.
#[derive(Clone, Copy)]
pub(super) struct Pin {
    pub source: Option<usize>,
    pub result: Option<usize>,
    pub first: u32,
}

#[derive(Default)]
pub(super) struct Plan {
    pub pins: Vec<Pin>,
    pub sources: RegSet,
    pub results: RegSet,
    /// Source registers that no further result can have.
    kept: RegSet,
    pub is_tight: bool,
}

/// Why an instruction has no plan.
pub(super) enum Conflict {
    /// A fixed register is reserved, past the budget, or asked for twice.
    Fixed(u32),
    NoRoom,
}

pub(super) struct Planner<'a> {
    pub operands: Operands<'a>,
    pub plain: &'a Plain,
    pub hints: &'a Hints,
    /// Whether the source at a position is its value's last use.
    pub dies: &'a dyn Fn(usize) -> bool,
}

impl Planner<'_> {
    pub fn plan(&self, plan: &mut Plan) -> Result<(), Conflict> {
        match self.attempt(plan, false) {
            Ok(()) if self.leaves_room(plan) => Ok(()),
            _ => self.attempt(plan, true),
        }
    }

    /// Whether `value` is a source whose register a result may take.
    pub fn gives_way(&self, value: Value) -> bool {
        let at = self.operands.sources.iter().position(|source| source.value() == Some(value));
        at.is_some_and(|at| (self.dies)(at) && self.operands.may_be_reused(at))
    }

    fn is_pinned_source(&self, value: Value) -> bool {
        self.operands
            .sources
            .iter()
            .any(|source| source.value() == Some(value) && is_pinned(source))
    }

    fn source(&self, pin: &Pin) -> &[Operand] {
        vector_at(self.operands.sources, pin.source)
    }

    fn result(&self, pin: &Pin) -> &[Operand] {
        vector_at(self.operands.results, pin.result)
    }

    fn width(&self, pin: &Pin) -> usize {
        self.source(pin).len().max(self.result(pin).len())
    }

    fn fixed(&self, pin: &Pin) -> Option<u32> {
        let leaders = self.source(pin).first().into_iter().chain(self.result(pin).first());
        leaders.map(|leader| leader.constraint).find_map(|constraint| match constraint {
            Constraint::Fixed(first) => Some(first.into()),
            _ => None,
        })
    }

    fn attempt(&self, plan: &mut Plan, tight: bool) -> Result<(), Conflict> {
        let mut pins = std::mem::take(&mut plan.pins);
        *plan = Plan { is_tight: tight, ..Plan::default() };
        self.list_pins(&mut pins, tight);
        pins.sort_by_key(|pin| {
            (
                self.fixed(pin).is_none(),
                !tight && pin.source.is_none(),
                usize::MAX - self.width(pin),
            )
        });
        for pin in &mut pins {
            pin.first = match self.fixed(pin) {
                Some(first) if self.fits_fixed(plan, pin, first) => first,
                Some(first) => return Err(Conflict::Fixed(first)),
                None => self.cheapest(plan, pin, tight).ok_or(Conflict::NoRoom)?,
            };
            for (register, source) in (pin.first..).zip(self.source(pin)) {
                plan.sources.insert(register);
                if !source.value().is_some_and(|value| self.gives_way(value)) {
                    plan.kept.insert(register);
                }
            }
            run(pin.first, self.result(pin).len())
                .for_each(|register| plan.results.insert(register));
        }
        plan.pins = pins;
        Ok(())
    }

    fn list_pins(&self, pins: &mut Vec<Pin>, tight: bool) {
        let operands = self.operands;
        pins.clear();
        for (at, vector) in
            operands.vectors(operands.sources).filter(|(_, vector)| is_pinned(&vector[0]))
        {
            // One value fixed to one register twice is a single pin.
            if !operands.sources[..at].contains(&vector[0]) {
                let result = if let Constraint::Tied(result) = vector[0].constraint {
                    Some(result.into())
                } else {
                    None
                };
                pins.push(Pin { source: Some(at), result, first: 0 });
            }
        }
        if tight {
            operands.pairs(self.dies, |pair| {
                let pin = pins.iter_mut().find(|pin| pin.source == Some(pair.source));
                pin.expect("a vector source is pinned").result = Some(pair.result);
            });
        }
        for (at, vector) in operands.vectors(operands.results) {
            if is_pinned(&vector[0]) && !pins.iter().any(|pin| pin.result == Some(at)) {
                pins.push(Pin { source: None, result: Some(at), first: 0 });
            }
        }
    }

    fn fits_fixed(&self, plan: &Plan, pin: &Pin, first: u32) -> bool {
        let is_open =
            |register, taken: &RegSet| self.plain.is_usable(register) && !taken.contains(register);
        run(first, self.source(pin).len()).all(|register| is_open(register, &plan.sources))
            && run(first, self.result(pin).len())
                .all(|register| is_open(register, &plan.results) && !plan.kept.contains(register))
    }

    fn cheapest(&self, plan: &Plan, pin: &Pin, tight: bool) -> Option<u32> {
        let width = self.width(pin);
        let blocked = if pin.source.is_none() && !tight { &plan.kept } else { &plan.sources };
        let is_open = |register| {
            self.plain.is_usable(register)
                && !blocked.contains(register)
                && !plan.results.contains(register)
        };
        let fits = |&first: &u32| is_aligned(first, width) && run(first, width).all(is_open);

        let in_place = self
            .source(pin)
            .first()
            .and_then(Operand::value)
            .map(|value| self.plain.register(value));
        let hinted = (0..)
            .zip(self.result(pin))
            .filter_map(|(component, result)| Some((component, result.value()?)));
        let hinted = hinted.flat_map(|(component, value)| {
            let favourites = self.hints.favourites(self.operands.function, self.plain, value);
            favourites.filter_map(move |register| register.checked_sub(component))
        });
        let mut best: Option<(u32, u32)> = None;
        for first in in_place.into_iter().chain(hinted).filter(fits) {
            match self.cost(plan, pin, first) {
                0 => return Some(first),
                cost if best.is_none_or(|(least, _)| cost < least) => best = Some((cost, first)),
                _ => {}
            }
        }
        for first in (0..self.plain.end()).step_by(width.next_power_of_two()).filter(fits) {
            let cost = self.cost(plan, pin, first) + self.nuisance(pin, first);
            if best.is_none_or(|(least, _)| cost < least) {
                best = Some((cost, first));
            }
            if cost == 0 {
                break;
            }
        }
        best.map(|(_, first)| first)
    }

    /// The moves that it takes to have the pin at `first`.
    fn cost(&self, plan: &Plan, pin: &Pin, first: u32) -> u32 {
        let source = self.source(pin);
        let moves = run(first, self.width(pin)).enumerate().map(|(component, register)| {
            let holder = self.plain.holder(register).filter(|_| !plan.sources.contains(register));
            let in_the_way = holder.filter(|&holder| !self.is_pinned_source(holder));
            match source.get(component) {
                Some(wanted) if wanted.value() == holder => 0,
                Some(_) => 1 + u32::from(in_the_way.is_some()),
                None => u32::from(in_the_way.is_some_and(|holder| !self.gives_way(holder))),
            }
        });
        MOVE * moves.sum::<u32>()
    }

    /// How much having the pin at `first` is likely to cost later.
    fn nuisance(&self, pin: &Pin, first: u32) -> u32 {
        let sources = (first..).zip(self.source(pin));
        let components = sources
            .chain((first..).zip(self.result(pin)))
            .filter_map(|(register, operand)| Some((register, operand.value()?)));
        let nuisances = components.map(|(register, value)| {
            u32::from(self.hints.is_in_the_way(self.plain, value, register))
                + u32::from(!self.hints.suits(self.operands.function, self.plain, value, register))
        });
        let waits = run(first, self.width(pin)).any(|it| self.hints.is_busy(self.plain, it));
        (2 * nuisances.sum::<u32>() + u32::from(waits)).min(MOVE - 1)
    }

    /// Whether the values that must outlive the instruction all find a register beside the pins.
    fn leaves_room(&self, plan: &Plan) -> bool {
        let sources = self.operands.sources;
        let unpinned_dying = sources.iter().enumerate().filter(|&(at, source)| {
            let is_first = !sources[..at].iter().any(|earlier| earlier.source == source.source);
            let value = source.value().filter(|_| is_first && self.operands.has(source));
            value.is_some_and(|value| self.gives_way(value) && !self.is_pinned_source(value))
        });
        let only_results = plan
            .results
            .0
            .iter()
            .zip(plan.sources.0)
            .map(|(results, sources)| (results & !sources).count_ones());
        let only_results = only_results.sum::<u32>();
        only_results <= self.plain.free_count() + unpinned_dying.count() as u32
    }
}

/// The vector that starts at `first`, or nothing.
pub(super) fn vector_at(operands: &[Operand], first: Option<usize>) -> &[Operand] {
    first.map_or(&[], |first| &operands[first..][..operands[first].width.into()])
}

fn run(first: u32, width: usize) -> Range<u32> {
    first..first + width as u32
}
