//! Resolves the cycles that are left when no source is ready.
//!
//! A cycle is opened by putting one of its values in a *keeper*: a destination that gets the value
//! anyway, a vacant destination of another copy, or a free place. Every choice of value and keeper is
//! priced, so a move that needs a scratch place in any case opens its cycle for nothing. Where that
//! is dearer than swapping, or no keeper is to be had, one value is carried around by exchanges.

use crate::emit::Emitter;
use crate::graph::{NodeId, State};
use crate::{Error, Machine, Place, Source, Step};

#[derive(Debug, Default)]
pub(crate) struct Buffers {
    /// The nodes of all cycles. Within a cycle each reads the next, and the last reads the first.
    nodes: Vec<NodeId>,
    cycles: Vec<Cycle>,
}

#[derive(Clone, Copy, Debug)]
struct Cycle {
    start: usize,
    end: usize,
    fans_out: bool,
}

#[derive(Clone, Copy)]
enum Keeper {
    /// A reader of the kept value.
    Reader(NodeId),
    Vacant(Place),
    Free(Place),
}

/// A way to open a cycle: the value at this position in it goes to the keeper.
#[derive(Clone, Copy)]
struct Opening {
    position: usize,
    keeper: Keeper,
    /// What the moves along the cycle then cost.
    cost: u64,
}

/// What the moves along a cycle cost if each could simply be made.
#[derive(Default)]
struct Survey {
    cost: u64,
    /// How many of its values need a scratch place, and of which class.
    indirect: usize,
    via: Option<u8>,
}

pub(crate) fn resolve_all<C: Copy>(
    emitter: &mut Emitter<'_, C, impl Machine>,
    buffers: &mut Buffers,
) -> Result<(), Error> {
    buffers.nodes.clear();
    buffers.cycles.clear();
    let graph = &mut *emitter.graph;
    for first in graph.ids() {
        let (start, mut fans_out, mut id) = (buffers.nodes.len(), false, first);
        while let (Some(source), State::Original, None) =
            (graph[id].source, graph[id].state, graph[id].cycle)
        {
            graph[id].cycle = Some(buffers.cycles.len() as u32);
            fans_out |= graph.readers(id).nth(1).is_some();
            buffers.nodes.push(id);
            id = source;
        }
        if buffers.nodes.len() > start {
            buffers.cycles.push(Cycle { start, end: buffers.nodes.len(), fans_out });
        }
    }
    // A cycle that fans out has vacant destinations, which those that do not can use first.
    for fans_out in [false, true] {
        for cycle in buffers.cycles.iter().filter(|cycle| cycle.fans_out == fans_out) {
            emitter.resolve(&buffers.nodes[cycle.start..cycle.end])?;
        }
    }
    Ok(())
}

/// The node that reads the one at `position`.
fn reader_of(ring: &[NodeId], position: usize) -> NodeId {
    ring[(position + ring.len() - 1) % ring.len()]
}

