//! A text file that errors can point into.

use std::path::Path;

use sassafras::Shader;
use sassafras_ir::Problem;

use crate::failure::Failure;
use crate::files;

pub struct Source<'a> {
    pub path: &'a Path,
    pub text: String,
}

impl<'a> Source<'a> {
    /// Reads a file of at most `limit` bytes.
    pub fn read(path: &'a Path, limit: usize) -> Result<Self, Failure> {
        let bytes = files::read(path, limit).map_err(Failure::input)?;
        let text = String::from_utf8(bytes).map_err(|error| {
            let (bytes, valid) = (error.as_bytes(), error.utf8_error().valid_up_to());
            let before = String::from_utf8_lossy(&bytes[..valid]);
            let line = before.matches('\n').count() + 1;
            let column = before.chars().rev().take_while(|&c| c != '\n').count() + 1;
            let position = Some((line as u32, column as u32));
            Failure::input("this is not UTF-8 text")
                .with_help(Some("if it is RON in another encoding, save it as UTF-8"))
                .at(path, &String::from_utf8_lossy(bytes), position)
        })?;
        Ok(Self { path, text })
    }

    pub fn read_shader(path: &'a Path) -> Result<Self, Failure> {
        Self::read(path, sassafras_ir::ron::MAX_TEXT_BYTES)
    }

    pub fn shader(&self) -> Result<Shader, Failure> {
        Shader::from_ron(&self.text).map_err(|error| self.error(error))
    }

    pub fn error(&self, error: sassafras::Error) -> Failure {
        let (position, failure) = (error.position(), Failure::from(error));
        if failure.ends_command() { failure } else { failure.at(self.path, &self.text, position) }
    }

    pub fn problem(&self, problem: Problem) -> Failure {
        self.error(problem.into())
    }
}
