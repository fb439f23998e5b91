//! Votes, and shuffles whose result counts only where they read a running lane.

use sassafras_ir::{Arith, Builtin, Shuffle, Source, Type, Value, Vote};
use strum::VariantArray;

use super::Generator;

impl Generator {
    pub(super) fn vote(&mut self) {
        if self.in_irreducible {
            return;
        }
        let mode = self.one_of(&[Vote::All, Vote::Any, Vote::Ballot, Vote::Ballot]);
        let condition = if self.chance(25) { self.constant(Type::Bool) } else { self.condition() };
        let result = self.builder.vote(mode, condition);
        self.keep(result, true);
    }

    pub(super) fn shuffle(&mut self) {
        if self.in_irreducible {
            return;
        }
        let modes = &Shuffle::VARIANTS[..Shuffle::VARIANTS.len() - usize::from(!self.is_rich)];
        let (mode, ty) = (self.one_of(modes), self.data_type());
        let (uniform_value, uniform_lane) = (self.wants_uniform(), self.wants_uniform());
        let (value, lane) =
            (self.operand(ty, uniform_value), self.operand(Type::U32, uniform_lane));
        let mut result = self.builder.shuffle(mode, value, lane);
        if !(self.warps_are_full && self.scope.converged) {
            let is_running = self.reads_running_lane(mode, lane);
            result = self.builder.ternary(Arith::Select, is_running, result, value);
        }
        self.keep(result, mode == Shuffle::Index && uniform_lane);
    }

    /// Also false in some lanes that read themselves.
    fn reads_running_lane(&mut self, mode: Shuffle, operand: Source) -> Value {
        let builder = &mut self.builder;
        let (own, running) = (builder.builtin(Builtin::LaneId), builder.vote(Vote::Ballot, true));
        let lane = match mode {
            Shuffle::Up => builder.binary(Arith::ISub, own, operand).into(),
            Shuffle::Down => builder.binary(Arith::IAdd, own, operand).into(),
            Shuffle::Xor => builder.binary(Arith::Xor, own, operand).into(),
            Shuffle::Quad => {
                let (quad, corner) = (
                    builder.binary(Arith::And, own, !3u32),
                    builder.binary(Arith::And, operand, 3u32),
                );
                builder.binary(Arith::Or, quad, corner).into()
            }
            _ => operand,
        };
        let shifted = builder.binary(Arith::UShr, running, lane);
        let bit = builder.binary(Arith::And, shifted, 1u32);
        builder.binary(Arith::INe, bit, 0u32)
    }
}
