//! The instructions of the form `Code`.

use arrayvec::ArrayVec;
use sassafras_isa::{Arg, Control, Guard, Instruction, Operand, Reg, Sign};

use super::mnemonic;
use super::operand::{Word, word};
use crate::ron::Parsed;
use crate::ron::node::{Node, optional_list};
use crate::ron::syntax::Kind;
use crate::{Source, Type};

pub(super) fn instruction(node: Node) -> Parsed<Instruction> {
    let ([results, name, sources], [issue]) =
        node.record(["results", "operation", "sources"], ["issue"])?;
    let (opcode, mods) = mnemonic(name)?;
    let results = bounded(results, |node| register(node).map(|guard| guard.reg))?;
    let (guard, control) = issue.map_or(Ok((Guard::ALWAYS, Control::default())), issue_fields)?;
    Ok(Instruction { opcode, mods, guard, results, sources: bounded(sources, source)?, control })
}

fn bounded<T, const N: usize>(list: Node, read: fn(Node) -> Parsed<T>) -> Parsed<ArrayVec<T, N>> {
    match list.list()?.nth(N) {
        Some(extra) => Err(extra.refuse(format!("there can be at most {N} of these operands"))),
        None => list.items().map(read).collect(),
    }
}

fn source(node: Node) -> Parsed<Arg> {
    let inner = || source(node.args(["x"])?[0]);
    Ok(match node.head() {
        "Reuse" => Arg { reuse: true, ..inner()? },
        "Neg" => inner().map(|arg| Arg { sign: arg.sign ^ Sign::NEG, ..arg })?,
        "Abs" => Arg { sign: Sign::ABS, ..inner()? },
        "Target" => Operand::Target(node.args(["index"])?[0].integer()?).into(),
        _ if node.kind() == Kind::Number => Operand::Imm(node.bits(Type::U32)? as u32).into(),
        _ => {
            let (word, sign) = word(node)?;
            let operand = match word {
                Word::Other(Source::Bank { bank, offset }) => Operand::Bank { bank, offset },
                Word::Other(Source::Zero(file)) => Operand::Reg(Reg::zero(file)),
                Word::Other(Source::Place(place)) if place.index < u8::MAX.into() => {
                    Operand::Reg(Reg::new(place.file, place.index as u8))
                }
                _ => return Err(node.expected("a register or a constant-bank word")),
            };
            Arg { operand, sign, reuse: false }
        }
    })
}

fn register(node: Node) -> Parsed<Guard> {
    match source(node)? {
        Arg { operand: Operand::Reg(reg), sign, .. } => {
            Ok(Guard { reg, negated: !sign.is_empty() })
        }
        _ => Err(node.expected("a register")),
    }
}

fn issue_fields(node: Node) -> Parsed<(Guard, Control)> {
    let ([], [guard, stall, keep_warp, write, read, wait]) =
        node.record([], ["guard", "stall", "keep_warp", "write", "read", "wait"])?;
    let bit = |node: Node| {
        1u8.checked_shl(node.integer()?).ok_or_else(|| node.refuse("there is no such scoreboard"))
    };
    let control = Control {
        stall: stall.map_or(Ok(0), Node::integer)?,
        keep_warp: keep_warp.map_or(Ok(false), Node::truth)?,
        write_scoreboard: write.map(Node::integer).transpose()?,
        read_scoreboard: read.map(Node::integer).transpose()?,
        wait_mask: optional_list(wait)?
            .try_fold(0, |mask, node| bit(node).map(|bit| mask | bit))?,
    };
    Ok((guard.map_or(Ok(Guard::ALWAYS), register)?, control))
}
