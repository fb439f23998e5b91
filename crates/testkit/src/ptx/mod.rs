//! Prints a compute shader's portable IR as PTX, one operation at a time and with no optimisation.
//!
//! Each value is a register, and a jump moves its arguments through a second set of registers. A lane
//! operation names the whole warp, which is right wherever all living lanes run together. Elsewhere
//! PTX does not say which lanes run together, so the shader is [`Unprintable`].

macro_rules! emit {
    ($printer:expr, $($format:tt)*) => {{
        let line = format!($($format)*);
        writeln!($printer.text, "    {line};").expect("a string takes any text")
    }};
}

mod arith;
mod calls;

use std::fmt::Write;

use sassafras_ir::analysis::{Flow, Uniformity};
use sassafras_ir::{
    Access, AtomicOp, Axis, Bits, Block, Builtin, Function, Id, Inst, Op, Operand, Param,
    ParamType, Scope, Shader, Shuffle, Source, Space, Stage, Type, Vote,
};
use sassafras_sm::Sm;

use self::calls::{Hidden, hidden_arguments};

/// What PTX cannot say.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("PTX cannot express {0}")]
pub struct Unprintable(&'static str);

/// A module with one kernel. The shader must be valid and portable.
pub fn ptx(
    shader: &Shader,
    sm: Sm,
    name: &str,
    max_registers: Option<u32>,
) -> Result<String, Unprintable> {
    ptx_copies(shader, sm, &[name], max_registers)
}

/// A module with a copy of the kernel under each name.
pub fn ptx_copies(
    shader: &Shader,
    sm: Sm,
    names: &[impl AsRef<str>],
    max_registers: Option<u32>,
) -> Result<String, Unprintable> {
    let Stage::Compute { workgroup } = shader.stage else {
        return Err(Unprintable("a graphics stage"));
    };
    if shader.params.iter().any(|param| param.ty == ParamType::Block) {
        return Err(Unprintable("a block of parameters, in this printer"));
    }
    let hidden = &hidden_arguments(shader);
    let mut printer = Printer {
        shader,
        function: &shader.function,
        workgroup,
        hidden,
        called: vec![None; shader.callees.len()],
        text: String::new(),
    };
    printer.signature(max_registers);
    printer.body(false)?;
    let kernel = std::mem::take(&mut printer.text);

    let mut module = format!(".version 8.8\n.target sm_{}\n.address_size 64\n", sm.number());
    if !shader.constant_data.is_empty() {
        let words: Vec<_> = shader.constant_data.iter().map(u32::to_string).collect();
        module += &format!(".const .align 16 .b32 $const[] = {{{}}};\n", words.join(", "));
    }
    if shader.shared.bytes() > 0 {
        module += &format!(".shared .align 16 .b8 $shared[{}];\n", shader.shared.bytes());
    }
    module += &printer.callees()?;
    for name in names.iter().map(AsRef::as_ref) {
        let is_word = name.chars().all(|letter| letter.is_ascii_alphanumeric() || letter == '_');
        if !is_word || !name.starts_with(|first: char| first.is_ascii_alphabetic()) {
            return Err(Unprintable("a kernel name that is not an identifier"));
        }
        module += &format!("\n.visible .entry {name}{kernel}");
    }
    Ok(module)
}

/// The type of a register, and of an instruction that only moves it.
fn type_name(ty: Type) -> &'static str {
    match ty {
        Type::Bool => "pred",
        Type::F16 => "b16",
        Type::U64 | Type::F64 => "b64",
        _ => "b32",
    }
}

/// The first letter of the registers of a type. The one after the last value's is never written.
fn letter(ty: Type) -> char {
    match ty {
        Type::Bool => 'p',
        Type::F16 => 'h',
        Type::U64 | Type::F64 => 'd',
        _ => 'r',
    }
}

/// The type of an instruction that moves a value which may be a float constant.
fn move_type(ty: Type) -> &'static str {
    match ty {
        Type::F32 => "f32",
        Type::F64 => "f64",
        _ => type_name(ty),
    }
}

struct Printer<'a> {
    shader: &'a Shader,
    function: &'a Function,
    workgroup: [u32; 3],
    /// For each function.
    hidden: &'a [Vec<Hidden>],
    /// For each callee that has been called: whether ever by diverged lanes.
    called: Vec<Option<bool>>,
    text: String,
}

