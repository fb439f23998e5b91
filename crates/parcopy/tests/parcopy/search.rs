//! The least cost of a small copy, by trying every sequence.

use sassafras_parcopy::{Machine, Place, Source};

use crate::machine::{Copies, Gpu};

/// Whether any sequence costs less than `limit`. Every class of `gpu` in use must hold any value.
pub fn can_beat(copies: &Copies, gpu: &Gpu, limit: u32) -> bool {
    let places: Vec<Place> = gpu.places().collect();
    let at = |place| places.iter().position(|&other| other == place).expect("a known place");
    // A value is the position at which it starts. A constant's comes after those of all places.
    let mut state: Vec<usize> = (0..places.len()).collect();
    let mut wanted: Vec<_> =
        (0..).zip(&places).map(|(value, &place)| (!gpu.is_free(place)).then_some(value)).collect();
    let mut constants = Vec::new();
    for &(to, from) in copies {
        wanted[at(to)] = Some(match from {
            Source::Place(from) => at(from),
            Source::Constant(_) => {
                constants.push(places.len() + at(to));
                places.len() + at(to)
            }
        });
    }
    limit > 0 && Search { gpu, places: &places, wanted, constants }.finishes(&mut state, limit - 1)
}

struct Search<'a> {
    gpu: &'a Gpu,
    places: &'a [Place],
    wanted: Vec<Option<usize>>,
    constants: Vec<usize>,
}

impl Search<'_> {
    fn finishes(&self, state: &mut [usize], budget: u32) -> bool {
        let mut wrong = 0;
        for (&wanted, &held) in self.wanted.iter().zip(&*state) {
            let Some(wanted) = wanted.filter(|&wanted| wanted != held) else { continue };
            if wanted < state.len() && !state.contains(&wanted) {
                return false;
            }
            wrong += 1;
        }
        // No step costs less than the number of places that it puts right.
        wrong == 0 || wrong <= budget && (0..state.len()).any(|to| self.writes(state, to, budget))
    }

    /// Whether some sequence that starts by writing `to` finishes within the budget.
    fn writes(&self, state: &mut [usize], to: usize, budget: u32) -> bool {
        let (class, old) = (self.places[to].class, state[to]);
        let left = |cost: Option<u32>| budget.checked_sub(cost?);
        let mut found = false;
        for from in 0..state.len() {
            let from_class = self.places[from].class;
            if let Some(left) = left(self.gpu.move_cost(class, from_class)) {
                state[to] = state[from];
                found = found || state[to] != old && self.finishes(state, left);
                state[to] = old;
            }
            if let Some(left) = left(self.gpu.swap_cost(class).filter(|_| from_class == class)) {
                state.swap(to, from);
                found = found || from < to && self.finishes(state, left);
                state.swap(to, from);
            }
        }
        for &constant in self.constants.iter().filter(|&&constant| constant != old) {
            if let Some(left) = left(self.gpu.constant_cost(class)) {
                state[to] = constant;
                found = found || self.finishes(state, left);
                state[to] = old;
            }
        }
        found
    }
}
