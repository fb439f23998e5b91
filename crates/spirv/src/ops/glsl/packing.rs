//! Packs vectors into words, and unpacks them.

use sassafras_ir::{FloatMode, Source, Type};
use spirv::GlslStd450Op as Glsl;

use crate::emit::calc;
use crate::error::Result;
use crate::translator::Translator;
use crate::types::Scalar;
use crate::values::{Operation, Vector};

const WORD: Scalar = Scalar::Int(32);

impl Translator<'_> {
    pub(super) fn packing(&mut self, op: Glsl, operation: Operation) -> Result<()> {
        use Glsl::*;
        let operand = self.vector(operation.arg(0)?)?;
        let field = match op {
            PackSnorm4x8 | PackUnorm4x8 | UnpackSnorm4x8 | UnpackUnorm4x8 => Scalar::Int(8),
            PackHalf2x16 | UnpackHalf2x16 => Scalar::Float(16),
            _ => Scalar::Int(16),
        };
        let signed = matches!(op, PackSnorm4x8 | PackSnorm2x16 | UnpackSnorm4x8 | UnpackSnorm2x16);
        // Shaders move the bits of halves this way, so they round to nearest and keep their denormals.
        self.emit.modes[0] = FloatMode::empty();
        let result = match op {
            PackDouble2x32 => self.reinterpret(&operand, WORD, Scalar::Float(64))?,
            UnpackDouble2x32 => self.reinterpret(&operand, Scalar::Float(64), WORD)?,
            PackSnorm4x8 | PackUnorm4x8 | PackSnorm2x16 | PackUnorm2x16 | PackHalf2x16 => {
                let fields: Vector =
                    operand.into_iter().map(|x| self.narrow(x, field, signed)).collect();
                self.reinterpret(&fields, field, WORD)?
            }
            _ => {
                let fields = self.reinterpret(&operand, WORD, field)?;
                fields.into_iter().map(|bits| self.widen(bits, field, signed)).collect()
            }
        };
        self.define(operation, &result)
    }

    fn narrow(&mut self, x: Source, field: Scalar, signed: bool) -> Source {
        let (emit, most) = (&mut self.emit, (field.mask() >> u32::from(signed)) as f64);
        if field == Scalar::Float(16) {
            return emit.convert_float(x, Type::F16);
        } else if !signed {
            return calc!(emit, FToU(RoundEven(FMul(Saturate(x), most))));
        }
        let number = calc!(emit, FToS(RoundEven(FMul(FMin(FMax(x, { -1.0 }), 1.0), most))));
        emit.wrap(number, field)
    }

    fn widen(&mut self, bits: Source, field: Scalar, signed: bool) -> Source {
        // For each width, the greatest number times this rounds to exactly 1.
        let (emit, step) = (&mut self.emit, 1.0 / (field.mask() >> u32::from(signed)) as f64);
        match field {
            Scalar::Float(_) => emit.convert_float(bits, Type::F32),
            _ if signed => {
                calc!(emit, FMax(FMul(SToF({ emit.signed(bits, field) }), step), { -1.0 }))
            }
            _ => calc!(emit, FMul(UToF(bits), step)),
        }
    }
}
