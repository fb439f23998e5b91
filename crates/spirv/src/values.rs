//! What each id stands for. A value is a run of scalars in one pool, so a part of it needs no copy.

use std::ops::Index;

use arrayvec::ArrayVec;
use sassafras_ir::{Bits, Problem, Source, Type};
use spirv::Op;

use crate::emit::Emitter;
use crate::error::{Result, ensure, invalid};
use crate::memory::Pointer;
use crate::module::{self, Binary, Table};
use crate::translator::Translator;
use crate::types::{Scalar, TypeId};

/// The components of a scalar or a vector.
pub type Vector = ArrayVec<Source, 4>;

#[derive(Clone, Copy, Default)]
pub enum Def {
    #[default]
    None,
    Type(TypeId),
    Value(Val),
    /// A large value that is all zeros, or all undefined. It is spelled out only where it is used.
    Blank {
        ty: TypeId,
        undefined: bool,
    },
    /// Its type, and its position in [`Values::pointers`].
    Pointer(TypeId, u32),
    /// A variable that gets its place when it is first used. With the word of its `OpVariable`.
    Variable(u32),
    Import(InstructionSet),
    /// A source file's number.
    File(u16),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum InstructionSet {
    Glsl,
    DebugInfo,
    /// Non-semantic.
    Ignored,
}

#[derive(Clone, Copy)]
pub struct Val {
    pub ty: TypeId,
    start: u32,
    len: u32,
}

impl Val {
    pub fn len(self) -> usize {
        self.len as usize
    }

    /// The part of type `ty` that is `len` scalars from `first` on.
    pub fn part(self, ty: TypeId, first: u32, len: u32) -> Self {
        Self { ty, start: self.start + first, len }
    }
}

/// An instruction that has a result.
#[derive(Clone, Copy)]
pub struct Operation<'a> {
    pub op: Op,
    pub ty: TypeId,
    pub id: u32,
    pub args: &'a [u32],
}

impl Operation<'_> {
    pub fn arg(&self, index: usize) -> Result<u32> {
        module::word(self.args, index)
    }

    pub fn first<const N: usize>(&self) -> Result<[u32; N]> {
        module::first(self.args)
    }

    /// The operation without its first `count` operands.
    pub fn skip(self, count: usize) -> Self {
        Self { args: self.args.get(count..).unwrap_or_default(), ..self }
    }
}

pub struct Values {
    defs: Table<Def>,
    pub scalars: Vec<Source>,
    pub pointers: Vec<Pointer>,
    /// Room for the parts of one composite.
    pub parts: Vec<Val>,
}

impl Index<Val> for Values {
    type Output = [Source];

    fn index(&self, value: Val) -> &[Source] {
        &self.scalars[value.start as usize..][..value.len()]
    }
}

impl Values {
    pub fn new(binary: &Binary) -> Self {
        let scalars = Vec::with_capacity(binary.len() as usize / 4);
        Self { defs: binary.table(), scalars, pointers: Vec::new(), parts: Vec::new() }
    }

    pub fn def(&self, id: u32) -> Def {
        self.defs.get(id)
    }

    /// The ids of a function are set anew for each call.
    pub fn set(&mut self, id: u32, def: Def) -> Result<()> {
        let entry = self.defs.entry(id)?;
        ensure!(!matches!(entry, Def::Type(_)), "%{id} is defined twice");
        *entry = def;
        Ok(())
    }

    pub fn ty(&self, id: u32) -> Result<TypeId> {
        match self.def(id) {
            Def::Type(ty) => Ok(ty),
            _ => Err(invalid!("%{id} is not a type")),
        }
    }

    /// Appends a value's scalars to the pool.
    pub fn copy(&mut self, value: Val) {
        self.scalars.extend_from_within(value.start as usize..value.start as usize + value.len());
    }

    /// The scalars from `start` to the end of the pool, which the caller knows to have the type.
    pub fn since(&self, start: usize, ty: TypeId) -> Val {
        Val { ty, start: start as u32, len: (self.scalars.len() - start) as u32 }
    }
}

