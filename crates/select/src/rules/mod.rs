//! The rule for each portable operation, by family.

mod calls;
mod float;
mod integer;
mod io;
pub(crate) mod logic;
pub(crate) mod memory;
mod warp;

use sassafras_ir::{Arith, Source};
use sassafras_isa::{Mod, Mods, Opcode};

use crate::selector::{Selector, Words, ZERO};

impl Selector<'_> {
    pub fn arith(&mut self, op: Arith, args: &[Source]) -> Words {
        use Arith::*;
        if let Some(constant) = self.fold(op, args) {
            return self.words(constant);
        }
        let [a, b, c] = [0, 1, 2].map(|at| args.get(at).copied().unwrap_or(ZERO));
        let narrow = match op {
            IAdd | ISub => return self.add(a, b, op == ISub),
            INeg => return self.add(Source::Const(self.portable.type_of(a), 0), a, true),
            IMul => return self.multiply(a, b),
            Element => {
                return self.multiply_wide(
                    Mod::U32.into(),
                    self.word(b),
                    self.word(c),
                    self.words(a),
                );
            }
            And | Or | Xor | Not => return self.logic(op, args),
            Shl | UShr | SShr | RotateLeft | RotateRight => return self.shift(op, a, b),
            Select => return self.choose(a, b, c),
            SignExtend => return [self.word(a), self.shift(SShr, a, 31_u32.into())[0]],
            Pack => return [self.word(a), self.word(b)],
            FToU | FToS | FToU64 | FToS64 => return self.float_to_integer(op, a),

            ZeroExtend | Low | FloatBits | BitsToFloat => self.word(a),
            High => self.words(a)[1],
            UMulHigh | SMulHigh => self.multiply_high(op == UMulHigh, a, b),
            UMin | UMax | SMin | SMax => self.min_max(op, a, b),
            IAbs => self.unary(Opcode::Iabs, Mods::NONE, self.word(a)),
            BitCount => self.unary(Opcode::Popc, Mods::NONE, self.word(a)),
            BitReverse => self.unary(Opcode::Brev, Mods::NONE, self.word(a)),
            HighestBit => self.highest_bit(a),
            IEq | INe | ULt | ULe | UGt | UGe | SLt | SLe | SGt | SGe => self.compare(op, a, b),
            UToF | SToF => self.integer_to_float(op == UToF, a),
            FEq | FNe | FLt | FLe | FGt | FGe => self.compare_floats(op, a, b),
            IsNan => self.compare_floats(op, a, a),
            _ => self.float_arith(op, [a, b, c]),
        };
        [narrow, ZERO]
    }

    fn fold(&self, op: Arith, args: &[Source]) -> Option<Source> {
        let mut bits = [0; 3];
        for (bits, &arg) in bits.iter_mut().zip(args) {
            *bits = self.constant(arg)?;
        }
        let types = || args.iter().map(|&arg| self.portable.type_of(arg));
        let signature = op.signature();
        Some(Source::Const(
            signature.result_type(types()),
            op.eval(signature.generic_type(types()), bits),
        ))
    }
}

/// The comparison that gives the same answer with its operands the other way round.
fn mirrored(comparison: Mod) -> Mod {
    match comparison {
        Mod::Lt => Mod::Gt,
        Mod::Le => Mod::Ge,
        Mod::Gt => Mod::Lt,
        Mod::Ge => Mod::Le,
        symmetric => symmetric,
    }
}
