//! Random programs, samples and comparisons that the tests and xtask share.
