//! Tells the simulator what a driver would know about compiled code.

use sassafras::Compiled;
use sassafras_ir::{Interpolation, Shader, Stage};
use sassafras_select::{fragment_output_registers, vertex_output_address};
use sassafras_sim::{self as sim, Fault, Options, Program, Run};
use sassafras_workload::Workload;

/// Runs the encoded bytes of a shader of any stage on the simulator.
pub fn simulate(compiled: &Compiled, workload: &Workload, options: &Options) -> Result<Run, Fault> {
    let (launch, stats) = (compiled.launch(), compiled.stats());
    let data: Vec<u8> =
        launch.shader.constant_data.iter().flat_map(|word| word.to_le_bytes()).collect();
    let program = Program {
        shared_bytes: stats.shared_bytes,
        local_bytes: stats.local_bytes,
        param_offset: launch.abi.params.into(),
        constants: vec![(launch.abi.data_bank, &data)],
        first_uniform_bank: launch.abi.first_uniform_bank,
        ..Program::new(compiled.sm(), compiled.code(), stats.gprs, stage(launch.shader))
    };
    sim::run(&program, workload, options)
}

fn stage(shader: &Shader) -> sim::Stage {
    match shader.stage {
        Stage::Compute { workgroup } => sim::Stage::Compute { workgroup },
        Stage::Vertex => {
            let outputs = shader.outputs.iter();
            let outputs = outputs.map(|out| (vertex_output_address(out) as u16, out.components));
            sim::Stage::Vertex { outputs: outputs.collect() }
        }
        Stage::Fragment => sim::Stage::Fragment {
            inputs: interpolations(shader),
            outputs: fragment_output_registers(&shader.outputs).flatten().collect(),
        },
        other => unreachable!("the compiler has no {other:?} stage"),
    }
}

fn interpolations(shader: &Shader) -> Vec<sim::Interpolation> {
    let locations = shader.inputs.iter().map(|input| usize::from(input.location) + 1).max();
    let mut modes = vec![sim::Interpolation::Flat; locations.unwrap_or(0)];
    for input in &shader.inputs {
        modes[usize::from(input.location)] = match input.interpolation {
            Interpolation::Perspective => sim::Interpolation::Perspective,
            Interpolation::Linear => sim::Interpolation::Linear,
            _ => sim::Interpolation::Flat,
        };
    }
    modes
}
