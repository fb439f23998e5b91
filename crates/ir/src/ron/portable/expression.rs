//! Expressions. Each leaves its components on the stack, and its instructions in the current block.

use arrayvec::ArrayVec;

use super::blocks::ENDS;
use super::image::IMAGE_OPERATIONS;
use super::{Item, Reader, Span, check_length};
use crate::ron::Parsed;
use crate::ron::declarations::Declared;
use crate::ron::node::{Node, quote, variant_names};
use crate::ron::syntax::Kind;
use crate::ron::words::FLOAT_MODES;
use crate::{Arith, Bits, Builtin, Op, Problem, Slot, Source, Type, Vote};

/// The operations that are not an [`Arith`].
const OPERATIONS: &[&str] = &[
    "Atomic",
    "Barrier",
    "Call",
    "Demote",
    "Derivative",
    "Distance",
    "Dot",
    "F16",
    "F32",
    "F64",
    "Fence",
    "Float",
    "FragCoord",
    "FragInverseW",
    "FrontFacing",
    "GlobalId",
    "Input",
    "InputAtCentroid",
    "InputAtOffset",
    "InstanceIndex",
    "IsHelper",
    "LaneId",
    "Layer",
    "Load",
    "LocalId",
    "Param",
    "PointCoord",
    "PrimitiveId",
    "Repeat",
    "SampleId",
    "SampleMask",
    "Set",
    "Shuffle",
    "Store",
    "U32",
    "U64",
    "Undef",
    "VertexIndex",
    "ViewportIndex",
    "Vote",
    "When",
    "WorkgroupCount",
    "WorkgroupId",
];

/// Every word that can start a statement, an expression or a block's end.
pub fn operations() -> impl Iterator<Item = &'static str> {
    variant_names::<Arith>().chain(OPERATIONS.iter().copied()).chain(IMAGE_OPERATIONS).chain(ENDS)
}

