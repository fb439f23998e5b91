//! Integer arithmetic, shifts and bit fields.

use sassafras_ir::{Arith, Bits, Operand, Source, Type};
use sassafras_isa::{Mod, Mods, Opcode, Sign};
use sassafras_sm::{Features, RegFile};

use crate::legalize::{In, Out};
use crate::selector::{Selector, Words, ZERO};

impl Selector<'_> {
    fn is_wide(&self, source: Source) -> bool {
        self.portable.type_of(source) == Type::U64
    }

    /// An instruction whose only source is in the wide slot.
    pub(super) fn unary(
        &mut self,
        opcode: Opcode,
        mods: impl Into<Mods>,
        operand: impl Into<Operand>,
    ) -> Source {
        self.emit_word(opcode, mods, &[In::wide(operand)])
    }

    /// A 32-bit term of a sum, negated or not. A constant takes its sign in.
    fn term(&self, source: Source, negated: bool) -> Operand {
        match self.word(source) {
            word if !negated => word.into(),
            Source::Const(_, Bits(bits)) => (bits as u32).wrapping_neg().into(),
            word => Operand::from(word).negated(),
        }
    }

    pub(super) fn add(&mut self, a: Source, b: Source, subtract: bool) -> Words {
        if self.constant(b) == Some(0) {
            return self.words(a);
        } else if self.constant(a) == Some(0) && !subtract {
            return self.words(b);
        } else if self.is_wide(a) {
            return self.add_wide(self.words(a), self.words(b), subtract);
        }
        let terms = [(a, false), (b, subtract)];
        for [(inner, negated), (other, other_negated)] in [terms, [terms[1], terms[0]]] {
            let other = self.term(other, other_negated);
            if let Some(sum) = self
                .repeatable(inner)
                .and_then(|(op, args)| self.add_folded(op, &args, negated, other))
            {
                return [sum, ZERO];
            }
        }
        [self.add3([self.term(a, false), self.term(b, subtract), ZERO.into()]), ZERO]
    }

    /// `other` plus or minus the result of `op`, if one instruction does both.
    fn add_folded(
        &mut self,
        op: Arith,
        args: &[Source],
        negated: bool,
        other: Operand,
    ) -> Option<Source> {
        let (x, y) = (self.word(args[0]), self.word(*args.get(1)?));
        let fits = self.fit_together(&[x, y, other.source]);
        let minus = |factor: u32| Source::from(factor.wrapping_neg());
        match op {
            Arith::IMul if fits => {
                let y = if negated { minus(y.constant()? as u32) } else { y };
                Some(self.multiply_add(x, y, other))
            }
            Arith::Shl if negated && fits => {
                Some(self.multiply_add(x, minus(1 << (y.constant()? % 32)), other))
            }
            Arith::Shl if !negated => {
                let shift = In::imm(y.constant()? as u32 % 32);
                let ins = [In::reg(x), In::Wide(other), In::ZERO, shift, In::FALSE];
                (self.rank(x) == 0 || self.converged && self.file(other.source) != Some(RegFile::R))
                    .then(|| self.emit(Opcode::Lea, Mods::NONE, &[Out::WORD, Out::NoPred], &ins)[0])
            }
            Arith::UShr if !negated && self.rank(x) == 0 => {
                // The high word of a shift to the left is the shift to the right by the rest.
                let shift =
                    In::imm(32 - (y.constant().filter(|count| (1..32).contains(count))? as u32));
                let ins = [In::reg(x), In::Wide(other), In::ZERO, shift, In::FALSE];
                Some(self.emit(Opcode::Lea, Mod::Hi, &[Out::WORD, Out::NoPred], &ins)[0])
            }
            Arith::UDot4 | Arith::SDot4 | Arith::SUDot4
                if !negated && self.word(args[2]) == ZERO && other.sign.is_empty() =>
            {
                Some(self.dot(op, [x, y, other.source]))
            }
            Arith::IAdd | Arith::ISub => {
                let terms = [
                    self.term(args[0], negated),
                    self.term(args[1], negated != (op == Arith::ISub)),
                    other,
                ];
                let signs = terms.iter().filter(|term| term.sign.contains(Sign::NEG)).count();
                (signs <= 1 && fits).then(|| self.add3(terms))
            }
            _ => None,
        }
    }

    /// At most one term is negated.
    pub(super) fn add3(&mut self, mut terms: [Operand; 3]) -> Source {
        let key = |term: Operand| 2 * self.rank(term.source) + u8::from(term.source != ZERO);
        for at in [0, 1, 0] {
            if key(terms[at]) > key(terms[at + 1]) {
                terms.swap(at, at + 1);
            }
        }
        let [c, a, b] = terms;
        let ins = [In::Reg(a), In::Wide(b), In::Reg(c), In::FALSE, In::FALSE];
        self.emit(Opcode::Iadd3, Mods::NONE, &[Out::WORD, Out::NoPred, Out::NoPred], &ins)[0]
    }

    /// A negated low word adds its complement and one, so its carry is right even for zero. Under
    /// `.X` the same modifier is the complement alone.
    pub(super) fn add_wide(&mut self, a: Words, b: Words, subtract: bool) -> Words {
        if let ([Source::Const(_, Bits(low)), Source::Const(_, Bits(high))], true) = (b, subtract) {
            return self.add_wide(a, self.words((low | high << 32).wrapping_neg().into()), false);
        }
        let [(a_low, b_low), (a_high, b_high)] = [0, 1].map(|half| {
            let b = Operand::from(b[half]);
            self.commuted(a[half].into(), if subtract { b.negated() } else { b })
        });
        let ins = [In::Reg(a_low), In::Wide(b_low), In::ZERO, In::FALSE, In::FALSE];
        let low = self.emit(Opcode::Iadd3, Mods::NONE, &[Out::WORD, Out::Pred, Out::NoPred], &ins);
        let ins = [In::Reg(a_high), In::Wide(b_high), In::ZERO, In::Pred(low[1].into()), In::FALSE];
        [low[0], self.emit(Opcode::Iadd3, Mod::X, &[Out::WORD, Out::NoPred, Out::NoPred], &ins)[0]]
    }

    pub(super) fn multiply_add(&mut self, a: Source, b: Source, addend: Operand) -> Source {
        let (a, b) = self.commuted(a, b);
        let ins = [In::reg(a), In::wide(b), In::Wide(addend), In::FALSE];
        self.emit(Opcode::Imad, Mods::NONE, &[Out::WORD, Out::NoPred], &ins)[0]
    }

    /// `a * b + addend` in 64 bits. `signedness` is `U32`, or empty for signed factors.
    pub(super) fn multiply_wide(
        &mut self,
        signedness: Mods,
        a: Source,
        b: Source,
        addend: Words,
    ) -> Words {
        let extended = |bits: u64| if signedness.has(Mod::U32) { bits } else { bits as i32 as u64 };
        if let (Some(a), Some(b)) = (a.constant(), b.constant()) {
            return match extended(a).wrapping_mul(extended(b)) {
                0 => addend,
                product => self.add_wide(addend, self.words(product.into()), false),
            };
        }
        let (a, b) = self.commuted(a, b);
        let ins = [In::reg(a), In::wide(b), In::WidePair(addend), In::FALSE];
        let product =
            self.emit(Opcode::Imad, signedness | Mod::Wide, &[Out::Words(2), Out::NoPred], &ins);
        [product[0], product[1]]
    }

    pub(super) fn multiply(&mut self, a: Source, b: Source) -> Words {
        let ([a_low, a_high], [b_low, b_high]) = (self.words(a), self.words(b));
        if self.constant(b) == Some(1) {
            return [a_low, a_high];
        } else if !self.is_wide(a) {
            return [self.multiply_add(a_low, b_low, ZERO.into()), ZERO];
        } else if self.is_sign_extended(a) && self.is_sign_extended(b) {
            return self.multiply_wide(Mods::NONE, a_low, b_low, [ZERO; 2]);
        }
        let [low, mut high] = self.multiply_wide(Mod::U32.into(), a_low, b_low, [ZERO; 2]);
        for (x, y) in [(a_low, b_high), (a_high, b_low)] {
            if x != ZERO && y != ZERO {
                high = self.multiply_add(x, y, high.into());
            }
        }
        [low, high]
    }

    fn is_sign_extended(&self, source: Source) -> bool {
        self.constant(source).is_some_and(|bits| i32::try_from(bits as i64).is_ok())
            || matches!(self.definition(source), Some((Arith::SignExtend, _)))
    }

    pub(super) fn multiply_high(&mut self, unsigned: bool, a: Source, b: Source) -> Source {
        let signedness = Mods::NONE.with_if(unsigned, Mod::U32);
        let (a, b) = self.commuted(self.word(a), self.word(b));
        if !self.target.sm.has(Features::HIGH_MULTIPLY) {
            return self.multiply_wide(signedness, a, b, [ZERO; 2])[1];
        }
        let ins = [In::reg(a), In::wide(b), In::ZERO, In::FALSE];
        self.emit(Opcode::Imad, signedness | Mod::Hi, &[Out::WORD, Out::NoPred], &ins)[0]
    }

    pub(super) fn min_max(&mut self, op: Arith, a: Source, b: Source) -> Source {
        let opcode =
            if self.target.sm.has(Features::VIMNMX) { Opcode::Vimnmx } else { Opcode::Imnmx };
        let mods = Mods::NONE.with_if(matches!(op, Arith::UMin | Arith::UMax), Mod::U32);
        let which = if matches!(op, Arith::UMin | Arith::SMin) { In::TRUE } else { In::FALSE };
        let (a, b) = self.commuted(self.word(a), self.word(b));
        self.emit_word(opcode, mods, &[In::reg(a), In::wide(b), which])
    }

    pub(super) fn highest_bit(&mut self, a: Source) -> Source {
        self.emit(Opcode::Flo, Mod::U32, &[Out::WORD, Out::NoPred], &[In::wide(self.word(a))])[0]
    }

    /// `SHF` shifts the pair (high, low), and gives its low word or, under `.HI`, its high word.
    pub(super) fn shift(&mut self, op: Arith, value: Source, count: Source) -> Words {
        let [low, high] = self.words(value);
        let bits = self.portable.type_of(value).bits();
        let count = match self.word(count) {
            Source::Const(_, Bits(count)) => (count as u32 % bits).into(),
            count if self.is_wide(value) => self.mask(count, bits - 1),
            count => count,
        };
        if count == ZERO {
            return [low, high];
        }
        // Without `.W` a count past the width is clamped, which the 64-bit shifts rely on.
        let wraps = bits == 32 && count.constant().is_none();
        let mut funnel = |mods: Mods, low, high| {
            self.emit_word(
                Opcode::Shf,
                mods.with_if(wraps, Mod::W),
                &[In::reg(low), In::wide(count), In::reg(high)],
            )
        };
        let (word_type, pair_type) =
            if op == Arith::SShr { (Mod::S32, Mod::S64) } else { (Mod::U32, Mod::U64) };
        match (op, bits) {
            (Arith::RotateLeft, _) => [funnel(Mod::L | Mod::U32 | Mod::Hi, low, low), ZERO],
            (Arith::RotateRight, _) => [funnel(Mod::R | Mod::U32, low, low), ZERO],
            (Arith::Shl, 32) => [funnel(Mod::L | Mod::U32, low, ZERO), ZERO],
            (Arith::Shl, _) => [
                funnel(Mod::L | Mod::U32, low, ZERO),
                funnel(Mod::L | Mod::U64 | Mod::Hi, low, high),
            ],
            (_, 32) => [funnel(Mod::R | word_type | Mod::Hi, ZERO, low), ZERO],
            _ => [
                funnel(Mod::R | pair_type, low, high),
                funnel(Mod::R | word_type | Mod::Hi, ZERO, high),
            ],
        }
    }

    /// A count past 31 shifts every bit out.
    pub(super) fn shift_right(&mut self, word: Source, count: Source, is_signed: bool) -> Source {
        let mods = Mod::R | Mod::Hi | if is_signed { Mod::S32 } else { Mod::U32 };
        match count {
            ZERO => word,
            _ => self.emit_word(Opcode::Shf, mods, &[In::ZERO, In::wide(count), In::reg(word)]),
        }
    }

    pub(super) fn bit_mask(&mut self, offset: Source, count: Source) -> Source {
        let ins = [In::reg(self.word(offset)), In::wide(self.word(count))];
        self.emit_word(Opcode::Bmsk, Mods::NONE, &ins)
    }

    pub(super) fn extract(&mut self, is_signed: bool, args: [Source; 3]) -> Source {
        let [word, offset, count] = args.map(|arg| self.word(arg));
        if let (Some(start), Some(bits)) = (offset.constant(), count.constant()) {
            if start + bits == 32 && bits > 0 {
                return self.shift_right(word, offset, is_signed);
            } else if matches!((start, bits), (0 | 8 | 16, 8) | (0 | 8, 16)) {
                let last = (start + bits) as u32 / 8 - 1;
                let fill = if is_signed { last | 8 } else { 4 };
                let nibble = |at: u32| {
                    Some(start as u32 / 8 + at).filter(|&byte| byte <= last).unwrap_or(fill)
                };
                return self.permute(
                    word,
                    ZERO,
                    (0..4).map(|at| nibble(at) << (4 * at)).sum::<u32>().into(),
                );
            }
        }
        let field = self.shift_right(word, offset, false);
        let mods = Mods::NONE.with_if(!is_signed, Mod::U32);
        self.emit_word(Opcode::Sgxt, mods, &[In::reg(field), In::wide(count)])
    }

    pub(super) fn dot(&mut self, op: Arith, [a, b, c]: [Source; 3]) -> Source {
        let mods = Mods::NONE
            .with_if(op != Arith::UDot4, Mod::SignedA)
            .with_if(op == Arith::SDot4, Mod::SignedB);
        let b = if b.constant().is_some() { In::reg(b) } else { In::wide(b) };
        self.emit_word(Opcode::Idp, mods, &[In::reg(a), b, In::reg(c)])
    }
}
