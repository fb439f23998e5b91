//! Sets reuse flags, which spare the next instruction a read of the register file.
//!
//! The cache does not see writes. So a flag is set only where the very next instruction reads the
//! same register through the same slot, for the same lanes, and nothing has written it between.

use sassafras_isa::{Guard, Instruction, Operand, Slot};

use crate::graph::Graph;

/// Runs on code that has its timing.
pub fn set_reuse_flags(code: &mut [Instruction]) {
    let graph = Graph::new(code);
    for at in 1..code.len() {
        let [first, second] = &mut code[at - 1..=at] else {
            unreachable!("the range has two instructions")
        };
        let runs_on =
            first.control.keep_warp && second.control.wait_mask == 0 && !graph.is_target(at);
        if !runs_on || first.guard != Guard::ALWAYS || second.guard != Guard::ALWAYS {
            continue;
        }
        for source in 0..first.sources.len() {
            let operand = first.sources[source].operand;
            let Operand::Reg(reg) = operand else { continue };
            let mut same_register = (0..second.sources.len())
                .filter(|&other| !reg.is_zero() && second.sources[other].operand == operand);
            let is_read_again = same_register.any(|other| {
                cached_in(first, source).is_some_and(|slot| cached_in(second, other) == Some(slot))
            });
            let is_written = || {
                first.writes().any(|write| {
                    write.reg.file == reg.file
                        && reg.index.wrapping_sub(write.reg.index) < write.count
                })
            };
            first.sources[source].reuse = is_read_again
                && !is_written()
                && first.pipe() == second.pipe()
                && !first.is_uniform();
        }
    }
}

/// The cache slot of a source that is one register.
fn cached_in(instruction: &Instruction, source: usize) -> Option<u8> {
    instruction.reuse_slot(source).filter(|_| instruction.width(Slot::Source(source as u8)) == 1)
}
