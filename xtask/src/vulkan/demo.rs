//! `cargo xtask demo`: a real program on the driver, from nothing.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use regex_lite::Regex;

use super::{Driver, output_of, script, tail};
use crate::tools::{self, LLAMA, MODEL_CONVERTER, build_once};

#[derive(clap::Subcommand)]
pub enum Demo {
    /// Has llama.cpp continue a text with all layers on the driver, and compares that with the CPU's.
    Llama {
        #[arg(default_value = "The capital of France is")]
        prompt: String,
        /// How many tokens to generate.
        #[arg(long, default_value_t = 8)]
        tokens: u32,
        /// A GGUF file, in place of SmolLM2-135M-Instruct.
        #[arg(long)]
        model: Option<PathBuf>,
    },
}

impl Demo {
    pub fn run(self) -> Result<()> {
        let Self::Llama { prompt, tokens, model } = self;
        let model = model.map_or_else(small_model, Ok)?;
        eprintln!("building the driver");
        let driver = Driver::build(false)?;
        let llama = |layers: &str| -> Result<Command> {
            let mut command = driver.command(LLAMA.path()?)?;
            command.arg("-m").arg(&model).args([
                "-n",
                &tokens.to_string(),
                "-ngl",
                layers,
                &prompt,
            ]);
            Ok(command)
        };
        // With a device in sight, llama.cpp sends it the work of a long prompt, whatever the layers.
        let expected = output_of(llama("0")?.env("GGML_VK_VISIBLE_DEVICES", ""))?;
        println!("on the CPU: {}", expected.trim());
        let text = on_the_driver(&mut llama("999")?)?;
        ensure!(text == expected, "the texts differ");
        println!("the texts are the same");
        Ok(())
    }
}

/// llama.cpp falls back on the CPU in silence, so its log and the driver's dump must show that it did not.
fn on_the_driver(command: &mut Command) -> Result<String> {
    let (dump, start) = (tempfile::tempdir()?, Instant::now());
    let output =
        command.env("SASSAFRAS_DUMP", dump.path()).output().context("cannot start llama.cpp")?;
    let log = String::from_utf8_lossy(&output.stderr);
    ensure!(output.status.success(), "llama.cpp failed ({}):\n{}", output.status, tail(&log));
    let find = |pattern: &str| -> Result<String> {
        let found = Regex::new(pattern)?.captures(&log).map(|found| found[1].to_owned());
        found.with_context(|| format!("llama.cpp's log has no `{pattern}`:\n{}", tail(&log)))
    };
    let device = find(r"using device Vulkan0 \((sassafras[^)]*)\)")?;
    let (moved, layers) = (find(r"offloaded (\d+)/")?, find(r"offloaded \d+/(\d+) layers")?);
    ensure!(moved == layers, "only {moved} of {layers} layers are on the device");
    let (text, pipelines) = (String::from_utf8(output.stdout)?, listings(dump.path())?);
    ensure!(pipelines > 0, "llama.cpp compiled no pipeline");
    println!("on {device}: {}", text.trim());
    println!("{layers} layers, {pipelines} pipelines, {:.1?}", start.elapsed());
    Ok(text)
}

fn listings(folder: &Path) -> Result<usize> {
    let files = folder.read_dir()?.collect::<Result<Vec<_>, _>>()?;
    Ok(files.iter().filter(|file| file.path().extension() == Some("sass".as_ref())).count())
}

/// Downloads SmolLM2-135M-Instruct, and converts it.
fn small_model() -> Result<PathBuf> {
    let folder = tools::folder().join("SmolLM2-135M-Instruct-Q8_0");
    build_once(&folder, |staging| {
        let mut python = Command::new("python3");
        python.env("PYTHONPATH", MODEL_CONVERTER.folder()?).arg("-B").arg(script("fetch_model.py"));
        eprintln!("fetching and converting SmolLM2-135M-Instruct (270 MB)");
        output_of(python.arg(staging.join("model.gguf"))).map(drop)
    })?;
    Ok(folder.join("model.gguf"))
}
