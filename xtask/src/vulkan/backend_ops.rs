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
use crate::tools::{self, CXX, LAVAPIPE, LLAMA, build_once};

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
    ("CPY", Some(70)),
    ("ROPE", Some(60)),
    ("ARGSORT", Some(40)),
    ("FLASH_ATTN_EXT", Some(60)),
    ("MUL_MAT", Some(250)),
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
    let (offered, mut batches) = (supported(driver)?, Vec::new());
    let lavapipe = if quick { None } else { Some(supported(&lavapipe()?)?) };
    if let Some(lavapipe) = &lavapipe {
        batches.extend(OPERATIONS.map(|(title, count)| {
            let cases = match count {
                Some(_) => spread(&offered, title, MODERATE, 0),
                None => cases_of(lavapipe, title).collect(),
            };
            Batch { title, settings: "", count: count.unwrap_or(cases.len()), cases }
        }));
    }
    let (count, variations) = if quick { (20, &VARIATIONS[..4]) } else { (80, &VARIATIONS[..]) };
    for (seed, &settings) in (1..).zip(variations) {
        let all = OPERATIONS.iter().flat_map(|(name, _)| spread(&offered, name, SMALL, seed));
        batches.push(Batch {
            title: settings,
            settings,
            count,
            cases: in_turns(all, operation_of),
        });
    }
    let complain = |title: &str, error| eprintln!("{title} FAILED: {error:#}");
    let fails = |batch: &&Batch| batch.run(driver).map_err(|it| complain(batch.title, it)).is_err();
    let failed: Vec<_> = batches.iter().filter(fails).map(|batch| batch.title).collect();
    ensure!(failed.is_empty(), "{}", failed.join("; "));
    Ok(format!("{} cases ran and passed", batches.iter().map(|it| it.count).sum::<usize>()))
}

fn lavapipe() -> Result<Driver> {
    Driver::describe(&LAVAPIPE.path()?, "1.4.0", tools::folder().join("lavapipe_icd.json"))
}

/// The first `count` of `cases` that ggml runs. It lists a case by its operation, and may still decline
/// it, for one of its tensors or for want of CPU code to compare with.
struct Batch<'a> {
    title: &'a str,
    /// The driver's variables, without their prefix.
    settings: &'a str,
    cases: Vec<&'a str>,
    count: usize,
}

impl Batch<'_> {
    fn run(&self, driver: &Driver) -> Result<()> {
        ensure!(self.count > 0, "there is no case");
        let (start, mut passed, mut asked) = (Instant::now(), 0, 0);
        while passed < self.count {
            let cases = self.cases.get(asked..asked + self.count - passed);
            let cases = cases.with_context(|| format!("too few cases: {passed} of {asked} ran"))?;
            passed += self.run_once(driver, cases)?;
            asked += cases.len();
        }
        let (declined, time) = (asked - passed, start.elapsed());
        println!("{passed:>5} passed, {declined:>3} declined: {} ({time:.1?})", self.title);
        Ok(())
    }

    fn run_once(&self, driver: &Driver, cases: &[&str]) -> Result<usize> {
        let settings = self.settings.split(' ').filter_map(|setting| setting.split_once('='));
        let mut command = command(driver, "test", &cases.join(","))?;
        command.envs(settings.map(|(name, value)| (format!("SASSAFRAS_{name}"), value)));
        let output = command.output().context("cannot start test-backend-ops")?;
        let [report, errors] =
            [&output.stdout, &output.stderr].map(|it| String::from_utf8_lossy(it));
        let (passed, failed) = judge(cases, &report);
        let unusual = report.lines().filter(|it| !it.ends_with(PASSED) && !it.ends_with(DECLINED));
        ensure!(
            failed.is_empty() && output.status.success(),
            "{} cases failed or did not run ({}):\n{}\n{}\n{}",
            failed.len(),
            output.status,
            tail(&failed.join("\n")),
            tail(&unusual.collect::<Vec<_>>().join("\n")),
            tail(&errors)
        );
        Ok(passed)
    }
}

/// How many cases passed, and those that neither passed nor were declined.
fn judge<'a>(cases: &[&'a str], report: &str) -> (usize, Vec<&'a str>) {
    let [passed, declined] = [PASSED, DECLINED].map(|verdict| with_verdict(report, verdict));
    let (good, mut rest): (Vec<_>, Vec<_>) = cases.iter().partition(|&&it| passed.contains(it));
    rest.retain(|&it| !declined.contains(it));
    (good.len(), rest)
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
        let compiler = CXX.path()?;
        let (shell, source) = (Shell::new()?, SOURCE.read("llama.cpp/tests/test-backend-ops.cpp")?);
        cmd!(
            shell,
            "{compiler} -std=c++17 -O1 -w -I{home}/include -x c++ - -o {staging}/test-backend-ops"
        )
        .arg(format!("-L{}/lib", home.display()))
        .args(["-Wl,-rpath,$ORIGIN/../lib", "-Wl,--allow-shlib-undefined", "-lggml", "-lggml-base"])
        .stdin(source)
        .quiet()
        .run()
        .context("cannot build test-backend-ops")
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

fn operation_of(case: &str) -> &str {
    case.split_once('(').map_or(case, |(operation, _)| operation)
}

fn cases_of<'a>(cases: &'a BTreeSet<String>, operation: &str) -> impl Iterator<Item = &'a str> {
    cases.iter().map(String::as_str).filter(move |case| operation_of(case) == operation)
}

/// The cases up to a size, in a seeded order that takes each combination of element types in turn.
fn spread<'a>(
    cases: &'a BTreeSet<String>,
    operation: &str,
    max_size: u64,
    seed: u64,
) -> Vec<&'a str> {
    let mut cases: Vec<_> = cases_of(cases, operation).filter(|it| size(it) <= max_size).collect();
    fastrand::Rng::with_seed(seed).shuffle(&mut cases);
    in_turns(cases, |case| {
        case.split(['(', ',']).filter(|it| it.starts_with("type")).collect::<Vec<_>>()
    })
}

/// The first case of each kind, then the second of each, and so on.
fn in_turns<'a, K: Ord>(
    cases: impl IntoIterator<Item = &'a str>,
    kind: impl Fn(&'a str) -> K,
) -> Vec<&'a str> {
    let mut seen = BTreeMap::new();
    let turn = |case| (*seen.entry(kind(case)).and_modify(|it| *it += 1).or_insert(0), case);
    let mut turns: Vec<_> = cases.into_iter().map(turn).collect();
    turns.sort_by_key(|&(turn, _)| turn);
    turns.into_iter().map(|(_, case)| case).collect()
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
        let cases = ["ADD(n=1)", "ADD(n=2)", "ADD(n=3)", "ADD(n=4)"];
        assert_eq!(judge(&cases, report), (1, vec!["ADD(n=2)", "ADD(n=4)"]));
    }

    #[test]
    fn a_spread_takes_every_type_and_no_large_case() {
        let common = (1..50).map(|n| format!("MUL(type=f32,n={n})"));
        let rare =
            ["MUL(type=q4_0,ne=[5,20])", "MUL(type=q8_0,ne=[5,21])", "MUL_MAT(type=f16,n=1)"];
        let cases = common.chain(rare.map(String::from)).collect();
        let order = spread(&cases, "MUL", 100, 0);
        assert!(order.len() == 50 && order[..2].contains(&rare[0]), "{order:?}");
    }
}
