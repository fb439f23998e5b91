//! Packages of PyPI, pinned by version and installed with the system's Python.

use std::fs;
use std::io::Read;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use flate2::read::GzDecoder;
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

/// A package's name and version, and the SHA-256 of its source archive.
pub struct SourceArchive(pub &'static str, pub &'static str, pub &'static str);

impl SourceArchive {
    /// The contents of the file whose path ends in `path`.
    pub fn read(&self, path: &str) -> Result<Vec<u8>> {
        let (Self(name, version, sha256), shell) = (self, Shell::new()?);
        let folder = shell.create_temp_dir()?;
        eprintln!("fetching the source of {name} {version}");
        cmd!(
            shell,
            "python3 -m pip download --quiet --no-deps --no-binary={name} {name}=={version}"
        )
        .args(["--disable-pip-version-check", "--dest"])
        .arg(folder.path())
        .quiet()
        .run()?;
        let archive =
            fs::read(shell.read_dir(folder.path())?.first().context("pip saved nothing")?)?;
        let digest = format!("{:x}", Sha256::digest(&archive));
        ensure!(digest == *sha256, "the source of {name} has the SHA-256 {digest}, not {sha256}");
        for entry in tar::Archive::new(GzDecoder::new(&archive[..])).entries()? {
            let (mut entry, mut contents) = (entry?, Vec::new());
            if entry.path()?.ends_with(Path::new(path)) {
                entry.read_to_end(&mut contents)?;
                return Ok(contents);
            }
        }
        bail!("the source of {name} has no {path}")
    }
}
