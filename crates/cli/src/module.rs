//! The flags that say how to read a SPIR-V module, and the reading of a shader in either format.

use std::path::PathBuf;

use sassafras::{Shader, spirv};

use crate::failure::Failure;
use crate::layout;
use crate::source::Source;

#[derive(clap::Args)]
#[command(next_help_heading = "SPIR-V")]
pub struct Flags {
    /// The entry point, if the module has several
    #[arg(long, value_name = "NAME")]
    entry: Option<String>,
    /// The entry point's stage, if several have its name
    #[arg(long, value_enum)]
    stage: Option<Stage>,
    /// Sets a specialization constant, as in `0=64`, `1=true` or `2=0.5`
    #[arg(long, value_name = "ID=VALUE", value_parser = specialization)]
    spec: Vec<(u32, String)>,
    /// Checks each access to a buffer against the buffer's size
    #[arg(long)]
    robust: bool,
    /// A RON file that says where descriptors and push constants are [default: in parameters]
    #[arg(long, value_name = "FILE")]
    pub layout: Option<PathBuf>,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Stage {
    Compute,
    Vertex,
    Fragment,
}

fn specialization(text: &str) -> Result<(u32, String), &'static str> {
    let (id, value) = text.split_once('=').ok_or("there is no `=` after the id")?;
    Ok((
        id.trim().parse().map_err(|_| "the id must be the constant's number")?,
        value.trim().into(),
    ))
}

impl Flags {
    pub fn options(&self) -> Result<spirv::Options, Failure> {
        let mut options = spirv::Options::new().robust_buffer_access(self.robust);
        options = self.entry.iter().fold(options, spirv::Options::entry);
        options = self
            .spec
            .iter()
            .fold(options, |options, (id, text)| options.specialize_text(*id, text));
        if let Some(stage) = self.stage {
            options = options.stage(match stage {
                Stage::Compute => spirv::Stage::Compute,
                Stage::Vertex => spirv::Stage::Vertex,
                Stage::Fragment => spirv::Stage::Fragment,
            });
        }
        Ok(self
            .layout
            .as_deref()
            .map(layout::read)
            .transpose()?
            .into_iter()
            .fold(options, spirv::Options::layout))
    }
}

/// Reads SPIR-V or RON, whichever the file holds.
pub fn shader(source: &Source, options: &spirv::Options) -> Result<Shader, Failure> {
    if spirv::is_spirv(&source.bytes) {
        return Shader::from_spirv(&source.bytes, options).map_err(|error| source.error(error));
    }
    let shader =
        source.text().and_then(|text| Shader::from_ron(text).map_err(|error| source.error(error)));
    let shader = shader.map_err(|failure| failure.with_help(other_language(source)))?;
    if *options != spirv::Options::new() {
        let message = "`--entry`, `--stage`, `--spec`, `--robust` and `--layout` are for SPIR-V, and this is RON";
        return Err(Failure::input(message).in_file(source.path));
    }
    Ok(shader)
}

/// What to do with a file that was never meant to be RON.
fn other_language(source: &Source) -> Option<&'static str> {
    let start = source.bytes.trim_ascii_start();
    match source.path.extension().and_then(|ending| ending.to_str()) {
        _ if start.starts_with(b"; SPIR-V") || start.starts_with(b"OpCapability") => {
            Some("this is SPIR-V as text; `spirv-as` assembles it")
        }
        Some("spv") => Some("it does not start with SPIR-V's magic number, so it was read as RON"),
        Some("glsl" | "comp" | "vert" | "frag" | "hlsl" | "slang" | "wgsl") => {
            Some("sassafras reads SPIR-V and RON, so compile this to SPIR-V first")
        }
        _ => None,
    }
}
