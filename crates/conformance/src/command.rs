//! `cargo xtask lavapipe`: which cases run, and under which settings.

use std::ops::Range;
use std::path::PathBuf;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use anyhow::{Result, ensure};
use rayon::prelude::*;
use sassafras::Sm;

use crate::cases::{self, Case};
use crate::failures::{Failures, Shard, catch_panic};
use crate::generate;
use crate::judge::{Judge, Subject};
use crate::layouts::Style;
use crate::ours::Setting;
use crate::toolchain::Toolchain;

/// The generated programs of a quick run.
const QUICK_SEEDS: Range<u64> = 0..12;
/// How many cases pass between two lines of progress.
const PROGRESS_STEP: usize = 500;

#[derive(clap::Args)]
pub struct Args {
    suite: Suite,
    /// Takes only the cases whose names contain one of these. For `files`, their paths.
    filters: Vec<String>,
    /// More directives for every case, such as `seed=2`.
    #[arg(long, value_name = "DIRECTIVES", default_value = "", hide_default_value = true)]
    with: String,
    /// The seeds of the generated programs.
    #[arg(long, value_name = "FIRST..END", default_value = "0..5000", value_parser = parse_range, overrides_with = "seeds")]
    seeds: Range<u64>,
    /// Takes only the I-th of N equal shares of the cases, from 1.
    #[arg(long, value_name = "I/N")]
    shard: Option<Shard>,
    /// Runs each case on these SM versions, not on one that its name picks.
    #[arg(long, value_name = "N", value_delimiter = ',')]
    sm: Vec<Sm>,
    /// Runs each case with these layouts, not with one that its name picks.
    #[arg(long, value_delimiter = ',')]
    layout: Vec<Style>,
    /// The register budget, with 0 for the compiler's own choice. If left out, the name picks.
    #[arg(long, value_name = "N")]
    max_regs: Option<u32>,
    /// Vets the cases: holds lavapipe against itself, before and after `spirv-opt -O`.
    #[arg(long, overrides_with = "vet")]
    vet: bool,
    /// Names each case as it starts.
    #[arg(long)]
    verbose: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
enum Suite {
    /// The tests of each feature, in `crates/conformance/shaders`.
    Features,
    /// Seeded random GLSL programs.
    Generated,
    /// The shaders of the corpus that `crates/conformance/corpus.txt` gives inputs.
    Corpus,
    /// Each test of a feature in one of its two forms, a few generated programs, and planted faults.
    Quick,
    /// Other files: `.spv`, or tests in the form of those of the features.
    Files,
}

/// Where the outside tools and shaders are.
pub struct Places<'a> {
    /// Holds `bin/glslang` and its libraries.
    pub shader_tools: PathBuf,
    /// The Vulkan loader, which the environment has pointed at lavapipe.
    pub loader: PathBuf,
    /// Fetches the corpus.
    pub corpus: &'a dyn Fn() -> Result<PathBuf>,
    /// Where the files of a failed case go.
    pub evidence: PathBuf,
}

fn parse_range(text: &str) -> Result<Range<u64>> {
    let (first, end) = text.split_once("..").unwrap_or((text, ""));
    Ok(first.parse()?..if end.is_empty() {
        first.parse::<u64>()?.saturating_add(1)
    } else {
        end.parse()?
    })
}

pub fn run(args: &Args, places: Places) -> Result<()> {
    let mut cases = match args.suite {
        Suite::Features => cases::features()?,
        Suite::Generated => args.seeds.clone().map(generate::case).collect(),
        Suite::Files => cases::files(&args.filters)?,
        Suite::Corpus => cases::corpus(&(places.corpus)()?)?,
        Suite::Quick => {
            cases::features()?.into_iter().chain(QUICK_SEEDS.map(generate::case)).collect()
        }
    };
    let takes_all = args.filters.is_empty() || args.suite == Suite::Files;
    cases.retain(|case| takes_all || args.filters.iter().any(|it| case.name.contains(it)));
    cases.iter_mut().for_each(|case| case.directives.extend([" ", &args.with]));
    let cases = args.shard.unwrap_or_default().take(cases);
    ensure!(!cases.is_empty(), "there is no such case");
    let toolchain = Toolchain::open(&places.shader_tools)?;
    let judge = Judge { toolchain, loader: places.loader, evidence: places.evidence };
    args.check_all(&judge, &cases)?;
    if args.suite == Suite::Quick { args.check_planted(&judge) } else { Ok(()) }
}

