//! A static estimate of how long one warp takes, were it alone on its SM.
//!
//! It reads only what any compiler's binary shows, so it can judge another's code too. An instruction
//! costs its stall, and before that its wait for scoreboards, each of which is released a typical
//! latency after the last instruction that set it. Each cost counts as often as its instruction is
//! taken to run (see `frequency`). Where paths meet, the one with the most left to wait counts, back
//! edges included. A wait in a loop for something that was started before it counts only once.

use sassafras_isa::{Instruction, Opcode, Operand};
use sassafras_sm::{SCOREBOARDS, Sm};

use crate::frequency;
use crate::graph::Graph;

/// Cycles until a late instruction has usually read its sources.
pub(crate) const READ_LATENCY: u16 = 12;

/// What a scoreboard still counts.
#[derive(Clone, Copy, Default)]
struct Pending {
    cycles: u16,
    /// The frequency of the instruction that set it.
    often: u64,
}

impl Pending {
    /// What an instruction that runs `often` pays to wait for it.
    fn cost(self, often: u64) -> u64 {
        self.often.min(often).saturating_mul(self.cycles.into())
    }

    fn merge(&mut self, other: Self) {
        if other.cost(u64::MAX) > self.cost(u64::MAX) {
            *self = other;
        }
    }
}

type Scoreboards = [Pending; SCOREBOARDS];

/// The estimated cycles of one warp's run through `code`, which has no padding.
pub fn estimate_cycles(code: &[Instruction], sm: Sm) -> u64 {
    let graph = Graph::new(code);
    let frequencies = frequency::of_blocks(code, &graph);
    let mut entries = vec![Scoreboards::default(); graph.block_count()];
    let mut sweep = || {
        let (mut total, mut goes_back) = (0_u64, false);
        for (block, &often) in frequencies.iter().enumerate() {
            let mut scoreboards = entries[block];
            let cost = run(&code[graph.instructions(block)], often, &mut scoreboards, sm);
            total = total.saturating_add(cost);
            for next in graph.successors(code, block) {
                entries[next].iter_mut().zip(scoreboards).for_each(|(held, new)| held.merge(new));
                goes_back |= next <= block && scoreboards.iter().any(|it| it.cycles > 0);
            }
        }
        (total, goes_back)
    };
    match sweep() {
        (total, false) => total,
        // The first sweep has found what the back edges carry.
        (_, true) => sweep().0,
    }
}

/// The cost of a block.
fn run(block: &[Instruction], often: u64, scoreboards: &mut Scoreboards, sm: Sm) -> u64 {
    let pass = |scoreboards: &mut Scoreboards, cycles: u16| {
        scoreboards.iter_mut().for_each(|it| it.cycles = it.cycles.saturating_sub(cycles))
    };
    let (mut stalls, mut waits) = (0, 0_u64);
    for instruction in block {
        let (control, mask) = (instruction.control, awaited(instruction));
        if mask != 0 {
            let awaited = (0..SCOREBOARDS).filter(|number| mask >> number & 1 == 1);
            let (cost, cycles) = awaited
                .map(|number| scoreboards[number])
                .fold((0, 0), |most, it| (it.cost(often).max(most.0), it.cycles.max(most.1)));
            waits = waits.saturating_add(cost);
            pass(scoreboards, cycles);
        }
        let mut set = |number: u8, cycles: u16| {
            scoreboards[usize::from(number)].merge(Pending { cycles, often })
        };
        control.read_scoreboard.into_iter().for_each(|number| set(number, READ_LATENCY));
        if let Some(number) = control.write_scoreboard {
            set(number, sm.typical_latency(instruction.pipe()));
        }
        let stall = control.stall.max(1);
        stalls += u64::from(stall);
        pass(scoreboards, stall.into());
    }
    often.saturating_mul(stalls).saturating_add(waits)
}

/// The scoreboards that an instruction waits on. `DEPBAR` is taken to wait for all that they count.
fn awaited(instruction: &Instruction) -> u32 {
    let mask = u32::from(instruction.control.wait_mask);
    if instruction.opcode == Opcode::Depbar
        && let [first, _, others] = &instruction.sources[..]
        && let (Operand::Imm(first), Operand::Imm(others)) = (first.operand, others.operand)
    {
        return mask | 1 << first | others;
    }
    mask
}

