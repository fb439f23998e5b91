//! The names of values, and the selectors after them: `v.xy`, `w[t - 2]`, `w[0..4]`.
//!
//! A name stands for a run of slots, one for each component. It belongs to one block, and is in
//! scope in the blocks that this one dominates.

use std::collections::hash_map::Entry;
use std::fmt::Write;
use std::iter::Chain;
use std::ops::Range;

use arrayvec::{ArrayVec, IntoIter};
use rustc_hash::FxHashMap;

use super::{Reader, Span};
use crate::ron::Parsed;
use crate::ron::declarations::Declared;
use crate::ron::literal::parse_integer;
use crate::ron::node::{Node, optional_list, quote, unknown_name};
use crate::{Bits, Block, Op, Problem, Source, Type};

/// Each component gets a copy of its name, so a long one is cut short.
const MAX_LABEL_CHARS: usize = 64;

#[derive(Default)]
pub(super) struct Scope<'a> {
    bindings: FxHashMap<&'a str, Binding>,
    pub slots: Vec<Source>,
    /// The names that statements defined, oldest first.
    defined: Vec<&'a str>,
    /// Room to spell a component's name.
    label: String,
}

#[derive(Clone)]
pub(super) struct Binding {
    slots: Range<usize>,
    pub block: Block,
    pub declared: Option<Declared>,
    /// A parameter or an input whose slots are not filled yet.
    unread: bool,
    line: u32,
}

/// The slots that a name with its selector stands for.
pub(super) type Selection = Chain<Range<usize>, IntoIter<usize, 4>>;

impl Scope<'_> {
    pub fn mark(&self) -> (usize, usize) {
        (self.defined.len(), self.slots.len())
    }

    /// Forgets the names that were defined since `mark`.
    pub fn release(&mut self, (names, slots): (usize, usize)) {
        for name in self.defined.drain(names..) {
            self.bindings.remove(name);
        }
        self.slots.truncate(slots);
    }

    pub fn declared(&self, name: &str) -> Option<Declared> {
        self.bindings.get(name)?.declared
    }
}

