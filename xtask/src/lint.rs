//! `cargo xtask lint`: the usual linters and type checkers, on all source that is not Rust.

use anyhow::{Context, Result, ensure};
use xshell::{Shell, cmd};

use crate::sources;
use crate::tools::{LINTERS, PYTHON, WGPU};

pub fn run() -> Result<()> {
    let (shell, python, mypy) = (Shell::new()?, PYTHON.path()?, LINTERS.path()?);
    let wheels = mypy.parent().context("the linters are in no folder")?;
    shell.change_dir(crate::root());
    // mypy reads the types of what the scripts import.
    let imported = WGPU.path()?.with_file_name("");
    shell.set_var("PYTHONPATH", std::env::join_paths([wheels, &imported])?);
    let (ruff, tidy) = (wheels.join("bin/ruff"), wheels.join("clang_tidy/data/bin/clang-tidy"));
    let (scripts, programs) = (&sources("py")?, &sources("c")?);
    let (deno, pages) = (&wheels.join("bin/deno"), &sources("js")?);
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
