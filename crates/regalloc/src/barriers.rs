//! Shares the convergence barriers out along each chain of calls.
//!
//! A function's barriers lie above those of its callees, so a call never has to move one. A callee takes
//! a quarter of those that are left, or as many as it cannot spill, but none that a caller needs for
//! barriers which cannot be spilled. A function that is left with none shares its callees', and its
//! calls clobber them.
//!
//! Requires: on each chain, the barriers that cannot be spilled fit, as selection sees to.

use sassafras_ir::analysis::{Cfg, Liveness};
use sassafras_ir::{Constraint, Function, IdSet, Operand, Shader, Value};

/// What bounds the barriers of one function.
#[derive(Clone, Copy, Default)]
pub(crate) struct BarrierShare {
    /// How many it needs apart from its callees'.
    own: u32,
    /// How many its callers need above its own.
    for_callers: u32,
}

impl BarrierShare {
    /// For each of [`Shader::functions`].
    pub fn all(shader: &Shader) -> Vec<Self> {
        let functions: Vec<&Function> = shader.functions().collect();
        let mut shares = vec![Self::default(); functions.len()];
        if shader.callees.is_empty() {
            return shares;
        }
        for (at, function) in functions.into_iter().enumerate().rev() {
            shares[at].own = own_barriers(function);
            let needed = shares[at].for_callers + shares[at].own;
            for callee in function.blocks.ids().flat_map(|block| function.calls(block)) {
                shares[callee].for_callers = shares[callee].for_callers.max(needed);
            }
        }
        shares
    }

    /// One more than the highest barrier of a callee, of `all`, if its own callees have those `below`.
    pub fn end(self, below: u32, all: u32) -> u32 {
        let share = self.own.max((all - below) / 4).max(1);
        (below + share).min(all.saturating_sub(self.for_callers))
    }
}

/// If some barriers must stay in their registers: the most of those at once, and one for all others
/// to take turns in.
fn own_barriers(function: &Function) -> u32 {
    let mut resident: IdSet<Value> = IdSet::default();
    let is_resident = |operand: &&Operand| operand.constraint == Constraint::Resident;
    let values = function.operands.iter().filter(is_resident).filter_map(Operand::value);
    if values.filter(|&value| resident.insert(value)).count() == 0 {
        return 0;
    }
    // Lanes enrol at the end of a block and leave at the start of one, so the most are live on an edge.
    let cfg = Cfg::new(function);
    let liveness = Liveness::new(function, &cfg);
    let count = |&block| {
        let mut live: Vec<Value> =
            liveness.live_out(function, block).filter(|&value| resident.contains(value)).collect();
        live.sort_unstable();
        live.dedup();
        live.len() as u32
    };
    1 + cfg.reverse_postorder().iter().map(count).max().unwrap_or(0)
}
