//! Varied instructions for every row of the table, for tests and outside judges.

use sassafras_sm::{RegFile, Sm};
use strum::VariantArray;

use crate::encode::first_fit;
use crate::field::{Field, File, Form, Holds, Kind, Style, Usage};
use crate::row::Layout;
use crate::{Arg, Control, Guard, Instruction, Opcode, Operand, Reg, Sign, special};

/// How many draws may fail for each example before the row is taken to be unreachable.
const DRAWS: usize = 2000;
/// Immediates that printers treat apart, as integers or as floats.
#[rustfmt::skip]
const NOTABLE: [u32; 14] = [
    0, 1, 2, 0x1_0000, 0x8000_0000, u32::MAX, 0x7f80_0000, 0xff80_0000, 0x7fc0_0000, 0x3f80_0000,
    0x4e6e_6b28, 0x38d1_b717, 0x7ff0_0000, 0x7c00_8000,
];

/// `per_row` legal instructions for each row that `sm` has, drawn with the numbers from `random`.
///
/// # Panics
///
/// If no draw reaches some row: an earlier row hides it, or its fields contradict each other.
pub fn examples(sm: Sm, per_row: usize, random: &mut dyn FnMut() -> u32) -> Vec<Instruction> {
    let mut all = Vec::new();
    for &opcode in Opcode::VARIANTS {
        for layout in opcode.entry().layouts(sm) {
            let mut drawer = Drawer { layout, random };
            all.extend((0..per_row).map(|_| drawer.legal(opcode)));
        }
    }
    all
}

struct Drawer<'a> {
    layout: Layout,
    random: &'a mut dyn FnMut() -> u32,
}

impl Drawer<'_> {
    fn below(&mut self, bound: u32) -> u32 {
        (self.random)() % bound
    }

    fn one_in(&mut self, odds: u32) -> bool {
        self.below(odds) == 0
    }

    fn pick<T: Copy>(&mut self, among: &[T]) -> T {
        among[self.below(among.len() as u32) as usize]
    }

    fn legal(&mut self, opcode: Opcode) -> Instruction {
        let Layout { sm, head, .. } = self.layout;
        let lands_here = |drawn: &Instruction| {
            first_fit(sm, drawn, 0).is_ok_and(|(layout, _)| std::ptr::eq(layout.head, head))
        };
        let found = (0..DRAWS).map(|_| self.instruction(opcode)).find(lands_here);
        found.unwrap_or_else(|| panic!("nothing fits {} {:#x} on {sm}", head.name, head.code))
    }

    fn instruction(&mut self, opcode: Opcode) -> Instruction {
        let layout = self.layout;
        let mut instruction = opcode.entry().blank();
        for suffix in layout.suffixes() {
            let (mods, ..) = self.pick(suffix.choices);
            instruction.mods = mods.iter().fold(instruction.mods, |mods, &added| mods | added);
        }
        let form = self.pick(layout.row.forms);
        for field in layout.fields().copied().chain([layout.guard()]) {
            let forced = field.forced(&instruction, layout.uniform);
            if let Some(arg) = forced.or_else(|| self.operand(&field, form)) {
                instruction.set_slot(field.slot, arg);
            }
        }
        if instruction.guard.reg.is_zero() && !instruction.guard.negated {
            instruction.guard = Guard::ALWAYS;
        }
        let stall = self.below(16) as u8;
        let keep_warp = (1..=11).contains(&stall) && self.one_in(2);
        let wait_mask = self.below(64) as u8;
        instruction.control = Control { stall, keep_warp, wait_mask, ..Control::default() };
        for source in 0..instruction.sources.len() {
            instruction.sources[source].reuse =
                keep_warp && instruction.reuse_slot(source).is_some() && self.one_in(2);
        }
        instruction
    }

    fn register(&mut self, file: RegFile) -> Operand {
        let count = self.layout.sm.registers(file);
        if count == 0 || (file != RegFile::B && self.one_in(5)) {
            return Operand::Reg(Reg::zero(file));
        }
        let alignment = if file.is_predicate() { 1 } else { self.pick(&[1, 2, 4]) };
        Operand::Reg(Reg::new(file, (self.below(count) / alignment * alignment) as u8))
    }

    /// A number of `width` bits, sign-extended if `signed`.
    fn number(&mut self, width: u32, signed: bool) -> u32 {
        let drawn = if self.one_in(2) { self.pick(&NOTABLE) } else { (self.random)() };
        let unused = 32 - width;
        if signed { ((drawn << unused) as i32 >> unused) as u32 } else { drawn << unused >> unused }
    }

    fn bank(&mut self, width: u32, unit: i32) -> Operand {
        Operand::Bank { bank: self.below(18) as u8, offset: self.number(width, true) as i32 * unit }
    }

    fn operand(&mut self, field: &Field, form: Form) -> Option<Arg> {
        let uniform = self.layout.uniform;
        if let Usage::Optional(idle) = field.usage
            && self.one_in(3)
        {
            return Some(field.idle(idle, uniform));
        }
        let (operand, signs) = match field.kind {
            Kind::Absent(_) => return None,
            Kind::Reg { file, negate, .. } => {
                (self.register(file.on(uniform)), negate.map_or(Sign::empty(), |_| Sign::NEG))
            }
            Kind::Alu { role, signs } => match form.place(role).1 {
                Holds::Register => (self.register(File::Data.on(uniform)), signs),
                Holds::Uniform => (self.register(RegFile::UR), signs),
                Holds::Bank => (self.bank(14, 4), signs),
                Holds::Immediate => (Operand::Imm(self.number(32, false)), Sign::empty()),
            },
            Kind::Imm { .. } if field.style == Style::System => {
                (Operand::Imm(self.pick(special::NAMES).0), Sign::empty())
            }
            Kind::Imm { bits, signed, unit } => {
                (Operand::Imm(self.number(bits.width(), signed) * u32::from(unit)), Sign::empty())
            }
            Kind::Bank(bits) => (self.bank(bits.width(), 1), Sign::empty()),
            Kind::BankWord => (self.bank(14, 4), Sign::empty()),
            Kind::Target(_) => (Operand::Target(self.number(16, false)), Sign::empty()),
        };
        let swizzle = self.pick(&[Sign::empty(), Sign::LOW, Sign::HIGH, Sign::SINGLE]);
        let sign = signs & (Sign::from_bits_truncate(self.below(4) as u8) | swizzle);
        Some(Arg { operand, sign, reuse: false })
    }
}
