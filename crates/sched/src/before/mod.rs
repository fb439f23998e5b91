//! Scheduling before allocation, within each block.
//!
//! First, where registers are what limits the resident warps, the instructions are put in an order
//! that needs few ([`compact`]). That decides the budget and the occupancy step. Then they are ordered to hide
//! latency, with loads as early as the registers of that step allow ([`room`]), and no earlier.
//!
//! Requires and ensures: selected IR. No value's life across blocks changes.

mod compact;
mod memory;
mod region;
mod room;

use sassafras_ir::analysis::{Cfg, LiveSet, Liveness};
use sassafras_ir::{Block, Function, IdVec, Inst, Op, Shader, Value};
use sassafras_isa::Effect;
use sassafras_sm::{PerFile, RESERVED_GPRS, RegFile, Sm};

use self::compact::{Compactor, Tactic};
use self::region::{Region, Surroundings, effect};
use self::room::{Profile, Registers};
use crate::list::{LONGEST_RUN, Scheduler, reorder};

/// How far an instruction can go ahead of its turn.
const WINDOW: usize = 192;
/// The same where values will be spilled. Long moves there scatter the uses that share a reload.
const WINDOW_AMONG_SPILLS: usize = 32;

/// The registers that a shader's schedule may count on.
#[derive(Clone, Copy, Debug)]
pub struct Budget {
    pub sm: Sm,
    /// The most that it may declare.
    pub gprs: u32,
    /// The general and the uniform registers that its ABI keeps.
    pub reserved: u32,
    pub reserved_uniforms: u32,
    /// The workgroup's size and its shared memory, which also bound the resident warps.
    pub threads: Option<u32>,
    pub shared_bytes: u32,
}

impl Budget {
    /// The most values that fit the occupancy step which `values` need.
    fn step(&self, values: i32) -> i32 {
        let kept = RESERVED_GPRS + self.reserved;
        let needed = (values as u32 + kept).min(self.gprs);
        let gprs = self.sm.occupancy_step(needed, self.threads, self.shared_bytes);
        gprs.min(self.gprs) as i32 - kept as i32
    }

    fn limits(&self, general: i32) -> PerFile<i32> {
        PerFile::from_fn(|file| match file {
            RegFile::R => general,
            RegFile::UR => self.sm.registers(file) as i32 - self.reserved_uniforms as i32,
            RegFile::P | RegFile::UP => self.sm.registers(file) as i32,
            RegFile::B | RegFile::Mem => i32::MAX,
        })
    }
}

/// Orders the blocks that need more registers than full occupancy leaves, so that they need fewer.
pub fn compact(shader: &mut Shader, budget: Budget) {
    let (limits, mut work) = (budget.limits(budget.step(0)), Work::default());
    for function in shader.functions_mut() {
        if function.values.len() as i32 > limits[RegFile::R].min(limits[RegFile::P]) {
            Blocks::new(function, budget.sm).compact(&mut work, limits);
        }
    }
}

/// Orders each block for latency, within the occupancy step that the function needs as it is.
pub fn schedule(shader: &mut Shader, budget: Budget) {
    // What a callee takes its callers lose, and what is live across a call has fewer places.
    let (may_grow, mut work) = (shader.callees.is_empty(), Work::default());
    for function in shader.functions_mut() {
        let mut blocks = Blocks::new(function, budget.sm);
        let peak = blocks.peak();
        let most = budget.step(peak);
        let general = if may_grow { most - slack(most) } else { peak.min(most) };
        blocks.hide_latency(&mut work, budget.limits(general));
    }
}

/// Registers that stay free, so that vectors find aligned runs with no value moved out of the way.
fn slack(registers: i32) -> i32 {
    2 + registers / 16
}

/// Buffers that serve one region after another.
#[derive(Default)]
struct Work {
    region: Region,
    compactor: Compactor,
    scheduler: Scheduler,
    profile: Profile,
    is_placed: Vec<bool>,
}

struct Blocks<'a> {
    function: &'a mut Function,
    sm: Sm,
    cfg: Cfg,
    liveness: Liveness,
    replaces: IdVec<Value, Option<Value>>,
    live: LiveSet,
}

/// Pressure is signed here, since it is weighed against gains and limits.
fn signed(count: PerFile<u32>) -> PerFile<i32> {
    PerFile::from_fn(|file| count[file] as i32)
}

impl<'a> Blocks<'a> {
    fn new(function: &'a mut Function, sm: Sm) -> Self {
        let cfg = Cfg::new(function);
        let mut replaces = IdVec::filled(function.values.len(), None);
        for &block in cfg.reverse_postorder() {
            let end = function.terminator(block);
            if let Op::Jump(header) = end.op
                && cfg.is_back_edge(block, header)
            {
                for (&param, arg) in function.blocks[header].params.iter().zip(function.args(end)) {
                    arg.value().into_iter().for_each(|value| replaces[value] = Some(param));
                }
            }
        }
        let liveness = Liveness::new(function, &cfg);
        Self { function, sm, cfg, liveness, replaces, live: LiveSet::default() }
    }

