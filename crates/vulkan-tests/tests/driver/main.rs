//! The driver, as an application sees it through the loader. `cargo xtask clients tests` runs these.
//!
//! Every test runs under the Khronos validation layer and fails if that objects. That is also what
//! stands behind each `unsafe` block here: all are calls of Vulkan, which the layer checks.
#![allow(unsafe_code, clippy::undocumented_unsafe_blocks)]

mod descriptors;
mod dispatch;
mod failures;
mod gpu;
mod images;
mod objects;
mod pipelines;
mod shaders;
mod sync;

use std::process::{self, Command};
use std::{any, env};

/// Runs `body` in a process of its own with these variables, and gives its standard error.
///
/// The process runs the calling test again, up to its first call of this.
fn in_process(variables: &[(&str, &str)], body: impl FnOnce()) -> String {
    const INSIDE: &str = "DRIVER_TEST_INSIDE";
    /// Tells a body that ran from a test that was not found.
    const BODY_RAN: i32 = 42;
    let closure = any::type_name_of_val(&body);
    if env::var_os(INSIDE).is_some() {
        body();
        process::exit(BODY_RAN);
    }
    let test = closure.trim_start_matches("driver::").trim_end_matches("::{{closure}}");
    let mut command = Command::new(env::current_exe().unwrap());
    command.args(["--exact", "--nocapture", test]).env(INSIDE, "1").envs(variables.iter().copied());
    let output = command.output().unwrap();
    let errors = String::from_utf8_lossy(&output.stderr).into_owned();
    assert_eq!(output.status.code(), Some(BODY_RAN), "with {variables:?}: {errors}");
    errors
}

#[track_caller]
fn assert_says(text: &str, parts: &[&str]) {
    parts.iter().for_each(|part| assert!(text.contains(part), "{part:?} is not in {text:?}"));
}
