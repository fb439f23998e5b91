//! What only the fragment shaders of rich programs do: helpers, derivatives and further built-ins.

use std::array::from_fn;

use sassafras_ir::{Axis, Builtin, Derivative, Stage, Type, Vote};
use sassafras_workload::{Fragment, Work};
use strum::VariantArray;

use super::Generator;

impl Generator {
    fn is_rich_fragment(&self) -> bool {
        self.is_rich && self.builder.shader.stage == Stage::Fragment
    }

    pub(super) fn vary_fragments(&mut self) {
        self.has_helpers = self.chance(50);
        let Work::Quads(quads) = &mut self.workload.work else { return };
        let rng = &mut self.rng;
        for quad in quads {
            // A quad is of one primitive.
            let (front_facing, [layer, viewport, primitive, sample_id]) =
                (rng.bool(), from_fn(|_| rng.u32(..16)));
            for fragment in quad {
                *fragment = Fragment {
                    distances: from_fn(|_| rng.f32() + 0.5),
                    helper: self.has_helpers && rng.u32(..4) == 0,
                    sample_mask: rng.u32(1..16),
                    point_coord: from_fn(|_| rng.f32() + 0.5),
                    front_facing,
                    layer,
                    viewport,
                    primitive,
                    sample_id,
                    ..fragment.clone()
                };
            }
        }
    }

    pub(super) fn fragment_builtin(&mut self) -> Builtin {
        use Builtin::*;
        let (axis, distance) = (self.one_of(&[Axis::X, Axis::Y]), self.rng.u8(..8));
        self.one_of(&[
            FrontFacing,
            SampleId,
            SampleMask,
            PointCoord(axis),
            Layer,
            ViewportIndex,
            PrimitiveId,
            Distance(distance),
        ])
    }

    /// Takes derivatives, and samples at the levels that they imply. Every quad must still be whole.
    pub(super) fn use_whole_quads(&mut self) {
        if !self.is_rich_fragment() {
            return;
        }
        for _ in 0..self.rng.u32(..4) {
            self.demote();
            let (kind, number) = (self.one_of(Derivative::VARIANTS), self.small_integer(Type::F32));
            let difference = self.builder.derivative(kind, number);
            self.keep(difference, false);
            self.sample_by_quad();
        }
    }

    pub(super) fn demote(&mut self) {
        if !self.has_helpers {
            return;
        }
        // A vote lets the other lanes see what a helper finds.
        if self.chance(50) && !self.in_irreducible {
            let is_helper = self.builder.is_helper();
            let helpers = self.builder.vote(Vote::Ballot, is_helper);
            return self.keep(helpers, false);
        }
        let guard = (self.depth == 0 || self.chance(70)).then(|| self.condition());
        self.builder.demote();
        guard.into_iter().for_each(|guard| self.builder.guard_last(guard, &[]));
    }
}
