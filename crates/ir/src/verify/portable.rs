//! The rules of portable IR: types, stages, and merge points.

use super::limits::verify_call_words;
use super::{Subject, block_pos};
use crate::analysis::Flow;
use crate::ron::quote;
use crate::{
    Access, Arith, AtomicOp, Block, Builtin, Callee, Function, Inst, Lod, Op, Operand, Problem,
    Shader, Slot, Source, Space, Stage, Type, Vote,
};

/// The widest load or store.
const MAX_ACCESS_BITS: usize = 128;
const DATA_TYPES: &[Type] = &[Type::U32, Type::U64, Type::F32];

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

struct InstCheck<'a> {
    shader: &'a Shader,
    function: &'a Function,
    callee: Option<&'a Callee>,
    inst: &'a Inst,
}

type Checked = Result<(), Problem>;

impl InstCheck<'_> {
    fn verify(&self) -> Checked {
        let function = self.function;
        self.verify_operand_kinds()?;
        self.verify_stage()?;
        self.verify_guard()?;
        let args = function.args(self.inst);
        let arg_type =
            |at: usize| args.get(at).map_or(Type::U32, |arg| function.type_of(arg.source));
        match self.inst.op {
            Op::Arith(op) => self.verify_arith(op),
            Op::Param(index) => match self.shader.params.get(usize::from(index)) {
                Some(param) => self.expect([], param.ty.value_type(), 1),
                None => self.refuse(format!("the shader has no parameter {index}")),
            },
            Op::Builtin(builtin) => self.expect([], builtin.ty(), 1),
            Op::Input(index) => match self.shader.inputs.get(usize::from(index)) {
                Some(input) => self.expect([], input.ty, input.components.into()),
                None => self.refuse(format!("the shader has no input {index}")),
            },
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
            Op::Barrier | Op::Fence(_) | Op::Discard => self.expect_effect([]),
            Op::Shuffle(_) => {
                let ty = self.one_of(arg_type(0), DATA_TYPES)?;
                self.expect([ty, Type::U32], ty, 1)
            }
            Op::Vote(Vote::Ballot) => self.expect([Type::Bool], Type::U32, 1),
            Op::Vote(_) => self.expect([Type::Bool], Type::Bool, 1),
            Op::Sample(Lod::Implicit) => {
                self.expect([Type::U32, Type::F32, Type::F32], Type::F32, 4)
            }
            Op::Sample(Lod::Explicit) => {
                self.expect([Type::U32, Type::F32, Type::F32, Type::F32], Type::F32, 4)
            }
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

    fn refuse<T>(&self, message: impl Into<String>) -> Result<T, Problem> {
        Err(Problem::invalid(self.inst.pos, message))
    }

    fn verify_operand_kinds(&self) -> Checked {
        let function = self.function;
        let is_portable = |operand: &Operand| {
            let fits = match operand.source {
                Source::Const(ty, bits) => bits <= ty.mask(),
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
            Op::Builtin(Builtin::FragCoord(_) | Builtin::FragInverseW)
            | Op::Discard
            | Op::Sample(Lod::Implicit) => (stage == Stage::Fragment, "fragment"),
            Op::Builtin(_) | Op::Barrier => (stage.threads().is_some(), "compute"),
            _ => return Ok(()),
        };
        if allowed { Ok(()) } else { self.refuse(format!("only a {needed} shader can do this")) }
    }

    fn verify_guard(&self) -> Checked {
        let function = self.function;
        let Some((guard, kept)) = function.guard(self.inst) else { return Ok(()) };
        if !matches!(self.inst.op, Op::Load(_) | Op::Store(_)) {
            return self.refuse("only a load or a store can have a guard");
        }
        self.expect_types("guard", std::slice::from_ref(guard), [Type::Bool])?;
        self.expect_types(
            "kept value",
            kept,
            function.defs(self.inst).map(|value| function.values[value]),
        )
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

    /// Gives the type of the components.
    fn verify_access(&self, access: Access, components: &[Operand]) -> Result<Type, Problem> {
        let declared = match access.space {
            Space::Global => true,
            Space::Shared => self.shader.shared.bytes() > 0,
            Space::Local => self.shader.local.bytes() > 0,
            Space::Constant => self.shader.constants.bytes() > 0,
            Space::Uniform(index) => usize::from(index) < self.shader.uniforms.len(),
        };
        if !declared {
            return self.refuse(format!("the shader declares no {:?} memory", access.space));
        }
        let Some(first) = components.first() else {
            return self.refuse("an access needs at least one value");
        };
        let ty = self.one_of(self.function.type_of(first.source), DATA_TYPES)?;
        if components.len() * ty.bits() as usize > MAX_ACCESS_BITS {
            return self.refuse(format!(
                "{} values of {ty} are more than the 16 bytes of one access",
                components.len()
            ));
        }
        Ok(ty)
    }

    fn verify_atomic(&self, op: AtomicOp, access: Access, ty: Type) -> Checked {
        if access.space == Space::Local {
            return self.refuse("an atomic needs global or shared memory");
        }
        let ty = self.one_of(
            ty,
            if op == AtomicOp::FAdd { &[Type::F32] } else { &[Type::U32, Type::U64] },
        )?;
        let operands = if op == AtomicOp::CompareExchange { 3 } else { 2 };
        self.expect([access.space.address_type(), ty, ty].into_iter().take(operands), ty, 1)?;
        self.verify_access(access, self.function.results(self.inst)).map(drop)
    }

    fn one_of(&self, ty: Type, allowed: &[Type]) -> Result<Type, Problem> {
        if allowed.contains(&ty) {
            return Ok(ty);
        }
        let allowed: Vec<_> = allowed.iter().map(Type::to_string).collect();
        self.refuse(format!("{} takes {}, not {ty}", self.op_name(), allowed.join(" or ")))
    }

    fn expect_effect(&self, args: impl IntoIterator<Item = Type>) -> Checked {
        self.expect(args, Type::U32, 0)
    }

    fn expect(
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
