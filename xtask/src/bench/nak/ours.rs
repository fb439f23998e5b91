//! Our side of the comparison.

use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Instant;
use std::{env, fs};

use anyhow::{Result, ensure};
use sassafras::{Compiled, Options, Shader, compile, spirv};
use sassafras_conformance::layout_like_nvk;

use super::figures::{Binary, Figures};
use super::{Setting, cpu_time, peak_kib};
use crate::bench::least_time;

/// A shader as we compile it.
pub struct Ours {
    pub compiled: Compiled,
    pub binary: Binary,
    pub threads: Option<u32>,
    /// The shared memory that the module declares.
    pub own_shared_bytes: u32,
}

impl Ours {
    /// The time runs from the module's bytes to encoded code, and includes freeing what is made.
    pub fn new(setting: Setting, runs: u32, spirv: &[u8]) -> Result<Self> {
        let reading = spirv::Options::new().layout(layout_like_nvk(spirv)?);
        let options = Options::new(setting.sm).max_regs(setting.budget.registers());
        let (mut made, mut own_shared_bytes) = (None, 0);
        let time = least_time(runs as usize, || {
            made = None;
            let start = cpu_time()?;
            let shader = Shader::from_spirv(spirv, &reading)?;
            own_shared_bytes = shader.ir().shared.bytes();
            made = Some(compile(&shader, &options)?);
            drop(shader);
            Ok(cpu_time()? - start)
        })?;
        let compiled = made.expect("there is at least one run");
        let (stats, shader) = (compiled.stats(), compiled.launch().shader);
        let binary = Binary {
            code: compiled.code().into(),
            gprs: stats.gprs,
            shared_bytes: stats.shared_bytes,
            array_bytes: shader.local.bytes(),
            compile_us: time.as_micros() as u64,
        };
        let own_shared_bytes = own_shared_bytes.min(stats.shared_bytes);
        Ok(Self { threads: shader.stage.threads(), own_shared_bytes, binary, compiled })
    }

    /// Fails if the rule for binaries misses something that the compiler itself counts.
    pub fn figures(&self) -> Result<Figures> {
        let (figures, stats) =
            (self.binary.figures(self.compiled.sm(), self.threads)?, self.compiled.stats());
        let found = [figures.instructions, figures.spills, figures.cycles];
        let spills = stats.spill_stores + stats.spill_loads;
        let stated = [stats.instructions.into(), spills.into(), stats.cycles];
        ensure!(found == stated, "instructions, spills and cycles are {found:?}, not {stated:?}");
        Ok(figures)
    }
}

/// The peak memory of a new process that compiles one file.
pub fn peak_memory(setting: Setting, file: &Path) -> Result<u64> {
    let mut command = Command::new(env::current_exe()?);
    let output =
        setting.child(&mut command, "ours", 1).arg(file).stderr(Stdio::inherit()).output()?;
    ensure!(output.status.success(), "cannot compile {}", file.display());
    Ok(String::from_utf8(output.stdout)?.trim().parse()?)
}

/// What that process does.
pub fn serve(setting: Setting, files: &[String]) -> Result<()> {
    for file in files {
        Ours::new(setting, 1, &fs::read(file)?)?;
    }
    println!("{}", peak_kib()?);
    Ok(())
}

/// The least wall time, in seconds, that the command takes for all the files: on one core and on two.
pub fn batch_seconds(setting: Setting, runs: u32, files: &[&Path]) -> Result<[f64; 2]> {
    let mut least = [f64::MAX; 2];
    for _ in 0..runs {
        for (jobs, least) in ["1", "2"].into_iter().zip(&mut least) {
            let mut command = Command::new(env::current_exe()?);
            command.args(["compile", "--emit", "stats", "--jobs", jobs, "--sm"]);
            command.arg(setting.sm.to_string()).args(files).stdout(Stdio::null());
            let start = Instant::now();
            ensure!(command.status()?.success(), "the batch failed");
            *least = least.min(start.elapsed().as_secs_f64());
        }
    }
    Ok(least)
}
