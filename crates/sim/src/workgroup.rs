//! Runs the warps of a workgroup in turns, and releases them from its barriers.

use crate::fault::Problem;
use crate::paths::{Path, Wait};
use crate::warp::{Device, Launch, Warp};
use crate::{Fault, FaultKind, Order};

/// The longest turn. It is finite so that a warp which spins lets the one it waits for run.
const TURN: u32 = 1 << 14;

/// Runs `warps` until all their lanes have exited.
pub fn run(
    launch: &Launch,
    device: &mut Device,
    warps: &mut [Warp],
    mut random: Option<&mut fastrand::Rng>,
) -> Result<(), Fault> {
    if launch.options.order == Order::FallthroughFirst {
        warps.reverse();
    }
    let mut steps = 0;
    while warps.iter().any(|warp| warp.paths.alive() != 0) {
        let steps_before = steps;
        if let Some(random) = &mut random {
            random.shuffle(warps);
        }
        for warp in &mut *warps {
            let mut turn = TURN;
            if let Some(random) = &mut random {
                warp.paths.shuffle(random);
                // Mostly short turns, and now and then one that leaves the others far behind.
                let longest = 1 << random.u32(1..10);
                turn = random.u32(1..=longest);
            }
            for _ in 0..turn {
                if steps == launch.options.step_limit
                    && let Some(path) = warp.paths.current().cloned()
                {
                    let message = format!("the workgroup still runs after {steps} instructions");
                    return Err(fault_in(launch, warp, &path, FaultKind::Hang, message));
                }
                if !warp.step(launch, device)? {
                    break;
                }
                steps += 1;
            }
        }
        if steps == steps_before {
            release_barrier(launch, warps)?;
        }
    }
    Ok(())
}

/// With every lane waiting or gone, lets them past the barrier that they must all be at.
fn release_barrier(launch: &Launch, warps: &mut [Warp]) -> Result<(), Fault> {
    let mut barrier = None;
    for warp in &*warps {
        let paths = warp.paths.all();
        for path in paths {
            if let Some(awaited) = warp.paths.awaited(path, &warp.threads.registers) {
                let here = paths.iter().filter(|other| other.at == path.at);
                let absent = here.fold(awaited, |absent, other| absent & !other.lanes);
                let message = format!("lanes {absent:#010x} never come to this meeting point");
                return Err(fault_in(launch, warp, path, FaultKind::Deadlock, message));
            }
        }
        let Some(path @ Path { wait: Some(Wait::Workgroup(number)), .. }) = paths.first() else {
            continue;
        };
        if paths.len() > 1 {
            let message = "the lanes of a warp reach a workgroup barrier apart".to_owned();
            return Err(fault_in(launch, warp, path, FaultKind::Divergence, message));
        }
        let first = *barrier.get_or_insert(number);
        if first != number {
            let message = format!("another warp waits at barrier {first}, not {number}");
            return Err(fault_in(launch, warp, path, FaultKind::Deadlock, message));
        }
    }
    warps.iter_mut().for_each(|warp| warp.paths.pass_workgroup_barrier());
    Ok(())
}

fn fault_in(launch: &Launch, warp: &Warp, path: &Path, kind: FaultKind, message: String) -> Fault {
    warp.fault(launch, path.at, Problem { kind, lanes: path.lanes, message, culprit: None })
}
