//! The comparison as Markdown, which reads well on a terminal too.

use comfy_table::{CellAlignment, Table, presets};

use super::Comparison;
use super::measure::{self, CYCLES, INSTRUCTIONS, Measure, Pair, Pairs, SPILLS, TIME, WARPS};

/// A table of a name and then figures in each row.
pub fn table(header: &[&str], rows: impl IntoIterator<Item = Vec<String>>) -> String {
    let mut table = Table::new();
    table.load_preset(presets::ASCII_MARKDOWN).set_header(header).add_rows(rows);
    table.column_iter_mut().skip(1).for_each(|it| it.set_cell_alignment(CellAlignment::Right));
    format!("{table}\n\n")
}

pub fn shown(ratio: Option<f64>) -> String {
    ratio.map_or("-".into(), |ratio| format!("{ratio:.3}"))
}

pub fn summary(all: &[Comparison], version: &str, reused: bool) -> String {
    let age = if reused { " NAK's times are not of this run." } else { "" };
    let mut text = format!("NAK is that of {version}.{age} Each ratio is sassafras over NAK.\n\n");
    text += &targets(all);
    for comparison in all {
        text += &format!("### {}\n\n{}{}", comparison.sm, spread(comparison), sources(comparison));
        if let Some((shader, both)) = &comparison.memory {
            let [ours, theirs] = both.map(|kib| kib as f64 / 1024.0);
            text +=
                &format!("Peak memory for `{shader}`: {ours:.0} MiB, and NAK {theirs:.0} MiB.\n");
        }
        if let Some([one, two]) = comparison.batch {
            text +=
                &format!("All in one batch: {one:.2} s on one core, and {two:.2} s on two.\n\n");
        }
    }
    text
}

/// A figure that has a bound.
struct Target {
    name: &'static str,
    /// The most that it may be, or with a minus sign the least.
    bound: f64,
    figure: fn(&Comparison) -> Option<f64>,
}

fn ratio(measure: &Measure, comparison: &Comparison) -> Option<f64> {
    measure.pairs(&comparison.rows).ratio()
}

fn percent_worse(measure: &Measure, comparison: &Comparison) -> Option<f64> {
    let pairs = measure.pairs(&comparison.rows);
    (!pairs.0.is_empty()).then(|| 100.0 * pairs.worse() as f64 / pairs.0.len() as f64)
}

fn worst_source(comparison: &Comparison) -> Option<f64> {
    let sources = measure::by_source(&comparison.rows);
    sources.filter_map(|(_, rows)| INSTRUCTIONS.pairs(rows).ratio()).reduce(f64::max)
}

#[rustfmt::skip]
const TARGETS: [Target; 11] = [
    Target { name: "compile speed, times NAK's", bound: -10.0, figure: |it| Some(ratio(&TIME, it)?.recip()) },
    Target { name: "shaders that compile slower, %", bound: 0.0, figure: |it| percent_worse(&TIME, it) },
    Target { name: "instructions", bound: 1.0, figure: |it| ratio(&INSTRUCTIONS, it) },
    Target { name: "instructions, worst source", bound: 1.0, figure: worst_source },
    Target { name: "estimated cycles", bound: 0.95, figure: |it| ratio(&CYCLES, it) },
    Target { name: "estimated cycles, geometric mean", bound: 0.95, figure: |it| CYCLES.pairs(&it.rows).geometric_mean() },
    Target { name: "shaders with fewer warps, %", bound: 1.0, figure: |it| percent_worse(&WARPS, it) },
    Target { name: "spills at 20 registers", bound: 0.7, figure: |it| ratio(&SPILLS, it) },
    Target { name: "spills at 20, weighted", bound: 0.7, figure: |it| ratio(&measure::WEIGHTED_SPILLS, it) },
    Target { name: "peak memory", bound: 1.0, figure: |it| it.memory.as_ref().map(|(_, kib)| kib[0] as f64 / kib[1] as f64) },
    Target { name: "a batch's speed, 2 cores over 1", bound: -1.8, figure: |it| it.batch.map(|[one, two]| one / two) },
];

