//! The value of each pure operation: one definition for the interpreter and for constant folding.

use crate::{Arith, Type};

/// The NaN that NVIDIA's f32 instructions make.
pub const CANONICAL_NAN: u32 = 0x7fff_ffff;

impl Arith {
    /// The result's bits. `generic` is the type of the signature's generic slots. Operands and
    /// result have no bits set beyond their types; operands that the operation lacks are ignored.
    #[doc(hidden)]
    pub fn eval(self, generic: Type, [a, b, c]: [u64; 3]) -> u64 {
        use Arith::*;
        let (bits, mask) = (generic.bits(), generic.mask());
        let signed = |x: u64| (x << (64 - bits)) as i64 >> (64 - bits);
        let (sa, sb) = (signed(a), signed(b));
        let [x, y, z] = [a, b, c].map(|word| f32::from_bits(word as u32));
        let count = b as u32 % bits;
        let rotate_left = |by: u32| (a << (by % bits) | a >> ((bits - by) % bits)) & mask;
        let exactly = |function: fn(f64) -> f64| float(function(x.into()) as f32);

        match self {
            IAdd => a.wrapping_add(b) & mask,
            ISub => a.wrapping_sub(b) & mask,
            IMul => a.wrapping_mul(b) & mask,
            UMulHigh => ((u128::from(a) * u128::from(b)) >> bits) as u64,
            SMulHigh => ((i128::from(sa) * i128::from(sb)) >> bits) as u64 & mask,
            UDiv => a.checked_div(b).unwrap_or(mask),
            URem => a.checked_rem(b).unwrap_or(mask),
            SDiv | SRem if b == 0 => mask,
            SDiv => sa.wrapping_div(sb) as u64 & mask,
            SRem => sa.wrapping_rem(sb) as u64 & mask,
            INeg => a.wrapping_neg() & mask,
            IAbs => sa.unsigned_abs() & mask,
            UMin => a.min(b),
            UMax => a.max(b),
            SMin => sa.min(sb) as u64 & mask,
            SMax => sa.max(sb) as u64 & mask,
            Element => a.wrapping_add(b * c),

            And => a & b,
            Or => a | b,
            Xor => a ^ b,
            Not => !a & mask,
            Shl => a << count & mask,
            UShr => a >> count,
            SShr => (sa >> count) as u64 & mask,
            RotateLeft => rotate_left(count),
            RotateRight => rotate_left(bits - count),
            BitCount => a.count_ones().into(),
            BitReverse => a.reverse_bits() >> (64 - bits),
            HighestBit => a.checked_ilog2().unwrap_or(u32::MAX).into(),

            IEq => (a == b).into(),
            INe => (a != b).into(),
            ULt => (a < b).into(),
            ULe => (a <= b).into(),
            UGt => (a > b).into(),
            UGe => (a >= b).into(),
            SLt => (sa < sb).into(),
            SLe => (sa <= sb).into(),
            SGt => (sa > sb).into(),
            SGe => (sa >= sb).into(),

            FAdd => float(x + y),
            FSub => float(x - y),
            FMul => float(x * y),
            FFma => float(x.mul_add(y, z)),
            FNeg => float(-x),
            FAbs => float(x.abs()),
            FMin => float(if y.is_nan() || !x.is_nan() && x.total_cmp(&y).is_le() { x } else { y }),
            FMax => float(if y.is_nan() || !x.is_nan() && x.total_cmp(&y).is_ge() { x } else { y }),
            Saturate => float(if x > 0.0 { x.min(1.0) } else { 0.0 }),
            Floor => float(x.floor()),
            Ceil => float(x.ceil()),
            Trunc => float(x.trunc()),
            RoundEven => float(x.round_ties_even()),

            FDiv => float(x / y),
            Rcp => float(1.0 / x),
            Sqrt => float(x.sqrt()),
            Rsqrt => exactly(|x| 1.0 / x.sqrt()),
            Exp2 => exactly(f64::exp2),
            Log2 => exactly(f64::log2),
            Sin => exactly(f64::sin),
            Cos => exactly(f64::cos),

            FEq => (x == y).into(),
            FNe => (x != y).into(),
            FLt => (x < y).into(),
            FLe => (x <= y).into(),
            FGt => (x > y).into(),
            FGe => (x >= y).into(),
            IsNan => x.is_nan().into(),

            Select if a != 0 => b,
            Select => c,

            UToF => float(a as f32),
            SToF => float(sa as f32),
            FToU => (x as u32).into(),
            FToS => (x as i32 as u32).into(),
            FToU64 | FToS64 if x.is_nan() => 1 << 63,
            FToU64 => x as u64,
            FToS64 => x as i64 as u64,
            ZeroExtend | FloatBits | BitsToFloat => a,
            SignExtend => a as i32 as u64,
            Low => a & Type::U32.mask(),
            High => a >> 32,
            Pack => a | b << 32,
        }
    }
}

fn float(number: f32) -> u64 {
    if number.is_nan() { CANONICAL_NAN } else { number.to_bits() }.into()
}
