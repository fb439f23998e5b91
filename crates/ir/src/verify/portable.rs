//! The rules of portable IR: types, stages, and merge points.

use super::limits::{MAX_DISTANCES, verify_call_words};
use super::{Subject, block_pos};
use crate::analysis::Flow;
use crate::ron::quote;
use crate::{
    Arith, Axis, Bits, Block, Builtin, Callee, Convention, Function, Inst, Interpolation, Op,
    Operand, ParamType, Problem, Shader, Slot, Source, Stage, Type, Vote,
};

pub(super) const DATA_TYPES: &[Type] = &[Type::U32, Type::U64, Type::F32, Type::F16, Type::F64];

/// Gives whether the function involves other lanes. `callees_involve` says so of each earlier one.
pub(super) fn verify(
    subject: Subject,
    flow: &Flow,
    callees_involve: &[bool],
) -> Result<bool, Problem> {
    let Subject { shader, function, callee, .. } = subject;
    callee.into_iter().try_for_each(verify_signature)?;
    let mut involves_other_lanes = false;
    for (block, data) in function.blocks.iter() {
        for inst in &data.insts {
            InstCheck { shader, function, callee, inst }.verify()?;
            let (involves, what) = match inst.op {
                Op::Call(index) => {
                    (callees_involve[usize::from(index)], "the function called here")
                }
                op => (op.involves_other_lanes(), "this operation"),
            };
            if involves && flow.loops.in_irreducible(block) {
                let message = format!(
                    "{what} involves other lanes, but is in a loop with more than one entry"
                );
                return Err(Problem::unsupported(inst.pos, message));
            }
            involves_other_lanes |= involves;
        }
    }
    flow.loops.order().iter().try_for_each(|&block| verify_merge_points(function, flow, block))?;
    Ok(involves_other_lanes)
}

fn verify_signature(callee: &Callee) -> Checked {
    let results = || callee.results.iter().copied();
    if callee.params().chain(results()).any(|ty| matches!(ty, Type::Reg(_))) {
        let message =
            format!("{} takes or returns a value that is not portable", quote(&callee.name));
        return Err(Problem::invalid(callee.pos, message));
    }
    let words = [callee.params().map(Type::words).sum(), results().map(Type::words).sum()];
    verify_call_words(&callee.name, callee.pos, words)
}

fn verify_merge_points(function: &Function, flow: &Flow, block: Block) -> Result<(), Problem> {
    let loops = &flow.loops;
    let data = &function.blocks[block];
    let refuse = |what: &str, point: Block, reason: &str| {
        let (point, header) =
            (function.block_names.quote(point), function.block_names.quote(block));
        Err(Problem::invalid(
            block_pos(function, block),
            format!("{point}, the {what} point of {header}, {reason}"),
        ))
    };
    let headed = loops.headed_by(block);
    if let Some(merge) = data.merge.filter(|&merge| flow.cfg.is_reachable(merge)) {
        if headed.is_some_and(|id| loops.contains(id, merge)) {
            return refuse("merge", merge, "is inside the loop");
        }
        if loops.position(merge) <= loops.position(block) && !loops.in_irreducible(block) {
            return refuse("merge", merge, "does not come after it");
        }
    }
    match (headed, data.continue_at) {
        (Some(id), Some(point)) if flow.cfg.is_reachable(point) && !loops.contains(id, point) => {
            refuse("continue", point, "is outside the loop")
        }
        _ => Ok(()),
    }
}

pub(super) struct InstCheck<'a> {
    pub shader: &'a Shader,
    pub function: &'a Function,
    callee: Option<&'a Callee>,
    pub inst: &'a Inst,
}

pub(super) type Checked = Result<(), Problem>;

