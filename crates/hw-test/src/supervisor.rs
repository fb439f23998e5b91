//! Gets a verdict on every case, from as many workers as that takes.

use std::collections::BTreeMap;
use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::time::Duration;
use std::{env, thread};

use anyhow::{Context, Result, bail, ensure};

use crate::data::Data;
use crate::verdict::{Kind, Verdict, save};
use crate::{Args, DeviceKind, cases, race};

/// A worker notices a kernel that hangs by itself. One that is silent this long is stuck in the driver.
const SILENCE_LIMIT: Duration = Duration::from_secs(120);
/// Cases between two lines of progress.
const PROGRESS_STEP: usize = 500;

pub fn run(args: &Args) -> Result<()> {
    let (mut worker, mut tally) = (None, BTreeMap::<Kind, usize>::new());
    let (data, mut ratios) = (Data::read(args.data.as_deref())?, Vec::new());
    for (position, case) in cases::all(args, &data).enumerate() {
        let current = worker.take().map_or_else(|| Worker::start(position), Ok)?;
        let verdict = match current.next_verdict() {
            Ok(verdict) => verdict,
            Err(verdict) => save(&args.out, case, &verdict, Vec::new()).map(|()| verdict)?,
        };
        match verdict.kind {
            Kind::NoDevice => bail!("{case}: {}", verdict.detail),
            Kind::Faulted | Kind::Hung | Kind::Crashed => drop(current),
            _ => worker = Some(current),
        }
        ratios.extend(verdict.ratio);
        if verdict.kind != Kind::Right || verdict.ratio.is_some() && args.device == DeviceKind::Gpu
        {
            println!("{case}: {}: {}", verdict.kind.describe(), verdict.detail);
        }
        *tally.entry(verdict.kind).or_default() += 1;
        if (position + 1) % PROGRESS_STEP == 0 {
            println!("so far: {}", summary(&tally));
        }
    }
    match args.device {
        _ if ratios.is_empty() => {}
        DeviceKind::Gpu => println!("time over ptxas's: {}", race::summary(&ratios)),
        DeviceKind::Sim => {
            println!("{} samples also ran as ptxas's code; only a GPU's times count", ratios.len())
        }
    }
    println!("in all: {}", summary(&tally));
    let all_right = tally.keys().all(|&kind| kind == Kind::Right);
    ensure!(all_right, "the kernels that went wrong are saved in {}", args.out.display());
    Ok(())
}

fn summary(tally: &BTreeMap<Kind, usize>) -> String {
    let counts = tally.iter().map(|(kind, count)| format!("{count} {}", kind.describe()));
    counts.collect::<Vec<_>>().join(", ")
}

struct Worker {
    process: Child,
    lines: Receiver<String>,
}

impl Worker {
    fn start(position: usize) -> Result<Self> {
        let mut process = Command::new(env::current_exe()?)
            .args(env::args_os().skip(1))
            .arg(format!("--work-from={position}"))
            .stdout(Stdio::piped())
            .spawn()
            .context("cannot start a worker")?;
        let output = BufReader::new(process.stdout.take().expect("the output is piped"));
        let (sender, lines) = mpsc::channel();
        thread::spawn(move || {
            output.lines().map_while(Result::ok).try_for_each(|line| sender.send(line))
        });
        Ok(Self { process, lines })
    }

    /// The worker's verdict on its next case, or else ours on why it gave none.
    fn next_verdict(&self) -> Result<Verdict, Verdict> {
        match self.lines.recv_timeout(SILENCE_LIMIT) {
            Ok(line) => serde_json::from_str(&line).map_err(|_| Kind::Crashed.because(line)),
            Err(RecvTimeoutError::Timeout) => Err(Kind::Hung.because("the worker fell silent")),
            Err(RecvTimeoutError::Disconnected) => Err(Kind::Crashed.because("it gave no verdict")),
        }
    }
}

impl Drop for Worker {
    /// Ending the process is what takes a kernel that hangs off the GPU.
    fn drop(&mut self) {
        if let Err(error) = self.process.kill().and_then(|()| self.process.wait()) {
            eprintln!("warning: cannot end a worker: {error}");
        }
    }
}
