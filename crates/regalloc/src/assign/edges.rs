//! What happens at the end of a block.
//!
//! The first edge into a block decides where its values are: the live ones stay put, and each
//! parameter takes its argument's register if it can. Every edge then copies what differs. Only
//! jumps can need copies, since the targets of a branch have no other predecessor.

use sassafras_ir::{Block, Inst, Op, Source, Value};

use super::Assigner;

impl Assigner<'_> {
    /// Takes the registers that the first edge into `block` left its values in.
    pub(super) fn enter(&mut self, block: Block) {
        sassafras_sm::RegFile::ALL.iter().for_each(|&file| self.files[file].clear());
        let analyses = self.analyses;
        for (at, &value) in
            analyses.liveness.lists().range(block).zip(analyses.liveness.live_in(block))
        {
            self.files[self.function.file(value)].put(value, self.live_in_registers[at]);
        }
        for &param in &self.function.blocks[block].params {
            if let Some(register) = self.param_registers[param] {
                self.files[self.function.file(param)].put(param, register);
            }
        }
    }

    /// Leaves every live value where it is, for a block that no edge has reached yet.
    pub(super) fn hand_over(&mut self, target: Block) {
        let analyses = self.analyses;
        let is_join = analyses.flow.cfg.predecessors(target).len() > 1;
        for (at, &value) in
            analyses.liveness.lists().range(target).zip(analyses.liveness.live_in(target))
        {
            let plain = &mut self.files[self.function.file(value)];
            self.live_in_registers[at] = plain.register(value);
            if is_join {
                self.hints.expect(plain, value, self.live_in_registers[at]);
            }
        }
    }

    pub(super) fn assign_jump(&mut self, jump: &Inst, target: Block) {
        let analyses = self.analyses;
        let args: Vec<Source> =
            self.function.args(jump).iter().map(|arg| self.located(arg.source)).collect();
        for (at, arg) in self.function.args(jump).iter().enumerate() {
            if let Some(value) = arg.value().filter(|_| analyses.dies(jump, at)) {
                self.files[self.function.file(value)].release(value);
            }
        }
        if self.reached.insert(target) {
            self.hand_over(target);
            self.place_params(target, &args);
        }

        for (at, &value) in
            analyses.liveness.lists().range(target).zip(analyses.liveness.live_in(target))
        {
            let plain = &self.files[self.function.file(value)];
            self.moves.add(
                plain.place(self.live_in_registers[at]),
                plain.place(plain.register(value)).into(),
            );
        }
        for (&param, &arg) in self.function.blocks[target].params.iter().zip(&args) {
            if let Some(register) = self.param_registers[param] {
                self.moves.add(self.files[self.function.file(param)].place(register), arg);
            }
        }
        // Now the files show all that must survive the copy, arguments that stay in place among it.
        self.enter(target);
        self.moves.flush(self.function, &self.files, jump.pos, &mut self.out);
        self.out.push(self.function.inst(Op::Jump(target), &[], &[], jump.pos));
    }

    fn place_params(&mut self, target: Block, args: &[Source]) {
        let function = &*self.function;
        let live = |&(param, _): &(&Value, _)| !self.analyses.dead_params.contains(*param);
        let params = || function.blocks[target].params.iter().zip(args).filter(live);
        for (&param, arg) in params() {
            let plain = &mut self.files[function.file(param)];
            let stays = |&register: &u32| {
                plain.is_free(register) && self.hints.suits(function, param, register)
            };
            if let Some(register) = arg.place().map(|place| place.index).filter(stays) {
                plain.put(param, register);
            }
        }
        for (&param, _) in params() {
            let plain = &mut self.files[function.file(param)];
            let register = plain.find(param).unwrap_or_else(|| {
                let register = self
                    .hints
                    .choose(function, plain, param, |_| true)
                    .expect("pressure is within the limit");
                plain.put(param, register);
                register
            });
            self.hints.expect(plain, param, register);
            self.param_registers[param] = Some(register);
        }
    }
}
