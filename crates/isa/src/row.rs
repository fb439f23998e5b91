//! What the table is made of: an entry for each opcode, and a row for each of its encodings.

use sassafras_sm::{Features, Pipe, RegFile, Sm};

use crate::field::{Field, File, Form, Kind, Slot, field};
use crate::modifier::ModBits;
use crate::{Instruction, Mod, Opcode, Operand, Reg};

/// A set of SM versions, one bit each, chosen by their features.
#[derive(Clone, Copy)]
pub struct Versions(u32);

const _: () = assert!(Sm::ALL.len() <= u32::BITS as usize);

pub const fn with(features: Features) -> Versions {
    let (mut set, mut left) = (0, Sm::ALL);
    while let [sm, rest @ ..] = left {
        (set, left) = (set | (sm.has(features) as u32) << sm.position(), rest);
    }
    Versions(set)
}

pub const fn without(features: Features) -> Versions {
    Versions::ALL.without(features)
}

impl Versions {
    pub const ALL: Self = Self(u32::MAX);

    pub const fn without(self, features: Features) -> Self {
        Self(self.0 & !with(features).0)
    }

    #[inline]
    pub const fn include(self, sm: Sm) -> bool {
        self.0 >> sm.position() & 1 == 1
    }
}

/// The suffixes that select a value of a field, the value, and its text.
pub type Choice = (&'static [Mod], u64, &'static str);

/// A field that holds one of several choices. It takes the bits that any of them sets.
#[derive(Clone, Copy)]
pub struct Suffix {
    pub at: u8,
    pub choices: &'static [Choice],
    /// Every suffix that the choices name, one bit each.
    pub mods: ModBits,
    pub mask: u128,
    pub versions: Versions,
}

pub const fn suffix(at: u8, choices: &'static [Choice]) -> Suffix {
    let mut suffix = Suffix { at, choices, mods: ModBits::NONE, mask: 0, versions: Versions::ALL };
    let mut left = choices;
    while let [(mods, value, _), rest @ ..] = left {
        suffix.mods = suffix.mods.with_all(mods);
        suffix.mask |= (*value as u128) << at;
        left = rest;
    }
    suffix
}

impl Suffix {
    pub const fn on(self, versions: Versions) -> Self {
        Self { versions, ..self }
    }

    /// The choice that a set of suffixes, one bit each, makes.
    pub fn chosen_by(&self, mods: ModBits) -> Option<&'static Choice> {
        let wanted = mods.among(self.mods);
        if wanted == ModBits::NONE {
            return self.choices.iter().find(|choice| choice.0.is_empty());
        }
        self.choices.iter().find(|choice| ModBits::NONE.with_all(choice.0) == wanted)
    }
}

/// A demand that no single field expresses, and what to say when it is not met.
pub type Rule = (fn(&Instruction) -> bool, &'static str);

/// The name and opcode of an encoding.
#[derive(Clone, Copy)]
pub struct Head {
    pub name: &'static str,
    /// Bits 0 to 11. Where bits 9 to 11 are zero, the form goes there.
    pub code: u16,
    pub versions: Versions,
}

impl Head {
    pub const fn stores_form(self) -> bool {
        Form::BITS.read(self.code as u128) == 0
    }
}

/// One encoding.
#[derive(Clone, Copy)]
pub struct Row {
    /// The encoding on the vector datapath.
    pub head: Option<Head>,
    /// The same fields on the uniform datapath.
    pub twin: Option<Head>,
    pub suffixes: &'static [Suffix],
    pub fields: &'static [Field],
    pub forms: &'static [Form],
    pub guard: File,
}

pub const fn row(
    name: &'static str,
    code: u16,
    suffixes: &'static [Suffix],
    fields: &'static [Field],
) -> Row {
    let head = Some(Head { name, code, versions: Versions::ALL });
    Row { head, twin: None, suffixes, fields, forms: &Form::ALL, guard: File::Predicate }
}

impl Row {
    pub const fn on(mut self, versions: Versions) -> Self {
        if let Some(head) = &mut self.head {
            head.versions = versions;
        }
        self
    }

    pub const fn twin(self, name: &'static str, code: u16, versions: Versions) -> Self {
        Self { twin: Some(Head { name, code, versions }), ..self }
    }

    /// The row, moved to the uniform datapath.
    pub const fn only_uniform(self) -> Self {
        Self { head: None, twin: self.head, ..self }
    }

    pub const fn forms(self, forms: &'static [Form]) -> Self {
        Self { forms, ..self }
    }

    pub const fn uniform_guard(self) -> Self {
        Self { guard: File::Only(RegFile::UP), ..self }
    }

    /// The row as it stands, and its twin, where `sm` has them.
    pub fn layouts(&'static self, sm: Sm) -> impl Iterator<Item = Layout> {
        [(self.head.as_ref(), false), (self.twin.as_ref(), true)].into_iter().filter_map(
            move |(head, uniform)| {
                let head = head.filter(|head| head.versions.include(sm))?;
                Some(Layout { sm, row: self, head, uniform })
            },
        )
    }
}

/// A row on one SM version and one datapath.
#[derive(Clone, Copy)]
pub struct Layout {
    pub sm: Sm,
    pub row: &'static Row,
    pub head: &'static Head,
    pub uniform: bool,
}

impl Layout {
    pub fn suffixes(self) -> impl Iterator<Item = &'static Suffix> {
        self.row.suffixes.iter().filter(move |suffix| suffix.versions.include(self.sm))
    }

    pub fn fields(self) -> impl Iterator<Item = &'static Field> {
        self.row.fields.iter().filter(move |field| field.versions.include(self.sm))
    }

    pub fn guard(self) -> Field {
        field(Slot::Guard, Kind::Reg { file: self.row.guard, at: 12, negate: Some(15) })
    }
}

