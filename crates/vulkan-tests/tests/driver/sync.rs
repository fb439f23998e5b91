//! Fences, semaphores, events and timestamps.

use std::thread;

use ash::Device;
use ash::vk::{self, PipelineStageFlags as Stage, QueryResultFlags as Results};

use crate::gpu::Gpu;
use crate::objects::{Buffer, PATIENCE};

/// Time enough for work that is not blocked to end, in nanoseconds.
const MOMENT: u64 = 50_000_000;

impl Gpu {
    fn semaphore(&self, kind: vk::SemaphoreType, value: u64) -> vk::Semaphore {
        let mut kind =
            vk::SemaphoreTypeCreateInfo::default().semaphore_type(kind).initial_value(value);
        let info = vk::SemaphoreCreateInfo::default().push_next(&mut kind);
        self.own(unsafe { self.create_semaphore(&info, None) }, Device::destroy_semaphore)
    }

    fn signal(&self, semaphore: vk::Semaphore, value: u64) {
        unsafe {
            self.signal_semaphore(
                &vk::SemaphoreSignalInfo::default().semaphore(semaphore).value(value),
            )
        }
        .unwrap();
    }

    fn filling(&self, buffer: &Buffer, word: u32) -> vk::CommandBuffer {
        self.record(|commands| unsafe { self.cmd_fill_buffer(commands, buffer.raw, 0, 4, word) })
    }

    /// Submits between two semaphores, each with its value.
    fn between(
        &self,
        wait: (vk::Semaphore, u64),
        buffer: vk::CommandBuffer,
        signal: (vk::Semaphore, u64),
    ) -> vk::Fence {
        let (waits, signals, buffers) = ([wait.0], [signal.0], [buffer]);
        let (from, to, fence) = ([wait.1], [signal.1], self.fence());
        let mut values = vk::TimelineSemaphoreSubmitInfo::default()
            .wait_semaphore_values(&from)
            .signal_semaphore_values(&to);
        let batch = vk::SubmitInfo::default()
            .wait_semaphores(&waits)
            .wait_dst_stage_mask(&[Stage::ALL_COMMANDS]);
        let batch =
            batch.command_buffers(&buffers).signal_semaphores(&signals).push_next(&mut values);
        unsafe { self.queue_submit(self.queue, &[batch], fence) }.unwrap();
        fence
    }
}

#[test]
fn fences_are_waited_for_together_or_singly() {
    let gpu = Gpu::new();
    let fences = [gpu.submit(gpu.record(|_| ())), gpu.fence()];
    unsafe {
        assert_eq!(gpu.wait_for_fences(&fences, false, u64::MAX), Ok(()));
        assert_eq!(gpu.wait_for_fences(&fences, true, 0), Err(vk::Result::TIMEOUT));
        assert_eq!(fences.map(|fence| gpu.get_fence_status(fence)), [Ok(true), Ok(false)]);
        gpu.queue_wait_idle(gpu.queue).unwrap();
        gpu.reset_fences(&fences).unwrap();
        assert_eq!(gpu.get_fence_status(fences[0]), Ok(false));
        let signalled = vk::FenceCreateInfo::default().flags(vk::FenceCreateFlags::SIGNALED);
        let fence = gpu.own(gpu.create_fence(&signalled, None), Device::destroy_fence);
        assert_eq!(gpu.get_fence_status(fence), Ok(true));
    }
}

#[test]
fn work_waits_for_a_timeline_value_that_the_host_signals_later() {
    let gpu = Gpu::new();
    let (out, timeline) = (gpu.buffer(&[0]), gpu.semaphore(vk::SemaphoreType::TIMELINE, 3));
    let fence = gpu.between((timeline, 5), gpu.filling(&out, 1), (timeline, 1 << 40));
    gpu.signal(timeline, 4);
    assert_eq!(unsafe { gpu.wait_for_fences(&[fence], true, MOMENT) }, Err(vk::Result::TIMEOUT));
    assert_eq!((out.read()[0], unsafe { gpu.get_semaphore_counter_value(timeline) }), (0, Ok(4)));
    let both = [timeline; 2];
    let goals = vk::SemaphoreWaitInfo::default().semaphores(&both).values(&[4, 1 << 40]);
    assert_eq!(
        unsafe { gpu.wait_semaphores(&goals.flags(vk::SemaphoreWaitFlags::ANY), 0) },
        Ok(())
    );
    assert_eq!(unsafe { gpu.wait_semaphores(&goals, 0) }, Err(vk::Result::TIMEOUT));
    thread::scope(|scope| {
        scope.spawn(|| gpu.signal(timeline, 6));
        unsafe { gpu.wait_semaphores(&goals, PATIENCE) }.unwrap();
    });
    assert_eq!(out.read(), [1]);
}

