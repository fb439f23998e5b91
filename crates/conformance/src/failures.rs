//! What long runs share: shards, caught panics, and failures grouped by cause.

use std::cell::Cell;
use std::collections::BTreeMap;
use std::panic::{self, AssertUnwindSafe};
use std::str::FromStr;
use std::sync::{Mutex, Once};

use anyhow::{Result, anyhow, ensure};

/// How many failures of one kind are shown, and how many more are named.
const SHOWN: usize = 3;
const NAMED: usize = 40;

/// One of several equal shares of a list, written `I/N`.
#[derive(Clone, Copy, Debug)]
pub struct Shard {
    index: usize,
    count: usize,
}

impl Default for Shard {
    fn default() -> Self {
        Self { index: 1, count: 1 }
    }
}

impl FromStr for Shard {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let parse = |(index, count): (&str, &str)| {
            Some(Self { index: index.parse().ok()?, count: count.parse().ok()? })
        };
        let shard = text.split_once('/').and_then(parse);
        shard.filter(|it| (1..=it.count).contains(&it.index)).ok_or("write I/N, with I from 1 to N")
    }
}

impl Shard {
    pub fn take<T>(self, all: impl IntoIterator<Item = T>) -> Vec<T> {
        all.into_iter().skip(self.index - 1).step_by(self.count).collect()
    }
}

thread_local! {
    /// Whether [`catch_panic`] is running on this thread.
    static CATCHING: Cell<bool> = const { Cell::new(false) };
    static CAUGHT: Cell<String> = const { Cell::new(String::new()) };
}

/// Runs `work`, and turns a panic into an error with the panic's place and message.
pub fn catch_panic<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
    static HOOK: Once = Once::new();
    HOOK.call_once(|| {
        let usual = panic::take_hook();
        panic::set_hook(Box::new(move |info| match CATCHING.get() {
            true => CAUGHT.set(info.to_string().replacen('\n', " ", 1)),
            false => usual(info),
        }));
    });
    let outer = CATCHING.replace(true);
    let result = panic::catch_unwind(AssertUnwindSafe(work));
    CATCHING.set(outer);
    result.unwrap_or_else(|_| Err(anyhow!(CAUGHT.take())))
}

/// Each failed case with its message, under its cause.
#[derive(Default)]
pub struct Failures(Mutex<BTreeMap<String, Vec<(String, String)>>>);

impl Failures {
    /// Keeps an error, or passes a value on.
    pub fn note<T>(&self, case: &str, result: Result<T>) -> Option<T> {
        let keep = |error| {
            let message = format!("{error:#}");
            self.0.lock().unwrap().entry(cause(&message)).or_default().push((case.into(), message));
        };
        result.map_err(keep).ok()
    }

    /// Prints a few messages for each cause, the commonest first, and fails if there is any.
    pub fn report(self) -> Result<()> {
        let mut groups: Vec<_> = self.0.into_inner().unwrap().into_values().collect();
        groups.sort_by_key(|group| std::cmp::Reverse(group.len()));
        for group in &mut groups {
            group.sort();
            let (shown, named) = group.split_at(group.len().min(SHOWN));
            println!("\n== {} of one kind", group.len());
            shown.iter().for_each(|(case, message)| println!("{case}: {message}"));
            let named: Vec<&str> = named.iter().take(NAMED).map(|it| it.0.as_str()).collect();
            if !named.is_empty() {
                println!("also: {}", named.join(", "));
            }
        }
        let count: usize = groups.iter().map(Vec::len).sum();
        ensure!(count == 0, "{count} failures, of {} kinds", groups.len());
        Ok(())
    }
}

/// The first line of a message without what differs from case to case: the words with digits.
fn cause(message: &str) -> String {
    let words = message.lines().next().unwrap_or_default().split(' ');
    words.filter(|word| word.contains(".rs:") || !word.contains(char::is_numeric)).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn shards_cover_a_list_once() {
        let shards = ["1/3", "2/3", "3/3"].map(|text| text.parse::<Shard>().unwrap().take(0..7));
        assert_eq!(shards, [vec![0, 3, 6], vec![1, 4], vec![2, 5]]);
        assert!(["0/3", "4/3", "1", "1/0"].iter().all(|text| text.parse::<Shard>().is_err()));
    }

    #[test]
    fn a_panic_is_a_failure_with_its_place() {
        let failures = Failures::default();
        for number in 0..3 {
            let caught = catch_panic::<()>(|| panic!("value {number} is lost"));
            assert!(caught.as_ref().unwrap_err().to_string().contains("failures.rs"));
            failures.note("case", caught);
        }
        assert_eq!(failures.report().unwrap_err().to_string(), "3 failures, of 1 kinds");
    }
}
