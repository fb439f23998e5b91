//! What is known about a value's bits and its range, and how each operation passes that on.

use sassafras_ir::{Arith, Axis, Builtin, Op, Shader, Stage, Type};

/// The most workgroups that any SM launches along x, y and z.
const MAX_GRID: [u64; 3] = [(1 << 31) - 1, 65_535, 65_535];

/// Holds for every value that something can have. Of a float, only a constant is known.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Facts {
    /// The bits that may be set.
    pub maybe: u64,
    /// The bits that are set.
    pub ones: u64,
    /// Unsigned bounds, both inclusive.
    pub min: u64,
    pub max: u64,
    /// So many of the top bits are equal; at least 1.
    pub sign_bits: u32,
}

/// The lowest `count` bits.
pub(crate) const fn low_bits(count: u32) -> u64 {
    if count >= 64 { u64::MAX } else { (1 << count) - 1 }
}

/// All bits up to the highest that is set.
pub(crate) const fn smear(bits: u64) -> u64 {
    low_bits(64 - bits.leading_zeros())
}

pub(crate) const fn signed(ty: Type, bits: u64) -> i64 {
    (bits << (64 - ty.bits())) as i64 >> (64 - ty.bits())
}

impl Facts {
    pub const fn unknown(ty: Type) -> Self {
        Self { maybe: ty.mask(), ones: 0, min: 0, max: ty.mask(), sign_bits: 1 }
    }

    pub const fn exactly(ty: Type, bits: u64) -> Self {
        let number = signed(ty, bits);
        let sign_bits = (number ^ number >> 63).leading_zeros() - (64 - ty.bits());
        Self { maybe: bits, ones: bits, min: bits, max: bits, sign_bits }
    }

    pub fn up_to(ty: Type, max: u64) -> Self {
        Self { max: max.min(ty.mask()), ..Self::unknown(ty) }.tightened(ty)
    }

    /// A `U32` that is the signed extension of its lowest `bits`.
    pub fn extended(bits: u32) -> Self {
        Self { sign_bits: 33 - bits, ..Self::unknown(Type::U32) }
    }

    /// Agrees with `self` in at most the lowest `count` bits.
    pub fn in_low_bits(self, ty: Type, count: u32) -> Self {
        let low = low_bits(count);
        Self::with_bits(ty, self.maybe | !low, self.ones & low).tightened(ty)
    }

    /// Of the one result of an operation that is not arithmetic, if anything is known.
    pub fn of_input(op: Op, shader: &Shader) -> Option<Self> {
        match op {
            Op::Builtin(builtin) => Some(Self::of_builtin(builtin, shader.stage)),
            Op::Param(index) => {
                let param = &shader.params[usize::from(index)];
                let ty = param.ty.value_type();
                Some(Self::exactly(ty, 0).in_low_bits(ty, param.align_log2.into()))
            }
            _ => None,
        }
    }

    fn of_builtin(builtin: Builtin, stage: Stage) -> Self {
        let size = |axis: Axis| match stage {
            Stage::Compute { workgroup } => u64::from(workgroup[axis as usize]),
            _ => 1,
        };
        let count = match builtin {
            Builtin::LaneId => 32,
            Builtin::LocalId(axis) => size(axis),
            Builtin::WorkgroupId(axis) => MAX_GRID[axis as usize],
            Builtin::GlobalId(axis) => MAX_GRID[axis as usize] * size(axis),
            Builtin::WorkgroupCount(axis) => MAX_GRID[axis as usize] + 1,
            _ => return Self::unknown(builtin.ty()),
        };
        Self::up_to(Type::U32, count - 1)
    }

    pub fn constant(self) -> Option<u64> {
        (self.min == self.max).then_some(self.min)
    }

    pub fn trailing_zeros(self) -> u32 {
        self.maybe.trailing_zeros()
    }

    /// How many of the lowest bits are known.
    pub fn known_low_bits(self) -> u32 {
        (self.maybe ^ self.ones).trailing_zeros()
    }

    pub fn is_non_negative(self, ty: Type) -> bool {
        self.max <= ty.mask() >> 1
    }

    /// What holds for a value that is this or `other`.
    pub fn or(self, other: Self) -> Self {
        Self {
            maybe: self.maybe | other.maybe,
            ones: self.ones & other.ones,
            min: self.min.min(other.min),
            max: self.max.max(other.max),
            sign_bits: self.sign_bits.min(other.sign_bits),
        }
    }

    fn with_bits(ty: Type, maybe: u64, ones: u64) -> Self {
        Self { maybe: maybe & ty.mask(), ones: ones & ty.mask(), ..Self::unknown(ty) }
    }

    fn within(self, min: u64, max: u64) -> Self {
        Self { min, max, ..self }
    }

