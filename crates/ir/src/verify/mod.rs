//! The verifier. For a user's shader its findings are input errors; after a pass they are our faults.
//!
//! In every form with blocks: ids are in range, each block ends in its only terminator, and jumps
//! match their targets' parameters. A function calls only earlier ones. In SSA form: a value has one
//! definition, which dominates its uses. `declarations`, `portable` and `memory` hold the rules of
//! portable IR, `machine` those of the later forms.

mod declarations;
pub mod limits;
mod machine;
mod memory;
mod portable;

use crate::analysis::Flow;
use crate::ron::quote;
use crate::{
    Block, Callee, Form, Function, Id, IdVec, Inst, Op, Pos, Problem, Shader, Source, Value,
};

/// Checks the rules of the shader's form. Unreachable blocks are checked too, but for dominance.
pub fn verify(shader: &Shader) -> Result<(), Problem> {
    verify_shader(shader).map_err(|problem| problem.in_sources(shader))
}

fn verify_shader(shader: &Shader) -> Result<(), Problem> {
    declarations::verify(shader)?;
    if shader.form == Form::Code {
        return Ok(());
    }
    limits::verify_size(shader)?;
    let mut involves_other_lanes = Vec::new();
    for (position, function) in shader.functions().enumerate() {
        let (callable, callee) = (&shader.callees[..position], shader.callees.get(position));
        let subject = Subject { shader, function, callee, callable };
        let flow = verify_function(subject)?;
        if shader.form == Form::Portable {
            involves_other_lanes.push(portable::verify(subject, &flow, &involves_other_lanes)?);
        } else {
            machine::verify(subject, &flow)?;
        }
    }
    Ok(())
}

/// One function of a shader.
#[derive(Clone, Copy)]
struct Subject<'a> {
    shader: &'a Shader,
    function: &'a Function,
    /// `None` for the main function.
    callee: Option<&'a Callee>,
    callable: &'a [Callee],
}

/// Checks the rules that all forms share.
fn verify_function(subject: Subject) -> Result<Flow, Problem> {
    let Subject { shader, function, callee, callable } = subject;
    let refuse = |fault: &str| {
        let name = callee.map_or("the shader".into(), |callee| quote(&callee.name));
        Err(Problem::invalid(
            callee.map_or(shader.pos, |callee| callee.pos),
            format!("{name} {fault}"),
        ))
    };
    if function.blocks.is_empty() {
        return refuse("has no blocks");
    } else if function.is_callee != callee.is_some() {
        return refuse("is wrongly marked as a callee, or as none");
    }
    for block in function.blocks.ids() {
        verify_block(function, block)?;
        if function.calls(block).any(|callee| callee >= callable.len()) {
            return refuse("calls a function that does not come before it");
        }
    }
    let entry = &function.blocks[Block::ENTRY];
    if !(entry.params.is_empty() || function.is_callee && shader.form == Form::Portable) {
        let name = function.block_names.quote(Block::ENTRY);
        let message = format!("the first block, {name}, cannot have parameters");
        return Err(Problem::invalid(block_pos(function, Block::ENTRY), message));
    }
    let flow = Flow::new(function);
    limits::verify_nesting(function, &flow)?;
    if shader.form <= Form::Selected {
        verify_ssa(function, &flow)?;
    }
    Ok(flow)
}

/// The position of a block's first instruction.
fn block_pos(function: &Function, block: Block) -> Option<Pos> {
    function.blocks[block].insts.first().and_then(|inst| inst.pos)
}

fn verify_block(function: &Function, block: Block) -> Result<(), Problem> {
    let data = &function.blocks[block];
    let name = || function.block_names.quote(block);
    let problem = |message: String| Err(Problem::invalid(block_pos(function, block), message));
    let Some((end, body)) = data.insts.split_last().filter(|(end, _)| end.op.is_terminator())
    else {
        return problem(format!("block {} does not end in a jump, branch or return", name()));
    };
    if let Some(early) = body.iter().find(|inst| inst.op.is_terminator()) {
        return Err(Problem::invalid(early.pos, format!("block {} goes on after its end", name())));
    }
    let sources = data
        .insts
        .iter()
        .flat_map(|inst| function.results(inst).iter().chain(function.sources(inst)));
    let mut values =
        sources.filter_map(|operand| operand.value()).chain(data.params.iter().copied());
    let mut blocks = end.op.successors().into_iter().chain(data.merge).chain(data.continue_at);
    if values.any(|value| value.index() >= function.values.len())
        || blocks.any(|block| block.index() >= function.blocks.len())
    {
        return problem(format!("block {} names a value or block of another shader", name()));
    }
    end.op.successors().into_iter().try_for_each(|target| verify_edge(function, end, target))
}

fn verify_edge(function: &Function, end: &Inst, target: Block) -> Result<(), Problem> {
    let name = || function.block_names.quote(target);
    if target == Block::ENTRY {
        let problem =
            Problem::invalid(end.pos, format!("nothing may jump to the first block, {}", name()));
        return Err(problem.with_help("start with a block that only jumps to it"));
    }
    let wanted = function.blocks[target].params.len();
    let given = if matches!(end.op, Op::Jump(_)) { function.args(end).len() } else { 0 };
    if wanted != given {
        return Err(Problem::invalid(
            end.pos,
            format!("block {} takes {wanted} arguments, but gets {given}", name()),
        ));
    }
    Ok(())
}

fn verify_ssa(function: &Function, flow: &Flow) -> Result<(), Problem> {
    // A definition's block and its step there: 0 for a parameter, then 1 for the first instruction.
    let mut definitions: IdVec<Value, Option<(Block, usize)>> =
        IdVec::filled(function.values.len(), None);
    let name = |value| function.value_names.quote(value);
    for (block, data) in function.blocks.iter() {
        let params = data.params.iter().map(|&param| (param, 0, block_pos(function, block)));
        let results = (1..)
            .zip(&data.insts)
            .flat_map(|(step, inst)| function.defs(inst).map(move |value| (value, step, inst.pos)));
        for (value, step, pos) in params.chain(results) {
            if definitions[value].replace((block, step)).is_some() {
                return Err(Problem::invalid(pos, format!("{} is defined twice", name(value))));
            }
        }
    }
    for &block in flow.loops.order() {
        for (step, inst) in (1..).zip(&function.blocks[block].insts) {
            for source in function.sources(inst) {
                let Source::Value(value) = source.source else { continue };
                let problem = |message: String| {
                    Problem::invalid(inst.pos, format!("{} {message}", name(value)))
                };
                match definitions[value] {
                    None => return Err(problem("is never defined".into())),
                    Some((home, defined)) if home == block && defined >= step => {
                        return Err(problem("is used before its definition".into()));
                    }
                    Some((home, _)) if !flow.dominators.dominates(home, block) => {
                        let (home, block) =
                            (function.block_names.quote(home), function.block_names.quote(block));
                        let message = format!(
                            "is defined in block {home}, which is not on every path to its use in block {block}"
                        );
                        return Err(
                            problem(message).with_help("pass it along as a block parameter")
                        );
                    }
                    Some(_) => {}
                }
            }
        }
    }
    Ok(())
}
