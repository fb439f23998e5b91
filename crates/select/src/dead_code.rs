//! Removes the machine instructions and block parameters that no effect depends on.
//!
//! Selection rules fold an operand's definition into its user and leave the definition for this pass.

use sassafras_ir::analysis::Cfg;
use sassafras_ir::{Block, Function, IdSet, IdVec, Inst, Op, Value};
use sassafras_isa::Opcode;

#[derive(Clone, Copy)]
enum Definition {
    None,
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

fn live_values(function: &Function, cfg: &Cfg, mut pending: Vec<Value>) -> IdSet<Value> {
    let mut definitions: IdVec<Value, Definition> =
        IdVec::filled(function.values.len(), Definition::None);

    for (block, data) in function.blocks.iter() {
        (0..)
            .zip(&data.params)
            .for_each(|(at, &param)| definitions[param] = Definition::Param(block, at));
        for (at, inst) in (0..).zip(&data.insts) {
            if is_removable(function, inst) {
                function
                    .defs(inst)
                    .for_each(|value| definitions[value] = Definition::Inst(block, at));
            } else if !matches!(inst.op, Op::Jump(_)) {
                pending.extend(function.uses(inst));
            }
        }
    }
    let mut live = IdSet::default();
    while let Some(value) = pending.pop() {
        match definitions[value] {
            _ if !live.insert(value) => {}
            Definition::None => {}
            Definition::Inst(block, at) => {
                pending.extend(function.uses(&function.blocks[block].insts[at as usize]))
            }
            Definition::Param(block, at) => {
                let jumps = cfg.predecessors(block).iter().map(|&from| function.terminator(from));
                pending.extend(jumps.filter_map(|jump| function.args(jump)[at as usize].value()));
            }
        }
    }
    live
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
