//! Facts about a function. Each analysis owns its tables, and none changes the IR.

mod cfg;
mod dominators;
mod frequencies;
mod live_set;
mod liveness;
mod loops;
mod uniformity;

pub use cfg::Cfg;
pub use dominators::Dominators;
pub use frequencies::Frequencies;
pub use live_set::LiveSet;
pub use liveness::Liveness;
pub use loops::{LoopData, Loops};
pub use uniformity::Uniformity;

use crate::Function;

/// The analyses that depend only on a function's edges and its merge points.
#[derive(Clone, Debug)]
pub struct Flow {
    pub cfg: Cfg,
    pub dominators: Dominators,
    pub loops: Loops,
}

impl Flow {
    pub fn new(function: &Function) -> Self {
        let cfg = Cfg::new(function);
        let loops = Loops::new(function, &cfg);
        let dominators = Dominators::new(&cfg);
        Self { cfg, dominators, loops }
    }
}
