//! Runs NAK, the compiler in Mesa's NVK driver, with no GPU.
//!
//! Mesa's no-op DRM shim stands in for the kernel. Debian's build needs Debian's C library, so xtask
//! starts itself again under that, and the new process prints a line of JSON for each shader.

use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::{env, fs};

use anyhow::{Context, Result, bail, ensure};
use sassafras_conformance::DriverCompiler;
use sassafras_sm::Sm;

use super::{Figures, cpu_time};
use crate::tools::debian::{self, Apt, LIBRARIES};
use crate::tools::{self, build_once};

const PACKAGES: [&str; 3] = ["mesa-vulkan-drivers", "mesa-drm-shim", "libvulkan1"];

fn mesa() -> PathBuf {
    tools::folder().join("debian-mesa")
}

/// NAK's version, and its figures for each file.
pub fn measure(sm: Sm, runs: u32, files: &[&Path]) -> Result<(String, Vec<Figures>)> {
    let chipset = match sm {
        Sm::Sm70 => "140",
        Sm::Sm75 => "164",
        Sm::Sm86 => "174",
        _ => bail!("Mesa's shim stands in only for SM70, SM75 and SM86"),
    };
    let root = mesa();
    let unpack = |to: &Path| {
        Apt::new(&["trixie", "trixie-backports"])?.unpack_all("trixie-backports", &PACKAGES, to)
    };
    build_once(&root, unpack).context("cannot fetch Mesa")?;
    let is_nvk = |path: &PathBuf| {
        path.file_name().is_some_and(|it| it.to_string_lossy().starts_with("nouveau"))
    };
    let drivers = fs::read_dir(root.join("usr/share/vulkan/icd.d"))?;
    let driver =
        drivers.flatten().map(|entry| entry.path()).find(is_nvk).context("Mesa has no NVK")?;
    let output = debian::linker(&root)
        .arg("--preload")
        .arg(root.join(LIBRARIES).join("libnouveau_noop_drm_shim.so"))
        .arg(env::current_exe()?)
        .args(["bench", "nak", "--this-build", "--runs", &runs.to_string(), "--as-driver"])
        .args(files)
        .env("VK_DRIVER_FILES", driver)
        .env("VK_LOADER_LAYERS_DISABLE", "*")
        .env("NOUVEAU_CHIPSET", chipset)
        .env("NVK_I_WANT_A_BROKEN_VULKAN_DRIVER", "1")
        .env("MESA_SHADER_CACHE_DISABLE", "true")
        .stderr(Stdio::inherit())
        .output()?;
    let text = String::from_utf8(output.stdout)?;
    let (version, rows) = text.split_once('\n').context("NVK did not start")?;
    let rows: Vec<Figures> = rows.lines().map(serde_json::from_str).collect::<Result<_, _>>()?;
    ensure!(rows.len() == files.len(), "NVK stopped at {}", files[rows.len()].display());
    Ok((version.into(), rows))
}

/// What the new process does.
pub fn serve(runs: u32, files: &[String]) -> Result<()> {
    let compiler = DriverCompiler::open(&mesa().join(LIBRARIES).join("libvulkan.so.1"))?;
    println!("{}", compiler.version());
    for file in files {
        let found = compiler.measure(&fs::read(file)?, runs, cpu_time).context(file.clone())?;
        let count = |name| found.counts.get(name).copied().with_context(|| format!("no `{name}`"));
        let figures = Figures {
            compile_us: found.time.as_micros() as u64,
            instructions: count("Instruction count")?,
            gprs: count("Number of GPRs")?,
            spills: count("Spills to memory")? + count("Fills from memory")?,
            local_bytes: count("SLM size")?,
        };
        println!("{}", serde_json::to_string(&figures)?);
    }
    Ok(())
}
