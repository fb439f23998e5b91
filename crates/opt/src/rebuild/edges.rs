//! The edges of the new function. Each waits, in a block that has no terminator yet, until the walk
//! comes to its target and knows how many lead there.

use sassafras_ir::{Block, Hint, Inst, Op, Operand, Pos, Source, Value};

use super::Walk;
use super::memory::Versions;
use crate::facts::Facts;

/// An edge that waits.
#[derive(Clone, Copy)]
pub(super) struct Arrival {
    pub from: Block,
    /// Where its arguments start in [`Walk::arguments`]. The carried values follow them.
    args: usize,
    memory: Versions,
    pos: Option<Pos>,
}

impl<'a> Walk<'a> {
    fn carried(&self, block: Block) -> &'a [Value] {
        self.plan.map_or(&[], |plan| plan.carried(block))
    }

    pub(super) fn argument(&self, arrival: &Arrival, index: usize) -> Source {
        self.arguments[arrival.args + index]
    }

    /// Leaves the block `from` open, as an edge to the old block `to`.
    pub(super) fn send(&mut self, from: Block, to: Block, args: &[Operand]) {
        let (memory, pos) = (self.memory.now, self.emit.pos);
        self.arrivals[to].push(Arrival { from, args: self.arguments.len(), memory, pos });
        for arg in args {
            self.arguments.push(self.read(arg));
        }
        self.arguments.extend(self.carried(to).iter().map(|&value| self.values[value]));
    }

    /// `decided` says which way a branch goes, where counting the loop's trips has shown that.
    pub(super) fn end_block(&mut self, block: Block, decided: Option<bool>, may_fold: bool) {
        let end = self.old.terminator(block);
        let (current, args) = (self.emit.block, self.old.args(end));
        self.emit.pos = end.pos;
        match end.op {
            Op::Jump(target) => self.send(current, target, args),
            Op::Branch { then, otherwise } => {
                let condition = self.read(&args[0]);
                let known = condition.constant().map(|bits| bits != 0);
                match decided.or(known).or((then == otherwise).then_some(true)) {
                    Some(truth) if may_fold => {
                        self.send(current, if truth { then } else { otherwise }, &[]);
                    }
                    _ => self.branch(block, end, condition),
                }
            }
            op => {
                let args: Vec<Source> = args.iter().map(|arg| self.read(arg)).collect();
                self.emit.append(op, &[], &args);
            }
        }
    }

    /// Each arm gets a block of its own, so no edge is critical.
    fn branch(&mut self, block: Block, end: &Inst, condition: Source) {
        let (current, old) = (self.emit.block, &self.old.blocks[block]);
        let [then, otherwise] = [(); 2].map(|()| self.new_block(current, self.homes.of[current]));
        self.emit.append(Op::Branch { then, otherwise }, &[], &[condition]);
        for (arm, target) in [then, otherwise].into_iter().zip(end.op.successors()) {
            self.emit.decide(condition, arm == then, arm);
            self.send(arm, target, &[]);
        }
        let new = &mut self.emit.out.blocks[current];
        new.weights = old.weights;
        new.hint = new.hint.or(old.hint.filter(|h| matches!(h, Hint::Flatten | Hint::DontFlatten)));
        if let Some(merge) = old.merge.filter(|_| self.flow.loops.headed_by(block).is_none()) {
            self.declared_by[merge] = Some(current);
        }
    }

    pub(super) fn new_block(&mut self, dominator: Block, home: Option<Block>) -> Block {
        self.homes.of.push(home);
        self.emit.new_block(dominator)
    }

    pub(super) fn switch_to(&mut self, block: Block) {
        if block != self.emit.block {
            self.lanes += 1;
            self.emit.switch_to(block);
        }
    }

    pub(super) fn dominator_of(&self, arrivals: impl Iterator<Item = Block>) -> Option<Block> {
        arrivals.reduce(|a, b| self.emit.tree.common(a, b))
    }

    /// Goes to where the edges that wait for an old block meet, and gives its parameters their values.
    /// A lone edge needs no new block, unless it leaves a loop.
    pub(super) fn gather(&mut self, block: Block, home: Option<Block>) {
        let arrivals = std::mem::take(&mut self.arrivals[block]);
        let first = arrivals[0];
        let is_blank = {
            let data = &self.emit.out.blocks[first.from];
            let is_special = self.homes.of[first.from] == Some(first.from)
                || self.homes.tangled.contains(first.from);
            data.insts.is_empty() && !is_special
        };
        let is_lone = arrivals.len() == 1 && (is_blank || self.homes.of[first.from] == home);
        let dominator = self.dominator_of(arrivals.iter().rev().map(|arrival| arrival.from));
        let dominator = dominator.expect("an edge waits");
        let new = if is_lone { first.from } else { self.new_block(dominator, home) };
        self.homes.of[new] = home;
        self.switch_to(new);

        let mut passed = Vec::new();
        let params = self.old.blocks[block].params.iter().chain(self.carried(block));
        for (index, &param) in params.enumerate() {
            let args = arrivals.iter().map(|arrival| self.argument(arrival, index));
            let value = self.argument(&first, index);
            if args.clone().all(|arg| arg == value) {
                self.define(param, value);
                continue;
            }
            let facts = args.map(|arg| self.emit.facts(arg)).reduce(Facts::or);
            let joined = self.emit.new_param(self.old.values[param], facts.expect("an edge waits"));
            self.define(param, joined.into());
            passed.push(index);
        }
        self.memory.now = first.memory;
        for slot in 0..first.memory.len() {
            if arrivals.iter().any(|arrival| arrival.memory[slot] != first.memory[slot]) {
                self.memory.disturb(1 << slot);
            }
        }
        if !is_lone {
            arrivals.iter().for_each(|arrival| self.close(arrival, new, passed.iter().copied()));
        }
        if self.declared_by[block].take() == Some(dominator) && !is_lone {
            self.homes.selections.push((dominator, new));
        }
        if let Some(index) = self.merges[block].take() {
            self.homes.loops[index].merge = Some(new);
        }
        self.emit.pos = first.pos;
    }

    /// Ends an edge's block with a jump that passes some of its arguments.
    fn close(&mut self, arrival: &Arrival, to: Block, passed: impl Iterator<Item = usize>) {
        let mut args = std::mem::take(&mut self.scratch);
        args.clear();
        args.extend(passed.map(|index| self.argument(arrival, index)));
        self.emit.pos = arrival.pos;
        self.emit.append_to(arrival.from, Op::Jump(to), &[], &args);
        self.scratch = args;
    }

    /// Leads the edges that wait for an old block to a new one that has all its parameters. Gives
    /// whether there were any.
    pub(super) fn close_all(&mut self, block: Block, to: Block) -> bool {
        let arrivals = std::mem::take(&mut self.arrivals[block]);
        let count = self.old.blocks[block].params.len();
        arrivals.iter().for_each(|arrival| self.close(arrival, to, 0..count));
        !arrivals.is_empty()
    }
}
