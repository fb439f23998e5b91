//! Appends portable instructions, checking their types and folding constants.

use sassafras_ir::{
    self as ir, Arith, Bits, Block, Builder, FloatMode, Problem, Slot, Source, Type,
};

use crate::error::{Result, invalid};
use crate::types::Scalar;

/// Emits nested arithmetic, such as `calc!(emit, FAdd(FMul(x, 0.5), { y[0] }))`. An operand is a name,
/// a number, an operation or a block. A number takes the type that its place needs.
macro_rules! calc {
    ($emit:expr, $op:ident($($arg:tt $(($($inner:tt)*))?),+ $(,)?)) => {{
        let args = [$($crate::emit::Arg::from(calc!($emit, $arg $(($($inner)*))?))),+];
        $emit.apply(sassafras_ir::Arith::$op, args)
    }};
    ($emit:expr, { $operand:expr }) => { $operand };
    ($emit:expr, $operand:tt) => { $operand };
}
pub(crate) use calc;

/// An operand of [`calc`].
#[derive(Clone, Copy)]
pub enum Arg {
    Source(Source),
    Integer(i64),
    Float(f64),
}

macro_rules! arg_from {
    ($($from:ty => $variant:ident),*) => {$(
        impl From<$from> for Arg {
            fn from(value: $from) -> Self {
                Self::$variant(value.into())
            }
        }
    )*};
}
arg_from!(Source => Source, ir::Value => Source, i32 => Integer, u32 => Integer, f64 => Float);

pub const ZERO: Source = Source::Const(Type::U32, Bits(0));

pub struct Emitter {
    pub builder: Builder,
    /// How strict arithmetic of 16, 32 and 64 bits is, for the instruction being translated.
    pub modes: [FloatMode; 3],
    /// How many operations have been emitted or folded that the budget has not yet paid for.
    pub unpaid: usize,
    /// The first mistake in the types of operands. Translation stops after the instruction that made it.
    fault: Option<Box<Problem>>,
}

/// The position of a float type in [`Emitter::modes`].
pub fn width_index(bits: u32) -> usize {
    (bits as usize / 32).min(2)
}

/// Any value will do for an undefined one, and with 0 the other bits of a result stay defined.
pub fn defined(source: Source) -> Source {
    if let Source::Undef(ty) = source { Source::Const(ty, Bits(0)) } else { source }
}

impl Emitter {
    pub fn new(builder: Builder) -> Self {
        Self { builder, modes: [FloatMode::FAST; 3], unpaid: 0, fault: None }
    }

    pub fn check(&mut self) -> Result<()> {
        self.fault.take().map_or(Ok(()), Err)
    }

    pub fn type_of(&self, source: Source) -> Type {
        self.builder.type_of(source)
    }

    /// `source`, which must have the type `ty`.
    pub fn expect(&mut self, source: Source, ty: Type) -> Source {
        let found = self.type_of(source);
        if found == ty { defined(source) } else { self.mismatch(found, ty) }
    }

    #[cold]
    fn mismatch(&mut self, found: Type, wanted: Type) -> Source {
        self.fault.get_or_insert_with(|| invalid!("an operand is {found}, where {wanted} belongs"));
        Source::Const(wanted, Bits(0))
    }

    pub fn apply<const N: usize>(&mut self, op: Arith, args: [Arg; N]) -> Source {
        let signature = op.signature();
        let typed = signature.operands.iter().zip(&args).find_map(|(slot, arg)| match arg {
            &Arg::Source(source) if *slot == Slot::Generic => Some(self.type_of(source)),
            _ => None,
        });
        let mut slots = signature.operands.iter();
        let args = args.map(|arg| {
            let ty = if let Some(&Slot::Exactly(ty)) = slots.next() { Some(ty) } else { typed };
            match (arg, ty.unwrap_or(Type::U32)) {
                (Arg::Source(source), _) => source,
                (Arg::Integer(number), ty) => Source::Const(ty, Bits(number as u64 & ty.mask())),
                (Arg::Float(number), ty) if ty.is_float() => Source::float(ty, number),
                (Arg::Float(number), _) => Source::float(Type::F32, number),
            }
        });
        self.arith(op, args)
    }

    pub fn arith<const N: usize>(&mut self, op: Arith, args: [Source; N]) -> Source {
        let mut padded = [ZERO; 3];
        padded[..N].copy_from_slice(&args);
        self.checked_arith(op, padded)
    }

