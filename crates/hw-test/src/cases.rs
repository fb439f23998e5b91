//! The kernels of a run. The supervisor and every worker make the same list from the same arguments.

use std::fmt;
use std::path::Path;

use anyhow::Result;
use sassafras::Sm;
use sassafras_conformance::PortableCase;
use sassafras_ir::{Arith, Builder, ParamType, Shader, Space, Stage, Type};
use sassafras_testkit::{Sample, exact_outcome, fuzz, generate_kernel};
use sassafras_workload::{Arg, Outcome, Work, Workload};

use crate::Args;
use crate::data::Data;
use crate::verdict::Exhibit;

/// The register budgets at which each sample is compiled.
const BUDGETS: [Option<u32>; 4] = [None, Some(64), Some(32), Some(24)];

#[derive(Clone, Copy)]
pub enum Case<'a> {
    Launched(Launched<'a>),
    /// It goes through the calls that a driver makes.
    Spirv(&'a PortableCase),
    /// With the folder that has ptxas's code for it.
    Timed(&'a Sample, &'a Path),
}

/// A kernel in our own IR, which is launched once.
#[derive(Clone, Copy)]
pub enum Launched<'a> {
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

pub fn all<'a>(args: &Args, data: &'a Data) -> impl Iterator<Item = Case<'a>> + use<'a> {
    use Plant::*;
    let plants = [WrongResult, OtherSm, NullPointer, EndlessLoop, Crash];
    let plants = args.plant_faults.then_some(plants).into_iter().flatten().map(Launched::Planted);
    let samples =
        data.samples.iter().flat_map(|it| BUDGETS.map(|budget| Launched::Sample(it, budget)));
    let timed =
        data.folder.iter().flat_map(|folder| data.samples.iter().map(|it| Case::Timed(it, folder)));
    let seeds = (u64::from(args.first)..).take(args.count as usize);
    let known = plants.chain(samples).map(Case::Launched).chain(timed);
    known
        .chain(data.spirv.iter().map(Case::Spirv))
        .chain(seeds.map(Launched::Random).map(Case::Launched))
}

impl Case<'_> {
    /// The files that say what was run.
    pub fn sources(self) -> Result<Vec<Exhibit>> {
        let (shader, workload) = match self {
            Self::Launched(case) => case.program(),
            Self::Timed(sample, _) => Launched::Sample(sample, None).program(),
            Self::Spirv(case) => {
                let directives = case.directives.clone().into_bytes();
                return Ok(vec![
                    ("shader.spv".into(), case.spirv()),
                    ("directives.txt".into(), directives),
                ]);
            }
        };
        Ok(vec![
            ("shader.ron".into(), sassafras_ir::ron::write(&shader).into_bytes()),
            ("workload.json".into(), serde_json::to_vec(&workload)?),
        ])
    }
}

impl Launched<'_> {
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
            Self::Launched(case) => case.fmt(f),
            Self::Spirv(case) => write!(f, "spirv-{}", case.name.replace('/', "-")),
            Self::Timed(sample, _) => write!(f, "{}-timed", sample.name),
        }
    }
}

impl fmt::Display for Launched<'_> {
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
