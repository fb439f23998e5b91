//! `sassafras explain`, and the page that `--emit html` writes.

use std::path::PathBuf;

use sassafras::{Shader, Sm};
use sassafras_explain::{Input, Report};

use crate::failure::Failure;
use crate::files;
use crate::settings::{OneTarget, Settings};
use crate::source::Source;

#[derive(clap::Args)]
pub struct Args {
    /// A shader; `-` is standard input
    file: PathBuf,
    #[command(flatten)]
    flags: OneTarget,
}

pub fn run(args: &Args) -> Result<(), Failure> {
    let OneTarget { sm, settings, reading } = &args.flags;
    let source = Source::read_shader(&args.file)?;
    let shader = reading.reader()?.shader(&source)?;
    files::print(&report(&source, &shader, settings, sm.unwrap_or_default(), |it| it.summary())?)
}

/// One form of the report on `shader`, which was read from `source`.
pub fn report(
    source: &Source,
    shader: &Shader,
    settings: &Settings,
    sm: Sm,
    form: impl FnOnce(&Report) -> String,
) -> Result<String, Failure> {
    // A report copies the IR between passes, which would distort their times.
    if settings.prints() {
        settings.compile(source, shader, sm)?;
    }
    let is_ron = shader.reflection().is_none();
    let text = source.text().ok().filter(|_| is_ron);
    let (input, options) =
        (Input { path: &source.path.to_string_lossy(), text }, settings.options(sm));
    Ok(form(&Report::new(shader, &options, input).map_err(|error| source.error(error))?))
}
