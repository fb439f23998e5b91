//! Writes the steps that deliver one value, and finds the scratch place that they may need.
//!
//! A scratch place is a vacant destination, else a free place, else one that is borrowed: saved to a
//! free place, and restored only when a step names it or the copy ends.

use crate::graph::{Graph, NodeId, State};
use crate::{Error, Machine, Place, Source, Step};

/// How many places to look through for one to borrow that the rest of the copy leaves alone.
const BORROW_SEARCH: usize = 256;

#[derive(Debug)]
pub(crate) struct Buffers<C> {
    pub steps: Vec<Step<C>>,
    pub temporaries: Vec<Place>,
    /// Where the value that is being delivered can be read: its source, then a place for each class.
    holders: Vec<Source<C>>,
}

impl<C> Default for Buffers<C> {
    fn default() -> Self {
        Self { steps: Vec::new(), temporaries: Vec::new(), holders: Vec::new() }
    }
}

#[derive(Clone, Copy)]
struct Borrow {
    place: Place,
    saved_in: Place,
}

pub(crate) struct Emitter<'a, C, M> {
    pub graph: &'a mut Graph<C>,
    pub machine: &'a mut M,
    /// The place that holds a cycle open, and so cannot be a scratch place.
    pub keeper: Option<Place>,
    buffers: &'a mut Buffers<C>,
    borrow: Option<Borrow>,
}

impl<'a, C: Copy, M: Machine> Emitter<'a, C, M> {
    pub fn new(graph: &'a mut Graph<C>, buffers: &'a mut Buffers<C>, machine: &'a mut M) -> Self {
        buffers.steps.clear();
        buffers.temporaries.clear();
        Self { graph, machine, keeper: None, buffers, borrow: None }
    }

    fn cost(&self, to: u8, from: Source<C>) -> Option<u32> {
        match from {
            Source::Place(from) => self.machine.move_cost(to, from.class),
            Source::Constant(_) => self.machine.constant_cost(to),
        }
    }

    /// Whether a place of `class` can stand in for `value` on its way to a place of class `to`.
    fn keeps(&self, class: u8, value: Source<C>, to: u8) -> bool {
        self.machine.holds(class, if let Source::Place(from) = value { from.class } else { to })
    }

    /// The cost of a move, and if the machine lacks it, the class to go through.
    pub fn route(&self, to: u8, from: Source<C>) -> Option<(u32, Option<u8>)> {
        if let Some(cost) = self.cost(to, from) {
            return Some((cost, None));
        }
        let through =
            |via| Some((self.cost(via, from)? + self.machine.move_cost(to, via)?, Some(via)));
        let classes = 0..self.machine.classes();
        classes.filter(|&via| self.keeps(via, from, to)).filter_map(through).min()
    }

    /// The class of the scratch place that delivering `source` needs, if it needs one.
    pub fn scratch_class(&self, source: NodeId) -> Result<Option<u8>, Error> {
        let value = self.graph[source].what;
        let readers = || self.graph.readers(source).map(|reader| self.graph.place(reader));
        let mut holding = 0u64;
        for Place { class, .. } in readers() {
            let holds = self.cost(class, value).is_some() && self.keeps(class, value, class);
            holding |= u64::from(holds) << class;
        }
        for to in readers().filter(|to| self.cost(to.class, value).is_none()) {
            let serves = |class: u8| {
                holding >> class & 1 == 1 && self.machine.move_cost(to.class, class).is_some()
            };
            if !(0..self.machine.classes()).any(serves) {
                return Ok(self.route(to.class, value).ok_or(Error::NoRoute(to))?.1);
            }
        }
        Ok(None)
    }

    /// Writes the value of `source` to those of its readers that are vacant.
    pub fn deliver(&mut self, source: NodeId) -> Result<(), Error> {
        self.deliver_from(source, self.graph[source].what)
    }

    /// As [`Self::deliver`], for a value that now lies in `home`.
    pub fn deliver_from(&mut self, source: NodeId, home: Source<C>) -> Result<(), Error> {
        let value = self.graph[source].what;
        self.buffers.holders.clear();
        self.buffers.holders.push(home);
        let mut scratch: Option<Place> = None;
        // The readers that one move reaches go first, since they may serve the others.
        for may_use_scratch in [false, true] {
            let mut previous = None;
            while let Some(reader) = self.graph.reader_after(source, previous) {
                previous = Some(reader);
                if !matches!(self.graph[reader].state, State::Vacant(_)) {
                    continue;
                }
                let to = self.graph.place(reader);
                let loaded = scratch.map(Source::Place);
                if let Some(from) = self.cheapest_holder(to) {
                    self.push(Step::Move { to, from });
                } else if let Some(from) =
                    loaded.filter(|&from| self.cost(to.class, from).is_some())
                {
                    self.push_raw(to, from);
                } else if may_use_scratch {
                    scratch = self.transfer(to, home)?;
                } else {
                    continue;
                }
                self.graph.mark_written(reader);
                self.note_holder(to, value);
            }
        }
        Ok(())
    }

