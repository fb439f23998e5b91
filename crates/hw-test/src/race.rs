//! Times our code for a sample beside ptxas's.
//!
//! A sample's own grid is far too small to fill a GPU, so it is repeated along z, which no sample
//! reads. The copies race on their results, so those are judged in a run of the plain grid.

use std::time::Duration;

use sassafras_device::{Device, Error, Launch};
use sassafras_workload::{Work, Workload};

/// The least number of workgroups in a timed launch on a GPU.
const WORKGROUPS: u32 = 1 << 15;
/// The least time of so many launches counts. The first ones also move the memory and raise the clock.
const RUNS: u32 = 10;

/// On the simulator it is the host's time, which shows only that the timing works.
pub fn time(device: &Device, cubin: &[u8], workload: &Workload) -> Result<Duration, Error> {
    let (mut workload, mut runs) = (workload.clone(), 1);
    if let (Work::Grid([columns, rows, layers]), false) =
        (&mut workload.work, device.is_simulator())
    {
        (*layers, runs) = (WORKGROUPS.div_ceil(*columns * *rows), RUNS);
    }
    Ok(device.timed_launch(cubin, &Launch::from(workload), runs)?.1)
}

/// The geometric mean and the worst of each sample's time over ptxas's.
pub fn summary(ratios: &[f64]) -> String {
    let mean = (ratios.iter().map(|ratio| ratio.ln()).sum::<f64>() / ratios.len() as f64).exp();
    format!("geometric mean {mean:.3}, worst {:.3}", ratios.iter().copied().fold(0.0, f64::max))
}
