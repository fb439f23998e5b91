//! Integer and boolean arithmetic. A narrow integer is extended before a signed operation, and cut after
//! any that can leave its width.

use sassafras_ir::{Arith, Bits, Source, Type};
use spirv::Op;

use crate::emit::{Emitter, calc};
use crate::error::Result;
use crate::translator::Translator;
use crate::types::Scalar;
use crate::values::Operation;

/// Whether an operation reads its operands as signed, and whether its result must then be cut.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Care {
    None,
    Wrap,
    Signed,
}

impl Emitter {
    /// An operation on two integers of the type `scalar`.
    pub fn integer(
        &mut self,
        op: Arith,
        care: Care,
        scalar: Scalar,
        mut args: [Source; 2],
    ) -> Source {
        if care == Care::Signed {
            args = args.map(|arg| self.signed(arg, scalar));
        }
        let result = self.arith(op, args);
        if care == Care::None || self.type_of(result) == Type::Bool {
            result
        } else {
            self.wrap(result, scalar)
        }
    }

    /// The remainder that has the sign of the divisor.
    fn modulo(&mut self, a: Source, b: Source) -> Source {
        let positive = b.constant().filter(|&bits| bits <= self.type_of(b).mask() >> 1);
        if positive.is_some_and(u64::is_power_of_two) {
            return calc!(self, And(a, ISub(b, 1)));
        }
        let rest = calc!(self, SRem(a, b));
        let has_other_sign = match positive {
            Some(_) => calc!(self, SLt(rest, 0)),
            None => calc!(self, And(INe(rest, 0), SLt(Xor(rest, b), 0))),
        };
        calc!(self, Select(has_other_sign, IAdd(rest, b), rest))
    }

    /// The low `count` bits of the type of `like`, moved up by `offset`.
    fn field_mask(&mut self, like: Source, offset: Source, count: Source) -> Source {
        if self.type_of(like) != Type::U64 {
            return calc!(self, BitMask(offset, count));
        }
        let ones = Source::from(u64::MAX);
        calc!(self, Select(IEq(count, 0), 0, Shl(UShr(ones, INeg(count)), offset)))
    }

    fn extract_field(&mut self, [base, offset, count]: [Source; 3], signed: bool) -> Source {
        let (offset, count) = (self.word(offset), self.word(count));
        if self.type_of(base) != Type::U64 {
            return self.arith(
                if signed { Arith::SExtract } else { Arith::UExtract },
                [base, offset, count],
            );
        }
        // Shift counts are modulo 64, so this moves the field to the top and back.
        let at_top = calc!(self, Shl(base, INeg(IAdd(offset, count))));
        let unused = calc!(self, INeg(count));
        let field = self.arith(if signed { Arith::SShr } else { Arith::UShr }, [at_top, unused]);
        calc!(self, Select(IEq(count, 0), 0, field))
    }

    /// The low and the high half of a product.
    fn wide_product(&mut self, args: [Source; 2], scalar: Scalar, signed: bool) -> [Source; 2] {
        if scalar.bits() >= 32 {
            let high = if signed { Arith::SMulHigh } else { Arith::UMulHigh };
            return [self.arith(Arith::IMul, args), self.arith(high, args)];
        }
        let [a, b] = args.map(|arg| if signed { self.signed(arg, scalar) } else { arg });
        let product = calc!(self, IMul(a, b));
        [0, scalar.bits()].map(|bit| self.field(product, bit, scalar))
    }
}

