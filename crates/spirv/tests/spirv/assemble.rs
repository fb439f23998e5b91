//! A small assembler, so that tests of SPIR-V need no outside tool.
//!
//! A statement is `%name = Opcode operands` or `Opcode operands`, and ends at `;`. Each goes to the section
//! that its opcode belongs in, wherever it is written. An operand is one of:
//!
//! - an id (`%x`), a string, a number or an enumerant;
//! - a type that declares itself: `void`, `bool`, `u8`, `i32`, `f16x4`, `Function*u32`, `Private*%array`;
//! - a constant that declares itself: `true`, `#7` of `u32`, `-1:i8`, `0.5:f32`, or by bits `0x3c00:f16`;
//! - an instruction in parentheses, which stands for its result.
//!
//! The opcode `glsl.Sin` is that instruction of GLSL.std.450, and the opcode `%f` a call of that function.

use std::collections::HashMap;
use std::str::FromStr;
use std::sync::LazyLock;

use sassafras_ir::{Type, float};
use spirv::*;

static OPCODES: LazyLock<HashMap<String, Op>> = LazyLock::new(|| {
    (0..8000).filter_map(Op::from_u32).map(|op| (format!("{op:?}"), op)).collect()
});

const ENTRY_POINTS: usize = 4;
const GLOBALS: usize = 9;
const FUNCTIONS: usize = 10;

#[derive(Default)]
struct Assembler {
    ids: HashMap<String, u32>,
    bound: u32,
    sections: [Vec<u32>; FUNCTIONS + 1],
    entry_points: Vec<Vec<u32>>,
    /// The inputs and outputs, which every entry point lists.
    interface: Vec<u32>,
}

type Tokens<'a> = std::iter::Peekable<std::vec::IntoIter<&'a str>>;

/// The bytes of a module of SPIR-V 1.3.
pub fn assemble(text: &str) -> Vec<u8> {
    let mut assembler = Assembler::default();
    let text = text.replace('(', " ( ").replace(')', " ) ");
    for statement in text.split(';').filter(|statement| !statement.trim().is_empty()) {
        let (name, body) = statement
            .split_once(" = ")
            .map_or((None, statement), |(name, body)| (Some(name.trim()), body));
        let result = name.map(|name| assembler.id(name));
        assembler.instruction(
            result,
            &mut body.split_whitespace().collect::<Vec<_>>().into_iter().peekable(),
        );
    }
    for entry in std::mem::take(&mut assembler.entry_points) {
        assembler.push(
            ENTRY_POINTS,
            Op::EntryPoint,
            &[entry, assembler.interface.clone()].concat(),
        );
    }
    let header = [MAGIC_NUMBER, 0x0001_0300, 0, assembler.bound + 1, 0];
    header.into_iter().chain(assembler.sections.concat()).flat_map(u32::to_le_bytes).collect()
}

impl Assembler {
    fn fresh(&mut self) -> u32 {
        self.bound += 1;
        self.bound
    }

    fn id(&mut self, name: &str) -> u32 {
        if !self.ids.contains_key(name) {
            let id = self.fresh();
            self.ids.insert(name.into(), id);
        }
        self.ids[name]
    }

    fn push(&mut self, section: usize, op: Op, words: &[u32]) {
        self.sections[section].push((words.len() as u32 + 1) << 16 | op as u32);
        self.sections[section].extend(words);
    }

    /// Reads up to a closing parenthesis or the end.
    fn instruction(&mut self, mut result: Option<u32>, tokens: &mut Tokens) {
        let name = tokens.next().expect("an opcode");
        let (op, after_result) = if name.starts_with('%') {
            result = result.or_else(|| Some(self.fresh()));
            (Op::FunctionCall, vec![self.id(name)])
        } else if let Some(name) = name.strip_prefix("glsl.") {
            let op =
                (1..100).filter_map(GlslStd450Op::from_u32).find(|op| format!("{op:?}") == name);
            (Op::ExtInst, vec![self.id("%glsl"), op.expect(name) as u32])
        } else {
            (*OPCODES.get(name).expect(name), Vec::new())
        };
        let mut words = Vec::new();
        while let Some(token) = tokens.next().filter(|&token| token != ")") {
            if token == "(" {
                let id = self.fresh();
                self.instruction(Some(id), tokens);
                words.push(id);
            } else {
                words.extend(self.operand(op, token));
            }
        }
        let has_type = !(name.starts_with("Type")
            || matches!(op, Op::Label | Op::String | Op::ExtInstImport | Op::DecorationGroup));
        let at = usize::from(has_type).min(words.len());
        words.splice(at..at, result.into_iter().chain(after_result));
        self.place(op, name, words);
    }

