//! Runs a case through our compiler: on the simulator, or from the front end on the interpreter.

mod device;
mod graphics;
mod launch;

use std::fmt;

use anyhow::Result;
use clap::ValueEnum;
use sassafras::{Options, Shader, Sm, compile, spirv};
use sassafras_sim::Order;
use sassafras_workload::{Outcome, Workload, buffer_address};

use crate::inputs::{Inputs, Results};
use crate::layouts::{Style, driver_layout};
use crate::module::{Module, to_bytes};

/// One way to compile and run a shader.
#[derive(Clone, Copy)]
pub struct Setting {
    pub sm: Sm,
    pub style: Style,
    pub max_regs: Option<u32>,
    /// Picks the order in which the simulator runs lanes and warps.
    pub order: u64,
}

impl fmt::Display for Setting {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let style = self.style.to_possible_value().expect("every style has a name");
        let (sm, max_regs) = (self.sm.number(), self.max_regs.unwrap_or(0));
        write!(f, "--sm {sm} --layout {} --max-regs {max_regs}", style.get_name())
    }
}

/// A module that the front end has read, with its inputs laid out.
pub struct Ours<'a> {
    shader: Shader,
    workload: Workload,
    module: &'a Module,
    inputs: &'a Inputs<'a>,
    setting: &'a Setting,
}

impl<'a> Ours<'a> {
    /// `words` is `module`, or a form of it with the same interface.
    pub fn new(
        words: &[u32],
        module: &'a Module,
        inputs: &'a Inputs,
        robust: bool,
        setting: &'a Setting,
    ) -> Result<Self> {
        let mut options = spirv::Options::new().entry(&module.entry).robust_buffer_access(robust);
        for &(id, bits) in &module.specialization {
            options = options.specialize(id, bits);
        }
        if setting.style != Style::Default {
            options = options.layout(driver_layout(module, &module.resources()?, setting.style));
        }
        let shader = Shader::from_spirv(&to_bytes(words), &options)?;
        let workload = launch::workload(&shader, inputs, &buffer_address)?;
        Ok(Self { shader, workload, module, inputs, setting })
    }

    pub fn simulate(&self, skipped_pass: Option<&str>) -> Result<Results> {
        let Setting { sm, max_regs, order, .. } = *self.setting;
        let options = Options::new(sm).max_regs(max_regs).check(true);
        let compiled =
            compile(&self.shader, &skipped_pass.into_iter().fold(options, Options::skip_pass))?;
        let order =
            [Order::TakenFirst, Order::FallthroughFirst, Order::Seeded(order)][order as usize % 3];
        let options = sassafras_sim::Options { order, ..Default::default() };
        self.results(sassafras_cli::simulate(&compiled, &self.workload, &options)?.outcome)
    }

    pub fn interpret(&self) -> Result<Results> {
        self.results(sassafras_interp::run(self.shader.ir(), &self.workload)?)
    }

    fn results(&self, outcome: Outcome) -> Result<Results> {
        let Outcome { mut buffers, textures: images, outputs } = outcome;
        buffers.truncate(self.inputs.buffers.len());
        self.inputs.unlink(&mut buffers);
        let outputs = graphics::outputs(self.shader.ir(), self.module, self.inputs, outputs)?;
        Ok(Results { buffers, images, outputs })
    }
}
