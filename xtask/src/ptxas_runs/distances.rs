//! The least distances in ptxas's code, beside the latency table's figures.

use std::collections::BTreeMap;

use sassafras_sim::{Dependence, Sightings};
use sassafras_sm::Sm;

#[derive(Default)]
pub struct Distances(BTreeMap<Dependence, Sightings>);

impl From<BTreeMap<Dependence, Sightings>> for Distances {
    fn from(seen: BTreeMap<Dependence, Sightings>) -> Self {
        Self(seen)
    }
}

impl Distances {
    pub fn add(&mut self, other: Self) {
        for (dependence, seen) in other.0 {
            self.0.entry(dependence).or_insert(Sightings::NONE).add(seen);
        }
    }

    pub fn summary(&self, sm: Sm) -> String {
        let met = self.0.iter().filter(|(it, seen)| it.least_distance(sm) == seen.least_distance);
        format!("ptxas reaches the table's figure for {} of {} pairs", met.count(), self.0.len())
    }

    pub fn print(&self, sm: Sm) {
        for (dependence, Sightings { count, least_distance }) in &self.0 {
            let Dependence { kind, file, first, second } = dependence;
            let pair = format!("{kind:?} {file:?} {first:?} {second:?}");
            println!(
                "  {sm} {pair:<56} {:>2} {least_distance:>2} {count}",
                dependence.least_distance(sm)
            );
        }
    }
}