impl InstCheck<'_> {
    fn verify(&self) -> Checked {
        let function = self.function;
        self.verify_operand_kinds()?;
        self.verify_stage()?;
        self.verify_guard()?;
        if !self.inst.float.is_empty() && !matches!(self.inst.op, Op::Arith(op) if op.is_float()) {
            return self.refuse("only a float operation can have a float mode");
        }
        let args = function.args(self.inst);
        let arg_type =
            |at: usize| args.get(at).map_or(Type::U32, |arg| function.type_of(arg.source));
        match self.inst.op {
            Op::Arith(op) => self.verify_arith(op),
            Op::Param(index) => match self.shader.params.get(usize::from(index)) {
                Some(param) if param.ty == ParamType::Block => {
                    self.refuse("a block is read by loads from `Params`")
                }
                Some(param) => self.expect([], param.ty.value_type(), 1),
                None => self.refuse(format!("the shader has no parameter {index}")),
            },
            Op::Builtin(builtin) => self.verify_builtin(builtin),
            Op::Input(index) | Op::InputAtCentroid(index) | Op::InputAtOffset(index) => {
                self.verify_input(index)
            }
            Op::Load(access) => {
                let results = function.results(self.inst);
                let ty = self.verify_access(access, results)?;
                self.expect([access.space.address_type()], ty, results.len())
            }
            Op::Store(access) | Op::Atomic(_, access) if access.space.is_read_only() => {
                self.refuse("this memory is read only")
            }
            Op::Store(access) => {
                let data = args.get(1..).unwrap_or_default();
                let ty = self.verify_access(access, data)?;
                self.expect_effect(
                    [access.space.address_type()].into_iter().chain(data.iter().map(|_| ty)),
                )
            }
            Op::Atomic(op, access) => self.verify_atomic(op, access, arg_type(1)),
            Op::Discard if self.callee.is_some() => {
                self.refuse("only the shader's own blocks can discard, not a function's")
            }
            Op::Barrier | Op::Fence(_) | Op::Discard | Op::Demote => self.expect_effect([]),
            Op::IsHelper => self.expect([], Type::Bool, 1),
            Op::Derivative(_) => self.expect([Type::F32], Type::F32, 1),
            Op::Shuffle(_) => {
                let ty = self.one_of(arg_type(0), DATA_TYPES)?;
                self.expect([ty, Type::U32], ty, 1)
            }
            Op::Vote(Vote::Ballot) => self.expect([Type::Bool], Type::U32, 1),
            Op::Vote(_) => self.expect([Type::Bool], Type::Bool, 1),
            Op::Image(image) => self.verify_image(image),
            Op::Jump(target) => self.expect_effect(
                function.blocks[target].params.iter().map(|&param| function.values[param]),
            ),
            Op::Branch { .. } => self.expect_effect([Type::Bool]),
            Op::Return => self.verify_return(),
            Op::Call(index) => {
                let callee = &self.shader.callees[usize::from(index)];
                self.expect_types("operand", args, callee.params())?;
                self.expect_types(
                    "result",
                    function.results(self.inst),
                    callee.results.iter().copied(),
                )
            }
            Op::Copy | Op::Swap | Op::Enter | Op::PackBit(_) | Op::TestBit(_) | Op::Machine(..) => {
                self.refuse("a portable shader has no machine instructions")
            }
        }
    }

    pub fn refuse<T>(&self, message: impl Into<String>) -> Result<T, Problem> {
        Err(Problem::invalid(self.inst.pos, message))
    }

    fn verify_operand_kinds(&self) -> Checked {
        let function = self.function;
        let is_portable = |operand: &Operand| {
            let fits = match operand.source {
                Source::Const(ty, Bits(bits)) => bits <= ty.mask(),
                Source::Value(_) | Source::Undef(_) => true,
                _ => false,
            };
            fits && *operand == operand.source.into()
                && !matches!(function.type_of(operand.source), Type::Reg(_))
        };
        let results_fit = function
            .results(self.inst)
            .iter()
            .all(|result| result.value().is_some() && is_portable(result));
        if results_fit && function.sources(self.inst).iter().all(is_portable) {
            return Ok(());
        }
        self.refuse("an operand is not a portable value, or a constant that fits its type")
    }

    fn verify_stage(&self) -> Checked {
        let stage = self.shader.stage;
        let (allowed, needed) = match self.inst.op {
            Op::Builtin(Builtin::LaneId) => return Ok(()),
            Op::Builtin(Builtin::VertexIndex | Builtin::InstanceIndex) => {
                (stage == Stage::Vertex, "vertex")
            }
            Op::Builtin(
                Builtin::LocalId(_)
                | Builtin::GlobalId(_)
                | Builtin::WorkgroupId(_)
                | Builtin::WorkgroupCount(_),
            )
            | Op::Barrier => (stage.threads().is_some(), "compute"),
            Op::Image(image) if !image.uses_quad() => return Ok(()),
            Op::Builtin(_)
            | Op::Discard
            | Op::Demote
            | Op::IsHelper
            | Op::Derivative(_)
            | Op::Image(_)
            | Op::InputAtCentroid(_)
            | Op::InputAtOffset(_) => (stage == Stage::Fragment, "fragment"),
            _ => return Ok(()),
        };
        if allowed { Ok(()) } else { self.refuse(format!("only a {needed} shader can do this")) }
    }

    fn verify_guard(&self) -> Checked {
        let function = self.function;
        let Some((guard, kept)) = function.guard(self.inst) else { return Ok(()) };
        if !self.inst.op.takes_guard() {
            return self.refuse("only a load, a store or a demotion can have a guard");
        }
        self.expect_types("guard", std::slice::from_ref(guard), [Type::Bool])?;
        self.expect_types(
            "kept value",
            kept,
            function.defs(self.inst).map(|value| function.values[value]),
        )
    }

    fn verify_builtin(&self, builtin: Builtin) -> Checked {
        match builtin {
            Builtin::PointCoord(Axis::Z) => self.refuse("a point has only the axes X and Y"),
            Builtin::Distance(MAX_DISTANCES..) => {
                self.refuse(format!("there are {MAX_DISTANCES} clip and cull distances"))
            }
            Builtin::WorkgroupCount(_) if self.shader.convention == Convention::Driver => {
                self.refuse("under a driver's convention, the size of the grid must be a parameter")
            }
            _ => self.expect([], builtin.ty(), 1),
        }
    }

    fn verify_input(&self, index: u8) -> Checked {
        let Some(input) = self.shader.inputs.get(usize::from(index)) else {
            return self.refuse(format!("the shader has no input {index}"));
        };
        if self.inst.op != Op::Input(index) && input.interpolation == Interpolation::Flat {
            return self.refuse("a flat input is not interpolated");
        }
        let offsets = if self.inst.op == Op::InputAtOffset(index) { 2 } else { 0 };
        self.expect(std::iter::repeat_n(Type::F32, offsets), input.ty, input.components.into())
    }

    fn verify_return(&self) -> Checked {
        if let Some(callee) = self.callee {
            return self.expect_effect(callee.results.iter().copied());
        }
        let outputs = self.shader.outputs.iter();
        self.expect_effect(outputs.flat_map(|output| (0..output.components).map(|_| output.ty)))
    }

    fn verify_arith(&self, op: Arith) -> Checked {
        let function = self.function;
        let signature = op.signature();
        let mut generic = signature
            .generic_type(function.args(self.inst).iter().map(|arg| function.type_of(arg.source)));
        if !signature.generic.is_empty() {
            generic = self.one_of(generic, signature.generic)?;
        }
        let resolve = |slot: &Slot| if let Slot::Exactly(ty) = *slot { ty } else { generic };
        self.expect(signature.operands.iter().map(resolve), resolve(&signature.result), 1)
    }

    pub fn one_of(&self, ty: Type, allowed: &[Type]) -> Result<Type, Problem> {
        if allowed.contains(&ty) {
            return Ok(ty);
        }
        let allowed: Vec<_> = allowed.iter().map(Type::to_string).collect();
        self.refuse(format!("{} takes {}, not {ty}", self.op_name(), allowed.join(" or ")))
    }

    fn expect_effect(&self, args: impl IntoIterator<Item = Type>) -> Checked {
        self.expect(args, Type::U32, 0)
    }

    pub fn expect(
        &self,
        args: impl IntoIterator<Item = Type>,
        result: Type,
        results: usize,
    ) -> Checked {
        let function = self.function;
        self.expect_types("operand", function.args(self.inst), args)?;
        self.expect_types(
            "result",
            function.results(self.inst),
            std::iter::repeat_n(result, results),
        )
    }

    fn expect_types(
        &self,
        role: &str,
        operands: &[Operand],
        types: impl IntoIterator<Item = Type>,
    ) -> Checked {
        let function = self.function;
        let mut count = 0;
        for wanted in types {
            let operand = operands.get(count);
            count += 1;
            let Some(operand) =
                operand.filter(|operand| function.type_of(operand.source) != wanted)
            else {
                continue;
            };
            let name =
                operand.value().map_or("it".into(), |value| function.value_names.quote(value));
            let found = function.type_of(operand.source);
            return self.refuse(format!(
                "{role} {count} of {} must be {wanted}, but {name} is {found}",
                self.op_name()
            ));
        }
        if count != operands.len() {
            let plural = if count == 1 { "" } else { "s" };
            return self.refuse(format!(
                "{} needs {count} {role}{plural}, but has {}",
                self.op_name(),
                operands.len()
            ));
        }
        Ok(())
    }

    fn op_name(&self) -> String {
        match self.inst.op {
            Op::Arith(op) => format!("{op:?}"),
            Op::Atomic(op, _) => format!("the atomic {op:?}"),
            Op::Jump(target) => {
                format!("the jump to {}", self.function.block_names.quote(target))
            }
            Op::Branch { .. } => "the branch".into(),
            Op::Call(index) => {
                format!("the call of {}", quote(&self.shader.callees[usize::from(index)].name))
            }
            other => <&str>::from(other).into(),
        }
    }
}
