//! What an instruction's suffixes say, to its planner and to the step that runs it.

use sassafras_isa::{Instruction, Mod};

use super::Step;
use super::plan::Planner;
use crate::memory::Size;
use crate::rounding::Rounding;

pub trait Suffixes {
    fn instruction(&self) -> &Instruction;

    fn has(&self, suffix: Mod) -> bool {
        self.instruction().mods.has(suffix)
    }

    /// The meaning of the first of `choices` whose suffix the instruction has.
    fn choice<T: Copy>(&self, choices: &[(Mod, T)]) -> Option<T> {
        choices.iter().find(|&&(suffix, _)| self.has(suffix)).map(|&(_, meaning)| meaning)
    }

    fn size(&self) -> Size {
        let bytes = self.instruction().mods.iter().find_map(|suffix| match suffix {
            Mod::U8 | Mod::S8 => Some(1),
            Mod::U16 | Mod::S16 => Some(2),
            Mod::B64 | Mod::U64 | Mod::S64 | Mod::F64 => Some(8),
            Mod::B96 => Some(12),
            Mod::B128 => Some(16),
            _ => None,
        });
        Size { bytes: bytes.unwrap_or(4), is_signed: self.has(Mod::S8) || self.has(Mod::S16) }
    }

    /// The first bit of the byte that a suffix picks.
    fn part(&self) -> u32 {
        self.choice(&[(Mod::B1, 8), (Mod::B2, 16), (Mod::B3, 24)]).unwrap_or(0)
    }

    fn rounding(&self) -> Rounding {
        let modes = self.instruction().mods.iter().find_map(|suffix| match suffix {
            Mod::Rm | Mod::Floor => Some(Rounding::Down),
            Mod::Rp | Mod::Ceil => Some(Rounding::Up),
            Mod::Rz | Mod::Trunc => Some(Rounding::TowardZero),
            _ => None,
        });
        modes.unwrap_or(Rounding::Nearest)
    }
}

impl Suffixes for Planner<'_> {
    fn instruction(&self) -> &Instruction {
        self.instruction
    }
}

impl Suffixes for Step<'_> {
    fn instruction(&self) -> &Instruction {
        &self.launch.kernel.code[self.index].instruction
    }
}
