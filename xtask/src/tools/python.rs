//! Packages of PyPI, pinned by version and installed with the system's Python.

use std::path::PathBuf;

use anyhow::{Context, Result};
use sha2::{Digest, Sha256};
use xshell::{Shell, cmd};

use super::build_once;

/// Requirements, as in `mypy==1.18.2`, that share a folder. Dependencies must be listed too.
#[derive(PartialEq, Eq)]
pub struct Wheels(pub &'static [&'static str]);

impl Wheels {
    /// The folder for `PYTHONPATH`, after installing the packages if need be.
    pub fn folder(&self) -> Result<PathBuf> {
        let requirements = self.0;
        let name = format!("python-{:.8x}", Sha256::digest(requirements.join(" ")));
        let folder = super::folder().join(name);
        build_once(&folder, |staging| {
            eprintln!("fetching {}", requirements.join(", "));
            let shell = Shell::new()?;
            let install = cmd!(shell, "python3 -m pip install --quiet --only-binary=:all:")
                .args(["--disable-pip-version-check", "--no-deps", "--no-compile", "--target"])
                .arg(staging)
                .args(requirements)
                .env("PIP_ROOT_USER_ACTION", "ignore");
            install.quiet().run().context("pip failed")
        })?;
        Ok(folder)
    }
}