    fn place(&mut self, op: Op, name: &str, words: Vec<u32>) {
        let section = match op {
            Op::Capability => 0,
            Op::Extension => 1,
            Op::ExtInstImport => 2,
            Op::MemoryModel => 3,
            Op::EntryPoint => return self.entry_points.push(words),
            Op::ExecutionMode | Op::ExecutionModeId => 5,
            Op::String | Op::Source => 6,
            Op::Name | Op::MemberName => 7,
            Op::Variable if words[2] != StorageClass::Function as u32 => {
                let is_interface = [StorageClass::Input, StorageClass::Output]
                    .map(|class| class as u32)
                    .contains(&words[2]);
                self.interface.extend(is_interface.then_some(words[1]));
                GLOBALS
            }
            _ if name.contains("Decorat") => 8,
            _ if name.starts_with("Type") || name.contains("Constant") => GLOBALS,
            _ => FUNCTIONS,
        };
        self.push(section, op, &words);
    }

    fn operand(&mut self, op: Op, token: &str) -> Vec<u32> {
        if let Some(text) = token.strip_prefix('"') {
            let bytes = [text.trim_end_matches('"').as_bytes(), &[0; 4]].concat();
            return bytes.as_chunks().0.iter().map(|&word| u32::from_le_bytes(word)).collect();
        }
        let number =
            token.parse::<i64>().ok().map(|number| number as u32).or_else(|| enumerant(op, token));
        vec![number.unwrap_or_else(|| self.declared(token))]
    }

    /// The id of a name, or of a type or a constant, which is declared when it is first met.
    fn declared(&mut self, token: &str) -> u32 {
        if let Some(number) = token.strip_prefix('#') {
            return self.declared(&format!("{number}:u32"));
        } else if token.starts_with('%') || self.ids.contains_key(token) {
            return self.id(token);
        }
        let id = self.id(token);
        let (op, words) = if let Some((class, pointee)) = token.split_once('*') {
            (
                Op::TypePointer,
                vec![
                    id,
                    StorageClass::from_str(class).expect(class) as u32,
                    self.declared(pointee),
                ],
            )
        } else if let Some((number, ty)) = token.split_once(':') {
            (Op::Constant, [vec![self.declared(ty), id], literal(number, ty)].concat())
        } else if let Some((component, count)) = token.split_once('x') {
            (Op::TypeVector, vec![id, self.declared(component), count.parse().expect(token)])
        } else {
            match (token, token[1..].parse()) {
                ("void", _) => (Op::TypeVoid, vec![id]),
                ("bool", _) => (Op::TypeBool, vec![id]),
                ("true", _) => (Op::ConstantTrue, vec![self.declared("bool"), id]),
                ("false", _) => (Op::ConstantFalse, vec![self.declared("bool"), id]),
                (_, Ok(bits)) if token.starts_with('f') => (Op::TypeFloat, vec![id, bits]),
                (_, Ok(bits)) => (Op::TypeInt, vec![id, bits, token.starts_with('i').into()]),
                _ => panic!("`{token}` means nothing"),
            }
        };
        self.push(GLOBALS, op, &words);
        id
    }
}

fn literal(number: &str, ty: &str) -> Vec<u32> {
    let bits = match (number.strip_prefix("0x"), ty) {
        (Some(digits), _) => u64::from_str_radix(digits, 16).expect(number),
        (None, "f16") => float::encode(Type::F16, number.parse().expect(number)),
        (None, "f32") => float::encode(Type::F32, number.parse().expect(number)),
        (None, "f64") => float::encode(Type::F64, number.parse().expect(number)),
        (None, _) => number.parse::<i128>().expect(number) as u64,
    };
    [bits as u32, (bits >> 32) as u32][..if ty.ends_with("64") { 2 } else { 1 }].to_vec()
}

fn enumerant(op: Op, name: &str) -> Option<u32> {
    macro_rules! among {
        ($($kind:ty),*) => { None$(.or_else(|| <$kind>::from_str(name).ok().map(|value| value as u32)))* };
    }
    match op {
        _ if !name.starts_with(char::is_uppercase) => None,
        Op::Capability => among!(Capability),
        Op::MemoryModel => among!(AddressingModel, MemoryModel),
        Op::EntryPoint => among!(ExecutionModel),
        Op::ExecutionMode | Op::ExecutionModeId => among!(ExecutionMode),
        Op::Decorate | Op::MemberDecorate => among!(Decoration, BuiltIn, FPRoundingMode),
        Op::TypeImage => among!(Dim, ImageFormat),
        _ => among!(StorageClass, GroupOperation),
    }
}
