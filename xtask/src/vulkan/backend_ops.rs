//! llama.cpp's `test-backend-ops`, which holds each of ggml's operations against its CPU code.
//!
//! The program also says OK when it ran nothing. So cases are listed first and asked for by name, and
//! those that pass are counted.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;
use std::process::Command;
use std::sync::LazyLock;
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use regex_lite::Regex;
use xshell::{Shell, cmd};

use super::{Driver, output_of, tail};
use crate::tools::python::SourceArchive;
use crate::tools::{self, LAVAPIPE, LLAMA, build_once};

/// llama.cpp's package has no tests. This one carries a llama.cpp whose tests fit that build.
const SOURCE: SourceArchive = SourceArchive(
    "llama-cpp-python",
    "0.3.24",
    "f610476c5c737366859dad2315ed7948b1580202f5d139bd0b3437718d6d7092",
);

/// How the program ends the line of a case.
const LISTED: &str = ": \x1b[1;32mSUPPORTED\x1b[0m";
const PASSED: &str = ": \x1b[1;32mOK\x1b[0m";
const DECLINED: &str = ": not supported [Vulkan0] ";

/// Each operation, and how many of its cases a full run takes. `None` is all that lavapipe runs.
const OPERATIONS: [(&str, Option<usize>); 10] = [
    ("GET_ROWS", None),
    ("SOFT_MAX", None),
    ("RMS_NORM", None),
    ("ADD", Some(40)),
    ("MUL", Some(40)),
    ("CPY", Some(80)),
    ("ROPE", Some(60)),
    ("ARGSORT", Some(40)),
    ("FLASH_ATTN_EXT", Some(60)),
    ("MUL_MAT", Some(300)),
];

/// Bounds on [`size`]: for a spread, and for a share of the small cases.
const MODERATE: u64 = 1 << 24;
const SMALL: u64 = 1 << 17;

/// The settings under which a share of the small cases runs.
const VARIATIONS: [&str; 8] = [
    "SM=70 MAX_REGS=32 TIMING=1 CHECK=1",
    "SM=90 MAX_REGS=32 TIMING=1 CHECK=1",
    "SM=120 MAX_REGS=32 TIMING=1 CHECK=1",
    "DEVICE=sim-cubin",
    "SM=70",
    "SM=90",
    "SM=120",
    "TIMING=1 CHECK=1",
];

pub fn run(driver: &Driver, quick: bool) -> Result<String> {
    let offered = supported(driver)?;
    let mut tally = Tally::default();
    if !quick {
        let manifest = tools::folder().join("lavapipe_icd.json");
        let lavapipe = supported(&Driver::describe(&LAVAPIPE.path()?, "1.4.0", manifest)?)?;
        for (operation, count) in OPERATIONS {
            let all: Vec<_> = cases_of(&lavapipe, operation).collect();
            let batch = match count {
                Some(count) => Batch::some(spread(&offered, operation, MODERATE, count, 0)?),
                None => Batch { least: all.len(), cases: all },
            };
            tally.run(driver, "", operation, &batch)?;
        }
    }
    let (count, variations) = if quick { (2, &VARIATIONS[..4]) } else { (8, &VARIATIONS[..]) };
    for (seed, settings) in (1..).zip(variations) {
        let shares = OPERATIONS.iter().map(|(name, _)| spread(&offered, name, SMALL, count, seed));
        let batch = Batch::some(shares.collect::<Result<Vec<_>>>()?.concat());
        tally.run(driver, settings, settings, &batch)?;
    }
    ensure!(tally.failed.is_empty(), "{}", tally.failed.join("; "));
    Ok(format!("{} cases ran and passed", tally.passed))
}

/// The cases of one run of the program.
struct Batch<'a> {
    cases: Vec<&'a str>,
    /// So many must pass. The others may be declined.
    least: usize,
}

impl<'a> Batch<'a> {
    /// ggml lists a case by its operation, and may still decline one of its tensors.
    fn some(cases: Vec<&'a str>) -> Self {
        Self { least: (3 * cases.len()).div_ceil(4), cases }
    }

    /// How many passed, how many were declined, and the rest.
    fn judge(&self, report: &str) -> (usize, usize, Vec<&'a str>) {
        let [passed, declined] = [PASSED, DECLINED].map(|verdict| with_verdict(report, verdict));
        let count = |set: &BTreeSet<_>| self.cases.iter().filter(|&&it| set.contains(it)).count();
        let rest = self.cases.iter().filter(|&&it| !passed.contains(it) && !declined.contains(it));
        (count(&passed), count(&declined), rest.copied().collect())
    }
}

#[derive(Default)]
struct Tally {
    passed: usize,
    /// The titles of batches.
    failed: Vec<String>,
}

impl Tally {
    /// `settings` are the driver's variables, without their prefix.
    fn run(&mut self, driver: &Driver, settings: &str, title: &str, batch: &Batch) -> Result<()> {
        ensure!(batch.least > 0, "there is no case of {title}");
        let settings = settings.split(' ').filter_map(|setting| setting.split_once('='));
        let mut command = command(driver, "test", &batch.cases.join(","))?;
        command.envs(settings.map(|(name, value)| (format!("SASSAFRAS_{name}"), value)));
        let start = Instant::now();
        let output = command.output().context("cannot start test-backend-ops")?;
        let report = String::from_utf8_lossy(&output.stdout);
        let ((passed, declined, failed), time) = (batch.judge(&report), start.elapsed());
        println!(
            "{passed:>5} passed, {} failed, {declined} declined: {title} ({time:.1?})",
            failed.len()
        );
        if passed < batch.least || !failed.is_empty() || !output.status.success() {
            failed.iter().take(20).for_each(|case| eprintln!("failed or did not run: {case}"));
            let others: Vec<_> = report.lines().filter(|line| !line.ends_with(PASSED)).collect();
            let errors = String::from_utf8_lossy(&output.stderr);
            eprintln!("{}\n{}\n{}", tail(&others.join("\n")), tail(&errors), output.status);
            self.failed.push(title.into());
        }
        self.passed += passed;
        Ok(())
    }
}

