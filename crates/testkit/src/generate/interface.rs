//! A program's stage, parameters, inputs and outputs, with the workload that goes with them.

use std::array;

use sassafras_ir::{
    Arith, Axis, Builtin, Input, Interpolation, Output, OutputKind, ParamType, Sampling, Source,
    Stage, Type,
};
use sassafras_workload::{Arg, Attributes, Filter, Fragment, Sampler, Texture, Work, Wrap};
use strum::VariantArray;

use super::Generator;

const WORKGROUPS: &[[u32; 3]] = &[
    [32, 1, 1],
    [32, 1, 1],
    [32, 1, 1],
    [64, 1, 1],
    [64, 1, 1],
    [33, 1, 1],
    [1, 1, 1],
    [7, 1, 1],
    [48, 1, 1],
    [8, 4, 2],
    [5, 3, 3],
    [1, 2, 16],
    [16, 6, 1],
];
/// Workgroups so large that they cap the register count.
const LARGE_WORKGROUPS: &[[u32; 3]] = &[[1024, 1, 1], [800, 1, 1], [16, 16, 2]];
const GRIDS: &[[u32; 3]] = &[[1, 1, 1], [1, 1, 1], [2, 1, 1], [3, 1, 1], [1, 2, 1], [2, 1, 2]];
const LOCATIONS: u8 = 6;
const TEXTURE_SIDE: u32 = 8;

impl Generator {
    pub(super) fn declare_interface(&mut self) {
        let (number, count) = match if self.is_kernel { 0 } else { self.rng.u32(..10) } {
            0..8 => self.declare_compute(),
            8 => self.declare_vertex(),
            _ => self.declare_fragment(),
        };
        self.offer(self.thread, false);
        let salt = self.builder.param("salt", ParamType::U32);
        self.workload.args.push(Arg::Bits32(self.rng.u32(..)));
        self.scope.agreed.push(salt.into());
        self.offer(salt, true);
        for index in 0..self.rng.u32(..3) {
            self.declare_scalar(&format!("scalar{index}"));
        }
        self.declare_memory(number, count);
        if self.is_rich {
            self.declare_images(count);
        }
        // A word whose every bit varies from lane to lane.
        let noise = self.builder.binary(Arith::IAdd, number, salt);
        let noise = self.builder.binary(Arith::IMul, noise, 0x9e37_79b1u32);
        self.offer(noise, false);
    }

    fn declare_scalar(&mut self, name: &str) {
        use ParamType::*;
        let ty = if self.is_rich && self.chance(30) {
            F64
        } else {
            self.one_of(&[U32, I32, U64, I64, F32])
        };
        let bits = self.bits(ty.value_type());
        let is_wide = ty.value_type().bits() == 64;
        self.workload.args.push(if is_wide { Arg::Bits64(bits) } else { Arg::Bits32(bits as u32) });
        let value = self.builder.param(name, ty);
        self.offer(value, true);
    }

    /// Gives the invocation's number in the whole run, and how many there are, as do the next two.
    fn declare_compute(&mut self) -> (Source, u32) {
        let is_large = self.chance(3);
        let workgroup = self.one_of(if is_large { LARGE_WORKGROUPS } else { WORKGROUPS });
        let grid = if is_large { [1; 3] } else { self.one_of(GRIDS) };
        let threads: u32 = workgroup.iter().product();
        self.builder.shader.stage = Stage::Compute { workgroup };
        self.workload.work = Work::Grid(grid);
        self.warps_are_full = threads.is_multiple_of(32);
        self.thread = self.linear_position(Builtin::LocalId, workgroup);
        let number = if grid == [1; 3] {
            self.thread
        } else {
            let group = self.linear_position(Builtin::WorkgroupId, grid);
            self.scope.agreed.push(group);
            self.offer(group, true);
            self.linear_position(Builtin::GlobalId, array::from_fn(|at| workgroup[at] * grid[at]))
        };
        (number, threads * grid.iter().product::<u32>())
    }

    fn linear_position(&mut self, builtin: fn(Axis) -> Builtin, size: [u32; 3]) -> Source {
        let mut position = self.builder.builtin(builtin(Axis::X));
        for (axis, stride) in [(Axis::Y, size[0]), (Axis::Z, size[0] * size[1])] {
            if size[axis as usize] > 1 {
                let along = self.builder.builtin(builtin(axis));
                let scaled = self.builder.binary(Arith::IMul, along, stride);
                position = self.builder.binary(Arith::IAdd, position, scaled);
            }
        }
        position.into()
    }

