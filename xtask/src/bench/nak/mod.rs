//! `bench nak`: the corpus, compiled by sassafras and by NAK. `docs/testing.md` gives the method.
//!
//! Both go from SPIR-V in memory to machine code, one stage at a time, with robust access off and with
//! NVK's way of reaching descriptors. Both are charged the least CPU time of a few runs. NAK's time is
//! that of making the pipeline, so it includes Mesa's SPIR-V reader and optimiser, as ours does ours.

mod baseline;
mod chart;
mod driver;
mod figures;
mod listings;
mod measure;
mod ours;
mod tables;

use std::cmp::Reverse;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use anyhow::{Context, Result};
use clap::ValueEnum;
use nix::time::ClockId;
use rayon::prelude::*;
use sassafras::Sm;
use sassafras_conformance::{Failures, catch_panic};
use serde::{Deserialize, Serialize};

use self::driver::Nak;
use self::figures::Figures;
use self::ours::Ours;
use crate::corpus::{self, Entry};

/// What `NAK_DEBUG=spill` holds NAK to, with the reserved registers.
const TIGHT_REGISTERS: u32 = 20;
/// The part of the page that `--publish` replaces lies between these.
const MARKS: [&str; 2] = ["<!-- bench nak -->\n", "<!-- end of bench nak -->"];

#[derive(clap::Args)]
pub struct Args {
    /// Takes only the shaders whose `source/name` contains one of these.
    filters: Vec<String>,
    /// Takes only the default budget, or only that of 20 registers.
    #[arg(long)]
    budget: Option<Budget>,
    /// How often each compiler compiles each shader at the default budget [default: 2, or 1 with --reuse].
    #[arg(long, value_parser = clap::value_parser!(u32).range(1..))]
    runs: Option<u32>,
    /// For tuning: takes NAK's code and times from earlier runs, and leaves out memory and the batch.
    #[arg(long)]
    reuse: bool,
    /// How many of the worst shaders are named for each figure.
    #[arg(long, default_value_t = 10, value_name = "N")]
    worst: usize,
    /// Writes both compilers' figures here, as a line of JSON for each shader, SM and budget.
    #[arg(long, value_name = "FILE")]
    save: Option<PathBuf>,
    /// Shows what has changed on our side since `--save` wrote this file.
    #[arg(long, value_name = "FILE")]
    baseline: Option<PathBuf>,
    /// Only writes both listings of each shader into this folder.
    #[arg(long, value_name = "FOLDER")]
    listings: Option<PathBuf>,
    /// Puts the tables into docs/performance.md, and draws docs/performance.svg.
    #[arg(long, conflicts_with_all = ["filters", "budget", "reuse", "listings"])]
    publish: bool,
    /// Runs only this compiler, on the files that are given in place of filters.
    #[arg(long, hide = true, requires = "budget", value_parser = ["ours", "nak"])]
    serve: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, ValueEnum)]
enum Budget {
    /// Each compiler chooses.
    Free,
    /// 20 registers.
    Tight,
}

impl Budget {
    fn registers(self) -> Option<u32> {
        (self == Self::Tight).then_some(TIGHT_REGISTERS)
    }
}

/// What both compilers are told.
#[derive(Clone, Copy)]
struct Setting {
    sm: Sm,
    budget: Budget,
}

impl Setting {
    /// Makes `xtask` run one compiler alone, on the files that are added.
    fn child<'a>(self, xtask: &'a mut Command, compiler: &str, runs: u32) -> &'a mut Command {
        let budget = format!("--budget={:?}", self.budget).to_lowercase();
        xtask.args(["bench", "nak", "--this-build", "--serve", compiler, &budget]);
        xtask.args([format!("--sm={}", self.sm), format!("--runs={runs}")])
    }
}

/// One shader under one setting.
#[derive(Serialize, Deserialize)]
struct Row {
    shader: String,
    sm: u32,
    budget: Budget,
    nak: Figures,
    /// `None` if we cannot compile it.
    sassafras: Option<Figures>,
}

/// All that was measured for one SM version.
struct Comparison {
    sm: Sm,
    rows: Vec<Row>,
    /// The largest module's name, and the peak memory for it in KiB: ours, then NAK's.
    memory: Option<(String, [u64; 2])>,
    /// Our seconds for all the shaders, on one core and on two.
    batch: Option<[f64; 2]>,
}

