//! The sample shaders, each with its inputs and a plain Rust reference.
//!
//! The files are built in, so that a program which uses them needs nothing beside itself.

mod compare;
mod references;

use std::path::Path;

pub use compare::Tolerance;
use references::{Memory, Reference};
use sassafras_cli::inputs::{Bound, Buffer, Inputs};
use sassafras_ir::Shader;
use sassafras_workload::{Outcome, Workload};

/// A shader of `shaders/`, ready to run.
#[derive(Clone, Debug)]
pub struct Sample {
    /// The file's name without `.ron`.
    pub name: &'static str,
    /// The shader's RON text.
    pub text: &'static str,
    pub shader: Shader,
    pub workload: Workload,
    pub tolerance: Tolerance,
    buffers: Vec<Buffer>,
    reference: Reference,
}

macro_rules! sample {
    ($name:ident, $tolerance:expr) => {
        Sample::new(
            stringify!($name),
            sassafras_shaders::$name::RON,
            sassafras_shaders::$name::INPUTS,
            references::$name,
            $tolerance,
        )
    };
}

/// Every sample.
pub fn samples() -> Vec<Sample> {
    use Tolerance::{Exact, Floats};
    // A few approximate operations in a row, or sums in another order. The absolute part is for
    // results that cancel to near zero.
    let rounding = Floats { relative: 1e-5, absolute: 1e-6 };
    vec![
        sample!(saxpy, Exact),
        sample!(reduce, Floats { relative: 1e-6, absolute: 0.0 }),
        sample!(prefix_sum, Exact),
        sample!(histogram, Exact),
        sample!(matmul, Exact),
        sample!(nbody, rounding),
        sample!(mandelbrot, Exact),
        sample!(softmax, Floats { relative: 1e-5, absolute: 0.0 }),
        sample!(sha256, Exact),
        sample!(chacha20, Exact),
        sample!(queens, Exact),
        sample!(keccak, Exact),
        // Each result is a sum of 1,024 terms of about 1, turned by approximate sines.
        sample!(fft, Floats { relative: 1e-5, absolute: 1e-4 }),
        sample!(attention, rounding),
        // Every bounce off a sphere magnifies the error of a ray.
        sample!(path_tracer, Floats { relative: 2e-4, absolute: 2e-4 }),
        sample!(skinning, rounding),
        // The highlight's formula magnifies the error of the normal.
        sample!(pbr, Floats { relative: 1e-4, absolute: 0.0 }),
    ]
}

impl Sample {
    fn new(
        name: &'static str,
        text: &'static str,
        inputs: &str,
        reference: Reference,
        tolerance: Tolerance,
    ) -> Self {
        let shader =
            sassafras_ir::ron::read(text).unwrap_or_else(|problem| panic!("{name}.ron:{problem}"));
        let Bound { workload, buffers, .. } = Inputs::parse(inputs, Path::new(""))
            .and_then(|inputs| inputs.bind(&shader))
            .unwrap_or_else(|error| panic!("{name}.inputs:{error}"));
        Self { name, text, shader, workload, tolerance, buffers, reference }
    }

    /// What the reference computes for the workload. It shares no code with the interpreter.
    pub fn expected(&self) -> Outcome {
        let mut memory = Memory::new(&self.shader, &self.workload);
        (self.reference)(&mut memory);
        memory.outcome
    }
}

#[cfg(test)]
mod tests;