    fn with_sign_bits(self, count: u32) -> Self {
        Self { sign_bits: count.max(1), ..self }
    }

    /// Lets the bits and the range inform each other.
    fn tightened(self, ty: Type) -> Self {
        let (min, max) = (self.min.max(self.ones), self.max.min(self.maybe));
        let free = smear(min ^ max);
        let (maybe, ones) = (self.maybe & (min | free), self.ones | min & !free);
        let unused = 64 - ty.bits();
        let equal = (maybe.leading_zeros() - unused).max((ones << unused).leading_ones());
        Self { maybe, ones, min, max, sign_bits: self.sign_bits.max(equal).min(ty.bits()) }
    }

    fn signed_range(self, ty: Type) -> (i64, i64) {
        if self.is_non_negative(ty) || self.min > ty.mask() >> 1 {
            return (signed(ty, self.min), signed(ty, self.max));
        }
        let max = low_bits(ty.bits() - self.sign_bits) as i64;
        (!max, max)
    }

    /// The facts of an operation's result. `generic` and the operands are as for [`Arith::eval`].
    pub fn of(op: Arith, generic: Type, result: Type, args: [Self; 3]) -> Self {
        use Arith::*;
        if let [Some(a), Some(b), Some(c)] = args.map(Self::constant) {
            return Self::exactly(result, op.eval(generic, [a, b, c]));
        }
        let ([a, b, c], ty) = (args, result);
        let unknown = Self::unknown(ty);
        let shared_sign_bits = a.sign_bits.min(b.sign_bits);
        let count = b.constant().map(|count| count as u32 % ty.bits());
        let facts = match op {
            Select => return a.constant().map_or(b.or(c), |truth| if truth != 0 { b } else { c }),
            IAdd => a.plus(b, ty),
            ISub => a.minus(b, ty),
            INeg => Self::exactly(ty, 0).minus(a, ty),
            IMul => a.times(b, ty),
            Element => a.plus(b.unsigned_wide().times(c.unsigned_wide(), ty).tightened(ty), ty),
            Index => {
                let product = b.times(c, Type::U32).tightened(Type::U32);
                a.plus(product.in_low_bits(ty, 32), ty)
            }
            UMulHigh => unknown.within(0, op.eval(ty, [a.max, b.max, 0])),
            UDiv if b.min > 0 => unknown.within(a.min / b.max, a.max / b.min),
            URem if b.min > 0 => unknown.within(0, a.max.min(b.max - 1)),
            UMin => a.or(b).within(a.min.min(b.min), a.max.min(b.max)),
            UMax => a.or(b).within(a.min.max(b.min), a.max.max(b.max)),
            SMax if b.is_non_negative(ty) => {
                a.or(b).within(b.min, a.max.max(b.max).min(ty.mask() >> 1))
            }
            SMin | SMax => a.or(b),
            And => Self::with_bits(ty, a.maybe & b.maybe, a.ones & b.ones)
                .within(0, a.max.min(b.max))
                .with_sign_bits(shared_sign_bits),
            Or => Self::with_bits(ty, a.maybe | b.maybe, a.ones | b.ones)
                .within(a.min.max(b.min), a.max.saturating_add(b.max))
                .with_sign_bits(shared_sign_bits),
            Xor => {
                let ones = a.ones & !b.maybe | b.ones & !a.maybe;
                Self::with_bits(ty, (a.maybe | b.maybe) & !(a.ones & b.ones), ones)
                    .with_sign_bits(shared_sign_bits)
            }
            Not => Self::with_bits(ty, !a.ones, !a.maybe).with_sign_bits(a.sign_bits),
            Shl | UShr | SShr => a.shifted(op, count, ty),
            UExtract => match (b.constant(), c.constant()) {
                (Some(offset), Some(count)) => {
                    let field = |bits| op.eval(ty, [bits, offset, count]);
                    Self::with_bits(ty, field(a.maybe), field(a.ones))
                }
                _ => unknown.within(0, low_bits(c.max.min(32) as u32)),
            },
            SExtract => Self::extended(c.max.clamp(1, 32) as u32),
            PackHalves => Self::with_bits(ty, a.maybe | b.maybe << 16, a.ones | b.ones << 16),
            BitCount => unknown.within(0, a.maybe.count_ones().into()),
            ZeroExtend => a.unsigned_wide(),
            SignExtend => Self::with_bits(ty, signed(Type::U32, a.maybe) as u64, a.ones)
                .with_sign_bits(a.sign_bits + 32),
            Low if a.max <= ty.mask() => a.with_sign_bits(1),
            Low => Self::with_bits(ty, a.maybe, a.ones),
            High => Self::with_bits(ty, a.maybe >> 32, a.ones >> 32),
            Pack => Self::with_bits(ty, a.maybe | b.maybe << 32, a.ones | b.ones << 32),
            _ => {
                let truth = compare(op, generic, a, b);
                return truth.map_or(unknown, |truth| Self::exactly(ty, truth.into()));
            }
        };
        facts.tightened(ty)
    }