pub fn run(sm: Option<Sm>, args: &Args) -> Result<()> {
    if let (Some(compiler), Some(budget)) = (&args.serve, args.budget) {
        let setting = Setting { sm: sm.unwrap_or_default(), budget };
        return match compiler.as_str() {
            "nak" => Nak(setting).serve(args.runs(budget), &args.filters),
            _ => ours::serve(setting, &args.filters),
        };
    }
    let mut entries = corpus::entries(&args.filters)?;
    // NAK's process then meets the largest first, and its peak memory is that shader's alone.
    entries.sort_by_cached_key(|it| Reverse(it.path.metadata().map_or(0, |file| file.len())));
    if let Some(folder) = &args.listings {
        let (sm, budget) = (sm.unwrap_or_default(), args.budget.unwrap_or(Budget::Free));
        return listings::write(Setting { sm, budget }, &entries, folder);
    }
    let baseline = args.baseline.as_deref().map(baseline::read).transpose()?;
    let failures = Failures::default();
    let sms = sm.map_or(vec![Sm::Sm75, Sm::Sm86], |sm| vec![sm]);
    let all = sms.into_iter().map(|sm| compare(sm, args, &entries, &failures));
    let all = all.collect::<Result<Vec<_>>>()?;
    let summary = tables::summary(&all, &driver::version()?, args.reuse);
    println!("{summary}");
    for comparison in &all {
        print!("{}", tables::worst(comparison, args.worst));
    }
    let rows = || all.iter().flat_map(|comparison| &comparison.rows);
    if let Some(baseline) = baseline {
        print!("{}", baseline::changes(&baseline, &all, args.worst));
    }
    if let Some(file) = &args.save {
        let lines = rows().map(|row| Ok(serde_json::to_string(row)? + "\n"));
        fs::write(file, lines.collect::<Result<String>>()?)?;
    }
    if args.publish {
        publish(&summary, all.last().expect("there is an SM"))?;
    }
    failures.report()
}

impl Args {
    /// Times at the tight budget are not shown, so one run is enough.
    fn runs(&self, budget: Budget) -> u32 {
        if budget == Budget::Tight { 1 } else { self.runs.unwrap_or(2 - u32::from(self.reuse)) }
    }
}

fn compare(sm: Sm, args: &Args, entries: &[Entry], failures: &Failures) -> Result<Comparison> {
    let files: Vec<&Path> = entries.iter().map(|entry| entry.path.as_path()).collect();
    let mut comparison = Comparison { sm, rows: Vec::new(), memory: None, batch: None };
    for budget in args.budget.map_or(Budget::value_variants().into(), |budget| vec![budget]) {
        let (setting, runs) = (Setting { sm, budget }, args.runs(budget));
        if args.reuse {
            Nak(setting).compile_new(&files)?;
        } else {
            Nak(setting).compile(runs, &files)?;
        }
        let row = |entry| row(setting, runs, entry, failures);
        // Two compilations at once slow each other down.
        let rows: Result<Vec<_>> = if args.reuse || budget == Budget::Tight {
            entries.par_iter().with_max_len(1).map(row).collect()
        } else {
            entries.iter().map(row).collect()
        };
        comparison.rows.extend(rows?);
        if budget == Budget::Free && !args.reuse {
            let theirs = Nak(setting).record(&fs::read(files[0])?)?.peak_kib;
            let ours = failures.note("peak memory", ours::peak_memory(setting, files[0]));
            comparison.memory = ours.zip(theirs).map(|both| (entries[0].name.clone(), both.into()));
            comparison.batch = failures.note("batch", ours::batch_seconds(setting, runs, &files));
        }
    }
    Ok(comparison)
}

fn row(setting: Setting, runs: u32, entry: &Entry, failures: &Failures) -> Result<Row> {
    let (Setting { sm, budget }, spirv) = (setting, fs::read(&entry.path)?);
    let ours = catch_panic(|| {
        let ours = Ours::new(setting, runs, &spirv)?;
        Ok((ours.figures()?, ours.threads, ours.own_shared_bytes))
    });
    let ours = failures.note(&format!("{} for {sm}, {budget:?}", entry.name), ours);
    let (threads, shared_bytes) = ours.map_or((None, 0), |ours| (ours.1, ours.2));
    let nak = Nak(setting).binary(&spirv, shared_bytes).and_then(|it| it.figures(sm, threads));
    let nak = nak.with_context(|| format!("NAK's code for {}", entry.name))?;
    let sassafras = ours.map(|ours| ours.0);
    Ok(Row { shader: entry.name.clone(), sm: sm.number(), budget, nak, sassafras })
}

fn publish(summary: &str, charted: &Comparison) -> Result<()> {
    let page = crate::root().join("docs/performance.md");
    let text = fs::read_to_string(&page).with_context(|| page.display().to_string())?;
    let [start, end] = MARKS;
    let parts = text.split_once(start).and_then(|(top, rest)| Some((top, rest.split_once(end)?.1)));
    let (top, bottom) = parts.with_context(|| format!("the page lacks the lines {MARKS:?}"))?;
    fs::write(page.with_extension("svg"), chart::draw(charted)?)?;
    Ok(fs::write(&page, [top, start, "\n", summary, end, bottom].concat())?)
}

/// The CPU time of this thread, on which either compiler does all its work.
fn cpu_time() -> Result<Duration> {
    Ok(ClockId::CLOCK_THREAD_CPUTIME_ID.now()?.into())
}

/// The most memory that this process has had resident. `getrusage` would count its parent's too.
fn peak_kib() -> Result<u64> {
    let status = fs::read_to_string("/proc/self/status")?;
    let peak = status.lines().find_map(|line| line.strip_prefix("VmHWM:")).context("no VmHWM")?;
    Ok(peak.trim_end_matches("kB").trim().parse()?)
}
