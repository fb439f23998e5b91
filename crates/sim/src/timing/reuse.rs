//! The operand reuse cache.
//!
//! A source with the reuse flag is kept for its slot and register bank until the next read there,
//! which takes the kept value if it names the same register. A write does not update the cache.

use sassafras_isa::Reg;
use sassafras_sm::RegFile;

use super::Issue;
use crate::FaultKind;
use crate::fault::{Checked, blame};
use crate::row::Lanes;

const SLOTS: usize = 3;
const BANKS: usize = 2;

#[derive(Clone, Copy, Debug)]
struct Entry {
    reg: Reg,
    /// The instruction that kept it.
    index: usize,
    /// The lanes that have written the register since.
    stale: Lanes,
}

#[derive(Clone, Debug, Default)]
pub struct Cache([Option<Entry>; SLOTS * BANKS]);

impl Cache {
    pub fn issue(&mut self, issue: &Issue) -> Checked {
        let sources = &issue.instruction.sources;
        if self.0.iter().all(Option::is_none) && sources.iter().all(|source| !source.reuse) {
            return Ok(());
        }
        if issue.lanes == 0 {
            // Operands are fetched whatever the guard says.
            for slot in (0..sources.len()).filter_map(|source| issue.instruction.reuse_slot(source))
            {
                self.0[usize::from(slot) * BANKS..][..BANKS].fill(None);
            }
        }
        for read in issue.footprint.reads.iter().filter(|read| read.reg.file == RegFile::R) {
            let (reg, source) = (read.reg, usize::from(read.slot));
            let Some(slot) = issue.instruction.reuse_slot(source) else { continue };
            let entry = &mut self.0[usize::from(slot) * BANKS + usize::from(reg.index) % BANKS];
            if let Some(kept) =
                entry.filter(|kept| kept.reg == reg && kept.stale & issue.lanes != 0)
            {
                let message = format!("{reg} was written after it was kept for reuse by");
                return blame(FaultKind::StaleReuse, kept.stale & issue.lanes, message, kept.index);
            }
            *entry = sources[source].reuse.then_some(Entry { reg, index: issue.index, stale: 0 });
        }
        for entry in self.0.iter_mut().flatten() {
            if issue.footprint.writes.iter().any(|write| write.reg == entry.reg) {
                entry.stale |= issue.lanes;
            }
        }
        Ok(())
    }

    pub fn merge(&mut self, other: &Self) {
        for (entry, added) in self.0.iter_mut().zip(other.0) {
            *entry = entry.or(added);
        }
    }
}
