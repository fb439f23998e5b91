//! Runs NAK, the compiler in Mesa's NVK driver, with no GPU, and keeps what it makes.
//!
//! Mesa's no-op DRM shim stands in for the kernel. Debian's build needs Debian's C library, so xtask
//! starts itself again under that. The new process leaves a record of each shader beside Mesa, under
//! the hash of the SPIR-V.

use std::collections::BTreeMap;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use anyhow::{Context, Result, bail, ensure};
use sassafras_conformance::DriverCompiler;
use sassafras_isa::Opcode;
use sassafras_sm::Sm;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};
use tempfile::NamedTempFile;

use super::figures::{Binary, decode_words, fixed_local_address};
use super::{Budget, Setting, cpu_time, peak_kib};
use crate::tools::debian::{self, Apt, LIBRARIES};
use crate::tools::{self, build_once};

const PACKAGES: [&str; 3] = ["mesa-vulkan-drivers", "mesa-drm-shim", "libvulkan1"];

#[derive(Clone, Copy)]
pub struct Nak(pub Setting);

/// What NAK made of one shader.
#[derive(Serialize, Deserialize)]
pub struct Record {
    compile_us: u64,
    /// The peak memory of the process, if it compiled no other shader before.
    pub peak_kib: Option<u64>,
    counts: BTreeMap<String, u64>,
    /// It follows the line of JSON that holds the rest.
    #[serde(skip)]
    code: Vec<u8>,
}

impl Record {
    /// One of the driver's statistics.
    fn count(&self, name: &str) -> Result<u32> {
        Ok((*self.counts.get(name).with_context(|| format!("NVK gives no `{name}`"))?)
            .try_into()?)
    }

    fn binary(&self, shared_bytes: u32, array_bytes: u32) -> Result<Binary> {
        let (code, compile_us) = (self.code.clone(), self.compile_us);
        let gprs = self.count("Number of GPRs")?;
        Ok(Binary { code, gprs, shared_bytes, array_bytes, compile_us })
    }

    /// The local memory below the slots, whose accesses have the highest fixed addresses.
    fn array_bytes(&self, sm: Sm) -> Result<u32> {
        let spills = self.count("Spills to memory")? + self.count("Fills from memory")?;
        if spills == 0 {
            return self.count("SLM size");
        }
        let code = self.binary(0, 0)?.instructions(sm)?;
        let mut addresses: Vec<u32> = code.iter().filter_map(fixed_local_address).collect();
        addresses.sort_unstable();
        let lowest = addresses.get(addresses.len().saturating_sub(spills as usize));
        lowest.copied().context("NVK counts spills that are not in the code")
    }
}

fn mesa() -> PathBuf {
    tools::folder().join("debian-mesa")
}

/// The driver's name and version.
pub fn version() -> Result<String> {
    fs::read_to_string(mesa().join("version")).context("NAK has not run")
}

impl Nak {
    /// NAK with no bound on registers.
    fn free(self) -> Self {
        Self(Setting { budget: Budget::Free, ..self.0 })
    }

    fn record_path(self, spirv: &[u8]) -> PathBuf {
        let Setting { sm, budget } = self.0;
        mesa().join(format!("records/{sm}-{budget:?}/{:.32x}", Sha256::digest(spirv)))
    }

    /// What the last run made of a shader.
    pub fn record(self, spirv: &[u8]) -> Result<Record> {
        let bytes = fs::read(self.record_path(spirv)).context("NAK has not compiled it")?;
        let line = bytes.iter().position(|&byte| byte == b'\n').context("a broken record")?;
        Ok(Record { code: bytes[line + 1..].into(), ..serde_json::from_slice(&bytes[..line])? })
    }

    /// What the last run made of a shader that declares `shared_bytes`.
    pub fn binary(self, spirv: &[u8], shared_bytes: u32) -> Result<Binary> {
        let array_bytes = self.free().record(spirv)?.array_bytes(self.0.sm)?;
        self.record(spirv)?.binary(shared_bytes, array_bytes)
    }

    /// Compiles the files that have no record yet.
    pub fn compile_new(self, files: &[&Path]) -> Result<()> {
        let is_new = |file: &&Path| !fs::read(file).is_ok_and(|it| self.record_path(&it).exists());
        self.compile(1, &files.iter().copied().filter(is_new).collect::<Vec<_>>())
    }

    /// Compiles the files in one new process.
    pub fn compile(self, runs: u32, files: &[&Path]) -> Result<()> {
        if files.is_empty() {
            return Ok(());
        }
        let Setting { sm, budget } = self.0;
        if budget == Budget::Tight {
            self.free().compile_new(files)?;
        }
        eprintln!("NAK compiles {} shaders for {sm}, {budget:?}", files.len());
        let status = self.0.child(&mut self.process()?, "nak", runs).args(files).status()?;
        ensure!(status.success(), "NVK stopped ({status})");
        Ok(())
    }

    /// A command that starts xtask with NVK as its only Vulkan driver.
    fn process(self) -> Result<Command> {
        let chipset = match self.0.sm {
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
        let mut command = debian::linker(&root);
        command
            .arg("--preload")
            .arg(root.join(LIBRARIES).join("libnouveau_noop_drm_shim.so"))
            .arg(env::current_exe()?)
            .env("VK_DRIVER_FILES", driver)
            .env("VK_LOADER_LAYERS_DISABLE", "*")
            .env("NOUVEAU_CHIPSET", chipset)
            .env("NVK_I_WANT_A_BROKEN_VULKAN_DRIVER", "1")
            .env("MESA_SHADER_CACHE_DISABLE", "true")
            .env_remove("NAK_DEBUG")
            .envs((self.0.budget == Budget::Tight).then_some(("NAK_DEBUG", "spill")));
        Ok(command)
    }

    /// What the new process does.
    pub fn serve(self, runs: u32, files: &[String]) -> Result<()> {
        let compiler = DriverCompiler::open(&mesa().join(LIBRARIES).join("libvulkan.so.1"))?;
        fs::write(mesa().join("version"), compiler.version())?;
        for (index, file) in files.iter().enumerate() {
            let spirv = fs::read(file)?;
            let found = compiler.measure(&spirv, runs, cpu_time).context(file.clone())?;
            let record = Record {
                compile_us: found.time.as_micros() as u64,
                peak_kib: (index == 0).then(peak_kib).transpose()?,
                counts: found.counts,
                code: Vec::new(),
            };
            let code = code_in(&found.cache, record.count("Code size")?, self.0.sm);
            let code = code.with_context(|| format!("no code for {file} in the pipeline cache"))?;
            let path = self.record_path(&spirv);
            let folder = path.parent().expect("a record is in a folder");
            fs::create_dir_all(folder)?;
            let mut staged = NamedTempFile::new_in(folder)?;
            staged.write_all(&[&serde_json::to_vec(&record)?, &b"\n"[..], code].concat())?;
            staged.persist(&path)?;
        }
        Ok(())
    }
}

/// The code in a pipeline cache. NVK stores two sizes, of the code and of its constants, and then both.
fn code_in(cache: &[u8], bytes: u32, sm: Sm) -> Option<&[u8]> {
    let is_program = |code: &[u8]| {
        decode_words(sm, code).is_ok_and(|code| code.iter().any(|it| it.opcode == Opcode::Exit))
    };
    // The same four bytes also stand among the statistics, and may stand in the code.
    (0..cache.len()).step_by(4).find_map(|at| {
        let code = cache[at..].strip_prefix(&bytes.to_le_bytes())?.get(4..4 + bytes as usize)?;
        is_program(code).then_some(code)
    })
}
