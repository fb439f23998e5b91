//! A file that errors can point into.

use std::path::Path;

use sassafras_ir::{Pos, Problem};

use crate::failure::Failure;
use crate::files;

pub struct Source<'a> {
    pub path: &'a Path,
    pub bytes: Vec<u8>,
}

impl<'a> Source<'a> {
    /// Reads a file of at most `limit` bytes.
    pub fn read(path: &'a Path, limit: usize) -> Result<Self, Failure> {
        Ok(Self { path, bytes: files::read(path, limit).map_err(Failure::input)? })
    }

    pub fn read_shader(path: &'a Path) -> Result<Self, Failure> {
        Self::read(path, sassafras_ir::ron::MAX_TEXT_BYTES)
    }

    pub fn text(&self) -> Result<&str, Failure> {
        str::from_utf8(&self.bytes).map_err(|error| {
            if self.bytes.contains(&0) {
                let help = "if it is text in UTF-16, save it as UTF-8";
                return Failure::input("this is binary data, not UTF-8 text")
                    .with_help(Some(help))
                    .in_file(self.path);
            }
            let pos = Pos::after(&String::from_utf8_lossy(&self.bytes[..error.valid_up_to()]));
            let position = Some((pos.line.get(), pos.column));
            Failure::input("this is not UTF-8 text")
                .with_help(Some("if it is in another encoding, save it as UTF-8"))
                .at(self.path, Some(&String::from_utf8_lossy(&self.bytes)), position)
        })
    }

    /// An error in this file, or in a source file that this SPIR-V module was made from.
    pub fn error(&self, error: sassafras::Error) -> Failure {
        let failure = Failure::from(&error);
        match error.source_path() {
            _ if failure.ends_command() => failure,
            Some(path) if path == self.path.to_string_lossy() => {
                failure.at(self.path, error.source_text(), error.position())
            }
            Some(path) => failure
                .at(Path::new(path), error.source_text(), error.position())
                .by_way_of(self.path),
            None => {
                let text = self.text().ok().filter(|_| error.position().is_some());
                let has_old_line_ends =
                    text.is_some_and(|text| text.contains('\r') && !text.contains('\n'));
                let help = has_old_line_ends.then_some("a carriage return alone ends no line and no comment; save the file with LF or CRLF");
                failure.with_help(help).at(self.path, text, error.position())
            }
        }
    }

    pub fn problem(&self, problem: Problem) -> Failure {
        self.error(problem.into())
    }
}
