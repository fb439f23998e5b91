//! The control-flow graph: blocks, their parameters and their ends.

use super::{FunctionText, Reader, Span};
use crate::analysis::Flow;
use crate::ron::Parsed;
use crate::ron::node::{BlockNames, Node, branch_items, optional_list, quote};
use crate::ron::syntax::Kind;
use crate::{Block, Function, Id, IdVec, Op, Type};

/// The most components that a block parameter can have.
const MAX_PARAM_COMPONENTS: usize = 4096;

/// A parameter's name, type and length.
pub(super) type ParamText<'a> = (Node<'a>, Type, usize);

/// The blocks before their bodies are read.
pub(super) struct Layout<'a> {
    pub blocks: IdVec<Block, BlockText<'a>>,
    pub flow: Flow,
}

/// A block of the text, or an arm of an `If` that needs a block of its own.
pub(super) struct BlockText<'a> {
    pub node: Node<'a>,
    pub params: Vec<ParamText<'a>>,
    pub body: Option<Node<'a>>,
    end: Option<Node<'a>>,
}

impl<'a> Layout<'a> {
    /// Gives `function` its blocks, each holding only a terminator that has no operands yet.
    pub fn new(function: &mut Function, text: &FunctionText<'a>) -> Parsed<Self> {
        let list = text.blocks;
        let mut planner = Planner { function, blocks: IdVec::default(), names: <_>::default() };
        let points = list.list()?.map(|node| planner.declare(node)).collect::<Parsed<Vec<_>>>()?;
        if points.is_empty() {
            let what = if text.name.is_some() { "function" } else { "shader" };
            return Err(list.refuse(format!("a {what} needs at least one block")));
        }
        if text.name.is_some() {
            let own =
                std::mem::replace(&mut planner.blocks[Block::ENTRY].params, text.params.clone());
            if let Some((name, ..)) = own.first() {
                let problem = name.refuse("the first block cannot have parameters");
                return Err(problem.with_help("list them in the function's `params`"));
            }
        }
        for (block, [merge, continue_at]) in planner.blocks.ids().zip(&points) {
            let find =
                |point: &Option<Node>| point.map(|name| planner.names.find(name)).transpose();
            let (merge, continue_at) = (find(merge)?, find(continue_at)?);
            let data = &mut planner.function.blocks[block];
            (data.merge, data.continue_at) = (merge, continue_at);
            let next = Some(block.index() + 1).filter(|&next| next < points.len());
            planner.connect(block, next.map(Block::from_index))?;
        }
        Ok(Self { flow: Flow::new(planner.function), blocks: planner.blocks })
    }
}

struct Planner<'a, 'f> {
    function: &'f mut Function,
    blocks: IdVec<Block, BlockText<'a>>,
    names: BlockNames<'a>,
}

impl<'a> Planner<'a, '_> {
    /// Adds a block, and gives the names of its merge and continue points.
    fn declare(&mut self, node: Node<'a>) -> Parsed<[Option<Node<'a>>; 2]> {
        if node.items().next().is_some_and(|first| first.kind() != Kind::Field) {
            return Err(node.expected("a block, as `(name: ..., body: [...], end: ...)`"));
        }
        let ([], [name, params, body, end, merge, continue_at, hint]) =
            node.record([], ["name", "params", "body", "end", "merge", "continue", "hint"])?;
        let params = optional_list(params)?.map(read_param).collect::<Parsed<_>>()?;
        let block = self.add(BlockText { node, params, body, end });
        self.function.blocks[block].hint = hint.map(|hint| hint.variant("hint")).transpose()?;
        if let Some(name) = name {
            self.names.declare(name, block, self.function)?;
        }
        Ok([merge, continue_at])
    }

    fn add(&mut self, text: BlockText<'a>) -> Block {
        self.blocks.push(text);
        self.function.new_block()
    }

    fn target(&self, name: Node) -> Parsed<Block> {
        match self.names.find(name)? {
            Block::ENTRY => Err(name
                .refuse("nothing may jump to the first block")
                .with_help("start with a block that only jumps to it")),
            target => Ok(target),
        }
    }

    /// Gives `block` its terminator. Without an `end` it goes on to `next`, or else returns.
    fn connect(&mut self, block: Block, next: Option<Block>) -> Parsed<()> {
        let op = match self.blocks[block].end {
            None => next.map_or(Op::Return, Op::Jump),
            Some(end) => match end.head() {
                "Jump" => Op::Jump(self.target(end.items().next().unwrap_or(end))?),
                "If" => {
                    let ([_, then, otherwise], weights) = branch_items(end)?;
                    self.function.blocks[block].weights = weights;
                    Op::Branch { then: self.arm(then)?, otherwise: self.arm(otherwise)? }
                }
                "Return" => Op::Return,
                "Discard" => Op::Discard,
                "" => return Err(end.expected("`Jump`, `If`, `Return` or `Discard`")),
                _ => return Err(end.unknown("end of a block", ENDS)),
            },
        };
        let inst = self.function.inst(op, &[], &[], None);
        self.function.blocks[block].insts.push(inst);
        Ok(())
    }

    fn arm(&mut self, node: Node<'a>) -> Parsed<Block> {
        if node.kind() != Kind::String {
            let edge = BlockText { node, params: Vec::new(), body: None, end: Some(node) };
            let block = self.add(edge);
            return self.connect(block, None).map(|()| block);
        }
        let target = self.target(node)?;
        if !self.blocks[target].params.is_empty() {
            let problem = node.refuse(format!("block {} takes arguments", quote(node.text())));
            return Err(problem.with_help("write `Jump(block, arguments...)` here"));
        }
        Ok(target)
    }
}

