//! The first-level cache, which is also the shared memory, and the way from it to the rest of the chip.
//!
//! The cache serves a pass in each cycle. The way out carries a sector in each cycle.

use std::collections::{HashMap, VecDeque};

use sassafras_sm::Sm;

use super::costs::{MISS_LATENCY, Request};
use super::trace::SECTOR_BYTES;

/// What is left for caching when shared memory takes all that it can.
const LEAST_BYTES: u32 = 28 << 10;
/// The passes that can wait in front of the cache.
const PASS_QUEUE: u64 = 32;
/// The sectors that can wait for the way out.
const SECTOR_QUEUE: u64 = 512;

/// A sector's number, after that of its owner: one run of the grid, or one resident warp.
type Key = (u32, u64);

#[derive(Default)]
pub struct Cache {
    capacity: usize,
    /// When each sector arrives, or arrived.
    present: HashMap<Key, u64>,
    /// The oldest goes first.
    order: VecDeque<Key>,
    next_pass: u64,
    next_sector: u64,
    pub passes: u64,
    pub sectors_moved: u64,
}

impl Cache {
    /// `shared_bytes` are those of all resident workgroups.
    pub fn new(sm: Sm, shared_bytes: u32) -> Self {
        let bytes = LEAST_BYTES + sm.max_shared_bytes().saturating_sub(shared_bytes);
        Self { capacity: (u64::from(bytes) / SECTOR_BYTES) as usize, ..Self::default() }
    }

    /// The first cycle in which there is room for a request.
    pub fn accepts_at(&self, request: Request) -> u64 {
        let way_out = if request == Request::Shared { 0 } else { self.next_sector };
        self.next_pass.saturating_sub(PASS_QUEUE).max(way_out.saturating_sub(SECTOR_QUEUE))
    }

    /// Takes so many passes from `now` on, and gives the cycle of the last.
    pub fn pass(&mut self, now: u64, passes: u64) -> u64 {
        self.passes += passes;
        self.next_pass = self.next_pass.max(now) + passes;
        self.next_pass - 1
    }

    /// The cycle from which a sector is at hand.
    pub fn access(&mut self, request: Request, key: Key, now: u64) -> u64 {
        if request == Request::Through {
            return self.fetch(now);
        } else if let Some(&arrival) = self.present.get(&key) {
            return arrival.max(now);
        }
        // A store to local memory waits for nothing, but what it displaces has to go out.
        let fetched = self.fetch(now);
        let arrival = if request == (Request::Local { is_store: true }) { now } else { fetched };
        if self.order.len() == self.capacity {
            self.order.pop_front().and_then(|oldest| self.present.remove(&oldest));
        }
        self.order.push_back(key);
        self.present.insert(key, arrival);
        arrival
    }

    fn fetch(&mut self, now: u64) -> u64 {
        self.sectors_moved += 1;
        self.next_sector = self.next_sector.max(now) + 1;
        self.next_sector + MISS_LATENCY
    }

    /// When everything has gone out.
    pub fn idle_at(&self) -> u64 {
        self.next_pass.max(self.next_sector)
    }
}
