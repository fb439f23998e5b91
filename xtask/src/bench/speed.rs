//! `bench speed`: each compute sample, compiled by sassafras and by ptxas in the same run.
//!
//! Both start from text and end with a cubin, and both are charged user and system CPU time. ptxas
//! gets one file of renamed copies, which spreads its start-up over them. All other figures come from
//! the two cubins, under one rule.

use std::hint::black_box;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use nix::sys::resource::{UsageWho, getrusage};
use nix::sys::time::TimeValLike;
use sassafras::{Options, Shader, compile};
use sassafras_isa::{Opcode, Operand, decode_all};
use sassafras_sm::Sm;
use sassafras_testkit::{Sample, ptx_copies};

use super::{both, compute_samples};
use crate::tools::{self, PTXAS};

/// The kernels in the file that ptxas is timed on.
const COPIES: u32 = 100;
/// Our compiler runs in batches of [`COPIES`] for at least this long, since CPU clocks can be coarse.
const LEAST_TIME: Duration = Duration::from_millis(250);

#[derive(clap::Args)]
pub struct Args {
    /// The register budget of both compilers. ptxas takes none below 24.
    #[arg(long, value_parser = clap::value_parser!(u32).range(24..=255))]
    max_regs: Option<u32>,
}

/// What one compiler made of one sample.
struct Figures {
    micros: f64,
    instructions: usize,
    registers: u32,
    /// Loads and stores of local memory.
    spills: usize,
}

pub fn run(sm: Sm, args: &Args) -> Result<()> {
    PTXAS.path()?;
    let budget =
        args.max_regs.map_or("default budget".into(), |count| format!("{count} registers"));
    println!("{sm}, {budget}; each pair is sassafras, then ptxas\n");
    print_row(["sample", "CPU time, µs", "speed-up", "instructions", "registers", "spills"]);
    let mut rows = Vec::new();
    for sample in &compute_samples() {
        let pair = measure(sample, sm, args).with_context(|| sample.name)?;
        let [ours, theirs] = &pair;
        print_row([
            sample.name,
            &both(pair.each_ref().map(|figures| format!("{:.0}", figures.micros))),
            &format!("{:.1}", theirs.micros / ours.micros),
            &both([ours.instructions, theirs.instructions]),
            &both([ours.registers, theirs.registers]),
            &both([ours.spills, theirs.spills]),
        ]);
        rows.push(pair);
    }
    print_summary(&rows);
    Ok(())
}

fn measure(sample: &Sample, sm: Sm, args: &Args) -> Result<[Figures; 2]> {
    let options = Options::new(sm).max_regs(args.max_regs);
    let ours = || compile(&Shader::from_ron(black_box(sample.text))?, &options)?.cubin();
    let (start, mut runs) = (cpu_time(UsageWho::RUSAGE_SELF)?, 0);
    let our_time = loop {
        (0..COPIES).try_for_each(|_| ours().map(|cubin| _ = black_box(cubin)))?;
        runs += COPIES;
        let elapsed = cpu_time(UsageWho::RUSAGE_SELF)? - start;
        if elapsed >= LEAST_TIME {
            break elapsed / runs;
        }
    };

    let names: Vec<_> = (0..COPIES).map(|copy| format!("{}_{copy}", sample.name)).collect();
    let ptx = ptx_copies(&sample.shader, sm, &names, args.max_regs)?;
    let start = cpu_time(UsageWho::RUSAGE_CHILDREN)?;
    let theirs = tools::ptxas(sm, &ptx, &[])?;
    let their_time = (cpu_time(UsageWho::RUSAGE_CHILDREN)? - start) / COPIES;
    Ok([figures(&ours()?, 1, our_time)?, figures(&theirs, COPIES, their_time)?])
}

fn cpu_time(who: UsageWho) -> Result<Duration> {
    let usage = getrusage(who)?;
    let micros = (usage.user_time() + usage.system_time()).num_microseconds();
    Ok(Duration::from_micros(micros.try_into()?))
}

/// Counts the first kernel's instructions up to its padding: a branch to itself, and then `NOP`s.
fn figures(cubin: &[u8], copies: u32, time: Duration) -> Result<Figures> {
    let kernels = sassafras_cubin::read(cubin)?;
    ensure!(kernels.len() == copies as usize, "{} kernels, not {copies}", kernels.len());
    let code = decode_all(kernels[0].sm, &kernels[0].code)?;
    let last = code
        .iter()
        .rposition(|instruction| instruction.opcode != Opcode::Nop)
        .context("no code")?;
    let is_stop =
        code[last].sources.iter().any(|source| source.operand == Operand::Target(last as u32));
    let is_spill = |opcode| matches!(opcode, Opcode::Ldl | Opcode::Stl);
    Ok(Figures {
        micros: time.as_secs_f64() * 1e6,
        instructions: last + usize::from(!is_stop),
        registers: kernels[0].gprs,
        spills: code.iter().filter(|instruction| is_spill(instruction.opcode)).count(),
    })
}

fn print_summary(rows: &[[Figures; 2]]) {
    let means = |figure: fn(&Figures) -> f64| {
        let logs = |side: usize| rows.iter().map(|pair| figure(&pair[side]).ln()).sum::<f64>();
        [0, 1].map(|side| (logs(side) / rows.len() as f64).exp())
    };
    let rounded = |pair: [f64; 2]| both(pair.map(|mean| format!("{mean:.1}")));
    let micros = means(|figures| figures.micros);
    print_row([
        "geometric mean",
        &rounded(micros),
        &format!("{:.1}", micros[1] / micros[0]),
        &rounded(means(|figures| figures.instructions as f64)),
        &rounded(means(|figures| figures.registers.into())),
        "",
    ]);
    println!("\nSpills are the loads and stores of local memory in the code.");
}

fn print_row([name, time, speed_up, instructions, registers, spills]: [&str; 6]) {
    println!("{name:<14} {time:>19} {speed_up:>9} {instructions:>19} {registers:>19} {spills:>19}");
}
