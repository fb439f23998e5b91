//! Returns the outputs. Only those that are written somewhere are declared, so this comes last.

use sassafras_ir::{Output, OutputKind, Source, Type};
use spirv::BuiltIn;

use super::builtins::distance;
use super::{Port, Wire};
use crate::emit::{calc, defined};
use crate::error::{Result, ensure, unsupported};
use crate::translator::Translator;
use crate::types::Scalar;

impl Translator<'_> {
    /// Makes the current block end the invocation.
    pub fn exit(&mut self) {
        let (interface, builder) = (&mut self.interface, &self.emit.builder);
        let first = interface.held.len();
        interface.held.extend(interface.outputs.iter().map(|&(_, slot)| self.slots.held(slot)));
        interface.exits.push((builder.current_block(), builder.pos, first..interface.held.len()));
        self.budget.note(interface.outputs.len());
    }

    pub fn return_outputs(&mut self) -> Result<()> {
        let returned = self.declare_outputs()?;
        let mut words = Vec::new();
        for (block, pos, held) in std::mem::take(&mut self.interface.exits) {
            self.emit.builder.switch_to(block);
            self.emit.builder.pos = pos;
            words.clear();
            for &output in &returned {
                let value = self
                    .slots
                    .resolve(self.interface.held[held.start + output], &mut self.emit.builder);
                self.pack_port(
                    self.interface.ports[self.interface.outputs[output].0],
                    defined(value),
                    &mut words,
                );
            }
            self.emit.builder.ret(&words);
            self.check_size()?;
        }
        self.emit.check()
    }

    fn pack_port(&mut self, port: Port, value: Source, words: &mut Vec<Source>) {
        let emit = &mut self.emit;
        match port.scalar {
            Scalar::Int(64) | Scalar::Float(64) => {
                let bits = emit.bits_of(value);
                words.extend([calc!(emit, Low(bits)), calc!(emit, High(bits))]);
            }
            Scalar::Float(_) => words.push(emit.convert_float(value, Type::F32)),
            Scalar::Int(_) if port.signed => words.push(emit.signed(value, port.scalar)),
            Scalar::Int(_) | Scalar::Bool => words.push(emit.bits_of(value)),
        }
    }

    /// Gives the position in [`super::Interface::outputs`] of each port that is returned.
    fn declare_outputs(&mut self) -> Result<Vec<usize>> {
        let interface = &self.interface;
        let ports: Vec<(usize, Port)> =
            interface.outputs.iter().map(|&(port, _)| interface.ports[port]).enumerate().collect();
        let mut returned = Vec::new();
        for group in ports.chunk_by(|a, b| belong_together(a.1.wire, b.1.wire)) {
            if group.iter().any(|(_, port)| port.written)
                && let Some(output) = self.output(group[0].1, group.len())?
            {
                self.shader().outputs.push(output);
                returned.extend(group.iter().map(|&(index, _)| index));
            }
        }
        Ok(returned)
    }

    /// The output that `count` ports make up, from this one on.
    fn output(&self, first: Port, count: usize) -> Result<Option<Output>> {
        let (built_in, index) = match first.wire {
            Wire::BuiltIn(built_in, index) => (built_in, index),
            Wire::Attribute { attribute, .. } => {
                let super::Attribute { variable, qualifiers, ty, words, .. } =
                    self.interface.attributes[attribute];
                // The hardware takes the second source of a blend from the second render target.
                let kind = OutputKind::Location(
                    (qualifiers.location.unwrap_or(0) + qualifiers.index.min(1)) as u8,
                );
                let output = Output::new(self.variable_name(variable), kind, ty, words);
                return Ok(Some(Output { component: qualifiers.component as u8, ..output }));
            }
        };
        let kind = match built_in {
            BuiltIn::Position => OutputKind::Position,
            BuiltIn::PointSize => OutputKind::PointSize,
            BuiltIn::FragDepth => OutputKind::Depth,
            BuiltIn::SampleMask if index > 0 => return Ok(None),
            BuiltIn::SampleMask => OutputKind::SampleMask,
            BuiltIn::Layer => OutputKind::Layer,
            BuiltIn::ViewportIndex => OutputKind::ViewportIndex,
            BuiltIn::ClipDistance => OutputKind::ClipDistance(distance(index)?),
            BuiltIn::CullDistance => OutputKind::CullDistance(distance(
                index + self.interface.first_cull_distance(false),
            )?),
            _ => return Err(unsupported!("the built-in output {built_in:?} is not supported")),
        };
        let (ty, components) = (first.scalar.ir(), count as u8);
        ensure!(
            kind.shape() == Some((ty, components)),
            "the output {built_in:?} has the wrong type"
        );
        let name = match kind {
            OutputKind::ClipDistance(_) | OutputKind::CullDistance(_) => {
                format!("{built_in:?}{index}")
            }
            _ => format!("{built_in:?}"),
        };
        Ok(Some(Output::new(name, kind, ty, components)))
    }
}

/// Whether two neighbouring ports are parts of one output.
fn belong_together(a: Wire, b: Wire) -> bool {
    match (a, b) {
        (Wire::Attribute { attribute: a, .. }, Wire::Attribute { attribute: b, .. }) => a == b,
        _ => matches!(
            (a, b),
            (Wire::BuiltIn(BuiltIn::Position, _), Wire::BuiltIn(BuiltIn::Position, 1..))
        ),
    }
}
