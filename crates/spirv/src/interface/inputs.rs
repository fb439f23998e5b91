//! Reads and interpolates inputs.

use sassafras_ir::{self as ir, Input, Interpolation, Source, Type};
use spirv::{GlslStd450Op, StorageClass};

use super::{Attribute, Wire};
use crate::emit::calc;
use crate::error::{Result, ensure, invalid};
use crate::memory::Target;
use crate::translator::Translator;
use crate::types::Scalar;
use crate::values::{Operation, Vector};
use crate::{DriverValue, Stage};

/// Where in its pixel a fragment's input is wanted.
#[derive(Clone, Copy)]
pub enum Interpolant {
    AsDeclared,
    Centroid,
    Offset([Source; 2]),
}

impl Translator<'_> {
    /// Appends the values of `count` ports to the pool.
    pub fn read_inputs(&mut self, first: u32, count: u32, at: Interpolant) -> Result<()> {
        let mut last: Option<(usize, Vector)> = None;
        for index in first..first + count {
            let port = self.interface.ports[index as usize];
            let value = match port.wire {
                Wire::BuiltIn(built_in, index) => self.built_in(built_in, index, port.scalar)?,
                Wire::Attribute { attribute, word } => {
                    let words = match last.take() {
                        Some((read, words)) if read == attribute => words,
                        _ => self.read_attribute(attribute, at)?,
                    };
                    let value = self.unpack_port(&words[word.into()..], port.scalar);
                    last = Some((attribute, words));
                    value
                }
            };
            self.values.scalars.push(value);
        }
        Ok(())
    }

    fn unpack_port(&mut self, words: &[Source], scalar: Scalar) -> Source {
        let (emit, first) = (&mut self.emit, words[0]);
        match scalar {
            Scalar::Int(64) | Scalar::Float(64) => {
                let bits = calc!(emit, Pack(first, { words[1] }));
                emit.with_bits(bits, scalar.ir())
            }
            Scalar::Float(_) => emit.convert_float(first, scalar.ir()),
            Scalar::Int(_) => emit.wrap(first, scalar),
            Scalar::Bool => emit.with_bits(first, Type::Bool),
        }
    }

    fn read_attribute(&mut self, attribute: usize, at: Interpolant) -> Result<Vector> {
        let index = match self.interface.attributes[attribute].declared {
            Some(index) => index,
            None => self.declare_input(attribute)?,
        };
        let Input { ty, components, interpolation, .. } = self.shader().inputs[usize::from(index)];
        let (op, args) = match &at {
            Interpolant::Centroid if interpolation != Interpolation::Flat => {
                (ir::Op::InputAtCentroid(index), &[][..])
            }
            Interpolant::Offset(offset) if interpolation != Interpolation::Flat => {
                (ir::Op::InputAtOffset(index), &offset[..])
            }
            _ => (ir::Op::Input(index), &[][..]),
        };
        Ok(self
            .emit
            .builder
            .emit(op, ty, components.into(), args)
            .into_iter()
            .map(Source::from)
            .collect())
    }

    fn declare_input(&mut self, attribute: usize) -> Result<u8> {
        let Attribute { variable, qualifiers, ty, words, .. } =
            self.interface.attributes[attribute];
        let (location, component) =
            (qualifiers.location.unwrap_or(0) as u8, qualifiers.component as u8);
        let mut input =
            Input { component, ..Input::new(self.variable_name(variable), location, ty, words) };
        if self.module.entry.stage == Stage::Fragment && ty == Type::F32 {
            (input.interpolation, input.sampling) = (qualifiers.interpolation, qualifiers.sampling);
        }

        let inputs = &mut self.emit.builder.shader.inputs;
        let overlaps = |other: &Input| {
            other.location == location
                && other.component < component + words
                && component < other.component + other.components
        };
        ensure!(!inputs.iter().any(overlaps), "two inputs share location {location}");
        inputs.push(input);
        Ok(*self.interface.attributes[attribute].declared.insert(inputs.len() as u8 - 1))
    }

    /// Translates the three `InterpolateAt` instructions.
    pub fn interpolate(&mut self, op: GlslStd450Op, operation: Operation) -> Result<()> {
        self.require_stage(Stage::Fragment)?;
        let pointer = self.pointer(operation.arg(0)?)?;
        let selection = match pointer.target {
            Target::Scalars(selection)
                if self.variables.split[selection.variable as usize].class
                    == StorageClass::Input =>
            {
                selection
            }
            _ => return Err(invalid!("its operand does not point to an input")),
        };
        let at = match op {
            GlslStd450Op::InterpolateAtCentroid => Interpolant::Centroid,
            GlslStd450Op::InterpolateAtSample => {
                let sample = self.word(operation.arg(1)?)?;
                let position = [self.sample_position(sample, 0)?, self.sample_position(sample, 1)?];
                Interpolant::Offset(position.map(|along| calc!(self.emit, FSub(along, 0.5))))
            }
            _ => match self.vector(operation.arg(1)?)?[..] {
                [x, y] => Interpolant::Offset(
                    [x, y].map(|along| self.emit.convert_float(along, Type::F32)),
                ),
                _ => return Err(invalid!("its offset is not two numbers")),
            },
        };
        let start = self.values.scalars.len();
        self.read_scalars(selection, self.types[pointer.pointee].scalars, at)?;
        self.define_since(operation, start)
    }

    pub(super) fn sample_position(&mut self, sample: Source, axis: u32) -> Result<Source> {
        let word = calc!(self.emit, IAdd(IMul(And(sample, 15), 2), axis));
        self.needed_driver_word(DriverValue::SamplePositions, word, Type::F32)
    }
}
