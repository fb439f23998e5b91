//! What a shader gets from the system: parameters, built-ins and attributes.

use std::ops::Range;

use sassafras_ir::{
    Arith, Axis, Bits, Builtin, Input, Inst, Interpolation, Modes, Op, Sampling, Source, Stage,
    Type,
};
use sassafras_isa::{Mod, Mods, Opcode, attribute, special};

use super::bytes::LOWER_HALVES;
use super::float::Float;
use super::memory::{Data, size};
use crate::input_address;
use crate::legalize::{In, Out, Results};
use crate::materialize::Key;
use crate::selector::{Selector, ZERO, file_for};

const INVERSE_W: u32 = attribute::POSITION + 12;
/// The furthest that an interpolation's offset reaches, in pixels.
const OFFSETS: [f32; 2] = [-0.5, 0.4375];
/// `IPA` counts an offset in these parts of a pixel.
const OFFSET_UNITS: f32 = 4096.0;
/// The bits of two offsets that hold whole sixteenths.
const SIXTEENTHS: u32 = 0xff00_ff00;

/// Where in its pixel an attribute is interpolated.
#[derive(Clone, Copy, PartialEq)]
enum Point {
    Center,
    Centroid,
    /// The word has x and y.
    Offset(Source),
}

/// Splits neighbouring words, by their numbers, into runs that one `ALD` or `AST` can take.
pub(super) fn attribute_runs(words: Range<u32>) -> impl Iterator<Item = Range<u32>> {
    let run = move |start: u32| {
        let longest = 1 << start.trailing_zeros().min(2);
        (start < words.end).then(|| start..words.end.min(start + longest))
    };
    std::iter::successors(run(words.start), move |last| run(last.end))
}

/// A word of the bank that the driver fills.
fn driver_word(offset: u32) -> Source {
    Source::Bank { bank: 0, offset: offset as i32 }
}

