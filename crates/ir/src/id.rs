//! Dense ids, and the flat tables that they index.

use std::fmt;
use std::marker::PhantomData;
use std::num::NonZeroU32;
use std::ops::{Index, IndexMut};

/// A dense index of one kind of thing.
pub trait Id: Copy + Eq {
    fn from_index(index: usize) -> Self;
    fn index(self) -> usize;
}

/// An id holds its index plus one, so that an `Option` of it takes no more room. Many tables hold those.
macro_rules! id {
    ($(#[$doc:meta])* $name:ident) => {
        $(#[$doc])*
        #[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub struct $name(NonZeroU32);

        impl Id for $name {
            #[inline]
            fn from_index(index: usize) -> Self {
                Self(NonZeroU32::MIN.saturating_add(index as u32))
            }

            #[inline]
            fn index(self) -> usize {
                self.0.get() as usize - 1
            }
        }

        impl Default for $name {
            fn default() -> Self {
                Self::from_index(0)
            }
        }

        impl fmt::Debug for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                write!(f, "{}({})", stringify!($name), self.index())
            }
        }
    };
}

id!(
    /// An SSA value.
    Value
);
id!(
    /// A basic block.
    Block
);
id!(
    /// A cycle of the control-flow graph.
    Loop
);

impl Block {
    /// Where a function starts. No edge leads to it.
    pub const ENTRY: Self = Self(NonZeroU32::MIN);
}

/// A vector indexed by an id.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct IdVec<K, V>(Vec<V>, PhantomData<K>);

impl<K, V> Default for IdVec<K, V> {
    fn default() -> Self {
        Self(Vec::new(), PhantomData)
    }
}

impl<K: Id, V> IdVec<K, V> {
    pub fn filled(len: usize, value: V) -> Self
    where
        V: Clone,
    {
        Self(vec![value; len], PhantomData)
    }

    pub fn with_capacity(capacity: usize) -> Self {
        Self(Vec::with_capacity(capacity), PhantomData)
    }

    pub fn push(&mut self, value: V) -> K {
        self.0.push(value);
        K::from_index(self.0.len() - 1)
    }

    /// Makes sure that `key` has an entry, filling any gap with `value`.
    pub fn grow_to(&mut self, key: K, value: V)
    where
        V: Clone,
    {
        if key.index() >= self.0.len() {
            self.0.resize(key.index() + 1, value);
        }
    }

    pub fn get(&self, key: K) -> Option<&V> {
        self.0.get(key.index())
    }

    pub fn len(&self) -> usize {
        self.0.len()
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn ids(&self) -> impl DoubleEndedIterator<Item = K> + use<K, V> {
        (0..self.0.len()).map(K::from_index)
    }

    pub fn iter(&self) -> impl DoubleEndedIterator<Item = (K, &V)> {
        self.0.iter().enumerate().map(|(index, value)| (K::from_index(index), value))
    }

    pub fn values(&self) -> std::slice::Iter<'_, V> {
        self.0.iter()
    }

    pub fn values_mut(&mut self) -> std::slice::IterMut<'_, V> {
        self.0.iter_mut()
    }
}

impl<K: Id, V> Index<K> for IdVec<K, V> {
    type Output = V;

    fn index(&self, key: K) -> &V {
        &self.0[key.index()]
    }
}

impl<K: Id, V> IndexMut<K> for IdVec<K, V> {
    fn index_mut(&mut self, key: K) -> &mut V {
        &mut self.0[key.index()]
    }
}

impl<K, V> FromIterator<V> for IdVec<K, V> {
    fn from_iter<I: IntoIterator<Item = V>>(values: I) -> Self {
        Self(values.into_iter().collect(), PhantomData)
    }
}

/// The representative of `key` in a union-find forest, where a root links to itself. Shortens the way there.
pub fn root<K: Copy + Eq>(links: &mut impl IndexMut<K, Output = K>, mut key: K) -> K {
    while links[key] != key {
        links[key] = links[links[key]];
        key = links[key];
    }
    key
}

/// A set of ids, a bit each. It grows as needed.
#[derive(Clone, Debug)]
pub struct IdSet<K>(Vec<u64>, PhantomData<K>);

impl<K> Default for IdSet<K> {
    fn default() -> Self {
        Self(Vec::new(), PhantomData)
    }
}

impl<K: Id> IdSet<K> {
    pub fn contains(&self, key: K) -> bool {
        self.0.get(key.index() / 64).is_some_and(|word| word >> (key.index() % 64) & 1 == 1)
    }

    /// Returns whether `key` is new to the set.
    pub fn insert(&mut self, key: K) -> bool {
        let is_new = !self.contains(key);
        if key.index() / 64 >= self.0.len() {
            self.0.resize(key.index() / 64 + 1, 0);
        }
        self.0[key.index() / 64] |= 1 << (key.index() % 64);
        is_new
    }

    /// Returns whether `key` was in the set.
    pub fn remove(&mut self, key: K) -> bool {
        let was_in = self.contains(key);
        if was_in {
            self.0[key.index() / 64] ^= 1 << (key.index() % 64);
        }
        was_in
    }
}

/// A list for each id, all in one allocation.
#[derive(Clone, Debug)]
pub struct Lists<K, V> {
    starts: Vec<u32>,
    items: Vec<V>,
    key: PhantomData<K>,
}

impl<K: Id, V: Copy> Lists<K, V> {
    /// Groups `pairs` by key, keeping their order within a key. Keys are below `keys`.
    pub fn group(keys: usize, pairs: &[(K, V)]) -> Self {
        let mut starts = vec![0; keys + 1];
        for (key, _) in pairs {
            starts[key.index()] += 1;
        }
        for key in 0..keys {
            starts[key + 1] += starts[key];
        }
        let mut items: Vec<V> = pairs.iter().map(|&(_, item)| item).collect();
        for &(key, item) in pairs.iter().rev() {
            starts[key.index()] -= 1;
            items[starts[key.index()] as usize] = item;
        }
        Self { starts, items, key: PhantomData }
    }

    /// Where the list of `key` lies among all items, for tables that run parallel to them.
    pub fn range(&self, key: K) -> std::ops::Range<usize> {
        self.starts[key.index()] as usize..self.starts[key.index() + 1] as usize
    }

    /// The length of all lists together.
    pub fn total(&self) -> usize {
        self.items.len()
    }
}

impl<K: Id, V: Copy> Index<K> for Lists<K, V> {
    type Output = [V];

    fn index(&self, key: K) -> &[V] {
        &self.items[self.range(key)]
    }
}
