//! Chooses the values that are in registers at the start of a block.
//!
//! With a placement, a join takes what that advises. Without one, it takes first what all
//! predecessors have, then what some have, nearest use first; a loop takes what it uses, and keeps what
//! only passes through if its peak pressure leaves room. A parameter that is not chosen arrives in its
//! home.

use sassafras_ir::{Block, IdVec, Loop};
use sassafras_sm::RegFile;

use super::Spiller;
use super::next_use::LOOP_EXIT;
use super::resident::{Held, Snapshot};
use super::stores::Site;
use crate::placement::Arrival;
use crate::{Analyses, Event};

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
    pub(super) fn choose_entry(
        &mut self,
        block: Block,
        loop_pressure: &IdVec<Loop, u32>,
    ) -> Snapshot {
        let analyses = self.analyses;
        let live_in = analyses.liveness.live_in(block);
        if let (&[only], []) =
            (analyses.flow.cfg.predecessors(block), &self.function.blocks[block].params[..])
        {
            return self.at_exit[only]
                .iter()
                .filter(|held| live_in.binary_search(&held.value).is_ok())
                .collect();
        }
        let chosen = self.choose_at_join(
            block,
            analyses.flow.loops.headed_by(block).map(|id| loop_pressure[id] as usize),
        );
        for at in 0..self.function.blocks[block].params.len() {
            let param = self.function.blocks[block].params[at];
            if chosen.find(param).is_some() {
                self.stores.defined(param, Site::new(block, 0));
            } else if self.is_ours(param) && !analyses.dead_params.contains(param) {
                self.function.blocks[block].params[at] = self.homes.home(self.function, param);
                self.tally.add(Event::SpilledParam, 1);
            }
        }
        chosen
    }

    /// `peak` is the pressure of the loop that the block heads.
    fn choose_at_join(&self, block: Block, peak: Option<usize>) -> Snapshot {
        let predecessors = self.analyses.flow.cfg.forward_predecessors(block).count();
        // A divergent back edge cannot reload a uniform value. So divergent blocks, which define none,
        // keep all that they get, and another loop that may lose one starts without it.
        let is_divergent = |block: Block| self.function.blocks[block].divergent;
        let cfg = &self.analyses.flow.cfg;
        let may_lose_for_good = peak.is_some_and(|peak| peak > self.limit)
            && cfg
                .predecessors(block)
                .iter()
                .any(|&it| cfg.is_back_edge(it, block) && is_divergent(it));
        let mut candidates = Vec::new();
        let mut passing_through = 0;
        for (held, arrival, holders) in self.arrivals(block) {
            let distance = self.next_uses.distance(held.value);
            let used_in_loop = peak.is_some() && distance < LOOP_EXIT;
            let is_free = peak.is_none() && holders == predecessors;
            passing_through += usize::from(!used_in_loop);
            let claim =
                match self.placement.as_ref().map(|placement| placement.in_register(arrival)) {
                    _ if !self.homes.can_leave(held.value) => Claim::MustStay,
                    _ if self.file.is_uniform() && holders < predecessors => continue,
                    _ if self.file.is_uniform() && is_divergent(block) => Claim::Strong,
                    _ if self.file.is_uniform() && may_lose_for_good => continue,
                    Some(true) => Claim::Strong,
                    Some(false) if is_free => Claim::Weak,
                    None if used_in_loop || is_free => Claim::Strong,
                    None if holders > 0 => Claim::Weak,
                    _ => continue,
                };
            candidates.push((claim, distance, held));
        }
        candidates.sort_unstable();
        let firm = candidates.partition_point(|&(claim, ..)| claim < Claim::Weak);
        let room =
            peak.map_or(self.limit, |peak| (self.limit + passing_through).saturating_sub(peak));
        candidates.into_iter().take(self.limit.min(firm + room)).map(|(.., held)| held).collect()
    }

    /// Each live value and parameter, with the number of forward edges that bring it without a reload.
    fn arrivals(&self, block: Block) -> Vec<(Held, Arrival, usize)> {
        let live_in = self.analyses.liveness.live_in(block);
        let unheld = |(value, arrival)| {
            (Held { value, is_dirty: matches!(arrival, Arrival::Param(_)) }, arrival, 0)
        };
        let mut arrivals: Vec<_> =
            Arrival::all(self.function, self.analyses, block).map(unheld).collect();
        for from in self.analyses.flow.cfg.forward_predecessors(block) {
            let resident = &self.at_exit[from];
            for held in resident.iter() {
                if let Ok(at) = live_in.binary_search(&held.value) {
                    arrivals[at].0.is_dirty |= held.is_dirty;
                    arrivals[at].2 += 1;
                }
            }
            let args = self.function.args(self.function.terminator(from));
            for ((.., count), arg) in arrivals[live_in.len()..].iter_mut().zip(args) {
                *count +=
                    usize::from(arg.value().is_none_or(|value| resident.find(value).is_some()));
            }
        }
        arrivals.retain(|(held, ..)| {
            self.is_ours(held.value) && !self.analyses.dead_params.contains(held.value)
        });
        arrivals
    }
}
