//! Tells the user where general registers are scarcest, and what holds them there.

use std::collections::BTreeSet;

use sassafras_ir::{Function, Problem, Value};
use sassafras_sm::{RESERVED_GPRS, RegFile};

use crate::Analyses;
use crate::budget::Registers;

const MAX_NAMES: usize = 32;

/// The error for a function that would have to spill, but may not.
pub(crate) fn spills_denied(
    function: &Function,
    analyses: &Analyses,
    registers: &Registers,
) -> Problem {
    let peak = analyses.pressure[RegFile::R];
    let mut order = analyses.flow.loops.order().iter().copied();
    let block = order
        .find(|&block| analyses.block_pressure[block][RegFile::R] == peak)
        .expect("some block has the peak");
    let insts = &function.blocks[block].insts;
    let at = analyses
        .points(block)
        .skip(1)
        .position(|point| analyses.profile[point as usize] == peak)
        .unwrap_or(0);

    let mut live: BTreeSet<Value> = analyses.liveness.live_out(function, block).collect();
    for inst in insts[at..].iter().rev() {
        function.defs(inst).for_each(|value| _ = live.remove(&value));
        live.extend(function.uses(inst));
    }
    live.retain(|&value| function.file(value) == RegFile::R);
    let mut names: Vec<String> = Vec::new();
    let mut listed = 0;
    for &value in
        live.iter().filter(|&&value| function.value_names.get(value).is_some()).take(MAX_NAMES)
    {
        let name = function.value_names.quote(value);
        names.extend((!names.contains(&name)).then_some(name));
        listed += 1;
    }
    names.extend((live.len() > listed).then(|| {
        format!("{} {}", live.len() - listed, if listed > 0 { "more" } else { "unnamed" })
    }));

    let limit = registers.limit(RegFile::R);
    let budget = registers.end(RegFile::R) + RESERVED_GPRS;
    let message = format!(
        "spills are denied, but {peak} registers are needed here and the budget leaves {limit}; live are {}",
        names.join(", ")
    );
    Problem::limit(insts[at].pos, message)
        .with_help(format!("a budget of {} would do", budget + peak - limit))
}
