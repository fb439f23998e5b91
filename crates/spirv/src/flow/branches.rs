//! The ends of blocks that lead to other blocks.

use sassafras_ir::{Bits, Hint, Source, Type};
use spirv::{Op, SelectionControl};

use crate::Stage;
use crate::emit::{calc, defined};
use crate::error::{Result, ensure};
use crate::module::{Inst, Merge};
use crate::translator::Translator;
use crate::values::Def;

/// The most cases that are tested one after another. More are halved.
const CHAINED_CASES: usize = 4;

impl Translator<'_> {
    /// Ends the current block with an edge to the block with this label.
    pub fn leave_to(&mut self, label: u32) -> Result<()> {
        let (outline, frame) = (&self.module.outline, self.flow.frame());
        let target = outline.block(frame.function, label)?;
        if outline.blocks[target].position <= outline.blocks[frame.block].position {
            return self.back_edge(target);
        }
        self.flow.visits[target].edges = self.add_edge(self.flow.visits[target].edges, Def::None);
        Ok(())
    }

    pub fn branch(&mut self, inst: &Inst) -> Result<()> {
        let [condition, then, otherwise] = inst.first()?;
        let condition = self.typed(condition, Type::Bool)?;
        if condition.constant().is_some() || then == otherwise {
            return self.leave_to(if condition.constant() == Some(0) { otherwise } else { then });
        }
        self.declare_selection()?;
        if let [first, second] = *inst.rest(3)
            && (first, second) != (0, 0)
        {
            self.emit.builder.set_weights(first, second);
        }
        for (arm, label) in self.emit.fork(condition).into_iter().zip([then, otherwise]) {
            self.emit.builder.switch_to(arm);
            self.leave_to(label)?;
        }
        Ok(())
    }

    /// Passes on what the current block's `OpSelectionMerge` says, unless its branch ends a loop's header.
    fn declare_selection(&mut self) -> Result<()> {
        let (outline, header) = (&self.module.outline, self.emit.builder.current_block());
        let heads_loop = self.flow.loops.last().is_some_and(|open| open.header == header);
        let frame = self.flow.frame();
        if let (Some(Merge::Selection { merge, control }), false) =
            (outline.blocks[frame.block].merge, heads_loop)
        {
            let merge = outline.block(frame.function, merge)?;
            self.flow.visits[merge].header = Some(header);
            let control = SelectionControl::from_bits_truncate(control);
            if control.contains(SelectionControl::FLATTEN) {
                self.emit.builder.set_hint(header, Hint::Flatten);
            } else if control.contains(SelectionControl::DONT_FLATTEN) {
                self.emit.builder.set_hint(header, Hint::DontFlatten);
            }
        }
        Ok(())
    }

    pub fn switch(&mut self, inst: &Inst) -> Result<()> {
        let [id, default] = inst.first()?;
        let (selector, mask) = (defined(self.scalar(id)?), self.scalar_type(id)?.mask());
        let cases = inst.rest(2).chunks_exact(self.module.outline.case_words(id));
        ensure!(cases.remainder().is_empty(), "its last case is not whole");
        self.budget.spend(cases.len())?;
        let case = |words: &[u32]| match *words {
            [low, high, label] => (u64::from(low) | u64::from(high) << 32, label),
            _ => (words[0].into(), words[1]),
        };
        let cases = cases.map(case).map(|(bits, label)| (bits & mask, label));
        let mut cases: Vec<(u64, u32)> = cases.filter(|&(_, label)| label != default).collect();
        if selector.constant().is_some() || cases.is_empty() {
            let taken = cases.iter().find(|&&(bits, _)| selector.constant() == Some(bits));
            return self.leave_to(taken.map_or(default, |&(_, label)| label));
        }
        cases.sort_unstable();
        self.declare_selection()?;
        self.search(selector, &cases, default)
    }

    /// Branches to the case that equals the selector, by bisection.
    fn search(&mut self, selector: Source, cases: &[(u64, u32)], default: u32) -> Result<()> {
        let ty = self.emit.type_of(selector);
        if cases.len() > CHAINED_CASES {
            let (low, high) = cases.split_at(cases.len() / 2);
            let is_low = calc!(self.emit, ULt(selector, { Source::Const(ty, Bits(high[0].0)) }));
            for (arm, cases) in self.emit.fork(is_low).into_iter().zip([low, high]) {
                self.emit.builder.switch_to(arm);
                self.search(selector, cases, default)?;
            }
            return Ok(());
        }
        for run in cases.chunk_by(|a, b| a.1 == b.1) {
            let matches = run.iter().fold(Source::from(false), |any, &(bits, _)| {
                calc!(self.emit, Or(any, IEq(selector, { Source::Const(ty, Bits(bits)) })))
            });
            let [then, otherwise] = self.emit.fork(matches);
            self.emit.builder.switch_to(then);
            self.leave_to(run[0].1)?;
            self.emit.builder.switch_to(otherwise);
        }
        self.leave_to(default)
    }

    /// Translates a terminator that ends the invocation from any function.
    pub fn stop(&mut self, op: Op) -> Result<()> {
        if op == Op::Unreachable {
            self.exit();
        } else {
            self.require_stage(Stage::Fragment)?;
            self.emit.builder.discard();
        }
        self.flow.cursor = None;
        Ok(())
    }
}
