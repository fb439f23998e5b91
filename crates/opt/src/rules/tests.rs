//! Holds every rule, and the facts, against [`Arith::eval_in`], on random trees of operations.

use fastrand::Rng;
use sassafras_ir::Arith::*;
use sassafras_ir::{
    Access, Arith, Bits, Block, FloatMode, Function, IdVec, Shader, Slot, Source, Space, Stage,
    Type, Value, float,
};
use strum::VariantArray;

use crate::emitter::{ABSENT, Emitter};
use crate::facts::{Facts, low_bits, signed};

/// Each expression is checked on this many inputs.
const SAMPLES: usize = 8;
const TYPES: [Type; 6] = [Type::Bool, Type::U32, Type::U64, Type::F32, Type::F16, Type::F64];
/// Groups of operations that have rules for each other.
const THEMES: &[&[Arith]] = &[
    &[IAdd, ISub, IMul, INeg, Shl, UShr, SShr, And, Or],
    &[And, Or, Xor, Not, Shl, UShr, SShr, UExtract, SExtract],
    &[UDiv, URem, SDiv, SRem, And, UShr],
    &[Select, IEq, INe, ULt, UGe, SLt, SGe, ULe, SGt, Not, And, Or, UMin, SMin, SMax, UMax, ISub],
    &[ZeroExtend, SignExtend, Low, High, Pack, IAdd, IMul, UShr, Element, Index, ULt, IEq],
    &[LowHalf, HighHalf, PackHalves, UShr, And, FloatBits, BitsToFloat, UExtract],
    &[FAdd, FSub, FMul, FFma, FNeg, FAbs, FMin, FMax, Saturate, Floor],
    &[ToF16, ToF32, ToF64, UToF, SToF, UToF16, FToU, FToS, And, UShr],
    Arith::VARIANTS,
];

type Samples = [u64; SAMPLES];

fn bits(rng: &mut Rng, ty: Type) -> u64 {
    let numbers = [0.0, -0.0, 1.0, -1.0, 2.0, 0.3, 1e-40, 1e30, f64::INFINITY, f64::NAN];
    let mask = low_bits(rng.u32(..=ty.bits()));
    ty.mask()
        & match rng.u32(..10) {
            0..7 if ty.is_float() => float::encode(ty, numbers[rng.usize(..numbers.len())]),
            0 | 1 => [0, 1, 8, 16, 24, 32, 0xff, 0xffff][rng.usize(..8)],
            2 | 3 => rng.u64(..34),
            4 => mask,
            5 => mask.wrapping_add(1),
            6 => !(rng.u64(..) & mask),
            7 => rng.u64(..) & mask,
            8 => rng.u64(..) << rng.u32(..8),
            _ => rng.u64(..),
        }
}

/// An emitter, with what each value that it has made is on each sample.
struct Bench<'a> {
    emit: Emitter<'a>,
    values: IdVec<Value, Samples>,
    /// What has been asked for so far.
    pool: Vec<Source>,
    rng: Rng,
}

impl<'a> Bench<'a> {
    fn new(shader: &'a Shader, seed: u64) -> Self {
        let emit = Emitter::new(shader, &Function::default());
        Self { emit, values: IdVec::default(), pool: Vec::new(), rng: Rng::with_seed(seed) }
    }

    fn input(&mut self, ty: Type, samples: Samples) -> Source {
        self.values.push(samples);
        self.emit.new_value(ty, Facts::unknown(ty)).into()
    }

    fn operand(&mut self, ty: Type, constants_in_ten: u32) -> Source {
        let mut earlier = self.pool.iter().rev().filter(|&&it| self.emit.type_of(it) == ty);
        let earlier = earlier.nth([0, 0, 0, 1, 1, 2, 4][self.rng.usize(..7)]).copied();
        if self.rng.u32(..10) < constants_in_ten {
            return Source::Const(ty, Bits(bits(&mut self.rng, ty)));
        }
        earlier.unwrap_or_else(|| {
            let samples = std::array::from_fn(|_| bits(&mut self.rng, ty));
            let input = self.input(ty, samples);
            self.pool.push(input);
            input
        })
    }

    fn samples(&self, source: Source) -> Samples {
        source.value().map_or_else(|| [source.constant().unwrap(); SAMPLES], |it| self.values[it])
    }

