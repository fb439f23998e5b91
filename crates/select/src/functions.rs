//! Selects each function that can run, and finishes its control flow.

use sassafras_ir::analysis::{Flow, Uniformity};
use sassafras_ir::{Block, Callee, Form, Function, Id, Problem, Shader};
use sassafras_sm::RegFile;

use crate::Target;
use crate::linearize::linearize;
use crate::recompute::mark_recomputable;
use crate::reconverge::{Meeting, insert_barriers};
use crate::selector::Selector;

/// Takes expanded and normalised portable IR to [`Form::Selected`].
pub fn select(shader: &mut Shader, target: &Target) -> Result<(), Problem> {
    let limit = target.sm.max_shared_bytes();
    if let Some(variable) =
        shader.shared.variables.iter().find(|variable| variable.offset + variable.bytes > limit)
    {
        let message = format!(
            "{} has {limit} bytes of shared memory, but the shader needs {}",
            target.sm,
            shader.shared.bytes()
        );
        return Err(Problem::unsupported(variable.pos, message));
    }
    let flows = called_flows(shader);
    let mut shared = Shared {
        param_offsets: shader.param_layout().map(|(offset, _)| offset).collect(),
        callee_positions: Vec::new(),
        callees_need_descriptor: false,
    };
    let mut callees = Vec::new();
    for (callee, flow) in std::mem::take(&mut shader.callees).into_iter().zip(&flows) {
        shared.callee_positions.push(callees.len() as u16);
        if let Some(flow) = flow {
            let function = select_function(shader, &callee.function, flow, target, &mut shared);
            callees.push(Callee { function, ..callee });
        }
    }
    let flow = flows[flows.len() - 1].as_ref().expect("the main function runs");
    shader.function = select_function(shader, &shader.function, flow, target, &mut shared);
    shader.callees = callees;
    shader.form = Form::Selected;
    Ok(())
}

/// For each of [`Shader::functions`]: its flow, or `None` if no call of it can be reached.
fn called_flows(shader: &Shader) -> Vec<Option<Flow>> {
    let functions: Vec<&Function> = shader.functions().collect();
    let mut is_called: Vec<bool> = functions.iter().map(|function| !function.is_callee).collect();
    let mut flows = vec![None; functions.len()];
    for (at, function) in functions.into_iter().enumerate().rev() {
        if is_called[at] {
            let order = flows[at].insert(Flow::new(function)).loops.order();
            order
                .iter()
                .flat_map(|&block| function.calls(block))
                .for_each(|callee| is_called[callee] = true);
        }
    }
    flows
}

/// What the selection of all functions shares.
pub(crate) struct Shared {
    pub param_offsets: Vec<u32>,
    /// Where each callee is once those that nothing calls are gone.
    pub callee_positions: Vec<u16>,
    pub callees_need_descriptor: bool,
}

fn select_function(
    shader: &Shader,
    portable: &Function,
    flow: &Flow,
    target: &Target,
    shared: &mut Shared,
) -> Function {
    let (function, resident) = select_as_it_is(shader, portable, flow, target, shared);
    // The barriers that are spilled need one register to come back into.
    if resident < target.sm.registers(RegFile::B) || !flow.loops.is_reducible() {
        return function;
    }
    let mut chain = portable.clone();
    linearize(&mut chain);
    select_as_it_is(shader, &chain, &Flow::new(&chain), target, shared).0
}

/// Also gives the most convergence barriers at one place that cannot be spilled.
fn select_as_it_is(
    shader: &Shader,
    portable: &Function,
    flow: &Flow,
    target: &Target,
    shared: &mut Shared,
) -> (Function, u32) {
    let uniformity = Uniformity::new(portable, flow);
    let mut function = Selector::new(shader, portable, target, flow, &uniformity, shared).run();

    let renamed = |block: Block| Block::from_index(flow.loops.position(block) as usize);

    for &from in flow.loops.order() {
        let successors = portable.successors(from);
        let is_critical =
            |&&to: &&Block| successors.len() > 1 && flow.cfg.predecessors(to).len() > 1;
        for &to in successors.iter().filter(is_critical) {
            let edge = function.split_edge(renamed(from), renamed(to));
            function.blocks[edge].divergent =
                uniformity.is_divergent(from) || uniformity.splits(from);
        }
    }
    let meeting_at = |&block: &Block| {
        Some(Meeting { head: renamed(uniformity.meeting(block)?), block: renamed(block) })
    };
    let resident = insert_barriers(
        &mut function,
        &flow.loops.order().iter().filter_map(meeting_at).collect::<Vec<_>>(),
    );
    mark_recomputable(&mut function);
    if function.is_callee {
        function.blocks.values_mut().for_each(|block| block.divergent = true);
    }
    (function, resident)
}
