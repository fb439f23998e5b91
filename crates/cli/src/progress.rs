//! The progress bar of a batch. It shows only where standard error is a terminal.

use std::sync::LazyLock;

use indicatif::{MultiProgress, ProgressBar, ProgressFinish};

static BARS: LazyLock<MultiProgress> = LazyLock::new(MultiProgress::new);

/// A bar that goes when it is dropped.
pub fn bar(items: usize) -> ProgressBar {
    BARS.add(ProgressBar::new(items as u64).with_finish(ProgressFinish::AndClear))
}

/// Takes any bar off the terminal while `print` runs.
pub fn aside<T>(print: impl FnOnce() -> T) -> T {
    BARS.suspend(print)
}