impl Selector<'_> {
    pub fn param(&mut self, inst: &Inst, index: u16) {
        let offset =
            u32::from(self.target.abi.params) + self.shared.param_offsets[usize::from(index)];
        self.define_results(inst, [offset, offset + 4].map(driver_word));
    }

    pub fn builtin(&mut self, builtin: Builtin) -> Source {
        let extent = |axis: Axis| match self.shader.stage {
            Stage::Compute { workgroup } => workgroup[axis as usize],
            _ => 1,
        };
        // When each sample is shaded, the centroid is the sample.
        let own = if self.shader.modes.contains(Modes::PER_SAMPLE) {
            Point::Centroid
        } else {
            Point::Center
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
                self.interpolate(attribute::POSITION + 4 * axis as u32, own)
            }
            Builtin::FragInverseW => self.interpolate(INVERSE_W, own),
            Builtin::PointCoord(axis) => {
                self.interpolate(attribute::POINT_COORD + 4 * axis as u32, own)
            }
            Builtin::Distance(at) => {
                let w = self.w(Point::Center);
                self.with_perspective(attribute::DISTANCES + 4 * u32::from(at), Point::Center, w)
            }
            Builtin::FrontFacing => {
                let word = self.flat(attribute::FRONT_FACING);
                self.is_nonzero(word)
            }
            Builtin::Layer => self.flat(attribute::LAYER),
            Builtin::ViewportIndex => self.flat(attribute::VIEWPORT_INDEX),
            Builtin::PrimitiveId => self.flat(attribute::PRIMITIVE_ID),
            Builtin::SampleId => self.emit_word(Opcode::Pixld, Mod::MyIndex, &[]),
            Builtin::SampleMask => self.emit_word(Opcode::Pixld, Mod::Covmask, &[]),
            _ => unreachable!("{builtin:?} has no rule"),
        }
    }

    /// One that never changes.
    fn system_register(&mut self, selector: u32, uniform: bool) -> Source {
        self.reuse(Key::System(selector, file_for(false, uniform)), |this| {
            let op = Op::Machine(Opcode::S2r, Mods::NONE);
            [this.emit_on(uniform, op, &[Out::WORD], &[In::imm(selector)], None)[0], ZERO]
        })[0]
    }

    fn load_attribute(&mut self, address: u32, words: usize) -> Results {
        self.emit(Opcode::Ald, size(words), &[Out::Words(words)], &[In::imm(address), In::ZERO])
    }

    fn ipa(&mut self, mods: Mods, address: u32, offset: Source) -> Source {
        self.emit(
            Opcode::Ipa,
            mods,
            &[Out::WORD, Out::NoPred],
            &[In::imm(address), In::reg(offset)],
        )[0]
    }

    fn flat(&mut self, address: u32) -> Source {
        self.ipa(Mod::Constant.into(), address, ZERO)
    }

    /// Linear on the screen.
    fn interpolate(&mut self, address: u32, point: Point) -> Source {
        match point {
            Point::Center => self.ipa(Mod::Pass.into(), address, ZERO),
            Point::Centroid => self.ipa(Mod::Pass | Mod::Centroid, address, ZERO),
            Point::Offset(offset) => self.ipa(Mod::Pass | Mod::Offset, address, offset),
        }
    }

    fn w(&mut self, point: Point) -> Source {
        let make = |this: &mut Self| {
            let inverse = this.interpolate(INVERSE_W, point);
            this.unary(Opcode::Mufu, Mod::Rcp, inverse)
        };
        match point {
            Point::Offset(_) => make(self),
            _ => self.hoist(Key::W(point == Point::Centroid), make),
        }
    }

    fn with_perspective(&mut self, address: u32, point: Point, w: Source) -> Source {
        let [over_w, w] =
            [self.interpolate(address, point), w].map(|word| Float::new(Type::F32, [word, ZERO]));
        self.product(Mods::NONE, over_w, w).words[0]
    }

    /// An offset in pixels as `IPA` counts it.
    fn offset_units(&mut self, pixels: Source) -> Source {
        let [least, most] = OFFSETS;
        if let Some(bits) = self.constant(pixels) {
            let clamped = least.max(f32::from_bits(bits as u32)).min(most);
            return ((clamped * OFFSET_UNITS).floor() as i32 as u32).into();
        }
        let number = |number: f32| Float::number(Type::F32, number.into());
        let above = self.extreme(Arith::FMax, self.float(pixels), number(least));
        let clamped = self.extreme(Arith::FMin, above, number(most));
        let units = self.product(Mods::NONE, clamped, number(OFFSET_UNITS));
        self.emit_word(Opcode::F2i, Mod::Floor, &[units.wide()])
    }

    fn point(&mut self, inst: &Inst, input: &Input) -> Point {
        match (inst.op, self.portable.args(inst)) {
            (_, [x, y]) => {
                Point::Offset(match [x, y].map(|along| self.offset_units(along.source)) {
                    [Source::Const(_, Bits(x)), Source::Const(_, Bits(y))] => {
                        ((y << 16 | x & 0xffff) as u32 & SIXTEENTHS).into()
                    }
                    [x, y] => {
                        let both = self.permute(x, y, LOWER_HALVES.into());
                        self.mask(both, SIXTEENTHS)
                    }
                })
            }
            (Op::Input(_), _) if input.sampling == Sampling::Center => Point::Center,
            _ => Point::Centroid,
        }
    }

    pub fn input(&mut self, inst: &Inst, input: &Input) {
        let first = input_address(input);
        if self.shader.stage == Stage::Vertex {
            return self.vertex_input(inst, first / 4);
        }
        let point = self.point(inst, input);
        let w = (input.interpolation == Interpolation::Perspective).then(|| self.w(point));
        let component = |address| match w {
            Some(w) => self.with_perspective(address, point, w),
            None if input.interpolation == Interpolation::Flat => self.flat(address),
            None => self.interpolate(address, point),
        };
        let words: Data =
            (first..).step_by(4).take(input.components.into()).map(component).collect();
        self.define_results(inst, words);
    }

    /// Loads the components up to the last that is used. `first` is the number of the first one's word.
    fn vertex_input(&mut self, inst: &Inst, first: u32) {
        let used = (1..).zip(self.portable.defs(inst)).filter(|&(_, value)| self.is_used(value));
        let count = used.last().map_or(0, |(count, _)| count);
        let runs = attribute_runs(first..first + count);
        let words: Data =
            runs.flat_map(|run| self.load_attribute(4 * run.start, run.len())).collect();
        self.define_all(self.portable.defs(inst).take(words.len()), words);
    }
}
