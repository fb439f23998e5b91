//! Calls, and how a callee starts and returns.
//!
//! Arguments and results travel as words in the general registers from [`Abi::FIRST_CALL_WORD`] up,
//! a boolean as 0 or 1. A callee also gets the offset to return to, as an ordinary value.

use sassafras_ir::{Block, Constraint, Inst, Op, Operand, Source, Type, Value};

use sassafras_sm::RegFile;

use crate::Abi;

use crate::selector::{Selector, ZERO};

impl Selector<'_> {
    pub fn enter(&mut self) {
        let entry = &self.portable.blocks[Block::ENTRY];
        self.pos = entry.insts[0].pos;
        self.return_offset = self.out.values.push(Type::Reg(RegFile::R)).into();
        let offset =
            Operand::from(self.return_offset).constrained(Constraint::Fixed(Abi::RETURN_OFFSET));
        let words = self.arriving(&entry.params);
        self.prologue.push(self.out.inst(
            Op::Enter,
            &[&[offset], &words[..]].concat(),
            &[],
            self.pos,
        ));
        self.receive(&entry.params, &words);
    }

    pub fn call(&mut self, inst: &Inst, callee: u16) {
        let args = self.departing(self.portable.args(inst));
        let results: Vec<Value> = self.portable.defs(inst).collect();
        let words = self.arriving(&results);
        let op = Op::Call(self.shared.callee_positions[usize::from(callee)]);
        self.insts.push(self.out.inst(op, &words, &args, self.pos));
        self.receive(&results, &words);
    }

    /// What a callee's return reads: its results, then the 64-bit offset that `RET` takes.
    pub fn return_operands(&mut self, results: &[Operand]) -> Vec<Operand> {
        let mut operands = self.departing(results);
        operands.extend(self.vector(&[self.return_offset, ZERO]));
        operands
    }

    /// Constants are left for the allocator, which loads them straight into their registers.
    pub(super) fn fixed(&mut self, word: Source, register: u8) -> Operand {
        let word = if word.value().is_some() { self.in_file(word, RegFile::R) } else { word };
        Operand::from(word).constrained(Constraint::Fixed(register))
    }

    fn departing(&mut self, values: &[Operand]) -> Vec<Operand> {
        let mut words = Vec::new();
        for &Operand { source, .. } in values {
            if self.portable.type_of(source) == Type::Bool {
                words.push(self.choose(source, 1_u32.into(), ZERO)[0]);
            } else {
                words.extend(self.split(source));
            }
        }
        words
            .into_iter()
            .zip(Abi::FIRST_CALL_WORD..)
            .map(|(word, at)| self.fixed(word, at))
            .collect()
    }

    /// A new machine value for each word of `values`.
    fn arriving(&mut self, values: &[Value]) -> Vec<Operand> {
        let count = values.iter().map(|&value| self.portable.values[value].words()).sum();
        let word = |register| {
            Operand::from(self.out.values.push(Type::Reg(RegFile::R)))
                .constrained(Constraint::Fixed(register))
        };
        (Abi::FIRST_CALL_WORD..).take(count).map(word).collect()
    }

    fn receive(&mut self, values: &[Value], words: &[Operand]) {
        self.define_all(values.iter().copied(), words.iter().map(|word| word.source));
        for &value in values.iter().filter(|&&value| self.portable.values[value] == Type::Bool) {
            let truth = self.is_nonzero(self.word(value.into()));
            self.define(value, [truth, ZERO]);
        }
    }
}
