//! Operands, arithmetic, variables and the checksum.

use sassafras_ir::{Arith, Bits, FloatMode, Slot, Source, Type, float};
use strum::VariantArray;

use super::Generator;

const DATA_TYPES: &[Type] = &[Type::U32, Type::U32, Type::U64, Type::F32];
const TYPES: &[Type] = &[Type::U32, Type::U32, Type::U32, Type::U64, Type::F32, Type::Bool];
const RICH_TYPES: &[Type] = &[Type::F16, Type::F64];

/// The operations that only a rich program has.
const RICH_OPERATIONS: &[Arith] = {
    use Arith::*;
    &[
        Index,
        BitMask,
        UExtract,
        SExtract,
        Permute,
        UDot4,
        SDot4,
        SUDot4,
        UToF16,
        SToF16,
        UToF64,
        SToF64,
        ToF16,
        ToF32,
        ToF64,
        DoubleBits,
        BitsToDouble,
        PackHalves,
        LowHalf,
        HighHalf,
    ]
};

const EDGE_WORDS: &[u32] = &[
    0,
    0,
    1,
    1,
    2,
    3,
    7,
    31,
    32,
    33,
    63,
    64,
    255,
    256,
    0x7fff,
    0x8000,
    0xffff,
    0x1_0000,
    0x7f_ffff,
    0x80_0000,
    0x100_0001,
    0x7fff_ffff,
    0x8000_0000,
    0x8000_0001,
    0xffff_0000,
    0xffff_fffe,
    u32::MAX,
    u32::MAX,
];

const EDGE_FLOATS: &[f32] = &[
    0.0,
    0.0,
    1.0,
    0.5,
    1.5,
    2.5,
    2.0,
    0.1,
    1e-45,
    1e-40,
    f32::MIN_POSITIVE,
    f32::MAX,
    f32::INFINITY,
    f32::NAN,
    8_388_607.5,
    2_147_483_648.0,
    4_294_967_296.0,
    9.223_372e18,
    1.844_674_4e19,
];

/// A value that statements may read.
#[derive(Clone, Copy)]
pub(super) struct Known {
    pub source: Source,
    /// Likely the same in all lanes. It steers choices, and no guarantee rests on it.
    pub uniform: bool,
    pub is_read: bool,
}

impl Known {
    pub fn new(source: impl Into<Source>, uniform: bool) -> Self {
        Self { source: source.into(), uniform, is_read: false }
    }
}

impl Generator {
    fn type_among(&mut self, plain: &[Type]) -> Type {
        let is_rich = self.is_rich && self.chance(30);
        self.one_of(if is_rich { RICH_TYPES } else { plain })
    }

    pub(super) fn any_type(&mut self) -> Type {
        self.type_among(TYPES)
    }

    /// A type that memory can hold.
    pub(super) fn data_type(&mut self) -> Type {
        self.type_among(DATA_TYPES)
    }

    pub(super) fn bits(&mut self, ty: Type) -> u64 {
        match (ty, self.rng.u32(..4)) {
            (Type::Bool, _) => self.rng.bool().into(),
            (Type::F16, 0) => self.rng.u16(..).into(),
            (Type::F16, 1) => self.one_of(&[1, 0x3ff, 0x400, 0x7bff, 0x3c01, 0x8001, 0xfbff]),
            (Type::F64, 0) => self.bits(Type::U64),
            (Type::F64, 1) => (self.rng.f64() * 200.0 - 100.0).to_bits(),
            (Type::F16 | Type::F64, _) => {
                float::encode(ty, float::decode(Type::F32, self.bits(Type::F32)))
            }
            (Type::U64, 0) => self.bits(Type::U32) as i32 as u64,
            (Type::U64, _) => self.bits(Type::U32) << 32 | self.bits(Type::U32),
            (Type::F32, 0) => (self.one_of(EDGE_FLOATS).to_bits() | self.rng.u32(..2) << 31).into(),
            (Type::F32, 1) => (self.rng.i32(-40..40) as f32 / 4.0).to_bits().into(),
            (Type::F32, _) => (self.rng.f32() * 200.0 - 100.0).to_bits().into(),
            (_, 0 | 1) => self.one_of(EDGE_WORDS).into(),
            (_, 2) => self.rng.u32(..40).into(),
            _ => self.rng.u32(..).into(),
        }
    }

    pub(super) fn constant(&mut self, ty: Type) -> Source {
        Source::Const(ty, Bits(self.bits(ty)))
    }

    /// Words that are of interest as integers or as floats.
    pub(super) fn words(&mut self, count: u32) -> Vec<u32> {
        let mut word = || {
            let ty = self.one_of(&[Type::U32, Type::F32]);
            self.bits(ty) as u32
        };
        (0..count).map(|_| word()).collect()
    }

