//! Bits to instructions. A word is accepted only if encoding the result gives it back.

use std::sync::OnceLock;

use sassafras_sm::{RegFile, Sm};
use strum::VariantArray;

use crate::encode::{
    FIRST_REUSE_BIT, KEEP_WARP, NO_SCOREBOARD, READ_SCOREBOARD, STALL, WAIT_MASK,
    WORDS_PER_INSTRUCTION, WRITE_SCOREBOARD,
};
use crate::field::{BANK, BANK_WORD, Bits, Field, File, Form, Holds, Kind, bits, register_bits};
use crate::row::Layout;
use crate::{
    Arg, Cause, Control, DecodeError, Guard, INSTRUCTION_BYTES, Instruction, Opcode, Operand, Reg,
    Sign, encode,
};

const CODE: Bits = bits(0, 12);

/// Decodes the word that stands at `index` in its code.
pub fn decode(sm: Sm, word: u128, index: u32) -> Result<Instruction, DecodeError> {
    let code = CODE.read(word) as u16;
    let mut cause = Cause::UnknownOpcode(code);
    for &(opcode, layout, form) in &candidates(sm)[usize::from(code)] {
        match (Reader { layout, form, word, index }).instruction(opcode) {
            Ok(instruction) => return Ok(instruction),
            Err(failure) if remoteness(failure) < remoteness(cause) => cause = failure,
            Err(_) => {}
        }
    }
    Err(DecodeError { index, word, cause })
}

/// Decodes another compiler's word as far as the table explains it.
///
/// A word that [`decode`] accepts gives the same instruction. In any other, the opcode, the guard, the
/// target and the scheduling fields hold, but a suffix may be missing and an operand may be misread.
pub fn decode_loosely(sm: Sm, word: u128, index: u32) -> Result<Instruction, DecodeError> {
    let code = CODE.read(word) as u16;
    let rows = &candidates(sm)[usize::from(code)];
    let reader = |&(opcode, layout, form)| (opcode, Reader { layout, form, word, index });
    let unexplained = |(opcode, reader): &(Opcode, Reader)| match reader.instruction(*opcode) {
        Ok(_) => 0,
        Err(Cause::StrayBits(bits)) => bits.count_ones(),
        Err(_) => u128::BITS,
    };
    let nearest = match &rows[..] {
        [only] => Some(reader(only)),
        _ => rows.iter().map(reader).min_by_key(unexplained),
    };
    let read = nearest.ok_or(Cause::UnknownOpcode(code)).and_then(|(opcode, it)| it.fields(opcode));
    read.map(|(instruction, _)| instruction).map_err(|cause| DecodeError { index, word, cause })
}

/// Decodes a whole program.
pub fn decode_all(sm: Sm, code: &[u8]) -> Result<Vec<Instruction>, DecodeError> {
    let (words, rest) = code.as_chunks::<INSTRUCTION_BYTES>();
    if !rest.is_empty() {
        let word = rest.iter().rfold(0, |word, &byte| word << 8 | u128::from(byte));
        return Err(DecodeError { index: words.len() as u32, word, cause: Cause::Truncated });
    }
    (0..).zip(words).map(|(index, bytes)| decode(sm, u128::from_le_bytes(*bytes), index)).collect()
}

/// Ranks the failures of rows that share an opcode, so that the likeliest row explains the error.
fn remoteness(cause: Cause) -> u32 {
    match cause {
        Cause::UnknownOpcode(_) => u32::MAX,
        Cause::UnknownSuffix(_) => u32::MAX - 1,
        Cause::StrayBits(bits) => bits.count_ones(),
        _ => 0,
    }
}

type Candidates = Vec<Vec<(Opcode, Layout, Form)>>;

/// The rows that each value of bits 0 to 11 can start.
fn candidates(sm: Sm) -> &'static Candidates {
    static BY_SM: [OnceLock<Candidates>; Sm::ALL.len()] =
        [const { OnceLock::new() }; Sm::ALL.len()];
    BY_SM[sm.position()].get_or_init(|| {
        let mut by_code = vec![Vec::new(); 1 << CODE.width()];
        for &opcode in Opcode::VARIANTS {
            for layout in opcode.entry().layouts(sm) {
                let (code, forms) = (usize::from(layout.head.code), layout.row.forms);
                if layout.head.stores_form() {
                    for &form in forms {
                        let form_bits = Form::BITS.place(form as u64) as usize;
                        by_code[code | form_bits].push((opcode, layout, form));
                    }
                } else {
                    by_code[code].push((opcode, layout, forms[0]));
                }
            }
        }
        by_code
    })
}

/// One attempt to read a word as one row.
struct Reader {
    layout: Layout,
    form: Form,
    word: u128,
    index: u32,
}