impl<C: Copy, M: Machine> Emitter<'_, C, M> {
    fn resolve(&mut self, ring: &[NodeId]) -> Result<(), Error> {
        let class = self.graph.place(ring[0]).class;
        let one_class = ring.iter().all(|&id| self.graph.place(id).class == class);
        let swap = self.machine.swap_cost(class).filter(|_| one_class);
        let swaps = swap.map(|cost| u64::from(cost) * (ring.len() as u64 - 1));
        match self.best_opening(ring)? {
            Some(opening) if swaps.is_none_or(|swaps| opening.cost < swaps) => {
                self.open_and_rotate(ring, opening)
            }
            _ => self.rotate_by_exchanges(ring),
        }
    }

    /// The cost of the cycle's move from `position`, and the class of scratch place that its value needs.
    fn edge(&self, ring: &[NodeId], position: usize) -> Result<(u64, Option<u8>), Error> {
        let (to, source) = (self.graph.place(reader_of(ring, position)), ring[position]);
        let (mut cost, via) =
            self.route(to.class, self.graph[source].what).ok_or(Error::NoRoute(to))?;
        let mut readers = self.graph.readers(source).map(|reader| self.graph.place(reader).class);
        if let Some(via) = via.filter(|&via| readers.any(|class| class == via)) {
            cost = self.machine.move_cost(to.class, via).unwrap_or(cost);
        }
        Ok((cost.into(), self.scratch_class(source)?))
    }

    fn best_opening(&mut self, ring: &[NodeId]) -> Result<Option<Opening>, Error> {
        let mut survey = Survey::default();
        for position in 0..ring.len() {
            let (cost, via) = self.edge(ring, position)?;
            survey.cost += cost;
            survey.indirect += usize::from(via.is_some());
            survey.via = survey.via.or(via);
        }
        let mut best: Option<Opening> = None;
        for class in 0..self.machine.classes() {
            let temporary = self.spare(ring[0], class);
            for position in 0..ring.len() {
                let is_sibling = |&reader: &NodeId| {
                    reader != reader_of(ring, position) && self.graph.place(reader).class == class
                };
                let sibling = self.graph.readers(ring[position]).find(is_sibling);
                let Some(keeper) = sibling.map(Keeper::Reader).or(temporary) else { continue };
                let cost = self.price(ring, position, keeper, &survey);
                if let Some(cost) = cost.filter(|&cost| best.is_none_or(|best| cost < best.cost)) {
                    best = Some(Opening { position, keeper, cost });
                }
            }
        }
        Ok(best)
    }

    /// A place that nothing writes while the cycle of `member` is open.
    fn spare(&mut self, member: NodeId, class: u8) -> Option<Keeper> {
        let graph = &*self.graph;
        let is_elsewhere = |&&id: &&NodeId| {
            graph[id].source.is_some_and(|source| graph[source].cycle != graph[member].cycle)
        };
        let mut places = graph.vacant(class).iter().filter(is_elsewhere).map(|&id| graph.place(id));
        let vacant = places.find(|&place| Some(place) != self.keeper);
        vacant.map(Keeper::Vacant).or_else(|| self.free(class).map(Keeper::Free))
    }

    fn place_of(&self, keeper: Keeper) -> Place {
        match keeper {
            Keeper::Reader(id) => self.graph.place(id),
            Keeper::Vacant(place) | Keeper::Free(place) => place,
        }
    }

    /// [`Opening::cost`], or `None` if the opening cannot work.
    fn price(
        &mut self,
        ring: &[NodeId],
        position: usize,
        keeper: Keeper,
        survey: &Survey,
    ) -> Option<u64> {
        let (from, kept) = (self.graph.place(ring[position]), self.place_of(keeper));
        self.machine.holds(kept.class, from.class).then_some(())?;
        let to = self.graph.place(reader_of(ring, position));
        let (there, via_there) = self.route(kept.class, Source::Place(from))?;
        let (back, via_back) = self.route(to.class, Source::Place(kept))?;
        let (replaced, via_replaced) = self.edge(ring, position).ok()?;
        let there = if matches!(keeper, Keeper::Reader(_)) { 0 } else { there };

        let mut via = via_there.or(via_back);
        for reader in self.graph.readers(ring[position]) {
            let class = self.graph.place(reader).class;
            if self.graph.place(reader) != kept {
                via = via.or(self.route(class, Source::Place(kept))?.1);
            }
        }
        let others_need_scratch = survey.indirect > usize::from(via_replaced.is_some());
        let via = via.or(survey.via.filter(|_| others_need_scratch));
        self.keeper = Some(kept);
        let scratch = via.map_or(Some(0), |via| self.scratch_price(ring[0], via));
        self.keeper = None;
        Some(survey.cost - replaced + u64::from(there + back + scratch?))
    }

    /// What it costs to have a scratch place for as long as the cycle of `member` is open.
    fn scratch_price(&mut self, member: NodeId, class: u8) -> Option<u32> {
        if self.spare(member, class).is_some() || self.borrowed(class).is_some() {
            return Some(0);
        }
        self.borrowable_but(class, self.keeper)?;
        self.saving_place(class).map(|(cost, _)| cost)
    }

    fn borrowable_but(&self, class: u8, taken: Option<Place>) -> Option<Place> {
        (0..2).filter_map(|nth| self.machine.borrowable(class, nth)).find(|&p| Some(p) != taken)
    }

    fn open_and_rotate(&mut self, ring: &[NodeId], opening: Opening) -> Result<(), Error> {
        let (opened, kept) = (ring[opening.position], self.place_of(opening.keeper));
        self.keeper = Some(kept);
        self.transfer(kept, self.graph[opened].what)?;
        match opening.keeper {
            Keeper::Reader(id) => self.graph.mark_written(id),
            Keeper::Vacant(_) => {}
            Keeper::Free(place) => self.note_temporary(place),
        }
        self.graph.vacate(opened);
        for &source in ring[opening.position + 1..].iter().chain(&ring[..opening.position]) {
            self.deliver(source)?;
            self.graph.vacate(source);
        }
        self.deliver_from(opened, Source::Place(kept))?;
        self.keeper = None;
        Ok(())
    }

    /// Carries the first node's value along the cycle. Each exchange leaves one place finished.
    fn rotate_by_exchanges(&mut self, ring: &[NodeId]) -> Result<(), Error> {
        ring.iter().try_for_each(|&source| self.deliver(source))?;
        let carried = self.graph.place(ring[0]);
        for pair in ring.windows(2) {
            let [a, b] = [pair[0], pair[1]].map(|id| self.graph.place(id));
            if !self.machine.holds(b.class, carried.class) {
                return Err(Error::NoRoom(a));
            }
            self.exchange(a, b).ok_or(Error::NoRoom(a))?;
        }
        ring.iter().for_each(|&id| self.graph.mark_written(id));
        Ok(())
    }

    /// Swaps two places with one scratch place at most.
    fn exchange(&mut self, a: Place, b: Place) -> Option<()> {
        if a.class == b.class && self.machine.swap_cost(a.class).is_some() {
            self.push(Step::Swap(a, b));
            return Some(());
        }
        let Some(via) = self.route(a.class, Source::Place(b))?.1 else {
            let (outer, inner) = if self.moves_within(a.class) { (b, a) } else { (a, b) };
            return self.exchange_with_hub(outer, inner);
        };
        // Neither reaches the other, so a live place of the class between them carries the values.
        self.machine.holds(a.class, via).then_some(())?;
        let scratch = self.scratch(via, &[])?;
        let hub = self.borrowable_but(via, Some(scratch))?;
        [a, b, a].into_iter().try_for_each(|outer| self.exchange_with_hub(outer, hub))
    }

    fn moves_within(&self, class: u8) -> bool {
        self.machine.move_cost(class, class).is_some()
    }

    /// Swaps two places through a scratch place of the class of `hub`.
    fn exchange_with_hub(&mut self, outer: Place, hub: Place) -> Option<()> {
        self.machine.move_cost(outer.class, hub.class)?;
        self.machine.move_cost(hub.class, outer.class)?;
        (self.moves_within(hub.class) && self.machine.holds(hub.class, outer.class))
            .then_some(())?;
        self.restore_if_named([outer, hub].map(Source::Place));
        let scratch = self.scratch(hub.class, &[outer, hub]).filter(|&place| place != hub)?;
        for (to, from) in [(scratch, outer), (outer, hub), (hub, scratch)] {
            self.push_raw(to, Source::Place(from));
        }
        Some(())
    }
}