    fn eval(&self, op: Arith, mode: FloatMode, args: [Source; 3]) -> Samples {
        let generic = op.signature().generic_type(args.map(|arg| self.emit.type_of(arg)));
        let args = args.map(|arg| self.samples(arg));
        std::array::from_fn(|at| op.eval_in(mode, generic, args.map(|arg| arg[at])))
    }

    /// Runs the instructions that are new, and checks their facts.
    fn catch_up(&mut self) {
        for value in self.emit.out.values.ids().skip(self.values.len()) {
            let (node, ty) = (self.emit.nodes[value], self.emit.out.values[value]);
            let expression = self.emit.expression(value.into()).unwrap();
            let samples = self.eval(expression.op, expression.mode, expression.args);
            let facts = node.facts;
            for bits in samples {
                let holds = (facts.min..=facts.max).contains(&bits)
                    && bits & !facts.maybe == 0
                    && facts.ones & !bits == 0
                    && Facts::exactly(ty, bits).sign_bits >= facts.sign_bits;
                assert!(holds, "{bits:#x} is not {facts:x?}\n{}", self.listing());
            }
            self.values.push(samples);
        }
    }

    fn listing(&self) -> String {
        let function = &self.emit.out;
        let line = |inst| {
            let args: Vec<_> = function.args(inst).iter().map(|arg| arg.source).collect();
            format!("{:?} = {:?} {args:x?}\n", function.defs(inst).next(), inst.op)
        };
        function.blocks[Block::ENTRY].insts.iter().map(line).collect()
    }

    fn arguments(&mut self, op: Arith, favourite: Type) -> [Source; 3] {
        let signature = op.signature();
        let any = self.rng.choice(signature.generic).copied().unwrap_or(favourite);
        let is_favoured = signature.generic.contains(&favourite) && self.rng.u32(..5) > 0;
        let generic = if is_favoured { favourite } else { any };
        std::array::from_fn(|at| match signature.operands.get(at) {
            Some(&Slot::Exactly(ty)) => self.operand(ty, if at == 0 { 1 } else { 7 }),
            Some(Slot::Generic) => self.operand(generic, if at == 0 { 1 } else { 5 }),
            None => ABSENT,
        })
    }

    /// Emits an operation, and checks what comes back.
    fn check(&mut self, op: Arith, args: [Source; 3]) -> Source {
        let mode = self.emit.mode;
        let expected = self.eval(op, mode, args);
        let result = self.emit.arith(op, args);
        self.catch_up();
        let ty = op.signature().result_type(args.map(|arg| self.emit.type_of(arg)));
        assert_eq!(self.emit.type_of(result), ty, "{op:?} {args:x?}");
        for (at, (found, expected)) in self.samples(result).into_iter().zip(expected).enumerate() {
            let operands =
                args.map(|arg| Source::Const(self.emit.type_of(arg), Bits(self.samples(arg)[at])));
            let [found, expected] = [found, expected].map(|bits| Source::Const(ty, Bits(bits)));
            assert!(
                is_allowed(op, mode, operands, found, expected),
                "{op:?} {mode:?} {args:x?} of {operands:x?} gives {found:x?}, not {expected:x?}\n{}",
                self.listing()
            );
        }
        self.pool.extend(result.value().map(Source::from));
        result
    }
}

/// Whether the mode lets an operation give `found`. Only `REORDER` may round otherwise.
fn is_allowed(
    op: Arith,
    mode: FloatMode,
    operands: [Source; 3],
    found: Source,
    expected: Source,
) -> bool {
    let (Some(x), Some(y), true) =
        (found.float_constant(), expected.float_constant(), op.is_float())
    else {
        return found == expected;
    };
    let numbers = || operands.into_iter().filter_map(Source::float_constant).chain([y]);
    let any_nan_will_do =
        matches!(op, ToF16 | ToF32 | ToF64) || matches!(found, Source::Const(Type::F64, _));
    let is_moderate = |number: f64| (0.01..100.0).contains(&number.abs());
    found == expected
        || any_nan_will_do && x.is_nan() && y.is_nan()
        || mode.contains(FloatMode::ANY_ZERO) && x == y
        || mode.contains(FloatMode::NO_NAN) && numbers().any(f64::is_nan)
        || mode.contains(FloatMode::NO_INF) && numbers().any(f64::is_infinite)
        || mode.contains(FloatMode::REORDER)
            && (!numbers().all(is_moderate)
                || (x - y).abs() <= numbers().fold(0.0, |sum, it| sum + it.abs()) / 200.0)
}