    /// Visits each region of a block, the last first and in parts no longer than `longest`, with what is
    /// live after it. Gives the most values that are then live at once.
    fn walk(
        &mut self,
        block: Block,
        longest: usize,
        mut visit: impl FnMut(&Surroundings, &mut [Inst], &LiveSet),
    ) -> PerFile<i32> {
        self.liveness
            .live_out(self.function, block)
            .for_each(|it| self.live.insert(self.function, it));
        let mut insts = std::mem::take(&mut self.function.blocks[block].insts);
        let function = &*self.function;
        let around = Surroundings { function, sm: self.sm, replaces: &self.replaces };
        let mut peak = self.live.count();
        let regions = insts.split_inclusive_mut(|it| effect(function, it) == Effect::Boundary);
        for region in regions.rev().flat_map(|region| region.rchunks_mut(longest)) {
            if region.len() > 2 {
                visit(&around, region, &self.live);
            }
            for inst in region.iter().rev() {
                function.defs(inst).for_each(|value| _ = self.live.remove(function, value));
                function.uses(inst).for_each(|value| self.live.insert(function, value));
                peak = PerFile::from_fn(|file| peak[file].max(self.live.count()[file]));
            }
        }
        let entering = function.blocks[block].params.iter().chain(self.liveness.live_in(block));
        entering.for_each(|&value| _ = self.live.remove(function, value));
        self.function.blocks[block].insts = insts;
        signed(peak)
    }

    fn block_peak(&mut self, block: Block) -> PerFile<i32> {
        self.walk(block, usize::MAX, |_, _, _| {})
    }

    /// The most general values that are live at once.
    fn peak(&mut self) -> i32 {
        let blocks = self.cfg.reverse_postorder().to_vec();
        blocks.into_iter().map(|block| self.block_peak(block)[RegFile::R]).max().unwrap_or(0)
    }

    /// Reorders the blocks that go past the limits. Regions stay whole, since an instruction may have to
    /// sink any distance.
    fn compact(&mut self, work: &mut Work, limits: PerFile<i32>) {
        for position in 0..self.cfg.reverse_postorder().len() {
            let block = self.cfg.reverse_postorder()[position];
            let peak = self.block_peak(block);
            let is_over = |file| peak[file] > limits[file];
            if is_over(RegFile::R) || is_over(RegFile::P) {
                let weights = PerFile::from_fn(|file| match file {
                    RegFile::R => 1,
                    RegFile::P if is_over(file) => 2,
                    _ => 0,
                });
                self.walk(block, usize::MAX, |around, insts, live| {
                    work.compact(around, insts, live, weights, limits)
                });
            }
        }
    }

    fn hide_latency(&mut self, work: &mut Work, limits: PerFile<i32>) {
        for position in 0..self.cfg.reverse_postorder().len() {
            let block = self.cfg.reverse_postorder()[position];
            self.walk(block, LONGEST_RUN, |around, insts, live| {
                work.region.build(around, insts, live);
                let mut room =
                    Registers::new(&work.region, &mut work.profile, signed(live.count()), limits);
                let window = if room.is_short() { WINDOW_AMONG_SPILLS } else { WINDOW };
                let order = work.scheduler.order(&work.region.dag, around.sm, window, &mut room);
                reorder(insts, order, &mut work.is_placed);
            });
        }
    }
}

impl Work {
    /// Takes the best of several orders, the given one among them.
    fn compact(
        &mut self,
        around: &Surroundings,
        insts: &mut [Inst],
        live: &LiveSet,
        weights: PerFile<i32>,
        limits: PerFile<i32>,
    ) {
        let Self { region, compactor, .. } = self;
        region.build(around, insts, live);
        let cost = |count: &PerFile<i32>| {
            let over = |file| (count[file] - limits[file]).max(0);
            over(RegFile::R) + 2 * over(RegFile::P)
        };
        let mut best: Vec<u32> = (0..insts.len() as u32).collect();
        let mut least = compactor.excess(region, &best, signed(live.count()), cost);
        for tactic in [Tactic::Safe, Tactic::ByExpression] {
            if least.0 == 0 {
                break;
            }
            let sunk = compactor.sink(region, weights, tactic);
            let order = compactor.raise(region, weights, &sunk);
            let excess = compactor.excess(region, &order, signed(live.count()), cost);
            if excess < least {
                (best, least) = (order, excess);
            }
        }
        reorder(insts, &best, &mut self.is_placed);
    }
}
