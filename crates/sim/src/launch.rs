//! Splits a workload into workgroups, runs them one after another, and gathers the outcome.

use sassafras_isa::decode_all;
use sassafras_sm::{MAX_GPRS, MAX_WORKGROUP_THREADS, WARP_LANES, gpr_cap};
use sassafras_workload::{Outcome, Textures, Work, Workload};

use crate::memory::{self, Bytes};
use crate::paths::Paths;
use crate::registers::Registers;
use crate::row::{LANES, Lanes, Row, each, lanes_where};
use crate::timing::Clock;
use crate::warp::{Device, Launch, Threads, Warp};
use crate::{Counts, Fault, Options, Order, Program, Run, Sightings, Stage, Usage, workgroup};

/// The most local memory that a thread can have.
const MAX_LOCAL_BYTES: u32 = 512 << 10;
/// The most shared memory that a workgroup can have on any SM.
const MAX_SHARED_BYTES: u32 = 227 << 10;
/// The size of a constant bank.
const BANK_BYTES: u32 = 64 << 10;

/// Runs `program` on `workload`, and stops at the first thing that hardware would not be sure to do
/// as written.
pub fn run(program: &Program, workload: &Workload, options: &Options) -> Result<Run, Fault> {
    let Shape { workgroup_size, grid, invocations } = shape(&program.stage, &workload.work)?;
    let threads = check_limits(program, workgroup_size)?;
    workload.check().map_err(Fault::launch)?;
    let code = decode_all(program.sm, program.code).map_err(|it| Fault::launch(it.to_string()))?;
    if code.is_empty() {
        return Err(Fault::launch("there is no code"));
    }
    let launch = Launch {
        program,
        workload,
        options,
        code: code.iter().map(|it| (it.clone(), it.pipe(program.sm))).collect(),
        banks: memory::banks(program, workload, [workgroup_size, grid]),
        workgroup_size,
    };
    let mut device = Device {
        buffers: workload.buffers.clone(),
        textures: Textures::new(workload),
        shared: Bytes::default(),
        counts: Counts::ZERO,
        profile: vec![Usage::default(); code.len()],
        distances: Sightings::new(),
    };
    let mut random = match options.order {
        Order::Seeded(seed) => Some(fastrand::Rng::with_seed(seed)),
        Order::TakenFirst | Order::FallthroughFirst => None,
    };
    let mut outputs = Vec::new();
    for id in workgroups(grid) {
        let threads = invocations.map_or(threads, |all| threads.min(all - id[0] * threads));
        let warps = 0..threads.div_ceil(WARP_LANES);
        let mut warps: Vec<_> = warps.map(|warp| new_warp(&launch, id, warp, threads)).collect();
        device.shared = Bytes::poison(program.shared_bytes as usize);
        workgroup::run(&launch, &mut device, &mut warps, random.as_mut())?;
        for warp in &warps {
            device.counts.cycles = device.counts.cycles.max(warp.clock.now);
            if invocations.is_some() {
                outputs.extend(each(first_lanes(threads)).map(|lane| warp.threads.output(lane)));
            }
        }
    }
    let Device { buffers, textures, counts, profile, distances, .. } = device;
    let outcome = Outcome { buffers, outputs, textures: textures.into_bytes() };
    Ok(Run { outcome, counts, profile, distances })
}

/// How the invocations of a workload are grouped.
struct Shape {
    workgroup_size: [u32; 3],
    grid: [u32; 3],
    /// The number of vertices or fragments. Each warp of them is a workgroup.
    invocations: Option<u32>,
}

fn shape(stage: &Stage, work: &Work) -> Result<Shape, Fault> {
    let invocations = match (stage, work) {
        (Stage::Compute { workgroup }, Work::Grid(grid)) => {
            return Ok(Shape { workgroup_size: *workgroup, grid: *grid, invocations: None });
        }
        (Stage::Vertex { .. }, Work::Vertices { vertices, .. }) => vertices.len(),
        (Stage::Fragment { .. }, Work::Quads(quads)) => quads.len() * 4,
        _ => return Err(Fault::launch("the workload is for another stage than the program")),
    } as u32;
    let grid = [invocations.div_ceil(WARP_LANES), 1, 1];
    Ok(Shape { workgroup_size: [WARP_LANES, 1, 1], grid, invocations: Some(invocations) })
}

/// Refuses a program that no GPU would launch. Returns the threads of a workgroup.
fn check_limits(program: &Program, workgroup: [u32; 3]) -> Result<u32, Fault> {
    let at_most = |what: &str, value: u32, limit: u32| match value <= limit {
        true => Ok(()),
        false => Err(Fault::launch(format!("{what}: {value} is over the limit of {limit}"))),
    };
    let threads = workgroup.into_iter().fold(1, u32::saturating_mul);
    if threads == 0 {
        return Err(Fault::launch("the workgroup has no threads"));
    }
    at_most("threads in a workgroup", threads, MAX_WORKGROUP_THREADS)?;
    at_most("registers", program.gprs, gpr_cap(threads).min(MAX_GPRS))?;
    at_most("local bytes", program.local_bytes, MAX_LOCAL_BYTES)?;
    at_most("shared bytes", program.shared_bytes, MAX_SHARED_BYTES)?;
    at_most("offset of the parameters", program.param_offset, BANK_BYTES)?;
    Ok(threads)
}

fn workgroups([width, height, depth]: [u32; 3]) -> impl Iterator<Item = [u32; 3]> {
    let depth = if width == 0 || height == 0 { 0 } else { depth };
    (0..depth).flat_map(move |z| (0..height).flat_map(move |y| (0..width).map(move |x| [x, y, z])))
}

/// The lowest `count` lanes, or all.
fn first_lanes(count: u32) -> Lanes {
    Lanes::MAX >> (WARP_LANES - count.min(WARP_LANES))
}

fn new_warp(launch: &Launch, workgroup: [u32; 3], warp: u32, threads: u32) -> Warp {
    let program = launch.program;
    let fragments = match &launch.workload.work {
        Work::Quads(quads) => &quads.as_flattened()[workgroup[0] as usize * LANES..],
        _ => &[],
    };
    let output_words = match &program.stage {
        Stage::Compute { .. } => 0,
        Stage::Vertex { outputs } => outputs.iter().map(|&(_, words)| usize::from(words)).sum(),
        Stage::Fragment { outputs, .. } => outputs.len(),
    };
    Warp {
        paths: Paths::new(first_lanes(threads - warp * WARP_LANES)),
        clock: Clock::default(),
        threads: Threads {
            workgroup,
            warp,
            registers: Registers::new(program.sm, program.gprs),
            local: Bytes::poison(program.local_bytes as usize * LANES),
            outputs: vec![Row::POISON; output_words],
            helpers: lanes_where(|lane| fragments.get(lane).is_some_and(|it| it.helper)),
        },
    }
}
