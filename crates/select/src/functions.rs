//! Selects each function that can run, and finishes its control flow.

use sassafras_ir::analysis::{Cfg, Flow, Liveness, Uniformity};
use sassafras_ir::{Block, Callee, Form, Function, Id, Pos, Problem, Shader};
use sassafras_sm::RegFile;

use crate::Target;
use crate::linearize::linearize;
use crate::recompute::mark_recomputable;
use crate::reconverge::{Meeting, insert_barriers};
use crate::selector::Selector;

/// Takes expanded and normalised portable IR to [`Form::Selected`].
///
/// Without `may_break`, every function is linearised, and not only those that are short of barriers.
pub fn select(shader: &mut Shader, target: &Target, may_break: bool) -> Result<(), Problem> {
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
        barriers: Vec::new(),
        may_break,
    };
    let mut callees = Vec::new();
    for (callee, flow) in std::mem::take(&mut shader.callees).into_iter().zip(&flows) {
        shared.callee_positions.push(callees.len() as u16);
        if let Some(flow) = flow {
            let function = select_function(shader, &callee.function, flow, target, &mut shared)
                .ok_or_else(|| too_much_is_live(callee.pos))?;
            callees.push(Callee { function, ..callee });
        } else {
            shared.barriers.push(0);
        }
    }
    let flow = flows[flows.len() - 1].as_ref().expect("the main function runs");
    shader.function = select_function(shader, &shader.function, flow, target, &mut shared)
        .ok_or_else(|| too_much_is_live(shader.pos))?;
    shader.callees = callees;
    shader.form = Form::Selected;
    Ok(())
}

fn too_much_is_live(pos: Option<Pos>) -> Problem {
    Problem::limit(pos, "too many values are live across too many blocks")
        .with_help("keep them in a `local` array, or nest fewer loops")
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
    /// For each portable function so far: the fewest convergence barriers that it and its callees need.
    barriers: Vec<u32>,
    may_break: bool,
}

/// `None` if the result is past [`Liveness::limit`].
fn select_function(
    shader: &Shader,
    portable: &Function,
    flow: &Flow,
    target: &Target,
    shared: &mut Shared,
) -> Option<Function> {
    let calls = flow.loops.order().iter().flat_map(|&block| portable.calls(block));
    let below = calls.map(|callee| shared.barriers[callee]).max().unwrap_or(0);
    // Barriers that cannot be spilled keep clear of the callees', with one more for the others to come
    // back into. A function that has none can share its callees'.
    let needed = |resident| if resident > 0 { below + resident + 1 } else { below.max(1) };
    let (function, resident) = (shared.may_break)
        .then(|| select_as_it_is(shader, portable, flow, target, shared))
        .flatten()
        .filter(|&(_, resident)| needed(resident) <= target.sm.registers(RegFile::B))
        .or_else(|| {
            let mut chain = portable.clone();
            linearize(&mut chain);
            select_as_it_is(shader, &chain, &Flow::new(&chain), target, shared)
        })?;
    shared.barriers.push(needed(resident));
    let is_small = function.values.len() * function.blocks.len() <= Liveness::limit(&function);
    (is_small || Liveness::bounded(&function, &Cfg::new(&function)).is_some()).then_some(function)
}

/// Also gives the most convergence barriers at one place that cannot be spilled. `None` if
/// [`insert_barriers`] gives up.
fn select_as_it_is(
    shader: &Shader,
    portable: &Function,
    flow: &Flow,
    target: &Target,
    shared: &mut Shared,
) -> Option<(Function, u32)> {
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
    )?;
    mark_recomputable(&mut function);
    if function.is_callee {
        function.blocks.values_mut().for_each(|block| block.divergent = true);
    }
    Some((function, resident))
}
