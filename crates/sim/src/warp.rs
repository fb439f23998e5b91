//! Runs one warp: a path at a time, from one branch to the next.

use sassafras_isa::{INSTRUCTION_BYTES, Reg};
use sassafras_sm::{Features, Pipe, RegFile, WARP_LANES};
use sassafras_workload::Work;

use crate::exec::{Plan, Step};
use crate::fault::{Checked, Problem, fail};
use crate::memory::Words;
use crate::paths::{Flow, Paths};
use crate::registers::Registers;
use crate::row::{LANES, Lanes, Row, lanes_where};
use crate::speed::Trace;
use crate::timing::{Clock, Footprint, Issue, Timeline};
use crate::{
    Banks, Counts, Fault, FaultKind, Kernel, Memory, Mode, Options, Sightings, Site, Stage, Usage,
};

/// Where ptxas's code keeps, from one warp to the next, whether it has cleared the convergence
/// barriers. Here every warp is the first.
const BARRIERS_CLEARED: Reg = Reg::new(RegFile::UR, 2);

/// What all the workgroups of a run have in common.
pub struct Launch<'a> {
    pub kernel: &'a Kernel,
    pub memory: &'a Memory,
    pub banks: &'a Banks,
    pub work: &'a Work,
    pub options: &'a Options,
}

/// What strict mode counts.
pub struct Tally {
    pub counts: Counts,
    pub profile: Vec<Usage>,
    pub distances: Sightings,
}

/// What all the warps of a workgroup change.
pub struct Common {
    pub shared: Words,
    pub tally: Tally,
    pub trace: Option<Trace>,
    /// Room for the offsets of the access that is under way, and for the words that it loads. On the
    /// stack, the compiler would take these rows apart.
    pub offsets: Row,
    pub loaded: [Row; 4],
}

impl Common {
    pub fn new(kernel: &Kernel) -> Self {
        let counted = if kernel.mode == Mode::Strict { kernel.code.len() } else { 0 };
        let profile = vec![Usage::default(); counted];
        Self {
            shared: Words::new(kernel.shared_bytes, kernel.mode),
            tally: Tally { counts: Counts::ZERO, profile, distances: Sightings::new() },
            trace: None,
            offsets: Row::ZERO,
            loaded: [Row::ZERO; 4],
        }
    }
}

/// What the lanes of a warp hold.
pub struct Threads {
    pub workgroup: [u32; 3],
    /// The warp's number in its workgroup.
    pub warp: u32,
    /// Each lane's position in the workgroup along x, y and z.
    pub positions: [Row; 3],
    pub registers: Registers,
    /// Each word of local memory, for each lane in turn.
    pub local: Words,
    /// Each output word of a vertex or fragment.
    pub outputs: Vec<Row>,
    /// The fragments that cover no sample, or were killed. They run on for the sake of their quads.
    pub helpers: Lanes,
}

pub struct Warp {
    pub threads: Threads,
    pub paths: Paths,
    pub clock: Clock,
}

/// The lowest `count` lanes, or all.
pub fn first_lanes(count: u32) -> Lanes {
    Lanes::MAX >> (WARP_LANES - count.min(WARP_LANES))
}

impl Warp {
    pub fn new(kernel: &Kernel, warp: u32) -> Self {
        let output_words = match &kernel.stage {
            Stage::Compute { .. } => 0,
            Stage::Vertex { outputs } => outputs.iter().map(|&(_, words)| usize::from(words)).sum(),
            Stage::Fragment { outputs, .. } => outputs.len(),
        };
        let [width, height, _] = kernel.workgroup;
        let numbers = Row::from_fn(|lane| warp * WARP_LANES + lane as u32);
        let position =
            |[thread]: [u32; 1]| [thread % width, thread / width % height, thread / width / height];
        let threads = Threads {
            workgroup: [0; 3],
            warp,
            positions: Row::map([&numbers], &position),
            registers: Registers::new(&kernel.layout, kernel.mode),
            local: Words::new(kernel.frame_bytes() * WARP_LANES, kernel.mode),
            outputs: vec![Row::POISON; output_words],
            helpers: 0,
        };
        Self { threads, paths: Paths::default(), clock: Clock::default() }
    }

