//! A shader that is ready to be compiled.

use sassafras_ir::{self as ir, Form, Problem};

use crate::Error;

/// A valid shader in portable form. It can be compiled for any SM, any number of times.
#[derive(Clone, Debug)]
pub struct Shader(ir::Shader);

impl Shader {
    /// Reads a shader from RON text.
    pub fn from_ron(text: &str) -> Result<Self, Error> {
        Self::portable(ir::ron::read(text)?)
    }

    /// The shader as RON text that reads back to the same shader.
    pub fn to_ron(&self) -> String {
        ir::ron::write(&self.0)
    }

    /// The shader's name, which is also its kernel's name in a cubin.
    pub fn name(&self) -> &str {
        &self.0.name
    }

    /// Verifies IR of the internal `sassafras-ir` crate. Not stable.
    #[doc(hidden)]
    pub fn from_ir(shader: ir::Shader) -> Result<Self, Error> {
        ir::verify(&shader)?;
        Self::portable(shader)
    }

    /// Not stable.
    #[doc(hidden)]
    pub fn ir(&self) -> &ir::Shader {
        &self.0
    }

    fn portable(shader: ir::Shader) -> Result<Self, Error> {
        if shader.form != Form::Portable {
            let problem =
                Problem::invalid(shader.pos, "this is a dump from the middle of a compilation");
            return Err(problem.with_help("compile the shader that it was made from").into());
        }
        Ok(Self(shader))
    }
}
