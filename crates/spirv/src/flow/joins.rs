//! The start of a block: its edges meet, and its phis get their values.

use sassafras_ir::Block;

use super::Visit;
use crate::error::{Result, ensure};
use crate::module::{Inst, Merge};
use crate::slots::Held;
use crate::translator::Translator;
use crate::types::TypeId;
use crate::values::{Def, Val};

impl<'a> Translator<'a> {
    /// Starts the block at this position of the outline, unless no edge leads to it.
    pub(super) fn enter_block(&mut self, index: usize) -> Result<()> {
        let (module, visit) = (self.module, std::mem::take(&mut self.flow.visits[index]));
        let block = &module.outline.blocks[index];
        let label = module.binary.inst(block.start)?;
        let blame = |problem| label.blame(problem);
        self.budget.spend(1).map_err(blame)?;
        let left_loop = self.close_loop(block.position);
        self.flow.gather(visit.edges);
        if self.flow.incoming.is_empty() {
            left_loop.into_iter().for_each(|header| self.merge_nowhere(header));
            return Ok(());
        }
        self.trace(&label);
        let join = self.join(left_loop.is_some()).map_err(blame)?;
        self.flow.visits[index] = Visit { join, ..Visit::default() };
        if let Some((header, join)) = left_loop.or(visit.header).zip(join) {
            self.shader().function.blocks[header].merge = Some(join);
        }
        self.for_each_phi(index, |this, phi| this.phi(phi, join))?;
        if let Some(Merge::Loop { merge, continue_at, control }) = block.merge {
            self.open_loop(index, [merge, continue_at], control)?;
        }
        self.emit.builder.pos = None;
        self.flow.cursor = Some(label.next());
        Ok(())
    }

    /// Goes on after the gathered edges. Gives the new block, if they need one or it is `forced`.
    pub(super) fn join(&mut self, forced: bool) -> Result<Option<Block>> {
        let (builder, incoming) = (&mut self.emit.builder, &self.flow.incoming);
        if let ([edge], false) = (&incoming[..], forced) {
            builder.switch_to(edge.from);
            return self.slots.switch_to(edge.state, &mut self.budget).map(|()| None);
        }
        let block = builder.new_block();
        builder.switch_to(block);
        self.slots.begin_join(block, incoming.iter().map(|edge| edge.from), builder.pos);
        self.slots.merge_states(incoming.iter().map(|edge| edge.state), &mut self.budget)?;
        Ok(Some(block))
    }

    pub(super) fn for_each_phi(
        &mut self,
        block: usize,
        mut each: impl FnMut(&mut Self, &Inst<'a>) -> Result<()>,
    ) -> Result<()> {
        let module = self.module;
        for &at in &module.outline.phis[module.outline.blocks[block].phis.clone()] {
            let phi = module.binary.inst(at)?;
            let done = self.budget.spend(phi.words.len() / 2).and_then(|()| each(self, &phi));
            done.map_err(|problem| phi.blame(problem))?;
        }
        Ok(())
    }

    fn phi(&mut self, phi: &Inst, join: Option<Block>) -> Result<()> {
        let [ty, id] = phi.first()?;
        let (ty, pairs) = (self.values.ty(ty)?, phi.rest(2).as_chunks().0);
        for &[operand, parent] in pairs {
            *self.flow.phi_operands.entry(parent)? = operand;
        }
        self.flow.operands.clear();
        for index in 0..self.flow.incoming.len() {
            let edge = self.flow.incoming[index];
            let operand = self.flow.phi_operands.get(edge.label);
            ensure!(operand != 0, "it has no operand for the parent %{}", edge.label);
            // A pointer becomes a value at the end of its edge.
            self.emit.builder.switch_to(edge.from);
            let value = self.value(operand)?;
            self.flow.operands.push(value);
        }
        for &[_, parent] in pairs {
            *self.flow.phi_operands.entry(parent)? = 0;
        }
        join.into_iter().for_each(|join| self.emit.builder.switch_to(join));
        let value = self.merge_operands(ty)?;
        self.name_value(id, value);
        self.values.set(id, Def::Value(value))
    }

    /// The value that is each of [`super::Flow::operands`] along its edge of the newest join.
    pub(super) fn merge_operands(&mut self, ty: TypeId) -> Result<Val> {
        for index in 0..self.flow.operands.len() {
            self.expect_alike(self.flow.operands[index].ty, ty)?;
        }
        let (start, operands) = (self.values.scalars.len(), &self.flow.operands);
        let leaves = self.types.leaves(ty)?;
        self.budget.spend(leaves.len() * operands.len())?;
        for (index, leaf) in leaves.iter().enumerate() {
            let args = operands.iter().map(|&value| Held::Source(self.values[value][index]));
            let merged = self.slots.merge(leaf.ir(), args);
            let merged = self.slots.resolve(merged, &mut self.emit.builder);
            self.values.scalars.push(merged);
        }
        self.check_size().map(|()| self.values.since(start, ty))
    }
}
