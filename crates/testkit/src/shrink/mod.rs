//! Reduces a failing program to a small one that still fails.
//!
//! It tries edits, large ones first, and keeps each after which the interpreter's exact mode still
//! accepts the program and the failure is still there. Every edit makes the program simpler, so it ends.

mod callees;

use sassafras_interp::{Fault, Options, run_with};
use sassafras_ir::analysis::Cfg;
use sassafras_ir::{
    Bits, Block, BlockData, Function, Id, IdSet, IdVec, Inst, Op, Shader, Source, Stage, Value,
};
use sassafras_workload::{Outcome, Work, Workload};

use self::callees::{is_unused_callee, remove_argument, remove_callee, remove_result};

/// An edit can make a loop endless. No generated program comes near this many steps.
const STEP_LIMIT: u64 = 2_000_000;

/// What every correct implementation gives for a program, or why it has no such result.
pub fn exact_outcome(shader: &Shader, workload: &Workload) -> Result<Outcome, Fault> {
    run_with(shader, workload, Options { step_limit: STEP_LIMIT, exact: true })
}

/// `fails` gets each candidate with the interpreter's outcome for it.
pub fn shrink(
    shader: &Shader,
    workload: &Workload,
    fails: impl FnMut(&Shader, &Workload, &Outcome) -> bool,
) -> (Shader, Workload) {
    let mut shrinker =
        Shrinker { shader: shader.clone(), workload: workload.clone(), fails, kept: 0, current: 0 };
    shrinker.fewer_invocations();
    loop {
        let before = shrinker.kept;
        // Callers come first, so that no time goes into a function that is no longer called.
        for position in (0..=shrinker.shader.callees.len()).rev() {
            shrinker.current = position;
            let is_gone = is_unused_callee(&shrinker.shader, position)
                && shrinker.reshape(|shader| remove_callee(shader, position));
            if !is_gone {
                shrinker.simplify_blocks();
                shrinker.remove_instructions();
                shrinker.bypass_values();
                shrinker.narrow_signature();
            }
        }
        shrinker.fewer_invocations();
        if shrinker.kept == before {
            return (shrinker.shader, shrinker.workload);
        }
    }
}

struct Shrinker<F> {
    shader: Shader,
    workload: Workload,
    fails: F,
    /// How many edits have been kept.
    kept: usize,
    /// The position among [`Shader::functions`] of the one that is being edited.
    current: usize,
}

impl<F: FnMut(&Shader, &Workload, &Outcome) -> bool> Shrinker<F> {
    fn attempt(&mut self, shader: Shader, workload: Option<Workload>) -> bool {
        let inputs = workload.as_ref().unwrap_or(&self.workload);
        let outcome = exact_outcome(&shader, inputs);
        let is_kept = outcome.is_ok_and(|outcome| (self.fails)(&shader, inputs, &outcome));
        if is_kept {
            self.shader = shader;
            workload.into_iter().for_each(|workload| self.workload = workload);
            self.kept += 1;
        }
        is_kept
    }

    /// Tries an edit with all that it leaves dead removed, then with that left in.
    fn edit(&mut self, edit: impl Fn(&mut Function)) -> bool {
        let mut shader = self.shader.clone();
        let function = function_mut(&mut shader, self.current);
        edit(function);
        remove_unreachable(function);
        let mut swept = shader.clone();
        remove_dead(function_mut(&mut swept, self.current)) && self.attempt(swept, None)
            || self.attempt(shader, None)
    }

    /// Tries an edit of more than one function.
    fn reshape(&mut self, edit: impl FnOnce(&mut Shader)) -> bool {
        let mut shader = self.shader.clone();
        edit(&mut shader);
        self.attempt(shader, None)
    }

    fn function(&self) -> &Function {
        self.shader.functions().nth(self.current).expect("the function is still there")
    }

    fn narrow_signature(&mut self) {
        let position = self.current;
        let Some(callee) = self.shader.callees.get(position) else { return };
        let (arguments, results) = (callee.params().count(), callee.results.len());
        for at in (0..arguments).rev() {
            self.reshape(|shader| remove_argument(shader, position, at));
        }
        for at in (0..results).rev() {
            self.reshape(|shader| remove_result(shader, position, at));
        }
    }

    fn fewer_invocations(&mut self) {
        let mut workload = self.workload.clone();
        match &mut workload.work {
            Work::Grid(grid) => *grid = [1; 3],
            Work::Vertices { vertices, .. } => vertices.truncate(1),
            Work::Quads(quads) => quads.truncate(1),
        }
        if workload != self.workload {
            self.attempt(self.shader.clone(), Some(workload));
        }
        for threads in [1, 2, 32] {
            if self.shader.stage.threads().is_some_and(|now| now > threads) {
                let stage = Stage::Compute { workgroup: [threads, 1, 1] };
                self.attempt(Shader { stage, ..self.shader.clone() }, None);
            }
        }
    }

