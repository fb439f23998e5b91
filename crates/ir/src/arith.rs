//! The portable operations that only compute, and their types.

use strum::{EnumString, IntoStaticStr, VariantArray};

use crate::Type;

/// A pure operation. [`Arith::eval`] defines each one.
///
/// Integer arithmetic wraps. Floats round to nearest even and keep denormals, and every NaN that
/// an `F` operation makes is the same one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, EnumString, IntoStaticStr, VariantArray)]
#[non_exhaustive]
pub enum Arith {
    IAdd,
    ISub,
    IMul,
    /// The high half of the unsigned product.
    UMulHigh,
    /// The high half of the signed product.
    SMulHigh,
    /// Division by zero gives an unspecified value, here and in the next three.
    UDiv,
    URem,
    /// Rounds toward zero.
    SDiv,
    /// Has the sign of the dividend.
    SRem,
    INeg,
    IAbs,
    UMin,
    UMax,
    SMin,
    SMax,
    /// `pointer + index * stride`, with the unsigned product taken in 64 bits.
    Element,

    And,
    Or,
    Xor,
    Not,
    /// The count is taken modulo the width, here and in the next four.
    Shl,
    UShr,
    SShr,
    RotateLeft,
    RotateRight,
    BitCount,
    BitReverse,
    /// The position of the highest set bit, or all ones for zero.
    HighestBit,

    IEq,
    INe,
    ULt,
    ULe,
    UGt,
    UGe,
    SLt,
    SLe,
    SGt,
    SGe,

    FAdd,
    FSub,
    FMul,
    /// `a * b + c`, rounded once.
    FFma,
    FNeg,
    FAbs,
    /// A NaN operand is ignored, and -0 is less than +0. Likewise for `FMax`.
    FMin,
    FMax,
    /// Clamps to 0 to 1; NaN and -0 give +0.
    Saturate,
    Floor,
    Ceil,
    Trunc,
    RoundEven,

    /// Approximate, as are the next seven: see [`Arith::is_approximate`].
    FDiv,
    Rcp,
    Sqrt,
    Rsqrt,
    Exp2,
    Log2,
    Sin,
    Cos,

    /// False for NaN, as are all float comparisons but `FNe`.
    FEq,
    FNe,
    FLt,
    FLe,
    FGt,
    FGe,
    IsNan,

    /// The second operand where the first holds, else the third.
    Select,

    UToF,
    SToF,
    /// Rounds toward zero and clamps to the result's range. NaN gives 0. Likewise for `FToS`.
    FToU,
    FToS,
    /// As `FToU`, but NaN gives 1 << 63. Likewise for `FToS64`.
    FToU64,
    FToS64,
    ZeroExtend,
    SignExtend,
    /// The low word of a `U64`.
    Low,
    /// The high word of a `U64`.
    High,
    /// A `U64` from its low and its high word.
    Pack,
    /// The bits of an `F32`.
    FloatBits,
    /// The `F32` with these bits.
    BitsToFloat,
}

/// The type of one operand or of the result.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Slot {
    Exactly(Type),
    /// The one type, among [`Signature::generic`], that all such slots share.
    Generic,
}

/// The types that an operation takes and gives.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Signature {
    pub operands: &'static [Slot],
    pub result: Slot,
    pub generic: &'static [Type],
}

impl Signature {
    /// The result's type, given each operand's. The operands need not be valid.
    pub fn result_type(&self, operands: impl IntoIterator<Item = Type>) -> Type {
        match self.result {
            Slot::Exactly(ty) => ty,
            Slot::Generic => self.generic_type(operands),
        }
    }

    /// The type that the generic slots have, going by the first of them.
    pub fn generic_type(&self, operands: impl IntoIterator<Item = Type>) -> Type {
        let first = self.operands.iter().zip(operands).find(|(slot, _)| **slot == Slot::Generic);
        first.map_or(Type::U32, |(_, ty)| ty)
    }
}

impl Arith {
    #[doc(hidden)]
    pub const fn signature(self) -> Signature {
        use Arith::*;
        const T: Slot = Slot::Generic;
        const BOOL: Slot = Slot::Exactly(Type::Bool);
        const U32: Slot = Slot::Exactly(Type::U32);
        const U64: Slot = Slot::Exactly(Type::U64);
        const F32: Slot = Slot::Exactly(Type::F32);
        const INTEGERS: &[Type] = &[Type::U32, Type::U64];
        const BITS: &[Type] = &[Type::Bool, Type::U32, Type::U64];
        const ALL: &[Type] = &[Type::Bool, Type::U32, Type::U64, Type::F32];

        let (operands, result, generic): (&[Slot], Slot, &[Type]) = match self {
            IAdd | ISub | IMul | UMulHigh | SMulHigh | UDiv | URem | SDiv | SRem | UMin | UMax
            | SMin | SMax => (&[T, T], T, INTEGERS),
            INeg | IAbs | BitReverse => (&[T], T, INTEGERS),
            Element => (&[U64, U32, U32], U64, &[]),
            And | Or | Xor => (&[T, T], T, BITS),
            Not => (&[T], T, BITS),
            Shl | UShr | SShr | RotateLeft | RotateRight => (&[T, U32], T, INTEGERS),
            BitCount | HighestBit => (&[T], U32, INTEGERS),
            IEq | INe | ULt | ULe | UGt | UGe | SLt | SLe | SGt | SGe => (&[T, T], BOOL, INTEGERS),
            FAdd | FSub | FMul | FMin | FMax | FDiv => (&[F32, F32], F32, &[]),
            FFma => (&[F32, F32, F32], F32, &[]),
            FNeg | FAbs | Saturate | Floor | Ceil | Trunc | RoundEven | Rcp | Sqrt | Rsqrt
            | Exp2 | Log2 | Sin | Cos => (&[F32], F32, &[]),
            FEq | FNe | FLt | FLe | FGt | FGe => (&[F32, F32], BOOL, &[]),
            IsNan => (&[F32], BOOL, &[]),
            Select => (&[BOOL, T, T], T, ALL),
            UToF | SToF => (&[T], F32, INTEGERS),
            FToU | FToS | FloatBits => (&[F32], U32, &[]),
            FToU64 | FToS64 => (&[F32], U64, &[]),
            ZeroExtend | SignExtend => (&[U32], U64, &[]),
            Low | High => (&[U64], U32, &[]),
            Pack => (&[U32, U32], U64, &[]),
            BitsToFloat => (&[U32], F32, &[]),
        };
        Signature { operands, result, generic }
    }

    /// Whether the hardware's result may differ from the exact one by a few units in the last place
    /// (by about 2^-21 absolute for `Sin`, `Cos` and `Log2`), with denormals flushed to zero.
    pub const fn is_approximate(self) -> bool {
        use Arith::*;
        matches!(self, FDiv | Rcp | Sqrt | Rsqrt | Exp2 | Log2 | Sin | Cos)
    }
}
