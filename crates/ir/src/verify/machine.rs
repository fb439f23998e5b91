//! The rules of machine IR: operand shapes, split edges, and uniform writes.

use sassafras_sm::RegFile;

use super::Subject;
use crate::analysis::Flow;
use crate::{Block, Constraint, Form, Function, Inst, Op, Operand, Problem, Source, Type};

pub(super) fn verify(subject: Subject, flow: &Flow) -> Result<(), Problem> {
    let Subject { shader, function, .. } = subject;
    let mut returns = 0;
    for &block in flow.loops.order() {
        let data = &function.blocks[block];
        for inst in &data.insts {
            let writes_uniform = function.results(inst).iter().any(|result| {
                matches!(function.type_of(result.source), Type::Reg(file) if file.is_uniform())
            });
            returns += u32::from(inst.op == Op::Return);
            let fault = if (data.divergent || function.is_callee) && writes_uniform {
                Some("a uniform register is written under divergence")
            } else if function.is_callee && (returns > 1 || inst.op == Op::Discard) {
                Some("a callee ends in more ways than its one return")
            } else if inst.op == Op::Enter && !(function.is_callee && block == Block::ENTRY) {
                Some("this is not the start of a callee")
            } else {
                inst_fault(shader.form, function, inst)
            };
            if let Some(fault) = fault {
                let block = function.block_names.quote(block);
                return Err(Problem::invalid(
                    inst.pos,
                    format!("in block {block}, at {:?}: {fault}", inst.op),
                ));
            }
        }
        let successors = function.successors(block);
        if successors.len() > 1
            && successors.iter().any(|&next| flow.cfg.predecessors(next).len() > 1)
        {
            return Err(Problem::invalid(
                function.terminator(block).pos,
                "a critical edge is not split",
            ));
        }
    }
    Ok(())
}

fn inst_fault(form: Form, function: &Function, inst: &Inst) -> Option<&'static str> {
    let (results, sources) = (function.results(inst), function.sources(inst));
    let counts_fit = match inst.op {
        Op::Machine(..) | Op::Call(_) | Op::Enter => true,
        Op::Copy => {
            results.len() == sources.len() && (results.len() == 1 || form >= Form::Assigned)
        }
        Op::PackBit(bit) => results.len() == 1 && sources.len() == 1 + usize::from(bit > 0),
        Op::TestBit(_) => results.len() == 1 && sources.len() == 1,
        Op::Swap => form >= Form::Assigned && results.len() == 2 && sources.len() == 2,
        Op::Branch { .. } => results.is_empty() && sources.len() == 1,
        Op::Jump(_) | Op::Return | Op::Discard => results.is_empty(),
        _ => return Some("a portable operation is left"),
    };
    let mut values = results.iter().chain(sources).filter_map(Operand::value);
    if !counts_fit {
        Some("the number of operands is wrong")
    } else if !vectors_are_whole(results) || !vectors_are_whole(sources) {
        Some("a vector's width does not match its components")
    } else if values.any(|value| !may_remain(form, function.values[value])) {
        Some("a value has no register file, or is left without a place")
    } else if results.iter().any(|result| !matches!(result.source, Source::Value(_) | Source::Place(_) | Source::Zero(_))) {
        Some("a result is not a register")
    } else if sources.iter().any(|source| matches!(source.constraint, Constraint::Tied(to) if usize::from(to) >= results.len())) {
        Some("a source is tied to a result that does not exist")
    } else {
        None
    }
}

/// Whether the form has values of this type.
fn may_remain(form: Form, ty: Type) -> bool {
    match form {
        Form::Assigned => ty == Type::Reg(RegFile::Mem),
        _ => form < Form::Assigned && matches!(ty, Type::Reg(_)),
    }
}

fn vectors_are_whole(operands: &[Operand]) -> bool {
    let mut vectors = operands.chunk_by(|_, next| next.width == 0);
    vectors.all(|vector| usize::from(vector[0].width) == vector.len() && vector.len() <= 4)
}
