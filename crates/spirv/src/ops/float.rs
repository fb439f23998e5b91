//! Float arithmetic, comparisons, conversions and derivatives.

use sassafras_ir::{Arith, Derivative, FloatMode, Source, Type};
use spirv::Op;

use crate::Stage;
use crate::emit::{Emitter, calc};
use crate::error::Result;
use crate::translator::Translator;
use crate::types::Scalar;
use crate::values::Operation;

impl Emitter {
    pub fn is_infinite(&mut self, x: Source) -> Source {
        calc!(self, FEq(FAbs(x), { f64::INFINITY }))
    }

    /// An `F32` with the magnitude of `magnitude`, which is not negative, and the sign of `sign`.
    pub fn with_sign(&mut self, magnitude: Source, sign: Source) -> Source {
        calc!(self, BitsToFloat(Or(FloatBits(magnitude), And(FloatBits(sign), 0x8000_0000_u32))))
    }
}

impl Translator<'_> {
    pub(super) fn float_arithmetic(&mut self, operation: Operation) -> Result<()> {
        let op = match operation.op {
            Op::FAdd => Arith::FAdd,
            Op::FSub => Arith::FSub,
            Op::FDiv => Arith::FDiv,
            Op::FNegate => return self.map(operation, |emit, [x]| calc!(emit, FNeg(x))),
            Op::IsNan => return self.map(operation, |emit, [x]| calc!(emit, IsNan(x))),
            Op::IsInf => {
                return self.map(operation, |emit, [x]| emit.strictly(|emit| emit.is_infinite(x)));
            }
            Op::FmaKHR => return self.map(operation, |emit, [x, y, z]| calc!(emit, FFma(x, y, z))),
            Op::FRem => {
                return self.map(operation, |emit, [x, y]| {
                    calc!(emit, FSub(x, FMul(y, Trunc(FDiv(x, y)))))
                });
            }
            Op::FMod => {
                return self.map(operation, |emit, [x, y]| {
                    calc!(emit, FSub(x, FMul(y, Floor(FDiv(x, y)))))
                });
            }
            _ => Arith::FMul,
        };
        self.map(operation, |emit, [x, y]| emit.arith(op, [x, y]))
    }

    pub(super) fn compare_floats(&mut self, operation: Operation) -> Result<()> {
        self.map(operation, |emit, [x, y]| match operation.op {
            Op::FOrdEqual => calc!(emit, FEq(x, y)),
            Op::FUnordNotEqual => calc!(emit, FNe(x, y)),
            Op::FOrdNotEqual => calc!(emit, Or(FLt(x, y), FGt(x, y))),
            Op::FUnordEqual => calc!(emit, Not(Or(FLt(x, y), FGt(x, y)))),
            Op::FOrdLessThan => calc!(emit, FLt(x, y)),
            Op::FOrdLessThanEqual => calc!(emit, FLe(x, y)),
            Op::FOrdGreaterThan => calc!(emit, FGt(x, y)),
            Op::FOrdGreaterThanEqual => calc!(emit, FGe(x, y)),
            Op::FUnordLessThan => calc!(emit, Not(FGe(x, y))),
            Op::FUnordLessThanEqual => calc!(emit, Not(FGt(x, y))),
            Op::FUnordGreaterThan => calc!(emit, Not(FLe(x, y))),
            _ => calc!(emit, Not(FLt(x, y))),
        })
    }

    pub(super) fn convert(&mut self, operation: Operation) -> Result<()> {
        use Arith::*;
        let (from, to) = (self.scalar_type(operation.arg(0)?)?, self.types.scalar(operation.ty)?);
        let op = match (operation.op, to.ir()) {
            (Op::FConvert, ty) => {
                return self.map(operation, |emit, [x]| emit.convert_float(x, ty));
            }
            (Op::QuantizeToF16, _) => {
                return self.map(operation, |emit, [x]| emit.strictly(|emit| quantize(emit, x)));
            }
            (Op::ConvertFToU, Type::U64) => FToU64,
            (Op::ConvertFToU, _) => FToU,
            (Op::ConvertFToS, Type::U64) => FToS64,
            (Op::ConvertFToS, _) => FToS,
            (Op::ConvertUToF, Type::F16) => UToF16,
            (Op::ConvertUToF, Type::F64) => UToF64,
            (Op::ConvertUToF, _) => UToF,
            (_, Type::F16) => SToF16,
            (_, Type::F64) => SToF64,
            _ => SToF,
        };
        let from = if operation.op == Op::ConvertSToF { from } else { Scalar::Int(32) };
        self.map(operation, |emit, [x]| {
            let x = emit.signed(x, from);
            let converted = emit.arith(op, [x]);
            emit.wrap(converted, to)
        })
    }

    pub(super) fn derivative(&mut self, operation: Operation) -> Result<()> {
        use Derivative::*;
        self.require_stage(Stage::Fragment)?;
        let kinds: &[Derivative] = match operation.op {
            Op::DPdxCoarse => &[CoarseX],
            Op::DPdyCoarse => &[CoarseY],
            Op::FwidthCoarse => &[CoarseX, CoarseY],
            Op::DPdx | Op::DPdxFine => &[FineX],
            Op::DPdy | Op::DPdyFine => &[FineY],
            _ => &[FineX, FineY],
        };
        self.map(operation, |emit, [x]| {
            let (ty, x) = (emit.type_of(x), emit.convert_float(x, Type::F32));
            let x = emit.expect(x, Type::F32);
            let mut change: Source = emit.builder.derivative(kinds[0], x).into();
            if let Some(&second) = kinds.get(1) {
                change =
                    calc!(emit, FAdd(FAbs(change), FAbs({ emit.builder.derivative(second, x) })));
            }
            emit.convert_float(change, ty)
        })
    }
}

/// Rounds to a half, of which a denormal becomes a zero.
fn quantize(emit: &mut Emitter, x: Source) -> Source {
    const LEAST_NORMAL: f64 = 1.0 / 16384.0;
    emit.modes = [FloatMode::empty(); 3];
    let zero = emit.with_sign(0.0_f32.into(), x);
    calc!(emit, Select(FLt(FAbs(x), LEAST_NORMAL), zero, ToF32(ToF16(x))))
}