    fn declare_vertex(&mut self) -> (Source, u32) {
        let count = self.one_of(&[3, 32, 45]);
        self.builder.shader.stage = Stage::Vertex;
        self.thread = self.builder.builtin(Builtin::VertexIndex).into();
        self.declare_inputs();
        self.declare_outputs(OutputKind::Position, 4, 8);
        self.declare_texture();
        let vertices = (0..count).map(|_| self.attributes(0)).collect();
        self.workload.work = Work::Vertices { first: 0, instance: self.rng.u32(..9), vertices };
        (self.thread, count)
    }

    fn declare_fragment(&mut self) -> (Source, u32) {
        let quads = self.one_of(&[1, 8, 11]);
        self.builder.shader.stage = Stage::Fragment;
        self.thread = self.input(0, Type::U32, 1)[0];
        self.declare_inputs();
        self.declare_outputs(OutputKind::Depth, 1, 4);
        self.declare_texture();
        let mut fragment = |number: u32| {
            let (x, y) = (number / 4 * 2 + number % 2, number / 2 % 2);
            // With a power of two for w, perspective correction is exact.
            let coord =
                [x as f32 + 0.5, y as f32 + 0.5, self.rng.f32(), self.one_of(&[0.5, 1.0, 2.0])];
            Fragment::new(coord, self.attributes(number))
        };
        let quad = |quad: u32| array::from_fn(|corner| fragment(quad * 4 + corner as u32));
        self.workload.work = Work::Quads((0..quads).map(quad).collect());
        if self.is_rich {
            self.vary_fragments();
        }
        (self.thread, quads * 4)
    }

    fn input(&mut self, location: u8, ty: Type, components: u8) -> Vec<Source> {
        let interpolation = if ty == Type::U32 {
            Interpolation::Flat
        } else {
            self.one_of(Interpolation::VARIANTS)
        };
        let name = format!("input{location}");
        let mut input = Input { interpolation, ..Input::new(name, location, ty, components) };
        if self.is_rich {
            (input.component, input.sampling) =
                (self.rng.u8(..=4 - components), self.one_of(Sampling::VARIANTS));
        }
        self.builder.input(input).into_iter().map(Source::from).collect()
    }

    fn declare_inputs(&mut self) {
        for location in 1..LOCATIONS {
            if self.chance(35) {
                let (ty, components) = (self.attribute_type(), self.rng.u8(1..=4));
                for component in self.input(location, ty, components) {
                    if self.chance(75) {
                        self.keep(component, false);
                    }
                }
            }
        }
    }

    fn attribute_type(&mut self) -> Type {
        self.one_of(&[Type::F32, Type::F32, Type::U32])
    }

    /// Location 0 holds `number`. The rest are floats that interpolation leaves as they are.
    fn attributes(&mut self, number: u32) -> Attributes {
        let mut location = || array::from_fn(|_| (self.rng.f32() * 200.0 - 99.9).to_bits());
        std::iter::once([number; 4]).chain((1..LOCATIONS).map(|_| location())).collect()
    }

    /// The first output takes the checksum. There are few enough for the tightest budget.
    fn declare_outputs(&mut self, special: OutputKind, special_components: u8, locations: u8) {
        let locations = self.shuffled((0..locations - 1).collect());
        let mut outputs = Vec::new();
        for &location in &locations[..=self.below(3)] {
            let ty = if outputs.is_empty() { Type::U32 } else { self.attribute_type() };
            outputs.push((OutputKind::Location(location), ty, self.rng.u8(1..=4)));
        }
        outputs.extend(self.chance(60).then_some((special, Type::F32, special_components)));
        if self.is_rich {
            use OutputKind::*;
            let kinds = if special == Depth {
                &[SampleMask][..]
            } else {
                &[PointSize, Layer, ViewportIndex, ClipDistance(0), CullDistance(5)]
            };
            let kind = self.one_of(kinds);
            outputs.extend(kind.shape().map(|(ty, components)| (kind, ty, components)));
        }
        for (index, (kind, ty, components)) in outputs.into_iter().enumerate() {
            let name = format!("output{index}");
            let is_packed = self.is_rich && kind.shape().is_none();
            let component = if is_packed { self.rng.u8(..=4 - components) } else { 0 };
            self.builder
                .shader
                .outputs
                .push(Output { component, ..Output::new(name, kind, ty, components) });
        }
    }

