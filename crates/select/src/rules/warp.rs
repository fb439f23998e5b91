//! Operations across lanes and threads.

use sassafras_ir::{Derivative, Inst, Shuffle, Source, Type, Vote};
use sassafras_isa::{Mod, Mods, Opcode};
use sassafras_sm::{Features, WARP_LANES};

use super::float::Float;
use super::memory::Data;

use crate::legalize::{In, Out};
use crate::selector::{Selector, ZERO};

/// As a shuffle's clamp: a lane's number keeps all but its low two bits, and those reach up to 3.
const WITHIN_QUAD: u32 = 0x1c03;
/// What `FSWZADD` does in the lane before and in the lane after a step: its neighbour minus its own,
/// and the other way round.
const BEFORE: u32 = 1;
const AFTER: u32 = 2;

impl Selector<'_> {
    pub fn barrier(&mut self) {
        self.emit(Opcode::Bar, Mod::Sync, &[], &[In::imm(0)]);
    }

    fn read_lane(&mut self, mode: Shuffle, word: Source, lane: Source) -> Source {
        // The clamp is the furthest lane that may be read.
        let (mode, clamp) = match mode {
            Shuffle::Up => (Mod::Up, 0),
            Shuffle::Down => (Mod::Down, WARP_LANES - 1),
            Shuffle::Xor => (Mod::Bfly, WARP_LANES - 1),
            Shuffle::Quad => (Mod::Idx, WITHIN_QUAD),
            _ => (Mod::Idx, WARP_LANES - 1),
        };
        let lane = lane.constant().map_or(In::reg(lane), |lane| In::imm(lane as u32 % WARP_LANES));
        self.emit(
            Opcode::Shfl,
            mode,
            &[Out::WORD, Out::NoPred],
            &[In::reg(word), lane, In::imm(clamp)],
        )[0]
    }

    pub fn shuffle(&mut self, inst: &Inst, mode: Shuffle) {
        let args = self.portable.args(inst);
        let lane = self.word(args[1].source);
        let words: Data =
            self.split(args[0].source).map(|word| self.read_lane(mode, word, lane)).collect();
        self.define_results(inst, words);
    }

    pub fn derivative(&mut self, inst: &Inst, kind: Derivative) {
        let own = self.word(self.portable.args(inst)[0].source);
        let step: u32 = if matches!(kind, Derivative::CoarseX | Derivative::FineX) { 1 } else { 2 };
        let difference = if matches!(kind, Derivative::CoarseX | Derivative::CoarseY) {
            let [first, next] = [0, step].map(|lane| {
                Float::new(Type::F32, [self.read_lane(Shuffle::Quad, own, lane.into()), ZERO])
            });
            self.sum(Mods::NONE, next, first.negated()).words[0]
        } else {
            let neighbour = self.read_lane(Shuffle::Xor, own, step.into());
            let operations = (0..4)
                .fold(0, |all, lane| all << 2 | if lane & step == 0 { BEFORE } else { AFTER });
            // As NAK has it.
            let mods =
                Mods::NONE.with_if(self.target.sm.has(Features::BLACKWELL_ENCODING), Mod::Ndv);
            self.emit_word(
                Opcode::Fswzadd,
                mods,
                &[In::reg(neighbour), In::reg(own), In::imm(operations)],
            )
        };
        self.define_results(inst, [difference]);
    }

    pub fn vote(&mut self, inst: &Inst, mode: Vote) {
        let condition = In::Pred(self.condition(self.portable.args(inst)[0].source));
        let outs = if mode == Vote::Ballot {
            [Out::WORD, Out::NoPred]
        } else {
            [Out::Words(0), Out::Pred]
        };
        let result = self.emit(
            Opcode::Vote,
            if mode == Vote::All { Mod::All } else { Mod::Any },
            &outs,
            &[condition],
        );
        self.define_results(inst, result);
    }
}
