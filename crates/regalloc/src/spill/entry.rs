//! Chooses the values that are in registers at the start of a block.
//!
//! A join takes first what all predecessors have, then what some have, nearest use first. A loop
//! takes what it uses, and keeps what only passes through if its peak pressure leaves room. A
//! parameter that is not chosen arrives in its home.

use sassafras_ir::{Block, IdVec, Loop, Value};
use sassafras_sm::RegFile;

use super::Spiller;
use super::next_use::LOOP_EXIT;
use crate::Analyses;

/// Classes of candidates, best first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Claim {
    MustStay,
    Strong,
    Weak,
}

/// The highest pressure in each loop.
pub(super) fn loop_pressure(analyses: &Analyses, file: RegFile) -> IdVec<Loop, u32> {
    let loops = &analyses.flow.loops;
    let mut peaks = IdVec::filled(loops.all().len(), 0);
    for &block in loops.order().iter().rev() {
        let Some(id) = loops.innermost(block) else { continue };
        peaks[id] = peaks[id].max(analyses.block_pressure[block][file]);
        if let Some(parent) = loops.all()[id].parent {
            peaks[parent] = peaks[parent].max(peaks[id]);
        }
    }
    peaks
}

impl Spiller<'_> {
    /// Gives the chosen values, sorted.
    pub(super) fn choose_entry(
        &mut self,
        block: Block,
        loop_pressure: &IdVec<Loop, u32>,
    ) -> Vec<Value> {
        let analyses = self.analyses;
        let live_in = analyses.liveness.live_in(block);
        if let (&[only], []) =
            (analyses.flow.cfg.predecessors(block), &self.function.blocks[block].params[..])
        {
            return self.at_exit[only]
                .iter()
                .copied()
                .filter(|value| live_in.binary_search(value).is_ok())
                .collect();
        }

        let predecessors = analyses.flow.cfg.forward_predecessors(block).count();
        let peak = analyses.flow.loops.headed_by(block).map(|id| loop_pressure[id] as usize);
        let mut candidates = Vec::new();
        let mut passing_through = 0;
        for (value, holders) in self.holders(block) {
            let distance = self.next_uses.distance(value);
            let used_in_loop = peak.is_some() && distance < LOOP_EXIT;
            passing_through += usize::from(!used_in_loop);
            let claim = match holders {
                _ if !self.homes.can_leave(value) => Claim::MustStay,
                _ if self.file.is_uniform() && holders < predecessors => continue,
                _ if used_in_loop => Claim::Strong,
                0 => continue,
                _ if peak.is_none() && holders == predecessors => Claim::Strong,
                _ => Claim::Weak,
            };
            candidates.push((claim, distance, value));
        }
        candidates.sort_unstable();
        let firm = candidates.partition_point(|&(claim, ..)| claim < Claim::Weak);
        let room =
            peak.map_or(self.limit, |peak| (self.limit + passing_through).saturating_sub(peak));
        candidates.truncate(self.limit.min(firm + room));
        let mut chosen: Vec<Value> = candidates.into_iter().map(|(.., value)| value).collect();
        chosen.sort_unstable();

        for at in 0..self.function.blocks[block].params.len() {
            let param = self.function.blocks[block].params[at];
            if self.is_ours(param)
                && !analyses.dead_params.contains(param)
                && chosen.binary_search(&param).is_err()
            {
                self.function.blocks[block].params[at] =
                    self.homes.replace_param(self.function, param);
            }
        }
        chosen
    }

    /// Each live value and parameter, with the number of forward edges that bring it without a reload.
    fn holders(&self, block: Block) -> Vec<(Value, usize)> {
        let live_in = self.analyses.liveness.live_in(block);
        let params = &self.function.blocks[block].params;
        let mut counts: Vec<(Value, usize)> =
            live_in.iter().chain(params).map(|&value| (value, 0)).collect();
        for from in self.analyses.flow.cfg.forward_predecessors(block) {
            let resident = &self.at_exit[from];
            resident
                .iter()
                .filter_map(|value| live_in.binary_search(value).ok())
                .for_each(|at| counts[at].1 += 1);
            let args = self.function.args(self.function.terminator(from));
            for ((_, count), arg) in counts[live_in.len()..].iter_mut().zip(args) {
                *count += usize::from(
                    arg.value().is_none_or(|value| resident.binary_search(&value).is_ok()),
                );
            }
        }
        counts.retain(|&(value, _)| {
            self.is_ours(value) && !self.analyses.dead_params.contains(value)
        });
        counts
    }
}
