//! The set of values that are in registers.

use sassafras_ir::{IdSet, Value};

/// A small set that is quick both to test and to walk.
#[derive(Default)]
pub(super) struct Resident {
    list: Vec<Value>,
    set: IdSet<Value>,
}

impl Resident {
    pub fn reset(&mut self, values: &[Value]) {
        self.list.drain(..).for_each(|value| _ = self.set.remove(value));
        values.iter().for_each(|&value| self.insert(value));
    }

    pub fn contains(&self, value: Value) -> bool {
        self.set.contains(value)
    }

    pub fn insert(&mut self, value: Value) {
        if self.set.insert(value) {
            self.list.push(value);
        }
    }

    pub fn remove(&mut self, value: Value) {
        if self.set.remove(value) {
            let at = self.list.iter().rposition(|&held| held == value);
            self.list.swap_remove(at.expect("the list and the set agree"));
        }
    }

    pub fn len(&self) -> usize {
        self.list.len()
    }

    pub fn values(&self) -> impl Iterator<Item = Value> {
        self.list.iter().copied()
    }

    pub fn sorted(&self) -> Vec<Value> {
        let mut values = self.list.clone();
        values.sort_unstable();
        values
    }
}
