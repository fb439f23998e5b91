//! The value of each pure operation: one definition for the interpreter and for constant folding.

use crate::{Arith, FloatMode, Type, float};

/// The NaN that NVIDIA's f32 instructions make.
pub const CANONICAL_NAN: u32 = 0x7fff_ffff;

#[doc(hidden)]
impl Arith {
    /// The result's bits under strict IEEE 754. `generic` is the type of the signature's generic slots.
    /// Operands and result have no bits set beyond their types; operands that the operation lacks are ignored.
    pub fn eval(self, generic: Type, operands: [u64; 3]) -> u64 {
        self.eval_in(FloatMode::empty(), generic, operands)
    }

    /// As [`Self::eval`], with the flushing and the rounding that `mode` demands.
    pub fn eval_in(self, mode: FloatMode, generic: Type, operands: [u64; 3]) -> u64 {
        if !self.is_float() {
            return self.eval_bits(generic, operands);
        }
        let result = self.signature().result_type([generic]);
        let flushed = |ty, bits| {
            if ty == Type::F32 && mode.contains(FloatMode::FLUSH) {
                float::flush(bits)
            } else {
                bits
            }
        };
        let operands = operands.map(|bits| flushed(generic, bits));
        let toward_zero = mode.contains(FloatMode::TOWARD_ZERO);
        flushed(result, self.eval_float(generic, result, operands, toward_zero))
    }

    fn eval_bits(self, generic: Type, [a, b, c]: [u64; 3]) -> u64 {
        use Arith::*;
        let (bits, mask) = (generic.bits(), generic.mask());
        let (sa, sb) = (signed(a, bits), signed(b, bits));
        let count = b as u32 % bits;
        let rotate_left = |by: u32| (a << (by % bits) | a >> ((bits - by) % bits)) & mask;
        let low_bits = |count: u64| (1 << count.min(32)) - 1;
        let word = |number: i64| u64::from(number as u32);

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
            Index => a.wrapping_add_signed(signed(b, 32) * signed(c, 32)),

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

            BitMask => low_bits(b) << a.min(32) & Type::U32.mask(),
            UExtract => a >> b.min(32) & low_bits(c),
            SExtract if c == 0 => 0,
            SExtract => word(signed(a >> b.min(32), c.min(32) as u32)),
            Permute => (0..4).map(|at| permuted(a | b << 32, c >> (4 * at)) << (8 * at)).sum(),
            UDot4 | SDot4 | SUDot4 => {
                let products =
                    (0..4).map(|at| byte(a, at, self != UDot4) * byte(b, at, self == SDot4));
                word(products.sum::<i64>() + c as i64)
            }

            Select if a != 0 => b,
            Select => c,

            ZeroExtend | FloatBits | BitsToFloat | DoubleBits | BitsToDouble => a,
            SignExtend => a as i32 as u64,
            Low => a & Type::U32.mask(),
            High => a >> 32,
            Pack => a | b << 32,
            PackHalves => a | b << 16,
            LowHalf => a & Type::F16.mask(),
            HighHalf => a >> 16,
            _ => unreachable!("{self:?} is a float operation"),
        }
    }

    fn eval_float(self, generic: Type, result: Type, operands: [u64; 3], toward_zero: bool) -> u64 {
        use Arith::*;
        let [x, y, z] = operands.map(|bits| float::decode(generic, bits));
        let fused = |terms| float::multiply_add(result, terms, toward_zero);
        let integer = |number| float::from_integer(result, number, toward_zero);
        // An `f64` has over twice the digits of the narrower types, so rounding twice does no harm.
        let nearest = |number| float::encode(result, number);
        let first_if =
            |holds: bool| nearest(if y.is_nan() || !x.is_nan() && holds { x } else { y });

        match self {
            FAdd => fused([x, 1.0, y]),
            FSub => fused([x, 1.0, -y]),
            FMul => fused([x, y, -0.0]),
            FFma => fused([x, y, z]),
            FNeg => nearest(-x),
            FAbs => nearest(x.abs()),
            FMin => first_if(x.total_cmp(&y).is_le()),
            FMax => first_if(x.total_cmp(&y).is_ge()),
            Saturate => nearest(if x > 0.0 { x.min(1.0) } else { 0.0 }),
            Floor => nearest(x.floor()),
            Ceil => nearest(x.ceil()),
            Trunc => nearest(x.trunc()),
            RoundEven => nearest(x.round_ties_even()),

            FDiv => nearest(x / y),
            Rcp => nearest(1.0 / x),
            Sqrt => nearest(x.sqrt()),
            Rsqrt => nearest(1.0 / x.sqrt()),
            Exp2 => nearest(x.exp2()),
            Log2 => nearest(x.log2()),
            Sin => nearest(x.sin()),
            Cos => nearest(x.cos()),

            FEq => (x == y).into(),
            FNe => (x != y).into(),
            FLt => (x < y).into(),
            FLe => (x <= y).into(),
            FGt => (x > y).into(),
            FGe => (x >= y).into(),
            IsNan => x.is_nan().into(),

            UToF | UToF16 | UToF64 => integer(operands[0].into()),
            SToF | SToF16 | SToF64 => integer(signed(operands[0], generic.bits()).into()),
            ToF16 | ToF32 | ToF64 => float::convert(result, x, toward_zero),
            FToU | FToS if x.is_nan() && generic == Type::F64 => 1 << 31,
            FToU => (x as u32).into(),
            FToS => (x as i32 as u32).into(),
            FToU64 | FToS64 if x.is_nan() => 1 << 63,
            FToU64 => x as u64,
            FToS64 => x as i64 as u64,
            _ => unreachable!("{self:?} is no float operation"),
        }
    }
}

/// The low `bits` of `number`, as a signed number.
fn signed(number: u64, bits: u32) -> i64 {
    (number << (64 - bits)) as i64 >> (64 - bits)
}

fn byte(bytes: u64, at: u64, is_signed: bool) -> i64 {
    let byte = (bytes >> (8 * at)) as u8;
    if is_signed { (byte as i8).into() } else { byte.into() }
}

/// The byte that the low nibble of `selector` asks for.
fn permuted(bytes: u64, selector: u64) -> u64 {
    (byte(bytes, selector & 7, true) >> (selector & 8)) as u64 & 0xff
}
