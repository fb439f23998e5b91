//! `bench runtime`: the compute samples on the simulator's timing model, from sassafras and from ptxas.
//!
//! ptxas gets each sample's unoptimised IR as PTX. Both cubins must give the reference's results.

use std::fs;
use std::path::PathBuf;

use anyhow::{Context, Error, Result, ensure};
use rayon::prelude::*;
use sassafras::{Options, Shader, compile};
use sassafras_isa::{decode_all, listing};
use sassafras_sim::Estimate;
use sassafras_sm::Sm;
use sassafras_testkit::{Sample, ptx};

use super::{both, compute_samples};
use crate::tools::{self, PTXAS};

const COMPILERS: [&str; 2] = ["sassafras", "ptxas"];
/// Those that are measured unless `--sm` names one.
const VERSIONS: [Sm; 3] = [Sm::Sm86, Sm::Sm90, Sm::Sm120];

#[derive(clap::Args)]
pub struct Args {
    /// Takes only the samples whose names contain one of these.
    filters: Vec<String>,
    /// Writes both listings of each sample in this folder. Each instruction has the number of times
    /// that it was issued, and the mean cycles for which stalls and waits held it.
    #[arg(long, value_name = "FOLDER")]
    listings: Option<PathBuf>,
}

/// One compiler's code for one sample.
struct Timed {
    estimate: Estimate,
    instructions: u64,
    registers: u32,
    listing: String,
}

pub fn run(sm: Option<Sm>, args: &Args) -> Result<()> {
    PTXAS.path()?;
    let mut samples = compute_samples();
    let filters = &args.filters;
    samples
        .retain(|sample| filters.is_empty() || filters.iter().any(|it| sample.name.contains(it)));
    ensure!(!samples.is_empty(), "no sample's name contains {}", filters.join(" or "));
    println!("Simulated, not measured on a GPU. Each pair is sassafras, then ptxas.");
    for sm in sm.map_or(VERSIONS.into(), |sm| vec![sm]) {
        let measured =
            samples.par_iter().map(|it| measure(it, sm).context(format!("{} on {sm}", it.name)));
        let pairs: Vec<_> = measured.collect::<Result<_>>()?;
        print_table(sm, &samples, &pairs);
        let Some(folder) = &args.listings else { continue };
        fs::create_dir_all(folder)?;
        for (sample, pair) in samples.iter().zip(&pairs) {
            for (compiler, timed) in COMPILERS.iter().zip(pair) {
                let name = format!("{}.sm{}.{compiler}.sass", sample.name, sm.number());
                fs::write(folder.join(name), &timed.listing)?;
            }
        }
    }
    Ok(())
}

fn measure(sample: &Sample, sm: Sm) -> Result<[Timed; 2]> {
    let ours = compile(&Shader::from_ron(sample.text)?, &Options::new(sm))?.cubin()?;
    let theirs = tools::ptxas(sm, &ptx(&sample.shader, sm, "k", None)?, &[])?;
    Ok([time(&ours, sample).context(COMPILERS[0])?, time(&theirs, sample).context(COMPILERS[1])?])
}

fn time(cubin: &[u8], sample: &Sample) -> Result<Timed> {
    let kernel = sassafras_cubin::read(cubin)?.pop().context("the cubin has no kernel")?;
    let workgroup = kernel.workgroup.context("the kernel states no workgroup size")?;
    let program = sassafras_sim::Program::of_cubin(&kernel, workgroup);
    let (run, estimate) = sassafras_sim::estimate(&program, &sample.workload)?;
    sample.compare(&run.outcome, &sample.expected()).map_err(Error::msg)?;

    let code = decode_all(kernel.sm, &kernel.code)?;
    let plain = listing(kernel.sm, &code);
    let lines = plain.lines().zip(&code).zip(run.profile.iter().zip(&estimate.delays));
    let lines = lines.map(|((line, instruction), (usage, delay))| {
        format!("{:>7} {delay:>7.1}  {} {line}\n", usage.issued, control(instruction.control))
    });
    let loads = estimate.loads.iter().map(|(name, share)| format!(" {name} {:.0}%", 100.0 * share));
    let listing = format!("// busy:{}\n{}", loads.collect::<String>(), lines.collect::<String>());
    Ok(Timed { estimate, instructions: run.counts.instructions(), registers: kernel.gprs, listing })
}

/// The wait mask, the read and write scoreboards, whether the warp yields, and the stall.
fn control(control: sassafras_isa::Control) -> String {
    let [read, write] = [control.read_scoreboard, control.write_scoreboard]
        .map(|scoreboard| scoreboard.map_or("-".into(), |number| number.to_string()));
    let yields = if control.keep_warp { '-' } else { 'Y' };
    format!("{:06b}:{read}:{write}:{yields}:{:<2}", control.wait_mask, control.stall)
}

fn print_table(sm: Sm, samples: &[Sample], pairs: &[[Timed; 2]]) {
    println!();
    print_row([
        &sm.to_string(),
        "cycles",
        "ratio",
        "instructions",
        "registers",
        "warps",
        "busiest",
    ]);
    let ratio = |[ours, theirs]: &[Timed; 2]| ours.estimate.cycles / theirs.estimate.cycles;
    for (sample, pair) in samples.iter().zip(pairs) {
        let narrow =
            |count: fn(&Timed) -> u32| format!("{:>3} {:>3}", count(&pair[0]), count(&pair[1]));
        print_row([
            sample.name,
            &both(pair.each_ref().map(|it| it.estimate.cycles.round())),
            &format!("{:.3}", ratio(pair)),
            &both(pair.each_ref().map(|it| it.instructions)),
            &narrow(|it| it.registers),
            &narrow(|it| it.estimate.resident_warps),
            &pair.each_ref().map(busiest).join(", "),
        ]);
    }
    let mean = (pairs.iter().map(|pair| ratio(pair).ln()).sum::<f64>() / pairs.len() as f64).exp();
    let ratios = pairs.iter().map(ratio).zip(samples);
    let (worst, sample) = ratios.max_by(|a, b| a.0.total_cmp(&b.0)).expect("there are samples");
    println!("{sm}: geometric mean {mean:.3}, worst {worst:.3} ({})", sample.name);
}

fn busiest(timed: &Timed) -> String {
    let most = timed.estimate.loads.iter().max_by(|a, b| a.1.total_cmp(&b.1));
    most.map_or_else(String::new, |(name, share)| format!("{name} {:.0}%", 100.0 * share))
}

fn print_row([name, cycles, ratio, instructions, registers, warps, busiest]: [&str; 7]) {
    println!(
        "{name:<12} {cycles:>19} {ratio:>6} {instructions:>19} {registers:>10} {warps:>8}  {busiest}"
    );
}
