//! The long form of a report: one page that holds its data, its style and its script.
//!
//! All that comes from the shader is in one JSON object, and the script shows it only as text.
//! `page/page.js` declares the same types as this module.

use rustc_hash::FxHashMap;
use sassafras_ir::{Bits, Block, Inst, Op, Operand, Source, Value, vectors};
use sassafras_isa::Sign;
use sassafras_sm::{MAX_GPRS, RESERVED_GPRS, RegFile};
use serde::Serialize;

use crate::pressure::Point;
use crate::reasons::{Reason, Site, is_move};
use crate::spans::Spans;
use crate::stages::{Stages, mnemonic};
use crate::{FILES, Report, noun};

#[derive(Default, Serialize)]
struct Data<'a> {
    title: &'a str,
    summary: String,
    files: Vec<File>,
    /// The most values that fit each occupancy step, with its warps.
    steps: Vec<(u32, u32)>,
    sources: Vec<SourceText<'a>>,
    blocks: Vec<BlockView>,
    rows: Vec<Row>,
    /// The first row with the highest pressure.
    peak: usize,
    /// Each line of the listing, with its row.
    sass: Vec<(String, usize)>,
    labels: Vec<String>,
    /// The file, the register, the first row, the row after the last, and the label.
    spans: Vec<[usize; 5]>,
}

#[derive(Serialize)]
struct File {
    prefix: &'static str,
    noun: &'static str,
    limit: u32,
}

#[derive(Serialize)]
struct SourceText<'a> {
    path: &'a str,
    lines: Vec<&'a str>,
}

#[derive(Serialize)]
struct BlockView {
    name: String,
    row: usize,
    frequency: f64,
    divergent: bool,
    successors: Vec<usize>,
}

/// An instruction of allocated IR.
#[derive(Serialize)]
struct Row {
    text: String,
    /// The source file and the line.
    at: Option<(u16, u32)>,
    /// For each file: the registers that would be in use with no spills.
    wanted: [u32; FILES.len()],
    why: Option<Reason>,
}

/// What finds an allocated instruction again: its function, the end of its operands and its operation.
type Key = (usize, usize, Op);

impl Report<'_> {
    /// A page that needs no other file and no network.
    pub fn html(&self) -> String {
        let json = serde_json::to_string(&self.data()).expect("the keys are strings");
        // Only a `<` could end the script element, and JSON has none outside its strings.
        let json = json.replace('<', "\\u003c");
        let (style, script) = (include_str!("page/page.css"), include_str!("page/page.js"));
        let frame = include_str!("page/page.html")
            .replace("/* style */", style)
            .replace("/* script */", script);
        frame.replacen("\"data\"</script>", &format!("{json}</script>"), 1)
    }

    fn data(&self) -> Data<'_> {
        let steps = (1..=MAX_GPRS).filter(|&gprs| self.warps(gprs) > self.warps(gprs + 1));
        let source = |(path, text): (_, Option<_>)| SourceText {
            path,
            lines: text
                .into_iter()
                .flat_map(|text: &str| text.trim_start_matches('\u{feff}').lines())
                .collect(),
        };
        let mut data = Data {
            title: self.input.path,
            summary: self.summary(),
            files: FILES
                .map(|file| File {
                    prefix: file.prefix(),
                    noun: noun(file),
                    limit: self.limit(file),
                })
                .into(),
            steps: steps.map(|gprs| (gprs - RESERVED_GPRS, self.warps(gprs))).collect(),
            sources: self.sources().map(source).collect(),
            ..Data::default()
        };
        let mut rows = FxHashMap::default();
        // The main function comes first in the code.
        for (index, stages) in self.functions.iter().enumerate().rev() {
            self.add_function(&mut data, index, stages, &mut rows);
        }
        let most = self.peak(RegFile::R).0;
        data.peak = data.rows.iter().position(|row| row.wanted[0] == most).unwrap_or(0);
        let listing =
            sassafras_isa::listing(self.compiled.sm(), &self.compiled.launch().shader.code);
        for (line, origin) in listing.lines().zip(self.compiled.origins()) {
            let row = origin.inst.and_then(|(index, inst)| rows.get(&key(index, &inst)));
            data.sass.push((line.into(), row.copied().unwrap_or(0)));
        }
        data
    }

    fn add_function(
        &self,
        data: &mut Data,
        index: usize,
        stages: &Stages,
        rows: &mut FxHashMap<Key, usize>,
    ) {
        let (first_row, first_block, spans) =
            (data.rows.len(), data.blocks.len(), Spans::new(stages));
        for &block in stages.flow.loops.order() {
            let successors = stages.allocated.successors(block).into_iter();
            data.blocks.push(BlockView {
                name: stages.block_name(block),
                row: data.rows.len(),
                frequency: stages.frequencies.of(block),
                divergent: stages.allocated.blocks[block].divergent,
                successors: successors
                    .map(|next| first_block + stages.flow.loops.position(next) as usize)
                    .collect(),
            });
            let insts = stages.allocated.blocks[block].insts.iter();
            rows.extend(insts.map(|inst| key(index, inst)).zip(data.rows.len()..));
            let number = data.rows.len() - first_row;
            self.add_rows(&mut data.rows, stages, block, |at| {
                spans.all[spans.results[number + at].clone()]
                    .iter()
                    .filter_map(|span| span.value)
                    .collect()
            });
        }
        let mut labels: FxHashMap<Option<Value>, usize> = FxHashMap::default();
        for span in spans.all.iter().filter(|span| span.start < span.end) {
            let Some(file) = FILES.iter().position(|&file| file == span.place.file) else {
                continue;
            };
            let label = *labels.entry(span.value).or_insert_with(|| {
                let label = span.value.map(|value| stages.values.label(&stages.constrained, value));
                data.labels.push(label.unwrap_or_else(|| "a temporary".into()));
                data.labels.len() - 1
            });
            data.spans.push([
                file,
                span.place.index as usize,
                first_row + span.start,
                first_row + span.end,
                label,
            ]);
        }
    }

    /// `written` gives the values that the instruction at a position writes.
    fn add_rows(
        &self,
        rows: &mut Vec<Row>,
        stages: &Stages,
        block: Block,
        written: impl Fn(usize) -> Vec<Value>,
    ) {
        let (insts, first) = (&stages.allocated.blocks[block].insts, rows.len());
        let mut next = stages.allocated.terminator(block);
        let mut point = Point { block, index: stages.constrained.blocks[block].insts.len() - 1 };
        for (at, inst) in insts.iter().enumerate().rev() {
            next = if is_move(stages, inst) { next } else { inst };
            point = stages.pressure.point_of(inst).unwrap_or(point);
            rows.push(Row {
                text: text(stages, inst),
                at: inst.pos.map(|pos| (pos.file, pos.line.get())),
                wanted: FILES.map(|file| stages.pressure.at(point)[file]),
                why: self.reason(&Site { stages, inst, values: written(at), next }),
            });
        }
        rows[first..].reverse();
    }
}

