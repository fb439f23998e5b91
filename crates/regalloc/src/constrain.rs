//! Makes the copies without which some operand constraints could not hold.
//!
//! Ensures: every component of a vector, and every fixed or tied source, is a value. No value fills
//! two such slots of one instruction. A source that shares its register with a result dies there.
//!
//! No liveness is needed: a copy whose source dies costs no pressure, and assignment removes it.

use sassafras_ir::{Constraint, Function, Inst, Op, Operand, Source, Type};
use sassafras_sm::RegFile;

use crate::demand::is_pinned;
use crate::insert::insert_all;

/// Runs on selected IR, which stays in SSA form.
pub fn constrain(function: &mut Function) {
    let (mut copies, mut originals) = (Vec::new(), Vec::new());
    for block in function.blocks.ids() {
        let mut insts = std::mem::take(&mut function.blocks[block].insts);
        for (index, inst) in insts.iter().enumerate() {
            if !matches!(inst.op, Op::Jump(_)) {
                originals.clear();
                originals.extend_from_slice(function.sources(inst));
                copy_sources(function, inst, &originals, |copy| copies.push((index as u32, copy)));
            }
        }
        insert_all(&mut insts, &mut copies);
        function.blocks[block].insts = insts;
    }
}

fn copy_sources(
    function: &mut Function,
    inst: &Inst,
    originals: &[Operand],
    mut add: impl FnMut(Inst),
) {
    let first = inst.source_range().start;
    let mut leader = 0;
    for (at, operand) in originals.iter().enumerate() {
        if operand.width > 0 {
            leader = at;
        }
        if !is_pinned(operand) && operand.constraint != Constraint::Apart {
            continue;
        }
        let is_fixed_scalar =
            operand.width == 1 && matches!(operand.constraint, Constraint::Fixed(_));
        if let Some(twin) =
            originals[..at].iter().position(|other| is_fixed_scalar && other == operand)
        {
            function.operands[first + at] = function.operands[first + twin];
        } else if needs_copy(function, inst, at, originals[leader].constraint) {
            let file =
                file_for(function, inst, &originals[leader..][..originals[leader].width.into()]);
            let copy = function.values.push(Type::Reg(file));
            add(function.copy(copy, operand.source, inst.pos));
            function.operands[first + at].source = copy.into();
        }
    }
}

fn needs_copy(function: &Function, inst: &Inst, at: usize, constraint: Constraint) -> bool {
    let sources = function.sources(inst);
    let source = sources[at].source;
    match constraint {
        _ if source.value().is_none() => constraint != Constraint::Apart || is_pinned(&sources[at]),
        _ if must_die(function, inst, constraint) => true,
        Constraint::Apart => sources.iter().filter(|other| other.source == source).count() > 1,
        _ => sources[..at].iter().any(|other| is_pinned(other) && other.source == source),
    }
}

/// Whether a result may be given the registers of a source with this constraint, whatever else is live.
pub(crate) fn must_die(function: &Function, inst: &Inst, constraint: Constraint) -> bool {
    let is_fixed = |operand: &Operand| matches!(operand.constraint, Constraint::Fixed(_));
    match constraint {
        Constraint::Tied(_) => true,
        Constraint::Fixed(_) => {
            matches!(inst.op, Op::Call(_)) || function.results(inst).iter().any(is_fixed)
        }
        _ => false,
    }
}

/// The file that a vector, or a constrained scalar, is read from.
fn file_for(function: &Function, inst: &Inst, vector: &[Operand]) -> RegFile {
    let witnesses = match vector[0].constraint {
        Constraint::Tied(result) => &function.results(inst)[result.into()..][..1],
        _ => vector,
    };
    let file = witnesses.iter().find_map(|operand| match operand.source {
        Source::Value(value) => Some(function.file(value)),
        _ => None,
    });
    file.unwrap_or(RegFile::R)
}
