//! The values that would like to be in one place.
//!
//! A value that dies at a jump, a copy or a tied operand joins the *web* of the value that follows
//! it there. Members of a web seldom overlap, but may: a web is a wish, never a promise.

use sassafras_ir::{Constraint, Function, IdVec, Inst, Op, Value, root};

use crate::Analyses;

/// Each value's web, named by its least member.
pub(crate) fn webs(function: &Function, analyses: &Analyses) -> IdVec<Value, Value> {
    let mut webs: IdVec<Value, Value> = function.values.ids().collect();
    let mut passed_at: IdVec<Value, u32> = IdVec::filled(function.values.len(), u32::MAX);
    for (point, inst) in analyses.insts(function) {
        for (at, source) in function.sources(inst).iter().enumerate() {
            let Some((value, heir)) =
                source.value().and_then(|value| Some((value, heir(function, inst, at)?)))
            else {
                continue;
            };
            let is_first = std::mem::replace(&mut passed_at[value], point) != point;
            if is_first && analyses.dies(inst, at) && function.file(value) == function.file(heir) {
                let (web, other) = (root(&mut webs, heir), root(&mut webs, value));
                webs[web.max(other)] = web.min(other);
            }
        }
    }
    // A link leads to a lesser value, whose own link is final by then.
    function.values.ids().for_each(|value| webs[value] = webs[webs[value]]);
    webs
}

/// The value that could take over the register of the source at position `at`.
fn heir(function: &Function, inst: &Inst, at: usize) -> Option<Value> {
    let sources = function.sources(inst);
    match inst.op {
        Op::Jump(target) => Some(function.blocks[target].params[at]),
        Op::Copy => function.defs(inst).next(),
        _ => {
            let leader = sources[..=at].iter().rposition(|source| source.width > 0)?;
            let Constraint::Tied(result) = sources[leader].constraint else { return None };
            function.results(inst)[usize::from(result) + at - leader].value()
        }
    }
}
