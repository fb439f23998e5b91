//! `bench nak`: the corpus, compiled by sassafras and by NAK in the same run.
//!
//! Both go from SPIR-V in memory to machine code, one stage at a time, with robust access off and with
//! NVK's way of reaching descriptors. Both are charged the least CPU time of a few runs. NAK's time is
//! that of making the pipeline, so it includes Mesa's SPIR-V reader and optimiser, as ours does ours.

mod driver;

use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result};
use nix::time::ClockId;
use sassafras::{Options, Shader, Sm, compile, spirv};
use sassafras_conformance::{Failures, catch_panic, layout_like_nvk};
use serde::{Deserialize, Serialize};

use super::both;
use crate::corpus::{self, Entry, SOURCES};

/// How many of the worst shaders are named.
const WORST: usize = 8;

#[derive(clap::Args)]
pub struct Args {
    /// Takes only the shaders whose `source/name` contains one of these.
    filters: Vec<String>,
    /// How often each compiler compiles each shader.
    #[arg(long, default_value_t = 2, value_parser = clap::value_parser!(u32).range(1..))]
    runs: u32,
    /// Writes both compilers' figures here, as a line of JSON for each shader.
    #[arg(long, value_name = "FILE")]
    save: Option<PathBuf>,
    /// Takes NAK's figures from a file that `--save` wrote. Its times are then not of this run.
    #[arg(long, value_name = "FILE")]
    saved_nak: Option<PathBuf>,
    /// Runs only NAK, on the files that are given in place of filters.
    #[arg(long, hide = true)]
    as_driver: bool,
}

/// What one compiler made of one shader.
#[derive(Clone, Copy, Serialize, Deserialize)]
struct Figures {
    compile_us: u64,
    instructions: u64,
    gprs: u64,
    /// Stores to and loads from spill slots in memory.
    spills: u64,
    local_bytes: u64,
}

#[derive(Serialize, Deserialize)]
struct Row {
    shader: String,
    nak: Figures,
    sassafras: Option<Figures>,
}

/// A shader's name, with our figures and NAK's.
type Pair<'a> = (&'a str, [Figures; 2]);

pub fn run(sm: Sm, args: &Args) -> Result<()> {
    if args.as_driver {
        return driver::serve(args.runs, &args.filters);
    }
    let entries = corpus::entries(&args.filters)?;
    let (version, theirs) = match &args.saved_nak {
        Some(file) => (format!("figures from {}", file.display()), saved(file, &entries)?),
        None => driver::measure(
            sm,
            args.runs,
            &entries.iter().map(|it| it.path.as_path()).collect::<Vec<_>>(),
        )?,
    };
    let failures = Failures::default();
    let rows = entries.iter().zip(theirs).map(|(entry, nak)| {
        let ours = catch_panic(|| measure(sm, args.runs, &entry.path));
        Row { shader: entry.name.clone(), nak, sassafras: failures.note(&entry.name, ours) }
    });
    let rows: Vec<Row> = rows.collect();
    if let Some(file) = &args.save {
        let lines = rows.iter().map(|row| Ok(serde_json::to_string(row)? + "\n"));
        fs::write(file, lines.collect::<Result<String>>()?)?;
    }
    let pairs =
        rows.iter().filter_map(|row| Some((row.shader.as_str(), [row.sassafras?, row.nak])));
    println!("{sm}; each pair is sassafras, then NAK ({version})\n");
    print_tables(&pairs.collect::<Vec<_>>());
    failures.report()
}

fn saved(file: &Path, entries: &[Entry]) -> Result<Vec<Figures>> {
    let text = fs::read_to_string(file).with_context(|| file.display().to_string())?;
    let rows =
        text.lines().map(|line| serde_json::from_str(line).map(|row: Row| (row.shader, row.nak)));
    let rows: HashMap<String, Figures> = rows.collect::<Result<_, _>>()?;
    let find = |it: &Entry| {
        rows.get(&it.name).copied().with_context(|| format!("{} was not saved", it.name))
    };
    entries.iter().map(find).collect()
}

fn cpu_time() -> Result<Duration> {
    Ok(ClockId::CLOCK_PROCESS_CPUTIME_ID.now()?.into())
}

fn measure(sm: Sm, runs: u32, file: &Path) -> Result<Figures> {
    let bytes = fs::read(file)?;
    let reading = spirv::Options::new().layout(layout_like_nvk(&bytes)?);
    let mut stats = Default::default();
    let time = super::least_time(runs as usize, || {
        let start = cpu_time()?;
        stats = *compile(&Shader::from_spirv(&bytes, &reading)?, &Options::new(sm))?.stats();
        Ok(cpu_time()? - start)
    })?;
    Ok(Figures {
        compile_us: time.as_micros() as u64,
        instructions: stats.instructions.into(),
        gprs: stats.gprs.into(),
        spills: (stats.spill_stores + stats.spill_loads).into(),
        local_bytes: stats.local_bytes.into(),
    })
}

fn print_tables(pairs: &[Pair]) {
    print_row([
        "source",
        "shaders",
        "CPU time, ms",
        "speed-up",
        "instructions",
        "ratio",
        "mean registers",
        "spills",
    ]);
    for source in &SOURCES {
        let from_source =
            pairs.iter().filter(|(name, _)| name.split('/').next() == Some(source.name));
        print_sums(source.name, &from_source.copied().collect::<Vec<_>>());
    }
    print_sums("all", pairs);
    println!(
        "\nSpills are the stores and loads of spill slots in memory. NAK declares at least 24 registers."
    );
    print_worst("Most instructions for each of NAK's", pairs, |figures| figures.instructions);
    print_worst("Most time for each of NAK's microseconds", pairs, |figures| figures.compile_us);
}

fn print_sums(name: &str, pairs: &[Pair]) {
    if pairs.is_empty() {
        return;
    }
    let sums = |figure: fn(&Figures) -> u64| {
        [0, 1].map(|side| pairs.iter().map(|(_, pair)| figure(&pair[side])).sum::<u64>() as f64)
    };
    let (micros, instructions) = (sums(|it| it.compile_us), sums(|it| it.instructions));
    print_row([
        name,
        &pairs.len().to_string(),
        &both(micros.map(|sum| format!("{:.1}", sum / 1e3))),
        &format!("{:.1}", micros[1] / micros[0]),
        &both(instructions),
        &format!("{:.2}", instructions[0] / instructions[1]),
        &both(sums(|it| it.gprs).map(|sum| format!("{:.1}", sum / pairs.len() as f64))),
        &both(sums(|it| it.spills)),
    ]);
}

fn print_worst(title: &str, pairs: &[Pair], figure: fn(&Figures) -> u64) {
    let ratio = |[ours, theirs]: &[Figures; 2]| figure(ours) as f64 / figure(theirs).max(1) as f64;
    let mut pairs = pairs.to_vec();
    pairs.sort_by(|one, other| ratio(&other.1).total_cmp(&ratio(&one.1)));
    println!("\n{title}:");
    for (name, pair) in pairs.iter().take(WORST) {
        println!("{:>6.2} {} {name}", ratio(pair), both(pair.each_ref().map(figure)));
    }
}

fn print_row([name, count, time, speed_up, instructions, ratio, registers, spills]: [&str; 8]) {
    println!(
        "{name:<12} {count:>7} {time:>19} {speed_up:>9} {instructions:>19} {ratio:>6} {registers:>19} {spills:>19}"
    );
}
