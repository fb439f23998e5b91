//! Every small copy, judged by a symbolic checker and by a search for cheaper sequences.

mod check;
mod machine;
mod search;

use check::check;
use machine::*;
use sassafras_parcopy::{Error, Place, Sequence, Sequencer, Source, Step};

/// Orders and checks a copy, and gives its cost.
fn cost_of(sequencer: &mut Sequencer<u32>, copies: &Copies, mut gpu: Gpu) -> u32 {
    let sequence = sequencer.sequence(copies, &mut gpu);
    let sequence = sequence.unwrap_or_else(|error| panic!("{error}: {copies:?} on {gpu:?}"));
    check(copies, &gpu, sequence)
        .unwrap_or_else(|fault| panic!("{fault}: {copies:?} on {gpu:?} gave {sequence:?}"))
}

fn rotation(places: impl IntoIterator<Item = Place>) -> Copies {
    let places: Vec<_> = places.into_iter().collect();
    let sources = places.iter().cycle().skip(1).map(|&from| Source::Place(from));
    places.iter().copied().zip(sources).collect()
}

#[test]
fn every_copy_of_five_registers_and_slots() {
    let mut sequencer = Sequencer::default();
    for_each_copy(5, &[GENERAL, SLOT], |copies| {
        for free_registers in 0..=2 {
            cost_of(&mut sequencer, copies, Gpu::around(copies, 1, [free_registers, 2, 0, 0, 0]));
        }
        // With no bystander, the register to borrow is in the copy.
        let crowded = Gpu::around(copies, 0, [0, 2, 0, 0, 0]);
        if crowded.count(GENERAL) > 0 {
            cost_of(&mut sequencer, copies, crowded);
        }
    });
}

#[test]
fn every_copy_of_five_places_of_any_class() {
    let mut sequencer = Sequencer::default();
    for_each_copy(5, &[GENERAL, SLOT, PREDICATE, UNIFORM, BARRIER], |copies| {
        for free in [[0, 2, 0, 0, 0], [1, 1, 1, 1, 1]] {
            cost_of(&mut sequencer, copies, Gpu::around(copies, 1, free));
        }
    });
}

#[test]
fn files_that_swap_need_nothing_free() {
    let mut sequencer = Sequencer::default();
    for class in [GENERAL, PREDICATE, UNIFORM] {
        for_each_copy(5, &[class], |copies| {
            cost_of(&mut sequencer, copies, Gpu::around(copies, 0, [0; 5]));
        });
    }
}

#[test]
fn barriers_need_only_one_free_place() {
    let mut sequencer = Sequencer::default();
    for_each_copy(5, &[GENERAL, BARRIER], |copies| {
        for free in [[1, 0, 0, 0, 0], [0, 0, 0, 0, 1]] {
            cost_of(&mut sequencer, copies, Gpu::around(copies, 2, free));
        }
    });
}

/// Checks that no sequence for a copy on `count` places is cheaper than ours by more than `slack`.
fn assert_near_best(count: u32, classes: &[u8], free: [u32; 5], slack: u32) {
    let mut sequencer = Sequencer::default();
    for_each_copy(count, classes, |copies| {
        let gpu = Gpu::around(copies, 1, free);
        let cost = cost_of(&mut sequencer, copies, gpu);
        let beaten = search::can_beat(copies, &gpu, cost.saturating_sub(slack));
        assert!(!beaten, "{cost} is too much for {copies:?} on {gpu:?}");
    });
}

#[test]
fn no_sequence_is_cheaper_among_registers() {
    assert_near_best(5, &[GENERAL], [0; 5], 0);
    assert_near_best(5, &[GENERAL], [1, 0, 0, 0, 0], 0);
}

#[test]
fn no_sequence_is_cheaper_with_slots_and_two_free_registers() {
    assert_near_best(4, &[GENERAL, SLOT], [2, 0, 0, 0, 0], 0);
}