#[test]
fn a_binary_semaphore_is_used_again_after_each_wait() {
    let gpu = Gpu::new();
    let (out, timeline) = (gpu.buffer(&[0]), gpu.semaphore(vk::SemaphoreType::TIMELINE, 0));
    let binary = gpu.semaphore(vk::SemaphoreType::BINARY, 0);
    for round in 0..3 {
        // The values of a binary semaphore mean nothing.
        gpu.between((timeline, round), gpu.filling(&out, 100), (binary, 0));
        gpu.wait(gpu.between((binary, 99), gpu.filling(&out, round as u32), (timeline, round + 1)))
            .unwrap();
        assert_eq!(out.read(), [round as u32]);
    }
}

#[test]
fn events_pass_between_the_host_and_the_queue() {
    let gpu = Gpu::new();
    let out = gpu.buffer(&[0]);
    unsafe {
        let [go, done] = [(); 2]
            .map(|()| gpu.own(gpu.create_event(&Default::default(), None), Device::destroy_event));
        assert_eq!(gpu.get_event_status(go), Ok(false));
        gpu.set_event(go).unwrap();
        gpu.execute(|commands| {
            gpu.cmd_wait_events(commands, &[go], Stage::HOST, Stage::TRANSFER, &[], &[], &[]);
            gpu.cmd_fill_buffer(commands, out.raw, 0, 4, 1);
            gpu.cmd_set_event(commands, done, Stage::TRANSFER);
            gpu.cmd_reset_event(commands, go, Stage::TRANSFER);
        });
        assert_eq!([go, done].map(|event| gpu.get_event_status(event)), [Ok(false), Ok(true)]);
        gpu.reset_event(done).unwrap();
        assert_eq!((gpu.get_event_status(done), out.read()[0]), (Ok(false), 1));
    }
}

#[test]
fn timestamps_rise_and_tell_whether_they_are_there() {
    let gpu = Gpu::new();
    let (copy, work) = (gpu.buffer(&[7; 6]), gpu.buffer(&[0; 10_000]));
    let info =
        vk::QueryPoolCreateInfo::default().query_type(vk::QueryType::TIMESTAMP).query_count(4);
    let mut times = [[7_u64; 2]; 3];
    unsafe {
        let pool = gpu.own(gpu.create_query_pool(&info, None), Device::destroy_query_pool);
        gpu.execute(|commands| {
            gpu.cmd_reset_query_pool(commands, pool, 0, 4);
            gpu.cmd_write_timestamp(commands, Stage::TOP_OF_PIPE, pool, 1);
            gpu.cmd_fill_buffer(commands, work.raw, 0, vk::WHOLE_SIZE, 1);
            gpu.cmd_write_timestamp(commands, Stage::BOTTOM_OF_PIPE, pool, 2);
            gpu.cmd_copy_query_pool_results(
                commands,
                pool,
                1,
                2,
                copy.raw,
                0,
                12,
                Results::WAIT | Results::WITH_AVAILABILITY,
            );
        });
        let flags = Results::TYPE_64 | Results::WITH_AVAILABILITY;
        assert_eq!(
            gpu.get_query_pool_results(pool, 1, &mut times, flags),
            Err(vk::Result::NOT_READY)
        );
        let [[start, 1], [end, 1], [7, 0]] = times else { panic!("{times:?}") };
        assert!(start < end);
        assert_eq!(copy.read(), [start as u32, 1, 7, end as u32, 1, 7]);
        assert_eq!(gpu.get_query_pool_results(pool, 1, &mut times[..2], flags), Ok(()));
        gpu.reset_query_pool(pool, 2, 1);
        assert_eq!(
            gpu.get_query_pool_results(pool, 1, &mut times[..2], flags),
            Err(vk::Result::NOT_READY)
        );
    }
}
