//! The inputs and outputs of a graphics stage, word by word.

use spirv::{BuiltIn, Decoration, Op, StorageClass};

use super::{Module, Target};
use crate::number::Scalar;

/// One 32-bit input or output. A 64-bit value is two, the low one first.
#[derive(Clone, Debug)]
pub struct Word {
    pub name: String,
    pub slot: Slot,
    pub scalar: Scalar,
    pub flat: bool,
    pub no_perspective: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Slot {
    /// A location, and a component of it.
    Location(u32, u32),
    /// A built-in, and an element of it.
    BuiltIn(BuiltIn, u32),
}

impl Slot {
    fn next_word(self) -> Self {
        match self {
            Self::Location(location, 3) => Self::Location(location + 1, 0),
            Self::Location(location, component) => Self::Location(location, component + 1),
            Self::BuiltIn(built_in, element) => Self::BuiltIn(built_in, element + 1),
        }
    }

    /// Where the next vector of an aggregate starts.
    fn next_vector(self, first_component: u32) -> Self {
        match self {
            Self::Location(at, component) => Self::Location(at + component.min(1), first_component),
            built_in => built_in,
        }
    }
}

impl Module {
    pub fn inputs(&self) -> Vec<Word> {
        self.interface(StorageClass::Input)
    }

    /// The outputs that the shader writes and that a draw can read back.
    pub fn compared_outputs(&self) -> Vec<Word> {
        use BuiltIn::{Layer, SampleMask, ViewportIndex};
        let mut words = self.interface(StorageClass::Output);
        words.retain(|word| {
            !matches!(word.slot, Slot::BuiltIn(Layer | SampleMask | ViewportIndex, _))
        });
        words
    }

    fn interface(&self, class: StorageClass) -> Vec<Word> {
        let mut words = Vec::new();
        let counts = |target| class == StorageClass::Input || self.written.contains(&target);
        for (id, ty) in self.variables_in(class) {
            if !self.listed.contains(&id) || !counts((id, None)) {
                continue;
            }
            let (name, slot, scalar) = (String::new(), Slot::Location(0, 0), Scalar::U32);
            let mut next = Word { name, slot, scalar, flat: false, no_perspective: false };
            self.apply_decorations((id, None), &mut next);
            match self.definition(ty) {
                (Op::TypeStruct, &[_, ref members @ ..]) if self.is_block(ty) => {
                    for (index, &inner) in (0..).zip(members) {
                        let mut member = next.clone();
                        self.apply_decorations((ty, Some(index)), &mut member);
                        if matches!(member.slot, Slot::Location(..)) || counts((id, Some(index))) {
                            self.flatten(inner, &mut member, &mut words);
                        }
                        next.slot = member.slot;
                    }
                }
                _ => self.flatten(ty, &mut next, &mut words),
            }
        }
        words
    }

    fn is_block(&self, ty: u32) -> bool {
        self.decoration((ty, None), Decoration::Block).is_some()
    }

    fn apply_decorations(&self, target: Target, word: &mut Word) {
        let get = |decoration| self.decoration(target, decoration);
        word.name = self.name(target).unwrap_or(&word.name).to_owned();
        word.flat |= get(Decoration::Flat).is_some();
        word.no_perspective |= get(Decoration::NoPerspective).is_some();
        if let Some(location) = get(Decoration::Location) {
            // The second source of a blend is read back as the next attachment.
            let location = location + get(Decoration::Index).unwrap_or(0);
            word.slot = Slot::Location(location, get(Decoration::Component).unwrap_or(0));
        } else if let Some(built_in) = get(Decoration::BuiltIn).and_then(BuiltIn::from_u32) {
            word.slot = Slot::BuiltIn(built_in, 0);
        }
    }

    /// Adds the words of `ty`, starting at `next`, and moves that past them.
    fn flatten(&self, ty: u32, next: &mut Word, words: &mut Vec<Word>) {
        let (element, length) = match self.definition(ty) {
            (Op::TypeStruct, &[_, ref members @ ..]) => {
                return members.iter().for_each(|&member| self.flatten(member, next, words));
            }
            (op @ (Op::TypeArray | Op::TypeMatrix), &[_, element, length]) => {
                let length = if op == Op::TypeArray { self.constant(length) } else { Some(length) };
                return (0..length.unwrap_or(0)).for_each(|_| self.flatten(element, next, words));
            }
            (Op::TypeVector, &[_, element, length]) => (element, length),
            _ => (ty, 1),
        };
        let scalar = self.scalar(element).unwrap_or(Scalar::U32);
        let first = if let Slot::Location(_, component) = next.slot { component } else { 0 };
        for _ in 0..length as usize * scalar.bytes().div_ceil(4) {
            words.push(Word { scalar, ..next.clone() });
            next.slot = next.slot.next_word();
        }
        next.slot = next.slot.next_vector(first);
    }
}
