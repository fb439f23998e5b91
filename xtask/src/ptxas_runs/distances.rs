//! The least distances in ptxas's code, beside the latency table's figures.
//!
//! Running that code shows that no figure is too large. A figure is too small if ptxas stalls for
//! longer when nothing else makes it. That is judged for each mnemonic, as writer and as reader, so
//! that a quick member of a pipe cannot hide a slow one.

use std::collections::BTreeMap;
use std::fmt;

use sassafras_isa::Instruction;
use sassafras_sim::{Dependence, DependenceKind, Sighting, Sightings};
use sassafras_sm::{Pipe, Sm};

/// ptxas stalls this long just to share a pipe between instructions.
const ISSUE_STALL: u8 = 2;
/// Fewer waits than this may have other causes, such as the end of a block.
const TELLING_WAITS: u32 = 5;

/// The instructions that some sightings are about.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
enum Members {
    All,
    Writer(String),
    Reader(String),
}

#[derive(Clone, Copy)]
struct Seen {
    least_distance: u8,
    count: u32,
    /// How often the reader directly followed the writer, after a longer stall than any figure asks.
    long_waits: u32,
}

#[derive(Default)]
pub struct Distances(BTreeMap<(Dependence, Members), Seen>);

impl Distances {
    pub fn new(sm: Sm, code: &[Instruction], sightings: Sightings) -> Self {
        let mnemonic = |index: usize| {
            let text = code[index].display(sm).to_string();
            let mut words = text.split([' ', '.']).filter(|word| !word.starts_with('@'));
            words.next().unwrap_or_default().to_owned()
        };
        let is_tight = |it: &Sighting| it.distance == it.dependence.least_distance(sm);
        let (sightings, mut distances) = (Vec::from_iter(sightings), Self::default());
        for of_reader in sightings.chunk_by(|a, b| a.second == b.second) {
            let is_explained = of_reader.iter().any(is_tight);
            for &Sighting { first, second, dependence, distance } in of_reader {
                // After a wait for a slow unit, ptxas also stalls to pace that unit.
                let is_paced = code[first].control.wait_mask != 0;
                let is_long_wait =
                    !is_paced && !is_explained && second == first + 1 && distance > ISSUE_STALL;
                let seen =
                    Seen { least_distance: distance, count: 1, long_waits: is_long_wait.into() };
                let (writer, reader) =
                    (Members::Writer(mnemonic(first)), Members::Reader(mnemonic(second)));
                for members in [Members::All, writer, reader] {
                    distances.note((dependence, members), seen);
                }
            }
        }
        distances
    }

    fn note(&mut self, key: (Dependence, Members), seen: Seen) {
        let merge = |old: &mut Seen| {
            old.least_distance = old.least_distance.min(seen.least_distance);
            old.count += seen.count;
            old.long_waits += seen.long_waits;
        };
        self.0.entry(key).and_modify(merge).or_insert(seen);
    }

    pub fn add(&mut self, other: Self) {
        other.0.into_iter().for_each(|(key, seen)| self.note(key, seen));
    }

    fn entries(&self, sm: Sm) -> impl Iterator<Item = Entry<'_>> {
        self.0.iter().map(move |((dependence, members), &seen)| Entry {
            dependence: *dependence,
            members,
            figure: dependence.least_distance(sm),
            seen,
        })
    }

    /// An entry for each figure that was met and is more than a cycle.
    pub fn figures(&self, sm: Sm) -> impl Iterator<Item = Entry<'_>> {
        self.entries(sm).filter(|entry| *entry.members == Members::All && entry.figure > 1)
    }

    /// The figures that ptxas keeps waiting past, and never comes down to.
    pub fn too_small(&self, sm: Sm) -> impl Iterator<Item = Entry<'_>> {
        self.entries(sm).filter(|entry| {
            let Dependence { kind, first, second, .. } = entry.dependence;
            // A scheduler uses the timing of the whole multiply, and ptxas often does too.
            let is_part = |pipe| matches!(pipe, Pipe::WideLow | Pipe::WideAddendHigh);
            matches!(kind, DependenceKind::ReadAfterWrite | DependenceKind::GuardAfterWrite)
                && !(is_part(first) || is_part(second))
                && !entry.is_reached()
                && entry.seen.long_waits >= TELLING_WAITS
        })
    }
}

/// A figure of the table, and what ptxas left.
pub struct Entry<'a> {
    dependence: Dependence,
    members: &'a Members,
    figure: u8,
    seen: Seen,
}

impl Entry<'_> {
    pub fn is_reached(&self) -> bool {
        self.seen.least_distance == self.figure
    }
}

impl fmt::Display for Entry<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Dependence { kind, file, first, second } = self.dependence;
        let pair = match self.members {
            Members::All => format!("{first:?} -> {second:?}"),
            Members::Writer(mnemonic) => format!("{mnemonic} -> {second:?}"),
            Members::Reader(mnemonic) => format!("{first:?} -> {mnemonic}"),
        };
        let (kind, file, figure) = (format!("{kind:?}"), file.prefix(), self.figure);
        let Seen { least_distance, count, .. } = self.seen;
        write!(
            f,
            "{kind:<22} {file:<2} {pair:<32} table {figure:>2}, ptxas {least_distance:>2} ({count} seen)"
        )
    }
}
