//! Spells the later forms. `ron::machine` describes their syntax.

use std::fmt::{self, Display, Formatter};

use sassafras_isa::{self as isa, Control, Guard, Instruction, Mods, Opcode, Reg, Sign};

use super::{Spelling, integer, joined, show, string, vector, weights};
use crate::{Bits, Block, Constraint, Function, Id, IdVec, Inst, Op, Operand, Source, Type, Value};

pub(super) struct Writer<'a> {
    pub function: &'a Function,
    pub blocks: &'a IdVec<Block, String>,
}

impl Writer<'_> {
    fn source(&self, f: &mut Formatter, source: Source, sign: Sign) -> fmt::Result {
        let ty = self.function.type_of(source);
        let is_predicate = ty.bits() == 1;
        let mut word = |text: &dyn Display| write!(f, "\"{}\"", signed(text, sign, is_predicate));
        match source {
            Source::Value(value) => {
                let id = format!("{}{}", ty.to_string().to_lowercase(), value.index());
                let id = signed(&id, sign, is_predicate);
                match self.function.value_names.get(value) {
                    Some(name) => f.write_str(&string(&format!("{id} {name}"))),
                    None => write!(f, "\"{id}\""),
                }
            }
            Source::Place(place) => word(&place),
            Source::Zero(file) => word(&Reg::zero(file)),
            Source::Bank { bank, offset } => word(&bank_word(bank, offset)),
            Source::Const(Type::U32, Bits(bits)) => wrapped(f, integer(bits), sign),
            Source::Const(ty, Bits(bits)) => {
                wrapped(f, format!("Const({ty}, {})", integer(bits)), sign)
            }
            Source::Undef(ty) => wrapped(f, format!("Undef({ty})"), sign),
            Source::Meeting(block) => wrapped(f, format!("Meeting({})", self.blocks[block]), sign),
        }
    }

    fn operand(&self, operand: &Operand) -> impl Display {
        let source = show(|f| self.source(f, operand.source, operand.sign));
        show(move |f| match operand.constraint {
            Constraint::Any => source.fmt(f),
            Constraint::Fixed(register) => write!(f, "Fixed({source}, {register})"),
            Constraint::Tied(result) => write!(f, "Tied({source}, {result})"),
            plain => write!(f, "{plain:?}({source})"),
        })
    }

    fn operands(&self, operands: &[Operand]) -> impl Display {
        show(move |f| {
            let vectors = operands.chunk_by(|_, next| next.width == 0);
            let vectors = vectors.map(|parts| vector(parts.iter().map(|part| self.operand(part))));
            let vectors: Vec<_> = vectors.collect();
            joined(&vectors).fmt(f)
        })
    }
}

impl Spelling for Writer<'_> {
    fn param(&self, f: &mut Formatter, param: Value) -> fmt::Result {
        self.source(f, param.into(), Sign::empty())
    }

    fn inst(&self, f: &mut Formatter, block: Block, inst: &Inst) -> fmt::Result {
        let function = self.function;
        let (args, has_args) =
            (self.operands(function.args(inst)), !function.args(inst).is_empty());
        let name = match inst.op {
            Op::Jump(to) if has_args => return write!(f, "Jump({}, {args})", self.blocks[to]),
            Op::Jump(to) => return write!(f, "Jump({})", self.blocks[to]),
            Op::Branch { then, otherwise } => {
                let (then, otherwise) = (&self.blocks[then], &self.blocks[otherwise]);
                return write!(f, "If({args}, {then}, {otherwise}{})", weights(function, block));
            }
            Op::Return | Op::Discard if has_args => return write!(f, "{:?}({args})", inst.op),
            Op::Return | Op::Discard => return write!(f, "{:?}", inst.op),
            Op::Machine(opcode, mods) => mnemonic(opcode, mods),
            Op::Call(callee) => format!("Call.{callee}"),
            Op::PackBit(bit) | Op::TestBit(bit) => format!("{}.{bit}", <&str>::from(inst.op)),
            other => format!("{other:?}"),
        };
        let mark = if inst.recomputable { "=" } else { "" };
        let set = if inst.alias_set == 0 { String::new() } else { format!("@{}", inst.alias_set) };
        write!(f, "([{}], \"{mark}{name}{set}\", [{args}]", self.operands(function.results(inst)))?;
        match function.guard(inst) {
            Some((guard, [])) => write!(f, ", When({}))", self.operand(guard)),
            Some((guard, kept)) => {
                write!(f, ", When({}, [{}]))", self.operand(guard), self.operands(kept))
            }
            None => f.write_str(")"),
        }
    }
}

