//! NVIDIA's tools, at pinned versions, fetched from conda-forge on first use.
//!
//! A tool appears under its final name only after its package's checksum has matched and it has been
//! unpacked whole, so a file that exists can be trusted.

use std::env::consts::{ARCH, OS};
use std::io::Cursor;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{fmt, fs};

use anyhow::{Context, Result, bail, ensure};
use sassafras_sm::Sm;
use sha2::{Digest, Sha256};
use tempfile::{NamedTempFile, TempDir};

const CHANNEL: &str = "https://conda.anaconda.org/conda-forge/linux-64";

/// One program in one conda package.
#[derive(PartialEq, Eq)]
pub struct Tool {
    name: &'static str,
    package: &'static str,
    sha256: &'static str,
}

pub const PTXAS: Tool = Tool {
    name: "ptxas",
    package: "cuda-nvcc-tools-12.9.86-he02047a_2",
    sha256: "0e849be7b5e4832ca218ec2c48a9ba3a15a984f629e2e54f38a53f4f57220341",
};
pub const NVDISASM: Tool = Tool {
    name: "nvdisasm",
    package: "cuda-nvdisasm-12.9.88-hffce074_1",
    sha256: "6851de88381f2ea0cbc5d18a91ae8a8ff6e682c6ee58c03c922902a0c25eb1a7",
};
pub const CUOBJDUMP: Tool = Tool {
    name: "cuobjdump",
    package: "cuda-cuobjdump-12.9.82-hffce074_1",
    sha256: "113c354cb176eee131cc193507214a471bef73e000f5a143f7367c0e48d92959",
};
pub const ALL: [Tool; 3] = [PTXAS, NVDISASM, CUOBJDUMP];

/// Fetches every tool and prints its path.
pub fn run() -> Result<()> {
    for tool in ALL {
        println!("{}", tool.path()?.display());
    }
    Ok(())
}

/// Compiles PTX with ptxas, and gives the cubin.
pub fn ptxas(sm: Sm, ptx: &str, flags: &[&str]) -> Result<Vec<u8>> {
    let folder = TempDir::new()?;
    let cubin = folder.path().join("out.cubin");
    let output = cubin.to_str().context("the temporary folder's name is not UTF-8")?;
    let arch = format!("-arch=sm_{}", sm.number());
    PTXAS.run_on(ptx.as_bytes(), &[&[&arch, "-o", output], flags].concat())?;
    Ok(fs::read(cubin)?)
}

impl fmt::Display for Tool {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name)
    }
}

impl Tool {
    /// Where the program is, after fetching it if need be.
    pub fn path(&self) -> Result<PathBuf> {
        let folder = crate::root().join("target/tools").join(self.package);
        let path = folder.join(self.name);
        if !path.exists() {
            self.fetch(&folder).with_context(|| format!("cannot fetch {self}"))?;
        }
        Ok(path)
    }

    /// Runs the program on a file that holds `input`, and gives what it prints.
    ///
    /// A warning is an error too.
    pub fn run_on(&self, input: &[u8], flags: &[&str]) -> Result<String> {
        let file = NamedTempFile::new()?;
        fs::write(&file, input)?;
        let output = Command::new(self.path()?).args(flags).arg(file.path()).output();
        let output = output.with_context(|| format!("cannot start {self}"))?;
        let complaint = String::from_utf8_lossy(&output.stderr);
        let clean = output.status.success() && complaint.is_empty();
        ensure!(clean, "{self} ({}): {}", output.status, complaint.trim());
        Ok(String::from_utf8(output.stdout)?)
    }

    fn fetch(&self, folder: &Path) -> Result<()> {
        ensure!((OS, ARCH) == ("linux", "x86_64"), "it is pinned for Linux on x86-64 only");
        let url = format!("{CHANNEL}/{}.conda", self.package);
        eprintln!("fetching {url}");
        let package = download(&url)?;
        let digest = format!("{:x}", Sha256::digest(&package));
        ensure!(digest == self.sha256, "{url} has the SHA-256 {digest}, not {}", self.sha256);
        fs::create_dir_all(folder)?;
        let staging = TempDir::new_in(folder)?;
        let staged = staging.path().join(self.name);
        self.unpack(&package, &staged)?;
        Ok(fs::rename(staged, folder.join(self.name))?)
    }

    /// A conda package is a zip file that holds a tar file, compressed with zstd.
    fn unpack(&self, package: &[u8], to: &Path) -> Result<()> {
        let mut zip = zip::ZipArchive::new(Cursor::new(package))?;
        let compressed = zip.by_name(&format!("pkg-{}.tar.zst", self.package))?;
        let unpacked = ruzstd::decoding::StreamingDecoder::new(compressed)?;
        for entry in tar::Archive::new(unpacked).entries()? {
            let mut entry = entry?;
            if entry.path()? == Path::new("bin").join(self.name) {
                entry.unpack(to)?;
                return Ok(());
            }
        }
        bail!("the package has no bin/{self}")
    }
}

fn download(url: &str) -> Result<Vec<u8>> {
    let flags = ["--fail", "--silent", "--show-error", "--location", "--max-time", "600"];
    let output = Command::new("curl").args(flags).arg(url).output().context("cannot start curl")?;
    ensure!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr).trim());
    Ok(output.stdout)
}
