//! The portable operations that only compute, and their types.

use bitflags::bitflags;
use strum::{EnumString, IntoStaticStr, VariantArray};

use crate::Type;

bitflags! {
    /// How an instruction's float arithmetic departs from strict IEEE 754, which is the empty set.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct FloatMode: u8 {
        /// A product and a sum that both have this may be fused.
        const CONTRACT = 1;
        /// May be rewritten by the laws of the real numbers: regrouped, or a division made a product.
        const REORDER = 1 << 1;
        /// The sign of a zero does not matter.
        const ANY_ZERO = 1 << 2;
        /// Operands and result may be taken not to be NaN.
        const NO_NAN = 1 << 3;
        /// Operands and result may be taken not to be infinite.
        const NO_INF = 1 << 4;
        /// Denormals may be kept or flushed.
        const ANY_DENORMAL = 1 << 5;
        /// `F32` operands and results that are denormal must become zeros of their sign. It does not
        /// apply to `Select` or to operations that only move bits.
        const FLUSH = 1 << 6;
        /// Sums, products, `FFma` and conversions to a float must round toward zero.
        const TOWARD_ZERO = 1 << 7;

        /// All freedoms: what Vulkan allows where a shader says nothing.
        const FAST = 0x3f;
    }
}

impl FloatMode {
    /// The flags that change the result, as opposed to those that allow other results.
    pub const fn demands(self) -> Self {
        self.difference(Self::FAST)
    }
}

/// A pure operation.
///
/// Integer arithmetic wraps. Float operations take `F16`, `F32` or `F64`. They round to nearest even
/// and keep denormals, unless the instruction says otherwise. Every NaN that `F16` or `F32` arithmetic
/// makes has all bits set but the sign; which NaN a conversion or `F64` arithmetic makes is unspecified.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, EnumString, IntoStaticStr, VariantArray)]
#[non_exhaustive]
#[warn(missing_docs)]
pub enum Arith {
    /// `a + b`.
    IAdd,
    /// `a - b`.
    ISub,
    /// The low half of `a * b`.
    IMul,
    /// The high half of the unsigned product.
    UMulHigh,
    /// The high half of the signed product.
    SMulHigh,
    /// The unsigned quotient. Division by zero gives an unspecified value, here and in the next three.
    UDiv,
    /// The unsigned remainder.
    URem,
    /// The signed quotient, rounded toward zero.
    SDiv,
    /// The signed remainder, which has the sign of the dividend.
    SRem,
    /// `-a`.
    INeg,
    /// The magnitude of a signed integer.
    IAbs,
    /// The lesser, without sign.
    UMin,
    /// The greater, without sign.
    UMax,
    /// The lesser, with sign.
    SMin,
    /// The greater, with sign.
    SMax,
    /// `pointer + index * stride`, with the unsigned product taken in 64 bits.
    Element,
    /// As `Element`, with a signed index and a stride below 2^31. Unspecified for an index within 2^24
    /// of -2^31 or 2^31, so that a small constant can be moved out of it.
    Index,

    /// `a & b`, of integers or truths.
    And,
    /// `a | b`, of integers or truths.
    Or,
    /// `a ^ b`, of integers or truths.
    Xor,
    /// `!a`, of an integer or a truth.
    Not,
    /// `a << count`. The count is taken modulo the width, here and in the next four.
    Shl,
    /// `a >> count`, with zeros from above.
    UShr,
    /// `a >> count`, with the sign from above.
    SShr,
    /// Rotates toward the high bits.
    RotateLeft,
    /// Rotates toward the low bits.
    RotateRight,
    /// How many bits are set.
    BitCount,
    /// The bits in the opposite order.
    BitReverse,
    /// The position of the highest set bit, or all ones for zero.
    HighestBit,
    /// `count` set bits from bit `offset` up, of `(offset, count)`. Those past bit 31 are dropped.
    BitMask,
    /// The low `count` bits of `x >> offset`, of `(x, offset, count)`. Both count as 32 if they are more.
    UExtract,
    /// As `UExtract`, with the field's top bit repeated above it. A `count` of 0 gives 0.
    SExtract,
    /// Four of the eight bytes of `(low, high, selector)`. Each of the selector's low four nibbles
    /// numbers a byte, and with 8 added gives that byte's top bit eight times.
    Permute,
    /// `c` plus the products of the four unsigned bytes of `a` and of `b`.
    UDot4,
    /// As `UDot4`, with signed bytes.
    SDot4,
    /// As `UDot4`, with signed bytes in `a` only.
    SUDot4,

