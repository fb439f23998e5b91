//! `cargo xtask test`: every check, in one list.
//!
//! All steps run, whatever fails. One whose tool cannot be had is left out, and that is a failure
//! when `CI` is `true`.

use std::time::Instant;
use std::{env, iter};

use anyhow::{Result, ensure};
use clap::Parser;
use clap::builder::PossibleValuesParser;
use xshell::{Shell, cmd};

use crate::Task;
use crate::tools::{
    self, CC, CHROMIUM, CUOBJDUMP, CXX, GLSLANG, LAVAPIPE, LINTERS, LLAMA, NVDISASM, PKG_CONFIG,
    PTXAS, PYTHON, Tool, VALGRIND, VULKANINFO, WGPU,
};

#[derive(clap::Args)]
pub struct Args {
    /// Leaves out a step, such as one that another CI job runs.
    #[arg(long, value_name = "STEP", value_parser = PossibleValuesParser::new(STEPS.iter().map(|step| step.name)))]
    skip: Vec<String>,
}

enum Action {
    /// Arguments of `cargo`.
    Cargo(&'static str),
    /// Arguments of `cargo xtask`.
    Task(&'static str),
}

struct Step {
    name: &'static str,
    action: Action,
    needs: &'static [Tool],
}

const fn cargo(name: &'static str, arguments: &'static str) -> Step {
    Step { name, action: Action::Cargo(arguments), needs: &[] }
}

const fn task(name: &'static str, arguments: &'static str, needs: &'static [Tool]) -> Step {
    Step { name, action: Action::Task(arguments), needs }
}

const STEPS: &[Step] = &[
    cargo("format", "fmt --all --check"),
    cargo("clippy", "clippy --workspace --all-targets --all-features --locked -- -D warnings"),
    cargo(
        "docs",
        "doc --no-deps --all-features --locked -p sassafras -p sassafras-device --config build.rustdocflags='-Dwarnings'",
    ),
    task("lint", "lint", &[LINTERS, PYTHON, WGPU]),
    cargo("tests", "test --workspace --locked --quiet"),
    task("c-api", "c-api --dev", &[GLSLANG, CC, PKG_CONFIG, VALGRIND, PYTHON]),
    task("table", "judge table", &[NVDISASM]),
    task("words", "judge words", &[PTXAS, NVDISASM]),
    task("hw-test", "hw-test --ptxas-for 90 --device sim --count 100", &[GLSLANG, PTXAS]),
    task("sim", "judge-sim", &[PTXAS]),
    task("cubin", "judge cubin", &[PTXAS, NVDISASM, CUOBJDUMP]),
    task("texture", "judge texture", &[PTXAS, NVDISASM]),
    task("lavapipe", "lavapipe quick", &[GLSLANG, LAVAPIPE]),
    task("clients", "clients --dev --quick", &[GLSLANG, VULKANINFO, PYTHON, WGPU, LLAMA, CXX]),
    task("page", "page", &[CHROMIUM]),
    task("install", "install", &[]),
    task("matrix", "matrix", &[NVDISASM]),
];

pub fn run(args: &Args) -> Result<()> {
    let missing: Vec<&Tool> = (tools::ALL.iter())
        .filter(|tool| tool.path().inspect_err(|error| eprintln!("warning: {error:#}")).is_err())
        .collect();
    let (mut failed, mut left_out) = (Vec::new(), Vec::new());
    for step in STEPS.iter().filter(|step| !args.skip.iter().any(|name| name == step.name)) {
        if let Some(tool) = step.needs.iter().find(|tool| missing.contains(tool)) {
            left_out.push(format!("{} (no {tool})", step.name));
            continue;
        }
        println!("== {}", step.name);
        let start = Instant::now();
        match step.action.run() {
            Ok(()) => println!("== {} passed in {:.1?}", step.name, start.elapsed()),
            Err(error) => {
                eprintln!("== {} FAILED: {error:#}", step.name);
                failed.push(step.name);
            }
        }
    }
    if !left_out.is_empty() {
        println!("left out: {}", left_out.join(", "));
    }
    ensure!(failed.is_empty(), "failed: {}", failed.join(", "));
    let in_ci = env::var_os("CI").is_some_and(|value| value == "true");
    ensure!(left_out.is_empty() || !in_ci, "no check may be left out when CI is true");
    println!("every check that ran passed");
    Ok(())
}

impl Action {
    fn run(&self) -> Result<()> {
        match self {
            Self::Cargo(arguments) => {
                let (shell, arguments) = (Shell::new()?, arguments.split(' '));
                shell.change_dir(crate::root());
                Ok(cmd!(shell, "cargo {arguments...}").run()?)
            }
            Self::Task(arguments) => {
                let words: Vec<_> = arguments.split(' ').map(Into::into).collect();
                Task::try_parse_from(iter::once("xtask").chain(arguments.split(' ')))?.run(&words)
            }
        }
    }
}
