//! Questions about a function that several passes ask.

use arrayvec::ArrayVec;
use sassafras_ir::analysis::Flow;
use sassafras_ir::{
    Arith, Bits, Block, Function, IdVec, Inst, Loop, Op, Operand, Pos, Source, Value,
};

use crate::facts::Facts;

/// Whether each target of a branch has no other predecessor, and each reducible loop is entered by
/// one jump, from just outside it.
pub(crate) fn is_canonical(function: &Function, flow: &Flow) -> bool {
    let has_own_arms = |&block: &Block| match function.terminator(block).op {
        Op::Branch { then, otherwise } => {
            [then, otherwise].iter().all(|&arm| flow.cfg.predecessors(arm).len() == 1)
        }
        _ => true,
    };
    let mut loops = flow.loops.all().values().filter(|data| !data.irreducible);
    flow.loops.order().iter().all(has_own_arms)
        && loops.all(|data| {
            let entries = flow.cfg.forward_predecessors(data.header);
            entries.map(|from| flow.loops.innermost(from)).eq([data.parent])
        })
}

/// Whether the walk can follow the order of the blocks. It cannot where a merge point has taken in an
/// irreducible loop that also has an entry from beyond that point.
pub(crate) fn is_orderly(function: &Function, flow: &Flow) -> bool {
    let loops = &flow.loops;
    let tangle = |block| loops.around(block).take_while(|&id| loops.all()[id].irreducible).last();
    let is_orderly_edge = |from: Block, to: Block| match tangle(to) {
        Some(id) if loops.contains(id, from) => true,
        Some(id) => {
            let data = &loops.all()[id];
            loops.position(from) < data.span.start
                && data.parent.is_none_or(|parent| loops.contains(parent, from))
        }
        None => true,
    };
    let has_orderly_edges =
        |&from: &Block| function.successors(from).into_iter().all(|to| is_orderly_edge(from, to));
    loops.is_reducible() || loops.order().iter().all(has_orderly_edges)
}

/// For each loop: 0 if there is none inside it, and else one more than the most of those.
pub(crate) fn heights(flow: &Flow) -> IdVec<Loop, u32> {
    let mut heights = IdVec::filled(flow.loops.all().len(), 0);
    for id in inner_first(flow) {
        if let Some(parent) = flow.loops.all()[id].parent {
            heights[parent] = heights[parent].max(heights[id] + 1);
        }
    }
    heights
}

/// Every loop, each before the one around it.
pub(crate) fn inner_first(flow: &Flow) -> impl Iterator<Item = Loop> {
    flow.loops.order().iter().rev().filter_map(|&block| flow.loops.headed_by(block))
}

/// The blocks of a loop and of those inside it.
pub(crate) fn blocks_of(flow: &Flow, id: Loop) -> &[Block] {
    let span = &flow.loops.all()[id].span;
    &flow.loops.order()[span.start as usize..span.end as usize]
}

/// How often the reachable blocks read each value.
pub(crate) fn use_counts(function: &Function, flow: &Flow) -> IdVec<Value, u32> {
    let mut counts = IdVec::filled(function.values.len(), 0);
    let insts = flow.loops.order().iter().flat_map(|&block| &function.blocks[block].insts);
    insts.flat_map(|inst| function.uses(inst)).for_each(|value| counts[value] += 1);
    counts
}

/// Where a value is defined: by the instruction, or else as the parameter, at `index` in `block`.
#[derive(Clone, Copy, Default)]
pub(crate) struct Site {
    pub block: Block,
    pub index: u32,
    pub is_param: bool,
}

/// Where each value of the reachable blocks is defined.
pub(crate) struct Definitions(pub IdVec<Value, Site>);

impl Definitions {
    pub fn new(function: &Function, flow: &Flow) -> Self {
        let mut sites = IdVec::filled(function.values.len(), Site::default());
        for &block in flow.loops.order() {
            let data = &function.blocks[block];
            for (index, &param) in (0..).zip(&data.params) {
                sites[param] = Site { block, index, is_param: true };
            }
            for (index, inst) in (0..).zip(&data.insts) {
                let site = Site { block, index, is_param: false };
                function.defs(inst).for_each(|value| sites[value] = site);
            }
        }
        Self(sites)
    }

