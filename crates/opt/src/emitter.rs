//! Builds a function, and remembers enough of each value to simplify and to reuse it.

use std::hash::BuildHasher;

use arrayvec::ArrayVec;
use rustc_hash::{FxBuildHasher, FxHashMap};
use sassafras_ir::{
    Arith, Bits, Block, FloatMode, Function, Id, IdVec, Inst, Op, Operand, Pos, Shader, Source,
    Type, Value,
};

use crate::facts::Facts;
use crate::rebuild::Tree;
use crate::rules::exchanged;

/// Stands for the operands that an operation lacks.
pub(crate) const ABSENT: Source = Source::Const(Type::U32, Bits(0));

/// A pure operation with its operands.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Expression {
    pub op: Arith,
    pub mode: FloatMode,
    pub args: [Source; 3],
}

impl Expression {
    /// With the earlier of two values first. Only lookups need that: the code keeps its author's order.
    fn in_order(&self) -> (Arith, FloatMode, [&Source; 3]) {
        let [a, b, c] = &self.args;
        let is_reversed = matches!((a, b), (Source::Value(a), Source::Value(b)) if a > b);
        match is_reversed.then(|| exchanged(self.op)).flatten() {
            Some(op) => (op, self.mode, [b, a, c]),
            None => (self.op, self.mode, [a, b, c]),
        }
    }
}

/// Equal expressions have equal digests. The table holds only these, which keeps it small.
fn digest((op, mode, [a, b, c]): (Arith, FloatMode, [&Source; 3])) -> u32 {
    let word = |arg: &Source| match *arg {
        Source::Value(value) => value.index() as u64,
        Source::Const(_, Bits(bits)) => !bits,
        _ => !0,
    };
    (FxBuildHasher.hash_one((op as u8, mode.bits(), word(a), word(b), word(c))) >> 16) as u32
}

/// An expression whose operands are those of its instruction, which keeps a [`Node`] small. Nothing
/// changes those while the function is being built.
#[derive(Clone, Copy)]
struct Emitted {
    op: Arith,
    mode: FloatMode,
    /// The operands' place in [`Function::operands`].
    count: u8,
    first: u32,
}

impl Emitted {
    #[inline]
    fn expression(self, function: &Function) -> Expression {
        let operands = &function.operands[self.first as usize..][..self.count.into()];
        let args = [0, 1, 2].map(|at| operands.get(at).map_or(ABSENT, |operand| operand.source));
        Expression { op: self.op, mode: self.mode, args }
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Node {
    emitted: Option<Emitted>,
    pub facts: Facts,
    pub block: Block,
    /// A constant may be among the terms that the value is a sum of.
    pub has_offset: bool,
    /// For a `Bool`: a block below which it is false, and one below which it is true.
    decided_in: [Option<Block>; 2],
    /// The newest value of each of the first expressions that had this as their newest operand.
    readers: [Option<Value>; 3],
}

impl Node {
    fn new(emitted: Option<Emitted>, facts: Facts, block: Block, has_offset: bool) -> Self {
        Self { emitted, facts, block, has_offset, decided_in: [None; 2], readers: [None; 3] }
    }
}

pub(crate) struct Emitter<'a> {
    /// For its declarations only.
    pub shader: &'a Shader,
    pub out: Function,
    pub tree: Tree,
    pub block: Block,
    /// What new instructions get.
    pub pos: Option<Pos>,
    pub mode: FloatMode,
    /// How many rules are being applied inside each other.
    pub nesting: u32,
    pub nodes: IdVec<Value, Node>,
    /// The newest value with each digest, among the expressions that are in no node's `readers`. Few
    /// are left, which spares a large function a miss of the cache for each. A rare collision only hides
    /// a value.
    numbers: FxHashMap<u32, Value>,
}

impl<'a> Emitter<'a> {
    /// Starts in the entry block of a function that will be about as large as `old`.
    pub fn new(shader: &'a Shader, old: &Function) -> Self {
        let mut out = Function { is_callee: old.is_callee, ..Function::default() };
        out.new_block();
        out.operands.reserve(old.operands.len());
        out.values = IdVec::with_capacity(old.values.len());
        Self {
            shader,
            out,
            tree: Tree::new(),
            block: Block::ENTRY,
            pos: None,
            mode: FloatMode::empty(),
            nesting: 0,
            nodes: IdVec::with_capacity(old.values.len()),
            numbers: FxHashMap::with_capacity_and_hasher(old.values.len() / 8, Default::default()),
        }
    }

    pub fn new_block(&mut self, dominator: Block) -> Block {
        self.tree.add(dominator);
        self.out.new_block()
    }

    pub fn switch_to(&mut self, block: Block) {
        self.block = block;
        self.tree.enter(block);
    }

    /// A value of the current block, which no expression defines.
    pub fn new_value(&mut self, ty: Type, facts: Facts) -> Value {
        self.nodes.push(Node::new(None, facts, self.block, false));
        self.out.values.push(ty)
    }

    pub fn new_param(&mut self, ty: Type, facts: Facts) -> Value {
        let param = self.new_value(ty, facts);
        self.out.blocks[self.block].params.push(param);
        param
    }

