//! Finds the arms of branches that are better run under a guard than jumped over.
//!
//! Both arms are guarded if they are short and end in the same place. Nothing is then left of the
//! branch, and its lanes need no barrier to meet again. One arm is guarded if it only prepares a jump,
//! with a copy or a `BREAK`, since the branch can then go straight to that jump's target.

use sassafras_ir::{Block, Function, IdSet, Inst, Op, Source};
use sassafras_isa::Opcode;
use sassafras_sm::RegFile;

/// The most instructions in two arms that replace a branch which lanes take together. A taken branch
/// costs about as many issue slots.
const UNIFORM_LIMIT: usize = 6;
/// The same for one that splits the warp, which then runs both arms anyway unless no lane needs one.
const DIVERGENT_LIMIT: usize = 12;
/// The most instructions in an arm that is guarded alone.
const SINGLE_LIMIT: usize = 2;

/// The blocks that run under a guard, at the end of their one predecessor.
pub(super) fn guarded_arms(function: &Function, order: &[Block]) -> IdSet<Block> {
    let mut guarded = IdSet::default();
    for &block in order {
        let end = function.terminator(block);
        let Op::Branch { then, otherwise } = end.op else { continue };
        let condition = function.sources(end)[0].source;
        if is_in(condition, RegFile::UP) {
            continue;
        }
        let limit = if function.blocks[block].splits { DIVERGENT_LIMIT } else { UNIFORM_LIMIT };
        let arms = [then, otherwise].map(|arm| guardable(function, arm, condition));
        let is_closed = matches!(arms, [Some((a, first)), Some((b, second))]
            if first == second && a + b <= limit);
        for (arm, shape) in [then, otherwise].into_iter().zip(arms) {
            if is_closed || shape.is_some_and(|(length, _)| (1..=SINGLE_LIMIT).contains(&length)) {
                guarded.insert(arm);
            }
        }
    }
    guarded
}

/// If all of the arm can run under `condition`: its length, and where it jumps to.
fn guardable(function: &Function, arm: Block, condition: Source) -> Option<(usize, Block)> {
    let (end, body) = function.blocks[arm].insts.split_last()?;
    let Op::Jump(target) = end.op else { return None };
    let fits = body.len() <= DIVERGENT_LIMIT
        && body.iter().all(|inst| takes_guard(function, inst, condition));
    fits.then_some((body.len(), target))
}

fn takes_guard(function: &Function, inst: &Inst, condition: Source) -> bool {
    use Opcode::*;
    let is_plain = match inst.op {
        Op::Copy => !is_in(function.sources(inst)[0].source, RegFile::B),
        Op::Machine(opcode, _) => !matches!(
            opcode,
            Bssy | Bsync
                | Bar
                | Vote
                | Shfl
                | Fswzadd
                | Tex
                | Tmml
                | Membar
                | Errbar
                | Cgaerrbar
                | Cctl
        ),
        _ => false,
    };
    let is_per_lane = |result: Source| match result {
        Source::Place(place) => !place.file.is_uniform() && place.file != RegFile::B,
        _ => result != Source::Zero(RegFile::UR),
    };
    let mut results = function.results(inst).iter().map(|result| result.source);
    is_plain && !inst.is_guarded() && results.all(|to| to != condition && is_per_lane(to))
}

fn is_in(source: Source, file: RegFile) -> bool {
    source.place().is_some_and(|place| place.file == file)
}
