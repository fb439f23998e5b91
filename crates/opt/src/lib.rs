//! The optimiser of portable IR.
//!
//! Internal to sassafras: only what the `sassafras` crate re-exports is stable.
//!
//! Nearly all the work is done by one walk that copies a function and simplifies as it goes
//! ([`rebuild`]), and by one sweep that removes what is dead. The other passes make a simple change
//! and leave it to those two to tidy up. Each public function is a row of the pass table, and works
//! whichever others have run. Each function of a shader is optimised alone.

mod address;
mod arrays;
mod choices;
mod emitter;
mod facts;
mod flatten;
mod fuse;
mod graph;
mod hoist;
mod join;
mod pressure;
mod rebuild;
mod relieve;
mod rules;
mod sweep;
mod unit;
mod unroll;
mod warps;

use sassafras_ir::analysis::{Cfg, Flow};
use sassafras_ir::{Function, Op, Shader};
use sassafras_sm::{RESERVED_GPRS, Sm};

use crate::unroll::Plan;

/// The instructions that unrolling may copy in one shader.
const UNROLLING_ALLOWANCE: usize = 400_000;
/// An array that leaves memory can show a loop's bound, and that loop may index another array.
const UNROLLING_ROUNDS: usize = 3;
/// Registers that the estimate of pressure leaves for alignment, addresses and temporaries.
const MARGIN: u32 = RESERVED_GPRS + 4;

/// The registers that the code may use.
#[derive(Clone, Copy, Debug)]
pub struct Budget {
    pub sm: Sm,
    /// The most that it may declare.
    pub gprs: u32,
}

/// Folds constants and branches, simplifies, numbers values, forwards loads and removes dead code.
pub fn simplify(shader: &mut Shader) {
    each_function(shader, |work| {
        work.sweep();
        work.rebuild();
        if warps::fold_ballots(work.shader.stage, &mut work.function, &work.flow) {
            work.rebuild();
        }
    });
}

/// Simplifies and numbers again what another crate has added to simplified code.
pub fn renumber(shader: &mut Shader) {
    each_function(shader, |work| work.rebuild());
}

/// Unrolls loops, and takes local arrays out of memory.
pub fn unroll(shader: &mut Shader) {
    each_function(shader, |work| {
        work.make_canonical();
        for _ in 0..UNROLLING_ROUNDS {
            let plan = Plan::new(work.shader, &work.function, &work.flow);
            plan.iter().for_each(|plan| work.walk(Some(plan)));
            if !work.split_arrays(false) {
                plan.iter().for_each(|_| work.sweep());
                break;
            }
        }
        work.split_arrays(true);
    });
}

/// Replaces short branches by selects and guards.
pub fn flatten(shader: &mut Shader) {
    each_function(shader, |work| {
        work.make_canonical();
        if flatten::flatten(&mut work.function, &work.flow) {
            work.flow = Flow::new(&work.function);
            work.rebuild();
        }
    });
}

/// Joins neighbouring loads, and neighbouring stores.
pub fn join(shader: &mut Shader, budget: Budget) {
    each_function(shader, |work| {
        if join::join(&mut work.function, budget.gprs as usize / 4) {
            work.rebuild();
        }
    });
}

/// Contracts products and sums, joins nested choices, and narrows loads.
pub fn fuse(shader: &mut Shader) {
    each_function(shader, |work| {
        let (function, flow) = (&mut work.function, &work.flow);
        if fuse::fuse(function, flow) | choices::join_choices(function, flow) {
            work.sweep();
        }
    });
}

/// Computes cheap values again where sharing them would cause spills.
pub fn relieve(shader: &mut Shader, budget: Budget) {
    let limit = budget.gprs.saturating_sub(MARGIN);
    each_function(shader, |work| {
        let may_be_short = work.function.values.len() > limit as usize;
        if may_be_short && relieve::relieve(&mut work.function, &work.flow, limit) {
            work.sweep();
        }
    });
}

/// Moves invariant work out of loops.
pub fn hoist(shader: &mut Shader, budget: Budget) {
    let (threads, shared) = (shader.stage.threads(), shader.shared.bytes());
    let ceiling = |need: u32| {
        let step = budget.sm.occupancy_step((need + MARGIN).min(budget.gprs), threads, shared);
        step.min(budget.gprs).saturating_sub(MARGIN)
    };
    each_function(shader, |work| {
        if !work.flow.loops.all().is_empty() {
            work.make_canonical();
            hoist::hoist(&mut work.function, &work.flow, ceiling);
        }
    });
}

/// Makes each block that only leads to the shader's end an end itself, so that a branch to it can
/// become a guarded exit.
pub fn shorten_exits(shader: &mut Shader) {
    let function = &mut shader.function;
    for &block in Cfg::new(function).reverse_postorder().iter().rev() {
        if let [end] = function.blocks[block].insts[..]
            && let Op::Jump(target) = end.op
            && function.is_bare_exit(target)
        {
            let op = function.terminator(target).op;
            *function.terminator_mut(block) = function.inst(op, &[], &[], end.pos);
        }
    }
}

/// One function, taken out of its shader, with its flow.
struct Work<'a> {
    shader: &'a mut Shader,
    function: Function,
    flow: Flow,
    allowance: &'a mut usize,
}

fn each_function(shader: &mut Shader, mut pass: impl FnMut(&mut Work)) {
    let mut allowance = UNROLLING_ALLOWANCE;
    for index in 0..=shader.callees.len() {
        let function = std::mem::take(place(shader, index));
        let flow = Flow::new(&function);
        let mut work = Work { shader, function, flow, allowance: &mut allowance };
        if graph::is_orderly(&work.function, &work.flow) {
            pass(&mut work);
        }
        *place(work.shader, index) = work.function;
    }
}

fn place(shader: &mut Shader, index: usize) -> &mut Function {
    shader.callees.get_mut(index).map_or(&mut shader.function, |callee| &mut callee.function)
}

impl Work<'_> {
    fn sweep(&mut self) {
        sweep::sweep(&mut self.function, &self.flow);
    }

    fn walk(&mut self, plan: Option<&Plan>) {
        self.function =
            rebuild::rebuild(self.shader, &self.function, &self.flow, plan, self.allowance);
        self.flow = Flow::new(&self.function);
    }

    fn rebuild(&mut self) {
        self.walk(None);
        self.sweep();
    }

    fn make_canonical(&mut self) {
        if !graph::is_canonical(&self.function, &self.flow) {
            self.rebuild();
        }
    }

    fn split_arrays(&mut self, may_select: bool) -> bool {
        let changed = !self.function.is_callee
            && !self.shader.local.variables.is_empty()
            && arrays::split(self.shader, &mut self.function, &self.flow, may_select);
        if changed {
            self.rebuild();
        }
        changed
    }
}