impl<'a> Reader<'a, '_> {
    pub fn declare(&mut self, name: Node<'a>, declared: Declared) -> Parsed<()> {
        let start = self.scope.slots.len();
        let (source, length) = match declared {
            Declared::Variable(_, address) => (address.into(), 1),
            Declared::Read(op) => (Source::Undef(Type::U32), self.shape_read_by(op).1),
        };
        self.scope.slots.resize(start + length, source);
        self.bind(name, start, Some(declared))
    }

    /// The type and length of a parameter or an input.
    pub fn shape_read_by(&self, op: Op) -> (Type, usize) {
        let shader = &self.builder.shader;
        match op {
            Op::Param(index) => (shader.params[usize::from(index)].ty.value_type(), 1),
            Op::Input(index) => {
                let input = &shader.inputs[usize::from(index)];
                (input.ty, input.components.into())
            }
            _ => unreachable!("only parameters and inputs are read by name"),
        }
    }

    /// Gives `name` to the components in `value`.
    pub fn define(&mut self, name: Node<'a>, value: Span) -> Parsed<()> {
        self.spend(name, name.text().len())?;
        let start = self.scope.slots.len();
        let literal_type = self.common_type(value.clone());
        for at in value {
            let source = self.stack[at].source.map_or_else(|| self.typed(at, literal_type), Ok)?;
            self.scope.slots.push(source);
        }
        self.label(name.string()?, start..self.scope.slots.len());
        self.bind(name, start, None)?;
        self.scope.defined.push(name.text());
        Ok(())
    }

    fn bind(&mut self, name: Node<'a>, start: usize, declared: Option<Declared>) -> Parsed<()> {
        let block = self.builder.current_block();
        let binding = Binding {
            slots: start..self.scope.slots.len(),
            block,
            declared,
            unread: matches!(declared, Some(Declared::Read(_))),
            line: name.pos().map_or(0, |pos| pos.line.get()),
        };
        let mut entry = match self.scope.bindings.entry(name.text()) {
            Entry::Occupied(entry) => entry,
            Entry::Vacant(entry) => {
                entry.insert(binding);
                return Ok(());
            }
        };
        // `("n", Param("n"))` only says where the parameter is read.
        let (function, old) = (&self.builder.shader.function, entry.get_mut());
        let is_own_read = function.blocks[block].insts.last().is_some_and(|inst| {
            let results = function.results(inst).iter().map(|result| &result.source);
            old.declared == Some(Declared::Read(inst.op)) && results.eq(&self.scope.slots[start..])
        });
        if old.unread && is_own_read {
            *old = Binding { declared: old.declared, ..binding };
            return Ok(());
        }
        let message = format!("{} is also defined on line {}", quote(name.text()), old.line);
        let help = "choose another name; in the block that defines a name, `Set` can change it";
        Err(name.refuse(message).with_help(help))
    }

    /// Names the values in `slots` that have no name yet, for messages and dumps.
    pub fn label(&mut self, name: &str, slots: Range<usize>) {
        let names = &mut self.builder.shader.function.value_names;
        let Scope { slots: all, label, .. } = &mut self.scope;
        let name = name.char_indices().nth(MAX_LABEL_CHARS).map_or(name, |(end, _)| &name[..end]);
        for (index, source) in all[slots.clone()].iter().enumerate() {
            let Some(value) = source.value().filter(|&value| names.get(value).is_none()) else {
                continue;
            };
            label.clear();
            label.push_str(name);
            match slots.len() {
                1 => {}
                2..=4 => label.push_str([".x", ".y", ".z", ".w"][index]),
                _ => write!(label, "[{index}]").expect("a string takes any text"),
            }
            names.set(value, label);
        }
    }

    /// Finds what the string in `node` stands for. A whole name wins over one with a selector.
    pub fn select(&mut self, node: Node<'a>) -> Parsed<(Binding, Selection)> {
        let text = node.string()?;
        self.spend(node, text.len())?;
        let mut name = text;
        let mut found = self.scope.bindings.get(name);
        if found.is_none() {
            let split = if text.ends_with(']') { text.rfind('[') } else { text.rfind('.') };
            name = &text[..split.unwrap_or(text.len())];
            found = self.scope.bindings.get(name);
        }
        let binding = self.in_scope(node, name, found)?.clone();
        if let (true, Some(Declared::Read(op))) = (binding.unread, binding.declared) {
            self.read_in_prologue(node, name, op, binding.slots.clone())?;
        }
        let selection = self.selector(node, &text[name.len()..], binding.slots.clone())?;
        Ok((binding, selection))
    }

    fn in_scope<'b>(
        &self,
        node: Node,
        name: &str,
        found: Option<&'b Binding>,
    ) -> Parsed<&'b Binding> {
        let (flow, here) = (&self.layout.flow, self.builder.current_block());
        let is_available = |home| {
            home == here || !flow.cfg.is_reachable(here) || flow.dominators.dominates(home, here)
        };
        match found {
            Some(binding) if is_available(binding.block) => Ok(binding),
            _ => Err(self.out_of_scope(node, name)),
        }
    }

    fn out_of_scope(&self, node: Node, name: &str) -> Problem {
        let defined = self.layout.blocks.iter().flat_map(|(block, text)| {
            let statements = optional_list(text.body).into_iter().flatten();
            let targets = statements.filter(|node| node.is_tuple()).flat_map(|n| n.items().next());
            let params = text.params.iter().map(|&(name, ..)| name);
            params.chain(targets.flat_map(Node::one_or_many)).map(move |name| (block, name.text()))
        });
        let defined: Vec<_> = defined.collect();
        let Some(&(home, _)) = defined.iter().find(|(_, other)| *other == name) else {
            let mut known: Vec<_> = defined.iter().map(|&(_, name)| name).collect();
            known.extend(self.scope.bindings.keys());
            known.sort_unstable();
            known.dedup();
            return unknown_name(node.pos(), "value", name, known);
        };
        let (name, blocks) = (quote(name), &self.builder.shader.function.block_names);
        if home == self.builder.current_block() {
            return node.refuse(format!("{name} is used before its definition"));
        }
        let home = blocks.quote(home);
        node.refuse(format!(
            "{name} is defined in block {home}, which is not on every path to here"
        ))
        .with_help("pass it along as a block parameter")
    }

    fn read_in_prologue(
        &mut self,
        node: Node<'a>,
        name: &'a str,
        op: Op,
        slots: Range<usize>,
    ) -> Parsed<()> {
        let top = self.stack.len();
        self.emit(node, op, self.shape_read_by(op).0, slots.len())?;
        let block = self.builder.current_block();
        self.prologue.extend(self.builder.shader.function.blocks[block].insts.pop());
        self.scope
            .slots
            .splice(slots.clone(), self.stack.drain(top..).flat_map(|item| item.source));
        self.scope.bindings.entry(name).and_modify(|binding| binding.unread = false);
        self.label(name, slots);
        Ok(())
    }

    fn selector(&self, node: Node, selector: &str, slots: Range<usize>) -> Parsed<Selection> {
        let outside = || {
            let (text, length) = (quote(node.text()), slots.len());
            let plural = if length == 1 { "" } else { "s" };
            node.refuse(format!("{text} is out of range: the value has {length} component{plural}"))
        };
        let mut letters = ArrayVec::new();
        let mut run = slots.clone();
        if let Some(swizzle) = selector.strip_prefix('.') {
            let indices = swizzle.chars().map(|letter| "xyzwrgba".find(letter).map(|at| at % 4));
            if !(1..=4).contains(&swizzle.len()) || indices.clone().any(|index| index.is_none()) {
                return Err(node.refuse("after `.` come one to four of `xyzw` or `rgba`"));
            }
            letters.extend(indices.flatten().map(|index| slots.start + index));
            run = 0..0;
        } else if let Some(inside) = selector.strip_prefix('[').and_then(|s| s.strip_suffix(']')) {
            let (first, end) = inside.split_once("..").unzip();
            let first = self.index(node, first.unwrap_or(inside))?;
            let end = end.map_or(Ok(first.saturating_add(1)), |end| self.index(node, end))?;
            if first < 0 || first >= end || end > slots.len() as i128 {
                return Err(outside());
            }
            run = slots.start + first as usize..slots.start + end as usize;
        }
        if letters.iter().any(|slot| !slots.contains(slot)) {
            return Err(outside());
        }
        Ok(run.chain(letters))
    }

    /// Works out sums and differences of products, whose factors are numbers and named constants.
    fn index(&self, node: Node, text: &str) -> Parsed<i128> {
        let factor = |text: &str| {
            let text = text.trim();
            if let Some(number) = parse_integer(text) {
                return Ok(number);
            }
            let binding = self.in_scope(node, text, self.scope.bindings.get(text))?;
            match self.scope.slots[binding.slots.clone()] {
                [Source::Const(Type::U32, Bits(number))] => Ok(number.into()),
                _ => Err(node
                    .refuse(format!("the index {} is not a constant", quote(text)))
                    .with_help("an array in `local` memory can be indexed at run time")),
            }
        };
        let mut sum = 0i128;
        for run in text.split('+') {
            for (at, term) in run.split('-').enumerate() {
                let sign: i128 = if at == 0 { 1 } else { -1 };
                let mut factors = term.split('*').map(factor);
                let product = factors
                    .try_fold(sign, |so_far, next| next.map(|next| so_far.saturating_mul(next)))?;
                sum = sum.saturating_add(product);
            }
        }
        Ok(sum)
    }
}
