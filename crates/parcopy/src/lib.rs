//! Orders a parallel copy into moves, given which moves are legal and what they cost.
//!
//! Internal to sassafras. It sees places only, never IR or encodings.
//!
//! A source is *delivered* to all its destinations at once, as soon as none of them holds a value
//! that is still needed. Its own place is then vacant, which may let the next source go. What is left
//! forms cycles, and each is opened where that costs least (`cycle`). A move that the machine lacks
//! goes through a scratch place (`emit`). Vacant destinations serve as temporaries before free
//! places do, so sources that nothing overwrites are delivered last.
//!
//! Requires: no place is a destination twice.
//! Ensures: each destination holds its source's old value, and every other place that is not free
//! holds its own. Time is linear in the number of copies.
//!
//! A search over all sequences finds none cheaper for the small copies within one class, or among
//! registers and slots with two free registers. Where a register must be borrowed, it can find one that
//! is cheaper by a save and a restore.

mod cycle;
mod emit;
mod graph;

use emit::Emitter;
use graph::{Graph, NodeId};

/// A register or a slot.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Place {
    pub class: u8,
    /// Tables are indexed by it, so numbering should be dense.
    pub index: u32,
}

/// What a copy reads. Constants are opaque: two of them never count as the same.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Source<C> {
    Place(Place),
    Constant(C),
}

/// One step of the result.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Step<C> {
    Move { to: Place, from: Source<C> },
    Swap(Place, Place),
}

/// What the target can do. No answer may change during a call of [`Sequencer::sequence`].
pub trait Machine {
    /// How many classes there are: at most 64.
    fn classes(&self) -> u8;
    /// `None` if there is no such move.
    fn move_cost(&self, to: u8, from: u8) -> Option<u32>;
    fn constant_cost(&self, to: u8) -> Option<u32>;
    /// The cost of swapping in place, with no temporary.
    fn swap_cost(&self, class: u8) -> Option<u32>;
    /// Whether a temporary of the one class keeps a value of the other whole.
    fn holds(&self, temporary: u8, value: u8) -> bool;
    /// The `nth` place that holds nothing live and is not in the copy. Being asked for does not
    /// make it used: [`Sequence::temporaries`] says which were.
    fn free(&mut self, class: u8, nth: usize) -> Option<Place>;
    /// The `nth` place of the class at all, to be saved and restored.
    fn borrowable(&self, class: u8, nth: usize) -> Option<Place>;
}

/// Why a copy cannot be ordered.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    #[error("place {} of class {} is written twice", .0.index, .0.class)]
    WrittenTwice(Place),
    #[error("no move or pair of moves leads to place {} of class {}", .0.index, .0.class)]
    NoRoute(Place),
    #[error("the copy to place {} of class {} needs a temporary", .0.index, .0.class)]
    NoRoom(Place),
}

/// A parallel copy as steps.
#[derive(Clone, Copy, Debug)]
pub struct Sequence<'a, C> {
    pub steps: &'a [Step<C>],
    /// The free places that the steps write, each once.
    pub temporaries: &'a [Place],
}

/// The buffers for ordering copies. Once warm, a call allocates nothing.
#[derive(Debug)]
pub struct Sequencer<C> {
    graph: Graph<C>,
    buffers: emit::Buffers<C>,
    queues: Queues,
    rings: cycle::Buffers,
}

impl<C> Default for Sequencer<C> {
    fn default() -> Self {
        Self {
            graph: Graph::default(),
            buffers: emit::Buffers::default(),
            queues: Queues::default(),
            rings: cycle::Buffers::default(),
        }
    }
}

impl<C: Copy> Sequencer<C> {
    /// Orders `copies`, each a destination with its source.
    pub fn sequence(
        &mut self,
        copies: &[(Place, Source<C>)],
        machine: &mut impl Machine,
    ) -> Result<Sequence<'_, C>, Error> {
        self.graph.build(copies, machine.classes())?;
        let mut emitter = Emitter::new(&mut self.graph, &mut self.buffers, machine);
        let queues = &mut self.queues;
        queues.clear();
        for source in emitter.graph.ids() {
            queues.offer(&emitter, source)?;
        }
        queues.drain(&mut emitter, false)?;
        cycle::resolve_all(&mut emitter, &mut self.rings)?;
        queues.drain(&mut emitter, true)?;
        emitter.restore_borrowed();
        Ok(Sequence { steps: &self.buffers.steps, temporaries: &self.buffers.temporaries })
    }
}

/// The sources that are ready to be delivered. A root is one that nothing overwrites.
#[derive(Debug, Default)]
struct Queues {
    direct: Vec<NodeId>,
    direct_roots: Vec<NodeId>,
    /// With the class of the scratch place that each needs.
    indirect: Vec<(NodeId, u8)>,
    indirect_roots: Vec<(NodeId, u8)>,
}

impl Queues {
    fn clear(&mut self) {
        self.direct.clear();
        self.direct_roots.clear();
        self.indirect.clear();
        self.indirect_roots.clear();
    }

    fn offer<C: Copy>(
        &mut self,
        emitter: &Emitter<'_, C, impl Machine>,
        source: NodeId,
    ) -> Result<(), Error> {
        if emitter.graph.is_ready(source) {
            match (emitter.scratch_class(source)?, emitter.graph[source].source.is_none()) {
                (None, false) => self.direct.push(source),
                (None, true) => self.direct_roots.push(source),
                (Some(class), false) => self.indirect.push((source, class)),
                (Some(class), true) => self.indirect_roots.push((source, class)),
            }
        }
        Ok(())
    }

    /// Delivers what is ready or becomes so. A source that needs a scratch place goes as soon as
    /// one is at hand, and borrows one only when nothing else can go.
    fn drain<C: Copy>(
        &mut self,
        emitter: &mut Emitter<'_, C, impl Machine>,
        all_roots: bool,
    ) -> Result<(), Error> {
        loop {
            let mut served = |waiting: &mut (NodeId, u8)| emitter.has_scratch(waiting.1);
            let source_of = |(source, _)| source;
            let next = (self.indirect.pop_if(&mut served).map(source_of))
                .or_else(|| self.indirect_roots.pop_if(&mut served).map(source_of))
                .or_else(|| self.direct.pop())
                .or_else(|| self.indirect.pop().map(source_of))
                .or_else(|| self.indirect_roots.pop_if(|_| all_roots).map(source_of))
                .or_else(|| self.direct_roots.pop_if(|_| all_roots));
            let Some(source) = next else { return Ok(()) };
            emitter.deliver(source)?;
            if let Some(unblocked) = emitter.graph.vacate(source) {
                self.offer(emitter, unblocked)?;
            }
        }
    }
}
