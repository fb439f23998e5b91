//! The machine values that are live at one point of a backward walk.

use sassafras_sm::PerFile;

use crate::{Function, IdSet, Value};

/// A set of machine values that knows how many each file has.
#[derive(Default)]
pub struct LiveSet {
    values: IdSet<Value>,
    count: PerFile<u32>,
}

impl LiveSet {
    #[inline]
    pub fn insert(&mut self, function: &Function, value: Value) {
        self.count[function.file(value)] += u32::from(self.values.insert(value));
    }

    /// Returns whether the value was live.
    #[inline]
    pub fn remove(&mut self, function: &Function, value: Value) -> bool {
        let was_live = self.values.remove(value);
        self.count[function.file(value)] -= u32::from(was_live);
        was_live
    }

    #[inline]
    pub fn contains(&self, value: Value) -> bool {
        self.values.contains(value)
    }

    #[inline]
    pub fn count(&self) -> PerFile<u32> {
        self.count
    }
}
