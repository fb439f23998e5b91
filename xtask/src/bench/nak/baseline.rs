//! `--baseline`: our figures against those of an earlier run.

use std::collections::HashMap;
use std::fs;
use std::path::Path;

use anyhow::{Context, Result};

use super::figures::Figures;
use super::measure::{self, Measure, Pairs};
use super::{Budget, Comparison, Row, tables};

/// Our figures, by shader, SM and budget.
pub type Baseline = HashMap<(String, u32, Budget), Figures>;

pub fn read(file: &Path) -> Result<Baseline> {
    let read = || -> Result<Vec<Row>> {
        Ok(fs::read_to_string(file)?.lines().map(serde_json::from_str).collect::<Result<_, _>>()?)
    };
    let rows = read().with_context(|| format!("cannot read {}", file.display()))?.into_iter();
    Ok(rows.filter_map(|row| Some(((row.shader, row.sm, row.budget), row.sassafras?))).collect())
}

/// The totals, and for each figure the `count` shaders that were hurt and helped most.
pub fn changes(baseline: &Baseline, all: &[Comparison], count: usize) -> String {
    let before = |row: &Row| baseline.get(&(row.shader.clone(), row.sm, row.budget)).copied();
    let mut text = String::new();
    for Comparison { sm, rows, .. } in all {
        let pairs = |measure: &Measure| measure.pairs_against(rows, before);
        for measure in measure::ALL.iter().filter(|it| it.name != measure::TIME.name) {
            let Pairs(pairs) = pairs(measure);
            let hurt = pairs.iter().filter(|pair| pair.badness > 1.0).take(count);
            let helped = pairs.iter().rev().filter(|pair| pair.badness < 1.0).take(count);
            text += &tables::shaders(&format!("{sm} {}: hurt", measure.name), "before", hurt);
            text += &tables::shaders(&format!("{sm} {}: helped", measure.name), "before", helped);
        }
        let hashes = rows.iter().filter_map(|row| Some([before(row)?.hash, row.sassafras?.hash]));
        let (known, changed) = (hashes.clone().count(), hashes.filter(|[a, b]| a != b).count());
        text += &format!("### {sm} against the baseline: {changed} of {known} binaries differ\n\n");
        text += &tables::spread_table("before", pairs);
    }
    text
}
