//! Packs the homes of spilled predicates, up to 32 in a register.
//!
//! The predicates that one block stores form a chain of words, each the one before with one more bit.
//! A reload tests the newest word of the chain. The block dominates every reload, so that is SSA, and
//! it costs no more instructions than a register each would.
//!
//! A predicate that may be undefined keeps a register of its own. The hardware would not mind, but the
//! simulator knows only whether a whole word is defined, and would report the others in it.

use sassafras_ir::{Constraint, Function, IdSet, IdVec, Inst, Lists, Op, Operand, Source, Value};
use sassafras_sm::RegFile;

use crate::{Analyses, Event, Tally};

/// Runs just after predicates are spilled. Their homes are the values from `first_home` on.
pub(super) fn pack_predicates(
    function: &mut Function,
    analyses: &Analyses,
    first_home: usize,
    tally: &mut Tally,
) {
    let undefined = maybe_undefined(function);
    let is_packable = |(index, home)| index >= first_home && !undefined.contains(home);
    let mut packable: IdVec<Value, bool> =
        function.values.ids().enumerate().map(is_packable).collect();
    for inst in function.blocks.values().flat_map(|block| &block.insts) {
        let is_reload =
            copied(function, inst).is_some_and(|(to, _)| function.file(to) == RegFile::P);
        function.uses(inst).filter(|_| !is_reload).for_each(|value| packable[value] = false);
    }

    // Each home's chain and bit, and each chain's newest word.
    let mut bits: IdVec<Value, Option<(usize, u8)>> = IdVec::filled(function.values.len(), None);
    let mut newest: Vec<Value> = Vec::new();
    for &block in analyses.flow.loops.order() {
        let mut bit = 0;
        for at in 0..function.blocks[block].insts.len() {
            let inst = function.blocks[block].insts[at];
            let Some((to, from)) = copied(function, &inst) else { continue };
            let (op, sources): (_, &[Operand]) = if let Some((chain, bit)) = bits[from] {
                (Op::TestBit(bit), &[newest[chain].into()])
            } else if packable[to]
                && function.file(to) == RegFile::R
                && function.file(from) == RegFile::P
            {
                let word = newest
                    .pop_if(|_| bit > 0)
                    .map(|word| Operand::from(word).constrained(Constraint::Tied(0)));
                bits[to] = Some((newest.len(), bit));
                newest.push(to);
                tally.add(Event::PackedPredicate, word.iter().len());
                let op = Op::PackBit(bit);
                bit = (bit + 1) % u32::BITS as u8;
                (op, &word.into_iter().chain([from.into()]).collect::<Vec<_>>())
            } else {
                continue;
            };
            function.blocks[block].insts[at] = function.inst(op, &[to.into()], sources, inst.pos);
        }
    }
}

/// The values that an undefined operand can reach.
fn maybe_undefined(function: &Function) -> IdSet<Value> {
    let (mut flows, mut pending) = (Vec::new(), Vec::new());
    let mut flow = |from: &Operand, to: Value| match from.source {
        Source::Value(from) => flows.push((from, to)),
        Source::Undef(_) => pending.push(to),
        _ => {}
    };
    for inst in function.blocks.values().flat_map(|block| &block.insts) {
        let sources = function.sources(inst);
        if let Op::Jump(target) = inst.op {
            let params = &function.blocks[target].params;
            sources.iter().zip(params).for_each(|(arg, &param)| flow(arg, param));
        }
        for result in function.defs(inst) {
            sources.iter().for_each(|source| flow(source, result));
        }
    }
    let flows = Lists::group(function.values.len(), &flows);
    let mut reached = IdSet::default();
    while let Some(value) = pending.pop() {
        if reached.insert(value) {
            pending.extend(&flows[value]);
        }
    }
    reached
}

/// The result and the source of a copy between values.
fn copied(function: &Function, inst: &Inst) -> Option<(Value, Value)> {
    function.defs(inst).zip(function.uses(inst)).next().filter(|_| inst.op == Op::Copy)
}
