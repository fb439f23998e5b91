//! Packages of Debian, unpacked into a folder by an apt with its own state.
//!
//! Nothing is installed on the system. It needs `apt-get`, `dpkg-deb` and Debian's archive keyring.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};
use tempfile::TempDir;
use xshell::{Shell, cmd};

const MIRROR: &str = "http://deb.debian.org/debian";
const KEYRING: &str = "/usr/share/keyrings/debian-archive-keyring.gpg";
/// Where a package keeps its libraries.
pub const LIBRARIES: &str = "usr/lib/x86_64-linux-gnu";

pub struct Apt {
    state: TempDir,
    options: Vec<String>,
}

impl Apt {
    /// Reads the package lists of some suites, such as `trixie`.
    pub fn new(suites: &[&str]) -> Result<Self> {
        let (state, shell) = (TempDir::new()?, Shell::new()?);
        shell.change_dir(state.path());
        shell.create_dir("lists/partial")?;
        shell.create_dir("archives/partial")?;
        shell.write_file("status", "")?;
        let line = |suite| format!("deb [arch=amd64 signed-by={KEYRING}] {MIRROR} {suite} main\n");
        shell.write_file("sources.list", suites.iter().map(line).collect::<String>())?;
        let folder = state.path().display();
        let options = vec![
            "-qq".into(),
            format!("-oAPT::Sandbox::User={}", cmd!(shell, "id -un").read()?),
            format!("-oDir::Etc::SourceList={folder}/sources.list"),
            format!("-oDir::Etc::SourceParts={folder}/none"),
            format!("-oDir::State::Lists={folder}/lists"),
            format!("-oDir::State::status={folder}/status"),
            format!("-oDir::Cache={folder}"),
        ];
        let apt = Self { state, options };
        apt.get(&["update"]).context("this needs apt and the package debian-archive-keyring")?;
        Ok(apt)
    }

    /// Unpacks one package into `root`, in any of Debian's builds of an upstream version.
    pub fn unpack(&self, package: &str, version: &str, root: &Path) -> Result<()> {
        eprintln!("fetching Debian's {package} {version}");
        self.get(&["download", &format!("{package}={version}*")])?;
        self.unpack_downloads(root)
    }

    /// Unpacks packages and all that they depend on into `root`.
    pub fn unpack_all(&self, suite: &str, packages: &[&str], root: &Path) -> Result<()> {
        eprintln!("fetching Debian's {}", packages.join(", "));
        let flags = ["install", "--yes", "--download-only", "--no-install-recommends", "-t", suite];
        self.get(&[&flags, packages].concat())?;
        self.unpack_downloads(root)
    }

    fn archives(&self) -> PathBuf {
        self.state.path().join("archives")
    }

    fn get(&self, arguments: &[&str]) -> Result<()> {
        let (shell, options) = (Shell::new()?, &self.options);
        shell.change_dir(self.archives());
        Ok(cmd!(shell, "apt-get {options...} {arguments...}").quiet().ignore_stdout().run()?)
    }

    fn unpack_downloads(&self, root: &Path) -> Result<()> {
        let shell = Shell::new()?;
        for archive in shell.read_dir(self.archives())? {
            if archive.extension().is_some_and(|extension| extension == "deb") {
                cmd!(shell, "dpkg-deb --extract {archive} {root}").quiet().run()?;

                fs::remove_file(archive)?;
            }
        }
        Ok(())
    }
}

/// The dynamic linker in `root`, set to take every library from there: they need a newer C library
/// than the system may have. Its next arguments are more options, or a program.
pub fn linker(root: &Path) -> Command {
    let libraries = root.join(LIBRARIES);
    let mut command = Command::new(libraries.join("ld-linux-x86-64.so.2"));
    command.arg("--library-path").arg(libraries);
    command
}
