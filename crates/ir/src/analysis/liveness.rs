//! The values that are live into each block.
//!
//! Each value is traced back from its uses to its definitions, so the cost is the size of the
//! answer. A value may have several definitions, as it has after spilling.

use super::Cfg;
use crate::{Block, Function, IdVec, Lists, Value};

/// Live-in sets. A block's parameters are not in its set, and a jump's arguments are uses in the
/// block that jumps.
#[derive(Clone, Debug)]
pub struct Liveness {
    live_in: Lists<Block, Value>,
}

impl Liveness {
    /// The most values that a function's live-in sets may have in all. That can grow with the square of
    /// its size, and the time and the memory of allocation follow it.
    pub fn limit(function: &Function) -> usize {
        let instructions: usize = function.blocks.values().map(|block| block.insts.len()).sum();
        8_000_000 + 24 * instructions
    }

    pub fn new(function: &Function, cfg: &Cfg) -> Self {
        Self::up_to(function, cfg, usize::MAX).expect("no table is that large")
    }

    /// `None` past [`Self::limit`].
    pub fn bounded(function: &Function, cfg: &Cfg) -> Option<Self> {
        Self::up_to(function, cfg, Self::limit(function))
    }

    fn up_to(function: &Function, cfg: &Cfg, limit: usize) -> Option<Self> {
        let value_count = function.values.len();
        let (mut defs, mut exposed_uses) = (Vec::with_capacity(value_count), Vec::new());
        let mut last_seen_in: IdVec<Value, Option<Block>> = IdVec::filled(value_count, None);
        for &block in cfg.reverse_postorder() {
            let mut first_sight = |value: Value| last_seen_in[value].replace(block) != Some(block);
            for &param in &function.blocks[block].params {
                first_sight(param);
                defs.push((param, block));
            }
            for inst in &function.blocks[block].insts {
                for used in function.uses(inst) {
                    if first_sight(used) {
                        exposed_uses.push((used, block));
                    }
                }
                for defined in function.defs(inst) {
                    first_sight(defined);
                    defs.push((defined, block));
                }
            }
        }
        let exposed_uses = Lists::group(value_count, &exposed_uses);
        // Most values never leave their block.
        defs.retain(|&(value, _)| !exposed_uses[value].is_empty());
        let defs = Lists::group(value_count, &defs);

        let mut pairs = Vec::new();
        let mut defines: IdVec<Block, Option<Value>> = IdVec::filled(cfg.block_count(), None);
        let mut has_live_in = defines.clone();
        let mut pending = Vec::new();
        for value in function.values.ids().filter(|&value| !exposed_uses[value].is_empty()) {
            defs[value].iter().for_each(|&block| defines[block] = Some(value));
            pending.extend_from_slice(&exposed_uses[value]);
            while let Some(block) = pending.pop() {
                if has_live_in[block].replace(value) != Some(value) {
                    pairs.push((block, value));
                    pending.extend(
                        cfg.predecessors(block)
                            .iter()
                            .filter(|&&from| defines[from] != Some(value)),
                    );
                }
            }
            if pairs.len() > limit {
                return None;
            }
        }
        Some(Self { live_in: Lists::group(cfg.block_count(), &pairs) })
    }

    /// In ascending order.
    pub fn live_in(&self, block: Block) -> &[Value] {
        &self.live_in[block]
    }

    /// The values that are live into some successor. One may come twice.
    pub fn live_out<'a>(
        &'a self,
        function: &Function,
        block: Block,
    ) -> impl Iterator<Item = Value> + use<'a> {
        function.successors(block).into_iter().flat_map(|next| self.live_in(next)).copied()
    }

    /// All sets, for tables that run parallel to them.
    pub fn lists(&self) -> &Lists<Block, Value> {
        &self.live_in
    }
}
