//! `bench regalloc2`: the allocator beside Cranelift's, on seeded scalar programs.
//!
//! Both get the same instructions, blocks and registers, and each result must pass its own side's
//! checker. Neither is told of branch weights or of values that can be recomputed. Every word that an
//! inserted instruction moves counts once, times the frequency of its block, and a swap counts as three
//! moves. The time is that of allocation alone, analyses included.

mod peer;
mod program;

use std::ops::AddAssign;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use sassafras_ir::analysis::{Flow, Frequencies};
use sassafras_ir::{Op, Operand, Problem, Shader, verify};
use sassafras_regalloc::{Allocator, Budget, Techniques, check};
use sassafras_sm::{RESERVED_GPRS, RegFile, Sm};

use self::peer::Peer;
use super::{BUDGETS, both, change, least_time};

const TIMED_RUNS: usize = 3;

/// What an allocator added to programs, weighted by frequency, and how long it took.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
struct Cost {
    moves: f64,
    spills: f64,
    reloads: f64,
    time: Duration,
}

pub fn run(sm: Sm, programs: u64) -> Result<()> {
    let programs: Vec<Shader> = (0..programs).map(program::generate).collect();
    let blocks = || programs.iter().flat_map(|program| program.function.blocks.values());
    println!(
        "{} programs with {} blocks and {} instructions; each pair is sassafras, then regalloc2\n",
        programs.len(),
        blocks().count(),
        blocks().map(|block| block.insts.len()).sum::<usize>(),
    );
    print_row([
        "registers",
        "moves",
        "spills",
        "reloads",
        "all three",
        "",
        "time, µs",
        "",
        "fewer",
    ]);
    let (mut overall, mut all_wins) = ([Cost::default(); 2], [0; 2]);
    for gprs in BUDGETS {
        let budget = Budget { sm, gprs, stack_pointer: None, reserved_uniforms: 0 };
        let (mut total, mut wins) = ([Cost::default(); 2], [0; 2]);
        for (seed, program) in programs.iter().enumerate() {
            let pair = measure(program, budget)
                .with_context(|| format!("program {seed} with a budget of {gprs}"))?;
            for side in 0..2 {
                total[side] += pair[side];
                overall[side] += pair[side];
                let is_fewer = u32::from(pair[side].inserted() < pair[1 - side].inserted());
                wins[side] += is_fewer;
                all_wins[side] += is_fewer;
            }
        }
        print_pair(&(gprs - RESERVED_GPRS).to_string(), total, wins);
    }
    print_pair("all", overall, all_wins);
    println!(
        "\nCounts are weighted by frequency. `fewer` counts the programs that each side wins."
    );
    Ok(())
}

fn measure(program: &Shader, budget: Budget) -> Result<[Cost; 2]> {
    verify(program)?;
    let frequencies = Frequencies::new(&program.function, &Flow::new(&program.function));
    let ours = our_cost(program, budget, &frequencies).context("sassafras")?;
    let peer = Peer::new(&program.function, budget.gprs - RESERVED_GPRS, budget.sm);
    Ok([ours, peer.cost(&frequencies).context("regalloc2")?])
}

fn our_cost(program: &Shader, budget: Budget, frequencies: &Frequencies) -> Result<Cost> {
    let mut shader = program.clone();
    let time = least_time(TIMED_RUNS, || {
        shader = program.clone();
        let start = Instant::now();
        allocate(&mut shader, budget)?;
        Ok(start.elapsed())
    })?;
    verify(&shader)?;
    check(std::slice::from_ref(&program.function), &shader, &budget)?;

    let (function, mut cost) = (&shader.function, Cost { time, ..Cost::default() });
    let is_slot = |it: &Operand| it.source.place().is_some_and(|place| place.file == RegFile::Mem);
    for (block, data) in function.blocks.iter() {
        let frequency = frequencies.of(block);
        for inst in &data.insts {
            match inst.op {
                Op::Copy | Op::PackBit(_) | Op::TestBit(_) => {
                    for (to, from) in function.results(inst).iter().zip(function.sources(inst)) {
                        cost.add_move(is_slot(to), is_slot(from), frequency);
                    }
                }
                Op::Swap => cost.moves += 3.0 * frequency,
                _ => {}
            }
        }
    }
    Ok(cost)
}

/// Every step that the compiler runs under a given budget. With no stack pointer, no register is kept
/// back, and slots cannot go to shared memory.
fn allocate(shader: &mut Shader, budget: Budget) -> Result<(), Problem> {
    let mut allocator = Allocator::new(budget);
    allocator.techniques = Techniques::all();
    allocator.constrain(shader);
    allocator.spill(shader)?;
    allocator.second_chance(shader);
    allocator.assign(shader)?;
    allocator.widen_spills(shader);
    allocator.place_slots(shader);
    Ok(())
}

impl Cost {
    fn add_move(&mut self, to_slot: bool, from_slot: bool, frequency: f64) {
        self.spills += f64::from(to_slot) * frequency;
        self.reloads += f64::from(from_slot) * frequency;
        self.moves += f64::from(!to_slot && !from_slot) * frequency;
    }

    fn inserted(self) -> f64 {
        self.moves + self.spills + self.reloads
    }
}

impl AddAssign for Cost {
    fn add_assign(&mut self, other: Self) {
        self.moves += other.moves;
        self.spills += other.spills;
        self.reloads += other.reloads;
        self.time += other.time;
    }
}

fn print_pair(name: &str, pair: [Cost; 2], [our_wins, their_wins]: [u32; 2]) {
    let show = |figure: fn(Cost) -> f64| both(pair.map(|cost| format!("{:.0}", figure(cost))));
    let compare = |figure: fn(Cost) -> f64| change(figure(pair[1]), figure(pair[0]));
    let micros = |cost: Cost| cost.time.as_secs_f64() * 1e6;
    print_row([
        name,
        &show(|cost| cost.moves),
        &show(|cost| cost.spills),
        &show(|cost| cost.reloads),
        &show(Cost::inserted),
        &compare(Cost::inserted),
        &show(micros),
        &compare(micros),
        &format!("{our_wins:>3} {their_wins:>3}"),
    ]);
}

fn print_row([name, moves, spills, reloads, all, more, time, longer, wins]: [&str; 9]) {
    println!(
        "{name:<9} {moves:>19} {spills:>19} {reloads:>19} {all:>19} {more:>7} {time:>19} {longer:>7} {wins:>8}"
    );
}
