//! Comparisons. Each can also combine its answer with another predicate.

use sassafras_ir::{Arith, FloatMode, Operand, Source, Type};
use sassafras_isa::{Mod, Mods, Opcode};

use super::float::by_width;
use super::logic::INPUT_TABLES;
use crate::legalize::{In, Out};
use crate::selector::{Selector, ZERO};

// A comparison is the set of the outcomes for which it holds.
const LESS: u8 = 1;
const EQUAL: u8 = 2;
const GREATER: u8 = 4;
const UNORDERED: u8 = 8;

/// The suffix for each such set.
const SUFFIXES: [Mod; 16] = {
    use Mod::*;
    [F, Lt, Eq, Le, Gt, Ne, Ge, Num, Nan, Ltu, Equ, Leu, Gtu, Neu, Geu, T]
};

fn outcomes(op: Arith) -> Option<u8> {
    use Arith::*;
    Some(match op {
        IEq | FEq => EQUAL,
        INe => LESS | GREATER,
        FNe => LESS | GREATER | UNORDERED,
        ULt | SLt | FLt => LESS,
        ULe | SLe | FLe => LESS | EQUAL,
        UGt | SGt | FGt => GREATER,
        UGe | SGe | FGe => GREATER | EQUAL,
        IsNan => UNORDERED,
        _ => return None,
    })
}

pub(super) fn is_comparison(op: Arith) -> bool {
    outcomes(op).is_some()
}

/// A comparison that started as the portable `op`.
#[derive(Clone, Copy)]
struct Test {
    op: Arith,
    mode: FloatMode,
    outcomes: u8,
    operands: [Source; 2],
}

impl Test {
    fn new(op: Arith, mode: FloatMode, args: &[Source]) -> Option<Self> {
        Some(Self { op, mode, outcomes: outcomes(op)?, operands: [args[0], args[args.len() - 1]] })
    }

    fn all_outcomes(self) -> u8 {
        LESS | EQUAL | GREATER | if self.op.is_float() { UNORDERED } else { 0 }
    }

    fn opposite(self) -> Self {
        Self { outcomes: self.outcomes ^ self.all_outcomes(), ..self }
    }

    /// The same test, with its operands the other way round.
    fn mirrored(self) -> Self {
        let is_lopsided = (self.outcomes & LESS == 0) != (self.outcomes & GREATER == 0);
        let outcomes = if is_lopsided { self.outcomes ^ (LESS | GREATER) } else { self.outcomes };
        Self { outcomes, operands: [self.operands[1], self.operands[0]], ..self }
    }

    /// The logical `op` of two tests of the same floats, as one. No instruction has a constant answer.
    fn joined(self, op: Arith, other: Self) -> Option<Self> {
        let other = if other.operands == self.operands { other } else { other.mirrored() };
        let outcomes = op.eval(Type::U32, [self.outcomes.into(), other.outcomes.into(), 0]) as u8;
        let is_one = self.op.is_float()
            && (other.operands, other.mode.demands()) == (self.operands, self.mode.demands())
            && (1..self.all_outcomes()).contains(&outcomes);
        is_one.then_some(Self { outcomes, ..self })
    }

    fn suffix(self) -> Mod {
        SUFFIXES[usize::from(self.outcomes)]
    }
}