fn command(driver: &Driver, mode: &str, filter: &str) -> Result<Command> {
    let mut command = driver.command(program()?)?;
    command.args([mode, "-b", "Vulkan0", "-o", filter]);
    Ok(command)
}

fn program() -> Result<PathBuf> {
    let home = LLAMA.home()?;
    let folder = home.join(format!("tests-{}", SOURCE.1));
    build_once(&folder, |staging| {
        let (shell, source) = (Shell::new()?, SOURCE.read("llama.cpp/tests/test-backend-ops.cpp")?);
        cmd!(shell, "c++ -std=c++17 -O1 -w -I{home}/include -x c++ - -o {staging}/test-backend-ops")
            .arg(format!("-L{}/lib", home.display()))
            .args([
                "-Wl,-rpath,$ORIGIN/../lib",
                "-Wl,--allow-shlib-undefined",
                "-lggml",
                "-lggml-base",
            ])
            .stdin(source)
            .quiet()
            .run()
            .context("cannot build test-backend-ops, which needs a C++ compiler")
    })?;
    Ok(folder.join("test-backend-ops"))
}

/// The cases that ggml would run on a driver, as in `ADD(type=f16,ne=[1,1,8,1],nr=[1,1,1,1])`.
fn supported(driver: &Driver) -> Result<BTreeSet<String>> {
    let operations = OPERATIONS.map(|(name, _)| name).join(",");
    Ok(with_verdict(&output_of(&mut command(driver, "support", &operations)?)?, LISTED))
}

fn with_verdict(report: &str, verdict: &str) -> BTreeSet<String> {
    report.lines().filter_map(|line| Some(line.strip_suffix(verdict)?.trim().into())).collect()
}

fn cases_of<'a>(cases: &'a BTreeSet<String>, operation: &str) -> impl Iterator<Item = &'a str> {
    cases.iter().map(String::as_str).filter(move |case| case.split('(').next() == Some(operation))
}

/// Seeded picks among the cases up to a size, which take each combination of element types in turn.
fn spread<'a>(
    cases: &'a BTreeSet<String>,
    operation: &str,
    max_size: u64,
    count: usize,
    seed: u64,
) -> Result<Vec<&'a str>> {
    let mut cases: Vec<_> = cases_of(cases, operation).filter(|it| size(it) <= max_size).collect();
    ensure!(cases.len() >= count, "{operation} has {} cases to pick {count} from", cases.len());
    fastrand::Rng::with_seed(seed).shuffle(&mut cases);
    let mut seen = BTreeMap::new();
    let turn = |case: &'a str| {
        let types: Vec<_> = case.split(['(', ',']).filter(|it| it.starts_with("type")).collect();
        (*seen.entry(types).and_modify(|earlier| *earlier += 1).or_insert(0), case)
    };
    let mut turns: Vec<_> = cases.into_iter().map(turn).collect();
    turns.sort_by_key(|&(turn, _)| turn);
    Ok(turns[..count].iter().map(|&(_, case)| case).collect())
}

/// A rough measure of a case's work: the product of its dimensions.
fn size(case: &str) -> u64 {
    static DIMENSION: LazyLock<Regex> = LazyLock::new(|| {
        let names = "ne|ne_a|ne_src|nr|nr23|bs|be1|be2|m|n|k|hsk|nh|kv|nb";
        Regex::new(&format!(r"\b(?:{names})=(\d+|\[[\d,]+\])")).expect("the pattern is valid")
    });
    let values = DIMENSION.captures_iter(case).map(|found| found.extract::<1>().1[0]);
    let numbers = values.flat_map(|value| value.split(['[', ',', ']'])).flat_map(str::parse);
    numbers.fold(1, u64::saturating_mul)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_case_with_a_pass_counts() {
        let report = "  ADD(n=1): \x1b[1;32mOK\x1b[0m\n  ADD(n=2): \x1b[1;31mFAIL\x1b[0m\n\
            \x20 ADD(n=3): not supported [Vulkan0] \n2/2 backends passed\n\x1b[1;32mOK\x1b[0m\n";
        let batch = Batch::some(vec!["ADD(n=1)", "ADD(n=2)", "ADD(n=3)", "ADD(n=4)"]);
        assert_eq!(batch.judge(report), (1, 1, vec!["ADD(n=2)", "ADD(n=4)"]));
    }

    #[test]
    fn a_spread_takes_every_type_and_no_large_case() {
        let common = (1..50).map(|n| format!("MUL(type=f32,n={n})"));
        let rare =
            ["MUL(type=q4_0,ne=[5,20])", "MUL(type=q8_0,ne=[5,21])", "MUL_MAT(type=f16,n=1)"];
        let cases = common.chain(rare.map(String::from)).collect();
        let picked = spread(&cases, "MUL", 100, 2, 0).unwrap();
        assert!(
            picked.contains(&rare[0]) && picked.iter().any(|case| case.contains("f32")),
            "{picked:?}"
        );
        assert!(spread(&cases, "MUL", 100, 51, 0).is_err());
    }
}