fn targets(all: &[Comparison]) -> String {
    let failed = |it: &Comparison| it.rows.iter().filter(|row| row.sassafras.is_none()).count();
    let row = |target: &Target| {
        let is_least = target.bound < 0.0;
        let mut row = vec![target.name.into()];
        row.push(format!("{} {}", if is_least { "≥" } else { "≤" }, target.bound.abs()));
        let figures: Vec<_> = all.iter().map(target.figure).collect::<Option<_>>()?;
        row.extend(figures.iter().map(|figure| format!("{figure:.2}")));
        let holds = figures.iter().all(|&it| (if is_least { -it } else { it }) <= target.bound);
        row.push(if holds && all.iter().all(|it| failed(it) == 0) { "yes" } else { "no" }.into());
        Some(row)
    };
    let mut failures = vec!["failures; with any, no target is met".into(), "0".into()];
    failures.extend(all.iter().map(|it| failed(it).to_string()));
    failures.push(if all.iter().all(|it| failed(it) == 0) { "yes" } else { "no" }.into());
    let sms: Vec<_> = all.iter().map(|it| it.sm.to_string()).collect();
    let sms: Vec<_> = sms.iter().map(String::as_str).collect();
    let header = [&["figure", "target"], &sms[..], &["met"]].concat();
    table(&header, TARGETS.iter().filter_map(row).chain([failures]))
}

/// Totals, and the ratios of single shaders, of ours against `other`.
pub fn spread_table<'a>(other: &str, pairs: impl Fn(&Measure) -> Pairs<'a>) -> String {
    let row = |measure: &Measure| {
        let pairs = Some(pairs(measure)).filter(|pairs| !pairs.0.is_empty())?;
        let ratios = pairs.ratios();
        let at =
            |percent: usize| ratios.get(ratios.len().saturating_sub(1) * percent / 100).copied();
        let mut row = vec![measure.name.into(), pairs.0.len().to_string()];
        row.extend(pairs.totals().map(|total| total.to_string()));
        row.extend([pairs.ratio(), pairs.geometric_mean()].map(shown));
        row.extend([0, 10, 50, 90, 100].map(at).map(shown));
        row.extend([pairs.better(), pairs.worse(), pairs.failed()].map(|count| count.to_string()));
        Some(row)
    };
    let spread = ["least", "10%", "median", "90%", "most", "better", "worse", "failed"];
    let header = [&["figure", "shaders", "sassafras", other, "ratio", "geo. mean"], &spread[..]];
    table(&header.concat(), measure::ALL.iter().filter_map(row))
}

fn spread(comparison: &Comparison) -> String {
    spread_table("NAK", |measure| measure.pairs(&comparison.rows))
}

fn sources(comparison: &Comparison) -> String {
    let row = |(source, rows): (&str, Vec<_>)| {
        let pairs = |measure: &Measure| measure.pairs(rows.iter().copied());
        let speed = pairs(&TIME).ratio().map_or("-".into(), |it| format!("{:.1}", it.recip()));
        let mut row = vec![source.into(), speed];
        row.extend([INSTRUCTIONS, CYCLES].map(|measure| shown(pairs(&measure).ratio())));
        row.extend([shown(pairs(&CYCLES).geometric_mean()), pairs(&WARPS).worse().to_string()]);
        row.extend([SPILLS, measure::WEIGHTED_SPILLS].map(|it| shown(pairs(&it).ratio())));
        row
    };
    let header =
        "source,compile speed,instructions,cycles,geo. mean,fewer warps,spills at 20,weighted";
    let header: Vec<_> = header.split(',').collect();
    table(&header, measure::by_source(&comparison.rows).map(row))
}

/// Some shaders with their figures, or nothing if there are none.
pub fn shaders<'a>(title: &str, other: &str, pairs: impl Iterator<Item = &'a Pair<'a>>) -> String {
    let row = |pair: &Pair| {
        let ours = pair.ours.map_or("failed".into(), |figure| figure.to_string());
        vec![pair.shader.into(), ours, pair.theirs.to_string(), shown(pair.ratio())]
    };
    let rows: Vec<_> = pairs.map(row).collect();
    if rows.is_empty() { String::new() } else { table(&[title, "sassafras", other, "ratio"], rows) }
}

/// The worst shaders for each figure by ratio, and for sums also by what they add to the total.
pub fn worst(comparison: &Comparison, count: usize) -> String {
    let mut text = String::new();
    for measure in &measure::ALL {
        let Pairs(mut pairs) = measure.pairs(&comparison.rows);
        pairs.retain(|pair| pair.ours != Some(pair.theirs));
        let title = format!("{} {}: worst", comparison.sm, measure.name);
        text += &shaders(&title, "NAK", pairs.iter().take(count));
        if !measure.more_is_better {
            pairs.retain(|pair| pair.ours > Some(pair.theirs));
            pairs.sort_by_key(|pair| pair.ours.map(|ours| ours - pair.theirs));
            text += &shaders(&(title + " excess"), "NAK", pairs.iter().rev().take(count));
        }
    }
    text
}
