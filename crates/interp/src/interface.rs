//! What the system gives an invocation: built-ins and inputs.

use sassafras_ir::{Builtin, Input, Interpolation, Op, Operand, Sampling, Stage};
use sassafras_workload::{Fragment, Work, extrapolate};

use crate::Run;
use crate::warp::{LANES, Warp};

/// Offsets of interpolation are whole multiples of this part of a pixel.
const SUBPIXELS: f32 = 16.0;

impl Run<'_> {
    fn quad(&self, invocation: usize) -> Option<&[Fragment; 4]> {
        match &self.workload.work {
            Work::Quads(quads) => quads.get(invocation / 4),
            _ => None,
        }
    }

    fn fragment(&self, invocation: usize) -> Option<&Fragment> {
        Some(&self.quad(invocation)?[invocation % 4])
    }

    /// The lanes that are helpers from the start, in the warp that begins with this invocation.
    pub(crate) fn helpers(&self, first: usize) -> u32 {
        let is_helper = |lane: &usize| self.fragment(first + lane).is_some_and(|it| it.helper);
        (0..LANES).filter(is_helper).map(|lane| 1 << lane).sum()
    }

    /// How far from the fragment `op` interpolates, in pixels.
    pub(crate) fn input_offset(
        &self,
        input: &Input,
        op: Op,
        args: &[Operand],
        warp: &Warp,
        lane: usize,
    ) -> Option<[f32; 2]> {
        let snapped = |arg: &Operand| {
            let pixels = Some(f32::from_bits(warp.read(arg.source, lane)? as u32))
                .filter(|x| !x.is_nan())?;
            Some(
                (pixels * SUBPIXELS).floor().clamp(-SUBPIXELS / 2.0, SUBPIXELS / 2.0 - 1.0)
                    / SUBPIXELS,
            )
        };
        match (op, self.fragment(warp.first_invocation + lane)) {
            (Op::InputAtOffset(_), _) => Some([snapped(&args[0])?, snapped(&args[1])?]),
            (Op::Input(_), _) if input.sampling == Sampling::Center => Some([0.0; 2]),
            (_, fragment) => Some(fragment.map_or([0.0; 2], |fragment| fragment.centroid)),
        }
    }

    pub(crate) fn input(
        &self,
        input: &Input,
        component: usize,
        offset: [f32; 2],
        invocation: usize,
    ) -> Option<u64> {
        let (location, component) =
            (usize::from(input.location), usize::from(input.component) + component);
        if let Work::Vertices { vertices, .. } = &self.workload.work {
            return Some(vertices[invocation][location][component].into());
        }
        let (quad, corner) = (self.quad(invocation)?.each_ref(), invocation % 4);
        let value = |fragment: &Fragment| f32::from_bits(fragment.inputs[location][component]);
        let number = match input.interpolation {
            _ if offset == [0.0; 2] => value(quad[corner]),
            Interpolation::Flat => value(quad[corner]),
            _ if self.options.exact => return None,
            Interpolation::Linear => extrapolate(quad.map(value), corner, offset),
            _ => {
                let over_w = extrapolate(quad.map(|it| value(it) * it.coord[3]), corner, offset);
                over_w / extrapolate(quad.map(|it| it.coord[3]), corner, offset)
            }
        };
        Some(number.to_bits().into())
    }

    pub(crate) fn builtin(&self, builtin: Builtin, warp: &Warp, lane: usize) -> Option<u64> {
        let invocation = warp.first_invocation + lane;
        let number = invocation as u32;
        let size =
            if let Stage::Compute { workgroup } = self.shader.stage { workgroup } else { [1; 3] };
        let local = [number % size[0], number / size[0] % size[1], number / size[0] / size[1]];
        let word = match (builtin, &self.workload.work) {
            (Builtin::LaneId, _) => lane as u32,
            (Builtin::LocalId(axis), _) => local[axis as usize],
            (Builtin::WorkgroupId(axis), _) => self.group.id?[axis as usize],
            (Builtin::GlobalId(axis), _) => {
                let axis = axis as usize;
                self.group.id?[axis].wrapping_mul(size[axis]).wrapping_add(local[axis])
            }
            (Builtin::WorkgroupCount(axis), Work::Grid(grid)) => grid[axis as usize],
            (Builtin::VertexIndex, Work::Vertices { first, .. }) => first.wrapping_add(number),
            (Builtin::InstanceIndex, Work::Vertices { instance, .. }) => *instance,
            _ => fragment_builtin(builtin, self.fragment(invocation)?),
        };
        Some(word.into())
    }
}

fn fragment_builtin(builtin: Builtin, fragment: &Fragment) -> u32 {
    match builtin {
        Builtin::FragCoord(axis) => fragment.coord[axis as usize].to_bits(),
        Builtin::FragInverseW => fragment.coord[3].to_bits(),
        Builtin::FrontFacing => fragment.front_facing.into(),
        Builtin::SampleId => fragment.sample_id,
        Builtin::SampleMask => fragment.sample_mask,
        Builtin::PointCoord(axis) => fragment.point_coord[axis as usize].to_bits(),
        Builtin::Layer => fragment.layer,
        Builtin::ViewportIndex => fragment.viewport,
        Builtin::PrimitiveId => fragment.primitive,
        Builtin::Distance(at) => fragment.distances[usize::from(at)].to_bits(),
        _ => unreachable!("the verifier admits {builtin:?} only in its own stage"),
    }
}
