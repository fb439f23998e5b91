//! The work that a queue does. Each command is complete in itself, and ends before the next starts,
//! so barriers have nothing to do.

use std::ops::Range;
use std::sync::Arc;
use std::time::{Duration, Instant};

use ash::vk;
use sassafras_device::{self as backend, Dispatch};

use crate::error::{Result, explain};
use crate::memory::{Rows, Span};
use crate::pipeline::Pipeline;
use crate::root::Root;
use crate::sync::{Counter, Monitor, QueryPool};

/// For a GPU. The application cannot state one, and real work can take far longer than a test.
const GPU_TIMEOUT: Duration = Duration::from_secs(60);

pub enum Command {
    Dispatch {
        pipeline: Arc<Pipeline>,
        root: Root,
        grid: Grid,
    },
    Copy {
        from: Span,
        to: Span,
    },
    CopyRows {
        from: Rows,
        to: Rows,
        size: [u64; 3],
    },
    Write {
        to: Span,
        bytes: Vec<u8>,
    },
    Fill {
        to: Span,
        pattern: Vec<u8>,
    },
    /// Until the counter has at least this value.
    Wait(Arc<Counter>, u64),
    Set(Arc<Counter>, u64),
    Timestamp(Arc<QueryPool>, u32),
    ResetQueries(Arc<QueryPool>, Range<u32>),
    CopyQueries {
        pool: Arc<QueryPool>,
        range: Range<u32>,
        to: Span,
        stride: u64,
        flags: vk::QueryResultFlags,
    },
    /// Those of a command buffer.
    Call(Arc<[Command]>),
}

pub enum Grid {
    Direct([u32; 3]),
    /// Three words, which are read when the dispatch runs.
    Indirect(Span),
}

impl Grid {
    fn size(&self) -> Result<[u32; 3]> {
        let mut words = [[0; 4]; 3];
        match self {
            Self::Direct(size) => return Ok(*size),
            Self::Indirect(span) => span.read(0, words.as_flattened_mut())?,
        }
        Ok(words.map(u32::from_le_bytes))
    }
}

/// The state of a queue's thread.
pub struct Executor {
    pub backend: Arc<backend::Device>,
    pub monitor: Arc<Monitor>,
    pub step_limit: Option<u64>,
    /// Timestamps count from here.
    pub epoch: Instant,
}

impl Executor {
    /// Any error loses the device.
    pub fn run(&self, commands: &[Command]) -> Result {
        commands.iter().try_for_each(|command| self.step(command))
    }

    fn step(&self, command: &Command) -> Result {
        let monitor = &self.monitor;
        match command {
            Command::Dispatch { pipeline, root, grid } => {
                self.dispatch(pipeline, root, grid.size()?)
            }
            Command::Copy { from, to } => from.copy_to(to),
            Command::CopyRows { from, to, size } => from.copy_to(to, *size),
            Command::Write { to, bytes } => to.write(0, bytes),
            Command::Fill { to, pattern } => to.fill(pattern),
            Command::Wait(counter, value) => {
                monitor.wait(Duration::MAX, || counter.get() >= *value)
            }
            Command::Set(counter, value) => {
                monitor.set(counter, *value);
                Ok(())
            }
            Command::Timestamp(pool, query) => {
                pool.set(monitor, &(*query..query + 1), self.epoch.elapsed().as_nanos() as u64 + 1)
            }
            Command::ResetQueries(pool, range) => pool.set(monitor, range, 0),
            Command::CopyQueries { pool, range, to, stride, flags } => {
                let write = |offset, bytes: &[u8]| to.write(offset, bytes);
                pool.results(monitor, range, *stride, *flags, write).map(drop)
            }
            Command::Call(commands) => self.run(commands),
        }
    }

    fn dispatch(&self, pipeline: &Pipeline, root: &Root, grid: [u32; 3]) -> Result {
        if grid.contains(&0) {
            return Ok(());
        }
        let root = root.clone().with_grid(grid);
        let dispatch = Dispatch::new(grid).params(root.bytes()).timeout(GPU_TIMEOUT);
        let dispatch = self.step_limit.into_iter().fold(dispatch, Dispatch::step_limit);
        self.backend.dispatch(&pipeline.kernel, &dispatch).map_err(|error| {
            let name = &pipeline.executable.name;
            explain(vk::Result::ERROR_DEVICE_LOST, format_args!("pipeline {name}: {error}"))
        })
    }
}