impl Printer<'_> {
    fn signature(&mut self, max_registers: Option<u32>) {
        let declare = |(index, param): (usize, &Param)| {
            format!(".param .{} $param{index}", type_name(param.ty.value_type()))
        };
        let params: Vec<_> = self.shader.params.iter().enumerate().map(declare).collect();
        let [x, y, z] = self.workgroup;
        self.text += &format!("({})\n.reqntid {x}, {y}, {z}\n", params.join(", "));
        self.text.extend(max_registers.map(|limit| format!(".maxnreg {limit}\n")));
    }

    fn body(&mut self, starts_diverged: bool) -> Result<(), Unprintable> {
        let function = self.function;
        self.text += "{\n";
        self.declarations();
        self.load_arguments();
        let flow = Flow::new(function);
        let uniformity = Uniformity::new(function, &flow);
        for &block in flow.loops.order() {
            self.text += &format!("$block{}:\n", block.index());
            for inst in &function.blocks[block].insts {
                let is_diverged = starts_diverged || uniformity.is_divergent(block);
                match inst.op {
                    Op::Shuffle(_) | Op::Vote(_) if is_diverged => {
                        return Err(Unprintable("a vote or a shuffle among diverged lanes"));
                    }
                    Op::Call(callee) => {
                        *self.called[usize::from(callee)].get_or_insert(false) |= is_diverged
                    }
                    _ => {}
                }
                self.inst(inst)?;
            }
        }
        self.text += "}\n";
        Ok(())
    }

    fn declarations(&mut self) {
        let function = self.function;
        let most_params = function.blocks.values().map(|block| block.params.len()).max();
        let (values, temporaries) = (function.values.len() + 1, most_params.unwrap_or(0).max(3));
        for ty in [Type::Bool, Type::F16, Type::U32, Type::U64] {
            let (name, letter) = (type_name(ty), letter(ty));
            emit!(self, ".reg .{name} %{letter}<{values}>, %t{letter}<{temporaries}>");
        }
        emit!(self, ".reg .pred %true, %false");
        if !function.is_callee && self.shader.local.bytes() > 0 {
            emit!(self, ".local .align 16 .b8 $local[{}]", self.shader.local.bytes());
        }
        emit!(self, "mov.pred %true, 1");
        emit!(self, "mov.pred %false, 0");
    }

    fn name(&self, source: Source) -> String {
        let function = self.function;
        let letter = letter(function.type_of(source));
        match source {
            Source::Value(value) => format!("%{letter}{}", value.index()),
            Source::Const(Type::Bool, Bits(bits)) => format!("%{}", bits != 0),
            Source::Const(Type::F32, Bits(bits)) => format!("0f{bits:08X}"),
            Source::Const(Type::F64, Bits(bits)) => format!("0d{bits:016X}"),
            Source::Const(_, Bits(bits)) => format!("{bits:#x}"),
            _ => format!("%{letter}{}", function.values.len()),
        }
    }

    fn names(&self, operands: &[Operand]) -> Vec<String> {
        operands.iter().map(|operand| self.name(operand.source)).collect()
    }

    fn inst(&mut self, inst: &Inst) -> Result<(), Unprintable> {
        let function = self.function;
        let (results, args) = (self.names(function.results(inst)), self.names(function.args(inst)));
        let result_type =
            function.defs(inst).next().map_or(Type::U32, |value| function.values[value]);
        match inst.op {
            Op::Arith(_) if !inst.float.demands().is_empty() => {
                return Err(Unprintable("flushing or rounding toward zero, in this printer"));
            }
            Op::Arith(op) => {
                let args = self.with_halves_in_registers(function.args(inst), args);
                let types = function.args(inst).iter().map(|arg| function.type_of(arg.source));
                let generic = op.signature().generic_type(types);
                let text = arith::print(op, generic, &results[0], &args);
                emit!(self, "{}", text.ok_or(Unprintable("this arithmetic"))?);
            }
            Op::Param(index) => {
                emit!(self, "ld.param.{} {}, [$param{index}]", type_name(result_type), results[0])
            }
            Op::Builtin(builtin) => self.builtin(builtin, &results[0])?,
            Op::Load(access) => self.load_or_store(inst, access, function.results(inst))?,
            Op::Store(access) => self.load_or_store(inst, access, &function.args(inst)[1..])?,
            Op::Atomic(op, access) => {
                let (space, base) = self.base(access.space, &args[0])?;
                let (op, operands) = (atomic_name(op, result_type)?, args[1..].join(", "));
                emit!(
                    self,
                    "atom.{space}.{op} {}, [{base}+{}], {operands}",
                    results[0],
                    access.offset
                );
            }
            Op::Barrier => emit!(self, "bar.sync 0"),
            Op::Fence(Scope::Workgroup) => emit!(self, "fence.acq_rel.cta"),
            Op::Fence(_) => emit!(self, "fence.acq_rel.gpu"),
            Op::Shuffle(mode) => self.shuffle(mode, result_type, &results[0], &args)?,
            Op::Vote(mode) => {
                let mode = match mode {
                    Vote::All => "all.pred",
                    Vote::Any => "any.pred",
                    _ => "ballot.b32",
                };
                emit!(self, "vote.sync.{mode} {}, {}, -1", results[0], args[0]);
            }
            Op::Jump(target) => self.jump(target, &args),
            Op::Branch { then, otherwise } => {
                emit!(self, "@{} bra $block{}", args[0], then.index());
                self.jump(otherwise, &[]);
            }
            Op::Call(callee) => self.call(inst, callee.into()),
            Op::Return => {
                self.store_results(inst);
                emit!(self, "ret");
            }
            _ => return Err(Unprintable("a texture or a graphics operation")),
        }
        Ok(())
    }

    /// Arithmetic takes no `F16` constant.
    fn with_halves_in_registers(
        &mut self,
        args: &[Operand],
        mut names: Vec<String>,
    ) -> Vec<String> {
        for (at, (arg, name)) in args.iter().zip(&mut names).enumerate() {
            if let Source::Const(Type::F16, _) = arg.source {
                emit!(self, "mov.b16 %th{at}, {name}");
                *name = format!("%th{at}");
            }
        }
        names
    }

    fn builtin(&mut self, builtin: Builtin, result: &str) -> Result<(), Unprintable> {
        let along = |axis: Axis| ["x", "y", "z"][axis as usize];
        match builtin {
            Builtin::LaneId => emit!(self, "mov.u32 {result}, %laneid"),
            Builtin::LocalId(axis) => emit!(self, "mov.u32 {result}, %tid.{}", along(axis)),
            Builtin::WorkgroupId(axis) => emit!(self, "mov.u32 {result}, %ctaid.{}", along(axis)),
            Builtin::WorkgroupCount(axis) => {
                emit!(self, "mov.u32 {result}, %nctaid.{}", along(axis))
            }
            Builtin::GlobalId(axis) => {
                self.builtin(Builtin::WorkgroupId(axis), "%tr0")?;
                self.builtin(Builtin::LocalId(axis), "%tr1")?;
                emit!(self, "mad.lo.u32 {result}, %tr0, {}, %tr1", self.workgroup[axis as usize]);
            }
            _ => return Err(Unprintable("a graphics built-in")),
        }
        Ok(())
    }

    /// The space's name, and a register that holds `address` as an address of that space.
    fn base(
        &mut self,
        space: Space,
        address: &str,
    ) -> Result<(&'static str, &'static str), Unprintable> {
        let name = match space {
            Space::Global => {
                emit!(self, "mov.b64 %td0, {address}");
                return Ok(("global", "%td0"));
            }
            Space::Shared => "shared",
            Space::Local => "local",
            Space::Constant => "const",
            _ => return Err(Unprintable("a uniform block")),
        };
        self.start_of(name);
        emit!(self, "add.u32 %tr0, %tr0, {address}");
        Ok((name, "%tr0"))
    }

    /// Puts the address of a space's variables in `%tr0`. A callee gets that of the local ones.
    fn start_of(&mut self, space: &str) {
        if self.function.is_callee && space == "local" {
            emit!(self, "ld.param.b32 %tr0, [$local]");
        } else {
            emit!(self, "mov.u32 %tr0, ${space}");
        }
    }

    fn load_or_store(
        &mut self,
        inst: &Inst,
        access: Access,
        data: &[Operand],
    ) -> Result<(), Unprintable> {
        let function = self.function;
        let (ty, data) = (function.type_of(data[0].source), self.names(data));
        let (space, base) = self.base(access.space, &self.name(function.args(inst)[0].source))?;
        let mut guard = String::new();
        if let Some((condition, kept)) = function.guard(inst) {
            guard = format!("@{} ", self.name(condition.source));
            for (result, kept) in data.iter().zip(self.names(kept)) {
                emit!(self, "mov.{} {result}, {kept}", move_type(ty));
            }
        }
        // There is no vector of three.
        let width = if data.len() == 3 { 2 } else { data.len() };
        for (part, components) in (0..).zip(data.chunks(width)) {
            let address = format!(
                "[{base}+{}]",
                access.offset.wrapping_add(access.bytes(ty, 2) as i32 * part)
            );
            let element = access
                .narrow
                .map_or(move_type(ty).into(), |narrow| <&str>::from(narrow).to_lowercase());
            let (shape, list) = match components {
                [one] => (format!("{space}.{element}"), one.clone()),
                many => (
                    format!("{space}.v{}.{element}", many.len()),
                    format!("{{{}}}", many.join(", ")),
                ),
            };
            match inst.op {
                Op::Load(_) => emit!(self, "{guard}ld.{shape} {list}, {address}"),
                _ => emit!(self, "{guard}st.{shape} {address}, {list}"),
            }
        }
        Ok(())
    }

    fn shuffle(
        &mut self,
        mode: Shuffle,
        ty: Type,
        result: &str,
        args: &[String],
    ) -> Result<(), Unprintable> {
        let (mode, bound) = match mode {
            Shuffle::Index => ("idx", 31),
            Shuffle::Up => ("up", 0),
            Shuffle::Down => ("down", 31),
            Shuffle::Xor => ("bfly", 31),
            _ => return Err(Unprintable("this shuffle")),
        };
        let (whole, words) = match ty {
            Type::U64 | Type::F64 => ("{%tr0, %tr1}", 2),
            Type::F16 => return Err(Unprintable("a shuffle of a half, in this printer")),
            _ => ("%tr0", 1),
        };
        emit!(self, "mov.{0} %t{1}1, {2}", move_type(ty), letter(ty), args[0]);
        emit!(self, "mov.{} {whole}, %t{}1", type_name(ty), letter(ty));
        for word in 0..words {
            emit!(self, "shfl.sync.{mode}.b32 %tr{word}, %tr{word}, {}, {bound}, -1", args[1]);
        }
        emit!(self, "mov.{} {result}, {whole}", type_name(ty));
        Ok(())
    }

    fn jump(&mut self, target: Block, args: &[String]) {
        let function = self.function;
        let params =
            || function.blocks[target].params.iter().map(|&p| (p, function.values[p])).enumerate();
        for (at, (_, ty)) in params() {
            emit!(self, "mov.{} %t{}{at}, {}", move_type(ty), letter(ty), args[at]);
        }
        for (at, (param, ty)) in params() {
            emit!(self, "mov.{} {}, %t{}{at}", move_type(ty), self.name(param.into()), letter(ty));
        }
        emit!(self, "bra $block{}", target.index());
    }
}

