//! `Arith::eval` against values worked out from each operation's definition.

use sassafras_ir::Arith::{self, *};
use sassafras_ir::Type::{self, Bool, F32, U32, U64};
use strum::VariantArray;

const ONES: u64 = 0xffff_ffff;
const MIN: u64 = 0x8000_0000;
const MIN64: u64 = 1 << 63;
const MAX64: u64 = u64::MAX;

const ZERO: u64 = 0;
const MINUS_ZERO: u64 = 0x8000_0000;
const ONE: u64 = 0x3f80_0000;
const INFINITY: u64 = 0x7f80_0000;
const NAN: u64 = 0x7fff_ffff;
/// A NaN with another sign and payload.
const ODD_NAN: u64 = 0xffc0_0001;

const fn f(number: f32) -> u64 {
    number.to_bits() as u64
}

/// The operation, its generic type, its operands and its result.
const CASES: &[(Arith, Type, &[u64], u64)] = &[
    (IAdd, U32, &[ONES, 1], 0),
    (IAdd, U64, &[ONES, 1], 1 << 32),
    (ISub, U32, &[0, 1], ONES),
    (ISub, U64, &[5, 1 << 32], 0xffff_ffff_0000_0005),
    (IMul, U32, &[0x1_0001, 0x1_0001], 0x2_0001),
    (IMul, U64, &[ONES, ONES], 0xffff_fffe_0000_0001),
    (UMulHigh, U32, &[ONES, ONES], 0xffff_fffe),
    (UMulHigh, U64, &[MAX64, 2], 1),
    (SMulHigh, U32, &[ONES, ONES], 0),
    (SMulHigh, U32, &[MIN, 2], ONES),
    (SMulHigh, U64, &[MIN64, MIN64], 1 << 62),
    (UDiv, U32, &[ONES, 2], 0x7fff_ffff),
    (URem, U64, &[MAX64, 10], 5),
    (SDiv, U32, &[0xffff_fff9, 2], 0xffff_fffd),
    (SDiv, U32, &[MIN, ONES], MIN),
    (SDiv, U64, &[MIN64, MAX64], MIN64),
    (SRem, U32, &[ONES, 2], ONES),
    (SRem, U32, &[7, 0xffff_fffe], 1),
    (SRem, U64, &[MIN64, MAX64], 0),
    (INeg, U32, &[MIN], MIN),
    (INeg, U64, &[1], MAX64),
    (IAbs, U32, &[MIN], MIN),
    (IAbs, U32, &[ONES], 1),
    (IAbs, U64, &[ONES], ONES),
    (UMin, U32, &[MIN, 1], 1),
    (UMax, U32, &[MIN, 1], MIN),
    (SMin, U32, &[MIN, 1], MIN),
    (SMax, U32, &[MIN, 1], 1),
    (SMax, U64, &[MIN, 1], MIN),
    (Element, U32, &[1 << 32, ONES, ONES], 0xffff_ffff_0000_0001),
    (And, U32, &[0b1100, 0b1010], 0b1000),
    (Or, U32, &[0b1100, 0b1010], 0b1110),
    (Xor, Bool, &[1, 1], 0),
    (Not, Bool, &[0], 1),
    (Not, U32, &[1], 0xffff_fffe),
    (Shl, U32, &[3, 31], MIN),
    (Shl, U32, &[3, 32], 3),
    (Shl, U64, &[3, 32], 3 << 32),
    (Shl, U64, &[3, 63], MIN64),
    (UShr, U64, &[MIN64, 33], 1 << 30),
    (UShr, U64, &[MIN64, 64], MIN64),
    (SShr, U32, &[MIN, 31], ONES),
    (SShr, U64, &[MIN64, 31], 0xffff_ffff_0000_0000),
    (RotateLeft, U32, &[MIN + 1, 1], 3),
    (RotateLeft, U64, &[MIN64 + 1, 0], MIN64 + 1),
    (RotateRight, U32, &[3, 33], MIN + 1),
    (RotateRight, U32, &[3, 0], 3),
    (RotateRight, U64, &[1, 32], 1 << 32),
    (BitCount, U64, &[MAX64], 64),
    (BitReverse, U32, &[6], 0x6000_0000),
    (BitReverse, U64, &[1], MIN64),
    (HighestBit, U32, &[1], 0),
    (HighestBit, U64, &[MIN64], 63),
    (HighestBit, U64, &[0], ONES),
    (IEq, U64, &[1 << 32, 0], 0),
    (INe, U64, &[1 << 32, 0], 1),
    (ULt, U32, &[1, MIN], 1),
    (ULe, U32, &[1, 1], 1),
    (UGt, U32, &[1, 1], 0),
    (UGe, U64, &[MIN64, 1], 1),
    (SLt, U32, &[MIN, 1], 1),
    (SLe, U64, &[MIN, 1], 0),
    (SGt, U32, &[0, ONES], 1),
    (SGe, U64, &[MIN64, 0], 0),
    (FAdd, F32, &[MINUS_ZERO, ZERO], ZERO),
    (FAdd, F32, &[1, 1], 2),
    (FAdd, F32, &[f(16_777_216.0), ONE], f(16_777_216.0)),
    (FSub, F32, &[INFINITY, INFINITY], NAN),
    (FMul, F32, &[f(-1.0), ZERO], MINUS_ZERO),
    // (1 + 2^-12)^2 - 1 is 2^-11 + 2^-24, whose last bit a rounded product loses.
    (FFma, F32, &[0x3f80_0800, 0x3f80_0800, f(-1.0)], 0x3a00_0400),
    (FNeg, F32, &[ZERO], MINUS_ZERO),
    (FNeg, F32, &[ODD_NAN], NAN),
    (FAbs, F32, &[MINUS_ZERO + 1], 1),
    (FMin, F32, &[ZERO, MINUS_ZERO], MINUS_ZERO),
    (FMin, F32, &[ODD_NAN, ONE], ONE),
    (FMin, F32, &[ODD_NAN, ODD_NAN], NAN),
    (FMax, F32, &[MINUS_ZERO, ZERO], ZERO),
    (FMax, F32, &[ONE, NAN], ONE),
    (Saturate, F32, &[ODD_NAN], ZERO),
    (Saturate, F32, &[MINUS_ZERO], ZERO),
    (Saturate, F32, &[INFINITY], ONE),
    (Floor, F32, &[f(-0.5)], f(-1.0)),
    (Ceil, F32, &[f(-0.5)], MINUS_ZERO),
    (Trunc, F32, &[f(-1.5)], f(-1.0)),
    (RoundEven, F32, &[f(2.5)], f(2.0)),
    (RoundEven, F32, &[f(3.5)], f(4.0)),
    (FDiv, F32, &[ONE, MINUS_ZERO], MINUS_ZERO | INFINITY),
    (Rcp, F32, &[f(4.0)], f(0.25)),
    (Sqrt, F32, &[f(-1.0)], NAN),
    (Rsqrt, F32, &[f(0.25)], f(2.0)),
    (Exp2, F32, &[f(-3.0)], f(0.125)),
    (Log2, F32, &[f(1024.0)], f(10.0)),
    (Sin, F32, &[f(std::f32::consts::FRAC_PI_2)], ONE),
    (Cos, F32, &[f(std::f32::consts::PI)], f(-1.0)),
    (FEq, F32, &[ZERO, MINUS_ZERO], 1),
    (FEq, F32, &[NAN, NAN], 0),
    (FNe, F32, &[NAN, NAN], 1),
    (FLt, F32, &[MINUS_ZERO, ZERO], 0),
    (FLe, F32, &[NAN, ONE], 0),
    (FGt, F32, &[1, ZERO], 1),
    (FGe, F32, &[ONE, NAN], 0),
    (IsNan, F32, &[ODD_NAN], 1),
    (IsNan, F32, &[INFINITY], 0),
    (Select, F32, &[1, ODD_NAN, ONE], ODD_NAN),
    (Select, U64, &[0, 1, MAX64], MAX64),
    (UToF, U32, &[ONES], f(4_294_967_296.0)),
    // Just over half way between two floats, which a detour through f64 would round down.
    (UToF, U64, &[MIN64 + (1 << 39) + 1], 0x5f00_0001),
    (SToF, U32, &[ONES], f(-1.0)),
    (SToF, U64, &[ONES], f(4_294_967_296.0)),
    (FToU, F32, &[f(-1.5)], 0),
    (FToU, F32, &[INFINITY], ONES),
    (FToU, F32, &[NAN], 0),
    (FToS, F32, &[f(-1.5)], ONES),
    (FToS, F32, &[f(2_147_483_648.0)], MIN - 1),
    (FToU64, F32, &[f(4_294_967_296.0)], 1 << 32),
    (FToU64, F32, &[NAN], MIN64),
    (FToS64, F32, &[MINUS_ZERO | INFINITY], MIN64),
    (FToS64, F32, &[f(-1.0)], MAX64),
    (ZeroExtend, U32, &[MIN], MIN),
    (SignExtend, U32, &[MIN], 0xffff_ffff_8000_0000),
    (Low, U32, &[0x1_0000_0002], 2),
    (High, U32, &[0x1_0000_0002], 1),
    (Pack, U32, &[2, 1], 0x1_0000_0002),
    (FloatBits, U32, &[ODD_NAN], ODD_NAN),
    (BitsToFloat, U32, &[ODD_NAN], ODD_NAN),
];

#[test]
fn edge_values() {
    for &(op, ty, operands, expected) in CASES {
        assert_eq!(operands.len(), op.signature().operands.len(), "{op:?}");
        let padded = std::array::from_fn(|at| operands.get(at).copied().unwrap_or(0));
        let result = op.eval(ty, padded);
        assert_eq!(result, expected, "{op:?} on {ty} {operands:#x?} gives {result:#x}");
    }
}

#[test]
fn every_operation_has_a_case() {
    for op in Arith::VARIANTS {
        assert!(CASES.iter().any(|case| case.0 == *op), "{op:?}");
    }
}

#[test]
fn division_by_zero_gives_some_value_of_the_type() {
    for op in [UDiv, URem, SDiv, SRem] {
        assert!(op.eval(U32, [MIN, 0, 0]) <= ONES, "{op:?}");
    }
}
