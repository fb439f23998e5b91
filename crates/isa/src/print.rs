//! Instructions to text, as nvdisasm prints raw code.

use std::fmt::{self, Formatter, Write};

use sassafras_sm::{Features, RegFile, Sm};

use crate::encode::first_fit;
use crate::field::{Field, Style, Usage};
use crate::number::{Float, SignedHex};
use crate::row::Layout;
use crate::{
    Arg, Guard, INSTRUCTION_BYTES, Instruction, Mod, Opcode, Operand, Reg, Sign, Slot, special,
};

impl Instruction {
    /// The instruction's text, without the closing `;`. One that has no encoding says why.
    pub fn display(&self, sm: Sm) -> impl fmt::Display + '_ {
        Displayed { instruction: self, sm }
    }
}

/// One line for each instruction, with its address.
pub fn listing(sm: Sm, instructions: &[Instruction]) -> String {
    let mut text = String::new();
    for (index, instruction) in instructions.iter().enumerate() {
        let line = instruction.display(sm).to_string();
        let (guard, body) = match line.split_once(' ') {
            Some((guard, body)) if guard.starts_with('@') => (guard, body),
            _ => ("", line.as_str()),
        };
        let address = index * INSTRUCTION_BYTES;
        writeln!(text, "/*{address:04x}*/ {guard:>5} {} ;", body.trim_end())
            .expect("a string takes any text");
    }
    text
}

struct Displayed<'a> {
    instruction: &'a Instruction,
    sm: Sm,
}

impl fmt::Display for Displayed<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let instruction = self.instruction;
        match first_fit(self.sm, instruction, 0) {
            Ok((layout, _)) => Printer { instruction, layout }.instruction(f),
            Err(cause) => write!(f, "{} <illegal: {cause}>", <&str>::from(instruction.opcode)),
        }
    }
}

struct Printer<'a> {
    instruction: &'a Instruction,
    layout: Layout,
}

