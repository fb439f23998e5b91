//! Callees as `.func`, which ptxas keeps out of line, and their calls.
//!
//! Arguments are `.param` variables, and results are fields of one. A `.func` sees neither the kernel's
//! parameters nor its local memory, so those that it needs follow its own arguments.

use std::collections::BTreeSet;
use std::fmt::Write;

use sassafras_ir::{Access, Block, Inst, Op, Shader, Source, Space, Type};

use super::{Printer, Unprintable, letter, move_type, type_name};

/// An argument that the IR does not have.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Hidden {
    Param(u16),
    LocalStart,
}

/// What each function, or any that it calls, needs of the kernel's.
pub(super) fn hidden_arguments(shader: &Shader) -> Vec<Vec<Hidden>> {
    let mut all: Vec<Vec<Hidden>> = Vec::new();
    for function in shader.functions() {
        let mut own = BTreeSet::new();
        for inst in function.blocks.values().flat_map(|block| &block.insts) {
            match inst.op {
                Op::Param(index) => own.extend([Hidden::Param(index)]),
                Op::Load(Access { space: Space::Local, .. })
                | Op::Store(Access { space: Space::Local, .. }) => own.extend([Hidden::LocalStart]),
                Op::Call(callee) => own.extend(&all[usize::from(callee)]),
                _ => {}
            }
        }
        all.push(own.into_iter().collect());
    }
    all
}

/// The type of the `.param` that carries a value.
fn carrier(ty: Type) -> &'static str {
    if ty == Type::U64 { "b64" } else { "b32" }
}

/// Where each result lies, aligned to its size, and then the size of all.
fn result_offsets(types: impl Iterator<Item = Type>) -> (Vec<usize>, usize) {
    let mut end = 0_usize;
    let offsets = types.map(|ty| {
        let offset = end.next_multiple_of(4 * ty.words());
        end = offset + 4 * ty.words();
        offset
    });
    (offsets.collect(), end)
}

impl Printer<'_> {
    /// The definitions of the callees that the kernel reaches, which must have been printed.
    pub(super) fn callees(&mut self) -> Result<String, Unprintable> {
        let mut texts = Vec::new();
        for (position, callee) in self.shader.callees.iter().enumerate().rev() {
            let Some(starts_diverged) = self.called[position] else { continue };
            let own = callee.params().enumerate().map(|(at, ty)| (format!("$argument{at}"), ty));
            let hidden = self.hidden[position].iter().map(|&hidden| self.hidden_name(hidden));
            let params: Vec<_> = own
                .chain(hidden)
                .map(|(name, ty)| format!(".param .{} {name}", carrier(ty)))
                .collect();
            let results = match result_offsets(callee.results.iter().copied()).1 {
                0 => String::new(),
                bytes => format!("(.param .align 8 .b8 $results[{bytes}]) "),
            };
            self.text = format!("\n.func {results}$function{position}({})\n", params.join(", "));
            self.function = &callee.function;
            self.body(starts_diverged)?;
            texts.push(std::mem::take(&mut self.text));
        }
        Ok(texts.into_iter().rev().collect())
    }

    fn hidden_name(&self, hidden: Hidden) -> (String, Type) {
        match hidden {
            Hidden::Param(index) => {
                (format!("$param{index}"), self.shader.params[usize::from(index)].ty.value_type())
            }
            Hidden::LocalStart => ("$local".into(), Type::U32),
        }
    }

    pub(super) fn load_arguments(&mut self) {
        for (at, &param) in self.function.blocks[Block::ENTRY].params.iter().enumerate() {
            self.load_param(param.into(), &format!("$argument{at}"));
        }
    }

    pub(super) fn store_results(&mut self, ret: &Inst) {
        let results = self.function.args(ret).iter().map(|result| result.source);
        let (offsets, _) =
            result_offsets(results.clone().map(|result| self.function.type_of(result)));
        for (result, offset) in results.zip(offsets) {
            self.store_param(&format!("$results+{offset}"), result);
        }
    }

    pub(super) fn call(&mut self, inst: &Inst, callee: usize) {
        let (function, mut passed) = (self.function, Vec::new());
        self.text += "    {\n";
        for arg in function.args(inst) {
            let name = self.declare_passed(function.type_of(arg.source), &mut passed);
            self.store_param(&name, arg.source);
        }
        for &hidden in &self.hidden[callee] {
            let (own, ty) = self.hidden_name(hidden);
            let (name, carrier, letter) =
                (self.declare_passed(ty, &mut passed), carrier(ty), letter(ty));
            match hidden {
                Hidden::Param(_) => emit!(self, "ld.param.{carrier} %t{letter}0, [{own}]"),
                Hidden::LocalStart => self.start_of("local"),
            }
            emit!(self, "st.param.{carrier} [{name}], %t{letter}0");
        }
        let (offsets, bytes) =
            result_offsets(function.defs(inst).map(|value| function.values[value]));
        let returned = if bytes > 0 { "($returned), " } else { "" };
        if bytes > 0 {
            emit!(self, ".param .align 8 .b8 $returned[{bytes}]");
        }
        emit!(self, "call {returned}$function{callee}, ({})", passed.join(", "));
        for (result, offset) in function.defs(inst).zip(offsets) {
            self.load_param(result.into(), &format!("$returned+{offset}"));
        }
        self.text += "    }\n";
    }

    fn declare_passed(&mut self, ty: Type, passed: &mut Vec<String>) -> String {
        let name = format!("$passed{}", passed.len());
        emit!(self, ".param .{} {name}", carrier(ty));
        passed.push(name.clone());
        name
    }

    fn store_param(&mut self, place: &str, source: Source) {
        let (ty, name) = (self.function.type_of(source), self.name(source));
        if ty == Type::Bool {
            emit!(self, "selp.b32 %tr0, 1, 0, {name}");
            emit!(self, "st.param.b32 [{place}], %tr0");
        } else {
            emit!(self, "st.param.{} [{place}], {name}", move_type(ty));
        }
    }

    fn load_param(&mut self, to: Source, place: &str) {
        let (ty, name) = (self.function.type_of(to), self.name(to));
        if ty == Type::Bool {
            emit!(self, "ld.param.b32 %tr0, [{place}]");
            emit!(self, "setp.ne.b32 {name}, %tr0, 0");
        } else {
            emit!(self, "ld.param.{} {name}, [{place}]", type_name(ty));
        }
    }
}