impl Selector<'_> {
    pub(super) fn compare(&mut self, op: Arith, args: &[Source]) -> Source {
        let test = Test::new(op, self.mode, args).expect("the operation is a comparison");
        self.test_bits(test).unwrap_or_else(|| self.set_predicate(test, Mod::And, In::TRUE))
    }

    /// `LOP3` can say whether any bit of its outcome is set.
    fn test_bits(&mut self, Test { op, operands: [masked, zero], .. }: Test) -> Option<Source> {
        let is_test =
            op == Arith::INe && self.type_of(masked) == Type::U32 && self.word(zero) == ZERO;
        let Some((Arith::And, args)) = is_test.then(|| self.foldable(masked))? else { return None };
        let (a, b) = self.commuted(self.word(args[0]), self.word(args[1]));
        let table = In::imm((INPUT_TABLES[0] & INPUT_TABLES[1]).into());
        let ins = [In::reg(a), In::wide(b), In::ZERO, table, In::FALSE];
        Some(self.emit(Opcode::Lop3, Mods::NONE, &[Out::Words(0), Out::Pred], &ins)[0])
    }

    /// The comparison that makes a boolean, if doing it again here removes it there.
    fn foldable_test(&self, source: Source) -> Option<Test> {
        match self.foldable(source)? {
            (Arith::Not, args) => {
                let (op, inner) = self.foldable(args[0])?;
                Test::new(op, self.mode_of(args[0]), &inner).map(Test::opposite)
            }
            (op, args) => Test::new(op, self.mode_of(source), &args),
        }
    }

    /// `And`, `Or` or `Xor` of two booleans, as part of the comparison that makes one of them.
    pub(super) fn combine(&mut self, op: Arith, args: &[Source]) -> Option<Source> {
        let &[a, b] = args else { return None };
        let combination = match op {
            Arith::And => Mod::And,
            Arith::Or => Mod::Or,
            _ => Mod::Xor,
        };
        let (test, other) = match [a, b].map(|source| self.foldable_test(source)) {
            [first, Some(second)] => match first.and_then(|first| first.joined(op, second)) {
                Some(both) => return Some(self.set_predicate(both, Mod::And, In::TRUE)),
                None => (second, a),
            },
            [first, None] => (first?, b),
        };
        Some(self.set_predicate(test, combination, In::Pred(self.condition(other))))
    }

    /// A choice between 1.0 and 0.0, as part of the comparison that makes its condition.
    pub(super) fn set_float(&mut self, condition: Source, choices: [Source; 2]) -> Option<Source> {
        let one = Source::from(1_f32.to_bits());
        let is_opposite = choices == [ZERO, one];
        let test =
            (is_opposite || choices == [one, ZERO]).then(|| self.foldable_test(condition))??;
        (self.type_of(test.operands[0]) == Type::F32).then(|| {
            let (mods, [a, b]) = self.float_test(if is_opposite { test.opposite() } else { test });
            self.emit_word(Opcode::Fset, mods | Mod::And, &[a, b, In::TRUE])
        })
    }

    fn float_test(&mut self, test: Test) -> (Mods, [In<'static>; 2]) {
        self.mode = test.mode;
        let [a, b] = test.operands.map(|operand| self.float(operand));
        let (test, slots) = match self.rank(a.top_word()) > self.rank(b.top_word()) {
            true => (test.mirrored(), [b.reg(), a.wide()]),
            false => (test, [a.reg(), b.wide()]),
        };
        (self.flushing(a.ty) | test.suffix(), slots)
    }

    fn set_predicate(&mut self, test: Test, combination: Mod, other: In) -> Source {
        use Arith::*;
        let (ty, outs) = (self.type_of(test.operands[0]), &[Out::Pred, Out::NoPred]);
        if ty.is_float() {
            let opcode = by_width(ty, [Opcode::Hsetp2, Opcode::Fsetp, Opcode::Dsetp]);
            let (mods, [a, b]) = self.float_test(test);
            return self.emit(opcode, mods | combination, outs, &[a, b, other])[0];
        }
        let [first, second] = test.operands.map(|operand| self.rank(self.word(operand)));
        let test = if first > second { test.mirrored() } else { test };
        let ([a, b], comparison) =
            (test.operands.map(|operand| self.words(operand)), test.suffix());
        let mods =
            (comparison | combination).with_if(!matches!(test.op, SLt | SLe | SGt | SGe), Mod::U32);
        let mut set = |mods: Mods, half: usize, other: In, low: In| {
            self.emit(Opcode::Isetp, mods, outs, &[In::reg(a[half]), In::wide(b[half]), other, low])
                [0]
        };
        if ty == Type::U32 {
            return set(mods, 0, other, In::TRUE);
        }
        let low = set(comparison | Mod::And | Mod::U32, 0, In::TRUE, In::TRUE);
        set(mods | Mod::Ex, 1, other, In::Pred(Operand::from(low)))
    }

    /// Whether the word has any bit set.
    pub(super) fn is_nonzero(&mut self, word: Source) -> Source {
        let ins = [In::reg(word), In::ZERO, In::TRUE, In::TRUE];
        self.emit(Opcode::Isetp, Mod::Ne | Mod::U32 | Mod::And, &[Out::Pred, Out::NoPred], &ins)[0]
    }
}