/// How many registers an operand covers.
pub type Width = fn(&Instruction) -> u8;

/// All that is known of an opcode.
#[derive(Clone, Copy)]
pub struct Entry {
    pub opcode: Opcode,
    pub rows: &'static [Row],
    pub results: u8,
    pub sources: u8,
    pub pipe: Pipe,
    /// The pipe when the first result is uniform.
    pub uniform_pipe: Pipe,
    /// The operands that can cover more than one register.
    pub widths: &'static [(Slot, Width)],
    pub rule: Option<Rule>,
    /// The least stall that the instruction needs, where that is above 1. The first match counts.
    pub least_stall: &'static [(Versions, u8)],
    /// The versions on which the arithmetic sources go through the reuse cache.
    pub reuses: Option<Versions>,
}

pub const fn entry(opcode: Opcode, pipe: Pipe, rows: &'static [Row]) -> Entry {
    let (mut results, mut sources, mut left) = (0, 0, rows[0].fields);
    while let [field, rest @ ..] = left {
        match field.slot {
            Slot::Result(index) if index >= results => results = index + 1,
            Slot::Source(index) if index >= sources => sources = index + 1,
            _ => {}
        }
        left = rest;
    }
    Entry {
        opcode,
        rows,
        results,
        sources,
        pipe,
        uniform_pipe: Pipe::Uniform,
        widths: &[],
        rule: None,
        least_stall: &[],
        reuses: match pipe {
            Pipe::Special | Pipe::Control => None,
            _ => Some(Versions::ALL),
        },
    }
}

impl Entry {
    pub const fn uniform_pipe(self, uniform_pipe: Pipe) -> Self {
        Self { uniform_pipe, ..self }
    }

    pub const fn widths(self, widths: &'static [(Slot, Width)]) -> Self {
        Self { widths, ..self }
    }

    pub const fn rule(self, rule: Rule) -> Self {
        Self { rule: Some(rule), ..self }
    }

    pub const fn reuses(self, versions: Versions) -> Self {
        Self { reuses: Some(versions), ..self }
    }

    pub const fn least_stall(self, least_stall: &'static [(Versions, u8)]) -> Self {
        Self { least_stall, ..self }
    }

    pub fn layouts(&self, sm: Sm) -> impl Iterator<Item = Layout> + use<> {
        self.rows.iter().flat_map(move |row| row.layouts(sm))
    }

    /// An instruction with every slot present, for the decoder to fill in.
    pub fn blank(&self) -> Instruction {
        let mut instruction = Instruction::new(self.opcode);
        instruction.results.extend((0..self.results).map(|_| Reg::zero(RegFile::R)));
        instruction.sources.extend((0..self.sources).map(|_| Operand::Imm(0).into()));
        instruction
    }
}
