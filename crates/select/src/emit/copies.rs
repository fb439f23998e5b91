//! The instructions for a copy between any two files, and for a swap within one.

use sassafras_ir::{Place, Source};
use sassafras_isa::{Arg, Mod, Mods, Opcode, Operand, Reg};
use sassafras_sm::{Features, RegFile};

use super::{Emitter, immediate, negated, operand, reg, register, zero};
use crate::Abi;
use crate::rules::logic::INPUT_TABLES;
use crate::selector::file_for;

impl Emitter<'_> {
    pub(super) fn copy(&mut self, to: Source, from: Source) {
        match (to, from) {
            (Source::Place(Place { file: RegFile::Mem, index }), _) => {
                let [base, offset, uniform] = self.slot_address(index);
                self.push(
                    Opcode::Stl,
                    Mods::NONE,
                    &[],
                    &[base, offset, uniform, operand(from).into()],
                );
            }
            (_, Source::Place(Place { file: RegFile::Mem, index })) => {
                self.push(Opcode::Ldl, Mods::NONE, &[reg(to)], &self.slot_address(index));
            }
            _ if reg(to).file.is_predicate() => self.load_predicate(reg(to), operand(from)),
            _ => self.load_register(reg(to), operand(from)),
        }
    }

    fn slot_address(&self, slot: u32) -> [Arg; 3] {
        let base = self
            .target
            .abi
            .stack_top
            .map_or(zero(RegFile::R), |_| register(RegFile::R, Abi::STACK_POINTER));
        [base, immediate(self.slots_start + 4 * slot), zero(RegFile::UR)]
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
