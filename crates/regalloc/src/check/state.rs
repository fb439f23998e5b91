//! What the checker knows about each place.

use std::ops::Range;

use rustc_hash::{FxHashMap, FxHashSet};
use sassafras_ir::{Place, Source};

/// Something that a place is known to hold.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Symbol {
    /// A value of the original function, once copies are seen through, or a constant.
    Whole(Source),
    /// A predicate, in this bit.
    Bit(Source, u8),
    /// Zero, from this bit up.
    ClearFrom(u8),
}

impl Symbol {
    pub fn source(self) -> Option<Source> {
        match self {
            Self::Whole(source) | Self::Bit(source, _) => Some(source),
            Self::ClearFrom(_) => None,
        }
    }

    pub fn renamed(self, name: Source) -> Self {
        if let Self::Bit(_, bit) = self { Self::Bit(name, bit) } else { Self::Whole(name) }
    }
}

/// What is known at the start of a block.
#[derive(Clone, Default, PartialEq)]
pub(super) struct Facts {
    pub holds: FxHashSet<(Place, Symbol)>,
    /// Parameters whose argument was undefined on every edge so far: any place will do for them.
    pub undefined: FxHashSet<Source>,
}

impl Facts {
    pub fn common(&self, other: &Self) -> Self {
        let mut holds = FxHashSet::default();
        for (one, two) in [(self, other), (other, self)] {
            let is_open = |symbol: Symbol| {
                symbol.source().is_some_and(|source| two.undefined.contains(&source))
            };
            holds.extend(
                one.holds.iter().filter(|fact| two.holds.contains(fact) || is_open(fact.1)),
            );
        }
        Self { holds, undefined: self.undefined.intersection(&other.undefined).copied().collect() }
    }
}

/// What is known within a block.
pub(super) struct State {
    /// Each place's symbols, as a range of `pool`.
    contents: FxHashMap<Place, Range<usize>>,
    pool: Vec<Symbol>,
    undefined: FxHashSet<Source>,
}

impl State {
    pub fn new(facts: &Facts) -> Self {
        let mut holds: Vec<_> = facts.holds.iter().copied().collect();
        holds.sort_unstable_by_key(|&(place, _)| place);
        let mut state = Self {
            contents: FxHashMap::default(),
            pool: Vec::new(),
            undefined: facts.undefined.clone(),
        };
        for group in holds.chunk_by(|a, b| a.0 == b.0) {
            state.write(group[0].0, group.iter().map(|&(_, symbol)| symbol));
        }
        state
    }

    pub fn write(&mut self, place: Place, symbols: impl IntoIterator<Item = Symbol>) {
        let start = self.pool.len();
        self.pool.extend(symbols);
        self.contents.insert(place, start..self.pool.len());
    }

    pub fn read(&self, place: Place) -> &[Symbol] {
        self.contents.get(&place).map_or(&[], |range| &self.pool[range.clone()])
    }

    pub fn all(&self) -> impl Iterator<Item = (Place, Symbol)> {
        self.contents.iter().flat_map(|(&place, range)| {
            self.pool[range.clone()].iter().map(move |&symbol| (place, symbol))
        })
    }

    pub fn is_undefined(&self, source: Source) -> bool {
        matches!(source, Source::Undef(_)) || self.undefined.contains(&source)
    }
}
