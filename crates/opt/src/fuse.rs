//! The rewrites that need to know all of a value's uses, and would get in the way of the others.
//!
//! A product becomes part of each sum that reads it, if nothing else does and all of them allow
//! contraction. A load loses the components at its ends that nothing reads, and one of a byte or two
//! extends the sign itself if that is all that happens to it.

use sassafras_ir::Arith::*;
use sassafras_ir::analysis::Flow;
use sassafras_ir::{
    Access, Bits, Block, FloatMode, Function, IdVec, Inst, Narrow, Op, Operand, Source, Value,
    float,
};

use crate::graph::{Definitions, Site, use_counts};
use crate::unit::Unit;

/// A product with more uses stays, as its two factors would be live for longer in its place.
const MAX_SHARING: u32 = 4;

/// A product, or its negation, as a term of a sum.
#[derive(Clone, Copy)]
struct Term {
    /// The operand of the sum.
    value: Value,
    factors: [Source; 2],
    is_negated: bool,
}

struct Fuser<'a> {
    function: &'a Function,
    flow: &'a Flow,
    definitions: Definitions,
    uses: IdVec<Value, u32>,
}

impl Fuser<'_> {
    /// The operand at `index` of a sum, if it can be fused into it.
    fn term(&self, block: Block, sum: &Inst, index: usize) -> Option<Term> {
        let function = self.function;
        let is_alike = |inst: &&Inst| {
            inst.float.contains(FloatMode::CONTRACT) && inst.float.demands() == sum.float.demands()
        };
        if !matches!(sum.op, Op::Arith(FAdd | FSub)) || !is_alike(&sum) {
            return None;
        }
        let value = function.args(sum)[index].value()?;
        let mut is_negated = index == 1 && sum.op == Op::Arith(FSub);
        let (mut product, mut inst) =
            (value, self.definitions.inst(function, value).filter(is_alike)?);
        if inst.op == Op::Arith(FNeg) {
            product = function.uses(inst).next().filter(|&product| self.uses[product] == 1)?;
            inst = self.definitions.inst(function, product).filter(is_alike)?;
            is_negated = !is_negated;
        }
        let loops = &self.flow.loops;
        let is_near = loops.innermost(self.definitions.0[product].block) == loops.innermost(block);
        let factors = || [0, 1].map(|at| function.args(inst)[at].source);
        (inst.op == Op::Arith(FMul) && is_near).then(|| Term {
            value,
            factors: factors(),
            is_negated,
        })
    }

    /// Each narrow load that only a sign extension reads, with its signed form and that extension.
    fn signed_loads(&self) -> Vec<(Site, Access, Inst)> {
        let function = self.function;
        let signed_load = |inst: &Inst| {
            let (Op::Arith(SExtract), [x, offset, count]) = (inst.op, function.args(inst)) else {
                return None;
            };
            let x = x.value().filter(|&x| self.uses[x] == 1)?;
            let load = self.definitions.inst(function, x).filter(|load| !load.is_guarded())?;
            let Op::Load(access) = load.op else { return None };
            let signed = match (access.narrow?, offset.source.constant()?, count.source.constant()?)
            {
                (Narrow::U8, 0, 8) => Narrow::S8,
                (Narrow::U16, 0, 16) => Narrow::S16,
                _ => return None,
            };
            Some((self.definitions.0[x], access.with_narrow(Some(signed)), *inst))
        };
        let blocks = self.flow.loops.order().iter().map(|&block| &function.blocks[block]);
        blocks.flat_map(|block| &block.insts).filter_map(signed_load).collect()
    }

    /// Each sum that takes in a product, with the position of that operand.
    fn choose(&self) -> Vec<(Block, usize, usize, Term)> {
        let mut candidates = Vec::new();
        let mut willing = IdVec::filled(self.function.values.len(), 0);
        for &block in self.flow.loops.order() {
            for (position, inst) in self.function.blocks[block].insts.iter().enumerate() {
                let terms = [0, 1].map(|index| self.term(block, inst, index));
                terms.iter().flatten().for_each(|term| willing[term.value] += 1);
                if terms.iter().any(Option::is_some) {
                    candidates.push((block, position, terms));
                }
            }
        }
        let vanishes = |term: &Term| {
            willing[term.value] == self.uses[term.value] && self.uses[term.value] <= MAX_SHARING
        };
        // Of two products, the later one goes in: the earlier one's factors can then die sooner.
        let best = |(block, position, terms): (Block, usize, [Option<Term>; 2])| {
            let terms = (0..2).filter_map(|index| Some((index, terms[index].filter(vanishes)?)));
            let (index, term) =
                terms.max_by_key(|(_, term)| (self.uses[term.value] == 1, term.value))?;
            Some((block, position, index, term))
        };
        candidates.into_iter().filter_map(best).collect()
    }
}

