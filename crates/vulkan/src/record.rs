//! Command buffers. Bound state exists only while recording: each dispatch takes a copy of it.

use std::mem;
use std::sync::Arc;

use ash::vk;

use crate::command::{Command, Grid};
use crate::descriptor::{BoundSet, Set};
use crate::error::{Result, misuse};
use crate::memory::Storage;
use crate::pipeline::Pipeline;
use crate::root::{MAX_SETS, PUSH_CONSTANT_BYTES, Root};

#[derive(Default)]
pub struct Recorder {
    commands: Vec<Command>,
    /// Set by [`Self::end`].
    finished: Option<Arc<[Command]>>,
    /// Recording functions return nothing, so the first failure waits for [`Self::end`].
    failure: Option<vk::Result>,
    pipeline: Option<Arc<Pipeline>>,
    sets: [BoundSet; MAX_SETS as usize],
    push_constants: Vec<u8>,
}

impl Recorder {
    pub fn record(&mut self, action: impl FnOnce(&mut Self) -> Result) {
        if self.failure.is_none() {
            // If the action panics, this stays.
            self.failure = Some(vk::Result::ERROR_UNKNOWN);
            self.failure = action(self).err();
        }
    }

    pub fn end(&mut self) -> Result {
        let Self { commands, failure, .. } = mem::take(self);
        failure.map_or(Ok(()), Err)?;
        self.finished = Some(commands.into());
        Ok(())
    }

    /// The command that runs all that was recorded.
    pub fn call(&self) -> Result<Command> {
        let commands = self.finished.clone().map(Command::Call);
        commands
            .ok_or_else(|| misuse("a command buffer is run before its recording has ended well"))
    }

    pub fn push(&mut self, command: Command) -> Result {
        self.commands.push(command);
        Ok(())
    }

    pub fn bind_pipeline(&mut self, pipeline: &Arc<Pipeline>) -> Result {
        self.pipeline = Some(pipeline.clone());
        Ok(())
    }

    pub fn bind_sets<'a>(
        &mut self,
        first: u32,
        sets: impl Iterator<Item = &'a Set>,
        dynamic_offsets: &[u32],
    ) -> Result {
        let mut offsets = dynamic_offsets.iter().copied();
        for (index, set) in (first as usize..).zip(sets) {
            let Some(bound) = self.sets.get_mut(index) else {
                return Err(misuse(format_args!("at most {MAX_SETS} sets can be bound")));
            };
            *bound = set.bind(&mut offsets)?;
        }
        Ok(())
    }

    pub fn push_constants(&mut self, offset: u32, bytes: &[u8]) -> Result {
        self.push_constants.resize(PUSH_CONSTANT_BYTES as usize, 0);
        let Some(to) = self.push_constants.get_mut(offset as usize..offset as usize + bytes.len())
        else {
            return Err(misuse(format_args!("push constants end at byte {PUSH_CONSTANT_BYTES}")));
        };
        to.copy_from_slice(bytes);
        Ok(())
    }

    pub fn dispatch(&mut self, base: [u32; 3], grid: Grid) -> Result {
        let pipeline = self.pipeline.clone().ok_or_else(|| misuse("a dispatch has no pipeline"))?;
        let root = Root::new(&pipeline.layout, &self.push_constants, &self.sets).with_base(base);
        self.push(Command::Dispatch { pipeline, root, grid })
    }

    pub fn fill(&mut self, buffer: &Storage, offset: u64, bytes: u64, word: u32) -> Result {
        let span = buffer.part(offset, bytes)?;
        // `VK_WHOLE_SIZE` ends at the last whole word.
        let to = span.part(0, span.bytes() & !3)?;
        self.push(Command::Fill { to, pattern: word.to_le_bytes().into() })
    }
}
