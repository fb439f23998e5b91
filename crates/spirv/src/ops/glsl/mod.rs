//! The instructions of GLSL.std.450, each within the precision that Vulkan asks of it.

mod exponent;
mod geometry;
mod packing;
mod transcendental;

use sassafras_ir::{Arith, Bits, FloatMode, Source, Type};
use spirv::GlslStd450Op as Glsl;

use super::integer::Care;
use crate::emit::{Emitter, calc, width_index};
use crate::error::{Result, invalid};
use crate::translator::Translator;
use crate::types::Scalar;
use crate::values::Operation;

/// Makes one component from those of the operands.
type Step = fn(&mut Emitter, [Source; 4]) -> Source;

impl Translator<'_> {
    pub fn glsl(&mut self, number: u32, operation: Operation) -> Result<()> {
        let op = Glsl::from_u32(number)
            .ok_or_else(|| invalid!("GLSL.std.450 has no instruction {number}"))?;
        self.glsl_operation(op, operation).and_then(|()| self.emit.check()).map_err(
            |mut problem| {
                problem.message = format!("{op:?}: {}", problem.message);
                problem
            },
        )
    }

    fn glsl_operation(&mut self, op: Glsl, operation: Operation) -> Result<()> {
        use Glsl::*;
        if let Some((operands, step)) = plain_step(op) {
            return self.map_with(operation, operands, &mut |emit, args| step(emit, *args));
        } else if let Some((operands, step)) = transcendental::step(op) {
            // Halves are worked out as singles, which have the range for what lies between.
            return self.map_with(operation, operands, &mut |emit, args| {
                let (ty, mut args) = (emit.type_of(args[0]), *args);
                args[..operands]
                    .iter_mut()
                    .for_each(|arg| *arg = emit.convert_float(*arg, Type::F32));
                let result = step(emit, args);
                emit.convert_float(result, ty)
            });
        }
        match op {
            Determinant => self.determinant(operation),
            MatrixInverse => self.inverse(operation),
            Modf | ModfStruct | Frexp | FrexpStruct | Ldexp => {
                self.exponent_operation(op, operation)
            }
            Length | Distance | Cross | Normalize | FaceForward | Reflect | Refract => {
                self.geometry(op, operation)
            }
            InterpolateAtCentroid | InterpolateAtSample | InterpolateAtOffset => {
                self.interpolate(op, operation)
            }
            _ if (PackSnorm4x8 as u32..=UnpackDouble2x32 as u32).contains(&(op as u32)) => {
                self.packing(op, operation)
            }
            IMix => Err(super::unknown()),
            _ => self.glsl_integer(op, operation),
        }
    }

    fn glsl_integer(&mut self, op: Glsl, operation: Operation) -> Result<()> {
        let (scalar, result) =
            (self.scalar_type(operation.arg(0)?)?, self.types.scalar(operation.ty)?);
        let (min, max, care) = match op {
            Glsl::SMin | Glsl::SMax | Glsl::SClamp => (Arith::SMin, Arith::SMax, Care::Signed),
            _ => (Arith::UMin, Arith::UMax, Care::None),
        };
        match op {
            Glsl::SMin | Glsl::UMin => {
                self.map(operation, |emit, args| emit.integer(min, care, scalar, args))
            }
            Glsl::SMax | Glsl::UMax => {
                self.map(operation, |emit, args| emit.integer(max, care, scalar, args))
            }
            Glsl::SClamp | Glsl::UClamp => self.map(operation, |emit, [x, least, most]| {
                let raised = emit.integer(max, care, scalar, [x, least]);
                emit.integer(min, care, scalar, [raised, most])
            }),
            Glsl::SAbs | Glsl::SSign => self.map(operation, |emit, [x]| {
                let x = emit.signed(x, scalar);
                let value = if op == Glsl::SAbs {
                    calc!(emit, IAbs(x))
                } else {
                    calc!(emit, SMin(SMax(x, { -1 }), 1))
                };
                emit.wrap(value, scalar)
            }),
            _ => self.map(operation, |emit, [x]| {
                let position = match op {
                    Glsl::FindILsb => emit.lowest_bit(x),
                    Glsl::FindUMsb => calc!(emit, HighestBit(x)),
                    _ => {
                        let x = emit.signed(x, scalar);
                        calc!(emit, HighestBit(Xor(x, SShr(x, { scalar.ir().bits() - 1 }))))
                    }
                };
                emit.resize(position, Scalar::Int(32), result, true)
            }),
        }
    }
}

