//! Holds compiled random programs on the simulator against the interpreter.

use std::fmt;
use std::mem::discriminant;
use std::panic::{AssertUnwindSafe, catch_unwind};

use fastrand::Rng;
use sassafras::{Compiled, Options, compile_observed};
use sassafras_ir::{Form, Function, Op, Shader};
use sassafras_sim::Order;
use sassafras_sm::{PerFile, Sm};
use sassafras_workload::{Outcome, Workload};

use crate::{exact_outcome, generate, shrink, simulate};

/// Every generated program fits in this many registers.
const TIGHTEST_BUDGET: u32 = 20;

/// A random program's seed, with what it is compiled for.
#[derive(Clone, Copy, Debug)]
pub struct Case {
    pub seed: u64,
    pub sm: Sm,
    pub max_regs: Option<u32>,
}

/// How a program failed.
#[derive(Clone, Debug, thiserror::Error)]
pub enum Failure {
    #[error("the interpreter refuses the program: {0}")]
    Generator(String),
    #[error("it does not compile: {0}")]
    Compiler(String),
    #[error("a panic: {0}")]
    Panic(String),
    #[error("the simulator, in the order {0:?}, reports: {1}")]
    Simulator(Order, String),
    #[error("in the order {0:?}, {1}")]
    Differs(Order, String),
}

/// Whether each register file ran out.
pub type Spilled = PerFile<bool>;

impl Case {
    /// Draws the SM and the budget from the seed.
    pub fn new(seed: u64) -> Self {
        // The program is drawn from the seed as it is, and these choices must not follow its own.
        let mut rng = Rng::with_seed(!seed);
        let sm = Sm::ALL[rng.u32(..Sm::ALL.len() as u32) as usize];
        let max_regs = match rng.u32(..4) {
            0 => None,
            1 => Some(rng.u32(TIGHTEST_BUDGET..80)),
            _ => Some(rng.u32(TIGHTEST_BUDGET..26)),
        };
        Self { seed, sm, max_regs }
    }

    pub fn run(self) -> Result<Spilled, Failure> {
        let (shader, workload) = generate(self.seed);
        let expected = exact_outcome(&shader, &workload);
        self.check(
            &shader,
            &workload,
            &expected.map_err(|fault| Failure::Generator(fault.to_string()))?,
        )
    }

    /// A small program that fails in the same way, with its inputs and its own failure.
    pub fn reduce(self, failure: &Failure) -> (Shader, Workload, Failure) {
        let (shader, workload) = generate(self.seed);
        let mut latest = failure.clone();
        let (shader, workload) = shrink(&shader, &workload, |shader, workload, expected| {
            let found = self.check(shader, workload, expected).err();
            let alike = found.filter(|found| discriminant(found) == discriminant(failure));
            alike.map(|found| latest = found).is_some()
        });
        (shader, workload, latest)
    }

    fn check(
        self,
        shader: &Shader,
        workload: &Workload,
        expected: &Outcome,
    ) -> Result<Spilled, Failure> {
        let attempt = AssertUnwindSafe(|| {
            let (compiled, spilled) =
                self.compile(shader).map_err(|error| Failure::Compiler(error.to_string()))?;
            for order in [Order::TakenFirst, Order::FallthroughFirst, Order::Seeded(self.seed)] {
                let options = sassafras_sim::Options { order, ..Default::default() };
                let run = simulate(&compiled, workload, &options);
                let run = run.map_err(|fault| Failure::Simulator(order, fault.to_string()))?;
                if run.outcome != *expected {
                    return Err(Failure::Differs(order, first_difference(expected, &run.outcome)));
                }
            }
            Ok(spilled)
        });
        catch_unwind(attempt).unwrap_or_else(|panic| {
            let text = panic.downcast_ref::<String>().map(String::as_str);
            Err(Failure::Panic(text.or(panic.downcast_ref().copied()).unwrap_or_default().into()))
        })
    }

    fn compile(self, shader: &Shader) -> Result<(Compiled, Spilled), sassafras::Error> {
        let options = Options::new(self.sm).max_regs(self.max_regs).check(true);
        let (mut before, mut spilled) = (PerFile::default(), Spilled::default());
        let compiled =
            compile_observed(&sassafras::Shader::from_ir(shader.clone())?, &options, |progress| {
                match progress.ir().form {
                    Form::Selected => before = copies_to_later_files(&progress.ir().function),
                    Form::Spilled => {
                        let after = copies_to_later_files(&progress.ir().function);
                        spilled = PerFile::from_fn(|file| after[file] > before[file]);
                    }
                    _ => {}
                }
            })?;
        Ok((compiled, spilled))
    }
}

impl fmt::Display for Case {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "seed {} (--sm {}", self.seed, self.sm.number())?;
        self.max_regs.iter().try_for_each(|limit| write!(f, " --max-regs {limit}"))?;
        f.write_str(")")
    }
}

/// For each file, the copies from it that could be spills.
fn copies_to_later_files(function: &Function) -> PerFile<usize> {
    let mut counts = PerFile::default();
    let insts = function.blocks.values().flat_map(|block| &block.insts);
    for inst in insts.filter(|inst| inst.op == Op::Copy) {
        if let Some((from, to)) = function.uses(inst).zip(function.defs(inst)).next() {
            let (from, to) = (function.file(from), function.file(to));
            counts[from] += usize::from(to > from);
        }
    }
    counts
}

/// Says where two outcomes that are not equal differ.
pub fn first_difference(expected: &Outcome, found: &Outcome) -> String {
    for (buffer, (expected, found)) in expected.buffers.iter().zip(&found.buffers).enumerate() {
        let mut words = expected.chunks(4).zip(found.chunks(4)).enumerate();
        if let Some((at, (expected, found))) = words.find(|(_, (a, b))| a != b) {
            return format!(
                "buffer {buffer} has {found:02x?} at byte {}, not {expected:02x?}",
                at * 4
            );
        }
    }
    match expected.outputs.iter().zip(&found.outputs).enumerate().find(|(_, (a, b))| a != b) {
        Some((at, (expected, found))) => {
            format!("invocation {at} gives {found:x?}, not {expected:x?}")
        }
        None => "the outcome has another shape".into(),
    }
}

#[cfg(test)]
mod tests {
    use sassafras_sm::RegFile;

    use super::*;

    #[test]
    fn random_programs_agree_and_spill_every_file() {
        let mut seen = Spilled::default();
        for case in (0..500).map(Case::new) {
            let spilled = case.run().unwrap_or_else(|failure| panic!("{case}: {failure}"));
            seen = PerFile::from_fn(|file| seen[file] || spilled[file]);
        }
        assert_eq!(seen, PerFile::from_fn(|file| file != RegFile::Mem));
    }

    #[test]
    fn a_wrong_word_is_a_failure() {
        let (shader, workload) = generate(0);
        let mut expected = exact_outcome(&shader, &workload).unwrap();
        expected.buffers[0][5] ^= 1;
        let failure = Case::new(0).check(&shader, &workload, &expected).unwrap_err();
        assert!(failure.to_string().contains("at byte 4"), "{failure}");
    }
}
