//! Submission, fences, semaphores, events and queries.

use std::ffi::c_void;
use std::sync::Arc;
use std::time::Duration;

use ash::vk;

use super::commands::record;
use super::entry::{Entry, entry};
use super::handle::{all, create, destroy, get, optional};
use super::pointer::{find, slice};
use crate::command::Command;
use crate::error::{Result, misuse, unsupported};
use crate::sync::{Counter, Monitor, QueryPool, Semaphore};

/// How long asking for a fence's status waits. llama.cpp asks in a tight loop, and would otherwise take
/// a core from the simulator.
const POLL: Duration = Duration::from_micros(200);

pub fn queue() -> Vec<Entry> {
    // SAFETY: valid usage.
    unsafe {
        vec![
            entry!(PFN_vkQueueSubmit, |queue, count, batches, fence| {
                let mut commands = Vec::new();
                slice(count, batches)
                    .iter()
                    .try_for_each(|batch| add_batch(&mut commands, batch))?;
                commands.extend(optional(fence).map(|fence| Command::Set(fence.clone(), 1)));
                get(queue).submit(commands)
            }),
            entry!(PFN_vkQueueWaitIdle, |queue| get(queue).wait_idle()),
            entry!(PFN_vkDeviceWaitIdle, |device| get(device).queue.wait_idle()),
            entry!(PFN_vkQueueBindSparse, |_, _, _, _| Result::Err(unsupported(
                "nothing is sparse"
            ))),
        ]
    }
}

pub fn primitives() -> Vec<Entry> {
    // SAFETY: valid usage.
    unsafe {
        vec![
            entry!(PFN_vkCreateFence, |_, info, _, out| {
                create(
                    out,
                    Counter::new((*info).flags.contains(vk::FenceCreateFlags::SIGNALED).into()),
                )
            }),
            entry!(PFN_vkDestroyFence, |_, fence, _| destroy(fence)),
            entry!(PFN_vkResetFences, |device, count, fences| {
                all(count, fences).for_each(|fence| get(device).monitor.set(fence, 0));
            }),
            entry!(PFN_vkGetFenceStatus, |device, fence| {
                let status = get(device).monitor.wait(POLL, || get(fence).get() != 0);
                status.map_err(
                    |it| if it == vk::Result::TIMEOUT { vk::Result::NOT_READY } else { it },
                )
            }),
            entry!(PFN_vkWaitForFences, |device, count, fences, wait_all, timeout| {
                let goals = all(count, fences).map(|fence| (fence, 1));
                wait(&get(device).monitor, goals, wait_all != 0, timeout)
            }),
            entry!(PFN_vkCreateSemaphore, |_, info, _, out| {
                let kind = find::<vk::SemaphoreTypeCreateInfo>((*info).p_next);
                let timeline = kind.filter(|it| it.semaphore_type == vk::SemaphoreType::TIMELINE);
                let counter = Counter::new(timeline.map_or(0, |it| it.initial_value)).into();
                create(out, Semaphore { is_timeline: timeline.is_some(), counter })
            }),
            entry!(PFN_vkDestroySemaphore, |_, semaphore, _| destroy(semaphore)),
            entry!(PFN_vkGetSemaphoreCounterValue, |device, semaphore, out| {
                out.write(get(semaphore).counter.get());
                get(device).monitor.check()
            }),
            entry!(PFN_vkSignalSemaphore, |device, info| {
                get(device).monitor.set(&get((*info).semaphore).counter, (*info).value);
            }),
            entry!(PFN_vkWaitSemaphores, |device, info, timeout| {
                let (count, wait_any) = ((*info).semaphore_count, vk::SemaphoreWaitFlags::ANY);
                let counters = all(count, (*info).p_semaphores).map(|it| &it.counter);
                let goals = counters.zip(slice(count, (*info).p_values).iter().copied());
                wait(&get(device).monitor, goals, !(*info).flags.contains(wait_any), timeout)
            }),
            entry!(PFN_vkCreateEvent, |_, _, _, out| create(out, Counter::new(0))),
            entry!(PFN_vkDestroyEvent, |_, event, _| destroy(event)),
            entry!(PFN_vkSetEvent, |device, event| get(device).monitor.set(get(event), 1)),
            entry!(PFN_vkResetEvent, |device, event| get(device).monitor.set(get(event), 0)),
            entry!(PFN_vkGetEventStatus, |device, event| {
                get(device).monitor.check()?;
                Result::Err(if get(event).get() == 0 {
                    vk::Result::EVENT_RESET
                } else {
                    vk::Result::EVENT_SET
                })
            }),
        ]
    }
}

