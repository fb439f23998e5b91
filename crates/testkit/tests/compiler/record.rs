//! The samples' instructions, registers and spills may be no worse than `ci/record.txt` has them.
//!
//! `BLESS=1` rewrites the record.

use std::collections::HashMap;
use std::{env, fs};

use sassafras::{Options, Shader, Sm, compile};
use sassafras_testkit::samples;

const RECORD: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../ci/record.txt");
const FIGURES: [&str; 3] = ["instructions", "registers", "spills"];

/// A line for each sample, SM and budget.
fn measure() -> String {
    let mut table = format!("{:<32}  {}\n", "sample, SM and budget", FIGURES.join(" "));
    for sample in samples() {
        let shader = Shader::from_ron(sample.text).unwrap();
        for sm in [Sm::Sm75, Sm::Sm86, Sm::Sm90, Sm::Sm120] {
            for budget in [None, Some(32)] {
                let stats = *compile(&shader, &Options::new(sm).max_regs(budget)).unwrap().stats();
                let budget = budget.map_or("default".into(), |count| count.to_string());
                let case = format!("{} {sm} {budget}:", sample.name);
                let spills = stats.spill_stores + stats.spill_loads;
                table += &format!(
                    "{case:<33} {:>12} {:>9} {spills:>6}\n",
                    stats.instructions, stats.gprs
                );
            }
        }
    }
    table
}

fn rows(table: &str) -> impl Iterator<Item = (&str, Vec<u32>)> {
    table.lines().filter_map(|line| line.split_once(':')).map(|(case, figures)| {
        (case, figures.split_whitespace().map(|figure| figure.parse().unwrap()).collect())
    })
}

fn regressions(recorded: &str, measured: &str) -> Vec<String> {
    let (recorded, mut found): (HashMap<_, _>, _) = (rows(recorded).collect(), Vec::new());
    for (case, figures) in rows(measured) {
        let Some(before) = recorded.get(case) else {
            found.push(format!("{case}: not in the record"));
            continue;
        };
        let worse = (0..FIGURES.len()).filter(|&at| figures[at] > before[at]);
        found.extend(
            worse.map(|at| format!("{case}: {} {}, was {}", figures[at], FIGURES[at], before[at])),
        );
    }
    found
}

#[test]
fn the_samples_are_no_worse_than_the_record() {
    let measured = measure();
    if env::var_os("BLESS").is_some() {
        fs::write(RECORD, &measured).unwrap();
    }
    let worse = regressions(&fs::read_to_string(RECORD).unwrap(), &measured);
    assert!(
        worse.is_empty(),
        "{}\nIf that is meant, run this test with BLESS=1.",
        worse.join("\n")
    );
}

#[test]
fn a_rise_or_a_new_case_is_a_regression_and_a_fall_is_none() {
    let found = regressions("a: 10 8 2\nb: 10 8 2", "a: 9 8 3\nb: 10 7 0\nc: 1 1 1");
    assert_eq!(found, ["a: 3 spills, was 2", "c: not in the record"]);
}
