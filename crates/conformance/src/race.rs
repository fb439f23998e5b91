//! Times one dispatch of a compute shader on lavapipe, and in both modes of the simulator.
//!
//! Both have robust buffer access, and neither is charged for compiling or for copying its inputs.

use std::fs;
use std::path::Path;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use sassafras::Sm;
use sassafras_device::Device;

use crate::Places;
use crate::compare::Comparison;
use crate::directives::Directives;
use crate::inputs::{Inputs, Results};
use crate::layouts::Style;
use crate::module::{Module, to_words};
use crate::ours::{Ours, Setting};
use crate::toolchain::Toolchain;
use crate::vulkan::Driver;

/// The least of each kind of time over several runs.
#[derive(Clone, Copy, Debug)]
pub struct Time {
    /// Over all threads.
    pub cpu: Duration,
    pub wall: Duration,
}

pub struct Race {
    pub lavapipe: Time,
    pub fast: Time,
    pub strict: Time,
}

pub struct Racer {
    toolchain: Toolchain,
    driver: Driver,
    setting: Setting,
    runs: u32,
    cpu_time: fn() -> Result<Duration>,
}

impl Racer {
    /// `cpu_time` reads the process's clock.
    pub fn new(
        places: &Places,
        sm: Sm,
        runs: u32,
        cpu_time: fn() -> Result<Duration>,
    ) -> Result<Self> {
        let (toolchain, driver) =
            (Toolchain::open(&places.shader_tools)?, Driver::open(&places.loader)?);
        let setting = Setting { sm, style: Style::Parameters, max_regs: None, order: 0 };
        Ok(Self { toolchain, driver, setting, runs, cpu_time })
    }

    /// The shader must not read what it writes. The two modes must give the same bytes, and if
    /// `agrees`, lavapipe's results.
    pub fn race(&self, spirv: &Path, directives: &str, agrees: bool) -> Result<Race> {
        let module = &Module::new(to_words(&fs::read(spirv)?), None)?;
        let directives = &Directives::new(directives);
        let inputs = &Inputs::new(module, directives)?;
        let (theirs, lavapipe) =
            self.driver.run_with("the shader", &self.toolchain, module, inputs, |submit| {
                // The first run compiles.
                submit().and_then(|()| self.time(submit))
            })?;
        let ours = Ours::new(&module.words, module, inputs, true, &self.setting)?;
        let cubin = ours.compile()?.cubin()?;
        let simulate = |checks: bool| -> Result<(Results, Time)> {
            let device = Device::simulator(self.setting.sm).checks(checks);
            let loaded = ours.load(&device, &cubin)?;
            let time = self.time(&|| loaded.dispatch())?;
            Ok((loaded.results()?, time))
        };
        let ((found, fast), (checked, strict)) = (simulate(false)?, simulate(true)?);
        ensure!(found.buffers == checked.buffers, "the two modes give different results");
        let comparison = Comparison { inputs, outputs: &[], directives };
        comparison.check(&found, if agrees { &theirs } else { &found }).context("the results")?;
        Ok(Race { lavapipe, fast, strict })
    }

    fn time(&self, work: &dyn Fn() -> Result<()>) -> Result<Time> {
        (0..self.runs).try_fold(Time { cpu: Duration::MAX, wall: Duration::MAX }, |least, _| {
            let (cpu, wall) = ((self.cpu_time)()?, Instant::now());
            work()?;
            let (wall, cpu) = (wall.elapsed(), (self.cpu_time)()? - cpu);
            Ok(Time { cpu: least.cpu.min(cpu), wall: least.wall.min(wall) })
        })
    }
}
