//! The scalars of a type that has an explicit layout.

use spirv::{Decoration, Op};

use super::{Module, Target};
use crate::number::Scalar;

/// One scalar in a buffer.
#[derive(Clone, Copy)]
pub struct Leaf<'m> {
    pub offset: usize,
    pub scalar: Scalar,
    /// The innermost member that it is part of, if that has a name.
    pub name: &'m str,
    /// The type that it points to, if it is an address.
    pub pointee: Option<u32>,
}

struct Walk<'m> {
    module: &'m Module,
    runtime_length: u32,
    leaves: Vec<Leaf<'m>>,
    end: usize,
}

impl Module {
    /// The scalars of `ty` and its size, with `runtime_length` elements in any runtime array.
    pub fn leaves(&self, ty: u32, runtime_length: u32) -> (Vec<Leaf<'_>>, usize) {
        let mut walk = Walk { module: self, runtime_length, leaves: Vec::new(), end: 0 };
        walk.visit(ty, 0, (ty, None));
        (walk.leaves, walk.end)
    }
}

impl Walk<'_> {
    fn visit(&mut self, ty: u32, offset: usize, member: Target) {
        let module = self.module;
        let number =
            |target, decoration| module.decoration(target, decoration).unwrap_or(0) as usize;
        match module.definition(ty) {
            (Op::TypeStruct, &[_, ref members @ ..]) => {
                for (index, &inner) in (0..).zip(members) {
                    let member = (ty, Some(index));
                    self.visit(inner, offset + number(member, Decoration::Offset), member);
                }
            }
            (Op::TypeArray | Op::TypeRuntimeArray, &[_, element, ref length @ ..]) => {
                let length = length.first().and_then(|&id| module.constant(id));
                let length = length.unwrap_or(self.runtime_length) as usize;
                let stride = number((ty, None), Decoration::ArrayStride);
                (0..length).for_each(|index| self.visit(element, offset + index * stride, member));
                self.end = self.end.max(offset + length * stride);
            }
            (Op::TypeMatrix, &[_, column, columns]) => {
                let &[_, scalar, rows] = module.definition(column).1 else { return };
                let by_rows = module.decoration(member, Decoration::RowMajor).is_some();
                let (lines, length) = if by_rows { (rows, columns) } else { (columns, rows) };
                let stride = number(member, Decoration::MatrixStride);
                (0..lines as usize)
                    .for_each(|line| self.run(scalar, length, offset + line * stride, member));
            }
            (Op::TypeVector, &[_, scalar, length]) => self.run(scalar, length, offset, member),
            _ => self.run(ty, 1, offset, member),
        }
    }

    /// Adds scalars that lie side by side.
    fn run(&mut self, ty: u32, length: u32, start: usize, member: Target) {
        let (op, operands) = self.module.definition(ty);
        let pointee = (op == Op::TypePointer).then(|| operands[2]);
        let scalar = self.module.scalar(ty).unwrap_or(Scalar::Unsigned(64));
        let name = self.module.name(member).unwrap_or_default();
        let offsets = (start..).step_by(scalar.bytes()).take(length as usize);
        self.leaves.extend(offsets.map(|offset| Leaf { offset, scalar, name, pointee }));
        self.end = self.end.max(start + length as usize * scalar.bytes());
    }
}
