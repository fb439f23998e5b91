//! Figures about compiled code.

use sassafras_ir::{Function, Op, Source};
use sassafras_sm::RegFile;
use serde::Serialize;

/// What a shader costs. Counts are of the code as it stands, not as it runs.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Stats {
    /// Instructions, without the padding after the last.
    pub instructions: u32,
    /// General registers that each thread declares, the hardware's reserve included.
    pub gprs: u32,
    /// Warps that one SM can keep resident.
    pub warps_per_sm: u32,
    /// Instructions that store registers to spill slots.
    pub spill_stores: u32,
    /// Instructions that load registers from spill slots.
    pub spill_loads: u32,
    /// Local memory of each thread: its arrays, and its spill slots unless those are shared.
    pub local_bytes: u32,
    /// Shared memory of each workgroup, with any spill slots that went there.
    pub shared_bytes: u32,
    /// Moves from a register to a register of any file. A swap counts as three.
    pub copies: u32,
    /// An estimate of the cycles that one warp takes alone: its stalls, and its waits at typical
    /// latencies. Each loop counts as 8 rounds, and both sides of a branch count.
    pub cycles: u64,
}

impl Stats {
    /// Counts what allocation added to `function`.
    pub(crate) fn count_moves(&mut self, function: &Function) {
        let is_slot =
            |source: Source| source.place().is_some_and(|place| place.file == RegFile::Mem);
        for inst in function.blocks.values().flat_map(|block| &block.insts) {
            match (inst.op, function.results(inst), function.sources(inst)) {
                (Op::Copy, [to, ..], _) if is_slot(to.source) => self.spill_stores += 1,
                (Op::Copy, _, [from, ..]) if is_slot(from.source) => self.spill_loads += 1,
                (Op::Copy, _, [from]) => self.copies += u32::from(from.source.place().is_some()),
                (Op::PackBit(_) | Op::TestBit(_), ..) => self.copies += 1,
                (Op::Swap, ..) => self.copies += 3,
                _ => {}
            }
        }
    }
}
