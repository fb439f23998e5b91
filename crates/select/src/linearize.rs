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
//! Requires: the function is normalised, and its loops are reducible.

use sassafras_ir::analysis::Flow;
use sassafras_ir::{Arith, Block, Function, IdSet, IdVec, Op, Operand, Source, Type, Value};

use crate::normalize::gather_returns;

pub(crate) fn linearize(function: &mut Function) {
    let exit = common_return(function);
    let Flow { loops, .. } = &Flow::new(function);
    let mut chain = Chain {
        used_elsewhere: used_elsewhere(function, loops.order()),
        positions: function.blocks.ids().map(|block| loops.position(block)).collect(),
        params: function.blocks.values().map(|block| block.params.clone()).collect(),
        current: function.values.ids().map(Source::from).collect(),
        incoming: function.values.values().map(|&ty| Source::Undef(ty)).collect(),
        next: 0_u32.into(),
        tail: Block::ENTRY,
        function,
    };
    let mut open_loops = Vec::new();
    for (position, &block) in (0..).zip(loops.order()) {
        if let Some(id) = loops.headed_by(block) {
            open_loops.push((loops.all()[id].span.end, chain.open_loop(block)));
        }
        if Some(block) != exit {
            chain.append(block);
        }
        while let Some((_, open)) = open_loops.pop_if(|(end, _)| *end == position + 1) {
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
}

struct OpenLoop {
    start: Block,
    header: Block,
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

    /// Sends the lanes whose next block is at `position` to `then`. The chain goes on with the others.
    fn divert(&mut self, position: u32, then: Block) {
        let is_due = self.arith(self.tail, Arith::IEq, Type::Bool, &[self.next, position.into()]);
        let otherwise = self.function.new_block();
        self.push(self.tail, Op::Branch { then, otherwise }, &[], &[is_due]);
        self.tail = otherwise;
    }

    fn jump_to_start(&mut self, from: Block, open: &OpenLoop) {
        let passed = self.params[open.header].iter().map(|&param| self.incoming[param]);
        let args: Vec<Source> = [self.next].into_iter().chain(passed).collect();
        self.push(from, Op::Jump(open.start), &[], &args);
    }

    fn open_loop(&mut self, header: Block) -> OpenLoop {
        let open = OpenLoop { start: self.function.new_block(), header };
        self.jump_to_start(self.tail, &open);
        self.tail = open.start;
        self.next = self.new_param(open.start, self.next);
        for param in self.params[header].clone() {
            self.incoming[param] = self.new_param(open.start, param.into());
        }
        open
    }

    fn close_loop(&mut self, open: OpenLoop) {
        let latch = self.function.new_block();
        self.jump_to_start(latch, &open);
        self.divert(self.positions[open.header], latch);
    }

    /// Makes the block read what stands for its parameters and for other blocks' values.
    fn rename(&mut self, block: Block) {
        let Function { blocks, operands, values, .. } = &mut *self.function;
        let data = &mut blocks[block];
        (data.merge, data.continue_at, data.weights) = (None, None, None);
        if block != Block::ENTRY {
            for param in data.params.drain(..) {
                let nothing = Source::Undef(values[param]);
                self.current[param] = std::mem::replace(&mut self.incoming[param], nothing);
            }
        }
        for at in data.insts.iter().flat_map(|inst| inst.source_range()) {
            let source = &mut operands[at].source;
            *source = source.value().map_or(*source, |value| self.current[value]);
        }
    }

    fn append(&mut self, block: Block) {
        self.rename(block);
        let end = self.function.blocks[block].insts.pop().expect("a block has a terminator");
        let args: Vec<Source> = self.function.args(&end).iter().map(|arg| arg.source).collect();
        let insts = &self.function.blocks[block].insts;
        let mut outcomes: Vec<(Outcome, Source)> = (insts.iter())
            .flat_map(|inst| self.function.defs(inst))
            .filter(|&value| self.used_elsewhere.contains(value))
            .map(|value| (Outcome::Defined(value), value.into()))
            .collect();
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
            let exit = self.function.new_block();
            self.function.blocks[exit].insts.push(end);
            self.divert(self.positions[block], exit);
        }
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
        self.divert(self.positions[block], block);
        let join = self.function.new_block();
        let (mut if_run, mut if_skipped) = (Vec::new(), Vec::new());
        for (outcome, source) in outcomes {
            if_run.push(*source);
            if_skipped.push(match *outcome {
                Outcome::Defined(value) => Source::Undef(self.function.values[value]),
                kept => *self.place(kept),
            });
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