pub(super) const ENDS: [&str; 4] = ["Jump", "If", "Return", "Discard"];

pub(super) fn read_param(node: Node) -> Parsed<ParamText> {
    let ([name, ty], [count]) = node.record(["name", "type"], ["count"])?;
    let (ty, components) = ty.shape()?;
    match usize::from(components) * usize::from(count.map_or(Ok(1u16), Node::integer)?) {
        length @ 1..=MAX_PARAM_COMPONENTS => Ok((name, ty, length)),
        _ => Err(node.refuse(format!("a parameter has 1 to {MAX_PARAM_COMPONENTS} components"))),
    }
}

impl<'a> Reader<'a, '_> {
    /// Reads each block after those that dominate it, and the unreachable ones last.
    pub fn blocks(&mut self) -> Parsed<()> {
        let Layout { blocks, flow } = self.layout;
        let unreachable = blocks.ids().filter(|&block| !flow.cfg.is_reachable(block));
        let mut order = flow.cfg.reverse_postorder().iter().copied().chain(unreachable);
        order.try_for_each(|block| self.block(block, &blocks[block]))
    }

    fn block(&mut self, block: Block, text: &BlockText<'a>) -> Parsed<()> {
        let planned = self.builder.shader.function.blocks[block].insts.remove(0);
        self.builder.switch_to(block);
        for &(name, ty, length) in &text.params {
            self.spend(name, length)?;
            for _ in 0..length {
                let value = self.builder.block_param(block, ty);
                self.push(name, value);
            }
            self.define(name, 0..length)?;
            self.stack.clear();
        }
        optional_list(text.body)?.try_for_each(|statement| self.statement(statement))?;
        self.end_operands(planned.op, text)?;
        self.stack.clear();
        self.emit(text.end.unwrap_or(text.node), planned.op, Type::U32, 0)
    }

    fn end_operands(&mut self, op: Op, text: &BlockText<'a>) -> Parsed<()> {
        let node = text.end.unwrap_or(text.node);
        let given = text.end.into_iter().flat_map(Node::items);
        match op {
            Op::Jump(target) => {
                let params = self.layout.blocks[target].params.iter();
                let name = |function: &Function| function.block_names.quote(target);
                let taker = |function: &Function| format!("block {} takes", name(function));
                self.arguments(node, given.skip(1), params.copied().map(|(_, t, n)| (t, n)), taker)
            }
            Op::Return => {
                let function = self.text;
                let taker = |_: &Function| format!("{} returns", function.title());
                self.arguments(node, given, function.results.iter().copied(), taker)
            }
            Op::Branch { .. } => {
                let condition = self.scalar(branch_items(node)?.0[0], Type::Bool)?;
                self.args.push(condition);
                Ok(())
            }
            _ => node.args([]).map(drop),
        }
    }

    /// Makes one argument for each type and length in `wanted` the pending operands.
    pub fn arguments(
        &mut self,
        end: Node<'a>,
        given: impl Iterator<Item = Node<'a>> + Clone,
        wanted: impl ExactSizeIterator<Item = (Type, usize)>,
        taker: impl Fn(&Function) -> String,
    ) -> Parsed<()> {
        let values = given.clone().map(|node| self.value(node)).collect::<Parsed<Vec<Span>>>()?;
        if values.len() != wanted.len() {
            let (taker, count) = (taker(&self.builder.shader.function), wanted.len());
            let plural = if count == 1 { "" } else { "s" };
            let message = format!("{taker} {count} value{plural}, but gets {}", values.len());
            return Err(end.refuse(message));
        }
        for ((node, value), (ty, length)) in given.zip(&values).zip(wanted) {
            self.spend(node, length)?;
            self.pass(node, value, ty, length)?;
        }
        Ok(())
    }
}