#[cfg(test)]
mod tests {
    use sassafras_isa::{Guard, Reg};
    use sassafras_sm::RegFile;

    use super::*;
    use crate::frequencies;

    fn plain(opcode: Opcode) -> Instruction {
        let mut instruction = Instruction::new(opcode);
        instruction.control.stall = 1;
        instruction
    }

    fn to(opcode: Opcode, target: u32) -> Instruction {
        let mut instruction = plain(opcode);
        instruction.sources.push(Operand::Target(target).into());
        instruction
    }

    fn branch(target: u32) -> Instruction {
        let guard = Guard { reg: Reg::new(RegFile::P, 0), negated: false };
        Instruction { guard, ..to(Opcode::Bra, target) }
    }

    fn sets(opcode: Opcode) -> Instruction {
        let mut instruction = plain(opcode);
        instruction.control.write_scoreboard = Some(2);
        instruction
    }

    fn wait() -> Instruction {
        let mut instruction = plain(Opcode::Nop);
        instruction.control.wait_mask = 1 << 2;
        instruction
    }

    /// With an exit, which costs 1.
    fn cycles<const N: usize>(code: [Instruction; N]) -> u64 {
        estimate_cycles(&[&code[..], &[plain(Opcode::Exit)]].concat(), Sm::Sm86)
    }

    /// Published comparisons rest on these figures, so they do not move with the scheduler's.
    #[test]
    fn a_wait_takes_its_producers_latency() {
        use Opcode::*;
        for (opcode, latency) in [(Mufu, 18), (S2r, 25), (Lds, 25), (Ldg, 100), (Tex, 150)] {
            assert_eq!(cycles([sets(opcode), wait()]), latency + 2);
            assert_eq!(cycles([sets(opcode), plain(Nop), plain(Nop), wait()]), latency + 2);
        }
        assert_eq!(cycles([sets(Ldg), wait(), sets(Ldg), wait()]), 203);
        assert_eq!(cycles([sets(Ldg), sets(Ldg), wait(), wait()]), 104);
    }

    #[test]
    fn a_wait_in_a_loop_counts_as_often_as_its_load_runs() {
        assert_eq!(cycles([sets(Opcode::Ldg), wait(), branch(0)]), 8 * 102 + 1);
        assert_eq!(cycles([wait(), sets(Opcode::Ldg), branch(0)]), 8 * 101 + 1);
        assert_eq!(cycles([sets(Opcode::Ldg), wait(), branch(1)]), 100 + 8 * 2 + 1);
    }

    #[test]
    fn a_wait_that_a_branch_skips_does_not_shorten_the_next() {
        assert_eq!(cycles([sets(Opcode::Ldg), branch(3), wait(), wait()]), 101 + 98 + 2);
    }

    #[test]
    fn loops_nest_and_a_branch_back_need_not_be_one() {
        let [nop, exit] = [Opcode::Nop, Opcode::Exit].map(|opcode| move || plain(opcode));
        let nested = [nop(), nop(), branch(1), branch(0), branch(0), exit(), nop()];
        assert_eq!(frequencies(&nested), [8, 64, 64, 8, 8, 1, 0]);
        assert_eq!(frequencies(&[branch(2), exit(), nop(), to(Opcode::Bra, 1)]), [1; 4]);
        let aside = [branch(3), branch(0), exit(), to(Opcode::Bra, 1)];
        assert_eq!(frequencies(&aside), [8, 8, 1, 8]);
    }

    #[test]
    fn a_callee_runs_as_often_as_its_calls() {
        let (call, ret) = (|target| to(Opcode::Call, target), || plain(Opcode::Ret));
        let code = [call(5), call(5), branch(1), plain(Opcode::Exit), ret(), call(4), ret()];
        assert_eq!(frequencies(&code), [1, 8, 8, 1, 9, 9, 9]);
    }
}
