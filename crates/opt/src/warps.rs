//! Finds where a whole warp runs together, so that a ballot of its lanes is a constant.
//!
//! Reductions and scans ask that first, and have a much shorter way if all lanes are there.

use sassafras_ir::analysis::{Flow, Uniformity};
use sassafras_ir::{Block, Function, Inst, Op, Stage, Vote};
use sassafras_sm::WARP_LANES;

use crate::graph::{Definitions, append_alias};

fn counts_lanes(function: &Function, inst: &Inst) -> bool {
    inst.op == Op::Vote(Vote::Ballot) && function.args(inst)[0].source == true.into()
}

/// Gives whether anything changed.
pub(crate) fn fold_ballots(stage: Stage, function: &mut Function, flow: &Flow) -> bool {
    let starts_whole = stage.threads().is_some_and(|threads| threads.is_multiple_of(WARP_LANES));
    let has_ballot = |function: &Function, block: Block| {
        function.blocks[block].insts.iter().any(|inst| counts_lanes(function, inst))
    };
    let order = flow.loops.order();
    if !starts_whole || function.is_callee || !order.iter().any(|&it| has_ballot(function, it)) {
        return false;
    }
    let uniformity = Uniformity::new(function, flow);
    let mut blocks = order[..first_loss(function, flow, &uniformity)].to_vec();
    blocks.retain(|&block| !uniformity.is_divergent(block) && has_ballot(function, block));
    for &block in &blocks {
        for inst in std::mem::take(&mut function.blocks[block].insts) {
            let result = function.defs(&inst).next();
            match result.filter(|_| counts_lanes(function, &inst)) {
                Some(lanes) => append_alias(function, block, lanes, u32::MAX.into(), inst.pos),
                None => function.blocks[block].insts.push(inst),
            }
        }
    }
    !blocks.is_empty()
}

/// The first position at which some lanes may have ended while others run on. [`Uniformity`] takes
/// those that are left for the whole warp.
fn first_loss(function: &Function, flow: &Flow, uniformity: &Uniformity) -> usize {
    let (loops, definitions) = (&flow.loops, Definitions::new(function, flow));
    let loses_lanes = |&&block: &&Block| {
        let mut conditions = function.uses(function.terminator(block));
        let varies =
            |it| !uniformity.is_uniform(it) || uniformity.is_divergent(definitions.0[it].block);
        function.successors(block).iter().any(|&to| function.is_bare_exit(to))
            && (uniformity.is_divergent(block) || conditions.any(varies))
    };
    let Some(&block) = loops.order().iter().find(loses_lanes) else { return loops.order().len() };
    let outermost = loops.around(block).last();
    outermost.map_or(loops.position(block) + 1, |id| loops.all()[id].span.start) as usize
}
