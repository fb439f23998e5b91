//! A set of registers, for the hazard check.

use sassafras_isa::Reg;
use sassafras_sm::RegFile;

/// The file of each word of a set, and the index of the register in its lowest bit. Convergence
/// barriers are left out: the hardware orders their uses.
const WORDS: [(RegFile, u8); 8] = {
    use RegFile::{P, R, UP, UR};
    [(R, 0), (R, 64), (R, 128), (R, 192), (UR, 0), (UR, 64), (P, 0), (UP, 0)]
};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct RegisterSet([u64; WORDS.len()]);

/// A register's word and its bit there.
fn place(reg: Reg) -> Option<(usize, u64)> {
    let first = match reg.file {
        _ if reg.is_zero() => return None,
        RegFile::R => 0,
        RegFile::UR => 4,
        RegFile::P => 6,
        RegFile::UP => 7,
        RegFile::B | RegFile::Mem => return None,
    };
    Some((first + usize::from(reg.index / 64), 1 << (reg.index % 64)))
}

impl RegisterSet {
    pub const EMPTY: Self = Self([0; WORDS.len()]);

    /// Adds `count` registers from `first` on.
    pub fn insert(&mut self, first: Reg, count: u8) {
        let run = (0..count).filter_map(|next| place(Reg::new(first.file, first.index + next)));
        run.for_each(|(word, bit)| self.0[word] |= bit);
    }

    pub fn contains(&self, reg: Reg) -> bool {
        place(reg).is_some_and(|(word, bit)| self.0[word] & bit != 0)
    }

    /// Adds `other`, and returns whether that was anything new.
    pub fn absorb(&mut self, other: &Self) -> bool {
        let before = *self;
        self.0.iter_mut().zip(other.0).for_each(|(own, added)| *own |= added);
        *self != before
    }

    pub fn without_predicates(&self) -> Self {
        Self(std::array::from_fn(
            |word| if WORDS[word].0.is_predicate() { 0 } else { self.0[word] },
        ))
    }

    /// The lowest register of each word that both sets have.
    #[inline]
    fn shared(&self, other: &Self) -> impl Iterator<Item = Reg> {
        let both = |word: usize| self.0[word] & other.0[word];
        // Most pairs share nothing, which a test of all words at once finds quickly.
        let any = (0..WORDS.len()).fold(0, |any, word| any | both(word));
        let words =
            (0..if any == 0 { 0 } else { WORDS.len() }).filter(move |&word| both(word) != 0);
        words.map(move |word| {
            Reg::new(WORDS[word].0, WORDS[word].1 + both(word).trailing_zeros() as u8)
        })
    }

    #[inline]
    pub fn first_shared(&self, other: &Self) -> Option<Reg> {
        self.shared(other).next()
    }

    /// The files in which both sets have a register. One may come several times.
    #[inline]
    pub fn shared_files(&self, other: &Self) -> impl Iterator<Item = RegFile> {
        self.shared(other).map(|reg| reg.file)
    }
}