impl Args {
    /// The seeds, if the cases are just their generated programs.
    pub fn whole_seeds(&self) -> Option<Range<u64>> {
        let is_whole =
            self.suite == Suite::Generated && self.filters.is_empty() && self.shard.is_none();
        is_whole.then(|| self.seeds.clone())
    }

    fn check_all(&self, judge: &Judge, cases: &[Case]) -> Result<()> {
        let subject = if self.vet { Subject::Lavapipe } else { Subject::Sassafras };
        let (failures, [passed, bytes]) = (Failures::default(), [0, 0].map(AtomicUsize::new));
        for (done, chunk) in (0..).step_by(PROGRESS_STEP).zip(cases.chunks(PROGRESS_STEP)) {
            if done > 0 {
                println!(
                    "{} of {done} passed; the next is {}",
                    passed.load(Relaxed),
                    chunk[0].name
                );
            }
            chunk.iter().par_bridge().for_each(|case| {
                if self.verbose {
                    println!("{}", case.name);
                }
                let verdict = catch_panic(|| judge.check(case, subject, &self.settings(case)));
                if let Some(compared) = failures.note(&case.name, verdict) {
                    passed.fetch_add(1, Relaxed);
                    bytes.fetch_add(compared, Relaxed);
                }
            });
        }
        let (passed, bytes, verdict) = (passed.into_inner(), bytes.into_inner(), failures.report());
        println!(
            "{passed} of {} cases passed, with {bytes} bytes of results compared.",
            cases.len()
        );
        verdict.map_err(|error| error.context(format!("see {}", judge.evidence.display())))?;
        ensure!(bytes > 0, "nothing was compared");
        Ok(())
    }

    /// The comparison must notice when our compiler is given another program.
    fn check_planted(&self, judge: &Judge) -> Result<()> {
        let mut cases = cases::features()?;
        cases.retain(|case| case.name.contains("/planted"));
        ensure!(!cases.is_empty(), "there is no case to plant a fault in");
        for case in &cases {
            let settings = [self.settings(case).concat(), Vec::new()];
            let error =
                judge.check(case, Subject::Planted, &settings).err().map(|it| format!("{it:#}"));
            ensure!(
                error.is_some_and(|it| it.contains("results differ")),
                "the fault in {} was missed",
                case.name
            );
        }
        println!("All {} planted faults were caught.", cases.len());
        Ok(())
    }

    /// The settings for a case before and after `spirv-opt -O`.
    fn settings(&self, case: &Case) -> [Vec<Setting>; 2] {
        [0, 1].map(|form| {
            let lot = case.lot() + form;
            let pick = |count: usize, shift: u32| ((case.lot() >> shift) + form) as usize % count;
            let sms =
                if self.sm.is_empty() { &Sm::ALL[pick(Sm::ALL.len(), 0)..][..1] } else { &self.sm };
            let styles = [Style::Default, Style::Memory, Style::Banks];
            let styles =
                if self.layout.is_empty() { &styles[pick(3, 8)..][..1] } else { &self.layout };
            let max_regs =
                Some(self.max_regs.unwrap_or([0, 24, 0, 32][pick(4, 24)])).filter(|&it| it > 0);
            let is_wanted = self.suite != Suite::Quick
                || self.vet
                || pick(2, 32) == 0
                || form == 0 && case.directives.contains("unoptimised");
            let each = sms.iter().flat_map(|&sm| {
                styles.iter().map(move |&style| Setting { sm, style, max_regs, order: lot })
            });
            each.filter(|_| is_wanted).collect()
        })
    }
}
