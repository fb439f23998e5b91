//! The moves at one point, after R8's move sets.
//!
//! Three kinds meet before an instruction or on an edge. Stores *go out* first, and are left alone.
//! Reloads and constants *come in* next. Last is one parallel copy, for a vector or for the phis. Where
//! that would move on what has just come in (`a` to `b`, then `b` to `c`), the incoming moves join the
//! parallel copy, which reads `a` itself. `b` is then written only if something still reads it there,
//! and the copy's order sees to it that `a` is read before anything overwrites it.

use rustc_hash::{FxHashMap, FxHashSet};
use sassafras_ir::{Function, Inst, Op, Place, Pos, Source};
use sassafras_parcopy as parcopy;
use sassafras_sm::{PerFile, RegFile};

use super::plain::Plain;
use crate::{Event, Tally};

const MOVE_COST: u32 = 1;
/// Three exclusive ors.
const SWAP_COST: u32 = 3;
const MEMORY_COST: u32 = 4;

#[derive(Default)]
pub(super) struct Moves {
    /// The next parallel copy, as `(to, from)`.
    pending: Vec<(Place, Source)>,
    sequencer: parcopy::Sequencer<Source>,
    /// Slots that hold nothing, in which a copy can save a register or open a cycle.
    spare_slots: Vec<Place>,
    takes_shortcuts: bool,
}

impl Moves {
    pub fn new(spare_slots: Vec<Place>, takes_shortcuts: bool) -> Self {
        Self { spare_slots, takes_shortcuts, ..Self::default() }
    }

    /// Adds `to <- from` to the next parallel copy.
    pub fn add(&mut self, to: Place, from: Source) {
        if !matches!(from, Source::Undef(_)) && from != to.into() {
            self.pending.push((to, from));
        }
    }

    /// Appends the parallel copy to `out`. `files` has every value that is live after it.
    pub fn flush(
        &mut self,
        function: &mut Function,
        files: &PerFile<Plain>,
        pos: Option<Pos>,
        out: &mut Vec<Inst>,
        tally: &mut Tally,
    ) {
        if self.pending.is_empty() {
            return;
        }
        if self.takes_shortcuts {
            self.absorb_incoming(function, files, out, tally);
        }
        let places = |&(to, from): &(Place, Source)| [Some(to), from.place()];
        let involved = self.pending.iter().flat_map(places).flatten().collect();
        let source = |from: Source| {
            from.place().map_or(parcopy::Source::Constant(from), |from| {
                parcopy::Source::Place(abstracted(from))
            })
        };
        let copy: Vec<_> =
            self.pending.drain(..).map(|(to, from)| (abstracted(to), source(from))).collect();
        let mut machine = Files { files, involved, spare_slots: &self.spare_slots };
        let sequence = self
            .sequencer
            .sequence(&copy, &mut machine)
            .expect("every file can be copied within itself");
        tally.add(Event::Temporary, sequence.temporaries.len());
        out.extend(sequence.steps.iter().map(|step| match *step {
            parcopy::Step::Move { to, from: parcopy::Source::Place(from) } => {
                function.copy(concrete(to), concrete(from), pos)
            }
            parcopy::Step::Move { to, from: parcopy::Source::Constant(from) } => {
                function.copy(concrete(to), from, pos)
            }
            parcopy::Step::Swap(a, b) => {
                let (a, b) = (concrete(a).into(), concrete(b).into());
                function.inst(Op::Swap, &[a, b], &[b, a], pos)
            }
        }));
    }

    fn absorb_incoming(
        &mut self,
        function: &Function,
        files: &PerFile<Plain>,
        out: &mut Vec<Inst>,
        tally: &mut Tally,
    ) {
        let incoming = |inst: &Inst| match (inst.op, function.results(inst), function.sources(inst))
        {
            (Op::Copy, [to], [from])
                if from
                    .source
                    .place()
                    .is_none_or(|from| matches!(from.file, RegFile::R | RegFile::Mem)) =>
            {
                Some((to.source.place().filter(|to| to.file == RegFile::R)?, from.source))
            }
            _ => None,
        };
        let first = out.len() - out.iter().rev().map_while(incoming).count();
        let mut origins: FxHashMap<Place, Source> = FxHashMap::default();
        for (to, from) in out[first..].iter().filter_map(incoming) {
            origins.insert(to, origin(&origins, from).unwrap_or(from));
        }
        let chains =
            self.pending.iter().filter(|&&(_, from)| origin(&origins, from).is_some()).count();
        if chains == 0 {
            return;
        }
        tally.add(Event::Shortcut, chains);

        let pending = std::mem::take(&mut self.pending);
        pending.iter().for_each(|&(to, from)| self.add(to, origin(&origins, from).unwrap_or(from)));
        pending.iter().for_each(|(to, _)| _ = origins.remove(to));
        for (to, _) in out.drain(first..).filter_map(|inst| incoming(&inst)) {
            if let Some(from) = origins.remove(&to).filter(|_| !files[RegFile::R].is_free(to.index))
            {
                self.add(to, from);
            }
        }
    }
}

/// Where the contents of `source` came in from.
fn origin(origins: &FxHashMap<Place, Source>, source: Source) -> Option<Source> {
    origins.get(&source.place()?).copied()
}

fn abstracted(place: Place) -> parcopy::Place {
    parcopy::Place { class: place.file as u8, index: place.index }
}

fn file_of(class: u8) -> RegFile {
    RegFile::ALL[usize::from(class)]
}

fn concrete(place: parcopy::Place) -> Place {
    Place { file: file_of(place.class), index: place.index }
}

/// Whether the file has moves, swaps and constants of its own.
fn computes(file: RegFile) -> bool {
    !matches!(file, RegFile::B | RegFile::Mem)
}

struct Files<'a> {
    files: &'a PerFile<Plain>,
    /// The places that the copy reads or writes.
    involved: FxHashSet<Place>,
    spare_slots: &'a [Place],
}

impl parcopy::Machine for Files<'_> {
    fn classes(&self) -> u8 {
        RegFile::ALL.len() as u8
    }

    fn move_cost(&self, to: u8, from: u8) -> Option<u32> {
        match (file_of(to), file_of(from)) {
            (to, from) if to == from => computes(to).then_some(MOVE_COST),
            (RegFile::R, other) | (other, RegFile::R) if !computes(other) => Some(MEMORY_COST),
            _ => None,
        }
    }

    fn constant_cost(&self, to: u8) -> Option<u32> {
        computes(file_of(to)).then_some(MOVE_COST)
    }

    fn swap_cost(&self, class: u8) -> Option<u32> {
        computes(file_of(class)).then_some(SWAP_COST)
    }

    fn holds(&self, temporary: u8, value: u8) -> bool {
        let is_word = |class| matches!(file_of(class), RegFile::R | RegFile::Mem);
        temporary == value || is_word(temporary) && (is_word(value) || file_of(value) == RegFile::B)
    }

    fn free(&mut self, class: u8, nth: usize) -> Option<parcopy::Place> {
        if file_of(class) == RegFile::Mem {
            return self.spare_slots.get(nth).copied().map(abstracted);
        }
        let plain = &self.files[file_of(class)];
        let free = plain.free_registers().map(|index| plain.place(index));
        free.filter(|place| !self.involved.contains(place)).nth(nth).map(abstracted)
    }

    fn borrowable(&self, class: u8, nth: usize) -> Option<parcopy::Place> {
        let plain = &self.files[file_of(class)];
        plain.usable_registers().nth(nth).map(|index| abstracted(plain.place(index)))
    }
}
