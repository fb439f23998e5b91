//! Loops. A header gets a phi for each slot of each variable that the outline says the loop may write.

use sassafras_ir::limits::MAX_LOOP_DEPTH;
use sassafras_ir::{Block, Hint, Source};
use spirv::LoopControl;

use super::OpenLoop;
use crate::error::{Result, ensure, invalid, too_large};
use crate::limits::BULKY;
use crate::module::{Effect, Inst};
use crate::slots::Held;
use crate::translator::Translator;
use crate::values::Def;

impl Translator<'_> {
    /// Starts the loop that the block at `index` heads. Its phis have their values from outside.
    pub(super) fn open_loop(&mut self, index: usize, labels: [u32; 2], control: u32) -> Result<()> {
        let module = self.module;
        let label = module.binary.inst(module.outline.blocks[index].start)?;
        if self.flow.loops.len() >= MAX_LOOP_DEPTH as usize {
            return Err(label.blame(too_large!("loops nest more than {MAX_LOOP_DEPTH} deep")));
        }
        let function = self.flow.frame().function;
        let [merge, continue_at] = labels.map(|label| module.outline.block(function, label));
        let blocks = [index, continue_at?, merge?];

        let builder = &mut self.emit.builder;
        let header = builder.new_block();
        let join = self.slots.begin_loop(header, builder.current_block(), builder.pos);
        builder.switch_to(header);
        let first_slot = self.flow.loop_slots.len();
        self.for_each_phi(index, Self::loop_phi)?;
        self.add_slot_phis(blocks, join).map_err(|problem| label.blame(problem))?;
        self.flow.loops.push(OpenLoop {
            blocks,
            header,
            control,
            join,
            first_slot,
            has_back_edge: false,
        });
        Ok(())
    }

    fn loop_phi(&mut self, phi: &Inst) -> Result<()> {
        let id = phi.word(1)?;
        let (outside, start) = (self.value(id)?, self.values.scalars.len());
        self.budget.spend(BULKY * outside.len())?;
        for index in 0..outside.len() {
            let first = self.values[outside][index];
            let held = self.slots.phi(self.emit.type_of(first), [Held::Source(first); 2]);
            let scalar: Source = self.slots.resolve(held, &mut self.emit.builder);
            self.values.scalars.push(scalar);
        }
        let value = self.values.since(start, outside.ty);
        self.name_value(id, value);
        self.values.set(id, Def::Value(value))
    }

    fn add_slot_phis(&mut self, blocks: [usize; 3], join: usize) -> Result<()> {
        let outline = &self.module.outline;
        let [first, continue_at, end] = blocks.map(|block| outline.blocks[block].position);
        let outer_end =
            self.flow.own_loops().last().map(|outer| outline.blocks[outer.blocks[2]].position);
        ensure!(
            (first..end).contains(&continue_at)
                && outer_end.is_none_or(|outer_end| end < outer_end),
            "its loop is not structured"
        );
        for &block in &outline.order[first..end] {
            let effects = &outline.effects[outline.blocks[block as usize].effects.clone()];
            self.budget.spend(1 + effects.len() / 4)?;
            for effect in effects {
                let roots = match effect {
                    Effect::Write(root) => std::slice::from_ref(root),
                    &Effect::Call(callee) => &outline.functions[outline.function(callee)?].writes,
                };
                self.budget.spend(roots.len() / 4)?;
                roots.iter().try_for_each(|&root| self.add_variable_phis(root, join))?;
            }
        }
        Ok(())
    }

    fn add_variable_phis(&mut self, root: u32, join: usize) -> Result<()> {
        let Def::Pointer(_, pointer) = self.values.def(root) else { return Ok(()) };
        let mut slots = std::mem::take(&mut self.flow.loop_slots);
        let first = slots.len();
        self.claim_slots(pointer, join, &mut slots)?;
        for &slot in &slots[first..] {
            let phi = self.slots.phi(self.slots.ty(slot), [self.slots.held(slot); 2]);
            self.slots.write(slot, phi);
        }
        self.flow.loop_slots = slots;
        Ok(())
    }

    /// Ends the current block with the back edge to the block at `target`.
    pub(super) fn back_edge(&mut self, target: usize) -> Result<()> {
        let outline = &self.module.outline;
        let is_expected = |open: &OpenLoop| open.blocks[0] == target && !open.has_back_edge;
        if !self.flow.own_loops().last().is_some_and(is_expected) {
            let label = outline.blocks[target].label;
            return Err(invalid!("the branch back to %{label} is not the one back edge of a loop"));
        }
        let open = self.flow.loops.last_mut().expect("it was just seen");
        open.has_back_edge = true;
        let (join, first_slot) = (open.join, open.first_slot);
        let mut phis = self.slots.close_loop(join, self.emit.builder.current_block());
        let label = outline.blocks[self.flow.frame().block].label;
        self.for_each_phi(target, |this, phi| {
            let pair = phi.rest(2).as_chunks().0.iter().find(|&&[_, parent]| parent == label);
            let &[operand, _] =
                pair.ok_or_else(|| invalid!("it has no operand for the parent %{label}"))?;
            let value = this.value(operand)?;
            this.expect_alike(value.ty, this.values.ty(phi.word(0)?)?)?;
            for (&scalar, phi) in this.values[value].iter().zip(&mut phis) {
                this.slots.set_back_argument(phi, Held::Source(scalar));
            }
            Ok(())
        })?;
        for (&slot, phi) in self.flow.loop_slots[first_slot..].iter().zip(phis) {
            self.slots.set_back_argument(phi, self.slots.held(slot));
        }
        self.flow.cursor = None;
        Ok(())
    }

    /// Ends the loop whose merge block is at this position of the order. Gives its header if it loops.
    pub(super) fn close_loop(&mut self, position: usize) -> Option<Block> {
        let ends_here =
            |open: &OpenLoop| self.module.outline.blocks[open.blocks[2]].position == position;
        if !self.flow.own_loops().last().is_some_and(ends_here) {
            return None;
        }
        let open = self.flow.loops.pop().expect("it was just seen");
        self.flow.loop_slots.truncate(open.first_slot);
        if !open.has_back_edge {
            return None;
        }
        let [first, continue_at, _] = open.blocks;
        let continue_at = self.flow.visits[continue_at].join.filter(|_| continue_at != first);
        let control = LoopControl::from_bits_truncate(open.control);
        let hints =
            [(LoopControl::UNROLL, Hint::Unroll), (LoopControl::DONT_UNROLL, Hint::DontUnroll)];
        let header = &mut self.shader().function.blocks[open.header];
        header.continue_at = continue_at;
        header.hint =
            hints.into_iter().find(|&(flag, _)| control.contains(flag)).map(|(_, hint)| hint);
        Some(open.header)
    }

    /// Gives a loop that no lane leaves by its merge block a merge point that nothing reaches. Then
    /// the blocks on the way to a return still run with only the lanes of one iteration.
    pub(super) fn merge_nowhere(&mut self, header: Block) {
        let nowhere = self.emit.builder.new_block();
        self.shader().function.blocks[header].merge = Some(nowhere);
        self.emit.builder.switch_to(nowhere);
        self.exit();
    }
}