pub fn queries() -> Vec<Entry> {
    // SAFETY: valid usage.
    unsafe {
        vec![
            entry!(PFN_vkCreateQueryPool, |_, info, _, out| match (*info).query_type {
                vk::QueryType::TIMESTAMP => create(out, QueryPool::new((*info).query_count)),
                other => Err(unsupported(format_args!("there are no queries of type {other:?}"))),
            }),
            entry!(PFN_vkDestroyQueryPool, |_, pool, _| destroy(pool)),
            entry!(PFN_vkResetQueryPool, |device, pool, first, count| {
                get(pool).set(&get(device).monitor, &(first..first + count), 0)
            }),
            entry!(
                PFN_vkGetQueryPoolResults,
                |device, pool, first, count, size, out, stride, flags| {
                    let (monitor, range) = (&get(device).monitor, first..first + count);
                    let write =
                        |offset, bytes: &[u8]| write_result(out, size, offset as usize, bytes);
                    let is_ready = get(pool).results(monitor, &range, stride, flags, write)?;
                    if is_ready { Ok(()) } else { monitor.check().and(Err(vk::Result::NOT_READY)) }
                }
            ),
            entry!(PFN_vkCmdResetQueryPool, |buffer, pool, first, count| {
                record(buffer, |it| {
                    it.push(Command::ResetQueries(get(pool).clone(), first..first + count))
                });
            }),
            entry!(PFN_vkCmdWriteTimestamp, |buffer, _, pool, query| {
                record(buffer, |it| it.push(Command::Timestamp(get(pool).clone(), query)));
            }),
            entry!(
                PFN_vkCmdCopyQueryPoolResults,
                |buffer, pool, first, count, to, offset, stride, flags| {
                    record(buffer, |it| {
                        let (pool, to) = (get(pool).clone(), get(to).part(offset, vk::WHOLE_SIZE)?);
                        it.push(Command::CopyQueries {
                            pool,
                            range: first..first + count,
                            to,
                            stride,
                            flags,
                        })
                    });
                }
            ),
        ]
    }
}

unsafe fn add_batch(commands: &mut Vec<Command>, batch: &vk::SubmitInfo) -> Result {
    // SAFETY: valid usage.
    unsafe {
        let values =
            find::<vk::TimelineSemaphoreSubmitInfo>(batch.p_next).copied().unwrap_or_default();
        let waits = slice(values.wait_semaphore_value_count, values.p_wait_semaphore_values);
        let signals = slice(values.signal_semaphore_value_count, values.p_signal_semaphore_values);
        for (index, semaphore) in
            all(batch.wait_semaphore_count, batch.p_wait_semaphores).enumerate()
        {
            commands
                .push(Command::Wait(semaphore.counter.clone(), semaphore.goal(waits.get(index))?));
            commands.extend(
                (!semaphore.is_timeline).then(|| Command::Set(semaphore.counter.clone(), 0)),
            );
        }
        for buffer in all(batch.command_buffer_count, batch.p_command_buffers) {
            commands.push(buffer.lock().call()?);
        }
        for (index, semaphore) in
            all(batch.signal_semaphore_count, batch.p_signal_semaphores).enumerate()
        {
            commands
                .push(Command::Set(semaphore.counter.clone(), semaphore.goal(signals.get(index))?));
        }
    }
    Ok(())
}

/// Waits until all of the counters have reached their goals, or any has.
fn wait<'a>(
    monitor: &Monitor,
    goals: impl Iterator<Item = (&'a Arc<Counter>, u64)> + Clone,
    wait_all: bool,
    nanoseconds: u64,
) -> Result {
    monitor.wait(Duration::from_nanos(nanoseconds), || {
        let mut reached = goals.clone().map(|(counter, goal)| counter.get() >= goal);
        if wait_all { reached.all(|it| it) } else { reached.any(|it| it) }
    })
}

unsafe fn write_result(out: *mut c_void, size: usize, offset: usize, bytes: &[u8]) -> Result {
    if offset + bytes.len() > size {
        return Err(misuse(format_args!("the results of queries do not fit {size} bytes")));
    }
    // SAFETY: `out` has `size` bytes.
    unsafe { out.add(offset).copy_from_nonoverlapping(bytes.as_ptr().cast(), bytes.len()) };
    Ok(())
}
