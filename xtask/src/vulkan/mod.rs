//! `cargo xtask vulkan`: builds the driver, and runs programs against it and no other.

mod backend_ops;
pub mod clients;
pub mod demo;

use std::env::{self, consts};
use std::ffi::{OsStr, OsString};
use std::fs;
use std::io::Write;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};
use tempfile::NamedTempFile;
use xshell::{Shell, cmd};

use crate::tools::{GLSLANG, VULKANINFO, build_once};

const VALIDATION_LAYER: &str = "VK_LAYER_KHRONOS_validation";

#[derive(clap::Args)]
pub struct Args {
    /// Uses the dev profile, which builds sooner, runs slower and has the compiler's assertions.
    #[arg(long)]
    dev: bool,
    /// Puts the Khronos validation layer above the driver.
    #[arg(long)]
    validate: bool,
    /// A program and its arguments. With none, the path of the driver's manifest is printed.
    #[arg(last = true)]
    command: Vec<OsString>,
}

pub fn run(args: &Args) -> Result<()> {
    let driver = Driver::build(args.dev)?;
    let Some((program, arguments)) = args.command.split_first() else {
        println!("{}", driver.manifest.display());
        return Ok(());
    };
    let mut command = driver.command(program)?;
    if args.validate {
        command.env("VK_INSTANCE_LAYERS", VALIDATION_LAYER);
    }
    // The program takes this process's place, so its output, status and signals are the command's.
    Err(command.args(arguments).exec())
        .with_context(|| format!("cannot start {}", program.display()))
}

/// A Vulkan driver, as the loader finds it.
pub struct Driver {
    manifest: PathBuf,
}

impl Driver {
    /// Builds ours.
    pub fn build(dev: bool) -> Result<Self> {
        let shell = Shell::new()?;
        shell.change_dir(crate::root());
        // With xtask named too, the libraries get the features that they were built with for it.
        let flags = if dev { ["-p", "xtask"].as_slice() } else { &["--release"] };
        cmd!(shell, "cargo build --quiet --lib -p sassafras-vulkan {flags...}").quiet().run()?;
        let program = env::current_exe()?;
        let target = program.ancestors().nth(2).context("xtask is in no target folder")?;
        let name = format!("{}sassafras_vulkan{}", consts::DLL_PREFIX, consts::DLL_SUFFIX);
        let folder = target.join(if dev { "debug" } else { "release" });
        Self::describe(&folder.join(name), "1.2.0", folder.join("sassafras_icd.json"))
    }

    /// Writes the manifest of a library.
    pub fn describe(library: &Path, api_version: &str, manifest: PathBuf) -> Result<Self> {
        let icd = json!({ "library_path": library, "api_version": api_version });
        let mut file =
            NamedTempFile::new_in(manifest.parent().context("the manifest is in no folder")?)?;
        writeln!(file, "{:#}", json!({ "file_format_version": "1.0.1", "ICD": icd }))?;
        file.persist(&manifest)?;
        Ok(Self { manifest })
    }

    /// A program that sees this driver alone. It finds the pinned loader and layer, and vulkaninfo and
    /// glslang if the system has none.
    pub fn command(&self, program: impl AsRef<OsStr>) -> Result<Command> {
        let (mut command, loader) = (Command::new(program), loader()?);
        let programs = [VULKANINFO.home()?.join("bin"), GLSLANG.home()?.join("bin")];
        command
            .env("VK_DRIVER_FILES", &self.manifest)
            .env_remove("VK_ADD_DRIVER_FILES")
            .env("VK_LOADER_LAYERS_DISABLE", "~implicit~")
            .env("VK_LAYER_PATH", &loader)
            .env("LD_LIBRARY_PATH", extended("LD_LIBRARY_PATH", [loader])?)
            .env("PATH", extended("PATH", programs)?)
            // ggml passes over a device of the type CPU, and wgpu would also try OpenGL.
            .env("GGML_VK_VISIBLE_DEVICES", "0")
            .env("WGPU_BACKEND_TYPE", "Vulkan");
        Ok(command)
    }
}

fn extended(variable: &str, more: impl IntoIterator<Item = PathBuf>) -> Result<OsString> {
    let old = env::var_os(variable).unwrap_or_default();
    let old = env::split_paths(&old).filter(|path| !path.as_os_str().is_empty());
    Ok(env::join_paths(old.chain(more))?)
}

/// A folder with only the loader and the layer's manifest. The rest of their bundle could take the
/// place of a program's own libraries.
fn loader() -> Result<PathBuf> {
    let home = VULKANINFO.home()?;
    let folder = home.join("loader");
    build_once(&folder, |staging| {
        for name in ["libvulkan.so.1", "libvulkan.so"] {
            std::os::unix::fs::symlink("../lib/libvulkan.so.1", staging.join(name))?;
        }
        let manifest = home.join("share/vulkan/explicit_layer.d/VkLayer_khronos_validation.json");
        let mut layer: Value = serde_json::from_slice(&fs::read(manifest)?)?;
        layer["layer"]["library_path"] = "../lib/libVkLayer_khronos_validation.so".into();
        Ok(fs::write(staging.join("validation.json"), layer.to_string())?)
    })?;
    Ok(folder)
}

/// Runs a program to its end, and gives its standard output. A failure shows the end of both outputs.
fn output_of(command: &mut Command) -> Result<String> {
    let program = Path::new(command.get_program()).display().to_string();
    let output = command.output().with_context(|| format!("cannot start {program}"))?;
    let [out, errors] =
        [&output.stdout, &output.stderr].map(|bytes| String::from_utf8_lossy(bytes));
    ensure!(
        output.status.success(),
        "{program} failed ({}):\n{}\n{}",
        output.status,
        tail(&out),
        tail(&errors)
    );
    Ok(out.into())
}

fn tail(text: &str) -> String {
    let lines: Vec<_> = text.lines().collect();
    lines[lines.len().saturating_sub(30)..].join("\n")
}

/// One of xtask's Python scripts.
fn script(name: &str) -> PathBuf {
    crate::root().join("xtask/python").join(name)
}
