//! More live values, or more open branches, than a register file holds.

use sassafras_ir::{Arith, Builtin, Source, Type};

use super::Generator;

impl Generator {
    pub(super) fn pressure(&mut self) {
        self.under_pressure(Self::body);
    }

    /// Makes many values, keeps them across `inside`, and then reads them in another order. Each comes
    /// from the one before, so no scheduler can shorten their lives.
    pub(super) fn under_pressure(&mut self, inside: fn(&mut Self)) {
        if self.depth > 2 {
            return self.arithmetic();
        }
        let (ty, uniform, counts) = match self.rng.u32(..20) {
            0..5 => (Type::U32, false, 8..40),
            5 => (Type::U32, false, 40..280),
            6..8 => (Type::U64, false, 4..30),
            8 => (Type::F32, false, 8..40),
            9..13 => (Type::Bool, false, 6..20),
            13..17 => (Type::Bool, true, 6..20),
            _ => (Type::U32, true, 55..105),
        };
        let count = self.rng.u32(counts);
        self.fuel = self.fuel.saturating_sub(count / 4);
        let mut word = if uniform { self.scope.agreed[0] } else { self.thread };
        let mut held = Vec::new();
        for _ in 0..count {
            let shifted = self.builder.binary(Arith::UShr, word, self.rng.u32(1..9));
            let scaled = self.builder.binary(Arith::IMul, word, self.rng.u32(..) | 1);
            word = self.builder.binary(Arith::IAdd, scaled, shifted).into();
            held.push(self.convert(word, ty));
        }
        for _ in 0..3 {
            let some = self.one_of(&held);
            self.offer(some, uniform);
        }
        inside(self);
        let held = self.shuffled(held);
        if self.chance(25) {
            self.branch_around(|generator| generator.consume(word, &held));
        } else {
            self.consume(word, &held);
        }
    }

    fn consume(&mut self, start: Source, held: &[Source]) {
        let sum = held.iter().fold(start, |sum, &value| self.mixed(sum, value));
        self.mix(sum);
    }

    /// Divergent branches inside each other, past the number of convergence barriers.
    pub(super) fn deep_nest(&mut self) {
        if self.depth > 1 || self.in_irreducible {
            return self.conditional();
        }
        // With the outer constructs hidden, no jump leaves the nest.
        let outer = std::mem::take(&mut self.frames);
        let levels = self.rng.u32(14..22);
        self.fuel = self.fuel.saturating_sub(levels / 2);
        let lane = self.builder.builtin(Builtin::LaneId);
        self.depth += 2;
        self.nest(lane.into(), levels);
        self.depth -= 2;
        self.frames = outer;
    }

    fn nest(&mut self, lane: Source, levels: u32) {
        if levels == 0 {
            return self.body();
        }
        let goes_on = self.builder.binary(Arith::INe, lane, self.rng.u32(..32));
        self.if_else(goes_on.into(), false, |generator| generator.nest(lane, levels - 1), |_| {});
        // The vote shows whether the lanes have met again.
        let mark = self.scope.pool.len();
        self.vote();
        self.mix_unread(mark);
    }
}