fn mnemonic(opcode: Opcode, mods: Mods) -> String {
    let parts: Vec<&str> = [opcode.into()].into_iter().chain(mods.iter().map(Into::into)).collect();
    parts.join(".")
}

fn bank_word(bank: u8, offset: i32) -> String {
    format!("c[{bank}][{}{:#x}]", if offset < 0 { "-" } else { "" }, offset.unsigned_abs())
}

fn signed(text: &dyn Display, sign: Sign, is_predicate: bool) -> impl Display {
    let bar = if sign.contains(Sign::ABS) { "|" } else { "" };
    let minus = match (sign.contains(Sign::NEG), is_predicate) {
        (false, _) => "",
        (true, false) => "-",
        (true, true) => "!",
    };
    let half = match sign & Sign::SWIZZLES {
        Sign::LOW => ".H0",
        Sign::HIGH => ".H1",
        _ => "",
    };
    show(move |f| write!(f, "{minus}{bar}{text}{bar}{half}"))
}

/// Writes an operand that is no string, inside a call for each of its signs.
fn wrapped(f: &mut Formatter, operand: impl Display, sign: Sign) -> fmt::Result {
    match (sign.contains(Sign::NEG), sign.contains(Sign::ABS)) {
        (false, false) => operand.fmt(f),
        (true, false) => write!(f, "Neg({operand})"),
        (false, true) => write!(f, "Abs({operand})"),
        (true, true) => write!(f, "Neg(Abs({operand}))"),
    }
}

pub(super) fn write_code(f: &mut Formatter, code: &[Instruction]) -> fmt::Result {
    for (index, instruction) in code.iter().enumerate() {
        let Instruction { opcode, mods, guard, results, sources, control } = instruction;
        let results = joined(results.iter().map(|result| format!("\"{result}\"")));
        let (name, sources) = (mnemonic(*opcode, *mods), joined(sources.iter().map(code_source)));
        let fields = issue_fields(*guard, *control);
        writeln!(f, "        /* {index} */ ([{results}], \"{name}\", [{sources}], ({fields})),")?;
    }
    Ok(())
}

fn code_source(&isa::Arg { operand, sign, reuse }: &isa::Arg) -> impl Display + use<> {
    let plain = show(move |f| match operand {
        isa::Operand::Reg(reg) => write!(f, "\"{}\"", signed(&reg, sign, reg.file.is_predicate())),
        isa::Operand::Bank { bank, offset } => {
            write!(f, "\"{}\"", signed(&bank_word(bank, offset), sign, false))
        }
        isa::Operand::Imm(bits) => wrapped(f, integer(bits.into()), sign),
        isa::Operand::Target(index) => write!(f, "Target({index})"),
    });
    show(move |f| if reuse { write!(f, "Reuse({plain})") } else { plain.fmt(f) })
}

fn issue_fields(guard: Guard, control: Control) -> String {
    let Control { stall, keep_warp, write_scoreboard, read_scoreboard, wait_mask } = control;
    let sign = if guard.negated { Sign::NEG } else { Sign::empty() };
    let waits = joined((0..8).filter(|scoreboard| wait_mask >> scoreboard & 1 == 1));
    let fields = [
        (guard != Guard::ALWAYS).then(|| format!("guard: \"{}\"", signed(&guard.reg, sign, true))),
        Some(format!("stall: {stall}")),
        keep_warp.then(|| "keep_warp: true".into()),
        write_scoreboard.map(|scoreboard| format!("write: {scoreboard}")),
        read_scoreboard.map(|scoreboard| format!("read: {scoreboard}")),
        (wait_mask != 0).then(|| format!("wait: [{waits}]")),
    ];
    joined(fields.iter().flatten()).to_string()
}
