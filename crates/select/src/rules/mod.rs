//! The rule for each portable operation, by family.

mod address;
pub(crate) mod bytes;
mod calls;
mod compare;
mod convert;
mod double;
mod float;
mod inputs;
mod integer;
pub(crate) mod logic;
pub(crate) mod memory;
mod outputs;
mod surface;
mod texture;
mod warp;

use sassafras_ir::{Arith, Bits, Source, Type, Value};
use sassafras_isa::{Mod, Mods, Opcode};

use crate::selector::{Selector, Words, ZERO};

impl Selector<'_> {
    /// The words of `result`, which `op` makes.
    pub fn define_arith(&mut self, result: Value, op: Arith, args: &[Source]) -> Words {
        if let Some(constant) = self.fold(op, args) {
            return self.words(constant);
        }
        match self.move_bytes(result, op, args) {
            Some(word) => [word, ZERO],
            None => self.arith(op, args),
        }
    }

    fn arith(&mut self, op: Arith, args: &[Source]) -> Words {
        use Arith::*;
        let [a, b, c] = [0, 1, 2].map(|at| args.get(at).copied().unwrap_or(ZERO));
        let narrow = match op {
            IAdd | ISub => return self.add(a, b, op == ISub),
            INeg => return self.add(Source::Const(self.portable.type_of(a), Bits(0)), a, true),
            IMul => return self.multiply(a, b),
            Element | Index => {
                let signedness = Mods::NONE.with_if(op == Element, Mod::U32);
                return self.multiply_wide(signedness, self.word(b), self.word(c), self.words(a));
            }
            And | Or | Xor | Not => return self.logic(op, args),
            Shl | UShr | SShr | RotateLeft | RotateRight => return self.shift(op, a, b),
            Select => return self.choose(a, b, c),
            SignExtend => return [self.word(a), self.shift(SShr, a, 31_u32.into())[0]],
            Pack => return [self.word(a), self.word(b)],
            DoubleBits | BitsToDouble => return self.words(a),
            FToU | FToS | FToU64 | FToS64 => return self.float_to_integer(op, a),
            UToF | SToF | UToF16 | SToF16 | UToF64 | SToF64 => return self.integer_to_float(op, a),
            ToF16 | ToF32 | ToF64 => return self.resize_float(op, a),

            ZeroExtend | Low | FloatBits | BitsToFloat | LowHalf => self.word(a),
            High => self.words(a)[1],
            HighHalf => self.upper_half(self.word(a)),
            PackHalves => self.pack_halves(a, b),
            UMulHigh | SMulHigh => self.multiply_high(op == UMulHigh, a, b),
            UMin | UMax | SMin | SMax => self.min_max(op, a, b),
            IAbs => self.unary(Opcode::Iabs, Mods::NONE, self.word(a)),
            BitCount => self.unary(Opcode::Popc, Mods::NONE, self.word(a)),
            BitReverse => self.unary(Opcode::Brev, Mods::NONE, self.word(a)),
            HighestBit => self.highest_bit(a),
            BitMask => self.bit_mask(a, b),
            UExtract | SExtract => self.extract(op == SExtract, [a, b, c]),
            Permute => self.permute(self.word(a), self.word(b), self.word(c)),
            UDot4 | SDot4 | SUDot4 => self.dot(op, [a, b, c].map(|arg| self.word(arg))),
            _ if compare::is_comparison(op) => self.compare(op, args),
            _ => return self.float_arith(op, [a, b, c]),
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
            Bits(op.eval_in(self.mode, signature.generic_type(types()), bits)),
        ))
    }

    fn type_of(&self, source: Source) -> Type {
        self.portable.type_of(source)
    }
}

/// The words of an instruction's one result.
fn words_of(results: &[Source]) -> Words {
    [results[0], results.get(1).copied().unwrap_or(ZERO)]
}
