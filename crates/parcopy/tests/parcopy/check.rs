//! Runs a sequence on symbolic values. It shares no logic with the sequencer.

use sassafras_parcopy::{Machine, Place, Sequence, Source, Step};

use crate::machine::{CLASSES, Copies, Gpu};

/// Gives the sequence's cost, or what is wrong with it.
pub fn check(copies: &Copies, gpu: &Gpu, sequence: Sequence<'_, u32>) -> Result<u32, String> {
    let starts: Vec<u32> =
        (0..CLASSES).map(|class| (0..class).map(|c| gpu.count(c)).sum()).collect();
    let at = |place: Place| (starts[usize::from(place.class)] + place.index) as usize;
    // A value is named by where it started. `None` is rubbish.
    let mut state: Vec<_> =
        gpu.places().map(|place| (!gpu.is_free(place)).then_some(Source::Place(place))).collect();
    let mut wanted = state.clone();
    copies.iter().for_each(|&(to, from)| wanted[at(to)] = Some(from));
    // A value that passes through too narrow a place is good only for a place of that class.
    let mut narrowed_to = vec![None; state.len()];

    let mut total = 0;
    for step in sequence.steps {
        let (cost, written) = match *step {
            Step::Move { to, from: constant @ Source::Constant(_) } => {
                (state[at(to)], narrowed_to[at(to)]) = (Some(constant), None);
                (gpu.constant_cost(to.class), [to, to])
            }
            Step::Move { to, from: Source::Place(from) } => {
                (state[at(to)], narrowed_to[at(to)]) = (state[at(from)], narrowed_to[at(from)]);
                if matches!(state[at(to)], Some(Source::Place(p)) if !gpu.holds(to.class, p.class))
                {
                    narrowed_to[at(to)] = Some(to.class);
                }
                (gpu.move_cost(to.class, from.class), [to, to])
            }
            Step::Swap(a, b) => {
                state.swap(at(a), at(b));
                narrowed_to.swap(at(a), at(b));
                (gpu.swap_cost(a.class).filter(|_| a.class == b.class && a != b), [a, b])
            }
        };
        total += cost.ok_or_else(|| format!("{step:?} is illegal"))?;
        if written.iter().any(|p| gpu.is_free(*p) && !sequence.temporaries.contains(p)) {
            return Err(format!("{step:?} writes a temporary that is not reported"));
        }
    }
    for &temporary in sequence.temporaries {
        if !gpu.is_free(temporary) || state[at(temporary)].is_none() {
            return Err(format!("{temporary:?} is reported, but is not a temporary in use"));
        }
    }
    for place in gpu.places().filter(|&place| !gpu.is_free(place)) {
        let is_whole = narrowed_to[at(place)].is_none_or(|class| class == place.class);
        if state[at(place)] != wanted[at(place)] || !is_whole {
            return Err(format!("{place:?} ends with the wrong value"));
        }
    }
    Ok(total)
}
