//! `cargo xtask lavapipe`: the same SPIR-V and inputs, on lavapipe and on our simulator.
//!
//! The Vulkan loader and lavapipe take their settings from the environment, so xtask starts itself
//! again with those. A crash of the driver then also ends only this step.

use std::io::Write;
use std::ops::Range;
use std::path::PathBuf;
use std::process::{Command, ExitStatus};
use std::{env, ffi};

use anyhow::{Context, Result, ensure};
use sassafras_conformance::{Args, Places};

use crate::tools::{GLSLANG, LAVAPIPE};

/// Set in the process that has the environment.
const INSIDE: &str = "XTASK_INSIDE_LAVAPIPE";

/// The generated programs that one process takes.
const BATCH: u64 = 100;
/// A batch gets this long, and a second for each program, which is ten times what one takes.
#[cfg(unix)]
const LEAST_CPU_SECONDS: u64 = 10;

/// What lavapipe is set up for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Use {
    /// Exact results of shaders that run once.
    Judging,
    /// Its own default speed.
    Timing,
}

/// `words` is the command line that gave `args`.
pub fn run(args: &Args, words: &[ffi::OsString]) -> Result<()> {
    match args.whole_seeds() {
        Some(seeds) if env::var_os(INSIDE).is_none() => return run_in_batches(seeds, words),
        // A batch that hangs ends as one that crashes.
        #[cfg(unix)]
        Some(seeds) => {
            use nix::sys::resource::{Resource, setrlimit};
            let seconds = LEAST_CPU_SECONDS + seeds.end - seeds.start;
            setrlimit(Resource::RLIMIT_CPU, seconds, seconds)?;
        }
        _ => {}
    }
    enter(words, Use::Judging)?.map_or(Ok(()), |places| sassafras_conformance::run(args, places))
}

/// Lavapipe itself crashes or hangs on a few valid programs. A batch that crashes is halved until the seed is
/// found, and that is put down to lavapipe only if it also crashes with our compiler left out.
fn run_in_batches(seeds: Range<u64>, words: &[ffi::OsString]) -> Result<()> {
    let attempt = |seeds: &Range<u64>, flag: Option<&str>| {
        let range = format!("--seeds={}..{}", seeds.start, seeds.end);
        let more = [&*range].into_iter().chain(flag).map(ffi::OsString::from);
        start_again(&words.iter().cloned().chain(more).collect::<Vec<_>>(), Use::Judging)
    };
    let starts = seeds.clone().step_by(BATCH as usize);
    let mut batches: Vec<_> =
        starts.map(|first| first..seeds.end.min(first.saturating_add(BATCH))).collect();
    batches.reverse();
    let (mut passed, mut failed, mut unjudged) = (0, Vec::new(), Vec::new());
    while let Some(batch) = batches.pop() {
        let middle = batch.start.midpoint(batch.end);
        match attempt(&batch, None)?.code() {
            Some(0) => passed += batch.end - batch.start,
            None if middle > batch.start => {
                batches.extend([middle..batch.end, batch.start..middle])
            }
            None if attempt(&batch, Some("--vet"))?.code().is_none() => unjudged.push(batch.start),
            _ => failed.push(batch),
        }
    }
    println!(
        "{passed} programs passed in all. Lavapipe alone crashes or hangs on the seeds {unjudged:?}."
    );
    ensure!(failed.is_empty() && passed > 0, "there are failures among the seeds {failed:?}");
    Ok(())
}

/// The folder that holds `bin/glslang`.
pub fn shader_tools() -> Result<PathBuf> {
    Ok(GLSLANG.path()?.ancestors().nth(2).context("glslang is in no `bin`")?.into())
}

/// Runs the command line `words` in a process that has the environment. Only there does it give places.
pub fn enter(words: &[ffi::OsString], purpose: Use) -> Result<Option<Places<'static>>> {
    let (shader_tools, driver) = (shader_tools()?, LAVAPIPE.path()?);
    if env::var_os(INSIDE).is_none() {
        let status = start_again(words, purpose)?;
        ensure!(status.success(), "the comparison with lavapipe failed ({status})");
        return Ok(None);
    }
    Ok(Some(Places {
        shader_tools,
        loader: driver.with_file_name("libvulkan.so.1"),
        corpus: &crate::corpus::folder,
        evidence: crate::root().join("target/conformance"),
    }))
}

fn start_again(words: &[ffi::OsString], purpose: Use) -> Result<ExitStatus> {
    // Optimising a shader that runs once is a waste. The other two make sampling exact.
    let judging = [
        ("GALLIVM_PERF", "nopt,no_quad_lod,no_aos_sampling"),
        ("LP_NATIVE_VECTOR_WIDTH", "256"),
        ("LP_NUM_THREADS", "0"),
    ];
    let cache = if purpose == Use::Judging { "lavapipe-cache" } else { "lavapipe-timing-cache" };
    let mut manifest = tempfile::Builder::new().suffix(".json").tempfile()?;
    let icd = serde_json::json!({ "library_path": LAVAPIPE.path()?, "api_version": "1.4.0" });
    write!(manifest, "{}", serde_json::json!({ "file_format_version": "1.0.1", "ICD": icd }))?;
    Ok(Command::new(env::current_exe()?)
        .args(words)
        .env(INSIDE, "1")
        .env("VK_DRIVER_FILES", manifest.path())
        .env("VK_LOADER_LAYERS_DISABLE", "*")
        .envs(judging.into_iter().filter(|_| purpose == Use::Judging))
        .env("MESA_SHADER_CACHE_DIR", crate::tools::folder().join(cache))
        .status()?)
}