    /// `a == b`.
    IEq,
    /// `a != b`.
    INe,
    /// `a < b`, without sign.
    ULt,
    /// `a <= b`, without sign.
    ULe,
    /// `a > b`, without sign.
    UGt,
    /// `a >= b`, without sign.
    UGe,
    /// `a < b`, with sign.
    SLt,
    /// `a <= b`, with sign.
    SLe,
    /// `a > b`, with sign.
    SGt,
    /// `a >= b`, with sign.
    SGe,

    /// `a + b`.
    FAdd,
    /// `a - b`.
    FSub,
    /// `a * b`.
    FMul,
    /// `a * b + c`, rounded once.
    FFma,
    /// `-a`.
    FNeg,
    /// The magnitude.
    FAbs,
    /// The lesser. A NaN operand is ignored, and -0 is less than +0.
    FMin,
    /// The greater, by the rules of `FMin`.
    FMax,
    /// Clamps to 0 to 1; NaN and -0 give +0.
    Saturate,
    /// Rounds down.
    Floor,
    /// Rounds up.
    Ceil,
    /// Rounds toward zero.
    Trunc,
    /// Rounds to the nearest whole number, and a tie to the even one.
    RoundEven,

    /// `a / b`. Approximate, as are the next seven.
    FDiv,
    /// `1 / a`.
    Rcp,
    /// The square root.
    Sqrt,
    /// 1 over the square root.
    Rsqrt,
    /// 2 to a power. Not of `F64`, nor are the next three.
    Exp2,
    /// The logarithm to base 2.
    Log2,
    /// The sine, of radians.
    Sin,
    /// The cosine, of radians.
    Cos,

    /// `a == b`. False for NaN, as are all float comparisons but `FNe`.
    FEq,
    /// `a != b`.
    FNe,
    /// `a < b`.
    FLt,
    /// `a <= b`.
    FLe,
    /// `a > b`.
    FGt,
    /// `a >= b`.
    FGe,
    /// Whether it is NaN.
    IsNan,

    /// The second operand where the first holds, else the third.
    Select,

    /// An unsigned integer as an `F32`.
    UToF,
    /// A signed integer as an `F32`.
    SToF,
    /// An unsigned integer as an `F16`.
    UToF16,
    /// A signed integer as an `F16`.
    SToF16,
    /// An unsigned integer as an `F64`.
    UToF64,
    /// A signed integer as an `F64`.
    SToF64,
    /// A float of another width as an `F16`.
    ToF16,
    /// A float of another width as an `F32`.
    ToF32,
    /// A float of another width as an `F64`.
    ToF64,
    /// An unsigned `U32`, rounded toward zero and clamped. NaN gives 0, or from `F64` 1 << 31.
    FToU,
    /// As `FToU`, with sign.
    FToS,
    /// As `FToU`, for a `U64`. NaN gives 1 << 63.
    FToU64,
    /// As `FToU64`, with sign.
    FToS64,
    /// An unsigned `U32` as a `U64`.
    ZeroExtend,
    /// A signed `U32` as a `U64`.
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
    /// The bits of an `F64`.
    DoubleBits,
    /// The `F64` with these bits.
    BitsToDouble,
    /// A `U32` from the bits of two `F16`, the first in the low half.
    PackHalves,
    /// The `F16` with the low 16 bits of a `U32`.
    LowHalf,
    /// The `F16` with the high 16 bits of a `U32`.
    HighHalf,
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

#[doc(hidden)]
impl Arith {
    /// Roughly how many machine instructions it takes on operands of type `ty`, if that is many, and
    /// else 1. Passes bound the growth of code with it.
    pub fn expanded_length(self, ty: Type) -> usize {
        use Arith::*;
        match (self, ty) {
            (UDiv | URem | SDiv | SRem, Type::U64) => 100,
            (UDiv | URem | SDiv | SRem, _) | (UMulHigh | SMulHigh, Type::U64) => 20,
            (FDiv | Rcp | Sqrt | Rsqrt, Type::F64) => 30,
            _ => 1,
        }
    }

