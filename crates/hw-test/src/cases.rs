//! The kernels of a run. The supervisor and every worker make the same list from the same arguments.

use std::fmt;

use anyhow::Result;
use sassafras::Sm;
use sassafras_ir::{Arith, Builder, ParamType, Shader, Space, Stage, Type};
use sassafras_testkit::{Sample, exact_outcome, fuzz, generate_kernel};
use sassafras_workload::{Arg, Outcome, Work, Workload};

use crate::Args;

/// The register budgets at which each sample is compiled.
const BUDGETS: [Option<u32>; 4] = [None, Some(64), Some(32), Some(24)];

#[derive(Clone, Copy)]
pub enum Case<'a> {
    Planted(Plant),
    Sample(&'a Sample, Option<u32>),
    Random(u64),
}

/// A way in which a kernel is made to go wrong.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Plant {
    WrongResult,
    OtherSm,
    NullPointer,
    EndlessLoop,
    Crash,
}

pub fn all<'a>(args: &Args, samples: &'a [Sample]) -> impl Iterator<Item = Case<'a>> + use<'a> {
    use Plant::*;
    let plants = [WrongResult, OtherSm, NullPointer, EndlessLoop, Crash];
    let plants = args.plant_faults.then_some(plants).into_iter().flatten().map(Case::Planted);
    let kernels = samples.iter().filter(|sample| sample.shader.stage.threads().is_some());
    let samples = kernels.flat_map(|sample| BUDGETS.map(|budget| Case::Sample(sample, budget)));
    let seeds = (u64::from(args.first)..).take(args.count as usize);
    plants.chain(samples).chain(seeds.map(Case::Random))
}

impl Case<'_> {
    pub fn program(self) -> (Shader, Workload) {
        match self {
            Self::Planted(plant) => plant.program(),
            Self::Sample(sample, _) => (sample.shader.clone(), sample.workload.clone()),
            Self::Random(seed) => generate_kernel(seed),
        }
    }

    pub fn options(self, sm: Sm) -> sassafras::Options {
        let (sm, budget) = match self {
            Self::Planted(Plant::OtherSm) if sm < Sm::Sm80 => (Sm::Sm90, None),
            Self::Planted(Plant::OtherSm) => (Sm::Sm70, None),
            Self::Planted(_) => (sm, None),
            Self::Sample(_, budget) => (sm, budget),
            Self::Random(seed) => (sm, fuzz::Case::new(seed).max_regs),
        };
        sassafras::Options::new(sm).max_regs(budget).check(true)
    }

    pub fn expected(self, shader: &Shader, workload: &Workload) -> Result<Outcome> {
        Ok(match self {
            Self::Planted(_) => Outcome { buffers: vec![vec![1; 4]], ..Outcome::default() },
            Self::Sample(..) => sassafras_interp::run(shader, workload)?,
            Self::Random(_) => exact_outcome(shader, workload)?,
        })
    }

    /// Describes the first difference. A sample's floats may be off by its tolerance.
    pub fn compare(self, found: &Outcome, expected: &Outcome) -> Result<(), String> {
        match self {
            Self::Sample(sample, _) => sample.compare(found, expected),
            _ if found == expected => Ok(()),
            _ => Err(fuzz::first_difference(expected, found)),
        }
    }
}

impl fmt::Display for Case<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Planted(plant) => write!(f, "planted-{plant:?}"),
            Self::Sample(sample, None) => f.write_str(sample.name),
            Self::Sample(sample, Some(budget)) => write!(f, "{}-{budget}-registers", sample.name),
            Self::Random(seed) => write!(f, "seed-{seed}"),
        }
    }
}

impl Plant {
    /// A kernel that waits until its buffer's word is zero, and the inputs that bring out the fault.
    fn program(self) -> (Shader, Workload) {
        let mut builder = Builder::new("planted", Stage::Compute { workgroup: [1, 1, 1] });
        let pointer = builder.param("word", ParamType::Ptr);
        let word = builder.load(Space::Global, Type::U32, 1, pointer)[0];
        let is_set = builder.binary(Arith::INe, word, 0_u32);
        let (wait, done) = (builder.new_block(), builder.new_block());
        builder.jump(wait, &[]);
        builder.switch_to(wait);
        // A loop without an effect would be optimised away.
        builder.store(Space::Global, pointer, &[word.into()]);
        builder.branch(is_set, wait, done);
        builder.switch_to(done);
        builder.ret(&[]);
        let workload = Workload {
            args: vec![if self == Self::NullPointer { Arg::Bits64(0) } else { Arg::Buffer(0) }],
            buffers: vec![vec![u8::from(self == Self::EndlessLoop); 4]],
            ..Workload::new(Work::Grid([1, 1, 1]))
        };
        (builder.finish(), workload)
    }
}
