//! Compiles a shader, keeps what a driver needs of the result, and loads that on the device.

use std::fmt::Display;
use std::fs;
use std::io::{self, Write};
use std::path::Path;

use ash::vk;
use sassafras::interface::Stage;
use sassafras::{Compiled, Options, Shader, spirv};
use sassafras_device::{self as backend, Kernel};
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};
use tempfile::NamedTempFile;

use crate::error::{Result, explain, from_backend};

pub type Key = [u8; 32];

/// All that the compiler is given. Nothing else can change the result.
pub struct Request<'a> {
    pub module: &'a [u8],
    pub reading: spirv::Options,
    pub options: Options,
    pub as_cubin: bool,
    pub with_listing: bool,
}

/// Plain data, which can go through a pipeline cache.
#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub struct Executable {
    /// The entry point and the start of the key, as messages and dumped files have it.
    pub name: String,
    code: Code,
    /// In the order of [`STATISTICS`].
    pub statistics: Vec<u64>,
    pub listing: Option<String>,
    specialization: Vec<(u32, u64)>,
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
enum Code {
    Raw {
        instructions: Vec<u8>,
        gprs: u32,
        workgroup: [u32; 3],
        shared_bytes: u32,
        local_bytes: u32,
        /// A bank, and its words.
        constants: Option<(u8, Vec<u32>)>,
    },
    Cubin(Vec<u8>),
}

pub struct Statistic {
    pub name: &'static str,
    pub description: &'static str,
    value: fn(&Compiled) -> u64,
}

/// A figure that NVK has too has NVK's name, so that one tool reads both drivers.
#[rustfmt::skip]
pub const STATISTICS: &[Statistic] = &[
    Statistic { name: "Instruction count", description: "Instructions, without padding", value: |it| it.stats().instructions.into() },
    Statistic { name: "Static cycle count", description: "Estimated cycles of one warp alone", value: |it| it.stats().cycles },
    Statistic { name: "Max warps/SM", description: "Warps that an SM can keep resident", value: |it| it.stats().warps_per_sm.into() },
    Statistic { name: "Spills to memory", description: "Instructions that store to spill slots", value: |it| it.stats().spill_stores.into() },
    Statistic { name: "Fills from memory", description: "Instructions that load from spill slots", value: |it| it.stats().spill_loads.into() },
    Statistic { name: "Copies", description: "Moves between registers of any files", value: |it| it.stats().copies.into() },
    Statistic { name: "Code size", description: "Bytes of code, with padding", value: |it| it.code().len() as u64 },
    Statistic { name: "Number of GPRs", description: "General registers of each thread", value: |it| it.stats().gprs.into() },
    Statistic { name: "SLM size", description: "Bytes of local memory of each thread", value: |it| it.stats().local_bytes.into() },
    Statistic { name: "Shared memory size", description: "Bytes of shared memory of each workgroup", value: |it| it.stats().shared_bytes.into() },
];

impl Request<'_> {
    /// The options print every field, so one that the compiler gains is in the key without a change here.
    pub fn key(&self) -> Key {
        let Self { module, reading, options, as_cubin, with_listing } = self;
        let settings = format!("{:?}", (module.len(), reading, options, as_cubin, with_listing));
        Sha256::new().chain_update(settings).chain_update(module).finalize().into()
    }

    pub fn compile(&self, name: String) -> Result<Executable> {
        let refuse = |error: sassafras::Error| fail(format_args!("cannot compile {name}"), error);
        let shader = Shader::from_spirv(self.module, &self.reading).map_err(refuse)?;
        let compiled = sassafras::compile(&shader, &self.options).map_err(refuse)?;
        let code = if self.as_cubin {
            Code::Cubin(compiled.cubin().map_err(refuse)?)
        } else {
            Code::raw(&compiled)
        };
        Ok(Executable {
            name,
            code,
            statistics: STATISTICS.iter().map(|statistic| (statistic.value)(&compiled)).collect(),
            listing: self.with_listing.then(|| compiled.listing()),
            specialization: shader
                .reflection()
                .map(|it| it.specialization.clone())
                .unwrap_or_default(),
        })
    }
}

impl Code {
    fn raw(compiled: &Compiled) -> Self {
        let interface = compiled.interface();
        let Stage::Compute { workgroup, shared_bytes, .. } = interface.stage else {
            unreachable!("the driver asks for the compute stage");
        };
        Self::Raw {
            instructions: compiled.code().to_vec(),
            gprs: interface.gprs,
            workgroup,
            shared_bytes,
            local_bytes: interface.local_bytes,
            constants: interface.constants.map(|table| (table.bank, table.words)),
        }
    }
}

impl Executable {
    pub fn load(&self, backend: &backend::Device) -> Result<Kernel> {
        let kernel = match &self.code {
            Code::Cubin(cubin) => backend.load_cubin(cubin),
            Code::Raw { instructions, gprs, workgroup, shared_bytes, local_bytes, constants } => {
                let code = backend::Code::new(instructions, *gprs, *workgroup);
                let code = code.shared_bytes(*shared_bytes).local_bytes(*local_bytes);
                backend.load(
                    &constants.iter().fold(code, |it, (bank, words)| it.constants(*bank, words)),
                )
            }
        };
        kernel.map_err(from_backend)
    }

    /// Writes the listing and the statistics.
    pub fn dump(&self, folder: &Path) -> Result {
        let names = STATISTICS.iter().map(|statistic| statistic.name.to_owned());
        let mut figures: serde_json::Map<_, _> =
            names.zip(self.statistics.iter().map(|&value| value.into())).collect();
        let constants = self.specialization.iter().map(|&(id, bits)| (id.to_string(), bits));
        figures.insert("Specialization".into(), constants.collect());
        let json = format!("{:#}\n", serde_json::Value::from(figures));
        dump(folder, &format!("{}.json", self.name), json.as_bytes())?;
        dump(
            folder,
            &format!("{}.sass", self.name),
            self.listing.as_deref().unwrap_or("").as_bytes(),
        )
    }
}

/// The file appears whole, even when several threads make the same pipeline.
pub fn dump(folder: &Path, name: &str, contents: &[u8]) -> Result {
    let path = folder.join(name);
    let write = || -> io::Result<()> {
        fs::create_dir_all(folder)?;
        let mut file = NamedTempFile::new_in(folder)?;
        file.write_all(contents)?;
        file.persist(&path)?;
        Ok(())
    };
    write().map_err(|error| {
        fail(format_args!("SASSAFRAS_DUMP: cannot write {}", path.display()), error)
    })
}

fn fail(what: impl Display, cause: impl Display) -> vk::Result {
    explain(vk::Result::ERROR_UNKNOWN, format_args!("{what}: {cause}"))
}