    pub const fn signature(self) -> Signature {
        use Arith::*;
        const T: Slot = Slot::Generic;
        const BOOL: Slot = Slot::Exactly(Type::Bool);
        const U32: Slot = Slot::Exactly(Type::U32);
        const U64: Slot = Slot::Exactly(Type::U64);
        const F32: Slot = Slot::Exactly(Type::F32);
        const F16: Slot = Slot::Exactly(Type::F16);
        const F64: Slot = Slot::Exactly(Type::F64);
        const FLOATS: &[Type] = &[Type::F32, Type::F16, Type::F64];
        const INTEGERS: &[Type] = &[Type::U32, Type::U64];
        const BITS: &[Type] = &[Type::Bool, Type::U32, Type::U64];
        const ALL: &[Type] = &[Type::Bool, Type::U32, Type::U64, Type::F32, Type::F16, Type::F64];

        let (operands, result, generic): (&[Slot], Slot, &[Type]) = match self {
            IAdd | ISub | IMul | UMulHigh | SMulHigh | UDiv | URem | SDiv | SRem | UMin | UMax
            | SMin | SMax => (&[T, T], T, INTEGERS),
            INeg | IAbs | BitReverse => (&[T], T, INTEGERS),
            Element | Index => (&[U64, U32, U32], U64, &[]),
            And | Or | Xor => (&[T, T], T, BITS),
            Not => (&[T], T, BITS),
            Shl | UShr | SShr | RotateLeft | RotateRight => (&[T, U32], T, INTEGERS),
            BitCount | HighestBit => (&[T], U32, INTEGERS),
            IEq | INe | ULt | ULe | UGt | UGe | SLt | SLe | SGt | SGe => (&[T, T], BOOL, INTEGERS),
            BitMask => (&[U32, U32], U32, &[]),
            UExtract | SExtract | Permute | UDot4 | SDot4 | SUDot4 => (&[U32, U32, U32], U32, &[]),
            FAdd | FSub | FMul | FMin | FMax | FDiv => (&[T, T], T, FLOATS),
            FFma => (&[T, T, T], T, FLOATS),
            FNeg | FAbs | Saturate | Floor | Ceil | Trunc | RoundEven | Rcp | Sqrt | Rsqrt => {
                (&[T], T, FLOATS)
            }
            Exp2 | Log2 | Sin | Cos => (&[T], T, &[Type::F32, Type::F16]),
            FEq | FNe | FLt | FLe | FGt | FGe => (&[T, T], BOOL, FLOATS),
            IsNan => (&[T], BOOL, FLOATS),
            Select => (&[BOOL, T, T], T, ALL),
            UToF | SToF => (&[T], F32, INTEGERS),
            UToF16 | SToF16 => (&[T], F16, INTEGERS),
            UToF64 | SToF64 => (&[T], F64, INTEGERS),
            ToF16 => (&[T], F16, &[Type::F32, Type::F64]),
            ToF32 => (&[T], F32, &[Type::F16, Type::F64]),
            ToF64 => (&[T], F64, &[Type::F32, Type::F16]),
            FToU | FToS => (&[T], U32, FLOATS),
            FToU64 | FToS64 => (&[T], U64, FLOATS),
            FloatBits => (&[F32], U32, &[]),
            DoubleBits => (&[F64], U64, &[]),
            BitsToDouble => (&[U64], F64, &[]),
            PackHalves => (&[F16, F16], U32, &[]),
            LowHalf | HighHalf => (&[U32], F16, &[]),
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

    /// Whether the operation works on the values of floats, so that a [`FloatMode`] bears on it.
    pub const fn is_float(self) -> bool {
        use Arith::*;
        self.rounds()
            || self.is_approximate()
            || matches!(
                self,
                FNeg | FAbs | FMin | FMax | Saturate | Floor | Ceil | Trunc | RoundEven
            )
            || matches!(self, FEq | FNe | FLt | FLe | FGt | FGe | IsNan)
            || matches!(self, FToU | FToS | FToU64 | FToS64)
    }

    /// Whether [`FloatMode::TOWARD_ZERO`] bears on the operation.
    pub const fn rounds(self) -> bool {
        use Arith::*;
        matches!(self, FAdd | FSub | FMul | FFma | ToF16 | ToF32 | ToF64)
            || matches!(self, UToF | SToF | UToF16 | SToF16 | UToF64 | SToF64)
    }

    /// Whether the first two operands can change places.
    pub const fn commutes(self) -> bool {
        use Arith::*;
        matches!(
            self,
            IAdd | IMul | UMulHigh | SMulHigh | UMin | UMax | SMin | SMax | UDot4 | SDot4
        ) || matches!(self, And | Or | Xor | IEq | INe)
            || matches!(self, FAdd | FMul | FFma | FMin | FMax | FEq | FNe)
    }
}