impl Reader {
    fn instruction(&self, opcode: Opcode) -> Result<Instruction, Cause> {
        let (instruction, unknown) = self.fields(opcode)?;
        if unknown != 0 {
            return Err(Cause::UnknownSuffix(unknown));
        }
        let again =
            encode(self.layout.sm, &instruction, self.index).map_err(|error| error.cause)?;
        if again == self.word { Ok(instruction) } else { Err(Cause::StrayBits(again ^ self.word)) }
    }

    /// What the row's fields hold, and the bits of the first suffix that has no known value.
    fn fields(&self, opcode: Opcode) -> Result<(Instruction, u128), Cause> {
        let (mut instruction, mut unknown) = (opcode.entry().blank(), None);
        for suffix in self.layout.suffixes() {
            let stored = self.word & suffix.mask;
            let choice = suffix.choices.iter().find(|it| u128::from(it.1) << suffix.at == stored);
            let Some((mods, ..)) = choice else {
                unknown.get_or_insert(suffix.mask);
                continue;
            };
            instruction.mods = mods.iter().fold(instruction.mods, |mods, &added| mods | added);
        }
        for field in self.layout.fields().copied().chain([self.layout.guard()]) {
            let forced = field.forced(&instruction, self.layout.uniform);
            if let Some(arg) = forced.map_or_else(|| self.field(&field), |idle| Ok(Some(idle)))? {
                instruction.set_slot(field.slot, arg);
            }
        }
        if instruction.guard.reg.is_zero() && !instruction.guard.negated {
            instruction.guard = Guard::ALWAYS;
        }
        instruction.control = self.control();
        Ok((instruction, unknown.unwrap_or(0)))
    }

    fn control(&self) -> Control {
        let read = |field: Bits| field.read(self.word) as u8;
        let scoreboard = |field| Some(read(field)).filter(|&number| number != NO_SCOREBOARD);
        Control {
            stall: read(STALL),
            keep_warp: read(KEEP_WARP) == 1,
            write_scoreboard: scoreboard(WRITE_SCOREBOARD),
            read_scoreboard: scoreboard(READ_SCOREBOARD),
            wait_mask: read(WAIT_MASK),
        }
    }

    fn bit(&self, at: u8) -> bool {
        self.word >> at & 1 == 1
    }

    fn register(&self, file: RegFile, at: u8) -> Operand {
        let sm = self.layout.sm;
        let number = register_bits(sm, file, at).read(self.word) as u8;
        let is_zero = sm.zero_register(file) == Some(number);
        Operand::Reg(if is_zero { Reg::zero(file) } else { Reg::new(file, number) })
    }

    fn bank(&self, offset: i64) -> Operand {
        Operand::Bank { bank: BANK.read(self.word) as u8, offset: offset as i32 }
    }

    /// The operand that the field stores, if it stores one.
    fn field(&self, field: &Field) -> Result<Option<Arg>, Cause> {
        let (word, uniform) = (self.word, self.layout.uniform);
        let (mut sign, mut reuse) = (Sign::empty(), false);
        let operand = match field.kind {
            Kind::Absent(_) => return Ok(None),
            Kind::Reg { file, at, negate } => {
                sign.set(Sign::NEG, negate.is_some_and(|at| self.bit(at)));
                self.register(file.on(uniform), at)
            }
            Kind::Alu { role, signs } => {
                let (place, holds) = field.place(self.form, role);
                reuse = self.bit(FIRST_REUSE_BIT + role.reuse_slot());
                if holds != Holds::Immediate {
                    sign.set(Sign::NEG, self.bit(place.negate));
                    sign.set(Sign::ABS, self.bit(place.absolute));
                    let swizzle = bits(place.swizzle, 2).read(word);
                    sign.set(Sign::SINGLE, swizzle == 1);
                    sign.set(Sign::LOW, swizzle == 2);
                    sign.set(Sign::HIGH, swizzle == 3);
                    sign &= signs;
                }
                match holds {
                    Holds::Register => self.register(File::Data.on(uniform), place.at),
                    Holds::Uniform => self.register(RegFile::UR, place.at),
                    Holds::Immediate => Operand::Imm(bits(place.at, 32).read(word) as u32),
                    Holds::Bank => self.bank(BANK_WORD.read_signed(word) * 4),
                }
            }
            Kind::Imm { bits, signed, unit } => {
                let stored = if signed { bits.read_signed(word) } else { bits.read(word) as i64 };
                Operand::Imm((stored * i64::from(unit)) as u32)
            }
            Kind::Bank(bits) => self.bank(bits.read_signed(word)),
            Kind::BankWord => self.bank(BANK_WORD.read(word) as i64 * 4),
            Kind::Target(bits) => {
                let target =
                    i64::from(self.index) + 1 + bits.read_signed(word) / WORDS_PER_INSTRUCTION;
                Operand::Target(target.try_into().map_err(|_| Cause::Range(field.slot))?)
            }
        };
        Ok(Some(Arg { operand, sign, reuse }))
    }
}
