//! The shaders to compare: tests of each feature, and those of the corpus that have valid inputs.
//!
//! A test file holds several cases. `//= NAME DIRECTIVES` starts one, and a bare `//=` ends the last.
//! The lines before and after them belong to every case. `//: DIRECTIVES` may stand on any line. SPIR-V
//! assembly has `;` in place of `//`.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use crate::directives::Directives;
use crate::module::to_words;
use crate::toolchain::Toolchain;

/// What every GLSL test that has no `#version` starts with.
const PRELUDE: &str = include_str!("../shaders/prelude.glsl");

pub struct Case {
    pub name: String,
    pub directives: String,
    pub source: Source,
}

pub enum Source {
    /// The extension of its stage, and GLSL or HLSL.
    Text(String, String),
    Assembly(String),
    File(PathBuf),
}

fn home() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR"))
}

fn files_in(folder: &Path) -> Result<Vec<PathBuf>> {
    let entries = fs::read_dir(folder).with_context(|| folder.display().to_string())?;
    let mut files = entries.map(|entry| Ok(entry?.path())).collect::<Result<Vec<_>>>()?;
    files.sort();
    Ok(files)
}

/// Every case in the crate's `shaders` folder.
pub fn features() -> Result<Vec<Case>> {
    files(&files_in(&home().join("shaders"))?)
}

/// The cases in some files. A SPIR-V module is one, and a `.glsl` file has none.
pub fn files(paths: &[impl AsRef<Path>]) -> Result<Vec<Case>> {
    let mut cases = Vec::new();
    for path in paths.iter().map(AsRef::as_ref) {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        if let Some(stem) = name.strip_suffix(".spv") {
            cases.push(Case {
                name: stem.into(),
                directives: String::new(),
                source: Source::File(path.into()),
            });
        } else if !name.ends_with(".glsl") {
            let text = fs::read_to_string(path).with_context(|| path.display().to_string())?;
            cases.extend(split(&name, &text));
        }
    }
    Ok(cases)
}

fn split(file: &str, text: &str) -> Vec<Case> {
    let mut parts = file.split('.');
    let (stem, stage) = (parts.next().unwrap_or_default(), parts.next().unwrap_or_default());
    let comment = if stage == "spvasm" { ";" } else { "//" };
    let (marker, note) = (format!("\n{comment}="), format!("{comment}:"));
    let mut sections = text.split(&marker);
    let head = sections.next().unwrap_or_default();
    let (tails, bodies): (Vec<_>, Vec<_>) = sections.partition(|section| section.starts_with('\n'));
    let mut cases = Vec::new();
    for section in bodies {
        let (title, body) = section.split_once('\n').unwrap_or((section, ""));
        let (name, own) = title.trim().split_once(' ').unwrap_or((title.trim(), ""));
        let text = format!("{head}\n{body}{}", tails.concat());
        let notes: Vec<_> =
            text.lines().filter_map(|line| Some(line.split_once(&note)?.1)).collect();
        let directives = format!("{} {own}", notes.join(" "));
        let variants = Directives::new(&directives).get("each").map(str::to_owned);
        for variant in variants.unwrap_or_default().split(',') {
            let source = match stage {
                "spvasm" => Source::Assembly(text.clone()),
                _ if text.contains("#version") || file.ends_with(".hlsl") => {
                    Source::Text(stage.into(), text.clone())
                }
                _ => Source::Text(stage.into(), format!("{PRELUDE}{}{text}", macros(variant))),
            };
            let name = format!("{stem}/{name}/{variant}").trim_end_matches('/').replace(':', "-");
            cases.push(Case { name, directives: directives.clone(), source });
        }
    }
    cases
}

/// Defines `T`, `U` and `V` as the parts of `A:B:C`.
fn macros(variant: &str) -> String {
    let parts =
        ["T", "U", "V"].into_iter().zip(variant.split(':')).filter(|(_, part)| !part.is_empty());
    parts.map(|(name, part)| format!("#define {name} {part}\n")).collect()
}

/// The shaders in `folder` that `corpus.txt` gives inputs.
pub fn corpus(folder: &Path) -> Result<Vec<Case>> {
    let (mut cases, mut common) = (Vec::new(), "");
    let table = fs::read_to_string(home().join("corpus.txt"))?;
    for line in table.lines().filter(|line| !line.is_empty() && !line.starts_with('#')) {
        if let Some(directives) = line.strip_prefix(':') {
            common = directives;
            continue;
        }
        let (pattern, own) = line.split_once(' ').unwrap_or((line, ""));
        let (source, pattern) = pattern.split_once('/').context("a line has no source")?;
        let mut matches = 0;
        for file in files_in(&folder.join(source))? {
            let stem = file.file_stem().unwrap_or_default().to_string_lossy().into_owned();
            if pattern.split('|').any(|pattern| is_match(pattern, &stem)) {
                let name = format!("{source}/{stem}");
                // A later line is more specific.
                cases.retain(|case: &Case| case.name != name);
                let case = Case {
                    name,
                    directives: format!("{common} {own}"),
                    source: Source::File(file),
                };
                cases.extend((!own.starts_with("left-out")).then_some(case));
                matches += 1;
            }
        }
        ensure!(matches > 0, "no shader of {source} matches {pattern}");
    }
    Ok(cases)
}

/// `*` in `pattern` stands for any text.
fn is_match(pattern: &str, text: &str) -> bool {
    let Some((start, rest)) = pattern.split_once('*') else { return pattern == text };
    text.strip_prefix(start)
        .is_some_and(|text| (0..=text.len()).any(|at| is_match(rest, &text[at..])))
}

impl Case {
    /// A number that follows from the name, by which cases are spread over the settings.
    pub fn lot(&self) -> u64 {
        let sum = self.name.bytes().fold(0u64, |sum, byte| sum.wrapping_mul(131) ^ u64::from(byte));
        fastrand::Rng::with_seed(sum).u64(..) >> 8
    }

    pub fn spirv(&self, toolchain: &Toolchain, directives: &Directives) -> Result<Vec<u32>> {
        let [minor] = directives.numbers("spirv", &[], [3 + (self.lot() >> 16) as u32 % 4])?;
        match (&self.source, directives.get("glslang")) {
            (Source::Text(stage, text), None) => toolchain.glsl(stage, text, minor),
            (Source::Text(stage, text), Some(flags)) => {
                toolchain.glslang(stage, text, minor, &flags.split(',').collect::<Vec<_>>())
            }
            (Source::Assembly(text), _) => toolchain.assemble(text, minor),
            (Source::File(path), _) => Ok(to_words(&fs::read(path)?)),
        }
    }
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use super::*;

    #[test]
    fn a_file_splits_into_cases_that_share_its_head_and_tail() {
        let cases =
            split("a.comp", "head //: x=1\n//= one each=int,uint\n1\n//= two y=2\n2\n//=\ntail");
        let names: Vec<_> = cases.iter().map(|case| case.name.as_str()).collect();
        assert_eq!(names, ["a/one/int", "a/one/uint", "a/two"]);
        let Source::Text(_, text) = &cases[1].source else { panic!("it is GLSL") };
        assert!(text.ends_with("#define T uint\nhead //: x=1\n1\ntail"), "{text}");
        assert_eq!(cases[2].directives.trim(), "x=1 y=2");
    }

    #[test]
    fn every_feature_case_has_its_own_name() {
        let cases = features().unwrap();
        let mut names = HashSet::new();
        assert!(cases.len() > 100);
        cases.iter().for_each(|case| assert!(names.insert(&case.name), "{}", case.name));
    }
}
