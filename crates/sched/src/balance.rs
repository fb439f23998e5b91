//! Moves integer work from the ALU to the multiplier, where the ALU would hold the warps up.
//!
//! Each of the two takes an instruction every second cycle. A block that mostly needs the ALU is
//! limited by it, however many warps there are. A move, a sum of two and a left shift can all be
//! written as `IMAD`, as ptxas does.

use sassafras_isa::{Arg, Instruction, Mod, Mods, Opcode, Operand, Reg, Sign};
use sassafras_sm::{Features, Pipe, RegFile, Sm};

use crate::graph::Graph;

/// Runs on code that has no timing yet.
pub fn balance_pipes(code: &mut [Instruction], sm: Sm) {
    let graph = Graph::new(code);
    for block in 0..graph.block_count() {
        let block = &mut code[graph.instructions(block)];
        let (mut alu, mut multiplier) = (0, 0);
        for instruction in block.iter() {
            match instruction.pipe() {
                Pipe::Alu | Pipe::Select => alu += 1,
                Pipe::WideMultiply => multiplier += 2,
                Pipe::Fma
                    if instruction.opcode == Opcode::Imad
                        || !sm.has(Features::SECOND_FLOAT_PIPE) =>
                {
                    multiplier += 1
                }
                _ => {}
            }
        }
        // A third is left to the ALU: a pipe that is nearly full already makes warps wait.
        let wanted =
            usize::saturating_sub(alu, (block.len() / 3).max((alu + multiplier).div_ceil(2)));
        let possible = if wanted == 0 { 0 } else { block.iter().filter_map(as_multiply).count() };
        // Those that move are spread evenly among those that could.
        let mut credit = 0;
        for instruction in block.iter_mut().filter(|_| possible > 0) {
            let Some((mods, terms)) = as_multiply(instruction) else { continue };
            credit += wanted;
            if credit >= possible {
                credit -= possible;
                rewrite(instruction, mods, terms);
            }
        }
    }
}

fn rewrite(instruction: &mut Instruction, mods: Mods, terms: [Arg; 3]) {
    let no_carry = Reg::zero(RegFile::P);
    (instruction.opcode, instruction.mods) = (Opcode::Imad, mods);
    instruction.results.truncate(1);
    instruction.results.push(no_carry);
    instruction.sources =
        terms.into_iter().chain([Arg { sign: Sign::NEG, ..no_carry.into() }]).collect();
}

/// The suffixes, factors and addend of an `IMAD` that does the same.
fn as_multiply(instruction: &Instruction) -> Option<(Mods, [Arg; 3])> {
    let zero = Arg::from(Reg::zero(RegFile::R));
    let is_general = |arg: &Arg| matches!(arg.operand, Operand::Reg(reg) if reg.file == RegFile::R);
    let (first, carries) = instruction.results.split_first()?;
    if first.file != RegFile::R || !carries.iter().all(|carry| carry.is_zero()) {
        return None;
    }
    match (instruction.opcode, &instruction.sources[..]) {
        (Opcode::Mov, &[source]) if instruction.mods == Mods::NONE => {
            Some((Mod::U32.into(), [zero, zero, source]))
        }
        (Opcode::Iadd3, &[a, b, c, ..]) if instruction.mods == Mods::NONE && c == zero => {
            let (factor, addend) = if a.sign.is_empty() { (a, b) } else { (b, a) };
            (is_general(&a) && is_general(&b) && factor.sign.is_empty())
                .then_some((Mods::NONE, [factor, Operand::Imm(1).into(), addend]))
        }
        (Opcode::Shf, &[a, Arg { operand: Operand::Imm(count @ 1..31), .. }, _])
            if instruction.mods == Mod::L | Mod::U32 =>
        {
            Some((Mod::U32.into(), [a, Operand::Imm(1 << count).into(), zero]))
        }
        _ => None,
    }
}
