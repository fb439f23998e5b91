//! Runs cases on the device, until they run out or one leaves the device unusable.

use std::path::Path;

use anyhow::{Context, Result};
use sassafras::{Compiled, Shader, compile};
use sassafras_conformance::PortableCase;
use sassafras_device::{Device, Error, ErrorKind, Launch};
use sassafras_testkit::Sample;
use sassafras_workload::{Outcome, Workload};

use crate::cases::{self, Case, Launched, Plant};
use crate::data::{self, Data};
use crate::verdict::{Exhibit, Kind, Verdict, save};
use crate::{Args, DeviceKind, race};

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
    for case in cases::all(args, &Data::read(args.data.as_deref())?).skip(position) {
        let mut exhibits = Vec::new();
        let verdict = match case {
            Case::Launched(case) => judge(case, &device, &mut exhibits),
            Case::Spirv(case) => judge_spirv(case, &device, &mut exhibits),
            Case::Timed(sample, folder) => judge_time(sample, folder, &device),
        }?;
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

fn judge(case: Launched, device: &Device, exhibits: &mut Vec<Exhibit>) -> Result<Verdict> {
    assert!(!matches!(case, Launched::Planted(Plant::Crash)), "this crash is planted");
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
    let on_simulator = attempt(case, &Device::simulator(device.sm()), &cubin, &workload, &expected);
    let on_simulator =
        on_simulator.map_or_else(|(verdict, _)| verdict.detail, |()| "right".to_owned());
    exhibits.extend(code(&compiled, cubin, &on_simulator));
    Ok(verdict)
}

/// Runs a cubin. A failure comes with the buffers that it left, if it ran to its end.
fn attempt(
    case: Launched,
    device: &Device,
    cubin: &[u8],
    workload: &Workload,
    expected: &Outcome,
) -> Result<(), (Verdict, Vec<Vec<u8>>)> {
    let buffers = device.launch(cubin, &Launch::from(workload.clone()));
    let buffers = buffers.map_err(|error| (failure(&error), Vec::new()))?;
    let found = Outcome { buffers, ..Outcome::default() };
    case.compare(&found, expected)
        .map_err(|difference| (Kind::Wrong.because(difference), found.buffers))
}

fn failure(error: &Error) -> Verdict {
    let kind = match error.kind() {
        ErrorKind::Refused => Kind::Refused,
        ErrorKind::Fault => Kind::Faulted,
        ErrorKind::Hang => Kind::Hung,
        ErrorKind::Unavailable | ErrorKind::OutOfMemory => Kind::NoDevice,
        _ => Kind::NotCompiled,
    };
    kind.because(error)
}

fn judge_spirv(
    case: &PortableCase,
    device: &Device,
    exhibits: &mut Vec<Exhibit>,
) -> Result<Verdict> {
    let (cubin, compiled) = match case.compile(device.sm()).and_then(|it| Ok((it.cubin()?, it))) {
        Ok(built) => built,
        Err(error) => return Ok(Kind::NotCompiled.because(format!("{error:#}"))),
    };
    let attempt = |device: &Device| {
        anyhow::Ok(match case.run(device, &cubin) {
            Ok(Ok(())) => Kind::Right.because("right"),
            Ok(Err(difference)) => Kind::Wrong.because(format!("{difference:#}")),
            Err(error) => failure(&error.downcast().with_context(|| case.name.clone())?),
        })
    };
    let verdict = attempt(device)?;
    if verdict.kind != Kind::Right {
        let on_simulator = attempt(&Device::simulator(device.sm()))?.detail;
        exhibits.extend(code(&compiled, cubin, &on_simulator));
    }
    Ok(verdict)
}

/// Our own code's results have been judged as a sample.
fn judge_time(sample: &Sample, folder: &Path, device: &Device) -> Result<Verdict> {
    let (case, workload) = (Launched::Sample(sample, None), &sample.workload);
    let ours = compile(&Shader::from_ron(sample.text)?, &case.options(device.sm()))?.cubin()?;
    let theirs = data::ptxas_cubin(folder, sample, device.sm())?;
    if let Err((verdict, _)) = attempt(case, device, &theirs, workload, &sample.expected()) {
        return Ok(verdict.kind.because(format!("in ptxas's code: {}", verdict.detail)));
    }
    let time = |cubin| race::time(device, cubin, workload);
    Ok(match time(&ours).and_then(|ours| Ok((ours, time(&theirs)?))) {
        Ok((ours, theirs)) => {
            let ratio = ours.div_duration_f64(theirs);
            let detail = format!("{ours:.1?}, which is {ratio:.3} of ptxas's {theirs:.1?}");
            Verdict { ratio: Some(ratio), ..Kind::Right.because(detail) }
        }
        Err(error) => failure(&error),
    })
}

fn buffers(prefix: &str, buffers: Vec<Vec<u8>>) -> impl Iterator<Item = Exhibit> {
    buffers.into_iter().enumerate().map(move |(at, bytes)| (format!("{prefix}-{at}.bin"), bytes))
}

/// If the simulator gets it right, its model of the hardware is wrong; if not, the compiler is.
fn code(compiled: &Compiled, cubin: Vec<u8>, on_simulator: &str) -> [Exhibit; 3] {
    [
        ("simulator.txt".to_owned(), format!("{on_simulator}\n").into_bytes()),
        ("kernel.sass".to_owned(), compiled.listing().into_bytes()),
        ("kernel.cubin".to_owned(), cubin),
    ]
}
