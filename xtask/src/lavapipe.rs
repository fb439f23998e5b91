//! `cargo xtask lavapipe`: the same SPIR-V and inputs, on lavapipe and on our simulator.
//!
//! The Vulkan loader and lavapipe take their settings from the environment, so xtask starts itself
//! again with those. A crash of the driver then also ends only this step.

use std::io::Write;
use std::path::Path;
use std::process::Command;
use std::{env, ffi};

use anyhow::{Context, Result, ensure};
use sassafras_conformance::{Args, Places};

use crate::tools::{GLSLANG, LAVAPIPE};

/// Set in the process that has the environment.
const INSIDE: &str = "XTASK_INSIDE_LAVAPIPE";

/// `words` is the command line that gave `args`.
pub fn run(args: &Args, words: &[ffi::OsString]) -> Result<()> {
    let (glslang, driver, target) =
        (GLSLANG.path()?, LAVAPIPE.path()?, crate::root().join("target"));
    if env::var_os(INSIDE).is_none() {
        return start_again(words, &driver, &target);
    }
    let places = Places {
        shader_tools: glslang.ancestors().nth(2).context("glslang is in no `bin`")?,
        loader: driver.with_file_name("libvulkan.so.1"),
        corpus: &crate::corpus::folder,
        evidence: target.join("conformance"),
    };
    sassafras_conformance::run(args, places)
}

fn start_again(words: &[ffi::OsString], driver: &Path, target: &Path) -> Result<()> {
    let mut manifest = tempfile::Builder::new().suffix(".json").tempfile()?;
    let icd = serde_json::json!({ "library_path": driver, "api_version": "1.4.0" });
    write!(manifest, "{}", serde_json::json!({ "file_format_version": "1.0.1", "ICD": icd }))?;
    let status = Command::new(env::current_exe()?)
        .args(words)
        .env(INSIDE, "1")
        .env("VK_DRIVER_FILES", manifest.path())
        .env("VK_LOADER_LAYERS_DISABLE", "*")
        // Each shader runs once, so optimising it is a waste. The others make sampling exact.
        .env("GALLIVM_PERF", "nopt,no_quad_lod,no_aos_sampling")
        .env("LP_NATIVE_VECTOR_WIDTH", "256")
        .env("LP_NUM_THREADS", "0")
        .env("MESA_SHADER_CACHE_DIR", target.join("tools/lavapipe-cache"))
        .status()?;
    ensure!(status.success(), "the comparison with lavapipe failed ({status})");
    Ok(())
}