    fn simplify_blocks(&mut self) {
        let mut index = 0;
        while index < self.function().blocks.len() {
            index += usize::from(!self.simplify_block(Block::from_index(index)));
        }
    }

    fn simplify_block(&mut self, block: Block) -> bool {
        let function = self.function();
        let has_merge = function.blocks[block].merge.is_some();
        let is_simpler = match function.terminator(block).op {
            Op::Branch { then, otherwise } => [otherwise, then].into_iter().any(|target| {
                self.edit(|function| {
                    function.blocks[block].weights = None;
                    *function.terminator_mut(block) =
                        function.inst(Op::Jump(target), &[], &[], None)
                })
            }),
            Op::Jump(target) if Cfg::new(function).predecessors(target) == [block] => {
                self.edit(|function| absorb(function, block, target))
            }
            _ => false,
        };
        is_simpler
            || has_merge
                && self.edit(|function| {
                    (function.blocks[block].merge, function.blocks[block].continue_at) =
                        (None, None);
                })
    }

    /// Removes runs of instructions, whose results become constants.
    fn remove_instructions(&mut self) {
        let mut length = body_sites(self.function()).len().next_power_of_two();
        while length > 0 {
            let mut end = body_sites(self.function()).len();
            while end > 0 {
                let (sites, start) = (body_sites(self.function()), end.saturating_sub(length));
                let run = &sites[start.min(sites.len())..end.min(sites.len())];
                if !run.is_empty() {
                    self.edit(|function| {
                        run.iter().rev().for_each(|&site| remove(function, site, None))
                    });
                }
                end = start;
            }
            length /= 2;
        }
    }

    /// Puts an operand in place of a result, and an argument in place of a block's parameter.
    fn bypass_values(&mut self) {
        for site in body_sites(self.function()).into_iter().rev() {
            let function = self.function();
            let Some(inst) = function.blocks.get(site.0).and_then(|data| data.insts.get(site.1))
            else {
                continue;
            };
            let is_pure = matches!(inst.op, Op::Arith(_) | Op::Shuffle(_) | Op::Vote(_));
            let Some(result) = function.defs(inst).next().filter(|_| is_pure) else { continue };
            let fits = |&value: &Value| function.values[value] == function.values[result];
            let operands: Vec<_> = function.uses(inst).filter(fits).collect();
            _ = operands
                .into_iter()
                .any(|operand| self.edit(|function| remove(function, site, Some(operand.into()))));
        }
        for block in self.function().blocks.ids() {
            let params = self.function().blocks.get(block).map(|data| data.params.clone());
            for param in params.into_iter().flatten() {
                let arguments = arguments_for(self.function(), block, param);
                _ = arguments
                    .into_iter()
                    .any(|by| self.edit(|function| remove_param(function, block, param, by)));
            }
        }
    }
}

fn function_mut(shader: &mut Shader, position: usize) -> &mut Function {
    shader.functions_mut().nth(position).expect("the function is still there")
}

/// A block, and a position in it.
type Site = (Block, usize);

/// Every instruction but the terminators.
fn body_sites(function: &Function) -> Vec<Site> {
    let sites =
        |(block, data): (Block, &BlockData)| (0..data.insts.len() - 1).map(move |at| (block, at));
    function.blocks.iter().flat_map(sites).collect()
}

fn replace(function: &mut Function, value: Value, by: Source) {
    let uses = function.operands.iter_mut().filter(|operand| operand.value() == Some(value));
    uses.for_each(|operand| operand.source = by);
}

/// Removes an instruction. Its results become `by`, or else zero.
fn remove(function: &mut Function, (block, at): Site, by: Option<Source>) {
    let inst = function.blocks[block].insts.remove(at);
    for result in function.defs(&inst).collect::<Vec<_>>() {
        replace(function, result, by.unwrap_or(Source::Const(function.values[result], Bits(0))));
    }
}

fn jumps_to(function: &Function, target: Block) -> Vec<Block> {
    function.blocks.ids().filter(|&from| function.terminator(from).op == Op::Jump(target)).collect()
}

fn arguments_for(function: &Function, block: Block, param: Value) -> Vec<Source> {
    let Some(at) = function.blocks[block].params.iter().position(|&other| other == param) else {
        return Vec::new();
    };
    let argument = |from| function.args(function.terminator(from))[at].source;
    jumps_to(function, block).into_iter().map(argument).filter(|&by| by != param.into()).collect()
}

fn remove_param(function: &mut Function, block: Block, param: Value, by: Source) {
    let params = &mut function.blocks[block].params;
    let at = params.iter().position(|&other| other == param).expect("a parameter of the block");
    params.remove(at);
    for from in jumps_to(function, block) {
        let mut args = function.args(function.terminator(from)).to_vec();
        args.remove(at);
        *function.terminator_mut(from) = function.inst(Op::Jump(block), &[], &args, None);
    }
    replace(function, param, by);
}