    /// Appends an instruction to the current block as it is.
    pub fn append(&mut self, op: Op, results: &[Value], args: &[Source]) {
        self.append_to(self.block, op, results, args);
    }

    pub fn append_to(&mut self, block: Block, op: Op, results: &[Value], args: &[Source]) {
        self.out.append(block, op, results, args, self.pos);
    }

    fn newest(&mut self) -> &mut Inst {
        self.out.blocks[self.block].insts.last_mut().expect("an instruction was appended")
    }

    /// Puts the newest instruction under a guard.
    pub fn guard(&mut self, guard: Source, kept: &[Source]) {
        let mut inst = *self.newest();
        let kept: ArrayVec<Operand, 4> = kept.iter().map(|&source| source.into()).collect();
        self.out.add_guard(&mut inst, &kept, guard.into());
        *self.newest() = inst;
    }

    /// The value of an expression that no rule simplifies: an earlier one, or a new instruction's.
    pub fn number(&mut self, expression: Expression, ty: Type, facts: Facts) -> Source {
        if let Some(value) = self.find_or_announce(&expression) {
            return self.refined(value.into());
        }
        let Expression { op, mode, args } = expression;
        let (block, has_offset) = (self.block, self.may_have_offset(op, args));
        let (value, args) = (self.out.values.push(ty), &args[..op.signature().operands.len()]);
        let inst = self.out.append(block, Op::Arith(op), &[value], args, self.pos);
        inst.float = mode;
        let (count, first) = (args.len() as u8, inst.source_range().start as u32);
        self.nodes.push(Node::new(
            Some(Emitted { op, mode, count, first }),
            facts,
            block,
            has_offset,
        ));
        value.into()
    }

    /// An available value of the expression. If there is none, the next value is recorded as one.
    fn find_or_announce(&mut self, expression: &Expression) -> Option<Value> {
        let (key, next) = (expression.in_order(), Value::from_index(self.nodes.len()));
        let is_equal = |nodes: &IdVec<Value, Node>, value: Value| {
            nodes[value].emitted.is_some_and(|known| known.expression(&self.out).in_order() == key)
        };
        let newest = expression.args.iter().filter_map(|arg| arg.value()).max();
        if let Some(newest) = newest
            && let readers = self.nodes[newest].readers
            && let Some(at) =
                readers.iter().position(|it| it.is_none_or(|reader| is_equal(&self.nodes, reader)))
        {
            let found = readers[at].filter(|&reader| self.is_available(reader));
            self.nodes[newest].readers[at] = found.or(Some(next));
            return found;
        }
        let known = self.numbers.entry(digest(key)).or_insert(next);
        let is_found = *known != next
            && is_equal(&self.nodes, *known)
            && self.tree.dominates_current(self.nodes[*known].block);
        if !is_found {
            *known = next;
        }
        is_found.then_some(*known)
    }

    pub fn is_available(&self, value: Value) -> bool {
        self.tree.dominates_current(self.nodes[value].block)
    }

    /// Notes what a branch on `condition` tells about the blocks below one of its arms.
    pub fn decide(&mut self, condition: Source, truth: bool, arm: Block) {
        let mut pending: ArrayVec<(Source, bool), 8> = [(condition, truth)].into_iter().collect();
        for _ in 0..pending.capacity() - 1 {
            let Some((source @ Source::Value(value), truth)) = pending.pop() else { return };
            self.nodes[value].decided_in[usize::from(truth)] = Some(arm);
            match (self.definition(source), truth) {
                (Some((Arith::Not, [inner, ..])), _) => pending.push((inner, !truth)),
                (Some((Arith::And, [a, b, _])), true) | (Some((Arith::Or, [a, b, _])), false) => {
                    pending.extend([(a, truth), (b, truth)]);
                }
                _ => {}
            }
        }
    }

    /// `source`, or the truth that it must have in the current block.
    #[inline]
    pub fn refined(&self, source: Source) -> Source {
        let Source::Value(value) = source else { return source };
        let holds = |arm: Option<Block>| arm.is_some_and(|arm| self.tree.dominates_current(arm));
        match self.nodes[value].decided_in {
            [arm, _] if holds(arm) => false.into(),
            [_, arm] if holds(arm) => true.into(),
            _ => source,
        }
    }

    pub fn type_of(&self, source: Source) -> Type {
        self.out.type_of(source)
    }

    #[inline]
    pub fn facts(&self, source: Source) -> Facts {
        match source {
            Source::Value(value) => self.nodes[value].facts,
            Source::Const(ty, Bits(bits)) => Facts::exactly(ty, bits),
            _ => Facts::unknown(self.type_of(source)),
        }
    }

    #[inline]
    pub fn expression(&self, source: Source) -> Option<Expression> {
        Some(self.nodes[source.value()?].emitted?.expression(&self.out))
    }

    #[inline]
    pub fn definition(&self, source: Source) -> Option<(Arith, [Source; 3])> {
        self.expression(source).map(|expression| (expression.op, expression.args))
    }
}
