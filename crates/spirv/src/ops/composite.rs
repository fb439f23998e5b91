//! Builds composites and takes them apart. Little of it makes any instruction.

use arrayvec::ArrayVec;
use sassafras_ir::{Arith, Source};
use spirv::Op;

use crate::emit::calc;
use crate::error::{Result, ensure, invalid};
use crate::translator::Translator;
use crate::types::{Scalar, TypeId};
use crate::values::{Def, Operation, Vector};

impl Translator<'_> {
    pub fn construct(&mut self, operation: Operation) -> Result<()> {
        self.join_parts(operation, operation.args.iter().copied())
    }

    pub fn replicate(&mut self, operation: Operation) -> Result<()> {
        self.types.leaves(operation.ty)?;
        let members = self.types.members(operation.ty).len();
        let count = self
            .types
            .elements(operation.ty)
            .and_then(|(_, count)| count)
            .map_or(members, |count| count as usize);
        self.join_parts(operation, std::iter::repeat_n(operation.arg(0)?, count))
    }

    fn join_parts(&mut self, operation: Operation, parts: impl Iterator<Item = u32>) -> Result<()> {
        // Finding a part may add to the pool, so all are found before any is copied.
        let mut values = std::mem::take(&mut self.values.parts);
        for id in parts {
            let value = self.value(id)?;
            self.budget.spend(1 + value.len() / 4)?;
            values.push(value);
        }
        let count: usize = values.iter().map(|value| value.len()).sum();
        ensure!(count == self.types.leaves(operation.ty)?.len(), "its parts do not fill its type");
        let start = self.values.scalars.len();
        values.drain(..).for_each(|value| self.values.copy(value));
        self.values.parts = values;
        self.define_since(operation, start)
    }

    /// The type of the part that the indices lead to, and how many scalars come before it.
    fn find_part(&self, whole: TypeId, indices: &[u32]) -> Result<(TypeId, u32)> {
        indices.iter().try_fold((whole, 0), |(ty, first), &index| {
            self.types.part(ty, index).map(|(part, skipped)| (part, first + skipped))
        })
    }

    pub(super) fn extract(&mut self, operation: Operation) -> Result<()> {
        let whole = self.value(operation.arg(0)?)?;
        let (ty, first) = self.find_part(whole.ty, &operation.args[1..])?;
        self.alias(operation, whole.part(ty, first, self.types[ty].scalars))
    }

    pub(super) fn insert(&mut self, operation: Operation) -> Result<()> {
        let [part, whole] = operation.first()?;
        let (part, whole) = (self.value(part)?, self.value(whole)?);
        let (ty, first) = self.find_part(whole.ty, &operation.args[2..])?;
        self.expect_alike(part.ty, ty)?;
        let start = self.values.scalars.len();
        self.values.copy(whole);
        for index in 0..part.len() {
            self.values.scalars[start + first as usize + index] = self.values[part][index];
        }
        self.define_since(operation, start)
    }

    pub(super) fn shuffle_vectors(&mut self, operation: Operation) -> Result<()> {
        let [first, second] = operation.first()?;
        let (first, second) = (self.vector(first)?, self.vector(second)?);
        let (start, undefined) =
            (self.values.scalars.len(), Source::Undef(self.emit.type_of(first[0])));
        for &index in &operation.args[2..] {
            let component = first.iter().chain(&second).nth(index as usize).copied();
            let component = component.or((index == u32::MAX).then_some(undefined));
            self.values
                .scalars
                .push(component.ok_or_else(|| invalid!("there is no component {index}"))?);
        }
        self.define_since(operation, start)
    }

    /// Translates `OpVectorExtractDynamic` or `OpVectorInsertDynamic`.
    pub(super) fn index_vector(&mut self, operation: Operation) -> Result<()> {
        let mut vector = self.vector(operation.arg(0)?)?;
        if operation.op == Op::VectorExtractDynamic {
            let index = self.word(operation.arg(1)?)?;
            let chosen =
                (1..).zip(&vector[1..]).fold(vector[0], |chosen, (number, &other): (u32, _)| {
                    calc!(self.emit, Select(IEq(index, number), other, chosen))
                });
            return self.define(operation, &[chosen]);
        }
        let (new, index) = (self.scalar(operation.arg(1)?)?, self.word(operation.arg(2)?)?);
        for (number, old) in (0_u32..).zip(&mut vector) {
            *old = calc!(self.emit, Select(IEq(index, number), new, { *old }));
        }
        self.define(operation, &vector)
    }

    pub(super) fn copy(&mut self, operation: Operation) -> Result<()> {
        match self.operand(operation.arg(0)?)? {
            Def::Value(value) => self.alias(operation, value),
            def => self.values.set(operation.id, def),
        }
    }

    pub(super) fn choose(&mut self, operation: Operation) -> Result<()> {
        self.map(operation, |emit, [condition, then, otherwise]| {
            emit.arith(Arith::Select, [condition, then, otherwise])
        })
    }

    pub(super) fn reduce_vector(&mut self, operation: Operation, op: Arith) -> Result<()> {
        let vector = self.vector(operation.arg(0)?)?;
        let result =
            vector[1..].iter().fold(vector[0], |result, &next| self.emit.arith(op, [result, next]));
        self.define(operation, &[result])
    }

    pub(super) fn bitcast(&mut self, operation: Operation) -> Result<()> {
        let id = operation.arg(0)?;
        let (vector, from, to) =
            (self.vector(id)?, self.scalar_type(id)?, self.types.scalar(operation.ty)?);
        let result = self.reinterpret(&vector, from, to)?;
        self.define(operation, &result)
    }

    /// The same bits, as scalars of another type. Earlier components are lower bits.
    pub(super) fn reinterpret(
        &mut self,
        vector: &[Source],
        from: Scalar,
        to: Scalar,
    ) -> Result<Vector> {
        let (emit, bits) = (&mut self.emit, from.bits() * vector.len() as u32);
        ensure!(
            bits % to.bits() == 0 && bits / to.bits() <= 4,
            "its operand and its result differ in size"
        );
        if from == to {
            return Ok(vector.iter().copied().collect());
        }
        let mut words = ArrayVec::<Source, 8>::new();
        if from.bits() == 64 {
            let all: Vector = vector.iter().map(|&scalar| emit.bits_of(scalar)).collect();
            if to.bits() == 64 {
                return Ok(all.into_iter().map(|bits| emit.with_bits(bits, to.ir())).collect());
            }
            words.extend(
                all.into_iter().flat_map(|bits| [calc!(emit, Low(bits)), calc!(emit, High(bits))]),
            );
        } else {
            // Scalars of one width keep to themselves, and need no packing.
            let each = if from.bits() == to.bits() { 1 } else { 32 / from.bits() as usize };
            for fields in vector.chunks(each) {
                let fields: ArrayVec<_, 4> = fields.iter().map(|&scalar| (scalar, from)).collect();
                words.push(emit.join_fields(&fields));
            }
        }
        let scalar = |index: u32| match (to.bits(), (index * to.bits()) as usize) {
            (width, _) if width == from.bits() => emit.with_bits(words[index as usize], to.ir()),
            (64, bit) => {
                let bits = calc!(emit, Pack({ words[bit / 32] }, { words[bit / 32 + 1] }));
                emit.with_bits(bits, to.ir())
            }
            (_, bit) => emit.field(words[bit / 32], bit as u32 % 32, to),
        };
        Ok((0..bits / to.bits()).map(scalar).collect())
    }
}