/// The operations on floats that work at every width, with how many operands each has.
fn plain_step(op: Glsl) -> Option<(usize, Step)> {
    use std::f64::consts::PI;
    Some(match op {
        Glsl::Round | Glsl::RoundEven => (1, |emit, [x, ..]| calc!(emit, RoundEven(x))),
        Glsl::Trunc => (1, |emit, [x, ..]| calc!(emit, Trunc(x))),
        Glsl::Floor => (1, |emit, [x, ..]| calc!(emit, Floor(x))),
        Glsl::Ceil => (1, |emit, [x, ..]| calc!(emit, Ceil(x))),
        Glsl::Fract => (1, |emit, [x, ..]| calc!(emit, FSub(x, Floor(x)))),
        Glsl::FAbs => (1, |emit, [x, ..]| calc!(emit, FAbs(x))),
        Glsl::FSign => (1, |emit, [x, ..]| {
            let one = emit.float_like(x, 1.0);
            calc!(emit, Select(FGt(x, 0.0), one, Select(FLt(x, 0.0), FNeg(one), 0.0)))
        }),
        Glsl::Radians => (1, |emit, [x, ..]| calc!(emit, FMul(x, { PI / 180.0 }))),
        Glsl::Degrees => (1, |emit, [x, ..]| calc!(emit, FMul(x, { 180.0 / PI }))),
        Glsl::Sqrt => (1, |emit, [x, ..]| calc!(emit, Sqrt(x))),
        Glsl::InverseSqrt => (1, |emit, [x, ..]| calc!(emit, Rsqrt(x))),
        Glsl::FMin | Glsl::NMin => (2, |emit, [x, y, ..]| calc!(emit, FMin(x, y))),
        Glsl::FMax | Glsl::NMax => (2, |emit, [x, y, ..]| calc!(emit, FMax(x, y))),
        Glsl::FClamp | Glsl::NClamp => {
            (3, |emit, [x, least, most, _]| match (least, most.float_constant()) {
                (Source::Const(_, Bits(0)), Some(1.0)) => calc!(emit, Saturate(x)),
                _ => calc!(emit, FMin(FMax(x, least), most)),
            })
        }
        Glsl::FMix => (3, |emit, [x, y, a, _]| {
            // Both forms are exact at either end, but only the second keeps an infinite x.
            if emit.modes[width_index(emit.type_of(x).bits())]
                .contains(FloatMode::CONTRACT | FloatMode::NO_INF)
            {
                return calc!(emit, FFma(y, a, FFma(FNeg(x), a, x)));
            }
            calc!(emit, FAdd(FMul(x, FSub(1.0, a)), FMul(y, a)))
        }),
        Glsl::Step => (2, |emit, [edge, x, ..]| {
            calc!(emit, Select(FLt(x, edge), 0.0, { emit.float_like(x, 1.0) }))
        }),
        Glsl::SmoothStep => (3, |emit, [start, end, x, _]| {
            let t = calc!(emit, Saturate(FDiv(FSub(x, start), FSub(end, start))));
            calc!(emit, FMul(FMul(t, t), FFma(t, { -2.0 }, 3.0)))
        }),
        Glsl::Fma => (3, |emit, [x, y, z, _]| calc!(emit, FFma(x, y, z))),
        _ => return None,
    })
}

impl Emitter {
    /// A constant of the float type that `like` has.
    fn float_like(&self, like: Source, number: f64) -> Source {
        Source::float(
            Some(self.type_of(like)).filter(|ty| ty.is_float()).unwrap_or(Type::F32),
            number,
        )
    }
}
