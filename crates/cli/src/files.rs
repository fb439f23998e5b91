//! Reading files of bounded size, and writing them whole or not at all.

use std::collections::HashSet;
use std::fs::{self, File};
use std::io::{self, IsTerminal, Read, Write};
use std::path::{Path, PathBuf};

use atomic_write_file::AtomicWriteFile;

use crate::failure::Failure;
use crate::progress;

/// The name that stands for standard input, or for standard output.
pub const STANDARD_STREAM: &str = "-";

pub fn is_standard(path: &Path) -> bool {
    path == Path::new(STANDARD_STREAM)
}

/// Reads a file of at most `limit` bytes, or says why not.
pub fn read(path: &Path, limit: usize) -> Result<Vec<u8>, String> {
    read_bounded(path, limit).map_err(|error| format!("cannot read {}: {error}", path.display()))
}

fn read_bounded(path: &Path, limit: usize) -> io::Result<Vec<u8>> {
    let too_long = || io::Error::other(format!("it is longer than the limit of {limit} bytes"));
    let source: Box<dyn Read> = if is_standard(path) {
        Box::new(io::stdin())
    } else {
        let file = File::open(path)?;
        if file.metadata()?.len() > limit as u64 {
            return Err(too_long());
        }
        Box::new(file)
    };
    let mut bytes = Vec::new();
    source.take(limit as u64 + 1).read_to_end(&mut bytes)?;
    if bytes.len() > limit { Err(too_long()) } else { Ok(bytes) }
}

/// Writes to standard output.
pub fn print(text: &str) -> Result<(), Failure> {
    write(Path::new(STANDARD_STREAM), text.as_bytes())
}

pub fn write(path: &Path, bytes: &[u8]) -> Result<(), Failure> {
    let written = if is_standard(path) {
        progress::aside(|| io::stdout().write_all(bytes).and_then(|()| io::stdout().flush()))
    } else {
        replace(path, bytes)
    };
    written.map_err(|error| match error.kind() {
        io::ErrorKind::BrokenPipe => Failure::closed_pipe(),
        _ => Failure::input(format!("cannot write {}: {error}", path.display())),
    })
}

/// As [`write()`], after making the folders that the file is in.
pub fn write_below(path: &Path, bytes: &[u8]) -> Result<(), Failure> {
    let folder = path.parent().unwrap_or(path);
    fs::create_dir_all(folder).map_err(|error| {
        Failure::input(format!("cannot make the folder {}: {error}", folder.display()))
    })?;
    write(path, bytes)
}

/// The files that a command reads.
pub struct Inputs(HashSet<PathBuf>);

fn real_file(path: &Path) -> Option<PathBuf> {
    fs::canonicalize(path).ok().filter(|real| real.is_file())
}

impl Inputs {
    pub fn new<'a>(paths: impl IntoIterator<Item = &'a Path>) -> Self {
        Self(paths.into_iter().filter_map(real_file).collect())
    }

    /// Refuses an output that would destroy one of them, or pour binary data into a terminal.
    pub fn check_output(&self, path: &Path, is_binary: bool) -> Result<(), Failure> {
        if is_standard(path) && is_binary && io::stdout().is_terminal() {
            let failure = Failure::arguments("binary output is not written to a terminal");
            Err(failure.with_help(Some("name a file for it, or use a pipe")))
        } else if real_file(path).is_some_and(|target| self.0.contains(&target)) {
            Err(Failure::arguments(format!(
                "{} is an input, so it is not replaced",
                path.display()
            )))
        } else {
            Ok(())
        }
    }
}

/// Replaces a file in one step. A link is followed, and a device or a pipe is written to.
fn replace(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let old = fs::metadata(path).ok();
    if old.as_ref().is_some_and(|old| !old.is_file()) {
        return fs::write(path, bytes);
    }
    let path = if old.is_some() { fs::canonicalize(path)? } else { path.into() };
    let mut new = AtomicWriteFile::open(path)?;
    new.write_all(bytes)?;
    new.commit()
}
