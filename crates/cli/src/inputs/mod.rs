//! The inputs of a run, from a RON file and from flags. `docs/command.md` describes the format.
//!
//! An argument stays text until the shader says what it is: a number, data or a texture. So the
//! file and `--arg` share one syntax, and each error can point at the text that caused it.

mod bind;
mod data;
mod element;
mod graphics;
mod images;
mod text;

use std::collections::HashSet;
use std::fmt;
use std::path::Path;

pub use bind::{Bound, Buffer};
pub use element::Element;
use ron::value::RawValue;
use sassafras_ir::ron::quote;
use serde::de::{MapAccess, Visitor};
use serde::{Deserialize, Deserializer};
pub use text::InputError;
pub(crate) use text::Text;

/// The newest version of the format.
const VERSION: u32 = 1;
/// Bytes in an inputs file.
pub const MAX_FILE_BYTES: usize = 16 << 20;
/// Bytes of all buffers, uniform blocks, attributes and textures together.
const MAX_DATA_BYTES: usize = 256 << 20;
/// Vertices or fragments.
const MAX_INVOCATIONS: u32 = 1 << 20;

/// What a run is given, before it is matched with a shader.
#[derive(Debug, Default)]
pub struct Inputs<'a> {
    grid: Option<Text<'a>>,
    vertices: Option<Text<'a>>,
    instance: Option<Text<'a>>,
    fragments: Option<Text<'a>>,
    /// Of two with one name, the later counts.
    args: Vec<Argument<'a>>,
}

#[derive(Debug)]
struct Argument<'a> {
    name: String,
    value: Text<'a>,
}

#[derive(Deserialize)]
#[serde(rename = "Inputs", deny_unknown_fields)]
struct File<'a> {
    version: u32,
    #[serde(borrow)]
    grid: Option<&'a RawValue>,
    vertices: Option<&'a RawValue>,
    instance: Option<&'a RawValue>,
    fragments: Option<&'a RawValue>,
    #[serde(default, deserialize_with = "entries")]
    args: Vec<(String, &'a RawValue)>,
}

/// What a file of any version has.
#[derive(Deserialize)]
#[serde(rename = "Inputs")]
struct Header {
    version: u32,
}

impl<'a> Inputs<'a> {
    /// Reads an inputs file. The paths in it start at `folder`.
    pub fn parse(file: &'a str, folder: &'a Path) -> Result<Self, InputError> {
        let whole = Text::file(file, folder);
        let parsed = whole.parse::<File>();
        let version = parsed.as_ref().map(|file| file.version).ok();
        let version = version.or_else(|| Some(whole.parse::<Header>().ok()?.version));
        whole.check_version("inputs", version, VERSION)?;
        let File { version: _, grid, vertices, instance, fragments, args } = parsed?;
        let [grid, vertices, instance, fragments] =
            [grid, vertices, instance, fragments].map(|raw| Some(whole.part(raw?)));
        let mut names = HashSet::new();
        if let Some((name, raw)) = args.iter().find(|(name, _)| !names.insert(name)) {
            return Err(whole.part(raw).refuse(format!("{} is given twice", quote(name))));
        }
        let argument = |(name, raw)| Argument { name, value: whole.part(raw) };
        let args = args.into_iter().map(argument).collect();
        Ok(Self { grid, vertices, instance, fragments, args })
    }

    /// Applies `--grid`, whose value is written as in a file.
    pub fn set_grid(&mut self, value: &'a str) {
        self.grid = Some(Text::flag("--grid", "", value));
    }

    /// Applies `--vertices`.
    pub fn set_vertices(&mut self, value: &'a str) {
        self.vertices = Some(Text::flag("--vertices", "", value));
    }

    /// Applies `--fragments`.
    pub fn set_fragments(&mut self, value: &'a str) {
        self.fragments = Some(Text::flag("--fragments", "", value));
    }

    /// Applies `--arg NAME=VALUE`.
    pub fn set_arg(&mut self, name: &'a str, value: &'a str) {
        self.args.push(Argument { name: name.into(), value: Text::flag("--arg", name, value) });
    }
}

/// Keeps a map's entries in order, repeated keys included.
fn entries<'de, D: Deserializer<'de>>(map: D) -> Result<Vec<(String, &'de RawValue)>, D::Error> {
    struct Entries;

    impl<'de> Visitor<'de> for Entries {
        type Value = Vec<(String, &'de RawValue)>;

        fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
            f.write_str("a map from names to values")
        }

        fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Self::Value, A::Error> {
            std::iter::from_fn(|| map.next_entry().transpose()).collect()
        }
    }

    map.deserialize_map(Entries)
}