    pub(super) fn wants_uniform(&mut self) -> bool {
        self.chance(self.uniform_share)
    }

    /// Lets later statements read `source`.
    pub(super) fn keep(&mut self, source: impl Into<Source>, uniform: bool) {
        self.scope.pool.push(Known::new(source, uniform));
    }

    /// As [`Self::keep`], for a value that need not reach a result.
    pub(super) fn offer(&mut self, source: impl Into<Source>, uniform: bool) {
        self.scope.pool.push(Known { is_read: true, ..Known::new(source, uniform) });
    }

    /// A constant or a value.
    pub(super) fn operand(&mut self, ty: Type, uniform: bool) -> Source {
        if self.chance(22) { self.constant(ty) } else { self.value(ty, uniform) }
    }

    /// A value in scope, most often a recent one, or else one made for the purpose.
    pub(super) fn value(&mut self, ty: Type, uniform: bool) -> Source {
        let scope = &self.scope;
        let fits =
            |known: &Known| self.builder.type_of(known.source) == ty && (known.uniform || !uniform);
        let variables: Vec<_> =
            scope.variables.iter().filter(|v| fits(v)).map(|v| v.source).collect();
        let pool: Vec<_> = (0..scope.pool.len()).filter(|&at| fits(&scope.pool[at])).collect();
        if !variables.is_empty() && self.chance(25) {
            return self.one_of(&variables);
        } else if pool.is_empty() || ty != Type::U32 && self.chance(10) {
            return self.converted_word(ty, uniform);
        }
        let oldest = if self.chance(60) { pool.len().saturating_sub(3) } else { 0 };
        let at = self.one_of(&pool[oldest..]);
        self.scope.pool[at].is_read = true;
        self.scope.pool[at].source
    }

    fn converted_word(&mut self, ty: Type, uniform: bool) -> Source {
        if ty == Type::U32 {
            return self.constant(ty);
        }
        let word = self.value(Type::U32, uniform);
        let converted = self.convert(word, ty);
        self.offer(converted, uniform);
        converted
    }

    /// A value of type `ty` that depends on `word`.
    pub(super) fn convert(&mut self, word: Source, ty: Type) -> Source {
        Source::Value(match ty {
            Type::Bool => {
                let bit = self.builder.binary(Arith::And, word, 1u32 << self.rng.u32(..4));
                self.builder.binary(Arith::INe, bit, 0u32)
            }
            Type::U64 => {
                let wide = self.builder.unary(Arith::SignExtend, word);
                self.builder.binary(Arith::IMul, wide, self.rng.u64(..) | 1)
            }
            Type::F32 => self.builder.unary(Arith::SToF, word),
            Type::F64 => self.builder.unary(Arith::SToF64, word),
            Type::F16 => self.builder.unary(Arith::LowHalf, word),
            _ => return word,
        })
    }

    pub(super) fn arithmetic(&mut self) {
        let is_rich = self.is_rich;
        self.operation_among(|op| is_rich || !RICH_OPERATIONS.contains(op));
    }

    /// Float arithmetic, with the flushing and the rounding that a mode can demand.
    pub(super) fn float_arithmetic(&mut self) {
        let (flush, toward_zero) = (FloatMode::FLUSH, FloatMode::TOWARD_ZERO);
        self.builder.float =
            self.one_of(&[FloatMode::empty(), flush, toward_zero, flush | toward_zero]);
        self.operation_among(|op| op.is_float());
        self.builder.float = FloatMode::empty();
    }

    fn operation_among(&mut self, is_wanted: impl Fn(&Arith) -> bool) {
        let ops: Vec<_> = Arith::VARIANTS.iter().copied().filter(&is_wanted).collect();
        let op = self.one_of(&ops);
        if op.is_approximate() {
            return self.operation_among(is_wanted);
        }
        let (signature, uniform) = (op.signature(), self.wants_uniform());
        let mut types = signature.generic.to_vec();
        types.retain(|ty| self.is_rich || !RICH_TYPES.contains(ty));
        let generic = match types[..] {
            [] => Type::U32,
            [only] => only,
            _ => self.one_of(&types),
        };
        let operand = |slot: &Slot| {
            self.operand(if let Slot::Exactly(ty) = *slot { ty } else { generic }, uniform)
        };
        let mut args: Vec<Source> = signature.operands.iter().map(operand).collect();
        if op == Arith::DoubleBits {
            args[0] = self.observable(args[0]);
        } else if op == Arith::Index {
            args[1] = self.builder.binary(Arith::SShr, args[1], 1u32).into();
            args[2] = args[2].constant().map_or(12, |stride| stride as u32 >> 1).into();
        } else if matches!(op, Arith::UDiv | Arith::URem | Arith::SDiv | Arith::SRem) {
            args[1] = match args[1].constant() {
                Some(divisor) => Source::Const(generic, Bits(divisor.max(1))),
                None => self
                    .builder
                    .binary(Arith::UMax, args[1], Source::Const(generic, Bits(1)))
                    .into(),
            };
        }
        let result = self.builder.arith(op, &args).into();
        let result = if matches!(op, Arith::ToF16 | Arith::ToF32) {
            self.without_nan(result)
        } else {
            result
        };
        self.keep(result, uniform);
    }

