//! Runs the warps of a workgroup in turns, and releases them from its barriers.

use sassafras_sm::WARP_LANES;

use crate::fault::Problem;
use crate::paths::{Path, Wait};
use crate::warp::{Common, Launch, Warp};
use crate::{Fault, FaultKind, Order};

/// The longest turn. It is finite so that a warp which spins lets the one it waits for run.
const TURN: u32 = 1 << 14;

/// Room for one workgroup at a time.
pub struct Workgroup<'a> {
    pub launch: &'a Launch<'a>,
    pub common: Common,
    pub warps: Vec<Warp>,
    random: Option<fastrand::Rng>,
}

impl<'a> Workgroup<'a> {
    pub fn new(launch: &'a Launch<'a>) -> Self {
        let numbers = 0..launch.kernel.threads().div_ceil(WARP_LANES);
        let mut warps: Vec<_> = numbers.map(|number| Warp::new(launch.kernel, number)).collect();
        let mut random = None;
        match launch.options.order {
            Order::TakenFirst => {}
            Order::FallthroughFirst => warps.reverse(),
            Order::Seeded(seed) => random = Some(fastrand::Rng::with_seed(seed)),
        }
        Self { launch, common: Common::new(launch.kernel), warps, random }
    }

    /// Runs the first `threads` of the workgroup `id` until all have exited. Gives the instructions
    /// that its warps issued.
    pub fn run(&mut self, id: [u32; 3], threads: u32) -> Result<u64, Fault> {
        self.common.shared.reset();
        self.common.trace.iter_mut().for_each(|trace| trace.start_workgroup(self.warps.len()));
        self.warps.iter_mut().for_each(|warp| warp.reset(self.launch, id, threads));
        let mut steps = 0;
        while self.warps.iter().any(|warp| warp.paths.alive() != 0) {
            let steps_before = steps;
            self.take_turns(&mut steps)?;
            if steps == steps_before {
                release_barrier(self.launch, &mut self.warps)?;
            }
        }
        let cycles = &mut self.common.tally.counts.cycles;
        *cycles = self.warps.iter().map(|warp| warp.clock.now).fold(*cycles, u64::max);
        Ok(steps)
    }

    fn take_turns(&mut self, steps: &mut u64) -> Result<(), Fault> {
        let (launch, limit) = (self.launch, self.launch.options.step_limit);
        if let Some(random) = &mut self.random {
            random.shuffle(&mut self.warps);
        }
        for warp in &mut self.warps {
            let mut turn = TURN;
            if let Some(random) = &mut self.random {
                warp.paths.shuffle(random);
                // Mostly short turns, and now and then one that leaves the others far behind.
                let longest = 1 << random.u32(1..10);
                turn = random.u32(1..=longest);
            }
            *steps += warp.run(launch, &mut self.common, u64::from(turn).min(limit - *steps))?;
            if *steps == limit
                && let Some(path) = warp.paths.current().cloned()
            {
                let message = format!("the workgroup still runs after {steps} instructions");
                return Err(fault_in(launch, warp, &path, FaultKind::Hang, message));
            }
        }
        Ok(())
    }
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
