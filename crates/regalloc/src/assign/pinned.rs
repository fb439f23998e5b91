//! The pinned allocator: it borrows a file's plain allocator for one instruction and does all of
//! the vector work.
//!
//! It gathers the sources into the ranges of a [`Plan`] and evicts what is in the way of those and
//! of the results. Finishing consumes it, finds the evicted values new registers, and yields one
//! parallel copy. While it lives, nothing else can allocate in the file.

use sassafras_ir::{Place, Value};

use super::hints::Hints;
use super::plain::Plain;
use super::plan::{Conflict, Plan, Planner, vector_at};
use crate::demand::Operands;

/// A value that has lost its register.
#[derive(Clone, Copy)]
pub(super) struct Evicted {
    value: Value,
    from: u32,
}

/// Buffers that are reused from instruction to instruction.
#[derive(Default)]
pub(super) struct Scratch {
    pub plan: Plan,
    evicted: Vec<Evicted>,
    /// The sources whose registers a result may take.
    giving_way: Vec<Value>,
}

pub(super) struct Pinned<'a> {
    plain: &'a mut Plain,
    operands: Operands<'a>,
    hints: &'a Hints,
    scratch: &'a mut Scratch,
}

impl<'a> Pinned<'a> {
    /// Plans the instruction, and clears the planned registers of all that does not belong there.
    pub fn new(
        plain: &'a mut Plain,
        operands: Operands<'a>,
        hints: &'a Hints,
        dies: &dyn Fn(usize) -> bool,
        scratch: &'a mut Scratch,
    ) -> Result<Self, Conflict> {
        let planner = Planner { operands, plain, hints, dies };
        planner.plan(&mut scratch.plan)?;
        scratch.giving_way.clear();
        let sources = operands.sources.iter().filter_map(|source| source.value());
        scratch.giving_way.extend(sources.filter(|&value| planner.gives_way(value)));
        let mut pinned = Self { plain, operands, hints, scratch };
        pinned.evict_obstacles();
        Ok(pinned)
    }

    fn evict_obstacles(&mut self) {
        let Scratch { plan, evicted, giving_way } = &mut *self.scratch;
        let mut evict = |plain: &mut Plain, value: Value| {
            evicted.extend(plain.find(value).map(|from| Evicted { value, from }));
            plain.release(value);
        };
        for pin in &plan.pins {
            for (register, source) in
                (pin.first..).zip(vector_at(self.operands.sources, pin.source))
            {
                let holder = self.plain.holder(register);
                if holder != source.value() {
                    holder
                        .into_iter()
                        .chain(source.value())
                        .for_each(|value| evict(self.plain, value));
                }
            }
            for (register, _) in (pin.first..).zip(vector_at(self.operands.results, pin.result)) {
                if let Some(holder) =
                    self.plain.holder(register).filter(|holder| !giving_way.contains(holder))
                {
                    evict(self.plain, holder);
                }
            }
        }
    }

    /// Puts every evicted value somewhere, and adds the moves, as `(to, from)`, to `copy`.
    ///
    /// Afterwards the planned result registers are free, or hold sources that die.
    pub fn finish(self, copy: &mut Vec<(Place, Place)>) {
        let Self { plain, operands, hints, scratch: Scratch { plan, evicted, giving_way } } = self;
        if evicted.is_empty() {
            return;
        }
        for pin in &plan.pins {
            let sources =
                vector_at(operands.sources, pin.source).iter().filter_map(|source| source.value());
            for (register, value) in (pin.first..).zip(sources) {
                if plain.find(value).is_none() {
                    plain.put(value, register);
                }
            }
        }
        // Values that live on go first: only the dying ones can shelter under a result.
        evicted.sort_by_key(|evicted| giving_way.contains(&evicted.value));
        let outside_results = |register| !plan.results.contains(register);
        let mut next = 0;
        while let Some(&Evicted { value, from }) = evicted.get(next) {
            next += 1;
            let to = plain.find(value).unwrap_or_else(|| {
                let dies = giving_way.contains(&value);
                let free = hints.choose(operands.function, plain, value, |register| {
                    dies || outside_results(register)
                });
                let to = free.unwrap_or_else(|| {
                    let mut dying = giving_way
                        .iter()
                        .filter_map(|&value| Some(Evicted { value, from: plain.find(value)? }));
                    let displaced = dying.find(|dying| {
                        outside_results(dying.from) && !plan.sources.contains(dying.from)
                    });
                    let displaced = displaced.expect("pressure is within the limit");
                    plain.release(displaced.value);
                    evicted.push(displaced);
                    displaced.from
                });
                plain.put(value, to);
                to
            });
            copy.push((plain.place(to), plain.place(from)));
        }
        evicted.clear();
    }
}
