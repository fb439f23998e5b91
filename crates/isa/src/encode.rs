//! Instructions to bits. Nothing is truncated: what does not fit is an error.

use sassafras_sm::{Features, MAX_STALL, RegFile, SCOREBOARDS, Sm};

use crate::field::{
    BANK, BANK_WORD, Bits, Field, File, Form, Holds, Kind, NAMES_UNIFORM, Place, Role, Style, bits,
    register_bits,
};
use crate::modifier::ModBits;
use crate::row::Layout;
use crate::{
    Arg, Cause, EncodeError, Guard, INSTRUCTION_BYTES, Instruction, Operand, Reg, Sign, Slot,
    special,
};

pub(crate) const STALL: Bits = bits(105, 4);
pub(crate) const KEEP_WARP: Bits = bits(109, 1);
pub(crate) const WRITE_SCOREBOARD: Bits = bits(110, 3);
pub(crate) const READ_SCOREBOARD: Bits = bits(113, 3);
pub(crate) const WAIT_MASK: Bits = bits(116, 6);
pub(crate) const FIRST_REUSE_BIT: u8 = 122;
pub(crate) const NO_SCOREBOARD: u8 = 7;
/// Branch distances count 4-byte words.
pub(crate) const WORDS_PER_INSTRUCTION: i64 = 4;

/// Encodes the instruction that stands at `index` in its code.
pub fn encode(sm: Sm, instruction: &Instruction, index: u32) -> Result<u128, EncodeError> {
    first_fit(sm, instruction, index)
        .and_then(|(_, word)| Ok(word | control_bits(instruction)?))
        .map_err(|cause| EncodeError { index, opcode: instruction.opcode, cause })
}

/// Encodes a whole program.
pub fn encode_all(sm: Sm, instructions: &[Instruction]) -> Result<Vec<u8>, EncodeError> {
    let mut code = Vec::with_capacity(instructions.len() * INSTRUCTION_BYTES);
    for (index, instruction) in (0..).zip(instructions) {
        code.extend_from_slice(&encode(sm, instruction, index)?.to_le_bytes());
    }
    Ok(code)
}

/// The first row that can hold the instruction, and the word without its control fields.
///
/// If none can, the cause comes from a row that is meant for such operands, or else from the row that
/// got furthest.
pub(crate) fn first_fit(
    sm: Sm,
    instruction: &Instruction,
    index: u32,
) -> Result<(Layout, u128), Cause> {
    let entry = instruction.opcode.entry();
    let (results, sources) = (entry.results, entry.sources);
    if (instruction.results.len(), instruction.sources.len()) != (results.into(), sources.into()) {
        return Err(Cause::SlotCount { results, sources });
    }
    if let Some((holds, demand)) = entry.rule
        && !holds(instruction)
    {
        return Err(Cause::Rule(demand));
    }
    let mods = instruction.mods.bits();
    let mut nearest = (None, Cause::Missing(sm));
    let uniform = instruction.is_uniform();
    for layout in entry.layouts(sm).filter(|layout| uniform || !layout.uniform) {
        let mut writer = Writer { layout, instruction, index, word: 0, taken: 0, placed: 0 };
        match writer.row(mods) {
            Ok(()) => return Ok((layout, writer.word)),
            Err(cause) => {
                let other_row =
                    matches!(cause, Cause::Suffixes(_) | Cause::Kind(_) | Cause::NotIdle(_));
                let rank = Some((!other_row, writer.placed));
                if rank > nearest.0 {
                    nearest = (rank, cause);
                }
            }
        }
    }
    Err(nearest.1)
}

fn control_bits(instruction: &Instruction) -> Result<u128, Cause> {
    let control = instruction.control;
    let require = |holds: bool, demand| if holds { Ok(()) } else { Err(Cause::Rule(demand)) };
    let scoreboard = |field: Bits, number: Option<u8>| {
        let exists = number.is_none_or(|number| usize::from(number) < SCOREBOARDS);
        require(exists, "there are six scoreboards")
            .map(|()| field.place(number.unwrap_or(NO_SCOREBOARD).into()))
    };
    require(control.stall <= MAX_STALL, "a stall is at most 15")?;
    require(control.wait_mask >> SCOREBOARDS == 0, "the wait mask has six bits")?;
    if control.keep_warp {
        require((1..=11).contains(&control.stall), "bit 109 needs a stall from 1 to 11")?;
    } else {
        require(instruction.sources.iter().all(|arg| !arg.reuse), "a reuse flag needs bit 109")?;
    }
    Ok(STALL.place(control.stall.into())
        | KEEP_WARP.place(control.keep_warp.into())
        | scoreboard(WRITE_SCOREBOARD, control.write_scoreboard)?
        | scoreboard(READ_SCOREBOARD, control.read_scoreboard)?
        | WAIT_MASK.place(control.wait_mask.into()))
}

