//! `cargo xtask lavapipe`: the same SPIR-V and inputs, on lavapipe and on our simulator.
//!
//! The Vulkan loader and lavapipe take their settings from the environment, so xtask starts itself
//! again with those. A crash of the driver then also ends only this step.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, ffi};

use anyhow::{Context, Result, ensure};
use sassafras_conformance::{Args, Places};

use crate::tools::{GLSLANG, LAVAPIPE};

/// Set in the process that has the environment.
const INSIDE: &str = "XTASK_INSIDE_LAVAPIPE";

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
    enter(words, Use::Judging)?.map_or(Ok(()), |places| sassafras_conformance::run(args, places))
}

/// The folder that holds `bin/glslang`.
pub fn shader_tools() -> Result<PathBuf> {
    Ok(GLSLANG.path()?.ancestors().nth(2).context("glslang is in no `bin`")?.into())
}

/// Runs the command line `words` in a process that has the environment. Only there does it give places.
pub fn enter(words: &[ffi::OsString], purpose: Use) -> Result<Option<Places<'static>>> {
    let (shader_tools, driver) = (shader_tools()?, LAVAPIPE.path()?);
    let target = crate::root().join("target");
    if env::var_os(INSIDE).is_none() {
        return start_again(words, &driver, &target, purpose).map(|()| None);
    }
    Ok(Some(Places {
        shader_tools,
        loader: driver.with_file_name("libvulkan.so.1"),
        corpus: &crate::corpus::folder,
        evidence: target.join("conformance"),
    }))
}

fn start_again(words: &[ffi::OsString], driver: &Path, target: &Path, purpose: Use) -> Result<()> {
    // Optimising a shader that runs once is a waste. The other two make sampling exact.
    let judging = [
        ("GALLIVM_PERF", "nopt,no_quad_lod,no_aos_sampling"),
        ("LP_NATIVE_VECTOR_WIDTH", "256"),
        ("LP_NUM_THREADS", "0"),
    ];
    let cache = if purpose == Use::Judging { "lavapipe-cache" } else { "lavapipe-timing-cache" };
    let mut manifest = tempfile::Builder::new().suffix(".json").tempfile()?;
    let icd = serde_json::json!({ "library_path": driver, "api_version": "1.4.0" });
    write!(manifest, "{}", serde_json::json!({ "file_format_version": "1.0.1", "ICD": icd }))?;
    let status = Command::new(env::current_exe()?)
        .args(words)
        .env(INSIDE, "1")
        .env("VK_DRIVER_FILES", manifest.path())
        .env("VK_LOADER_LAYERS_DISABLE", "*")
        .envs(judging.into_iter().filter(|_| purpose == Use::Judging))
        .env("MESA_SHADER_CACHE_DIR", target.join("tools").join(cache))
        .status()?;
    ensure!(status.success(), "the comparison with lavapipe failed ({status})");
    Ok(())
}
