//! Replays traces on one SM, a cycle at a time.
//!
//! In each cycle each scheduler issues one instruction: from the warp that issued last if that is
//! ready, and else from the oldest that is. A warp is ready when its stall has passed, the scoreboards
//! that it waits for are released, and its instruction's pipe has room.

use sassafras_sm::SCOREBOARDS;
use strum::VariantArray;

use super::cache::Cache;
use super::costs::{BARRIER, Cost, JUMP, Port, READ_LATENCY, Request};
use super::partition::Partition;
use super::trace::{Event, Trace};
use crate::Kernel;
use crate::row::each;

const PARTITIONS: usize = 4;
const NEVER: u64 = u64::MAX;

pub struct Totals {
    pub cycles: u64,
    /// The cycles in which each resource was busy, as a mean over the schedulers if each has one.
    pub busy: Vec<(&'static str, f64)>,
    /// For each instruction, the cycles from its warps' previous instructions until it was ready.
    pub delays: Vec<u64>,
}

#[derive(Clone, Default)]
struct Warp<'a> {
    /// What it has still to issue.
    events: &'a [Event],
    /// Which run of the grid it belongs to.
    repeat: u32,
    /// `NEVER` at a barrier, and once it has ended.
    ready_at: u64,
    issued_at: u64,
    /// When each operation on each scoreboard is done, oldest first.
    pending: [Vec<u64>; SCOREBOARDS],
}

impl Warp<'_> {
    /// Sets when the next instruction can issue, which is not before `earliest`.
    fn wait(&mut self, costs: &[Cost], earliest: u64) {
        let Some(next) = self.events.first() else { return self.ready_at = NEVER };
        self.ready_at = earliest;
        for &(mask, left) in &costs[next.index as usize].waits {
            for pending in each(mask.into()).filter(|&number| number < SCOREBOARDS) {
                let awaited = self.pending[pending].len().saturating_sub(left as usize);
                self.ready_at =
                    self.pending[pending].drain(..awaited).fold(self.ready_at, u64::max);
            }
        }
    }
}

struct Machine<'a> {
    trace: &'a Trace,
    costs: &'a [Cost],
    /// Those of each resident workgroup in turn. The warp at `n` belongs to scheduler `n % 4`.
    warps: Vec<Warp<'a>>,
    warps_per_workgroup: usize,
    /// The numbers of the workgroups that have not started, in a grid that repeats.
    waiting: std::ops::Range<usize>,
    partitions: [Partition; PARTITIONS],
    cache: Cache,
    delays: Vec<u64>,
}

/// Runs `count` workgroups, `resident` at a time.
pub fn replay(kernel: &Kernel, trace: &Trace, resident: usize, count: usize) -> Totals {
    let costs: Vec<_> = kernel.code.iter().map(|plan| Cost::new(plan, kernel.sm)).collect();
    let warps_per_workgroup = trace.workgroups[0].len();
    let mut machine = Machine {
        trace,
        costs: &costs,
        warps: vec![Warp::default(); resident * warps_per_workgroup],
        warps_per_workgroup,
        waiting: 0..count,
        partitions: Default::default(),
        cache: Cache::new(kernel.sm, resident as u32 * kernel.shared_bytes),
        delays: vec![0; costs.len()],
    };
    (0..resident).for_each(|place| machine.start_workgroup(place * warps_per_workgroup, 0));
    let mut end = 0;
    loop {
        let wake_times = machine.partitions.iter().map(|partition| partition.wakes_at);
        match wake_times.zip(0..).min().expect("there are schedulers") {
            (NEVER, _) => return machine.totals(end + 1),
            (now, partition) => {
                machine.schedule(partition, now);
                end = now;
            }
        }
    }
}