/// One attempt to fit an instruction into one row.
struct Writer<'a> {
    layout: Layout,
    instruction: &'a Instruction,
    index: u32,
    word: u128,
    /// The bits that fields have claimed. Kept in debug builds only.
    taken: u128,
    /// How many steps have succeeded.
    placed: u8,
}

impl Writer<'_> {
    fn row(&mut self, mods: ModBits) -> Result<(), Cause> {
        let layout = self.layout;
        self.put(bits(0, 12), layout.head.code.into());
        self.suffixes(mods)?;
        self.placed += 1;
        let form = self.form();
        for field in layout.fields() {
            self.field(field, form)?;
            self.placed += 1;
        }
        if layout.head.stores_form() {
            self.word |= Form::BITS.place(form as u64);
        }
        if layout.uniform {
            self.word |= 1 << NAMES_UNIFORM;
        }
        if self.instruction.guard == Guard::ALWAYS {
            self.put(bits(12, 4), 7);
            Ok(())
        } else {
            self.field(&layout.guard(), form)
        }
    }

    fn claim(&mut self, mask: u128, value: u128) {
        if cfg!(debug_assertions) {
            assert!(self.taken & mask == 0, "fields of {} overlap", self.layout.head.name);
            self.taken |= mask;
        }
        self.word |= value;
    }

    fn put(&mut self, bits: Bits, value: u64) {
        self.claim(bits.place(u64::MAX), bits.place(value));
    }

    /// Stores a number, if it fits.
    fn number(&mut self, slot: Slot, bits: Bits, signed: bool, value: i64) -> Result<(), Cause> {
        let least = if signed { -1 << (bits.width() - 1) } else { 0 };
        if !(least..least + (1 << bits.width())).contains(&value) {
            return Err(Cause::Range(slot));
        }
        self.put(bits, value as u64);
        Ok(())
    }

    fn suffixes(&mut self, mods: ModBits) -> Result<(), Cause> {
        let illegal = Cause::Suffixes(self.instruction.mods);
        let mut unexplained = mods;
        for suffix in self.layout.suffixes() {
            let (_, value, _) = suffix.chosen_by(mods).ok_or(illegal)?;
            self.claim(suffix.mask, u128::from(*value) << suffix.at);
            unexplained = unexplained.without(suffix.mods);
        }
        if unexplained == ModBits::NONE { Ok(()) } else { Err(illegal) }
    }

    fn holds(&self, operand: Operand) -> Holds {
        match operand {
            Operand::Reg(reg) if reg.file == RegFile::UR && !self.layout.uniform => Holds::Uniform,
            Operand::Reg(_) | Operand::Target(_) => Holds::Register,
            Operand::Imm(_) => Holds::Immediate,
            Operand::Bank { .. } => Holds::Bank,
        }
    }

    /// The form that the first source that is not a plain register asks for.
    fn form(&self) -> Form {
        let mut asked = self.layout.fields().filter_map(|field| match field.kind {
            Kind::Alu { role, .. } if role != Role::A => {
                Some(Form::new(role, self.holds(self.instruction.slot(field.slot).operand)))
            }
            _ => None,
        });
        asked.find(|form| *form != Form::Registers).unwrap_or(Form::Registers)
    }

    #[inline(always)]
    fn field(&mut self, field: &Field, form: Form) -> Result<(), Cause> {
        let (slot, uniform) = (field.slot, self.layout.uniform);
        let arg = self.instruction.slot(slot);
        let forced = field.forced(self.instruction, uniform);
        if forced.is_some_and(|idle| idle != arg) {
            return Err(Cause::NotIdle(slot));
        }
        match (field.kind, arg.operand) {
            (Kind::Absent(_), _) => Ok(()),
            (Kind::Alu { role, signs }, _) => {
                if role != Role::A && !self.layout.row.forms.contains(&form) {
                    return Err(Cause::Kind(slot));
                }
                self.arithmetic(slot, arg, role, signs, field.place(form, role))
            }
            _ if arg.reuse => Err(Cause::Reuse(slot)),
            (Kind::Reg { file, at, negate }, Operand::Reg(reg)) => {
                let refused = field.nonzero.is_some_and(|on| on.include(self.layout.sm));
                if reg.is_zero() && refused && forced.is_none() {
                    return Err(Cause::Zero(slot));
                }
                self.register(slot, reg, file.on(uniform), at)?;
                self.signs(slot, arg.sign, negate, None)
            }
            _ if !arg.sign.is_empty() => Err(Cause::Sign(slot)),
            (Kind::Imm { bits, signed, unit }, Operand::Imm(value)) => {
                let known =
                    field.style != Style::System || special::name(self.layout.sm, value).is_some();
                if value % u32::from(unit) != 0 || !known {
                    return Err(Cause::Range(slot));
                }
                let value = if signed { i64::from(value as i32) } else { value.into() };
                self.number(slot, bits, signed, value / i64::from(unit))
            }
            (Kind::Bank(bits), Operand::Bank { bank, offset }) => {
                self.number(slot, BANK, false, bank.into())?;
                self.number(slot, bits, true, offset.into())
            }
            (Kind::BankWord, Operand::Bank { offset, .. }) if offset % 4 != 0 => {
                Err(Cause::Range(slot))
            }
            (Kind::BankWord, Operand::Bank { bank, offset }) => {
                self.number(slot, BANK, false, bank.into())?;
                self.number(slot, BANK_WORD, false, (offset / 4).into())
            }
            (Kind::Target(bits), Operand::Target(target)) => {
                let distance = i64::from(target) - i64::from(self.index) - 1;
                self.number(slot, bits, true, distance * WORDS_PER_INSTRUCTION)
            }
            _ => Err(Cause::Kind(slot)),
        }
    }

    fn arithmetic(
        &mut self,
        slot: Slot,
        arg: Arg,
        role: Role,
        signs: Sign,
        (place, holds): (Place, Holds),
    ) -> Result<(), Cause> {
        let Layout { sm, uniform, .. } = self.layout;
        if arg.reuse {
            let Slot::Source(source) = slot else { unreachable!("arithmetic fields are sources") };
            let cached = self.instruction.opcode.entry().reuses.is_some_and(|on| on.include(sm));
            if !cached || self.instruction.reuse_slot(source.into()).is_none() {
                return Err(Cause::Reuse(slot));
            }
            self.put(bits(FIRST_REUSE_BIT + role.reuse_slot(), 1), 1);
        }
        match (holds, arg.operand) {
            (Holds::Register, Operand::Reg(reg)) => {
                self.register(slot, reg, File::Data.on(uniform), place.at)?;
            }
            (Holds::Uniform, Operand::Reg(reg)) => {
                self.register(slot, reg, RegFile::UR, place.at)?;
                self.put(bits(NAMES_UNIFORM, 1), 1);
            }
            (Holds::Immediate, Operand::Imm(value)) => {
                self.put(bits(place.at, 32), value.into());
                return self.signs(slot, arg.sign, None, None);
            }
            (Holds::Bank, Operand::Bank { bank, offset })
                if sm.has(Features::BANK_OPERANDS) && !uniform =>
            {
                if offset % (4 * i32::from(self.instruction.width(slot))) != 0 {
                    return Err(Cause::Range(slot));
                }
                self.number(slot, BANK, false, bank.into())?;
                self.number(slot, BANK_WORD, true, (offset / 4).into())?;
            }
            _ => return Err(Cause::Kind(slot)),
        }
        let allowed = |sign, at| signs.contains(sign).then_some(at);
        let (negate, absolute) =
            (allowed(Sign::NEG, place.negate), allowed(Sign::ABS, place.absolute));
        let halves = arg.sign & signs & Sign::SWIZZLES;
        if !halves.is_empty() {
            let stored = match halves {
                Sign::SINGLE if !sm.has(Features::HOPPER_ENCODING) => 1,
                Sign::LOW => 2,
                Sign::HIGH => 3,
                _ => return Err(Cause::Sign(slot)),
            };
            self.put(bits(place.swizzle, 2), stored);
        }
        self.signs(slot, arg.sign - halves, negate, absolute)
    }

    fn signs(
        &mut self,
        slot: Slot,
        sign: Sign,
        negate: Option<u8>,
        absolute: Option<u8>,
    ) -> Result<(), Cause> {
        if sign.is_empty() && !cfg!(debug_assertions) {
            return Ok(());
        }
        for (flag, at) in [(Sign::NEG, negate), (Sign::ABS, absolute), (Sign::SWIZZLES, None)] {
            match at {
                Some(at) => self.put(bits(at, 1), sign.contains(flag).into()),
                None if sign.intersects(flag) => return Err(Cause::Sign(slot)),
                None => {}
            }
        }
        Ok(())
    }

    #[inline(always)]
    fn register(&mut self, slot: Slot, reg: Reg, file: RegFile, at: u8) -> Result<(), Cause> {
        let sm = self.layout.sm;
        if reg.file != file {
            return Err(Cause::Kind(slot));
        }
        let number = if reg.is_zero() {
            sm.zero_register(file).ok_or(Cause::Kind(slot))?
        } else {
            let count = self.instruction.width(slot);
            if count == 0 {
                return Err(Cause::NotIdle(slot));
            } else if reg.index & (count.next_power_of_two() - 1) != 0 {
                return Err(Cause::Misaligned { slot, reg, count });
            } else if u32::from(reg.index) + u32::from(count) > sm.registers(file) {
                return Err(Cause::PastFile { slot, reg, count });
            }
            reg.index
        };
        self.put(register_bits(sm, file, at), number.into());
        Ok(())
    }
}
