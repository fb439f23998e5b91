//! Estimates what one round of each loop costs once it is unrolled, and finds the loops whose
//! counters are all that keeps a local array in memory.

use sassafras_ir::analysis::Flow;
use sassafras_ir::{Block, Function, IdSet, IdVec, Inst, Loop, Op, Shader, Source, Space, Value};

use crate::arrays::{MAX_PROMOTED_BYTES, variable_of};
use crate::graph::{Definitions, blocks_of, next_value};

/// The loops that must be unrolled for a value to become a constant: a bit for each one's depth.
type Needs = u64;
/// No unrolling makes it one.
const NEVER: Needs = u64::MAX;

/// What a loop that may stay adds to the one around it. Copies of it would save next to nothing.
const KEPT_LOOP: usize = 64;

fn bit(flow: &Flow, id: Loop) -> Needs {
    1 << (flow.loops.all()[id].depth % Needs::BITS)
}

/// What a copy of the instruction costs the passes that follow, in plain instructions.
fn work(function: &Function, inst: &Inst) -> usize {
    let sources = function.sources(inst);
    match (inst.op, sources.first()) {
        (Op::Arith(op), Some(first)) => op.expanded_length(function.type_of(first.source)),
        _ => sources.len().div_ceil(4).max(1),
    }
}

pub(super) struct Sizes {
    /// The instructions of each block that do not fold. Once a loop is closed, its header has all of it.
    left: IdVec<Block, usize>,
    /// The [`work`] of all instructions, with each inner loop once.
    pub read: IdVec<Loop, usize>,
    pub indexing: IdSet<Loop>,
}

impl Sizes {
    pub fn new(
        shader: &Shader,
        function: &Function,
        flow: &Flow,
        definitions: &Definitions,
        is_counted: impl Fn(Loop) -> bool,
    ) -> Self {
        let needs = needs(function, flow, definitions, is_counted);
        let of = |inst: &Inst| function.uses(inst).fold(0, |all, value| all | needs[value]);
        let of_address = |inst: &Inst| function.args(inst)[0].value().map_or(0, |v| needs[v]);
        let variable = |inst: &Inst| {
            let access = inst.op.access().filter(|access| access.space == Space::Local)?;
            variable_of(&shader.local, access, function.args(inst)[0].source)
        };
        let mut can_leave_memory: Vec<bool> =
            shader.local.variables.iter().map(|it| it.bytes <= MAX_PROMOTED_BYTES).collect();
        for inst in flow.loops.order().iter().flat_map(|&block| &function.blocks[block].insts) {
            if let Some(variable) = variable(inst) {
                can_leave_memory[variable] &= of_address(inst) != NEVER;
            }
        }

        let mut sizes = Self {
            left: IdVec::filled(function.blocks.len(), 0),
            read: IdVec::filled(flow.loops.all().len(), 0),
            indexing: IdSet::default(),
        };
        for &block in flow.loops.order() {
            let Some(id) = flow.loops.innermost(block) else { continue };
            let mut indices = 0;
            for inst in &function.blocks[block].insts {
                let is_promoted = variable(inst).is_some_and(|variable| can_leave_memory[variable]);
                let folds = match inst.op {
                    Op::Arith(_) | Op::Branch { .. } => of(inst) != NEVER,
                    op => is_promoted || matches!(op, Op::Jump(_)),
                };
                indices |= if is_promoted { of_address(inst) } else { 0 };
                sizes.left[block] += usize::from(!folds);
                sizes.read[id] += work(function, inst);
            }
            for id in flow.loops.around(block).take(super::MAX_HEIGHT as usize + 1) {
                if indices & bit(flow, id) != 0 {
                    sizes.indexing.insert(id);
                }
            }
        }
        sizes
    }

    pub fn of_round(&self, flow: &Flow, id: Loop) -> usize {
        blocks_of(flow, id).iter().map(|&block| self.left[block]).sum()
    }

    /// Of the loop's blocks up to and including `last`.
    pub fn up_to(&self, flow: &Flow, id: Loop, last: Block) -> usize {
        let blocks = blocks_of(flow, id).iter().take_while(|&&block| block != last);
        blocks.map(|&block| self.left[block]).sum::<usize>() + self.left[last]
    }

    /// Makes a loop part of the one around it, with the size that it has if it is unrolled.
    pub fn close_loop(&mut self, flow: &Flow, id: Loop, unrolled: Option<usize>) {
        let data = &flow.loops.all()[id];
        let size = unrolled.unwrap_or_else(|| self.of_round(flow, id) + KEPT_LOOP);
        blocks_of(flow, id).iter().for_each(|&block| self.left[block] = 0);
        self.left[data.header] = size;
        if let Some(parent) = data.parent {
            self.read[parent] += self.read[id];
        }
    }
}

fn needs(
    function: &Function,
    flow: &Flow,
    definitions: &Definitions,
    is_counted: impl Fn(Loop) -> bool,
) -> IdVec<Value, Needs> {
    let mut needs: IdVec<Value, Needs> = IdVec::filled(function.values.len(), NEVER);
    for &block in flow.loops.order() {
        let data = &function.blocks[block];
        if let Some(id) = flow.loops.headed_by(block).filter(|&id| is_counted(id)) {
            let preheader = flow.cfg.forward_predecessors(block).next().expect("a loop is entered");
            let first = function.args(function.terminator(preheader));
            for (index, &param) in data.params.iter().enumerate() {
                let of = |source: Source| source.value().map_or(0, |value| needs[value]);
                let next = next_value(function, flow, id, index).and_then(Source::value);
                let step = next.and_then(|next| definitions.inst(function, next));
                let step = step.filter(|inst| matches!(inst.op, Op::Arith(_))).map(|inst| {
                    let others = function.uses(inst).filter(|&value| value != param);
                    others.fold(0, |all, value| all | needs[value])
                });
                needs[param] = of(first[index].source) | step.unwrap_or(NEVER) | bit(flow, id);
            }
        }
        for inst in data.insts.iter().filter(|inst| matches!(inst.op, Op::Arith(_))) {
            let all = function.uses(inst).fold(0, |all, value| all | needs[value]);
            function.defs(inst).for_each(|value| needs[value] = all);
        }
    }
    needs
}
