//! Runs a workload: copies its data in, runs its workgroups one after another, and gathers the outcome.

use std::sync::Arc;

use sassafras_sm::WARP_LANES;
use sassafras_workload::{Allowance, Outcome, Work, Workload};

use crate::row::each;
use crate::speed::Trace;
use crate::warp::{Launch, Tally, first_lanes};
use crate::workgroup::Workgroup;
use crate::{Banks, Buffer, Fault, FaultKind, Kernel, Memory, Options, Program, Run, Stage, View};

/// Runs `program` on `workload`. In strict mode it stops at the first thing that hardware would not
/// be sure to do as written.
pub fn run(program: &Program, workload: &Workload, options: &Options) -> Result<Run, Fault> {
    run_kernel(&Kernel::new(program, options.mode)?, program, workload, options, &mut None)
}

/// `kernel` is made from `program`. If there is a `trace`, the run is added to it.
pub(crate) fn run_kernel(
    kernel: &Kernel,
    program: &Program,
    workload: &Workload,
    options: &Options,
    trace: &mut Option<Trace>,
) -> Result<Run, Fault> {
    let (grid, invocations) = shape(&program.stage, &workload.work)?;
    workload.check().map_err(Fault::launch)?;
    let data = Data::new(workload).ok_or_else(|| Fault::launch("the workload is too large"))?;
    let launch = Launch {
        kernel,
        memory: &data.memory,
        banks: &banks(kernel, program, workload, grid),
        work: &workload.work,
        options,
    };
    let (mut workgroup, mut outputs) = (Workgroup::new(&launch), Vec::new());
    workgroup.common.trace = trace.take();
    let mut allowance = Allowance::new(options.step_limit, grid, kernel.state_bytes());
    for id in workgroups(grid) {
        let threads = kernel.threads();
        let threads = invocations.map_or(threads, |all| threads.min(all - id[0] * threads));
        let steps = workgroup.run(id, threads)?;
        allowance.spend(steps).map_err(|message| Fault {
            kind: FaultKind::Hang,
            message,
            site: None,
        })?;
        if invocations.is_some() {
            let warp = &workgroup.warps[0].threads;
            outputs.extend(each(first_lanes(threads)).map(|lane| warp.output(lane)));
        }
    }
    let outcome = Outcome {
        buffers: data.buffers.iter().map(|buffer| buffer.to_vec()).collect(),
        outputs,
        textures: data.views.iter().map(|view| view.buffer.to_vec()).collect(),
    };
    *trace = workgroup.common.trace;
    let Tally { counts, profile, distances } = workgroup.common.tally;
    Ok(Run { outcome, counts, profile, distances })
}

/// The grid, and the number of vertices or fragments. Each warp of those is a workgroup.
fn shape(stage: &Stage, work: &Work) -> Result<([u32; 3], Option<u32>), Fault> {
    let invocations = match (stage, work) {
        (Stage::Compute { .. }, Work::Grid(grid)) => return Ok((*grid, None)),
        (Stage::Vertex { .. }, Work::Vertices { vertices, .. }) => vertices.len(),
        (Stage::Fragment { .. }, Work::Quads(quads)) => quads.len() * 4,
        _ => return Err(Fault::launch("the workload is for another stage than the program")),
    } as u32;
    Ok(([invocations.div_ceil(WARP_LANES), 1, 1], Some(invocations)))
}

/// A copy of a workload's buffers and images, at the addresses and with the handles that it expects.
struct Data {
    memory: Memory,
    buffers: Vec<Arc<Buffer>>,
    views: Vec<Arc<View>>,
}

impl Data {
    fn new(workload: &Workload) -> Option<Self> {
        let (mut memory, mut buffers, mut views) = (Memory::default(), Vec::new(), Vec::new());
        for bytes in &workload.buffers {
            let buffer = Arc::new(Buffer::holding(bytes)?);
            memory.map(buffer.clone())?;
            buffers.push(buffer);
        }
        for texture in &workload.textures {
            let view = Arc::new(View::copy_of(texture)?);
            memory.add_texture(view.clone())?;
            views.push(view);
        }
        workload.samplers.iter().try_for_each(|&it| memory.add_sampler(it).map(drop))?;
        Some(Self { memory, buffers, views })
    }
}

fn banks(kernel: &Kernel, program: &Program, workload: &Workload, grid: [u32; 3]) -> Banks {
    let mut banks = Banks::new(kernel, grid);
    for (offset, bytes) in workload.laid_out_args() {
        banks.place(0, program.param_offset as usize + offset, &bytes);
    }
    for (bank, block) in (program.first_uniform_bank.into()..).zip(&workload.uniforms) {
        banks.place(bank, 0, block);
    }
    banks
}

fn workgroups([width, height, depth]: [u32; 3]) -> impl Iterator<Item = [u32; 3]> {
    let depth = if width == 0 || height == 0 { 0 } else { depth };
    (0..depth).flat_map(move |z| (0..height).flat_map(move |y| (0..width).map(move |x| [x, y, z])))
}