fn shader() -> Shader {
    Shader::new("", Stage::Vertex)
}

#[test]
fn rules_keep_the_value_of_every_operation() {
    let (shader, mut asked, mut made) = (shader(), 0, 0);
    for seed in 0..30_000 {
        let mut bench = Bench::new(&shader, seed);
        let theme = THEMES[seed as usize % THEMES.len()];
        let favourite = TYPES[[1, 1, 1, 2, 3, 0, 4, 5][bench.rng.usize(..8)]];
        let mode = FloatMode::from_bits_truncate(bench.rng.u8(..));
        let mode = [FloatMode::empty(), FloatMode::FAST, mode][bench.rng.usize(..3)];
        for _ in 0..10 {
            let op = theme[bench.rng.usize(..theme.len())];
            let args = bench.arguments(op, favourite);
            let mode = if bench.rng.u32(..8) == 0 { FloatMode::empty() } else { mode };
            bench.emit.mode = if op.is_float() { mode } else { FloatMode::empty() };
            let before = bench.values.len();
            let result = bench.check(op, args);
            asked += 1;
            made += usize::from(
                bench.values.len() == before + 1
                    && bench.emit.definition(result).is_some_and(|it| it.0 == op),
            );
        }
    }
    assert!(made * 4 < asked * 3, "{made} of {asked} operations were left as they were");
}

#[test]
fn division_by_a_constant_is_exact_around_every_edge() {
    let (shader, mut rng) = (shader(), Rng::with_seed(0));
    for round in 0..6000 {
        let ty = if round % 2 == 0 { Type::U32 } else { Type::U64 };
        let divisor = if round < 600 { round / 2 } else { bits(&mut rng, ty) }.max(1);
        let top = ty.mask() >> rng.u32(..2);
        let last = top - top % divisor;
        let edges =
            [0, divisor - 1, last, last.wrapping_sub(1), top, !top, !last, !last.wrapping_sub(2)];
        let mut bench = Bench::new(&shader, round);
        let x = bench.input(ty, edges.map(|edge| edge & ty.mask()));
        for op in [UDiv, URem, SDiv, SRem] {
            let result = bench.check(op, [x, Source::Const(ty, Bits(divisor)), ABSENT]);
            assert!(bench.emit.definition(result).is_none_or(|(kept, _)| kept != op));
        }
    }
}

#[test]
fn an_address_keeps_its_place_when_its_constants_move_out() {
    let (shader, mut moved) = (shader(), 0);
    for seed in 0..10_000 {
        let mut bench = Bench::new(&shader, seed);
        let mut index = ABSENT;
        for _ in 0..4 {
            let op = [IAdd, IAdd, ISub, IMul, Shl, Or, And][bench.rng.usize(..7)];
            let args = bench.arguments(op, Type::U32);
            let result = bench.check(op, args);
            index = if bench.emit.type_of(result) == Type::U32 { result } else { index };
        }
        let pointer = bench.operand(Type::U64, 0);
        let (op, stride) = ([Element, Index][bench.rng.usize(..2)], bench.rng.u32(1..20));
        let global = bench.check(op, [pointer, index, stride.into()]);
        for (space, address) in [(Space::Shared, index), (Space::Global, global)] {
            let (access, base) = bench.emit.rebased(Access::new(space, 4), address);
            bench.catch_up();
            moved += usize::from(base != address && base.value().is_some());
            let place = |bits: u64, offset: i32| {
                bits.wrapping_add_signed(offset.into()) & space.address_type().mask()
            };
            for at in 0..SAMPLES {
                let is_specified =
                    signed(Type::U32, bench.samples(index)[at]).abs() < (1 << 31) - (1 << 24);
                if is_specified || op == Element || space == Space::Shared {
                    let (before, after) = (bench.samples(address)[at], bench.samples(base)[at]);
                    assert_eq!(
                        place(before, 4),
                        place(after, access.offset),
                        "{}",
                        bench.listing()
                    );
                    assert!(after.trailing_zeros() >= access.align_log2.into());
                }
            }
        }
    }
    assert!(moved > 1000, "only {moved} offsets moved");
}
