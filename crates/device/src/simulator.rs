//! Runs a kernel on the simulator.

use sassafras_cubin::Kernel;
use sassafras_sim::{FaultKind, Options, Program, Stage};
use sassafras_sm::Sm;

use crate::launch::Job;
use crate::{Error, ErrorKind};

/// A cubin's kernel as the simulator takes it.
pub fn program(kernel: &Kernel, workgroup: [u32; 3]) -> Program<'_> {
    Program {
        shared_bytes: kernel.shared_bytes,
        local_bytes: kernel.local_bytes,
        constants: kernel.constants.iter().map(|(&bank, bytes)| (bank, &**bytes)).collect(),
        ..Program::new(kernel.sm, &kernel.code, kernel.gprs, Stage::Compute { workgroup })
    }
}

pub(crate) fn run(sm: Sm, job: &Job) -> Result<Vec<Vec<u8>>, Error> {
    if job.kernel.sm != sm {
        return Err(ErrorKind::Refused.because(format!("it is for {}, not {sm}", job.kernel.sm)));
    }
    let program = program(&job.kernel, job.workgroup);
    match sassafras_sim::run(&program, job.workload, &Options::default()) {
        Ok(run) => Ok(run.outcome.buffers),
        Err(fault) => Err(match fault.kind {
            FaultKind::Launch => ErrorKind::Refused.because(fault),
            FaultKind::Hang | FaultKind::Deadlock => ErrorKind::Hang.because(fault),
            _ => ErrorKind::Fault.because(fault),
        }),
    }
}
