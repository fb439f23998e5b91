//! Runs cases on the device, until they run out or one leaves the device unusable.

use anyhow::Result;
use sassafras::{Compiled, Shader, compile};
use sassafras_device::{Device, ErrorKind, Launch};
use sassafras_testkit::samples;
use sassafras_workload::{Outcome, Workload};

use crate::cases::{self, Case, Plant};
use crate::verdict::{Exhibit, Kind, Verdict, save};
use crate::{Args, DeviceKind};

pub fn run(args: &Args, position: usize) -> Result<()> {
    let opened = match args.device {
        DeviceKind::Gpu => Device::gpu(),
        DeviceKind::Sim => Ok(Device::simulator(args.sm)),
    };
    let device = match opened {
        Ok(device) => device,
        Err(error) => return report(&Kind::NoDevice.because(error)),
    };
    if position == 0 {
        eprintln!("running on {device:?}");
    }
    for case in cases::all(args, &samples()).skip(position) {
        let mut exhibits = Vec::new();
        let verdict = judge(case, &device, &mut exhibits)?;
        if !matches!(verdict.kind, Kind::Right | Kind::NoDevice) {
            save(&args.out, case, &verdict, exhibits)?;
        }
        report(&verdict)?;
        if matches!(verdict.kind, Kind::Faulted | Kind::Hung | Kind::NoDevice) {
            break;
        }
    }
    Ok(())
}

fn report(verdict: &Verdict) -> Result<()> {
    println!("{}", serde_json::to_string(verdict)?);
    Ok(())
}

fn judge(case: Case, device: &Device, exhibits: &mut Vec<Exhibit>) -> Result<Verdict> {
    assert!(!matches!(case, Case::Planted(Plant::Crash)), "this crash is planted");
    let (shader, workload) = case.program();
    let expected = case.expected(&shader, &workload)?;
    let built = Shader::from_ir(shader)
        .and_then(|shader| compile(&shader, &case.options(device.sm())))
        .and_then(|compiled| Ok((compiled.cubin()?, compiled)));
    let (cubin, compiled) = match built {
        Ok(built) => built,
        Err(error) => return Ok(Kind::NotCompiled.because(error)),
    };
    let verdict = match attempt(case, device, &cubin, &workload, &expected) {
        Ok(()) => return Ok(Kind::Right.because("")),
        Err((verdict, found)) => {
            exhibits.extend(
                buffers("found", found).chain(buffers("expected", expected.buffers.clone())),
            );
            verdict
        }
    };
    // If the simulator gets it right, its model of the hardware is wrong; if not, the compiler is.
    let on_simulator = attempt(case, &Device::simulator(device.sm()), &cubin, &workload, &expected);
    let on_simulator =
        on_simulator.map_or_else(|(verdict, _)| verdict.detail, |()| "right".to_owned());
    exhibits.extend(code(&compiled, cubin));
    exhibits.push(("simulator.txt".to_owned(), format!("{on_simulator}\n").into_bytes()));
    Ok(verdict)
}

/// Runs a cubin. A failure comes with the buffers that it left, if it ran to its end.
fn attempt(
    case: Case,
    device: &Device,
    cubin: &[u8],
    workload: &Workload,
    expected: &Outcome,
) -> Result<(), (Verdict, Vec<Vec<u8>>)> {
    let buffers = device.launch(cubin, &Launch::from(workload.clone())).map_err(|error| {
        let kind = match error.kind() {
            ErrorKind::Refused => Kind::Refused,
            ErrorKind::Fault => Kind::Faulted,
            ErrorKind::Hang => Kind::Hung,
            ErrorKind::Unavailable => Kind::NoDevice,
            _ => Kind::NotCompiled,
        };
        (kind.because(error), Vec::new())
    })?;
    let found = Outcome { buffers, ..Outcome::default() };
    case.compare(&found, expected)
        .map_err(|difference| (Kind::Wrong.because(difference), found.buffers))
}

fn buffers(prefix: &str, buffers: Vec<Vec<u8>>) -> impl Iterator<Item = Exhibit> {
    buffers.into_iter().enumerate().map(move |(at, bytes)| (format!("{prefix}-{at}.bin"), bytes))
}

fn code(compiled: &Compiled, cubin: Vec<u8>) -> [Exhibit; 2] {
    [
        ("kernel.sass".to_owned(), compiled.listing().into_bytes()),
        ("kernel.cubin".to_owned(), cubin),
    ]
}
