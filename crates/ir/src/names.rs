//! The names that a shader's author gave to values and blocks.

use crate::{Id, IdVec};

/// An optional name for each id. Names reach messages and dumps, never the code.
#[derive(Clone, Debug)]
pub struct Names<K> {
    text: String,
    spans: IdVec<K, (u32, u32)>,
}

impl<K> Default for Names<K> {
    fn default() -> Self {
        Self { text: String::new(), spans: IdVec::default() }
    }
}

impl<K: Id> Names<K> {
    pub fn set(&mut self, id: K, name: &str) {
        self.spans.grow_to(id, (0, 0));
        let start = self.text.len() as u32;
        self.text.push_str(name);
        self.spans[id] = (start, self.text.len() as u32);
    }

    #[inline]
    pub fn get(&self, id: K) -> Option<&str> {
        let &(start, end) = self.spans.get(id)?;
        (start < end).then(|| &self.text[start as usize..end as usize])
    }

    /// The name in backquotes for a message, or else the id's number.
    pub fn quote(&self, id: K) -> String {
        match self.get(id) {
            Some(name) => format!("`{}`", name.escape_debug()),
            None => format!("#{}", id.index()),
        }
    }
}
