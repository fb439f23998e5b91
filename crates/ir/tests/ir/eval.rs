//! `Arith::eval` against values worked out from each operation's definition.

use sassafras_ir::Arith::{self, *};
use sassafras_ir::Type::{self, Bool, F16, F32, F64, U32, U64};
use sassafras_ir::{FloatMode, float};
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

const fn d(number: f64) -> u64 {
    number.to_bits()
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
    (Index, U32, &[1 << 32, ONES, 12], ONES - 11),
    (BitMask, U32, &[4, 3], 0x70),
    (BitMask, U32, &[0, 32], ONES),
    (BitMask, U32, &[28, 99], 0xf000_0000),
    (BitMask, U32, &[32, 1], 0),
    (UExtract, U32, &[0x1234_5678, 8, 12], 0x456),
    (UExtract, U32, &[ONES, 0, 32], ONES),
    (UExtract, U32, &[ONES, 32, 0], 0),
    (SExtract, U32, &[0x1234_5678, 0, 4], 0xffff_fff8),
    (SExtract, U32, &[MIN, 0, 32], MIN),
    (SExtract, U32, &[ONES, 5, 0], 0),
    (Permute, U32, &[0x3322_1100, 0xf766_5544, 0x1074], 0x1100_f744),
    (Permute, U32, &[0x3322_1100, 0xf766_5544, 0xbf77], 0x00ff_f7f7),
    (UDot4, U32, &[0xff01_0203, 0xff04_0506, 1], 255 * 255 + 33),
    (SDot4, U32, &[0xff01_0203, 0xff04_0506, 1], 34),
    (SUDot4, U32, &[0xff01_0203, 0xff04_0506, 1], (33 - 255_i32) as u32 as u64),
    // 2048 + 1 and 2050 + 1 are both half way between two halves.
    (FAdd, F16, &[0x6800, 0x3c00], 0x6800),
    (FAdd, F16, &[0x6801, 0x3c00], 0x6802),
    (FMul, F16, &[0x7bff, 0x4000], 0x7c00),
    (FMul, F16, &[3, 0x3800], 2),
    (FSub, F16, &[0x7c00, 0x7c00], 0x7fff),
    // 3 * 683 is 2049, a tie that the least denormal breaks. An f32 in between would lose it.
    (FFma, F16, &[0x4200, 0x6156, 1], 0x6801),
    (FAdd, F64, &[d(0.1), d(0.2)], d(0.300_000_000_000_000_04)),
    (FLt, F64, &[d(1.0), d(1.0) + 1], 1),
    (UToF16, U32, &[65_519], 0x7bff),
    (UToF16, U32, &[65_520], 0x7c00),
    (SToF16, U64, &[MAX64], 0xbc00),
    (UToF64, U64, &[MAX64], d(18_446_744_073_709_551_616.0)),
    (SToF64, U32, &[MIN], d(-2_147_483_648.0)),
    (ToF16, F32, &[f(1.0 / 3.0)], 0x3555),
    // Just over half way, which a detour through f32 would round down.
    (ToF16, F64, &[d(2049.0) + 1], 0x6801),
    (ToF32, F16, &[1], f(1.0 / 16_777_216.0)),
    (ToF32, F64, &[d(1e300)], INFINITY),
    (ToF64, F32, &[MINUS_ZERO], MIN64),
    (FToS, F16, &[0xfc00], MIN),
    (FToU, F64, &[d(4_294_967_294.5)], ONES - 1),
    (FToU, F64, &[MAX64], MIN),
    (DoubleBits, U32, &[MAX64], MAX64),
    (BitsToDouble, U32, &[MAX64], MAX64),
    (PackHalves, U32, &[0xffff, 0x3c00], 0x3c00_ffff),
    (LowHalf, U32, &[0x3c00_ffff], 0xffff),
    (HighHalf, U32, &[0x3c00_ffff], 0x3c00),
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

#[test]
fn modes_flush_and_truncate() {
    let (flush, toward_zero) = (FloatMode::FLUSH, FloatMode::TOWARD_ZERO);
    for (op, mode, ty, operands, expected) in [
        (FAdd, flush, F32, [MINUS_ZERO + 1, MINUS_ZERO, 0], MINUS_ZERO),
        (FMul, flush, F32, [f(f32::MIN_POSITIVE), f(-0.5), 0], MINUS_ZERO),
        (FGt, flush, F32, [1, ZERO, 0], 0),
        (Ceil, flush, F32, [1, 0, 0], ZERO),
        (Select, flush, F32, [1, 1, 0], 1),
        (FAdd, flush, F16, [1, 1, 0], 2),
        (ToF32, flush, F64, [d(1e-40), 0, 0], ZERO),
        (FSub, toward_zero, F32, [ONE, 1, 0], ONE - 1),
        (FSub, toward_zero, F64, [d(1.0), 1, 0], d(1.0) - 1),
        (FSub, toward_zero, F32, [ONE, ONE, 0], ZERO),
        (FMul, toward_zero, F32, [f(f32::MAX), f(-2.0), 0], f(f32::MIN)),
        (FMul, toward_zero, F32, [INFINITY, ONE, 0], INFINITY),
        (UToF, toward_zero, U32, [ONES, 0, 0], f(4_294_967_296.0) - 1),
        (ToF16, toward_zero, F32, [f(-1e9), 0, 0], 0xfbff),
    ] {
        assert_eq!(op.eval_in(mode, ty, operands), expected, "{op:?} {mode:?} {operands:#x?}");
    }
}

/// Bits with few set or few clear, and exponents that are often close, so that ties and cancellation occur.
fn tricky(rng: &mut fastrand::Rng, ty: Type) -> u64 {
    let noise = rng.u64(..) & rng.u64(..) & u64::MAX << rng.u32(..ty.bits());
    let near = float::encode(ty, [0.0, 1.0, -1.0, 3.0, f64::INFINITY][rng.usize(..5)]);
    (if rng.bool() {
        near ^ noise >> rng.u32(..64)
    } else {
        near.wrapping_sub(noise >> rng.u32(..64))
    }) & ty.mask()
}

#[test]
fn arithmetic_agrees_with_the_hosts() {
    let mut rng = fastrand::Rng::with_seed(1);
    for _ in 0..20_000 {
        let bits = [(); 3].map(|()| tricky(&mut rng, F32));
        let [x, y, z] = bits.map(|bits| f32::from_bits(bits as u32));
        for (op, host) in
            [(FAdd, x + y), (FSub, x - y), (FMul, x * y), (FFma, x.mul_add(y, z)), (FDiv, x / y)]
        {
            assert_eq!(
                op.eval(F32, bits),
                if host.is_nan() { NAN } else { f(host) },
                "{op:?} {bits:#x?}"
            );
        }
        if !x.is_nan() {
            assert_eq!(ToF16.eval(F32, bits), half::f16::from_f32(x).to_bits().into(), "{x:e}");
        }
        let bits = [(); 3].map(|()| tricky(&mut rng, F64));
        let [x, y, z] = bits.map(f64::from_bits);
        for (op, host) in [(FAdd, x + y), (FSub, x - y), (FMul, x * y), (FFma, x.mul_add(y, z))] {
            assert_eq!(
                op.eval(F64, bits),
                if host.is_nan() { float::nan(F64) } else { d(host) },
                "{op:?} {bits:#x?}"
            );
        }
        assert_eq!(SToF.eval(U64, bits), f(bits[0] as i64 as f32));
        assert_eq!(UToF64.eval(U64, bits), d(bits[0] as f64));
    }
}

#[test]
fn a_truncated_product_is_the_largest_float_within_the_exact_one() {
    let mut rng = fastrand::Rng::with_seed(2);
    for ty in [F16, F32].repeat(5_000) {
        let bits = [(); 3].map(|()| tricky(&mut rng, ty));
        let exact = (float::decode(ty, bits[0]) * float::decode(ty, bits[1])).abs();
        let result = FMul.eval_in(FloatMode::TOWARD_ZERO, ty, bits);
        let [within, next] = [result, result + 1].map(|bits| float::decode(ty, bits).abs());
        assert!(!exact.is_finite() || within <= exact && exact < next, "{ty} {bits:#x?}");
    }
}
