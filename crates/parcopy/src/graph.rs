//! The copies as a graph, with how far each has come.
//!
//! There is a node for each place and for each constant. A node has at most one source, so the graph
//! is made of trees, each hanging from a root or from a cycle.

use std::ops::{Index, IndexMut};

use crate::{Error, Place, Source};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct NodeId(u32);

/// What a node's place holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum State {
    /// What it held at the start.
    Original,
    /// Nothing that is needed. It is at this position in its class's list of vacant places.
    Vacant(u32),
    /// What it is to hold at the end.
    Written,
}

#[derive(Debug)]
pub(crate) struct Node<C> {
    pub what: Source<C>,
    pub source: Option<NodeId>,
    pub state: State,
    /// The number of the cycle that it is on, once that is found.
    pub cycle: Option<u32>,
    first_reader: Option<NodeId>,
    next_reader: Option<NodeId>,
    /// Readers that still hold their original value.
    blocked_readers: u32,
}

#[derive(Debug)]
pub(crate) struct Graph<C> {
    nodes: Vec<Node<C>>,
    /// By class, then by index.
    node_of: Vec<Vec<Option<NodeId>>>,
    /// By class.
    vacant: Vec<Vec<NodeId>>,
}

impl<C> Default for Graph<C> {
    fn default() -> Self {
        Self { nodes: Vec::new(), node_of: Vec::new(), vacant: Vec::new() }
    }
}

impl<C: Copy> Graph<C> {
    pub fn build(&mut self, copies: &[(Place, Source<C>)], classes: u8) -> Result<(), Error> {
        self.clear(classes.into());
        for &(to, from) in copies {
            let reader = self.intern(Source::Place(to));
            let source = self.intern(from);
            if self[reader].source.is_some() || self[reader].state == State::Written {
                return Err(Error::WrittenTwice(to));
            } else if reader == source {
                self[reader].state = State::Written;
            } else {
                self[reader].source = Some(source);
                self[reader].next_reader = self[source].first_reader.replace(reader);
                self[source].blocked_readers += 1;
            }
        }
        for id in self.ids() {
            if self[id].first_reader.is_none() {
                self.vacate(id);
            }
        }
        Ok(())
    }

    fn clear(&mut self, classes: usize) {
        for node in self.nodes.drain(..) {
            if let Source::Place(place) = node.what {
                self.node_of[usize::from(place.class)][place.index as usize] = None;
            }
        }
        self.node_of.resize_with(classes, Vec::new);
        self.vacant.resize_with(classes, Vec::new);
        self.vacant.iter_mut().for_each(Vec::clear);
    }

    fn intern(&mut self, what: Source<C>) -> NodeId {
        let new = NodeId(self.nodes.len() as u32);
        if let Source::Place(Place { class, index }) = what {
            let table = &mut self.node_of[usize::from(class)];
            table.resize(table.len().max(index as usize + 1), None);
            let id = *table[index as usize].get_or_insert(new);
            if id != new {
                return id;
            }
        }
        self.nodes.push(Node {
            what,
            source: None,
            state: State::Original,
            cycle: None,
            first_reader: None,
            next_reader: None,
            blocked_readers: 0,
        });
        new
    }

    pub fn ids(&self) -> impl Iterator<Item = NodeId> + use<C> {
        (0..self.nodes.len() as u32).map(NodeId)
    }

    /// The place of a node that is known to be no constant.
    pub fn place(&self, id: NodeId) -> Place {
        match self[id].what {
            Source::Place(place) => place,
            Source::Constant(_) => unreachable!("a constant is never a destination"),
        }
    }

    /// The destinations that get the node's original value.
    pub fn readers(&self, id: NodeId) -> impl Iterator<Item = NodeId> {
        std::iter::successors(self[id].first_reader, |&reader| self[reader].next_reader)
    }

    /// Steps through [`Self::readers`] without keeping the graph borrowed.
    pub fn reader_after(&self, id: NodeId, previous: Option<NodeId>) -> Option<NodeId> {
        previous.map_or(self[id].first_reader, |reader| self[reader].next_reader)
    }

    /// Whether the node has readers, and all of them may be overwritten.
    pub fn is_ready(&self, id: NodeId) -> bool {
        self[id].first_reader.is_some() && self[id].blocked_readers == 0
    }

    /// Whether some copy still has to read or write the place.
    pub fn is_pending(&self, place: Place) -> bool {
        let id = self.node_of[usize::from(place.class)].get(place.index as usize);
        id.copied().flatten().is_some_and(|id| match self[id].source {
            Some(_) => self[id].state != State::Written,
            None => self[id].first_reader.is_some_and(|first| self[first].state != State::Written),
        })
    }

    /// Notes that the node's place need not keep its original value. Gives its source, if it has one.
    pub fn vacate(&mut self, id: NodeId) -> Option<NodeId> {
        let source = self[id].source?;
        let class = usize::from(self.place(id).class);
        self[id].state = State::Vacant(self.vacant[class].len() as u32);
        self.vacant[class].push(id);
        self[source].blocked_readers -= 1;
        Some(source)
    }

    pub fn mark_written(&mut self, id: NodeId) {
        if let State::Vacant(position) = self[id].state {
            let class = usize::from(self.place(id).class);
            self.vacant[class].swap_remove(position as usize);
            if let Some(&moved) = self.vacant[class].get(position as usize) {
                self[moved].state = State::Vacant(position);
            }
        }
        self[id].state = State::Written;
    }

    pub fn vacant(&self, class: u8) -> &[NodeId] {
        &self.vacant[usize::from(class)]
    }
}

impl<C> Index<NodeId> for Graph<C> {
    type Output = Node<C>;

    fn index(&self, id: NodeId) -> &Node<C> {
        &self.nodes[id.0 as usize]
    }
}

impl<C> IndexMut<NodeId> for Graph<C> {
    fn index_mut(&mut self, id: NodeId) -> &mut Node<C> {
        &mut self.nodes[id.0 as usize]
    }
}
