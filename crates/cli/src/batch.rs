//! Work on many files at once, with results in the order of the files.

use std::num::NonZeroUsize;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc;
use std::thread;

use crate::failure::Failure;

/// As much as a main thread has.
const STACK_BYTES: usize = 8 << 20;

/// Hands `take` the result of `work` for each item, each as soon as those before it are ready. Work
/// that has not started when `take` returns is dropped. `work` must not panic.
pub fn in_order<Item: Sync, Done: Send, Taken>(
    items: &[Item],
    jobs: Option<NonZeroUsize>,
    work: impl Fn(&Item) -> Done + Sync,
    take: impl FnOnce(&mut dyn Iterator<Item = Done>) -> Taken,
) -> Result<Taken, Failure> {
    let bar = (items.len() > 1).then(|| crate::progress::bar(items.len()));
    let work = |item: &Item| {
        let done = work(item);
        bar.iter().for_each(|bar| bar.inc(1));
        done
    };
    let jobs = jobs.or_else(|| thread::available_parallelism().ok()).map_or(1, usize::from);
    let threads = jobs.min(items.len());
    if threads <= 1 {
        return Ok(take(&mut items.iter().map(work)));
    }
    let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).stack_size(STACK_BYTES).build();
    let pool = pool.map_err(|error| {
        Failure::arguments(format!("cannot start {threads} threads: {error}"))
            .with_help(Some("give fewer with `--jobs`"))
    })?;
    let (work, is_over) = (&work, &AtomicBool::new(false));
    Ok(pool.in_place_scope_fifo(|scope| {
        let start = |item| {
            let (sender, receiver) = mpsc::sync_channel(1);
            scope.spawn_fifo(move |_| {
                if !is_over.load(Ordering::Relaxed) {
                    _ = sender.send(work(item));
                }
            });
            receiver
        };
        let started: Vec<_> = items.iter().map(start).collect();
        let taken = take(&mut started.iter().map_while(|receiver| receiver.recv().ok()));
        is_over.store(true, Ordering::Relaxed);
        taken
    }))
}

#[cfg(test)]
mod tests {
    use std::sync::Barrier;

    use super::*;

    #[test]
    fn items_overlap_and_results_keep_their_order() {
        // The first item cannot end before the last has started.
        let meeting = Barrier::new(2);
        let work = |&item: &u32| {
            if item == 0 || item == 9 {
                meeting.wait();
            }
            item * 2
        };
        let items: Vec<u32> = (0..10).collect();
        let all = in_order(&items, NonZeroUsize::new(2), work, |done| done.collect::<Vec<_>>());
        assert_eq!(all.unwrap(), (0..20).step_by(2).collect::<Vec<_>>());
    }
}
