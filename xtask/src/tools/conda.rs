//! Packages of conda-forge, pinned by checksum and fetched with curl.

use std::env::consts::{ARCH, OS};
use std::fs;
use std::io::{Cursor, Read};
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, bail, ensure};
use rayon::prelude::*;
use sha2::{Digest, Sha256};
use tempfile::TempDir;

const CHANNEL: &str = "https://conda.anaconda.org/conda-forge/linux-64";

/// A package's file name without `.conda`, and its SHA-256.
#[derive(PartialEq, Eq)]
pub struct Package(pub &'static str, pub &'static str);

/// Packages whose programs and libraries share a folder. The first names it.
#[derive(PartialEq, Eq)]
pub struct Bundle(pub &'static [Package]);

impl Package {
    /// The contents of one of the package's files.
    pub fn read(&self, path: &str) -> Result<Vec<u8>> {
        let mut contents = None;
        self.visit(|entry| {
            if entry.path()? == Path::new(path) {
                entry.read_to_end(contents.insert(Vec::new()))?;
            }
            Ok(contents.is_none())
        })?;
        contents.with_context(|| format!("{} has no {path}", self.0))
    }

    /// Shows each file to `visit`, for as long as that returns true.
    ///
    /// A package is a zip file that holds a tar file, compressed with zstd.
    pub fn visit(
        &self,
        mut visit: impl FnMut(&mut tar::Entry<&mut dyn Read>) -> Result<bool>,
    ) -> Result<()> {
        let mut zip = zip::ZipArchive::new(Cursor::new(self.download()?))?;
        let compressed = zip.by_name(&format!("pkg-{}.tar.zst", self.0))?;
        let mut unpacked = ruzstd::decoding::StreamingDecoder::new(compressed)?;
        for entry in tar::Archive::new(&mut unpacked as &mut dyn Read).entries()? {
            if !visit(&mut entry?)? {
                break;
            }
        }
        Ok(())
    }

    fn download(&self) -> Result<Vec<u8>> {
        let Self(name, sha256) = self;
        ensure!((OS, ARCH) == ("linux", "x86_64"), "it is pinned for Linux on x86-64 only");
        let url = format!("{CHANNEL}/{name}.conda");
        eprintln!("fetching {url}");
        let flags = ["--fail", "--silent", "--show-error", "--location", "--max-time", "600"];
        let output = Command::new("curl").args(flags).arg(&url).output();
        let output = output.context("cannot start curl")?;
        ensure!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr).trim());
        let digest = format!("{:x}", Sha256::digest(&output.stdout));
        ensure!(digest == *sha256, "{url} has the SHA-256 {digest}, not {sha256}");
        Ok(output.stdout)
    }
}

impl Bundle {
    /// The folder that holds `bin` and `lib`, after fetching them if need be.
    pub fn folder(&self) -> Result<PathBuf> {
        let pins: String = self.0.iter().map(|package| package.1).collect();
        let name = format!("{}-{:.8x}", self.0[0].0, Sha256::digest(pins));
        let folder = super::folder().join(name);
        build_once(&folder, |staging| {
            self.0.par_iter().try_for_each(|package| {
                package.visit(|entry| {
                    if is_needed(&entry.path()?) {
                        entry.unpack_in(staging)?;
                    }
                    Ok(true)
                })
            })
        })?;
        Ok(folder)
    }
}

/// Programs, shared libraries, the manifests of Vulkan layers, and headers that are in no subfolder.
fn is_needed(path: &Path) -> bool {
    let is_library = path.parent() == Some(Path::new("lib"));
    path.starts_with("bin")
        || path.starts_with("share/vulkan")
        || path.parent() == Some(Path::new("include"))
        || is_library && path.to_string_lossy().contains(".so")
}

/// Makes `folder` with `fill` unless it exists. It appears whole or not at all.
pub fn build_once(folder: &Path, fill: impl FnOnce(&Path) -> Result<()>) -> Result<()> {
    if folder.exists() {
        return Ok(());
    }
    let parent = folder.parent().context("the folder has no parent")?;
    fs::create_dir_all(parent)?;
    let staging = TempDir::new_in(parent)?;
    fill(staging.path())?;
    match fs::rename(staging.path(), folder) {
        // Another process may have been quicker.
        Err(error) if !folder.exists() => bail!("cannot make {}: {error}", folder.display()),
        _ => Ok(()),
    }
}