    /// Starts again, in a workgroup of so many `threads`.
    pub fn reset(&mut self, launch: &Launch, workgroup: [u32; 3], threads: u32) {
        self.paths.start(first_lanes(threads - self.threads.warp * WARP_LANES));
        self.clock = Clock::default();
        let own = &mut self.threads;
        own.workgroup = workgroup;
        own.registers.reset();
        if launch.kernel.sm.has(Features::CLEAR_BARRIERS_AT_START) {
            own.registers[launch.kernel.layout.register(BARRIERS_CLEARED)] = Row::ZERO;
        }
        own.local.reset();
        own.outputs.fill(if launch.kernel.mode == Mode::Strict { Row::POISON } else { Row::ZERO });
        if let Work::Quads(quads) = launch.work {
            let fragments = &quads.as_flattened()[workgroup[0] as usize * LANES..];
            own.helpers = lanes_where(|lane| fragments.get(lane).is_some_and(|it| it.helper));
        }
    }

    /// Runs until every path waits, but for at most `most` instructions. Gives how many ran.
    pub fn run(&mut self, launch: &Launch, common: &mut Common, most: u64) -> Result<u64, Fault> {
        let mut left = most;
        while left > 0
            && let Some(path) = self.paths.current()
        {
            let mut index = path.at;
            let result = self.run_to_branch(launch, common, &mut index, &mut left);
            result.map_err(|problem| self.fault(launch, index, *problem))?;
        }
        Ok(most - left)
    }

    /// Runs the current path from `index`, which is left at the last instruction that it came to.
    fn run_to_branch(
        &mut self,
        launch: &Launch,
        common: &mut Common,
        index: &mut usize,
        left: &mut u64,
    ) -> Checked {
        let (kernel, alive) = (launch.kernel, self.paths.alive());
        let path = self.paths.current().expect("the caller found a path to run");
        let (start, lanes) = (*index, path.lanes);
        let mut step = Step::new(launch, common, &mut self.threads, alive, lanes);
        for (at, plan) in (start..).zip(&kernel.code[start..]).take(*left as usize) {
            (*index, step.index) = (at, at);
            let has_run = plan.execute(&kernel.operations, &mut step)?;
            if kernel.mode == Mode::Strict {
                let footprint = if has_run { plan.footprint() } else { Footprint::NONE };
                observe(&mut step, plan, footprint, &mut path.timeline, &mut self.clock)?;
            }
            if plan.may_branch {
                break;
            }
        }
        let (index, (moving, flow)) = (*index, step.flow);
        *left -= (index + 1 - start) as u64;
        path.at = index;

        if let Flow::Exit = flow {
            self.threads.finish(kernel, moving, &path.timeline)?;
        }
        if matches!(flow, Flow::Jump(target) if target == index) && moving != 0 {
            return fail(FaultKind::Hang, moving, "the branch goes to itself");
        }
        let goes_on =
            moving != lanes || !matches!(flow, Flow::Exit | Flow::Jump(_) | Flow::JumpFirst(_));
        if goes_on && index + 1 == kernel.code.len() {
            return fail(FaultKind::Illegal, lanes, "the code ends before an EXIT");
        }
        self.paths.advance(moving, flow, launch.options.order);
        if kernel.code[index].pipe == Pipe::Control {
            self.paths.reconverge(&mut self.threads.registers);
        }
        Ok(())
    }

    /// Says where `problem` happened.
    pub fn fault(&self, launch: &Launch, index: usize, problem: Problem) -> Fault {
        let kernel = launch.kernel;
        let text = |index: usize| kernel.code[index].instruction.display(kernel.sm).to_string();
        let Problem { kind, lanes, mut message, culprit } = problem;
        if let Some(culprit) = culprit {
            message += &format!(" {:#06x} `{}`", culprit * INSTRUCTION_BYTES, text(culprit));
        }
        let site = Site {
            address: index * INSTRUCTION_BYTES,
            text: text(index),
            workgroup: self.threads.workgroup,
            warp: self.threads.warp,
            lane: lanes.trailing_zeros(),
        };
        Fault { kind, message, site: Some(site) }
    }
}

/// Checks the timing of an instruction that has just run, and counts it.
#[inline(never)]
fn observe(
    step: &mut Step,
    plan: &Plan,
    footprint: &Footprint,
    timeline: &mut Timeline,
    clock: &mut Clock,
) -> Checked {
    let (launch, tally, instruction) = (step.launch, &mut step.common.tally, &plan.instruction);
    let (sm, index, path, lanes) = (launch.kernel.sm, step.index, step.path, step.lanes);
    let Plan { pipe, least_stall, .. } = *plan;
    let issue = Issue { sm, index, instruction, pipe, path, lanes, footprint, least_stall };
    timeline.issue(&issue, launch.options.record_distances.then_some(&mut tally.distances))?;
    clock.issue(&issue);
    tally.counts.issued[instruction.opcode as usize] += 1;
    tally.profile[index].issued += 1;
    if let Some(trace) = &mut step.common.trace {
        trace.issue(step.threads.warp, index, lanes != 0);
    }
    step.threads.registers.forget_temporaries();
    Ok(())
}