/// Moves the instructions of `target`, which only `block` leads to, to the end of `block`.
fn absorb(function: &mut Function, block: Block, target: Block) {
    let jump = function.blocks[block].insts.pop().expect("the jump to the target");
    let absorbed = function.blocks[target].clone();
    for (&param, arg) in absorbed.params.iter().zip(function.args(&jump).to_vec()) {
        replace(function, param, arg.source);
    }
    let data = &mut function.blocks[block];
    data.insts.extend(absorbed.insts);
    data.weights = absorbed.weights;
    data.merge = data.merge.filter(|&merge| merge != target).or(absorbed.merge);
}

fn remove_unreachable(function: &mut Function) {
    let cfg = Cfg::new(function);
    let mut kept = IdVec::default();
    let renamed: IdVec<Block, Option<Block>> = function
        .blocks
        .iter()
        .map(|(id, data)| cfg.is_reachable(id).then(|| kept.push(data.clone())))
        .collect();
    let rename =
        |block: Block| renamed[block].expect("what a reachable block leads to is reachable");
    for data in kept.values_mut() {
        data.merge = data.merge.and_then(|block| renamed[block]);
        data.continue_at = data.continue_at.and_then(|block| data.merge.and(renamed[block]));
        match data.insts.last_mut().map(|end| &mut end.op) {
            Some(Op::Jump(target)) => *target = rename(*target),
            Some(Op::Branch { then, otherwise }) => {
                (*then, *otherwise) = (rename(*then), rename(*otherwise))
            }
            _ => {}
        }
    }
    function.blocks = kept;
    function.block_names = Default::default();
}

/// Removes the instructions that have no effect and no reader. False if there were none.
fn remove_dead(function: &mut Function) -> bool {
    let mut used = IdSet::default();
    let mut any_removed = false;
    // In postorder, a value's readers come before its definition.
    for &block in Cfg::new(function).reverse_postorder().iter().rev() {
        let is_needed = |inst: &Inst| {
            let is_needed =
                inst.op.has_effects() || function.defs(inst).any(|value| used.contains(value));
            function.uses(inst).filter(|_| is_needed).for_each(|value| _ = used.insert(value));
            is_needed
        };
        let mut insts: Vec<Inst> =
            function.blocks[block].insts.iter().rev().copied().filter(is_needed).collect();
        insts.reverse();
        any_removed |= insts.len() < function.blocks[block].insts.len();
        function.blocks[block].insts = insts;
    }
    any_removed
}

#[cfg(test)]
mod tests {
    use sassafras_ir::Arith;

    use super::*;
    use crate::generate;

    /// The outcome under a planted fault: every `Xor` is an `Or`.
    fn is_miscompiled(shader: &Shader, workload: &Workload, expected: &Outcome) -> bool {
        let mut wrong = shader.clone();
        let blocks = wrong.functions_mut().flat_map(|function| function.blocks.values_mut());
        let insts = blocks.flat_map(|block| &mut block.insts);
        let xors = insts.filter(|inst| inst.op == Op::Arith(Arith::Xor));
        xors.for_each(|inst| inst.op = Op::Arith(Arith::Or));
        exact_outcome(&wrong, workload).is_ok_and(|outcome| outcome != *expected)
    }

    fn size(shader: &Shader) -> usize {
        shader.functions().map(|function| body_sites(function).len()).sum()
    }

    #[test]
    fn only_the_functions_that_matter_stay() {
        let calls_from_callee = |shader: &Shader| {
            let mut functions = shader.callees.iter().map(|callee| &callee.function);
            functions.any(|function| {
                function.blocks.ids().any(|block| function.calls(block).next().is_some())
            })
        };
        let is_rich =
            |(shader, _): &(Shader, _)| shader.callees.len() > 3 && calls_from_callee(shader);
        for (shader, workload) in (0..).map(generate).filter(is_rich).take(3) {
            let (small, _) = shrink(&shader, &workload, |shader, _, _| calls_from_callee(shader));
            assert_eq!((small.callees.len(), size(&small)), (2, 1), "{}", shader.name);
            assert!(
                small
                    .callees
                    .iter()
                    .all(|callee| callee.results.is_empty() && callee.params().count() == 0)
            );
        }
    }

    #[test]
    fn a_planted_fault_shrinks_to_a_few_instructions() {
        let fails = |(shader, workload): &(Shader, Workload)| {
            is_miscompiled(shader, workload, &exact_outcome(shader, workload).unwrap())
        };
        let is_large = |(shader, _): &(Shader, _)| size(shader) > 150;
        for (shader, workload) in (0..).map(generate).filter(is_large).filter(fails).take(5) {
            let small = shrink(&shader, &workload, is_miscompiled);
            assert!(fails(&small));
            let size = size(&small.0);
            assert!(size <= 15, "{} still has {size} instructions", shader.name);
        }
    }
}
