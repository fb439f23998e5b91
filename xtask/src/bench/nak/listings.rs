//! `--listings`: both compilers' code as text, to read side by side.
//!
//! nvdisasm prints both, since our own printer lacks some of NAK's forms. Its text also confirms what
//! the figures rest on: each instruction's name, and where each branch goes.

use std::fs;
use std::path::Path;

use anyhow::{Result, ensure};
use rayon::prelude::*;
use sassafras_isa::{INSTRUCTION_BYTES, Instruction, Opcode, Operand};
use sassafras_sched::frequencies;
use sassafras_sm::Sm;

use super::Setting;
use super::driver::Nak;
use super::figures::Binary;
use super::ours::Ours;
use crate::corpus::Entry;
use crate::nvdisasm::instruction_lines;
use crate::tools::NVDISASM;

pub fn write(setting: Setting, entries: &[Entry], folder: &Path) -> Result<()> {
    Nak(setting).compile_new(&entries.iter().map(|it| it.path.as_path()).collect::<Vec<_>>())?;
    fs::create_dir_all(folder)?;
    entries.par_iter().try_for_each(|entry| {
        let spirv = fs::read(&entry.path)?;
        let ours = Ours::new(setting, 1, &spirv)?;
        let theirs = Nak(setting).binary(&spirv, ours.own_shared_bytes)?;
        for (compiler, binary) in [("ours", &ours.binary), ("nak", &theirs)] {
            let path = folder.join(format!("{}.{compiler}.sass", entry.name.replace('/', "-")));
            let figures = binary.figures(setting.sm, ours.threads)?;
            fs::write(&path, format!("// {figures:?}\n{}", listing(setting.sm, binary)?))?;
            println!("{}", path.display());
        }
        Ok(())
    })
}

/// Each line starts with the instruction's frequency, its waits, the scoreboards that it sets on
/// reading and on writing, and its stall.
fn listing(sm: Sm, binary: &Binary) -> Result<String> {
    let code = binary.instructions(sm)?;
    let lines = instruction_lines(&NVDISASM.run_on(&binary.code, &["-b", &sm.to_string()])?);
    ensure!(lines.len() >= code.len(), "nvdisasm lists {} of {}", lines.len(), code.len());
    let line = |((instruction, often), line): ((&Instruction, u64), String)| {
        ensure!(agrees(instruction, &line), "we read `{line}` as {instruction:?}");
        let control = instruction.control;
        let waits = (0..6).filter(|number| control.wait_mask >> number & 1 == 1);
        let waits: String = waits.map(|number| number.to_string()).collect();
        let [read, write] = [control.read_scoreboard, control.write_scoreboard]
            .map(|number| number.map_or("-".into(), |number| number.to_string()));
        Ok(format!("x{often:<4} {waits:>6}:{read}:{write}:{:<2} {line}\n", control.stall))
    };
    code.iter().zip(frequencies(&code)).zip(lines).map(line).collect()
}

fn agrees(instruction: &Instruction, line: &str) -> bool {
    let name = <&str>::from(instruction.opcode);
    // Opcodes that share a mnemonic add a word to it.
    let name = ["CAS", "INDEXED", "MASK"].iter().fold(name, |name, it| name.trim_end_matches(it));
    let target = instruction.sources.iter().find_map(|source| match source.operand {
        Operand::Target(at) if instruction.opcode != Opcode::Ret => Some(at as usize),
        _ => None,
    });
    line.replace("S2UR", "S2R").replace("AL2P", "ALD").contains(name)
        && target.is_none_or(|at| line.ends_with(&format!("{:#x};", at * INSTRUCTION_BYTES)))
}
