//! Bitwise and boolean logic as truth tables of three inputs, and selects.

use arrayvec::ArrayVec;
use sassafras_ir::{Arith, Operand, Source, Type};
use sassafras_isa::{Mods, Opcode};

use crate::legalize::{In, Out};
use crate::selector::{Selector, Words, ZERO};

/// The tables that pass the first, the second and the third input through.
pub(crate) const INPUT_TABLES: [u8; 3] = [0xf0, 0xcc, 0xaa];
/// The most operations that one table absorbs, which bounds the work on a long chain.
const MAX_FOLDED: usize = 4;

/// A tree of logic operations over at most three distinct leaves.
struct Tree {
    leaves: ArrayVec<Source, 3>,
    /// The inner nodes below the root.
    folded: ArrayVec<Source, MAX_FOLDED>,
}

fn is_logic(op: Arith) -> bool {
    matches!(op, Arith::And | Arith::Or | Arith::Xor | Arith::Not)
}

impl Selector<'_> {
    pub(super) fn logic(&mut self, op: Arith, args: &[Source]) -> Words {
        let ty = self.type_of(args[0]);
        if let Some(combined) = (ty == Type::Bool).then(|| self.combine(op, args)).flatten() {
            return [combined, ZERO];
        }
        let tree = self.grow_tree(args);
        let mut words = [ZERO; 2];
        for (half, word) in words[..ty.words()].iter_mut().enumerate() {
            let mut slots = [0, 1, 2].map(|at| tree.leaves.get(at).copied());
            if ty != Type::Bool {
                // Only the second slot can be wide.
                slots.sort_by_key(|leaf| leaf.map(|leaf| self.rank(self.words(leaf)[half])));
                slots.rotate_left(1);
            }
            let table = self.table(&tree, &slots, op, args);
            let [a, b, c] = slots.map(|leaf| leaf.map(|leaf| self.words(leaf)[half]));
            *word = if ty == Type::Bool {
                let [a, b, c] =
                    [a, b, c].map(|leaf| leaf.map_or(In::TRUE, |leaf| In::Pred(leaf.into())));
                self.emit(
                    Opcode::Plop3,
                    Mods::NONE,
                    &[Out::Pred, Out::NoPred],
                    &[a, b, c, In::imm(table.into()), In::imm(0)],
                )[0]
            } else {
                self.lookup([a, b, c].map(|leaf| leaf.unwrap_or(ZERO)), table)
            };
        }
        words
    }

    pub(super) fn lookup(&mut self, [a, b, c]: [Source; 3], table: u8) -> Source {
        self.emit(
            Opcode::Lop3,
            Mods::NONE,
            &[Out::WORD, Out::NoPred],
            &[In::reg(a), In::wide(b), In::reg(c), In::imm(table.into()), In::FALSE],
        )[0]
    }

    pub(super) fn mask(&mut self, word: Source, mask: u32) -> Source {
        self.lookup([word, mask.into(), ZERO], INPUT_TABLES[0] & INPUT_TABLES[1])
    }

    fn grow_tree(&self, args: &[Source]) -> Tree {
        let distinct = |sources: &mut dyn Iterator<Item = Source>| {
            let mut leaves = ArrayVec::<Source, 3>::new();
            for source in sources {
                if !leaves.contains(&source) {
                    leaves.try_push(source).ok()?;
                }
            }
            Some(leaves)
        };
        let leaves = distinct(&mut args.iter().copied()).expect("logic has at most two operands");
        let mut tree = Tree { leaves, folded: ArrayVec::new() };
        while !tree.folded.is_full() {
            let grown = tree.leaves.iter().find_map(|&leaf| {
                let complement = self.definition(leaf).filter(|(op, _)| *op == Arith::Not);
                let (_, inner) =
                    complement.or_else(|| self.foldable(leaf).filter(|(op, _)| is_logic(*op)))?;
                let others = tree.leaves.iter().copied().filter(|&other| other != leaf);
                let leaves = distinct(
                    &mut others
                        .chain(inner.iter().copied())
                        .filter(|source| !tree.folded.contains(source)),
                )?;
                let words: ArrayVec<Source, 3> =
                    leaves.iter().map(|&leaf| self.word(leaf)).collect();
                self.fit_together(&words).then_some((leaf, leaves))
            });
            let Some((leaf, leaves)) = grown else { break };
            tree.folded.push(leaf);
            tree.leaves = leaves;
        }
        tree
    }

    /// The truth table of `op` on `args`, with each leaf in its slot.
    fn table(&self, tree: &Tree, slots: &[Option<Source>; 3], op: Arith, args: &[Source]) -> u8 {
        let mut tables = [0; 3];
        for (table, &arg) in tables.iter_mut().zip(args) {
            *table = u64::from(match self.definition(arg).filter(|_| tree.folded.contains(&arg)) {
                Some((op, inner)) => self.table(tree, slots, op, &inner),
                None => {
                    INPUT_TABLES[slots
                        .iter()
                        .position(|&slot| slot == Some(arg))
                        .expect("every leaf has a slot")]
                }
            });
        }
        op.eval(Type::U32, tables) as u8
    }

    /// A boolean as a predicate operand, with a `Not` taken in.
    pub fn condition(&self, source: Source) -> Operand {
        match self.definition(source) {
            Some((Arith::Not, args)) => Operand::from(self.word(args[0])).negated(),
            _ => self.word(source).into(),
        }
    }

    pub(super) fn choose(&mut self, condition: Source, then: Source, otherwise: Source) -> Words {
        if let Some(truth) = self.constant(condition) {
            return self.words(if truth != 0 { then } else { otherwise });
        }
        if self.type_of(then) == Type::F32
            && let Some(word) = self.choose_float(condition, [then, otherwise])
        {
            return [word, ZERO];
        }
        let condition = self.condition(condition);
        if self.portable.type_of(then) == Type::Bool {
            let [pick, first, second] = INPUT_TABLES;
            let table = In::imm((pick & first | !pick & second).into());
            let ins = [
                In::Pred(condition),
                In::Pred(self.condition(then)),
                In::Pred(self.condition(otherwise)),
                table,
                In::imm(0),
            ];
            return [
                self.emit(Opcode::Plop3, Mods::NONE, &[Out::Pred, Out::NoPred], &ins)[0],
                ZERO,
            ];
        }
        let mut words = [ZERO; 2];
        for (word, (a, b)) in words.iter_mut().zip(self.split(then).zip(self.split(otherwise))) {
            *word = self.choose_word(condition, a, b);
        }
        words
    }

    pub(super) fn choose_word(&mut self, condition: Operand, a: Source, b: Source) -> Source {
        let (a, b, condition) = if self.rank(a) > self.rank(b) {
            (b, a, condition.negated())
        } else {
            (a, b, condition)
        };
        if a == b {
            return a;
        }
        self.emit_word(Opcode::Sel, Mods::NONE, &[In::reg(a), In::wide(b), In::Pred(condition)])
    }
}
