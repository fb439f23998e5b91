//! How many general registers are still free at each point of a function.

use std::ops::Range;

/// A segment tree over the points: a range is tested or taken in logarithmic time.
pub(crate) struct Room {
    /// For each node: the fewest free registers below it, leaving out what its ancestors have taken.
    least: Vec<i32>,
    /// What was taken from all of the node's range at once.
    taken: Vec<i32>,
    leaves: u32,
}

impl Room {
    pub fn new(free: impl ExactSizeIterator<Item = i32>) -> Self {
        let leaves = free.len().next_power_of_two();
        let mut least = vec![i32::MAX; 2 * leaves];
        least[leaves..].iter_mut().zip(free).for_each(|(leaf, free)| *leaf = free);
        (1..leaves).rev().for_each(|node| least[node] = least[2 * node].min(least[2 * node + 1]));
        Self { least, taken: vec![0; 2 * leaves], leaves: leaves as u32 }
    }

    /// Whether `count` registers are free at all of `points`.
    pub fn has(&self, points: Range<u32>, count: i32) -> bool {
        self.has_below(1, 0..self.leaves, &points, count)
    }

    pub fn take(&mut self, points: Range<u32>, count: i32) {
        self.take_below(1, 0..self.leaves, &points, count);
    }

    fn has_below(&self, node: usize, span: Range<u32>, points: &Range<u32>, count: i32) -> bool {
        if self.least[node] >= count || is_disjoint(&span, points) {
            return true;
        }
        !covers(points, &span)
            && halves(node, span)
                .into_iter()
                .all(|(child, half)| self.has_below(child, half, points, count + self.taken[node]))
    }

    fn take_below(&mut self, node: usize, span: Range<u32>, points: &Range<u32>, count: i32) {
        if covers(points, &span) {
            self.least[node] -= count;
            self.taken[node] += count;
        } else if !is_disjoint(&span, points) {
            halves(node, span)
                .into_iter()
                .for_each(|(child, half)| self.take_below(child, half, points, count));
            self.least[node] =
                self.least[2 * node].min(self.least[2 * node + 1]) - self.taken[node];
        }
    }
}

fn covers(outer: &Range<u32>, inner: &Range<u32>) -> bool {
    outer.start <= inner.start && inner.end <= outer.end
}

fn is_disjoint(a: &Range<u32>, b: &Range<u32>) -> bool {
    a.start.max(b.start) >= a.end.min(b.end)
}

fn halves(node: usize, span: Range<u32>) -> [(usize, Range<u32>); 2] {
    let middle = span.start.midpoint(span.end);
    [(2 * node, span.start..middle), (2 * node + 1, middle..span.end)]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn agrees_with_a_plain_array() {
        let mut random = fastrand::Rng::with_seed(1);
        for length in 1..40 {
            let mut free: Vec<i32> = (0..length).map(|_| random.i32(-2..30)).collect();
            let mut room = Room::new(free.iter().copied());
            for _ in 0..100 {
                let start = random.u32(..length);
                let (points, count) = (start..random.u32(start..=length), random.i32(1..4));
                let plain = &mut free[points.start as usize..points.end as usize];
                let fits = plain.iter().all(|&free| free >= count);
                assert_eq!(room.has(points.clone(), count), fits);
                if fits {
                    plain.iter_mut().for_each(|free| *free -= count);
                    room.take(points, count);
                }
            }
        }
    }
}
