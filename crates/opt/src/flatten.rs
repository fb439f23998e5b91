//! If-conversion: runs both arms of a short branch, and selects between their results.
//!
//! Loads, stores and demotions in an arm get a guard. An arm with any other effect, or with an
//! operation across lanes, keeps its branch. The blocks are only chained together here, the first
//! arm to the second, and the walk merges them afterwards. Inner branches come first, so an arm may be
//! a chain itself. Its cost is bounded, and so is the time.
//!
//! Requires: the function is canonical.

use arrayvec::ArrayVec;
use sassafras_ir::analysis::Flow;
use sassafras_ir::{Arith, Block, Function, Hint, IdVec, Inst, Op, Operand, Source, Type};

use crate::graph::append_arith;
use crate::pressure::{is_bank_operand, is_free};

/// A branch that may diverge takes three or four instructions, and stalls on each. So many may run in
/// its place, selects included.
const BUDGET: u32 = 12;
/// Under [`Hint::Flatten`].
const HINTED_BUDGET: u32 = 64;
/// An arm that weights make this much rarer than the other is worth a branch around it.
const RARE: u64 = 16;
const MAX_ARM_BLOCKS: usize = 24;

struct Arm {
    blocks: ArrayVec<Block, MAX_ARM_BLOCKS>,
    join: Block,
    cost: u32,
}

/// Gives whether anything changed.
pub(crate) fn flatten(function: &mut Function, flow: &Flow) -> bool {
    let mut entries: IdVec<Block, usize> =
        function.blocks.ids().map(|block| flow.cfg.predecessors(block).len()).collect();
    let mut changed = false;
    for &head in flow.loops.order().iter().rev() {
        let Op::Branch { then, otherwise } = function.terminator(head).op else { continue };
        let budget = match function.blocks[head].hint {
            Some(Hint::DontFlatten) => 0,
            Some(Hint::Flatten) => HINTED_BUDGET,
            _ => BUDGET,
        };
        let arm = |start| find_arm(function, flow, &entries, head, start, budget);
        let Some((first, second)) = arm(then).and_then(|first| Some((first, arm(otherwise)?)))
        else {
            continue;
        };
        if first.join == second.join && pays(function, head, [&first, &second], budget) {
            convert(function, head, [&first, &second]);
            entries[first.join] -= 1;
            changed = true;
        }
    }
    changed
}

/// What running an instruction for nothing costs, if it can be run that way.
fn cost(function: &Function, inst: &Inst) -> Option<u32> {
    use Arith::*;
    let Op::Arith(op) = inst.op else {
        return match inst.op {
            _ if is_bank_operand(function, inst) => Some(0),
            op if op.takes_guard() => Some(1 + u32::from(inst.is_guarded())),
            op => op.may_speculate().then_some(2),
        };
    };
    let widest = function.sources(inst).iter().map(|it| function.type_of(it.source));
    Some(match op {
        _ if is_free(op) => 0,
        UDiv | URem | SDiv | SRem => 20,
        _ if widest.into_iter().any(|ty| ty == Type::F64) => 8,
        _ if op.is_approximate() => 3,
        _ => 1,
    })
}

fn find_arm(
    function: &Function,
    flow: &Flow,
    entries: &IdVec<Block, usize>,
    head: Block,
    start: Block,
    budget: u32,
) -> Option<Arm> {
    let mut arm = Arm { blocks: ArrayVec::new(), join: start, cost: 0 };
    let home = flow.loops.innermost(head);
    while entries[arm.join] == 1 && flow.loops.innermost(arm.join) == home {
        let (end, body) = function.blocks[arm.join].insts.split_last()?;
        let Op::Jump(next) = end.op else { return None };
        if body.len() > 4 * HINTED_BUDGET as usize {
            return None;
        }
        for inst in body {
            arm.cost += cost(function, inst)?;
        }
        arm.blocks.try_push(arm.join).ok().filter(|()| arm.cost <= budget)?;
        arm.join = next;
    }
    (!arm.blocks.is_empty()).then_some(arm)
}

fn last_jump<'a>(function: &'a Function, arm: &Arm) -> &'a Inst {
    function.terminator(arm.blocks[arm.blocks.len() - 1])
}

fn pays(function: &Function, head: Block, arms: [&Arm; 2], budget: u32) -> bool {
    let [first, second] = arms.map(|arm| function.args(last_jump(function, arm)));
    let selects = first.iter().zip(second).filter(|(a, b)| a != b).count() as u32;
    let work = arms[0].cost + arms[1].cost;
    let weights = function.blocks[head].weights.unwrap_or([1, 1]).map(u64::from);
    let is_rare = |at: usize| arms[at].cost > 2 && weights[at] * RARE < weights[1 - at];
    // Lanes that have nothing more to do leave by a guarded exit, which is cheaper still.
    let ends_lanes = function.is_bare_exit(arms[0].join) && work > 0;
    work + selects <= budget && !is_rare(0) && !is_rare(1) && !ends_lanes
}

fn convert(function: &mut Function, head: Block, arms: [&Arm; 2]) {
    let branch = function.blocks[head].insts.pop().expect("a block has a terminator");
    let condition = function.args(&branch)[0].source;
    let negated = append_arith(function, head, Arith::Not, &[condition], branch.pos);
    end_with_jump(function, head, arms[0].blocks[0], &[], branch);
    function.blocks[head].weights = None;
    for (arm, guard) in arms.into_iter().zip([condition, negated]) {
        arm.blocks.iter().for_each(|&block| guard_block(function, block, guard));
    }

    let lasts = arms.map(|arm| arm.blocks[arm.blocks.len() - 1]);
    let jumps = lasts.map(|last| function.blocks[last].insts.pop().expect("an arm ends in a jump"));
    end_with_jump(function, lasts[0], arms[1].blocks[0], &[], branch);
    let chosen: Vec<Operand> = (0..function.args(&jumps[0]).len())
        .map(|index| {
            let [a, b] = jumps.map(|jump| function.args(&jump)[index].source);
            let select = [condition, a, b];
            if a == b {
                a
            } else {
                append_arith(function, lasts[1], Arith::Select, &select, branch.pos)
            }
        })
        .map(Operand::from)
        .collect();
    end_with_jump(function, lasts[1], arms[1].join, &chosen, branch);
}

fn end_with_jump(function: &mut Function, block: Block, to: Block, args: &[Operand], near: Inst) {
    let jump = function.inst(Op::Jump(to), &[], args, near.pos);
    function.blocks[block].insts.push(jump);
}

fn guard_block(function: &mut Function, block: Block, condition: Source) {
    for inst in std::mem::take(&mut function.blocks[block].insts) {
        if !inst.op.takes_guard() || is_bank_operand(function, &inst) {
            function.blocks[block].insts.push(inst);
            continue;
        }
        let (results, args) = (function.results(&inst).to_vec(), function.args(&inst).to_vec());
        let (guard, kept) = match function.guard(&inst).map(|(g, kept)| (g.source, kept.to_vec())) {
            Some((guard, kept)) => {
                (append_arith(function, block, Arith::And, &[condition, guard], inst.pos), kept)
            }
            None => {
                let undefined = |it: &Operand| Source::Undef(function.type_of(it.source)).into();
                (condition, results.iter().map(undefined).collect())
            }
        };
        let mut guarded = function.inst(inst.op, &results, &args, inst.pos);
        function.add_guard(&mut guarded, &kept, guard.into());
        function.blocks[block].insts.push(guarded);
    }
}
