//! Loads, stores and atomics, their guards, and the places that they reach.

use arrayvec::ArrayVec;

use super::{Reader, check_length};
use crate::ron::Parsed;
use crate::ron::declarations::Declared;
use crate::ron::literal::{SHAPES, stride};
use crate::ron::node::{Node, variant_names};
use crate::ron::syntax::Kind;
use crate::{Access, Arith, AtomicOp, Bits, Narrow, Op, Source, Space, Type};

/// The ways to name a place in memory.
pub const PLACES: [&str; 8] =
    ["At", "Global", "Shared", "Local", "Constant", "Uniform", "Params", "Known"];

/// A place whose address may still depend on the size of the access.
struct Location<'a> {
    node: Node<'a>,
    access: Access,
    base: Source,
    /// Elements past `base`: a number that may vary, and a constant.
    elements: Option<(Source, i32)>,
}

impl<'a> Reader<'a, '_> {
    pub fn load(&mut self, node: Node<'a>) -> Parsed<()> {
        let [ty, place] = node.args(["type", "place"])?;
        let narrow = ty.variant::<Narrow>("type").ok();
        let known = || SHAPES.iter().map(|&(name, _)| name).chain(variant_names::<Narrow>());
        let (ty, components) = match ty.shape() {
            _ if narrow.is_some() => (Type::U32, 1),
            Err(_) if ty.kind() == Kind::Word => return Err(ty.unknown("type", known())),
            shape => shape?,
        };
        let location = self.location(place)?;
        let access = self
            .address(location, narrow.map_or(stride(ty, components.into()), Narrow::bytes))?
            .with_narrow(narrow);
        self.emit(node, Op::Load(access), ty, components.into())
    }

    pub fn store(&mut self, node: Node<'a>) -> Parsed<()> {
        let ([place, data], [narrow]) = node.fields(["place", "value"], ["type"])?;
        let narrow = narrow.map(|narrow| narrow.variant("narrow type")).transpose()?;
        let (location, value) = (self.location(place)?, self.value(data)?);
        if value.len() > 4 {
            return Err(data.refuse(format!("a store takes 1 to 4 values, not {}", value.len())));
        }
        let ty = self.common_type(value.clone());
        let access = self
            .address(location, narrow.map_or(stride(ty, value.len()), Narrow::bytes))?
            .with_narrow(narrow);
        self.pass(data, &value, ty, value.len())?;
        self.stack.truncate(value.start);
        self.emit(node, Op::Store(access), ty, 0)
    }

    pub fn atomic(&mut self, node: Node<'a>) -> Parsed<()> {
        let ([op, place, first], [new]) = node.fields(["operation", "place", "value"], ["new"])?;
        let op: AtomicOp = op.variant("atomic operation")?;
        if new.is_some() != (op == AtomicOp::CompareExchange) {
            let message =
                "`CompareExchange` takes the expected and the new value; the others one value";
            return Err(node.refuse(message));
        }
        let (location, start) = (self.location(place)?, self.stack.len());
        for operand in [first].into_iter().chain(new) {
            check_length(operand, &self.value(operand)?, 1)?;
        }
        let values = start..self.stack.len();
        let ty = match self.common_type(values.clone()) {
            Type::U32 | Type::U64 if op == AtomicOp::FAdd => Type::F32,
            ty => ty,
        };
        let access = self.address(location, stride(ty, 1))?;
        self.pass(first, &values, ty, values.len())?;
        self.stack.truncate(start);
        self.emit(node, Op::Atomic(op, access), ty, 1)
    }

    pub fn guarded(&mut self, node: Node<'a>) -> Parsed<()> {
        let ([guard, access], [otherwise]) = node.fields(["condition", "access"], ["else"])?;
        match (access.head(), otherwise) {
            ("Load", _) | ("Store" | "Demote", None) => {}
            ("Store", Some(extra)) => return Err(extra.refuse("a store has no result to replace")),
            ("Demote", Some(extra)) => {
                return Err(extra.refuse("`Demote` has no result to replace"));
            }
            _ => return Err(access.expected("a `Load`, a `Store` or `Demote`")),
        }
        // These would run in every lane, though they look guarded.
        let is_effect = |text: &str| {
            matches!(text, "Load" | "Atomic" | "Call" | "When" | "ImageLoad" | "ImageAtomic")
        };
        let inside = |at| Node(&access.0[at..=at]);
        if let Some(effect) = (1..access.0.len()).map(inside).find(|node| is_effect(node.head())) {
            let problem = effect.refuse("`When` guards one access, and would not guard this one");
            return Err(problem.with_help("give it a name in a statement of its own"));
        }
        let guard = self.scalar(guard, Type::Bool)?;
        let start = self.stack.len();
        let fallback = otherwise.map(|node| self.value(node).map(|v| (node, v))).transpose()?;
        let end = self.stack.len();
        self.expression(access)?;
        let results = end..self.stack.len();
        let ty = self.common_type(results.clone());
        match fallback {
            Some((node, value)) => self.pass(node, &value, ty, results.len())?,
            None => self.args.extend(results.map(|_| Source::Const(ty, Bits(0)))),
        }
        let kept: ArrayVec<Source, 4> = self.args.drain(..).collect();
        self.builder.guard_last(guard, &kept);
        self.stack.drain(start..end);
        Ok(())
    }

    fn location(&mut self, node: Node<'a>) -> Parsed<Location<'a>> {
        let space = match node.head() {
            "At" => return self.element(node),
            "Global" => Space::Global,
            "Shared" => Space::Shared,
            "Local" => Space::Local,
            "Constant" => Space::Constant,
            "Params" => Space::Params,
            "Known" => return self.with_promises(node),
            "Uniform" => {
                let ([block, address], [offset]) = node.fields(["block", "address"], ["offset"])?;
                let Some(Declared::Variable(space @ Space::Uniform(_), _)) =
                    self.scope.declared(block.string()?)
                else {
                    let known = self.builder.shader.uniforms.iter().map(|block| &*block.name);
                    return Err(block.unknown("uniform block", known));
                };
                return self.bytes(node, space, address, offset);
            }
            "" => return Err(node.expected("a place in memory, such as `At(\"x\", \"i\")`")),
            _ => return Err(node.unknown("place in memory", PLACES)),
        };
        let ([address], [offset]) = node.fields(["address"], ["offset"])?;
        self.bytes(node, space, address, offset)
    }

    fn with_promises(&mut self, node: Node<'a>) -> Parsed<Location<'a>> {
        let ([place], [sharing, align, set]) =
            node.fields(["place"], ["sharing", "align", "set"])?;
        let mut location = self.location(place)?;
        let access = &mut location.access;
        access.sharing = sharing.map_or(Ok(access.sharing), |node| node.variant("sharing"))?;
        access.alias_set = set.map_or(Ok(access.alias_set), Node::integer)?;
        if let Some(align) = align {
            let bytes: u32 = align.integer()?;
            if !bytes.is_power_of_two() || location.elements.is_some() {
                return Err(align.refuse(
                    "`align` is a power of two, for a place that is given by its address",
                ));
            }
            access.align_log2 = bytes.ilog2() as u8;
        }
        Ok(location)
    }

    fn bytes(
        &mut self,
        node: Node<'a>,
        space: Space,
        address: Node<'a>,
        offset: Option<Node<'a>>,
    ) -> Parsed<Location<'a>> {
        let base = self.scalar(address, space.address_type())?;
        let offset = offset.map_or(Ok(0), |offset| self.constant(offset))?;
        Ok(Location { node, access: Access::new(space, offset), base, elements: None })
    }

    fn element(&mut self, node: Node<'a>) -> Parsed<Location<'a>> {
        let ([array, index], [plus]) = node.fields(["array", "index"], ["plus"])?;
        let name = Some(array).filter(|array| array.kind() == Kind::String);
        let (space, variable) = match name.and_then(|name| self.scope.declared(name.text())) {
            Some(Declared::Variable(space, address)) => {
                (space, self.builder.shader.region(space).and_then(|region| region.find(address)))
            }
            _ => (Space::Global, None),
        };
        let set = variable.and_then(|at| u16::try_from(at + 1).ok());
        let access = Access::from(space).with_alias_set(set.unwrap_or(0));
        let base = self.scalar(array, space.address_type())?;
        let index = self.scalar(index, Type::U32)?;
        let plus = plus.map_or(Ok(0), |plus| self.constant(plus))?;
        Ok(Location { node, access, base, elements: Some((index, plus)) })
    }

    /// Makes the address the first pending operand.
    fn address(&mut self, location: Location<'a>, stride: u32) -> Parsed<Access> {
        let Location { node, access, mut base, elements } = location;
        let (space, mut offset) = (access.space, i64::from(access.offset));
        if let Some((index, plus)) = elements {
            let fixed = index.constant().map_or(0, |index| index as i64);
            offset = (fixed + i64::from(plus)) * i64::from(stride);
            match (index.constant(), base.constant()) {
                (Some(_), _) if i32::try_from(offset).is_ok() => {}
                (None, Some(start)) if space != Space::Global => {
                    offset += start as i64;
                    let shift = stride.ilog2().into();
                    base = self.compute(node, Arith::Shl, &[index, shift])?;
                }
                _ if space == Space::Global => {
                    offset = i64::from(plus) * i64::from(stride);
                    base = self.compute(node, Arith::Element, &[base, index, stride.into()])?;
                }
                _ => {}
            }
        }
        self.args.push(base);
        let offset = offset.try_into().map_err(|_| node.refuse("the offset is past 2 GiB"))?;
        Ok(access.with_offset(offset))
    }
}
