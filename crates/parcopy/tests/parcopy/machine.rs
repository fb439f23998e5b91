//! A machine with the classes of an NVIDIA GPU, and the small copies on it.

use sassafras_parcopy::{Machine, Place, Source};

pub const GENERAL: u8 = 0;
pub const SLOT: u8 = 1;
pub const PREDICATE: u8 = 2;
pub const UNIFORM: u8 = 3;
pub const BARRIER: u8 = 4;
pub const CLASSES: u8 = 5;

pub type Copies = Vec<(Place, Source<u32>)>;

pub const fn place(class: u8, index: u32) -> Place {
    Place { class, index }
}

/// Each class has `live` places in use, and then its `free` ones.
#[derive(Clone, Copy, Debug)]
pub struct Gpu {
    pub live: [u32; CLASSES as usize],
    pub free: [u32; CLASSES as usize],
}

impl Gpu {
    /// Has the places of `copies`, and `bystanders` more live general registers.
    pub fn around(copies: &Copies, bystanders: u32, free: [u32; CLASSES as usize]) -> Self {
        let mut live = [0; CLASSES as usize];
        for &(to, from) in copies {
            let from = if let Source::Place(from) = from { from } else { to };
            for Place { class, index } in [to, from] {
                live[usize::from(class)] = live[usize::from(class)].max(index + 1);
            }
        }
        live[usize::from(GENERAL)] += bystanders;
        Self { live, free }
    }

    pub fn count(&self, class: u8) -> u32 {
        self.live[usize::from(class)] + self.free[usize::from(class)]
    }

    pub fn places(&self) -> impl Iterator<Item = Place> {
        (0..CLASSES).flat_map(|class| (0..self.count(class)).map(move |index| place(class, index)))
    }

    pub fn is_free(&self, place: Place) -> bool {
        place.index >= self.live[usize::from(place.class)]
    }
}

fn is_passive(class: u8) -> bool {
    matches!(class, SLOT | BARRIER)
}

impl Machine for Gpu {
    fn classes(&self) -> u8 {
        CLASSES
    }

    fn move_cost(&self, to: u8, from: u8) -> Option<u32> {
        (to == GENERAL || from == GENERAL || to == from && !is_passive(to)).then_some(1)
    }

    fn constant_cost(&self, to: u8) -> Option<u32> {
        (!is_passive(to)).then_some(1)
    }

    fn swap_cost(&self, class: u8) -> Option<u32> {
        (!is_passive(class)).then_some(3)
    }

    fn holds(&self, temporary: u8, value: u8) -> bool {
        temporary == value || !matches!(temporary, PREDICATE | UNIFORM)
    }

    fn free(&mut self, class: u8, nth: usize) -> Option<Place> {
        self.borrowable(class, self.live[usize::from(class)] as usize + nth)
    }

    fn borrowable(&self, class: u8, nth: usize) -> Option<Place> {
        (nth < self.count(class) as usize).then_some(place(class, nth as u32))
    }
}

/// Calls `visit` with every copy on `count` places of `classes`: each place is left alone, or gets a
/// constant or any place's value. Places of a class are interchangeable, so they come sorted by class.
pub fn for_each_copy(count: u32, classes: &[u8], mut visit: impl FnMut(&Copies)) {
    let digit = |number: u32, base: u32, at: u32| number / base.pow(at) % base;
    let base = classes.len() as u32;
    for mix in 0..base.pow(count) {
        let class_at = |at| classes[digit(mix, base, at) as usize];
        if !(0..count).map(class_at).is_sorted() {
            continue;
        }
        let index_at = |at| (0..at).filter(|&other| class_at(other) == class_at(at)).count() as u32;
        let places: Vec<_> = (0..count).map(|at| place(class_at(at), index_at(at))).collect();
        let mut copies = Copies::new();
        for choices in 0..(count + 2).pow(count) {
            copies.clear();
            for (at, &to) in (0..).zip(&places) {
                match digit(choices, count + 2, at) {
                    0 => {}
                    1 => copies.push((to, Source::Constant(at))),
                    from => copies.push((to, Source::Place(places[from as usize - 2]))),
                }
            }
            visit(&copies);
        }
    }
}
