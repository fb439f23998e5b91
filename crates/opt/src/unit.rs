//! One component of an access, and how a stored one reads back as another of its size.

use sassafras_ir::Arith::*;
use sassafras_ir::{Access, Arith, Bits, Function, Inst, Narrow, Op, Operand, Source, Type};

use crate::emitter::ABSENT;
use crate::facts::{Facts, low_bits};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Unit {
    pub ty: Type,
    pub narrow: Option<Narrow>,
}

/// What a load or an atomic gives, or a store takes.
pub(crate) fn components<'a>(function: &'a Function, inst: &Inst) -> &'a [Operand] {
    match inst.op {
        Op::Store(_) => &function.args(inst)[1..],
        _ => function.results(inst),
    }
}

impl Unit {
    pub fn of(function: &Function, inst: &Inst, access: Access) -> Self {
        Self { ty: function.type_of(components(function, inst)[0].source), narrow: access.narrow }
    }

    pub fn bytes(self) -> u32 {
        self.narrow.map_or(self.ty.bits() / 8, Narrow::bytes)
    }

    /// Of a loaded value.
    pub fn facts(self) -> Facts {
        match self.narrow {
            Some(narrow) if narrow.is_signed() => Facts::extended(8 * narrow.bytes()),
            Some(narrow) => Facts::up_to(Type::U32, low_bits(8 * narrow.bytes())),
            None => Facts::unknown(self.ty),
        }
    }

    /// What a load of this unit gives where `value`, of the type `from`, was stored in the same bytes.
    pub fn read_back(
        self,
        value: Source,
        from: Type,
        mut emit: impl FnMut(Arith, [Source; 3]) -> Source,
    ) -> Source {
        if from == self.ty && self.narrow.is_none() {
            return value;
        }
        let bits = match from {
            Type::F16 => emit(PackHalves, [value, Source::Const(Type::F16, Bits(0)), ABSENT]),
            Type::F32 => emit(FloatBits, [value, ABSENT, ABSENT]),
            Type::F64 => emit(DoubleBits, [value, ABSENT, ABSENT]),
            _ => value,
        };
        match (self.ty, self.narrow) {
            (_, Some(narrow)) => {
                let op = if narrow.is_signed() { SExtract } else { UExtract };
                emit(op, [bits, 0_u32.into(), (8 * narrow.bytes()).into()])
            }
            (Type::F16, _) => emit(LowHalf, [bits, ABSENT, ABSENT]),
            (Type::F32, _) => emit(BitsToFloat, [bits, ABSENT, ABSENT]),
            (Type::F64, _) => emit(BitsToDouble, [bits, ABSENT, ABSENT]),
            _ => bits,
        }
    }
}

/// The bytes that an access touches.
#[derive(Clone, Copy)]
pub(crate) struct Span {
    pub access: Access,
    pub base: Source,
    pub bytes: u32,
}

impl Span {
    pub fn of(function: &Function, inst: &Inst) -> Option<Self> {
        let access = inst.op.access()?;
        let count = components(function, inst).len() as u32;
        let bytes = Unit::of(function, inst, access).bytes() * count;
        Some(Self { access, base: function.args(inst)[0].source, bytes })
    }

    pub fn start(self) -> i64 {
        self.access.offset.into()
    }

    pub fn end(self) -> i64 {
        self.start() + i64::from(self.bytes)
    }

    /// Whether one thread's two accesses may touch a common byte.
    pub fn may_overlap(self, other: Self) -> bool {
        let is_apart = self.end() <= other.start() || other.end() <= self.start();
        self.access.may_alias(other.access) && !(self.base == other.base && is_apart)
    }
}
