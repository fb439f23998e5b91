//! `cargo xtask fuzz-readers`: cargo-fuzz on each reader of files, with the targets in `fuzz/`.
//!
//! Inputs that reach new code stay in `target/fuzz/corpus`, so a later run goes on from them. Those
//! that fail are left in `target/fuzz/findings`.

use std::fs;
use std::num::NonZeroU64;
use std::path::{Path, PathBuf};

use anyhow::Result;
use clap::ValueEnum;
use sassafras::{Compiled, Options, Shader, Sm, compile};
use sassafras_conformance::portable_cases;
use sassafras_testkit::{generate, ptx, samples};
use xshell::{Shell, cmd};

use crate::corpus;
use crate::tools::{self, GLSLANG};

const CARGO_FUZZ: &str = "0.13.2";
/// A longer input finds little that a short one does not, and is slower.
const MAX_INPUT_BYTES: usize = 16 << 10;

#[derive(clap::Args)]
pub struct Args {
    /// The readers to fuzz, one after the other; all if left out.
    readers: Vec<Reader>,
    /// How long to fuzz each.
    #[arg(long, value_name = "N", default_value = "20")]
    minutes: NonZeroU64,
}

#[derive(Clone, Copy, ValueEnum, strum::Display)]
#[strum(serialize_all = "lowercase")]
enum Reader {
    Ron,
    Spirv,
    Cubin,
    Code,
    Cache,
}

pub fn run(args: &Args) -> Result<()> {
    let (shell, home) = (Shell::new()?, crate::root().join("target/fuzz"));
    shell.change_dir(crate::root());
    let tool = tools::folder().join(format!("cargo-fuzz-{CARGO_FUZZ}"));
    tools::build_once(&tool, |root| {
        let pin = format!("cargo-fuzz@{CARGO_FUZZ}");
        Ok(cmd!(shell, "cargo install {pin} --locked --debug --root {root}").run()?)
    })?;
    let readers = if args.readers.is_empty() { Reader::value_variants() } else { &args.readers };
    let seeds = readers.iter().map(|&reader| seed_folder(reader, &home));
    for (reader, seeds) in readers.iter().zip(seeds.collect::<Result<Vec<_>>>()?) {
        let target = reader.to_string();
        let grown = home.join("corpus").join(&target);
        let findings = shell.create_dir(home.join("findings"))?;
        shell.create_dir(&grown)?;
        let libfuzzer = [
            format!("-max_total_time={}", 60 * args.minutes.get()),
            format!("-max_len={MAX_INPUT_BYTES}"),
            format!("-artifact_prefix={}/{target}-", findings.display()),
            "-timeout=60".into(),
            "-rss_limit_mb=2048".into(),
            "-print_final_stats=1".into(),
        ];
        // The readers have no `unsafe`, so a sanitizer would only need a nightly compiler.
        let build = ["--sanitizer=none", "--features=libfuzzer", "--codegen-units=16"];
        cmd!(shell, "{tool}/bin/cargo-fuzz run {build...} --target-dir {home} {target}")
            .args([grown, seeds])
            .arg("--")
            .args(libfuzzer)
            .run()?;
    }
    Ok(())
}

/// A folder of valid inputs.
fn seed_folder(reader: Reader, home: &Path) -> Result<PathBuf> {
    let folder = home.join("seeds").join(reader.to_string());
    tools::build_once(&folder, |staging| {
        let seeds = match reader {
            Reader::Ron => ron_seeds()?,
            Reader::Spirv => spirv_seeds()?,
            Reader::Cubin => cubin_seeds()?,
            Reader::Code => code_seeds(),
            Reader::Cache => return write_cache_seeds(&seed_folder(Reader::Spirv, home)?, staging),
        };
        let mut short = seeds.iter().filter(|seed| seed.len() <= MAX_INPUT_BYTES).enumerate();
        Ok(short
            .try_for_each(|(number, seed)| fs::write(staging.join(number.to_string()), seed))?)
    })?;
    Ok(folder)
}

fn random_shaders() -> impl Iterator<Item = Shader> {
    (0..300).map(|seed| Shader::from_ir(generate(seed).0).expect("random programs are valid"))
}

/// Samples and file tests for the shorthands, and random programs for the rarer operations.
fn ron_seeds() -> Result<Vec<Vec<u8>>> {
    let mut seeds: Vec<Vec<u8>> = samples().iter().map(|sample| sample.text.into()).collect();
    for file in crate::sources("ron")? {
        seeds.extend(file.starts_with(crate::root().join("crates")).then_some(fs::read(file)?));
    }
    Ok(seeds.into_iter().chain(random_shaders().map(|shader| shader.to_ron().into())).collect())
}

fn spirv_seeds() -> Result<Vec<Vec<u8>>> {
    let features = portable_cases(&GLSLANG.home()?)?;
    let real = corpus::entries(&[])?.into_iter().map(|entry| Ok(fs::read(entry.path)?));
    features.iter().map(|case| Ok(case.spirv())).chain(real).collect()
}

/// Each random program for one SM version, with that version's place in `Sm::ALL`.
fn compiled_shaders() -> impl Iterator<Item = (u8, Compiled)> {
    let targets = (0..).zip(Sm::ALL).cycle();
    random_shaders()
        .zip(targets)
        .filter_map(|(shader, (at, &sm))| Some((at, compile(&shader, &Options::new(sm)).ok()?)))
}

fn cubin_seeds() -> Result<Vec<Vec<u8>>> {
    let mut seeds: Vec<_> = compiled_shaders().filter_map(|(_, it)| it.cubin().ok()).collect();
    for (sample, &sm) in samples().iter().zip(Sm::ALL.iter().cycle()) {
        if let Ok(text) = ptx(&sample.shader, sm, sample.name, None) {
            seeds.push(tools::ptxas(sm, &text, &[])?);
        }
    }
    Ok(seeds)
}

/// Whole programs, and short pieces, in which one change is less often hidden by another's refusal.
fn code_seeds() -> Vec<Vec<u8>> {
    let pieces = compiled_shaders().flat_map(|(at, compiled)| {
        let pieces = compiled.code().chunks(64).chain([compiled.code()]);
        pieces.map(|piece| [&[at], piece].concat()).collect::<Vec<_>>()
    });
    pieces.collect()
}

/// Only the driver knows the format, and xtask does not link it.
fn write_cache_seeds(modules: &Path, out: &Path) -> Result<()> {
    let (shell, manifest) = (Shell::new()?, crate::root().join("Cargo.toml"));
    let run = cmd!(shell, "cargo run --quiet --manifest-path {manifest} --example cache_seeds");
    Ok(run.arg("--").args([modules, out]).ignore_stderr().run()?)
}
