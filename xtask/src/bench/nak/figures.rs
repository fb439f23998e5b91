//! The figures of one binary, under one rule for both compilers.

use std::hash::{DefaultHasher, Hash, Hasher};

use anyhow::{Context, Result};
use sassafras_isa::{DecodeError, INSTRUCTION_BYTES, Instruction, Opcode, Operand, decode_loosely};
use sassafras_sched::{estimate_cycles, frequencies};
use sassafras_sm::Sm;
use serde::{Deserialize, Serialize};

/// A compiler's code, and what the compiler declares about it.
pub struct Binary {
    pub code: Vec<u8>,
    pub gprs: u32,
    pub shared_bytes: u32,
    /// The local memory that arrays take. Both compilers put spill slots above them.
    pub array_bytes: u32,
    pub compile_us: u64,
}

/// What one compiler made of one shader.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Figures {
    pub compile_us: u64,
    pub instructions: u64,
    pub cycles: u64,
    pub has_loops: bool,
    pub gprs: u64,
    pub warps: u64,
    /// Instructions that store to or load from a spill slot.
    pub spills: u64,
    /// Each of those, counted as often as the cycle model takes it to run.
    pub weighted_spills: u64,
    /// Tells whether the code has changed.
    pub hash: u64,
}

impl Binary {
    /// The instructions, without the padding: `NOP`s, and a branch to itself before them.
    pub fn instructions(&self, sm: Sm) -> Result<Vec<Instruction>> {
        let mut code = decode_words(sm, &self.code)?;
        let last = code.iter().rposition(|it| it.opcode != Opcode::Nop).context("no code")?;
        let stops = code[last].sources.iter().any(|it| it.operand == Operand::Target(last as u32));
        code.truncate(last + usize::from(!stops));
        Ok(code)
    }

    /// `threads` is the size of a compute shader's workgroup.
    pub fn figures(&self, sm: Sm, threads: Option<u32>) -> Result<Figures> {
        let code = self.instructions(sm)?;
        let often = frequencies(&code);
        let spills = || code.iter().zip(&often).filter(|(it, _)| self.is_spill(it));
        let mut hasher = DefaultHasher::new();
        self.code.hash(&mut hasher);
        Ok(Figures {
            compile_us: self.compile_us,
            instructions: code.len() as u64,
            cycles: estimate_cycles(&code, sm),
            has_loops: often.iter().any(|&often| often >= sassafras_sched::LOOP_TRIPS),
            gprs: self.gprs.into(),
            warps: sm.resident_warps(self.gprs, threads, self.shared_bytes).into(),
            spills: spills().count() as u64,
            weighted_spills: spills().map(|(_, often)| often).sum(),
            hash: hasher.finish(),
        })
    }

    fn is_spill(&self, instruction: &Instruction) -> bool {
        fixed_local_address(instruction).is_some_and(|address| address >= self.array_bytes)
    }
}

/// `AL2P` is not in our table. It counts as the `ALD` whose address it works out, which has its timing.
pub fn decode_words(sm: Sm, code: &[u8]) -> Result<Vec<Instruction>, DecodeError> {
    const AL2P: u128 = 0x920;
    const ALD: u128 = 0x321;
    let words = code.as_chunks::<INSTRUCTION_BYTES>().0.iter().map(|it| u128::from_le_bytes(*it));
    let words = words.map(|word| if word & 0xfff == AL2P { word ^ AL2P ^ ALD } else { word });
    words.zip(0..).map(|(word, at)| decode_loosely(sm, word, at)).collect()
}

/// The address of a load or store of local memory, if no register is part of it.
pub fn fixed_local_address(instruction: &Instruction) -> Option<u32> {
    let is_local = matches!(instruction.opcode, Opcode::Ldl | Opcode::Stl);
    let [base, offset, uniform, ..] = &instruction.sources[..] else { return None };
    match [base, offset, uniform].map(|source| source.operand) {
        [Operand::Reg(base), Operand::Imm(offset), Operand::Reg(uniform)] if is_local => {
            (base.is_zero() && uniform.is_zero()).then_some(offset)
        }
        _ => None,
    }
}