    fn checked_arith(&mut self, op: Arith, mut args: [Source; 3]) -> Source {
        self.unpaid += 1;
        let signature = op.signature();
        let mut generic = signature.generic_type(args.iter().map(|&arg| self.type_of(arg)));
        if let Some(&usual) =
            signature.generic.first().filter(|_| !signature.generic.contains(&generic))
        {
            self.mismatch(generic, usual);
            generic = usual;
        }
        let resolve = |slot: Slot| if let Slot::Exactly(ty) = slot { ty } else { generic };
        for (arg, &slot) in args.iter_mut().zip(signature.operands) {
            *arg = self.expect(*arg, resolve(slot));
        }
        let result = resolve(signature.result);
        let mode = if op.is_float() { self.mode(op, generic, result) } else { FloatMode::empty() };
        if let [Some(a), Some(b), Some(c)] = args.map(Source::constant) {
            return Source::Const(result, Bits(op.eval_in(mode, generic, [a, b, c])));
        }
        identity(op, args).unwrap_or_else(|| {
            self.builder.float = mode;
            self.builder.emit(ir::Op::Arith(op), result, 1, &args[..signature.operands.len()])[0]
                .into()
        })
    }

    fn mode(&self, op: Arith, operand: Type, result: Type) -> FloatMode {
        let of = |ty: Type| {
            if ty.is_float() { self.modes[width_index(ty.bits())] } else { FloatMode::FAST }
        };
        let mut mode = of(operand) & of(result) & FloatMode::FAST;
        mode |= (of(operand) | of(result)) & FloatMode::FLUSH;
        if op.rounds() {
            mode |= of(result) & FloatMode::TOWARD_ZERO;
        }
        // Shaders test for NaN and infinity, and clamp them away, without asking for them to be kept.
        if result == Type::Bool || matches!(op, Arith::FMin | Arith::FMax | Arith::Saturate) {
            mode -= FloatMode::NO_NAN | FloatMode::NO_INF | FloatMode::REORDER;
        }
        mode
    }

    /// Emits arithmetic that rounds to nearest and must stay as it is written.
    pub fn strictly<T>(&mut self, emit: impl FnOnce(&mut Self) -> T) -> T {
        let modes = self.modes;
        self.modes = modes.map(|mode| mode & FloatMode::FLUSH);
        let result = emit(self);
        self.modes = modes;
        result
    }

    /// Cuts a `U32` to the width of a narrower integer.
    pub fn wrap(&mut self, value: Source, scalar: Scalar) -> Source {
        match scalar {
            Scalar::Int(8 | 16) => calc!(self, And(value, { scalar.mask() as u32 })),
            _ => value,
        }
    }

    /// Extends the sign of a narrow integer through its `U32`.
    pub fn signed(&mut self, value: Source, scalar: Scalar) -> Source {
        match scalar {
            Scalar::Int(8 | 16) => calc!(self, SExtract(value, 0, { scalar.bits() })),
            _ => value,
        }
    }

    /// An integer at another width.
    pub fn resize(&mut self, value: Source, from: Scalar, to: Scalar, signed: bool) -> Source {
        let value =
            if signed && to.bits() > from.bits() { self.signed(value, from) } else { value };
        let value = match (from.ir(), to.ir()) {
            (Type::U32, Type::U64) if signed => calc!(self, SignExtend(value)),
            (Type::U32, Type::U64) => calc!(self, ZeroExtend(value)),
            (Type::U64, Type::U32) => calc!(self, Low(value)),
            _ => value,
        };
        if signed || to.bits() < from.bits() { self.wrap(value, to) } else { value }
    }

    /// The low word of any integer.
    pub fn word(&mut self, value: Source) -> Source {
        match self.type_of(value) {
            Type::U64 => calc!(self, Low(value)),
            _ => self.expect(value, Type::U32),
        }
    }

    /// A float at the width of `ty`.
    pub fn convert_float(&mut self, value: Source, ty: Type) -> Source {
        match ty {
            _ if self.type_of(value) == ty => value,
            Type::F16 => calc!(self, ToF16(value)),
            Type::F64 => calc!(self, ToF64(value)),
            _ => calc!(self, ToF32(value)),
        }
    }