    fn without_nan(&mut self, number: Source) -> Source {
        let (is_nan, ty) = (self.builder.unary(Arith::IsNan, number), self.builder.type_of(number));
        self.builder.ternary(Arith::Select, is_nan, Source::float(ty, 7.0), number).into()
    }

    /// The value, with its bits certain: those of an `F64` that is NaN are not.
    pub(super) fn observable(&mut self, value: Source) -> Source {
        if self.builder.type_of(value) == Type::F64 && value.value().is_some() {
            self.without_nan(value)
        } else {
            value
        }
    }

    pub(super) fn declare_variables(&mut self) {
        self.scope.variables.push(Known::new(self.rng.u32(..), false));
        let crowded = self.fuel > 10 && self.chance(15);
        let count =
            if crowded { self.rng.u32(10..50) } else { self.rng.u32(..=6).min(self.fuel / 2) };
        // Variables of one type are the ones that can swap and rotate.
        let only_type = self.chance(50).then(|| self.any_type());
        for _ in 0..count {
            let (ty, uniform) =
                (only_type.unwrap_or_else(|| self.any_type()), self.wants_uniform());
            let word = self.value(Type::U32, uniform);
            let word = self.builder.binary(Arith::Xor, word, self.rng.u32(..64));
            let initial =
                if self.chance(25) { self.constant(ty) } else { self.convert(word.into(), ty) };
            self.scope.variables.push(Known::new(initial, uniform));
        }
    }

    pub(super) fn assignment(&mut self) {
        let at = self.below(self.scope.variables.len());
        let Known { source, uniform, .. } = self.scope.variables[at];
        let ty = self.builder.type_of(source);
        let operand = self.operand(ty, uniform);
        self.scope.variables[at].source =
            if at > 0 && self.chance(40) { operand } else { self.combine(source, operand) };
    }

    /// A value that depends on both.
    pub(super) fn combine(&mut self, a: Source, b: Source) -> Source {
        let op = match self.builder.type_of(a) {
            Type::Bool => Arith::Xor,
            Type::F16 | Type::F32 | Type::F64 => self.one_of(&[Arith::FAdd, Arith::FSub]),
            _ => self.one_of(&[Arith::IAdd, Arith::ISub, Arith::Xor]),
        };
        self.builder.binary(op, a, b).into()
    }

    /// Rotates the values of some variables of one type.
    pub(super) fn rotate_variables(&mut self) {
        let first = self.below(self.scope.variables.len());
        let like = self.scope.variables[first];
        let mut last = first;
        for at in first + 1..self.scope.variables.len() {
            let other = self.scope.variables[at];
            let is_alike = self.builder.type_of(other.source) == self.builder.type_of(like.source);
            if is_alike && other.uniform == like.uniform && self.chance(75) {
                self.scope.variables.swap(last, at);
                last = at;
            }
        }
    }

    /// A word that depends on the word `sum` and on every bit of `source`.
    pub(super) fn mixed(&mut self, sum: Source, source: Source) -> Source {
        let source = self.observable(source);
        let source = self.builder.to_bits(source);
        let builder = &mut self.builder;
        let word = match builder.type_of(source) {
            Type::Bool => builder.ternary(Arith::Select, source, self.rng.u32(1..), 0u32).into(),

            Type::U64 => {
                let [low, high] =
                    [Arith::Low, Arith::High].map(|op| builder.unary(op, source).into());
                let sum = self.mixed(sum, low);
                return self.mixed(sum, high);
            }
            _ => source,
        };
        let stirred = if self.rng.bool() {
            builder.binary(Arith::IMul, sum, self.rng.u32(1..50) * 2 + 1)
        } else {
            builder.binary(Arith::RotateLeft, sum, self.rng.u32(1..32))
        };
        builder.binary(Arith::IAdd, stirred, word).into()
    }

    pub(super) fn mix(&mut self, source: impl Into<Source>) {
        self.scope.variables[0].source = self.mixed(self.scope.variables[0].source, source.into());
    }

    /// Mixes into the checksum the values from position `mark` on that nothing has read.
    pub(super) fn mix_unread(&mut self, mark: usize) {
        for at in mark..self.scope.pool.len() {
            if !std::mem::replace(&mut self.scope.pool[at].is_read, true) {
                self.mix(self.scope.pool[at].source);
            }
        }
    }
}