    fn cheapest_holder(&self, to: Place) -> Option<Source<C>> {
        let priced = |&from| Some((self.cost(to.class, from)?, from));
        let holders = self.buffers.holders.iter().filter_map(priced);
        holders.min_by_key(|&(cost, _)| cost).map(|(_, from)| from)
    }

    fn note_holder(&mut self, place: Place, value: Source<C>) {
        let same_class = |holder: &_| matches!(holder, Source::Place(p) if p.class == place.class);
        if !self.buffers.holders.iter().any(same_class)
            && self.keeps(place.class, value, place.class)
        {
            self.buffers.holders.push(Source::Place(place));
        }
    }

    /// Moves one value, through a scratch place if it must. Gives that place.
    pub fn transfer(&mut self, to: Place, from: Source<C>) -> Result<Option<Place>, Error> {
        let (_, via) = self.route(to.class, from).ok_or(Error::NoRoute(to))?;
        let Some(via) = via else {
            self.push(Step::Move { to, from });
            return Ok(None);
        };
        // Reading a borrowed place restores it, which must not happen between the two moves.
        self.restore_if_named([Source::Place(to), from]);
        let scratch = self.scratch(via, &[]).ok_or(Error::NoRoom(to))?;
        self.push_raw(scratch, from);
        self.push_raw(to, Source::Place(scratch));
        Ok(Some(scratch))
    }

    /// Appends a step that names places for the values that belong in them.
    pub fn push(&mut self, step: Step<C>) {
        self.restore_if_named(match step {
            Step::Move { to, from } => [Source::Place(to), from],
            Step::Swap(a, b) => [a, b].map(Source::Place),
        });
        self.buffers.steps.push(step);
    }

    /// Appends a move that may name the borrowed place as a scratch place.
    pub fn push_raw(&mut self, to: Place, from: Source<C>) {
        self.buffers.steps.push(Step::Move { to, from });
    }

    pub fn restore_if_named(&mut self, named: [Source<C>; 2]) {
        let Some(borrow) = self.borrow else { return };
        if named.iter().any(|name| matches!(name, Source::Place(p) if *p == borrow.place)) {
            self.restore_borrowed();
        }
    }

    pub fn restore_borrowed(&mut self) {
        if let Some(Borrow { place, saved_in }) = self.borrow.take() {
            self.push_raw(place, Source::Place(saved_in));
        }
    }

    /// A free place that has no job at the moment.
    pub fn free(&mut self, class: u8) -> Option<Place> {
        let taken = [self.keeper, self.borrow.map(|borrow| borrow.saved_in)];
        (0..).map_while(|nth| self.machine.free(class, nth)).find(|&p| !taken.contains(&Some(p)))
    }

    pub fn note_temporary(&mut self, place: Place) {
        if !self.buffers.temporaries.contains(&place) {
            self.buffers.temporaries.push(place);
        }
    }

    pub fn borrowed(&self, class: u8) -> Option<Place> {
        self.borrow.map(|borrow| borrow.place).filter(|place| place.class == class)
    }

    fn vacant_or_borrowed(&self, class: u8) -> Option<Place> {
        let vacant = self.graph.vacant(class).iter().map(|&id| self.graph.place(id));
        vacant.chain(self.borrowed(class)).find(|&place| Some(place) != self.keeper)
    }

    /// Whether a scratch place can be had at no cost.
    pub fn has_scratch(&mut self, class: u8) -> bool {
        self.vacant_or_borrowed(class).is_some() || self.free(class).is_some()
    }

    /// The cheapest free place in which to save one of `class`, with the cost there and back.
    pub fn saving_place(&mut self, class: u8) -> Option<(u32, Place)> {
        let classes = 0..self.machine.classes();
        let priced = |other: u8| {
            let machine = &self.machine;
            let cost = machine.move_cost(other, class)? + machine.move_cost(class, other)?;
            machine.holds(other, class).then_some(())?;
            Some((cost, self.free(other)?))
        };
        classes.filter_map(priced).min()
    }

    /// A place to use until the next step that is not raw. None of `avoid` is borrowed for it.
    pub fn scratch(&mut self, class: u8, avoid: &[Place]) -> Option<Place> {
        if let Some(place) = self.vacant_or_borrowed(class) {
            return Some(place);
        }
        if let Some(place) = self.free(class) {
            self.note_temporary(place);
            return Some(place);
        }
        self.restore_borrowed();
        let (_, saved_in) = self.saving_place(class)?;
        let candidates = (0..BORROW_SEARCH).map_while(|nth| self.machine.borrowable(class, nth));
        let mut candidates = candidates.filter(|p| Some(*p) != self.keeper && !avoid.contains(p));
        let place = candidates
            .clone()
            .find(|&p| !self.graph.is_pending(p))
            .or_else(|| candidates.next())?;
        self.note_temporary(saved_in);
        self.push_raw(saved_in, Source::Place(place));
        self.borrow = Some(Borrow { place, saved_in });
        Some(place)
    }
}