/// Gives whether something is left for the sweep.
pub(crate) fn fuse(function: &mut Function, flow: &Flow) -> bool {
    let uses = use_counts(function, flow);
    let fuser = Fuser { function, flow, definitions: Definitions::new(function, flow), uses };
    let mut chosen = fuser.choose().into_iter().peekable();
    let signed_loads = fuser.signed_loads();
    let (uses, leaves_dead_code) = (fuser.uses, chosen.len() + signed_loads.len() > 0);
    for (site, load, extension) in signed_loads {
        // The extension is left with the load's old result, which only it reads.
        let inst = &mut function.blocks[site.block].insts[site.index as usize];
        inst.op = Op::Load(load);
        function.operands.swap(inst.result_range().start, extension.result_range().start);
    }
    for &block in flow.loops.order() {
        let old = std::mem::take(&mut function.blocks[block].insts);
        let mut insts = Vec::with_capacity(old.len());
        for (position, inst) in old.into_iter().enumerate() {
            let inst = match chosen.next_if(|it| (it.0, it.1) == (block, position)) {
                Some((_, _, index, term)) => contracted(function, &mut insts, inst, index, term),
                None => trimmed(function, &uses, inst).unwrap_or(inst),
            };
            insts.push(inst);
        }
        function.blocks[block].insts = insts;
    }
    leaves_dead_code
}

fn contracted(
    function: &mut Function,
    insts: &mut Vec<Inst>,
    sum: Inst,
    index: usize,
    term: Term,
) -> Inst {
    let (result, other) = (function.results(&sum)[0], function.args(&sum)[1 - index].source);
    let make = |function: &mut Function, op, result: Operand, args: &[Operand]| {
        let mut inst = function.inst(Op::Arith(op), &[result], args, sum.pos);
        inst.float = sum.float;
        inst
    };
    let mut signed = |source: Source, is_negated: bool| match source {
        Source::Const(ty, bits) if is_negated => {
            Source::Const(ty, Bits(bits.0 ^ float::sign_bit(ty))).into()
        }
        Source::Value(value) if is_negated => {
            let negated = function.values.push(function.values[value]).into();
            insts.push(make(function, FNeg, negated, &[source.into()]));
            negated
        }
        _ => source.into(),
    };
    let args = [
        term.factors[0].into(),
        signed(term.factors[1], term.is_negated),
        signed(other, index == 0 && sum.op == Op::Arith(FSub)),
    ];
    make(function, FFma, result, &args)
}

/// The smallest aligned part of a load that has all the components which are read.
fn trimmed(function: &mut Function, uses: &IdVec<Value, u32>, inst: Inst) -> Option<Inst> {
    let Op::Load(access) = inst.op else { return None };
    let results = function.results(&inst);
    let is_read = |result: &Operand| result.value().is_some_and(|value| uses[value] > 0);
    let (first, last) = (results.iter().position(is_read)?, results.iter().rposition(is_read)?);
    let width = (2 << (first ^ last).checked_ilog2().unwrap_or(0)) >> usize::from(first == last);
    let part = first / width * width..results.len().min(first / width * width + width);
    if part.len() == results.len() || access.sharing.is_ordered() {
        return None;
    }
    let skipped = part.start as u32 * Unit::of(function, &inst, access).bytes();
    let op = Op::Load(access.with_offset(access.offset.checked_add_unsigned(skipped)?));
    let (results, address) = (results[part.clone()].to_vec(), function.args(&inst)[0]);
    let guard = function.guard(&inst).map(|(&guard, kept)| (guard, kept[part].to_vec()));
    let mut narrower = function.inst(op, &results, &[address], inst.pos);
    guard.into_iter().for_each(|(guard, kept)| function.add_guard(&mut narrower, &kept, guard));
    Some(narrower)
}