fn atomic_name(op: AtomicOp, ty: Type) -> Result<String, Unprintable> {
    let name = match op {
        AtomicOp::Add => "add.u",
        AtomicOp::UMin => "min.u",
        AtomicOp::UMax => "max.u",
        AtomicOp::SMin => "min.s",
        AtomicOp::SMax => "max.s",
        AtomicOp::And => "and.b",
        AtomicOp::Or => "or.b",
        AtomicOp::Xor => "xor.b",
        AtomicOp::Exchange => "exch.b",
        AtomicOp::CompareExchange => "cas.b",
        AtomicOp::FAdd => "add.f",
        _ => return Err(Unprintable("this atomic")),
    };
    Ok(format!("{name}{}", ty.bits()))
}

#[cfg(test)]
mod tests {
    use sassafras_ir::{Arith, Builder};

    use super::*;

    /// The lanes in which `limit` is above 3 vote.
    fn voting_kernel(limit: fn(&mut Builder) -> Source) -> Shader {
        let mut builder = Builder::new("test", Stage::Compute { workgroup: [32, 1, 1] });
        let [inside, after] = [(); 2].map(|()| builder.new_block());
        let limit = limit(&mut builder);
        let condition = builder.binary(Arith::ULt, 3u32, limit);
        builder.branch(condition, inside, after);
        builder.switch_to(inside);
        builder.vote(Vote::Ballot, true);
        builder.jump(after, &[]);
        builder.switch_to(after);
        builder.barrier();
        builder.ret(&[]);
        builder.finish()
    }

