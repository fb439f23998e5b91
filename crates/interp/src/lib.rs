//! Runs portable IR: the reference meaning of a shader.
//!
//! Internal to sassafras. It knows nothing of the back end.
//!
//! Invocations run in warps of 32 lanes, which part and meet as `sassafras_ir::analysis::Loops`
//! defines. The lanes that call a function together return together. Workgroups run one after the
//! other, and their warps in turn from barrier to barrier.
//!
//! An undefined value comes from `Undef`, unwritten local or shared memory, a division by zero, or a
//! lane that is not running. It spreads through all but the unselected side of a select, and is a
//! [`Fault`] where it decides an address, a branch or a guard, or reaches global memory, an image or an
//! output. A `Bool` that decides an `And` or an `Or` by itself stops it too.

mod access;
mod execute;
mod fault;
mod fit;
mod image;
mod interface;
mod memory;
mod races;
mod warp;

pub use fault::{Cause, Fault, Site};
use sassafras_ir::analysis::Flow;
use sassafras_ir::{Form, Function, IdSet, Problem, Shader, Value, verify};
use sassafras_workload::{Allowance, Outcome, Work, Workload, check_state};

use crate::memory::Memory;
use crate::races::Races;
use crate::warp::{Group, LANES, Warp};

/// How strict a run is.
#[derive(Clone, Copy, Debug)]
pub struct Options {
    /// How many instructions the warps of one workgroup may run before that counts as a hang. The whole
    /// run has an [`Allowance`] too.
    pub step_limit: u64,
    /// Accept only what every GPU must compute bit for bit: a race is a fault, and the result of an
    /// approximate operation or of texture filtering is undefined.
    pub exact: bool,
}

impl Default for Options {
    fn default() -> Self {
        Self { step_limit: 10_000_000, exact: false }
    }
}

/// Runs a portable shader with the default [`Options`].
pub fn run(shader: &Shader, workload: &Workload) -> Result<Outcome, Fault> {
    run_with(shader, workload, Options::default())
}

/// Verifies a portable shader, and runs it.
pub fn run_with(shader: &Shader, workload: &Workload, options: Options) -> Result<Outcome, Fault> {
    if shader.form != Form::Portable {
        return Err(
            Problem::unsupported(shader.pos, "the interpreter runs only portable IR").into()
        );
    }
    verify(shader)?;
    fit::check(shader, workload).map_err(Fault::Mismatch)?;
    let routines: Vec<_> = shader.functions().map(Routine::new).collect();
    let memory = Memory::new(workload);
    let mut run = Run {
        shader,
        workload,
        options,
        routines: &routines,
        params: shader
            .param_layout()
            .map(|(offset, bytes)| memory.params.get(offset as usize, bytes.min(8) as usize))
            .collect(),
        memory,
        races: Races::new(shader),
        outputs: Vec::new(),
        group: Group::default(),
        idle_warps: Vec::new(),
    };
    run.all_groups()?;
    Ok(Outcome {
        buffers: run.memory.buffers,
        outputs: run.outputs,
        textures: run.memory.textures.into_bytes(),
    })
}

/// A grid with one warp for each 32 vertices or fragments, and their number.
fn in_warps(invocations: usize) -> ([u32; 3], Option<usize>) {
    ([invocations.div_ceil(LANES) as u32, 1, 1], Some(invocations))
}

/// A function, with what is worked out once about it.
struct Routine<'a> {
    function: &'a Function,
    flow: Flow,
    /// The values that some instruction reads.
    used: IdSet<Value>,
}

impl<'a> Routine<'a> {
    fn new(function: &'a Function) -> Self {
        let mut used = IdSet::default();
        for inst in function.blocks.values().flat_map(|block| &block.insts) {
            function.uses(inst).for_each(|value| _ = used.insert(value));
        }
        Self { function, flow: Flow::new(function), used }
    }
}

/// What all warps of a run share.
struct Run<'a> {
    shader: &'a Shader,
    workload: &'a Workload,
    options: Options,
    /// In the order of [`Shader::functions`].
    routines: &'a [Routine<'a>],
    /// The value of each parameter that is no block.
    params: Vec<Option<u64>>,
    memory: Memory,
    races: Races,
    outputs: Vec<Option<Vec<u32>>>,
    group: Group,
    /// Warps that have ended, kept for their buffers.
    idle_warps: Vec<Warp>,
}

impl<'a> Run<'a> {
    /// The function that `warp` is in.
    fn function(&self, warp: &Warp) -> &'a Function {
        self.routines[warp.function].function
    }

    fn all_groups(&mut self) -> Result<(), Fault> {
        let (grid, invocations) = match &self.workload.work {
            Work::Grid(grid) => (*grid, None),
            Work::Vertices { vertices, .. } => in_warps(vertices.len()),
            Work::Quads(quads) => in_warps(quads.len() * 4),
        };
        let threads = self.shader.stage.threads().map_or(LANES, |threads| threads as usize);
        let state_bytes = warp::state_bytes(self.shader, threads);
        check_state(state_bytes).map_err(Fault::Limit)?;
        let mut allowance = Allowance::new(self.options.step_limit, grid, state_bytes);
        self.outputs = vec![None; invocations.unwrap_or(0)];

        let [width, height, depth] = grid.map(u128::from);
        for number in 0..width * height * depth {
            let id = [number % width, number / width % height, number / width / height];
            let first = id[0] as usize * LANES;
            match invocations {
                None => self.run_group(Some(id.map(|along| along as u32)), 0..threads)?,
                Some(all) => self.run_group(None, first..all.min(first + LANES))?,
            }
            allowance.spend(self.group.steps).map_err(Fault::Limit)?;
        }
        Ok(())
    }

    /// Runs a workgroup, or one warp of vertices or fragments.
    fn run_group(
        &mut self,
        id: Option<[u32; 3]>,
        threads: std::ops::Range<usize>,
    ) -> Result<(), Fault> {
        self.group = Group { id, number: self.group.number + 1, barriers: 0, steps: 0 };
        self.memory.shared.clear();
        self.races.forget_shared();
        let mut waiting = Vec::new();
        for first in threads.clone().step_by(LANES) {
            let mut warp = self.idle_warps.pop().unwrap_or_default();
            warp.start(self.shader, first, (threads.end - first).min(LANES));
            warp.helpers = self.helpers(first);
            self.run_to_barrier(warp, &mut waiting)?;
        }
        while !waiting.is_empty() {
            self.group.barriers += 1;
            for warp in std::mem::take(&mut waiting) {
                self.run_to_barrier(warp, &mut waiting)?;
            }
        }
        Ok(())
    }

    fn run_to_barrier(&mut self, mut warp: Warp, waiting: &mut Vec<Warp>) -> Result<(), Fault> {
        if !self.resume(&mut warp)? {
            self.idle_warps.push(warp);
        } else if waiting.first().is_some_and(|other| other.points().ne(warp.points())) {
            return Err(self.fault(&warp, warp.first_lane(), Cause::OtherBarrier));
        } else {
            waiting.push(warp);
        }
        Ok(())
    }
}
