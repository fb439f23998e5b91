//! Rewrites a function so that no edge leaves a divergent construct early.
//!
//! This is the way out for control flow that needs more convergence barriers than there are. Each lane
//! keeps the position of the block that it runs next. The blocks become a chain in their order, each
//! behind a test of that position, and a loop is left only at its end. That is the portable IR's
//! reconvergence, spelled out.
//!
//! A value that other blocks use becomes a parameter of the join after its block, undefined in the
//! lanes that skipped it. Every join dominates all that follows, so nothing more needs repair.
//!
//! An irreducible loop becomes a reducible one, which a lane goes round until its next block is outside.
//! Such a *tangle* carries all that its blocks leave for each other from one round to the next.
//!
//! Requires: the function is normalised.

mod cycles;

use sassafras_ir::analysis::Flow;
use sassafras_ir::{Arith, Block, Function, IdSet, IdVec, Inst, Op, Operand, Source, Type, Value};

use self::cycles::{Cycle, cycles};
use crate::normalize::gather_returns;

pub(crate) fn linearize(function: &mut Function) {
    let exit = common_return(function);
    let Flow { loops, .. } = &Flow::new(function);
    let mut cycles = cycles(function, loops).into_iter().peekable();
    let undefined: IdVec<Value, Source> =
        function.values.values().map(|&ty| Source::Undef(ty)).collect();
    let position = |block| if Some(block) == exit { u32::MAX } else { loops.position(block) };
    let mut chain = Chain {
        order: loops.order(),
        used_elsewhere: used_elsewhere(function, loops.order()),
        positions: function.blocks.ids().map(position).collect(),
        params: function.blocks.values().map(|block| block.params.clone()).collect(),
        current: undefined.clone(),
        incoming: undefined,
        next: 0_u32.into(),
        tail: Block::ENTRY,
        open_tangles: 0,
        function,
    };
    let mut open_loops = Vec::new();
    for (position, &block) in (0..).zip(loops.order()) {
        while let Some(cycle) = cycles.next_if(|cycle| cycle.span.start == position) {
            open_loops.push(chain.open_loop(cycle));
        }
        if Some(block) != exit && (block == Block::ENTRY || !chain.function.is_bare_exit(block)) {
            chain.append(block);
        }
        while let Some(open) = open_loops.pop_if(|open| open.cycle.span.end == position + 1) {
            chain.close_loop(open);
        }
    }
    chain.finish(exit);
}

/// The one block in which lanes hand results back. Lanes that have none exit where they are.
fn common_return(function: &mut Function) -> Option<Block> {
    let mut ends = function.blocks.ids().map(|block| function.terminator(block));
    let results = function.args(ends.find(|end| end.op == Op::Return)?);
    let types: Vec<Type> = results.iter().map(|result| function.type_of(result.source)).collect();
    (function.is_callee || !types.is_empty()).then(|| gather_returns(function, &types))?
}

fn used_elsewhere(function: &Function, order: &[Block]) -> IdSet<Value> {
    let mut home = IdVec::filled(function.values.len(), None);
    let mut used = IdSet::default();
    for &block in order {
        function.blocks[block].params.iter().for_each(|&param| home[param] = Some(block));
        for inst in &function.blocks[block].insts {
            for value in function.uses(inst).filter(|&value| home[value] != Some(block)) {
                used.insert(value);
            }
            function.defs(inst).for_each(|value| home[value] = Some(block));
        }
    }
    used
}

struct Chain<'a> {
    function: &'a mut Function,
    order: &'a [Block],
    used_elsewhere: IdSet<Value>,
    positions: IdVec<Block, u32>,
    /// The parameters that each block had.
    params: IdVec<Block, Vec<Value>>,
    /// What stands for each value at the end of the chain.
    current: IdVec<Value, Source>,
    /// For each block parameter: what the jumps so far have given it.
    incoming: IdVec<Value, Source>,
    /// The position of the block that the lane runs next.
    next: Source,
    /// The last block of the chain. It has no terminator yet.
    tail: Block,
    open_tangles: u32,
}