    #[test]
    fn only_a_converged_vote_is_printed() {
        let converged = voting_kernel(|_| 7u32.into());
        assert!(ptx(&converged, Sm::ALL[0], "k", None).unwrap().contains("vote.sync.ballot.b32"));
        let diverged = voting_kernel(|builder| builder.builtin(Builtin::LaneId).into());
        assert!(ptx(&diverged, Sm::ALL[0], "k", None).unwrap_err().0.contains("diverged"));
    }

    #[test]
    fn a_callee_votes_only_if_all_its_callers_are_converged() {
        let kernel = |limit: &str| {
            let text = format!(
                r#"Shader(version: 1, stage: Compute(32),
                    functions: [(name: "f", blocks: [(body: [("all", Vote(Ballot, true))])])],
                    blocks: [
                        (body: [Call("f")], end: If(ULt(3, {limit}), "inside", "after")),
                        (name: "inside", body: [Call("f")]),
                        (name: "after", body: [Barrier]),
                    ])"#
            );
            ptx(&sassafras_ir::ron::read(&text).unwrap(), Sm::ALL[0], "k", None)
        };
        assert_eq!(kernel("WorkgroupId(X)").unwrap().matches("vote.sync").count(), 1);
        assert!(kernel("LaneId").unwrap_err().0.contains("diverged"));
    }

    #[test]
    fn a_name_cannot_add_statements() {
        let refusal = ptx(&voting_kernel(|_| 7u32.into()), Sm::ALL[0], "k() { ret; }", None);
        assert!(refusal.unwrap_err().0.contains("identifier"));
    }
}
