//! The operands of the later forms.
//!
//! | text | operand |
//! | --- | --- |
//! | `"r7"`, `"up2 name"` | the value with that number, in that file, with an optional name |
//! | `"R7"`, `"M3"`, `"RZ"`, `"PT"`, `"c[0][0x28]"` | a place, a zero register, a constant-bank word |
//! | `"-\|r7\|"`, `"!P0"`, `Neg(x)`, `Abs(x)` | the same with signs |
//! | `16`, `Const(F32, 0x3f800000)`, `Undef(R)`, `Meeting("block")` | the other sources |
//! | `Fixed(x, 4)`, `Tied(x, 0)`, `Apart(x)`, `Resident(x)`, `AnyOrGeneral(x)` | constraints |

use sassafras_isa::Sign;
use sassafras_sm::RegFile;

use super::Reader;
use crate::ron::literal::parse_integer;
use crate::ron::node::Node;
use crate::ron::syntax::Kind;
use crate::ron::{MAX_EXPANSION, Parsed};
use crate::{Bits, Constraint, Id, Operand, Place, Source, Type, Value};

/// A call has a result for each register that it clobbers.
pub(super) const MAX_RESULTS: usize = 300;
/// Only an instruction with few results has a guard.
pub(super) const MAX_KEPT: usize = 64;

/// What a string operand holds.
pub(super) enum Word<'a> {
    Value { file: RegFile, number: u32, name: &'a str },
    Other(Source),
}

pub(super) fn word(node: Node) -> Parsed<(Word, Sign)> {
    let text = node.string()?;
    let (text, name) = text.split_once(' ').unwrap_or((text, ""));
    let mut sign = Sign::empty();
    let text = text.strip_prefix(['-', '!']).inspect(|_| sign |= Sign::NEG).unwrap_or(text);
    let text = text.strip_suffix(".H0").inspect(|_| sign |= Sign::LOW).unwrap_or(text);
    let text = text.strip_suffix(".H1").inspect(|_| sign |= Sign::HIGH).unwrap_or(text);
    let inside = text.strip_prefix('|').and_then(|text| text.strip_suffix('|'));
    let text = inside.inspect(|_| sign |= Sign::ABS).unwrap_or(text);
    let word = bank(text).map(Word::Other).or_else(|| register(text, name));
    Ok((word.ok_or_else(|| node.expected("a value, a register or a constant-bank word"))?, sign))
}

fn bank(text: &str) -> Option<Source> {
    let (bank, offset) = text.strip_prefix("c[")?.strip_suffix(']')?.split_once("][")?;
    let (bank, offset) = (parse_integer(bank)?, parse_integer(offset)?);
    Some(Source::Bank { bank: bank.try_into().ok()?, offset: offset.try_into().ok()? })
}

fn register<'a>(text: &str, name: &'a str) -> Option<Word<'a>> {
    RegFile::ALL.iter().find_map(|&file| {
        let (prefix, rest) = text.split_at_checked(file.prefix().len())?;
        if prefix == file.prefix() {
            let is_zero = rest == if file.is_predicate() { "T" } else { "Z" };
            let place = || Some(Place { file, index: rest.parse().ok()? }.into());
            return if is_zero { Some(Source::Zero(file)) } else { place() }.map(Word::Other);
        }
        let number = rest.parse().ok().filter(|_| prefix.eq_ignore_ascii_case(file.prefix()))?;
        Some(Word::Value { file, number, name })
    })
}

fn any_type(node: Node) -> Parsed<Type> {
    match RegFile::ALL.iter().find(|file| file.prefix() == node.head()) {
        Some(&file) => Ok(Type::Reg(file)),
        None => node.shape().map(|(ty, _)| ty),
    }
}

impl Reader<'_> {
    pub fn results(&mut self, list: Node, most: usize) -> Parsed<Vec<Operand>> {
        let results = self.operands(list.list()?)?;
        if results.len() > most { Err(list.refuse("too many results")) } else { Ok(results) }
    }

    pub fn operands<'n>(&mut self, nodes: impl Iterator<Item = Node<'n>>) -> Parsed<Vec<Operand>> {
        let mut operands = Vec::new();
        for node in nodes {
            let mut width = match node.one_or_many().count() {
                count @ 1..=4 => count as u8,
                _ => return Err(node.refuse("a vector has 1 to 4 components")),
            };
            for component in node.one_or_many() {
                operands.push(Operand { width, ..self.operand(component)? });
                width = 0;
            }
        }
        Ok(operands)
    }

    pub fn operand(&mut self, node: Node) -> Parsed<Operand> {
        let mut inner =
            |constraint| Ok(self.operand(node.args(["x"])?[0])?.constrained(constraint));
        Ok(match node.head() {
            "AnyOrGeneral" => return inner(Constraint::AnyOrGeneral),
            "Apart" => return inner(Constraint::Apart),
            "Resident" => return inner(Constraint::Resident),
            "Neg" => inner(Constraint::Any)?.negated(),
            "Abs" => Operand { sign: Sign::ABS, ..inner(Constraint::Any)? },
            "Fixed" => {
                let [operand, register] = node.args(["x", "register"])?;
                self.operand(operand)?.constrained(Constraint::Fixed(register.integer()?))
            }
            "Tied" => {
                let [operand, result] = node.args(["x", "result"])?;
                self.operand(operand)?.constrained(Constraint::Tied(result.integer()?))
            }
            "Const" => {
                let [ty, bits] = node.args(["type", "bits"])?;
                Source::Const(any_type(ty)?, Bits(bits.integer()?)).into()
            }
            "Undef" => Source::Undef(any_type(node.args(["type"])?[0])?).into(),
            "Meeting" => Source::Meeting(self.blocks.find(node.args(["block"])?[0])?).into(),
            _ if node.kind() == Kind::Number => {
                Source::Const(Type::U32, Bits(node.bits(node.default_type())?)).into()
            }
            _ => match word(node)? {
                (Word::Other(source), sign) => Operand { sign, ..source.into() },
                (Word::Value { file, number, name }, sign) => {
                    Operand { sign, ..self.value(node, file, number, name)?.into() }
                }
            },
        })
    }

    fn value(&mut self, node: Node, file: RegFile, number: u32, name: &str) -> Parsed<Value> {
        if number as usize >= self.most_values {
            return Err(node
                .refuse(format!("all functions together number at most {MAX_EXPANSION} values")));
        }
        let (value, function) = (Value::from_index(number as usize), &mut self.function);
        function.values.grow_to(value, Type::Reg(RegFile::R));
        if self.seen.insert(value) {
            function.values[value] = Type::Reg(file);
        } else if function.file(value) != file {
            return Err(
                node.refuse(format!("value {number} is in file {}", function.values[value]))
            );
        }
        if !name.is_empty() && function.value_names.get(value).is_none() {
            function.value_names.set(value, name);
        }
        Ok(value)
    }
}
