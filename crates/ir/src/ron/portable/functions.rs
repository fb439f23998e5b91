//! Functions and calls.
//!
//! The text may list functions in any order. A depth-first walk over their calls puts each after all
//! that it calls, keeps the text's order where that already holds, and finds any recursion.

use rustc_hash::FxHashMap;

use super::Reader;
use super::blocks::{ParamText, read_param};
use crate::limits::{verify_call_words, verify_callee_count};
use crate::ron::Parsed;
use crate::ron::declarations::Declared;
use crate::ron::node::{Node, optional_list, quote};
use crate::{Block, Callee, Shader, Type};

/// A function before its blocks are read.
pub(super) struct FunctionText<'a> {
    /// `None` for the shader's own blocks.
    pub name: Option<Node<'a>>,
    pub params: Vec<ParamText<'a>>,
    /// The type and length of each value that it returns.
    pub results: Vec<(Type, usize)>,
    pub blocks: Node<'a>,
}

impl<'a> FunctionText<'a> {
    fn callee(node: Node<'a>) -> Parsed<Self> {
        let ([name, blocks], [params, results]) =
            node.record(["name", "blocks"], ["params", "results"])?;
        let params: Vec<_> = optional_list(params)?.map(read_param).collect::<Parsed<_>>()?;
        let shape = |node: Node| node.shape().map(|(ty, length)| (ty, usize::from(length)));
        let results: Vec<_> = optional_list(results)?.map(shape).collect::<Parsed<_>>()?;
        let taken = params.iter().map(|&(_, ty, length)| ty.words() * length).sum();
        let returned = results.iter().map(|&(ty, length)| ty.words() * length).sum();
        verify_call_words(name.string()?, name.pos(), [taken, returned])?;
        Ok(Self { name: Some(name), params, results, blocks })
    }

    /// How messages refer to it.
    pub fn title(&self) -> String {
        self.name.map_or("the shader".into(), |name| quote(name.text()))
    }

    /// The name in each of its calls.
    fn calls(&self) -> impl Iterator<Item = Node<'a>> + use<'a> {
        let tokens = self.blocks.0;
        let calls = (0..tokens.len()).filter(|&at| Node(&tokens[at..]).head() == "Call");
        calls.map(|at| callee_name(Node(&tokens[at..][..tokens[at].size as usize])))
    }
}

fn callee_name(call: Node) -> Node {
    call.items().next().unwrap_or(call)
}

/// The callees.
#[derive(Default)]
pub(super) struct Functions<'a> {
    /// As the text lists them.
    texts: Vec<FunctionText<'a>>,
    by_name: FxHashMap<&'a str, usize>,
    /// Which text each of the shader's callees has, and the other way round.
    order: Vec<usize>,
    positions: Vec<Option<u16>>,
}

impl<'a> Functions<'a> {
    pub fn new(list: Option<Node<'a>>) -> Parsed<Self> {
        verify_callee_count(optional_list(list)?.count(), list.and_then(Node::pos))?;
        let mut functions = Self::default();
        for node in optional_list(list)? {
            let text = FunctionText::callee(node)?;
            let name = text.name.unwrap_or(node);
            if functions.by_name.insert(name.text(), functions.texts.len()).is_some() {
                return Err(name.refuse(format!("two functions are named {}", text.title())));
            }
            functions.texts.push(text);
            functions.positions.push(None);
        }
        (0..functions.texts.len()).try_for_each(|root| functions.place(root))?;
        Ok(functions)
    }

    pub fn in_order(&self) -> impl Iterator<Item = &FunctionText<'a>> {
        self.order.iter().map(|&at| &self.texts[at])
    }

    fn find(&self, name: Node) -> Parsed<usize> {
        let found = self.by_name.get(name.string()?).copied();
        found.ok_or_else(|| name.unknown("function", self.by_name.keys().copied()))
    }

    /// Gives a position to `root` and to all that it calls, where they have none.
    fn place(&mut self, root: usize) -> Parsed<()> {
        let mut path = Vec::new();
        path.extend(self.positions[root].is_none().then(|| (root, self.texts[root].calls())));
        while let Some((caller, calls)) = path.last_mut() {
            let Some(name) = calls.next() else {
                self.positions[*caller] = Some(self.order.len() as u16);
                self.order.push(*caller);
                path.pop();
                continue;
            };
            let callee = self.find(name)?;
            if self.positions[callee].is_some() {
                continue;
            }
            if let Some(start) = path.iter().position(|&(other, _)| other == callee) {
                let rest = path[start + 1..].iter().map(|&(other, _)| other).chain([callee]);
                let rest: Vec<_> = rest.map(|other| self.texts[other].title()).collect();
                let (first, rest) = (self.texts[callee].title(), rest.join(", which calls "));
                let problem =
                    name.refuse(format!("functions cannot be recursive, but {first} calls {rest}"));
                return Err(problem.with_help("write a loop instead"));
            }
            path.push((callee, self.texts[callee].calls()));
        }
        Ok(())
    }
}

impl<'a> Reader<'a, '_> {
    /// Reads the blocks, and gives the shader with the function in its place.
    pub fn function(mut self, declared: &[(Node<'a>, Declared)]) -> Parsed<Shader> {
        let text = self.text;
        for &(name, what) in declared {
            self.spend(name, name.text().len())?;
            // A function's parameter hides the shader's name.
            if text.params.iter().all(|(param, ..)| param.text() != name.text()) {
                self.declare(name, what)?;
            }
        }
        self.blocks()?;
        let mut shader = self.builder.finish();
        shader.function.blocks[Block::ENTRY].insts.splice(..0, self.prologue);
        if let Some(name) = text.name {
            let results =
                text.results.iter().flat_map(|&(ty, length)| std::iter::repeat_n(ty, length));
            shader.callees.push(Callee {
                name: name.text().into(),
                results: results.collect(),
                function: std::mem::take(&mut shader.function),
                pos: name.pos(),
            });
        }
        Ok(shader)
    }

    pub fn call(&mut self, node: Node<'a>) -> Parsed<()> {
        let (functions, start) = (self.functions, self.stack.len());
        self.spend(node, callee_name(node).text().len())?;
        let found = functions.find(callee_name(node))?;
        let callee = &functions.texts[found];
        let wanted = callee.params.iter().map(|&(_, ty, length)| (ty, length));
        self.arguments(node, node.items().skip(1), wanted, |_| {
            format!("{} takes", callee.title())
        })?;
        self.stack.truncate(start);
        self.begin_instruction(node)?;
        let position = functions.positions[found].expect("every function has been placed");
        for value in self.builder.call(position, &self.args) {
            self.push(node, value);
        }
        self.args.clear();
        Ok(())
    }
}
