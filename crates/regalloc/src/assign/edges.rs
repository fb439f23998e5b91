//! What happens at the end of a block.
//!
//! The hottest forward edge into a block decides where its values are: each stays put, and each
//! parameter takes its argument's register, unless a loop has a use that it would not suit there. Every
//! edge then copies what differs. Only jumps can need copies, since the targets of a branch have no other
//! predecessor.

use sassafras_ir::{Block, Function, IdVec, Inst, Op, Place, Source, Value};
use sassafras_sm::RegFile;

use super::Assigner;
use crate::Analyses;

/// Where a jump finds its target's live-in values, and then its arguments.
pub(super) struct Edge {
    from: Block,
    sources: Vec<Source>,
}

impl<'a> Assigner<'a> {
    /// The block's live-in values, each with its index among all live-in values.
    fn live_in(&self, block: Block) -> impl Iterator<Item = (usize, Value)> + use<'a> {
        let liveness = &self.analyses.liveness;
        liveness.lists().range(block).zip(liveness.live_in(block).iter().copied())
    }

    /// Puts the block's values in the registers that were decided for its start.
    pub(super) fn enter(&mut self, block: Block) {
        RegFile::ALL.iter().for_each(|&file| self.files[file].clear());
        let params = self.function.blocks[block]
            .params
            .iter()
            .map(|&param| (param, self.param_registers[param]));
        for (value, register) in
            self.live_in(block).map(|(at, value)| (value, self.live_in_registers[at])).chain(params)
        {
            register
                .into_iter()
                .for_each(|register| self.files[self.function.file(value)].put(value, register));
        }
    }

    /// Leaves every live value where it is, for a block that no edge has reached yet.
    pub(super) fn hand_over(&mut self, target: Block) {
        let is_join = self.analyses.flow.cfg.predecessors(target).len() > 1;
        for (at, value) in self.live_in(target) {
            let plain = &mut self.files[self.function.file(value)];
            self.live_in_registers[at] = plain.find(value);
            if let Some(register) = self.live_in_registers[at].filter(|_| is_join) {
                self.hints.expect(plain, value, register);
            }
        }
    }

    /// Gives the edge, for [`Self::resolve`] once its target's registers are decided.
    pub(super) fn assign_jump(&mut self, from: Block, jump: &Inst, target: Block) -> Edge {
        let live = self.live_in(target).map(|(_, value)| value.into());
        let args = self.function.args(jump).iter().map(|arg| arg.source);
        let sources: Vec<Source> = live.chain(args).map(|source| self.located(source)).collect();
        self.release_sources(jump);
        if self.deciders[target] == Some(from) {
            self.keep_arguments_in_place(
                target,
                &sources[sources.len() - jump.source_range().len()..],
            );
            self.prepare_for_loop(target);
            self.hand_over(target);
            self.place_params(target);
        }
        self.out.push(self.function.inst(Op::Jump(target), &[], &[], jump.pos));
        Edge { from, sources }
    }

    /// Adds the edge's copies to its block. Requires that `target` has just been entered, so that the
    /// files show all that must survive them.
    pub(super) fn resolve(&mut self, Edge { from, sources }: Edge, target: Block) {
        let params = self.function.blocks[target].params.iter().copied();
        for (value, source) in
            self.live_in(target).map(|(_, value)| value).chain(params).zip(sources)
        {
            if !self.analyses.dead_params.contains(value) {
                self.moves.add(self.place_of(value), source);
            }
        }
        let mut insts = std::mem::take(&mut self.function.blocks[from].insts);
        let jump = insts.pop().expect("an edge has its jump");
        self.moves.flush(self.function, &self.files, jump.pos, &mut insts, self.tally);
        insts.push(jump);
        self.function.blocks[from].insts = insts;
    }

    fn needs_register(&self, param: Value) -> bool {
        !self.analyses.dead_params.contains(param) && self.function.file(param) != RegFile::Mem
    }

    fn keep_arguments_in_place(&mut self, target: Block, args: &[Source]) {
        for (&param, arg) in self.function.blocks[target].params.iter().zip(args) {
            let (Source::Place(Place { file, index }), true) = (*arg, self.needs_register(param))
            else {
                continue;
            };
            let plain = &mut self.files[file];
            if plain.is_free(index) && self.hints.suits(self.function, plain, param, index) {
                plain.put(param, index);
            }
        }
    }

    /// Moves values now that every iteration would otherwise have to move there and back.
    fn prepare_for_loop(&mut self, header: Block) {
        let values =
            self.live_in(header).filter(|_| self.analyses.flow.loops.headed_by(header).is_some());
        let plain = &mut self.files[RegFile::R];
        for (_, value) in values {
            let Some(old) = plain
                .find(value)
                .filter(|&old| !self.hints.suits(self.function, plain, value, old))
            else {
                continue;
            };
            let new = self.hints.choose(self.function, plain, value, |register| register != old);
            if let Some(new) = new.filter(|&new| self.hints.suits(self.function, plain, value, new))
            {
                plain.release(value);
                plain.put(value, new);
            }
        }
    }

    fn place_params(&mut self, target: Block) {
        for at in 0..self.function.blocks[target].params.len() {
            let param = self.function.blocks[target].params[at];
            if !self.needs_register(param) {
                continue;
            }
            let plain = &mut self.files[self.function.file(param)];
            let register = plain.find(param).unwrap_or_else(|| {
                let register = self
                    .hints
                    .choose(self.function, plain, param, |_| true)
                    .expect("pressure is within the limit");
                plain.put(param, register);
                register
            });
            self.hints.expect(plain, param, register);
            self.param_registers[param] = Some(register);
        }
    }
}

/// For each block: the predecessor that decides its registers. Of equally hot ones it is the first.
pub(super) fn deciders(function: &Function, analyses: &Analyses) -> IdVec<Block, Option<Block>> {
    let frequency = |block: &Block| analyses.frequencies.of(*block);
    let hottest = |block| {
        analyses
            .flow
            .cfg
            .forward_predecessors(block)
            .rev()
            .max_by(|a, b| frequency(a).total_cmp(&frequency(b)))
    };
    function.blocks.ids().map(hottest).collect()
}
