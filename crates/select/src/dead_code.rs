//! Removes the machine instructions and block parameters that no effect depends on.
//!
//! Selection rules fold an operand's definition into its user and leave the definition for this pass.

use sassafras_ir::analysis::Cfg;
use sassafras_ir::{Block, Function, IdSet, IdVec, Inst, Op, Value};
use sassafras_isa::Opcode;

#[derive(Clone, Copy)]
enum Definition {
    Inst(Block, u32),
    Param(Block, u32),
}

/// The instructions that define the values in `kept` stay.
pub(crate) fn remove_dead_code(function: &mut Function, cfg: &Cfg, kept: Vec<Value>) {
    let live = live_values(function, cfg, kept);
    for block in function.blocks.ids() {
        let mut insts = std::mem::take(&mut function.blocks[block].insts);
        insts.retain(|inst| {
            !is_removable(function, inst) || function.defs(inst).any(|value| live.contains(value))
        });
        if let Some(jump) = insts.last_mut()
            && let Op::Jump(target) = jump.op
            && !function.blocks[target].params.iter().all(|&param| live.contains(param))
        {
            let pairs = function.blocks[target].params.iter().zip(function.args(jump));
            let args: Vec<_> =
                pairs.filter(|(param, _)| live.contains(**param)).map(|(_, arg)| *arg).collect();
            *jump = function.inst(jump.op, &[], &args, jump.pos);
        }
        function.blocks[block].insts = insts;
    }
    function
        .blocks
        .values_mut()
        .for_each(|block| block.params.retain(|&param| live.contains(param)));
}

/// One backward walk meets nearly every value after all its uses, and reads memory in order. Loops
/// leave the rest.
fn live_values(function: &Function, cfg: &Cfg, kept: Vec<Value>) -> IdSet<Value> {
    let mut marker = Marker {
        function,
        cfg,
        live: IdSet::default(),
        passed: IdVec::filled(function.values.len(), None),
        pending: Vec::new(),
    };
    kept.into_iter().for_each(|value| marker.mark(value));
    for (block, data) in function.blocks.iter().rev() {
        for (at, inst) in data.insts.iter().enumerate().rev() {
            if is_removable(function, inst) {
                let definition = Definition::Inst(block, at as u32);
                function.defs(inst).for_each(|value| marker.pass(value, definition));
            } else if !matches!(inst.op, Op::Jump(_)) {
                function.uses(inst).for_each(|value| marker.mark(value));
            }
        }
        for (at, &param) in (0..).zip(&data.params) {
            marker.pass(param, Definition::Param(block, at));
        }
    }
    while let Some(definition) = marker.pending.pop() {
        marker.mark_sources(definition);
    }
    marker.live
}

struct Marker<'a> {
    function: &'a Function,
    cfg: &'a Cfg,
    live: IdSet<Value>,
    /// The definitions of the values that were not live when the walk passed them.
    passed: IdVec<Value, Option<Definition>>,
    /// Those of them that are now.
    pending: Vec<Definition>,
}

impl Marker<'_> {
    fn mark(&mut self, value: Value) {
        if self.live.insert(value) {
            self.pending.extend(self.passed[value]);
        }
    }

    fn pass(&mut self, value: Value, definition: Definition) {
        if self.live.contains(value) {
            self.mark_sources(definition);
        } else {
            self.passed[value] = Some(definition);
        }
    }

    fn mark_sources(&mut self, definition: Definition) {
        let (function, cfg) = (self.function, self.cfg);
        match definition {
            Definition::Inst(block, at) => {
                let inst = &function.blocks[block].insts[at as usize];
                function.uses(inst).for_each(|value| self.mark(value));
            }
            Definition::Param(block, at) => {
                let jumps = cfg.predecessors(block).iter().map(|&from| function.terminator(from));
                let args = jumps.filter_map(|jump| function.args(jump)[at as usize].value());
                args.for_each(|value| self.mark(value));
            }
        }
    }
}

/// Whether the instruction does nothing but define values. One that is not listed stays.
fn is_removable(function: &Function, inst: &Inst) -> bool {
    use Opcode::*;
    let only_computes = match inst.op {
        Op::Machine(opcode, _) => {
            matches!(opcode, Sel | Iadd3 | Imad | Lea | Iabs | Imnmx | Vimnmx | Isetp | Idp)
                || matches!(opcode, Lop3 | Plop3 | Shf | Prmt | Popc | Flo | Brev | Bmsk | Sgxt)
                || matches!(
                    opcode,
                    Fadd | Fmul | Ffma | Fmnmx | Fsel | Fset | Fsetp | Fswzadd | Mufu
                )
                || matches!(opcode, Hadd2 | Hmul2 | Hfma2 | Hmnmx2 | Hsetp2)
                || matches!(opcode, Dadd | Dmul | Dfma | Dsetp)
                || matches!(opcode, Frnd | F2i | I2f | I2fp | F2f | F2fp)
                || matches!(opcode, S2r | R2ur | Vote | Shfl | Ldc | Ldg | Lds | Ldl)
                || matches!(opcode, Ald | Ipa | Pixld | Tex | Tld | Tld4 | Txd | Tmml | Txq | Suld)
        }
        op => op == Op::Copy,
    };
    only_computes && function.defs(inst).next().is_some()
}
