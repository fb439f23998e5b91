//! Runs a cubin of a sample on the simulator, and counts what it executes.
//!
//! The counts come from the cubin and the run alone, so one rule holds for any compiler. A spill access
//! is a load or a store of local memory, or of shared memory past the sample's own arrays.

use std::iter::Sum;

use anyhow::{Context, Error, Result, ensure};
use sassafras_isa::{Arg, Instruction, Mod, Opcode, Operand, Reg, decode_all};
use sassafras_sim::Options;
use sassafras_testkit::Sample;

/// The truth table with which `LOP3` and `PLOP3` give the exclusive or of their first two sources.
const XOR: Operand = Operand::Imm(0xf0 ^ 0xcc);

/// What a kernel did with a sample's inputs. Instructions count once for each warp that issues them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Work {
    pub instructions: u64,
    pub spill_accesses: u64,
    /// Over all lanes.
    pub spill_bytes: u64,
    /// Moves of a register's word to another register, and the three steps of each swap.
    pub copies: u64,
    /// The local memory that a thread reserves.
    pub local_bytes: u64,
    /// The shared memory that a thread's slots reserve.
    pub shared_bytes: u64,
    /// The register count that the cubin declares.
    pub registers: u32,
}

impl Work {
    /// Fails unless the kernel keeps to `budget` and gives the reference's results.
    pub fn of(cubin: &[u8], sample: &Sample, budget: u32) -> Result<Self> {
        let kernel = sassafras_cubin::read(cubin)?.pop().context("the cubin has no kernel")?;
        ensure!(kernel.gprs <= budget, "the kernel declares {} registers", kernel.gprs);
        ensure!(sample.shader.local.bytes() == 0, "a local array cannot be told from spills");
        let workgroup = kernel.workgroup.context("the kernel states no workgroup size")?;
        let program = sassafras_sim::Program::of_cubin(&kernel, workgroup);
        let run = sassafras_sim::run(&program, &sample.workload, &Options::default())?;
        sample.compare(&run.outcome, &sample.expected()).map_err(Error::msg)?;

        let own_shared = sample.shader.shared.bytes();
        let threads: u32 = workgroup.iter().product();
        let mut work = Self {
            instructions: run.counts.instructions(),
            local_bytes: kernel.local_bytes.into(),
            shared_bytes: (kernel.shared_bytes.saturating_sub(own_shared) / threads).into(),
            registers: kernel.gprs,
            ..Self::default()
        };
        let code = decode_all(kernel.sm, &kernel.code)?;
        for (at, (instruction, usage)) in code.iter().zip(&run.profile).enumerate() {
            if matches!(instruction.opcode, Opcode::Ldl | Opcode::Stl)
                || usage.shared_reach > own_shared as usize
            {
                work.spill_accesses += usage.issued;
                work.spill_bytes += usage.bytes;
            } else if is_move(instruction) {
                work.copies += usage.issued;
            } else if starts_with_swap(&code[at..]) {
                work.copies += 3 * usage.issued;
            }
        }
        Ok(work)
    }
}

/// A sum has the greatest of the register counts.
impl Sum for Work {
    fn sum<I: Iterator<Item = Self>>(all: I) -> Self {
        all.fold(Self::default(), |sum, work| Self {
            instructions: sum.instructions + work.instructions,
            spill_accesses: sum.spill_accesses + work.spill_accesses,
            spill_bytes: sum.spill_bytes + work.spill_bytes,
            copies: sum.copies + work.copies,
            local_bytes: sum.local_bytes + work.local_bytes,
            shared_bytes: sum.shared_bytes + work.shared_bytes,
            registers: sum.registers.max(work.registers),
        })
    }
}

/// Both compilers also write a move as zero times zero plus its source, for the multiplier to run.
fn is_move(instruction: &Instruction) -> bool {
    let is_register = |reg: Reg| !reg.is_zero();
    let is_zero = |arg: &Arg| matches!(arg.operand, Operand::Reg(reg) if reg.is_zero());
    let source = match (instruction.opcode, &instruction.sources[..]) {
        (Opcode::Mov | Opcode::R2ur | Opcode::Bmov, [source, ..]) => source,
        (Opcode::Imad, [a, b, source, ..]) if is_zero(a) && is_zero(b) => source,
        _ => return false,
    };
    is_register(instruction.results[0])
        && source.sign.is_empty()
        && !instruction.mods.has(Mod::X)
        && matches!(source.operand, Operand::Reg(from) if is_register(from))
}

/// Three exclusive ors of the same two registers, written to the first, the second and the first.
fn starts_with_swap(code: &[Instruction]) -> bool {
    let [first, second, third, ..] = code else { return false };
    [first, second, third].into_iter().zip([0, 1, 0]).all(|(step, written)| {
        matches!(step.opcode, Opcode::Lop3 | Opcode::Plop3)
            && step.sources[3].operand == XOR
            && (0..2).all(|at| step.sources[at].operand == first.sources[at].operand)
            && Operand::Reg(step.results[0]) == step.sources[written].operand
    })
}

#[cfg(test)]
mod tests {
    use sassafras::{Shader, compile};

    use super::*;
    use crate::bench::compute_samples;

    /// Its own loads and stores of shared memory are many.
    fn matmul(budget: u32, skipped: &[&str]) -> Work {
        let sample = compute_samples().into_iter().find(|it| it.name == "matmul").unwrap();
        work(&sample, budget, skipped)
    }

    fn work(sample: &Sample, budget: u32, skipped: &[&str]) -> Work {
        let options = sassafras::Options::default().max_regs(budget);
        let options = skipped.iter().copied().fold(options, sassafras::Options::skip_pass);
        let compiled = compile(&Shader::from_ron(sample.text).unwrap(), &options).unwrap();
        Work::of(&compiled.cubin().unwrap(), sample, budget).unwrap()
    }

    #[test]
    fn a_samples_own_accesses_are_no_spills() {
        let work = matmul(255, &[]);
        assert_eq!((work.spill_accesses, work.spill_bytes), (0, 0));
    }

    #[test]
    fn a_copy_counts_on_either_pipe() {
        let copies = |skipped: &[&str]| {
            let sample = compute_samples().into_iter().find(|it| it.name == "keccak").unwrap();
            work(&sample, 32, &[skipped, &["reschedule"]].concat()).copies
        };
        assert!(copies(&[]) > 0);
        assert_eq!(copies(&[]), copies(&["balance"]));
    }

    #[test]
    fn slots_count_alike_in_shared_and_in_local_memory() {
        let (shared, local) = (matmul(80, &[]), matmul(80, &["shared-spills"]));
        assert!(shared.shared_bytes > 0 && shared.local_bytes == 0, "{shared:?}");
        assert!(local.shared_bytes == 0 && local.spill_bytes > 0, "{local:?}");
        assert_eq!(shared.spill_bytes, local.spill_bytes);
    }
}
