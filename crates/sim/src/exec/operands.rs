//! How an instruction reaches its operands. Every register that it touches is checked for range and
//! alignment, and noted for the timing checks.

use sassafras_isa::{Mod, Opcode, Operand, Reg, Sign};
use sassafras_sm::{Pipe, RegFile};

use super::Step;
use crate::FaultKind;
use crate::fault::{Checked, fail};
use crate::memory::{constant_address, offset_in};
use crate::rounding::flush;
use crate::row::{Lanes, Row};
use crate::timing::Access;

/// Register `word` of the operand that starts at `first`.
pub fn nth(first: Reg, word: usize) -> Reg {
    Reg::new(first.file, first.index + word as u8)
}

impl Step<'_> {
    pub fn has(&self, suffix: Mod) -> bool {
        self.instruction.mods.has(suffix)
    }

    /// The meaning of the first of `choices` whose suffix the instruction has.
    pub fn choice<T: Copy>(&self, choices: &[(Mod, T)]) -> Option<T> {
        choices.iter().find(|&&(suffix, _)| self.has(suffix)).map(|&(_, meaning)| meaning)
    }

    /// As [`Self::choice`], where there is no default.
    pub fn required<T: Copy>(&self, choices: &[(Mod, T)]) -> Checked<T> {
        self.choice(choices).map_or_else(|| self.illegal("a suffix is missing"), Ok)
    }

    pub fn illegal<T>(&self, message: impl Into<String>) -> Checked<T> {
        fail(FaultKind::Illegal, self.path, message)
    }

    pub fn operand(&self, slot: usize) -> Operand {
        self.instruction.sources[slot].operand
    }

    pub fn is_negated(&self, slot: usize) -> bool {
        self.instruction.sources[slot].sign.contains(Sign::NEG)
    }

    /// Whether the source is the zero register of its file.
    pub fn is_zero_register(&self, slot: usize) -> bool {
        matches!(self.operand(slot), Operand::Reg(reg) if reg.is_zero())
    }

    pub fn immediate(&self, slot: usize) -> Checked<u32> {
        match self.operand(slot) {
            Operand::Imm(bits) => Ok(bits),
            _ => self.illegal(format!("source {slot} is not an immediate")),
        }
    }

    /// Word `word` of a source of `width` words, without its sign.
    pub fn word(&mut self, slot: usize, word: usize, width: usize) -> Checked<Row> {
        match self.operand(slot) {
            Operand::Reg(reg) if reg.is_zero() => Ok(Row::splat(reg.file.is_predicate().into())),
            Operand::Reg(first) => {
                self.threads.registers.check_operand(first, width, self.path)?;
                let (reg, is_addend) = (nth(first, word), slot == 2 && first.file == RegFile::R);
                let pipe = match self.pipe {
                    Pipe::WideMultiply if is_addend => [Pipe::WideLow, Pipe::WideAddendHigh][word],
                    pipe => pipe,
                };
                self.read_register(reg, pipe, slot)
            }
            Operand::Imm(bits) if word == 0 => Ok(Row::splat(bits)),
            Operand::Imm(bits) => {
                let is_negative = match self.instruction.opcode {
                    Opcode::Sel => self.has(Mod::Negative),
                    _ => (bits as i32) < 0,
                };
                Ok(Row::splat(u32::from(is_negative).wrapping_neg()))
            }
            Operand::Bank { bank, offset } => {
                let at =
                    self.find_constant(bank, constant_address(0, offset), width * 4, self.lanes)?;
                let value = self.launch.banks[usize::from(bank)].load(at + word * 4, 4).whole();
                Ok(value.map_or(Row::POISON, Row::splat))
            }
            Operand::Target(_) => self.illegal(format!("source {slot} is not a value")),
        }
    }

    pub fn read_register(&mut self, reg: Reg, pipe: Pipe, slot: usize) -> Checked<Row> {
        self.footprint.reads.push(Access { reg, pipe, slot: slot as u8 });
        self.threads.registers.read(reg, self.lanes).copied()
    }

    /// The offset of `len` bytes that `lanes` read at `address` in a constant bank.
    pub fn find_constant(
        &self,
        bank: u8,
        address: u32,
        len: usize,
        lanes: Lanes,
    ) -> Checked<usize> {
        let size = self.launch.banks.get(usize::from(bank)).map_or(0, |bank| bank.len());
        offset_in(0..size as u64, address.into(), len).or_else(|flaw| {
            let message = format!("the {len}-byte read of c[{bank:#x}][{address:#x}] {flaw}");
            fail(FaultKind::Memory, lanes, message)
        })
    }

    /// A 32-bit source, without its sign.
    pub fn source(&mut self, slot: usize) -> Checked<Row> {
        self.word(slot, 0, 1)
    }

    /// A 64-bit source, without its sign.
    pub fn pair(&mut self, slot: usize) -> Checked<[Row; 2]> {
        Ok([self.word(slot, 0, 2)?, self.word(slot, 1, 2)?])
    }

    /// A source of one word, or of two under a 64-bit suffix, without its sign; and that width.
    pub fn sized(&mut self, slot: usize) -> Checked<([Row; 2], usize)> {
        Ok(match self.size().words() {
            1 => ([self.source(slot)?, Row::splat(0)], 1),
            _ => (self.pair(slot)?, 2),
        })
    }

    /// A source that its sign complements.
    pub fn bits(&mut self, slot: usize) -> Checked<Row> {
        let row = self.source(slot)?;
        Ok(if self.is_negated(slot) { Row::map([&row], |[bits]| !bits) } else { row })
    }

    pub fn predicate(&mut self, slot: usize) -> Checked<Row> {
        let row = self.source(slot)?;
        Ok(if self.is_negated(slot) { Row::map([&row], |[holds]| holds ^ 1) } else { row })
    }

    /// An f32 source, with its sign applied and flushed under `.FTZ`.
    pub fn float(&mut self, slot: usize) -> Checked<Row> {
        let row = self.signed_by(slot, 0x8000_0000)?;
        Ok(if self.has(Mod::Ftz) { Row::map([&row], |[bits]| flush(bits)) } else { row })
    }

    /// A source whose `sign_bits` its sign clears and flips.
    pub fn signed_by(&mut self, slot: usize, sign_bits: u32) -> Checked<Row> {
        let row = self.source(slot)?;
        Ok(self.apply_sign(slot, row, sign_bits))
    }

    pub fn apply_sign(&self, slot: usize, row: Row, sign_bits: u32) -> Row {
        let sign = self.instruction.sources[slot].sign;
        if sign.is_empty() {
            return row;
        }
        let mask = |flag| if sign.contains(flag) { sign_bits } else { 0 };
        let (cleared, flipped) = (mask(Sign::ABS), mask(Sign::NEG));
        Row::map([&row], |[bits]| bits & !cleared ^ flipped)
    }

    /// Whether anything keeps this result.
    pub fn is_kept(&self, slot: usize) -> bool {
        !self.instruction.results[slot].is_zero()
    }

    pub fn write(&mut self, slot: usize, value: Row) -> Checked {
        self.write_words(slot, &[value])
    }

    pub fn write_words(&mut self, slot: usize, words: &[Row]) -> Checked {
        let first = self.instruction.results[slot];
        if first.is_zero() || words.is_empty() {
            return Ok(());
        }
        self.threads.registers.check_operand(first, words.len(), self.path)?;
        for (word, value) in words.iter().enumerate() {
            let is_low = self.pipe == Pipe::WideMultiply && word + 1 < words.len();
            self.write_register(
                nth(first, word),
                value,
                if is_low { Pipe::WideLow } else { self.pipe },
            );
        }
        Ok(())
    }

    pub fn write_register(&mut self, reg: Reg, value: &Row, pipe: Pipe) {
        self.footprint.writes.push(Access { reg, pipe, slot: 0 });
        let lanes = if reg.file.is_uniform() { self.path } else { self.lanes };
        match self.undecided {
            0 => self.threads.registers.write(reg, value, lanes),
            undecided => {
                let value = value.poisoned_in(value.poison | undecided);
                self.threads.registers.write(reg, &value, lanes);
            }
        }
    }
}
