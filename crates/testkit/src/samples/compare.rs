//! Compares two outcomes of a sample.

use sassafras_cli::inputs::Element;
use sassafras_ir::Type;
use sassafras_workload::Outcome;

use super::Sample;

/// How far a sample's results may be from the reference's. Integers are always exact.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Tolerance {
    /// Every bit agrees.
    Exact,
    /// A float may be off by `absolute + relative * |expected|`. Only for a sample that has
    /// approximate operations, or float atomics whose order is free.
    Floats { relative: f32, absolute: f32 },
}

impl Sample {
    /// Names the first value of `found` that is not within the sample's tolerance of `expected`.
    pub fn compare(&self, found: &Outcome, expected: &Outcome) -> Result<(), String> {
        let shape = |outcome: &Outcome| {
            let buffers: Vec<_> = outcome.buffers.iter().map(Vec::len).collect();
            (buffers, outcome.outputs.len())
        };
        if shape(found) != shape(expected) {
            return Err(format!("the sizes are {:?}, not {:?}", shape(found), shape(expected)));
        }
        for (buffer, pair) in self.buffers.iter().zip(found.buffers.iter().zip(&expected.buffers)) {
            let size = buffer.element.bytes();
            for (at, (found, expected)) in pair.0.chunks(size).zip(pair.1.chunks(size)).enumerate()
            {
                self.compare_element(buffer.element, found, expected)
                    .map_err(|difference| format!("{}[{at}] {difference}", buffer.name))?;
            }
        }
        let mut invocations = found.outputs.iter().zip(&expected.outputs).enumerate();
        invocations.try_for_each(|(at, (found, expected))| {
            self.compare_outputs(found.as_deref(), expected.as_deref())
                .map_err(|difference| format!("invocation {at}: {difference}"))
        })
    }

    fn compare_outputs(
        &self,
        found: Option<&[u32]>,
        expected: Option<&[u32]>,
    ) -> Result<(), String> {
        let counts = [found, expected].map(|words| words.map(<[u32]>::len));
        if counts[0] != counts[1] {
            return Err(format!("the output words are {:?}, not {:?}", counts[0], counts[1]));
        }
        let outputs = self.shader.outputs.iter();
        let slots = outputs.flat_map(|output| (0..output.components).map(move |at| (output, at)));
        let pairs = found.into_iter().flatten().zip(expected.into_iter().flatten());
        slots.zip(pairs).try_for_each(|((output, at), (found, expected))| {
            let element = if output.ty == Type::F32 { Element::F32 } else { Element::U32 };
            self.compare_element(element, &found.to_le_bytes(), &expected.to_le_bytes())
                .map_err(|difference| format!("{}[{at}] {difference}", output.name))
        })
    }

    fn compare_element(
        &self,
        element: Element,
        found: &[u8],
        expected: &[u8],
    ) -> Result<(), String> {
        let is_close = match (self.tolerance, element, found.try_into(), expected.try_into()) {
            (Tolerance::Floats { relative, absolute }, Element::F32, Ok(found), Ok(expected)) => {
                let (found, expected) = (f32::from_le_bytes(found), f32::from_le_bytes(expected));
                (found - expected).abs() <= absolute + relative * expected.abs()
            }
            _ => false,
        };
        if is_close || found == expected {
            return Ok(());
        }
        Err(format!("is {}, not {}", element.show(found), element.show(expected)))
    }
}
