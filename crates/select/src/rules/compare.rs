//! Comparisons. Each can also combine its answer with another predicate.

use sassafras_ir::{Arith, Operand, Source, Type};
use sassafras_isa::{Mod, Mods, Opcode};

use super::float::by_width;
use super::logic::INPUT_TABLES;
use crate::legalize::{In, Out};
use crate::selector::{Selector, ZERO};

/// Each comparison, then the one that holds with its operands the other way round, and for floats
/// the one that holds where it does not.
#[rustfmt::skip]
const RELATIONS: [[Mod; 3]; 14] = {
    use Mod::*;
    [
        [Eq, Eq, Neu], [Ne, Ne, Equ], [Lt, Gt, Geu], [Le, Ge, Gtu], [Gt, Lt, Leu], [Ge, Le, Ltu], [Nan, Nan, Num],
        [Equ, Equ, Ne], [Neu, Neu, Eq], [Ltu, Gtu, Ge], [Leu, Geu, Gt], [Gtu, Ltu, Le], [Geu, Leu, Lt], [Num, Num, Nan],
    ]
};

fn related(comparison: Mod) -> [Mod; 3] {
    RELATIONS.into_iter().find(|row| row[0] == comparison).expect("every comparison has a row")
}

fn mirrored(comparison: Mod) -> Mod {
    related(comparison)[1]
}

fn opposite(comparison: Mod, is_float: bool) -> Mod {
    match comparison {
        _ if is_float => related(comparison)[2],
        Mod::Eq => Mod::Ne,
        Mod::Ne => Mod::Eq,
        Mod::Lt => Mod::Ge,
        Mod::Le => Mod::Gt,
        Mod::Gt => Mod::Le,
        _ => Mod::Lt,
    }
}

fn comparison(op: Arith) -> Option<Mod> {
    use Arith::*;
    Some(match op {
        IEq | FEq => Mod::Eq,
        INe => Mod::Ne,
        FNe => Mod::Neu,
        ULt | SLt | FLt => Mod::Lt,
        ULe | SLe | FLe => Mod::Le,
        UGt | SGt | FGt => Mod::Gt,
        UGe | SGe | FGe => Mod::Ge,
        IsNan => Mod::Nan,
        _ => return None,
    })
}

pub(super) fn is_comparison(op: Arith) -> bool {
    comparison(op).is_some()
}

/// A portable comparison, or its opposite.
#[derive(Clone, Copy)]
struct Test {
    op: Arith,
    comparison: Mod,
    operands: [Source; 2],
}

impl Test {
    fn new(op: Arith, args: &[Source]) -> Option<Self> {
        Some(Self { op, comparison: comparison(op)?, operands: [args[0], args[args.len() - 1]] })
    }

    fn opposite(self) -> Self {
        Self { comparison: opposite(self.comparison, self.op.is_float()), ..self }
    }
}

impl Selector<'_> {
    pub(super) fn compare(&mut self, op: Arith, args: &[Source]) -> Source {
        let test = Test::new(op, args).expect("the operation is a comparison");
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

    /// The comparison that makes a boolean, if doing it again here removes it there. It makes that
    /// comparison's mode the current one.
    fn take_test(&mut self, source: Source) -> Option<Test> {
        let (compared, is_opposite) = match self.foldable(source)? {
            (Arith::Not, args) => (args[0], true),
            _ => (source, false),
        };
        let (op, args) = self.foldable(compared)?;
        let test = Test::new(op, &args)?;
        self.mode = self.mode_of(compared);
        Some(if is_opposite { test.opposite() } else { test })
    }

    /// `And`, `Or` or `Xor` of two booleans, as part of the comparison that makes one of them.
    pub(super) fn combine(&mut self, op: Arith, args: &[Source]) -> Option<Source> {
        let &[a, b] = args else { return None };
        let combination = match op {
            Arith::And => Mod::And,
            Arith::Or => Mod::Or,
            _ => Mod::Xor,
        };
        [(b, a), (a, b)].into_iter().find_map(|(compared, other)| {
            let test = self.take_test(compared)?;
            Some(self.set_predicate(test, combination, In::Pred(self.condition(other))))
        })
    }

    /// A choice between 1.0 and 0.0, as part of the comparison that makes its condition.
    pub(super) fn set_float(&mut self, condition: Source, choices: [Source; 2]) -> Option<Source> {
        let one = Source::from(1_f32.to_bits());
        let is_opposite = choices == [ZERO, one];
        let test = (is_opposite || choices == [one, ZERO]).then(|| self.take_test(condition))??;
        (self.type_of(test.operands[0]) == Type::F32).then(|| {
            let (mods, [a, b]) = self.float_test(if is_opposite { test.opposite() } else { test });
            self.emit_word(Opcode::Fset, mods | Mod::And, &[a, b, In::TRUE])
        })
    }

    fn float_test(&self, test: Test) -> (Mods, [In<'static>; 2]) {
        let ([mut a, mut b], mut comparison) =
            (test.operands.map(|it| self.float(it)), test.comparison);
        if self.rank(a.top_word()) > self.rank(b.top_word()) {
            (a, b, comparison) = (b, a, mirrored(comparison));
        }
        (self.flushing(a.ty) | comparison, [a.reg(), b.wide()])
    }

    fn set_predicate(&mut self, test: Test, combination: Mod, other: In) -> Source {
        use Arith::*;
        let (ty, outs) = (self.type_of(test.operands[0]), &[Out::Pred, Out::NoPred]);
        if ty.is_float() {
            let opcode = by_width(ty, [Opcode::Hsetp2, Opcode::Fsetp, Opcode::Dsetp]);
            let (mods, [a, b]) = self.float_test(test);
            return self.emit(opcode, mods | combination, outs, &[a, b, other])[0];
        }
        let ([mut a, mut b], mut comparison) =
            (test.operands.map(|it| self.words(it)), test.comparison);
        if self.rank(a[0]) > self.rank(b[0]) {
            (a, b, comparison) = (b, a, mirrored(comparison));
        }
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
