//! Makes each jump bring its target the values that the target expects in registers.
//!
//! Stores come before reloads, so pressure falls before it rises to that of the target's entry.
//!
//! Ensures: an argument is a constant, or in the file of its parameter.

use sassafras_ir::{Block, Op, Source, Type};

use super::Spiller;

impl Spiller<'_> {
    pub(super) fn couple_edge(&mut self, block: Block) {
        let jump = *self.function.terminator(block);
        let Op::Jump(target) = jump.op else { return };
        let resident = std::mem::take(&mut self.at_exit[block]);
        let is_resident = |value| resident.binary_search(&value).is_ok();
        let (mut stores, mut reloads) = (Vec::new(), Vec::new());

        for (position, at) in jump.source_range().enumerate() {
            let Some(arg) = self.value_at(at) else { continue };
            let param = self.function.blocks[target].params[position];
            self.function.operands[at].source = match (self.is_ours(param), is_resident(arg)) {
                _ if self.analyses.dead_params.contains(param) => {
                    Source::Undef(Type::Reg(self.file))
                }
                (true, true) => arg.into(),
                (false, true) if !self.homes.has_one(arg) => self
                    .homes
                    .copy_to_home_file(self.function, arg.into(), jump.pos, &mut stores)
                    .into(),
                (false, _) => self.homes.of(self.function, arg),
                (true, false) => {
                    let home = self.homes.of(self.function, arg);
                    let reloaded = self.function.values.push(Type::Reg(self.file));
                    reloads.push(self.function.copy(reloaded, home, jump.pos));
                    reloaded.into()
                }
            };
        }

        let live_in = self.analyses.liveness.live_in(target);
        for &value in &self.at_entry[target] {
            if !is_resident(value) && live_in.binary_search(&value).is_ok() {
                let home = self.homes.of(self.function, value);
                reloads.push(self.function.copy(value, home, jump.pos));
            }
        }
        let insts = &mut self.function.blocks[block].insts;
        insts.pop();
        insts.extend(stores.into_iter().chain(reloads).chain([jump]));
    }
}
