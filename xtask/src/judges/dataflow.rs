//! Follows values through straight-line machine code, by name.
//!
//! A load names its words by their addresses, a move keeps a name, and any other instruction makes one
//! from those of its sources. Two programs that agree on names agree on operand order, whatever
//! registers they chose.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use anyhow::{Result, bail};
use sassafras_isa::{Guard, Instruction, Mod, Opcode, Operand, Reg, Slot, decode_all};
use sassafras_sm::Sm;

const A_XOR_B: u32 = 0x3c;

/// What a program does, up to its first `EXIT`.
#[derive(Default)]
pub struct Trace {
    registers: HashMap<Reg, String>,
    /// The words stored to attributes, by address.
    pub stores: BTreeMap<u32, String>,
}

impl Trace {
    pub fn of(sm: Sm, code: &[u8]) -> Result<Self> {
        let mut trace = Self::default();
        for instruction in decode_all(sm, code)? {
            if instruction.opcode == Opcode::Bra || instruction.guard != Guard::ALWAYS {
                // SM70 kernels start with a shuffle that never runs.
                if instruction.guard == (Guard { negated: true, ..Guard::ALWAYS }) {
                    continue;
                }
                bail!("the code is not straight: {}", instruction.display(sm));
            } else if instruction.opcode == Opcode::Exit {
                return Ok(trace);
            }
            trace.step(&instruction);
        }
        bail!("the code never exits")
    }

    pub fn register(&self, reg: Reg) -> String {
        let unwritten = if reg.is_zero() { "0" } else { "undefined" };
        self.registers.get(&reg).map_or(unwritten, String::as_str).to_owned()
    }

    /// The names of the words in a source.
    fn source(&self, instruction: &Instruction, index: u8) -> Vec<String> {
        match instruction.sources[usize::from(index)].operand {
            Operand::Reg(reg) => (0..instruction.width(Slot::Source(index)))
                .map(|word| self.register(Reg::new(reg.file, reg.index.saturating_add(word))))
                .collect(),
            Operand::Imm(value) => vec![value.to_string()],
            other => vec![format!("{other:?}")],
        }
    }

    fn step(&mut self, instruction: &Instruction) {
        let source = |index| self.source(instruction, index);
        let is_zero = |index| source(index) == ["0"];
        let words_from = |space: &str, index| {
            let start = immediate(instruction, index);
            (0..4).map(|word| format!("{space}[{:#x}]", start + 4 * word)).collect()
        };
        let made: Vec<String> = match instruction.opcode {
            Opcode::Mov | Opcode::R2ur => source(0),
            Opcode::Imad if is_zero(0) || is_zero(1) => source(2),
            Opcode::Lop3 if immediate(instruction, 3) == A_XOR_B => {
                vec![exclusive_or(&source(0)[0], &source(1)[0])]
            }
            Opcode::Pixld if instruction.mods.has(Mod::Covmask) => vec!["coverage".into()],
            Opcode::Ald => words_from("input", 0),
            Opcode::Ipa if instruction.mods.has(Mod::Centroid) => words_from("centroid", 0),
            Opcode::Ipa if instruction.mods.has(Mod::Pass) => words_from("linear", 0),
            Opcode::Ipa => words_from("flat", 0),
            Opcode::Ast => return self.store(immediate(instruction, 0), source(2)),
            Opcode::Mufu if instruction.mods.has(Mod::Rcp) => vec![format!("1/{}", source(0)[0])],
            Opcode::Fmul => {
                let mut factors = [source(0), source(1)].concat();
                factors.sort();
                vec![factors.join(" * ")]
            }
            other => vec![format!("{other:?}"); 4],
        };
        let written = instruction.writes().flat_map(|write| {
            (0..write.count).map(move |word| Reg::new(write.reg.file, write.reg.index + word))
        });
        self.registers.extend(written.zip(made));
    }

    fn store(&mut self, start: u32, words: Vec<String>) {
        self.stores.extend((start..).step_by(4).zip(words));
    }
}

/// Equal terms cancel, so that a swap made of three XORs gives the names back.
fn exclusive_or(a: &str, b: &str) -> String {
    let [a, b] = [a, b].map(|name| name.split(" ^ ").collect::<BTreeSet<_>>());
    a.symmetric_difference(&b).copied().collect::<Vec<_>>().join(" ^ ")
}

fn immediate(instruction: &Instruction, source: usize) -> u32 {
    match instruction.sources[source].operand {
        Operand::Imm(value) => value,
        other => {
            unreachable!("the decoder gives an offset or a mask as an immediate, not {other:?}")
        }
    }
}