    fn unsigned_wide(self) -> Self {
        self.with_sign_bits(32)
    }

    /// The bits of `self + other + carry`. One is known where both inputs and the carry into it are.
    fn bits_of_sum(self, other: Self, carry: u64, ty: Type) -> Self {
        let most = self.maybe.wrapping_add(other.maybe).wrapping_add(carry);
        let least = self.ones.wrapping_add(other.ones).wrapping_add(carry);
        let carries = (most ^ self.maybe ^ other.maybe) ^ (least ^ self.ones ^ other.ones);
        let open = carries | (self.maybe ^ self.ones) | (other.maybe ^ other.ones);
        Self::with_bits(ty, least | open, least & !open)
            .with_sign_bits(self.sign_bits.min(other.sign_bits) - 1)
    }

    /// Takes on exact bounds, if both wrap round equally often.
    fn wrapped_within(self, min: i128, max: i128, ty: Type) -> Self {
        if min >> ty.bits() != max >> ty.bits() {
            return self;
        }
        self.within(min as u64 & ty.mask(), max as u64 & ty.mask())
    }

    fn plus(self, other: Self, ty: Type) -> Self {
        let sum = |a: u64, b: u64| i128::from(a) + i128::from(b);
        let (min, max) = (sum(self.min, other.min), sum(self.max, other.max));
        self.bits_of_sum(other, 0, ty).wrapped_within(min, max, ty)
    }

    fn minus(self, other: Self, ty: Type) -> Self {
        let less = |a: u64, b: u64| i128::from(a) - i128::from(b);
        let (min, max) = (less(self.min, other.max), less(self.max, other.min));
        let complement = Self::with_bits(ty, !other.ones, !other.maybe);
        self.bits_of_sum(complement.with_sign_bits(other.sign_bits), 1, ty)
            .wrapped_within(min, max, ty)
    }

    fn times(self, other: Self, ty: Type) -> Self {
        let known = (self.known_low_bits() + other.trailing_zeros())
            .min(other.known_low_bits() + self.trailing_zeros());
        let product = self.ones.wrapping_mul(other.ones) & ty.mask();
        let facts = Self::exactly(ty, product)
            .in_low_bits(ty, known)
            .with_sign_bits((self.sign_bits + other.sign_bits).saturating_sub(ty.bits() + 1));
        match self.max.checked_mul(other.max).filter(|&max| max <= ty.mask()) {
            Some(max) => facts.within(self.min * other.min, max),
            None => facts,
        }
    }

    fn shifted(self, op: Arith, count: Option<u32>, ty: Type) -> Self {
        let unknown = Self::unknown(ty);
        let Some(count) = count else {
            return match op {
                Arith::Shl => self.in_low_bits(ty, self.trailing_zeros()),
                Arith::UShr => unknown.within(0, self.max),
                _ => unknown.with_sign_bits(self.sign_bits),
            };
        };
        let shift = |bits: u64| op.eval(ty, [bits, count.into(), 0]);
        let facts = Self::with_bits(ty, shift(self.maybe), shift(self.ones));
        let in_range = facts.within(shift(self.min), shift(self.max));
        match op {
            Arith::Shl if self.max <= ty.mask() >> count => in_range,
            Arith::Shl => facts.with_sign_bits(self.sign_bits.saturating_sub(count)),
            Arith::UShr => in_range,
            _ => in_range.with_sign_bits(self.sign_bits + count),
        }
    }
}

/// The outcome of an integer comparison, if the facts decide it.
fn compare(op: Arith, ty: Type, a: Facts, b: Facts) -> Option<bool> {
    use Arith::*;
    let range = |facts: Facts| -> (i128, i128) {
        if matches!(op, SLt | SLe | SGt | SGe) {
            let (min, max) = facts.signed_range(ty);
            (min.into(), max.into())
        } else {
            (facts.min.into(), facts.max.into())
        }
    };
    let is_less = |a: Facts, b: Facts| {
        let ((a_min, a_max), (b_min, b_max)) = (range(a), range(b));
        (a_max < b_min || a_min >= b_max).then_some(a_max < b_min)
    };
    match op {
        ULt | SLt => is_less(a, b),
        UGt | SGt => is_less(b, a),
        UGe | SGe => is_less(a, b).map(|less| !less),
        ULe | SLe => is_less(b, a).map(|less| !less),
        IEq | INe => {
            let clash = a.ones & !b.maybe | b.ones & !a.maybe;
            (clash != 0 || a.max < b.min || b.max < a.min).then_some(op == INe)
        }
        _ => None,
    }
}
