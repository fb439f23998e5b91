//! Runs one warp, an instruction at a time.

use sassafras_isa::{INSTRUCTION_BYTES, Instruction};
use sassafras_sm::Pipe;
use sassafras_workload::{Textures, Workload};

use crate::exec::Step;
use crate::fault::{Checked, Problem, fail};
use crate::memory::Bytes;
use crate::paths::{Flow, Paths};
use crate::registers::Registers;
use crate::row::{Lanes, Row};
use crate::timing::{Clock, Footprint, Issue};
use crate::{Counts, Fault, FaultKind, Options, Program, Sightings, Site, Usage};

/// What stays the same during a run.
pub struct Launch<'a> {
    pub program: &'a Program<'a>,
    pub workload: &'a Workload,
    pub options: &'a Options,
    pub code: Vec<(Instruction, Pipe)>,
    pub banks: Vec<Bytes>,
    /// Threads along each axis of a workgroup.
    pub workgroup_size: [u32; 3],
}

/// What the warps of a run change.
pub struct Device {
    pub buffers: Vec<Vec<u8>>,
    pub textures: Textures,
    /// The shared memory of the workgroup that is running.
    pub shared: Bytes,
    pub counts: Counts,
    pub profile: Vec<Usage>,
    pub distances: Sightings,
}

/// What the lanes of a warp hold.
pub struct Threads {
    pub workgroup: [u32; 3],
    /// The warp's number in its workgroup.
    pub warp: u32,
    pub registers: Registers,
    /// The local memory of each lane in turn.
    pub local: Bytes,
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

impl Warp {
    /// Runs one instruction. Returns whether there was a path that could.
    pub fn step(&mut self, launch: &Launch, device: &mut Device) -> Result<bool, Fault> {
        let Some(path) = self.paths.current() else { return Ok(false) };
        let index = path.at;
        self.issue(index, launch, device).map_err(|problem| self.fault(launch, index, *problem))?;
        Ok(true)
    }

    fn issue(&mut self, index: usize, launch: &Launch, device: &mut Device) -> Checked {
        let (instruction, pipe) = &launch.code[index];
        let alive = self.paths.alive();
        let path = self.paths.current().expect("the caller found a path to run");
        let path_lanes = path.lanes;
        let mut step = Step {
            launch,
            device,
            threads: &mut self.threads,
            index,
            instruction,
            pipe: *pipe,
            alive,
            path: path_lanes,
            lanes: path_lanes,
            undecided: 0,
            footprint: Footprint::default(),
        };
        let (moving, flow) = step.execute()?;
        let Step { footprint, lanes, .. } = step;

        let sm = launch.program.sm;
        let footprint = &footprint;
        let issue =
            Issue { sm, index, instruction, pipe: *pipe, path: path_lanes, lanes, footprint };
        let sightings = launch.options.record_distances.then_some(&mut device.distances);
        path.timeline.issue(&issue, sightings)?;
        self.clock.issue(&issue);
        device.counts.issued[instruction.opcode as usize] += 1;
        device.profile[index].issued += 1;

        if let Flow::Exit = flow {
            self.threads.finish(&launch.program.stage, moving, &path.timeline)?;
        }
        if matches!(flow, Flow::Jump(target) if target == index) && moving != 0 {
            return fail(FaultKind::Hang, moving, "the branch goes to itself");
        }
        let goes_on = moving != path_lanes
            || !matches!(flow, Flow::Exit | Flow::Jump(_) | Flow::JumpFirst(_));
        if goes_on && index + 1 == launch.code.len() {
            return fail(FaultKind::Illegal, path_lanes, "the code ends before an EXIT");
        }
        self.paths.advance(moving, flow, launch.options.order);
        if *pipe == Pipe::Control {
            self.paths.reconverge(&mut self.threads.registers);
        }
        Ok(())
    }

    /// Says where `problem` happened.
    pub fn fault(&self, launch: &Launch, index: usize, problem: Problem) -> Fault {
        let text = |index: usize| launch.code[index].0.display(launch.program.sm).to_string();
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
