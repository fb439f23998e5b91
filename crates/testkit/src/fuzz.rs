//! Holds compiled random programs on the simulator against the interpreter.

use std::fmt;
use std::mem::discriminant;
use std::panic::{AssertUnwindSafe, catch_unwind};

use fastrand::Rng;
use sassafras::{Compiled, Options, compile_tampered, passes};
use sassafras_ir::{Function, Op, Shader};
use sassafras_regalloc::Tally;
use sassafras_sim::{Mode, Order};
use sassafras_sm::{PerFile, Sm};
use sassafras_workload::{Outcome, Workload};

use crate::constraints::{add_constraints, write_added_results};
use crate::{exact_outcome, generate, shrink, simulate};

/// Every generated program fits in this many registers.
pub(crate) const TIGHTEST_BUDGET: u32 = 20;

/// A random program's seed, with what it is compiled for.
#[derive(Clone, Copy, Debug)]
pub struct Case {
    pub seed: u64,
    pub sm: Sm,
    pub max_regs: Option<u32>,
    /// An optional pass that is switched off.
    pub skipped: Option<&'static str>,
    /// Whether the optimiser runs. What it leaves is much easier to allocate.
    pub is_optimised: bool,
    /// Whether the selected code gets further operand constraints.
    pub is_constrained: bool,
    /// Whether the code is also run, or only checked.
    pub is_simulated: bool,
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

/// What the allocator had to do for a program.
#[derive(Clone, Copy, Debug)]
pub struct Report {
    /// Whether each register file ran out.
    pub spilled: PerFile<bool>,
    pub tally: Tally,
}

impl Case {
    /// Draws the SM, the budget and the other settings from the seed.
    pub fn new(seed: u64) -> Self {
        // The program is drawn from the seed as it is, and these choices must not follow its own.
        let mut rng = Rng::with_seed(!seed);
        let sm = Sm::ALL[rng.u32(..Sm::ALL.len() as u32) as usize];
        let max_regs = match rng.u32(..4) {
            0 => None,
            1 => Some(rng.u32(TIGHTEST_BUDGET..80)),
            _ => Some(rng.u32(TIGHTEST_BUDGET..26)),
        };
        let optional: Vec<_> =
            passes().filter(|pass| pass.optional).map(|pass| pass.name).collect();
        let skipped = rng.choice(optional).filter(|_| rng.u32(..3) == 0);
        let (is_constrained, is_optimised) = (rng.u32(..3) == 0, rng.bool());
        Self { seed, sm, max_regs, skipped, is_optimised, is_constrained, is_simulated: true }
    }

    pub fn run(self) -> Result<Report, Failure> {
        let (shader, workload) = generate(self.seed);
        let expected = self.is_simulated.then(|| exact_outcome(&shader, &workload)).transpose();
        self.check(
            &shader,
            &workload,
            expected.map_err(|fault| Failure::Generator(fault.to_string()))?.as_ref(),
        )
    }

    /// A small program that fails in the same way, with its inputs and its own failure.
    pub fn reduce(self, failure: &Failure) -> (Shader, Workload, Failure) {
        let (shader, workload) = generate(self.seed);
        let mut latest = failure.clone();
        let (shader, workload) = shrink(&shader, &workload, |shader, workload, expected| {
            let found = self.check(shader, workload, Some(expected)).err();
            let alike = found.filter(|found| discriminant(found) == discriminant(failure));
            alike.map(|found| latest = found).is_some()
        });
        (shader, workload, latest)
    }

