//! The cases that outside tools make, which `cargo xtask hw-test` leaves in a folder.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use sassafras::Sm;
use sassafras_conformance::PortableCase;
use sassafras_testkit::{Sample, samples};

/// All that the cases of a run refer to.
pub struct Data {
    pub samples: Vec<Sample>,
    pub spirv: Vec<PortableCase>,
    pub folder: Option<PathBuf>,
}

impl Data {
    pub fn read(folder: Option<&Path>) -> Result<Self> {
        let spirv = |path: PathBuf| {
            let parse = || anyhow::Ok(serde_json::from_slice(&fs::read(&path)?)?);
            parse().with_context(|| format!("cannot read {}", path.display()))
        };
        let spirv = folder.map(|folder| spirv(folder.join("spirv.json"))).transpose()?;
        let mut samples = samples();
        samples.retain(|sample| sample.shader.stage.threads().is_some());
        Ok(Self { samples, spirv: spirv.unwrap_or_default(), folder: folder.map(Into::into) })
    }
}

/// What ptxas made of a sample.
pub fn ptxas_cubin(folder: &Path, sample: &Sample, sm: Sm) -> Result<Vec<u8>> {
    let path = folder.join(format!("{}.sm{}.cubin", sample.name, sm.number()));
    fs::read(&path).with_context(|| format!("cannot read {}", path.display()))
}
