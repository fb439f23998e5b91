//! A static estimate of how long one warp takes.

use sassafras_isa::Instruction;
use sassafras_sm::{SCOREBOARDS, Sm};

/// Cycles until a late instruction has usually read its sources.
const READ_LATENCY: u64 = 12;

/// The cycles to issue each instruction once, in order, with typical waits for scoreboards.
pub fn estimate_cycles(code: &[Instruction], sm: Sm) -> u64 {
    let mut released = [0; SCOREBOARDS];
    let mut now = 0;
    for instruction in code {
        let control = instruction.control;
        let awaited =
            (0..SCOREBOARDS).filter(|scoreboard| control.wait_mask >> scoreboard & 1 == 1);
        now = awaited.map(|scoreboard| released[scoreboard]).fold(now, u64::max);
        let mut set = |scoreboard: u8, latency: u64| {
            let released = &mut released[usize::from(scoreboard)];
            *released = (now + latency).max(*released);
        };
        control.read_scoreboard.into_iter().for_each(|scoreboard| set(scoreboard, READ_LATENCY));
        control.write_scoreboard.into_iter().for_each(|scoreboard| {
            set(scoreboard, sm.typical_latency(instruction.pipe(sm)).into())
        });
        now += u64::from(control.stall);
    }
    now
}
