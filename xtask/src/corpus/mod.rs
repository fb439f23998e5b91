//! `cargo xtask corpus`: 634 shaders that others wrote, kept in `target/corpus`.
//!
//! They keep their own licences, so they are fetched and never committed.

mod carve;
mod check;
mod fetch;
mod ggml;

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
pub use fetch::SOURCES;

#[derive(clap::Args)]
pub struct Args {
    /// Compiles each shader with every check, and has nvdisasm confirm each listing.
    #[arg(long)]
    check: bool,
    #[command(flatten)]
    options: check::Args,
}

/// One shader of the corpus.
pub struct Entry {
    /// Such as `vello/fine_area`.
    pub name: String,
    pub path: PathBuf,
}

pub fn run(args: &Args) -> Result<()> {
    if args.check {
        return check::run(&args.options);
    }
    let folder = folder()?;
    for source in &SOURCES {
        let folder = folder.join(source.name);
        println!("{:>4} shaders in {}", files_in(&folder)?.len(), folder.display());
    }
    Ok(())
}

/// Where the corpus is, after fetching it if need be.
pub fn folder() -> Result<PathBuf> {
    let folder = crate::root().join("target/corpus");
    fetch::fetch(&folder)?;
    Ok(folder)
}

/// The shaders whose names contain one of `filters`, or all if there is none.
pub fn entries(filters: &[String]) -> Result<Vec<Entry>> {
    let (folder, mut entries) = (folder()?, Vec::new());
    for source in &SOURCES {
        let files = files_in(&folder.join(source.name))?;
        let (source, count) = (source.name, source.count);
        ensure!(files.len() == count, "{source} has {} shaders, not {count}", files.len());
        for path in files {
            let name = format!("{source}/{}", path.file_stem().unwrap_or_default().display());
            if filters.is_empty() || filters.iter().any(|filter| name.contains(filter)) {
                entries.push(Entry { name, path });
            }
        }
    }
    ensure!(!entries.is_empty(), "no shader's name contains {}", filters.join(" or "));
    Ok(entries)
}

/// The SPIR-V files in a folder, by name.
fn files_in(folder: &Path) -> Result<Vec<PathBuf>> {
    let entries = fs::read_dir(folder)?.map(|entry| Ok(entry?.path()));
    let mut files = entries.collect::<Result<Vec<_>>>()?;
    files.retain(|file| file.extension().is_some_and(|extension| extension == "spv"));
    files.sort();
    Ok(files)
}
