//! `Modf`, `Frexp` and `Ldexp`, which are exact.

use sassafras_ir::{Bits, Source, Type};
use spirv::GlslStd450Op as Glsl;

use crate::emit::{Emitter, calc};
use crate::error::Result;
use crate::translator::Translator;
use crate::types::Scalar;
use crate::values::Operation;

impl Translator<'_> {
    pub(super) fn exponent_operation(&mut self, op: Glsl, operation: Operation) -> Result<()> {
        if op == Glsl::Ldexp {
            let power = self.scalar_type(operation.arg(1)?)?;
            return self
                .map(operation, |emit, [x, by]| emit.strictly(|emit| ldexp(emit, x, by, power)));
        }
        let pointer = matches!(op, Glsl::Modf | Glsl::Frexp)
            .then(|| self.pointer(operation.arg(1)?))
            .transpose()?;
        let second_type = match pointer {
            Some(pointer) => pointer.pointee,
            None => self.types.part(operation.ty, 1)?.0,
        };
        let second = self.types.scalar(second_type)?;
        let split = |emit: &mut Emitter, [x]: [Source; 1]| {
            emit.strictly(|emit| {
                if matches!(op, Glsl::Modf | Glsl::ModfStruct) {
                    modf(emit, x)
                } else {
                    frexp(emit, x, second)
                }
            })
        };
        let Some(pointer) = pointer else { return self.map_to_pair(operation, split) };
        let [result, stored] = self.pairs(operation, split)?;
        let start = self.values.scalars.len();
        self.values.scalars.extend(stored);
        let stored = self.seal(start, second_type)?;
        self.store_value(pointer, stored, Default::default())?;
        self.define(operation, &result)
    }
}

/// The fraction and the whole part.
fn modf(emit: &mut Emitter, x: Source) -> [Source; 2] {
    let whole = calc!(emit, Trunc(x));
    // A whole number, which may be infinite, leaves a zero of its sign.
    let zero = calc!(emit, FMul(FMin(FMax(x, { -1.0 }), 1.0), 0.0));
    [calc!(emit, Select(FEq(x, whole), zero, FSub(x, whole))), whole]
}

/// How the exponent lies in the top word of the type that floats like `x` are worked in: that type,
/// the exponent's lowest bit, and its bias.
fn format(emit: &Emitter, x: Source) -> (Type, u32, i32) {
    if emit.type_of(x) == Type::F64 { (Type::F64, 20, 1023) } else { (Type::F32, 23, 127) }
}

/// A number from 1/2 up to 1, and the power of two, as an integer of the type `power`.
fn frexp(emit: &mut Emitter, x: Source, power: Scalar) -> [Source; 2] {
    /// Enough to make any denormal normal.
    const LIFT: i32 = 64;
    let (own, (ty, shift, bias)) = (emit.type_of(x), format(emit, x));
    let x = emit.convert_float(x, ty);
    let is_tiny = calc!(emit, FLt(FAbs(x), { 2_f64.powi(1 - bias) }));
    let normal = calc!(emit, Select(is_tiny, FMul(x, { 2_f64.powi(LIFT) }), x));
    let (bits, shift) = (emit.bits_of(normal), shift + ty.bits() - 32);
    let in_place = |exponent: i32| {
        Source::Const(
            if ty == Type::F64 { Type::U64 } else { Type::U32 },
            Bits((exponent as u64) << shift),
        )
    };
    let (field, half) = (in_place(2 * bias + 1), in_place(bias - 1));
    let significand = calc!(emit, Or(And(bits, Not(field)), half));
    let significand = emit.with_bits(significand, ty);
    let biased = calc!(emit, UShr(And(bits, field), shift));
    let exponent = calc!(
        emit,
        ISub({ emit.word(biased) }, Select(is_tiny, { bias - 1 + LIFT }, { bias - 1 }))
    );
    let is_zero = calc!(emit, FEq(x, 0.0));
    let (significand, exponent) =
        (calc!(emit, Select(is_zero, x, significand)), calc!(emit, Select(is_zero, 0, exponent)));
    [emit.convert_float(significand, own), emit.resize(exponent, Scalar::Int(32), power, true)]
}

/// `x` times 2 to the power `by`, an integer of the type `power`.
fn ldexp(emit: &mut Emitter, x: Source, by: Source, power: Scalar) -> Source {
    let (own, (ty, shift, bias)) = (emit.type_of(x), format(emit, x));
    // Two normal powers of two reach further than any result that is not flushed.
    let by = calc!(emit, SMin(SMax({ emit.signed(by, power) }, { 2 - 2 * bias }), { 2 * bias }));
    let by = emit.word(by);
    let first = calc!(emit, SShr(by, 1));
    let result = [calc!(emit, ISub(by, first)), first].into_iter().fold(
        emit.convert_float(x, ty),
        |x, exponent| {
            let top = calc!(emit, Shl(IAdd(exponent, bias), shift));
            let bits = if ty == Type::F64 { calc!(emit, Pack(0, top)) } else { top };
            calc!(emit, FMul(x, { emit.with_bits(bits, ty) }))
        },
    );
    emit.convert_float(result, own)
}