    pub fn inst<'a>(&self, function: &'a Function, value: Value) -> Option<&'a Inst> {
        let site = self.0[value];
        (!site.is_param).then(|| &function.blocks[site.block].insts[site.index as usize])
    }
}

/// What a header's parameter is in the next round, if all back edges agree.
pub(crate) fn next_value(
    function: &Function,
    flow: &Flow,
    id: Loop,
    index: usize,
) -> Option<Source> {
    let latches = flow.cfg.latches(flow.loops.all()[id].header);
    let mut args = latches.map(|from| function.args(function.terminator(from))[index].source);
    args.next().filter(|&first| args.all(|arg| arg == first))
}

/// How many low bits of a header's parameter no round changes, as it only grows by a multiple of that
/// power of two. `outside` gives the facts of a value from before the loop.
pub(crate) fn kept_low_bits(
    function: &Function,
    flow: &Flow,
    definitions: &Definitions,
    id: Loop,
    index: usize,
    outside: impl Fn(Value) -> Facts,
) -> u32 {
    let param = function.blocks[flow.loops.all()[id].header].params[index];
    let step = || {
        let inst = definitions.inst(function, next_value(function, flow, id, index)?.value()?)?;
        match (inst.op, function.args(inst)) {
            (Op::Arith(Arith::IAdd), [a, b]) if a.value() == Some(param) => Some(b.source),
            (Op::Arith(Arith::IAdd), [a, b]) if b.value() == Some(param) => Some(a.source),
            _ => None,
        }
    };
    match step() {
        Some(Source::Const(_, Bits(bits))) => bits.trailing_zeros(),
        Some(Source::Value(value)) if !flow.loops.contains(id, definitions.0[value].block) => {
            outside(value).trailing_zeros()
        }
        _ => 0,
    }
}

/// Appends a pure operation to a block as it is. Operands past those that it takes are ignored.
pub(crate) fn append_arith(
    function: &mut Function,
    block: Block,
    op: Arith,
    args: &[Source],
    pos: Option<Pos>,
) -> Source {
    let ty = op.signature().result_type(args.iter().map(|&arg| function.type_of(arg)));
    let result = function.values.push(ty);
    define_by(function, block, result, op, args, pos);
    result.into()
}

/// Makes `result` another name for `source`, until the next walk.
pub(crate) fn append_alias(
    function: &mut Function,
    block: Block,
    result: Value,
    source: Source,
    pos: Option<Pos>,
) {
    define_by(function, block, result, Arith::Select, &[true.into(), source, source], pos);
}

fn define_by(
    function: &mut Function,
    block: Block,
    result: Value,
    op: Arith,
    args: &[Source],
    pos: Option<Pos>,
) {
    let args = args[..op.signature().operands.len()].iter();
    let args: ArrayVec<Operand, 3> = args.map(|&arg| arg.into()).collect();
    let inst = function.inst(Op::Arith(op), &[result.into()], &args, pos);
    function.blocks[block].insts.push(inst);
}

/// The blocks of a reducible loop that lead back to its header.
pub(crate) struct Cycle<'a> {
    flow: &'a Flow,
    start: u32,
    /// By position, from `start`.
    members: Vec<bool>,
}

impl<'a> Cycle<'a> {
    pub fn new(flow: &'a Flow, id: Loop) -> Self {
        let data = &flow.loops.all()[id];
        let mut members = vec![false; data.span.len()];
        members[0] = true;
        let mut pending: Vec<Block> = flow.cfg.latches(data.header).collect();
        while let Some(block) = pending.pop() {
            let place = (flow.loops.position(block) - data.span.start) as usize;
            if !std::mem::replace(&mut members[place], true) {
                pending.extend(flow.cfg.predecessors(block));
            }
        }
        Self { flow, start: data.span.start, members }
    }

    pub fn contains(&self, block: Block) -> bool {
        let place = self.flow.loops.position(block).wrapping_sub(self.start);
        self.members.get(place as usize) == Some(&true)
    }
}
