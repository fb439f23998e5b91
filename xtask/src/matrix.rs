//! `cargo xtask matrix`: every sample for every SM and register budget, with nvdisasm as one more judge.

use anyhow::{Error, Result, ensure};
use rayon::prelude::*;
use sassafras::{Compiled, Sm};
use sassafras_testkit::matrix::{Budget, Case, Matrix};
use sassafras_testkit::samples;

use crate::nvdisasm::check_listing;
use crate::tools::NVDISASM;

const CELL_WIDTH: usize = 16;

#[derive(clap::Args)]
pub struct Args {
    /// Runs only this SM version.
    #[arg(long, value_name = "N")]
    sm: Vec<Sm>,
}

/// For each sample, what each budget gave.
type Cells = Vec<Vec<Result<Compiled, String>>>;

pub fn run(args: &Args) -> Result<()> {
    NVDISASM.path()?;
    let matrix = Matrix::load();
    let cases: Vec<Case> =
        samples().into_iter().map(Case::new).collect::<Result<_, _>>().map_err(Error::msg)?;
    let sms: Vec<Sm> = if args.sm.is_empty() { matrix.sms().collect() } else { args.sm.clone() };
    println!("Each cell is instructions / registers / spill stores and loads.");
    let (mut failures, mut listed) = (Vec::new(), 0);
    for &sm in &sms {
        let row =
            |case: &Case| matrix.budgets.iter().map(|&budget| case.check(sm, budget)).collect();
        let cells: Cells = cases.par_iter().map(row).collect();
        print_table(sm, &matrix.budgets, &cases, &cells);
        for (case, row) in cases.iter().zip(&cells) {
            for (budget, cell) in matrix.budgets.iter().zip(row) {
                let why = cell.as_ref().err();
                failures
                    .extend(why.map(|why| format!("{}, {sm}, {budget}: {why}", case.sample.name)));
            }
        }
        match compare_listings(sm, &cells) {
            Ok(instructions) => listed += instructions,
            Err(error) => failures.push(format!("{sm}: {error:#}")),
        }
    }
    ensure!(failures.is_empty(), "{} failures:\n{}", failures.len(), failures.join("\n"));
    let count = sms.len() * cases.len() * matrix.budgets.len();
    println!("\nAll {count} cells passed, and nvdisasm agrees on their {listed} instructions.");
    Ok(())
}

/// nvdisasm must print what we decode from the bytes, and that must be the compiler's own listing.
fn compare_listings(sm: Sm, cells: &Cells) -> Result<usize> {
    let mut code = Vec::new();
    for compiled in cells.iter().flatten().flatten() {
        let decoded = sassafras_isa::listing(sm, &sassafras_isa::decode_all(sm, compiled.code())?);
        ensure!(
            decoded.starts_with(&compiled.listing()),
            "a listing differs from its decoded bytes"
        );
        code.extend(compiled.code());
    }
    check_listing(sm, &code)
}

fn print_table(sm: Sm, budgets: &[Budget], cases: &[Case], cells: &Cells) {
    let heading: String = budgets.iter().map(|budget| format!("{budget:>CELL_WIDTH$}")).collect();
    println!("\n{sm:<12}{heading}");
    for (case, row) in cases.iter().zip(cells) {
        let row = row.iter().map(|cell| match cell.as_ref().map(Compiled::stats) {
            Ok(s) => format!("{}/{}/{}", s.instructions, s.gprs, s.spill_stores + s.spill_loads),
            Err(_) => "FAILED".into(),
        });
        let row: String = row.map(|cell| format!("{cell:>CELL_WIDTH$}")).collect();
        println!("{:<12}{row}", case.sample.name);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_workflow_and_the_manual_list_every_version() {
        let numbers: Vec<_> = Sm::ALL.iter().map(|sm| sm.number().to_string()).collect();
        let (last, others) = numbers.split_last().unwrap();
        for (file, list) in [
            (".github/workflows/ci.yml", format!("sm: [{}]", numbers.join(", "))),
            ("docs/command.md", format!("| {} or {last},", others.join(", "))),
        ] {
            let text = std::fs::read_to_string(crate::root().join(file)).unwrap();
            assert!(text.contains(&list), "{file} lacks `{list}`");
        }
    }
}
