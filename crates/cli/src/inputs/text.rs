//! A piece of RON that knows where it came from.

use std::fmt;
use std::path::Path;

use ron::extensions::Extensions;
use ron::value::RawValue;
use sassafras_ir::ron::{quote, unknown_name};
use sassafras_ir::{Pos, Problem};
use serde::Deserialize;

/// Enough for any useful nesting of `Concat`. The parser's time grows with the square of it.
const MAX_NESTING: usize = 32;

/// Why inputs were refused.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct InputError {
    /// Its position, if it has one, is in the inputs file.
    pub problem: Problem,
    /// A flag is at fault, not the file.
    pub in_flag: bool,
}

impl From<Problem> for InputError {
    fn from(problem: Problem) -> Self {
        Self { problem, in_flag: false }
    }
}

impl fmt::Display for InputError {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.problem.fmt(f)
    }
}

impl std::error::Error for InputError {}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Text<'a> {
    pub ron: &'a str,
    /// Where its paths start.
    pub folder: &'a Path,
    origin: Origin<'a>,
}

#[derive(Clone, Copy, Debug)]
enum Origin<'a> {
    /// The whole text, of which this is a part.
    File(&'a str),
    /// The flag, and for `--arg` the name.
    Flag(&'static str, &'a str),
}

impl<'a> Text<'a> {
    pub fn file(ron: &'a str, folder: &'a Path) -> Self {
        let ron = ron.strip_prefix('\u{feff}').unwrap_or(ron);
        Self { ron, folder, origin: Origin::File(ron) }
    }

    pub fn flag(flag: &'static str, name: &'a str, ron: &'a str) -> Self {
        Self { ron, folder: Path::new(""), origin: Origin::Flag(flag, name) }
    }

    /// A value that was parsed out of this text.
    pub fn part(self, raw: &'a RawValue) -> Self {
        Self { ron: raw.trim().get_ron(), ..self }
    }

    pub fn parse<T: Deserialize<'a>>(self) -> Result<T, InputError> {
        let options = ron::Options::default()
            .with_default_extension(Extensions::IMPLICIT_SOME)
            .with_recursion_limit(MAX_NESTING);
        options.from_str(self.ron).map_err(|ron::error::SpannedError { code, span }| {
            let (at, problem) = match code {
                ron::Error::NoSuchEnumVariant { expected, found, .. } => {
                    (span.start, unknown_name(None, "word", &found, expected.iter().copied()))
                }
                ron::Error::NoSuchStructField { expected, found, .. } => {
                    (span.start, unknown_name(None, "field", &found, expected.iter().copied()))
                }
                other => (span.end, Problem::invalid(None, lower_first(&other.to_string()))),
            };
            self.locate(Problem { pos: Pos::new(at.line as u32, at.col as u32), ..problem })
        })
    }

    /// Refuses a file of the named format that states another version than the `known` one.
    pub fn check_version(
        self,
        format: &str,
        stated: Option<u32>,
        known: u32,
    ) -> Result<(), InputError> {
        let Some(version) = stated.filter(|&version| version != known) else { return Ok(()) };
        let message = format!("the file has version {version} of the {format} format");
        let help = format!("this sassafras reads version {known}");
        Err(self.locate(Problem::unsupported(None, message).with_help(help)))
    }

    pub fn refuse(self, message: impl Into<String>) -> InputError {
        self.locate(Problem::invalid(None, message))
    }

    /// Moves a problem's position, which counts from the start of this text, into the file.
    pub fn locate(self, problem: Problem) -> InputError {
        match self.origin {
            Origin::Flag(flag, name) => {
                let flag = quote(format!("{flag} {name}").trim_end());
                let message = format!("in {flag}: {}", problem.message);
                InputError { problem: Problem { pos: None, message, ..problem }, in_flag: true }
            }
            Origin::File(whole) => {
                let before = &whole[..self.ron.as_ptr().addr() - whole.as_ptr().addr()];
                let (line, column) = problem.pos.map_or((1, 1), |at| (at.line.get(), at.column));
                let indent = before.rsplit('\n').next().filter(|_| line == 1).unwrap_or_default();
                let line = line + before.matches('\n').count() as u32;
                let pos = Pos::new(line, column + indent.chars().count() as u32);
                Problem { pos, ..problem }.into()
            }
        }
    }
}

fn lower_first(sentence: &str) -> String {
    let mut letters = sentence.chars();
    letters.next().into_iter().flat_map(char::to_lowercase).chain(letters).collect()
}
