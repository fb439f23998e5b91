//! Operations across lanes and threads.

use sassafras_ir::{Inst, Shuffle, Source, Vote};
use sassafras_isa::{Mod, Opcode};
use sassafras_sm::WARP_LANES;

use crate::legalize::{In, Out};
use crate::selector::Selector;

impl Selector<'_> {
    pub fn barrier(&mut self) {
        self.emit(Opcode::Bar, Mod::Sync, &[], &[In::imm(0)]);
    }

    pub fn shuffle(&mut self, inst: &Inst, mode: Shuffle) {
        // The clamp is the furthest lane that may be read.
        let (mode, clamp) = match mode {
            Shuffle::Up => (Mod::Up, 0),
            Shuffle::Down => (Mod::Down, WARP_LANES - 1),
            Shuffle::Xor => (Mod::Bfly, WARP_LANES - 1),
            _ => (Mod::Idx, WARP_LANES - 1),
        };
        let args = self.portable.args(inst);
        let lane = match self.word(args[1].source) {
            Source::Const(_, lane) => In::imm(lane as u32 % WARP_LANES),
            lane => In::reg(lane),
        };
        let shuffled: Vec<Source> = (self.split(args[0].source))
            .map(|word| {
                self.emit(
                    Opcode::Shfl,
                    mode,
                    &[Out::WORD, Out::NoPred],
                    &[In::reg(word), lane, In::imm(clamp)],
                )[0]
            })
            .collect();
        self.define_results(inst, shuffled);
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
