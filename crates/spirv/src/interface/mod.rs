//! Inputs and outputs. Each scalar of such a variable is a *port*: part of an attribute or of a built-in.

mod builtins;
mod inputs;
mod outputs;

use std::ops::Range;

pub use builtins::LANES;
pub use inputs::Interpolant;
use sassafras_ir::{Block, FloatMode, Interpolation, Modes, Pos, Sampling, Type, limits};
use spirv::{BuiltIn, Decoration, StorageClass};

use crate::Stage;
use crate::error::{Result, ensure, invalid, too_large, unsupported};
use crate::memory::Declaration;
use crate::module::Annotation;
use crate::slots::Held;
use crate::translator::Translator;
use crate::types::{Kind, Scalar, TypeId};

#[derive(Default)]
pub struct Interface {
    ports: Vec<Port>,
    attributes: Vec<Attribute>,
    /// The ports that are outputs, with their slots.
    outputs: Vec<(usize, u32)>,
    /// Each block that ends the invocation, with what the outputs' slots hold there.
    exits: Vec<(Block, Option<Pos>, Range<usize>)>,
    held: Vec<Held>,
}

#[derive(Clone, Copy)]
struct Port {
    wire: Wire,
    scalar: Scalar,
    signed: bool,
    is_input: bool,
    written: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Wire {
    /// The words from `word` on of the attribute at this position.
    Attribute { attribute: usize, word: u8 },
    /// This scalar of a built-in.
    BuiltIn(BuiltIn, u32),
}

/// The words of a scalar or a vector that lie in one location.
#[derive(Clone, Copy)]
struct Attribute {
    variable: u32,
    qualifiers: Qualifiers,
    ty: Type,
    words: u8,
    /// Its position among the shader's inputs, once it is read.
    declared: Option<u8>,
}

/// What the decorations of a variable and of its members say.
#[derive(Clone, Copy, Default)]
struct Qualifiers {
    built_in: Option<u32>,
    location: Option<u32>,
    component: u32,
    /// A fragment's second source for blending has 1.
    index: u32,
    interpolation: Interpolation,
    sampling: Sampling,
    invariant: bool,
}

impl Qualifiers {
    fn with(mut self, annotation: Annotation) -> Self {
        match annotation.kind {
            Decoration::BuiltIn => self.built_in = Some(annotation.value),
            Decoration::Location => self.location = Some(annotation.value),
            Decoration::Component => self.component = annotation.value,
            Decoration::Index => self.index = annotation.value,
            Decoration::Flat => self.interpolation = Interpolation::Flat,
            Decoration::NoPerspective => self.interpolation = Interpolation::Linear,
            Decoration::Centroid => self.sampling = Sampling::Centroid,
            Decoration::Sample => self.sampling = Sampling::Sample,
            Decoration::Invariant => self.invariant = true,
            _ => {}
        }
        self
    }
}

impl Interface {
    pub fn note_written(&mut self, first: u32, count: usize) {
        self.ports[first as usize..][..count].iter_mut().for_each(|port| port.written = true);
    }

    /// Where the cull distances start among the eight places that they share with the clip distances.
    fn first_cull_distance(&self, is_input: bool) -> u32 {
        let is_clip = |port: &&Port| {
            port.is_input == is_input
                && matches!(port.wire, Wire::BuiltIn(BuiltIn::ClipDistance, _))
        };
        let clips = || self.ports.iter().filter(is_clip);
        if is_input || clips().any(|port| port.written) { clips().count() as u32 } else { 0 }
    }
}

impl Translator<'_> {
    /// Makes a port for each scalar of an input or an output, and gives the first.
    pub fn declare_ports(&mut self, variable: Declaration, first_slot: u32) -> Result<u32> {
        let first = self.interface.ports.len();
        if first + self.types[variable.pointee].scalars as usize > MAX_PORTS {
            return Err(too_large!("the inputs and outputs have more than {MAX_PORTS} scalars"));
        }
        let qualifiers =
            self.module.annotations.own(variable.id).fold(Qualifiers::default(), Qualifiers::with);
        self.add_ports(variable, variable.pointee, qualifiers)?;
        if variable.class == StorageClass::Output {
            ensure!(self.module.entry.stage != Stage::Compute, "a compute shader has no outputs");
            self.interface.outputs.extend((first..self.interface.ports.len()).zip(first_slot..));
        }
        Ok(first as u32)
    }

