//! `cargo xtask lint`: the usual linters and type checkers, on all source that is not Rust.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use xshell::{Shell, cmd};

use crate::tools::{LINTERS, PYTHON, WGPU};

pub fn run() -> Result<()> {
    let (shell, python, mypy) = (Shell::new()?, PYTHON.path()?, LINTERS.path()?);
    let wheels = mypy.parent().context("the linters are in no folder")?;
    shell.change_dir(crate::root());
    // mypy reads the types of what the scripts import.
    let imported = WGPU.path()?.with_file_name("");
    shell.set_var("PYTHONPATH", std::env::join_paths([wheels, &imported])?);
    let (ruff, tidy) = (wheels.join("bin/ruff"), wheels.join("clang_tidy/data/bin/clang-tidy"));
    let (scripts, programs) = (&sources(crate::root(), "py")?, &sources(crate::root(), "c")?);
    let (deno, pages) = (&wheels.join("bin/deno"), &sources(crate::root(), "js")?);
    shell.set_var("DENO_DIR", crate::root().join("target/deno"));
    shell.set_var("DENO_NO_UPDATE_CHECK", "1");
    let runs = [
        ("deno lint", cmd!(shell, "{deno} lint --quiet {pages...}")),
        ("deno check", cmd!(shell, "{deno} check --quiet {pages...}")),
        ("ruff check", cmd!(shell, "{ruff} check --quiet --no-cache {scripts...}")),
        ("ruff format", cmd!(shell, "{ruff} format --diff --quiet --no-cache {scripts...}")),
        ("mypy", cmd!(shell, "{python} -B -m mypy --no-error-summary {scripts...}")),
        (
            "clang-tidy",
            cmd!(shell, "{tidy} --quiet {programs...} -- -std=c99 -Icrates/capi/include"),
        ),
    ];
    let failed =
        runs.into_iter().filter_map(|(name, run)| run.quiet().run().is_err().then_some(name));
    let failed: Vec<_> = failed.collect();
    ensure!(failed.is_empty(), "failed: {}", failed.join(", "));
    println!(
        "{} Python, {} C and {} JavaScript files are clean",
        scripts.len(),
        programs.len(),
        pages.len()
    );
    Ok(())
}

/// The files with an extension, outside hidden folders and those that cargo builds in.
fn sources(root: &Path, extension: &str) -> Result<Vec<PathBuf>> {
    let is_ours = |name: &OsStr| name != "target" && !name.as_encoded_bytes().starts_with(b".");
    let walk = walkdir::WalkDir::new(root).min_depth(1).sort_by_file_name().into_iter();
    let paths = walk.filter_entry(|it| is_ours(it.file_name())).map(|it| Ok(it?.into_path()));
    let mut paths = paths.collect::<Result<Vec<_>>>()?;
    paths.retain(|path| path.extension().is_some_and(|it| it == extension));
    ensure!(!paths.is_empty(), "there is no .{extension} file");
    Ok(paths)
}