    fn declare_texture(&mut self) {
        if self.chance(40) {
            return;
        }
        let mut level = |level: u32| {
            let texels = (TEXTURE_SIDE >> level).pow(2);
            (0..texels).map(|_| array::from_fn(|_| self.rng.f32())).collect()
        };
        let levels: Vec<_> = (0..=TEXTURE_SIDE.ilog2()).map(&mut level).collect();
        let sampler = Sampler::new(Filter::Nearest, self.one_of(&[Wrap::Repeat, Wrap::Clamp]));
        self.workload.textures.push(Texture::rgba([TEXTURE_SIDE; 2], &levels, sampler));
        self.workload.args.push(Arg::Texture(0));
        self.texture = Some(self.builder.param("texture", ParamType::Texture).into());
    }

    /// Samples at a whole level, and at the centre of a texel of level 0, which is on no level's seam.
    pub(super) fn sample(&mut self) {
        let Some(texture) = self.texture else { return self.arithmetic() };
        let mut small_number = |mask: u32| {
            let word = self.operand(Type::U32, false);
            let word = self.builder.binary(Arith::And, word, mask);
            self.builder.unary(Arith::UToF, word)
        };
        let ([u, v], level) = ([15, 15].map(&mut small_number), small_number(3));
        let texel = 1.0 / TEXTURE_SIDE as f32;
        let point =
            [u, v].map(|at| self.builder.ternary(Arith::FFma, at, texel, -3.5 * texel).into());
        let colour = self.builder.sample(texture, point, Some(level.into()));
        self.keep_some(&colour, false);
    }

    /// Samples at a level that the quad implies. Every quad must still be whole.
    pub(super) fn implicit_sample(&mut self) {
        let Some(texture) = self.texture.filter(|_| self.builder.shader.stage == Stage::Fragment)
        else {
            return;
        };
        let texel = 1.0 / TEXTURE_SIDE as f32;
        let scale = texel * self.one_of(&[1.0, 2.0, 4.0]);
        let point = [Axis::X, Axis::Y].map(|axis| {
            let pixel = self.builder.builtin(Builtin::FragCoord(axis));
            self.builder.ternary(Arith::FFma, pixel, scale, texel / 4.0).into()
        });
        let colour = self.builder.sample(texture, point, None);
        self.keep_some(&colour, false);
    }

    pub(super) fn builtin(&mut self) {
        use Builtin::*;
        let axis = self.one_of(Axis::VARIANTS);
        let stage = self.builder.shader.stage;
        let builtin = match stage {
            Stage::Vertex => self.one_of(&[LaneId, VertexIndex, InstanceIndex]),
            Stage::Fragment if self.is_rich && self.chance(70) => self.fragment_builtin(),
            Stage::Fragment => self.one_of(&[LaneId, FragCoord(axis), FragInverseW]),
            _ => self.one_of(&[
                LaneId,
                LocalId(axis),
                WorkgroupId(axis),
                GlobalId(axis),
                WorkgroupCount(axis),
            ]),
        };
        let value = self.builder.builtin(builtin);
        self.keep(value, matches!(builtin, WorkgroupId(_) | WorkgroupCount(_)));
    }

    /// Ends the current block with the checksum of all variables.
    pub(super) fn return_results(&mut self) {
        for at in 1..self.scope.variables.len() {
            self.mix(self.scope.variables[at].source);
        }
        let checksum = self.scope.variables[0].source;
        let outputs = self.builder.shader.outputs.iter();
        let outputs = outputs.flat_map(|o| (0..o.components).map(|_| o.ty));
        let types = self.calls.open.last().cloned().unwrap_or_else(|| outputs.collect());
        let mut results: Vec<_> = types.into_iter().map(|ty| self.operand(ty, false)).collect();
        match results.first_mut() {
            Some(first) => *first = checksum,
            None => self.store_checksum(checksum),
        }
        self.builder.ret(&results);
    }
}
