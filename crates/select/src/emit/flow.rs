//! The order of a function's blocks, and the instructions that lead from one to another.
//!
//! Blocks keep their loop order. One that only jumps on is skipped, a branch to one that only exits
//! becomes a guarded `EXIT`, and a jump to the next block is left out. A header that tests whether to
//! go on moves to the end of its loop, so that a round takes one branch and not two.

use sassafras_ir::analysis::{Flow, LoopData, Loops};
use sassafras_ir::{Block, Function, IdSet, IdVec, Inst, Loop, Op, Source};
use sassafras_isa::{Guard, Mod, Mods, Opcode, Operand, Reg};
use sassafras_sm::RegFile;

use super::arms::guarded_arms;
use super::{Emitter, guard, negated, register, zero};

/// Where one function's blocks go.
#[derive(Default)]
pub(super) struct Layout {
    /// For each block: the first that lanes which enter it do anything in, guarded arms apart.
    destinations: IdVec<Block, Block>,
    guarded: IdSet<Block>,
    /// The joins of two guarded arms and nothing else.
    closed_joins: IdSet<Block>,
    starts: IdVec<Block, u32>,
    /// The instruction after each block's `BSYNC`.
    after_wait: IdVec<Block, u32>,
    /// Each `BRA` and `BSSY` so far, with the block that it names.
    references: Vec<(usize, Block)>,
}

impl Layout {
    fn new(function: &Function, flow: &Flow, keeps_barriers: bool) -> Self {
        let order = flow.loops.order();
        let guarded = guarded_arms(function, order);
        let mut closed_joins = IdSet::default();
        let mut destinations: IdVec<Block, Block> = function.blocks.ids().collect();
        for &block in order.iter().rev() {
            if let [a, b] = *flow.cfg.predecessors(block)
                && guarded.contains(a)
                && guarded.contains(b)
                && let [head] = *flow.cfg.predecessors(a)
                && flow.cfg.predecessors(b) == [head]
                && function.blocks[head].insts.iter().any(|inst| enrols_for(function, inst, block))
                && !keeps_barriers
            {
                closed_joins.insert(block);
            }
            // Headers stay, so an empty loop still has a block to jump to.
            if let [Inst { op: Op::Jump(next), .. }] = function.blocks[block].insts[..]
                && flow.loops.headed_by(block).is_none()
            {
                destinations[block] = destinations[next];
            }
        }
        let starts = IdVec::filled(function.blocks.len(), 0);
        let after_wait = starts.clone();
        Self { destinations, guarded, closed_joins, starts, after_wait, references: Vec::new() }
    }

    /// The blocks that have a place of their own.
    fn order(&self, function: &Function, loops: &Loops) -> Vec<Block> {
        let mut order: Vec<Block> = Vec::with_capacity(loops.order().len());
        // The headers that wait for their loops to end, each with that position.
        let mut waiting = Vec::new();
        for (position, &block) in (0..).zip(loops.order()) {
            match loops.headed_by(block).filter(|&id| self.tests_first(function, loops, id)) {
                Some(id) => waiting.push((loops.all()[id].span.end, block)),
                None => order.extend(self.is_emitted(function, block).then_some(block)),
            }
            while let Some((_, header)) = waiting.pop_if(|(end, _)| *end == position + 1) {
                order.push(header);
            }
        }
        order
    }

    fn is_emitted(&self, function: &Function, block: Block) -> bool {
        block == Block::ENTRY
            || self.destinations[block] == block
                && !self.guarded.contains(block)
                && !function.is_bare_exit(block)
    }

    /// Whether the loop's header can leave it for more work, and its last block only jumps back.
    fn tests_first(&self, function: &Function, loops: &Loops, id: Loop) -> bool {
        let LoopData { header, ref span, .. } = loops.all()[id];
        let leaves =
            |&to: &Block| !loops.contains(id, to) && !function.is_bare_exit(self.destinations[to]);
        let mut blocks = loops.order()[span.start as usize..span.end as usize].iter();
        let last = blocks.rfind(|&&block| self.is_emitted(function, block));
        function.successors(header).iter().any(leaves)
            && last.is_some_and(|&last| {
                matches!(function.terminator(last).op, Op::Jump(to) if self.destinations[to] == header)
            })
    }
}

fn meeting(function: &Function, inst: &Inst) -> Option<Block> {
    match function.sources(inst).first()?.source {
        Source::Meeting(block) => Some(block),
        _ => None,
    }
}

fn enrols_for(function: &Function, inst: &Inst, block: Block) -> bool {
    meeting(function, inst) == Some(block)
}

fn inverse(guard: Guard) -> Guard {
    Guard { negated: !guard.negated, ..guard }
}

