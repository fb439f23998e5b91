//! Statements: definitions, effects, `Set` and `Repeat`.

use super::{Reader, check_length};
use crate::ron::Parsed;
use crate::ron::node::{Node, quote};
use crate::ron::syntax::Kind;

impl<'a> Reader<'a, '_> {
    pub fn statement(&mut self, node: Node<'a>) -> Parsed<()> {
        match node.head() {
            "Set" => self.set(node)?,
            "Repeat" => self.repeat(node)?,
            "" => self.definition(node)?,
            head => {
                self.expression(node)?;
                if !self.stack.is_empty() && !matches!(head, "Atomic" | "Call" | "ImageAtomic") {
                    let problem = node.refuse("this result has no name, so nothing can use it");
                    return Err(problem.with_help(format!("write `(\"name\", {head}(...))`")));
                }
            }
        }
        self.stack.clear();
        Ok(())
    }

    fn definition(&mut self, node: Node<'a>) -> Parsed<()> {
        let ([names, expression], []) = node.record(["name", "value"], [])?;
        // An operation on bare literals stays an instruction, so that any IR can be written down.
        let has_names = expression.0.iter().any(|token| token.kind == Kind::String);
        let value = if let Ok(op) = expression.head().parse() {
            self.arith(expression, op, has_names)?;
            0..self.stack.len()
        } else if expression.head() == "Float" {
            self.with_float_mode(expression, has_names)?;
            0..self.stack.len()
        } else {
            self.value(expression)?
        };
        if names.kind() != Kind::List {
            return self.define(names, value);
        }
        let (count, length) = (names.items().count(), value.len());
        if count != length {
            return Err(names.refuse(format!("the names are {count}, but the components {length}")));
        }
        names.items().zip(value).try_for_each(|(name, at)| self.define(name, at..at + 1))
    }

    fn set(&mut self, node: Node<'a>) -> Parsed<()> {
        let [names, expression] = node.args(["name", "value"])?;
        let value = self.value(expression)?;
        let mut slots = Vec::new();
        for name in names.one_or_many() {
            let (binding, selection) = self.select(name)?;
            if binding.declared.is_some() || binding.block != self.builder.current_block() {
                let message = format!("{} is not defined in this block", quote(name.text()));
                let help = "`Set` changes only this block's names; copy the value to a new one";
                return Err(name.refuse(message).with_help(help));
            }
            let before = slots.len();
            let whole = name.text().split(['.', '[']).next().unwrap_or_default();
            slots.extend(selection.map(|slot| (slot, whole)));
            self.spend(name, slots.len() - before)?;
        }
        check_length(expression, &value, slots.len())?;
        for (index, (slot, name)) in slots.into_iter().enumerate() {
            let ty = self.builder.type_of(self.scope.slots[slot]);
            self.scope.slots[slot] = self.component(&value, index, ty)?;
            self.label(name, slot..slot + 1);
        }
        Ok(())
    }

    fn repeat(&mut self, node: Node<'a>) -> Parsed<()> {
        let [index, count, body] = node.args(["index", "count", "body"])?;
        let rounds = self.constant(count)? as u32;
        if rounds == 0 {
            return Err(count.refuse("`Repeat` needs at least one round"));
        }
        self.spend(count, rounds as usize)?;
        for round in 0..rounds {
            let mark = self.scope.mark();
            self.push(index, round);
            self.define(index, 0..1)?;
            self.stack.clear();
            body.list()?.try_for_each(|statement| self.statement(statement))?;
            self.scope.release(mark);
        }
        Ok(())
    }
}
