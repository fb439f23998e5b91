//! Decides where each home is written, and writes it.
//!
//! A value *departs* where it loses its register while its home may not hold it yet. A value that has
//! been reloaded is in its home already, and is never stored again. One store in a block that
//! dominates all departures serves them all. The coldest such block is taken, unless a store at each
//! departure is cheaper still. Either way, every lane that reloads has stored.
//!
//! A store goes up to the instruction that last touched its value, which frees the register early.

use sassafras_ir::{Block, Function, IdVec, Lists, Op, Value};

use super::homes::Homes;
use crate::insert::insert_all;
use crate::{Analyses, Event, Tally};

/// A place between instructions: before the one at `index` in the rewritten block.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Site {
    pub block: Block,
    pub index: u32,
}

impl Site {
    pub fn new(block: Block, index: usize) -> Self {
        Self { block, index: index as u32 }
    }
}

#[derive(Clone, Copy)]
struct Store {
    index: u32,
    value: Value,
    to: Value,
}

pub(super) struct Stores {
    /// Just after each value's definition.
    definitions: IdVec<Value, Option<Site>>,
    departures: Vec<(Value, Site)>,
    stores: Vec<(Block, Store)>,
}

impl Stores {
    pub fn new(function: &Function) -> Self {
        Self {
            definitions: IdVec::filled(function.values.len(), None),
            departures: Vec::new(),
            stores: Vec::new(),
        }
    }

    pub fn defined(&mut self, value: Value, site: Site) {
        self.definitions[value] = Some(site);
    }

    pub fn departed(&mut self, value: Value, site: Site) {
        self.departures.push((value, site));
    }

    /// Asks for a copy of `value` in `to`, at or before `site`.
    pub fn add(&mut self, value: Value, to: Value, site: Site) {
        self.stores.push((site.block, Store { index: site.index, value, to }));
    }

    /// Without `sinks`, each home is written where its value is defined.
    pub fn insert(
        mut self,
        function: &mut Function,
        analyses: &Analyses,
        homes: &Homes,
        sinks: bool,
        tally: &mut Tally,
    ) {
        let departures = Lists::group(self.definitions.len(), &self.departures);
        for value in self.definitions.ids() {
            let Some((home, definition)) = homes.existing(value).zip(self.definitions[value])
            else {
                continue;
            };
            let departures = &departures[value];
            if !sinks || departures.is_empty() {
                self.add(value, home, definition);
                continue;
            }
            let frequency = |site: &Site| analyses.frequencies.of(site.block);
            let single = coldest_dominator(function, analyses, definition, departures);
            let sites = if departures.iter().map(frequency).sum::<f64>() < frequency(&single) {
                departures
            } else {
                &[single]
            };
            tally.add(Event::StoreSunk, usize::from(sites[0].block != definition.block));
            sites.iter().for_each(|&site| self.add(value, home, site));
        }

        self.stores.sort_by_key(|(_, store)| store.index);
        let stores = Lists::group(function.blocks.len(), &self.stores);
        let mut waiting = Waiting::default();
        for block in function.blocks.ids().filter(|&block| !stores[block].is_empty()) {
            insert_in_block(function, block, &stores[block], &mut waiting);
        }
    }
}

/// The site that runs least among those that come before all `departures` on every path. Of equals
/// it is the earliest, which frees the register soonest.
fn coldest_dominator(
    function: &Function,
    analyses: &Analyses,
    definition: Site,
    departures: &[Site],
) -> Site {
    let dominators = &analyses.flow.dominators;
    let upward = |from: Block| {
        std::iter::successors(Some(from), |&block| {
            dominators.parent(block).filter(|_| block != definition.block)
        })
    };
    let common = departures.iter().fold(departures[0].block, |common, site| {
        upward(common)
            .find(|&block| dominators.dominates(block, site.block))
            .expect("a definition dominates its value's life")
    });
    let frequency = |block| analyses.frequencies.of(block);
    let block = upward(common)
        .fold(common, |best, block| if frequency(block) <= frequency(best) { block } else { best });
    let own_departures = departures.iter().filter(|site| site.block == block).copied();
    own_departures.min().unwrap_or(Site::new(block, function.blocks[block].insts.len() - 1))
}

/// The stores that a backward walk has passed the sites of, and not yet written.
#[derive(Default)]
struct Waiting {
    /// For each value: its latest store in `stores`.
    latest: IdVec<Value, Option<u32>>,
    /// Where each goes, with its value's store before it.
    stores: Vec<(Value, Option<u32>)>,
}

impl Waiting {
    fn add(&mut self, store: &Store) {
        self.latest.grow_to(store.value, None);
        let before = self.latest[store.value].replace(self.stores.len() as u32);
        self.stores.push((store.to, before));
    }

    /// Appends what `write` makes of the home of each store of `value`, in the order that they came.
    fn take<T>(&mut self, value: Value, out: &mut Vec<T>, mut write: impl FnMut(Value) -> T) {
        let Some(&Some(latest)) = self.latest.get(value) else { return };
        self.latest[value] = None;
        let (first, store) = (out.len(), |at: u32| self.stores[at as usize]);
        let stores = std::iter::successors(Some(store(latest)), |&(_, before)| before.map(store));
        out.extend(stores.map(|(to, _)| write(to)));
        out[first..].reverse();
    }
}

/// Walks backward. A store waits from its site up to the next instruction that touches its value.
fn insert_in_block(function: &mut Function, block: Block, stores: &[Store], waiting: &mut Waiting) {
    let mut insts = std::mem::take(&mut function.blocks[block].insts);
    let mut added = Vec::with_capacity(stores.len());
    let mut ahead = stores.iter().rev().peekable();
    for (index, inst) in (0..insts.len() as u32).zip(&insts).rev() {
        while let Some(store) = ahead.next_if(|store| store.index > index) {
            waiting.add(store);
        }
        let operands = inst.result_range().chain(inst.source_range()).rev();
        for at in operands.filter(|_| !matches!(inst.op, Op::Jump(_))) {
            if let Some(value) = function.operands[at].value() {
                waiting
                    .take(value, &mut added, |to| (index + 1, function.copy(to, value, inst.pos)));
            }
        }
    }
    stores[..ahead.len()].iter().for_each(|store| waiting.add(store));
    for value in stores.iter().rev().map(|store| store.value) {
        waiting.take(value, &mut added, |to| (0, function.copy(to, value, insts[0].pos)));
    }
    waiting.stores.clear();
    added.reverse();
    insert_all(&mut insts, &mut added);
    function.blocks[block].insts = insts;
}
