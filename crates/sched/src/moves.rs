//! Checks that rescheduling has kept the meaning of the code. It shares no logic with the scheduler.
//!
//! Both versions are read from top to bottom, and each instruction gets a digest of what it can observe:
//! which instructions last wrote its sources, and the accesses before it. Where control can leave or
//! arrive, the last writers of all registers must agree too.

use std::hash::BuildHasher;

use rustc_hash::{FxBuildHasher, FxHashMap};
use sassafras_isa::{Instruction, Mod, Opcode, Operand, Reg, Slot};
use sassafras_sm::Pipe;

/// `places` gives the place in `before` of each instruction of `after`. An error has the place in
/// `after` where the two first differ.
pub fn check_moves(
    before: &[Instruction],
    after: &[Instruction],
    places: &[u32],
) -> Result<(), usize> {
    let mut is_target = vec![false; before.len() + 1];
    for source in before.iter().flat_map(|instruction| &instruction.sources) {
        if let Operand::Target(target) = source.operand {
            is_target[target as usize] = true;
        }
    }
    let [old, new] = [observe(before, 0..), observe(after, places.iter().copied())];
    let differs = |at: usize| {
        let place = places[at] as usize;
        let is_fixed = before[place].pipe() == Pipe::Control && !is_barrier(&before[place]);
        after[at] != before[place]
            || new[at].inputs != old[place].inputs
            || is_fixed && place != at
            || (is_fixed || is_target[at]) && new[at].state != old[at].state
    };
    (0..after.len()).find(|&at| differs(at)).map_or(Ok(()), Err)
}

fn is_barrier(instruction: &Instruction) -> bool {
    matches!(instruction.opcode, Opcode::Bar | Opcode::Errbar | Opcode::Cgaerrbar)
}

struct Observed {
    inputs: u64,
    /// Of all that came before the instruction, in any order, and of who last wrote what.
    state: u64,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Cell {
    Register(Reg),
    /// A word of local memory, by its offset from any base.
    Local(u32),
    /// All other memory that can change.
    Memory,
}

/// What an instruction reads, and what it writes.
fn cells(instruction: &Instruction) -> [Vec<Cell>; 2] {
    use Opcode::*;
    let run = |first: Reg, count| {
        (0..count).map(move |next| Cell::Register(Reg::new(first.file, first.index + next)))
    };
    let mut reads: Vec<_> = instruction.reads().flat_map(|it| run(it.reg, it.count)).collect();
    let mut writes: Vec<_> = instruction.writes().flat_map(|it| run(it.reg, it.count)).collect();
    let words = |slot| {
        let Operand::Imm(offset) = instruction.sources[1].operand else {
            unreachable!("it has an offset")
        };
        (0..instruction.width(slot).into())
            .map(move |word: u32| Cell::Local(offset.wrapping_add(4 * word)))
    };
    let is_access = matches!(instruction.pipe(), Pipe::Memory | Pipe::Shared | Pipe::Surface);
    match instruction.opcode {
        Ldl => reads.extend(words(Slot::Result(0))),
        Stl => writes.extend(words(Slot::Source(3))),
        Shfl | Ald | Ipa | Pixld => {}
        Ldg if instruction.mods.has(Mod::Constant) => {}
        _ if is_access || is_barrier(instruction) => {
            reads.push(Cell::Memory);
            writes.push(Cell::Memory);
        }
        _ => {}
    }
    [reads, writes]
}

fn observe(code: &[Instruction], names: impl Iterator<Item = u32>) -> Vec<Observed> {
    let mut writers: FxHashMap<Cell, u32> = FxHashMap::default();
    let mut state = 0_u64;
    let mut observed = Vec::with_capacity(code.len());
    for (instruction, name) in code.iter().zip(names) {
        let [reads, writes] = cells(instruction);
        let sources: Vec<_> = reads.iter().map(|cell| writers.get(cell)).collect();
        observed.push(Observed { inputs: FxBuildHasher.hash_one(sources), state });
        state ^= FxBuildHasher.hash_one(name);
        for cell in writes {
            let entries = writers.insert(cell, name).into_iter().chain([name]);
            entries.for_each(|writer| state ^= FxBuildHasher.hash_one((cell, writer)));
        }
    }
    observed
}

#[cfg(test)]
mod tests {
    use sassafras_sm::RegFile;

    use super::*;

    fn mov(to: u8, from: u8) -> Instruction {
        let mut instruction = Instruction::new(Opcode::Mov);
        instruction.results.push(Reg::new(RegFile::R, to));
        instruction.sources.push(Reg::new(RegFile::R, from).into());
        instruction
    }

    fn may_swap(first: Instruction, second: Instruction) -> bool {
        let exit = Instruction::new(Opcode::Exit);
        let before = [first.clone(), second.clone(), exit.clone()];
        check_moves(&before, &[second, first, exit], &[1, 0, 2]).is_ok()
    }

    #[test]
    fn only_independent_instructions_may_change_places() {
        assert!(may_swap(mov(0, 1), mov(2, 1)));
        assert!(!may_swap(mov(0, 1), mov(2, 0)));
        assert!(!may_swap(mov(0, 1), mov(1, 2)));
        assert!(!may_swap(mov(0, 1), mov(0, 2)));
        assert!(!may_swap(mov(0, 1), Instruction::new(Opcode::Exit)));
        assert!(!may_swap(Instruction::new(Opcode::Bar), Instruction::new(Opcode::Membar)));
    }
}
