//! Dot products of integers.

use arrayvec::ArrayVec;
use sassafras_ir::{Arith, Bits, Source};
use spirv::Op;

use crate::emit::{Emitter, ZERO, calc};
use crate::error::Result;
use crate::translator::Translator;
use crate::types::Scalar;
use crate::values::Operation;

impl Translator<'_> {
    pub(super) fn integer_dot(&mut self, operation: Operation) -> Result<()> {
        let (of_bytes, signed) = match operation.op {
            Op::UDot | Op::UDotAccSat => (Arith::UDot4, [false, false]),
            Op::SDot | Op::SDotAccSat => (Arith::SDot4, [true, true]),
            _ => (Arith::SUDot4, [true, false]),
        };
        let (from, to) = (self.scalar_type(operation.arg(0)?)?, self.types.scalar(operation.ty)?);
        let ([a, b], emit) = (self.vectors(operation)?, &mut self.emit);
        // A scalar operand is four packed bytes.
        let mut sum = if a.len() == 1 || from == Scalar::Int(8) {
            let [a, b] = [a, b].map(|bytes| {
                let fields: ArrayVec<_, 4> = bytes.into_iter().map(|byte| (byte, from)).collect();
                emit.join_fields(&fields)
            });
            let sum = emit.arith(of_bytes, [a, b, ZERO]);
            emit.resize(sum, Scalar::Int(32), to, signed[0])
        } else {
            let sum = a.into_iter().zip(b).fold(Source::Const(to.ir(), Bits(0)), |sum, (a, b)| {
                let (a, b) =
                    (emit.resize(a, from, to, signed[0]), emit.resize(b, from, to, signed[1]));
                calc!(emit, IAdd(IMul(a, b), sum))
            });
            emit.wrap(sum, to)
        };
        if matches!(operation.op, Op::UDotAccSat | Op::SDotAccSat | Op::SUDotAccSat) {
            let accumulator = self.scalar(operation.arg(2)?)?;
            sum = saturating_add(&mut self.emit, [sum, accumulator], to, signed[0]);
        }
        self.define(operation, &[sum])
    }
}

fn saturating_add(emit: &mut Emitter, [a, b]: [Source; 2], scalar: Scalar, signed: bool) -> Source {
    let all_ones = Source::Const(scalar.ir(), Bits(scalar.mask()));
    if !signed {
        return calc!(emit, IAdd(a, UMin(b, ISub(all_ones, a))));
    }
    // Clamps one operand to the room that the other leaves, which cannot overflow.
    let (a, b) = (emit.signed(a, scalar), emit.signed(b, scalar));
    let most = calc!(emit, UShr(all_ones, 1));
    let (above, below) =
        (calc!(emit, ISub(most, SMax(a, 0))), calc!(emit, ISub(Not(most), SMin(a, 0))));
    let sum = calc!(emit, IAdd(a, SMax(SMin(b, above), below)));
    emit.wrap(sum, scalar)
}
