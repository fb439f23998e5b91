//! Names and decorations, as a list for each id.

use arrayvec::ArrayString;
use spirv::{Decoration, Op};

use super::{Binary, Inst, Table};
use crate::error::Result;
use crate::limits::Budget;

/// The name of a value or a variable.
pub type Name = ArrayString<48>;

/// One decoration of an id or of one of its members.
#[derive(Clone, Copy)]
pub struct Annotation {
    pub member: Option<u32>,
    pub kind: Decoration,
    /// Its first operand, or 0.
    pub value: u32,
    /// 1 more than the position of the id's next annotation, or 0.
    next: u32,
}

#[derive(Clone, Copy, Default)]
struct Heads {
    annotation: u32,
    /// Where its `OpName`, or the `OpString` that it is, starts.
    name: u32,
}

pub struct Annotations<'a> {
    binary: &'a Binary,
    heads: Table<Heads>,
    all: Vec<Annotation>,
    member_names: Vec<Inst<'a>>,
}

impl<'a> Annotations<'a> {
    pub fn new(binary: &'a Binary) -> Self {
        Self { binary, heads: binary.table(), all: Vec::new(), member_names: Vec::new() }
    }

    /// Takes in a debug or annotation instruction.
    pub fn read(&mut self, inst: Inst<'a>, budget: &mut Budget) -> Result<()> {
        let id = inst.word(0)?;
        match inst.op {
            Op::Name | Op::String => self.heads.entry(id)?.name = inst.at,
            Op::MemberName => self.member_names.push(inst),
            Op::MemberDecorate => self.decorate(id, Some(inst.word(1)?), inst.rest(2))?,
            Op::GroupDecorate => {
                for &target in inst.rest(1) {
                    self.copy(id, target, None, budget)?;
                }
            }
            Op::GroupMemberDecorate => {
                for &[target, member] in inst.rest(1).as_chunks().0 {
                    self.copy(id, target, Some(member), budget)?;
                }
            }
            _ => self.decorate(id, None, inst.rest(1))?,
        }
        Ok(())
    }

    fn decorate(&mut self, id: u32, member: Option<u32>, words: &[u32]) -> Result<()> {
        // A decoration that matters needs a capability, and those are checked.
        let Some(kind) = Decoration::from_u32(super::word(words, 0)?) else { return Ok(()) };
        let value = words.get(1).copied().unwrap_or(0);
        self.add(id, Annotation { member, kind, value, next: 0 })
    }

    fn add(&mut self, id: u32, new: Annotation) -> Result<()> {
        // Repeats are dropped, which keeps the list of anything but a struct short.
        if new.member.is_none() && self.own(id).any(|old| old.kind == new.kind) {
            return Ok(());
        }
        let head = &mut self.heads.entry(id)?.annotation;
        let position = self.all.len() as u32 + 1;
        // The id's own decorations stay ahead of its members'.
        let (mut link, mut last) = (*head, None);
        while new.member.is_some() && link != 0 && self.all[link as usize - 1].member.is_none() {
            last = Some(link as usize - 1);
            link = self.all[link as usize - 1].next;
        }
        *last.map_or(head, |last| &mut self.all[last].next) = position;
        self.all.push(Annotation { next: link, ..new });
        Ok(())
    }

    fn copy(
        &mut self,
        group: u32,
        to: u32,
        member: Option<u32>,
        budget: &mut Budget,
    ) -> Result<()> {
        let annotations: Vec<Annotation> = self.own(group).collect();
        // Each is compared with those that the target has by then.
        budget.spend(annotations.len().pow(2))?;
        annotations.into_iter().try_for_each(|old| self.add(to, Annotation { member, ..old }))
    }

    /// The decorations of an id, and then those of its members.
    pub fn of(&self, id: u32) -> impl Iterator<Item = Annotation> {
        let follow = |link: u32| link.checked_sub(1).map(|index| self.all[index as usize]);
        std::iter::successors(follow(self.heads.get(id).annotation), move |last| follow(last.next))
    }

    /// The decorations of the id itself.
    pub fn own(&self, id: u32) -> impl Iterator<Item = Annotation> {
        self.of(id).take_while(|annotation| annotation.member.is_none())
    }

    pub fn value(&self, id: u32, kind: Decoration) -> Option<u32> {
        self.own(id).find(|annotation| annotation.kind == kind).map(|annotation| annotation.value)
    }

    pub fn has(&self, id: u32, kind: Decoration) -> bool {
        self.value(id, kind).is_some()
    }

    /// The name of an id, or the text of an `OpString`.
    pub fn name(&self, id: u32) -> Option<String> {
        let at = self.heads.get(id).name;
        if at == 0 {
            return None;
        }
        Some(self.binary.inst(at).ok()?.string(1)).filter(|name| !name.is_empty())
    }

    /// The name of an id as an identifier, cut short.
    #[inline]
    pub fn short_name(&self, id: u32) -> Option<Name> {
        match self.heads.get(id).name {
            0 => None,
            at => identifier(self.binary.inst(at).ok()?.rest(1)),
        }
    }

    /// Each named member of a struct.
    pub fn member_names(&self, id: u32) -> impl Iterator<Item = (u32, Name)> {
        let of_struct = self.member_names.iter().filter(move |inst| inst.words[0] == id);
        of_struct.filter_map(|inst| Some((*inst.words.get(1)?, identifier(inst.rest(2))?)))
    }
}

/// A string with `_` for each byte that is no ASCII letter or digit, unless it is empty.
fn identifier(words: &[u32]) -> Option<Name> {
    let bytes = words.iter().flat_map(|word| word.to_le_bytes()).take_while(|&byte| byte != 0);
    let mut name = Name::new();
    for byte in bytes.take(name.capacity()) {
        name.push(if byte.is_ascii_alphanumeric() { byte.into() } else { '_' });
    }
    Some(name).filter(|name| !name.is_empty())
}
