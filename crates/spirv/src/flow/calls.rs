//! Calls, which are all inlined, and returns.

use sassafras_ir::Pos;
use spirv::Op;

use super::Frame;
use crate::error::{Result, ensure, invalid};
use crate::module::Inst;
use crate::translator::Translator;
use crate::values::Def;

impl Translator<'_> {
    pub fn call(&mut self, inst: &Inst) -> Result<()> {
        let outline = &self.module.outline;
        let callee = outline.function(inst.word(2)?)?;
        let params = &outline.params[outline.functions[callee].params.clone()];
        self.budget.spend(params.len())?;
        for (&param, &argument) in params.iter().zip(inst.rest(3)) {
            self.values.set(param, self.operand(argument)?)?;
        }
        self.enter_function(callee, Some((inst.at, self.emit.builder.pos)))
    }

    /// What an id stands for, if that can be passed on.
    pub fn operand(&self, id: u32) -> Result<Def> {
        match self.values.def(id) {
            def @ (Def::Value(_) | Def::Blank { .. } | Def::Pointer(..) | Def::Variable(_)) => {
                Ok(def)
            }
            _ => Err(invalid!("%{id} is not a value here")),
        }
    }

    pub(super) fn enter_function(
        &mut self,
        function: usize,
        call: Option<(u32, Option<Pos>)>,
    ) -> Result<()> {
        let outline = &self.module.outline.functions[function];
        ensure!(!outline.blocks.is_empty(), "the function has no body");
        let block = outline.blocks.start;
        self.flow.frames.push(Frame {
            function,
            order: outline.order.clone(),
            block,
            call,
            returns: None,
            returns_leave: None,
            returns_from_loop: false,
            outer_loops: self.flow.loops.len(),
            outer_slots: self.slots.live_count(),
        });
        self.flow.visits[block].edges = self.add_edge(None, Def::None);
        Ok(())
    }

    /// Translates `OpReturn` or `OpReturnValue`.
    pub fn leave_function(&mut self, inst: &Inst) -> Result<()> {
        if self.flow.frame().call.is_none() {
            self.exit();
            self.flow.cursor = None;
            return Ok(());
        }
        let result = match inst.op {
            Op::ReturnValue => Def::Value(self.value(inst.word(0)?)?),
            _ => Def::None,
        };
        let left = self.flow.own_loops().first().map(|outermost| outermost.header);
        let earlier = self.flow.frame().returns;
        let edge = self.add_edge(earlier, result);
        let frame = self.flow.frame();
        frame.returns_leave = left.filter(|_| earlier.is_none() || frame.returns_leave == left);
        frame.returns_from_loop |= left.is_some();
        frame.returns = edge;
        Ok(())
    }

    /// Goes on after the call whose blocks have all been translated, if it ever returns.
    pub(super) fn finish_function(&mut self) -> Result<()> {
        let frame = self.flow.frames.pop().expect("a function is being translated");
        self.slots.keep_live(frame.outer_slots);
        let Some((at, pos)) = frame.call.filter(|_| frame.returns.is_some()) else { return Ok(()) };
        let call = self.module.binary.inst(at)?;
        self.emit.builder.pos = pos;
        self.flow.cursor = Some(call.next());
        self.join_returns(&frame, &call).map_err(|problem| self.blame(&call, problem))
    }

    fn join_returns(&mut self, frame: &Frame, call: &Inst) -> Result<()> {
        self.flow.gather(frame.returns);
        let join = self.join(frame.returns_from_loop)?;
        // If every way to here is from inside one loop, nothing else says that this is outside it.
        if let Some(header) = frame.returns_leave {
            let merge = &mut self.shader().function.blocks[header].merge;
            *merge = merge.and(join);
        }
        let [ty, id] = call.first()?;
        let ty = self.values.ty(ty)?;
        self.flow.operands.clear();
        for edge in &self.flow.incoming {
            match edge.result {
                Def::Value(value) => self.flow.operands.push(value),
                _ => ensure!(self.types[ty].scalars == 0, "the function returns no value"),
            }
        }
        let value = self.merge_operands(ty)?;
        self.values.set(id, Def::Value(value))
    }
}
