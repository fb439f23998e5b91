//! Why a shader was not compiled.

use std::fmt;

use sassafras_ir::{Pos, Problem, ProblemKind};

/// A refusal, with its cause and, where it has one, its place in the source.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error {
    kind: ErrorKind,
    problem: Problem,
}

/// Whose fault an [`Error`] is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The shader breaks a rule of its format.
    Invalid,
    /// The target cannot do what the shader asks.
    Unsupported,
    /// The shader is past a stated limit, or cannot fit its register budget.
    Limit,
    /// The options make no sense.
    Options,
    /// The compiler caught itself making wrong code. The shader is not to blame.
    Fault,
}

impl Error {
    /// Whose fault it is.
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }

    /// What is wrong, without the place and the help.
    pub fn message(&self) -> &str {
        &self.problem.message
    }

    /// What to try.
    pub fn help(&self) -> Option<&str> {
        self.problem.help.as_deref()
    }

    /// The line and the column, in characters, both from 1. SPIR-V may give a column of 0, for none.
    pub fn position(&self) -> Option<(u32, u32)> {
        self.problem.pos.map(|pos| (pos.line.get(), pos.column))
    }

    /// The file that the position is in, as a SPIR-V module or the Rust compiler names it. `None`
    /// where it is in the text that was read.
    pub fn source_path(&self) -> Option<&str> {
        Some(&self.problem.file.as_ref()?.path)
    }

    /// The text of that file, if the module carries it.
    pub fn source_text(&self) -> Option<&str> {
        self.problem.file.as_ref()?.text.as_deref()
    }

    pub(crate) fn in_sources(self, shader: &sassafras_ir::Shader) -> Self {
        Self { problem: self.problem.in_sources(shader), ..self }
    }

    pub(crate) fn options(message: String) -> Self {
        Self { kind: ErrorKind::Options, problem: Problem::invalid(None, message) }
    }

    pub(crate) fn fault(pass: &str, pos: Option<Pos>, finding: impl fmt::Display) -> Self {
        Self {
            kind: ErrorKind::Fault,
            problem: Problem::invalid(pos, format!("the pass `{pass}` made wrong code: {finding}")),
        }
    }
}

#[doc(hidden)]
impl From<Problem> for Error {
    fn from(problem: Problem) -> Self {
        let kind = match problem.kind {
            ProblemKind::Invalid => ErrorKind::Invalid,
            ProblemKind::Unsupported => ErrorKind::Unsupported,
            ProblemKind::Limit => ErrorKind::Limit,
        };
        Self { kind, problem }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.problem.fmt(f)
    }
}

impl std::error::Error for Error {}
