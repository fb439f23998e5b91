//! Shows what a run leaves behind: its buffers and images, and the outputs of its vertices or fragments.

use std::fmt::Write;
use std::ops::Range;

use sassafras_ir::ron::unknown_name;
use sassafras_ir::{Shader, Type};
use sassafras_workload::{Outcome, Work};

use crate::failure::{Failure, printable};
use crate::files;
use crate::inputs::{Bound, Element};

/// A summary shows this many lines from the start of a table, and this many from its end.
const HEAD_LINES: usize = 8;
const TAIL_LINES: usize = 2;
const WRITE_BYTES: usize = 64 << 10;

pub struct Results<'a> {
    bound: &'a Bound,
    tables: Vec<Table<'a>>,
    /// The invocations, with fragments row by row: the position of each in an outcome, and its label.
    invocations: Vec<(usize, String)>,
}

/// A buffer, an image or an output.
struct Table<'a> {
    name: &'a str,
    element: Element,
    contents: Contents,
}

enum Contents {
    Buffer(usize),
    Texture(usize),
    /// Which of an invocation's output words.
    Output(Range<usize>),
}

impl Contents {
    /// The bytes of a buffer or an image.
    fn memory<'o>(&self, outcome: &'o Outcome) -> &'o [u8] {
        match *self {
            Self::Buffer(index) => &outcome.buffers[index],
            Self::Texture(index) => &outcome.textures[index],
            Self::Output(_) => &[],
        }
    }
}

impl<'a> Results<'a> {
    pub fn new(shader: &'a Shader, bound: &'a Bound) -> Self {
        let buffers = bound.buffers.iter().enumerate().map(|(index, buffer)| Table {
            name: &buffer.name,
            element: buffer.element,
            contents: Contents::Buffer(index),
        });
        let textures = bound.textures.iter().enumerate().map(|(index, texture)| Table {
            name: &texture.name,
            element: texture.element,
            contents: Contents::Texture(index),
        });
        let outputs = shader.outputs.iter().scan(0..0, |words, output| {
            *words = words.end..words.end + usize::from(output.components);
            let element = if output.ty == Type::F32 { Element::F32 } else { Element::U32 };
            Some(Table { name: &output.name, element, contents: Contents::Output(words.clone()) })
        });
        let tables = outputs.chain(buffers).chain(textures).collect();
        Self { bound, tables, invocations: invocations(&bound.workload.work) }
    }

