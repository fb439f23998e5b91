//! Why a shader is refused.

use std::fmt;

use crate::{Pos, Shader, SourceFile};

/// Something wrong with a shader, and where.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Problem {
    pub kind: ProblemKind,
    pub pos: Option<Pos>,
    /// The file that `pos` is in, unless that is the text that was read.
    pub file: Option<Box<SourceFile>>,
    pub message: String,
    /// What to try, such as the nearest known name.
    pub help: Option<String>,
}

/// The sort of a [`Problem`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ProblemKind {
    /// The shader breaks a rule of its format.
    Invalid,
    /// The target cannot do what the shader asks.
    Unsupported,
    /// The shader is past a stated limit, or cannot fit its register budget.
    Limit,
}

impl Problem {
    pub fn invalid(pos: Option<Pos>, message: impl Into<String>) -> Self {
        Self { kind: ProblemKind::Invalid, pos, file: None, message: message.into(), help: None }
    }

    pub fn unsupported(pos: Option<Pos>, message: impl Into<String>) -> Self {
        Self { kind: ProblemKind::Unsupported, ..Self::invalid(pos, message) }
    }

    pub fn limit(pos: Option<Pos>, message: impl Into<String>) -> Self {
        Self { kind: ProblemKind::Limit, ..Self::invalid(pos, message) }
    }

    /// Looks up the source file of the position, so that the problem can do without the shader.
    pub fn in_sources(self, shader: &Shader) -> Self {
        let file = self.file.or_else(|| shader.source(self.pos?).cloned().map(Box::new));
        Self { file, ..self }
    }

    pub fn with_help(self, help: impl Into<String>) -> Self {
        Self { help: Some(help.into()), ..self }
    }
}

impl fmt::Display for Problem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(pos) = self.pos {
            self.file.iter().try_for_each(|file| write!(f, "{}:", file.path))?;
            write!(f, "{pos}: ")?;
        }
        f.write_str(&self.message)?;
        self.help.iter().try_for_each(|help| write!(f, "; {help}"))
    }
}

impl std::error::Error for Problem {}
