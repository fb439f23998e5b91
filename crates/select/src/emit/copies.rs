//! The instructions for a copy between any two files, and for a swap within one.

use sassafras_ir::{Bits, Place, Source};
use sassafras_isa::{Arg, Guard, Instruction, Mod, Mods, Opcode, Operand, Reg, special};
use sassafras_sm::{Features, RegFile};

use super::{Emitter, immediate, negated, operand, reg, zero};
use crate::rules::logic::INPUT_TABLES;
use crate::selector::file_for;

impl Emitter<'_> {
    /// Only a copy to or from memory has more than one word.
    pub(super) fn copy(&mut self, to: Source, from: Source, words: usize) {
        match (to, from) {
            (Source::Place(Place { file: RegFile::Mem, index }), _) => {
                self.store_slots(index, operand(from).into(), words)
            }
            (_, Source::Place(Place { file: RegFile::Mem, index })) => {
                self.load_slots(reg(to), index, words)
            }
            _ if reg(to).file.is_predicate() => self.load_predicate(reg(to), operand(from)),
            (_, Source::Const(_, Bits(0))) if self.clears_pair(reg(to)) => {}
            _ => self.load_register(reg(to), operand(from)),
        }
    }

    /// If the block's last instruction clears the other half of `to`'s pair, makes it clear both.
    fn clears_pair(&mut self, to: Reg) -> bool {
        let Some(last) = self.code[self.block_start..].last_mut() else { return false };
        let is_partner = last.opcode == Opcode::Mov
            && last.guard == Guard::ALWAYS
            && last.sources[..] == [immediate(0)]
            && to.file == RegFile::R
            && last.results[0] == Reg::new(RegFile::R, to.index ^ 1);
        if is_partner {
            (last.opcode, last.mods) = (Opcode::Cs2r, Mod::B64.into());
            (last.results[0].index, last.sources[0]) = (to.index & !1, immediate(special::ZERO));
        }
        is_partner
    }

    pub(super) fn set_bit(&mut self, word: Reg, bit: u8, when: Guard) {
        self.mask([word, Reg::zero(RegFile::P)], word, bit, INPUT_TABLES[0] | INPUT_TABLES[1])
            .guard = when;
    }

    pub(super) fn test_bit(&mut self, to: Reg, word: Reg, bit: u8) {
        self.mask([Reg::zero(RegFile::R), to], word, bit, INPUT_TABLES[0] & INPUT_TABLES[1]);
    }

    /// Combines a word with one bit. The predicate result says whether any bit of the outcome is set.
    fn mask(&mut self, results: [Reg; 2], word: Reg, bit: u8, table: u8) -> &mut Instruction {
        let sources = [
            Operand::Reg(word).into(),
            immediate(1 << bit),
            zero(RegFile::R),
            immediate(table.into()),
            negated(zero(RegFile::P)),
        ];
        self.push(Opcode::Lop3, Mods::NONE, &results, &sources)
    }

    pub(super) fn load_register(&mut self, to: Reg, from: Operand) {
        let source = Arg::from(from);
        let (opcode, sources): (_, &[Arg]) = match (to.file, from) {
            (RegFile::B, _) | (_, Operand::Reg(Reg { file: RegFile::B, .. })) => {
                (Opcode::Bmov, &[source])
            }
            (_, Operand::Reg(Reg { file: RegFile::P, .. })) => {
                (Opcode::Sel, &[zero(RegFile::R), immediate(1), negated(source)])
            }
            (RegFile::UR, Operand::Reg(Reg { file: RegFile::R, .. })) => (Opcode::R2ur, &[source]),
            (RegFile::UR, Operand::Bank { .. }) if self.target.sm.has(Features::BANK_OPERANDS) => {
                (Opcode::Uldc, &[source])
            }
            (RegFile::UR, Operand::Bank { .. }) => (Opcode::Ldcu, &[source, zero(RegFile::UR)]),
            (_, Operand::Bank { .. }) if !self.target.folds_banks() => {
                (Opcode::Ldc, &[source, zero(RegFile::R)])
            }
            _ => (Opcode::Mov, &[source]),
        };
        self.push(opcode, Mods::NONE, &[to], sources);
    }

    fn load_predicate(&mut self, to: Reg, from: Operand) {
        let (always, none) = (zero(to.file), Reg::zero(to.file));
        let through = immediate(INPUT_TABLES[2].into());
        match (to.file, from) {
            (_, Operand::Reg(Reg { file: RegFile::R, .. })) => self.push(
                Opcode::Isetp,
                Mod::Ne | Mod::U32 | Mod::And,
                &[to, none],
                &[from.into(), zero(RegFile::R), always, always],
            ),
            (RegFile::UP, Operand::Reg(Reg { file: RegFile::P, .. })) => {
                self.push(Opcode::Vote, Mod::Any, &[Reg::zero(RegFile::UR), to], &[from.into()])
            }
            (_, Operand::Imm(truth)) => {
                let source = if truth == 0 { negated(always) } else { always };
                self.push(
                    Opcode::Plop3,
                    Mods::NONE,
                    &[to, none],
                    &[always, always, source, through, immediate(0)],
                )
            }
            _ => self.push(
                Opcode::Plop3,
                Mods::NONE,
                &[to, none],
                &[always, always, from.into(), through, immediate(0)],
            ),
        };
    }

    /// Three exclusive ors.
    pub(super) fn swap(&mut self, a: Reg, b: Reg) {
        let table = immediate((INPUT_TABLES[0] ^ INPUT_TABLES[1]).into());
        let predicates = file_for(true, a.file.is_uniform());
        let (opcode, last) = if a.file.is_predicate() {
            (Opcode::Plop3, immediate(0))
        } else {
            (Opcode::Lop3, negated(zero(predicates)))
        };
        let sources = [Operand::Reg(a).into(), Operand::Reg(b).into(), zero(a.file), table, last];
        for to in [a, b, a] {
            self.push(opcode, Mods::NONE, &[to, Reg::zero(predicates)], &sources);
        }
    }
}
