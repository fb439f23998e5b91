//! Turns parallel copies into copies and swaps, by telling `parcopy` what each file can do.

use rustc_hash::FxHashSet;
use sassafras_ir::{Function, Inst, Op, Place, Pos, Source};
use sassafras_parcopy as parcopy;
use sassafras_sm::{PerFile, RegFile};

use super::plain::Plain;

const MOVE_COST: u32 = 1;
/// Three exclusive ors.
const SWAP_COST: u32 = 3;
const MEMORY_COST: u32 = 4;

#[derive(Default)]
pub(super) struct Moves {
    sequencer: parcopy::Sequencer<Source>,
    copy: Vec<(parcopy::Place, parcopy::Source<Source>)>,
    /// The places that the copy reads or writes.
    involved: FxHashSet<Place>,
}

impl Moves {
    /// Adds `to <- from` to the next parallel copy.
    pub fn add(&mut self, to: Place, from: Source) {
        let from = match from {
            Source::Undef(_) => return,
            Source::Place(from) if from == to => return,
            Source::Place(from) => {
                self.involved.insert(from);
                parcopy::Source::Place(abstracted(from))
            }
            constant => parcopy::Source::Constant(constant),
        };
        self.involved.insert(to);
        self.copy.push((abstracted(to), from));
    }

    /// Appends the parallel copy to `out`. Every value that is live after it is in `files`, or is
    /// one of its destinations.
    pub fn flush(
        &mut self,
        function: &mut Function,
        files: &PerFile<Plain>,
        pos: Option<Pos>,
        out: &mut Vec<Inst>,
    ) {
        if self.copy.is_empty() {
            return;
        }
        let mut machine = Files { files, involved: &self.involved };
        let sequence = self
            .sequencer
            .sequence(&self.copy, &mut machine)
            .expect("every file can be copied within itself");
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
        self.copy.clear();
        self.involved.clear();
    }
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
    involved: &'a FxHashSet<Place>,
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
        let plain = &self.files[file_of(class)];
        let free = plain.free_registers().map(|index| plain.place(index));
        free.filter(|place| !self.involved.contains(place)).nth(nth).map(abstracted)
    }

    fn borrowable(&self, class: u8, nth: usize) -> Option<parcopy::Place> {
        let plain = &self.files[file_of(class)];
        plain.usable_registers().nth(nth).map(|index| abstracted(plain.place(index)))
    }
}