struct OpenLoop {
    cycle: Cycle,
    start: Block,
    /// What the parameters of `start` stand for.
    carried: Vec<Outcome>,
}

/// What a block leaves for those after it.
#[derive(Clone, Copy)]
enum Outcome {
    Next,
    Defined(Value),
    Passed(Value),
}

impl Chain<'_> {
    fn push(&mut self, block: Block, op: Op, results: &[Operand], args: &[Source]) {
        let args: Vec<Operand> = args.iter().map(|&arg| arg.into()).collect();
        let inst = self.function.inst(op, results, &args, None);
        self.function.blocks[block].insts.push(inst);
    }

    fn arith(&mut self, block: Block, op: Arith, ty: Type, args: &[Source]) -> Source {
        let result = self.function.values.push(ty);
        self.push(block, Op::Arith(op), &[result.into()], args);
        result.into()
    }

    fn new_param(&mut self, block: Block, like: Source) -> Source {
        let param = self.function.values.push(self.function.type_of(like));
        self.function.blocks[block].params.push(param);
        param.into()
    }

    /// Sends the lanes in which `condition` holds to `then`. The chain goes on with the others.
    fn divert(&mut self, condition: Source, then: Block) {
        let otherwise = self.function.new_block();
        self.push(self.tail, Op::Branch { then, otherwise }, &[], &[condition]);
        self.tail = otherwise;
    }

    /// Sends the lanes whose next block is at `position` to `then`.
    fn divert_at(&mut self, position: u32, then: Block) {
        let is_due = self.arith(self.tail, Arith::IEq, Type::Bool, &[self.next, position.into()]);
        self.divert(is_due, then);
    }

    fn jump_to_start(&mut self, from: Block, open: &OpenLoop) {
        let args: Vec<Source> = open.carried.iter().map(|&outcome| *self.place(outcome)).collect();
        self.push(from, Op::Jump(open.start), &[], &args);
    }

    fn open_loop(&mut self, cycle: Cycle) -> OpenLoop {
        self.open_tangles += u32::from(cycle.is_tangle);
        let blocks = &self.order[cycle.span.start as usize..cycle.span.end as usize];
        let mut carried = vec![Outcome::Next];
        for &block in if cycle.is_tangle { blocks } else { &blocks[..1] } {
            carried.extend(self.params[block].iter().copied().map(Outcome::Passed));
            if cycle.is_tangle {
                carried.extend(self.outliving(block).map(Outcome::Defined));
            }
        }
        let open = OpenLoop { cycle, start: self.function.new_block(), carried };
        self.jump_to_start(self.tail, &open);
        self.tail = open.start;
        for &outcome in &open.carried {
            let before = *self.place(outcome);
            *self.place(outcome) = self.new_param(open.start, before);
        }
        open
    }

    fn close_loop(&mut self, open: OpenLoop) {
        let (latch, span) = (self.function.new_block(), &open.cycle.span);
        self.jump_to_start(latch, &open);
        if !open.cycle.is_tangle {
            return self.divert_at(span.start, latch);
        }
        self.open_tangles -= 1;
        let offset = self.arith(self.tail, Arith::ISub, Type::U32, &[self.next, span.start.into()]);
        let length = (span.end - span.start).into();
        let is_inside = self.arith(self.tail, Arith::ULt, Type::Bool, &[offset, length]);
        self.divert(is_inside, latch);
    }

    /// The block's values that the chain must hand on. What stands for a parameter is in the chain
    /// already, but a tangle's next round would replace it.
    fn outliving(&self, block: Block) -> impl Iterator<Item = Value> {
        let params = self.params[block].iter().copied().filter(|_| self.open_tangles > 0);
        let insts = self.function.blocks[block].insts.iter();
        params
            .chain(insts.flat_map(|inst| self.function.defs(inst)))
            .filter(|&value| self.used_elsewhere.contains(value))
    }

    /// Makes the block read what stands for its parameters and for other blocks' values.
    fn rename(&mut self, block: Block) {
        let Function { blocks, operands, values, .. } = &mut *self.function;
        let data = &mut blocks[block];
        (data.merge, data.continue_at, data.weights) = (None, None, None);
        if block == Block::ENTRY {
            data.params.iter().for_each(|&param| self.current[param] = param.into());
        } else {
            for param in data.params.drain(..) {
                let nothing = Source::Undef(values[param]);
                self.current[param] = std::mem::replace(&mut self.incoming[param], nothing);
            }
        }
        for inst in &data.insts {
            for Operand { source, .. } in &mut operands[inst.source_range()] {
                *source = source.value().map_or(*source, |value| self.current[value]);
            }
            let results = operands[inst.result_range()].iter().filter_map(Operand::value);
            results.for_each(|value| self.current[value] = value.into());
        }
    }

    fn append(&mut self, block: Block) {
        let if_skipped: Vec<(Value, Source)> =
            self.outliving(block).map(|value| (value, self.current[value])).collect();
        self.rename(block);
        let mut outcomes: Vec<(Outcome, Source)> = Vec::new();
        for (value, kept) in if_skipped {
            let made = std::mem::replace(&mut self.current[value], kept);
            outcomes.push((Outcome::Defined(value), made));
        }
        let end = self.function.blocks[block].insts.pop().expect("a block has a terminator");
        let args: Vec<Source> = self.function.args(&end).iter().map(|arg| arg.source).collect();
        match end.op {
            Op::Jump(target) => {
                outcomes.extend(self.params[target].iter().copied().map(Outcome::Passed).zip(args));
                outcomes.push((Outcome::Next, self.positions[target].into()));
            }
            Op::Branch { then, otherwise } => {
                let args = [args[0], self.positions[then].into(), self.positions[otherwise].into()];
                outcomes.push((Outcome::Next, self.arith(block, Arith::Select, Type::U32, &args)));
            }
            _ => {}
        }
        if block != Block::ENTRY {
            self.enclose(block, &mut outcomes);
        }
        outcomes.into_iter().for_each(|(outcome, source)| *self.place(outcome) = source);
        if end.op.successors().is_empty() {
            self.exit_at(block, end);
        }
        // Lanes with nothing left to do count as gone, so a workgroup's barrier must not find them waiting.
        for next in end.op.successors() {
            if self.function.is_bare_exit(next) {
                self.exit_at(next, *self.function.terminator(next));
            }
        }
    }

    /// Ends the lanes whose next block is `block`, as `end` does.
    fn exit_at(&mut self, block: Block, end: Inst) {
        let exit = self.function.new_block();
        self.function.blocks[exit].insts.push(end);
        self.divert_at(self.positions[block], exit);
    }

    fn place(&mut self, outcome: Outcome) -> &mut Source {
        match outcome {
            Outcome::Next => &mut self.next,
            Outcome::Defined(value) => &mut self.current[value],
            Outcome::Passed(param) => &mut self.incoming[param],
        }
    }

    /// Puts the block behind its test. Each outcome becomes a parameter of the join.
    fn enclose(&mut self, block: Block, outcomes: &mut [(Outcome, Source)]) {
        self.divert_at(self.positions[block], block);
        let join = self.function.new_block();
        let (mut if_run, mut if_skipped) = (Vec::new(), Vec::new());
        for (outcome, source) in outcomes {
            if_run.push(*source);
            if_skipped.push(*self.place(*outcome));
            *source = self.new_param(join, *source);
        }
        self.push(block, Op::Jump(join), &[], &if_run);
        self.push(self.tail, Op::Jump(join), &[], &if_skipped);
        self.tail = join;
    }

    fn finish(mut self, exit: Option<Block>) {
        // Without a common return no lane gets this far.
        let last = exit.unwrap_or_else(|| self.function.new_block());
        self.push(self.tail, Op::Jump(last), &[], &[]);
        match exit {
            Some(exit) => self.rename(exit),
            None => self.push(last, Op::Jump(last), &[], &[]),
        }
    }
}
