//! A shader that is ready to be compiled.

use sassafras_ir::{self as ir, Form, Problem};

use crate::{Error, spirv};

/// A valid shader in portable form. It can be compiled for any SM, any number of times.
#[derive(Clone, Debug)]
pub struct Shader {
    ir: ir::Shader,
    reflection: Option<spirv::Reflection>,
}

impl Shader {
    /// Reads a shader from RON text.
    pub fn from_ron(text: &str) -> Result<Self, Error> {
        Self::portable(ir::ron::read(text)?)
    }

    /// Reads one entry point of a SPIR-V module, in either byte order.
    pub fn from_spirv(bytes: &[u8], options: &spirv::Options) -> Result<Self, Error> {
        let (ir, reflection) = sassafras_spirv::translate(bytes, options)?;
        Ok(Self { ir, reflection: Some(reflection) })
    }

    /// What its SPIR-V module declares, and the layout that was used. `None` for any other shader.
    pub fn reflection(&self) -> Option<&spirv::Reflection> {
        self.reflection.as_ref()
    }

    /// The shader as RON text that reads back to the same shader.
    pub fn to_ron(&self) -> String {
        ir::ron::write(&self.ir)
    }

    /// The shader's name, which is also its kernel's name in a cubin.
    pub fn name(&self) -> &str {
        &self.ir.name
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
        &self.ir
    }

    fn portable(shader: ir::Shader) -> Result<Self, Error> {
        if shader.form != Form::Portable {
            let problem =
                Problem::invalid(shader.pos, "this is a dump from the middle of a compilation");
            return Err(problem.with_help("compile the shader that it was made from").into());
        }
        Ok(Self { ir: shader, reflection: None })
    }
}
