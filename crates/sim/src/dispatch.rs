//! Runs a grid on memory that outlasts it, and spreads its workgroups over threads.
//!
//! Workgroups start in order, so one that waits for an earlier one is never stuck. Of those that
//! fault, the first in that order is reported.

use std::num::NonZero;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64};
use std::{panic, thread};

use sassafras_workload::{MAX_STATE_BYTES, Work};

use crate::warp::Launch;
use crate::workgroup::Workgroup;
use crate::{Banks, Fault, Kernel, Memory, Options, Stage};

/// Starting and joining a thread takes about as long as this many instructions.
const INSTRUCTIONS_WORTH_A_THREAD: u64 = 10_000;

/// The workgroups that have not started.
struct Queue {
    grid: [u64; 3],
    next: AtomicU64,
    is_stopped: AtomicBool,
}

/// A fault, after the position of its workgroup.
type Failure = (u64, Fault);

impl Queue {
    fn len(&self) -> u64 {
        self.grid.into_iter().fold(1, u64::saturating_mul)
    }

    /// Runs the next workgroup, if there is one, and gives the instructions that it took.
    fn run_next(&self, workgroup: &mut Workgroup) -> Result<Option<u64>, Failure> {
        let stop = self.is_stopped.load(Relaxed);
        let position = (!stop).then(|| self.next.fetch_add(1, Relaxed));
        let Some(position) = position.filter(|&it| it < self.len()) else { return Ok(None) };
        let [width, height, _] = self.grid;
        let id = [position % width, position / width % height, position / width / height];
        let steps = workgroup.run(id.map(|it| it as u32), workgroup.launch.kernel.threads());
        steps.map(Some).map_err(|fault| {
            self.is_stopped.store(true, Relaxed);
            (position, fault)
        })
    }

    fn drain(&self, mut workgroup: Workgroup) -> Result<(), Failure> {
        while self.run_next(&mut workgroup)?.is_some() {}
        Ok(())
    }
}

impl Kernel {
    /// Runs a compute kernel to its end on up to `threads` threads. `banks` are [`Self::banks`] of `grid`.
    pub fn dispatch(
        &self,
        grid: [u32; 3],
        banks: &Banks,
        memory: &Memory,
        step_limit: u64,
        threads: NonZero<usize>,
    ) -> Result<(), Fault> {
        if !matches!(self.stage, Stage::Compute { .. }) {
            return Err(Fault::launch("only a compute shader runs on a grid"));
        }
        let options = &Options { mode: self.mode, step_limit, ..Options::default() };
        let launch = &Launch { kernel: self, memory, banks, work: &Work::Grid(grid), options };
        let queue = &Queue { grid: grid.map(u64::from), next: 0.into(), is_stopped: false.into() };

        // The first workgroup shows how much work there is.
        let mut own = Workgroup::new(launch);
        let Some(steps) = queue.run_next(&mut own).map_err(|(_, fault)| fault)? else {
            return Ok(());
        };
        let rest = queue.len() - 1;
        let shares = (steps.saturating_mul(rest) / INSTRUCTIONS_WORTH_A_THREAD).min(rest);
        let threads = (threads.get() as u64).min(MAX_STATE_BYTES / self.state_bytes());
        thread::scope(|scope| {
            let work = || queue.drain(Workgroup::new(launch));
            let start = |_| thread::Builder::new().spawn_scoped(scope, work).ok();
            let helpers: Vec<_> = (1..shares.min(threads)).map_while(start).collect();
            let own = queue.drain(own);
            let others = helpers.into_iter().map(|helper| helper.join());
            let others = others.map(|it| it.unwrap_or_else(|cause| panic::resume_unwind(cause)));
            let first = others.chain([own]).filter_map(Result::err).min_by_key(|it| it.0);
            first.map_or(Ok(()), |(_, fault)| Err(fault))
        })
    }
}
