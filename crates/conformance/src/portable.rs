//! Compute cases that can be taken to a machine with a GPU, which has neither glslang nor lavapipe.
//!
//! The interpreter stands in for lavapipe there. It shares the front end with the code under test,
//! which `cargo xtask lavapipe` judges on the same cases.

use std::path::Path;

use anyhow::Result;
use sassafras::{Compiled, Sm};
use sassafras_device::Device;
use serde::{Deserialize, Serialize};

use crate::cases;
use crate::compare::Comparison;
use crate::directives::Directives;
use crate::inputs::Inputs;
use crate::judge::read;
use crate::layouts::Style;
use crate::module::{Stage, to_bytes};
use crate::ours::{Ours, Setting};
use crate::toolchain::Toolchain;

/// A test of a feature, as SPIR-V.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct PortableCase {
    pub name: String,
    /// They give its inputs and tolerances.
    pub directives: String,
    words: Vec<u32>,
}

/// The tests of features that CUDA can run: those of the compute stage, with no images.
pub fn portable_cases(shader_tools: &Path) -> Result<Vec<PortableCase>> {
    let (toolchain, mut portable) = (Toolchain::open(shader_tools)?, Vec::new());
    for case in cases::features()? {
        let directives = Directives::new(&case.directives);
        let module = read(case.spirv(&toolchain, &directives)?, &directives)?;
        if module.stage == Stage::Compute && module.resources()?.iter().all(|it| it.image.is_none())
        {
            let (name, directives, words) = (case.name, case.directives, module.words);
            portable.push(PortableCase { name, directives, words });
        }
    }
    Ok(portable)
}

impl PortableCase {
    pub fn spirv(&self) -> Vec<u8> {
        to_bytes(&self.words)
    }

    /// Compiles it with its descriptor sets in memory, and its root table as the kernel's parameter.
    pub fn compile(&self, sm: Sm) -> Result<Compiled> {
        self.with(sm, |ours, _| ours.compile())
    }

    /// Runs the cubin of [`Self::compile`]. The inner error says how its results are wrong.
    pub fn run(&self, device: &Device, cubin: &[u8]) -> Result<Result<()>> {
        self.with(device.sm(), |ours, comparison| {
            let (expected, loaded) = (ours.interpret()?, ours.load(device, cubin)?);
            loaded.dispatch()?;
            Ok(comparison.check(&loaded.results()?, &expected).map(drop))
        })
    }

    fn with<T>(&self, sm: Sm, work: impl FnOnce(&Ours, &Comparison) -> Result<T>) -> Result<T> {
        let directives = &Directives::new(&self.directives);
        let module = &read(self.words.clone(), directives)?;
        let inputs = &Inputs::new(module, directives)?;
        let setting = Setting { sm, style: Style::Parameters, max_regs: None, order: 0 };
        let ours = Ours::new(&module.words, module, inputs, directives.has("robust"), &setting)?;
        work(&ours, &Comparison { inputs, outputs: &[], directives })
    }
}