    /// The integer that holds a value in memory.
    pub fn bits_of(&mut self, value: Source) -> Source {
        match self.type_of(value) {
            Type::Bool => calc!(self, Select(value, 1, 0)),
            Type::F16 => calc!(self, PackHalves(value, 0)),
            Type::F32 => calc!(self, FloatBits(value)),
            Type::F64 => calc!(self, DoubleBits(value)),
            _ => defined(value),
        }
    }

    /// The inverse of [`Self::bits_of`].
    pub fn with_bits(&mut self, bits: Source, ty: Type) -> Source {
        match ty {
            Type::Bool => calc!(self, INe(bits, 0)),
            Type::F16 => calc!(self, LowHalf(bits)),
            Type::F32 => calc!(self, BitsToFloat(bits)),
            Type::F64 => calc!(self, BitsToDouble(bits)),
            _ => bits,
        }
    }

    /// The scalar of at most 32 bits that starts at `bit` of a word.
    pub fn field(&mut self, word: Source, bit: u32, scalar: Scalar) -> Source {
        match scalar {
            Scalar::Float(16) if bit == 16 => calc!(self, HighHalf(word)),
            Scalar::Int(8 | 16) => calc!(self, UExtract(word, bit, { scalar.bits() })),
            _ => {
                let moved = calc!(self, UShr(word, bit));
                self.with_bits(moved, scalar.ir())
            }
        }
    }

    /// A word from scalars that lie side by side from its bit 0.
    pub fn join_fields(&mut self, fields: &[(Source, Scalar)]) -> Source {
        if let [(low, Scalar::Float(16)), (high, Scalar::Float(16))] = *fields {
            return calc!(self, PackHalves(low, high));
        }
        let (mut word, mut bit) = (ZERO, 0);
        for &(value, scalar) in fields {
            let bits = self.bits_of(value);
            word = calc!(self, Or(Shl(bits, bit), word));
            bit += scalar.bits();
        }
        word
    }

    /// Ends the current block with a branch to two new ones.
    pub fn fork(&mut self, condition: Source) -> [Block; 2] {
        let arms = [self.builder.new_block(), self.builder.new_block()];
        let condition = self.expect(condition, Type::Bool);
        self.builder.branch(condition, arms[0], arms[1]);
        arms
    }

    /// Goes on in a new block that the current one jumps to, and gives its parameters for `args`.
    pub fn jump_to_new(&mut self, args: &[Source]) -> (Block, Vec<Source>) {
        let block = self.builder.new_block();
        self.builder.jump(block, args);
        self.builder.switch_to(block);
        let param =
            |&arg: &Source| self.builder.block_param(block, self.builder.type_of(arg)).into();
        (block, args.iter().map(param).collect())
    }

    /// Emits `arm(true)` for the lanes where the condition holds and `arm(false)` for the others, and
    /// gives the values that they made.
    pub fn either(
        &mut self,
        condition: Source,
        mut arm: impl FnMut(&mut Self, bool) -> Vec<Source>,
    ) -> Vec<Source> {
        let [then, otherwise] = self.fork(condition);
        self.builder.switch_to(then);
        let values = arm(self, true);
        let (join, params) = self.jump_to_new(&values);
        self.builder.switch_to(otherwise);
        let values = arm(self, false);
        self.builder.jump(join, &values);
        self.builder.switch_to(join);
        params
    }
}

/// The few identities that decide branches after specialization, or that lowering leans on.
fn identity(op: Arith, [a, b, c]: [Source; 3]) -> Option<Source> {
    use Arith::*;
    match (op, a, b) {
        (Select, Source::Const(_, Bits(truth)), _) => Some(if truth != 0 { b } else { c }),
        (IAdd | ISub | Or | Xor | Shl | UShr | SShr, kept, Source::Const(_, Bits(0)))
        | (IAdd | Or | Xor, Source::Const(_, Bits(0)), kept)
        | (IMul | UDiv, kept, Source::Const(_, Bits(1))) => Some(kept),
        (And | IMul, zero @ Source::Const(_, Bits(0)), _)
        | (And | IMul, _, zero @ Source::Const(_, Bits(0))) => Some(zero),
        (And | Or, ones @ Source::Const(ty, bits), other)
        | (And | Or, other, ones @ Source::Const(ty, bits))
            if bits == Bits(ty.mask()) =>
        {
            Some(if op == And { other } else { ones })
        }
        _ => None,
    }
}