    /// Gives the location after the ports.
    fn add_ports(
        &mut self,
        variable: Declaration,
        ty: TypeId,
        mut qualifiers: Qualifiers,
    ) -> Result<Option<u32>> {
        self.budget.spend(1)?;
        if qualifiers.invariant {
            // Two shaders with the same expression must get the same result, whatever else they hold.
            self.float_modes =
                self.float_modes.map(|mode| mode - FloatMode::CONTRACT - FloatMode::REORDER);
        }
        let built_in = qualifiers.built_in.and_then(BuiltIn::from_u32);
        let names_sample = matches!(built_in, Some(BuiltIn::SampleId | BuiltIn::SamplePosition));
        if (names_sample || qualifiers.sampling == Sampling::Sample)
            && self.module.entry.stage == Stage::Fragment
        {
            self.shader().modes |= Modes::PER_SAMPLE;
        }
        if let Some(number) = qualifiers.built_in {
            return self.add_built_in(variable, ty, number).map(|()| qualifiers.location);
        }
        match self.types[ty].kind.clone() {
            Kind::Scalar | Kind::Vector(..) => {
                return self.add_attributes(variable, ty, qualifiers).map(Some);
            }
            Kind::Matrix(element, count) | Kind::Array(element, Some(count)) => {
                for _ in 0..count {
                    qualifiers.location = self.add_ports(variable, element, qualifiers)?;
                }
            }
            Kind::Struct(members) => {
                for index in 0..members.len() as u32 {
                    self.budget.spend(self.module.annotations.of(self.types[ty].id).count())?;
                    let own = self
                        .module
                        .annotations
                        .of(self.types[ty].id)
                        .filter(|one| one.member == Some(index));
                    let (member, own) =
                        (self.types.part(ty, index)?.0, own.fold(qualifiers, Qualifiers::with));
                    qualifiers.location = self.add_ports(variable, member, own)?;
                }
            }
            _ => {
                return Err(invalid!(
                    "an input or output cannot have the type %{}",
                    self.types[ty].id
                ));
            }
        }
        Ok(qualifiers.location)
    }

    fn add_built_in(&mut self, variable: Declaration, ty: TypeId, number: u32) -> Result<()> {
        let built_in = BuiltIn::from_u32(number)
            .ok_or_else(|| unsupported!("the built-in {number} is not supported"))?;
        let is_input = variable.class == StorageClass::Input;
        for (index, &scalar) in (0..).zip(self.types.leaves(ty)?) {
            let wire = Wire::BuiltIn(built_in, index);
            self.interface.ports.push(Port {
                wire,
                scalar,
                signed: false,
                is_input,
                written: false,
            });
        }
        Ok(())
    }

    /// A vector of 64-bit scalars may go on in a second location. Gives the location after it.
    fn add_attributes(
        &mut self,
        variable: Declaration,
        ty: TypeId,
        mut qualifiers: Qualifiers,
    ) -> Result<u32> {
        ensure!(
            self.module.entry.stage != Stage::Compute,
            "a compute shader has only built-in inputs"
        );
        let (scalar, data) = (self.types.scalar(ty)?, &self.types[ty]);
        let (each, mut left) = (scalar.bytes().div_ceil(4), data.scalars);
        let mut location = qualifiers.location.ok_or_else(|| invalid!("it has no Location"))?;
        let ty = if matches!(scalar, Scalar::Float(16 | 32)) { Type::F32 } else { Type::U32 };
        let fits =
            qualifiers.component == 0 || qualifiers.component.saturating_add(left * each) <= 4;
        ensure!(fits, "it goes past the four components of its location");
        while left > 0 {
            if location >= limits::MAX_LOCATIONS.into() {
                return Err(too_large!("it goes past location {}", limits::MAX_LOCATIONS - 1));
            }
            let (count, attribute) = (left.min(4 / each), self.interface.attributes.len());
            qualifiers.location = Some(location);
            let words = (count * each) as u8;
            self.interface.attributes.push(Attribute {
                variable: variable.id,
                qualifiers,
                ty,
                words,
                declared: None,
            });
            self.interface.ports.extend((0..count).map(|index| Port {
                wire: Wire::Attribute { attribute, word: (index * each) as u8 },
                scalar,
                signed: data.signed,
                is_input: variable.class == StorageClass::Input,
                written: false,
            }));
            (left, location) = (left - count, location + 1);
        }
        Ok(location)
    }
}

/// Far more scalars than all locations and built-ins have.
const MAX_PORTS: usize = 1024;
