//! Writes a shader of any form as RON, one instruction a line and with no shorthands.
//!
//! Ensures: reading the text of a valid shader gives the same blocks and instructions. Names that
//! are missing or clash are replaced. An invalid shader is still written, for debugging.

mod declarations;
mod machine;
mod portable;

use std::fmt::{self, Display, Formatter};

use bitflags::Flags;
use rustc_hash::FxHashSet;
use sassafras_sm::RegFile;

use self::declarations::DeclaredNames;
use super::VERSION;
use crate::{Block, Form, Function, Id, IdVec, Inst, Place, Resources, Shader, Value};

/// The shader as text that [`super::read`] takes.
pub fn write(shader: &Shader) -> String {
    show(|f| write_shader(f, shader)).to_string()
}

fn write_shader(f: &mut Formatter, shader: &Shader) -> fmt::Result {
    writeln!(f, "Shader(\n    version: {VERSION},")?;
    if shader.form != Form::Portable {
        let Resources { slots, barriers_spilled, shared_slots } = shader.resources;
        writeln!(f, "    // A dump of the compiler's state. Any release may change its format.")?;
        write!(f, "    unstable: (form: {:?}", shader.form)?;
        if shader.resources != Resources::default() {
            write!(f, ", slots: {slots}, barriers_spilled: {barriers_spilled}")?;
            shared_slots.iter().try_for_each(|offset| write!(f, ", shared_slots: {offset}"))?;
        }
        writeln!(f, "{}),", footprint(&shader.function))?;
    }
    let mut namer = Namer::default();
    let declared = declarations::write(f, shader, &mut namer)?;
    let mut callee_namer = Namer::default();
    let callees = shader.callees.iter().enumerate();
    let callees: Vec<_> =
        callees.map(|(at, callee)| callee_namer.name(Some(&callee.name), "function", at)).collect();
    let names = ShaderNames { declared, callees, taken: namer };
    if !shader.callees.is_empty() {
        writeln!(f, "    functions: [")?;
        for (callee, name) in shader.callees.iter().zip(&names.callees) {
            let (results, footprint) = (joined(&callee.results), footprint(&callee.function));
            write!(f, "        (name: {name}, results: [{results}]{footprint}, ")?;
            write_function(f, shader, &callee.function, &names, "        ")?;
            writeln!(f, "),")?;
        }
        writeln!(f, "    ],")?;
    }
    f.write_str("    ")?;
    write_function(f, shader, &shader.function, &names, "    ")?;
    writeln!(f, ",\n)")
}

/// The names, as string literals, that all functions share.
struct ShaderNames {
    declared: DeclaredNames,
    callees: Vec<String>,
    /// Those that no value can have.
    taken: Namer,
}

/// The field for a function's footprint, after a comma, if it has one.
fn footprint(function: &Function) -> String {
    let ends = RegFile::ALL.iter().map(|&file| Place { file, index: function.footprint[file] });
    let ends: Vec<_> = ends.filter(|end| end.index > 0).map(|end| format!("\"{end}\"")).collect();
    if ends.is_empty() { String::new() } else { format!(", footprint: [{}]", joined(&ends)) }
}

/// Writes the field `blocks`, and before it a callee's `params`.
fn write_function(
    f: &mut Formatter,
    shader: &Shader,
    function: &Function,
    names: &ShaderNames,
    indent: &str,
) -> fmt::Result {
    let blocks = block_names(function);
    match shader.form {
        Form::Portable => {
            let writer = portable::Writer::new(shader, function, &blocks, names);
            write_blocks(f, function, &blocks, &writer, indent)
        }
        Form::Code => {
            write!(f, "blocks: [\n{}{indent}]", show(|f| machine::write_code(f, &shader.code)))
        }
        _ => write_blocks(
            f,
            function,
            &blocks,
            &machine::Writer { function, blocks: &blocks },
            indent,
        ),
    }
}

/// How one form spells the parts of a block.
trait Spelling {
    fn param(&self, f: &mut Formatter, param: Value) -> fmt::Result;
    fn inst(&self, f: &mut Formatter, block: Block, inst: &Inst) -> fmt::Result;
}

