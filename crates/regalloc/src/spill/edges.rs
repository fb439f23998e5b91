//! Makes each jump bring its target the values that the target expects in registers.
//!
//! Stores come before reloads, so pressure falls before it rises to that of the target's entry.
//!
//! Ensures: an argument is a constant, or in the file of its parameter.

use sassafras_ir::{Block, Op, Source, Type};

use super::Spiller;
use super::stores::Site;

impl Spiller<'_> {
    pub(super) fn couple_edge(&mut self, block: Block) {
        let jump = *self.function.terminator(block);
        let Op::Jump(target) = jump.op else { return };
        let end = self.function.blocks[block].insts.len() - 1;
        let site = Site::new(block, end);
        let resident = std::mem::take(&mut self.at_exit[block]);
        let live_in = self.analyses.liveness.live_in(target);
        let lives_on = |value| live_in.binary_search(&value).is_ok();
        let mut reloads = Vec::new();

        for (position, at) in jump.source_range().enumerate() {
            let Some(arg) = self.value_at(at) else { continue };
            let param = self.function.blocks[target].params[position];
            self.function.operands[at].source = match (self.is_ours(param), resident.find(arg)) {
                _ if self.analyses.dead_params.contains(param) => {
                    Source::Undef(Type::Reg(self.file))
                }
                (true, Some(_)) => arg.into(),
                (true, None) => {
                    let reloaded = self.function.values.push(Type::Reg(self.file));
                    self.restore(reloaded, arg, jump.pos, &mut reloads);
                    reloaded.into()
                }
                // A home that stays in use cannot be the parameter's too, and a store beats a copy of it.
                (false, Some(held))
                    if held.is_dirty || lives_on(arg) || self.homes.is_recomputed(arg) =>
                {
                    let copy = self.function.values.push(Type::Reg(self.homes.file()));
                    self.stores.add(arg, copy, site);
                    copy.into()
                }
                (false, _) => self.homes.stand_in(self.function, arg),
            };
        }

        let expected = std::mem::take(&mut self.at_entry[target]);
        for held in resident.iter().filter(|held| held.is_dirty && lives_on(held.value)) {
            if !expected.find(held.value).is_some_and(|there| there.is_dirty) {
                self.stores.departed(held.value, site);
            }
        }
        for held in expected
            .iter()
            .filter(|held| resident.find(held.value).is_none() && lives_on(held.value))
        {
            self.restore(held.value, held.value, jump.pos, &mut reloads);
        }
        self.at_entry[target] = expected;
        self.function.blocks[block].insts.splice(end..end, reloads);
    }
}
