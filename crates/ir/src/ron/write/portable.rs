//! Spells portable instructions.

use std::fmt::{self, Display, Formatter};

use super::declarations::{DeclaredNames, shape};
use super::{ShaderNames, Spelling, flags, integer, joined, show, vector, weights};
use crate::analysis::Cfg;
use crate::ron::words::{FLOAT_MODES, IMAGE_SHAPES};
use crate::{
    Access, Bits, Block, Function, Id, IdVec, Image, ImageOp, Inst, Lod, Op, Operand, Shader,
    Sharing, Source, Space, Type, Value, float,
};

pub(super) struct Writer<'a> {
    shader: &'a Shader,
    function: &'a Function,
    blocks: &'a IdVec<Block, String>,
    declared: &'a DeclaredNames,
    callees: &'a [String],
    values: IdVec<Value, String>,
    cfg: Option<Cfg>,
}

impl<'a> Writer<'a> {
    pub fn new(
        shader: &'a Shader,
        function: &'a Function,
        blocks: &'a IdVec<Block, String>,
        names: &'a ShaderNames,
    ) -> Self {
        let ShaderNames { declared, callees, taken } = names;
        let mut namer = taken.clone();
        let mut values = IdVec::filled(function.values.len(), String::new());
        // The first value to read a parameter may have its name.
        let mut param_names: Vec<_> = declared.params.iter().map(Some).collect();
        for inst in function.blocks.values().flat_map(|data| &data.insts) {
            let (Op::Param(index), Some(value)) = (inst.op, function.defs(inst).next()) else {
                continue;
            };
            let name = param_names.get_mut(usize::from(index)).and_then(Option::take);
            values[value] = name.cloned().unwrap_or_default();
        }
        for value in function.values.ids() {
            if values[value].is_empty() {
                values[value] = namer.name(function.value_names.get(value), "v", value.index());
            }
        }
        let is_whole = !blocks.is_empty() && function.blocks.values().all(|b| !b.insts.is_empty());
        Self {
            shader,
            function,
            blocks,
            declared,
            callees,
            values,
            cfg: is_whole.then(|| Cfg::new(function)),
        }
    }

    /// In a block that never runs a use need not follow its definition, so it is written as undefined.
    fn operand(&self, block: Block, operand: &Operand) -> impl Display {
        let runs = self.cfg.as_ref().is_none_or(|cfg| cfg.is_reachable(block));
        show(move |f| match operand.source {
            Source::Value(value) if runs => f.write_str(&self.values[value]),
            Source::Const(Type::Bool, Bits(bits)) => write!(f, "{}", bits != 0),
            Source::Const(Type::U32, Bits(bits)) => integer(bits).fmt(f),
            Source::Const(Type::F32, Bits(bits)) => match f32::from_bits(bits as u32) {
                number if number.is_nan() => write!(f, "BitsToFloat({bits:#x})"),
                number => write!(f, "{number:?}"),
            },
            Source::Const(ty @ (Type::F16 | Type::F64), Bits(bits)) => {
                match float::decode(ty, bits) {
                    number if !number.is_nan() => write!(f, "{ty}({number:?})"),
                    _ if ty == Type::F16 => write!(f, "LowHalf({bits:#x})"),
                    _ => write!(f, "BitsToDouble({bits:#x})"),
                }
            }
            Source::Const(ty, Bits(bits)) => write!(f, "{ty}({})", integer(bits)),
            other => write!(f, "Undef({})", self.function.type_of(other)),
        })
    }

    fn place(&self, access: Access, address: impl Display) -> impl Display {
        let plain = show(move |f| {
            match access.space {
                Space::Uniform(at) => write!(f, "Uniform({}, ", name(&self.declared.uniforms, at)),
                space => write!(f, "{space:?}("),
            }?;
            match access.offset {
                0 => write!(f, "{address})"),
                offset => write!(f, "{address}, {offset})"),
            }
        });
        show(move |f| match (access.sharing, 1_u64 << (access.align_log2 % 64), access.alias_set) {
            (Sharing::Private, 1, 0) => plain.fmt(f),
            (sharing, 1, 0) => write!(f, "Known({plain}, {sharing:?})"),
            (sharing, align, set) => write!(f, "Known({plain}, {sharing:?}, {align}, {set})"),
        })
    }

    fn image(&self, f: &mut Formatter, block: Block, inst: &Inst, image: Image) -> fmt::Result {
        let prefix = if image.uses_sampler() || image.op == ImageOp::Fetch { "" } else { "Image" };
        write!(f, "{prefix}{}(", <&str>::from(image.op))?;
        let lod = match image.lod {
            Lod::Bias => "bias",
            Lod::Gradients => "gradients",
            _ => "level",
        };
        let fields = [
            "texture",
            "coordinates",
            "layer",
            "sample",
            lod,
            "min_level",
            "offset",
            "reference",
            "value",
        ];
        for (field, operands) in
            fields.into_iter().zip(image.split(self.function.args(inst)).roles())
        {
            if !operands.is_empty() {
                write!(
                    f,
                    "{field}: {}, ",
                    vector(operands.iter().map(|arg| self.operand(block, arg)))
                )?;
            }
        }
        match image.op {
            ImageOp::Sample if image.lod == Lod::Zero => f.write_str("level: Base, "),
            ImageOp::Gather(channel) => write!(f, "channel: {channel}, "),
            ImageOp::Atomic(op) => write!(f, "operation: {op:?}, "),
            _ => Ok(()),
        }?;
        if image.sharing != Sharing::Private {
            write!(f, "sharing: {:?}, ", image.sharing)?;
        }
        let ty = self.function.defs(inst).next().map(|first| self.function.values[first]);
        ty.filter(|&ty| ty != image.data_types()[0])
            .iter()
            .try_for_each(|ty| write!(f, "type: {ty}, "))?;
        let shape = IMAGE_SHAPES.iter().find(|(_, shape)| *shape == (image.dim, image.array));
        write!(f, "shape: {})", shape.map_or("Invalid", |(name, _)| name))
    }

