//! Parts of variables: members, elements and components, by constant or computed indices.

use super::Generator;
use super::types::{Base, FLOAT, Type, UINT};

impl Generator {
    /// The types of the parts of a value. All elements count as one.
    fn parts(&self, ty: &Type) -> Vec<Type> {
        match ty {
            Type::Vector(_, 1) => Vec::new(),
            Type::Vector(base, _) => vec![Type::Vector(*base, 1)],
            Type::Matrix(_, rows) => vec![Type::Vector(FLOAT, *rows)],
            Type::Array(element, _) => vec![(**element).clone()],
            Type::Struct(index) => self.structs[*index].clone(),
        }
    }

    pub fn contains(&self, outer: &Type, wanted: &Type) -> bool {
        outer == wanted || self.parts(outer).iter().any(|part| self.contains(part, wanted))
    }

    /// The text that selects one of [`Self::parts`].
    fn selector(&mut self, ty: &Type, part: usize, depth: u32) -> String {
        match *ty {
            Type::Struct(_) => format!(".m{part}"),
            Type::Vector(_, length) | Type::Matrix(length, _) | Type::Array(_, length) => {
                if depth == 0 || self.one_in(2) {
                    return format!("[{}]", self.rng.usize(..length));
                }
                format!("[{} % {length}u]", self.expression(&UINT, depth - 1))
            }
        }
    }

    /// A part of some variable in scope that has the type. Recent variables are likelier.
    pub fn place(&mut self, wanted: &Type, writable: bool, depth: u32) -> Option<String> {
        let fitting = self
            .variables
            .iter()
            .filter(|it| (it.writable || !writable) && self.contains(&it.ty, wanted));
        let fitting: Vec<_> = fitting.cloned().collect();
        let last = fitting.len().checked_sub(1)?;
        let variable = &fitting[self.rng.usize(..=last).max(self.rng.usize(..=last))];
        let (mut text, mut ty) = (variable.name.clone(), variable.ty.clone());
        while ty != *wanted {
            let parts = self.parts(&ty).into_iter().enumerate();
            let parts: Vec<_> = parts.filter(|(_, part)| self.contains(part, wanted)).collect();
            let (index, part) = self.pick(&parts);
            text += &self.selector(&ty, index, depth);
            ty = part;
        }
        Some(text)
    }

    /// The type of some part of a variable that can be written.
    pub fn writable_type(&mut self) -> Type {
        let types = self.variables.iter().filter(|it| it.writable).map(|it| it.ty.clone());
        let mut ty = self.pick(&types.collect::<Vec<_>>());
        while !self.parts(&ty).is_empty() && !self.one_in(4) {
            ty = self.pick(&self.parts(&ty));
        }
        ty
    }

    /// Mixes scalars of a value into the invocation's hash: up to two of the parts at each level.
    pub fn observe(&mut self, value: &str, ty: &Type) {
        let word = match *ty {
            Type::Vector(Base::Float(_), 1) => format!("uint(int({value}))"),
            Type::Vector(base, 1) if base.bits() == 64 => {
                format!("uint({value} ^ ({value} >> 29))")
            }
            Type::Vector(_, 1) => format!("uint({value})"),
            _ => {
                let parts = self.parts(ty);
                for _ in 0..self.rng.usize(1..3) {
                    let index = self.rng.usize(..parts.len());
                    let selector = self.selector(ty, index, 0);
                    self.observe(&format!("{value}{selector}"), &parts[index]);
                }
                return;
            }
        };
        self.line(format!("hash = hash * 31u + {word};"));
    }
}
