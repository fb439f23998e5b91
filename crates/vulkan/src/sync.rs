//! Fences, semaphores, events and queries. Each is a number that threads wait on.

use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, Instant};

use ash::vk;
use parking_lot::{Condvar, Mutex};

use crate::error::{Result, misuse};

/// The value of a timeline semaphore, or a timestamp. For all else, 0 is unsignalled and 1 signalled.
#[derive(Debug, Default)]
pub struct Counter(AtomicU64);

impl Counter {
    pub fn new(value: u64) -> Self {
        Self(value.into())
    }

    pub fn get(&self) -> u64 {
        self.0.load(Ordering::Acquire)
    }
}

/// What all waits of a device share, so that one can end on any of several counters, or on the
/// loss of the device.
#[derive(Default)]
pub struct Monitor {
    is_lost: Mutex<bool>,
    changed: Condvar,
}

impl Monitor {
    pub fn set(&self, counter: &Counter, value: u64) {
        let _lock = self.is_lost.lock();
        counter.0.store(value, Ordering::Release);
        self.changed.notify_all();
    }

    /// Ends every wait, now and later, whose condition does not hold.
    pub fn lose(&self) {
        *self.is_lost.lock() = true;
        self.changed.notify_all();
    }

    pub fn check(&self) -> Result {
        if *self.is_lost.lock() { Err(vk::Result::ERROR_DEVICE_LOST) } else { Ok(()) }
    }

    /// Waits for a condition on counters. [`Duration::MAX`] is for ever.
    pub fn wait(&self, timeout: Duration, holds: impl Fn() -> bool) -> Result {
        let deadline = Instant::now().checked_add(timeout);
        let mut is_lost = self.is_lost.lock();
        while !holds() {
            match deadline {
                _ if *is_lost => return Err(vk::Result::ERROR_DEVICE_LOST),
                Some(deadline) if Instant::now() >= deadline => return Err(vk::Result::TIMEOUT),
                Some(deadline) => _ = self.changed.wait_until(&mut is_lost, deadline),
                None => self.changed.wait(&mut is_lost),
            }
        }
        Ok(())
    }
}

pub struct Semaphore {
    pub is_timeline: bool,
    pub counter: Arc<Counter>,
}

impl Semaphore {
    /// What a submission waits for or signals, given the value that it states for this semaphore.
    pub fn goal(&self, stated: Option<&u64>) -> Result<u64> {
        let goal = if self.is_timeline { stated.copied() } else { Some(1) };
        goal.ok_or_else(|| misuse("a submission has no value for a timeline semaphore"))
    }
}

/// Timestamps, in nanoseconds. One that is 0 is not available.
pub struct QueryPool(Vec<Counter>);

impl QueryPool {
    pub fn new(count: u32) -> Self {
        Self((0..count).map(|_| Counter::default()).collect())
    }

    pub fn queries(&self, range: &Range<u32>) -> Result<&[Counter]> {
        let queries = self.0.get(range.start as usize..range.end as usize);
        queries.ok_or_else(|| misuse(format_args!("the pool has no queries {range:?}")))
    }

    pub fn set(&self, monitor: &Monitor, range: &Range<u32>, value: u64) -> Result {
        self.queries(range)?.iter().for_each(|query| monitor.set(query, value));
        Ok(())
    }

    /// Hands `write` the offset and the bytes of each number that `flags` ask for, and says whether
    /// all queries were available.
    pub fn results(
        &self,
        monitor: &Monitor,
        range: &Range<u32>,
        stride: u64,
        flags: vk::QueryResultFlags,
        mut write: impl FnMut(u64, &[u8]) -> Result,
    ) -> Result<bool> {
        let width = if flags.contains(vk::QueryResultFlags::TYPE_64) { 8 } else { 4 };
        let mut all_available = true;
        for (index, query) in (0..).zip(self.queries(range)?) {
            if flags.contains(vk::QueryResultFlags::WAIT) {
                monitor.wait(Duration::MAX, || query.get() != 0)?;
            }
            let (time, offset) = (query.get(), index * stride);
            if time != 0 {
                write(offset, &time.to_le_bytes()[..width])?;
            }
            if flags.contains(vk::QueryResultFlags::WITH_AVAILABILITY) {
                write(offset + width as u64, &u64::from(time != 0).to_le_bytes()[..width])?;
            }
            all_available &= time != 0;
        }
        Ok(all_available)
    }
}