#[test]
fn borrowing_wastes_at_most_one_save_and_restore() {
    assert_near_best(4, &[GENERAL, SLOT], [1, 1, 0, 0, 0], 2);
    assert_near_best(3, &[GENERAL, SLOT], [0, 2, 0, 0, 0], 2);
}

#[test]
fn the_search_finds_a_cheaper_sequence() {
    let copies = rotation((0..3).map(|index| place(GENERAL, index)));
    let gpu = Gpu::around(&copies, 0, [1, 0, 0, 0, 0]);
    assert!(search::can_beat(&copies, &gpu, 5));
    assert!(!search::can_beat(&copies, &gpu, 4));
}

#[test]
fn overlapping_vectors_move_in_the_right_order() {
    for (to, from) in [(4u32, 2u32), (2, 4)] {
        let copy = |at: u32| (place(GENERAL, to + at), Source::Place(place(GENERAL, from + at)));
        let copies = (0..4).map(copy).collect();
        assert_eq!(cost_of(&mut Sequencer::default(), &copies, Gpu::around(&copies, 0, [0; 5])), 4);
    }
}

#[test]
fn large_copies_cost_a_constant_for_each_place() {
    const PLACES: u32 = 100_000;
    let slots = |range: std::ops::Range<u32>| range.map(|index| place(SLOT, index));
    let one_cycle = rotation(slots(0..PLACES));
    let pairs = (0..PLACES / 2).flat_map(|pair| rotation(slots(2 * pair..2 * pair + 2))).collect();
    let fan_out = slots(0..PLACES).map(|to| (to, Source::Place(place(SLOT, PLACES)))).collect();
    let mut sequencer = Sequencer::default();
    for (copies, cost) in [(one_cycle, 2 * PLACES), (pairs, 2 * PLACES), (fan_out, PLACES + 1)] {
        assert_eq!(
            cost_of(&mut sequencer, &copies, Gpu::around(&copies, 1, [2, 0, 0, 0, 0])),
            cost
        );
    }
}

#[test]
fn impossible_copies_are_refused() {
    let mut sequencer = Sequencer::default();
    let mut refusal = |copies: Copies| {
        sequencer.sequence(&copies, &mut Gpu::around(&copies, 2, [0; 5])).map(drop).unwrap_err()
    };
    let (register, slot) = (place(GENERAL, 0), place(SLOT, 0));
    let twice = vec![(register, Source::Place(register)), (register, Source::Constant(1))];
    assert_eq!(refusal(twice), Error::WrittenTwice(register));
    assert_eq!(refusal(vec![(slot, Source::Constant(1))]), Error::NoRoom(slot));
    assert_eq!(refusal(rotation([register, slot])), Error::NoRoom(register));
}

#[test]
fn the_checker_rejects_broken_sequences() {
    let [a, b, spare] = [0, 1, 2].map(|index| place(GENERAL, index));
    let [flag, slot] = [place(PREDICATE, 0), place(SLOT, 0)];
    let copies = rotation([a, b]);
    let gpu = Gpu::around(&copies, 0, [1, 1, 1, 0, 0]);
    let verdict = |moves: &[(Place, Place)], temporaries: &[Place]| {
        let step = |&(to, from)| Step::Move { to, from: Source::Place(from) };
        let steps: Vec<_> = moves.iter().map(step).collect();
        check(&copies, &gpu, Sequence { steps: &steps, temporaries })
    };
    let through = |temporary| [(temporary, a), (a, b), (b, temporary)];
    assert_eq!(verdict(&through(spare), &[spare]), Ok(3));
    let broken = [
        (verdict(&[(a, b), (b, a)], &[]), "wrong value"),
        (verdict(&through(spare)[..2], &[spare]), "wrong value"),
        (verdict(&through(flag), &[flag]), "wrong value"),
        (verdict(&through(spare), &[]), "not reported"),
        (verdict(&through(spare), &[spare, slot]), "not a temporary in use"),
        (verdict(&[(slot, flag)], &[slot]), "illegal"),
    ];
    for (verdict, reason) in broken {
        assert!(verdict.as_ref().is_err_and(|fault| fault.contains(reason)), "{verdict:?}");
    }
}