    fn operation(&self, f: &mut Formatter, block: Block, inst: &Inst) -> fmt::Result {
        let function = self.function;
        let (args, results) = (function.args(inst), function.results(inst));
        let some = |from: usize, count: usize| {
            args.iter().skip(from).take(count).map(move |arg| self.operand(block, arg))
        };
        let (first, rest, all) = (joined(some(0, 1)), some(1, args.len()), some(0, args.len()));
        let after =
            |from| show(move |f| some(from, args.len()).try_for_each(|arg| write!(f, ", {arg}")));
        match inst.op {
            Op::Arith(op) if !inst.float.is_empty() => {
                write!(f, "Float({}, {op:?}({}))", flags(inst.float, FLOAT_MODES), joined(all))
            }
            Op::Arith(op) => write!(f, "{op:?}({})", joined(all)),
            Op::Param(index) => write!(f, "Param({})", name(&self.declared.params, index)),
            Op::Builtin(builtin) => write!(f, "{builtin:?}"),
            Op::Input(index) => write!(f, "Input({})", name(&self.declared.inputs, index)),
            Op::InputAtCentroid(index) => {
                write!(f, "InputAtCentroid({})", name(&self.declared.inputs, index))
            }
            Op::InputAtOffset(index) => {
                write!(f, "InputAtOffset({}, {})", name(&self.declared.inputs, index), vector(all))
            }
            Op::Load(access @ Access { narrow: Some(narrow), .. }) => {
                write!(f, "Load({narrow:?}, {})", self.place(access, first))
            }
            Op::Store(access @ Access { narrow: Some(narrow), .. }) => {
                write!(f, "Store({}, {}, {narrow:?})", self.place(access, first), vector(rest))
            }
            Op::Load(access) => {
                let ty = results.first().map_or(Type::U32, |first| function.type_of(first.source));
                write!(f, "Load({}, {})", shape(ty, results.len()), self.place(access, first))
            }
            Op::Store(access) => {
                write!(f, "Store({}, {})", self.place(access, first), vector(rest))
            }
            Op::Atomic(op, access) => {
                write!(f, "Atomic({op:?}, {}{})", self.place(access, first), after(1))
            }
            Op::Shuffle(mode) => write!(f, "Shuffle({mode:?}{})", after(0)),
            Op::Vote(mode) => write!(f, "Vote({mode:?}{})", after(0)),
            Op::Image(image) => self.image(f, block, inst, image),
            Op::Derivative(kind) => write!(f, "Derivative({kind:?}{})", after(0)),
            Op::Jump(target) => write!(f, "Jump({}{})", self.blocks[target], after(0)),
            Op::Branch { then, otherwise } => {
                let (then, otherwise) = (&self.blocks[then], &self.blocks[otherwise]);
                write!(f, "If({first}, {then}, {otherwise}{})", weights(function, block))
            }
            Op::Call(index) => write!(f, "Call({}{})", name(self.callees, index), after(0)),
            Op::Return if !args.is_empty() && function.is_callee => {
                write!(f, "Return({})", joined(all))
            }
            Op::Return if !args.is_empty() => {
                let outputs = self.shader.outputs.iter().scan(0, |end, output| {
                    let count = usize::from(output.components);
                    *end += count;
                    Some(vector(some(*end - count, count)))
                });
                write!(f, "Return({})", joined(outputs))
            }
            Op::Barrier | Op::Fence(_) | Op::Demote | Op::IsHelper | Op::Return | Op::Discard => {
                write!(f, "{:?}", inst.op)
            }
            Op::Copy | Op::Swap | Op::Enter | Op::PackBit(_) | Op::TestBit(_) | Op::Machine(..) => {
                write!(f, "{:?} /* not portable */", inst.op)
            }
        }
    }
}

fn name(names: &[String], index: impl Into<usize>) -> &str {
    names.get(index.into()).map_or("Undeclared", String::as_str)
}

impl Spelling for Writer<'_> {
    fn param(&self, f: &mut Formatter, param: Value) -> fmt::Result {
        write!(f, "({}, {})", self.values[param], self.function.values[param])
    }

    fn inst(&self, f: &mut Formatter, block: Block, inst: &Inst) -> fmt::Result {
        let function = self.function;
        let plain = show(|f| self.operation(f, block, inst));
        let operation = show(|f| match function.guard(inst) {
            None => plain.fmt(f),
            Some((guard, [])) => write!(f, "When({}, {plain})", self.operand(block, guard)),
            Some((guard, kept)) => {
                let kept = vector(kept.iter().map(|kept| self.operand(block, kept)));
                write!(f, "When({}, {plain}, {kept})", self.operand(block, guard))
            }
        });
        let names: Vec<_> = function.defs(inst).map(|value| &self.values[value]).collect();
        if names.is_empty() {
            return operation.fmt(f);
        }
        write!(f, "({}, {operation})", vector(names.iter()))
    }
}
