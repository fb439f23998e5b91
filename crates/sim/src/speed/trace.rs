//! What each warp of a run issued, and what its accesses asked of memory.

use std::ops::Range;

use sassafras_sm::WARP_LANES;

/// The unit in which caches are filled.
pub const SECTOR_BYTES: u64 = 32;
/// The first-level cache serves one line, or one word from each bank of shared memory, in a cycle.
const LINE_BYTES: u64 = 128;
const SHARED_BANKS: usize = 32;

/// One instruction of one warp.
#[derive(Clone, Debug)]
pub struct Event {
    pub index: u32,
    /// Whether its guard held in any lane.
    pub has_run: bool,
    /// The cycles for which it holds the first-level cache.
    pub passes: u16,
    /// Its part of [`Trace::sectors`].
    pub sectors: Range<u32>,
}

#[derive(Debug, Default)]
pub struct Trace {
    /// The events of each warp of each workgroup.
    pub workgroups: Vec<Vec<Vec<Event>>>,
    /// Addresses in global memory, or in a warp's local memory, in sectors.
    pub sectors: Vec<u64>,
    /// Those before this belong to events.
    claimed: u32,
    /// Of the instruction that is running.
    passes: u16,
}

fn distinct(numbers: impl Iterator<Item = u64>) -> Vec<u64> {
    let mut numbers: Vec<_> = numbers.collect();
    numbers.sort_unstable();
    numbers.dedup();
    numbers
}

/// The address of each word of accesses of `bytes`.
fn words(address: u64, bytes: u32) -> impl Iterator<Item = u64> {
    (address / 4..).take(bytes.div_ceil(4) as usize)
}

impl Trace {
    pub fn start_workgroup(&mut self, warps: usize) {
        self.workgroups.push(vec![Vec::new(); warps]);
    }

    /// Lanes that go to one word share a pass, unless they `take_turns`.
    pub fn shared(&mut self, addresses: impl Iterator<Item = u64>, bytes: u32, take_turns: bool) {
        let all = addresses.flat_map(|address| words(address, bytes));
        let mut by_bank = [0; SHARED_BANKS];
        for word in if take_turns { all.collect() } else { distinct(all) } {
            by_bank[word as usize % SHARED_BANKS] += 1;
        }
        self.passes = by_bank.into_iter().fold(0, u16::max);
    }

    pub fn global(&mut self, addresses: impl Iterator<Item = u64>) {
        let sectors = distinct(addresses.map(|address| address / SECTOR_BYTES));
        let lines = sectors.iter().map(|sector| sector * SECTOR_BYTES / LINE_BYTES);
        self.passes = distinct(lines).len() as u16;
        self.sectors.extend(sectors);
    }

    /// The lanes' words of local memory are interleaved. Each address comes after its lane.
    pub fn local(&mut self, addresses: impl Iterator<Item = (usize, u64)>, bytes: u32) {
        self.global(addresses.flat_map(|(lane, address)| {
            words(address, bytes).map(move |word| 4 * (word * u64::from(WARP_LANES) + lane as u64))
        }));
    }

    /// Ends an instruction of the last workgroup.
    pub fn issue(&mut self, warp: u32, index: usize, has_run: bool) {
        let sectors = self.claimed..self.sectors.len() as u32;
        self.claimed = sectors.end;
        let event = Event {
            index: index as u32,
            has_run,
            passes: std::mem::take(&mut self.passes),
            sectors,
        };
        self.workgroups.last_mut().expect("a workgroup has started")[warp as usize].push(event);
    }
}
