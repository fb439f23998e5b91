//! The environment variables, which are read when an instance is made.

use std::env;
use std::fmt::Display;
use std::path::PathBuf;
use std::str::FromStr;

use ash::vk;
use sassafras::Sm;
use sassafras_device as backend;

use crate::error::{Result, explain};

#[derive(Clone, Debug)]
pub struct Settings {
    pub target: Target,
    /// Of the simulator. A GPU has its own.
    pub sm: Option<Sm>,
    pub max_regs: Option<u32>,
    /// The compiler checks its own work.
    pub check: bool,
    /// The simulator checks stalls, scoreboards and unwritten registers.
    pub timing: bool,
    /// A workgroup that runs more instructions on the simulator has hung.
    pub step_limit: Option<u64>,
    /// The folder for each pipeline's module, listing and statistics.
    pub dump: Option<PathBuf>,
}

/// What runs the code, and in which form it gets it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Target {
    #[default]
    Simulator,
    /// The simulator, given exactly what a GPU would get.
    SimulatorWithCubins,
    Gpu,
}

impl Target {
    /// CUDA loads nothing else, and offers no images to such code.
    pub fn takes_cubins(self) -> bool {
        self != Self::Simulator
    }
}

impl FromStr for Target {
    type Err = &'static str;

    fn from_str(text: &str) -> std::result::Result<Self, Self::Err> {
        match text {
            "sim" => Ok(Self::Simulator),
            "sim-cubin" => Ok(Self::SimulatorWithCubins),
            "gpu" => Ok(Self::Gpu),
            _ => Err("use sim, sim-cubin or gpu"),
        }
    }
}

impl Settings {
    pub fn from_environment() -> Result<Self> {
        Ok(Self {
            target: variable("SASSAFRAS_DEVICE")?.unwrap_or_default(),
            sm: variable("SASSAFRAS_SM")?,
            max_regs: variable("SASSAFRAS_MAX_REGS")?,
            check: switch("SASSAFRAS_CHECK")?,
            timing: switch("SASSAFRAS_TIMING")?,
            step_limit: variable("SASSAFRAS_STEP_LIMIT")?,
            dump: env::var_os("SASSAFRAS_DUMP").filter(|path| !path.is_empty()).map(Into::into),
        })
    }

    pub fn open(&self) -> Result<backend::Device> {
        if self.target != Target::Gpu {
            return Ok(backend::Device::simulator(self.sm.unwrap_or_default()).checks(self.timing));
        }
        let gpu = backend::Device::gpu().map_err(|error| refuse("SASSAFRAS_DEVICE", error))?;
        match self.sm {
            Some(sm) if sm != gpu.sm() => {
                Err(refuse("SASSAFRAS_SM", format_args!("the GPU is {}, not {sm}", gpu.sm())))
            }
            _ => Ok(gpu),
        }
    }
}

/// An empty variable counts as none.
fn variable<T: FromStr<Err: Display>>(name: &str) -> Result<Option<T>> {
    let Some(value) = env::var_os(name).filter(|value| !value.is_empty()) else { return Ok(None) };
    let text = value.to_string_lossy();
    text.parse().map(Some).map_err(|error| refuse(&format!("{name}={text}"), error))
}

fn switch(name: &str) -> Result<bool> {
    match variable::<String>(name)?.as_deref() {
        None | Some("0") => Ok(false),
        Some("1") => Ok(true),
        Some(text) => Err(refuse(&format!("{name}={text}"), "use 0 or 1")),
    }
}

fn refuse(setting: &str, cause: impl Display) -> vk::Result {
    explain(vk::Result::ERROR_INITIALIZATION_FAILED, format_args!("{setting}: {cause}"))
}
