//! Keeps a schedule within the registers that there are.
//!
//! The profile holds the pressure after each node, if all that remain were taken in their given order.
//! A node may go ahead only if the profile stays within the limit, so the bound is exact, and a choice
//! never has to be undone.

use sassafras_sm::{PerFile, RegFile};

use super::region::{NONE, Region};
use crate::list::Room;

/// The profile of a node that has been taken. It is never in the way, whatever is added to it.
const TAKEN: i32 = i32::MIN / 2;

#[derive(Default)]
pub(super) struct Profile {
    after: PerFile<Vec<i32>>,
    now: PerFile<i32>,
    /// For each value: its last use that has not been taken, and how many of those there are.
    remaining: Vec<(u32, u32)>,
}

pub(super) struct Registers<'a> {
    region: &'a Region,
    profile: &'a mut Profile,
    limits: PerFile<i32>,
}

const FILES: [RegFile; 4] = [RegFile::R, RegFile::P, RegFile::UR, RegFile::UP];

impl<'a> Registers<'a> {
    /// `live` counts the values that are live after the region.
    pub fn new(
        region: &'a Region,
        profile: &'a mut Profile,
        mut live: PerFile<i32>,
        limits: PerFile<i32>,
    ) -> Self {
        FILES.iter().for_each(|&file| profile.after[file].resize(region.dag.len(), 0));
        for node in (0..region.dag.len()).rev() {
            FILES.iter().for_each(|&file| profile.after[file][node] = live[file]);
            region.results(node).for_each(|result| live[result.file] -= 1);
            for used in region.uses(node) {
                let it = &region.locals[used.local as usize];
                let is_last = region.all_uses[it.last_use as usize].node == used.node;
                live[it.file] += i32::from(is_last && !it.is_live_out);
            }
            let general = &mut profile.after[RegFile::R][node];
            *general = (live[RegFile::R] + i32::from(region.constants(node))).max(*general);
        }
        profile.now = live;
        profile.remaining.clear();
        profile.remaining.extend(region.locals.iter().map(|it| (it.last_use, it.users)));
        Self { region, profile, limits }
    }

    /// Whether the given order already needs more general registers than the limit and its slack.
    pub fn is_short(&self) -> bool {
        let limit = self.limits[RegFile::R];
        self.profile.after[RegFile::R].iter().any(|&needed| needed > limit + super::slack(limit))
    }

    /// How many more registers are in use once the node has run now.
    fn growth(&self, node: usize) -> PerFile<i32> {
        let mut growth = PerFile::default();
        self.region.results(node).for_each(|result| growth[result.file] += 1);
        for used in self.region.uses(node) {
            let it = &self.region.locals[used.local as usize];
            growth[it.file] -=
                i32::from(self.profile.remaining[used.local as usize].1 == 1 && !it.is_live_out);
        }
        growth
    }

    /// Gives the last node that still reads the value, if the one that was just taken was that before.
    fn release(&mut self, local: u32, node: usize) -> Option<Option<usize>> {
        let uses = &self.region.all_uses;
        let (last, count) = &mut self.profile.remaining[local as usize];
        *count -= 1;
        if uses[*last as usize].node as usize != node {
            return None;
        }
        let general = &self.profile.after[RegFile::R];
        while *last != NONE && general[uses[*last as usize].node as usize] < TAKEN / 2 {
            *last = uses[*last as usize].previous;
        }
        Some(uses.get(*last as usize).map(|it| it.node as usize))
    }
}

impl Room for Registers<'_> {
    fn admits(&self, node: usize, frontier: usize) -> Result<(), usize> {
        let growth = self.growth(node);
        if self.profile.now[RegFile::R] + i32::from(self.region.constants(node))
            > self.limits[RegFile::R]
            && self.region.constants(node) > 0
        {
            return Err(frontier);
        }
        for file in FILES.into_iter().filter(|&file| growth[file] > 0) {
            let (most, passed) =
                (self.limits[file] - growth[file], &self.profile.after[file][frontier..node]);
            if passed.iter().copied().fold(TAKEN, i32::max) > most {
                return Err(frontier + 1 + passed.iter().rposition(|&it| it > most).unwrap_or(0));
            } else if self.profile.now[file] > most {
                return Err(frontier);
            }
        }
        Ok(())
    }

    fn take(&mut self, node: usize, frontier: usize) {
        let (region, growth) = (self.region, self.growth(node));
        for file in FILES {
            self.profile.now[file] += growth[file];
            self.profile.after[file][node] = TAKEN;
            if growth[file] != 0 {
                self.profile.after[file][frontier..node]
                    .iter_mut()
                    .for_each(|it| *it += growth[file]);
            }
        }
        for used in region.uses(node) {
            let it = &region.locals[used.local as usize];
            if let Some(Some(last)) = self.release(used.local, node)
                && !it.is_live_out
            {
                self.profile.after[it.file][last..node].iter_mut().for_each(|it| *it -= 1);
            }
        }
    }
}
