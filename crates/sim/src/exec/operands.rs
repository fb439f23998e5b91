//! How an instruction reaches its operands. Every register that it touches is checked for range and
//! alignment, and noted for the timing checks.

use sassafras_isa::{Mod, Opcode, Operand, Reg, Sign};
use sassafras_sm::{Pipe, RegFile};

use super::{Planner, Suffixes};
use crate::FaultKind;
use crate::fault::{Checked, fail};
use crate::memory::{Size, constant_address};
use crate::registers::Value;
use crate::rounding::flush;
use crate::row::{Lanes, Row, mask};
use crate::timing::Access;

/// Register `word` of the operand that starts at `first`.
fn nth(first: Reg, word: usize) -> Reg {
    Reg::new(first.file, first.index + word as u8)
}

impl Planner<'_> {
    /// As [`Suffixes::choice`], where there is no default.
    pub fn required<T: Copy>(&self, choices: &[(Mod, T)]) -> Checked<T> {
        self.choice(choices).map_or_else(|| self.illegal("a suffix is missing"), Ok)
    }

    pub fn illegal<T>(&self, message: impl Into<String>) -> Checked<T> {
        fail(FaultKind::Illegal, Lanes::MAX, message)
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

    /// Register `word` of the `width` that start at `first`.
    pub fn register(&mut self, first: Reg, word: usize, width: usize) -> Checked<Value> {
        if first.is_zero() {
            return Ok(self.constant(first.file.is_predicate().into()));
        }
        self.layout.check_operand(first, width, Lanes::MAX)?;
        Ok(self.layout.register(nth(first, word)))
    }

    /// Word `word` of a source of `width` words, without its sign.
    pub fn word(&mut self, slot: usize, word: usize, width: usize) -> Checked<Value> {
        match self.operand(slot) {
            Operand::Reg(reg) if reg.is_zero() => self.register(reg, word, width),
            Operand::Reg(first) => {
                self.register(first, word, width)?;
                let (reg, is_addend) = (nth(first, word), slot == 2 && first.file == RegFile::R);
                let pipe = match self.pipe {
                    Pipe::WideMultiply if is_addend => [Pipe::WideLow, Pipe::WideAddendHigh][word],
                    pipe => pipe,
                };
                Ok(self.read_register(reg, pipe, slot))
            }
            Operand::Imm(bits) if word == 0 => Ok(self.constant(bits)),
            Operand::Imm(bits) => {
                let is_negative = match self.instruction.opcode {
                    Opcode::Sel => self.has(Mod::Negative),
                    _ => (bits as i32) < 0,
                };
                Ok(self.constant(mask(is_negative)))
            }
            Operand::Bank { bank, offset } => {
                let size = Size { bytes: 4 * width as u32, is_signed: false };
                Ok(self.bank_word(bank, constant_address(0, offset), size, word))
            }
            Operand::Target(_) => self.illegal(format!("source {slot} is not a value")),
        }
    }

    pub fn read_register(&mut self, reg: Reg, pipe: Pipe, slot: usize) -> Value {
        self.footprint.reads.push(Access { reg, pipe, slot: slot as u8 });
        let value = self.layout.register(reg);
        if reg.file.is_uniform() {
            self.check(move |step| step.threads.registers.require_current(reg, value, step.lanes));
        }
        value
    }

    /// A 32-bit source, without its sign.
    pub fn source(&mut self, slot: usize) -> Checked<Value> {
        self.word(slot, 0, 1)
    }

    /// A 64-bit source, without its sign.
    pub fn pair(&mut self, slot: usize) -> Checked<[Value; 2]> {
        Ok([self.word(slot, 0, 2)?, self.word(slot, 1, 2)?])
    }

    /// A source of `width` words, without its sign, and then zeros.
    pub fn vector<const N: usize>(&mut self, slot: usize, width: usize) -> Checked<[Value; N]> {
        let mut words = [self.constant(0); N];
        for (word, value) in words.iter_mut().enumerate().take(width) {
            *value = self.word(slot, word, width)?;
        }
        Ok(words)
    }

    /// A source of one word, or of two under a 64-bit suffix, without its sign.
    pub fn sized(&mut self, slot: usize) -> Checked<[Value; 2]> {
        self.vector(slot, self.size().words())
    }

    /// A source that its sign complements.
    pub fn bits(&mut self, slot: usize) -> Checked<Value> {
        self.signed_by(slot, u32::MAX)
    }

    pub fn predicate(&mut self, slot: usize) -> Checked<Value> {
        self.signed_by(slot, 1)
    }

    /// An f32 source, with its sign applied and flushed under `.FTZ`.
    pub fn float(&mut self, slot: usize) -> Checked<Value> {
        let value = self.signed_by(slot, 0x8000_0000)?;
        Ok(if self.has(Mod::Ftz) { self.map([value], |[bits]| flush(bits)) } else { value })
    }

    /// A source whose `sign_bits` its sign clears and flips.
    pub fn signed_by(&mut self, slot: usize, sign_bits: u32) -> Checked<Value> {
        let value = self.source(slot)?;
        Ok(self.apply_sign(slot, value, sign_bits))
    }

    pub fn apply_sign(&mut self, slot: usize, value: Value, sign_bits: u32) -> Value {
        let sign = self.instruction.sources[slot].sign;
        match [Sign::ABS, Sign::NEG].map(|flag| mask(sign.contains(flag)) & sign_bits) {
            [0, 0] => value,
            [cleared, flipped] => self.map([value], move |[bits]| bits & !cleared ^ flipped),
        }
    }

    /// Whether anything keeps this result.
    pub fn is_kept(&self, slot: usize) -> bool {
        !self.instruction.results[slot].is_zero()
    }

    pub fn write(&mut self, slot: usize, value: Value) -> Checked {
        self.write_words(slot, &[value])
    }

    /// Writes `operation` of each lane's inputs as the first result.
    pub fn write_map<const N: usize>(
        &mut self,
        inputs: [Value; N],
        operation: impl Fn([u32; N]) -> u32 + super::Shared,
    ) -> Checked {
        let value = self.map(inputs, operation);
        self.write(0, value)
    }

    /// Writes a result that hardware does not define.
    pub fn write_undefined(&mut self, slot: usize) -> Checked {
        if !self.is_kept(slot) {
            return Ok(());
        }
        let [value] = self.compute(|_| Ok([Row::POISON]));
        self.write(slot, value)
    }

    pub fn write_words(&mut self, slot: usize, words: &[Value]) -> Checked {
        let first = self.instruction.results[slot];
        if first.is_zero() || words.is_empty() {
            return Ok(());
        }
        self.layout.check_operand(first, words.len(), Lanes::MAX)?;
        for (word, &value) in words.iter().enumerate() {
            let is_low = self.pipe == Pipe::WideMultiply && word + 1 < words.len();
            let pipe = if is_low { Pipe::WideLow } else { self.pipe };
            self.write_register(nth(first, word), value, pipe);
        }
        Ok(())
    }

    pub fn write_register(&mut self, reg: Reg, value: Value, pipe: Pipe) {
        self.footprint.writes.push(Access { reg, pipe, slot: 0 });
        self.results.push((reg, value));
    }
}
