//! Says why a shader got its registers, its spills and its copies.
//!
//! Internal to sassafras.
//!
//! The compiler records nothing for this. A report keeps copies of the IR from between the passes, and
//! works the reasons out from how those differ.

mod page;
mod pressure;
mod reasons;
mod spans;
mod stages;
mod summary;
mod values;

use sassafras::{Compiled, Error, Options, Shader, compile};
use sassafras_ir::{self as ir, Pos};
use sassafras_sm::RegFile;

use crate::stages::Stages;

/// The files that have registers, in the order that a report shows them.
const FILES: [RegFile; 5] = [RegFile::R, RegFile::P, RegFile::UR, RegFile::UP, RegFile::B];

/// The file that a shader was read from, and its text if the shader's positions are in that.
#[derive(Clone, Copy)]
pub struct Input<'a> {
    pub path: &'a str,
    pub text: Option<&'a str>,
}

/// One compilation, ready to be explained.
pub struct Report<'a> {
    shader: &'a Shader,
    options: &'a Options,
    input: Input<'a>,
    compiled: Compiled,
    /// In the order of [`ir::Shader::functions`].
    functions: Vec<Stages>,
}

impl<'a> Report<'a> {
    pub fn new(shader: &'a Shader, options: &'a Options, input: Input<'a>) -> Result<Self, Error> {
        let (compiled, functions) = stages::record(shader, options)?;
        Ok(Self { shader, options, input, compiled, functions })
    }

    fn ir(&self) -> &ir::Shader {
        self.shader.ir()
    }

    /// The shader under another budget, if it fits that.
    fn with_budget(&self, gprs: u32) -> Option<Compiled> {
        let options = self.options.clone().min_warps(None).deny_spills(false).check(false);
        compile(self.shader, &options.max_regs(gprs)).ok()
    }

    /// The path and the text of each file that a position can be in, by [`Pos::file`].
    fn sources(&self) -> impl Iterator<Item = (&str, Option<&str>)> {
        let others = self.ir().sources.iter().map(|file| (&*file.path, file.text.as_deref()));
        [(self.input.path, self.input.text)].into_iter().chain(others)
    }

    fn position(&self, pos: Pos) -> String {
        let path = self.ir().source(pos).map_or(self.input.path, |file| &file.path);
        format!("{}:{}", path.rsplit(['/', '\\']).next().unwrap_or(path), pos.line)
    }
}

/// A count with its noun.
fn counted(count: impl Into<u64>, noun: &str) -> String {
    match count.into() {
        1 => format!("1 {noun}"),
        count => format!("{count} {noun}s"),
    }
}

/// What a file's registers are called.
fn noun(file: RegFile) -> &'static str {
    match file {
        RegFile::R => "general register",
        RegFile::P => "predicate",
        RegFile::UR => "uniform register",
        RegFile::UP => "uniform predicate",
        RegFile::B => "convergence barrier",
        RegFile::Mem => "slot",
    }
}
