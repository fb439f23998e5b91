//! Joins a choice with the one inside it, where both fall back on the same value.
//!
//! Flattening two nested branches leaves `p ? (q ? a : b) : b` for each value that they set. As
//! `p && q ? a : b` they share one condition, which selection often folds into a comparison.

use rustc_hash::FxHashMap;
use sassafras_ir::Arith::{And, Not, Select};
use sassafras_ir::analysis::Flow;
use sassafras_ir::{Arith, Function, Inst, Op, Operand, Source, Type};

use crate::graph::use_counts;

/// Gives whether something is left for the sweep.
pub(crate) fn join_choices(function: &mut Function, flow: &Flow) -> bool {
    let mut uses = None;
    let mut is_changed = false;
    for &block in flow.loops.order() {
        let is_choice = |inst: &&Inst| inst.op == Op::Arith(Select);
        if function.blocks[block].insts.iter().filter(is_choice).nth(1).is_none() {
            continue;
        }
        let uses = uses.get_or_insert_with(|| use_counts(function, flow));
        let old = std::mem::take(&mut function.blocks[block].insts);
        let mut joiner = Joiner {
            function,
            out: Vec::with_capacity(old.len()),
            inner: FxHashMap::default(),
            made: FxHashMap::default(),
        };
        for inst in old {
            if is_choice(&&inst) {
                is_changed |= joiner.join(&inst);
                let result = joiner.function.results(&inst)[0];
                if result.value().is_some_and(|value| uses[value] == 1) {
                    joiner.inner.insert(result.source, inst);
                }
            }
            joiner.out.push(inst);
        }
        function.blocks[block].insts = joiner.out;
    }
    is_changed
}

struct Joiner<'a> {
    function: &'a mut Function,
    out: Vec<Inst>,
    /// The block's choices so far that have one use.
    inner: FxHashMap<Source, Inst>,
    made: FxHashMap<(Arith, [Source; 2]), Source>,
}

impl Joiner<'_> {
    fn operands(&self, choice: &Inst) -> [Source; 3] {
        [0, 1, 2].map(|at| self.function.args(choice)[at].source)
    }

    fn join(&mut self, outer: &Inst) -> bool {
        let [p, then, otherwise] = self.operands(outer);
        for (is_then, arm, fallback) in [(true, then, otherwise), (false, otherwise, then)] {
            let Some([q, a, b]) = self.inner.get(&arm).map(|inner| self.operands(inner)) else {
                continue;
            };
            if a != fallback && b != fallback {
                continue;
            }
            let conditions = [self.holds(p, is_then, outer), self.holds(q, b == fallback, outer)];
            let both = self.logic(And, &conditions, outer);
            let operands = [both, if b == fallback { a } else { b }, fallback].map(Operand::from);
            self.function.operands[outer.source_range()].copy_from_slice(&operands);
            return true;
        }
        false
    }

    fn holds(&mut self, condition: Source, is_true: bool, at: &Inst) -> Source {
        if is_true { condition } else { self.logic(Not, &[condition], at) }
    }

    fn logic(&mut self, op: Arith, args: &[Source], at: &Inst) -> Source {
        *self.made.entry((op, [args[0], args[args.len() - 1]])).or_insert_with(|| {
            let result = self.function.values.push(Type::Bool);
            let args: Vec<Operand> = args.iter().map(|&arg| arg.into()).collect();
            self.out.push(self.function.inst(Op::Arith(op), &[result.into()], &args, at.pos));
            result.into()
        })
    }
}