impl Machine<'_> {
    /// Starts the next workgroup, if there is one, in the warps from `first` on.
    fn start_workgroup(&mut self, first: usize, now: u64) {
        let Some(number) = self.waiting.next() else { return };
        let grid = &self.trace.workgroups;
        for (at, events) in (first..).zip(&grid[number % grid.len()]) {
            let repeat = (number / grid.len()) as u32;
            self.warps[at] = Warp { events, repeat, issued_at: now, ..Warp::default() };
            self.partitions[at % PARTITIONS].warps.push(at);
            self.wake(at, now);
        }
    }

    fn wake(&mut self, warp: usize, earliest: u64) {
        self.warps[warp].wait(self.costs, earliest);
        let partition = &mut self.partitions[warp % PARTITIONS];
        partition.wakes_at = partition.wakes_at.min(earliest.max(partition.reads_until()));
    }

    /// Issues an instruction, or else finds the first cycle in which one might.
    fn schedule(&mut self, number: usize, now: u64) {
        let (partition, mut soonest) = (&self.partitions[number], NEVER);
        for &at in partition.current.iter().chain(&partition.warps) {
            let warp = &self.warps[at];
            let mut ready_at = warp.ready_at;
            if ready_at <= now {
                let cost = &self.costs[warp.events[0].index as usize];
                let cache = cost.request.map_or(0, |request| self.cache.accepts_at(request));
                ready_at = partition.accepts_at(cost).max(cache);
            }
            if ready_at <= now {
                return self.issue(at, now);
            }
            soonest = soonest.min(ready_at);
        }
        self.partitions[number].wakes_at = soonest;
    }

    fn issue(&mut self, at: usize, now: u64) {
        let (event, rest) = self.warps[at].events.split_first().expect("the warp is ready");
        let cost = &self.costs[event.index as usize];
        let turn = self.partitions[at % PARTITIONS].issue(at, cost, now);
        let (read_at, written_at) = self.complete(at, event, turn);

        let (warp, control) = (&mut self.warps[at], cost.control);
        for (scoreboard, done) in
            [(control.read_scoreboard, read_at), (control.write_scoreboard, written_at)]
        {
            scoreboard.into_iter().for_each(|number| warp.pending[usize::from(number)].push(done));
        }
        self.delays[event.index as usize] += warp.ready_at - warp.issued_at;
        (warp.events, warp.issued_at, warp.ready_at) = (rest, now, NEVER);
        match rest.first() {
            Some(next) if !(cost.is_barrier && event.has_run) => {
                // A warp that yields cannot issue in the very next cycle.
                let stall = control.stall.max(if control.keep_warp { 1 } else { 2 });
                let jump = if next.index == event.index + 1 { 0 } else { JUMP };
                warp.wait(self.costs, now + u64::from(stall) + jump);
            }
            _ => self.stop(at, now),
        }
    }

    /// When an instruction that has its `turn` in a port has read its sources, and written its results.
    fn complete(&mut self, warp: usize, event: &Event, turn: u64) -> (u64, u64) {
        let cost = &self.costs[event.index as usize];
        let Some(request) = cost.request.filter(|_| event.has_run) else {
            return (
                turn + READ_LATENCY,
                turn + if event.has_run { cost.latency } else { READ_LATENCY },
            );
        };
        let served = self.cache.pass(turn, cost.least_passes.max(event.passes.into()));
        let owner = match request {
            Request::Local { .. } => !(warp as u32),
            _ => self.warps[warp].repeat,
        };
        let sectors = &self.trace.sectors[event.sectors.start as usize..event.sectors.end as usize];
        let arrivals = sectors.iter().map(|&it| self.cache.access(request, (owner, it), served));
        (served + READ_LATENCY, arrivals.fold(served, u64::max) + cost.latency)
    }

    /// Follows a warp's end, or its arrival at a barrier.
    fn stop(&mut self, at: usize, now: u64) {
        if self.warps[at].events.is_empty() {
            self.partitions[at % PARTITIONS].warps.retain(|&other| other != at);
        }
        let first = at - at % self.warps_per_workgroup;
        let members = first..first + self.warps_per_workgroup;
        if self.warps[members.clone()].iter().all(|warp| warp.events.is_empty()) {
            self.start_workgroup(first, now + 1);
        } else if self.warps[members.clone()].iter().all(|warp| warp.ready_at == NEVER) {
            members.for_each(|member| self.wake(member, now + BARRIER));
        }
    }

    fn totals(self, end: u64) -> Totals {
        let mean = |count: &dyn Fn(&Partition) -> u64| {
            self.partitions.iter().map(count).sum::<u64>() as f64 / PARTITIONS as f64
        };
        let mut busy = vec![
            ("issue", mean(&|partition| partition.issued)),
            ("bank-stalls", mean(&|partition| partition.bank_stalls)),
            ("cache", self.cache.passes as f64),
            ("memory", self.cache.sectors_moved as f64),
        ];
        let load = |&port: &Port| (port.into(), mean(&|it| it.port_cycles[port as usize]));
        busy.extend(Port::VARIANTS.iter().map(load));
        Totals { cycles: end.max(self.cache.idle_at()), busy, delays: self.delays }
    }
}
