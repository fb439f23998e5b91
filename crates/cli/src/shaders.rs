//! The shaders that a command's arguments stand for, and a name for each one's output.

use std::collections::{HashMap, HashSet};
use std::ffi::OsString;
use std::path::{Component, Path, PathBuf};

use walkdir::WalkDir;

use crate::failure::Failure;
use crate::{files, language};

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
            if language::is_shader(&path) && !path.is_dir() {
                all.push(Listed {
                    short: path.strip_prefix(argument).unwrap_or(&path).into(),
                    path,
                });
            }
        }
        if all.len() == before {
            let endings = language::ENDINGS.map(|(ending, ..)| ending).join(", .");
            let help = format!("their names end in .{endings}; a .glsl needs a stage before that");
            return Err(Failure::input(format!("there are no shaders in {}", argument.display()))
                .with_help(Some(help)));
        }
    }
    Ok(all)
}

/// A different relative path for each shader, with no extension yet. Shaders that would share one
/// keep their own extensions, failing that their whole paths, and failing that get a number.
pub fn output_stems(shaders: &[Listed]) -> Vec<OsString> {
    // Some file systems ignore case.
    let folded = |stem: &Path| stem.to_string_lossy().to_lowercase();
    let longer_names: [fn(&Listed) -> PathBuf; 2] = [
        |shader| shader.short.clone(),
        |shader| shader.path.components().filter(|it| matches!(it, Component::Normal(_))).collect(),
    ];
    let mut stems: Vec<_> = shaders.iter().map(|shader| shader.short.with_extension("")).collect();
    for longer in longer_names {
        let mut counts: HashMap<String, usize> = HashMap::new();
        stems.iter().for_each(|stem| *counts.entry(folded(stem)).or_default() += 1);
        for (stem, shader) in stems.iter_mut().zip(shaders) {
            if counts[&folded(stem)] > 1 {
                *stem = longer(shader);
            }
        }
    }
    let mut taken = HashSet::new();
    let unique = |stem: PathBuf| {
        let mut numbered = (1..).map(|number| {
            let mut name = stem.clone().into_os_string();
            name.push(if number == 1 { String::new() } else { format!("-{number}") });
            name
        });
        numbered.find(|name| taken.insert(folded(name.as_ref()))).expect("some number is free")
    };
    stems.into_iter().map(unique).collect()
}