impl Translator<'_> {
    #[inline]
    pub fn value(&mut self, id: u32) -> Result<Val> {
        match self.values.def(id) {
            Def::Value(value) => Ok(value),
            _ => self.spell_out(id),
        }
    }

    fn spell_out(&mut self, id: u32) -> Result<Val> {
        match self.values.def(id) {
            Def::Blank { ty, undefined } => self.blank(ty, undefined),
            Def::Pointer(..) | Def::Variable(_) => self.pointer_value(id),
            _ => Err(invalid!("%{id} is not a value here")),
        }
    }

    pub fn blank(&mut self, ty: TypeId, undefined: bool) -> Result<Val> {
        let start = self.values.scalars.len();
        let blank = |ty| if undefined { Source::Undef(ty) } else { Source::Const(ty, Bits(0)) };
        self.values.scalars.extend(self.types.leaves(ty)?.iter().map(|leaf| blank(leaf.ir())));
        self.seal(start, ty)
    }

    pub fn vector(&mut self, id: u32) -> Result<Vector> {
        let value = self.value(id)?;
        ensure!((1..=4).contains(&value.len()), "%{id} is not a scalar or a vector");
        Ok(self.values[value].iter().copied().collect())
    }

    pub fn scalar(&mut self, id: u32) -> Result<Source> {
        let value = self.value(id)?;
        ensure!(value.len() == 1, "%{id} is not a scalar");
        Ok(self.values[value][0])
    }

    /// The type of a value's first scalar.
    pub fn scalar_type(&mut self, id: u32) -> Result<Scalar> {
        let ty = self.value(id)?.ty;
        self.types.scalar(ty)
    }

    /// A scalar of the type `ty`.
    pub fn typed(&mut self, id: u32, ty: Type) -> Result<Source> {
        let scalar = self.scalar(id)?;
        Ok(self.emit.expect(scalar, ty))
    }

    /// The low word of an integer scalar.
    pub fn word(&mut self, id: u32) -> Result<Source> {
        let scalar = self.scalar(id)?;
        Ok(self.emit.word(scalar))
    }

    /// The bits of a constant scalar.
    pub fn constant(&self, id: u32) -> Result<u64> {
        if let Def::Value(value) = self.values.def(id)
            && let [Source::Const(_, Bits(bits))] = self.values[value]
        {
            return Ok(bits);
        }
        Err(invalid!("%{id} is not a constant scalar"))
    }

    /// Makes a value of the scalars from `start` to the end of the pool, if they fit the type.
    pub fn seal(&mut self, start: usize, ty: TypeId) -> Result<Val> {
        self.emit.check()?;
        let (scalars, leaves) = (&self.values.scalars[start..], self.types.leaves(ty)?);
        let fits = |(&scalar, leaf): (&Source, &Scalar)| self.emit.type_of(scalar) == leaf.ir();
        if scalars.len() != leaves.len() || !scalars.iter().zip(leaves).all(fits) {
            return Err(misfit(self.types[ty].id));
        }
        self.budget.spend(scalars.len() + std::mem::take(&mut self.emit.unpaid))?;
        Ok(self.values.since(start, ty))
    }

    /// Makes the scalars from `start` to the end of the pool the operation's result.
    pub fn define_since(&mut self, operation: Operation, start: usize) -> Result<()> {
        let value = self.seal(start, operation.ty)?;
        self.name_value(operation.id, value);
        self.values.set(operation.id, Def::Value(value))
    }

    pub fn define(&mut self, operation: Operation, scalars: &[Source]) -> Result<()> {
        let start = self.values.scalars.len();
        self.values.scalars.extend_from_slice(scalars);
        self.define_since(operation, start)
    }

    /// Makes an existing value the operation's result.
    pub fn alias(&mut self, operation: Operation, value: Val) -> Result<()> {
        self.expect_alike(value.ty, operation.ty)?;
        self.values.set(operation.id, Def::Value(Val { ty: operation.ty, ..value }))
    }

    /// Checks that a value of one type can stand for one of the other.
    #[inline]
    pub fn expect_alike(&mut self, given: TypeId, wanted: TypeId) -> Result<()> {
        if given == wanted {
            return Ok(());
        }
        let leaves = self.types.leaves(given)?;
        self.budget.spend(leaves.len() / 8)?;
        ensure!(
            leaves == self.types.leaves(wanted)?,
            "a value of the type %{} stands where one of %{} belongs",
            self.types[given].id,
            self.types[wanted].id
        );
        Ok(())
    }

    /// Makes each scalar of the result from those of the first `N` operands. A scalar operand stands
    /// for every component.
    pub fn map<const N: usize>(
        &mut self,
        operation: Operation,
        mut each: impl FnMut(&mut Emitter, [Source; N]) -> Source,
    ) -> Result<()> {
        self.map_with(operation, N, &mut |emit, args| {
            each(emit, std::array::from_fn(|at| args[at]))
        })
    }

    /// As [`Self::map`], for up to four operands.
    pub fn map_with(
        &mut self,
        operation: Operation,
        operands: usize,
        each: &mut dyn FnMut(&mut Emitter, &[Source; 4]) -> Source,
    ) -> Result<()> {
        let count = self.types.leaves(operation.ty)?.len();
        let mut values = ArrayVec::<Val, 4>::new();
        for index in 0..operands {
            let id = operation.arg(index)?;
            let value = self.value(id)?;
            ensure!(
                value.len() == count || value.len() == 1,
                "%{id} and the result differ in size"
            );
            values.push(value);
        }
        let start = self.values.scalars.len();
        let mut args = [crate::emit::ZERO; 4];
        for component in 0..count {
            for (arg, &value) in args.iter_mut().zip(&values) {
                *arg = self.values[value][component.min(value.len() - 1)];
            }
            let result = each(&mut self.emit, &args);
            self.values.scalars.push(result);
        }
        self.define_since(operation, start)
    }

    /// As [`Self::map`], for a result that is a struct of two like parts.
    pub fn map_to_pair<const N: usize>(
        &mut self,
        operation: Operation,
        each: impl FnMut(&mut Emitter, [Source; N]) -> [Source; 2],
    ) -> Result<()> {
        let [first, second] = self.pairs(operation, each)?;
        let start = self.values.scalars.len();
        self.values.scalars.extend(first.into_iter().chain(second));
        self.define_since(operation, start)
    }

    /// Two vectors, whose components come in pairs from those of the first `N` operands.
    pub fn pairs<const N: usize>(
        &mut self,
        operation: Operation,
        mut each: impl FnMut(&mut Emitter, [Source; N]) -> [Source; 2],
    ) -> Result<[Vector; 2]> {
        let vectors = self.vectors::<N>(operation)?;
        let mut results = [Vector::new(), Vector::new()];
        for component in 0..vectors[0].len() {
            let pair = each(&mut self.emit, vectors.each_ref().map(|vector| vector[component]));
            results.iter_mut().zip(pair).for_each(|(result, scalar)| result.push(scalar));
        }
        Ok(results)
    }

    /// The first `N` operands, which are scalars or vectors of one size.
    pub fn vectors<const N: usize>(&mut self, operation: Operation) -> Result<[Vector; N]> {
        let mut vectors = [const { Vector::new_const() }; N];
        for (vector, id) in vectors.iter_mut().zip(operation.first::<N>()?) {
            *vector = self.vector(id)?;
        }
        let alike = vectors.iter().all(|vector| vector.len() == vectors[0].len());
        ensure!(alike, "its operands differ in size");
        Ok(vectors)
    }
}

#[cold]
fn misfit(ty: u32) -> Box<Problem> {
    invalid!("its operands do not make a value of the type %{ty}")
}