impl<'a> Reader<'a, '_> {
    /// Evaluates an expression that must give something.
    pub fn value(&mut self, node: Node<'a>) -> Parsed<Span> {
        let start = self.stack.len();
        self.expression(node)?;
        if self.stack.len() == start {
            return Err(node.refuse("this gives no value"));
        }
        Ok(start..self.stack.len())
    }

    pub fn scalar(&mut self, node: Node<'a>, ty: Type) -> Parsed<Source> {
        let value = self.value(node)?;
        check_length(node, &value, 1)?;
        let source = self.typed(value.start, ty);
        self.stack.pop();
        source
    }

    /// A signed 32-bit number that is known while reading.
    pub fn constant(&mut self, node: Node<'a>) -> Parsed<i32> {
        let bits = self.scalar(node, Type::U32)?.constant();
        bits.map(|bits| bits as i32).ok_or_else(|| node.refuse("this must be a constant"))
    }

    pub fn expression(&mut self, node: Node<'a>) -> Parsed<()> {
        match node.kind() {
            Kind::String => {
                let (_, selection) = self.select(node)?;
                let start = self.stack.len();
                selection.for_each(|slot| self.push(node, self.scope.slots[slot]));
                self.spend(node, self.stack.len() - start - 1)
            }
            Kind::Number => {
                self.stack.push(Item { source: None, node });
                self.spend(node, node.text().len())
            }
            Kind::List => node.items().try_for_each(|item| self.value(item).map(drop)),
            _ if node.head().is_empty() => Err(node.expected("a name, a number or an operation")),
            _ => self.spend(node, 1).and_then(|()| self.operation(node)),
        }
    }

    fn operation(&mut self, node: Node<'a>) -> Parsed<()> {
        if let Ok(op) = node.text().parse() {
            return self.arith(node, op, true);
        }
        match node.text() {
            "true" | "false" => node.truth().map(|truth| self.push(node, truth)),
            "U32" => self.annotated(node, Type::U32),
            "U64" => self.annotated(node, Type::U64),
            "F32" => self.annotated(node, Type::F32),
            "F16" => self.annotated(node, Type::F16),
            "F64" => self.annotated(node, Type::F64),
            "Float" => self.with_float_mode(node, true),
            "Undef" => self.undefined(node),
            "Call" => self.call(node),
            "Dot" => self.dot(node),
            "Param" | "Input" => self.read_declared(node),
            "Load" => self.load(node),
            "Store" => self.store(node),
            "Atomic" => self.atomic(node),
            "When" => self.guarded(node),
            "Barrier" => node.args([]).and_then(|[]| self.emit(node, Op::Barrier, Type::U32, 0)),
            "Fence" => {
                let scope = node.args(["scope"])?[0].variant("scope")?;
                self.emit(node, Op::Fence(scope), Type::U32, 0)
            }
            "Shuffle" => self.shuffle(node),
            "Vote" => self.vote(node),
            "Derivative" => self.derivative(node),
            "InputAtCentroid" | "InputAtOffset" => self.interpolated(node),
            "Demote" => node.args([]).and_then(|[]| self.emit(node, Op::Demote, Type::U32, 0)),
            "IsHelper" => node.args([]).and_then(|[]| self.emit(node, Op::IsHelper, Type::Bool, 1)),
            word if IMAGE_OPERATIONS.contains(&word) => self.image(node),
            _ => {
                let builtin = builtin(node)?.ok_or_else(|| self.no_operation(node))?;
                self.emit(node, Op::Builtin(builtin), builtin.ty(), 1)
            }
        }
    }

    fn no_operation(&self, node: Node) -> Problem {
        let (word, name) = (node.text(), quote(node.text()));
        match word {
            "Set" | "Repeat" => node.refuse(format!("{name} is a statement, and gives no value")),
            _ if ENDS.contains(&word) => node.refuse(format!("{name} belongs in a block's `end`")),
            _ if node.kind() == Kind::Word && word.starts_with(char::is_lowercase) => node
                .expected("a name, a number or an operation")
                .with_help("the name of a value is written in double quotes"),
            _ => node.unknown("operation", operations()),
        }
    }

    /// Applies `op` to each component. With `fold`, constant operands give a constant.
    pub fn arith(&mut self, node: Node<'a>, op: Arith, fold: bool) -> Parsed<()> {
        let (signature, start) = (op.signature(), self.stack.len());
        let (wanted, given) = (signature.operands.len(), node.items().count());
        if wanted != given {
            let plural = if wanted == 1 { "" } else { "s" };
            return Err(node.refuse(format!("{op:?} takes {wanted} operand{plural}, not {given}")));
        }
        let mut values = ArrayVec::<Span, 3>::new();
        for item in node.items() {
            values.push(self.value(item)?);
        }
        let length = values.iter().map(Span::len).max().unwrap_or(1);
        node.items()
            .zip(&values)
            .try_for_each(|(item, value)| check_length(item, value, length))?;
        let slots = || signature.operands.iter().zip(&values);
        let generic = slots().filter(|(slot, _)| **slot == Slot::Generic);
        let items = generic.flat_map(|(_, value)| value.clone());
        let is_literal = items.clone().all(|at| self.stack[at].source.is_none());
        let generic = match signature.generic.first() {
            Some(&float) if is_literal && float.is_float() => float,
            _ => self.common_type(items),
        };
        if !signature.generic.is_empty() && !signature.generic.contains(&generic) {
            let allowed: Vec<_> = signature.generic.iter().map(Type::to_string).collect();
            return Err(
                node.refuse(format!("{op:?} takes {}, not {generic}", allowed.join(" or ")))
            );
        }
        let resolve = |slot: &Slot| if let Slot::Exactly(ty) = *slot { ty } else { generic };
        let end = self.stack.len();
        for index in 0..length {
            for (slot, value) in slots() {
                self.args.push(self.component(value, index, resolve(slot))?);
            }
            let result = resolve(&signature.result);
            if fold && !op.is_approximate() && self.args.iter().all(|arg| arg.constant().is_some())
            {
                let bits =
                    [0, 1, 2].map(|at| self.args.get(at)?.constant()).map(|b| b.unwrap_or(0));
                self.args.clear();
                self.push(
                    node,
                    Source::Const(result, Bits(op.eval_in(self.builder.float, generic, bits))),
                );
            } else {
                self.emit(node, Op::Arith(op), result, 1)?;
            }
        }
        self.stack.drain(start..end);
        Ok(())
    }

    /// Evaluates an expression whose float operations all have the given mode.
    pub fn with_float_mode(&mut self, node: Node<'a>, fold: bool) -> Parsed<()> {
        let [mode, value] = node.args(["mode", "value"])?;
        let outer =
            std::mem::replace(&mut self.builder.float, mode.flags("float mode", FLOAT_MODES)?);
        match value.head().parse() {
            Ok(op) => self.arith(value, op, fold)?,
            Err(_) => self.value(value).map(drop)?,
        }
        self.builder.float = outer;
        Ok(())
    }

    /// Makes one more instruction, and gives its result.
    pub fn compute(&mut self, node: Node<'a>, op: Arith, args: &[Source]) -> Parsed<Source> {
        let ty = op.signature().result_type(args.iter().map(|&arg| self.builder.type_of(arg)));
        self.args.extend(args);
        self.emit(node, Op::Arith(op), ty, 1)?;
        Ok(self.stack.pop().and_then(|item| item.source).expect("an operation has a result"))
    }

    fn annotated(&mut self, node: Node<'a>, ty: Type) -> Parsed<()> {
        for at in self.value(node.args(["value"])?[0])? {
            self.stack[at].source = Some(self.typed(at, ty)?);
        }
        Ok(())
    }

    fn undefined(&mut self, node: Node<'a>) -> Parsed<()> {
        if node.kind() == Kind::Word {
            self.stack.push(Item { source: None, node });
        } else {
            let (ty, components) = node.args(["type"])?[0].shape()?;
            (0..components).for_each(|_| self.push(node, Source::Undef(ty)));
        }
        Ok(())
    }

    fn dot(&mut self, node: Node<'a>) -> Parsed<()> {
        let [left, right] = node.args(["a", "b"])?;
        let (a, b) = (self.value(left)?, self.value(right)?);
        let length = a.len().max(b.len());
        check_length(left, &a, length).and(check_length(right, &b, length))?;
        let ty =
            Some(self.common_type(a.start..b.end)).filter(|ty| ty.is_float()).unwrap_or(Type::F32);
        let mut sum = None;
        for index in 0..length {
            let (x, y) = (self.component(&a, index, ty), self.component(&b, index, ty));
            sum = Some(match sum {
                None => self.compute(node, Arith::FMul, &[x?, y?])?,
                Some(sum) => self.compute(node, Arith::FFma, &[x?, y?, sum])?,
            });
        }
        self.stack.truncate(a.start);
        self.stack.push(Item { source: sum, node });
        Ok(())
    }

    fn read_declared(&mut self, node: Node<'a>) -> Parsed<()> {
        let [name] = node.args(["name"])?;
        let shader = &self.builder.shader;
        let op = match (node.text(), self.scope.declared(name.string()?)) {
            ("Param", Some(Declared::Read(op @ Op::Param(_))))
            | ("Input", Some(Declared::Read(op @ Op::Input(_)))) => op,
            ("Param", _) => {
                return Err(name.unknown("parameter", shader.params.iter().map(|p| &*p.name)));
            }
            _ => return Err(name.unknown("input", shader.inputs.iter().map(|input| &*input.name))),
        };
        let (ty, length) = self.shape_read_by(op);
        self.emit(node, op, ty, length)
    }

    fn shuffle(&mut self, node: Node<'a>) -> Parsed<()> {
        let [mode, value, lane] = node.args(["mode", "value", "lane"])?;
        let op = Op::Shuffle(mode.variant("shuffle")?);
        let value = self.value(value)?;
        let (ty, lane) = (self.common_type(value.clone()), self.scalar(lane, Type::U32)?);
        for at in value.clone() {
            self.args.extend([self.typed(at, ty)?, lane]);
            self.emit(node, op, ty, 1)?;
        }
        self.stack.drain(value);
        Ok(())
    }

    fn vote(&mut self, node: Node<'a>) -> Parsed<()> {
        let [mode, condition] = node.args(["mode", "condition"])?;
        let (mode, condition) = (mode.variant("vote")?, self.scalar(condition, Type::Bool)?);
        self.args.push(condition);
        self.emit(
            node,
            Op::Vote(mode),
            if mode == Vote::Ballot { Type::U32 } else { Type::Bool },
            1,
        )
    }

    fn derivative(&mut self, node: Node<'a>) -> Parsed<()> {
        let [kind, value] = node.args(["kind", "value"])?;
        let (op, value) = (Op::Derivative(kind.variant("derivative")?), self.value(value)?);
        for at in value.clone() {
            self.args.push(self.typed(at, Type::F32)?);
            self.emit(node, op, Type::F32, 1)?;
        }
        self.stack.drain(value);
        Ok(())
    }

    fn interpolated(&mut self, node: Node<'a>) -> Parsed<()> {
        let (name, offset) = match node.text() {
            "InputAtOffset" => {
                node.args(["name", "offset"]).map(|[name, offset]| (name, Some(offset)))?
            }
            _ => (node.args(["name"])?[0], None),
        };
        let Some(Declared::Read(read @ Op::Input(index))) = self.scope.declared(name.string()?)
        else {
            return Err(
                name.unknown("input", self.builder.shader.inputs.iter().map(|input| &*input.name))
            );
        };
        if let Some(offset) = offset {
            let value = self.value(offset)?;
            self.pass(offset, &value, Type::F32, 2)?;
            self.stack.truncate(value.start);
        }
        let op =
            if offset.is_some() { Op::InputAtOffset(index) } else { Op::InputAtCentroid(index) };
        let (ty, length) = self.shape_read_by(read);
        self.emit(node, op, ty, length)
    }
}

