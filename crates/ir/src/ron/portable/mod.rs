//! Reads the blocks of a portable shader, and expands their shorthands.
//!
//! The control-flow graph is laid out first, so that bodies can be read with every definition before
//! its uses, whatever the order of the text. An expression leaves its components on a stack, where a
//! literal stays without a type until the operation that takes it gives it one.

mod blocks;
mod effort;
mod expression;
mod functions;
mod image;
mod memory;
mod scope;
mod statement;

use std::ops::Range;

use blocks::Layout;
use effort::Effort;
pub use expression::operations;
use functions::{FunctionText, Functions};
pub use memory::PLACES;
use scope::Scope;

use super::Parsed;
use super::declarations::Declared;
use super::node::{Node, quote};
use super::syntax::Kind;
use crate::{Bits, Block, Builder, Inst, Op, Problem, Shader, Source, Type};

pub(super) fn read<'a>(
    mut shader: Shader,
    declared: &[(Node<'a>, Declared)],
    functions: Option<Node<'a>>,
    blocks: Node<'a>,
    text_bytes: usize,
) -> Parsed<Shader> {
    let functions = Functions::new(functions)?;
    let mut effort = Effort::new(text_bytes);
    let outputs = shader.outputs.iter().map(|output| (output.ty, output.components.into()));
    let main = FunctionText { name: None, params: Vec::new(), results: outputs.collect(), blocks };
    for text in functions.in_order().chain([&main]) {
        shader.function.is_callee = text.name.is_some();
        let layout = Layout::new(&mut shader.function, text)?;
        let reader = Reader {
            builder: Builder::resume(shader, Block::ENTRY),
            functions: &functions,
            text,
            layout: &layout,
            scope: Scope::default(),
            stack: Vec::new(),
            args: Vec::new(),
            prologue: Vec::new(),
            effort: &mut effort,
        };
        shader = reader.function(declared)?;
    }
    Ok(shader)
}

/// Reads one function.
struct Reader<'a, 'l> {
    builder: Builder,
    functions: &'l Functions<'a>,
    text: &'l FunctionText<'a>,
    layout: &'l Layout<'a>,
    scope: Scope<'a>,
    stack: Vec<Item<'a>>,
    /// The operands of the next instruction.
    args: Vec<Source>,
    /// Reads of the parameters and inputs that are used by name. They open the first block.
    prologue: Vec<Inst>,
    effort: &'l mut Effort,
}

/// One component of an expression's value.
#[derive(Clone, Copy)]
struct Item<'a> {
    /// `None` for a number or an `Undef` that has no type yet.
    source: Option<Source>,
    node: Node<'a>,
}

/// Where the components of one value lie on the stack.
type Span = Range<usize>;

impl<'a> Reader<'a, '_> {
    /// Accounts for work, so that a short text cannot ask for unbounded time or memory.
    fn spend(&mut self, node: Node, steps: usize) -> Parsed<()> {
        self.effort.spend(node, steps, self.stack.len() + self.scope.slots.len())
    }

    fn push(&mut self, node: Node<'a>, source: impl Into<Source>) {
        self.stack.push(Item { source: Some(source.into()), node });
    }

    /// Accounts for an instruction with the pending operands, and gives it the place of `node`.
    fn begin_instruction(&mut self, node: Node) -> Parsed<()> {
        self.effort.add_instruction(node, self.args.len())?;
        self.builder.pos = node.pos();
        self.spend(node, self.args.len())
    }

    /// Makes an instruction of the pending operands, and pushes its results.
    fn emit(&mut self, node: Node<'a>, op: Op, ty: Type, results: usize) -> Parsed<()> {
        self.begin_instruction(node)?;
        for value in self.builder.emit(op, ty, results, &self.args) {
            self.push(node, value);
        }
        self.args.clear();
        Ok(())
    }

    /// The type of the first item that has one; failing that, the one that the literals suggest.
    fn common_type(&self, items: impl Iterator<Item = usize> + Clone) -> Type {
        let mut items = items.map(|at| self.stack[at]);
        match items.clone().find_map(|item| item.source) {
            Some(source) => self.builder.type_of(source),
            None if items.any(|item| item.node.default_type() == Type::F32) => Type::F32,
            None => Type::U32,
        }
    }

    /// The item at `at`, which must be a `ty`.
    fn typed(&self, at: usize, ty: Type) -> Parsed<Source> {
        let Item { source, node } = self.stack[at];
        match source {
            Some(source) if self.builder.type_of(source) == ty => Ok(source),
            Some(source) => Err(wrong_type(node, self.builder.type_of(source), ty)),
            None if node.kind() == Kind::Word => Ok(Source::Undef(ty)),
            None => node.bits(ty).map(|bits| Source::Const(ty, Bits(bits))),
        }
    }

    /// Component `index` of a value, where a scalar stands for every component.
    fn component(&self, value: &Span, index: usize, ty: Type) -> Parsed<Source> {
        self.typed(value.start + if value.len() == 1 { 0 } else { index }, ty)
    }

    /// Adds `length` components of `value`, which `node` gave, to the pending operands.
    fn pass(&mut self, node: Node, value: &Span, ty: Type, length: usize) -> Parsed<()> {
        check_length(node, value, length)?;
        for index in 0..length {
            self.args.push(self.component(value, index, ty)?);
        }
        Ok(())
    }
}

fn check_length(node: Node, value: &Span, wanted: usize) -> Parsed<()> {
    match value.len() {
        found if found == 1 || found == wanted => Ok(()),
        found => Err(node.refuse(format!("this has {found} components, where {wanted} would fit"))),
    }
}

fn wrong_type(node: Node, found: Type, wanted: Type) -> Problem {
    let what = if node.kind() == Kind::String { quote(node.text()) } else { "this".into() };
    let help = match (found, wanted) {
        (Type::U32 | Type::U64, Type::F32) => "`UToF` or `SToF` converts it",
        (Type::F32, Type::U32) => "`FToU` or `FToS` converts it, and `FloatBits` gives its bits",
        (Type::F32, Type::U64) => "`FToU64` or `FToS64` converts it",
        (Type::U32, Type::U64) => "`ZeroExtend` or `SignExtend` widens it",
        (Type::U64, Type::U32) => "`Low` gives its low word",
        (Type::F16 | Type::F32 | Type::F64, Type::F16 | Type::F32 | Type::F64) => {
            "`ToF16`, `ToF32` or `ToF64` converts it"
        }
        (Type::F16 | Type::F64, Type::U32 | Type::U64) => "`FToU` or `FToU64` converts it",
        (Type::U32 | Type::U64, Type::F16 | Type::F64) => "`UToF16` or `UToF64` converts it",
        (Type::Bool, _) => "`Select` turns it into a number",
        _ => "a comparison such as `INe` or `FNe` gives a Bool",
    };
    node.refuse(format!("expected {wanted}, but {what} is {found}")).with_help(help)
}
