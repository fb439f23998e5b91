//! `bench simulator`: llama.cpp's matrix-vector shaders, on the simulator and on lavapipe.

use std::env;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use nix::time::ClockId;
use regex_lite::Regex;
use sassafras_conformance::{Race, Racer};
use sassafras_sm::Sm;

use crate::corpus::{self, Entry};
use crate::lavapipe::{self, Use};

/// The length of the vector, and of each row of the matrix.
const COLUMNS: usize = 2048;
/// Each takes as many rows as its shader says.
const WORKGROUPS: usize = 256;

#[derive(clap::Args)]
pub struct Args {
    /// Takes only the shaders whose names contain one of these.
    filters: Vec<String>,
    /// Each side is charged its least time of so many runs.
    #[arg(long, default_value_t = 5, value_parser = clap::value_parser!(u32).range(1..))]
    runs: u32,
}

pub fn run(sm: Sm, args: &Args) -> Result<()> {
    let Some(places) = lavapipe::enter(&env::args_os().skip(1).collect::<Vec<_>>(), Use::Timing)?
    else {
        return Ok(());
    };
    // The others take more buffers, or another block of push constants.
    let plain = Regex::new(r"^ggml/mul_mat_vec_(\w+?)_(f32|q8_1)_f32_subgroup(_no_shmem)?\.n\d$")?;
    let cpu_time = || Ok(ClockId::CLOCK_PROCESS_CPUTIME_ID.now()?.into());
    let (racer, mut races) = (Racer::new(&places, sm, args.runs, cpu_time)?, Vec::new());
    println!(
        "{sm}, milliseconds for one dispatch of {WORKGROUPS} workgroups on rows of {COLUMNS}\n"
    );
    print_row(["", "lavapipe", "fast", "ratio", "strict", "ratio", "wall ratio"]);
    for Entry { name, path } in corpus::entries(&args.filters)? {
        let Some(parts) = plain.captures(&name).filter(|it| !it[1].starts_with("id_")) else {
            continue;
        };
        // Lavapipe's subgroups have 8 lanes, so it leaves out part of a sum that needs 32.
        let sums_alike = parts.get(3).is_none();
        let race = racer.race(&path, &directives(&parts[1], &parts[2]), sums_alike);
        let race = race.with_context(|| name.clone())?;
        let time = |time: Duration| format!("{:.2}", 1e3 * time.as_secs_f64());
        let [fast, strict, wall] = ratios(&race).map(|ratio| format!("{ratio:.2}"));
        let [peer, fast_time, strict_time] =
            [race.lavapipe, race.fast, race.strict].map(|it| time(it.cpu));
        let short = name.trim_start_matches("ggml/mul_mat_vec_");
        print_row([short, &peer, &fast_time, &fast, &strict_time, &strict, &wall]);
        races.push(race);
    }
    ensure!(!races.is_empty(), "none of those is a matrix-vector shader");
    print_summary(&races);
    Ok(())
}

/// The inputs for a matrix and a vector of these types of ggml's.
fn directives(matrix: &str, vector: &str) -> String {
    let (weights_in_a_block, most_rows) = match matrix {
        "f32" | "f16" => (1, 2),
        // They are declared as integers. These are the numbers from 0.5 to 4.
        "bf16" => return directives("f16", vector) + " $#0=16128..16512",
        // A block's first byte is an exponent.
        "mxfp4" => return directives("q4_0", vector) + " $#0=118..132",
        // Its scales are below 0x7f.
        "nvfp4" => return directives("q4_0", vector) + " $#0=0..127",
        "iq4_nl" => (32, 4),
        _ if matrix.starts_with("iq") || matrix.ends_with("_k") => (256, 4),
        _ => (32, 4),
    };
    let (rows, vectors) = (most_rows * WORKGROUPS, 8);
    let vector_length = vectors * COLUMNS / if vector == "q8_1" { 32 } else { 1 };
    let strides =
        format!("{COLUMNS},{COLUMNS},{COLUMNS},{rows},{},{COLUMNS},{rows}", rows * COLUMNS);
    format!(
        "$push={strides},0,0,1,1,1,1 groups={WORKGROUPS} len.#0={} len.#1={vector_length} len.#2={} \
         $float=-1..1/0.25 ~=abs:0.5+rel:1e-3",
        rows * COLUMNS / weights_in_a_block,
        vectors * rows,
    )
}

/// Over lavapipe's: the CPU time of each mode, and the wall time of the fast one.
fn ratios(race: &Race) -> [f64; 3] {
    let Race { lavapipe, fast, strict, .. } = race;
    [(fast.cpu, lavapipe.cpu), (strict.cpu, lavapipe.cpu), (fast.wall, lavapipe.wall)]
        .map(|(ours, theirs)| ours.div_duration_f64(theirs))
}

fn print_summary(races: &[Race]) {
    let column = |at: usize| races.iter().map(move |race| ratios(race)[at]);
    let mean = |at| (column(at).map(f64::ln).sum::<f64>() / races.len() as f64).exp();
    let worst = |at| column(at).fold(0.0, f64::max);
    for (name, figure) in [("geometric mean", &mean as &dyn Fn(usize) -> f64), ("worst", &worst)] {
        let [fast, strict, wall] = [0, 1, 2].map(|at| format!("{:.2}", figure(at)));
        print_row([name, "", "", &fast, "", &strict, &wall]);
    }
    println!("\n{} shaders. Times are CPU time over all threads.", races.len());
}

fn print_row([name, peer, fast, fast_ratio, strict, strict_ratio, wall]: [&str; 7]) {
    println!(
        "{name:<40} {peer:>9} {fast:>8} {fast_ratio:>6} {strict:>8} {strict_ratio:>6} {wall:>11}"
    );
}
