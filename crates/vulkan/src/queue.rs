//! The device's one queue: a thread that runs submissions in order.

use std::panic::{self, AssertUnwindSafe};
use std::sync::{Arc, mpsc};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use ash::vk;
use sassafras_device as backend;

use crate::command::{Command, Executor};
use crate::error::{Result, explain};
use crate::sync::{Counter, Monitor};

pub struct Queue {
    monitor: Arc<Monitor>,
    /// `None` only while it is dropped.
    thread: Option<(mpsc::Sender<Vec<Command>>, JoinHandle<()>)>,
}

impl Queue {
    pub fn start(
        backend: Arc<backend::Device>,
        monitor: Arc<Monitor>,
        step_limit: Option<u64>,
    ) -> Result<Self> {
        let executor =
            Executor { backend, monitor: monitor.clone(), step_limit, epoch: Instant::now() };
        let (sender, submissions) = mpsc::channel::<Vec<Command>>();
        let serve = move || {
            let run_all = || submissions.iter().try_for_each(|commands| executor.run(&commands));
            // However the work ends, no thread may go on waiting for it. The cause has been printed.
            let _ = panic::catch_unwind(AssertUnwindSafe(run_all));
            executor.monitor.lose();
        };
        let thread = thread::Builder::new().name("sassafras queue".into()).spawn(serve);
        let thread =
            thread.map_err(|error| explain(vk::Result::ERROR_INITIALIZATION_FAILED, error))?;
        Ok(Self { monitor, thread: Some((sender, thread)) })
    }

    pub fn submit(&self, commands: Vec<Command>) -> Result {
        self.monitor.check()?;
        let sent = self.thread.as_ref().and_then(|(sender, _)| sender.send(commands).ok());
        sent.ok_or(vk::Result::ERROR_DEVICE_LOST)
    }

    pub fn wait_idle(&self) -> Result {
        let done = Arc::<Counter>::default();
        self.submit(vec![Command::Set(done.clone(), 1)])?;
        self.monitor.wait(Duration::MAX, || done.get() == 1)
    }
}

impl Drop for Queue {
    fn drop(&mut self) {
        // A submission may still wait for something that will now never come.
        self.monitor.lose();
        if let Some((sender, thread)) = self.thread.take() {
            drop(sender);
            let _ = thread.join();
        }
    }
}