fn key(function: usize, inst: &Inst) -> Key {
    (function, inst.source_range().end, inst.op)
}

/// An instruction with its values' names, or with its registers where it has no values.
fn text(stages: &Stages, inst: &Inst) -> String {
    let function = &stages.allocated;
    let list = |first: usize, operands: &[Operand], shows_unused: bool| {
        let is_unused = |it: &Operand| matches!(it.source, Source::Zero(file) if !shows_unused || file != RegFile::R);
        let items =
            vectors(operands).filter(|(_, vector)| !is_unused(&vector[0])).map(|(at, vector)| {
                let parts: Vec<_> =
                    (first + at..).zip(vector).map(|(at, it)| operand(stages, at, it)).collect();
                if let [only] = &parts[..] {
                    only.clone()
                } else {
                    format!("[{}]", parts.join(", "))
                }
            });
        items.collect::<Vec<_>>().join(", ")
    };
    let results = list(inst.result_range().start, function.results(inst), false);
    let args = list(inst.source_range().start, function.args(inst), true);
    let mut name = String::from(mnemonic(inst.op));
    if let Op::Machine(_, mods) = inst.op {
        name.extend(mods.iter().flat_map(|suffix| [".", suffix.into()]));
    }
    let mut words = if results.is_empty() { vec![] } else { vec![results, "=".into()] };
    words.extend([name, args].into_iter().filter(|word| !word.is_empty()));
    words.extend(inst.op.successors().iter().map(|&next| format!("→ {}", stages.block_name(next))));
    let guard =
        function.guard(inst).map(|(guard, _)| operand(stages, inst.source_range().end - 1, guard));
    words.extend(guard.map(|guard| format!("if {guard}")));
    words.join(" ")
}

fn operand(stages: &Stages, at: usize, operand: &Operand) -> String {
    let bare = match (stages.value_at(at), operand.source) {
        (_, Source::Place(place)) if place.file == RegFile::Mem => place.to_string(),
        (Some(value), _) => stages.values.label(&stages.constrained, value),
        (_, Source::Place(place)) => place.to_string(),
        (_, Source::Const(_, Bits(bits))) => format!("{bits:#x}"),
        (_, Source::Bank { bank, offset }) => format!("c[{bank}][{offset:#x}]"),
        (_, Source::Meeting(block)) => stages.block_name(block),
        (_, Source::Zero(_)) => "0".into(),
        (_, Source::Value(_) | Source::Undef(_)) => "undefined".into(),
    };
    let bare = if operand.sign.contains(Sign::ABS) { format!("|{bare}|") } else { bare };
    match operand.sign.contains(Sign::NEG) {
        true if stages.allocated.type_of(operand.source).bits() == 1 => format!("!{bare}"),
        true => format!("-{bare}"),
        false => bare,
    }
}
