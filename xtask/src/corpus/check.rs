//! `cargo xtask corpus --check`: every shader compiles for every SM and budget, with the checks on,
//! and nvdisasm reads the code as our listing shows it.

use std::fs;
use std::sync::Mutex;

use anyhow::{Result, ensure};
use rayon::prelude::*;
use sassafras::{Compiled, Options, Shader, Sm, compile};
use sassafras_conformance::{Failures, Shard, catch_panic};
use sassafras_isa::{INSTRUCTION_BYTES, decode_all, listing};

use super::Entry;
use crate::nvdisasm::{check_listing, instruction_lines};
use crate::tools::NVDISASM;

/// nvdisasm gets about this many instructions at a time, which makes its start-up a tenth of its work.
const BATCH_INSTRUCTIONS: usize = 150_000;

#[derive(clap::Args)]
#[group(id = "check-options", requires = "check", multiple = true)]
pub struct Args {
    /// Takes only the shaders whose `source/name` contains one of these.
    filters: Vec<String>,
    /// The SM versions; all of them if left out.
    #[arg(long, value_name = "N")]
    sm: Vec<Sm>,
    /// The register budgets, with 0 for the compiler's own choice. 0 and 32 if left out.
    #[arg(long, value_name = "N")]
    max_regs: Vec<u32>,
    /// Takes only the I-th of N equal shares of the shaders, from 1.
    #[arg(long, value_name = "I/N")]
    shard: Option<Shard>,
    /// Leaves nvdisasm out.
    #[arg(long)]
    no_nvdisasm: bool,
}

/// Code that waits for nvdisasm, with a label for each program.
#[derive(Default)]
struct Batch {
    programs: Vec<(String, Vec<u8>)>,
    instructions: usize,
}

struct Check<'a> {
    args: &'a Args,
    failures: Failures,
    /// The programs that compiled, and the instructions that nvdisasm confirmed.
    passed: Mutex<(usize, usize)>,
}

pub fn run(args: &Args) -> Result<()> {
    if !args.no_nvdisasm {
        NVDISASM.path()?;
    }
    let entries = args.shard.unwrap_or_default().take(super::entries(&args.filters)?);
    let check = Check { args, failures: Failures::default(), passed: Mutex::default() };
    let shaders: Vec<_> = entries.par_iter().filter_map(|entry| check.read(entry)).collect();
    let sms = if args.sm.is_empty() { Sm::ALL } else { &args.sm };
    let budgets = if args.max_regs.is_empty() { &[0, 32][..] } else { &args.max_regs };
    let mut total = 0;
    for &sm in sms {
        let (compiled, confirmed) = check.all(sm, budgets, &shaders);
        let wanted = entries.len() * budgets.len();
        println!(
            "{sm:<6} {compiled} of {wanted} compiled; nvdisasm confirms {confirmed} instructions"
        );
        total += compiled;
    }
    check.failures.report()?;
    ensure!(total > 0, "nothing was compiled");
    println!("All {total} compilations of {} shaders passed.", entries.len());
    Ok(())
}

impl Check<'_> {
    fn read<'e>(&self, entry: &'e Entry) -> Option<(&'e str, Shader)> {
        let shader =
            catch_panic(|| Ok(Shader::from_spirv(&fs::read(&entry.path)?, &Default::default())?));
        Some((&entry.name, self.failures.note(&entry.name, shader)?))
    }

    fn all(&self, sm: Sm, budgets: &[u32], shaders: &[(&str, Shader)]) -> (usize, usize) {
        let batch = Mutex::new(Batch::default());
        shaders.iter().par_bridge().for_each(|(name, shader)| {
            let mut last_code = Vec::new();
            for &budget in budgets {
                let limit = (budget > 0).then_some(budget);
                let flag = limit.map(|limit| format!(" --max-regs {limit}")).unwrap_or_default();
                let label = format!("{name} --sm {}{flag}", sm.number());
                let compiled = catch_panic(|| compile_checked(shader, sm, limit));
                let Some(compiled) = self.failures.note(&label, compiled) else { continue };
                self.passed.lock().unwrap().0 += 1;
                // A small shader gives the same code under every budget.
                if !self.args.no_nvdisasm && compiled.code() != last_code {
                    last_code = compiled.code().to_vec();
                    let full = batch.lock().unwrap().add(label, last_code.clone());
                    full.into_iter().for_each(|full| self.confirm(sm, &full.programs));
                }
            }
        });
        self.confirm(sm, &batch.into_inner().unwrap().programs);
        std::mem::take(&mut self.passed.lock().unwrap())
    }

    /// Has nvdisasm list the programs. On a difference, halves them to find one that is at fault.
    fn confirm(&self, sm: Sm, programs: &[(String, Vec<u8>)]) {
        let list = |programs: &[(String, Vec<u8>)]| {
            check_listing(sm, &programs.iter().flat_map(|it| &it.1).copied().collect::<Vec<_>>())
        };
        if programs.is_empty() {
            return;
        }
        let (mut suspects, mut error) = match list(programs) {
            Ok(instructions) => return self.passed.lock().unwrap().1 += instructions,
            Err(error) => (programs, error),
        };
        while suspects.len() > 1 {
            let (first, second) = suspects.split_at(suspects.len() / 2);
            (suspects, error) = list(first).err().map_or((second, error), |error| (first, error));
        }
        let error = list(suspects).err().unwrap_or(error);
        self.failures.note::<()>(&suspects[0].0, Err(error));
    }
}

impl Batch {
    /// Adds a program, and gives the batch away once it is full.
    fn add(&mut self, label: String, code: Vec<u8>) -> Option<Self> {
        self.instructions += code.len() / INSTRUCTION_BYTES;
        self.programs.push((label, code));
        (self.instructions >= BATCH_INSTRUCTIONS).then(|| std::mem::take(self))
    }
}

fn compile_checked(shader: &Shader, sm: Sm, limit: Option<u32>) -> Result<Compiled> {
    let compiled = compile(shader, &Options::new(sm).max_regs(limit).check(true))?;
    let gprs = compiled.stats().gprs;
    ensure!(limit.is_none_or(|limit| gprs <= limit), "the code declares {gprs} registers");
    let (decoded, ours) = (listing(sm, &decode_all(sm, compiled.code())?), compiled.listing());
    let (decoded, ours) = (instruction_lines(&decoded), instruction_lines(&ours));
    ensure!(
        !ours.is_empty() && decoded.starts_with(&ours),
        "the listing differs from the decoded bytes"
    );
    Ok(compiled)
}