    fn named(&self, name: &str) -> Option<&Table<'a>> {
        self.tables.iter().find(|table| table.name == name)
    }

    pub fn check_name(&self, name: &str) -> Result<(), Failure> {
        self.named(name).map(drop).ok_or_else(|| {
            let known = self.tables.iter().map(|table| table.name);
            let problem = unknown_name(None, "buffer or output", name, known);
            Failure::arguments(problem.message).with_help(problem.help)
        })
    }

    /// The bytes of a table. A discarded fragment gives zeros.
    pub fn bytes(&self, outcome: &Outcome, name: &str) -> Vec<u8> {
        match self.named(name).map(|table| &table.contents) {
            Some(Contents::Output(words)) => (self.invocations.iter())
                .map(|&(at, _)| outcome.outputs[at].as_ref())
                .flat_map(|all| words.clone().map(move |word| all.map_or(0, |all| all[word])))
                .flat_map(u32::to_le_bytes)
                .collect(),
            Some(other) => other.memory(outcome).into(),
            None => Vec::new(),
        }
    }

    pub fn print_whole(&self, outcome: &Outcome, name: &str) -> Result<(), Failure> {
        self.named(name).map_or(Ok(()), |table| self.print(table, outcome, false))
    }

    /// Prints the start and the end of each output, and of each buffer that the run changed.
    pub fn print_summary(&self, outcome: &Outcome) -> Result<(), Failure> {
        let (unchanged, changed): (Vec<_>, Vec<_>) = self.tables.iter().partition(|table| {
            let before = &self.bound.workload;
            match table.contents {
                Contents::Buffer(at) => outcome.buffers[at] == before.buffers[at],
                Contents::Texture(at) => outcome.textures[at] == before.textures[at].bytes,
                Contents::Output(_) => false,
            }
        });
        changed.iter().try_for_each(|table| self.print(table, outcome, true))?;
        if !unchanged.is_empty() {
            let names: Vec<_> = unchanged.iter().map(|table| printable(table.name)).collect();
            files::print(&format!("unchanged: {}\n", names.join(", ")))
        } else if changed.is_empty() {
            files::print("the shader ran, and has no buffers or outputs\n")
        } else {
            Ok(())
        }
    }

    fn print(&self, table: &Table, outcome: &Outcome, abridged: bool) -> Result<(), Failure> {
        let Table { name, element, ref contents } = *table;
        let heading = |size: String| format!("{}: {size} x {element:?}\n", printable(name));
        if let Contents::Output(words) = contents {
            let row = |row: usize| {
                let (at, label) = &self.invocations[row];
                let cells = outcome.outputs[*at].as_ref().map(|all| {
                    all[words.clone()].iter().map(|w| element.show(&w.to_le_bytes())).collect()
                });
                (label.clone(), cells.unwrap_or_else(|| vec!["discarded".into()]))
            };
            let count = self.invocations.len();
            let rows = pick_rows(count, abridged).map(|at| at.map(row));
            return print_aligned(heading(format!("{count} x {}", words.len())), rows);
        }
        let (bytes, per_row) = (contents.memory(outcome), row_length(element));
        let count = bytes.len().div_ceil(element.bytes());
        let row = |row: usize| {
            let cells = bytes[row * per_row * element.bytes()..].chunks(element.bytes());
            ((row * per_row).to_string(), cells.take(per_row).map(|it| element.show(it)).collect())
        };
        let rows = pick_rows(count.div_ceil(per_row), abridged).map(|at| at.map(row));
        print_aligned(heading(count.to_string()), rows)
    }
}

/// A label and its cells, or `None` where rows are left out.
type Row = Option<(String, Vec<String>)>;

fn row_length(element: Element) -> usize {
    match element {
        Element::U8 => 32,
        Element::U64 | Element::I64 | Element::F64 => 4,
        _ => 8,
    }
}

/// The numbers of the rows to show, with `None` where some are left out.
fn pick_rows(count: usize, abridged: bool) -> impl Iterator<Item = Option<usize>> + Clone {
    let has_gap = abridged && count > 2 * HEAD_LINES;
    let (head, tail) = if has_gap { (HEAD_LINES, TAIL_LINES) } else { (count, 0) };
    (0..head).map(Some).chain(has_gap.then_some(None)).chain((count - tail..count).map(Some))
}

/// Makes each row twice, first to measure it, so that a long table is never all in memory.
fn print_aligned(heading: String, rows: impl Iterator<Item = Row> + Clone) -> Result<(), Failure> {
    let (mut label_width, mut cell_width) = (0, 0);
    for (label, cells) in rows.clone().flatten() {
        label_width = label_width.max(label.len() + 2);
        cell_width = cells.iter().map(String::len).fold(cell_width, usize::max);
    }
    let mut text = heading;
    for row in rows {
        match row {
            Some((label, cells)) => {
                _ = write!(text, "{label:>label_width$}:");
                cells.iter().for_each(|cell| _ = write!(text, " {cell:>cell_width$}"));
            }
            None => text.push_str("  ..."),
        }
        text.push('\n');
        if text.len() >= WRITE_BYTES {
            files::print(&std::mem::take(&mut text))?;
        }
    }
    files::print(&text)
}

fn invocations(work: &Work) -> Vec<(usize, String)> {
    match work {
        Work::Grid(_) => Vec::new(),
        Work::Vertices { vertices, .. } => {
            (0..vertices.len()).map(|at| (at, at.to_string())).collect()
        }
        Work::Quads(quads) => {
            let pixels = quads.iter().flatten().map(|it| (it.coord[1] as u32, it.coord[0] as u32));
            let mut pixels: Vec<_> = pixels.zip(0..).collect();
            pixels.sort_unstable();
            pixels.into_iter().map(|((y, x), at)| (at, format!("{x},{y}"))).collect()
        }
    }
}