impl<'a> Emitter<'a> {
    pub(super) fn emit_function(&mut self, function: &'a Function) {
        let flow = Flow::new(function);
        self.function = function;
        self.layout = Layout::new(function, &flow, self.barriers_spilled);
        let order = self.layout.order(function, &flow.loops);
        for (at, &block) in order.iter().enumerate() {
            self.layout.starts[block] = self.code.len() as u32;
            self.emit_body(block);
            self.emit_end(function.terminator(block), order.get(at + 1).copied());
        }
        let Layout { starts, after_wait, references, .. } = &self.layout;
        for &(at, block) in references {
            let instruction = &mut self.code[at];
            let addresses = if instruction.opcode == Opcode::Bssy { after_wait } else { starts };
            instruction.sources[0].operand = Operand::Target(addresses[block]);
        }
    }

    fn emit_body(&mut self, block: Block) {
        let function = self.function;
        let insts = &function.blocks[block].insts;
        self.block_start = self.code.len();
        for inst in &insts[..insts.len() - 1] {
            self.inst = inst;
            match inst.op {
                Op::Machine(Opcode::Bssy, _) => self.enrol(inst),
                Op::Machine(Opcode::Bsync, _) if self.layout.closed_joins.contains(block) => {}
                Op::Machine(Opcode::Bsync, _) => {
                    self.emit_inst(inst);
                    self.layout.after_wait[block] = self.code.len() as u32;
                }
                _ => self.emit_inst(inst),
            }
        }
    }

    fn enrol(&mut self, inst: &Inst) {
        let block = meeting(self.function, inst).expect("`BSSY` names its meeting");
        if self.layout.closed_joins.contains(block) {
            return;
        }
        if self.clears_barriers {
            let barrier = super::reg(self.function.results(inst)[0].source);
            let sources = [register(RegFile::B, barrier.index)];
            self.push(Opcode::Bmov, Mod::Clear, &[Reg::zero(RegFile::R)], &sources);
        }
        self.layout.references.push((self.code.len(), block));
        self.emit_inst(inst);
    }

    fn emit_end(&mut self, end: &'a Inst, next: Option<Block>) {
        self.inst = end;
        let sources = self.function.sources(end);
        match end.op {
            Op::Return if self.function.is_callee => self.ret(sources[sources.len() - 2].source),
            Op::Jump(target) => self.go_to(self.layout.destinations[target], Guard::ALWAYS, next),
            Op::Branch { then, otherwise } => {
                let condition = guard(&sources[0]);
                let targets = [self.arm(then, condition), self.arm(otherwise, inverse(condition))];
                self.inst = end;
                self.branch(condition, targets, next);
            }
            _ => self.exit(end.op, Guard::ALWAYS),
        }
    }

    /// Emits the arm if it is a guarded one, and gives the block where its lanes go on.
    fn arm(&mut self, arm: Block, guard: Guard) -> Block {
        if !self.layout.guarded.contains(arm) {
            return self.layout.destinations[arm];
        }
        let start = self.code.len();
        self.emit_body(arm);
        self.code[start..].iter_mut().for_each(|instruction| instruction.guard = guard);
        self.layout.destinations[self.function.successors(arm)[0]]
    }

    fn branch(&mut self, condition: Guard, [then, otherwise]: [Block; 2], next: Option<Block>) {
        let is_exit = |block| self.function.is_bare_exit(block);
        // Lanes that exit do so before the branch, so that they never part from the others. Under a
        // uniform condition none part, and a loop's last branch need not pass an `EXIT` each time.
        let is_turned = match condition.reg.file {
            RegFile::UP if is_exit(then) || is_exit(otherwise) => is_exit(then),
            _ => Some(then) == next || is_exit(otherwise),
        };
        let (condition, taken, other) = match is_turned {
            true => (inverse(condition), otherwise, then),
            false => (condition, then, otherwise),
        };
        if taken != other {
            self.go_to(taken, condition, None);
        }
        self.go_to(other, Guard::ALWAYS, next);
    }

    fn go_to(&mut self, target: Block, guard: Guard, next: Option<Block>) {
        if self.function.is_bare_exit(target) {
            self.exit(self.function.terminator(target).op, guard);
        } else if Some(target) != next {
            self.layout.references.push((self.code.len(), target));
            self.jump(0, guard);
        }
    }

    /// Only `BRA.U` can read a uniform predicate, and it does so as an operand.
    fn jump(&mut self, address: usize, guard: Guard) {
        let target = Operand::Target(address as u32).into();
        if guard.reg.file == RegFile::UP {
            let condition = Operand::Reg(guard.reg).into();
            let condition = if guard.negated { negated(condition) } else { condition };
            self.push(Opcode::Bra, Mods::NONE, &[], &[target, condition]);
        } else {
            self.push(Opcode::Bra, Mods::NONE, &[], &[target, zero(RegFile::P)]).guard = guard;
        }
    }

    fn exit(&mut self, end: Op, mut guard: Guard) {
        let kills = end == Op::Discard;
        if guard.reg.file == RegFile::UP {
            self.jump(self.code.len() + 2 + usize::from(kills), inverse(guard));
            guard = Guard::ALWAYS;
        }
        if kills {
            self.push(Opcode::Kill, Mods::NONE, &[], &[]).guard = guard;
        }
        self.push(Opcode::Exit, Mods::NONE, &[], &[zero(RegFile::P)]).guard = guard;
    }
}
