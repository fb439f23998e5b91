//! `sassafras explain`, and the page that `--emit html` writes.

use std::path::PathBuf;

use sassafras::{Options, Shader, spirv};
use sassafras_explain::{Input, Report};

use crate::failure::Failure;
use crate::settings::{Settings, Target};
use crate::source::Source;
use crate::{files, module};

#[derive(clap::Args)]
pub struct Args {
    /// A shader; `-` is standard input
    file: PathBuf,
    #[command(flatten)]
    target: Target,
    #[command(flatten)]
    settings: Settings,
    #[command(flatten)]
    module: module::Flags,
}

pub fn run(args: &Args) -> Result<(), Failure> {
    let source = Source::read_shader(&args.file)?;
    let shader = module::shader(&source, &args.module.options()?)?;
    let options = args.settings.options(args.target.sm.unwrap_or_default());
    files::print(&report(&source, &shader, &options, |report| report.summary())?)
}

/// One form of the report on `shader`, which was read from `source`.
pub fn report(
    source: &Source,
    shader: &Shader,
    options: &Options,
    form: impl FnOnce(&Report) -> String,
) -> Result<String, Failure> {
    let text = source.text().ok().filter(|_| !spirv::is_spirv(&source.bytes));
    let input = Input { path: &source.path.to_string_lossy(), text };
    Ok(form(&Report::new(shader, options, input).map_err(|error| source.error(error))?))
}
