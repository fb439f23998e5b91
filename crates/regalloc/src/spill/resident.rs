//! The set of values that are in registers.

use sassafras_ir::{IdSet, Value};

/// A value in a register.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Held {
    pub value: Value,
    /// On some path here it has kept its register since its definition, so its home may not hold it.
    pub is_dirty: bool,
}

/// The set as it is at a block's boundary.
#[derive(Clone, Default)]
pub(super) struct Snapshot(Vec<Held>);

impl Snapshot {
    pub fn iter(&self) -> impl Iterator<Item = Held> {
        self.0.iter().copied()
    }

    pub fn find(&self, value: Value) -> Option<Held> {
        self.0.binary_search_by_key(&value, |held| held.value).ok().map(|at| self.0[at])
    }
}

impl FromIterator<Held> for Snapshot {
    fn from_iter<I: IntoIterator<Item = Held>>(values: I) -> Self {
        let mut values: Vec<Held> = values.into_iter().collect();
        values.sort_unstable();
        Self(values)
    }
}

/// The set within a block, quick both to test and to walk.
#[derive(Default)]
pub(super) struct Resident {
    list: Vec<Held>,
    set: IdSet<Value>,
}

impl Resident {
    pub fn reset(&mut self, snapshot: &Snapshot) {
        self.list.drain(..).for_each(|held| _ = self.set.remove(held.value));
        snapshot.iter().for_each(|held| self.insert(held));
    }

    pub fn contains(&self, value: Value) -> bool {
        self.set.contains(value)
    }

    pub fn insert(&mut self, held: Held) {
        if self.set.insert(held.value) {
            self.list.push(held);
        }
    }

    pub fn remove(&mut self, value: Value) {
        if self.set.remove(value) {
            let at = self.list.iter().rposition(|held| held.value == value);
            self.list.swap_remove(at.expect("the list and the set agree"));
        }
    }

    pub fn len(&self) -> usize {
        self.list.len()
    }

    pub fn iter(&self) -> impl Iterator<Item = Held> {
        self.list.iter().copied()
    }
}