    fn check(
        self,
        shader: &Shader,
        workload: &Workload,
        expected: Option<&Outcome>,
    ) -> Result<Report, Failure> {
        let attempt = AssertUnwindSafe(|| {
            let compile = |check| {
                self.compile(shader, check).map_err(|error| Failure::Compiler(error.to_string()))
            };
            let (checked, report) = compile(true)?;
            let Some(expected) = expected else { return Ok(report) };
            // The checker would object to the writes that stand for the added instructions.
            let compiled = if self.is_constrained { compile(false)?.0 } else { checked };
            let orders = [Order::TakenFirst, Order::FallthroughFirst, Order::Seeded(self.seed)];
            let strict = orders.into_iter().map(|order| (Mode::Strict, order));
            for (mode, order) in strict.chain([(Mode::Fast, Order::TakenFirst)]) {
                let options = sassafras_sim::Options { mode, order, ..Default::default() };
                let run = simulate(&compiled, workload, &options);
                let run = run.map_err(|fault| Failure::Simulator(order, fault.to_string()))?;
                if run.outcome != *expected {
                    return Err(Failure::Differs(order, first_difference(expected, &run.outcome)));
                }
            }
            Ok(report)
        });
        catch_unwind(attempt).unwrap_or_else(|panic| {
            let text = panic.downcast_ref::<String>().map(String::as_str);
            Err(Failure::Panic(text.or(panic.downcast_ref().copied()).unwrap_or_default().into()))
        })
    }

    fn skipped_passes(self) -> impl Iterator<Item = &'static str> {
        self.skipped.into_iter().chain((!self.is_optimised).then_some("optimise"))
    }

    fn compile(self, shader: &Shader, check: bool) -> Result<(Compiled, Report), sassafras::Error> {
        let options = Options::new(self.sm).max_regs(self.max_regs).check(check);
        let options = self.skipped_passes().fold(options, Options::skip_pass);
        let [mut before, mut after] = [PerFile::default(); 2];
        let compiled = compile_tampered(
            &sassafras::Shader::from_ir(shader.clone())?,
            &options,
            |pass, shader| match pass {
                "select" if self.is_constrained => add_constraints(shader, self.seed),
                "constrain" => before = copies_to_later_files(&shader.function),
                "spill" => after = copies_to_later_files(&shader.function),
                "slots" if !check => write_added_results(shader),
                _ => {}
            },
        )?;
        let report = Report {
            spilled: PerFile::from_fn(|file| after[file] > before[file]),
            tally: *compiled.tally(),
        };
        Ok((compiled, report))
    }
}

impl fmt::Display for Case {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "seed {} (--sm {}", self.seed, self.sm.number())?;
        self.max_regs.iter().try_for_each(|limit| write!(f, " --max-regs {limit}"))?;
        self.skipped_passes().try_for_each(|pass| write!(f, " --skip-pass {pass}"))?;
        f.write_str(if self.is_constrained { ", with added constraints)" } else { ")" })
    }
}

/// For each file, the copies from it that could be spills.
fn copies_to_later_files(function: &Function) -> PerFile<usize> {
    let mut counts = PerFile::default();
    let insts = function.blocks.values().flat_map(|block| &block.insts);
    for inst in insts.filter(|inst| matches!(inst.op, Op::Copy | Op::PackBit(0))) {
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
    use sassafras_regalloc::Event;
    use sassafras_sm::RegFile;

    use super::*;

    #[test]
    fn random_programs_agree_and_need_every_technique() {
        let (mut spilled, mut tally) = (PerFile::<bool>::default(), Tally::default());
        for case in (0..600).map(Case::new) {
            let report = case.run().unwrap_or_else(|failure| panic!("{case}: {failure}"));
            spilled = PerFile::from_fn(|file| spilled[file] || report.spilled[file]);
            tally += report.tally;
        }
        assert_eq!(spilled, PerFile::from_fn(|file| file != RegFile::Mem));
        Event::ALL.iter().for_each(|&event| assert!(tally[event] > 0, "{event:?} never happened"));
    }

    #[test]
    fn a_wrong_word_is_a_failure() {
        let (shader, workload) = generate(0);
        let mut expected = exact_outcome(&shader, &workload).unwrap();
        expected.buffers[0][5] ^= 1;
        let failure = Case::new(0).check(&shader, &workload, Some(&expected)).unwrap_err();
        assert!(failure.to_string().contains("at byte 4"), "{failure}");
    }
}
