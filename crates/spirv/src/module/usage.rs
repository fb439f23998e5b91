//! Carries what is known of parameters and global variables from callees to their callers.

use super::outline::Role;
use super::{Binary, Effect, Entry, Inst, Outline, Stored};
use crate::error::{Result, ensure};
use crate::limits::Budget;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Progress {
    Unseen,
    Active,
    Done,
}

impl Outline {
    /// Visits the functions that the entry point reaches, each after all that it calls.
    pub(super) fn follow_calls(
        &mut self,
        binary: &Binary,
        entry: &Entry,
        budget: &mut Budget,
    ) -> Result<()> {
        let main = self.function(entry.function).map_err(|problem| entry.inst.blame(problem))?;
        let mut progress = vec![Progress::Unseen; self.functions.len()];
        progress[main] = Progress::Active;
        let mut stack = vec![(main, self.functions[main].calls.clone())];
        while let Some((function, calls)) = stack.last_mut() {
            let Some(call) = calls.next() else {
                let function = *function;
                self.summarize(binary, function, budget)?;
                self.order_blocks(binary, function)?;
                progress[function] = Progress::Done;
                stack.pop();
                continue;
            };
            let call = binary.inst(self.calls[call])?;
            let callee = self.callee(&call, &progress).map_err(|problem| call.blame(problem))?;
            if progress[callee] == Progress::Unseen {
                progress[callee] = Progress::Active;
                stack.push((callee, self.functions[callee].calls.clone()));
            }
        }
        Ok(())
    }

    fn callee(&self, call: &Inst, progress: &[Progress]) -> Result<usize> {
        let callee = self.function(call.word(2)?)?;
        ensure!(progress[callee] != Progress::Active, "the call is recursive");
        let (given, wanted) = (call.rest(3).len(), self.functions[callee].params.len());
        ensure!(given == wanted, "it gives {given} arguments for {wanted} parameters");
        Ok(callee)
    }

    fn summarize(&mut self, binary: &Binary, function: usize, budget: &mut Budget) -> Result<()> {
        for index in self.functions[function].mentions.clone() {
            self.facts.entry(self.mentions[index])?.used = true;
        }
        for index in self.functions[function].calls.clone() {
            let call = binary.inst(self.calls[index])?;
            let params = self.functions[self.function(call.word(2)?)?].params.clone();
            for (param, &argument) in params.zip(call.rest(3)) {
                let Some(root) = self.root(argument) else { continue };
                let param = self.facts.get(self.params[param]);
                let root = self.facts.entry(root)?;
                root.indexed |= param.indexed;
                if param.stored != Stored::Nothing {
                    root.stored = Stored::Anything;
                }
            }
        }
        let mut writes = Vec::new();
        for block in &self.blocks[self.functions[function].blocks.clone()] {
            for &effect in &self.effects[block.effects.clone()] {
                match effect {
                    Effect::Write(root) if self.facts.get(root).role == Role::Global => {
                        writes.push(root);
                    }
                    Effect::Write(_) => {}
                    Effect::Call(callee) => {
                        let more = &self.functions[self.function(callee)?].writes;
                        budget.spend(more.len())?;
                        writes.extend(more);
                    }
                }
            }
        }
        writes.sort_unstable();
        writes.dedup();
        self.functions[function].writes = writes;
        Ok(())
    }
}
