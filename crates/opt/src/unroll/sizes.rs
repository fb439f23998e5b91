//! Estimates what one round of each loop costs once it is unrolled, and finds the loops whose
//! counters are all that keeps a local array in memory.

use sassafras_ir::analysis::Flow;
use sassafras_ir::{Function, IdSet, IdVec, Inst, Loop, Op, Shader, Source, Space, Value};

use crate::arrays::{MAX_PROMOTED_BYTES, variable_of};
use crate::graph::{Definitions, next_value};

/// The loops that must be unrolled for a value to become a constant: a bit for each one's depth.
type Needs = u64;
/// No unrolling makes it one.
const NEVER: Needs = u64::MAX;

fn bit(flow: &Flow, id: Loop) -> Needs {
    1 << (flow.loops.all()[id].depth % Needs::BITS)
}

pub(super) struct Sizes {
    /// The instructions that do not fold. Inner loops count once they are added.
    pub left: IdVec<Loop, usize>,
    /// All instructions, with each inner loop once.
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

        let zeros = IdVec::filled(flow.loops.all().len(), 0);
        let mut sizes = Self { left: zeros.clone(), read: zeros, indexing: IdSet::default() };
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
                sizes.left[id] += usize::from(!folds);
                sizes.read[id] += function.sources(inst).len().div_ceil(4).max(1);
            }
            for id in flow.loops.around(block).take(super::MAX_HEIGHT as usize + 1) {
                if indices & bit(flow, id) != 0 {
                    sizes.indexing.insert(id);
                }
            }
        }
        sizes
    }

    pub fn add_to_parent(&mut self, flow: &Flow, id: Loop, copies: usize) {
        if let Some(parent) = flow.loops.all()[id].parent {
            self.left[parent] += self.left[id] * copies;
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