impl Printer<'_> {
    fn instruction(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let Guard { reg, negated } = self.instruction.guard;
        if negated || !reg.is_zero() {
            write!(f, "@{}{reg} ", if negated { "!" } else { "" })?;
        }
        write!(f, "{}{}", self.layout.head.name, self.alias())?;
        let mods = self.instruction.mods.bits();
        for (.., text) in self.layout.suffixes().filter_map(|suffix| suffix.chosen_by(mods)) {
            f.write_str(text)?;
        }
        let shown = self.layout.fields().filter(|field| self.shows(field));
        for (position, field) in shown.enumerate() {
            f.write_str(if position == 0 || field.style == Style::Joined { " " } else { ", " })?;
            self.field(f, field)?;
        }
        Ok(())
    }

    fn has(&self, suffix: Mod) -> bool {
        self.instruction.mods.has(suffix)
    }

    fn source(&self, index: usize) -> Operand {
        self.instruction.sources[index].operand
    }

    /// The name that nvdisasm adds to an `IMAD` that only moves, adds or shifts.
    fn alias(&self) -> &'static str {
        let is_uniform =
            |arg: &Arg| matches!(arg.operand, Operand::Reg(reg) if reg.file.is_uniform());
        if self.instruction.opcode != Opcode::Imad
            || [Mod::Wide, Mod::Hi, Mod::X].into_iter().any(|suffix| self.has(suffix))
            || self.instruction.sources.iter().any(is_uniform)
        {
            return "";
        }
        let is_zero = |index| self.source(index) == Operand::Reg(Reg::zero(RegFile::R));
        match self.source(1) {
            _ if is_zero(0) || is_zero(1) => ".MOV",
            Operand::Imm(0) => ".MOV",
            Operand::Imm(1) if is_zero(2) => ".MOV",
            Operand::Imm(1) => ".IADD",
            Operand::Imm(0x1_0000 | 0x8000_0000) => "",
            Operand::Imm(factor) if factor.is_power_of_two() && is_zero(2) => ".SHL",
            _ => "",
        }
    }

    fn shows(&self, field: &Field) -> bool {
        match field.usage {
            Usage::Always | Usage::Fixed(_) => true,
            Usage::Hidden | Usage::Unused(_) => false,
            Usage::With(suffix, _) => self.has(suffix),
            Usage::Optional(idle) => {
                self.instruction.slot(field.slot) != field.idle(idle, self.layout.uniform)
            }
        }
    }

    fn field(&self, f: &mut Formatter<'_>, field: &Field) -> fmt::Result {
        let arg = self.instruction.slot(field.slot);
        match (field.style, arg.operand) {
            (Style::Text(text), _) => f.write_str(text),
            (Style::Address | Style::GlobalAddress, _) => self.address(f, field.style),
            (Style::Shape, _) => self.shape(f),
            (Style::Coordinates, Operand::Reg(reg)) => write!(f, "[{reg}]"),
            (Style::Handle, Operand::Bank { bank, offset }) => {
                write!(f, "{bank:#x}, {:#x}", offset / 4)
            }
            (Style::Indexed, Operand::Bank { bank, offset }) => self.indexed(f, bank, offset),
            (style, Operand::Imm(value)) => self.immediate(f, style, value),
            (_, Operand::Target(target)) => {
                write!(f, "{:#x}", u64::from(target) * INSTRUCTION_BYTES as u64)
            }
            (style, _) => self.signed(f, style, arg),
        }
    }

    /// A register or constant with its modifiers.
    fn signed(&self, f: &mut Formatter<'_>, style: Style, arg: Arg) -> fmt::Result {
        let minus = match arg.operand {
            _ if !arg.sign.contains(Sign::NEG) => "",
            Operand::Reg(reg) if reg.file.is_predicate() => "!",
            _ if style == Style::Bitwise || self.has(Mod::X) => "~",
            _ => "-",
        };
        let bar = if arg.sign.contains(Sign::ABS) { "|" } else { "" };
        let swizzle = match arg.sign & Sign::SWIZZLES {
            Sign::SINGLE => ".F32",
            Sign::LOW => ".H0_H0",
            Sign::HIGH => ".H1_H1",
            _ => "",
        };
        let is_half = [Mod::U16, Mod::S16, Mod::FromF16].into_iter().any(|it| self.has(it))
            || self.has(Mod::F16) && self.instruction.opcode != Opcode::I2f;
        let part = match style {
            Style::SignBit => ".SIGN",
            Style::Part if self.has(Mod::B1) => ".B1",
            Style::Part if self.has(Mod::B2) && is_half => ".H1",
            Style::Part if self.has(Mod::B2) => ".B2",
            Style::Part if self.has(Mod::B3) => ".B3",
            _ => "",
        };
        write!(f, "{minus}{bar}")?;
        match arg.operand {
            Operand::Reg(reg) if reg.file.is_uniform() || style == Style::Part && !arg.reuse => {
                write!(f, "{reg}{swizzle}{part}{bar}")
            }
            Operand::Reg(reg) => {
                write!(f, "{reg}{bar}{}{swizzle}{part}", if arg.reuse { ".reuse" } else { "" })
            }
            Operand::Bank { bank, offset } => {
                let has_halves =
                    matches!(style, Style::F16Pair | Style::Part) && !self.has(Mod::Mma);
                let gap = if has_halves { " " } else { "" };
                write!(f, "c[{bank:#x}]{gap}[{}]{swizzle}{part}{bar}", SignedHex(offset))
            }
            Operand::Imm(_) | Operand::Target(_) => unreachable!("these have no modifiers"),
        }
    }

    fn shape(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let (names, default): (&[_], _) = match self.instruction.opcode {
            Opcode::Txq => (
                &[
                    (Mod::Samples, "TEX_HEADER_TEXTURE_TYPE"),
                    (Mod::Position, "TEX_HEADER_SAMPLER_POS"),
                ],
                "TEX_HEADER_DIMENSION",
            ),
            _ => (&[(Mod::Dim1, "1D"), (Mod::Dim3, "3D"), (Mod::Cube, "CUBE")], "2D"),
        };
        let name = names.iter().find(|(suffix, _)| self.has(*suffix)).map_or(default, |it| it.1);
        write!(f, "{}{name}", if self.has(Mod::Array) { "ARRAY_" } else { "" })
    }

    fn immediate(&self, f: &mut Formatter<'_>, style: Style, value: u32) -> fmt::Result {
        match (style, self.source(0)) {
            _ if self.has(Mod::Negative) => write!(f, "-{:#x}", (1 << 32) - u64::from(value)),
            (Style::Typed, _) if self.has(Mod::U32) => write!(f, "{value:#x}"),
            (Style::SignedHex | Style::Typed, _) => write!(f, "{}", SignedHex(value as i32)),
            (Style::F32, _) => write!(f, "{}", Float::from_f32(value)),
            (Style::F64, _) => write!(f, "{}", Float(f64::from_bits(u64::from(value) << 32))),
            (Style::F16Pair, _) => {
                let (high, low) = ((value >> 16) as u16, value as u16);
                write!(f, "{}, {}", Float::from_f16(high), Float::from_f16(low))
            }
            (Style::System, _) => f.write_str(special::name(self.layout.sm, value).unwrap_or("SR")),
            (Style::Scoreboard, _) => write!(f, "SB{value}"),
            (Style::ScoreboardSet, _) => {
                let members = (0..u32::BITS).rev().filter(|bit| value >> bit & 1 == 1);
                write!(
                    f,
                    "{{{}}}",
                    members.map(|bit| bit.to_string()).collect::<Vec<_>>().join(",")
                )
            }
            (Style::UpperHalf, Operand::Imm(low)) => {
                write!(f, "{:#x}", u64::from(value) << 32 | u64::from(low))
            }
            (Style::QuadOperations, _) => [6, 4, 2, 0].into_iter().try_for_each(|at| {
                f.write_str(["PP", "PN", "NP", "ZP"][(value >> at & 3) as usize])
            }),
            (Style::Attribute, _) => write!(f, "a[{value:#x}]"),
            _ => write!(f, "{value:#x}"),
        }
    }

    fn indexed(&self, f: &mut Formatter<'_>, bank: u8, offset: i32) -> fmt::Result {
        let Operand::Reg(index) = self.source(1) else { unreachable!("an index is a register") };
        match (index.is_zero(), offset) {
            (_, 0) => write!(f, "c[{bank:#x}][{index}]"),
            (true, _) => write!(f, "c[{bank:#x}][{}]", SignedHex(offset)),
            (false, _) => write!(f, "c[{bank:#x}][{index}+{}]", SignedHex(offset)),
        }
    }

    /// The uniform register of an address, if the row prints one.
    fn uniform_part(&self) -> Option<Reg> {
        let Operand::Reg(reg) = self.instruction.slot(Slot::Source(2)).operand else { return None };
        let spelled_out = self.has(Mod::Base) || self.has(Mod::Popc);
        (reg.file == RegFile::UR && (!reg.is_zero() || spelled_out)).then_some(reg)
    }

    fn address(&self, f: &mut Formatter<'_>, style: Style) -> fmt::Result {
        let (Operand::Reg(base), Operand::Imm(offset)) = (self.source(0), self.source(1)) else {
            unreachable!("an address is a register and an offset")
        };
        let scales = [(Mod::X4, ".X4"), (Mod::X8, ".X8"), (Mod::X16, ".X16")];
        let size = [(Mod::Narrow, ".U32"), (Mod::Base, ".64")];
        let mut tags = scales.into_iter().chain(size);
        let tag = tags.find(|(suffix, _)| self.has(*suffix)).map_or("", |(_, tag)| tag);
        match self.uniform_part() {
            Some(desc) if style == Style::GlobalAddress && !self.has(Mod::Base) => {
                if self.layout.sm.has(Features::HOPPER_ENCODING) {
                    write!(f, "desc[{desc}]")?;
                }
                write!(f, "[{base}.64")?;
            }
            Some(added) if base.is_zero() && !tag.starts_with(".X") => write!(f, "[{added}")?,
            Some(added) => write!(f, "[{base}{tag}+{added}")?,
            None if base.is_zero() && offset != 0 => {
                return write!(f, "[{:#x}]", offset & 0xff_ffff);
            }
            None if base.is_zero() => write!(f, "[{base}")?,
            None => write!(f, "[{base}{tag}")?,
        }
        if offset != 0 {
            write!(f, "+{}", SignedHex(offset as i32))?;
        }
        f.write_str("]")
    }
}
