//! What each value is to the shader's author: its name, and what makes it.

use sassafras_ir::analysis::Flow;
use sassafras_ir::{Block, Function, Id, IdVec, Inst, Op, Value};

#[derive(Clone, Copy)]
pub(crate) enum Definition {
    Param(Block),
    Inst(Block, Inst),
}

pub(crate) struct Values {
    /// For a copy that spilling made: the value of the constrained function that it equals.
    originals: IdVec<Value, Value>,
    definitions: IdVec<Value, Option<Definition>>,
}

impl Values {
    pub fn new(constrained: &Function, spilled: &Function, flow: &Flow) -> Self {
        let mut definitions = IdVec::filled(constrained.values.len(), None);
        let mut originals: IdVec<Value, Value> = spilled.values.ids().collect();
        let is_new = |value: Value| value.index() >= constrained.values.len();
        for &block in flow.loops.order() {
            let (before, after) = (&constrained.blocks[block], &spilled.blocks[block]);
            for (&param, &home) in before.params.iter().zip(&after.params) {
                (definitions[param], originals[home]) = (Some(Definition::Param(block)), param);
            }
            for inst in &before.insts {
                constrained
                    .defs(inst)
                    .for_each(|it| definitions[it] = Some(Definition::Inst(block, *inst)));
            }
            let moves = after.insts.iter().filter(|it| matches!(it.op, Op::Copy | Op::TestBit(_)));
            for (to, from) in moves.flat_map(|inst| spilled.defs(inst).zip(spilled.uses(inst))) {
                if is_new(to) && originals[to] == to {
                    originals[to] = originals[from];
                }
            }
        }
        // A home that is only ever given constants belongs to the parameter that it is passed to.
        for jump in flow.loops.order().iter().map(|&block| spilled.terminator(block)) {
            let Op::Jump(target) = jump.op else { continue };
            for (arg, &param) in spilled.args(jump).iter().zip(&constrained.blocks[target].params) {
                if let Some(arg) = arg.value().filter(|&arg| is_new(originals[arg])) {
                    originals[arg] = param;
                }
            }
        }
        Self { originals, definitions }
    }

    pub fn before_spilling(&self, value: Value) -> Value {
        self.originals[value]
    }

    pub fn definition(&self, value: Value) -> Option<Definition> {
        *self.definitions.get(value)?
    }

    /// The author's name for the value, or for the one that it is a copy of.
    pub fn name<'a>(&self, function: &'a Function, value: Value) -> Option<&'a str> {
        function.value_names.get(value).or_else(|| match self.definition(value)? {
            Definition::Inst(_, inst) if inst.op == Op::Copy => {
                function.value_names.get(function.uses(&inst).next()?)
            }
            _ => None,
        })
    }

    /// The name, or else a number.
    pub fn label(&self, function: &Function, value: Value) -> String {
        self.name(function, value).map_or_else(|| format!("%{}", value.index()), String::from)
    }
}
