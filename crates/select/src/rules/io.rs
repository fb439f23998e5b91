//! What a shader gets from the system and gives back: parameters, built-ins, attributes, textures.

use sassafras_ir::{Axis, Builtin, Input, Inst, Interpolation, Op, Operand, Source, Stage};
use sassafras_isa::{Mod, Mods, Opcode, attribute, special};

use super::memory::size;
use crate::abi::location_address;
use crate::legalize::{In, Out, Results};
use crate::selector::{Selector, ZERO};
use crate::{fragment_output_registers, vertex_output_address};

const INVERSE_W: u32 = attribute::POSITION + 12;

impl Selector<'_> {
    pub fn read_input(&mut self, inst: &Inst) {
        match inst.op {
            Op::Param(index) => {
                let offset = u32::from(self.target.abi.params)
                    + self.shared.param_offsets[usize::from(index)];
                self.define_results(inst, [offset, offset + 4].map(driver_word));
            }
            Op::Builtin(builtin) => {
                let word = self.builtin(builtin);
                self.define_results(inst, [word]);
            }
            Op::Input(index) => {
                let words = self.attribute(&self.shader.inputs[usize::from(index)]);
                self.define_results(inst, words);
            }
            _ => unreachable!("{:?} reads no input", inst.op),
        }
    }

    fn builtin(&mut self, builtin: Builtin) -> Source {
        let extent = |axis: Axis| match self.shader.stage {
            Stage::Compute { workgroup } => workgroup[axis as usize],
            _ => 1,
        };
        match builtin {
            Builtin::LaneId => self.system_register(special::LANE_ID, false),
            Builtin::LocalId(axis) if extent(axis) == 1 => ZERO,
            Builtin::LocalId(axis) => self.system_register(special::TID_X + axis as u32, false),
            Builtin::WorkgroupId(axis) => {
                self.system_register(special::CTAID_X + axis as u32, self.converged)
            }
            Builtin::GlobalId(axis) if extent(axis) == 1 => {
                self.builtin(Builtin::WorkgroupId(axis))
            }
            Builtin::GlobalId(axis) => {
                let extent = extent(axis);
                let workgroup = self.system_register(special::CTAID_X + axis as u32, false);
                let local = self.builtin(Builtin::LocalId(axis));
                self.multiply_add(workgroup, extent.into(), local.into())
            }
            Builtin::WorkgroupCount(axis) => {
                driver_word(u32::from(self.target.abi.grid_size) + 4 * axis as u32)
            }
            Builtin::VertexIndex => self.load_attribute(attribute::VERTEX_ID, 1)[0],
            Builtin::InstanceIndex => self.load_attribute(attribute::INSTANCE_ID, 1)[0],
            Builtin::FragCoord(axis) => {
                self.interpolate(Mod::Pass, attribute::POSITION + 4 * axis as u32)
            }
            _ => self.interpolate(Mod::Pass, INVERSE_W),
        }
    }

    fn system_register(&mut self, selector: u32, uniform: bool) -> Source {
        self.emit_on(
            uniform,
            Op::Machine(Opcode::S2r, Mods::NONE),
            &[Out::WORD],
            &[In::imm(selector)],
            None,
        )[0]
    }

    fn load_attribute(&mut self, address: u32, words: usize) -> Results {
        self.emit(Opcode::Ald, size(words), &[Out::Words(words)], &[In::imm(address), In::ZERO])
    }

    fn interpolate(&mut self, mode: Mod, address: u32) -> Source {
        self.emit(Opcode::Ipa, mode, &[Out::WORD, Out::NoPred], &[In::imm(address), In::ZERO])[0]
    }

    fn attribute(&mut self, input: &Input) -> Results {
        let first = location_address(input.location);
        if self.shader.stage == Stage::Vertex {
            return self.load_attribute(first, input.components.into());
        }
        let addresses = (first..).step_by(4).take(input.components.into());
        let component = |address| match input.interpolation {
            Interpolation::Flat => self.interpolate(Mod::Constant, address),
            Interpolation::Linear => self.interpolate(Mod::Pass, address),
            _ => {
                let w = self.hoist(INVERSE_W.into(), |this| {
                    let inverse = this.interpolate(Mod::Pass, INVERSE_W);
                    this.unary(Opcode::Mufu, Mod::Rcp, inverse)
                });
                let over_w = self.interpolate(Mod::Pass, address);
                self.binary(Opcode::Fmul, Mods::NONE, over_w.into(), w.into())
            }
        };
        addresses.map(component).collect()
    }

    pub fn sample(&mut self, inst: &Inst) {
        let args: Vec<Source> =
            self.portable.args(inst).iter().map(|arg| self.word(arg.source)).collect();
        let handle_and_level: Vec<Source> = args[..1].iter().chain(&args[3..]).copied().collect();
        let channels: Vec<_> =
            (0..).zip(self.portable.defs(inst)).filter(|&(_, value)| self.is_used(value)).collect();
        if channels.is_empty() {
            return;
        }
        let mask = channels.iter().map(|(channel, _)| 1 << channel).sum();
        let outs = [
            Out::Words(channels.len().min(2)),
            Out::Words(channels.len().saturating_sub(2)),
            Out::NoPred,
        ];
        let mods = Mods::NONE.with_if(handle_and_level.len() == 2, Mod::Ll);
        let texel = self.emit(
            Opcode::Tex,
            mods,
            &outs,
            &[
                In::Vector(&args[1..3]),
                In::Vector(&handle_and_level),
                In::imm(mask),
                In::Raw(Source::Zero(sassafras_sm::RegFile::UR)),
            ],
        );
        channels
            .into_iter()
            .zip(texel)
            .for_each(|((_, value), word)| self.define(value, [word, ZERO]));
    }

    /// Stores a vertex's outputs. Gives a fragment's, which the exit reads from fixed registers.
    pub fn write_outputs(&mut self, components: &[Operand]) -> Vec<Operand> {
        let words: Vec<Source> =
            components.iter().map(|component| self.word(component.source)).collect();
        let outputs = &self.shader.outputs;
        if self.shader.stage == Stage::Fragment {
            let registers = fragment_output_registers(outputs).flatten();
            return words
                .into_iter()
                .zip(registers)
                .map(|(word, at)| self.fixed(word, at))
                .collect();
        }
        let mut rest = &words[..];
        for output in outputs {
            let data = rest
                .split_off(..usize::from(output.components))
                .expect("a value for each component");
            self.emit(
                Opcode::Ast,
                size(data.len()),
                &[],
                &[In::imm(vertex_output_address(output)), In::ZERO, In::Vector(data)],
            );
        }
        Vec::new()
    }
}

/// A word of the bank that the driver fills.
fn driver_word(offset: u32) -> Source {
    Source::Bank { bank: 0, offset: offset as i32 }
}
