//! Reading files of bounded size, and writing them whole or not at all.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::Path;

/// The name that stands for standard input, or for standard output.
pub const STANDARD_STREAM: &str = "-";

/// Reads a file of at most `limit` bytes.
pub fn read(path: &Path, limit: usize) -> io::Result<Vec<u8>> {
    let too_long = || io::Error::other(format!("it is longer than the limit of {limit} bytes"));
    let source: Box<dyn Read> = if path == Path::new(STANDARD_STREAM) {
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

/// Replaces a file in one step. A link is followed, and a device or a pipe is written to.
pub fn write(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let old = fs::metadata(path).ok();
    if old.as_ref().is_some_and(|old| !old.is_file()) {
        return fs::write(path, bytes);
    }
    let path = if old.is_some() { fs::canonicalize(path)? } else { std::path::absolute(path)? };
    let folder = path.parent().unwrap_or(&path);
    let mut new = tempfile::Builder::new().make_in(folder, |name| File::create_new(name))?;
    new.write_all(bytes)?;
    old.into_iter().try_for_each(|old| new.as_file().set_permissions(old.permissions()))?;
    new.persist(&path).map(drop).map_err(|failure| failure.error)
}