fn write_blocks(
    f: &mut Formatter,
    function: &Function,
    names: &IdVec<Block, String>,
    spelling: &impl Spelling,
    indent: &str,
) -> fmt::Result {
    let params = |block: Block| {
        let params = function.blocks[block].params.iter();
        joined(params.map(|&param| show(move |f| spelling.param(f, param))))
    };
    let has_params = |block| function.blocks.get(block).is_some_and(|data| !data.params.is_empty());
    let has_arguments = function.is_callee && has_params(Block::ENTRY);
    if has_arguments {
        write!(f, "params: [{}], ", params(Block::ENTRY))?;
    }
    writeln!(f, "blocks: [")?;
    for (block, data) in function.blocks.iter() {
        write!(f, "{indent}    (name: {}", names[block])?;
        if has_params(block) && !(has_arguments && block == Block::ENTRY) {
            write!(f, ", params: [{}]", params(block))?;
        }
        for (field, point) in [("merge", data.merge), ("continue", data.continue_at)] {
            point.iter().try_for_each(|&point| write!(f, ", {field}: {}", names[point]))?;
        }
        data.hint.iter().try_for_each(|hint| write!(f, ", hint: {hint:?}"))?;
        for (field, holds) in [("divergent", data.divergent), ("splits", data.splits)] {
            if holds {
                write!(f, ", {field}: true")?;
            }
        }
        let (end, body) = data.insts.split_last().unzip();
        if let Some(body @ [_, ..]) = body {
            f.write_str(", body: [\n")?;
            for inst in body {
                writeln!(f, "{indent}        {},", show(|f| spelling.inst(f, block, inst)))?;
            }
            write!(f, "{indent}    ]")?;
        }
        if let Some(end) = end {
            write!(f, ", end: {}", show(|f| spelling.inst(f, block, end)))?;
        }
        f.write_str("),\n")?;
    }
    write!(f, "{indent}]")
}

/// The item for the weights of a block's branch, after a comma, if it has any.
fn weights(function: &Function, block: Block) -> impl Display {
    let weights = function.blocks[block].weights;
    show(move |f| weights.iter().try_for_each(|both| write!(f, ", Weights({})", joined(both))))
}

fn block_names(function: &Function) -> IdVec<Block, String> {
    let mut namer = Namer::default();
    let name = |block: Block| namer.name(function.block_names.get(block), "block", block.index());
    function.blocks.ids().map(name).collect()
}

/// Hands out names that differ from each other, as string literals.
#[derive(Clone, Default)]
struct Namer(FxHashSet<String>);

impl Namer {
    /// Gives `wish` if it is free. `number` tells apart the things of one `kind`.
    fn name(&mut self, wish: Option<&str>, kind: &str, number: usize) -> String {
        let wish = wish.filter(|wish| !wish.is_empty());
        let mut name = wish.map_or_else(|| format!("{kind}{number}"), str::to_owned);
        while self.0.contains(&name) {
            name = format!("{name}#{number}");
        }
        let literal = string(&name);
        self.0.insert(name);
        literal
    }
}

fn string(text: &str) -> String {
    ron::to_string(text).expect("any string can be written")
}

/// Turns a closure into something to print.
fn show(print: impl Fn(&mut Formatter) -> fmt::Result) -> impl Display {
    struct Show<F>(F);
    impl<F: Fn(&mut Formatter) -> fmt::Result> Display for Show<F> {
        fn fmt(&self, f: &mut Formatter) -> fmt::Result {
            self.0(f)
        }
    }
    Show(print)
}

/// The items with commas between them.
fn joined(items: impl IntoIterator<Item: Display> + Clone) -> impl Display {
    show(move |f| {
        let mut items = items.clone().into_iter().enumerate();
        items.try_for_each(|(at, item)| write!(f, "{}{item}", if at == 0 { "" } else { ", " }))
    })
}

/// A single item as it is, and any other number of them as a list.
fn vector(items: impl ExactSizeIterator<Item: Display> + Clone) -> impl Display {
    let (open, close) = if items.len() == 1 { ("", "") } else { ("[", "]") };
    show(move |f| write!(f, "{open}{}{close}", joined(items.clone())))
}

/// The words of `table` that make up `all`. The first that fit are taken.
fn flags<T: Flags + Copy>(mut all: T, table: &[(&'static str, T)]) -> impl Display {
    let mut words = Vec::new();
    for &(word, some) in table {
        if all.contains(some) {
            all.remove(some);
            words.push(word);
        }
    }
    vector(words.into_iter())
}

/// Small numbers in decimal, and bit patterns in hexadecimal.
fn integer(bits: u64) -> impl Display {
    show(move |f| if bits < 4096 { write!(f, "{bits}") } else { write!(f, "{bits:#x}") })
}
