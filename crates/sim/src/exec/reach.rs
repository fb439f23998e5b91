//! Moves words between rows and one memory, at offsets that have been checked.
//!
//! Local memory holds each word for all lanes in turn, so where they have one offset it is a row.

use std::sync::atomic::Ordering::Relaxed;

use crate::Buffer;
use crate::memory::Size;
use crate::row::{LANES, Lanes, Row, each, merge};

/// Lanes whose accesses are in one memory. It comes with a row of their byte offsets, in which every
/// other lane has one that is valid too.
#[derive(Clone, Copy)]
pub struct Reach<'a> {
    /// Absent unless the memory is global.
    pub buffer: Option<&'a Buffer>,
    pub lanes: Lanes,
    pub size: Size,
    pub is_local: bool,
    /// All lanes have the same offset.
    pub is_uniform: bool,
}

/// The index in local memory of a lane's word at the byte offset `at`.
#[inline(always)]
fn local_index(at: u32, lane: usize) -> usize {
    at as usize / 4 * LANES + lane
}

impl Reach<'_> {
    /// Fills `rows` with what each lane loads from its buffer, or else from `words`.
    #[inline(always)]
    pub fn gather<const N: usize>(self, offsets: &Row, words: &[u32], rows: &mut [Row; N]) {
        match self.buffer {
            Some(buffer) => self.gather_words(offsets, buffer.words(), |it| it.load(Relaxed), rows),
            None if self.is_local => self.gather_local(offsets, words, rows),
            None => self.gather_words(offsets, words, |&word| word, rows),
        }
        if N == 1 && self.size.bytes < 4 {
            let [row] = Row::map([&rows[0], offsets], &|[word, at]| [self.size.extract(word, at)]);
            rows[0].values = row.values;
        }
    }

    #[inline(always)]
    fn gather_words<T, const N: usize>(
        self,
        offsets: &Row,
        words: &[T],
        read: impl Fn(&T) -> u32,
        rows: &mut [Row; N],
    ) {
        let element =
            |lane: usize| &words.as_chunks::<N>().0[offsets.values[lane] as usize / (4 * N)];
        if self.is_uniform {
            return rows
                .iter_mut()
                .zip(element(0))
                .for_each(|(row, it)| row.values = [read(it); LANES]);
        }
        for lane in 0..LANES {
            for (row, word) in rows.iter_mut().zip(element(lane)) {
                row.values[lane] = read(word);
            }
        }
    }

    #[inline(always)]
    fn gather_local(self, offsets: &Row, words: &[u32], rows: &mut [Row]) {
        for (word, row) in rows.iter_mut().enumerate() {
            let words = &words[word * LANES..];
            if self.is_uniform {
                row.values = words.as_chunks().0[offsets.values[0] as usize / 4];
                continue;
            }
            for (lane, value) in row.values.iter_mut().enumerate() {
                *value = words[local_index(offsets.values[lane], lane)];
            }
        }
    }

    /// Stores `row` as word `word` of each lane's access: in its buffer, or else in `words`.
    #[inline(always)]
    pub fn scatter(self, offsets: &Row, words: &mut [u32], word: usize, row: &Row) {
        let (size, at) = (self.size, |lane: usize| offsets.values[lane] + 4 * word as u32);
        if let Some(buffer) = self.buffer {
            each(self.lanes).for_each(|lane| buffer.store(at(lane), size, row.values[lane]));
        } else if self.is_local && self.is_uniform && size.bytes >= 4 {
            merge(&mut words.as_chunks_mut().0[at(0) as usize / 4], &row.values, self.lanes);
        } else {
            for lane in each(self.lanes) {
                let (at, new) = (at(lane), row.values[lane]);
                let old =
                    &mut words[if self.is_local { local_index(at, lane) } else { at as usize / 4 }];
                *old = if size.bytes >= 4 { new } else { size.insert(*old, at, new) };
            }
        }
    }
}