fn builtin(node: Node) -> Parsed<Option<Builtin>> {
    let axis = || node.args(["axis"])?[0].variant("axis");
    let plain = |builtin| node.args([]).map(|[]| builtin);
    Ok(Some(match node.text() {
        "LaneId" => plain(Builtin::LaneId)?,
        "LocalId" => Builtin::LocalId(axis()?),
        "WorkgroupId" => Builtin::WorkgroupId(axis()?),
        "GlobalId" => Builtin::GlobalId(axis()?),
        "WorkgroupCount" => Builtin::WorkgroupCount(axis()?),
        "VertexIndex" => plain(Builtin::VertexIndex)?,
        "InstanceIndex" => plain(Builtin::InstanceIndex)?,
        "FragCoord" => Builtin::FragCoord(axis()?),
        "FragInverseW" => plain(Builtin::FragInverseW)?,
        "FrontFacing" => plain(Builtin::FrontFacing)?,
        "SampleId" => plain(Builtin::SampleId)?,
        "SampleMask" => plain(Builtin::SampleMask)?,
        "PointCoord" => Builtin::PointCoord(axis()?),
        "Layer" => plain(Builtin::Layer)?,
        "ViewportIndex" => plain(Builtin::ViewportIndex)?,
        "PrimitiveId" => plain(Builtin::PrimitiveId)?,
        "Distance" => Builtin::Distance(node.args(["place"])?[0].integer()?),
        _ => return Ok(None),
    }))
}
