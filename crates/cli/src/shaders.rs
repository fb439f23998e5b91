//! The shaders that a command's arguments stand for, and a name for each one's output.

use std::collections::{HashMap, HashSet};
use std::ffi::OsString;
use std::path::{Component, Path, PathBuf};

use walkdir::WalkDir;

use crate::failure::Failure;
use crate::files;

/// The files that are taken from a folder.
const EXTENSIONS: [&str; 2] = ["spv", "ron"];

pub struct Listed {
    pub path: PathBuf,
    /// Its path within the folder that was given, or else its name.
    short: PathBuf,
}

/// A folder stands for the shaders in it and below it, in the order of their names.
pub fn list(arguments: &[PathBuf]) -> Result<Vec<Listed>, Failure> {
    let mut all = Vec::new();
    for argument in arguments {
        if files::is_standard(argument) || !argument.is_dir() {
            all.push(Listed {
                path: argument.clone(),
                short: argument.file_name().unwrap_or_default().into(),
            });
            continue;
        }
        let (before, walk) = (all.len(), WalkDir::new(argument).sort_by_file_name().into_iter());
        let is_hidden =
            |entry: &walkdir::DirEntry| entry.file_name().as_encoded_bytes().starts_with(b".");
        for entry in walk.filter_entry(|entry| entry.depth() == 0 || !is_hidden(entry)) {
            let path = entry
                .map_err(|error| Failure::input(format!("cannot read a folder: {error}")))?
                .into_path();
            let is_shader =
                |ending: &&str| path.extension().is_some_and(|it| it.eq_ignore_ascii_case(ending));
            if EXTENSIONS.iter().any(is_shader) && !path.is_dir() {
                all.push(Listed {
                    short: path.strip_prefix(argument).unwrap_or(&path).into(),
                    path,
                });
            }
        }
        if all.len() == before {
            let help = format!("their names end in .{}", EXTENSIONS.join(", ."));
            return Err(Failure::input(format!("there are no shaders in {}", argument.display()))
                .with_help(Some(help)));
        }
    }
    Ok(all)
}

/// A different relative path for each shader, with no extension yet. Shaders with one short name are
/// told apart by their whole paths, and failing that by a number. Some file systems ignore case.
pub fn output_stems(shaders: &[Listed]) -> Vec<OsString> {
    let folded = |stem: &Path| stem.to_string_lossy().to_lowercase();
    let mut counts: HashMap<String, usize> = HashMap::new();
    shaders
        .iter()
        .for_each(|it| *counts.entry(folded(&it.short.with_extension(""))).or_default() += 1);
    let mut taken = HashSet::new();
    let stem = |shader: &Listed| {
        let mut stem = shader.short.with_extension("");
        if counts[&folded(&stem)] > 1 {
            stem =
                shader.path.components().filter(|it| matches!(it, Component::Normal(_))).collect();
        }
        let numbered = (1..).map(|number| {
            let mut name = stem.clone().into_os_string();
            name.push(if number == 1 { String::new() } else { format!("-{number}") });
            name
        });
        { numbered }.find(|name| taken.insert(folded(name.as_ref()))).expect("some number is free")
    };
    shaders.iter().map(stem).collect()
}