impl Translator<'_> {
    pub(super) fn integer_arithmetic(&mut self, operation: Operation) -> Result<()> {
        use Arith::*;
        let (op, care) = match operation.op {
            Op::IAdd => (IAdd, Care::Wrap),
            Op::ISub => (ISub, Care::Wrap),
            Op::IMul => (IMul, Care::Wrap),
            Op::UDiv => (UDiv, Care::Wrap),
            Op::UMod => (URem, Care::Wrap),
            Op::SDiv => (SDiv, Care::Signed),
            Op::SRem => (SRem, Care::Signed),
            Op::BitwiseAnd | Op::LogicalAnd => (And, Care::None),
            Op::BitwiseOr | Op::LogicalOr => (Or, Care::None),
            Op::BitwiseXor | Op::LogicalNotEqual => (Xor, Care::None),
            Op::IEqual => (IEq, Care::None),
            Op::INotEqual => (INe, Care::None),
            Op::ULessThan => (ULt, Care::None),
            Op::ULessThanEqual => (ULe, Care::None),
            Op::UGreaterThan => (UGt, Care::None),
            Op::UGreaterThanEqual => (UGe, Care::None),
            Op::SLessThan => (SLt, Care::Signed),
            Op::SLessThanEqual => (SLe, Care::Signed),
            Op::SGreaterThan => (SGt, Care::Signed),
            Op::SGreaterThanEqual => (SGe, Care::Signed),
            _ => return self.other_integer_arithmetic(operation),
        };
        let scalar = self.scalar_type(operation.arg(0)?)?;
        self.map(operation, |emit, args| emit.integer(op, care, scalar, args))
    }

    fn other_integer_arithmetic(&mut self, operation: Operation) -> Result<()> {
        let types = operation
            .arg(0)
            .and_then(|id| Ok((self.scalar_type(id)?, self.types.scalar(operation.ty)?)));
        let Some(step) = integer_step(operation.op) else {
            return self.paired_arithmetic(operation);
        };
        let ((from, to), operands) = (types?, step.0);
        self.map_with(operation, operands, &mut |emit, args| {
            let result = step.1(emit, *args, from);
            match operation.op {
                Op::UConvert | Op::ConvertPtrToU | Op::ConvertUToPtr => {
                    emit.resize(result, from, to, false)
                }
                Op::SConvert => emit.resize(result, from, to, true),
                Op::BitCount => emit.resize(result, Scalar::Int(32), to, false),
                Op::ShiftRightLogical | Op::BitFieldUExtract => result,
                _ => emit.wrap(result, to),
            }
        })
    }

    /// The operations that give a struct of two results.
    fn paired_arithmetic(&mut self, operation: Operation) -> Result<()> {
        if !matches!(
            operation.op,
            Op::IAddCarry | Op::ISubBorrow | Op::UMulExtended | Op::SMulExtended
        ) {
            return Err(super::unknown());
        }
        let scalar = self.scalar_type(operation.arg(0)?)?;
        let one = Source::Const(scalar.ir(), Bits(1));
        self.map_to_pair(operation, |emit, [a, b]| match operation.op {
            Op::IAddCarry => {
                let sum = emit.integer(Arith::IAdd, Care::Wrap, scalar, [a, b]);
                [sum, calc!(emit, Select(ULt(sum, a), one, 0))]
            }
            Op::ISubBorrow => [
                emit.integer(Arith::ISub, Care::Wrap, scalar, [a, b]),
                calc!(emit, Select(ULt(a, b), one, 0)),
            ],
            op => emit.wide_product([a, b], scalar, op == Op::SMulExtended),
        })
    }
}

/// Makes one component from those of the operands, the first of which has this type.
type Step = fn(&mut Emitter, [Source; 4], Scalar) -> Source;

/// How many operands an operation has, and its step. The result is then cut or extended to its width.
fn integer_step(op: Op) -> Option<(usize, Step)> {
    Some(match op {
        Op::UConvert | Op::SConvert | Op::ConvertPtrToU | Op::ConvertUToPtr => {
            (1, |_, [a, ..], _| a)
        }
        Op::SNegate => (1, |emit, [a, ..], _| calc!(emit, INeg(a))),
        Op::Not | Op::LogicalNot => (1, |emit, [a, ..], _| calc!(emit, Not(a))),
        Op::LogicalEqual => (2, |emit, [a, b, ..], _| calc!(emit, Not(Xor(a, b)))),
        Op::BitCount => (1, |emit, [a, ..], _| calc!(emit, BitCount(a))),
        Op::BitReverse => (1, |emit, [a, ..], scalar| {
            calc!(emit, UShr(BitReverse(a), { 32_u32.saturating_sub(scalar.bits()) }))
        }),
        Op::ShiftLeftLogical => (2, |emit, [a, by, ..], _| calc!(emit, Shl(a, { emit.word(by) }))),
        Op::ShiftRightLogical => {
            (2, |emit, [a, by, ..], _| calc!(emit, UShr(a, { emit.word(by) })))
        }
        Op::ShiftRightArithmetic => (2, |emit, [a, by, ..], scalar| {
            calc!(emit, SShr({ emit.signed(a, scalar) }, { emit.word(by) }))
        }),
        Op::SMod => (2, |emit, [a, b, ..], scalar| {
            let (a, b) = (emit.signed(a, scalar), emit.signed(b, scalar));
            emit.modulo(a, b)
        }),
        Op::BitFieldUExtract => {
            (3, |emit, [a, offset, count, _], _| emit.extract_field([a, offset, count], false))
        }
        Op::BitFieldSExtract => {
            (3, |emit, [a, offset, count, _], _| emit.extract_field([a, offset, count], true))
        }
        Op::BitFieldInsert => (4, |emit, [base, field, offset, count], _| {
            let (offset, count) = (emit.word(offset), emit.word(count));
            let mask = emit.field_mask(base, offset, count);
            calc!(emit, Or(And(base, Not(mask)), And(Shl(field, offset), mask)))
        }),
        _ => return None,
    })
}
