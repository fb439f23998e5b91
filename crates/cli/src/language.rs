//! Which language a file is in.

use std::path::Path;

use sassafras::spirv;
use serde::{Deserialize, Serialize};

use crate::source::Source;

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum, Serialize, Deserialize)]
pub enum Language {
    Spirv,
    Ron,
    Wgsl,
    Glsl,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum, Serialize, Deserialize)]
pub enum Stage {
    Compute,
    Vertex,
    Fragment,
}

impl From<Stage> for spirv::Stage {
    fn from(stage: Stage) -> Self {
        match stage {
            Stage::Compute => Self::Compute,
            Stage::Vertex => Self::Vertex,
            Stage::Fragment => Self::Fragment,
        }
    }
}

/// The endings of shaders' names, with the stage that each implies.
pub const ENDINGS: [(&str, Language, Option<Stage>); 7] = [
    ("spv", Language::Spirv, None),
    ("ron", Language::Ron, None),
    ("wgsl", Language::Wgsl, None),
    ("comp", Language::Glsl, Some(Stage::Compute)),
    ("vert", Language::Glsl, Some(Stage::Vertex)),
    ("frag", Language::Glsl, Some(Stage::Fragment)),
    ("glsl", Language::Glsl, None),
];

fn by_ending(path: &Path) -> Option<(Language, Option<Stage>)> {
    let ending = path.extension()?;
    let known = ENDINGS.iter().find(|(known, ..)| ending.eq_ignore_ascii_case(known));
    known.map(|&(_, language, stage)| (language, stage))
}

/// The stage that a name such as `blur.frag` or `blur.frag.glsl` gives.
pub fn stage_of(path: &Path) -> Option<Stage> {
    by_ending(path)?.1.or_else(|| by_ending(&path.with_extension(""))?.1)
}

/// Whether a folder's file counts as a shader. A `.glsl` with no stage is taken for a header.
pub fn is_shader(path: &Path) -> bool {
    by_ending(path).is_some_and(|(it, _)| it != Language::Glsl || stage_of(path).is_some())
}

impl Language {
    /// SPIR-V is known by its first bytes, and text by its name. Without a known ending it is RON.
    pub fn of(source: &Source) -> Self {
        match by_ending(source.path) {
            _ if spirv::is_spirv(&source.bytes) => Self::Spirv,
            Some((language, _)) => language,
            None => Self::Ron,
        }
    }
}

/// What to do with a file that was refused, if it looks like a language that it was not read as.
pub fn advice(source: &Source) -> Option<&'static str> {
    let start = source.bytes.trim_ascii_start();
    let has = |word: &str| source.text().is_ok_and(|text| text.contains(word));
    match source.path.extension().and_then(|ending| ending.to_str()) {
        _ if start.starts_with(b"; SPIR-V") || start.starts_with(b"OpCapability") => {
            Some("this is SPIR-V as text; `spirv-as` assembles it")
        }
        Some("hlsl" | "slang" | "metal") => Some("compile this language to SPIR-V first"),
        _ if by_ending(source.path).is_some() => None,
        _ if has("#version") => Some("it was read as RON; for GLSL, give `--language glsl`"),
        _ if has("fn ") => Some("it was read as RON; for WGSL, give `--language wgsl`"),
        _ => None,
    }
}
