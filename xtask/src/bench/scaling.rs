//! `bench scaling`: how the time and memory of `compile` grow, one dimension of a shader at a time.
//!
//! Time is the processor's, which other work disturbs least. Memory is the peak of the heap during the
//! call, above what it held before. Counting that slows every allocation a little, so this table has a
//! build of its own.

use std::alloc::System;
use std::hint::black_box;
use std::iter::successors;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use nix::time::ClockId;
use peakmem_alloc::{PeakMemAlloc, PeakMemAllocTrait};
use sassafras::{Options, Shader, compile_observed};
use sassafras_sm::Sm;
use sassafras_testkit::shapes::{SHAPES, Shape};

#[global_allocator]
static HEAP: PeakMemAlloc<System> = PeakMemAlloc::system();

const SMALLEST: usize = 1_000;
const STEP: usize = 10;
/// The most that a step may multiply time or memory by.
const MOST_GROWTH: f64 = 15.0;
/// Fewer than the values that are live in any shape, so that all of the allocator runs.
const BUDGET: u32 = 32;
/// A shared machine has slow spells of a minute or more. So all shaders take turns, for some minutes. A
/// turn compiles until its time is up, and the fastest run of all turns counts.
const TURNS: u32 = 12;
const TURN_TIME: Duration = Duration::from_millis(500);

struct Case {
    shape: &'static Shape,
    size: usize,
    shader: Shader,
    fastest: Figures,
}

#[derive(Clone, Copy)]
struct Figures {
    time: Duration,
    peak_bytes: usize,
    slowest_pass: (Duration, &'static str),
}

pub fn run(sm: Sm, up_to: usize) -> Result<()> {
    let (options, mut cases) = (Options::new(sm).max_regs(BUDGET), cases(up_to)?);
    for turn in 1..=TURNS {
        eprintln!("turn {turn} of {TURNS}");
        cases.iter_mut().try_for_each(|case| take_turn(case, &options))?;
    }
    println!(
        "{sm}, {BUDGET} registers; a step of more than {MOST_GROWTH} times is marked with !\n"
    );
    print_row([
        "",
        "size",
        "instructions",
        "time, ms",
        "times",
        "memory, KiB",
        "times",
        "slowest pass",
    ]);
    cases.chunk_by(|a, b| a.shape.name == b.shape.name).for_each(print_growth);
    Ok(())
}

fn cases(up_to: usize) -> Result<Vec<Case>> {
    let fastest = Figures { time: Duration::MAX, peak_bytes: 0, slowest_pass: Default::default() };
    let lengths = successors(Some(SMALLEST), |about| Some(about * STEP));
    let mut cases = Vec::new();
    for shape in SHAPES {
        for about in lengths.clone().take_while(|&about| about <= up_to) {
            let size = about / shape.instructions_each;
            cases.push(Case {
                shape,
                size,
                shader: Shader::from_ir((shape.build)(size))?,
                fastest,
            });
        }
    }
    Ok(cases)
}

fn print_growth(cases: &[Case]) {
    let mut last: Option<Figures> = None;
    for &Case { shape, size, ref shader, fastest: figures } in cases {
        let blocks = shader.ir().function.blocks.values();
        let instructions: usize = blocks.map(|block| block.insts.len()).sum();
        let growth = |figure: fn(&Figures) -> f64| {
            last.as_ref().map_or(String::new(), |last| {
                let ratio = figure(&figures) / figure(last);
                format!("{ratio:.1}{}", if ratio > MOST_GROWTH { '!' } else { ' ' })
            })
        };
        let (pass_time, pass) = figures.slowest_pass;
        print_row([
            shape.name,
            &size.to_string(),
            &instructions.to_string(),
            &format!("{:.2}", figures.time.as_secs_f64() * 1e3),
            &growth(|figures| figures.time.as_secs_f64()),
            &(figures.peak_bytes >> 10).to_string(),
            &growth(|figures| figures.peak_bytes as f64),
            &format!("{pass}, {:.0}%", 100.0 * pass_time.div_duration_f64(figures.time)),
        ]);
        last = Some(figures);
    }
}

fn take_turn(case: &mut Case, options: &Options) -> Result<()> {
    let start = Instant::now();
    while start.elapsed() < TURN_TIME {
        let figures = measure(&case.shader, options)
            .with_context(|| format!("{} of {}", case.shape.name, case.size))?;
        case.fastest = std::cmp::min_by_key(case.fastest, figures, |it| it.time);
    }
    Ok(())
}

fn measure(shader: &Shader, options: &Options) -> Result<Figures> {
    let now = || {
        let time = ClockId::CLOCK_THREAD_CPUTIME_ID.now();
        Duration::from(time.expect("a thread can read its own clock"))
    };
    let mut slowest_pass = (Duration::ZERO, "");
    HEAP.reset_peak_memory();
    let start = now();
    let mut last = start;
    black_box(compile_observed(shader, options, |progress| {
        let before = std::mem::replace(&mut last, now());
        slowest_pass = slowest_pass.max((last - before, progress.pass()));
    })?);
    Ok(Figures { time: now() - start, peak_bytes: HEAP.get_peak_memory(), slowest_pass })
}

fn print_row([name, size, instructions, time, longer, memory, more, pass]: [&str; 8]) {
    println!(
        "{name:<12} {size:>8} {instructions:>13} {time:>10} {longer:>7} {memory:>12} {more:>7}  {pass}"
    );
}
